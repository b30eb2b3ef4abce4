//! What each tree says of each row.

use ndarray::{ArrayViewMut2, Axis};

use super::pass::{Pass, PreparedPass, Visit};
use crate::tree::{Batch, LeafShare, Tree};
use crate::{Control, Result};

/// Fills rows by trees with each leaf's breadth-first number, from 1. A row that is divided among
/// leaves gets the one that takes most of it.
pub fn leaf_numbers(pass: Pass, out: ArrayViewMut2<i32>, control: &Control) -> Result<()> {
    fill(pass, out, control, |_, reached| {
        let main = reached.iter().max_by(|a, b| a.weight.total_cmp(&b.weight));
        Ok(main.map_or(0, |reach| reach.leaf as i32 + 1))
    })
}

/// Fills rows by trees with each leaf's value. A row that is divided among leaves gets their mean
/// if `averages`, and otherwise the value of the one that takes most of it.
pub fn leaf_values(
    pass: Pass,
    averages: bool,
    out: ArrayViewMut2<f64>,
    control: &Control,
) -> Result<()> {
    fill(pass, out, control, |tree, reached| {
        let value = |reach: &LeafShare| Ok(tree.node(reach.leaf)?.value());
        if averages {
            return reached.iter().map(|reach| Ok(reach.weight * value(reach)?)).sum();
        }
        reached.iter().max_by(|a, b| a.weight.total_cmp(&b.weight)).map_or(Ok(0.0), value)
    })
}

fn fill<T: Send>(
    pass: Pass,
    mut out: ArrayViewMut2<T>,
    control: &Control,
    describe: impl Fn(Tree, &[LeafShare]) -> Result<T> + Sync,
) -> Result<()> {
    let prepared = PreparedPass::new(pass, control)?;
    let size = prepared.batch_rows(control.threads());
    let batches = out.axis_chunks_iter_mut(Axis(0), size).enumerate();
    let work = |batch: &mut _, (index, mut out): (usize, ArrayViewMut2<T>)| {
        let rows = index * size..index * size + out.nrows();
        prepared.visit(batch, rows, control, |Visit { tree, rows, leaves, fractional }| {
            for &row in &*rows {
                let whole = LeafShare { leaf: leaves[row as usize], weight: 1.0 };
                out[[row as usize, tree]] = describe(pass.trees[tree], &[whole])?;
            }
            fractional.each(|row, reached| {
                out[[row, tree]] = describe(pass.trees[tree], reached)?;
                Ok(())
            })
        })
    };
    control.fold(batches, Batch::default, work, drop)
}
