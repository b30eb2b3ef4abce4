//! Growing one tree.

use std::collections::VecDeque;
use std::hint::select_unpredictable;
use std::ops::Range;

use super::criterion::{Criterion, Sample};
use super::draft::{finish, Draft};
use super::ranks::{with_codes, RankedFrame};
use super::search::{best_in_parallel, Ordering, Searcher, Split};
use crate::rng::{draw_to_front, Rng};
use crate::sort::{keyed, unkeyed};
use crate::{Control, Result};

/// A search of fewer cells than this is not worth sharing among threads.
const SHARED_CELLS: usize = 100_000;

/// When a tree stops growing. The root is split whatever its size.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// Columns drawn at each node.
    pub columns_tried: usize,
    /// A node with at most this many distinct rows is a leaf.
    pub leaf_rows: usize,
    /// A node with at most this many draws is a leaf.
    pub leaf_draws: usize,
    /// No split leaves fewer distinct rows than this on a side.
    pub min_leaf: usize,
    /// The most leaves, reached breadth-first.
    pub max_leaves: Option<usize>,
    /// The most splits on a path.
    pub max_depth: Option<usize>,
    /// A split must remove at least this share of the root's impurity.
    pub min_decrease_share: f64,
}

pub(crate) struct GrownTree {
    pub(crate) bytes: Vec<u8>,
    pub(crate) nodes: usize,
    /// The column and the decrease in impurity of every split.
    pub(crate) decreases: Vec<(u32, f64)>,
}

struct Task {
    node: usize,
    samples: Range<usize>,
    draws: u32,
    depth: usize,
}

/// Grows trees one after another, reusing its buffers.
pub(crate) struct Grower<C> {
    criterion: C,
    limits: Limits,
    searcher: Searcher,
    helper_criterion: Option<fn() -> C>,
    samples: Vec<Sample>,
    spare: Vec<Sample>,
    columns: Vec<u32>,
    is_left_level: Vec<bool>,
    drafts: Vec<Draft>,
}

impl<C: Criterion> Grower<C> {
    pub(crate) fn new(criterion: C, limits: Limits) -> Self {
        Self {
            criterion,
            limits,
            searcher: Searcher::new(),
            helper_criterion: None,
            samples: Vec::new(),
            spare: Vec::new(),
            columns: Vec::new(),
            is_left_level: Vec::new(),
            drafts: Vec::new(),
        }
    }

    /// Shares each large node's columns among the threads, for trees that must grow in turn.
    pub(crate) fn in_parallel(criterion: fn() -> C, limits: Limits) -> Self {
        Self { helper_criterion: Some(criterion), ..Self::new(criterion(), limits) }
    }

    /// Grows a tree on `columns`, from the rows that `counts` draws; at least one must be.
    pub(crate) fn grow(
        &mut self,
        data: &RankedFrame,
        columns: &[u32],
        targets: &[f64],
        counts: &[u32],
        rng: &mut Rng,
        control: &Control,
    ) -> Result<GrownTree> {
        self.start(columns, targets, counts);
        let mut tasks = VecDeque::from([Task {
            node: 0,
            samples: 0..self.samples.len(),
            draws: counts.iter().sum(),
            depth: 0,
        }]);
        let mut decreases = Vec::new();
        let mut min_decrease = 0.0;
        // Depth-first order keeps a node's rows in cache; only a leaf limit needs breadth-first.
        let breadth_first = self.limits.max_leaves.is_some();
        while let Some(task) = if breadth_first { tasks.pop_front() } else { tasks.pop_back() } {
            control.check()?;
            let has_room = self.limits.max_leaves.is_none_or(|most| decreases.len() + 1 < most)
                && self.limits.max_depth != Some(task.depth);
            let found = if has_room { self.search(data, &task, rng, control)? } else { None };
            if found.is_some() && task.node == 0 && self.limits.min_decrease_share > 0.0 {
                min_decrease = self.limits.min_decrease_share
                    * self.criterion.decrease(self.criterion.impurity());
            }
            match found.filter(|&(_, decrease)| decrease >= min_decrease) {
                Some((split, decrease)) => {
                    let (Split::Keys { ordering: Ordering { column, .. }, .. }
                    | Split::Levels { column, .. }) = split;
                    decreases.push((column, decrease));
                    tasks.extend(self.divide(data, &task, split));
                }
                None => {
                    let value = self.criterion.predict(&self.samples[task.samples], rng);
                    self.drafts[task.node] = Draft::Leaf { value, draws: task.draws };
                }
            }
        }
        Ok(GrownTree {
            bytes: finish(&mut self.drafts, data.frame),
            nodes: self.drafts.len(),
            decreases,
        })
    }

    fn start(&mut self, columns: &[u32], targets: &[f64], counts: &[u32]) {
        self.samples.resize(counts.len(), Sample::default());
        let mut kept = 0;
        for (row, (&count, &target)) in counts.iter().zip(targets).enumerate() {
            self.samples[kept] = Sample { row: row as u32, count, target };
            kept += usize::from(count > 0);
        }
        self.samples.truncate(kept);
        self.spare.resize(kept, Sample::default());
        columns.clone_into(&mut self.columns);
        self.drafts.clear();
        self.drafts.push(Draft::PENDING);
    }

