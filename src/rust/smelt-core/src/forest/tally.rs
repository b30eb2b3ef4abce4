//! Aggregating trees into votes or means, and their error tree by tree.
//!
//! Tallies add to what they are given, so a grown forest carries on its curve.

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, Zip};

use super::tiles::{Pass, Tiling};
use crate::simd::{extremes, greater, sum_pairs};
use crate::{math::unit_of, Control, Error, Result};

/// The classes that votes are judged against.
#[derive(Debug, Clone, Copy)]
pub struct Truth<'a> {
    /// Each row's zero-based class.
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

/// Trees between one search for decided rows and the next.
const DECISION_INTERVAL: usize = 4;

/// Whether no other class could draw level with the leader, given `remaining` votes.
fn is_decided(counts: &[u32], cutoff: &[f64], remaining: f64) -> bool {
    let classes = || counts.iter().map(|&count| f64::from(count)).zip(cutoff);
    let lead = classes().fold(0.0, |lead, (count, cutoff)| greater(count / cutoff, lead));
    classes().filter(|&(count, cutoff)| (count + remaining) / cutoff >= lead).count() == 1
}

/// Adds each tree's vote to `votes`, rows by classes.
pub fn tally_votes(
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
    control.fold(
        votes.axis_chunks_iter_mut(Axis(0), size).enumerate(),
        || tiling.tile(),
        |tile, (index, mut votes)| {
            let rows = index * size..index * size + votes.nrows();
            // A row's counts lie together here, and apart in R's matrix.
            let mut by_row = Array2::<u32>::zeros(votes.dim());
            for (mut counts, votes) in by_row.columns_mut().into_iter().zip(votes.columns()) {
                counts.zip_mut_with(&votes, |count, &vote| *count = vote as u32);
            }
            let counts = by_row.as_slice_mut().expect("a new array is contiguous");
            let mut standing = truth.map(|truth| {
                Standing::new(Truth { labels: &truth.labels[rows.clone()], ..truth }, counts)
            });
            let (mut errors, mut voted) = (ClassErrors::zeros(curve_len, classes), Vec::new());
            tiling.visit(tile, rows, control, |tree, rows, leaves| {
                // Apart from the branches below, these loads overlap.
                voted.clear();
                let vote = |&row: &u32| {
                    pass.trees[tree]
                        .node(leaves[row as usize])
                        .map_or(u32::MAX, |leaf| leaf.value() as u32)
                };
                voted.extend(rows.iter().map(vote));
                for (&row, &class) in rows.iter().zip(&voted) {
                    let class = class as usize;
                    let counts = &mut counts[row as usize * classes..][..classes];
                    *counts.get_mut(class).ok_or(Error::Damaged)? += 1;
                    if let Some(standing) = &mut standing {
                        standing.challenge(row as usize, class, counts);
                    }
                }
                let remaining = pass.trees.len() - 1 - tree;
                if let (Count::Winner(cutoff), true) =
                    (count, remaining <= tree && remaining.is_multiple_of(DECISION_INTERVAL))
                {
                    rows.retain(|&row| {
                        !is_decided(
                            &counts[row as usize * classes..][..classes],
                            cutoff,
                            remaining as f64,
                        )
                    });
                }
                if let Some(standing) = &standing {
                    for class in 0..classes {
                        errors.wrong[[tree, class]] =
                            f64::from(standing.judged[class] - standing.right[class]);
                        errors.judged[[tree, class]] = f64::from(standing.judged[class]);
                    }
                }
                Ok(())
            })?;
            for (mut votes, counts) in votes.columns_mut().into_iter().zip(by_row.columns()) {
                votes.zip_mut_with(&counts, |vote, &count| *vote = count.into());
            }
            Ok(errors)
        },
        |errors| {
            total.wrong += &errors.wrong;
            total.judged += &errors.judged;
        },
    )?;
    Ok(total)
}

