//! Forests of right-censored times, with exact log-rank splits.
//!
//! A row's target is twice the number of event times up to its own, plus 1 if it is censored. A
//! leaf holds Nelson-Aalen's jumps by event time. Its value is the risk: its cumulative hazard
//! summed over all event times. Leaves add up by their mean.

use super::contract::Kind;
use crate::forest::loss::{Loss, Scoring};
use crate::record::Fields;
use crate::rng::Rng;
use crate::sort::{keyed, unkeyed, RadixSorter};
use crate::tree::search::groups::Groups;
use crate::tree::search::leader::Leader;
use crate::tree::search::sample::{Deviations, Sample};
use crate::tree::{Criterion, Direction, Entry, Grow, Grower, Limits};
use crate::Result;

/// A variance below this share of its first term is only rounding.
const CANCELLED: f64 = 1e-9;

struct Survival<'a> {
    targets: &'a [f64],
    event_times: usize,
}

pub(super) fn read<'a>(fields: &dyn Fields<'a>) -> Result<Box<dyn Kind + 'a>> {
    Ok(Box::new(Survival {
        targets: fields.slice("targets")?,
        event_times: fields.count("event_times")?,
    }))
}

impl Kind for Survival<'_> {
    fn grower(&self, limits: Limits, _: &[Direction]) -> Box<dyn Grow + '_> {
        Box::new(Grower::new(
            LogRank { event_times: self.event_times, ..LogRank::default() },
            limits,
        ))
    }

    fn scoring(&self) -> Scoring<'_> {
        Scoring { targets: self.targets, loss: Loss::Discordance }
    }
}

/// Sums over a node's event times up to one of them. With d deaths among Y at risk, a time has the
/// variance factor a = d (Y - d) / (Y^2 (Y - 1)).
#[derive(Debug, Clone, Copy, Default)]
struct Totals {
    hazard: f64,
    factor: f64,
    factor_at_risk: f64,
}

/// The statistic U^2 / V. U adds up each left row's status less the node's cumulative hazard. V is
/// the sum of a Y_L (Y - Y_L), whose quadratic part a Fenwick tree updates in logarithmic time.
#[derive(Debug, Default)]
struct LogRank {
    event_times: usize,
    min_leaf: usize,
    order: Vec<u64>,
    sorter: RadixSorter,
    /// Entry j covers the node's first j event times.
    totals: Vec<Totals>,
    /// For each sample, how many of the node's event times it is at risk at.
    spans: Vec<u32>,
    /// For each sample, its weight and that times its martingale residual.
    moments: Vec<[f64; 2]>,
    fenwick: Vec<[f64; 2]>,
}

impl LogRank {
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
    fn sample(&self, row: u32, count: u32, target: f64) -> Sample {
        Sample::of_class(row, count, target)
    }

    fn enter(&mut self, samples: &[Sample], _: u32, min_leaf: usize) -> bool {
        let Self { order, sorter, totals, spans, moments, .. } = self;
        totals.clear();
        totals.push(Totals::default());
        spans.resize(samples.len(), 0);
        moments.resize(samples.len(), [0.0; 2]);
        let mut total = Totals::default();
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
        leader: &mut Leader,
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
                let Totals { factor, factor_at_risk, .. } = self.totals[span];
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
            if score * score > leader.gain * variance
                && variance > CANCELLED * linear
                && index + 1 >= self.min_leaf
                && key != entry(index + 1).0
            {
                leader.offer(score * score / variance, lane, key);
            }
        }
    }

    fn deviations(&mut self, _: &[Sample]) -> Deviations<'_> {
        Deviations::Numbers(&self.moments)
    }

    fn leaf(&mut self, samples: &[Sample], _: &mut Rng, entries: &mut Vec<Entry>) -> f64 {
        Self::by_target(
            &mut self.order,
            &mut self.sorter,
            samples,
            |target, _, deaths, at_risk| {
                if target % 2 == 0 {
                    entries.push((target / 2 - 1, deaths / at_risk));
                }
            },
        );
        entries.iter().map(|&(time, jump)| jump * (self.event_times - time as usize) as f64).sum()
    }

    /// Tries every subset. V is a quadratic form in the groups that go left.
    fn cut_groups(
        &mut self,
        samples: &[Sample],
        groups: &Groups,
        floor: f64,
    ) -> Option<(f64, u32)> {
        let (count, sizes) = (groups.len(), groups.sizes());
        let (mut scores, mut linear, mut at_risk) =
            (vec![0.0; count], vec![0.0; count], vec![0.0; count]);
        let mut shared = vec![0.0; count * count];
        // From the latest row back, each meets the rows that outlast it.
        for position in self.order.iter().rev().map(|&entry| unkeyed(entry).1) {
            let ([weight, residual], group) =
                (self.moments[position], groups.of_sample[position] as usize);
            let Totals { factor, factor_at_risk, .. } = self.totals[self.spans[position] as usize];
            let row = shared[group * count..].iter_mut().zip(&at_risk);
            row.for_each(|(shared, later)| *shared += weight * factor * later);
            scores[group] += residual;
            linear[group] += weight * (factor_at_risk - weight * factor);
            at_risk[group] += weight;
        }
        let tolerance = CANCELLED * linear.iter().sum::<f64>();
        let (mut best, mut best_members) = (floor, 0);
        let (mut members, mut size, mut score, mut variance) = (0_usize, 0, 0.0, 0.0);
        for step in 1..1_usize << (count - 1) {
            let group = step.trailing_zeros() as usize;
            members ^= 1 << group;
            let others = (0..count).filter(|&other| other != group && members >> other & 1 == 1);
            let overlap: f64 = others
                .map(|other| shared[group * count + other] + shared[other * count + group])
                .sum();
            let joins = members >> group & 1 == 1;
            let sign = if joins { 1.0 } else { -1.0 };
            size = if joins { size + sizes[group] } else { size - sizes[group] };
            score += sign * scores[group];
            variance += sign * (linear[group] - 2.0 * (shared[group * count + group] + overlap));
            let is_allowed =
                variance > tolerance && size.min(samples.len() - size) >= self.min_leaf;
            if is_allowed && score * score > best * variance {
                (best, best_members) = (score * score / variance, members);
            }
        }
        (best_members != 0).then_some((best, best_members as u32))
    }
}
