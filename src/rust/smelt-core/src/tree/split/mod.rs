//! Finding the best split of a node. A criterion scores splits, and a splitter lists them.

pub(crate) mod best;
pub(crate) mod criterion;
pub(crate) mod lane_keys;
pub(crate) mod monotone;
pub(crate) mod packed;
pub(crate) mod scorer;
pub(crate) mod splitter;
pub(crate) mod subsets;
