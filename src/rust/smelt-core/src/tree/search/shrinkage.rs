//! Subsets of many levels, judged by shrunken means.
//!
//! Among hundreds of levels with a few rows each, some subset always fits the noise. So each
//! level's mean is first shrunk towards the node's, as far as an analysis of variance finds that
//! the levels do not differ, and a split gains only what the shrunken means explain.

use super::sample::{Deviations, Groups};
use crate::simd::greater;
use crate::sort::ordered_bits;

/// The variance within levels is estimated as if so many more rows had the node's variance.
const PRIOR_ROWS: f64 = 4.0;

/// Levels differ by at least this share of the variance within them, so that they keep an order.
const LEAST_VARIANCE: f64 = 1e-6;

const POWER_ITERATIONS: usize = 4;

/// The sums of a node's deviations by group: one for numbers, and one for each class.
#[derive(Debug, Default)]
pub(crate) struct LevelTable {
    width: usize,
    /// Each group's sum of weights, and of their squares.
    weights: Vec<[f64; 2]>,
    /// One row of `width` for each group.
    sums: Vec<f64>,
    shrunken: Vec<f64>,
    weight: f64,
    squares: f64,
    order: Vec<u64>,
    left: Vec<f64>,
    axis: Vec<f64>,
}

/// The squared left sum of deviations, over the product of the sides' weights.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Explained {
    pub(crate) shrunken: f64,
    pub(crate) raw: f64,
}

impl LevelTable {
    pub(crate) fn fill(&mut self, groups: &Groups, deviations: Deviations) {
        self.width = if let Deviations::Classes(_, totals) = deviations { totals.len() } else { 1 };
        self.weights.clear();
        self.weights.resize(groups.sizes.len(), [0.0; 2]);
        self.sums.clear();
        self.sums.resize(groups.sizes.len() * self.width, 0.0);
        let mut weigh = |group: u32, weight: f64| {
            let sums = &mut self.weights[group as usize];
            *sums = [sums[0] + weight, sums[1] + weight * weight];
        };
        match deviations {
            Deviations::Numbers(moments) => {
                (self.weight, self.squares) = (0.0, 0.0);
                for (&group, &[weight, residual]) in groups.of_sample.iter().zip(moments) {
                    weigh(group, weight);
                    self.sums[group as usize] += residual;
                    self.weight += weight;
                    self.squares += residual * residual / weight;
                }
            }
            Deviations::Classes(members, totals) => {
                for (&group, member) in groups.of_sample.iter().zip(members) {
                    weigh(group, member.weight);
                    self.sums[group as usize * self.width + member.slot] += member.weight;
                }
                self.weight = totals.iter().sum();
                self.squares = self.weight - norm(totals) / self.weight;
                for (sums, [weight, _]) in self.sums.chunks_mut(self.width).zip(&self.weights) {
                    let share = weight / self.weight;
                    sums.iter_mut().zip(totals).for_each(|(sum, total)| *sum -= share * total);
                }
            }
        }
    }

    /// The variance within the levels, and that between their true means, which may be negative.
    pub(crate) fn variances(&self) -> [f64; 2] {
        let [mut between, mut freedom, mut squared_weights, mut squared_sizes] = [0.0; 4];
        for (sums, &[weight, squares]) in self.sums.chunks(self.width).zip(&self.weights) {
            let per_weight = weight.recip();
            between += norm(sums) * per_weight;
            freedom += squares * per_weight;
            squared_weights += squares;
            squared_sizes += weight * weight;
        }
        let pooled = greater(self.squares - between, 0.0) + PRIOR_ROWS * self.squares / self.weight;
        let within = pooled / (greater(self.weight - freedom, 0.0) + PRIOR_ROWS)
            * (1.0 - 1.0 / (self.weights.len() - 1) as f64);
        let excess = between - (freedom - squared_weights / self.weight) * within;
        [within, excess / greater(self.weight - squared_sizes / self.weight, f64::MIN_POSITIVE)]
    }

