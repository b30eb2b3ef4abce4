//! Importance, summed over trees.

use super::permutation::Permuted;
use super::settings::Extras;
use crate::{memory, Frame, Result};

/// What one tree says of the columns that it uses.
#[derive(Debug, Default)]
pub(super) struct TreeImportance {
    pub(super) decreases: Vec<(u32, f64)>,
    pub(super) oob_decreases: Vec<(u32, f64)>,
    pub(super) permuted: Permuted,
}

/// Appends a tree's `decreases` to `out`, summed by column where that shortens them, since one thread
/// adds up all trees.
#[inline(always)]
pub(super) fn by_column(
    decreases: impl ExactSizeIterator<Item = (u32, f64)>,
    columns: usize,
    out: &mut Vec<(u32, f64)>,
) {
    if decreases.len() <= columns {
        return out.extend(decreases);
    }
    let start = out.len();
    out.extend((0..columns as u32).map(|column| (column, 0.0)));
    let sums = &mut out[start..];
    decreases.for_each(|(column, decrease)| sums[column as usize].1 += decrease);
}

/// One term of a forest's importance: its kind, a row or measure, a column and a value.
pub type Contribution = [f64; 4];

#[derive(Clone, Copy)]
enum Term {
    Impurity,
    OobImpurity,
    Permutation,
    Local,
}

impl TreeImportance {
    /// As plain numbers, so that another process can add them up in the same order.
    pub(super) fn contributions(&self, measures: usize) -> impl Iterator<Item = Contribution> + '_ {
        let term = |kind: Term, place: usize, column: u32, value: f64| {
            [kind as u8 as f64, place as f64, column.into(), value]
        };
        let of_kind = |kind| move |&(column, value): &(u32, f64)| term(kind, 0, column, value);
        let Permuted { columns, rises, by_row } = &self.permuted;
        let rises = rises.iter().enumerate().map(move |(index, &rise)| {
            term(Term::Permutation, index % measures, columns[index / measures], rise)
        });
        let local = by_row
            .iter()
            .map(move |&(row, column, rise)| term(Term::Local, row as usize, column, rise));
        let decreases = self.decreases.iter().map(of_kind(Term::Impurity));
        decreases
            .chain(self.oob_decreases.iter().map(of_kind(Term::OobImpurity)))
            .chain(rises)
            .chain(local)
    }
}

/// Importance by column. What was not asked for is empty.
#[derive(Debug)]
pub struct Importance {
    /// The mean decrease in impurity a tree.
    pub impurity: Vec<f64>,
    /// The same, checked on out-of-bag rows.
    pub oob_impurity: Vec<f64>,
    /// The mean rise in out-of-bag error under permutation. Column-major: the
    /// frame's columns by each class, then all rows.
    pub permutation: Vec<f64>,
    /// The standard errors of those means.
    pub permutation_error: Vec<f64>,
    /// The rises summed over trees. Column-major: the frame's columns by its rows.
    pub local: Vec<f64>,
}

impl Importance {
    pub(super) fn new(frame: &Frame, classes: usize, extras: Extras) -> Result<Self> {
        let zeros = |wanted: bool, len: usize| memory::zeros(if wanted { len } else { 0 });
        let measures = classes + 1;
        Ok(Self {
            impurity: vec![0.0; frame.width()],
            oob_impurity: zeros(extras.oob_impurity, frame.width())?,
            permutation: zeros(extras.permutations > 0, frame.width() * measures)?,
            permutation_error: zeros(extras.permutations > 0, frame.width() * measures)?,
            local: zeros(extras.local_importance, frame.cells())?,
        })
    }

    pub(super) fn add(&mut self, contributions: impl Iterator<Item = Contribution>) {
        let width = self.impurity.len();
        for [kind, place, column, value] in contributions {
            let cell = place as usize * width + column as usize;
            match [Term::Impurity, Term::OobImpurity, Term::Permutation, Term::Local][kind as usize]
            {
                Term::Impurity => self.impurity[cell] += value,
                Term::OobImpurity => self.oob_impurity[cell] += value,
                Term::Permutation => {
                    self.permutation[cell] += value;
                    self.permutation_error[cell] += value * value;
                }
                // Synthetic rows lie past the end.
                Term::Local if cell >= self.local.len() => {}
                Term::Local => self.local[cell] += value,
            }
        }
    }

    /// Turns the sums, which are in squares of `unit`, into means.
    pub(super) fn finish(&mut self, trees: usize, unit: f64) {
        let trees = trees as f64;
        for (sum, squares) in self.permutation.iter().zip(&mut self.permutation_error) {
            let variance = (*squares / trees - (sum / trees).powi(2)).max(0.0);
            *squares = (variance / trees).sqrt() * unit * unit;
        }
        for sum in
            self.impurity.iter_mut().chain(&mut self.oob_impurity).chain(&mut self.permutation)
        {
            *sum = *sum / trees * unit * unit;
        }
        for sum in &mut self.local {
            *sum = *sum * unit * unit;
        }
    }
}
