//! What a measure finds in one column.

use statrs::distribution::{ChiSquared, ContinuousCDF, FisherSnedecor};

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
}

impl MarginalTest {
    /// For comparing two tests. It underflows where the logarithm would not.
    pub(super) fn p_value(self) -> f64 {
        match self {
            Self::None => f64::NAN,
            Self::ChiSquared(statistic, _) | Self::Ratio(statistic, ..)
                if !statistic.is_finite() =>
            {
                0.0
            }
            Self::ChiSquared(statistic, freedom) => {
                ChiSquared::new(freedom).map_or(f64::NAN, |curve| curve.sf(statistic))
            }
            Self::Ratio(statistic, upper, lower) => {
                FisherSnedecor::new(upper, lower).map_or(f64::NAN, |curve| curve.sf(statistic))
            }
            Self::Exact(log_p) => log_p.exp(),
        }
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
    /// The p-value is that of the F test.
    ByMeans,
    /// The p-value is that of a rank test.
    ByRanks,
    /// The p-value is that of a likelihood-ratio test of counts.
    ByCounts,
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
    /// What else there is to say.
    pub note: Option<Note>,
}

impl Finding {
    pub(super) fn of(score: f64) -> Self {
        Self { score, excess: f64::NAN, test: MarginalTest::None, note: None }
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
