//! Penalised linear, logistic and multinomial models on standardised columns.

mod condensed;
mod curvature;
mod design;
mod joint;
mod lasso;
mod multinomial;
mod outcomes;
mod penalty;
mod predictive;
mod predictor;
mod ridge;
mod solver;
#[cfg(test)]
mod tests;

pub(crate) use design::standardize_by;
pub use design::{Contrasts, Design};
pub use lasso::{lasso, shared_lasso, Lasso, Shrinkage};
pub use predictive::{lasso_losses, lasso_scores};
pub use ridge::{ridge, Ridge};
