//! The exact log-rank criterion, for right-censored times.
//!
//! A row's target is twice the number of event times up to its own, plus 1 if it is censored.
//! Leaves are made by [`SurvivalLeaf`].

use std::ops::Range;

use super::contract::{Criterion, Deviations};
use super::log_rank_bounds::{GainBounds, CANCELLED};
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

/// Sums over a node's event times up to one of them. With d deaths among Y at risk, a time has the
/// variance factor a = d (Y - d) / (Y^2 (Y - 1)).
#[derive(Debug, Clone, Copy, Default)]
struct HazardTotals {
    hazard: f64,
    factor: f64,
    factor_root: f64,
    factor_at_risk: f64,
}

/// A sample in its node.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(32))]
struct Member {
    /// Its weight times its residual, times the sum of a Y over its span, and times the root of the
    /// sum of a. If it is alone on the left, U is the first, and V the second less the third's
    /// square.
    score: f64,
    linear: f64,
    root: f64,
    /// How many of the node's event times it is at risk at.
    span: u32,
    count: u32,
}

/// The statistic U^2 / V. U adds up each left row's status less the node's cumulative hazard. V is
/// the sum of a Y_L (Y - Y_L), which is that of the left rows' own V, less twice their
/// [`Overlaps`]. Those are dear, so [`GainBounds`] first say which thresholds need them.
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
    bounds: GainBounds,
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
        let outcome = |sample: &Sample| (sample.class() as u32 / 2, sample.class() & 1 == 0);
        let times = ranks.load(self.periods.event_times, samples.iter().map(outcome));
        leaving.clear();
        leaving.resize(times + 1, [0; 2]);
        members.resize(samples.len(), Member::default());
        let (leaving, mut at_risk) = (&mut leaving[..], 0);
        for (member, sample) in members.iter_mut().zip(samples) {
            let (time, is_event) = outcome(sample);
            let span = ranks.span(time);
            leaving[span][usize::from(!is_event)] += sample.count;
            at_risk += sample.count;
            (member.span, member.count) = (span as u32, sample.count);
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
            total.factor_root = total.factor.sqrt();
            (*out, at_risk) = (total, at_risk - events - censored);
        }
        for (member, sample) in members.iter_mut().zip(samples) {
            let (total, weight) = (&totals[member.span as usize], f64::from(sample.count));
            member.score = weight * (f64::from(outcome(sample).1) - total.hazard);
            (member.linear, member.root) =
                (weight * total.factor_at_risk, weight * total.factor_root);
            across_lanes();
        }
        self.overlaps.load(totals.iter().map(|total| total.factor));
    }

    /// Offers the thresholds that put so many samples of `entry` on the `left`, if they gain more
    /// than the `floor`. Both sides have the same gain, so it moves the samples of the smaller.
    #[inline(always)]
    fn try_thresholds(
        &mut self,
        entry: impl Fn(usize) -> (u32, usize),
        (left, mut floor): (Range<usize>, f64),
        lane: usize,
        best: &mut BestThreshold,
    ) {
        let (members, mut overlaps) = (&self.members[..], self.overlaps.start());
        let right = members.len() + 1 - left.end..members.len() + 1 - left.start;
        let (sizes, mut index, step) =
            if left.end <= right.end { (left, 0, 1) } else { (right, members.len() - 1, -1) };
        let ([mut score, mut linear, mut quadratic], (mut key, mut position)) =
            ([0.0; 3], entry(index));
        for size in 1..sizes.end {
            index = index.wrapping_add_signed(step);
            let (member, next) = (members[position], entry(index));
            let weight = f64::from(member.count);
            let overlap = weight * overlaps.add(member.span as usize, weight);
            (score, linear) = (score + member.score, linear + member.linear);
            quadratic += member.root * member.root + 2.0 * overlap;
            let variance = linear - quadratic;
            if size >= sizes.start && score * score > floor * variance {
                // This keeps the other tests, which are harder to predict, from coming first.
                across_lanes();
                if key != next.0 && variance > CANCELLED * linear {
                    floor = score * score / variance;
                    best.offer(floor, lane, key.min(next.0));
                }
            }
            (key, position) = next;
        }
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
        if entry(self.min_leaf - 1).0 == entry(samples.len() - self.min_leaf).0 {
            return;
        }
        vectorized!({
            let members = &self.members[..];
            self.bounds.load(samples.len(), |index| {
                let (key, position) = entry(index);
                let Member { score, linear, root, .. } = members[position];
                (key, [score, linear, root])
            });
            if let Some(open) = self.bounds.open_thresholds(self.min_leaf, best.gain) {
                self.try_thresholds(&entry, open, lane, best);
            }
        });
    }

    fn deviations(&mut self, _: &[Sample]) -> Deviations<'_> {
        self.moments.clear();
        self.moments.extend(self.members.iter().map(|member| [member.count.into(), member.score]));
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
            self.by_group[member.span as usize][group] += f64::from(member.count);
            scores[group] += member.score;
            linear[group] += member.linear;
            at_risk[group] += f64::from(member.count);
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
                let (weight, overlaps) =
                    (f64::from(member.count), self.by_group[member.span as usize]);
                let sums = &mut shared[group];
                *sums = std::array::from_fn(|other| sums[other] + weight * overlaps[other]);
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rng::{below, stream, Purpose};

    /// The statistic by its definition, unless it has no variance.
    fn statistic(samples: &[Sample], is_left: impl Fn(usize) -> bool) -> Option<f64> {
        let (mut score, mut variance) = (0.0, 0.0);
        let events = samples.iter().map(|sample| sample.target).filter(|target| target % 2 == 0);
        for event in std::collections::BTreeSet::from_iter(events) {
            let [mut alive, mut deaths] = [[0.0; 2]; 2];
            for (index, sample) in samples.iter().enumerate() {
                let (side, weight) = (usize::from(is_left(index)), f64::from(sample.count));
                alive[side] += weight * f64::from(sample.target >= event);
                deaths[side] += weight * f64::from(sample.target == event);
            }
            let (all, dead): (f64, f64) = (alive[0] + alive[1], deaths[0] + deaths[1]);
            score += deaths[1] - dead * alive[1] / all;
            variance +=
                alive[0] * alive[1] * dead * (all - dead) / (all * all * (all - 1.0).max(1.0));
        }
        (variance > 0.0).then(|| score * score / variance)
    }

    #[test]
    fn a_scan_finds_the_greatest_statistic() {
        let mut rng = stream(1, Purpose::Start, 0);
        for case in 0..400 {
            let len = 2 + below(&mut rng, if case % 20 == 0 { 200 } else { 40 });
            let (times, values) = (1 + below(&mut rng, 300), 2 + below(&mut rng, len));
            let mut keys = Vec::from_iter((0..len).map(|_| below(&mut rng, values) as u32));
            keys.sort_unstable();
            let samples = Vec::from_iter(keys.iter().map(|&key| {
                let time = below(&mut rng, times) + case % 3 * key as usize;
                let is_censored = time == 0 || below(&mut rng, 4) < case % 4;
                let count = 1 + below(&mut rng, [3, 1000][case % 7 / 6]) as u32;
                Sample { row: 0, count, target: 2 * time as u64 + u64::from(is_censored) }
            }));
            let min_leaf = 1 + below(&mut rng, len / 2).min(case % 5);
            let mut criterion = LogRank::new(Periods { event_times: 1000 });
            let sizes = (min_leaf..=len - min_leaf).filter(|&size| keys[size - 1] != keys[size]);
            let gains = sizes.flat_map(|size| statistic(&samples, |index| index < size));
            let expected = gains.fold(-1.0, f64::max);
            if !criterion.enter(&samples, 0, min_leaf) {
                assert_eq!(expected, -1.0);
                continue;
            }
            for rival in [-1.0, 0.99 * expected - 1e-9] {
                let mut best = BestThreshold::above(rival);
                criterion.scan(&samples, |index| (keys[index], index), 0, &mut best);
                let gap = best.gain - expected.max(rival);
                assert!(gap.abs() < 1e-7 * (1.0 + expected.abs()), "case {case}");
            }
        }
    }
}
