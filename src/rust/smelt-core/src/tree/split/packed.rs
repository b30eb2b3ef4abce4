//! Packed sufficient statistics.
//!
//! Each sample is one integer of bit fields, so that one addition moves it to a side. The lowest
//! field is its in-bag count. Above that stands its rounded response, or its count in each class
//! but the first. Sums must wrap, since a [`Tally`] in the highest bits may overflow.

use crate::tree::data::sample::{each_sample, Sample};

/// Adding this to a smaller number leaves it, rounded, in the low bits.
pub(crate) const WHOLE: f64 = (1_u64 << 52) as f64;

/// The most classes that a packed node holds.
pub(crate) const MAX_FIELDS: usize = 8;

/// How a packed sum is scored.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Score {
    /// Squared error, which is also the Gini impurity of two classes.
    #[default]
    Variance,
    Gini,
    Entropy,
}

/// What the fields of a node's packed statistics mean.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Packing {
    /// The sum over the whole node.
    pub(crate) total: u64,
    /// The width of a field, up to 32. A response takes all the bits that are left, but at most 52.
    pub(crate) bits: u32,
    pub(crate) fields: usize,
    pub(crate) score: Score,
    /// The weight of one row of each class, unless all the forest's are 1.
    pub(crate) class_weights: Option<[f64; MAX_FIELDS]>,
    /// A gain is its score times `scale`, less `offset`.
    pub(crate) scale: f64,
    pub(crate) offset: f64,
}

impl Packing {
    /// A node of two classes with these in-bag `counts`. A gain is per unit of the node's weight,
    /// in the variance of an indicator.
    #[inline(always)]
    pub(crate) fn of_two_classes(
        (total, bits): (u64, u32),
        counts: [u32; 2],
        class_weights: Option<[f64; MAX_FIELDS]>,
    ) -> Self {
        let [zero, one, ..] = class_weights.unwrap_or([1.0; MAX_FIELDS]);
        let weight = f64::from(counts[0]) * zero + f64::from(counts[1]) * one;
        let scale = (zero * one / weight).powi(2);
        Self { total, bits, fields: 2, score: Score::Variance, class_weights, scale, offset: 0.0 }
    }

    #[inline(always)]
    pub(crate) fn in_bag(&self, packed: u64) -> u32 {
        low_field(packed, self.bits.into()) as u32
    }

    #[inline(always)]
    pub(crate) fn gain(&self, score: f64) -> f64 {
        score * self.scale - self.offset
    }
}

/// Counts distinct rows in the highest bits of a sum, where leaves have a least size.
///
/// It is just wide enough that a side whose tally has overflowed is known, by its in-bag count, to
/// have enough rows.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Tally {
    pub(crate) bits: u32,
    min_leaf: u64,
}

impl Tally {
    /// For a tree whose rows have these in-bag `counts`.
    pub(crate) fn new(min_leaf: usize, counts: &[u32]) -> Self {
        if min_leaf <= 1 {
            return Self::default();
        }
        let heaviest = u64::from(counts.iter().copied().max().unwrap_or(1));
        let too_few = heaviest.saturating_mul(min_leaf as u64 - 1).max(1);
        Self { bits: (too_few.ilog2() + 1).min(u64::BITS - 1), min_leaf: min_leaf as u64 }
    }

    /// The bits of the fields below it.
    #[inline(always)]
    pub(crate) fn below(self) -> u64 {
        u64::MAX >> self.bits
    }

    /// Writes `pack` of each sample and one to its tally, and returns their sum.
    #[inline(always)]
    pub(crate) fn pack(
        self,
        samples: &[Sample],
        out: &mut [u64],
        pack: impl Fn(Sample) -> u64,
    ) -> u64 {
        let (one, mut total) = (self.below().wrapping_add(1), 0_u64);
        each_sample(
            samples,
            &mut out[..samples.len()],
            #[inline(always)]
            |sample, out| {
                *out = pack(sample) | one;
                total = total.wrapping_add(*out);
            },
        );
        total
    }

    /// `left` if that sum leaves enough rows on both sides of a node's `total`, and otherwise 0.
    #[inline(always)]
    pub(crate) fn if_large(self, left: u64, (total, bits): (u64, u64)) -> u64 {
        let is_large = |side: u64| {
            (low_field(side, bits) >> self.bits != 0)
                | (side >> 1 >> (63 - self.bits) >= self.min_leaf)
        };
        left & u64::from(is_large(left) & is_large(total.wrapping_sub(left))).wrapping_neg()
    }

    /// `left` if the mean of the rest of a node's `total` less its own has this `sign`, and otherwise
    /// 0. A `sign` of 0 allows any.
    #[inline(always)]
    pub(crate) fn if_ordered(self, left: u64, (total, bits): (u64, u64), sign: f64) -> u64 {
        let excess = excess(two_fields(left, bits, self), two_fields(total, bits, self));
        left & u64::from((sign == 0.0) | (sign * excess < 0.0)).wrapping_neg()
    }
}

#[inline(always)]
pub(crate) fn low_field(packed: u64, bits: u64) -> u64 {
    packed & ((1 << (bits % 64)) - 1)
}

/// A whole number below 2^52. Unlike a cast, this has a vector instruction everywhere.
#[inline(always)]
pub(crate) fn to_real(whole: u64) -> f64 {
    f64::from_bits(whole | WHOLE.to_bits()) - WHOLE
}

/// The in-bag count and the sum above it.
#[inline(always)]
pub(crate) fn two_fields(packed: u64, bits: u64, tally: Tally) -> [f64; 2] {
    [to_real(low_field(packed, bits)), to_real((packed & tally.below()) >> (bits % 64))]
}

/// How far a side's sum exceeds its share of the node's, times the node's count. It is exactly 0
/// for none of the rows, and for all.
#[inline(always)]
pub(crate) fn excess([in_bag, sum]: [f64; 2], [all_in_bag, all_sum]: [f64; 2]) -> f64 {
    sum * all_in_bag - in_bag * all_sum
}
