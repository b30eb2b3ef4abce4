//! The measures by which splits are scored.

mod class_scans;
pub(crate) mod classes;
pub(crate) mod contract;
pub(crate) mod impurity;
pub(crate) mod log_rank;
mod log_rank_bounds;
pub(crate) mod residuals;
mod risk_sets;
pub(crate) mod variance;
