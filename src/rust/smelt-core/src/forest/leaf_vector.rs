//! A leaf as a sparse vector.

use crate::tree::{Packed, Tree};

/// The numbers that a leaf predicts.
#[derive(Debug, Clone, Copy)]
pub enum LeafVector {
    /// Its value alone.
    Value,
    /// Its share of each of so many classes.
    Shares(usize),
}

impl LeafVector {
    /// How many numbers there are.
    pub fn width(self) -> usize {
        match self {
            Self::Value => 1,
            Self::Shares(classes) => classes,
        }
    }

    /// Calls `visit` with the place and the value of each that is not zero.
    #[inline(always)]
    pub(crate) fn each(self, tree: Tree, leaf: Packed, mut visit: impl FnMut(usize, f64)) {
        match self {
            Self::Value => visit(0, leaf.value()),
            Self::Shares(classes) if leaf.has_entries() => {
                let entries = tree.entries(leaf).filter(|entry| (entry.0 as usize) < classes);
                entries.for_each(|(class, share)| visit(class as usize, share));
            }
            Self::Shares(classes) => visit(leaf.class().min(classes - 1), 1.0),
        }
    }
}