    /// The node's best split and its decrease in impurity, unless it is a leaf.
    fn search(
        &mut self,
        data: &RankedFrame,
        task: &Task,
        rng: &mut Rng,
        control: &Control,
    ) -> Result<Option<(Split, f64)>> {
        let (limits, samples) = (&self.limits, &self.samples[task.samples.clone()]);
        let is_root = task.node == 0;
        let is_small =
            samples.len() <= limits.leaf_rows || task.draws as usize <= limits.leaf_draws;
        if (is_small && !is_root)
            || samples.len() / 2 < limits.min_leaf
            || !self.criterion.enter(samples, limits.min_leaf)
        {
            return Ok(None);
        }
        let mut untried = &mut self.columns[..];
        loop {
            let tried = limits.columns_tried.min(untried.len());
            draw_to_front(rng, untried, tried);
            let drawn = &untried[..tried];
            let best = match self.helper_criterion {
                Some(criterion) if tried * samples.len() >= SHARED_CELLS => {
                    best_in_parallel(data, drawn, samples, limits.min_leaf, criterion, control)?
                }
                _ => self.searcher.best(data, drawn, samples, &mut self.criterion),
            };
            if let Some((split, gain)) = best {
                return Ok(Some((split, self.criterion.decrease(gain))));
            }
            untried = &mut untried[tried..];
            // Only the root draws again: an unlucky draw there would waste the whole tree.
            if !is_root || untried.is_empty() {
                return Ok(None);
            }
        }
    }

    /// Records the split, and partitions the node's samples between two new nodes.
    fn divide(&mut self, data: &RankedFrame, task: &Task, split: Split) -> [Task; 2] {
        let left = self.drafts.len() as u32;
        let samples = &mut self.samples[task.samples.clone()];
        let (draft, (left_len, left_draws)) = match split {
            Split::Keys { ordering, key } => {
                divide_keys(data, ordering, key, samples, &mut self.spare, task.draws, left)
            }
            Split::Levels { column, codes } => {
                let ranked = &data.columns[column as usize];
                let marks = &mut self.is_left_level;
                marks.resize(marks.len().max(ranked.max_code as usize + 1), false);
                codes.iter().for_each(|&code| marks[code as usize] = true);
                let sizes = with_codes!(data.lookup(column, samples.len()), |code| {
                    partition(samples, &mut self.spare, |row| marks[code(row) as usize])
                });
                codes.iter().for_each(|&code| marks[code as usize] = false);
                (Draft::Levels { column, codes, left }, sizes)
            }
        };
        self.drafts[task.node] = draft;
        self.drafts.extend([Draft::PENDING, Draft::PENDING]);
        let (middle, depth) = (task.samples.start + left_len, task.depth + 1);
        [
            Task {
                node: left as usize,
                samples: task.samples.start..middle,
                draws: left_draws,
                depth,
            },
            Task {
                node: left as usize + 1,
                samples: middle..task.samples.end,
                draws: task.draws - left_draws,
                depth,
            },
        ]
    }
}

fn divide_keys(
    data: &RankedFrame,
    ordering: Ordering,
    last_left_key: u32,
    samples: &mut [Sample],
    spare: &mut [Sample],
    draws: u32,
    left: u32,
) -> (Draft, (usize, u32)) {
    let (column, ranked) = (ordering.column, &data.columns[ordering.column as usize]);
    let (mut below, mut above, mut any_missing) = (0, u64::MAX, false);
    let (left_len, left_draws) =
        with_codes!(data.lookup(column, samples.len()), |rank_of| partition(
            samples,
            spare,
            |row| {
                let rank = rank_of(row);
                let (is_left, entry) =
                    (ordering.key(rank) <= last_left_key, keyed(ordering.key(rank), row as usize));
                below = below.max(select_unpredictable(is_left, entry, 0));
                above = above.min(select_unpredictable(is_left, u64::MAX, entry));
                any_missing |= rank == 0;
                is_left
            }
        ));
    let ((below_key, below_row), (above_key, above_row)) = (unkeyed(below), unkeyed(above));
    if below_key == 0 {
        // Only missing values went left, and the stored rule has them on the right.
        samples.rotate_left(left_len);
        return (
            Draft::Missingness { column, left },
            (samples.len() - left_len, draws - left_draws),
        );
    }
    let draft = if above_key > ranked.max_code {
        Draft::Missingness { column, left }
    } else {
        let missing_right =
            if any_missing { ordering.missing_key > 0 } else { draws - left_draws > left_draws };
        Draft::Between { column, rows: [below_row as u32, above_row as u32], missing_right, left }
    };
    (draft, (left_len, left_draws))
}

/// A stable partition without branches. Returns the left side's length and draws.
#[inline(always)]
fn partition(
    samples: &mut [Sample],
    spare: &mut [Sample],
    mut is_left: impl FnMut(u32) -> bool,
) -> (usize, u32) {
    let (mut lefts, mut left_draws) = (0, 0);
    for index in 0..samples.len() {
        let sample = samples[index];
        let goes_left = is_left(sample.row);
        samples[lefts] = sample;
        spare[index - lefts] = sample;
        lefts += usize::from(goes_left);
        left_draws += sample.count * u32::from(goes_left);
    }
    let rights = samples.len() - lefts;
    samples[lefts..].copy_from_slice(&spare[..rights]);
    (lefts, left_draws)
}
