//! Factors of too many levels to try every subset.

pub(crate) mod encoding;
mod shrinkage;
pub(super) mod subset;
mod sums;
