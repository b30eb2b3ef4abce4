//! What Box-Cox, Yeo-Johnson and the exponential transformation share.
//!
//! All three bend a variable (a logarithm, or the value itself) by
//! (e^(lambda u) - 1) / lambda, and choose lambda by normal likelihood. With the
//! variable centred, the best lambda is the one that leaves the least variance.

use crate::math::exp_m1;
use crate::pipeline::{bend, Transform};
use crate::simd::{dot, sum_by, sum_pairs, vectorized};
use crate::summary::{quantiles, Moments};

/// Values bent at a time; they stay in the first-level cache.
pub(super) const BLOCK: usize = 1024;

/// A result whose range is a smaller share of its size has about five digits left.
const COLLAPSED: f64 = 1e-11;

/// Options of the power transformations.
#[derive(Debug, Clone, Copy)]
pub struct PowerSettings {
    /// A column with fewer distinct values is skipped.
    pub min_distinct: usize,
    /// A Box-Cox lambda this close to 0 or 1 counts as that.
    pub fudge: f64,
    /// Where the exponential transformation's lambda is sought.
    pub exponential_limits: [f64; 2],
}

/// Why a column is left as it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Skip {
    /// It has too few distinct values.
    FewValues,
    /// It has a value that is zero or negative.
    NotPositive,
    /// The best lambda lies at the end of the search interval.
    AtLimit,
    /// Distinct values would round to the same result.
    Collapses,
    /// Results would be infinite.
    Overflows,
}

/// The input of a transformation, as its report shows it.
#[derive(Debug, Clone, Copy)]
pub struct Description {
    /// The number of values.
    pub count: usize,
    /// Minimum, first quartile, median, mean, third quartile and maximum.
    pub summary: [f64; 6],
    /// The third central moment over the cubed standard deviation.
    pub skewness: f64,
}

impl Description {
    pub(super) fn of(values: &[f64], moments: &Moments) -> Self {
        let [lower, median, upper] = quantiles(values, moments.count, [0.25, 0.5, 0.75]);
        let (mean, per_sd) = (moments.mean(), moments.sd().recip());
        let cubes = vectorized!(sum_by(values, |value| ((value - mean) * per_sd).powi(3)));
        let summary = [moments.min, lower, median, mean, upper, moments.max];
        Self { count: moments.count, summary, skewness: cubes / moments.count as f64 }
    }
}

/// A fitted transformation of one column.
#[derive(Debug, Clone, Copy)]
pub struct PowerFit {
    /// The estimate, or why there is none.
    pub lambda: Result<f64, Skip>,
    /// The input, where the method reports it.
    pub input: Option<Description>,
}

pub(super) fn has_distinct(values: &[f64], wanted: usize) -> bool {
    let mut seen = std::collections::HashSet::new();
    values.iter().any(|value| seen.insert((value + 0.0).to_bits()) && seen.len() >= wanted.max(2))
}

/// Passes `lambda` on if the increasing `transform` keeps the training range usable.
pub(super) fn if_usable(lambda: f64, transform: Transform, moments: &Moments) -> Result<f64, Skip> {
    let mut ends = [moments.min, moments.max];
    transform.apply(&mut ends);
    match ends {
        _ if transform == Transform::Identity => Ok(lambda),
        [low, high] if !low.is_finite() || !high.is_finite() => Err(Skip::Overflows),
        [low, high] if high - low <= COLLAPSED * high.max(-low) => Err(Skip::Collapses),
        _ => Ok(lambda),
    }
}

/// Subtracts the mean, and returns it.
pub(super) fn center(values: &mut [f64]) -> f64 {
    let mean = Moments::of(values).mean();
    Transform::Center(mean).apply(values);
    mean
}

/// Centred logarithms: those of a column's values, or weighted points that stand in for them.
pub(super) struct Logs {
    points: Vec<f64>,
    weights: Option<Vec<f64>>,
    pub(super) count: f64,
    /// What was subtracted.
    pub(super) mean: f64,
}

impl Logs {
    pub(super) fn of(mut logs: Vec<f64>) -> Self {
        let mean = if logs.is_empty() { 0.0 } else { center(&mut logs) };
        Self { count: logs.len() as f64, points: logs, weights: None, mean }
    }

    /// Points at `offsets` from `origin`, whose weights add up to `count`.
    pub(super) fn weighted(
        origin: f64,
        mut offsets: Vec<f64>,
        weights: Vec<f64>,
        count: f64,
    ) -> Self {
        let mean = dot(&offsets, &weights) / count.max(1.0);
        Transform::Center(mean).apply(&mut offsets);
        Self { points: offsets, weights: Some(weights), count, mean: origin + mean }
    }

    fn sum(&self, term: impl Fn(f64) -> f64) -> f64 {
        match &self.weights {
            Some(weights) => sum_pairs(&self.points, weights, |point, weight| term(point) * weight),
            None => sum_by(&self.points, term),
        }
    }

    /// As [`bent_moments`].
    pub(super) fn bent_moments(&self, lambda: f64) -> (f64, f64) {
        if self.weights.is_none() {
            return bent_moments(&self.points, lambda);
        }
        let mean = self.sum(|log| bend(log, lambda)) / self.count.max(1.0);
        (mean, self.sum(|log| (bend(log, lambda) - mean).powi(2)))
    }

    pub(super) fn skewness_of_exponentials(&self) -> f64 {
        let (mean, squares) = self.bent_moments(1.0);
        let sd = (squares / (self.count - 1.0)).sqrt();
        self.sum(|log| ((exp_m1(log) - mean) / sd).powi(3)) / self.count
    }
}

/// The mean and the sum of squared deviations of the bent, centred `values`.
pub(super) fn bent_moments(values: &[f64], lambda: f64) -> (f64, f64) {
    let (mut sum, mut squares) = (0.0, 0.0);
    let mut buffer = [0.0; BLOCK];
    vectorized!(for block in values.chunks(BLOCK) {
        let bent = &mut buffer[..block.len()];
        for (bent, &value) in bent.iter_mut().zip(block) {
            *bent = if lambda == 0.0 { value } else { exp_m1(lambda * value) };
        }
        sum += sum_by(bent, |value| value);
        squares += sum_by(bent, |value| value * value);
    });
    let (mean, divisor) =
        (sum / values.len().max(1) as f64, if lambda == 0.0 { 1.0 } else { lambda });
    (mean / divisor, (squares - sum * mean) / divisor / divisor)
}
