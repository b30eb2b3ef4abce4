//! Growing one tree.

use std::collections::VecDeque;
use std::hint::select_unpredictable;

use super::data::ranks::RankedFrame;
use super::data::sample::{Bag, Extent};
use super::data::view::ColumnViews;
use super::partition::Partition;
use super::split::best::{Condition, Split};
use super::split::criterion::contract::Criterion;
use super::split::monotone::{Bounds, Direction};
use super::split::splitter::many_levels::encoding::{Encoder, Encoding};
use super::split::splitter::node::NodeSplitter;
use super::split::splitter::plan::SplitSettings;
use super::storage::builder::TreeBuilder;
use super::storage::node::Entry;
use crate::rng::Rng;
use crate::simd::vectorized;
use crate::{Control, Result};

/// A search of fewer cells than this is not worth sharing among threads.
const SHARED_CELLS: usize = 100_000;

/// The whole subtree of a smaller node is quick, and a check for cancellation may read the clock.
const CHECKED_ROWS: u32 = 128;

/// When a tree stops growing. The root is split whatever its size.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// Columns drawn at each node.
    pub columns_tried: usize,
    /// A node with at most this many distinct rows is a leaf.
    pub leaf_rows: usize,
    /// A node with at most this in-bag count is a leaf.
    pub leaf_in_bag: usize,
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
struct OpenNode {
    index: u32,
    extent: Extent,
    in_bag: u32,
    bounds: Bounds,
}

/// A [`Grower`] of any criterion.
pub(crate) trait Grow {
    /// Grows a tree on `columns`, from rows with these in-bag `counts`, which are not all 0.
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
    splitter: NodeSplitter,
    worker_criterion: Option<fn() -> C>,
    bag: Bag,
    open: VecDeque<OpenNode>,
    is_left_level: Vec<bool>,
    encoder: Encoder,
    /// Where the draft holds each column's encoding.
    tables: Vec<Option<u32>>,
    entries: Vec<Entry>,
    draft: TreeBuilder,
}

impl<C: Criterion> Grower<C> {
    pub(crate) fn new(criterion: C, limits: Limits) -> Self {
        Self {
            criterion,
            limits,
            splitter: NodeSplitter::new(SplitSettings {
                min_leaf: limits.min_leaf,
                ..Default::default()
            }),
            worker_criterion: None,
            bag: Bag::default(),
            open: VecDeque::new(),
            is_left_level: Vec::new(),
            encoder: Encoder::default(),
            tables: Vec::new(),
            entries: Vec::new(),
            draft: TreeBuilder::default(),
        }
    }

    /// Shares each large node's columns among the threads, for trees that must grow in turn.
    pub(crate) fn in_parallel(criterion: fn() -> C, limits: Limits) -> Self {
        Self { worker_criterion: Some(criterion), ..Self::new(criterion(), limits) }
    }

    /// Makes predictions follow each column in its direction.
    pub(crate) fn constrained(mut self, directions: &[Direction]) -> Self {
        self.splitter.settings.directions = directions.to_vec();
        self
    }

    #[cfg(test)]
    pub(super) fn forcing(
        mut self,
        method: Option<super::split::splitter::plan::SplitMethod>,
    ) -> Self {
        self.splitter.settings.forced = method;
        self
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
        let mut encodings = Vec::new();
        let mut views = ColumnViews::new(data, columns);
        if data.has_many_levels() {
            // A row that is in the bag twice tells no more of its level.
            let root = self.bag.fill(counts, |row| (1, self.criterion.target(targets[row], 1)));
            let by_place =
                self.encoder.encode(views.node(&self.bag, root), &mut self.criterion, rng);
            encodings.resize_with(data.columns().len(), || None);
            columns
                .iter()
                .zip(by_place)
                .for_each(|(&column, own)| encodings[column as usize] = own);
            self.tables = vec![None; encodings.len()];
            for (place, &column) in columns.iter().enumerate() {
                if let Some(encoding) = &encodings[column as usize] {
                    views.encode(place, &encoding.by_row);
                }
            }
        }
        let describe = |row: usize| (counts[row], self.criterion.target(targets[row], counts[row]));
        let (extent, in_bag) = (self.bag.fill(counts, describe), counts.iter().sum());
        // This tree will be about as large as the last.
        let mut decreases = Vec::with_capacity(self.draft.len() * 5 / 8);
        self.draft.restart();
        self.open.clear();
        self.open.push_back(OpenNode { index: 0, extent, in_bag, bounds: Bounds::NONE });
        vectorized!(self.split_nodes(&mut views, &encodings, &mut decreases, rng, control))?;
        self.draft.look_up_thresholds(data.frame);
        Ok(GrownTree { bytes: self.draft.encode()?, nodes: self.draft.len(), decreases })
    }
}

