//! What each tree says of each row.

use ndarray::{ArrayViewMut2, Axis};

use super::tiles::{Pass, Tiling};
use crate::tree::Tree;
use crate::{Control, Result};

/// Fills rows by trees with each leaf's breadth-first number, from 1.
pub fn leaf_numbers(pass: Pass, out: ArrayViewMut2<i32>, control: &Control) -> Result<()> {
    fill(pass, out, control, |_, leaf| Ok(leaf as i32 + 1))
}

/// Fills rows by trees with each leaf's prediction.
pub fn leaf_values(pass: Pass, out: ArrayViewMut2<f64>, control: &Control) -> Result<()> {
    fill(pass, out, control, |tree, leaf| Ok(tree.node(leaf)?.value()))
}

fn fill<T: Send>(
    pass: Pass,
    mut out: ArrayViewMut2<T>,
    control: &Control,
    describe: impl Fn(Tree, u32) -> Result<T> + Sync,
) -> Result<()> {
    let tiling = Tiling::new(pass, control)?;
    let size = tiling.tile_rows(control.threads());
    let tiles = out.axis_chunks_iter_mut(Axis(0), size).enumerate();
    control.fold(
        tiles,
        || tiling.tile(),
        |tile, (index, mut out)| {
            tiling.visit(
                tile,
                index * size..index * size + out.nrows(),
                control,
                |tree, rows, leaves| {
                    for &row in &*rows {
                        out[[row as usize, tree]] =
                            describe(pass.trees[tree], leaves[row as usize])?;
                    }
                    Ok(())
                },
            )
        },
        drop,
    )
}
