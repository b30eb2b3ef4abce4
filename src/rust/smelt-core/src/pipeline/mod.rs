//! Applying fitted steps to a frame, and streaming the result to whatever learns the next step.

mod fused;
mod source;
mod step;
mod transform;

pub use fused::Pipeline;
pub(crate) use source::Chunk;
pub use source::Source;
pub use step::{Block, ColumnMap, RowStep, SparseColumn, Step};
pub use transform::Transform;
pub(crate) use transform::{bend, yeo_johnson_powers};
