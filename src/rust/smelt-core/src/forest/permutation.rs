//! Permutation importance of one tree.
//!
//! Each out-of-bag row has a donor, from one uniform permutation that serves every column.

use std::mem::take;

use super::concordance::{concordance_falls, RiskChange};
use super::loss::{Loss, Scoring};
use super::permutation_walker::{Divergence, PermutationWalker, BATCH};
use super::settings::Extras;
use crate::rank::Ranker;
use crate::rng::{below, draw_to_front, Rng};
use crate::tree::{CompiledTree, Packed, RowBlock, Tree};
use crate::Result;

/// The rises in one tree's error.
#[derive(Debug, Default)]
pub(super) struct Permuted {
    pub(super) columns: Vec<u32>,
    /// For each of `columns`: the rise in each class, then in all rows.
    pub(super) rises: Vec<f64>,
    /// Row, column and rise.
    pub(super) by_row: Vec<(u32, u32, f64)>,
}

/// What the tree says of a row as it is.
#[derive(Debug, Clone, Copy, Default)]
struct Unpermuted {
    target: f64,
    value: f64,
    loss: f64,
    group: usize,
}

#[derive(Debug, Default)]
pub(super) struct Permuter {
    /// Each out-of-bag row and its donor.
    pairs: Vec<[u32; 2]>,
    walker: PermutationWalker,
    /// Column by class; all zero between trees.
    sums: Vec<f64>,
    /// By row, the leaf of each that was last measured.
    pub(super) leaves: Vec<u32>,
    /// Under a loss that is no sum over rows: the pairs that are done, and their changes, which have
    /// leaves in place of ranks.
    done: u32,
    changes: Vec<RiskChange>,
}

impl Permuter {
    pub(super) fn measure(
        &mut self,
        compiled: &CompiledTree,
        block: &RowBlock,
        scoring: Scoring,
        rows: &[u32],
        extras: Extras,
        rng: &mut Rng,
    ) -> Result<Permuted> {
        let groups = scoring.loss.classes().max(1);
        let mut sizes = vec![0.0_f64; groups];
        for &row in rows {
            sizes[if groups > 1 { scoring.targets[row as usize] as usize } else { 0 }] += 1.0;
        }
        self.sums.resize(block.layout.frame.width() * groups, 0.0);
        self.leaves.resize(scoring.targets.len(), 0);
        let (mut result, mut rows) = (Permuted::default(), rows.to_vec());
        let (mut pairs, mut walker) = (take(&mut self.pairs), take(&mut self.walker));
        for _ in 0..extras.permutations {
            pair_up(&mut rows, rng, &mut pairs);
            let columns = (block.layout.frame.width(), |column| column);
            walker.walk(compiled, block, &pairs, columns, |batch, leaves, divergences| {
                self.score(compiled, scoring, (batch, leaves, divergences), extras, &mut result)
            })?;
            if matches!(scoring.loss, Loss::Discordance) {
                self.add_discordances(compiled.tree, scoring.targets, &pairs)?;
            }
        }
        (self.pairs, self.walker) = (pairs, walker);
        let mean = |sum: f64, size: f64| sum / size.max(1.0) / extras.permutations as f64;
        for (column, sums) in self.sums.chunks_mut(groups).enumerate() {
            if sums.iter().any(|&sum| sum != 0.0) {
                result.columns.push(column as u32);
                result.rises.extend(
                    sums.iter()
                        .zip(&sizes)
                        .take(scoring.loss.classes())
                        .map(|(&sum, &size)| mean(sum, size)),
                );
                result.rises.push(mean(sums.iter().sum(), rows.len() as f64));
                sums.fill(0.0);
            }
        }
        Ok(result)
    }

    /// Adds each column's fall in concordance, times the rows, as if it were a sum over them.
    fn add_discordances(&mut self, tree: Tree, targets: &[f64], pairs: &[[u32; 2]]) -> Result<()> {
        let risk = |node: &Packed| if node.is_leaf() { node.value() } else { f64::NAN };
        let risks = Vec::from_iter(tree.unpack()?.nodes.iter().map(risk));
        let mut ranker = Ranker::default();
        let last = ranker.rank(&risks);
        let rank_of = |leaf: u32| ranker.ranks[leaf as usize];
        let rows = pairs.iter().map(|&[row, _]| row as usize);
        let (targets, ranks): (Vec<_>, Vec<_>) =
            rows.map(|row| (targets[row], rank_of(self.leaves[row]))).unzip();
        self.changes.iter_mut().for_each(|change| change.rank = rank_of(change.rank));
        let falls = concordance_falls(&targets, (&ranks, last), &self.changes, self.sums.len());
        self.sums.iter_mut().zip(falls).for_each(|(sum, fall)| *sum += fall * pairs.len() as f64);
        self.done = 0;
        self.changes.clear();
        Ok(())
    }