/// Each row's number of votes, and its winner as [`Truth`] defines it, if it has a vote.
pub fn elect(votes: ArrayView2<f64>, cutoff: &[f64]) -> (Vec<f64>, Vec<Option<u32>>) {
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
    (times, winners)
}

const NO_VOTE: u32 = u32::MAX;

/// Each row's current winner, and the counts by true class that follow.
struct Standing<'a> {
    truth: Truth<'a>,
    /// [`NO_VOTE`] in a row that has none yet.
    winners: Vec<u32>,
    right: Vec<i32>,
    judged: Vec<i32>,
}

impl<'a> Standing<'a> {
    fn new(truth: Truth<'a>, counts: &[u32]) -> Self {
        let classes = truth.cutoff.len();
        let winners = vec![NO_VOTE; truth.labels.len()];
        let mut standing =
            Self { truth, winners, right: vec![0; classes], judged: vec![0; classes] };
        for (row, counts) in counts.chunks(classes).enumerate() {
            for class in (0..classes).filter(|&class| counts[class] > 0) {
                standing.challenge(row, class, counts);
            }
        }
        standing
    }

    /// Takes note that `class` has gained votes in `row`.
    #[inline(always)]
    fn challenge(&mut self, row: usize, class: usize, counts: &[u32]) {
        if self.winners[row] as usize != class {
            self.contest(row, class, counts);
        }
    }

    fn contest(&mut self, row: usize, class: usize, counts: &[u32]) {
        let (holder, label) = (self.winners[row] as usize, self.truth.labels[row] as usize);
        let score = |class: usize| f64::from(counts[class]) / self.truth.cutoff[class];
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

/// Folds each tree into the running `means`, which rest on `times` trees a row.
/// With a `truth`, returns the root mean squared error after each tree.
pub fn tally_means(
    pass: Pass,
    means: &mut [f64],
    times: &mut [f64],
    truth: Option<&[f64]>,
    control: &Control,
) -> Result<Vec<f64>> {
    let tiling = Tiling::new(pass, control)?;
    // Errors are summed by tile, so tiles must not follow the actual number of threads.
    let size = tiling.tile_rows(if truth.is_some() { 8 } else { control.threads() });
    let (low, high) = extremes(truth.unwrap_or_default());
    let unit = unit_of(high.max(-low));
    let per_unit = unit.recip();
    let mut total = vec![[0.0; 2]; if truth.is_some() { pass.trees.len() } else { 0 }];
    control.fold(
        means.chunks_mut(size).zip(times.chunks_mut(size)).enumerate(),
        || tiling.tile(),
        |tile, (index, (means, times))| {
            let rows = index * size..index * size + means.len();
            let truth = truth.map(|truth| &truth[rows.clone()]);
            let mut errors = vec![0.0; means.len()];
            let mut curve = Vec::new();
            tiling.visit(tile, rows, control, |tree, rows, leaves| {
                for row in rows.iter().map(|&row| row as usize) {
                    let value = pass.trees[tree].node(leaves[row])?.value();
                    times[row] += 1.0;
                    // A running mean cannot overflow, and is exact when trees agree.
                    let share = times[row].recip();
                    means[row] += value * share - means[row] * share;
                }
                if let Some(truth) = truth {
                    for (error, (mean, truth)) in errors.iter_mut().zip(means.iter().zip(truth)) {
                        *error = (mean * per_unit - truth * per_unit).powi(2);
                    }
                    let squares = sum_pairs(
                        &errors,
                        times,
                        |error, times| if times > 0.0 { error } else { 0.0 },
                    );
                    curve
                        .push([squares, times.iter().filter(|&&times| times > 0.0).count() as f64]);
                }
                Ok(())
            })?;
            Ok(curve)
        },
        |curve| {
            for (total, part) in total.iter_mut().zip(curve) {
                *total = [total[0] + part[0], total[1] + part[1]];
            }
        },
    )?;
    Ok(total.iter().map(|[squares, rows]| (squares / rows).sqrt() * unit).collect())
}
