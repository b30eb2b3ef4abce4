//! Exact SHAP values of trees, by quadrature.
//!
//! For a leaf of value v and a column j on its path, let W be the product of child over parent cover
//! along j's edges, and s be 1 if the row follows them all and otherwise 0. With
//! f(t) = (1 - t) W + t s and g = (s - W) / f, column i gets the integral over t from 0 to 1 of
//! v g_i times the product of every f. That is a polynomial, so Gauss-Legendre is exact, and
//! nothing cancels however deep the tree. One depth-first pass serves all leaves: going down an edge
//! multiplies by the change in f, and coming up credits the change in g.

use super::quadrature::gauss_legendre;
use crate::control::ranges;
use crate::forest::{LeafVector, Pass};
use crate::simd::{across_lanes, vectorized, LANES};
use crate::tree::{Packed, Seen, Tree};
use crate::{memory, Control, Error, Result};

/// Rows that share the work of each edge.
const BLOCK: usize = 32;
const TREES_A_TASK: usize = 8;

/// A function of t, at some of the points.
type Curve = [f64; LANES];

// A row's state on an edge. An unseen value follows every edge by its cover, so that s is W.
const FOLLOWS: u8 = 0;
const LEAVES_HERE: u8 = 1;
const LEFT_EARLIER: u8 = 2;
const UNSEEN: u8 = 3;

/// A split on the current path, and the edge that the path takes from it.
#[derive(Clone)]
#[repr(C, align(64))]
struct Level {
    /// For each row, the product of f on arrival, times the points' weights.
    products: [Curve; BLOCK],
    /// For each row, the sum of value times product over the leaves that are done.
    sums: [Curve; BLOCK],
    /// By state: the change in g along the edge, and g after it.
    changes: [Curve; 4],
    gains: [Curve; 4],
    goes_right: [bool; BLOCK],
    /// Each row's state before the edge, and on it.
    before: [u8; BLOCK],
    states: [u8; BLOCK],
    node: u32,
    /// How many children have been entered.
    entered: u8,
    column: usize,
    /// The last level above that splits on the same column.
    earlier: Option<usize>,
    /// W before the edge, and after it.
    weights: [f64; 2],
}

const BLANK: Level = Level {
    products: [[0.0; LANES]; BLOCK],
    sums: [[0.0; LANES]; BLOCK],
    changes: [[0.0; LANES]; 4],
    gains: [[0.0; LANES]; 4],
    goes_right: [false; BLOCK],
    before: [0; BLOCK],
    states: [0; BLOCK],
    node: 0,
    entered: 0,
    column: 0,
    earlier: None,
    weights: [1.0; 2],
};

struct ShapTree<'a> {
    tree: Tree<'a>,
    covers: Vec<f64>,
    /// The columns that the tree uses.
    columns: Vec<usize>,
    /// Each split's place among those.
    slots: Vec<u32>,
    points: Vec<(f64, f64)>,
    depth: usize,
}

impl<'a> ShapTree<'a> {
    fn new(tree: Tree<'a>, width: usize) -> Result<Self> {
        let (covers, mut columns) = (tree.covers()?, tree.split_columns()?);
        columns.sort_unstable();
        columns.dedup();
        if columns.last().is_some_and(|&last| last >= width) {
            return Err(Error::Damaged);
        }
        let (mut slots, mut uses) = (vec![0; covers.len()], vec![0; columns.len()]);
        let (mut stack, [mut depth, mut distinct, mut deepest, mut most]) =
            (vec![(0, false)], [0; 4]);
        while let Some((index, is_done)) = stack.pop() {
            let node = tree.node(index)?;
            let Some(slot) = columns.binary_search(&node.column()).ok().filter(|_| !node.is_leaf())
            else {
                continue;
            };
            if is_done {
                uses[slot] -= 1;
                (depth, distinct) = (depth - 1, distinct - usize::from(uses[slot] == 0));
            } else {
                (depth, distinct) = (depth + 1, distinct + usize::from(uses[slot] == 0));
                (deepest, most) = (deepest.max(depth), most.max(distinct));
                uses[slot] += 1;
                slots[index as usize] = slot as u32;
                stack.extend([
                    (index, true),
                    (index + node.step(false), false),
                    (index + node.step(true), false),
                ]);
            }
        }
        let points = gauss_legendre(most.div_ceil(2).next_multiple_of(LANES));
        Ok(Self { tree, covers, columns, slots, points, depth: deepest })
    }
}

