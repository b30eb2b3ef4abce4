//! Imputation by bagged regression trees.

use super::method::{Learner, Method};
use crate::math::unit_of;
use crate::pipeline::{Block, RowStep, Step};
use crate::record::{Fields, Value};
use crate::rng::{below, stream, Purpose};
use crate::simd::{extremes, has_missing};
use crate::tree::{Grow, Grower, Limits, RankedFrame, Tree, Variance};
use crate::{Control, Frame, Result};

const TREES: usize = 10;

/// Small trees, as rpart grows by default, that may split on any column.
const LIMITS: Limits = Limits {
    columns_tried: usize::MAX,
    leaf_rows: 1,
    leaf_in_bag: 19,
    min_leaf: 4,
    max_leaves: None,
    max_depth: None,
    min_decrease_share: 0.01,
};

pub(super) const METHOD: Method = Method::learning(learner, |slots, fields| {
    let targets = slots.into_iter().zip(fields.forests("trees")?).collect();
    Ok(Step::Rows(Box::new(Bagging { predictors: fields.indices("predictors")?, targets })))
});

/// The source has no steps, and its slots are the columns to fill.
fn learner<'a>(settings: &dyn Fields<'a>) -> Result<Learner<'a>> {
    let seed = settings.number("seed")? as u64;
    Ok(Box::new(move |source, control| {
        let models = fit_bagging(source.pipeline.frame, source.slots, seed, control)?;
        Ok(Value::List(models.into_iter().map(Value::Trees).collect()))
    }))
}

/// Grows, for each of the `targets`, trees that predict it from the other
/// columns of `frame`. A column without values gets none.
fn fit_bagging(
    frame: &Frame,
    targets: &[usize],
    seed: u64,
    control: &Control,
) -> Result<Vec<Vec<Vec<u8>>>> {
    control.announce(targets.len() * TREES);
    let data = RankedFrame::new(frame, control)?;
    let varying = data.varying_columns();
    control.map(targets, |&target| {
        let values = frame.columns()[target].to_real();
        let observed: Vec<usize> = (0..values.len()).filter(|&row| !values[row].is_nan()).collect();
        let predictors: Vec<u32> =
            varying.iter().copied().filter(|&column| column as usize != target).collect();
        let (low, high) = extremes(&values);
        let grower = || Grower::new(Variance::regression(unit_of(high.max(-low))), LIMITS);
        control.map_with(0..if observed.is_empty() { 0 } else { TREES }, grower, |grower, tree| {
            let mut rng = stream(seed, Purpose::Sample, target * TREES + tree);
            let mut counts = vec![0; values.len()];
            for _ in 0..observed.len() {
                counts[observed[below(&mut rng, observed.len())]] += 1;
            }
            control.advance(1);
            Ok(grower.grow(&data, &predictors, &values, &counts, &mut rng, control)?.bytes)
        })
    })
}

/// Fitted trees, placed in a pipeline.
#[derive(Debug)]
struct Bagging<'a> {
    /// The slot of each column that the trees were grown on.
    predictors: Vec<usize>,
    /// Each slot to fill, and its trees. Later ones see the earlier fills.
    targets: Vec<(usize, Vec<Tree<'a>>)>,
}

impl RowStep for Bagging<'_> {
    fn slots(&self) -> &[usize] {
        &self.predictors
    }

    fn cost_per_row(&self) -> usize {
        50 * self.targets.len()
    }

    fn apply(&self, block: &mut Block, _: &Control) -> Result<()> {
        for (target, trees) in &self.targets {
            if !has_missing(&block.slot(*target)[..block.rows]) {
                continue;
            }
            let trees = trees.iter().map(|tree| tree.unpack()).collect::<Result<Vec<_>>>()?;
            for row in 0..block.rows {
                if !block.slot(*target)[row].is_nan() {
                    continue;
                }
                let value_of = |column: usize| Some(block.slot(*self.predictors.get(column)?)[row]);
                let shares =
                    trees.iter().map(|tree| Ok(tree.predict(value_of)? / trees.len() as f64));
                block.slot_mut(*target)[row] = shares.sum::<Result<f64>>()?;
            }
        }
        Ok(())
    }
}
