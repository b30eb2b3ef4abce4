//! Aggregating trees into votes, and their error tree by tree.
//!
//! Votes add to what they are given, so a grown forest carries on its curve.

use std::hint::select_unpredictable;

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, Zip};

use super::pass::{Pass, Prediction, Tiling, Visit};
use crate::bits::filter_into;
use crate::simd::greater;
use crate::tree::{Packed, Tile, Tree};
use crate::{Control, Result};

/// The classes that votes are judged against.
#[derive(Debug, Clone, Copy)]
pub struct Truth<'a> {
    /// Each row's zero-based class. A row with NaN is not judged.
    pub labels: &'a [f64],
    /// The class with the most votes per cutoff wins; the first of equals.
    pub cutoff: &'a [f64],
}

/// Trees by true classes: the counts after each tree.
#[derive(Debug)]
pub struct ClassErrors {
    /// Rows whose winner is wrong.
    pub wrong: Array2<f64>,
    /// Rows with at least one vote.
    pub judged: Array2<f64>,
}

impl ClassErrors {
    fn zeros(trees: usize, classes: usize) -> Self {
        Self { wrong: Array2::zeros((trees, classes)), judged: Array2::zeros((trees, classes)) }
    }
}

/// What votes are counted for.
#[derive(Debug, Clone, Copy)]
pub enum Count<'a> {
    /// The votes themselves.
    Votes,
    /// The votes, and the errors after each tree.
    Errors(Truth<'a>),
    /// Only the winner under these cutoffs. A row's count stops once that is certain.
    Winner(&'a [f64]),
}

/// The class of a leaf, or more than any for a mixed one.
#[inline(always)]
fn pure_class(leaf: Packed) -> usize {
    // The sum leaves a small whole number in its low bits, which is faster than a cast.
    let class = (leaf.value() + (1_u64 << 52) as f64).to_bits() as u32;
    select_unpredictable(leaf.has_entries(), u32::MAX, class) as usize
}

/// Adds the vote of each row's leaf to its `counts`, of which each row has one for each of
/// `classes`.
#[inline(never)]
fn add_votes(tree: Tree, rows: &[u32], leaves: &[u32], counts: &mut [f64], classes: usize) {
    for row in rows.iter().map(|&row| row as usize) {
        let leaf = tree.node(leaves[row]).unwrap_or(Packed::TRAP);
        if pure_class(leaf) < classes {
            counts[row * classes + pure_class(leaf)] += 1.0;
        } else {
            Prediction::Shares(classes)
                .each(tree, leaf, |class, share| counts[row * classes + class] += share);
        }
    }
}

/// Trees between one search for decided rows and the next.
const DECISION_INTERVAL: usize = 8;

/// Whether no other class could draw level with the leader, given `remaining` votes. `worth` is one
/// over each cutoff.
#[inline(always)]
fn is_decided(counts: &[f64], worth: &[f64], remaining: f64) -> bool {
    let classes = || counts.iter().zip(worth);
    let lead =
        classes().fold(0.0, |lead, (count, worth)| greater(count * worth, lead)) * (1.0 - 1e-9);
    classes().filter(|&(count, worth)| (count + remaining) * worth >= lead).count() == 1
}

/// Adds each tree's vote to `votes`, rows by classes. A mixed leaf splits its vote by its shares.
pub fn aggregate_votes(
    pass: Pass,
    mut votes: ArrayViewMut2<f64>,
    count: Count,
    control: &Control,
) -> Result<ClassErrors> {
    let truth = if let Count::Errors(truth) = count { Some(truth) } else { None };
    let tiling = Tiling::new(pass, control)?;
    let (size, classes) = (tiling.tile_rows(control.threads()), votes.ncols());
    let curve_len = if truth.is_some() { pass.trees.len() } else { 0 };
    let mut total = ClassErrors::zeros(curve_len, classes);
    let worth = if let Count::Winner(cutoff) = count { cutoff } else { &[] };
    let worth = Vec::from_iter(worth.iter().map(|cutoff| cutoff.recip()));
    let work = |tile: &mut _, (index, mut votes): (usize, ArrayViewMut2<f64>)| {
        let rows = index * size..index * size + votes.nrows();
        // A row's counts lie together here, and apart in R's matrix.
        let mut by_row = Array2::zeros(votes.dim());
        by_row.assign(&votes);
        let counts = by_row.as_slice_mut().expect("a new array is contiguous");
        let mut running = truth.map(|truth| {
            RunningErrors::new(Truth { labels: &truth.labels[rows.clone()], ..truth }, counts)
        });
        let mut errors = ClassErrors::zeros(curve_len, classes);
        let mut chosen = Vec::new();
        tiling.visit(tile, rows, control, |Visit { tree: index, rows, leaves, divided }| {
            let tree = pass.trees[index];
            let leaf_of = |row: u32| tree.node(leaves[row as usize]).unwrap_or(Packed::TRAP);
            add_votes(tree, rows, leaves, counts, classes);
            if let Some(running) = &mut running {
                let is_challenge =
                    |&row: &u32| pure_class(leaf_of(row)) != running.winners[row as usize] as usize;
                filter_into(rows, is_challenge, |place| rows[place], &mut chosen);
                for &row in &chosen {
                    let counts = &counts[row as usize * classes..][..classes];
                    Prediction::Shares(classes).each(tree, leaf_of(row), |class, _| {
                        running.challenge(row as usize, class, counts)
                    });
                }
            }
            divided.each(|row, reached| {
                let counts = &mut counts[row * classes..][..classes];
                for reach in reached {
                    let add = |class: usize, share: f64| counts[class] += reach.weight * share;
                    Prediction::Shares(classes).each(tree, tree.node(reach.leaf)?, add);
                }
                if let Some(running) = &mut running {
                    (0..classes).for_each(|class| running.challenge(row, class, counts));
                }
                Ok(())
            })?;
            let remaining = pass.trees.len() - 1 - index;
            if !worth.is_empty() && remaining < index && remaining.is_multiple_of(DECISION_INTERVAL)
            {
                let is_open = |&row: &u32| {
                    !is_decided(
                        &counts[row as usize * classes..][..classes],
                        &worth,
                        remaining as f64,
                    )
                };
                filter_into(rows, is_open, |place| rows[place], &mut chosen);
                std::mem::swap(rows, &mut chosen);
            }
            if let Some(running) = &running {
                for class in 0..classes {
                    errors.wrong[[index, class]] =
                        f64::from(running.judged[class] - running.right[class]);
                    errors.judged[[index, class]] = f64::from(running.judged[class]);
                }
            }
            Ok(())
        })?;
        votes.assign(&by_row);
        Ok(errors)
    };
    let tiles = votes.axis_chunks_iter_mut(Axis(0), size).enumerate();
    control.fold(tiles, Tile::default, work, |errors| {
        total.wrong += &errors.wrong;
        total.judged += &errors.judged;
    })?;
    Ok(total)
}

/// Each row's number of votes, and its winner as [`Truth`] defines it, if it has a vote.
pub fn majority_vote(votes: ArrayView2<f64>, cutoff: &[f64]) -> (Vec<f64>, Vec<Option<u32>>) {
    let [mut times, mut leads, mut winners] = [(); 3].map(|()| vec![0.0; votes.nrows()]);
    for (class, (votes, cutoff)) in votes.columns().into_iter().zip(cutoff).enumerate() {
        Zip::from(&votes).and(&mut times).and(&mut leads).and(&mut winners).for_each(
            |vote, times, lead, winner| {
                let score = vote / cutoff;
                *times += vote;
                *winner = if score > *lead { class as f64 } else { *winner };
                *lead = greater(score, *lead);
            },
        );
    }
    let winners = winners
        .iter()
        .zip(&times)
        .map(|(&class, &times)| (times > 0.0).then_some(class as u32))
        .collect();
    (times.into_iter().map(f64::round).collect(), winners)
}

const NO_VOTE: u32 = u32::MAX - 1;

/// Each row's current winner, and the counts by true class that follow.
struct RunningErrors<'a> {
    truth: Truth<'a>,
    /// [`NO_VOTE`] in a row that has none yet.
    winners: Vec<u32>,
    right: Vec<i32>,
    judged: Vec<i32>,
}

