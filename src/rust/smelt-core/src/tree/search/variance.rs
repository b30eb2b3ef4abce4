//! The squared-error criterion. On a 0/1 target it is also two-class Gini.

use super::binned::{BinnedSearch, Sums, Totals};
use super::criterion::{cut_lane_by_lane, Criterion};
use super::groups::Groups;
use super::histogram::Moments;
use super::keys::{Keys, LaneSorter};
use super::leader::{Cut, LaneLeaders, Leader, Subset};
use super::level_lanes::{LevelCodes, LevelLanes};
use super::network::{Entries, MAX_ROWS, POSITION_BITS};
use super::sample::{Deviations, Sample};
use crate::math::unit_of;
use crate::rng::{below, Rng};
use crate::simd::{greater, lesser, vectorized, HALF, LANES};
use crate::tree::storage::node::Entry;

/// Up to this many samples, a sorting network beats histograms.
const SORTING_LIMIT: usize = 128;

pub(crate) struct Variance {
    /// The weights of two classes; `None` in regression.
    class_weights: Option<[f64; 2]>,
    /// The unit in which decreases are reported.
    response_unit: f64,
    /// The unit of the current node's residuals.
    unit: f64,
    totals: Totals,
    /// Each sample's weight and weighted residual, then spare room.
    moments: Vec<[f64; 2]>,
    binned: (BinnedSearch<HALF>, BinnedSearch<LANES>),
    levels: LevelLanes,
    /// The weight, the residual sum and the samples of each group, and its number.
    group_sums: Vec<([f64; 3], usize)>,
}

impl Variance {
    /// Decreases come out in squares of `response_unit`.
    pub(crate) fn regression(response_unit: f64) -> Self {
        Self {
            class_weights: None,
            response_unit,
            unit: 1.0,
            totals: Totals::default(),
            moments: vec![[0.0; 2]; MAX_ROWS],
            binned: Default::default(),
            levels: LevelLanes::default(),
            group_sums: Vec::new(),
        }
    }

    pub(crate) fn two_classes(weights: [f64; 2]) -> Self {
        Self { class_weights: Some(weights), ..Self::regression(1.0) }
    }

    fn node_moments(&self) -> &[[f64; 2]] {
        &self.moments[..self.totals.samples]
    }

    /// Centres a 0/1 target, for which two counts say everything.
    fn enter_classes(&mut self, samples: &[Sample], weights: [f64; 2]) -> bool {
        let [zeros, ones] = class_totals(samples, weights);
        if zeros == 0.0 || ones == 0.0 {
            return false;
        }
        let total = zeros + ones;
        let (low, high) = (-ones / total, zeros / total);
        let per_draw = [[weights[0], weights[0] * low], [weights[1], weights[1] * high]];
        for (moments, sample) in self.moments.iter_mut().zip(samples) {
            *moments = per_draw[sample.class() & 1].map(|x| x * f64::from(sample.count));
        }
        (self.totals.weight, self.totals.least_residual, self.totals.greatest_residual) =
            (total, low, high);
        true
    }

    fn enter_numbers(&mut self, samples: &[Sample]) -> bool {
        let response = NodeResponse::of(samples);
        if response.low == response.high {
            return false;
        }
        for (moments, sample) in self.moments.iter_mut().zip(samples) {
            let weight = f64::from(sample.count);
            *moments = [weight, weight * response.residual(sample.number())];
        }
        self.unit = response.unit;
        self.totals.weight = response.weight;
        self.totals.least_residual = response.residual(response.low);
        self.totals.greatest_residual = response.residual(response.high);
        true
    }
}

impl Criterion for Variance {
    #[inline]
    fn sample(&self, row: u32, count: u32, target: f64) -> Sample {
        match self.class_weights {
            Some(_) => Sample::of_class(row, count, target),
            None => Sample::of_number(row, count, target),
        }
    }

    fn enter(&mut self, samples: &[Sample], min_leaf: usize) -> bool {
        if self.moments.len() < samples.len() {
            self.moments.resize(samples.len(), [0.0; 2]);
        }
        (self.totals.samples, self.totals.min_leaf) = (samples.len(), min_leaf);
        match self.class_weights {
            Some(weights) => self.enter_classes(samples, weights),
            None => self.enter_numbers(samples),
        }
    }

