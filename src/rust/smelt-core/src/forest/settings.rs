//! How to grow a forest.

use std::ops::Range;
use std::sync::Arc;

use super::sampling::Sampler;
use crate::tree::{Direction, Limits, Ranks};

/// Results that cost extra.
#[derive(Debug, Clone, Copy, Default)]
pub struct Extras {
    /// Permutations a tree for permutation importance; 0 for none.
    pub permutations: usize,
    /// Whether to keep permutation importance by row.
    pub local_importance: bool,
    /// Whether to measure the decrease in impurity out of bag.
    pub oob_impurity: bool,
    /// Whether to keep how often each tree drew each row.
    pub in_bag: bool,
}

/// How to grow a forest.
#[derive(Debug)]
pub struct Settings {
    /// The indices of the trees to grow.
    pub trees: Range<usize>,
    /// Whether they are only a part of the forest, whose importance `pool_importance` sums up.
    pub is_part: bool,
    /// Each tree's streams derive from this and its index alone.
    pub seed: u64,
    /// Draws each tree's rows.
    pub sampler: Sampler,
    /// When a tree stops growing.
    pub limits: Limits,
    /// Results that cost extra.
    pub extras: Extras,
    /// Each column's monotone constraint; empty without any.
    pub directions: Vec<Direction>,
    /// The ranks of the frame's columns, if they are known.
    pub ranks: Option<Arc<Ranks>>,
}
