//! Portable random streams, derived from one seed.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng as _, SeedableRng};

pub(crate) type Rng = Xoshiro256PlusPlus;

/// Each purpose has its own stream, so that asking for one result never
/// changes another.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Purpose {
    Sample = 1,
    Grow,
    Permute,
    Synthesize,
    Start,
    Jitter,
}

/// The stream of the `index`-th user of `purpose`.
pub(crate) fn stream(seed: u64, purpose: Purpose, index: usize) -> Rng {
    Rng::seed_from_u64(hash(hash(hash(0, seed), purpose as u64), index as u64))
}

/// Folds `value` into `state` with the SplitMix64 finaliser.
pub(crate) fn hash(state: u64, value: u64) -> u64 {
    let mut z = (state ^ value).wrapping_add(0x9E37_79B9_7F4A_7C15);
    z = (z ^ (z >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    z ^ (z >> 31)
}

/// A draw from `0..bound`. Written out, so that a seed gives the same forest
/// under every version of `rand`; the bias is below `bound / 2^64`.
#[inline]
pub(crate) fn below(rng: &mut Rng, bound: usize) -> usize {
    ((u128::from(rng.next_u64()) * bound as u128) >> 64) as usize
}

/// Two draws from `0..bound` for the price of one. The bias is below `bound^2 / 2^64`.
#[inline]
pub(crate) fn two_below(rng: &mut Rng, bound: usize) -> [usize; 2] {
    let first = u128::from(rng.next_u64()) * bound as u128;
    let second = u128::from(first as u64) * bound as u128;
    [(first >> 64) as usize, (second >> 64) as usize]
}

/// A draw from the open interval (0, 1).
pub(crate) fn uniform(rng: &mut Rng) -> f64 {
    ((rng.next_u64() >> 12) as f64 + 0.5) / (1_u64 << 52) as f64
}

/// Moves a uniform sample of `count` items, in random order, to the front.
#[inline]
pub(crate) fn draw_to_front<T>(rng: &mut Rng, items: &mut [T], count: usize) {
    for taken in 0..count {
        items.swap(taken, taken + below(rng, items.len() - taken));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_draws_are_uniform_and_independent() {
        let (mut rng, mut counts) = (stream(1, Purpose::Start, 0), [[0; 6]; 6]);
        for _ in 0..360_000 {
            let [first, second] = two_below(&mut rng, 6);
            counts[first][second] += 1;
        }
        assert!(counts.as_flattened().iter().all(|count| (9600..10_400).contains(count)));
    }
}
