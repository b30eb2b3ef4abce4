//! How a forest's predictions change when sets of columns are taken from other rows.

use ndarray::{ArrayViewMut3, Axis};

use crate::forest::{Pass, Prediction};
use crate::tree::{Form, Packed, RowBlock, Tree};
use crate::{Control, Error, Result};

/// Fills `out`, which is rows by outputs by sets, with the change in each row's mean prediction when
/// the columns of a set come from its donor. `sets` has each column's set, or a number past the last.
///
/// A row descends once. Only where its donor's value leads the other way is another path followed.
pub fn permuted_changes(
    pass: Pass,
    prediction: Prediction,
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
    let block = RowBlock::of(pass.frame, Form::Exact, control)?;
    let row_of = |row: usize| &block.values[row * width..][..width];
    let size = rows.div_ceil(4 * control.threads()).clamp(16, 4096);
    control.announce(rows);
    let tiles = out.axis_chunks_iter_mut(Axis(0), size).enumerate();
    control.map(tiles, |(index, mut out)| {
        let (mut times, mut diverted) =
            (vec![0.0; out.len_of(Axis(0))], Vec::<(usize, u32)>::new());
        for (number, &tree) in pass.trees.iter().enumerate() {
            control.check()?;
            for (place, times) in times.iter_mut().enumerate() {
                let row = index * size + place;
                if pass.out_of_bag.is_some_and(|bags| !bags.contains(number, row)) {
                    continue;
                }
                *times += 1.0;
                let (own, donor) = (row_of(row), row_of(donors[row]));
                diverted.clear();
                let leaf = follow(tree, 0, |index, node| {
                    let (column, right) =
                        (node.column(), tree.goes_right(node, own[node.column()]));
                    let set = sets[column];
                    if set < count
                        && right != tree.goes_right(node, donor[column])
                        && diverted.iter().all(|path| path.0 != set)
                    {
                        diverted.push((set, index + node.step(!right)));
                    }
                    right
                })?;
                for &(set, start) in &diverted {
                    let other = follow(tree, start, |_, node| {
                        let source = if sets[node.column()] == set { donor } else { own };
                        tree.goes_right(node, source[node.column()])
                    })?;
                    prediction
                        .each(tree, other, |output, value| out[[place, output, set]] += value);
                    prediction.each(tree, leaf, |output, value| out[[place, output, set]] -= value);
                }
            }
        }
        for mut changes in out.lanes_mut(Axis(0)) {
            changes
                .iter_mut()
                .zip(&times)
                .for_each(|(change, times)| *change /= f64::max(*times, 1.0));
        }
        control.advance(times.len());
        Ok(())
    })?;
    Ok(())
}

#[inline(always)]
fn follow(
    tree: Tree,
    mut index: u32,
    mut goes_right: impl FnMut(u32, Packed) -> bool,
) -> Result<Packed> {
    loop {
        let node = tree.node(index)?;
        if node.is_leaf() {
            return Ok(node);
        }
        index += node.step(goes_right(index, node));
    }
}
