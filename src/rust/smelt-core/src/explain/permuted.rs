//! How a forest's predictions change when sets of columns are taken from other rows.

use ndarray::{ArrayViewMut3, Axis};

use crate::forest::{LeafVector, Pass, PermutationWalker};
use crate::tree::{CompiledForest, RowBlock, RowForm, Tree};
use crate::{Control, Error, Result};

/// Fills `out`, which is rows by outputs by sets, with the change in each row's mean prediction when
/// the columns of a set come from its donor. `sets` has each column's set, or a number past the last.
pub fn permuted_changes(
    pass: Pass,
    vector: LeafVector,
    sets: &[usize],
    donors: &[usize],
    mut out: ArrayViewMut3<f64>,
    control: &Control,
) -> Result<()> {
    let (rows, width, count) = (pass.frame.rows(), pass.frame.width(), out.len_of(Axis(2)));
    let is_sound = |tree: &Tree| Ok(tree.split_columns()?.iter().all(|&column| column < width));
    if control.map(pass.trees, is_sound)?.contains(&false) {
        return Err(Error::Damaged);
    }
    let block = RowBlock::of(pass.frame, RowForm::Exact, control)?;
    let compiled = CompiledForest::new(pass.trees, &block.layout, control)?;
    let sets = &Vec::from_iter(sets.iter().map(|&set| set.min(count)))[..];
    let size = rows.div_ceil(4 * control.threads()).clamp(64, 4096);
    control.announce(rows);
    let batches = out.axis_chunks_iter_mut(Axis(0), size).enumerate();
    let work = |walker: &mut PermutationWalker, (index, mut out): (usize, ArrayViewMut3<f64>)| {
        let (first, len) = (index * size, out.len_of(Axis(0)));
        let (mut times, mut places) = (vec![0.0_f64; len], Vec::from_iter(0..len as u32));
        let mut pairs = Vec::new();
        for (number, &tree) in pass.trees.iter().enumerate() {
            control.check()?;
            if let Some(bags) = pass.out_of_bag {
                bags.list(number, first..first + len, &mut places);
            }
            places.iter().for_each(|&place| times[place as usize] += 1.0);
            let rows = places.iter().map(|&place| first + place as usize);
            pairs.clear();
            pairs.extend(rows.map(|row| [row as u32, donors[row] as u32]));
            let (compiled, sets) =
                (compiled.tree(number), (count, move |column: usize| sets[column]));
            walker.walk(&compiled, &block, &pairs, sets, |batch, leaves, divergences| {
                for divergence in divergences {
                    let (slot, set) = (divergence.slot as usize, divergence.set as usize);
                    let place = batch[slot][0] as usize - first;
                    for (leaf, sign) in [(divergence.node, 1.0), (leaves[slot], -1.0)] {
                        let add = |output, value| out[[place, output, set]] += sign * value;
                        vector.each(tree, tree.node(leaf)?, add);
                    }
                }
                Ok(())
            })?;
        }
        for mut changes in out.lanes_mut(Axis(0)) {
            changes.iter_mut().zip(&times).for_each(|(change, times)| *change /= times.max(1.0));
        }
        control.advance(len);
        Ok(())
    };
    control.fold(batches, PermutationWalker::default, work, drop)
}
