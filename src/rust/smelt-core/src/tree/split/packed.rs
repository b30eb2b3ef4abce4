//! Packed sufficient statistics.
//!
//! Each sample is one integer of bit fields, so that one addition moves it to a side. A splitter
//! lists the sum on the left of every split that it wants to try, and they are scored together.

use crate::simd::{across_lanes, greater, lesser, LANES};
use crate::tree::data::sample::Sample;

/// Adding this to a smaller number leaves it, rounded, in the low bits.
const WHOLE: f64 = (1_u64 << 52) as f64;

/// What the fields of a node's packed statistics mean.
#[derive(Debug, Clone, Copy)]
pub(crate) enum PackedStatistics<'a> {
    /// Squared error, which is also the Gini impurity of two classes.
    Variance(PackedVariance),
    /// The Gini impurity of more classes, and the node's squared weights over its weight.
    Classes(&'a [ClassField], f64),
}

/// An in-bag count, and above it the sum of a whole-numbered target.
#[derive(Debug, Clone, Copy)]
pub(crate) struct PackedVariance {
    /// The bits of the count, from 12 to 32.
    pub(crate) bits: u32,
    /// The sum over the whole node.
    pub(crate) total: u64,
    /// For a 0/1 target, the weight of one row of each class, unless both are 1.
    pub(crate) class_weights: Option<[f64; 2]>,
    /// The gain of one unit of squared error.
    pub(crate) scale: f64,
}

/// The in-bag count of one class.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct ClassField {
    pub(crate) shift: u32,
    pub(crate) mask: u64,
    /// The weight of one row, and of all in the node.
    pub(crate) unit_weight: f64,
    pub(crate) total: f64,
}

/// Fills the first of `packed` with `pack` of each sample, and returns their sum.
#[inline(always)]
pub(crate) fn pack_samples(
    packed: &mut Vec<u64>,
    samples: &[Sample],
    pack: impl Fn(&Sample) -> u64,
) -> u64 {
    if packed.len() < samples.len() {
        packed.resize(samples.len(), 0);
    }
    let mut total = 0;
    for (out, sample) in packed.iter_mut().zip(samples) {
        *out = pack(sample);
        total += *out;
    }
    total
}

/// A whole number below 2^52. Unlike a cast, this has a vector instruction everywhere.
#[inline(always)]
fn to_real(whole: u64) -> f64 {
    f64::from_bits(whole | WHOLE.to_bits()) - WHOLE
}

impl PackedVariance {
    /// Packs a sample, if its `sum` is below 2^(64 - `bits`).
    #[inline(always)]
    pub(crate) fn pack(count: u32, sum: f64, bits: u32) -> u64 {
        (sum + WHOLE).to_bits() << bits | u64::from(count)
    }

    /// Packs one row of a 0/1 target.
    #[inline(always)]
    pub(crate) fn pack_class(class: usize) -> u64 {
        (class as u64) << 32 | 1
    }

    /// The count of each class in a sum of [`Self::pack_class`].
    #[inline(always)]
    pub(crate) fn class_counts(packed: u64) -> [u32; 2] {
        [packed as u32 - (packed >> 32) as u32, (packed >> 32) as u32]
    }

    /// A node of two classes, whose samples add up to `total`.
    #[inline(always)]
    pub(crate) fn of_classes(total: u64, weights: [f64; 2]) -> Self {
        let [zeros, ones] = Self::class_counts(total).map(f64::from);
        let weight = zeros * weights[0] + ones * weights[1];
        let scale = (weights[0] * weights[1] * (zeros + ones) / weight).powi(2);
        Self { bits: 32, total, class_weights: (weights != [1.0; 2]).then_some(weights), scale }
    }

    /// The count and the sum.
    #[inline(always)]
    pub(crate) fn fields(&self, packed: u64) -> [f64; 2] {
        [to_real(packed & ((1 << self.bits) - 1)), to_real(packed >> self.bits)]
    }

    /// `weigh` turns a side's fields into its weight.
    #[inline(always)]
    fn best(
        &self,
        candidates: &[[u64; LANES]],
        period: usize,
        weigh: impl Fn(f64, f64) -> f64,
    ) -> Option<(f64, usize)> {
        let [all_in_bag, all_sum] = self.fields(self.total);
        // Both products are whole numbers, so a side without rows gives exactly 0 over 0.
        let gain = |packed: u64| {
            let [in_bag, sum] = self.fields(packed);
            let excess = sum * all_in_bag - in_bag * all_sum;
            excess * excess / (weigh(in_bag, sum) * weigh(all_in_bag - in_bag, all_sum - sum))
        };
        let (gain, index) = best_candidate(
            candidates,
            period,
            #[inline(always)]
            |packed| std::array::from_fn(|lane| gain(packed[lane])),
        )?;
        Some((gain * self.scale / (all_in_bag * all_in_bag), index))
    }
}

