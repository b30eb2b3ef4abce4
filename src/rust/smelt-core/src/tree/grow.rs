//! Growing one tree.

use std::collections::VecDeque;
use std::hint::select_unpredictable;
use std::ops::Range;

use super::partition::Division;
use super::search::criterion::Criterion;
use super::search::encoding::Encodings;
use super::search::keys::Ordering;
use super::search::monotone::{Bounds, Direction};
use super::search::ranks::{ColumnKind, RankedFrame};
use super::search::sample::Sample;
use super::search::searcher::{best_in_parallel, Search, Searcher, Split};
use super::storage::draft::Draft;
use super::storage::node::Entry;
use crate::bits::filter_into;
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
    bounds: Bounds,
}

/// A [`Grower`] of any criterion.
pub(crate) trait Grow {
    /// Grows a tree on `columns`, from the rows that `counts` draws; at least one must be.
    fn grow(
        &mut self,
        data: &RankedFrame,
        columns: &[u32],
        targets: &[f64],
        counts: &[u32],
        rng: &mut Rng,
        control: &Control,
    ) -> Result<GrownTree>;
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
    /// Empty without monotone constraints.
    directions: Vec<Direction>,
    encodings: Encodings,
    /// Where the draft holds each column's encoding.
    tables: Vec<Option<u32>>,
    entries: Vec<Entry>,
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
            directions: Vec::new(),
            encodings: Encodings::default(),
            tables: Vec::new(),
            entries: Vec::new(),
            draft: Draft::default(),
        }
    }

    /// Shares each large node's columns among the threads, for trees that must grow in turn.
    pub(crate) fn in_parallel(criterion: fn() -> C, limits: Limits) -> Self {
        Self { helper_criterion: Some(criterion), ..Self::new(criterion(), limits) }
    }

    /// Makes predictions follow each column in its direction.
    pub(crate) fn constrained(self, directions: &[Direction]) -> Self {
        Self { directions: directions.to_vec(), ..self }
    }
}

impl<C: Criterion> Grow for Grower<C> {
    fn grow(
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
            bounds: Bounds::NONE,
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
                    decreases.push((split.column(), decrease));
                    let [left, right] = self.divide(data, &task, split);
                    tasks.push_back(left);
                    tasks.push_back(right);
                }
                None => self.add_leaf(task, rng),
            }
        }
        self.draft.look_up_thresholds(data.frame);
        Ok(GrownTree { bytes: self.draft.encode()?, nodes: self.draft.len(), decreases })
    }
}

impl<C: Criterion> Grower<C> {
    #[inline]
    fn add_leaf(&mut self, task: Task, rng: &mut Rng) {
        let samples = &self.samples[task.depth % 2][task.samples];
        let mean = if self.directions.is_empty() { None } else { self.criterion.mean(samples) };
        self.entries.clear();
        let value = match mean.filter(|&mean| task.bounds.clamp(mean) != mean) {
            Some(mean) => self.criterion.leaf_with_mean(task.bounds.clamp(mean), &mut self.entries),
            None => self.criterion.leaf(samples, rng, &mut self.entries),
        };
        self.draft.set_leaf(task.node, value, task.draws, &self.entries);
    }

    fn start(&mut self, columns: &[u32], targets: &[f64], counts: &[u32]) {
        let [samples, spare] = &mut self.samples;
        let sample = |row: usize| self.criterion.sample(row as u32, counts[row], targets[row]);
        filter_into(counts, |&count| count > 0, sample, samples);
        spare.resize(samples.len(), Sample::default());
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
        if is_root {
            let has_many =
                |&&column: &&u32| data.columns[column as usize].kind == ColumnKind::ManyLevels;
            self.encodings.0.clear();
            for &column in self.columns.iter().filter(has_many) {
                let encoding = self.searcher.many_levels.encode(
                    data,
                    column,
                    samples,
                    &mut self.criterion,
                    rng,
                );
                self.encodings.0.resize_with(data.columns.len(), || None);
                self.encodings.0[column as usize] = encoding;
            }
            self.tables = vec![None; self.encodings.0.len()];
        }
        let (encodings, directions) = (&self.encodings, &self.directions[..]);
        let search = Search { data, encodings, directions, samples, min_leaf: limits.min_leaf };
        let mut untried = &mut self.columns[..];
        loop {
            let tried = limits.columns_tried.min(untried.len());
            draw_to_front(rng, untried, tried);
            let drawn = &untried[..tried];
            let best = match self.helper_criterion {
                Some(criterion) if tried * samples.len() >= SHARED_CELLS => {
                    best_in_parallel(search, drawn, criterion, control)?
                }
                _ => self.searcher.best(search, drawn, &mut self.criterion),
            };
            if let Some((split, gain)) = best {
                return Ok(Some((split, self.criterion.decrease(gain))));
            }
            let is_constrained = !directions.is_empty()
                && drawn.iter().any(|&column| directions[column as usize] != Direction::Free);
            untried = &mut untried[tried..];
            // The root draws again, as an unlucky draw there would waste the whole tree. So does a
            // node whose columns had splits that only a constraint forbade.
            if !(is_root || is_constrained) || untried.is_empty() {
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
        let column = split.column();
        let share = match split {
            Split::Keys { ordering: Ordering { is_encoded: true, .. }, key } => {
                let table = &mut self.tables[column as usize];
                division.by_encoding(column, self.encodings.of(column), table, key)
            }
            Split::Keys { ordering, key } => division.by_key(ordering, key),
            Split::Subset { sides, .. } => division.by_subset(column, sides),
            Split::Levels { codes, .. } => {
                division.by_levels(column, codes, &mut self.is_left_level)
            }
        };

        let (Range { start, end }, depth) = (task.samples.clone(), task.depth + 1);
        let sides = select_unpredictable(
            share.is_first,
            [start..start + share.samples, start + share.samples..end],
            [end - share.samples..end, start..end - share.samples],
        );
        let bounds = match self.directions.get(column as usize) {
            Some(&direction) if share.is_ordered && direction != Direction::Free => {
                let mean =
                    |side| self.criterion.mean(&self.samples[depth % 2][side]).unwrap_or(0.0);
                task.bounds.divide(direction, sides.clone().map(mean))
            }
            _ => [task.bounds; 2],
        };
        let ([lefts, rights], rest) = (sides, task.draws - share.draws);
        [
            Task { node: left, samples: lefts, draws: share.draws, depth, bounds: bounds[0] },
            Task { node: left + 1, samples: rights, draws: rest, depth, bounds: bounds[1] },
        ]
    }
}
