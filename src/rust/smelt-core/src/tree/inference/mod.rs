//! Sending rows down a tree.

pub(crate) mod bit_vector;
pub(crate) mod compiled;
pub(crate) mod descend;
pub(crate) mod engine;
pub(crate) mod layout;
mod program;
pub(crate) mod row_sets;
pub(crate) mod rows;
pub(crate) mod step;
#[cfg(test)]
mod tests;
mod thresholds;
pub(crate) mod unseen;
