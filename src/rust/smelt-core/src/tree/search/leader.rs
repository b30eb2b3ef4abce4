//! Keeping the best of the cuts that a search meets.

use std::hint::select_unpredictable;

use crate::simd::greater;

/// Below any real gain, so that a split that gains nothing is still taken.
pub(crate) const NO_GAIN: f64 = -1.0;

/// A split that sends the keys up to `key` in one lane to the left.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Cut {
    pub(crate) gain: f64,
    pub(crate) lane: usize,
    pub(crate) key: u32,
}

/// The best cut so far.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Leader {
    pub(crate) gain: f64,
    pub(crate) cut: Option<Cut>,
}

impl Leader {
    pub(crate) fn new(floor: f64) -> Self {
        Self { gain: floor, cut: None }
    }

    #[inline(always)]
    pub(crate) fn offer(&mut self, gain: f64, lane: usize, key: u32) {
        if gain > self.gain {
            *self = Self { gain, cut: Some(Cut { gain, lane, key }) };
        }
    }
}

/// The best gain so far in each lane, and the place where it was first met.
#[derive(Debug, Clone, Copy)]
pub(crate) struct LaneLeaders<const N: usize> {
    gains: [f64; N],
    places: [f64; N],
}

impl<const N: usize> LaneLeaders<N> {
    #[inline(always)]
    pub(crate) fn new() -> Self {
        Self { gains: [f64::NEG_INFINITY; N], places: [0.0; N] }
    }

    #[inline(always)]
    pub(crate) fn offer(&mut self, lane: usize, gain: f64, is_allowed: bool, place: usize) {
        let better = is_allowed & (gain > self.gains[lane]);
        self.gains[lane] = if better { gain } else { self.gains[lane] };
        self.places[lane] = if better { place as f64 } else { self.places[lane] };
    }

    /// The gain, lane and place of the best above `floor` in the first `lanes`.
    #[inline(always)]
    pub(crate) fn best(&self, lanes: usize, floor: f64) -> Option<(f64, usize, u32)> {
        let (mut best, mut best_gain) = (N, floor);
        for (lane, &gain) in self.gains[..lanes].iter().enumerate() {
            best = select_unpredictable(gain > best_gain, lane, best);
            best_gain = greater(gain, best_gain);
        }
        Some((best_gain, best, *self.places.get(best)? as u32))
    }
}
