//! Imputation by bagged regression trees.

use super::step::Block;
use crate::math::unit_of;
use crate::rng::{below, stream, Purpose};
use crate::simd::extremes;
use crate::tree::{Grower, Limits, RankedFrame, Tree, Variance};
use crate::{Control, Frame, Result};

const TREES: usize = 10;

/// Small trees, as rpart grows by default, that may split on any column.
const LIMITS: Limits = Limits {
    columns_tried: usize::MAX,
    leaf_rows: 1,
    leaf_draws: 19,
    min_leaf: 4,
    max_leaves: None,
    max_depth: None,
    min_decrease_share: 0.01,
};

/// Grows, for each of the `targets`, trees that predict it from the other
/// columns of `frame`. A column without values gets none.
pub fn fit_bagging(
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
pub struct Bagging<'a> {
    /// The slot of each column that the trees were grown on.
    pub predictors: Vec<usize>,
    /// Each slot to fill, and its trees. Later ones see the earlier fills.
    pub targets: Vec<(usize, Vec<Tree<'a>>)>,
}

impl Bagging<'_> {
    pub(super) fn impute(&self, block: &mut Block) -> Result<()> {
        for (target, trees) in &self.targets {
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
