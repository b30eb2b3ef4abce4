//! Searches that weigh columns against each other.

mod bins;
mod boosting;
mod discriminant;
mod inflation;
mod information;
mod orthogonal;
mod partial;
mod redundancy;
mod shares;
mod space;
mod terms;

pub use boosting::{boosting_importance, Boosting, Gains};
pub use discriminant::forward_fisher;
pub use inflation::{drop_inflated, inflation_factors};
pub use information::{forward_information, Objective};
pub use partial::{partial_tests, straight_terms, ChiSquared, Question};
pub use redundancy::{drop_redundant, drop_redundant_known, Redundant};
pub use terms::Link;

/// A column that a search has taken, and the value of its criterion at that step.
pub type Pick = (usize, f64);

/// A column that a forward search has added.
#[derive(Debug, Clone, Copy)]
pub struct Addition {
    /// Its position.
    pub column: usize,
    /// The search's criterion at that step.
    pub value: f64,
    /// What the search compared: the criterion, or its rise, less what chance gives.
    pub excess: f64,
}

/// The greatest of some picks. Of those within rounding of each other, the first wins.
fn best(picks: impl Iterator<Item = Pick>) -> Option<Pick> {
    picks.reduce(
        |best, next| if next.1 > best.1 + 1e-12 * best.1.abs().max(1.0) { next } else { best },
    )
}
