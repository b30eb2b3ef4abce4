//! Variables as terms, over rows that have weights or groups.

use std::borrow::Cow;

use super::roles::Roles;
use super::variable::{Coded, Variable};
use crate::simd::{dot, sum_pairs, vectorized};
use crate::{memory, Result};

/// A term that varies by less than this is left with rounding errors alone.
const LEAST_VARIATION: f64 = 1e-10;

/// How a test reads a variable.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Coding {
    /// As it is.
    Values,
    /// By its weighted mid-ranks.
    Ranks,
    /// By the indicators of its values.
    Levels,
}

/// A variable's terms. Those that never vary are left out.
pub(super) struct Terms<'a> {
    variable: &'a Variable<'a>,
    /// The standard scores of numbers or of ranks, if they vary.
    scores: Option<Vec<f64>>,
    levels: Option<Cow<'a, Coded>>,
    /// The standard scores of the units, which are the groups or else the rows.
    pub(super) between: Vec<Vec<f64>>,
    /// The rows' standard scores, less their groups' means.
    pub(super) within: Vec<Vec<f64>>,
}

/// Rows that may depend on each other.
pub(super) struct Clusters {
    pub(super) of_row: Vec<usize>,
    /// Each group's weight, and its share of the mean weights.
    totals: Vec<f64>,
    pub(super) shares: Vec<f64>,
    /// Each row's weight, over the root of its group's size.
    pub(super) damped_weights: Vec<f64>,
}

/// The roles of some rows.
pub(super) struct Sample {
    /// They add up to 1.
    pub(super) weights: Vec<f64>,
    pub(super) groups: Option<Clusters>,
}

fn shares_of(mut weights: Vec<f64>) -> Vec<f64> {
    let total: f64 = weights.iter().sum();
    weights.iter_mut().for_each(|weight| *weight /= total);
    weights
}

/// The sum of the `values` that have each of so many codes.
fn sums_by(
    codes: impl Iterator<Item = usize>,
    count: usize,
    values: impl Iterator<Item = f64>,
) -> Vec<f64> {
    let mut sums = vec![0.0; count];
    codes.zip(values).for_each(|(code, value)| sums[code] += value);
    sums
}

fn level_sums(coded: &Coded, values: impl Iterator<Item = f64>) -> Vec<f64> {
    sums_by(coded.codes.iter().map(|&code| code as usize), coded.levels, values)
}

/// A term with mean 0 and variance 1, unless it is constant.
fn standardized(mut term: Vec<f64>, shares: &[f64]) -> Option<Vec<f64>> {
    let mean = dot(&term, shares);
    let variance =
        vectorized!(sum_pairs(&term, shares, move |x, share| share * (x - mean).powi(2)));
    let scale = variance.sqrt().recip();
    vectorized!(term.iter_mut().for_each(move |x| *x = (*x - mean) * scale));
    (variance.sqrt() >= LEAST_VARIATION).then_some(term)
}

impl Clusters {
    fn new(labels: impl Iterator<Item = usize>, most: usize, weights: &[f64]) -> Self {
        let (mut numbers, mut count) = (vec![usize::MAX; most], 0);
        let number = |label: usize| {
            if numbers[label] == usize::MAX {
                (numbers[label], count) = (count, count + 1);
            }
            numbers[label]
        };
        let of_row = Vec::from_iter(labels.map(number));
        let totals = sums_by(of_row.iter().copied(), count, weights.iter().copied());
        let sizes = sums_by(of_row.iter().copied(), count, std::iter::repeat(1.0));
        let shares = totals.iter().zip(&sizes).map(|(total, size)| total / size).collect();
        let damped = of_row.iter().zip(weights).map(|(&at, weight)| weight / sizes[at].sqrt());
        Self { damped_weights: damped.collect(), shares: shares_of(shares), of_row, totals }
    }

    /// The groups' standardised means of a `term`, and what those leave of it.
    fn split(&self, mut term: Vec<f64>, weights: &[f64]) -> [Option<Vec<f64>>; 2] {
        let weighted = term.iter().zip(weights).map(|(x, weight)| weight * x);
        let mut means = sums_by(self.of_row.iter().copied(), self.totals.len(), weighted);
        means.iter_mut().zip(&self.totals).for_each(|(mean, total)| *mean /= total);
        for (x, &group) in term.iter_mut().zip(&self.of_row) {
            let left = *x - means[group];
            *x = if left.abs() < LEAST_VARIATION { 0.0 } else { left };
        }
        [standardized(means, &self.shares), term.iter().any(|&x| x != 0.0).then_some(term)]
    }
}

impl Sample {
    pub(super) fn new(roles: Roles, rows: impl Iterator<Item = usize> + Clone) -> Self {
        let weight = |row: usize| roles.weights.map_or(1.0, |weights| weights[row]);
        let weights = shares_of(rows.clone().map(weight).collect());
        let groups =
            roles.groups.map(|all| Clusters::new(rows.map(|row| all[row]), all.len(), &weights));
        Self { weights, groups }
    }

