//! Following a tree's plan for a block of `B` rows, one in each lane.

use super::plan::{side_share, Ascent, Descent, Means, Plan, Step};
use super::quadrature::gauss_legendre;
use crate::simd::{across_lanes, LANES};
use crate::tree::{Seen, Tree};

/// A number for each row.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct ByRow<const B: usize>(pub(super) [f64; B]);

impl<const B: usize> ByRow<B> {
    pub(super) const ZERO: Self = Self([0.0; B]);

    #[inline(always)]
    fn of(value: impl Fn(usize) -> f64) -> Self {
        let mut all = Self::ZERO;
        for row in 0..B {
            all.0[row] = value(row);
        }
        all
    }
}

/// Some rows, and what they have been credited with.
pub(super) struct Block<const B: usize> {
    pub(super) rows: usize,
    /// By column.
    pub(super) values: Vec<ByRow<B>>,
    /// Rows by columns by outputs.
    pub(super) credits: Vec<f64>,
    /// Rows by columns by columns by outputs, or empty. An interaction is half the sum of a pair's
    /// two cells.
    pub(super) pairs: Vec<f64>,
}

/// Adds to one cell of each of so many `rows`.
#[inline(always)]
fn add_to<const B: usize>(cells: &mut [f64], rows: usize, cell: usize, terms: ByRow<B>) {
    let cells = &mut cells[cell * rows..][..rows];
    if let Some(all) = cells.first_chunk_mut::<B>() {
        *all = ByRow::<B>::of(|row| all[row] + terms.0[row]).0;
    } else {
        cells.iter_mut().zip(terms.0).for_each(|(cell, term)| *cell += term);
    }
}

/// A split on the current path.
#[derive(Clone)]
struct Level<const B: usize> {
    /// s of its column in each child, which is 0 for an unseen value.
    follows: [ByRow<B>; 2],
    /// d of the left child.
    leans: ByRow<B>,
    descent: Descent,
    /// Which child the path takes.
    is_right: bool,
    /// Whether the path splits on its column again, while pairs are credited.
    is_superseded: bool,
}

impl<const B: usize> Level<B> {
    /// w and d of a child.
    #[inline(always)]
    fn child(&self, is_right: bool) -> (f64, ByRow<B>) {
        let sign = [1.0, -1.0][usize::from(is_right)];
        (side_share(self.descent.share, is_right), ByRow::of(|row| sign * self.leans.0[row]))
    }
}

/// The points of a quadrature, padded to whole vectors, and their weights.
#[derive(Clone, Default)]
struct Quadrature {
    points: Vec<f64>,
    weights: Vec<f64>,
}

#[derive(Default)]
pub(super) struct Walk<const B: usize> {
    /// By their number of points, once they have been needed.
    quadratures: Vec<Quadrature>,
    count: usize,
    levels: Vec<Level<B>>,
    /// By level and point: t / f and W / f^2 of its column.
    slopes: Vec<f64>,
    scales: Vec<f64>,
    /// By level and point: the chance of arriving, times the point's weight.
    chances: Vec<ByRow<B>>,
    /// By slot and point.
    means: Vec<ByRow<B>>,
    /// By point, the terms of the last credit, if pairs are wanted.
    terms: Vec<ByRow<B>>,
    /// By level and point, if pairs are wanted: g of its column in the child, for a row that
    /// follows.
    gains: Vec<f64>,
}

