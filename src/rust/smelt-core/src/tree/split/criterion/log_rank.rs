//! The exact log-rank criterion, for right-censored times.
//!
//! A row's target is twice the number of event times up to its own, plus 1 if it is censored.
//! Leaves are made by [`SurvivalLeaf`].

use super::contract::{Criterion, Deviations};
use super::risk_sets::{EventRanks, Overlaps};
use crate::rng::Rng;
use crate::simd::{across_lanes, greater, vectorized};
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

/// A sample in its node.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(32))]
struct Member {
    /// How many of the node's event times it is at risk at.
    span: usize,
    weight: f64,
    /// U and V if it is alone on the left.
    score: f64,
    variance: f64,
}

/// The statistic U^2 / V. U adds up each left row's status less the node's cumulative hazard. V is
/// the sum of a Y_L (Y - Y_L), which is that of the left rows' own V, less twice their [`Overlaps`].
#[derive(Debug, Default)]
pub(crate) struct LogRank {
    periods: Periods,
    min_leaf: usize,
    ranks: EventRanks,
    /// By span, the weight of the samples that end in an event, and of those that are censored.
    leaving: Vec<[u32; 2]>,
    /// By span.
    totals: Vec<HazardTotals>,
    members: Vec<Member>,
    overlaps: Overlaps,
    moments: Vec<[f64; 2]>,
    /// By span and group.
    by_group: Vec<[f64; MAX_GROUPS]>,
    subset_sums: Vec<f64>,
    order: Vec<u64>,
    sorter: RadixSorter,
}

impl LogRank {
    pub(crate) fn new(periods: Periods) -> Self {
        Self { periods, ..Self::default() }
    }

    #[inline(always)]
    fn load(&mut self, samples: &[Sample]) {
        let Self { ranks, leaving, totals, members, .. } = self;
        let outcome = |sample: &Sample| (sample.class() as u32 / 2, sample.class() % 2 == 0);
        let times = ranks.load(self.periods.event_times, samples.iter().map(outcome));
        leaving.clear();
        leaving.resize(times + 1, [0; 2]);
        members.resize(samples.len(), Member::default());
        let (leaving, mut at_risk) = (&mut leaving[..], 0);
        for (member, sample) in members.iter_mut().zip(samples) {
            let ((time, is_event), weight) = (outcome(sample), f64::from(sample.count));
            let span = ranks.span(time);
            leaving[span][usize::from(!is_event)] += sample.count;
            at_risk += sample.count;
            *member = Member { span, weight, score: f64::from(is_event), variance: 0.0 };
        }
        totals.resize(leaving.len(), HazardTotals::default());
        let (totals, mut total) = (&mut totals[..], HazardTotals::default());
        for (out, &[events, censored]) in totals.iter_mut().zip(&*leaving) {
            let (deaths, alive) = (f64::from(events), f64::from(at_risk));
            let pairs = alive * greater(alive - 1.0, 1.0);
            let unit = deaths / (alive * pairs);
            total.hazard += unit * pairs;
            total.factor += unit * (alive - deaths);
            total.factor_at_risk += unit * (alive - deaths) * alive;
            (*out, at_risk) = (total, at_risk - events - censored);
        }
        for member in members {
            let HazardTotals { hazard, factor, factor_at_risk } = totals[member.span];
            member.score = member.weight * (member.score - hazard);
            member.variance = member.weight * (factor_at_risk - member.weight * factor);
            across_lanes();
        }
        self.overlaps.load(totals.iter().map(|total| total.factor));
    }

    /// Moves the first so many samples of `entry` left.
    #[inline(always)]
    fn move_left(
        &mut self,
        count: usize,
        entry: impl Fn(usize) -> (u32, usize),
        lane: usize,
        best: &mut BestThreshold,
    ) {
        let (members, min_leaf, mut overlaps) =
            (&self.members[..], self.min_leaf, self.overlaps.start());
        let ([mut score, mut alone, mut overlap], mut found) = ([0.0; 3], *best);
        let (mut key, mut position) = entry(0);
        for left in 1..=count {
            let (member, next) = (members[position], entry(left));
            overlap += member.weight * overlaps.add(member.span, member.weight);
            (score, alone) = (score + member.score, alone + member.variance);
            let variance = alone - 2.0 * overlap;
            if score * score > found.gain * variance {
                // This keeps the other tests, which are harder to predict, from coming first.
                across_lanes();
                if left >= min_leaf && key != next.0 && variance > CANCELLED * alone {
                    found.offer(score * score / variance, lane, key);
                }
            }
            (key, position) = next;
        }
        *best = found;
    }
}