    fn scan(
        &mut self,
        _: &[Sample],
        entry: impl Fn(usize) -> (u32, usize),
        lane: usize,
        leader: &mut Leader,
    ) {
        let mut left = Sums::default();
        for index in 0..self.totals.samples - 1 {
            let (key, position) = entry(index);
            left.add(Sums::of(self.moments[position], 1.0));
            if key != entry(index + 1).0 {
                left.offer(&self.totals, leader, lane, key);
            }
        }
    }

    fn deviations(&mut self, _: &[Sample]) -> Deviations<'_> {
        Deviations::Numbers(self.node_moments())
    }

    fn leaf(&mut self, samples: &[Sample], rng: &mut Rng, entries: &mut Vec<Entry>) -> f64 {
        let Some(weights) = self.class_weights else {
            return NodeResponse::of(samples).mean();
        };
        let [zeros, ones] = class_totals(samples, weights);
        if zeros > 0.0 && ones > 0.0 {
            entries.extend([(0, zeros / (zeros + ones)), (1, ones / (zeros + ones))]);
        }
        if zeros == ones {
            return below(rng, 2) as f64;
        }
        f64::from(ones > zeros)
    }

    fn gain_per_variance(&self) -> Option<f64> {
        Some(1.0)
    }

    fn mean(&self, samples: &[Sample]) -> Option<f64> {
        Some(match self.class_weights.map(|weights| class_totals(samples, weights)) {
            Some([zeros, ones]) => ones / (zeros + ones),
            None => NodeResponse::of(samples).mean(),
        })
    }

    fn leaf_with_mean(&self, mean: f64, entries: &mut Vec<Entry>) -> f64 {
        if self.class_weights.is_none() {
            return mean;
        }
        entries.extend([(0, 1.0 - mean), (1, mean)]);
        f64::from(mean > 0.5)
    }

    fn impurity(&self) -> f64 {
        let squares: f64 = self.node_moments().iter().map(|[weight, sum]| sum * sum / weight).sum();
        squares / self.totals.weight
    }

    fn decrease(&self, gain: f64) -> f64 {
        let factor = match self.class_weights {
            Some(_) => 2.0,
            None => (self.unit / self.response_unit).powi(2),
        };
        gain * self.totals.weight * factor
    }

    fn prefers_moments(&self, _: u32) -> bool {
        true
    }

    fn moments(&mut self, _: &[Sample]) -> (Moments<'_>, f64) {
        (Moments::Line(self.node_moments()), self.totals.weight)
    }

    fn prefers_sorting(&self, max_key: u32) -> bool {
        self.totals.samples <= SORTING_LIMIT.min(32 + 4 * max_key as usize)
    }

    fn cut_sorted(
        &mut self,
        _: &[Sample],
        sorted: &[Entries],
        lanes: usize,
        floor: f64,
    ) -> Option<Cut> {
        let moments = self.moments.first_chunk().expect("the buffer starts at this length");
        let totals = self.totals;
        let (gain, lane, position) = if lanes <= HALF {
            vectorized!(scan_lanes::<HALF>(sorted, moments, &totals)).best(lanes, floor)?
        } else {
            vectorized!(scan_lanes::<LANES>(sorted, moments, &totals)).best(lanes, floor)?
        };
        Some(Cut { gain, lane, key: sorted[position as usize].0[lane] >> POSITION_BITS })
    }

    fn cut_keys(
        &mut self,
        _: &[Sample],
        keys: &Keys,
        _: &mut LaneSorter,
        floor: f64,
    ) -> Option<Cut> {
        let mut leader = Leader::new(floor);
        let moments = &self.moments[..self.totals.samples];
        if keys.lanes <= HALF {
            self.binned.0.search(keys, moments, &self.totals, &mut leader);
        } else {
            self.binned.1.search(keys, moments, &self.totals, &mut leader);
        }
        leader.cut
    }

    fn cut_levels(
        &mut self,
        samples: &[Sample],
        codes: &LevelCodes,
        groups: &mut Groups,
        floor: f64,
    ) -> Option<Subset> {
        if self.totals.min_leaf > 1 {
            return cut_lane_by_lane(self, samples, codes, groups, floor);
        }
        self.levels.search(codes, &self.moments, &self.totals, floor)
    }

    /// In order of their means, the best subset of groups is a prefix (Fisher, 1958).
    fn cut_groups(&mut self, _: &[Sample], groups: &Groups, floor: f64) -> Option<(f64, u32)> {
        let sums = &mut self.group_sums;
        sums.clear();
        sums.extend((0..groups.len()).map(|group| ([0.0; 3], group)));
        for (&group, [weight, residual]) in groups.of_sample.iter().zip(&self.moments) {
            let (sum, _) = &mut sums[group as usize];
            *sum = [sum[0] + weight, sum[1] + residual, sum[2] + 1.0];
        }
        sums.sort_by(|(a, _), (b, _)| (a[1] / a[0]).total_cmp(&(b[1] / b[0])));

        let (mut leader, mut left, mut side) = (Leader::new(floor), Sums::default(), 0);
        for &([weight, residual, samples], group) in &*sums {
            side |= 1 << group;
            left.add(Sums::of([weight, residual], samples));
            left.offer(&self.totals, &mut leader, 0, side);
        }
        leader.cut.map(|cut| (cut.gain, cut.key))
    }
}