impl PackedStatistics<'_> {
    /// The in-bag count in a packed sum.
    #[inline(always)]
    pub(crate) fn in_bag(&self, packed: u64) -> u32 {
        match self {
            Self::Variance(variance) => (packed & ((1 << variance.bits) - 1)) as u32,
            Self::Classes(fields, _) => {
                fields.iter().map(|field| (packed >> field.shift & field.mask) as u32).sum()
            }
        }
    }

    /// The gain and the index of the best of the first `len` of `packed`, which have room for
    /// [`LANES`] more. A sum that leaves a side empty is passed over. Between equal gains, the
    /// least index modulo `period` wins, and then the least index.
    #[inline(always)]
    pub(crate) fn best(
        &self,
        packed: &mut [u64],
        len: usize,
        period: usize,
    ) -> Option<(f64, usize)> {
        packed[len..len + LANES].fill(0);
        let candidates = &packed.as_chunks().0[..len.div_ceil(LANES)];
        match *self {
            Self::Variance(ref variance) => match variance.class_weights {
                None => variance.best(candidates, period, |in_bag, _| in_bag),
                Some([zero, one]) => variance
                    .best(candidates, period, |in_bag, ones| zero * (in_bag - ones) + one * ones),
            },
            Self::Classes(fields, purity) => {
                let (sum, index) = best_candidate(
                    candidates,
                    period,
                    #[inline(always)]
                    |packed| purities(fields, packed),
                )?;
                Some((sum - purity, index))
            }
        }
    }
}

/// Over both sides, the squared weights of the classes over the side's weight.
#[inline(always)]
fn purities(fields: &[ClassField], packed: [u64; LANES]) -> [f64; LANES] {
    let [mut lefts, mut rights, mut left_squares, mut right_squares] = [[0.0; LANES]; 4];
    for field in fields {
        for lane in 0..LANES {
            let left = to_real(packed[lane] >> field.shift & field.mask) * field.unit_weight;
            let right = field.total - left;
            lefts[lane] += left;
            rights[lane] += right;
            left_squares[lane] += left * left;
            right_squares[lane] += right * right;
        }
        across_lanes();
    }
    std::array::from_fn(|lane| {
        (left_squares[lane] * rights[lane] + right_squares[lane] * lefts[lane])
            / (lefts[lane] * rights[lane])
    })
}

/// The greatest score and its index. `score` is not negative, and NaN for a sum that is no split.
#[inline(always)]
fn best_candidate(
    candidates: &[[u64; LANES]],
    period: usize,
    score: impl Fn([u64; LANES]) -> [f64; LANES],
) -> Option<(f64, usize)> {
    // Each lane's greatest score, and the index at which the first vector that had it starts.
    let (mut bests, mut starts, mut start) = ([-1.0; LANES], [0.0; LANES], 0.0);
    for &packed in candidates {
        let scores = score(packed);
        for lane in 0..LANES {
            starts[lane] = if scores[lane] > bests[lane] { start } else { starts[lane] };
            bests[lane] = greater(scores[lane], bests[lane]);
        }
        start += LANES as f64;
        across_lanes();
    }
    // Hiding these keeps the compiler from narrowing the loop to suit the folds.
    let [bests, starts] = std::hint::black_box([bests, starts]);
    let best = fold_lanes(bests, greater);
    let index = first_index(starts, period, |lane| bests[lane] == best);
    (best >= 0.0).then_some((best, index))
}

/// Of the lanes that are tied, the index that is least modulo `period`, and then least.
#[inline(always)]
fn first_index(starts: [f64; LANES], period: usize, is_tied: impl Fn(usize) -> bool) -> usize {
    // One number has the remainder in its high half and the index in its low one.
    let priorities = std::array::from_fn(|lane| {
        let priority = starts[lane] + to_real(((lane & (period - 1)) as u64) << 32 | lane as u64);
        if is_tied(lane) {
            priority
        } else {
            WHOLE
        }
    });
    (fold_lanes(priorities, lesser) + WHOLE).to_bits() as u32 as usize
}

#[inline(always)]
fn fold_lanes(values: [f64; LANES], pick: impl Fn(f64, f64) -> f64) -> f64 {
    let half: [f64; 4] = std::array::from_fn(|lane| pick(values[lane], values[lane + 4]));
    pick(pick(half[0], half[2]), pick(half[1], half[3]))
}
