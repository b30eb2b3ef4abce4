//! Running a cache-sized batch of rows through every tree.

use std::ops::Range;

use super::sampling::OutOfBag;
use crate::frame::MISSING_INTEGER;
use crate::simd::{has_missing, vectorized};
use crate::tree::{reach_leaves, Batch, InferenceEngine, LeafShare, Seen, Tree};
use crate::{Column, Control, Frame, Result};

/// Trees applied to the rows of a frame.
#[derive(Debug, Clone, Copy)]
pub struct Pass<'a> {
    /// The trees, in order.
    pub trees: &'a [Tree<'a>],
    /// The rows, with at least one column.
    pub frame: &'a Frame<'a>,
    /// If given, a tree sees only the rows that it left out.
    pub out_of_bag: Option<OutOfBag<'a>>,
    /// If given, some rows hold values that training never saw.
    pub unseen: Option<Unseen<'a>>,
}

/// What training saw, and which rows hold anything else.
#[derive(Debug, Clone, Copy)]
pub struct Unseen<'a> {
    /// What each column held.
    pub seen: &'a [Seen],
    /// Each row's [`RowKind`], as a number.
    pub kinds: &'a [u8],
}

/// How a row meets the trees.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RowKind {
    /// It reaches one leaf of each.
    Ordinary,
    /// It has an unseen value, and is divided among leaves.
    Fractional,
    /// It has no value at all, and meets none.
    Empty,
}

/// Each row's [`RowKind`], unless all are ordinary; and the columns that have a missing value
/// which training never saw, in a row that is not empty. `learned_empty` says that training had
/// empty rows, which then are ordinary.
pub fn classify_rows(
    frame: &Frame,
    seen: &[Seen],
    learned_empty: bool,
    control: &Control,
) -> Result<(Option<Vec<u8>>, Vec<usize>)> {
    let findings = control.map(frame.columns().iter().zip(seen), |(column, seen)| {
        Ok(match *column {
            Column::Integer(codes) | Column::Factor { codes, .. } => {
                let (low, high) = vectorized!(codes
                    .iter()
                    .fold((i32::MAX, 0), |(low, high), &code| (low.min(code), high.max(code))));
                (
                    low == MISSING_INTEGER,
                    matches!(column, Column::Factor { .. }) && f64::from(high) > seen.max_code,
                )
            }
            _ => (has_missing(&column.stored().0), false),
        })
    })?;
    let may_be_empty = !learned_empty && findings.iter().all(|finding| finding.0);
    let has_unseen =
        |&column: &usize| findings[column].1 || (findings[column].0 && !seen[column].has_missing);
    let suspects = Vec::from_iter((0..findings.len()).filter(has_unseen));
    if suspects.is_empty() && !may_be_empty {
        return Ok((None, suspects));
    }
    let mut kinds =
        vec![if may_be_empty { RowKind::Empty } else { RowKind::Ordinary }; frame.rows()];
    for column in frame.columns().iter().filter(|_| may_be_empty) {
        let values = column.to_real();
        let known = kinds.iter_mut().zip(&*values).filter(|(_, value)| !value.is_nan());
        known.for_each(|(kind, _)| *kind = RowKind::Ordinary);
    }
    let mut incomplete = Vec::new();
    for column in suspects {
        let mut is_incomplete = false;
        for (kind, &value) in kinds.iter_mut().zip(&*frame.columns()[column].to_real()) {
            if *kind != RowKind::Empty && seen[column].lacks(value) {
                (*kind, is_incomplete) = (RowKind::Fractional, is_incomplete || value.is_nan());
            }
        }
        incomplete.extend(is_incomplete.then_some(column));
    }
    Ok((Some(kinds.into_iter().map(|kind| kind as u8).collect()), incomplete))
}

/// One tree's leaves for a batch's rows.
pub(super) struct Visit<'a> {
    pub(super) tree: usize,
    /// The ordinary rows that the tree sees. One that is removed sees no further tree, unless the
    /// pass is out of bag.
    pub(super) rows: &'a mut Vec<u32>,
    /// Their leaves, indexed by row.
    pub(super) leaves: &'a [u32],
    pub(super) fractional: Fractional<'a>,
}

