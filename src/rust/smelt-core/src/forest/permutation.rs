//! Permutation importance of one tree.
//!
//! Each out-of-bag row has a donor, from one uniform permutation that serves
//! every column. The row descends once. Where its donor's value would turn the
//! other way, a detour starts, and only detours are followed further.

use std::hint::select_unpredictable;

use super::fit::Extras;
use crate::rng::{below, draw_to_front, Rng};
use crate::tree::{RowBlock, Tree};
use crate::Result;

/// Rows that descend together.
const BATCH: usize = 128;

/// How predictions are judged.
#[derive(Debug, Clone, Copy)]
pub(super) struct Scoring<'a> {
    pub(super) targets: &'a [f64],
    /// 0 in regression.
    pub(super) classes: usize,
    /// Errors are multiplied by this, so that their squares stay in range.
    pub(super) per_unit: f64,
}

impl Scoring<'_> {
    #[inline(always)]
    fn loss(&self, target: f64, prediction: f64) -> f64 {
        if self.classes > 0 {
            return f64::from(prediction != target);
        }
        (prediction * self.per_unit - target * self.per_unit).powi(2)
    }
}

/// The rises in one tree's error.
#[derive(Debug, Default)]
pub(super) struct Permuted {
    pub(super) columns: Vec<u32>,
    /// For each of `columns`: the rise in each class, then in all rows.
    pub(super) rises: Vec<f64>,
    /// Row, column and rise.
    pub(super) by_row: Vec<(u32, u32, f64)>,
}

/// A row of the batch on its way down, with one column taken from its donor.
#[derive(Debug, Clone, Copy, Default)]
struct Walker {
    slot: u32,
    node: u32,
    column: u32,
    id: u32,
}

#[derive(Debug, Default)]
pub(super) struct Permuter {
    /// Each out-of-bag row and its donor.
    pairs: Vec<[u32; 2]>,
    walkers: Vec<Walker>,
    detours: Vec<Walker>,
    /// For each row of the batch, a bit for each column that has left its path.
    diverted: Vec<u64>,
    leaves: Vec<u32>,
    detour_leaves: Vec<u32>,
    /// Column by class; all zero between trees.
    sums: Vec<f64>,
}

impl Permuter {
    pub(super) fn measure(
        &mut self,
        tree: Tree,
        block: &RowBlock,
        scoring: &Scoring,
        counts: &[u32],
        extras: Extras,
        rng: &mut Rng,
    ) -> Result<Permuted> {
        let mut rows: Vec<u32> =
            (0..counts.len() as u32).filter(|&row| counts[row as usize] == 0).collect();
        let groups = scoring.classes.max(1);
        self.sums.resize(block.width * groups, 0.0);
        let mut result = Permuted::default();
        let mut pairs = std::mem::take(&mut self.pairs);
        for _ in 0..extras.permutations {
            pair_up(&mut rows, rng, &mut pairs);
            for batch in pairs.chunks(BATCH) {
                if block.plain {
                    self.walk::<true>(tree, block, batch)?;
                } else {
                    self.walk::<false>(tree, block, batch)?;
                }
                self.score(tree, scoring, batch, extras, &mut result)?;
            }
        }
        self.pairs = pairs;

        let mut sizes = vec![0.0_f64; groups];
        for &row in &rows {
            sizes[if groups > 1 { scoring.targets[row as usize] as usize } else { 0 }] += 1.0;
        }
        let mean = |sum: f64, size: f64| sum / size.max(1.0) / extras.permutations as f64;
        for (column, sums) in self.sums.chunks_mut(groups).enumerate() {
            if sums.iter().any(|&sum| sum != 0.0) {
                result.columns.push(column as u32);
                result.rises.extend(
                    sums.iter()
                        .zip(&sizes)
                        .take(scoring.classes)
                        .map(|(&sum, &size)| mean(sum, size)),
                );
                result.rises.push(mean(sums.iter().sum(), rows.len() as f64));
                sums.fill(0.0);
            }
        }
        Ok(result)
    }

