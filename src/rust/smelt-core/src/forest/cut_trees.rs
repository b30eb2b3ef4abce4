//! Out-of-bag totals at several node sizes, from one set of trees.
//!
//! A tree of a larger node size is the top of one of a smaller. A split that becomes a leaf gets
//! the mean of the leaves below it.

use super::leaf_vector::LeafVector;
use super::oob_leaves::OobLeaves;
use super::pass::Pass;
use super::sampling::OutOfBag;
use crate::control::ranges;
use crate::tree::Tree;
use crate::{memory, Control, Error, Result};

/// The most sizes that one pass serves.
const MAX_SIZES: usize = 4;

/// Where to cut trees short.
#[derive(Debug, Clone, Copy)]
pub struct Cuts<'a> {
    /// For each cut, a split of at most this size becomes a leaf, unless it is the root.
    pub sizes: &'a [f64],
    /// Whether sizes count distinct rows. Trees know only their draws, so each tree's draws a row
    /// stand in for those of its nodes.
    pub counts_rows: bool,
    /// What a leaf predicts.
    pub vector: LeafVector,
    /// The weight of a draw of each class, if leaves hold shares.
    pub class_weights: &'a [f64],
}

/// The totals of some of the trees.
#[derive(Debug)]
pub struct CutTotals {
    /// How many of them left each row out.
    pub times: Vec<f64>,
    /// For each cut, the sum of each row's leaves, row by row.
    pub sums: Vec<Vec<f64>>,
}

/// One tree's out-of-bag rows under every cut.
struct CutTree {
    rows: Vec<u32>,
    /// For each of those and each cut, the node that has become its leaf.
    stops: Vec<[u32; MAX_SIZES]>,
    /// What each node would predict as a leaf.
    predictions: Vec<f64>,
}

/// The totals of the even trees of an out-of-bag pass, and of the odd ones.
pub fn cut_totals(pass: Pass, cuts: Cuts, control: &Control) -> Result<[CutTotals; 2]> {
    let bags = pass.out_of_bag.filter(|_| cuts.sizes.len() <= MAX_SIZES);
    let bags = bags.ok_or_else(|| Error::internal("these trees can't be cut"))?;
    let (rows, width, leaves) =
        (pass.frame.rows(), cuts.vector.width(), OobLeaves::find(pass, control)?);
    let start = || {
        let sums = cuts.sizes.iter().map(|_| memory::zeros(rows * width)).collect::<Result<_>>()?;
        Ok::<_, Error>(CutTotals { times: memory::zeros(rows)?, sums })
    };
    let mut halves = [start()?, start()?];
    // A node's predictions take much more room than the node, so few trees have them at a time.
    let at_once = (4 * control.threads()).max((1 << 17) / (rows * width)).next_multiple_of(2);
    for group in ranges(pass.trees.len(), at_once) {
        let trees = control
            .map(group, |index| cuts.apply(pass.trees[index], index, rows, bags, &leaves))?;
        let mut tasks = Vec::new();
        for (half, CutTotals { times, sums }) in halves.iter_mut().enumerate() {
            let own = trees.iter().skip(half).step_by(2);
            own.clone().flat_map(|tree| &tree.rows).for_each(|&row| times[row as usize] += 1.0);
            tasks.extend(sums.iter_mut().enumerate().map(|(cut, sums)| (own.clone(), cut, sums)));
        }
        control.map(tasks, |(trees, cut, sums)| {
            trees.for_each(|tree| match width {
                1 => tree.add_to(sums, cut, 1),
                2 => tree.add_to(sums, cut, 2),
                _ => tree.add_to(sums, cut, width),
            });
            Ok(())
        })?;
    }
    Ok(halves)
}

impl Cuts<'_> {
    fn apply(
        self,
        tree: Tree,
        index: usize,
        frame_rows: usize,
        bags: OutOfBag,
        known: &OobLeaves,
    ) -> Result<CutTree> {
        let (mut rows, mut leaves) = (Vec::new(), Vec::new());
        bags.list(index, 0..frame_rows, &mut rows);
        known.read(index, &tree, 0, rows.len(), &mut leaves)?;
        let (splits, covers, predictions) = self.predictions(tree)?;
        let unit =
            if self.counts_rows { covers[0] / (frame_rows - rows.len()) as f64 } else { 1.0 };
        let mut limits = [0.0; MAX_SIZES];
        limits.iter_mut().zip(self.sizes).for_each(|(limit, size)| *limit = (size + 0.5) * unit);
        let mut stops = vec![[0; MAX_SIZES]; covers.len()];
        for (order, &split) in splits.iter().enumerate() {
            let (own, cover) = (stops[split], covers[split]);
            for child in [2 * order + 1, 2 * order + 2] {
                let is_cut = |cut: usize| (split > 0) & (cover <= limits[cut]);
                stops[child] =
                    std::array::from_fn(|cut| if is_cut(cut) { own[cut] } else { child as u32 });
            }
        }
        let stops = leaves.iter().map(|&leaf| stops[leaf as usize]).collect();
        Ok(CutTree { rows, stops, predictions })
    }

    /// The indices of a tree's splits, and each node's draws and predictions.
    fn predictions(self, tree: Tree) -> Result<(Vec<usize>, Vec<f64>, Vec<f64>)> {
        let (nodes, covers, width) = (tree.unpack()?.nodes, tree.covers()?, self.vector.width());
        let (mut splits, mut weights) = (Vec::new(), vec![0.0; nodes.len()]);
        let mut predictions = memory::zeros(nodes.len() * width)?;
        for (index, own) in predictions.chunks_exact_mut(width).enumerate() {
            let (node, mut draws_a_weight) = (nodes[index], 0.0);
            if !node.is_leaf() {
                splits.push(index);
                continue;
            }
            self.vector.each(tree, node, |place, value| {
                own[place] = value;
                draws_a_weight += self.class_weights.get(place).map_or(1.0, |own| value / own);
            });
            weights[index] = covers[index] / draws_a_weight;
        }
        // In breadth-first order, the children of the splits follow the root in pairs.
        for (order, &split) in splits.iter().enumerate().rev() {
            let (left, right) = (2 * order + 1, 2 * order + 2);
            weights[split] = weights[left] + weights[right];
            let (above, children) = predictions.split_at_mut(left * width);
            let (share, sides) = (weights[left] / weights[split], children.split_at(width));
            let own = above[split * width..][..width].iter_mut().zip(sides.0).zip(sides.1);
            own.for_each(|((own, left), right)| *own = left * share + right * (1.0 - share));
        }
        Ok((splits, covers, predictions))
    }
}

impl CutTree {
    #[inline(always)]
    fn add_to(&self, sums: &mut [f64], cut: usize, width: usize) {
        for (&row, stops) in self.rows.iter().zip(&self.stops) {
            let own = &self.predictions[stops[cut] as usize * width..][..width];
            let sums = sums[row as usize * width..][..width].iter_mut().zip(own);
            sums.for_each(|(sum, value)| *sum += value);
        }
    }
}
