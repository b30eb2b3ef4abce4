//! Penalised linear, logistic and multinomial models on standardised columns.

mod condensed;
mod curvature;
mod design;
mod lasso;
mod multinomial;
mod penalty;
mod predictor;
mod ridge;
mod solver;
#[cfg(test)]
mod tests;

pub use design::{Contrasts, Design};
pub use lasso::{lasso, shared_lasso, Lasso, Shrinkage};
pub use ridge::{ridge, Ridge};