    /// Finds the leaf of every row of the batch, and of every detour.
    fn walk<const PLAIN: bool>(
        &mut self,
        tree: Tree,
        block: &RowBlock,
        batch: &[[u32; 2]],
    ) -> Result<()> {
        let (values, width) = (&block.values[..], block.width);
        let mut starts = [[0; 2]; BATCH];
        for (start, pair) in starts.iter_mut().zip(batch) {
            *start = pair.map(|row| row as usize * width);
        }
        let words = width.div_ceil(64);
        self.diverted.clear();
        self.diverted.resize(batch.len() * words, 0);
        self.leaves.resize(BATCH, 0);
        self.walkers.clear();
        self.walkers
            .extend((0..batch.len() as u32).map(|slot| Walker { slot, ..Walker::default() }));

        let (mut active, mut found) = (batch.len(), 0);
        while active > 0 {
            self.detours.resize(found + active, Walker::default());
            let (walkers, detours) = (&mut self.walkers[..active], &mut self.detours[..]);
            let (diverted, leaves) = (&mut self.diverted[..], &mut self.leaves[..BATCH]);
            active = 0;
            for index in 0..walkers.len() {
                let Walker { slot, node: at, .. } = walkers[index];
                let (node, [own, donor]) = (tree.node(at)?, starts[slot as usize % BATCH]);
                let column = node.column();
                let right = tree.goes_right::<PLAIN>(node, values[own + column]);
                let turns = (right != tree.goes_right::<PLAIN>(node, values[donor + column]))
                    & !node.is_leaf();
                let seen = &mut diverted[slot as usize * words + column / 64];
                let first_turn = (u64::from(turns) << (column % 64)) & !*seen;
                *seen |= first_turn;
                detours[found] = Walker {
                    slot,
                    node: at.wrapping_add(node.step(!right)),
                    column: column as u32,
                    id: found as u32,
                };
                found += usize::from(first_turn != 0);
                leaves[slot as usize % BATCH] = at;
                walkers[active] =
                    Walker { slot, node: at.wrapping_add(node.step(right)), column: 0, id: 0 };
                active += usize::from(!node.is_leaf());
            }
        }
        self.detours.truncate(found);

        self.detour_leaves.resize(found, 0);
        self.walkers.clone_from(&self.detours);
        let (mut walkers, leaves) = (&mut self.walkers[..], &mut self.detour_leaves[..]);
        while !walkers.is_empty() {
            let mut kept = 0;
            for index in 0..walkers.len() {
                let walker = walkers[index];
                let (node, [own, donor]) =
                    (tree.node(walker.node)?, starts[walker.slot as usize % BATCH]);
                let start =
                    select_unpredictable(node.column() == walker.column as usize, donor, own);
                let step = node.step(tree.goes_right::<PLAIN>(node, values[start + node.column()]));
                leaves[walker.id as usize] = walker.node;
                walkers[kept] = Walker { node: walker.node.wrapping_add(step), ..walker };
                kept += usize::from(!node.is_leaf());
            }
            walkers = &mut walkers[..kept];
        }
        Ok(())
    }

    fn score(
        &mut self,
        tree: Tree,
        scoring: &Scoring,
        batch: &[[u32; 2]],
        extras: Extras,
        result: &mut Permuted,
    ) -> Result<()> {
        let groups = scoring.classes.max(1);
        for (detour, &leaf) in self.detours.iter().zip(&self.detour_leaves) {
            let row = batch[detour.slot as usize][0];
            let target = scoring.targets[row as usize];
            let (before, after) =
                (tree.node(self.leaves[detour.slot as usize])?.value(), tree.node(leaf)?.value());
            let rise = scoring.loss(target, after) - scoring.loss(target, before);
            let group = if groups > 1 { target as usize } else { 0 };
            self.sums[detour.column as usize * groups + group] += rise;
            if extras.local_importance && before != after {
                // By randomForest's definition, a change between two wrong votes counts too.
                let local = if scoring.classes > 0 && rise == 0.0 { 1.0 } else { rise };
                result.by_row.push((row, detour.column, local / extras.permutations as f64));
            }
        }
        Ok(())
    }
}