#[derive(Default)]
struct Walk {
    levels: Vec<Level>,
    /// For each of the tree's columns, its credit and the last level that splits on it.
    credits: Vec<[Curve; BLOCK]>,
    latest: Vec<Option<usize>>,
    /// Each column's values in the block's rows.
    values: Vec<[f64; BLOCK]>,
}

/// One tree, one output and some of the points, for a block of rows.
#[derive(Clone, Copy)]
struct Problem<'a> {
    prepared: &'a ShapTree<'a>,
    seen: Option<&'a [Seen]>,
    vector: LeafVector,
    output: usize,
    rows: usize,
    points: Curve,
    point_weights: Curve,
}

#[inline(always)]
fn curve(value: impl Fn(usize) -> f64) -> Curve {
    let mut curve = [0.0; LANES];
    for (lane, point) in curve.iter_mut().enumerate() {
        *point = value(lane);
    }
    curve
}

impl Walk {
    /// Credits each column. `pairs`, unless it is empty, gets half of each interaction, with rows
    /// varying fastest.
    #[inline(always)]
    fn run(&mut self, problem: Problem, pairs: &mut [f64]) -> Result<()> {
        let Problem { prepared, rows, points, .. } = problem;
        let (tree, rows) = (prepared.tree, rows.min(BLOCK));
        let off = curve(|lane| -1.0 / (1.0 - points[lane]));
        self.levels[0].products = [problem.point_weights; BLOCK];
        self.enter(0, 0, tree.node(0)?, problem);
        let mut depth = 0;
        loop {
            let [level, below, ..] = &mut self.levels[depth..] else { return Err(Error::Damaged) };
            if level.entered == 2 {
                self.latest[level.column] = level.earlier;
                let Some(parent) = depth.checked_sub(1) else { return Ok(()) };
                depth = parent;
                self.credit(depth, problem, pairs);
                continue;
            }
            let is_right = level.entered == 1;
            let index = level.node + tree.node(level.node)?.step(is_right);
            let (child, share) = (
                tree.node(index)?,
                prepared.covers[index as usize] / prepared.covers[level.node as usize],
            );
            let (old, new) = (level.weights[0], level.weights[0] * share);
            (level.entered, level.weights[1]) = (level.entered + 1, new);
            let mut value = 1.0;
            if child.is_leaf() {
                value = 0.0;
                problem.vector.each(tree, child, |output, own| {
                    value = if output == problem.output { own } else { value }
                });
                if value == 0.0 {
                    continue;
                }
            }

            let per_old = curve(|lane| ((1.0 - points[lane]) * old + points[lane]).recip());
            let followed = curve(|lane| (1.0 - points[lane]) * new + points[lane]);
            level.gains = [curve(|lane| (1.0 - new) / followed[lane]), off, off, [0.0; LANES]];
            level.changes[0] = curve(|lane| level.gains[0][lane] - (1.0 - old) * per_old[lane]);
            level.changes[1] = curve(|lane| off[lane] - (1.0 - old) * per_old[lane]);
            let ratios = [
                curve(|lane| value * followed[lane] * per_old[lane]),
                curve(|lane| value * (1.0 - points[lane]) * new * per_old[lane]),
                [value * share; LANES],
                [value * share; LANES],
            ];
            for row in 0..BLOCK {
                let turns = u8::from(level.goes_right[row] != is_right);
                level.states[row] = if level.before[row] == FOLLOWS {
                    turns * LEAVES_HERE
                } else {
                    level.before[row]
                };
            }
            let out = if child.is_leaf() { &mut below.sums } else { &mut below.products };
            for ((out, product), &state) in
                out[..rows].iter_mut().zip(&level.products).zip(&level.states)
            {
                let (product, ratio) = (*product, ratios[usize::from(state) % 4]);
                *out = curve(|lane| product[lane] * ratio[lane]);
                across_lanes();
            }
            if child.is_leaf() {
                self.credit(depth, problem, pairs);
            } else {
                depth += 1;
                self.enter(depth, index, child, problem);
            }
        }
    }

