//! Measures that compare groups by their ranks.

use statrs::function::erf::erfc;

use super::finding::{Defined, Finding, MarginalTest, Note};
use super::means::pairs;
use super::variable::{Groups, Variable};
use crate::simd::dot;

/// Wilcoxon's test is exact up to this size of the smaller group, and of the difference in size.
const EXACT_SIZE: usize = 10;

const SIGNIFICANCE: f64 = 0.05;

fn rank_sum(values: &Variable, rows: &[u32]) -> f64 {
    let ranks = values.mid_ranks();
    rows.iter().map(|&row| ranks[row as usize]).sum()
}

/// The Kruskal-Wallis statistic, corrected for ties.
pub(super) fn kruskal(values: &Variable, groups: &Groups) -> Finding {
    let between: f64 =
        groups.iter().map(|rows| rank_sum(values, rows).powi(2) / rows.len() as f64).sum();
    let total = dot(values.mid_ranks(), values.mid_ranks());
    Finding::chi_squared((values.len() - 1) as f64 * between / total, groups.len() - 1)
}

/// Wilcoxon's test of two groups. Its score is z squared, as in [`kruskal`].
pub(super) fn wilcoxon(values: &Variable, groups: &Groups) -> Finding {
    let found = kruskal(values, groups);
    let smaller = groups.iter().min_by_key(|rows| rows.len()).expect("there are two groups");
    let (few, many) = (smaller.len(), values.len() - smaller.len());
    if few > EXACT_SIZE || many - few > EXACT_SIZE || values.groups().len() < values.len() {
        return found.noted(Note::Wilcoxon);
    }
    let wins = (few * many) as f64 / 2.0 - rank_sum(values, smaller).abs();
    let test = MarginalTest::Exact((2.0 * exact_tail(few, many, wins as usize)).min(1.0).ln());
    Finding { test, ..found }.noted(Note::ExactWilcoxon)
}

/// The chance that at most `wins` pairs favour one group. The counts are the coefficients
/// of a Gaussian binomial.
fn exact_tail(few: usize, many: usize, wins: usize) -> f64 {
    let mut counts = vec![0_i64; few * many + 1];
    counts[0] = 1;
    for size in 1..=few {
        for at in (many + size..counts.len()).rev() {
            counts[at] -= counts[at - many - size];
        }
        for at in size..counts.len() {
            counts[at] += counts[at - size];
        }
    }
    counts[..=wins].iter().sum::<i64>() as f64 / counts.iter().sum::<i64>() as f64
}

/// `measure` of the values in each pair of groups, with the first group's rows first.
fn by_pair(
    values: &Variable,
    groups: &Groups,
    measure: impl Fn(&Variable, usize) -> f64,
) -> Defined<Vec<f64>> {
    let members: Vec<&[u32]> = groups.iter().collect();
    let pair = |(a, b): (usize, usize)| {
        measure(&values.select(&[members[a], members[b]].concat()), members[a].len())
    };
    Ok(pairs(groups.len())?.map(pair).collect())
}

/// The area under the ROC curve in its better direction, averaged over pairs of groups.
pub(super) fn auc(values: &Variable, groups: &Groups) -> Defined<f64> {
    let areas = by_pair(values, groups, |pair, first| {
        let excess: f64 = pair.mid_ranks()[..first].iter().sum();
        0.5 + excess.abs() / (first as f64 * (pair.len() - first) as f64)
    })?;
    Ok(areas.iter().sum::<f64>() / areas.len() as f64)
}

/// How many pairs of groups differ by Wilcoxon's test, after Holm's correction.
pub(super) fn differing_pairs(values: &Variable, groups: &Groups) -> Defined<f64> {
    let mut p_values = by_pair(values, groups, |pair, first| {
        let (ranks, n) = (pair.mid_ranks(), pair.len() as f64);
        let variance = dot(ranks, ranks) * first as f64 * (n - first as f64) / (n * (n - 1.0));
        let excess = ranks[..first].iter().sum::<f64>().abs();
        if variance > 0.0 {
            erfc(excess / (2.0 * variance).sqrt())
        } else {
            f64::NAN
        }
    })?;
    p_values.retain(|p| !p.is_nan());
    p_values.sort_by(f64::total_cmp);
    let remaining = (1..=p_values.len()).rev();
    let passes = |(p, tests): &(&f64, usize)| *p * (*tests as f64) < SIGNIFICANCE;
    Ok(p_values.iter().zip(remaining).take_while(passes).count() as f64)
}
