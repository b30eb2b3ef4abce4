//! Sending rows down a tree.

pub(crate) mod compiled;
pub(crate) mod descend;
pub(crate) mod rows;
pub(crate) mod unseen;
