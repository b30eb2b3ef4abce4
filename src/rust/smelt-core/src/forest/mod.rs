//! Random forests: growing them, and everything that is read from their trees.

mod aggregate;
mod assignments;
mod concordance;
mod fit;
mod hazards;
mod importance;
pub mod kind;
mod leaf_vector;
mod leaves;
mod loss;
mod neighbours;
mod oob_impurity;
mod oob_leaves;
mod pass;
mod permutation;
mod permutation_walker;
mod proximity;
mod quantiles;
mod sampling;
mod settings;

pub use aggregate::{aggregate_means, aggregate_votes, majority_vote, Count, Totals, Truth};
pub use assignments::Rows;
pub use concordance::concordance;
pub use fit::{fit, pool_importance, Forest};
pub use hazards::{cumulative_hazards, median_times};
pub use importance::{Contribution, Importance};
pub use leaf_vector::LeafVector;
pub use leaves::{leaf_numbers, leaf_values};
pub use neighbours::LeafIndex;
pub use oob_leaves::OobLeaves;
pub use pass::{classify_rows, Pass, RowKind, Unseen};
pub(crate) use permutation_walker::PermutationWalker;
pub use proximity::{pool_proximity, SparseRows};
pub use quantiles::Responses;
pub use sampling::{OutOfBag, Sampler};
pub use settings::{Extras, Settings};
