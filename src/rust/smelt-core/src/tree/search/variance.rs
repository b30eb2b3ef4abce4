//! The squared-error criterion. On a 0/1 target it is also two-class Gini.

use super::binned::{BinnedSearch, Sums, Totals};
use super::criterion::Criterion;
use super::groups::Groups;
use super::keys::{Keys, LaneSorter};
use super::leader::{Cut, Leader};
use super::network::MAX_ROWS;
use super::sample::{Deviations, Sample};
use super::tally::{list_words, Line, Tally};
use crate::math::unit_of;
use crate::rng::{below, Rng};
use crate::simd::{across_lanes, greater, lesser, HALF, LANES};
use crate::tree::storage::node::Entry;

/// A node with fewer draws than this has a tally, whose steps are at most 2^-27 of its range.
const TALLIED_DRAWS: u32 = 1 << 18;

pub(crate) struct Variance {
    /// The weights of two classes; `None` in regression.
    class_weights: Option<[f64; 2]>,
    /// The unit in which decreases are reported.
    response_unit: f64,
    /// The current node's, in regression.
    span: Span,
    /// Whether it has a tally, as one of two classes always does.
    is_tallied: bool,
    totals: Totals,
    /// Each sample's weight and weighted residual. Empty until a search of the node needs them.
    moments: Vec<[f64; 2]>,
    /// Each sample's word, then spare room.
    words: Vec<u64>,
    /// What the words mean, once they are those of the current node.
    line: Option<Line>,
    binned: (BinnedSearch<HALF>, BinnedSearch<LANES>),
    /// The weight, the residual sum and the samples of each group, and its number.
    group_sums: Vec<([f64; 3], usize)>,
}

impl Variance {
    /// Decreases come out in squares of `response_unit`.
    pub(crate) fn regression(response_unit: f64) -> Self {
        Self {
            class_weights: None,
            response_unit,
            span: Span::default(),
            is_tallied: true,
            totals: Totals::default(),
            moments: Vec::new(),
            words: vec![0; MAX_ROWS],
            line: None,
            binned: Default::default(),
            group_sums: Vec::new(),
        }
    }

    pub(crate) fn two_classes(weights: [f64; 2]) -> Self {
        Self { class_weights: Some(weights), ..Self::regression(1.0) }
    }

    fn list_moments(&mut self, samples: &[Sample]) {
        if !self.moments.is_empty() {
            return;
        }
        let (totals, span) = (&mut self.totals, self.span);
        if let Some((weights, line)) = self.class_weights.zip(self.line) {
            let [zeros, ones] = class_totals(line.total, weights);
            let (low, high) = (-ones / totals.weight, zeros / totals.weight);
            (totals.least_residual, totals.greatest_residual) = (low, high);
            let per_draw = [[weights[0], weights[0] * low], [weights[1], weights[1] * high]];
            self.moments.extend(samples.iter().map(|sample| {
                let is_one = Line::class_draws(sample.word())[1] > 0;
                let per_draw = std::hint::select_unpredictable(is_one, &per_draw[1], &per_draw[0]);
                per_draw.map(|x| x * f64::from(sample.count as i32))
            }));
        } else {
            let mean = span.sum_of_excess(samples) / totals.weight;
            (totals.least_residual, totals.greatest_residual) =
                (-mean, span.excess(span.high) - mean);
            self.moments.extend(samples.iter().map(|sample| {
                let weight = f64::from(sample.count as i32);
                [weight, weight * (span.excess(sample.number()) - mean)]
            }));
        }
    }

    /// Rounds each sample's sum to the finest steps that let the node's sum fit its field.
    #[inline(always)]
    fn round_to_words(&mut self, samples: &[Sample]) -> Line {
        let (span, draw_bits) = (self.span, (self.totals.weight as u32).ilog2() + 1);
        let bits = draw_bits.max(12);
        let (steps, reach) =
            ((1_i64 << (63 - bits - draw_bits)) as f64, unit_of(span.excess(span.high)));
        let (step, per_step) = (reach / steps, steps / reach);
        let total = list_words(&mut self.words, samples, |sample| {
            let sum = f64::from(sample.count as i32) * per_step * span.excess(sample.number());
            Line::word(sample.count, sum, bits)
        });
        Line { bits, total, class_weights: None, scale: step * step }
    }
}

impl Criterion for Variance {
    #[inline]
    fn sample(&self, row: u32, count: u32, target: f64) -> Sample {
        match self.class_weights {
            Some(_) => Sample::of_word(
                row,
                count,
                u64::from(count) * Line::class_word(usize::from(target > 0.0)),
            ),
            None => Sample::of_number(row, count, target),
        }
    }

