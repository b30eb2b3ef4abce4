//! Explaining a forest's predictions.

mod partial_dependence;
mod permuted;
mod quadrature;
mod shap;

pub use partial_dependence::{partial_dependence, Grid};
pub use permuted::permuted_changes;
pub use shap::{expected_values, shap_values};