    fn score(
        &mut self,
        tree: &CompiledTree,
        scoring: Scoring,
        (batch, leaves, divergences): (&[[u32; 2]], &[u32], &[Divergence]),
        extras: Extras,
        result: &mut Permuted,
    ) -> Result<()> {
        for (&[row, _], &leaf) in batch.iter().zip(leaves) {
            self.leaves[row as usize] = leaf;
        }
        if matches!(scoring.loss, Loss::Discordance) {
            self.changes.extend(divergences.iter().map(|&Divergence { slot, set, node }| {
                RiskChange { set, row: self.done + slot, rank: node }
            }));
            self.done += batch.len() as u32;
            return Ok(());
        }
        let (groups, sums) = (scoring.loss.classes().max(1), &mut self.sums[..]);
        let mut own = [Unpermuted::default(); BATCH];
        for ((own, &[row, _]), &leaf) in own.iter_mut().zip(batch).zip(leaves) {
            let (target, value) = (scoring.targets[row as usize], tree.leaf(leaf).value());
            let group = if groups > 1 { target as u32 as usize } else { 0 };
            *own = Unpermuted { target, value, loss: scoring.loss.of_row(target, value), group };
        }
        for divergence in divergences {
            let own = &own[divergence.slot as usize % BATCH];
            let rise =
                scoring.loss.of_row(own.target, tree.leaf(divergence.node).value()) - own.loss;
            sums[divergence.set as usize * groups + own.group] += rise;
        }
        for divergence in if extras.local_importance { divergences } else { &[] } {
            let (own, after) = (&own[divergence.slot as usize], tree.leaf(divergence.node).value());
            if after != own.value {
                let rise = scoring.loss.of_row(own.target, after) - own.loss;
                // By randomForest's definition, a change between two wrong votes counts too.
                let local = if scoring.loss.classes() > 0 && rise == 0.0 { 1.0 } else { rise };
                let row = batch[divergence.slot as usize][0];
                result.by_row.push((row, divergence.set, local / extras.permutations as f64));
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
    use crate::tree::{CompiledForest, Grow, Grower, Limits, RankedFrame, RowForm, Variance};
    use crate::{Control, Frame};

    #[test]
    fn paths_equal_predicting_each_permuted_column_afresh() {
        check_paths(|u| if u > 0.05 { u } else { f64::NAN });
        check_paths(|u| u);
        // Quantised keys cannot tell these values apart.
        check_paths(|u| 0.5 + u * 1e-7);
    }

    fn check_paths(shape: fn(f64) -> f64) {
        let mut rng = stream(1, Purpose::Start, 0);
        let mut draw = || shape(uniform(&mut rng));
        let columns: Vec<Vec<f64>> = (0..4).map(|_| (0..600).map(|_| draw()).collect()).collect();
        let targets: Vec<f64> =
            (0..600).map(|row| columns[0][row].max(0.3) * columns[1][row].min(0.9)).collect();
        let counts: Vec<u32> = (0..600).map(|row| row % 2).collect();
        let (frame, control) = (Frame::of(&columns), Control::new(1));
        let limits = Limits {
            columns_tried: 2,
            leaf_rows: 1,
            leaf_in_bag: 3,
            min_leaf: 1,
            max_leaves: None,
            max_depth: None,
            min_decrease_share: 0.0,
        };
        let data = RankedFrame::new(&frame, &control).unwrap();
        let mut grower = Grower::new(Variance::regression(1.0), limits);
        let grown =
            grower.grow(&data, &[0, 1, 2, 3], &targets, &counts, &mut rng, &control).unwrap();
        let (tree, block) =
            (Tree::new(&grown.bytes), RowBlock::of(&frame, RowForm::Keys, &control).unwrap());

        let scoring = Scoring { targets: &targets, loss: Loss::Squared { per_unit: 1.0 } };
        let extras = Extras { permutations: 1, ..Extras::default() };
        let mut permuter = Permuter::default();
        let measured = permuter
            .measure(
                &CompiledForest::new(&[tree], &block.layout, &control).unwrap().tree(0),
                &block,
                scoring,
                &Vec::from_iter((0..600).step_by(2)),
                extras,
                &mut rng,
            )
            .unwrap();

        let error = |permuted: Option<usize>| {
            let squared = |&[row, donor]: &[u32; 2]| {
                let source = |column| if Some(column) == permuted { donor } else { row } as usize;
                let prediction = tree
                    .unpack()
                    .unwrap()
                    .predict(|column| Some(columns[column][source(column)]))
                    .unwrap();
                (prediction - targets[row as usize]).powi(2)
            };
            permuter.pairs.iter().map(squared).sum::<f64>() / 300.0
        };
        assert_eq!(measured.columns, [0, 1, 2, 3]);
        for (column, rise) in measured.rises.iter().enumerate() {
            assert!((rise - (error(Some(column)) - error(None))).abs() < 1e-7 * error(None));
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
