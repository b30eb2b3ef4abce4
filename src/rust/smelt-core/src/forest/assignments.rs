//! Results that need all of a row's leaves at once.

use ndarray::{ArrayView2, ArrayViewMut2, Axis};

use super::pass::{Pass, PreparedPass, Visit};
use super::sampling::OutOfBag;
use crate::control::ranges;
use crate::frame::MISSING;
use crate::rng::hash;
use crate::tree::{Batch, LeafShare, Parts, Tree};
use crate::word_map::WordMap;
use crate::{memory, Control, Error, Result};

/// About the leaves that one task holds.
const TASK_ASSIGNMENTS: usize = 1 << 18;

/// Rows whose results are stored together, which fills whole cache lines of a column.
const TILE_ROWS: usize = 32;

/// A leaf that a row reaches, and the share of the row that does.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Assignment {
    pub(super) tree: u32,
    pub(super) leaf: u32,
    pub(super) weight: f64,
}

/// The leaves of one row.
#[derive(Clone, Copy)]
pub(super) enum Assignments<'a> {
    /// At most one in each tree.
    Listed(&'a [Assignment]),
    /// Those of a fractional row with these values. They may be most of the forest's, so they are
    /// never held all at once.
    Fractional { prepared: &'a PreparedPass<'a>, trees: usize, values: &'a [f64] },
}

impl Assignments<'_> {
    /// Calls `visit` with each, tree by tree.
    #[inline]
    pub(super) fn each(self, mut visit: impl FnMut(Assignment) -> Result<()>) -> Result<()> {
        match self {
            Self::Listed(assignments) => assignments.iter().copied().try_for_each(visit),
            Self::Fractional { prepared, trees, values } => {
                let mut parts = Parts::default();
                (0..trees).try_for_each(|tree| {
                    prepared.reach(tree, values, &mut parts, |_, reached| {
                        reached.iter().try_for_each(|&LeafShare { leaf, weight }| {
                            visit(Assignment { tree: tree as u32, leaf, weight })
                        })
                    })
                })
            }
        }
    }

    /// The number of trees that the row meets, which is the sum of the weights.
    pub(super) fn trees(self) -> usize {
        match self {
            Self::Listed(assignments) => assignments.len(),
            Self::Fractional { trees, .. } => trees,
        }
    }
}

/// What a row's result depends on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Reads {
    /// Its leaves alone.
    Leaves,
    /// Also which row it is.
    Row,
}

/// Rows whose leaves can be found.
#[derive(Debug, Clone, Copy)]
pub enum Rows<'a> {
    /// Those of a frame.
    New(Pass<'a>),
    /// Training rows, each in the trees that left it out.
    OutOfBag {
        /// The trees, if their leaves are to be read.
        trees: &'a [Tree<'a>],
        /// All training rows by trees, of leaf numbers from 1.
        leaves: ArrayView2<'a, i32>,
        /// The rows that each tree left out.
        bags: OutOfBag<'a>,
        /// The rows that are wanted.
        rows: &'a [usize],
    },
}

