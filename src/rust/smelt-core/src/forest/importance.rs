//! Importance, summed over trees.

use super::fit::Extras;
use super::permutation::Permuted;
use crate::Frame;

/// What one tree says of the columns that it uses.
#[derive(Debug, Default)]
pub(super) struct TreeImportance {
    pub(super) decreases: Vec<(u32, f64)>,
    pub(super) oob_decreases: Vec<(u32, f64)>,
    pub(super) permuted: Permuted,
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
    measures: usize,
}

impl Importance {
    pub(super) fn new(frame: &Frame, classes: usize, extras: Extras) -> Self {
        let zeros = |wanted: bool, len: usize| vec![0.0; if wanted { len } else { 0 }];
        let measures = classes + 1;
        Self {
            impurity: vec![0.0; frame.width()],
            oob_impurity: zeros(extras.oob_impurity, frame.width()),
            permutation: zeros(extras.permutations > 0, frame.width() * measures),
            permutation_error: zeros(extras.permutations > 0, frame.width() * measures),
            local: zeros(extras.local_importance, frame.cells()),
            measures,
        }
    }

    pub(super) fn add(&mut self, tree: &TreeImportance) {
        let width = self.impurity.len();
        for &(column, decrease) in &tree.decreases {
            self.impurity[column as usize] += decrease;
        }
        for &(column, decrease) in &tree.oob_decreases {
            self.oob_impurity[column as usize] += decrease;
        }
        for (&column, rises) in
            tree.permuted.columns.iter().zip(tree.permuted.rises.chunks(self.measures))
        {
            for (measure, rise) in rises.iter().enumerate() {
                self.permutation[measure * width + column as usize] += rise;
                self.permutation_error[measure * width + column as usize] += rise * rise;
            }
        }
        for &(row, column, rise) in &tree.permuted.by_row {
            // Synthetic rows lie past the end.
            if let Some(sum) = self.local.get_mut(row as usize * width + column as usize) {
                *sum += rise;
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