    /// Marks the best subset in `side`, if it explains more than `floor`.
    pub(crate) fn best_subset(
        &mut self,
        sizes: &[usize],
        min_leaf: usize,
        floor: f64,
        side: &mut Vec<bool>,
    ) -> Option<Explained> {
        // No split explains more than all the groups apart.
        if self.shrink() / self.weight <= floor {
            return None;
        }
        self.sort_groups();
        let (width, samples) = (self.width, sizes.iter().sum::<usize>());
        let balance = |left: f64| left * greater(self.weight - left, self.weight * f64::EPSILON);
        let (mut best, mut taken, mut weight, mut size) = (floor, 0, 0.0, 0);
        self.left.clear();
        self.left.resize(width, 0.0);
        for (index, &entry) in self.order[..sizes.len() - 1].iter().enumerate() {
            let group = entry as u32 as usize;
            (weight, size) = (weight + self.weights[group][0], size + sizes[group]);
            add(&mut self.left, &self.shrunken[group * width..], 1.0);
            let square = norm(&self.left);
            if square > best * balance(weight) && size.min(samples - size) >= min_leaf {
                (best, taken) = (square / balance(weight), index + 1);
            }
        }
        side.clear();
        side.resize(sizes.len(), false);
        self.left.fill(0.0);
        weight = 0.0;
        for group in self.order[..taken].iter().map(|&entry| entry as u32 as usize) {
            side[group] = true;
            weight += self.weights[group][0];
            add(&mut self.left, &self.sums[group * width..], 1.0);
        }
        (taken > 0).then(|| Explained { shrunken: best, raw: norm(&self.left) / balance(weight) })
    }

    /// Fills in the shrunken sums, centred again, and returns their sum of squares between groups.
    fn shrink(&mut self) -> f64 {
        let ([within, between], width) = (self.variances(), self.width);
        let between = greater(between, greater(LEAST_VARIANCE * within, f64::MIN_POSITIVE));
        self.shrunken.clone_from(&self.sums);
        self.left.clear();
        self.left.resize(width, 0.0);
        for (sums, [weight, squares]) in self.shrunken.chunks_mut(width).zip(&self.weights) {
            let signal = between * weight * weight;
            let kept = signal / greater(signal + within * squares, f64::MIN_POSITIVE);
            sums.iter_mut().for_each(|sum| *sum *= kept);
            add(&mut self.left, sums, self.weight.recip());
        }
        let centre = |(sums, &[weight, _]): (&mut [f64], &[f64; 2])| {
            add(sums, &self.left, -weight);
            norm(sums) / weight
        };
        self.shrunken.chunks_mut(width).zip(&self.weights).map(centre).sum()
    }

    /// Orders the groups by their shrunken means, along the direction in which those differ most.
    fn sort_groups(&mut self) {
        self.axis.clear();
        self.axis.extend((1..=self.width).map(|class| 1.0 / class as f64));
        if self.width > 1 {
            turn_to_principal_axis(&mut self.axis, &self.shrunken, &self.weights, POWER_ITERATIONS);
        }
        let rows = self.shrunken.chunks(self.width).zip(&self.weights).zip(0..);
        self.order.clear();
        self.order.extend(rows.map(|((sums, [weight, _]), group): (_, u64)| {
            ordered_bits(dot(sums, &self.axis) / weight) >> 32 << 32 | group
        }));
        self.order.sort_unstable();
    }

    /// Turns `axis` towards the direction in which the groups' class shares differ most.
    pub(crate) fn turn(&self, axis: &mut [f64], iterations: usize) {
        turn_to_principal_axis(axis, &self.sums, &self.weights, iterations);
    }
}

/// Power iterations for the first principal component (Coppersmith, Hong and Hosking, 1999).
fn turn_to_principal_axis(axis: &mut [f64], sums: &[f64], weights: &[[f64; 2]], iterations: usize) {
    let mut next = vec![0.0; axis.len()];
    for _ in 0..iterations {
        next.fill(0.0);
        for (sums, [weight, _]) in sums.chunks(axis.len()).zip(weights) {
            add(&mut next, sums, dot(sums, axis) / weight);
        }
        let length = norm(&next).sqrt();
        if length == 0.0 {
            return;
        }
        axis.iter_mut().zip(&next).for_each(|(axis, next)| *axis = next / length);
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
