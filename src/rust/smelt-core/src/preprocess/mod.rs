//! The preprocessing methods. Each file makes a method's pipeline step from its fitted values and,
//! where that takes a pass over the rows, learns those values.

mod arithmetic;
mod bagging;
pub mod box_cox;
mod column_fit;
mod date_parts;
mod exponential;
mod ica;
mod kd_tree;
mod lda;
mod level_means;
mod method;
mod nearest;
mod pca;
mod pca_triangle;
mod polynomial;
mod power;
mod power_sums;
mod projection;
mod quantile_normal;
mod unit_rows;
mod yeo_johnson;

pub use column_fit::{fit_columns, ColumnFit, ColumnPlan, PowerMethod, RowWeights};
pub use level_means::deal_folds;
pub use method::Learner;
pub use nearest::{Donors, MissingCell};
pub use pca::{Pca, PcaSettings};
pub use pca_triangle::{centring_triangle, merge_triangles, pca_of_triangle};
pub use power::{Description, PowerFit, PowerSettings, Skip};
pub use power_sums::{Power, SummedFit};

use crate::pipeline::Step;
use crate::record::Fields;
use crate::{Error, Result};
use method::Method;

/// Every method, by the `kind` that its fields name.
const METHODS: &[(&str, Method)] = &[
    ("asinh", arithmetic::ASINH),
    ("bagged", bagging::METHOD),
    ("binarize", arithmetic::BINARIZE),
    ("box_cox", box_cox::METHOD),
    ("center", arithmetic::CENTER),
    ("date_parts", date_parts::METHOD),
    ("exponential", exponential::METHOD),
    ("fill", arithmetic::FILL),
    ("ica", ica::METHOD),
    ("lda", lda::METHOD),
    ("level_means", level_means::METHOD),
    ("nearest", nearest::METHOD),
    ("pca", pca::METHOD),
    ("products", polynomial::METHOD),
    ("project", projection::METHOD),
    ("quantile_normal", quantile_normal::METHOD),
    ("range", arithmetic::RANGE),
    ("scale", arithmetic::SCALE),
    ("standardize", arithmetic::STANDARDIZE),
    ("unit_rows", unit_rows::METHOD),
    ("yeo_johnson", yeo_johnson::METHOD),
];

/// The step that `fields` describe, on their `slots`.
pub fn read_step<'a>(fields: &dyn Fields<'a>) -> Result<Step<'a>> {
    (fields.choice("kind", METHODS)?.step)(fields.indices("slots")?, fields)
}

/// What learns the method that `settings` name.
pub fn read_learner<'a>(settings: &dyn Fields<'a>) -> Result<Learner<'a>> {
    let learner = settings.choice("kind", METHODS)?.learner;
    learner.ok_or_else(|| Error::internal("the method learns nothing from the rows"))?(settings)
}