impl<'a> Rows<'a> {
    pub(super) fn trees(self) -> &'a [Tree<'a>] {
        match self {
            Self::New(pass) => pass.trees,
            Self::OutOfBag { trees, .. } => trees,
        }
    }

    /// Which training row the row at `index` is, if any.
    pub(super) fn training_row(self, index: usize) -> Option<usize> {
        match self {
            Self::New(_) => None,
            Self::OutOfBag { rows, .. } => Some(rows[index]),
        }
    }

    fn count(self) -> usize {
        match self {
            Self::New(pass) => pass.frame.rows(),
            Self::OutOfBag { rows, .. } => rows.len(),
        }
    }

    /// The results of [`Self::summarise_into`], row by row.
    pub(super) fn summarise<S>(
        self,
        width: usize,
        reads: Reads,
        scratch: impl Fn() -> S + Sync,
        describe: impl Fn(&mut S, usize, Assignments, &mut [f64]) -> Result<()> + Sync,
        control: &Control,
    ) -> Result<Vec<f64>> {
        let mut results = memory::zeros(self.count().saturating_mul(width))?;
        let out = ArrayViewMut2::from_shape((self.count(), width), &mut results);
        self.summarise_into(out.expect("allocated so"), reads, scratch, describe, control)?;
        Ok(results)
    }

    /// Fills each row of `out` with the numbers that `describe` writes. It is told the row's index.
    /// A row without a leaf is missing.
    pub(super) fn summarise_into<S>(
        self,
        mut out: ArrayViewMut2<f64>,
        reads: Reads,
        scratch: impl Fn() -> S + Sync,
        describe: impl Fn(&mut S, usize, Assignments, &mut [f64]) -> Result<()> + Sync,
        control: &Control,
    ) -> Result<()> {
        let (count, width) = out.dim();
        let (trees, prepared) = match self {
            Self::New(pass) => (pass.trees.len(), Some(PreparedPass::new(pass, control)?)),
            Self::OutOfBag { leaves, .. } => (leaves.ncols(), None),
        };
        let size =
            (TASK_ASSIGNMENTS / trees.max(1)).min(count.div_ceil(2 * control.threads())).max(1);
        let size = prepared.as_ref().map_or(size, |prepared| size.min(prepared.batch_rows(1)));
        let work = |(scratch, assignments): &mut (S, Vec<Vec<Assignment>>),
                    (index, mut out): (usize, ArrayViewMut2<f64>)| {
            let start = index * size;
            assignments.resize(out.nrows(), Vec::new());
            assignments.iter_mut().for_each(Vec::clear);
            self.assign(prepared.as_ref(), start, assignments, control)?;
            // Rows with the same leaves are common among factors, and have the same result.
            let (mut firsts, mut copies) = (WordMap::default(), Vec::new());
            let mut tile = memory::zeros(TILE_ROWS.min(out.nrows()) * width)?;
            for rows in ranges(out.nrows(), TILE_ROWS) {
                control.check()?;
                tile.fill(MISSING);
                for (row, cells) in rows.clone().zip(tile.chunks_mut(width.max(1))) {
                    let own = &assignments[row];
                    if own.is_empty() {
                        let Some(prepared) = &prepared else { continue };
                        if let Some(values) = &prepared.fractional_values(start + row) {
                            let own = Assignments::Fractional { prepared, trees, values };
                            describe(scratch, start + row, own, cells)?;
                        }
                        continue;
                    }
                    let key = own.iter().fold(0, |key, one| hash(key, one.leaf.into()));
                    let first = *firsts.entry(key).or_insert(row);
                    if first < row && reads == Reads::Leaves && assignments[first] == *own {
                        copies.push([first, row]);
                    } else {
                        describe(scratch, start + row, Assignments::Listed(own), cells)?;
                    }
                }
                for (place, mut column) in out.columns_mut().into_iter().enumerate() {
                    for (cells, row) in tile.chunks_exact(width).zip(rows.clone()) {
                        column[row] = cells[place];
                    }
                }
            }
            for mut column in out.columns_mut() {
                copies.iter().for_each(|&[first, row]| column[row] = column[first]);
            }
            Ok(())
        };
        let tasks = out.axis_chunks_iter_mut(Axis(0), size).enumerate();
        control.fold(tasks, || (scratch(), Vec::new()), work, drop)
    }

    /// Lists the leaves of the rows from `start` on, but for those that are divided.
    fn assign(
        self,
        prepared: Option<&PreparedPass>,
        start: usize,
        assignments: &mut [Vec<Assignment>],
        control: &Control,
    ) -> Result<()> {
        if let Self::OutOfBag { leaves, bags, rows, .. } = self {
            for (tree, leaves) in leaves.columns().into_iter().enumerate() {
                for (own, &row) in assignments
                    .iter_mut()
                    .zip(&rows[start..])
                    .filter(|(_, &row)| bags.contains(tree, row))
                {
                    let leaf =
                        u32::try_from(leaves[row].saturating_sub(1)).map_err(|_| Error::Damaged)?;
                    own.push(Assignment { tree: tree as u32, leaf, weight: 1.0 });
                }
            }
        }
        let Some(prepared) = prepared else { return Ok(()) };
        prepared.visit(&mut Batch::default(), start..start + assignments.len(), control, |visit| {
            let Visit { tree, rows, leaves, .. } = visit;
            for row in rows.iter().map(|&row| row as usize) {
                assignments[row].push(Assignment {
                    tree: tree as u32,
                    leaf: leaves[row],
                    weight: 1.0,
                });
            }
            Ok(())
        })
    }
}
