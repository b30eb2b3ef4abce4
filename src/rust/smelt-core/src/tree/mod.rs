//! One decision tree: its stored form, how it is grown, and how rows descend it.

mod grow;
mod partition;
pub(crate) mod search;
mod storage;
#[cfg(test)]
mod tests;
mod traversal;

pub use grow::Limits;
pub(crate) use grow::{Grow, Grower, GrownTree};
pub(crate) use search::classes::Classes;
pub(crate) use search::criterion::Criterion;
pub(crate) use search::impurity::{Entropy, Gini};
pub use search::monotone::Direction;
pub(crate) use search::ranks::RankedFrame;
pub use search::ranks::Ranks;
pub(crate) use search::variance::Variance;
pub use storage::node::{node_means, Node, Rule, Tree};
pub(crate) use storage::node::{Entry, Packed};
pub use storage::recode::Recoding;
pub(crate) use traversal::compiled::{CompiledForest, CompiledTree};
pub(crate) use traversal::descend::{descend, walk, Walker};
pub(crate) use traversal::layout::Form;
pub(crate) use traversal::route::{Route, Tile};
pub(crate) use traversal::rows::{RowBlock, Urgency};
pub(crate) use traversal::step::{with_traversal, Exact, Keyed, Traversal};
pub use traversal::unseen::Seen;
pub(crate) use traversal::unseen::{reach_leaves, Reach};
