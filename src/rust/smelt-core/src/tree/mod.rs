//! One decision tree: its stored form, how it is grown, and how rows descend it.

mod binned;
mod class_table;
mod classes;
mod criterion;
mod descend;
mod draft;
mod grow;
mod keys;
mod network;
mod node;
mod partition;
mod ranks;
mod recode;
mod route;
mod rows;
mod search;
mod subsets;
#[cfg(test)]
mod tests;
mod variance;

pub(crate) use classes::{Classes, Entropy, Gini};
pub(crate) use criterion::Criterion;
pub(crate) use descend::{descend, descend_together, walk, Walker};
pub use grow::Limits;
pub(crate) use grow::{Grower, GrownTree};
pub use node::{node_means, Node, Rule, Tree};
pub(crate) use ranks::RankedFrame;
pub use recode::Recoding;
pub(crate) use route::{with_route, Course, Route};
pub(crate) use rows::{Form, RowBlock, Urgency};
pub(crate) use variance::Variance;
