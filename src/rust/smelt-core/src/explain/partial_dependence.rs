//! Predictions over a grid of values of one or two columns.
//!
//! A split on another column divides the rows, and a split on a grid's column divides its points.
//! So the rows descend a tree once, and not once for each point. Rows with a value that training
//! never saw descend apart from the others, with weights.

use std::ops::Range;

use crate::control::ranges;
use crate::forest::{classify_rows, LeafVector, Pass, RowKind};
use crate::simd::vectorized;
use crate::tree::{Packed, Seen, Tree};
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

/// A row or a point on its way down.
trait Item: Copy {
    /// Whether it may go down both sides of a split.
    const DIVIDES: bool;

    fn new(index: u32, weight: f64) -> Self;

    fn index(self) -> usize;

    fn weight(self) -> f64;
}

impl Item for u32 {
    const DIVIDES: bool = false;

    fn new(index: u32, _: f64) -> Self {
        index
    }

    fn index(self) -> usize {
        self as usize
    }

    fn weight(self) -> f64 {
        1.0
    }
}

impl Item for (u32, f64) {
    const DIVIDES: bool = true;

    fn new(index: u32, weight: f64) -> Self {
        (index, weight)
    }

    fn index(self) -> usize {
        self.0 as usize
    }

    fn weight(self) -> f64 {
        self.1
    }
}

/// Moves the `items` that go left to the front, and returns how many they are.
#[inline(always)]
fn partition<I: Item>(items: &mut [I], goes_right: impl Fn(I) -> bool) -> usize {
    let mut lefts = 0;
    for index in 0..items.len() {
        let is_right = goes_right(items[index]);
        // If the item goes right, it only changes places with another that does.
        items.swap(index, lefts);
        lefts += usize::from(!is_right);
    }
    lefts
}

/// What every descent reads.
struct Problem<'a> {
    columns: Vec<&'a [f64]>,
    grids: &'a [Grid<'a>],
    seen: &'a [Seen],
    vector: LeafVector,
    /// The number of the grids' points together.
    points: usize,
}

impl Problem<'_> {
    /// Calls `arrive` with each leaf, and the `rows` and the points of each grid that reach it.
    /// Items that divide need the tree's `covers`.
    #[inline(always)]
    fn descend<I: Item>(
        &self,
        tree: &Tree,
        covers: &[f64],
        rows: &[u32],
        mut arrive: impl FnMut(Packed, [&[I]; 3]),
    ) -> Result<()> {
        let whole = |index: u32| I::new(index, 1.0);
        let points =
            |grid: usize| 0..self.grids.get(grid).map_or(1, |grid| grid.points.len() as u32);
        let [firsts, seconds] = [0, 1].map(|grid| Vec::from_iter(points(grid).map(whole)));
        let mut lists = [Vec::from_iter(rows.iter().copied().map(whole)), firsts, seconds];
        // Reordering a span leaves the spans that wait with the same members.
        let spans = lists.each_ref().map(|list| 0..list.len());
        let mut stack = Vec::from_iter((!rows.is_empty()).then_some((0, spans)));
        while let Some((index, mut spans)) = stack.pop() {
            let node = tree.node(index)?;
            if node.is_leaf() {
                arrive(node, [0, 1, 2].map(|list| &lists[list][spans[list].clone()]));
                continue;
            }
            let (list, values) =
                match self.grids.iter().position(|grid| grid.column == node.column()) {
                    Some(grid) => (grid + 1, self.grids[grid].points),
                    None => (0, *self.columns.get(node.column()).ok_or(Error::Damaged)?),
                };
            let (span, value) = (spans[list].clone(), |item: I| values[item.index()]);
            let (items, left) = (&mut lists[list][span.clone()], index + node.step(false));
            let seen = *self.seen.get(node.column()).ok_or(Error::Damaged)?;
            let sides = if I::DIVIDES && items.iter().any(|&item| seen.lacks(value(item))) {
                // Both sides are copies, after every span that still waits.
                let waiting = stack.iter().map(|(_, spans)| spans[list].end);
                lists[list].truncate(waiting.fold(span.end, usize::max));
                [false, true].map(|is_right| {
                    let share =
                        covers[left as usize + usize::from(is_right)] / covers[index as usize];
                    copy_side(&mut lists[list], span.clone(), |item| match value(item) {
                        value if seen.lacks(value) => share,
                        value => f64::from(tree.goes_right(node, value) == is_right),
                    })
                })
            } else {
                // The commonest rule has a loop of its own.
                let lefts = if node.is_by_levels() || node.sends_missing_right() {
                    partition(items, |item| tree.goes_right(node, value(item)))
                } else {
                    partition(items, |item| value(item) > node.value())
                };
                [span.start..span.start + lefts, span.start + lefts..span.end]
            };
            for (child, part) in (left..left + 2).zip(sides).rev() {
                if !part.is_empty() {
                    spans[list] = part;
                    stack.push((child, spans.clone()));
                }
            }
        }
        Ok(())
    }

    /// Adds `weight` times a leaf to a curve, at the points that reach it.
    #[inline(always)]
    fn add<I: Item>(
        &self,
        tree: &Tree,
        leaf: Packed,
        points: [&[I]; 2],
        weight: f64,
        curve: &mut [f64],
    ) {
        let stride = self.grids[0].points.len();
        self.vector.each(*tree, leaf, |output, value| {
            for second in points[1] {
                let line = &mut curve[output * self.points + second.index() * stride..];
                let value = weight * value * second.weight();
                points[0].iter().for_each(|first| line[first.index()] += value * first.weight());
            }
        });
    }

    /// Adds `weight` times a tree to the `curves` of `rows`, which start with that of the `first`
    /// row. Without one, all rows add to one curve.
    fn add_tree<I: Item>(
        &self,
        (tree, covers): (&Tree, &[f64]),
        rows: &[u32],
        first: Option<usize>,
        weight: f64,
        curves: &mut [f64],
    ) -> Result<()> {
        let size = self.points * self.vector.width();
        vectorized!(self.descend::<I>(tree, covers, rows, |leaf, [rows, firsts, seconds]| {
            let Some(first) = first else {
                let count = if I::DIVIDES {
                    rows.iter().map(|row| row.weight()).sum()
                } else {
                    rows.len() as f64
                };
                return self.add(tree, leaf, [firsts, seconds], weight * count, curves);
            };
            for row in rows {
                let curve = &mut curves[(row.index() - first) * size..];
                self.add(tree, leaf, [firsts, seconds], weight * row.weight(), curve);
            }
        }))
    }
}

