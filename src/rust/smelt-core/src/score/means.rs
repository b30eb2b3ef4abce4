//! Measures that compare the means, spreads or totals of groups.

use super::finding::{Defined, Finding, MarginalTest, Note};
use super::variable::{Groups, Variable};
use crate::math::unit_of;
use crate::simd::{extremes, greater, sum_by, vectorized};
use crate::summary::Moments;

/// Pairs of more groups than this are not compared.
const MAX_PAIRED_GROUPS: usize = 1000;

/// No group's deviation counts as less than this share of the overall one.
const DEVIATION_FLOOR: f64 = 1e-8;

/// Summarises the values of each group.
fn by_group<T>(values: &[f64], groups: &Groups, summarize: impl Fn(&[f64]) -> T) -> Vec<T> {
    let mut members = Vec::new();
    let summary = |rows: &[u32]| {
        members.clear();
        members.extend(rows.iter().map(|&row| values[row as usize]));
        summarize(&members)
    };
    groups.iter().map(summary).collect()
}

/// The F test, with Fisher's score: the sum of squares between groups over that within.
pub(super) fn fisher_score(values: &Variable, groups: &Groups) -> Defined<Finding> {
    if values.len() == groups.len() {
        return Err(Note::TooFewRows);
    }
    let moments = by_group(values.standard()?, groups, Moments::of);
    let between: f64 = moments.iter().map(|group| group.count as f64 * group.mean().powi(2)).sum();
    let score = between / moments.iter().map(Moments::sum_of_squares).sum::<f64>();
    let (upper, lower) = ((groups.len() - 1) as f64, (values.len() - groups.len()) as f64);
    let test = MarginalTest::Ratio(score * lower / upper, upper, lower);
    Ok(Finding { test, ..Finding::of(score) })
}

/// Every pair of indices below `groups`.
pub(super) fn pairs(groups: usize) -> Defined<impl Iterator<Item = (usize, usize)>> {
    if groups > MAX_PAIRED_GROUPS {
        return Err(Note::TooManyGroups);
    }
    Ok((0..groups).flat_map(|second| (0..second).map(move |first| (first, second))))
}

/// The mean, over pairs of groups with a deviation, of a `distance` between normal curves.
fn mean_distance(
    values: &Variable,
    groups: &Groups,
    distance: fn(f64, f64, f64) -> f64,
) -> Defined<f64> {
    let mut moments = by_group(values.standard()?, groups, Moments::of);
    moments.retain(|group| group.count > 1);
    if moments.len() < 2 {
        return Err(Note::TooFewRows);
    }
    let floor = DEVIATION_FLOOR * (values.len() as f64 / (values.len() - 1) as f64).sqrt();
    let between = |(a, b): (usize, usize)| {
        let (a, b) = (&moments[a], &moments[b]);
        distance(a.mean() - b.mean(), a.sd().max(floor), b.sd().max(floor))
    };
    let total: f64 = pairs(moments.len())?.map(between).sum();
    Ok(total / (moments.len() * (moments.len() - 1) / 2) as f64)
}

pub(super) fn relative_entropy(values: &Variable, groups: &Groups) -> Defined<f64> {
    mean_distance(values, groups, |gap, a, b| {
        ((a / b - b / a).powi(2) + (gap / a).powi(2) + (gap / b).powi(2)) / 2.0
    })
}

pub(super) fn rfsc(values: &Variable, groups: &Groups) -> Defined<f64> {
    mean_distance(values, groups, |gap, a, b| {
        (gap.abs() / (a + b) + ((a * a + b * b) / (2.0 * a * b)).ln()) / 2.0
    })
}

/// Compares each group's total with its share of the rows.
pub(super) fn count_chi_squared(counts: &Variable, groups: &Groups) -> Defined<f64> {
    let (low, high) = vectorized!(extremes(&counts.values));
    if low < 0.0 || high.is_infinite() {
        return Err(if low < 0.0 { Note::Negative } else { Note::Infinite });
    }
    let per_unit = unit_of(high).recip();
    let totals = by_group(&counts.values, groups, |members| {
        vectorized!(sum_by(members, |count| count * per_unit))
    });
    let mean = greater(totals.iter().sum::<f64>() / counts.len() as f64, f64::MIN_POSITIVE);
    let term = |(total, rows): (&f64, &[u32])| {
        let expected = mean * rows.len() as f64;
        (total - expected).powi(2) / expected
    };
    let statistic: f64 = totals.iter().zip(groups.iter()).map(term).sum();
    Ok(statistic / per_unit)
}
