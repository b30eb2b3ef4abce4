//! Running a cache-sized tile of rows through every tree.

use std::ops::Range;

use super::sampling::OutOfBag;
use crate::frame::MISSING_INTEGER;
use crate::simd::{has_missing, vectorized};
use crate::tree::{reach_leaves, Packed, Reach, Route, Seen, Tile, Tree};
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
    Divided,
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
                (*kind, is_incomplete) = (RowKind::Divided, is_incomplete || value.is_nan());
            }
        }
        incomplete.extend(is_incomplete.then_some(column));
    }
    Ok((Some(kinds.into_iter().map(|kind| kind as u8).collect()), incomplete))
}

/// The numbers that a leaf predicts.
#[derive(Debug, Clone, Copy)]
pub enum Prediction {
    /// Its value.
    Value,
    /// Its share of each of so many classes.
    Shares(usize),
}

impl Prediction {
    /// How many numbers there are.
    pub fn width(self) -> usize {
        match self {
            Self::Value => 1,
            Self::Shares(classes) => classes,
        }
    }

    /// Calls `visit` with the place and the value of each that is not zero.
    #[inline(always)]
    pub(crate) fn each(self, tree: Tree, leaf: Packed, mut visit: impl FnMut(usize, f64)) {
        match self {
            Self::Value => visit(0, leaf.value()),
            Self::Shares(classes) if leaf.has_entries() => {
                let entries = tree.entries(leaf).filter(|entry| (entry.0 as usize) < classes);
                entries.for_each(|(class, share)| visit(class as usize, share));
            }
            Self::Shares(classes) => visit((leaf.value() as usize).min(classes - 1), 1.0),
        }
    }
}

/// One tree's leaves for a tile's rows.
pub(super) struct Visit<'a> {
    pub(super) tree: usize,
    /// The ordinary rows that the tree sees. One that is removed sees no further tree, unless the
    /// pass is out of bag.
    pub(super) rows: &'a mut Vec<u32>,
    /// Their leaves, indexed by row.
    pub(super) leaves: &'a [u32],
    pub(super) divided: Divided<'a>,
}

/// A tile's divided rows in one tree. Each may reach every leaf, so they are found one at a time.
pub(super) struct Divided<'a> {
    tiling: &'a Tiling<'a>,
    control: &'a Control,
    tree: usize,
    /// Each one's place in the tile, and its values.
    rows: &'a [(u32, Vec<f64>)],
    reached: &'a mut Vec<Reach>,
}

impl Divided<'_> {
    /// Calls `visit` with each row and its leaves.
    pub(super) fn each(self, mut visit: impl FnMut(usize, &[Reach]) -> Result<()>) -> Result<()> {
        for (row, values) in self.rows {
            self.control.check()?;
            self.tiling.reach(self.tree, values, self.reached)?;
            visit(*row as usize, self.reached)?;
        }
        Ok(())
    }
}

/// A [`Pass`] whose trees are ready for its rows.
pub(super) struct Tiling<'a> {
    pass: Pass<'a>,
    route: Route<'a>,
    /// Each tree's in-bag counts by node, if any row is divided.
    covers: Vec<Vec<f64>>,
}

impl<'a> Tiling<'a> {
    pub(super) fn new(pass: Pass<'a>, control: &Control) -> Result<Self> {
        control.announce(pass.frame.rows());
        let route = Route::new(pass.trees, pass.frame, pass.out_of_bag.is_some(), control)?;
        let divides =
            pass.unseen.is_some_and(|unseen| unseen.kinds.contains(&(RowKind::Divided as u8)));
        let covers = control
            .map(&pass.trees[..usize::from(divides) * pass.trees.len()], |tree| tree.covers())?;
        Ok(Self { pass, route, covers })
    }

    /// The rows of a tile, if the work is to be shared among `threads`.
    pub(super) fn tile_rows(&self, threads: usize) -> usize {
        self.route.tile_rows(self.pass.frame, threads)
    }

    /// The values of a row of the frame, if it is divided.
    pub(super) fn divided_values(&self, row: usize) -> Option<Vec<f64>> {
        (self.pass.unseen?.kinds[row] == RowKind::Divided as u8).then(|| self.pass.frame.row(row))
    }

    /// Fills `reached` with the leaves in one `tree` of a divided row with these `values`.
    pub(super) fn reach(
        &self,
        tree: usize,
        values: &[f64],
        reached: &mut Vec<Reach>,
    ) -> Result<()> {
        let seen = self.pass.unseen.map_or(&[][..], |unseen| unseen.seen);
        reach_leaves(self.pass.trees[tree], &self.covers[tree], seen, values, reached)
    }

    /// Calls `visit` for each tree in turn. There may be at most [`Self::tile_rows`] of `rows`.
    pub(super) fn visit(
        &self,
        tile: &mut Tile<'a>,
        rows: Range<usize>,
        control: &Control,
        mut visit: impl FnMut(Visit) -> Result<()>,
    ) -> Result<()> {
        self.route.load(self.pass.frame, rows.clone(), tile)?;
        let (mut divided_rows, mut reached) = (Vec::new(), Vec::new());
        if let Some(unseen) = self.pass.unseen {
            let with_values =
                |&row: &u32| Some((row, self.divided_values(rows.start + row as usize)?));
            divided_rows.extend(tile.rows.iter().filter_map(with_values));
            let kinds = &unseen.kinds[rows.clone()];
            tile.rows.retain(|&row| kinds[row as usize] == RowKind::Ordinary as u8);
        }
        for index in 0..self.pass.trees.len() {
            control.check()?;
            if let Some(out_of_bag) = self.pass.out_of_bag {
                out_of_bag.list(index, rows.clone(), &mut tile.rows);
            }
            if self.pass.out_of_bag.is_some() || !tile.rows.is_empty() {
                self.route.find_leaves(self.pass.trees, index, tile)?;
            }
            let divided = Divided {
                tiling: self,
                control,
                tree: index,
                rows: &divided_rows,
                reached: &mut reached,
            };
            visit(Visit { tree: index, rows: &mut tile.rows, leaves: &tile.leaves, divided })?;
        }
        control.advance(rows.len());
        Ok(())
    }
}
