//! Growing one tree.

use std::collections::VecDeque;
use std::hint::select_unpredictable;
use std::ops::Range;

use super::partition::Division;
use super::search::criterion::Criterion;
use super::search::encoding::Encoding;
use super::search::lane::Lane;
use super::search::monotone::{Bounds, Direction};
use super::search::ranks::RankedFrame;
use super::search::sample::Sample;
use super::search::searcher::{best_in_parallel, Searcher};
use super::search::split::{Found, Search, Split};
use super::storage::draft::Draft;
use super::storage::node::Entry;
use crate::bits::filter_into;
use crate::rng::{draw_to_front, Rng};
use crate::simd::vectorized;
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

/// A node that is yet to be split, or made a leaf.
#[derive(Debug, Clone, Copy)]
struct Task {
    node: u32,
    /// Where its samples begin and end.
    start: u32,
    end: u32,
    draws: u32,
    depth: u32,
    bounds: Bounds,
}

impl Task {
    #[inline(always)]
    fn samples(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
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
    tasks: VecDeque<Task>,
    is_left_level: Vec<bool>,
    /// Empty without monotone constraints.
    directions: Vec<Direction>,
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
            searcher: Searcher::default(),
            helper_criterion: None,
            samples: Default::default(),
            tasks: VecDeque::new(),
            is_left_level: Vec::new(),
            directions: Vec::new(),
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
        assert_eq!(counts.len(), data.rows, "a sample's codes are read without a check");
        self.start(targets, counts);
        let encodings = self.encode(data, columns, targets, rng);
        let lane = |&column: &u32| match encodings.get(column as usize) {
            Some(Some(encoding)) => encoding.lane(data.lane(column)),
            _ => data.lane(column),
        };
        let mut lanes = Vec::from_iter(columns.iter().map(lane));
        let decreases = vectorized!(self.split_nodes(data, &mut lanes, &encodings, rng, control))?;
        self.draft.look_up_thresholds(data.frame);
        Ok(GrownTree { bytes: self.draft.encode()?, nodes: self.draft.len(), decreases })
    }
}

impl<C: Criterion> Grower<C> {
    /// Works through the tasks, and returns the column and the decrease of every split.
    #[inline(always)]
    fn split_nodes(
        &mut self,
        data: &RankedFrame,
        lanes: &mut [Lane],
        encodings: &[Option<Encoding>],
        rng: &mut Rng,
        control: &Control,
    ) -> Result<Vec<(u32, f64)>> {
        let (mut decreases, mut min_decrease) = (Vec::new(), 0.0);
        // Depth-first order keeps a node's rows in cache; only a leaf limit needs breadth-first.
        let in_turn = self.limits.max_leaves.is_some();
        while let Some(task) = if in_turn { self.tasks.pop_front() } else { self.tasks.pop_back() }
        {
            control.check()?;
            let has_room = self.limits.max_leaves.is_none_or(|most| decreases.len() + 1 < most)
                && self.limits.max_depth != Some(task.depth as usize);
            let found =
                if has_room { self.search(data, lanes, &task, rng, control)? } else { None };
            let Some(found) = found else {
                self.add_leaf(&task, rng);
                continue;
            };
            if task.node == 0 && self.limits.min_decrease_share > 0.0 {
                let impurity = self.criterion.impurity(&self.samples[0]);
                min_decrease = self.limits.min_decrease_share * self.criterion.decrease(impurity);
            }
            let (lane, decrease) =
                (&lanes[found.place as usize], self.criterion.decrease(found.gain));
            if decrease >= min_decrease {
                decreases.push((lane.column, decrease));
                let encoding = encodings.get(lane.column as usize).and_then(Option::as_ref);
                self.divide(data, &task, lane, encoding, found);
            } else {
                self.add_leaf(&task, rng);
            }
        }
        Ok(decreases)
    }

    #[inline(always)]
    fn add_leaf(&mut self, task: &Task, rng: &mut Rng) {
        let samples = &self.samples[task.depth as usize % 2][task.samples()];
        let mean = if self.directions.is_empty() { None } else { self.criterion.mean(samples) };
        self.entries.clear();
        let value = match mean.filter(|&mean| task.bounds.clamp(mean) != mean) {
            Some(mean) => self.criterion.leaf_with_mean(task.bounds.clamp(mean), &mut self.entries),
            None => self.criterion.leaf(samples, rng, &mut self.entries),
        };
        self.draft.set_leaf(task.node, value, task.draws, &self.entries);
    }

    fn start(&mut self, targets: &[f64], counts: &[u32]) {
        let [samples, spare] = &mut self.samples;
        let sample = |row: usize| self.criterion.sample(row as u32, counts[row], targets[row]);
        vectorized!(filter_into(counts, |&count| count > 0, sample, samples));
        spare.resize(samples.len(), Sample::default());
        self.draft.restart();
        self.tasks.clear();
        let (end, draws) = (samples.len() as u32, counts.iter().sum());
        self.tasks.push_back(Task {
            node: 0,
            start: 0,
            end,
            draws,
            depth: 0,
            bounds: Bounds::NONE,
        });
    }

