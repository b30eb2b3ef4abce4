//! What a search is given, and what it finds.

use super::lane::{Lane, Reader};
use super::monotone::Direction;
use super::ranks::Ranks;

/// A node, and the columns that were drawn for it.
#[derive(Clone, Copy)]
pub(crate) struct Search<'a> {
    pub(crate) data: &'a Ranks,
    pub(crate) reader: Reader<'a>,
    pub(crate) drawn: &'a [Lane<'a>],
    /// By column. Empty without constraints.
    pub(crate) directions: &'a [Direction],
    pub(crate) min_leaf: usize,
}

/// Where a search puts a node's missing values.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Missing {
    /// The node has none.
    #[default]
    Absent,
    /// At key 0.
    First,
    /// One past the greatest rank.
    Last,
}

/// A drawn column in the order in which it is searched.
///
/// A column with missing values is searched both ways. That learns their
/// direction, and includes the split on missingness itself.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Ordering {
    /// Its place among the drawn columns.
    pub(crate) place: u32,
    pub(crate) missing: Missing,
}

#[derive(Debug)]
pub(crate) enum Split {
    /// Keys up to `key` go left. Where `next` is known, both are keys of samples, with none
    /// between.
    Keys { missing: Missing, key: u32, next: Option<u32> },
    /// Each of the `sides` has a bit for each of its few levels.
    Subset { sides: [u16; 2] },
    /// The first so many of the level `codes` are one side, and the rest the other.
    Levels { codes: Vec<u32>, first: usize },
}

/// The best split of some columns.
#[derive(Debug)]
pub(crate) struct Found {
    pub(crate) gain: f64,
    /// Its column's place among the drawn ones.
    pub(crate) place: u32,
    pub(crate) split: Split,
    /// The draws on its left or first side, if the search came by them.
    pub(crate) draws: Option<u32>,
}

impl Found {
    /// Between equal gains the column that was drawn first wins, whichever search it had.
    #[inline(always)]
    pub(crate) fn beats(&self, other: &Self) -> bool {
        (self.gain > other.gain) | (self.gain == other.gain) & (self.place < other.place)
    }
}
