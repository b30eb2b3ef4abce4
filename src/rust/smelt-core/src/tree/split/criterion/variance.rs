//! The squared-error criterion. On a 0/1 target it is also two-class Gini.

use super::contract::{Criterion, Deviations, GainForm};
use super::residuals::{ResidualSums, ResidualTotals};
use crate::math::unit_of;
use crate::rng::{below, Rng};
use crate::simd::{across_lanes, greater, lesser};
use crate::tree::data::sample::Sample;
use crate::tree::split::best::BestThreshold;
use crate::tree::split::lane_keys::NETWORK_SAMPLES;
use crate::tree::split::monotone::Bounds;
use crate::tree::split::packed::{pack_samples, PackedStatistics, PackedVariance};
use crate::tree::split::subsets::{LevelGroups, Subsets, MAX_GROUPS};
use crate::tree::storage::node::Entry;

/// A node of a lesser in-bag count is packed, in steps of at most 2^-27 of its range.
const PACKED_IN_BAG: u32 = 1 << 18;

pub(crate) struct Variance {
    /// The weights of two classes; `None` in regression.
    class_weights: Option<[f64; 2]>,
    /// The unit in which decreases are reported.
    response_unit: f64,
    /// The current node's, in regression.
    span: Span,
    totals: ResidualTotals,
    /// Each sample's weight and weighted residual. Empty until a search of the node needs them.
    moments: Vec<[f64; 2]>,
    /// The least residual and the greatest, once the moments are listed.
    residual_range: [f64; 2],
    /// Each sample's packed statistics, then spare room.
    packed: Vec<u64>,
    /// What those mean, once they are the current node's.
    packing: Option<PackedVariance>,
    subset_sums: Vec<ResidualSums>,
}

impl Variance {
    /// Decreases come out in squares of `response_unit`.
    pub(crate) fn regression(response_unit: f64) -> Self {
        Self {
            class_weights: None,
            response_unit,
            span: Span::default(),
            totals: ResidualTotals::default(),
            moments: Vec::new(),
            packed: vec![0; NETWORK_SAMPLES],
            residual_range: [0.0; 2],
            packing: None,
            subset_sums: Vec::new(),
        }
    }

    pub(crate) fn two_classes(weights: [f64; 2]) -> Self {
        Self { class_weights: Some(weights), ..Self::regression(1.0) }
    }

    fn list_moments(&mut self, samples: &[Sample]) {
        if !self.moments.is_empty() {
            return;
        }
        let (totals, span) = (self.totals, self.span);
        if let Some((weights, packing)) = self.class_weights.zip(self.packing) {
            let [zeros, ones] = class_totals(packing.total, weights);
            let (low, high) = (-ones / totals.weight, zeros / totals.weight);
            self.residual_range = [low, high];
            let unit_weight = [[weights[0], weights[0] * low], [weights[1], weights[1] * high]];
            self.moments.extend(samples.iter().map(|sample| {
                let is_one = PackedVariance::class_counts(sample.target)[1] > 0;
                let unit_weight =
                    std::hint::select_unpredictable(is_one, &unit_weight[1], &unit_weight[0]);
                unit_weight.map(|x| x * f64::from(sample.count as i32))
            }));
        } else {
            let mean = span.sum_of_excess(samples) / totals.weight;
            self.residual_range = [-mean, span.excess(span.high) - mean];
            self.moments.extend(samples.iter().map(|sample| {
                let weight = f64::from(sample.count as i32);
                [weight, weight * (span.excess(sample.number()) - mean)]
            }));
        }
    }

    /// Rounds each sample's sum to the finest steps that let the node's sum fit its field.
    #[inline(always)]
    fn round_and_pack(&mut self, samples: &[Sample]) -> PackedVariance {
        let (span, count_bits) = (self.span, (self.totals.weight as u32).ilog2() + 1);
        let bits = count_bits.max(12);
        let (steps, reach) =
            ((1_i64 << (63 - bits - count_bits)) as f64, unit_of(span.excess(span.high)));
        let (step, per_step) = (reach / steps, steps / reach);
        let total = pack_samples(&mut self.packed, samples, |sample| {
            let sum = f64::from(sample.count as i32) * per_step * span.excess(sample.number());
            PackedVariance::pack(sample.count, sum, bits)
        });
        PackedVariance { bits, total, class_weights: None, scale: step * step }
    }
}

impl Criterion for Variance {
    #[inline]
    fn target(&self, value: f64, count: u32) -> u64 {
        match self.class_weights {
            Some(_) => u64::from(count) * PackedVariance::pack_class(usize::from(value > 0.0)),
            None => value.to_bits(),
        }
    }

    #[inline(always)]
    fn enter(&mut self, samples: &[Sample], in_bag: u32, min_leaf: usize) -> bool {
        self.moments.clear();
        (self.totals.samples, self.totals.min_leaf) = (samples.len(), min_leaf);
        let Some(weights) = self.class_weights else {
            (self.span, self.packing) = (Span::of(samples), None);
            (self.totals.is_packed, self.totals.weight) = (in_bag < PACKED_IN_BAG, in_bag.into());
            return self.span.low < self.span.high;
        };
        let total = pack_samples(&mut self.packed, samples, |sample| sample.target);
        let [zeros, ones] = class_totals(total, weights);
        (self.packing, self.totals.weight) =
            (Some(PackedVariance::of_classes(total, weights)), zeros + ones);
        self.totals.is_packed = true;
        zeros > 0.0 && ones > 0.0
    }

