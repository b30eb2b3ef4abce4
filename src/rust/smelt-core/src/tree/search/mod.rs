//! Finding the best split of a node.

pub(crate) mod binned;
pub(crate) mod class_table;
pub(crate) mod classes;
pub(crate) mod criterion;
pub(crate) mod encoding;
pub(crate) mod few_levels;
pub(crate) mod groups;
pub(crate) mod histogram;
pub(crate) mod impurity;
pub(crate) mod keys;
pub(crate) mod lane;
pub(crate) mod leader;
pub(crate) mod level_sums;
pub(crate) mod many_levels;
pub(crate) mod monotone;
pub(crate) mod network;
pub(crate) mod plan;
pub(crate) mod ranks;
pub(crate) mod sample;
pub(crate) mod searcher;
pub(crate) mod shrinkage;
pub(crate) mod sorted;
pub(crate) mod split;
pub(crate) mod subsets;
pub(crate) mod tally;
pub(crate) mod variance;
