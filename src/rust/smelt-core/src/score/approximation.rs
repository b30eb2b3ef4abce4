//! Whether a test's usual p-value holds far into the tail.
//!
//! When rows are shuffled, a statistic's skewness and kurtosis are about the products of its two
//! variables' own. They depend on each variable alone, so choosing a test by them biases no p-value.

use crate::simd::{sum_by, vectorized};

/// Within these limits, a p-value of 0.00003 on one degree of freedom is right to a factor of 2.
const MAX_SKEWNESS: f64 = 0.1;
const MAX_KURTOSIS: f64 = 0.05;

/// How far a variable is from normal.
#[derive(Debug, Clone, Copy)]
pub(super) struct Shape {
    rows: f64,
    squared_skewness: f64,
    excess_kurtosis: f64,
    /// The degrees of freedom that it brings to a test.
    freedom: f64,
}

impl Shape {
    pub(super) fn of_centred(values: &[f64]) -> Self {
        let rows = values.len() as f64;
        let (second, third, fourth) = vectorized!((
            sum_by(values, |x| x * x) / rows,
            sum_by(values, |x| x * x * x) / rows,
            sum_by(values, |x| x * x * x * x) / rows,
        ));
        let (squared_skewness, kurtosis) =
            (third * third / second.powi(3), fourth / second.powi(2));
        Self { rows, squared_skewness, excess_kurtosis: kurtosis - 3.0, freedom: 1.0 }
    }

    /// The mean shape of the indicators of groups of these sizes.
    pub(super) fn of_groups(sizes: impl ExactSizeIterator<Item = f64>, rows: f64) -> Self {
        let groups = sizes.len() as f64;
        let rarity = sizes.map(|size| rows * rows / (size * (rows - size))).sum::<f64>() / groups;
        let (squared_skewness, excess_kurtosis) = (rarity - 4.0, rarity - 6.0);
        Self { rows, squared_skewness, excess_kurtosis, freedom: groups - 1.0 }
    }

    /// Within three standard errors of a normal sample, for which t and F tests are exact.
    pub(super) fn looks_normal(self) -> bool {
        self.squared_skewness * self.rows <= 9.0 * 6.0
            && self.excess_kurtosis <= 3.0 * (24.0 / self.rows).sqrt()
    }

    /// Whether the test of this variable against `other` is near enough to its limit.
    pub(super) fn suits(self, other: Self) -> bool {
        // A statistic with more degrees of freedom is judged less far out, in each of them.
        let slack = (self.freedom * other.freedom).sqrt() * self.rows;
        self.squared_skewness * other.squared_skewness <= MAX_SKEWNESS * MAX_SKEWNESS * slack
            && self.excess_kurtosis * other.excess_kurtosis - 6.0 <= MAX_KURTOSIS * slack
    }
}
