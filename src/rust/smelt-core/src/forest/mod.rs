//! Random forests: growing them, and everything that is read from their trees.

mod concordance;
mod fit;
mod hazards;
mod importance;
pub mod kind;
mod landings;
mod leaves;
mod loss;
mod means;
mod neighbours;
mod oob_impurity;
mod pass;
mod permutation;
mod proximity;
mod quantiles;
mod sampling;
mod settings;
mod votes;

pub use concordance::concordance;
pub use fit::{fit, pool_importance, Forest};
pub use hazards::{cumulative_hazards, median_times};
pub use importance::{Contribution, Importance};
pub use landings::Rows;
pub use leaves::{leaf_numbers, leaf_values};
pub use means::{aggregate_means, Means};
pub use neighbours::LeafIndex;
pub use pass::{classify_rows, Pass, Prediction, RowKind, Unseen};
pub use proximity::{pool_proximity, SparseRows};
pub use quantiles::Responses;
pub use sampling::{OutOfBag, Sampler};
pub use settings::{Extras, Settings};
pub use votes::{aggregate_votes, majority_vote, ClassErrors, Count, Truth};