    /// The share of each unit that is independent of the others.
    pub(super) fn unit_shares(&self) -> &[f64] {
        self.groups.as_ref().map_or(&self.weights, |groups| &groups.shares)
    }

    /// Only the `most` commonest levels get a term, and two levels share one.
    pub(super) fn terms<'a>(
        &self,
        variable: &'a Variable<'a>,
        coding: Coding,
        most: usize,
    ) -> Result<Terms<'a>> {
        let numbers = match coding {
            Coding::Values => variable.standard().ok().map(Vec::from),
            Coding::Ranks => Some(self.mid_ranks(&variable.groups().coded)),
            Coding::Levels => None,
        };
        let scores = numbers.and_then(|numbers| standardized(numbers, &self.weights));
        let levels = (coding == Coding::Levels).then(|| variable.coded());
        let common = levels.as_ref().map_or_else(Vec::new, |coded| self.commonest(coded, most));
        memory::ensure((2 * common.len()).saturating_mul(variable.len() * size_of::<f64>()))?;
        let indicators = common.iter().filter_map(|&level| {
            let is_level = levels.as_ref()?.codes.iter().map(|&code| f64::from(code == level));
            standardized(is_level.collect(), &self.weights)
        });
        let (mut between, mut within) = (Vec::new(), Vec::new());
        for term in scores.clone().into_iter().chain(indicators) {
            let [means, left] = match &self.groups {
                Some(groups) => groups.split(term, &self.weights),
                None => [Some(term), None],
            };
            between.extend(means);
            within.extend(left);
        }
        Ok(Terms { variable, scores, levels, between, within })
    }

    fn level_shares(&self, coded: &Coded) -> Vec<f64> {
        level_sums(coded, self.weights.iter().copied())
    }

    fn mid_ranks(&self, coded: &Coded) -> Vec<f64> {
        let (mut ranks, mut below) = (self.level_shares(coded), 0.0);
        for rank in &mut ranks {
            (*rank, below) = (below + *rank / 2.0, below + *rank);
        }
        coded.codes.iter().map(|&code| ranks[code as usize]).collect()
    }

    /// Of equally common levels, the one that is met first wins, whatever their labels.
    fn commonest(&self, coded: &Coded, most: usize) -> Vec<u32> {
        let (shares, mut is_met) = (self.level_shares(coded), vec![false; coded.levels]);
        let is_new = |code: &u32| !std::mem::replace(&mut is_met[*code as usize], true);
        let mut levels =
            Vec::from_iter(coded.codes.iter().copied().filter(is_new).take(coded.levels));
        levels.sort_by(|&a, &b| shares[b as usize].total_cmp(&shares[a as usize]));
        levels.truncate(if coded.levels == 2 { 1 } else { most });
        levels
    }

    /// The share of the variance that one variable explains in the other, and the number of groups
    /// that it compares.
    pub(super) fn explained(&self, x: &Terms, y: &Terms) -> (f64, usize) {
        let (x, y) = if x.levels.is_none() && y.levels.is_some() { (y, x) } else { (x, y) };
        let weighted =
            Vec::from_iter(y.scores.iter().flatten().zip(&self.weights).map(|(y, w)| w * y));
        let Some(levels) = &x.levels else {
            let both = x.scores.as_ref().filter(|_| y.scores.is_some());
            return (both.map_or(0.0, |x| dot(x, &weighted).powi(2).min(1.0)), 2);
        };
        let share = match &y.levels {
            Some(classes) => self.contingency(x.variable, classes),
            None => {
                let sums = level_sums(levels, weighted.into_iter());
                sums.iter()
                    .zip(self.level_shares(levels))
                    .map(|(sum, share)| sum * sum / share)
                    .sum()
            }
        };
        (share, levels.levels)
    }

    /// Pearson's statistic of the table of the weights, which add up to 1.
    fn contingency(&self, levels: &Variable, classes: &Coded) -> f64 {
        let (shares, mut cells) = (self.level_shares(classes), vec![0.0; classes.levels]);
        let class = |row: &u32| classes.codes[*row as usize] as usize;
        let mut sum = 0.0;
        for rows in levels.groups().iter() {
            rows.iter().for_each(|row| cells[class(row)] += self.weights[*row as usize]);
            let total: f64 = rows.iter().map(|&row| self.weights[row as usize]).sum();
            for class in rows.iter().map(class) {
                sum += std::mem::take(&mut cells[class]).powi(2) / (total * shares[class]);
            }
        }
        (sum - 1.0).max(0.0)
    }

    /// The variance of some `values` over their mean.
    pub(super) fn dispersion(&self, values: &[f64]) -> f64 {
        let mean = dot(values, &self.weights);
        vectorized!(sum_pairs(values, &self.weights, move |x, w| w * (x - mean).powi(2))) / mean
    }
}
