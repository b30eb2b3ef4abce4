//! A node's sums in one word.
//!
//! Each sample is a word of bit fields, so that one addition of integers moves it to a side. A
//! search lists the word on the left of every split that it wants to try, and they are scored
//! together.

use super::sample::Sample;
use crate::simd::{across_lanes, greater, lesser, LANES};

/// Adding this to a smaller number leaves it, rounded, in the low bits.
const WHOLE: f64 = (1_u64 << 52) as f64;

/// What the fields of a node's words mean.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Tally<'a> {
    /// Squared error, which is also the Gini impurity of two classes.
    Line(Line),
    /// The Gini impurity of more classes, and the node's squared weights over its weight.
    Classes(&'a [Field], f64),
}

/// Words that hold draws, and above them the sum of a whole-numbered target over those draws.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Line {
    /// The bits of the draws, from 12 to 32.
    pub(crate) bits: u32,
    /// The sum of all the node's words.
    pub(crate) total: u64,
    /// For a 0/1 target, the weight of a draw of each class, unless both are 1.
    pub(crate) class_weights: Option<[f64; 2]>,
    /// The gain of one unit of squared error.
    pub(crate) scale: f64,
}

/// The draws of one class.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Field {
    pub(crate) shift: u32,
    pub(crate) mask: u64,
    /// The weight of one draw, and of all in the node.
    pub(crate) per_draw: f64,
    pub(crate) total: f64,
}

/// Fills the first of `words` with the `word` of each sample, and returns their sum.
#[inline(always)]
pub(crate) fn list_words(
    words: &mut Vec<u64>,
    samples: &[Sample],
    word: impl Fn(&Sample) -> u64,
) -> u64 {
    if words.len() < samples.len() {
        words.resize(samples.len(), 0);
    }
    let mut total = 0;
    for (out, sample) in words.iter_mut().zip(samples) {
        *out = word(sample);
        total += *out;
    }
    total
}

/// A whole number below 2^52. Unlike a cast, this has a vector instruction everywhere.
#[inline(always)]
fn to_real(whole: u64) -> f64 {
    f64::from_bits(whole | WHOLE.to_bits()) - WHOLE
}

impl Line {
    /// About the instructions that scoring a split takes.
    pub(crate) const COST: usize = 5;

    /// The word of a sample that was drawn `count` times, if its `sum` is below 2^(64 - `bits`).
    #[inline(always)]
    pub(crate) fn word(count: u32, sum: f64, bits: u32) -> u64 {
        (sum + WHOLE).to_bits() << bits | u64::from(count)
    }

    /// The word of one draw of a 0/1 target.
    #[inline(always)]
    pub(crate) fn class_word(class: usize) -> u64 {
        (class as u64) << 32 | 1
    }

    /// The draws of each class in a sum of [`Self::class_word`].
    #[inline(always)]
    pub(crate) fn class_draws(word: u64) -> [u32; 2] {
        [word as u32 - (word >> 32) as u32, (word >> 32) as u32]
    }

    /// A node of two classes, whose words add up to `total`.
    #[inline(always)]
    pub(crate) fn of_classes(total: u64, weights: [f64; 2]) -> Self {
        let [zeros, ones] = Self::class_draws(total).map(f64::from);
        let weight = zeros * weights[0] + ones * weights[1];
        let scale = (weights[0] * weights[1] * (zeros + ones) / weight).powi(2);
        Self { bits: 32, total, class_weights: (weights != [1.0; 2]).then_some(weights), scale }
    }

    /// The draws and the sum.
    #[inline(always)]
    pub(crate) fn fields(&self, word: u64) -> [f64; 2] {
        [to_real(word & ((1 << self.bits) - 1)), to_real(word >> self.bits)]
    }

