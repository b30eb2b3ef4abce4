//! Factors of too many levels to try every subset.

pub(crate) mod encoding;
mod shrinkage;
pub(crate) mod subset;
mod sums;
