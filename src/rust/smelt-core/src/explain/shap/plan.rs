//! What the walk of a tree does, which is the same for every row.

use crate::forest::LeafVector;
use crate::tree::{BlockTest, Packed, Tree};
use crate::{Error, Result};

#[derive(Clone, Copy)]
pub(super) enum Step {
    Down(Descent),
    Up(Ascent),
}

/// The arrival at a split.
#[derive(Clone, Copy)]
pub(super) struct Descent {
    pub(super) column: u32,
    pub(super) test: BlockTest,
    /// The left child's share of the cover.
    pub(super) share: f64,
    /// W of its column, before this split.
    pub(super) weight: f64,
    pub(super) depth: u32,
    /// The depth of the last split above it on the same column.
    pub(super) earlier: Option<u32>,
    /// Which child of its parent it is.
    pub(super) is_right: bool,
}

/// The joining of the two children's means of one output. A mean that varies among the rows lies in
/// a slot.
#[derive(Clone, Copy)]
pub(super) struct Ascent {
    pub(super) depth: u32,
    pub(super) output: u32,
    /// Where the split's own mean goes.
    pub(super) slot: u32,
    /// Which child comes first in `means`.
    pub(super) is_right: bool,
    pub(super) means: Means,
}

#[derive(Clone, Copy)]
pub(super) enum Means {
    Constants(f64, f64),
    /// The first is in the ascent's own slot.
    SlotAndConstant(f64),
    /// The first is in the ascent's own slot, and the second in this one.
    Slots(u32),
}

#[derive(Clone, Copy)]
enum Mean {
    Constant(f64),
    Slot(u32),
}

/// A split on the current path.
struct Open {
    descent: Descent,
    right: u32,
    /// Whether the path goes on to the right.
    has_turned: bool,
    /// The distinct columns on the path up to here.
    columns: usize,
    /// Where each child's means start.
    starts: [usize; 2],
}

/// The steps of one tree after another. An output takes no step in a subtree whose leaves agree on
/// it, so that many classes cost little more than a few.
#[derive(Default)]
pub(super) struct Plan {
    pub(super) steps: Vec<Step>,
    /// The most splits on a path, and the most distinct columns.
    pub(super) depth: usize,
    pub(super) columns: usize,
    pub(super) slots: u32,
    free_slots: Vec<u32>,
    path: Vec<Open>,
    /// For each column, the depth of the path's last split on it.
    latest: Vec<Option<u32>>,
    /// For each finished child on the path, its outputs in order, but for those that are 0.
    means: Vec<(u32, Mean)>,
    joined: Vec<(u32, Mean)>,
}

impl Plan {
    /// A plan for trees of so many columns.
    pub(super) fn new(width: usize) -> Self {
        Self { latest: vec![None; width], ..Self::default() }
    }

    /// Takes up a tree. It explains as many outputs as there are `baselines`, and adds to each its
    /// mean over the in-bag rows.
    pub(super) fn load(
        &mut self,
        tree: Tree,
        vector: LeafVector,
        baselines: &mut [f64],
    ) -> Result<()> {
        self.steps.clear();
        self.means.clear();
        self.free_slots.clear();
        (self.depth, self.columns, self.slots) = (0, 0, 0);
        let covers = tree.covers()?;
        let (mut index, per_cover) = (0, covers[0].recip());
        loop {
            let (node, cover) = (tree.node(index)?, covers[index as usize]);
            if !node.is_leaf() {
                let [left, right] = [false, true].map(|right| index + node.step(right));
                self.open(tree, node, covers[left as usize] / cover, right)?;
                index = left;
                continue;
            }
            let start = self.means.len();
            vector.each(tree, node, |output, value| {
                if let Some(baseline) = baselines.get_mut(output) {
                    *baseline += cover * per_cover * value;
                    self.means.push((output as u32, Mean::Constant(value)));
                }
            });
            self.means[start..].sort_unstable_by_key(|mean| mean.0);
            loop {
                let Some(open) = self.path.last_mut() else { return Ok(()) };
                if !open.has_turned {
                    (open.has_turned, open.starts[1], index) = (true, self.means.len(), open.right);
                    break;
                }
                self.close();
            }
        }
    }

    #[inline(always)]
    fn open(&mut self, tree: Tree, node: Packed, share: f64, right: u32) -> Result<()> {
        let (depth, parent) = (self.path.len() as u32, self.path.last());
        let earlier = self.latest.get_mut(node.column()).ok_or(Error::Damaged)?.replace(depth);
        let weight = earlier.map_or(1.0, |earlier| {
            let Open { descent, has_turned, .. } = &self.path[earlier as usize];
            descent.weight * side_share(descent.share, *has_turned)
        });
        let is_right = parent.is_some_and(|parent| parent.has_turned);
        let columns = parent.map_or(0, |parent| parent.columns) + usize::from(earlier.is_none());
        let (column, test) = (node.column() as u32, tree.block_test(node));
        let descent = Descent { column, test, share, weight, depth, earlier, is_right };
        self.steps.push(Step::Down(descent));
        let starts = [self.means.len(); 2];
        self.path.push(Open { descent, right, has_turned: false, columns, starts });
        Ok(())
    }

    /// Replaces the means of the last split's children with its own.
    #[inline(always)]
    fn close(&mut self) {
        let Some(Open { descent, columns, starts, .. }) = self.path.pop() else { return };
        self.latest[descent.column as usize] = descent.earlier;
        let (mut places, ends) = (starts, [starts[1], self.means.len()]);
        while places != ends {
            let outputs = [0, 1].map(|side| {
                self.means[places[side]..ends[side]].first().map_or(u32::MAX, |mean| mean.0)
            });
            let output = outputs[0].min(outputs[1]);
            let sides = [0, 1].map(|side| {
                if outputs[side] != output {
                    return Mean::Constant(0.0);
                }
                places[side] += 1;
                self.means[places[side] - 1].1
            });
            let mean = self.join(sides, descent.depth, output);
            self.joined.push((output, mean));
        }
        self.means.truncate(starts[0]);
        self.means.append(&mut self.joined);
        if matches!(self.steps.last(), Some(Step::Down(_))) {
            self.steps.pop();
        } else {
            self.depth = self.depth.max(descent.depth as usize + 1);
            self.columns = self.columns.max(columns);
        }
    }

    #[inline(always)]
    fn join(&mut self, sides: [Mean; 2], depth: u32, output: u32) -> Mean {
        let (slot, is_right, means) = match sides {
            [Mean::Constant(left), Mean::Constant(right)] if left == right => return sides[0],
            [Mean::Constant(left), Mean::Constant(right)] => {
                let slot = self.free_slots.pop().unwrap_or(self.slots);
                self.slots = self.slots.max(slot + 1);
                (slot, false, Means::Constants(left, right))
            }
            [Mean::Slot(slot), Mean::Constant(right)] => {
                (slot, false, Means::SlotAndConstant(right))
            }
            [Mean::Constant(left), Mean::Slot(slot)] => (slot, true, Means::SlotAndConstant(left)),
            [Mean::Slot(slot), Mean::Slot(right)] => {
                self.free_slots.push(right);
                (slot, false, Means::Slots(right))
            }
        };
        self.steps.push(Step::Up(Ascent { depth, output, slot, is_right, means }));
        Mean::Slot(slot)
    }
}

/// A child's share of the cover, given the left one's.
#[inline(always)]
pub(super) fn side_share(share: f64, is_right: bool) -> f64 {
    [share, 1.0 - share][usize::from(is_right)]
}