    /// The tree's encodings of those `columns` that have many levels, by column.
    fn encode(
        &mut self,
        data: &RankedFrame,
        columns: &[u32],
        targets: &[f64],
        rng: &mut Rng,
    ) -> Vec<Option<Encoding>> {
        if !data.has_many_levels {
            return Vec::new();
        }
        self.tables = vec![None; data.columns.len()];
        // A row that was drawn twice tells no more of its level.
        let [samples, distinct] = &mut self.samples;
        for (distinct, sample) in distinct.iter_mut().zip(&*samples) {
            *distinct = self.criterion.sample(sample.row, 1, targets[sample.row as usize]);
        }
        // SAFETY: `grow` has checked that the samples are of the frame's rows.
        let reader = unsafe { data.reader(distinct) };
        self.searcher.many_levels.encode(data, reader, columns, &mut self.criterion, rng)
    }

    /// The node's best split, with its place among the `lanes`, unless it is a leaf.
    #[inline(always)]
    fn search(
        &mut self,
        data: &RankedFrame,
        lanes: &mut [Lane],
        task: &Task,
        rng: &mut Rng,
        control: &Control,
    ) -> Result<Option<Found>> {
        let (limits, directions) = (&self.limits, &self.directions[..]);
        let samples = &self.samples[task.depth as usize % 2][task.samples()];
        let is_root = task.node == 0;
        let is_small =
            samples.len() <= limits.leaf_rows || task.draws as usize <= limits.leaf_draws;
        if (is_small && !is_root)
            || samples.len() / 2 < limits.min_leaf
            || !self.criterion.enter(samples, task.draws, limits.min_leaf)
        {
            return Ok(None);
        }
        // SAFETY: `grow` has checked that the samples are of the frame's rows, and made the lanes.
        let (reader, mut first) = (unsafe { data.reader(samples) }, 0);
        loop {
            let tried = limits.columns_tried.min(lanes.len() - first);
            draw_to_front(rng, &mut lanes[first..], tried);
            let drawn = &lanes[first..first + tried];
            let search = Search { data, reader, drawn, directions, min_leaf: limits.min_leaf };
            let best = match self.helper_criterion {
                Some(criterion) if tried * samples.len() >= SHARED_CELLS => {
                    best_in_parallel(search, task.draws, criterion, control)?
                }
                _ => self.searcher.best(search, &mut self.criterion),
            };
            if let Some(found) = best {
                return Ok(Some(Found { place: found.place + first as u32, ..found }));
            }
            let is_constrained = !directions.is_empty()
                && drawn.iter().any(|lane| directions[lane.column as usize] != Direction::Free);
            first += tried;
            // The root draws again, as an unlucky draw there would waste the whole tree. So does a
            // node whose columns had splits that only a constraint forbade.
            if !(is_root || is_constrained) || first == lanes.len() {
                return Ok(None);
            }
        }
    }

    /// Records the split, and partitions the node's samples between two new tasks.
    #[inline(always)]
    fn divide(
        &mut self,
        data: &RankedFrame,
        task: &Task,
        lane: &Lane,
        encoding: Option<&Encoding>,
        found: Found,
    ) {
        let left = self.draft.len() as u32;
        let parity = task.depth as usize % 2;
        let [samples, out] =
            self.samples.get_disjoint_mut([parity, 1 - parity]).expect("there are two");
        let (samples, out) = (&samples[task.samples()], &mut out[task.samples()]);
        let division = Division {
            data,
            // SAFETY: as in `search`.
            reader: unsafe { data.reader(samples) },
            lane,
            out,
            draws: task.draws,
            first_draws: found.draws,
            draft: &mut self.draft,
            node: task.node,
        };
        let share = match (found.split, encoding) {
            (Split::Keys { key, next, .. }, Some(encoding)) => {
                division.by_encoding(encoding, &mut self.tables[lane.column as usize], key, next)
            }
            (Split::Keys { missing, key, next }, None) => division.by_key(missing, key, next),
            (Split::Subset { sides }, _) => division.by_subset(sides),
            (Split::Levels { codes, first }, _) => {
                division.by_levels(codes, first, &mut self.is_left_level)
            }
        };

        let (Task { start, end, .. }, size) = (*task, share.samples as u32);
        let sides = select_unpredictable(
            share.is_first,
            [start, start + size, start + size, end],
            [end - size, end, start, end - size],
        );
        let depth = task.depth + 1;
        let child = |node, start, end, draws| Task { node, start, end, draws, depth, ..*task };
        let mut children = [
            child(left, sides[0], sides[1], share.draws),
            child(left + 1, sides[2], sides[3], task.draws - share.draws),
        ];
        match self.directions.get(lane.column as usize) {
            Some(&direction) if share.is_ordered && direction != Direction::Free => {
                let samples = &self.samples[depth as usize % 2];
                let mean =
                    |child: Task| self.criterion.mean(&samples[child.samples()]).unwrap_or(0.0);
                [children[0].bounds, children[1].bounds] =
                    task.bounds.divide(direction, children.map(mean));
            }
            _ => {}
        }
        self.tasks.push_back(children[0]);
        self.tasks.push_back(children[1]);
    }
}
