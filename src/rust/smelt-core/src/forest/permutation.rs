//! Permutation importance of one tree.
//!
//! Each out-of-bag row has a donor, from one uniform permutation that serves
//! every column. The row descends once. Where its donor's value would turn the
//! other way, a detour starts, and only detours are followed further.

use std::hint::select_unpredictable;

use super::fit::Extras;
use crate::memory::prefetch;
use crate::rng::{below, draw_to_front, Rng};
use crate::tree::{walk, with_route, Course, Route, RowBlock, Tree, Urgency, Walker};
use crate::Result;

/// Rows that descend together.
const BATCH: usize = 64;

/// Rows of the next batch that are loaded while this one descends two levels.
const ROWS_A_PASS: usize = 6;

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
#[repr(C, align(32))]
struct Detour {
    /// Where the row and its donor start.
    starts: [usize; 2],
    node: u32,
    column: u32,
    /// Its [`Turn`].
    id: usize,
}

impl Walker for Detour {
    #[inline(always)]
    fn node(self) -> u32 {
        self.node
    }

    #[inline(always)]
    fn advance<R: Route>(&mut self, route: R) {
        let (fork, [own, donor]) = (route.fork(self.node), self.starts);
        let start = select_unpredictable(R::column(fork) == self.column as usize, donor, own);
        self.node = route.next(self.node, fork, start);
    }
}

/// A place where a donor's value leads elsewhere.
#[derive(Debug, Clone, Copy, Default)]
struct Turn {
    slot: u32,
    column: u32,
    /// The other child at first, and in the end the leaf below it.
    node: u32,
}

/// What the tree says of a row as it is.
#[derive(Debug, Clone, Copy, Default)]
struct Outcome {
    target: f64,
    value: f64,
    loss: f64,
    group: usize,
}

#[derive(Debug, Default)]
pub(super) struct Permuter {
    /// Each out-of-bag row and its donor.
    pairs: Vec<[u32; 2]>,
    turns: Vec<Turn>,
    detours: Vec<Detour>,
    /// For each row of the batch, a bit for each column that has left its path.
    diverted: Vec<u64>,
    leaves: Vec<u32>,
    /// Column by class; all zero between trees.
    sums: Vec<f64>,
}

