//! Explaining a forest's predictions.

mod partial_dependence;
mod permuted;
mod shap;

pub use partial_dependence::{partial_dependence, Grid};
pub use permuted::permuted_changes;
pub use shap::shap_values;