/// The best gain of each lane, and the position of its last left sample.
#[inline(always)]
fn scan_lanes<const N: usize>(
    sorted: &[Entries],
    moments: &[[f64; 2]; MAX_ROWS],
    totals: &Totals,
) -> LaneLeaders<N> {
    let mut weight = [0.0; N];
    let mut residual = [0.0; N];
    let mut leaders = LaneLeaders::new();
    for (position, pair) in sorted[..=sorted.len() - totals.min_leaf].windows(2).enumerate() {
        let (this, next) = (pair[0].0, pair[1].0);
        for lane in 0..N {
            let sample = moments[usize::from(this[lane] as u8)];
            weight[lane] += sample[0];
            residual[lane] += sample[1];
        }
        if position + 1 < totals.min_leaf {
            continue;
        }
        for lane in 0..N {
            let gain = residual[lane] * residual[lane] / totals.balance(weight[lane]);
            leaders.offer(lane, gain, (this[lane] ^ next[lane]) >> POSITION_BITS != 0, position);
        }
    }
    leaders
}

fn class_totals(samples: &[Sample], weights: [f64; 2]) -> [f64; 2] {
    let (mut draws, mut ones) = (0_u32, 0_u32);
    for sample in samples {
        draws += sample.count;
        ones += sample.count * sample.class() as u32;
    }
    [f64::from(draws - ones) * weights[0], f64::from(ones) * weights[1]]
}

/// A node's numeric response, measured from its least value in a unit of its
/// own, so that no offset cancels and no square overflows.
struct NodeResponse {
    low: f64,
    high: f64,
    unit: f64,
    per_unit: f64,
    weight: f64,
    mean_excess: f64,
}

impl NodeResponse {
    #[inline]
    fn of(samples: &[Sample]) -> Self {
        let (mut low, mut high, mut draws) = (f64::INFINITY, f64::NEG_INFINITY, 0_u32);
        for sample in samples {
            (low, high) = (lesser(sample.number(), low), greater(sample.number(), high));
            draws += sample.count;
        }
        let unit = unit_of(greater(-low, high));
        let (per_unit, weight) = (unit.recip(), f64::from(draws));
        let excess = |sample: &Sample| {
            f64::from(sample.count) * (sample.number() * per_unit - low * per_unit)
        };
        let mean_excess = samples.iter().map(excess).sum::<f64>() / weight;
        Self { low, high, unit, per_unit, weight, mean_excess }
    }

    #[inline(always)]
    fn residual(&self, target: f64) -> f64 {
        (target * self.per_unit - self.low * self.per_unit) - self.mean_excess
    }

    fn mean(&self) -> f64 {
        (self.low * self.per_unit + self.mean_excess) * self.unit
    }
}
