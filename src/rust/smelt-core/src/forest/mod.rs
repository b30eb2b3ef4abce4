//! Random forests: growing them, and everything that is read from their trees.

mod fit;
mod importance;
mod leaves;
mod neighbours;
mod oob_impurity;
mod permutation;
mod proximity;
mod quantiles;
mod sampling;
mod tally;
mod tiles;

pub use fit::{fit, pool_importance, Extras, Forest, Response, Settings, SplitRule};
pub use importance::{Importance, Term};
pub use leaves::{leaf_numbers, leaf_values};
pub use neighbours::LeafIndex;
pub use proximity::{pool_proximity, SparseRows};
pub use sampling::{OutOfBag, Sampler};
pub use tally::{elect, tally_means, tally_votes, ClassErrors, Count, Truth};
pub use tiles::Pass;
