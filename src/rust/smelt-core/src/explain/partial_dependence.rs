//! Predictions over a grid of values of one or two columns.
//!
//! A split on another column divides the rows, and a split on a grid's column divides its points.
//! So the rows descend a tree once, and not once for each point.

use std::ops::Range;

use crate::control::ranges;
use crate::forest::{LeafVector, Pass};
use crate::tree::Tree;
use crate::{memory, Control, Error, Result};

/// Rows that descend together, when each has a curve of its own.
const TASK_ROWS: usize = 512;

/// The values that one column is set to.
#[derive(Debug, Clone, Copy)]
pub struct Grid<'a> {
    /// The zero-based column.
    pub column: usize,
    /// Its values, coded as in the frame.
    pub points: &'a [f64],
}

/// Moves the `items` that go left to the front, and returns how many they are.
#[inline(always)]
fn partition(items: &mut [u32], goes_right: impl Fn(u32) -> bool) -> usize {
    let mut lefts = 0;
    for index in 0..items.len() {
        let is_right = goes_right(items[index]);
        // If the item goes right, it only changes places with another that does.
        items.swap(index, lefts);
        lefts += usize::from(!is_right);
    }
    lefts
}

/// Calls `arrive` with each leaf, and the rows and the points of each grid that reach it.
fn descend(
    tree: Tree,
    columns: &[&[f64]],
    grids: &[Grid],
    rows: Range<usize>,
    mut arrive: impl FnMut(u32, [&[u32]; 3]) -> Result<()>,
) -> Result<()> {
    let points = |index: usize| grids.get(index).map_or(1, |grid| grid.points.len() as u32);
    let mut lists =
        [rows.start as u32..rows.end as u32, 0..points(0), 0..points(1)].map(Vec::from_iter);
    // Reordering a span leaves the spans that wait with the same members.
    let mut stack = vec![(0, lists.each_ref().map(|list| 0..list.len()))];
    while let Some((index, mut spans)) = stack.pop() {
        let node = tree.node(index)?;
        if node.is_leaf() {
            arrive(index, [0, 1, 2].map(|list| &lists[list][spans[list].clone()]))?;
            continue;
        }
        let (list, values) = match grids.iter().position(|grid| grid.column == node.column()) {
            Some(grid) => (grid + 1, grids[grid].points),
            None => (0, *columns.get(node.column()).ok_or(Error::Damaged)?),
        };
        let span = spans[list].clone();
        let (items, value) = (&mut lists[list][span.clone()], |item: u32| values[item as usize]);
        // The commonest rule has a loop of its own.
        let middle = span.start
            + if node.has_list() || node.has_mask() || node.sends_missing_right() {
                partition(items, |item| tree.goes_right(node, value(item)))
            } else {
                partition(items, |item| value(item) > node.value())
            };
        for (is_right, part) in [(true, middle..span.end), (false, span.start..middle)] {
            if !part.is_empty() {
                spans[list] = part;
                stack.push((index + node.step(is_right), spans.clone()));
            }
        }
    }
    Ok(())
}

/// The forest's mean prediction at each point of one or two `grids`, with the first varying
/// fastest and the outputs slowest. It is averaged over the rows or, if `by_row`, given for each
/// row in turn.
pub fn partial_dependence(
    pass: Pass,
    vector: LeafVector,
    grids: &[Grid],
    by_row: bool,
    control: &Control,
) -> Result<Vec<f64>> {
    let Pass { trees, frame, .. } = pass;
    control.map(trees, |tree| tree.node_count())?;
    memory::ensure(frame.cells().saturating_mul(size_of::<f64>()))?;
    let columns = control.map(frame.columns(), |column| Ok(column.to_real()))?;
    let columns = Vec::from_iter(columns.iter().map(|column| &column[..]));
    let (stride, points) =
        (grids[0].points.len(), grids.iter().map(|grid| grid.points.len()).product::<usize>());
    let size = points * vector.width();
    let add =
        |tree: Tree, leaf: u32, [firsts, seconds]: [&[u32]; 2], weight: f64, curve: &mut [f64]| {
            vector.each(tree, tree.node(leaf)?, |output, value| {
                for &second in seconds {
                    let line = &mut curve[output * points + second as usize * stride..];
                    firsts.iter().for_each(|&first| line[first as usize] += weight * value);
                }
            });
            Ok(())
        };
    let per_tree = (trees.len() as f64).recip();
    let mut curves = memory::zeros(size.saturating_mul(if by_row { frame.rows() } else { 1 }))?;
    if by_row {
        let tasks = ranges(frame.rows(), TASK_ROWS).zip(curves.chunks_mut(TASK_ROWS * size));
        control.map(tasks, |(block, curves)| {
            trees.iter().try_for_each(|&tree| {
                control.check()?;
                descend(tree, &columns, grids, block.clone(), |leaf, [rows, firsts, seconds]| {
                    rows.iter().try_for_each(|&row| {
                        add(
                            tree,
                            leaf,
                            [firsts, seconds],
                            per_tree,
                            &mut curves[(row as usize - block.start) * size..],
                        )
                    })
                })
            })
        })?;
        return Ok(curves);
    }
    let of_tree = |(): &mut (), &tree: &Tree| {
        let mut curve = vec![0.0; size];
        descend(tree, &columns, grids, 0..frame.rows(), |leaf, [rows, firsts, seconds]| {
            add(
                tree,
                leaf,
                [firsts, seconds],
                per_tree * rows.len() as f64 / frame.rows() as f64,
                &mut curve,
            )
        })?;
        Ok(curve)
    };
    control.fold(
        trees,
        || (),
        of_tree,
        |curve| curves.iter_mut().zip(curve).for_each(|(sum, part)| *sum += part),
    )?;
    Ok(curves)
}
