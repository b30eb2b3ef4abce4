//! Explaining a forest's predictions.

mod cells;
mod curves;
mod partial_dependence;
mod permuted;
mod shap;

pub use cells::{matched_cells, Cells};
pub use curves::{Curve, Curves};
pub use partial_dependence::{partial_dependence, Grid};
pub use permuted::permuted_changes;
pub use shap::shap_values;
