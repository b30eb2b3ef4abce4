//! Exact SHAP values of trees, by quadrature.
//!
//! For a leaf of value v and a column j on its path, let W be the product of child over parent
//! cover along j's edges, and s be 1 if the row follows them all and otherwise 0. With f(t) = (1 -
//! t) W + t s and g = (s - W) / f, column i gets the integral over t from 0 to 1 of v g_i times the
//! product of every f. That is a polynomial, so Gauss-Legendre is exact, and nothing cancels
//! however deep the tree.
//!
//! A split's two values of f add up to the one before it, so at each t the row takes a random walk.
//! Let w be a child's share of the cover, and d be its s less w, or 0 if the row has strayed from
//! this column's edges or has an unseen value. With W and f from before the split, the walk enters
//! the child with the chance w + d t / f. The split then adds to its column the integral of the
//! chance of arriving, times d W / f^2, times the mean leaf below that child less the mean below
//! the other. A pair of columns gets half of that integral with the other's g as a further factor.

mod plan;
mod quadrature;
mod walk;

use std::ops::Range;

use self::plan::Plan;
use self::walk::{Block, ByRow, Walk};
use crate::control::ranges;
use crate::forest::{LeafVector, Pass};
use crate::simd::{vectorized, LANES};
use crate::tree::Tree;
use crate::{memory, Control, Result};

/// Rows that share the work of each step, unless there are no more than a vector holds.
const BLOCK: usize = 32;

/// A task plans each of its trees once, for so many rows, as long as they have about so many cells.
const TASK_ROWS: Range<usize> = 256..2048;
const TASK_CELLS: usize = 1 << 20;

/// A task has so many trees at least, or else so many nodes.
const MIN_TASK_TREES: usize = 8;
const MIN_TASK_NODES: usize = 1 << 13;

/// Adds the SHAP values of the first so many `outputs` to `values`, rows by columns by outputs.
/// `interactions`, unless it is empty, is rows by columns by columns by outputs, and gets pairs
/// whose sum over either axis is the value. Both are column-major.
///
/// Returns each output's baseline: the mean over the trees of the mean over their in-bag rows.
pub fn shap_values(
    pass: Pass,
    (vector, outputs): (LeafVector, usize),
    values: &mut [f64],
    interactions: &mut [f64],
    control: &Control,
) -> Result<Vec<f64>> {
    let job = Job { pass, vector, outputs, has_pairs: !interactions.is_empty(), control };
    let (rows, width) = (pass.frame.rows(), pass.frame.width());
    let baselines = if rows <= LANES {
        job.run::<LANES>(values, interactions)?
    } else {
        job.run::<BLOCK>(values, interactions)?
    };
    if job.has_pairs {
        let by_output = interactions.chunks_mut(rows * width * width);
        control.map(by_output.zip(values.chunks(rows * width)), |(pairs, values)| {
            complete_pairs(pairs, values, rows);
            Ok(())
        })?;
    }
    Ok(baselines)
}

#[derive(Clone, Copy)]
struct Job<'a> {
    pass: Pass<'a>,
    vector: LeafVector,
    outputs: usize,
    has_pairs: bool,
    control: &'a Control,
}

