//! Running a cache-sized batch of rows through every tree.

use std::ops::Range;

use super::sampling::OutOfBag;
use crate::frame::MISSING_INTEGER;
use crate::simd::{has_missing, vectorized};
use crate::tree::{Batch, DividingTree, InferenceEngine, LeafLabel, LeafShare, Parts, Seen, Tree};
use crate::{Column, Control, Frame, Result};

/// A row of fewer leaves is quick, and a check for cancellation may read the clock.
const CHECKED_LEAVES: usize = 128;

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

impl Unseen<'_> {
    /// Whether a row is of this `kind`.
    pub(crate) fn is(self, row: usize, kind: RowKind) -> bool {
        self.kinds[row] == kind as u8
    }

    /// How many rows are of this `kind`.
    pub(crate) fn count(self, kind: RowKind) -> usize {
        self.kinds.iter().filter(|&&own| own == kind as u8).count()
    }

    /// Appends a row's values, as a [`DividingTree`] reads them.
    pub(crate) fn push_marked(self, frame: &Frame, row: usize, values: &mut Vec<f64>) {
        let columns = frame.columns().iter().zip(self.seen);
        values.extend(columns.map(|(column, seen)| seen.mark(column.get(row))));
    }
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
    /// Their leaves' labels, indexed by row.
    pub(super) leaves: &'a [u32],
    pub(super) fractional: Fractional<'a>,
}

/// A batch's fractional rows in one tree.
pub(super) struct Fractional<'a> {
    prepared: &'a PreparedPass<'a>,
    control: &'a Control,
    tree: usize,
    /// Each one's place in the batch.
    rows: &'a [u32],
    values: &'a [f64],
    parts: &'a mut Parts,
}

impl Fractional<'_> {
    /// Calls `visit` with each row and its leaves.
    pub(super) fn each(
        self,
        mut visit: impl FnMut(usize, &[LeafShare]) -> Result<()>,
    ) -> Result<()> {
        if self.rows.is_empty() {
            return Ok(());
        }
        self.prepared.reach(self.tree, self.values, self.parts, |place, reached| {
            if reached.len() > CHECKED_LEAVES {
                self.control.check()?;
            }
            visit(self.rows[place] as usize, reached)
        })
    }
}

/// A [`Pass`] whose trees are ready for its rows.
pub(super) struct PreparedPass<'a> {
    pass: Pass<'a>,
    engine: InferenceEngine<'a>,
    /// Empty unless some row is fractional.
    dividing: Vec<DividingTree<'a>>,
}

impl<'a> PreparedPass<'a> {
    /// Its visits name leaves by their indices.
    pub(super) fn new(pass: Pass<'a>, control: &Control) -> Result<Self> {
        Self::with_label(pass, LeafLabel::Index, control)
    }

    pub(super) fn with_label(pass: Pass<'a>, label: LeafLabel, control: &Control) -> Result<Self> {
        let Pass { trees, frame, out_of_bag, unseen } = pass;
        control.announce(frame.rows());
        let ordinary = unseen.map_or(frame.rows(), |unseen| unseen.count(RowKind::Ordinary));
        let engine =
            InferenceEngine::new(trees, frame, ordinary, out_of_bag.is_some(), label, control)?;
        let fractional = unseen.map_or(0, |unseen| unseen.count(RowKind::Fractional));
        let divided = if fractional > 0 { trees } else { &[] };
        let dividing = control.map(divided, |&tree| DividingTree::new(tree, fractional))?;
        Ok(Self { pass, engine, dividing })
    }

    /// The rows of a batch, if the work is to be shared among `threads`.
    pub(super) fn batch_rows(&self, threads: usize) -> usize {
        self.engine.batch_rows(self.pass.frame, threads)
    }

    /// The marked values of a row of the frame, if it is fractional.
    pub(super) fn fractional_values(&self, row: usize) -> Option<Vec<f64>> {
        let unseen = self.pass.unseen.filter(|unseen| unseen.is(row, RowKind::Fractional))?;
        let mut values = Vec::new();
        unseen.push_marked(self.pass.frame, row, &mut values);
        Some(values)
    }

    /// As [`DividingTree::reach`], in one `tree`.
    pub(super) fn reach(
        &self,
        tree: usize,
        values: &[f64],
        parts: &mut Parts,
        visit: impl FnMut(usize, &[LeafShare]) -> Result<()>,
    ) -> Result<()> {
        self.dividing[tree].reach(values, self.pass.frame.width(), parts, visit)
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
        let (mut fractional_rows, mut values, mut parts) =
            (Vec::new(), Vec::new(), Parts::default());
        if let Some(unseen) = self.pass.unseen {
            for row in rows.clone().filter(|&row| unseen.is(row, RowKind::Fractional)) {
                fractional_rows.push((row - rows.start) as u32);
                unseen.push_marked(self.pass.frame, row, &mut values);
            }
            batch.rows.retain(|&row| unseen.is(rows.start + row as usize, RowKind::Ordinary));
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
                values: &values,
                parts: &mut parts,
            };
            visit(Visit { tree: index, rows: &mut batch.rows, leaves: &batch.leaves, fractional })?;
        }
        control.advance(rows.len());
        Ok(())
    }
}