impl Permuter {
    pub(super) fn measure(
        &mut self,
        course: &Course,
        block: &RowBlock,
        scoring: &Scoring,
        counts: &[u32],
        extras: Extras,
        rng: &mut Rng,
    ) -> Result<Permuted> {
        let (mut rows, mut kept) = (vec![0; counts.len()], 0);
        for (row, &count) in counts.iter().enumerate() {
            rows[kept] = row as u32;
            kept += usize::from(count == 0);
        }
        rows.truncate(kept);
        let groups = scoring.classes.max(1);
        let mut sizes = vec![0.0_f64; groups];
        for &row in &rows {
            sizes[if groups > 1 { scoring.targets[row as usize] as usize } else { 0 }] += 1.0;
        }
        self.sums.resize(block.frame.width() * groups, 0.0);
        let mut result = Permuted::default();
        let mut pairs = std::mem::take(&mut self.pairs);
        for _ in 0..extras.permutations {
            pair_up(&mut rows, rng, &mut pairs);
            for (index, batch) in pairs.chunks(BATCH).enumerate() {
                let upcoming =
                    pairs.iter().skip((index + 1) * BATCH).take(BATCH).map(|pair| pair[1]);
                with_route!(course, block, |route| {
                    batch.iter().for_each(|&[row, _]| prefetch(scoring.targets, row as usize));
                    self.find_turns(route, block.frame.width(), batch, upcoming);
                    self.leaves.iter().for_each(|&leaf| course.tree.prefetch(leaf));
                    walk(route, course.tree.capacity(), &mut self.detours, |detour| {
                        self.turns[detour.id].node = detour.node
                    })?;
                });
                self.score(course.tree, scoring, batch, extras, &mut result)?;
            }
        }
        self.pairs = pairs;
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

    /// Finds the leaf of every row of the batch, and starts a detour at the first turn
    /// of each column on its way. Meanwhile it loads the `upcoming` rows, a few at a time.
    #[inline(never)]
    fn find_turns<R: Route>(
        &mut self,
        route: R,
        width: usize,
        batch: &[[u32; 2]],
        mut upcoming: impl Iterator<Item = u32>,
    ) {
        let mut starts = [[0; 2]; BATCH];
        for (start, pair) in starts.iter_mut().zip(batch) {
            *start = [pair[0] as usize * width, pair[1] as usize * width];
        }
        let mut places: [[u32; 2]; BATCH] = std::array::from_fn(|slot| [slot as u32, 0]);
        self.leaves.resize(BATCH, 0);
        let (mut active, mut found) = (batch.len(), 0);
        while active > 0 {
            for row in upcoming.by_ref().take(ROWS_A_PASS) {
                route.load_row(row as usize * width, Urgency::Soon);
            }
            self.turns.resize(self.turns.len().max(found + 2 * BATCH), Turn::default());
            let turns = self.turns[found..].first_chunk_mut().expect("there is room");
            found += descend_two_levels(route, &starts, &mut places[..active], turns);
            for index in 0..std::mem::take(&mut active) {
                let [slot, at] = places[index];
                self.leaves[slot as usize] = at;
                places[active % BATCH] = [slot, at];
                active += usize::from(!R::is_leaf(route.fork(at)));
            }
        }

        let words = width.div_ceil(64);
        self.diverted.resize(BATCH * words, 0);
        let mut firsts = 0;
        for index in 0..found {
            let turn = self.turns[index];
            let seen = &mut self.diverted[turn.slot as usize * words + turn.column as usize / 64];
            let bit = 1 << (turn.column % 64);
            self.turns[firsts] = turn;
            firsts += usize::from(*seen & bit == 0);
            *seen |= bit;
        }
        self.diverted.fill(0);
        self.detours.clear();
        self.detours.extend(self.turns[..firsts].iter().enumerate().map(
            |(id, &Turn { slot, column, node })| Detour {
                starts: starts[slot as usize % BATCH],
                node,
                column,
                id,
            },
        ));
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
        let mut own = [Outcome::default(); BATCH];
        for ((own, &[row, _]), &leaf) in own.iter_mut().zip(batch).zip(&self.leaves) {
            let (target, value) = (scoring.targets[row as usize], tree.node(leaf)?.value());
            let group = if groups > 1 { target as usize } else { 0 };
            *own = Outcome { target, value, loss: scoring.loss(target, value), group };
        }
        let turns = &self.turns[..self.detours.len()];
        for turn in turns {
            let own = &own[turn.slot as usize % BATCH];
            let rise = scoring.loss(own.target, tree.node(turn.node)?.value()) - own.loss;
            self.sums[turn.column as usize * groups + own.group] += rise;
        }
        for turn in if extras.local_importance { turns } else { &[] } {
            let (own, after) = (&own[turn.slot as usize], tree.node(turn.node)?.value());
            if after != own.value {
                let rise = scoring.loss(own.target, after) - own.loss;
                // By randomForest's definition, a change between two wrong votes counts too.
                let local = if scoring.classes > 0 && rise == 0.0 { 1.0 } else { rise };
                let row = batch[turn.slot as usize][0];
                result.by_row.push((row, turn.column, local / extras.permutations as f64));
            }
        }
        Ok(())
    }
}

/// Moves each row down from its slot and node in `places`, and returns how many turns it met.
#[inline(never)]
fn descend_two_levels<R: Route>(
    route: R,
    starts: &[[usize; 2]; BATCH],
    places: &mut [[u32; 2]],
    turns: &mut [Turn; 2 * BATCH],
) -> usize {
    let mut found = 0;
    for [slot, at] in places {
        let [own, donor] = starts[*slot as usize % BATCH];
        for _ in 0..2 {
            let fork = route.fork(*at);
            let (next, other) = (route.next(*at, fork, own), route.next(*at, fork, donor));
            turns[found % (2 * BATCH)] =
                Turn { slot: *slot, column: R::column(fork) as u32, node: other };
            found += usize::from(next != other);
            *at = next;
        }
    }
    found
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
        check_detours(|u| if u > 0.05 { u } else { f64::NAN });
        check_detours(|u| u);
        // Rough keys cannot tell these values apart.
        check_detours(|u| 0.5 + u * 1e-7);
    }

    fn check_detours(shape: fn(f64) -> f64) {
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
            leaf_draws: 3,
            min_leaf: 1,
            max_leaves: None,
            max_depth: None,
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
        let measured = permuter
            .measure(&Course::new(tree, block.form, 4), &block, &scoring, &counts, extras, &mut rng)
            .unwrap();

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
