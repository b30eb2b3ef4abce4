//! Quantile regression.

use ndarray::ArrayView2;

use super::neighbours::{LeafIndex, Weights};
use super::sampling::OutOfBag;
use crate::control::ranges;
use crate::frame::MISSING;
use crate::{Control, Result};

/// Query rows a task.
const TASK_ROWS: usize = 32;

impl LeafIndex<'_> {
    /// Quantiles of `responses` under the weights of Meinshausen (2006), for each
    /// query and probability, row-major. With `own_bags` the queries are the
    /// reference rows, and each uses only the trees that left it out, without itself.
    pub fn quantiles(
        &self,
        queries: ArrayView2<i32>,
        responses: &[f64],
        probabilities: &[f64],
        own_bags: Option<OutOfBag>,
        control: &Control,
    ) -> Result<Vec<f64>> {
        let quantiles_of = |weights: &mut Weights, query: usize| {
            for (tree, buckets) in self.trees.iter().enumerate() {
                let rows = buckets.rows_in(queries[[query, tree]]);
                let others = rows.len().saturating_sub(usize::from(own_bags.is_some()));
                if others > 0 && own_bags.is_none_or(|bags| bags.contains(tree, query)) {
                    weights.add(rows, 1.0 / others as f64);
                }
            }
            let met =
                weights.take().into_iter().filter(|&(row, _)| own_bags.is_none() || row != query);
            weighted_quantiles(
                met.map(|(row, weight)| (responses[row], weight)).collect(),
                probabilities,
            )
        };
        control.announce(queries.nrows());
        let parts = control.map_with(
            ranges(queries.nrows(), TASK_ROWS),
            || Weights::new(self.rows),
            |weights, task| {
                control.advance(task.len());
                Ok(task.flat_map(|query| quantiles_of(weights, query)).collect::<Vec<f64>>())
            },
        )?;
        Ok(parts.concat())
    }
}

/// The least values at which the cumulative weight reaches each probability.
fn weighted_quantiles(mut weighted: Vec<(f64, f64)>, probabilities: &[f64]) -> Vec<f64> {
    weighted.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut total = 0.0;
    for (_, weight) in &mut weighted {
        total += *weight;
        *weight = total;
    }
    let quantile = |probability: &f64| {
        // The margin keeps rounding from stepping past a weight that is reached exactly.
        let below =
            weighted.partition_point(|&(_, reached)| reached < probability * total * (1.0 - 1e-12));
        weighted.get(below).map_or(MISSING, |&(value, _)| value)
    };
    probabilities.iter().map(quantile).collect()
}