impl Job<'_> {
    fn run<const B: usize>(self, values: &mut [f64], pairs: &mut [f64]) -> Result<Vec<f64>> {
        let Self { pass: Pass { trees, frame, .. }, control, .. } = self;
        // The trees of a task outweigh its sums. They decide the rounding, and the rows do not.
        let nodes = trees.iter().map(|tree| tree.capacity()).sum::<usize>().max(1);
        let trees_of = |wanted: usize| (wanted * trees.len()).div_ceil(nodes);
        let least = trees_of(MIN_TASK_NODES).clamp(1, MIN_TASK_TREES);
        let groups = trees.chunks(least.max(trees_of(8 * self.cells())));
        let size = (frame.rows() * groups.len() / (4 * control.threads()))
            .clamp(TASK_ROWS.start, TASK_ROWS.end)
            .min(TASK_CELLS / (self.cells() + self.pair_cells()))
            .max(1);
        let tasks = Vec::from_iter(
            ranges(frame.rows(), size.next_multiple_of(B))
                .flat_map(|rows| groups.clone().map(move |trees| (rows.clone(), trees))),
        );
        control.announce(tasks.len());
        let (mut baselines, per_tree) = (vec![0.0; self.outputs], (trees.len() as f64).recip());
        let add = |sums: &mut [f64], terms: &[f64]| {
            sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += per_tree * term);
        };
        control.fold(
            tasks,
            || (Plan::new(frame.width()), Walk::<B>::default()),
            |(plan, walk), (rows, trees)| Ok((rows.start, self.explain(rows, trees, plan, walk)?)),
            |(first, (blocks, own))| {
                if first == 0 {
                    add(&mut baselines, &own);
                }
                for (block, start) in blocks.iter().zip((first..).step_by(B)) {
                    for (sums, terms) in [(&mut *values, &block.credits), (pairs, &block.pairs)] {
                        let cells = sums.chunks_mut(frame.rows()).zip(terms.chunks(block.rows));
                        cells.for_each(|(sums, terms)| add(&mut sums[start..], terms));
                    }
                }
                control.advance(1);
            },
        )?;
        Ok(baselines)
    }

    /// The values that each row has.
    fn cells(self) -> usize {
        self.pass.frame.width() * self.outputs
    }

    fn pair_cells(self) -> usize {
        usize::from(self.has_pairs) * self.pass.frame.width() * self.cells()
    }

    /// The sums over some trees of the rows' credits, and of the baselines.
    fn explain<const B: usize>(
        self,
        rows: Range<usize>,
        trees: &[Tree],
        plan: &mut Plan,
        walk: &mut Walk<B>,
    ) -> Result<(Vec<Block<B>>, Vec<f64>)> {
        let block = |own: Range<usize>| {
            let mut values = vec![ByRow::ZERO; self.pass.frame.width()];
            for (column, values) in self.pass.frame.columns().iter().zip(&mut values) {
                column.read(rows.start + own.start, &mut values.0[..own.len()]);
            }
            let credits = memory::zeros(own.len() * self.cells())?;
            let pairs = memory::zeros(own.len() * self.pair_cells())?;
            Ok(Block { rows: own.len(), values, credits, pairs })
        };
        let mut blocks = ranges(rows.len(), B).map(block).collect::<Result<Vec<_>>>()?;
        let (mut baselines, seen) =
            (vec![0.0; self.outputs], self.pass.unseen.map(|unseen| unseen.seen));
        for &tree in trees {
            plan.load(tree, self.vector, &mut baselines)?;
            walk.prepare(plan, self.has_pairs);
            for block in &mut blocks {
                self.control.check()?;
                vectorized!(walk.run((tree, plan), seen, block));
            }
        }
        Ok((blocks, baselines))
    }
}

/// Gives both cells of each pair their mean, and the diagonal what remains of the `values`.
fn complete_pairs(pairs: &mut [f64], values: &[f64], rows: usize) {
    let width = values.len() / rows;
    let start = |a: usize, b: usize| (a * width + b) * rows;
    for (a, values) in values.chunks(rows).enumerate() {
        pairs[start(a, a)..][..rows].copy_from_slice(values);
        for (b, row) in (0..a).flat_map(|b| (0..rows).map(move |row| (b, row))) {
            let pair = (pairs[start(a, b) + row] + pairs[start(b, a) + row]) / 2.0;
            (pairs[start(a, b) + row], pairs[start(b, a) + row]) = (pair, pair);
            pairs[start(a, a) + row] -= pair;
            pairs[start(b, b) + row] -= pair;
        }
    }
}