    #[inline(always)]
    fn enter(&mut self, samples: &[Sample], draws: u32, min_leaf: usize) -> bool {
        self.moments.clear();
        (self.totals.samples, self.totals.min_leaf) = (samples.len(), min_leaf);
        let Some(weights) = self.class_weights else {
            (self.span, self.line) = (Span::of(samples), None);
            (self.is_tallied, self.totals.weight) = (draws < TALLIED_DRAWS, draws.into());
            return self.span.low < self.span.high;
        };
        let total = list_words(&mut self.words, samples, |sample| sample.word());
        let [zeros, ones] = class_totals(total, weights);
        (self.line, self.totals.weight) = (Some(Line::of_classes(total, weights)), zeros + ones);
        zeros > 0.0 && ones > 0.0
    }

    fn scan(
        &mut self,
        samples: &[Sample],
        entry: impl Fn(usize) -> (u32, usize),
        lane: usize,
        leader: &mut Leader,
    ) {
        self.list_moments(samples);
        let mut left = Sums::default();
        for index in 0..self.totals.samples - 1 {
            let (key, position) = entry(index);
            left.add(Sums::of(self.moments[position], 1.0));
            if key != entry(index + 1).0 {
                left.offer(&self.totals, leader, lane, key);
            }
        }
    }

    fn deviations(&mut self, samples: &[Sample]) -> Deviations<'_> {
        self.list_moments(samples);
        Deviations::Numbers(&self.moments)
    }

    #[inline(always)]
    fn leaf(&mut self, samples: &[Sample], rng: &mut Rng, entries: &mut Vec<Entry>) -> f64 {
        let Some(weights) = self.class_weights else {
            return mean_number(samples);
        };
        let [zeros, ones] = class_totals(sum_of_words(samples), weights);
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
        Some(match self.class_weights.map(|weights| class_totals(sum_of_words(samples), weights)) {
            Some([zeros, ones]) => ones / (zeros + ones),
            None => mean_number(samples),
        })
    }

    fn leaf_with_mean(&self, mean: f64, entries: &mut Vec<Entry>) -> f64 {
        if self.class_weights.is_none() {
            return mean;
        }
        entries.extend([(0, 1.0 - mean), (1, mean)]);
        f64::from(mean > 0.5)
    }

    fn impurity(&mut self, samples: &[Sample]) -> f64 {
        self.list_moments(samples);
        let squares: f64 = self.moments.iter().map(|[weight, sum]| sum * sum / weight).sum();
        squares / self.totals.weight
    }

    fn decrease(&self, gain: f64) -> f64 {
        let factor = match self.class_weights {
            Some(_) => 2.0,
            None => (self.span.unit / self.response_unit).powi(2),
        };
        gain * self.totals.weight * factor
    }

    #[inline(always)]
    fn tally_cost(&self) -> Option<usize> {
        self.is_tallied.then_some(Line::COST)
    }

    #[inline(always)]
    fn tally(&mut self, samples: &[Sample]) -> Option<(Tally<'_>, &[u64])> {
        self.tally_cost()?;
        let line = self.line.unwrap_or_else(|| self.round_to_words(samples));
        self.line = Some(line);
        Some((Tally::Line(line), &self.words))
    }

    #[inline(always)]
    fn prefers_sorting(&self, max_key: u32) -> bool {
        self.totals.samples <= 32 + 4 * max_key as usize
    }

    fn cut_keys(
        &mut self,
        samples: &[Sample],
        keys: &Keys,
        _: &mut LaneSorter,
        floor: f64,
    ) -> Option<Cut> {
        self.list_moments(samples);
        let mut leader = Leader::new(floor);
        if keys.lanes <= HALF {
            self.binned.0.search(keys, &self.moments, &self.totals, &mut leader);
        } else {
            self.binned.1.search(keys, &self.moments, &self.totals, &mut leader);
        }
        leader.cut
    }

    /// In order of their means, the best subset of groups is a prefix (Fisher, 1958).
    fn cut_groups(
        &mut self,
        samples: &[Sample],
        groups: &Groups,
        floor: f64,
    ) -> Option<(f64, u32)> {
        self.list_moments(samples);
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

#[inline(always)]
fn sum_of_words(samples: &[Sample]) -> u64 {
    samples.iter().map(|sample| sample.word()).sum()
}

/// The weight of each of two classes in a sum of words.
#[inline(always)]
fn class_totals(word: u64, weights: [f64; 2]) -> [f64; 2] {
    let [zeros, ones] = Line::class_draws(word);
    [f64::from(zeros) * weights[0], f64::from(ones) * weights[1]]
}

#[inline(always)]
fn mean_number(samples: &[Sample]) -> f64 {
    let (span, draws) = (Span::of(samples), samples.iter().map(|sample| sample.count).sum::<u32>());
    (span.low * span.per_unit + span.sum_of_excess(samples) / f64::from(draws)) * span.unit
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
