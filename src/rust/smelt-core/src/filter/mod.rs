//! Finding columns that add nothing.

mod combos;
mod conditional;
mod correlated;
mod pearson;
#[cfg(test)]
mod tests;
mod tiles;

pub use combos::linear_combinations;
pub use conditional::constant_in_some_class;
pub use correlated::{correlated_exact, correlated_fast};
pub use pearson::correlations;
pub use tiles::{correlation_sizes, Correlator, MIN_SHARED_ROWS};