/// A batch's fractional rows in one tree. Each may reach every leaf, so they are found one at a time.
pub(super) struct Fractional<'a> {
    prepared: &'a PreparedPass<'a>,
    control: &'a Control,
    tree: usize,
    /// Each one's place in the batch, and its values.
    rows: &'a [(u32, Vec<f64>)],
    reached: &'a mut Vec<LeafShare>,
}

impl Fractional<'_> {
    /// Calls `visit` with each row and its leaves.
    pub(super) fn each(
        self,
        mut visit: impl FnMut(usize, &[LeafShare]) -> Result<()>,
    ) -> Result<()> {
        for (row, values) in self.rows {
            self.control.check()?;
            self.prepared.reach(self.tree, values, self.reached)?;
            visit(*row as usize, self.reached)?;
        }
        Ok(())
    }
}

/// A [`Pass`] whose trees are ready for its rows.
pub(super) struct PreparedPass<'a> {
    pass: Pass<'a>,
    engine: InferenceEngine<'a>,
    /// Each tree's in-bag counts by node, if any row is divided.
    covers: Vec<Vec<f64>>,
}

impl<'a> PreparedPass<'a> {
    pub(super) fn new(pass: Pass<'a>, control: &Control) -> Result<Self> {
        control.announce(pass.frame.rows());
        let engine =
            InferenceEngine::new(pass.trees, pass.frame, pass.out_of_bag.is_some(), control)?;
        let divides =
            pass.unseen.is_some_and(|unseen| unseen.kinds.contains(&(RowKind::Fractional as u8)));
        let covers = control
            .map(&pass.trees[..usize::from(divides) * pass.trees.len()], |tree| tree.covers())?;
        Ok(Self { pass, engine, covers })
    }

    /// The rows of a batch, if the work is to be shared among `threads`.
    pub(super) fn batch_rows(&self, threads: usize) -> usize {
        self.engine.batch_rows(self.pass.frame, threads)
    }

    /// The values of a row of the frame, if it is divided.
    pub(super) fn fractional_values(&self, row: usize) -> Option<Vec<f64>> {
        (self.pass.unseen?.kinds[row] == RowKind::Fractional as u8)
            .then(|| self.pass.frame.row(row))
    }

    /// Fills `reached` with the leaves in one `tree` of a fractional row with these `values`.
    pub(super) fn reach(
        &self,
        tree: usize,
        values: &[f64],
        reached: &mut Vec<LeafShare>,
    ) -> Result<()> {
        let seen = self.pass.unseen.map_or(&[][..], |unseen| unseen.seen);
        reach_leaves(self.pass.trees[tree], &self.covers[tree], seen, values, reached)
    }

    /// Calls `visit` for each tree in turn. There may be at most [`Self::batch_rows`] of `rows`.
    pub(super) fn visit(
        &self,
        batch: &mut Batch<'a>,
        rows: Range<usize>,
        control: &Control,
        mut visit: impl FnMut(Visit) -> Result<()>,
    ) -> Result<()> {
        self.engine.load(self.pass.frame, rows.clone(), batch)?;
        let (mut fractional_rows, mut reached) = (Vec::new(), Vec::new());
        if let Some(unseen) = self.pass.unseen {
            let with_values =
                |&row: &u32| Some((row, self.fractional_values(rows.start + row as usize)?));
            fractional_rows.extend(batch.rows.iter().filter_map(with_values));
            let kinds = &unseen.kinds[rows.clone()];
            batch.rows.retain(|&row| kinds[row as usize] == RowKind::Ordinary as u8);
        }
        for index in 0..self.pass.trees.len() {
            control.check()?;
            if let Some(out_of_bag) = self.pass.out_of_bag {
                out_of_bag.list(index, rows.clone(), &mut batch.rows);
            }
            if self.pass.out_of_bag.is_some() || !batch.rows.is_empty() {
                self.engine.find_leaves(self.pass.trees, index, batch)?;
            }
            let fractional = Fractional {
                prepared: self,
                control,
                tree: index,
                rows: &fractional_rows,
                reached: &mut reached,
            };
            visit(Visit { tree: index, rows: &mut batch.rows, leaves: &batch.leaves, fractional })?;
        }
        control.advance(rows.len());
        Ok(())
    }
}