    /// `weigh` turns a side's fields into its weight.
    #[inline(always)]
    fn best(
        &self,
        candidates: &[[u64; LANES]],
        period: usize,
        weigh: impl Fn(f64, f64) -> f64,
    ) -> Option<(f64, usize)> {
        let [all_draws, all_sum] = self.fields(self.total);
        // Both products are whole numbers, so a side without draws gives exactly 0 over 0.
        let gain = |word: u64| {
            let [draws, sum] = self.fields(word);
            let excess = sum * all_draws - draws * all_sum;
            excess * excess / (weigh(draws, sum) * weigh(all_draws - draws, all_sum - sum))
        };
        let (gain, index) = first_greatest(
            candidates,
            period,
            #[inline(always)]
            |words| std::array::from_fn(|lane| gain(words[lane])),
        )?;
        Some((gain * self.scale / (all_draws * all_draws), index))
    }
}

impl Tally<'_> {
    /// The draws that a word holds.
    #[inline(always)]
    pub(crate) fn draws(&self, word: u64) -> u32 {
        match self {
            Self::Line(line) => (word & ((1 << line.bits) - 1)) as u32,
            Self::Classes(fields, _) => {
                fields.iter().map(|field| (word >> field.shift & field.mask) as u32).sum()
            }
        }
    }

    /// The gain and the index of the best of the first `len` of `words`, which have room for
    /// [`LANES`] more. A word that leaves a side empty is passed over. Between equal gains, the
    /// least index modulo `period` wins, and then the least index.
    #[inline(always)]
    pub(crate) fn best(
        &self,
        words: &mut [u64],
        len: usize,
        period: usize,
    ) -> Option<(f64, usize)> {
        words[len..len + LANES].fill(0);
        let candidates = &words.as_chunks().0[..len.div_ceil(LANES)];
        match *self {
            Self::Line(ref line) => match line.class_weights {
                None => line.best(candidates, period, |draws, _| draws),
                Some([zero, one]) => {
                    line.best(candidates, period, |draws, ones| zero * (draws - ones) + one * ones)
                }
            },
            Self::Classes(fields, purity) => {
                let (sum, index) = first_greatest(
                    candidates,
                    period,
                    #[inline(always)]
                    |words| purities(fields, words),
                )?;
                Some((sum - purity, index))
            }
        }
    }
}

/// Over both sides, the squared weights of the classes over the side's weight.
#[inline(always)]
fn purities(fields: &[Field], words: [u64; LANES]) -> [f64; LANES] {
    let [mut lefts, mut rights, mut left_squares, mut right_squares] = [[0.0; LANES]; 4];
    for field in fields {
        for lane in 0..LANES {
            let left = to_real(words[lane] >> field.shift & field.mask) * field.per_draw;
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

/// `score` is not negative, and NaN for a word that is no split.
#[inline(always)]
fn first_greatest(
    candidates: &[[u64; LANES]],
    period: usize,
    score: impl Fn([u64; LANES]) -> [f64; LANES],
) -> Option<(f64, usize)> {
    let (mut bests, mut places, mut place) = ([-1.0; LANES], [0.0; LANES], 0.0);
    for &words in candidates {
        let scores = score(words);
        for lane in 0..LANES {
            places[lane] = if scores[lane] > bests[lane] { place } else { places[lane] };
            bests[lane] = greater(scores[lane], bests[lane]);
        }
        place += LANES as f64;
        across_lanes();
    }
    let [bests, places] = std::hint::black_box([bests, places]);
    let best = fold_lanes(bests, greater);
    let ranks = std::array::from_fn(|lane| {
        let rank = places[lane] + to_real(((lane & (period - 1)) as u64) << 32 | lane as u64);
        if bests[lane] == best {
            rank
        } else {
            WHOLE
        }
    });
    (best >= 0.0).then(|| (best, (fold_lanes(ranks, lesser) + WHOLE).to_bits() as u32 as usize))
}

#[inline(always)]
fn fold_lanes(values: [f64; LANES], pick: impl Fn(f64, f64) -> f64) -> f64 {
    let half: [f64; 4] = std::array::from_fn(|lane| pick(values[lane], values[lane + 4]));
    pick(pick(half[0], half[2]), pick(half[1], half[3]))
}