impl<'a> RunningErrors<'a> {
    fn new(truth: Truth<'a>, counts: &[f64]) -> Self {
        let classes = truth.cutoff.len();
        let winners = vec![NO_VOTE; truth.labels.len()];
        let mut running =
            Self { truth, winners, right: vec![0; classes], judged: vec![0; classes] };
        for (row, counts) in counts.chunks(classes).enumerate() {
            for class in (0..classes).filter(|&class| counts[class] > 0.0) {
                running.challenge(row, class, counts);
            }
        }
        running
    }

    /// Takes note that `class` has gained votes in `row`.
    #[inline(always)]
    fn challenge(&mut self, row: usize, class: usize, counts: &[f64]) {
        if self.winners[row] as usize != class && !self.truth.labels[row].is_nan() {
            self.contest(row, class, counts);
        }
    }

    fn contest(&mut self, row: usize, class: usize, counts: &[f64]) {
        let (holder, label) = (self.winners[row] as usize, self.truth.labels[row] as usize);
        let score = |class: usize| counts[class] / self.truth.cutoff[class];
        let is_first = self.winners[row] == NO_VOTE;
        if is_first
            || score(class) > score(holder)
            || (score(class) == score(holder) && class < holder)
        {
            self.winners[row] = class as u32;
            self.judged[label] += i32::from(is_first);
            self.right[label] += i32::from(class == label) - i32::from(holder == label);
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn the_most_votes_per_cutoff_win_and_the_first_of_equals() {
        let votes = array![[1.5, 1.5], [2.0, 1.0], [0.0, 0.0]];
        assert_eq!(
            majority_vote(votes.view(), &[0.5, 0.5]),
            (vec![3.0, 3.0, 0.0], vec![Some(0), Some(0), None])
        );
        assert_eq!(majority_vote(votes.view(), &[0.9, 0.1]).1, [Some(1), Some(1), None]);
    }

    #[test]
    fn a_row_is_decided_once_no_class_can_draw_level() {
        assert!(is_decided(&[6.0, 1.0], &[2.0, 2.0], 4.0));
        assert!(!is_decided(&[5.0, 1.0], &[2.0, 2.0], 4.0));
    }
}