/// Appends the items of a `span` that have a `share`, weighted by it, and returns where they lie.
#[inline(always)]
fn copy_side<I: Item>(
    list: &mut Vec<I>,
    span: Range<usize>,
    share: impl Fn(I) -> f64,
) -> Range<usize> {
    let (start, mut end) = (list.len(), list.len());
    list.extend_from_within(span);
    for place in start..list.len() {
        let (item, share) = (list[place], share(list[place]));
        list[end] = I::new(item.index() as u32, item.weight() * share);
        end += usize::from(share > 0.0);
    }
    list.truncate(end);
    start..end
}

/// The forest's mean prediction at each point of one or two `grids`, with the first varying
/// fastest and the outputs slowest. It is averaged over the rows or, if `by_row`, given for each
/// row in turn. Training has `seen` some values of each column.
pub fn partial_dependence(
    pass: Pass,
    seen: &[Seen],
    vector: LeafVector,
    grids: &[Grid],
    by_row: bool,
    control: &Control,
) -> Result<Vec<f64>> {
    let Pass { trees, frame, .. } = pass;
    let (kinds, _) = classify_rows(frame, seen, true, control)?;
    let has_unseen_point = grids.iter().any(|grid| {
        seen.get(grid.column).is_some_and(|seen| grid.points.iter().any(|&point| seen.lacks(point)))
    });
    let divides = |row: &u32| {
        let kind = kinds.as_ref().map(|kinds| kinds[*row as usize]);
        has_unseen_point || kind == Some(RowKind::Fractional as u8)
    };
    let sorted =
        |rows: Range<usize>| (rows.start as u32..rows.end as u32).partition::<Vec<_>, _>(divides);
    let covers = control.map(trees, |tree| match has_unseen_point || kinds.is_some() {
        true => tree.covers(),
        false => tree.node_count().map(|_| Vec::new()),
    })?;
    memory::ensure(frame.cells().saturating_mul(size_of::<f64>()))?;
    let columns = control.map(frame.columns(), |column| Ok(column.to_real()))?;
    let columns = Vec::from_iter(columns.iter().map(|column| &column[..]));
    let points = grids.iter().map(|grid| grid.points.len()).product::<usize>();
    let (problem, size) =
        (Problem { columns, grids, seen, vector, points }, points * vector.width());
    let weight = (trees.len() as f64 * if by_row { 1.0 } else { frame.rows() as f64 }).recip();
    let add = |index: usize, (divided, whole): &(Vec<u32>, Vec<u32>), first, curves: &mut [f64]| {
        control.check()?;
        let tree = (&trees[index], &covers[index][..]);
        problem.add_tree::<u32>(tree, whole, first, weight, curves)?;
        problem.add_tree::<(u32, f64)>(tree, divided, first, weight, curves)
    };
    let mut curves = memory::zeros(size.saturating_mul(if by_row { frame.rows() } else { 1 }))?;
    if by_row {
        let tasks = ranges(frame.rows(), TASK_ROWS).zip(curves.chunks_mut(TASK_ROWS * size));
        control.map(tasks, |(block, curves)| {
            let rows = sorted(block.clone());
            (0..trees.len()).try_for_each(|index| add(index, &rows, Some(block.start), curves))
        })?;
        return Ok(curves);
    }
    let rows = sorted(0..frame.rows());
    let of_tree = |(): &mut (), index: usize| {
        let mut curve = vec![0.0; size];
        add(index, &rows, None, &mut curve).map(|()| curve)
    };
    control.fold(
        0..trees.len(),
        || (),
        of_tree,
        |curve| curves.iter_mut().zip(curve).for_each(|(sum, part)| *sum += part),
    )?;
    Ok(curves)
}
