//! The ways to search a node's columns. On thresholds and on few levels, each tries every split
//! that could be the best.

pub(crate) mod batch;
mod bin_gains;
mod bins;
mod class_table;
mod histogram;
mod keys;
mod levels;
pub(crate) mod many_levels;
mod network;
pub(crate) mod node;
pub(crate) mod plan;
mod scan;