/// Pairs the rows by a uniform permutation, listed cycle by cycle so that each
/// donor is the next row to be read.
fn pair_up(rows: &mut [u32], rng: &mut Rng, pairs: &mut Vec<[u32; 2]>) {
    draw_to_front(rng, rows, rows.len());
    pairs.clear();
    let mut rest = &rows[..];
    while !rest.is_empty() {
        // In a uniform permutation, the length of a given item's cycle is uniform too.
        let (cycle, later) = rest.split_at(1 + below(rng, rest.len()));
        pairs.extend(cycle.windows(2).map(|pair| [pair[0], pair[1]]));
        pairs.push([cycle[cycle.len() - 1], cycle[0]]);
        rest = later;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rng::{stream, uniform, Purpose};
    use crate::tree::{Grower, Limits, RankedFrame, Variance};
    use crate::{Control, Frame};

    #[test]
    fn detours_equal_predicting_each_permuted_column_afresh() {
        let mut rng = stream(1, Purpose::Start, 0);
        let mut draw = || Some(uniform(&mut rng)).filter(|&u| u > 0.05).unwrap_or(f64::NAN);
        let columns: Vec<Vec<f64>> = (0..4).map(|_| (0..600).map(|_| draw()).collect()).collect();
        let targets: Vec<f64> =
            (0..600).map(|row| columns[0][row].max(0.3) * columns[1][row].min(0.9)).collect();
        let counts: Vec<u32> = (0..600).map(|row| row % 2).collect();
        let (frame, control) = (Frame::of(&columns), Control::new(1));
        let limits = Limits {
            columns_tried: 2,
            leaf_rows: 1,
            leaf_draws: 3,
            min_leaf: 1,
            max_leaves: None,
            min_decrease_share: 0.0,
        };
        let data = RankedFrame::new(&frame, &control).unwrap();
        let mut grower = Grower::new(Variance::regression(1.0), limits);
        let grown =
            grower.grow(&data, &[0, 1, 2, 3], &targets, &counts, &mut rng, &control).unwrap();
        let (tree, block) = (Tree::new(&grown.bytes), RowBlock::of(&frame, &control).unwrap());

        let scoring = Scoring { targets: &targets, classes: 0, per_unit: 1.0 };
        let extras = Extras { permutations: 1, ..Extras::default() };
        let mut permuter = Permuter::default();
        let measured = permuter.measure(tree, &block, &scoring, &counts, extras, &mut rng).unwrap();

        let error = |permuted: Option<usize>| {
            let squared = |&[row, donor]: &[u32; 2]| {
                let source = |column| if Some(column) == permuted { donor } else { row } as usize;
                let prediction =
                    tree.predict(|column| Some(columns[column][source(column)])).unwrap();
                (prediction - targets[row as usize]).powi(2)
            };
            permuter.pairs.iter().map(squared).sum::<f64>() / 300.0
        };
        assert_eq!(measured.columns, [0, 1, 2, 3]);
        for (column, rise) in measured.rises.iter().enumerate() {
            assert!((rise - (error(Some(column)) - error(None))).abs() < 1e-14);
        }
    }

    #[test]
    fn every_permutation_of_three_rows_is_equally_likely() {
        let mut rng = stream(2, Purpose::Start, 0);
        let mut seen = std::collections::BTreeMap::new();
        for _ in 0..60_000 {
            let mut pairs = Vec::new();
            pair_up(&mut [0, 1, 2], &mut rng, &mut pairs);
            pairs.sort_unstable();
            *seen.entry(pairs).or_insert(0) += 1;
        }
        assert_eq!(seen.len(), 6);
        assert!(seen.values().all(|count| (9600..10_400).contains(count)));
    }
}
