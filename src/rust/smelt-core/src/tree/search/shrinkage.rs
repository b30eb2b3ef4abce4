//! Subsets of many levels, judged by shrunken means.
//!
//! Among hundreds of levels with a few rows each, some subset always fits the noise. So each
//! level's mean is first shrunk towards the node's, as far as an analysis of variance finds that
//! the levels do not differ, and a split gains only what the shrunken means explain.

use std::hint::select_unpredictable;
use std::ops::RangeInclusive;

use super::groups::Groups;
use super::sample::Deviations;
use crate::simd::greater;
use crate::sort::{keyed, ordered_bits, unkeyed, RadixSorter};

/// The variance within levels is estimated as if so many more rows had the node's variance.
const PRIOR_ROWS: f64 = 4.0;

/// Levels differ by at least this share of the variance within them, so that they keep an order.
const LEAST_VARIANCE: f64 = 1e-6;

const POWER_ITERATIONS: usize = 4;

/// Sums over one group's samples, which add up as one vector.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C, align(32))]
struct GroupSums {
    weight: f64,
    squared_weights: f64,
    samples: f64,
    /// Of numbers. Classes have theirs in a table.
    deviation: f64,
}

impl GroupSums {
    #[inline(always)]
    fn add(&mut self, weight: f64, deviation: f64) {
        self.weight += weight;
        self.squared_weights += weight * weight;
        self.samples += 1.0;
        self.deviation += deviation;
    }
}

/// The sums of a node's deviations by group: one for numbers, and one for each class.
#[derive(Debug, Default)]
pub(crate) struct LevelTable {
    width: usize,
    groups: Vec<GroupSums>,
    /// One row of `width` for each group.
    sums: Vec<f64>,
    shrunken: Vec<f64>,
    weight: f64,
    squares: f64,
    order: Vec<u64>,
    sorter: RadixSorter,
    /// Room for three rows.
    rows: Vec<f64>,
}

/// The squared left sum of deviations, over the product of the sides' weights.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Explained {
    pub(crate) shrunken: f64,
    pub(crate) raw: f64,
}

impl LevelTable {
    pub(crate) fn fill(&mut self, groups: &Groups, deviations: Deviations) {
        self.groups.clear();
        self.groups.resize(groups.len(), GroupSums::default());
        self.sums.clear();
        let totals = &mut self.groups[..];
        match deviations {
            Deviations::Numbers(moments) => {
                let (mut total, mut squares) = (0.0, 0.0);
                for (group, &[weight, residual]) in groups.of_sample.iter().copied().zip(moments) {
                    totals[group as usize].add(weight, residual);
                    total += weight;
                    squares += residual * residual / weight;
                }
                self.sums.extend(totals.iter().map(|group| group.deviation));
                (self.width, self.weight, self.squares) = (1, total, squares);
            }
            Deviations::Classes(members, classes) => {
                self.width = classes.len();
                self.sums.resize(groups.len() * self.width, 0.0);
                for (group, member) in groups.of_sample.iter().copied().zip(members.iter().copied())
                {
                    totals[group as usize].add(member.weight, 0.0);
                    self.sums[group as usize * self.width + member.slot] += member.weight;
                }
                self.weight = classes.iter().sum();
                self.squares = self.weight - norm(classes) / self.weight;
                for (sums, group) in self.sums.chunks_exact_mut(self.width).zip(&*totals) {
                    add(sums, classes, -group.weight / self.weight);
                }
            }
        }
    }

    /// The variance within the levels, and that between their true means, which may be negative.
    pub(crate) fn variances(&self) -> [f64; 2] {
        self.variances_of(self.width)
    }

    #[inline(always)]
    fn variances_of(&self, width: usize) -> [f64; 2] {
        let [mut between, mut freedom, mut squared_weights, mut squared_sizes] = [0.0; 4];
        for (sums, group) in self.sums.chunks_exact(width).zip(&self.groups) {
            let per_weight = group.weight.recip();
            between += norm(sums) * per_weight;
            freedom += group.squared_weights * per_weight;
            squared_weights += group.squared_weights;
            squared_sizes += group.weight * group.weight;
        }
        let pooled = greater(self.squares - between, 0.0) + PRIOR_ROWS * self.squares / self.weight;
        let within = pooled / (greater(self.weight - freedom, 0.0) + PRIOR_ROWS)
            * (1.0 - 1.0 / (self.groups.len() - 1) as f64);
        let excess = between - (freedom - squared_weights / self.weight) * within;
        [within, excess / greater(self.weight - squared_sizes / self.weight, f64::MIN_POSITIVE)]
    }

    /// Marks the best subset of the node's `samples` in `side`, if it explains more than `floor`.
    pub(crate) fn best_subset(
        &mut self,
        samples: usize,
        min_leaf: usize,
        floor: f64,
        side: &mut Vec<bool>,
    ) -> Option<Explained> {
        let sizes = min_leaf as f64..=(samples - min_leaf) as f64;
        // Compiled apart for small widths, whose loops over a row then vanish.
        macro_rules! by_width {
            ($($width:literal)*) => {
                match self.width {
                    $($width => self.search(&mut [0.0; 3 * $width], sizes, floor, side),)*
                    width => {
                        let mut rows = std::mem::take(&mut self.rows);
                        rows.resize(3 * width, 0.0);
                        let found = self.search(&mut rows, sizes, floor, side);
                        self.rows = rows;
                        found
                    }
                }
            };
        }
        by_width!(1 2 3 4)
    }

