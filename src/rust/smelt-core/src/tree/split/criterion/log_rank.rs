//! The exact log-rank criterion, for right-censored times.
//!
//! A row's target is twice the number of event times up to its own, plus 1 if it is censored.
//! Leaves are made by [`SurvivalLeaf`].

use super::contract::{Criterion, Deviations};
use crate::rng::Rng;
use crate::sort::{keyed, unkeyed, RadixSorter};
use crate::tree::data::sample::Sample;
use crate::tree::split::best::BestThreshold;
use crate::tree::split::monotone::Bounds;
use crate::tree::split::subsets::{LevelGroups, Subsets, MAX_GROUPS};
use crate::tree::storage::node::Entry;
use crate::tree::storage::survival_leaf::{Periods, SurvivalLeaf};

/// A variance below this share of its first term is only rounding.
const CANCELLED: f64 = 1e-9;

/// Sums over a node's event times up to one of them. With d deaths among Y at risk, a time has the
/// variance factor a = d (Y - d) / (Y^2 (Y - 1)).
#[derive(Debug, Clone, Copy, Default)]
struct HazardTotals {
    hazard: f64,
    factor: f64,
    factor_at_risk: f64,
}

/// The statistic U^2 / V. U adds up each left row's status less the node's cumulative hazard. V is
/// the sum of a Y_L (Y - Y_L), whose quadratic part a Fenwick tree updates in logarithmic time.
#[derive(Debug, Default)]
pub(crate) struct LogRank {
    periods: Periods,
    min_leaf: usize,
    order: Vec<u64>,
    sorter: RadixSorter,
    /// Entry j covers the node's first j event times.
    totals: Vec<HazardTotals>,
    /// For each sample, how many of the node's event times it is at risk at.
    spans: Vec<u32>,
    /// For each sample, its weight and that times its martingale residual.
    moments: Vec<[f64; 2]>,
    fenwick: Vec<[f64; 2]>,
    subset_sums: Vec<f64>,
}

impl LogRank {
    pub(crate) fn new(periods: Periods) -> Self {
        Self { periods, ..Self::default() }
    }

    /// Calls `visit` in order of time with the samples of one target, their weight, and the weight
    /// that is still at risk, theirs included.
    fn by_target(
        order: &mut Vec<u64>,
        sorter: &mut RadixSorter,
        samples: &[Sample],
        mut visit: impl FnMut(u32, &[u64], f64, f64),
    ) {
        order.clear();
        order.extend(samples.iter().zip(0..).map(|(sample, at)| keyed(sample.class() as u32, at)));
        let last = samples.iter().map(|sample| sample.class() as u32).max().unwrap_or(0);
        sorter.sort(order, last);
        let mut at_risk: f64 = samples.iter().map(|sample| f64::from(sample.count)).sum();
        for run in order.chunk_by(|&a, &b| unkeyed(a).0 == unkeyed(b).0) {
            let weight = run.iter().map(|&entry| f64::from(samples[unkeyed(entry).1].count)).sum();
            visit(unkeyed(run[0]).0, run, weight, at_risk);
            at_risk -= weight;
        }
    }
}

impl Criterion for LogRank {
    fn target(&self, value: f64, _: u32) -> u64 {
        (value as u32).into()
    }

    fn enter(&mut self, samples: &[Sample], _: u32, min_leaf: usize) -> bool {
        let Self { order, sorter, totals, spans, moments, .. } = self;
        totals.clear();
        totals.push(HazardTotals::default());
        spans.resize(samples.len(), 0);
        moments.resize(samples.len(), [0.0; 2]);
        let mut total = HazardTotals::default();
        Self::by_target(order, sorter, samples, |target, run, deaths, at_risk| {
            let is_event = target % 2 == 0;
            if is_event {
                let factor =
                    deaths * (at_risk - deaths) / (at_risk * at_risk * (at_risk - 1.0).max(1.0));
                total.hazard += deaths / at_risk;
                total.factor += factor;
                total.factor_at_risk += factor * at_risk;
                totals.push(total);
            }
            for position in run.iter().map(|&entry| unkeyed(entry).1) {
                let weight = f64::from(samples[position].count);
                spans[position] = totals.len() as u32 - 1;
                moments[position] = [weight, weight * (f64::from(is_event) - total.hazard)];
            }
        });
        self.min_leaf = min_leaf;
        total.factor > 0.0
    }

