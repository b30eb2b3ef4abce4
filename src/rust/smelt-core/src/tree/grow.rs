//! Growing one tree.

use std::collections::VecDeque;
use std::ops::Range;

use super::criterion::{Criterion, Sample};
use super::draft::Draft;
use super::keys::Ordering;
use super::partition::Division;
use super::ranks::RankedFrame;
use super::search::{best_in_parallel, Searcher, Split};
use crate::rng::{draw_to_front, Rng};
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
    node: u32,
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
    /// The samples of the nodes at even depths, and at odd ones.
    samples: [Vec<Sample>; 2],
    columns: Vec<u32>,
    is_left_level: Vec<bool>,
    draft: Draft,
}

impl<C: Criterion> Grower<C> {
    pub(crate) fn new(criterion: C, limits: Limits) -> Self {
        Self {
            criterion,
            limits,
            searcher: Searcher::new(),
            helper_criterion: None,
            samples: Default::default(),
            columns: Vec::new(),
            is_left_level: Vec::new(),
            draft: Draft::default(),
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
            samples: 0..self.samples[0].len(),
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
                    let [left, right] = self.divide(data, &task, split);
                    tasks.push_back(left);
                    tasks.push_back(right);
                }
                None => {
                    let samples = &self.samples[task.depth % 2][task.samples];
                    let value = self.criterion.predict(samples, rng);
                    self.draft.set_leaf(task.node, value, task.draws);
                }
            }
        }
        self.draft.look_up_thresholds(data.frame);
        Ok(GrownTree { bytes: self.draft.encode(), nodes: self.draft.len(), decreases })
    }

    fn start(&mut self, columns: &[u32], targets: &[f64], counts: &[u32]) {
        let [samples, spare] = &mut self.samples;
        samples.resize(counts.len(), Sample::default());
        let mut kept = 0;
        for (row, (&count, &target)) in counts.iter().zip(targets).enumerate() {
            samples[kept] = self.criterion.sample(row as u32, count, target);
            kept += usize::from(count > 0);
        }
        samples.truncate(kept);
        spare.resize(kept, Sample::default());
        columns.clone_into(&mut self.columns);
        self.draft.restart();
    }

    /// The node's best split and its decrease in impurity, unless it is a leaf.
    fn search(
        &mut self,
        data: &RankedFrame,
        task: &Task,
        rng: &mut Rng,
        control: &Control,
    ) -> Result<Option<(Split, f64)>> {
        let (limits, samples) = (&self.limits, &self.samples[task.depth % 2][task.samples.clone()]);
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
        let left = self.draft.len() as u32;
        let [even, odd] = self.samples.each_mut().map(|all| &mut all[task.samples.clone()]);
        let (samples, out) = if task.depth.is_multiple_of(2) { (even, odd) } else { (odd, even) };
        let division = Division {
            data,
            samples,
            out,
            draws: task.draws,
            draft: &mut self.draft,
            node: task.node,
        };
        let share = match split {
            Split::Keys { ordering, key } => division.by_key(ordering, key),
            Split::Levels { column, codes } => {
                division.by_levels(column, codes, &mut self.is_left_level)
            }
        };

        let (middle, depth) = (task.samples.start + share.samples, task.depth + 1);
        [
            Task { node: left, samples: task.samples.start..middle, draws: share.draws, depth },
            Task {
                node: left + 1,
                samples: middle..task.samples.end,
                draws: task.draws - share.draws,
                depth,
            },
        ]
    }
}