    /// Takes up a split, whose products are in place.
    #[inline(always)]
    fn enter(&mut self, depth: usize, index: u32, node: Packed, problem: Problem) {
        let slot = problem.prepared.slots[index as usize] as usize;
        let (earlier, values) = (self.latest[slot].replace(depth), &self.values[node.column()]);
        let (mut before, mut weight) = ([FOLLOWS; BLOCK], 1.0);
        if let Some(earlier) = earlier.map(|earlier| &self.levels[earlier]) {
            before =
                earlier.states.map(|state| if state == LEAVES_HERE { LEFT_EARLIER } else { state });
            weight = earlier.weights[1];
        } else if let Some(seen) = problem.seen {
            before =
                values.map(|value| if seen[node.column()].lacks(value) { UNSEEN } else { FOLLOWS });
        }
        let level = &mut self.levels[depth];
        problem.prepared.tree.each_goes_right(node, &values[..problem.rows], &mut level.goes_right);
        level.sums[..problem.rows].fill([0.0; LANES]);
        (level.node, level.entered, level.column, level.earlier) = (index, 0, slot, earlier);
        (level.before, level.weights[0]) = (before, weight);
    }

    /// Comes back up the edge below `depth`.
    #[inline(always)]
    fn credit(&mut self, depth: usize, problem: Problem, pairs: &mut [f64]) {
        let (above, rest) = self.levels.split_at_mut(depth);
        let [level, below, ..] = rest else { return };
        let (credits, rows) = (&mut self.credits[level.column], problem.rows.min(BLOCK));
        for (row, credit_of_row) in credits.iter_mut().enumerate().take(rows) {
            let (sum, change) =
                (below.sums[row], level.changes[usize::from(level.states[row]) % 4]);
            let (credit, total) = (*credit_of_row, level.sums[row]);
            *credit_of_row = curve(|lane| credit[lane] + sum[lane] * change[lane]);
            level.sums[row] = curve(|lane| total[lane] + sum[lane]);
            across_lanes();
        }
        if pairs.is_empty() {
            return;
        }
        let (columns, width) = (&problem.prepared.columns, self.values.len());
        for (place, other) in above.iter().enumerate() {
            if self.latest[other.column] != Some(place) {
                continue;
            }
            let pairs =
                &mut pairs[(columns[level.column] * width + columns[other.column]) * rows..];
            for (row, pair) in pairs[..rows].iter_mut().enumerate() {
                let (change, gain) = (
                    level.changes[usize::from(level.states[row]) % 4],
                    other.gains[usize::from(other.states[row]) % 4],
                );
                *pair += curve(|lane| below.sums[row][lane] * change[lane] * gain[lane])
                    .iter()
                    .sum::<f64>()
                    / 2.0;
            }
        }
    }
}

