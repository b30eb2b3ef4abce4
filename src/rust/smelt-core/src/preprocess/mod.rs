//! Learning and applying preprocessing steps.
//!
//! A [`Pipeline`] applies steps. A step is learned from the output of the
//! pipeline before it, so fitting and prediction share one implementation.

mod bagging;
pub mod box_cox;
mod column_fit;
mod design;
mod exponential;
mod ica;
mod kd_tree;
mod lda;
mod nearest;
mod pca;
mod pca_triangle;
mod pipeline;
mod power;
mod power_sums;
mod source;
mod sparse;
mod step;
mod transform;
mod yeo_johnson;

pub use bagging::{fit_bagging, Bagging};
pub use column_fit::{fit_columns, ColumnFit, ColumnPlan, PowerSettings};
pub use design::{Coding, SparseColumns, Term};
pub use ica::{fit_ica, Contrast, Ica, IcaSettings, Scheme};
pub use lda::{fit_lda, Lda};
pub use nearest::{Donors, Gap};
pub use pca::{fit_pca, Keep, Pca, Scaling};
pub use pca_triangle::{centring_triangle, merge_triangles, pca_of_triangle};
pub use pipeline::Pipeline;
pub use power::{Description, PowerFit, Skip};
pub use power_sums::{Power, SummedFit};
pub use source::Source;
pub use step::Step;
pub use transform::Transform;