impl<const B: usize> Walk<B> {
    /// Makes room for a plan.
    pub(super) fn prepare(&mut self, plan: &Plan, has_pairs: bool) {
        let Some(&Step::Down(descent)) = plan.steps.first() else { return };
        let count = plan.columns.div_ceil(2);
        self.quadratures.resize(self.quadratures.len().max(count + 1), Quadrature::default());
        let Quadrature { points, weights } = &mut self.quadratures[count];
        if points.is_empty() {
            (*points, *weights) = gauss_legendre(count).into_iter().unzip();
            points.resize(count.next_multiple_of(LANES), 0.5);
        }
        let (follows, leans) = ([ByRow::ZERO; 2], ByRow::ZERO);
        let blank = Level { follows, leans, descent, is_right: false, is_superseded: false };
        self.count = count;
        self.levels.resize(plan.depth, blank);
        self.slopes.resize(plan.depth * points.len(), 0.0);
        self.scales.resize(plan.depth * points.len(), 0.0);
        self.chances.resize(plan.depth * count, ByRow::ZERO);
        self.means.resize(plan.slots as usize * count, ByRow::ZERO);
        self.terms.resize(usize::from(has_pairs) * count, ByRow::ZERO);
        self.gains.resize(usize::from(has_pairs) * plan.depth * count, 0.0);
        for (chance, &weight) in self.chances.iter_mut().zip(&*weights) {
            *chance = ByRow([weight; B]);
        }
    }

    /// Credits a block with the tree whose plan was [prepared](Self::prepare).
    #[inline(always)]
    pub(super) fn run(
        &mut self,
        (tree, plan): (Tree, &Plan),
        seen: Option<&[Seen]>,
        block: &mut Block<B>,
    ) {
        for step in &plan.steps {
            match step {
                Step::Down(descent) => self.descend(tree, descent, seen, block),
                Step::Up(ascent) => self.ascend(ascent, seen, block),
            }
        }
    }

    #[inline(always)]
    fn descend(&mut self, tree: Tree, descent: &Descent, seen: Option<&[Seen]>, block: &Block<B>) {
        let (count, points) = (self.count, &self.quadratures[self.count].points);
        let (depth, stride) = (descent.depth as usize, points.len());
        if let Some(above) = depth.checked_sub(1) {
            let parent = &mut self.levels[above];
            parent.is_right = descent.is_right;
            let (share, leans) = parent.child(descent.is_right);
            let (before, chances) = self.chances[above * count..].split_at_mut(count);
            let slopes = &self.slopes[above * stride..];
            for ((chance, before), &slope) in chances.iter_mut().zip(&*before).zip(slopes) {
                *chance = ByRow::of(|row| before.0[row] * (share + leans.0[row] * slope));
                across_lanes();
            }
            let weight = parent.descent.weight * share;
            for (gain, point) in self.gains.iter_mut().skip(above * count).zip(&points[..count]) {
                *gain = (1.0 - weight) / (weight + point * (1.0 - weight));
            }
        }
        let slopes = self.slopes[depth * stride..].chunks_exact_mut(LANES);
        let scales = self.scales[depth * stride..].chunks_exact_mut(LANES);
        for ((points, slopes), scales) in points.chunks_exact(LANES).zip(slopes).zip(scales) {
            let weight = descent.weight;
            let ByRow(per_f) = match descent.earlier {
                Some(_) => ByRow::of(|at| (weight + points[at] * (1.0 - weight)).recip()),
                None => ByRow([1.0; LANES]),
            };
            slopes.copy_from_slice(&ByRow::<LANES>::of(|at| points[at] * per_f[at]).0);
            scales.copy_from_slice(&ByRow::<LANES>::of(|at| weight * per_f[at] * per_f[at]).0);
            across_lanes();
        }
        let before = match descent.earlier.map(|earlier| &self.levels[earlier as usize]) {
            Some(earlier) => earlier.follows[usize::from(earlier.is_right)],
            None => known(descent.column as usize, seen, block),
        };
        let values = &block.values[descent.column as usize].0;
        let right = ByRow(tree.going_right(descent.test, (values, block.rows), before.0));
        let left = ByRow::of(|row| before.0[row] - right.0[row]);
        let level = &mut self.levels[depth];
        (level.descent, level.follows) = (*descent, [left, right]);
        level.leans = ByRow::of(|row| left.0[row] - descent.share * before.0[row]);
    }