impl Criterion for LogRank {
    fn target(&self, value: f64, _: u32) -> u64 {
        (value as u32).into()
    }

    fn enter(&mut self, samples: &[Sample], _: u32, min_leaf: usize) -> bool {
        vectorized!(self.load(samples));
        self.min_leaf = min_leaf;
        self.totals[self.totals.len() - 1].factor > 0.0
    }

    fn scan(
        &mut self,
        samples: &[Sample],
        entry: impl Fn(usize) -> (u32, usize),
        lane: usize,
        best: &mut BestThreshold,
    ) {
        let most = samples.len() - self.min_leaf;
        let kept = entry(most).0;
        if let Some(last) = (self.min_leaf - 1..most).rfind(|&index| entry(index).0 != kept) {
            vectorized!(self.move_left(last + 1, entry, lane, best));
        }
    }

    fn deviations(&mut self, _: &[Sample]) -> Deviations<'_> {
        self.moments.clear();
        self.moments.extend(self.members.iter().map(|member| [member.weight, member.score]));
        Deviations::Numbers(&self.moments, [-self.totals[self.totals.len() - 1].hazard, 1.0])
    }

    fn leaf(
        &mut self,
        samples: &[Sample],
        _: Bounds,
        _: &mut Rng,
        entries: &mut Vec<Entry>,
    ) -> f64 {
        let Self { order, sorter, periods, .. } = self;
        order.clear();
        order.extend(samples.iter().map(|one| keyed(one.class() as u32, one.count as usize)));
        sorter.sort(order, 2 * periods.event_times + 1);
        let weight = |run: &[u64]| run.iter().map(|&entry| unkeyed(entry).1).sum::<usize>() as f64;
        let mut leaf = SurvivalLeaf::new(*periods, weight(order), entries);
        for run in order.chunk_by(|&a, &b| unkeyed(a).0 == unkeyed(b).0) {
            leaf.add(unkeyed(run[0]).0, weight(run));
        }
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
        let members = self.members.iter().zip(groups.of_sample.iter().map(|&at| usize::from(at)));
        self.by_group.clear();
        self.by_group.resize(self.totals.len(), [0.0; MAX_GROUPS]);
        for (member, group) in members.clone() {
            self.by_group[member.span][group] += member.weight;
            scores[group] += member.score;
            linear[group] += member.weight * self.totals[member.span].factor_at_risk;
            at_risk[group] += member.weight;
        }
        // Each group's weight that leaves at a span becomes its overlap with a sample of that span.
        let (mut gone, mut shared) = ([0.0; MAX_GROUPS], [[0.0; MAX_GROUPS]; MAX_GROUPS]);
        vectorized!({
            for (cells, total) in self.by_group.iter_mut().zip(&self.totals) {
                for group in 0..MAX_GROUPS {
                    gone[group] += cells[group] * total.factor;
                    at_risk[group] -= cells[group];
                    cells[group] = gone[group] + at_risk[group] * total.factor;
                }
                across_lanes();
            }
            for (member, group) in members {
                let (sums, overlaps) = (&mut shared[group], self.by_group[member.span]);
                *sums = std::array::from_fn(|other| sums[other] + member.weight * overlaps[other]);
            }
        });
        // The gains first hold V. Each group joins every subset of the earlier ones.
        gains.push(0.0);
        for group in 0..groups.len() - 1 {
            let overlaps = Subsets::All(group + 1).sums(&shared[group], &mut self.subset_sums);
            gains.extend_from_within(..);
            for (variance, overlap) in gains[1 << group..].iter_mut().zip(overlaps) {
                *variance += linear[group] - shared[group][group] - 2.0 * overlap;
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