    /// `rows` is room for three rows of sums.
    #[inline(always)]
    fn search(
        &mut self,
        rows: &mut [f64],
        sizes: RangeInclusive<f64>,
        floor: f64,
        side: &mut Vec<bool>,
    ) -> Option<Explained> {
        let width = rows.len() / 3;
        let (left, rest) = rows.split_at_mut(width);
        let [within, between] = self.variances_of(width);
        let between = greater(between, greater(LEAST_VARIANCE * within, f64::MIN_POSITIVE));
        // No mean keeps more than this share, and no split explains more than all the groups apart.
        let most_kept = between * (sizes.start() + sizes.end()) / within;
        if most_kept * most_kept * self.squares <= floor * self.weight
            || self.shrink(within, between, left) <= floor * self.weight
        {
            return None;
        }
        let (axis, next) = rest.split_at_mut(width);
        self.sort_groups(axis, &mut next[..width]);
        let balance = |left: f64| left * greater(self.weight - left, self.weight * f64::EPSILON);
        let (mut best, mut taken, mut weight, mut size) = (floor, 0, 0.0, 0.0);
        left.fill(0.0);
        for (index, &entry) in self.order[..self.groups.len() - 1].iter().enumerate() {
            let group = unkeyed(entry).1;
            (weight, size) =
                (weight + self.groups[group].weight, size + self.groups[group].samples);
            add(left, &self.shrunken[group * width..][..width], 1.0);
            let gain = norm(left) / balance(weight);
            let is_better = (gain > best) & (size >= *sizes.start()) & (size <= *sizes.end());
            (best, taken) = select_unpredictable(is_better, (gain, index + 1), (best, taken));
        }
        if taken == 0 {
            return None;
        }
        side.clear();
        side.resize(self.groups.len(), false);
        left.fill(0.0);
        weight = 0.0;
        for group in self.order[..taken].iter().map(|&entry| unkeyed(entry).1) {
            side[group] = true;
            weight += self.groups[group].weight;
            add(left, &self.sums[group * width..][..width], 1.0);
        }
        Some(Explained { shrunken: best, raw: norm(left) / balance(weight) })
    }

    /// Fills in the shrunken sums, centred again on their `mean`, and returns their sum of squares
    /// between groups.
    #[inline(always)]
    fn shrink(&mut self, within: f64, between: f64, mean: &mut [f64]) -> f64 {
        let (width, per_weight) = (mean.len(), self.weight.recip());
        self.shrunken.clone_from(&self.sums);
        mean.fill(0.0);
        for (sums, group) in self.shrunken.chunks_exact_mut(width).zip(&self.groups) {
            let signal = between * group.weight * group.weight;
            let kept = signal / greater(signal + within * group.squared_weights, f64::MIN_POSITIVE);
            sums.iter_mut().for_each(|sum| *sum *= kept);
            add(mean, sums, per_weight);
        }
        let mut squares = 0.0;
        for (sums, group) in self.shrunken.chunks_exact_mut(width).zip(&self.groups) {
            add(sums, mean, -group.weight);
            squares += norm(sums) / group.weight;
        }
        squares
    }

    /// Orders the groups by their shrunken means, along the `axis` on which those differ most.
    #[inline(always)]
    fn sort_groups(&mut self, axis: &mut [f64], next: &mut [f64]) {
        axis.iter_mut().zip(1..).for_each(|(axis, class)| *axis = 1.0 / f64::from(class));
        // The deviations of two classes mirror each other, so any axis serves.
        if axis.len() > 2 {
            turn_to_principal_axis(axis, next, &self.shrunken, &self.groups, POWER_ITERATIONS);
        }
        let rows = self.shrunken.chunks_exact(axis.len()).zip(&self.groups).enumerate();
        self.order.clear();
        self.order.extend(rows.map(|(index, (sums, group))| {
            keyed((ordered_bits(dot(sums, axis) / group.weight) >> 32) as u32, index)
        }));
        self.sorter.sort(&mut self.order, u32::MAX);
    }

    /// Turns `axis` towards the direction in which the groups' class shares differ most.
    pub(crate) fn turn(&self, axis: &mut [f64], iterations: usize) {
        let mut next = vec![0.0; axis.len()];
        turn_to_principal_axis(axis, &mut next, &self.sums, &self.groups, iterations);
    }
}

/// Power iterations for the first principal component (Coppersmith, Hong and Hosking, 1999).
#[inline(always)]
fn turn_to_principal_axis(
    axis: &mut [f64],
    next: &mut [f64],
    sums: &[f64],
    groups: &[GroupSums],
    iterations: usize,
) {
    for _ in 0..iterations {
        next.fill(0.0);
        for (sums, group) in sums.chunks_exact(axis.len()).zip(groups) {
            add(next, sums, dot(sums, axis) / group.weight);
        }
        let length = norm(next).sqrt();
        if length == 0.0 {
            return;
        }
        axis.iter_mut().zip(&*next).for_each(|(axis, next)| *axis = next / length);
    }
}

#[inline(always)]
fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The squared length.
#[inline(always)]
fn norm(values: &[f64]) -> f64 {
    dot(values, values)
}

#[inline(always)]
fn add(sums: &mut [f64], values: &[f64], factor: f64) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}
