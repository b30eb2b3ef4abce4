//! Correlations, and the choice between them.

use super::finding::{Defined, Finding, MarginalTest, Note};
use super::variable::Variable;
use crate::simd::{dot, sum_by, sum_pairs, vectorized};

/// The 95th percentiles of chi-squared with 4 degrees of freedom, and with 1.
const SKEWNESS_LIMIT: f64 = 9.487_729_036_781_154;
const KURTOSIS_LIMIT: f64 = 3.841_458_820_694_124;

/// The correlation of two centred vectors.
fn cosine(a: &[f64], b: &[f64]) -> f64 {
    (dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()).clamp(-1.0, 1.0)
}

fn test(correlation: f64, rows: usize) -> Defined<Finding> {
    if rows < 3 {
        return Err(Note::TooFewRows);
    }
    let (size, freedom) = (correlation.abs().min(1.0), rows as f64 - 2.0);
    let ratio = size * size * freedom / ((1.0 - size) * (1.0 + size));
    Ok(Finding { test: MarginalTest::Ratio(ratio, 1.0, freedom), ..Finding::of(size) })
}

pub(super) fn pearson(x: &Variable, y: &Variable) -> Defined<Finding> {
    let (values, standard, rows) = (&x.values[..], y.standard()?, x.len() as f64);
    // Measured from one of the values, sums rarely cancel or overflow, and take one reading.
    let origin = values[0];
    let (sum, squares, products) = vectorized!((
        sum_by(values, |value| value - origin),
        sum_by(values, |value| (value - origin) * (value - origin)),
        sum_pairs(values, standard, |value, other| (value - origin) * other),
    ));
    let spread = squares - sum * sum / rows;
    let quick = products / (spread * rows).sqrt();
    let is_safe = (1e-200..1e200).contains(&squares) && spread > squares / 30.0;
    // Near 1, the p-value magnifies every rounding.
    let is_plain = is_safe && quick.abs() < 0.99;
    test(if is_plain { quick } else { cosine(x.standard()?, standard) }, x.len())
}

pub(super) fn spearman(x: &Variable, y: &Variable) -> Defined<Finding> {
    test(cosine(x.mid_ranks(), y.mid_ranks()), x.len())
}

pub(super) fn are_normal(x: &Variable, y: &Variable) -> bool {
    let statistics = x.standard().and_then(|x| Ok(mardia(x, y.standard()?)));
    statistics
        .is_ok_and(|[skewness, kurtosis]| skewness <= SKEWNESS_LIMIT && kurtosis <= KURTOSIS_LIMIT)
}

/// Mardia's (1970) statistics of skewness and kurtosis, both as chi-squared. On whitened
/// coordinates, his sums over pairs of rows reduce to third and fourth moments.
fn mardia(x: &[f64], y: &[f64]) -> [f64; 2] {
    let (n, correlation) = (x.len() as f64, cosine(x, y));
    let shrink = ((n - 1.0) / n).sqrt();
    let stretch = shrink / (1.0 - correlation * correlation).sqrt();
    let mut sums = [0.0; 5];
    for (x, y) in x.iter().zip(y) {
        let (u, v) = (x * shrink, (y - correlation * x) * stretch);
        let terms = [u * u * u, u * u * v, u * v * v, v * v * v, (u * u + v * v).powi(2)];
        sums = std::array::from_fn(|index| sums[index] + terms[index]);
    }
    let [uuu, uuv, uvv, vvv, kurtosis] = sums.map(|sum| sum / n);
    let skewness = uuu * uuu + 3.0 * (uuv * uuv + uvv * uvv) + vvv * vvv;
    [n * skewness / 6.0, (kurtosis - 8.0).powi(2) * n / 64.0]
}
