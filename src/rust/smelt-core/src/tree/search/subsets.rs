//! The best subset of a factor's few levels in classification.

use super::groups::Groups;
use super::impurity::{ClassTotals, Impurity};
use super::ranks::EXACT_LEVELS;
use super::sample::Member;
use crate::simd::{greater, vectorized};

/// The missing value is a group too.
const MAX_GROUPS: usize = EXACT_LEVELS + 1;

/// Up to this many groups, trying every subset is faster than sorting them.
const ALWAYS_ALL: usize = 4;

/// Scores all candidate subsets side by side, one class after another.
#[derive(Debug, Default)]
pub(crate) struct SubsetSearch {
    /// For each class, its weight in each group.
    weights: Vec<[f64; MAX_GROUPS]>,
    /// Four numbers for each candidate.
    scratch: Vec<f64>,
}

/// The subsets that can be the best.
enum Candidates {
    /// Those without the last of so many groups. A subset's number has a bit for each member.
    All(usize),
    /// The first few of so many groups in this order, which is enough for two classes.
    Prefixes([usize; MAX_GROUPS], usize),
}

impl Candidates {
    /// The first is the empty set.
    fn len(&self) -> usize {
        match *self {
            Self::All(groups) => 1 << (groups - 1),
            Self::Prefixes(_, groups) => groups,
        }
    }

    fn members(&self, candidate: usize) -> u32 {
        match self {
            Self::All(_) => candidate as u32,
            Self::Prefixes(order, _) => order[..candidate].iter().map(|group| 1 << group).sum(),
        }
    }

    /// Adds up the groups' `values` in each candidate.
    #[inline(always)]
    fn sum(&self, values: &[f64], sums: &mut [f64]) {
        sums[0] = 0.0;
        match self {
            Self::All(groups) => {
                for (group, value) in values[..groups - 1].iter().enumerate() {
                    let (without, with) = sums.split_at_mut(1 << group);
                    with.iter_mut()
                        .zip(without)
                        .for_each(|(with, without)| *with = *without + value);
                }
            }
            Self::Prefixes(order, groups) => {
                (1..*groups)
                    .for_each(|count| sums[count] = sums[count - 1] + values[order[count - 1]]);
            }
        }
    }
}

impl SubsetSearch {
    /// The best gain, and a bit for each group on one side.
    pub(crate) fn best<I: Impurity>(
        &mut self,
        groups: &Groups,
        members: &[Member],
        totals: &ClassTotals,
    ) -> (f64, u32) {
        self.weights.clear();
        self.weights.resize(totals.classes(), [0.0; MAX_GROUPS]);
        for (&group, member) in groups.of_sample.iter().zip(members) {
            self.weights[member.slot][group as usize] += member.weight;
        }
        let candidates = match self.weights[..] {
            [first, second] if groups.len() > ALWAYS_ALL => {
                let share = |group: usize| first[group] / (first[group] + second[group]);
                let mut order = std::array::from_fn(|group| group);
                order[..groups.len()].sort_by(|&a, &b| share(a).total_cmp(&share(b)));
                Candidates::Prefixes(order, groups.len())
            }
            _ => Candidates::All(groups.len()),
        };
        let count = candidates.len();
        self.scratch.clear();
        self.scratch.resize(4 * count, 0.0);
        let (gains, rest) = self.scratch.split_at_mut(count);
        let (sums, rest) = rest.split_at_mut(count);
        let (left_terms, right_terms) = rest.split_at_mut(count);
        vectorized!({
            let (weights, right_terms) = (&mut gains[..count], &mut right_terms[..count]);
            for (by_group, total) in self.weights.iter().zip(&totals.weights) {
                candidates.sum(by_group, sums);
                for index in 0..count {
                    weights[index] += sums[index];
                    left_terms[index] += I::term(sums[index]);
                    right_terms[index] += I::term(total - sums[index]);
                }
            }
            for index in 0..count {
                gains[index] = totals.gain_from_terms::<I>(
                    gains[index],
                    left_terms[index],
                    right_terms[index],
                );
            }
        });
        gains[0] = f64::NEG_INFINITY;
        if totals.min_leaf > 1 {
            candidates.sum(&Vec::from_iter(groups.sizes().iter().map(|&size| size as f64)), sums);
            for (gain, &size) in gains.iter_mut().zip(&*sums) {
                if (size as usize).min(totals.samples - size as usize) < totals.min_leaf {
                    *gain = f64::NEG_INFINITY;
                }
            }
        }
        let best = gains.iter().fold(f64::NEG_INFINITY, |best, &gain| greater(gain, best));
        (best, candidates.members(gains.iter().position(|&gain| gain == best).unwrap_or(0)))
    }
}
