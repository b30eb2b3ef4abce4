//! What a measure finds in one column.

use statrs::distribution::{ChiSquared, ContinuousCDF, FisherSnedecor};
use statrs::function::gamma::ln_gamma;

/// A test of independence. Callers turn it into a p-value.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum MarginalTest {
    /// The measure is not a test.
    None,
    /// A chi-squared statistic, and its degrees of freedom.
    ChiSquared(f64, f64),
    /// An F statistic, and its two degrees of freedom.
    Ratio(f64, f64, f64),
    /// The logarithm of an exact p-value.
    Exact(f64),
    /// The logarithm of a permutation p-value, where the textbook's fails.
    Permuted(f64),
}

impl MarginalTest {
    /// This test, unless its log p-value is below the `least` that shuffles allow.
    pub(super) fn at_least(self, least: f64) -> Self {
        if self.log_p() < least {
            Self::Permuted(least)
        } else {
            self
        }
    }

    /// For comparing two p-values. That of a ratio underflows where R's would not.
    pub(super) fn log_p(self) -> f64 {
        match self {
            Self::None => f64::NAN,
            Self::ChiSquared(statistic, _) | Self::Ratio(statistic, ..)
                if !statistic.is_finite() =>
            {
                f64::NEG_INFINITY
            }
            Self::ChiSquared(statistic, freedom) => chi_squared_log_p(statistic, freedom),
            Self::Ratio(statistic, upper, lower) => {
                FisherSnedecor::new(upper, lower).map_or(f64::NAN, |curve| curve.sf(statistic).ln())
            }
            Self::Exact(log_p) | Self::Permuted(log_p) => log_p,
        }
    }
}

pub(super) fn chi_squared_log_p(statistic: f64, freedom: f64) -> f64 {
    match ChiSquared::new(freedom).map_or(f64::NAN, |curve| curve.sf(statistic)) {
        // The first term of the incomplete gamma function's continued fraction.
        p if p < 1e-290 => {
            let (shape, x) = (freedom / 2.0, statistic / 2.0);
            shape * x.ln() - x - ln_gamma(shape) - (x + 1.0 - shape).ln()
        }
        p => p.ln(),
    }
}

/// Why a score is undefined, or which branch of a measure gave it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Note {
    /// The measure does not apply to this kind of column and target.
    Unfit,
    /// Every value is missing.
    Empty,
    /// The column has one value.
    Constant,
    /// The target has one value on the column's rows.
    ConstantTarget,
    /// No degree of freedom is left.
    TooFewRows,
    /// There are too many groups to compare in pairs.
    TooManyGroups,
    /// The measure needs finite values.
    Infinite,
    /// The measure needs values that are not negative.
    Negative,
    /// Pearson's correlation.
    Pearson,
    /// Spearman's correlation.
    Spearman,
    /// Wilcoxon's test, by the normal approximation.
    Wilcoxon,
    /// Wilcoxon's exact test.
    ExactWilcoxon,
    /// The Kruskal-Wallis test.
    Kruskal,
    /// Pearson's chi-squared test.
    ChiSquared,
    /// The same, with Yates's correction.
    Yates,
    /// Fisher's exact test.
    ExactFisher,
}

/// A score, where larger is better.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Finding {
    /// NaN where it is undefined.
    pub score: f64,
    /// How far it exceeds what the column scores by chance. NaN where the p-value says that.
    pub excess: f64,
    /// The test behind the score, if any.
    pub test: MarginalTest,
    /// Whether the shapes of the variables could make the textbook p-value wrong.
    pub is_doubtful: bool,
    /// What else there is to say.
    pub note: Option<Note>,
}

impl Finding {
    pub(super) fn of(score: f64) -> Self {
        Self { score, excess: f64::NAN, test: MarginalTest::None, is_doubtful: false, note: None }
    }

    pub(super) fn beyond(score: f64, chance: f64) -> Self {
        Self { excess: score - chance, ..Self::of(score) }
    }

    pub(super) fn chi_squared(statistic: f64, freedom: usize) -> Self {
        Self { test: MarginalTest::ChiSquared(statistic, freedom as f64), ..Self::of(statistic) }
    }

    pub(super) fn noted(self, note: Note) -> Self {
        Self { note: Some(note), ..self }
    }

    pub(super) fn scored(self, score: f64) -> Self {
        Self { score, ..self }
    }
}

/// A value, or the reason why there is none.
pub(super) type Defined<T> = std::result::Result<T, Note>;