/// The mean prediction over each tree's in-bag rows, averaged over the trees.
pub fn expected_values(trees: &[Tree], vector: LeafVector, control: &Control) -> Result<Vec<f64>> {
    let of_tree = |(): &mut (), &tree: &Tree| {
        let (covers, mut sums) = (tree.covers()?, vec![0.0; vector.width()]);
        for (index, cover) in (0..).zip(&covers) {
            let node = tree.node(index)?;
            if node.is_leaf() {
                vector.each(tree, node, |output, value| sums[output] += cover / covers[0] * value);
            }
        }
        Ok(sums)
    };
    let mut means = vec![0.0; vector.width()];
    control.fold(
        trees,
        || (),
        of_tree,
        |sums| {
            means.iter_mut().zip(sums).for_each(|(mean, sum)| *mean += sum / trees.len() as f64);
        },
    )?;
    Ok(means)
}

/// Adds the SHAP values of one `output` to `values`, rows by columns. `interactions`, unless it is
/// empty, is rows by columns by columns, and gets pairs whose sum over either axis is the value.
/// Both are column-major.
pub fn shap_values(
    pass: Pass,
    (vector, output): (LeafVector, usize),
    values: &mut [f64],
    interactions: &mut [f64],
    control: &Control,
) -> Result<()> {
    let (rows, width) = (pass.frame.rows(), pass.frame.width());
    let prepared = control.map(pass.trees, |&tree| ShapTree::new(tree, width))?;
    let blocks = ranges(rows, BLOCK);
    let tasks =
        Vec::from_iter(blocks.flat_map(|block| {
            prepared.chunks(TREES_A_TASK).map(move |trees| (block.clone(), trees))
        }));
    let (has_pairs, seen) = (!interactions.is_empty(), pass.unseen.map(|unseen| unseen.seen));
    control.announce(tasks.len());
    let work = |walk: &mut Walk, (block, trees): (std::ops::Range<usize>, &[ShapTree])| {
        let len = block.len();
        walk.values.resize(width, [0.0; BLOCK]);
        let columns = pass.frame.columns().iter().zip(&mut walk.values);
        columns.for_each(|(column, values)| column.read(block.start, &mut values[..len]));
        let mut own = vec![0.0; len * width];
        let mut pairs = memory::zeros(usize::from(has_pairs) * len * width * width)?;
        for prepared in trees.iter().filter(|prepared| prepared.depth > 0) {
            control.check()?;
            walk.levels.resize(walk.levels.len().max(prepared.depth + 1), BLANK);
            walk.latest = vec![None; prepared.columns.len()];
            walk.credits.clear();
            walk.credits.resize(prepared.columns.len(), [[0.0; LANES]; BLOCK]);
            for part in prepared.points.chunks(LANES) {
                let (points, point_weights) =
                    (curve(|lane| part[lane].0), curve(|lane| part[lane].1));
                let problem =
                    Problem { prepared, seen, vector, output, rows: len, points, point_weights };
                vectorized!(walk.run(problem, &mut pairs))?;
            }
            for (&column, credits) in prepared.columns.iter().zip(&walk.credits) {
                let own = own[column * len..][..len].iter_mut().zip(credits);
                own.for_each(|(own, credit)| *own += credit.iter().sum::<f64>());
            }
        }
        Ok((block, own, pairs))
    };
    let per_tree = (pass.trees.len() as f64).recip();
    control.fold(tasks, Walk::default, work, |(block, own, pairs)| {
        let add = |out: &mut [f64], column: usize, part: &[f64], factor: f64| {
            let out = out[column * rows..][block.clone()].iter_mut().zip(part);
            out.for_each(|(out, part)| *out += factor * per_tree * part);
        };
        for (column, own) in own.chunks(block.len()).enumerate() {
            add(values, column, own, 1.0);
            if has_pairs {
                add(interactions, column * (width + 1), own, 1.0);
            }
        }
        for (cell, pair) in pairs.chunks(block.len()).enumerate() {
            let (a, b) = (cell / width, cell % width);
            for (cell, factor) in [
                (cell, 1.0),
                (b * width + a, 1.0),
                (a * (width + 1), -1.0),
                (b * (width + 1), -1.0),
            ] {
                add(interactions, cell, pair, factor);
            }
        }
        control.advance(1);
    })
}