    fn scan(
        &mut self,
        samples: &[Sample],
        entry: impl Fn(usize) -> (u32, usize),
        lane: usize,
        best: &mut BestThreshold,
    ) {
        self.list_moments(samples);
        let mut left = ResidualSums::default();
        for index in 0..self.totals.samples - 1 {
            let (key, position) = entry(index);
            left = left + ResidualSums::of(self.moments[position]);
            if key != entry(index + 1).0 {
                left.offer(&self.totals, best, lane, key);
            }
        }
    }

    fn score_subsets(
        &mut self,
        samples: &[Sample],
        groups: &LevelGroups,
        gains: &mut Vec<f64>,
    ) -> Subsets {
        self.list_moments(samples);
        let mut by_group = [[0.0; 2]; MAX_GROUPS];
        for (&group, [weight, residual]) in groups.of_sample.iter().zip(&self.moments) {
            let sum = &mut by_group[usize::from(group)];
            *sum = [sum[0] + weight, sum[1] + residual];
        }
        let subsets =
            Subsets::by_mean(groups.len(), |group| by_group[group][1] / by_group[group][0]);
        let sums = subsets.sums(&by_group.map(ResidualSums::of), &mut self.subset_sums);
        gains.extend(sums.iter().map(|sums| sums.gain(&self.totals)));
        subsets
    }

    fn deviations(&mut self, samples: &[Sample]) -> Deviations<'_> {
        self.list_moments(samples);
        Deviations::Numbers(&self.moments, self.residual_range)
    }

    #[inline(always)]
    fn leaf(
        &mut self,
        samples: &[Sample],
        bounds: Bounds,
        rng: &mut Rng,
        entries: &mut Vec<Entry>,
    ) -> f64 {
        let Some(weights) = self.class_weights else {
            return bounds.clamp(mean_number(samples));
        };
        let [zeros, ones] = class_totals(packed_total(samples), weights);
        let share = bounds.clamp(ones / (zeros + ones));
        if share != ones / (zeros + ones) {
            entries.extend([(0, 1.0 - share), (1, share)]);
            return f64::from(share > 0.5);
        }
        if zeros > 0.0 && ones > 0.0 {
            entries.extend([(0, zeros / (zeros + ones)), (1, ones / (zeros + ones))]);
        }
        if zeros == ones {
            return below(rng, 2) as f64;
        }
        f64::from(ones > zeros)
    }

    fn mean(&self, samples: &[Sample]) -> Option<f64> {
        Some(match self.class_weights.map(|weights| class_totals(packed_total(samples), weights)) {
            Some([zeros, ones]) => ones / (zeros + ones),
            None => mean_number(samples),
        })
    }

    fn decrease(&self, gain: f64) -> f64 {
        let factor = match self.class_weights {
            Some(_) => 2.0,
            None => (self.span.unit / self.response_unit).powi(2),
        };
        gain * self.totals.weight * factor
    }

    #[inline(always)]
    fn gain_form(&self) -> GainForm<'_> {
        GainForm::SquaredError(self.totals)
    }

    #[inline(always)]
    fn packed(&mut self, samples: &[Sample]) -> Option<(PackedStatistics<'_>, &[u64])> {
        if !self.totals.is_packed {
            return None;
        }
        let packing = self.packing.unwrap_or_else(|| self.round_and_pack(samples));
        self.packing = Some(packing);
        Some((PackedStatistics::Variance(packing), &self.packed))
    }
}

#[inline(always)]
fn packed_total(samples: &[Sample]) -> u64 {
    samples.iter().map(|sample| sample.target).sum()
}

/// The weight of each of two classes in a packed sum.
#[inline(always)]
fn class_totals(packed: u64, weights: [f64; 2]) -> [f64; 2] {
    let [zeros, ones] = PackedVariance::class_counts(packed);
    [f64::from(zeros) * weights[0], f64::from(ones) * weights[1]]
}

#[inline(always)]
fn mean_number(samples: &[Sample]) -> f64 {
    let (span, in_bag) =
        (Span::of(samples), samples.iter().map(|sample| sample.count).sum::<u32>());
    (span.low * span.per_unit + span.sum_of_excess(samples) / f64::from(in_bag)) * span.unit
}

/// The extremes of a node's numeric response. It is measured from its least value in a unit of its
/// own, so that no offset cancels and no square overflows.
#[derive(Debug, Clone, Copy, Default)]
struct Span {
    low: f64,
    high: f64,
    unit: f64,
    per_unit: f64,
}

impl Span {
    #[inline(always)]
    fn of(samples: &[Sample]) -> Self {
        let last = samples[samples.len() - 1].number();
        let (mut low, mut high) = (last, last);
        for [a, b] in samples.as_chunks().0 {
            low = lesser(low, lesser(a.number(), b.number()));
            high = greater(high, greater(a.number(), b.number()));
            across_lanes();
        }
        let unit = unit_of(greater(-low, high));
        Self { low, high, unit, per_unit: unit.recip() }
    }

    #[inline(always)]
    fn excess(&self, target: f64) -> f64 {
        target * self.per_unit - self.low * self.per_unit
    }

    #[inline(always)]
    fn sum_of_excess(&self, samples: &[Sample]) -> f64 {
        let term = |sample: &Sample| f64::from(sample.count as i32) * self.excess(sample.number());
        let (pairs, rest) = samples.as_chunks();
        let sums =
            pairs.iter().fold([0.0; 2], |sums, [a, b]| [sums[0] + term(a), sums[1] + term(b)]);
        sums[0] + sums[1] + rest.first().map_or(0.0, term)
    }
}