    #[inline(always)]
    fn ascend(&mut self, ascent: &Ascent, seen: Option<&[Seen]>, block: &mut Block<B>) {
        let (count, depth) = (self.count, ascent.depth as usize);
        let (level, stride) = (&self.levels[depth], count.next_multiple_of(LANES));
        let (share, leans) = level.child(ascent.is_right);
        let (slopes, scales) = (&self.slopes[depth * stride..], &self.scales[depth * stride..]);
        let (slopes, scales) = (&slopes[..count], &scales[..count]);
        let (chances, own) =
            (&self.chances[depth * count..][..count], ascent.slot as usize * count);
        let mut total = ByRow::<B>::ZERO;
        // A macro, so that each case of the means gets a loop of its own.
        macro_rules! join {
            (|$point:ident| $means:expr) => {
                for $point in 0..count {
                    let (first, second): (ByRow<B>, ByRow<B>) = $means;
                    let (slope, scale, chance) = (slopes[$point], scales[$point], &chances[$point]);
                    let gap = ByRow::<B>::of(|row| first.0[row] - second.0[row]);
                    let term = ByRow::of(|row| chance.0[row] * (scale * gap.0[row]));
                    total = ByRow::of(|row| total.0[row] + term.0[row]);
                    self.means[own + $point] = ByRow::of(|row| {
                        second.0[row] + (share + leans.0[row] * slope) * gap.0[row]
                    });
                    if let Some(kept) = self.terms.get_mut($point) {
                        *kept = term;
                    }
                    across_lanes();
                }
            };
        }
        match ascent.means {
            Means::Constants(first, second) => join!(|at| (ByRow([first; B]), ByRow([second; B]))),
            Means::SlotAndConstant(second) => {
                join!(|at| (self.means[own + at], ByRow([second; B])))
            }
            Means::Slots(second) => {
                join!(|at| (self.means[own + at], self.means[second as usize * count + at]))
            }
        }
        let cell = ascent.output as usize * block.values.len() + level.descent.column as usize;
        let credit = ByRow::<B>::of(|row| leans.0[row] * total.0[row]);
        add_to(&mut block.credits, block.rows, cell, credit);
        if !self.terms.is_empty() {
            self.credit_pairs(depth, cell, leans, seen, block);
        }
    }

    /// Credits the pairs of the split at `depth`, whose credit went to `cell`, with each other
    /// column above it.
    #[inline(always)]
    fn credit_pairs(
        &mut self,
        depth: usize,
        cell: usize,
        leans: ByRow<B>,
        seen: Option<&[Seen]>,
        block: &mut Block<B>,
    ) {
        let (count, points) = (self.count, &self.quadratures[self.count].points);
        let if_strayed = integrate(&self.terms, points.iter().map(|point| (point - 1.0).recip()));
        for at in (0..=depth).rev() {
            if let Some(earlier) = self.levels[at].descent.earlier {
                self.levels[earlier as usize].is_superseded = true;
            }
            let other = &mut self.levels[at];
            if std::mem::take(&mut other.is_superseded) || at == depth {
                continue;
            }
            let if_followed = integrate(&self.terms, self.gains[at * count..].iter().copied());
            let column = other.descent.column as usize;
            let (follows, known) =
                (&other.follows[usize::from(other.is_right)].0, known(column, seen, block).0);
            let pair = ByRow::<B>::of(|row| {
                let strays = known[row] - follows[row];
                leans.0[row] * (follows[row] * if_followed.0[row] + strays * if_strayed.0[row])
            });
            add_to(&mut block.pairs, block.rows, cell * block.values.len() + column, pair);
        }
    }
}

#[inline(always)]
fn integrate<const B: usize>(terms: &[ByRow<B>], factors: impl Iterator<Item = f64>) -> ByRow<B> {
    let mut total = ByRow::ZERO;
    for (term, factor) in terms.iter().zip(factors) {
        total = ByRow::of(|row| total.0[row] + term.0[row] * factor);
        across_lanes();
    }
    total
}

/// 1 for each row whose value of a column is one that training saw, and otherwise 0.
#[inline(always)]
fn known<const B: usize>(column: usize, seen: Option<&[Seen]>, block: &Block<B>) -> ByRow<B> {
    let Some(seen) = seen else { return ByRow([1.0; B]) };
    let (seen, values) = (seen[column], &block.values[column].0);
    ByRow::of(|row| if seen.lacks(values[row]) { 0.0 } else { 1.0 })
}