    fn scan(
        &mut self,
        samples: &[Sample],
        entry: impl Fn(usize) -> (u32, usize),
        lane: usize,
        best: &mut BestThreshold,
    ) {
        self.fenwick.clear();
        self.fenwick.resize(self.totals.len(), [0.0; 2]);
        let fenwick = &mut self.fenwick[..];
        let [mut score, mut linear, mut quadratic, mut left_weight] = [0.0; 4];
        for index in 0..samples.len() - self.min_leaf {
            let (key, position) = entry(index);
            let ([weight, residual], span) =
                (self.moments[position], self.spans[position] as usize);
            if span > 0 {
                let HazardTotals { factor, factor_at_risk, .. } = self.totals[span];
                let (mut earlier, mut at) = ([0.0; 2], span);
                while at > 0 {
                    earlier = [earlier[0] + fenwick[at][0], earlier[1] + fenwick[at][1]];
                    at &= at - 1;
                }
                at = span;
                while let Some(sums) = fenwick.get_mut(at) {
                    *sums = [sums[0] + weight, sums[1] + weight * factor];
                    at += at & at.wrapping_neg();
                }
                let shared = earlier[1] + factor * (left_weight - earlier[0]);
                quadratic += weight * (2.0 * shared + weight * factor);
                linear += weight * factor_at_risk;
                left_weight += weight;
                score += residual;
            }
            let variance = linear - quadratic;
            if score * score > best.gain * variance
                && variance > CANCELLED * linear
                && index + 1 >= self.min_leaf
                && key != entry(index + 1).0
            {
                best.offer(score * score / variance, lane, key);
            }
        }
    }

    fn deviations(&mut self, _: &[Sample]) -> Deviations<'_> {
        Deviations::Numbers(&self.moments, [-self.totals[self.totals.len() - 1].hazard, 1.0])
    }

    fn leaf(
        &mut self,
        samples: &[Sample],
        _: Bounds,
        _: &mut Rng,
        entries: &mut Vec<Entry>,
    ) -> f64 {
        let total = samples.iter().map(|sample| f64::from(sample.count)).sum();
        let mut leaf = SurvivalLeaf::new(self.periods, total, entries);
        let add = |target, _: &[u64], weight, _| leaf.add(target, weight);
        Self::by_target(&mut self.order, &mut self.sorter, samples, add);
        leaf.finish()
    }

    /// Tries every subset. V is a quadratic form in the groups that go left.
    fn score_subsets(
        &mut self,
        _: &[Sample],
        groups: &LevelGroups,
        gains: &mut Vec<f64>,
    ) -> Subsets {
        let [mut scores, mut linear, mut at_risk] = [[0.0; MAX_GROUPS]; 3];
        let mut shared = [[0.0; MAX_GROUPS]; MAX_GROUPS];
        // From the latest row back, each meets the rows that outlast it.
        for position in self.order.iter().rev().map(|&entry| unkeyed(entry).1) {
            let ([weight, residual], group) =
                (self.moments[position], usize::from(groups.of_sample[position]));
            let HazardTotals { factor, factor_at_risk, .. } =
                self.totals[self.spans[position] as usize];
            let row = shared[group].iter_mut().zip(&at_risk[..groups.len()]);
            row.for_each(|(shared, later)| *shared += weight * factor * later);
            scores[group] += residual;
            linear[group] += weight * (factor_at_risk - weight * factor);
            at_risk[group] += weight;
        }
        // The gains first hold V. Each group joins every subset of the earlier ones.
        gains.push(0.0);
        for group in 0..groups.len() - 1 {
            let pairs = std::array::from_fn(|other| shared[group][other] + shared[other][group]);
            let overlaps = Subsets::All(group + 1).sums(&pairs, &mut self.subset_sums);
            gains.extend_from_within(..);
            for (variance, overlap) in gains[1 << group..].iter_mut().zip(overlaps) {
                *variance += linear[group] - 2.0 * (shared[group][group] + overlap);
            }
        }
        let (subsets, tolerance) =
            (Subsets::All(groups.len()), CANCELLED * linear.iter().sum::<f64>());
        for (gain, score) in gains.iter_mut().zip(subsets.sums(&scores, &mut self.subset_sums)) {
            *gain = if *gain > tolerance { score * score / *gain } else { f64::NEG_INFINITY };
        }
        subsets
    }
}
