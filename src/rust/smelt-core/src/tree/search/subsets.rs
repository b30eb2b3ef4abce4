//! The best subset of a factor's few levels in classification.

use super::impurity::{ClassTotals, Impurity};

/// The class weights of each group of samples.
pub(crate) struct GroupTable<'a> {
    /// One row a group, as wide as the totals.
    pub(crate) weights: &'a [f64],
    pub(crate) sizes: &'a [usize],
    pub(crate) totals: &'a ClassTotals,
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
    /// Marks the best subset in `side` and returns its gain.
    pub(crate) fn best_subset<I: Impurity>(&self, side: &mut Vec<bool>) -> f64 {
        // A Gray code reaches every subset by moving one group at a time.
        let moves =
            (1..1_usize << (self.sizes.len() - 1)).map(|step| step.trailing_zeros() as usize);
        let (gain, subset) = if self.totals.classes() == 2 {
            self.best_along::<I>(self.order_by_first_class().into_iter())
        } else {
            self.best_along::<I>(moves)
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

    /// In this order, the best subset for two classes is a prefix.
    fn order_by_first_class(&self) -> Vec<usize> {
        let share = |group: usize| self.row(group)[0] / self.row(group).iter().sum::<f64>();
        let mut order = Vec::from_iter(0..self.sizes.len());
        order.sort_by(|&a, &b| share(a).total_cmp(&share(b)));
        order
    }
}