impl<C: Criterion> Grower<C> {
    /// Works through the open nodes, and lists the column and the decrease of every split.
    #[inline(always)]
    fn split_nodes(
        &mut self,
        views: &mut ColumnViews,
        encodings: &[Option<Encoding>],
        decreases: &mut Vec<(u32, f64)>,
        rng: &mut Rng,
        control: &Control,
    ) -> Result<()> {
        let mut min_decrease = 0.0;
        // Depth-first order keeps a node's rows in cache; only a leaf limit needs breadth-first.
        let in_turn = self.limits.max_leaves.is_some();
        while let Some(node) = if in_turn { self.open.pop_front() } else { self.open.pop_back() } {
            if node.in_bag >= CHECKED_ROWS {
                control.check()?;
            }
            let has_room = self.limits.max_leaves.is_none_or(|most| decreases.len() + 1 < most)
                && self.limits.max_depth != Some(node.extent.depth as usize);
            let split = if has_room { self.search(views, &node, rng, control)? } else { None };
            let Some(split) = split else {
                self.add_leaf(&node, rng);
                continue;
            };
            if node.index == 0 && self.limits.min_decrease_share > 0.0 {
                let impurity = self.criterion.deviations(self.bag.samples(node.extent)).impurity();
                min_decrease = self.limits.min_decrease_share * self.criterion.decrease(impurity);
            }
            let decrease = self.criterion.decrease(split.gain);
            if decrease >= min_decrease {
                decreases.push((self.add_split(views, encodings, &node, split), decrease));
            } else {
                self.add_leaf(&node, rng);
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn add_leaf(&mut self, node: &OpenNode, rng: &mut Rng) {
        self.entries.clear();
        let samples = self.bag.samples(node.extent);
        let value = self.criterion.leaf(samples, node.bounds, rng, &mut self.entries);
        self.draft.set_leaf(node.index, value, node.in_bag, &self.entries);
    }

    /// The node's best split, with its place among the `views`, unless it is a leaf.
    #[inline(always)]
    fn search(
        &mut self,
        views: &mut ColumnViews,
        node: &OpenNode,
        rng: &mut Rng,
        control: &Control,
    ) -> Result<Option<Split>> {
        let (limits, samples, is_root) =
            (&self.limits, self.bag.samples(node.extent), node.index == 0);
        let is_small =
            samples.len() <= limits.leaf_rows || node.in_bag as usize <= limits.leaf_in_bag;
        if (is_small && !is_root)
            || samples.len() / 2 < limits.min_leaf
            || !self.criterion.enter(samples, node.in_bag, limits.min_leaf)
        {
            return Ok(None);
        }
        let mut first = 0;
        loop {
            let tried = limits.columns_tried.min(views.len() - first);
            views.draw(first..first + tried, rng);
            let drawn = views.node(&self.bag, node.extent).narrow(first..first + tried);
            let best = match self.worker_criterion {
                Some(criterion) if tried * samples.len() >= SHARED_CELLS => {
                    self.splitter.best_in_parallel(drawn, node.in_bag, criterion, control)?
                }
                _ => self.splitter.best(drawn, &mut self.criterion),
            };
            if let Some(split) = best {
                return Ok(Some(Split { place: split.place + first as u32, ..split }));
            }
            let is_constrained =
                |column| self.splitter.settings.direction(column) != Direction::Free;
            first += tried;
            // The root draws again, as an unlucky draw there would waste the whole tree. So does a
            // node whose columns had splits that only a constraint forbade.
            if !(is_root || drawn.columns().iter().any(is_constrained)) || first == views.len() {
                return Ok(None);
            }
        }
    }

    /// Records the split, opens the two children, and returns the column.
    #[inline(always)]
    fn add_split(
        &mut self,
        views: &ColumnViews,
        encodings: &[Option<Encoding>],
        node: &OpenNode,
        split: Split,
    ) -> u32 {
        let left_index = self.draft.len() as u32;
        let partitioner = views.partitioner(&mut self.bag, node.extent, split.place as usize);
        let (column, direction) =
            (partitioner.column().column, self.splitter.settings.direction(partitioner.column()));
        let partition = Partition {
            ranked: partitioner.ranked(),
            partitioner,
            in_bag: node.in_bag,
            first_in_bag: split.first_in_bag,
            draft: &mut self.draft,
            node: node.index,
        };
        let left = match (split.condition, encodings.get(column as usize)) {
            (Condition::UpTo { key, next, .. }, Some(Some(encoding))) => {
                partition.by_encoding(encoding, &mut self.tables[column as usize], key, next)
            }
            (Condition::UpTo { missing, key, next }, _) => partition.by_key(missing, key, next),
            (Condition::Subset { sides }, _) => partition.by_subset(sides),
            (Condition::Levels { codes, first }, _) => {
                partition.by_levels(codes, first, &mut self.is_left_level)
            }
        };

        let (Extent { start, end, depth }, size) = (node.extent, left.samples as u32);
        let sides = select_unpredictable(
            left.is_first,
            [start, start + size, start + size, end],
            [end - size, end, start, end - size],
        );
        let child = |index, start, end, in_bag| OpenNode {
            index,
            extent: Extent { start, end, depth: depth + 1 },
            in_bag,
            ..*node
        };
        let mut children = [
            child(left_index, sides[0], sides[1], left.in_bag),
            child(left_index + 1, sides[2], sides[3], node.in_bag - left.in_bag),
        ];
        if direction != Direction::Free && left.is_ordered {
            let mean = |child: OpenNode| {
                self.criterion.mean(self.bag.samples(child.extent)).unwrap_or(0.0)
            };
            [children[0].bounds, children[1].bounds] =
                node.bounds.divide(direction, children.map(mean));
        }
        self.open.push_back(children[0]);
        self.open.push_back(children[1]);
        column
    }
}
