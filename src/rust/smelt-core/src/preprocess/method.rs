//! What a preprocessing method supplies.

use crate::pipeline::{Source, Step, Transform};
use crate::record::{Fields, Value};
use crate::{Control, Result};

/// Learns from the rows. It runs on a worker, after its settings were read on the caller's thread.
pub type Learner<'a> = Box<dyn FnOnce(Source, &Control) -> Result<Value> + Send + 'a>;

type ReadStep = for<'a> fn(Vec<usize>, &dyn Fields<'a>) -> Result<Step<'a>>;
type ReadLearner = for<'a> fn(&dyn Fields<'a>) -> Result<Learner<'a>>;

#[derive(Clone, Copy)]
pub(super) struct Method {
    /// Makes the step for some slots, from what was learned.
    pub(super) step: ReadStep,
    /// `None` where the statistics of each column are all that the method needs.
    pub(super) learner: Option<ReadLearner>,
}

impl Method {
    pub(super) const fn applying(step: ReadStep) -> Self {
        Self { step, learner: None }
    }

    pub(super) const fn learning(learner: ReadLearner, step: ReadStep) -> Self {
        Self { step, learner: Some(learner) }
    }
}

/// A step with one parameter for each slot, in the field `values`.
pub(super) fn by_value<'a>(
    slots: Vec<usize>,
    fields: &dyn Fields<'a>,
    transform: fn(f64) -> Transform,
) -> Result<Step<'a>> {
    let values = fields.exactly("values", slots.len())?;
    Ok(Step::columns(slots, values.into_iter().map(transform)))
}
