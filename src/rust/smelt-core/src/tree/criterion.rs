//! What the grower needs from a measure of impurity.

use std::hint::select_unpredictable;

use super::keys::{Keys, RowLanes};
use super::network::Entries;
use crate::rng::Rng;
use crate::simd::{greater, LANES};

/// A distinct in-bag row.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C, align(16))]
pub(crate) struct Sample {
    pub(super) row: u32,
    /// How often the row was drawn.
    pub(super) count: u32,
    /// The bits of a number, or a zero-based class.
    target: u64,
}

impl Sample {
    #[inline(always)]
    pub(super) fn of_number(row: u32, count: u32, number: f64) -> Self {
        Self { row, count, target: number.to_bits() }
    }

    #[inline(always)]
    pub(super) fn of_class(row: u32, count: u32, class: f64) -> Self {
        Self { row, count, target: (class as u32).into() }
    }

    #[inline(always)]
    pub(super) fn number(self) -> f64 {
        f64::from_bits(self.target)
    }

    #[inline(always)]
    pub(super) fn class(self) -> usize {
        self.target as usize
    }
}

/// A split that sends the keys up to `key` in one lane to the left.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Cut {
    pub(super) gain: f64,
    pub(super) lane: usize,
    pub(super) key: u32,
}

/// A node's samples, grouped by the levels of one factor.
#[derive(Debug, Default)]
pub(crate) struct Groups {
    /// The group of each sample.
    pub(super) of_sample: Vec<u32>,
    /// The samples in each group.
    pub(super) sizes: Vec<usize>,
}

/// Scores the splits of one node at a time. Gains compare within that node.
///
/// Each search reports only a split whose gain exceeds `floor`, and that leaves
/// at least `min_leaf` samples on both sides.
pub(crate) trait Criterion {
    /// A row that was drawn `count` times, with its response or zero-based class.
    fn sample(&self, row: u32, count: u32, target: f64) -> Sample;

    /// Takes up a node, and returns whether its targets differ.
    fn enter(&mut self, samples: &[Sample], min_leaf: usize) -> bool;

    /// The prediction of a leaf.
    fn predict(&mut self, samples: &[Sample], rng: &mut Rng) -> f64;

    /// The impurity of the current node, in the units of a gain.
    fn impurity(&self) -> f64;

    /// A gain as a decrease in impurity that compares between nodes.
    fn decrease(&self, gain: f64) -> f64;

    /// Whether the current node is better sorted than counted, given its greatest key.
    fn prefers_sorting(&self, max_key: u32) -> bool;

    /// Searches straight from rows of small codes, without their keys. `None` declines.
    fn cut_rows(
        &mut self,
        _: &[Sample],
        _: RowLanes<u8>,
        _max_key: u32,
        _floor: f64,
    ) -> Option<Option<Cut>> {
        None
    }

    /// Searches the first `lanes` lanes of the samples' sorted entries.
    fn cut_sorted(
        &mut self,
        samples: &[Sample],
        sorted: &[Entries],
        lanes: usize,
        floor: f64,
    ) -> Option<Cut>;

    /// Searches the samples' unsorted keys.
    fn cut_keys(&mut self, samples: &[Sample], keys: &Keys, floor: f64) -> Option<Cut>;

    /// Searches subsets of groups. Returns the gain, and marks one side in `side`.
    fn cut_groups(
        &mut self,
        samples: &[Sample],
        groups: &Groups,
        floor: f64,
        side: &mut Vec<bool>,
    ) -> Option<f64>;
}

/// The best cut so far.
#[derive(Debug, Clone, Copy)]
pub(super) struct Leader {
    pub(super) gain: f64,
    pub(super) cut: Option<Cut>,
}

impl Leader {
    pub(super) fn new(floor: f64) -> Self {
        Self { gain: floor, cut: None }
    }

    #[inline(always)]
    pub(super) fn offer(&mut self, gain: f64, lane: usize, key: u32) {
        if gain > self.gain {
            *self = Self { gain, cut: Some(Cut { gain, lane, key }) };
        }
    }
}

/// The best gain so far in each lane, and the place where it was first met.
#[derive(Debug, Clone, Copy)]
pub(super) struct LaneLeaders {
    gains: [f64; LANES],
    places: [f64; LANES],
}

impl LaneLeaders {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self { gains: [f64::NEG_INFINITY; LANES], places: [0.0; LANES] }
    }

    #[inline(always)]
    pub(super) fn offer(&mut self, lane: usize, gain: f64, is_allowed: bool, place: usize) {
        let better = is_allowed & (gain > self.gains[lane]);
        self.gains[lane] = if better { gain } else { self.gains[lane] };
        self.places[lane] = if better { place as f64 } else { self.places[lane] };
    }

    /// The gain, lane and place of the best above `floor` in the first `lanes`.
    #[inline]
    pub(super) fn best(&self, lanes: usize, floor: f64) -> Option<(f64, usize, u32)> {
        let (mut best, mut best_gain) = (LANES, floor);
        for (lane, &gain) in self.gains[..lanes].iter().enumerate() {
            best = select_unpredictable(gain > best_gain, lane, best);
            best_gain = greater(gain, best_gain);
        }
        Some((best_gain, best, *self.places.get(best)? as u32))
    }
}
