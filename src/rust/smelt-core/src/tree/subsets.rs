//! The best subset of a factor's levels in classification.

use super::classes::{ClassTotals, Impurity};

/// Up to this many levels, every subset is tried.
const EXHAUSTIVE_LIMIT: usize = 10;
const POWER_ITERATIONS: usize = 8;
const IMPROVEMENT_ROUNDS: usize = 4;

/// The class weights of each group of samples.
pub(super) struct GroupTable<'a> {
    /// One row a group, as wide as the totals.
    pub(super) weights: &'a [f64],
    pub(super) sizes: &'a [usize],
    pub(super) totals: &'a ClassTotals,
}

/// A set of groups, with its class weights.
struct Subset<'a> {
    table: &'a GroupTable<'a>,
    members: Vec<bool>,
    weights: Vec<f64>,
    samples: usize,
}

impl<'a> Subset<'a> {
    fn empty(table: &'a GroupTable<'a>) -> Self {
        let (members, weights) =
            (vec![false; table.sizes.len()], vec![0.0; table.totals.weights.len()]);
        Self { table, members, weights, samples: 0 }
    }

    fn toggle(&mut self, group: usize) {
        self.members[group] ^= true;
        let (size, joins) = (self.table.sizes[group], self.members[group]);
        self.samples = if joins { self.samples + size } else { self.samples - size };
        let sign = if joins { 1.0 } else { -1.0 };
        for (weight, change) in self.weights.iter_mut().zip(self.table.row(group)) {
            *weight += sign * change;
        }
    }

    fn gain<I: Impurity>(&self) -> f64 {
        let totals = self.table.totals;
        if self.samples.min(totals.samples - self.samples) < totals.min_leaf {
            return f64::NEG_INFINITY;
        }
        totals.gain::<I>(&self.weights)
    }
}

impl GroupTable<'_> {
    /// Marks the best subset found in `side` and returns its gain. The search is
    /// exact for two classes, and for few groups.
    pub(super) fn best_subset<I: Impurity>(&self, side: &mut Vec<bool>) -> f64 {
        let groups = self.sizes.len();
        let (gain, subset) = if self.totals.classes() == 2 {
            self.best_along::<I>(self.order_by(&[1.0]).into_iter())
        } else if groups <= EXHAUSTIVE_LIMIT {
            // A Gray code reaches every subset by moving one group at a time.
            self.best_along::<I>(
                (1..1_usize << (groups - 1)).map(|step| step.trailing_zeros() as usize),
            )
        } else {
            let (gain, mut subset) =
                self.best_along::<I>(self.order_by(&self.principal_axis()).into_iter());
            (improve::<I>(&mut subset, gain), subset)
        };
        *side = subset.members;
        gain
    }

    fn row(&self, group: usize) -> &[f64] {
        let width = self.totals.weights.len();
        &self.weights[group * width..][..width]
    }

    /// The best of the subsets met while toggling `moves` in turn.
    fn best_along<I: Impurity>(
        &self,
        moves: impl Iterator<Item = usize> + Clone,
    ) -> (f64, Subset<'_>) {
        let mut subset = Subset::empty(self);
        let (mut best_gain, mut best_moves) = (f64::NEG_INFINITY, 0);
        for (done, group) in moves.clone().enumerate() {
            subset.toggle(group);
            let gain = subset.gain::<I>();
            if gain > best_gain {
                (best_gain, best_moves) = (gain, done + 1);
            }
        }
        let mut best = Subset::empty(self);
        moves.take(best_moves).for_each(|group| best.toggle(group));
        (best_gain, best)
    }

    /// A group's class shares, projected on `axis`.
    fn score(&self, group: usize, axis: &[f64]) -> f64 {
        dot(self.row(group), axis) / self.row(group).iter().sum::<f64>()
    }

    fn order_by(&self, axis: &[f64]) -> Vec<usize> {
        let scores: Vec<f64> = (0..self.sizes.len()).map(|group| self.score(group, axis)).collect();
        let mut order: Vec<usize> = (0..scores.len()).collect();
        order.sort_by(|&a, &b| scores[a].total_cmp(&scores[b]));
        order
    }

    /// The first principal component of the groups' class shares
    /// (Coppersmith, Hong and Hosking, 1999).
    fn principal_axis(&self) -> Vec<f64> {
        let width = self.totals.weights.len();
        let mut axis: Vec<f64> = (1..=width).map(|class| 1.0 / class as f64).collect();
        for _ in 0..POWER_ITERATIONS {
            let centre = dot(&self.totals.weights, &axis) / self.totals.weight;
            let mut next = vec![0.0; width];
            for group in 0..self.sizes.len() {
                let deviation = self.score(group, &axis) - centre;
                for (next, weight) in next.iter_mut().zip(self.row(group)) {
                    *next += deviation * weight;
                }
            }
            let norm = dot(&next, &next).sqrt();
            if norm == 0.0 {
                break;
            }
            axis = next.iter().map(|value| value / norm).collect();
        }
        axis
    }
}

/// Moves single groups across while that raises the gain.
fn improve<I: Impurity>(subset: &mut Subset, mut gain: f64) -> f64 {
    for _ in 0..IMPROVEMENT_ROUNDS {
        let before = gain;
        for group in 0..subset.members.len() {
            subset.toggle(group);
            match subset.gain::<I>() {
                moved if moved > gain => gain = moved,
                _ => subset.toggle(group),
            }
        }
        if gain == before {
            break;
        }
    }
    gain
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
