//! What the grower needs from a measure of impurity.

use super::network::Entries;
use crate::rng::Rng;

/// A distinct in-bag row.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Sample {
    pub(crate) row: u32,
    /// How often the row was drawn.
    pub(crate) count: u32,
    /// The response, or the zero-based class.
    pub(crate) target: f64,
}

/// A node's keys in one column, in the order of its samples.
#[derive(Debug, Default)]
pub(crate) struct Keys {
    pub(super) values: Vec<u32>,
    pub(super) low: u32,
    pub(super) high: u32,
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

    /// Searches the first `lanes` lanes of sorted entries.
    fn cut_sorted(&mut self, sorted: &[Entries], lanes: usize, floor: f64) -> Option<Cut>;

    /// Searches unsorted keys, one set a lane.
    fn cut_keys(&mut self, lanes: &[Keys], floor: f64) -> Option<Cut>;

    /// Searches subsets of groups. Returns the gain, and marks one side in `side`.
    fn cut_groups(&mut self, groups: &Groups, floor: f64, side: &mut Vec<bool>) -> Option<f64>;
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
