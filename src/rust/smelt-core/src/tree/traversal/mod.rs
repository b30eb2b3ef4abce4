//! Sending rows down a tree.

pub(crate) mod compiled;
pub(crate) mod descend;
pub(crate) mod layout;
pub(crate) mod route;
pub(crate) mod row_sets;
pub(crate) mod rows;
pub(crate) mod sieve;
pub(crate) mod step;
#[cfg(test)]
mod tests;
pub(crate) mod unseen;
