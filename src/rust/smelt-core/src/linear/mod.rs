//! Penalised linear, logistic and multinomial models on standardised columns.

mod block;
mod curvature;
mod design;
mod lasso;
mod multinomial;
mod penalty;
mod ridge;
mod solver;

pub use design::{Contrasts, Design};
pub use lasso::{lasso, shared_lasso, Lasso, Shrinkage};
pub use ridge::{ridge, Ridge};
