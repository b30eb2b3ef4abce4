//! Calibrating held-out votes, by Newton's method on their log loss.
//!
//! A class's log odds are `a log(p + floor) + b p + c`, where `p` is its share of the votes. In this
//! file the offsets `c` come first, so that the slopes, which have bounds, end every vector.

use std::ops::Range;

use crate::control::ranges;
use crate::math::{exp_m1, ln};
use crate::rng::hash;
use crate::simd::{add_scaled, dot, greater, sum_by, sum_pairs, vectorized};
use crate::word_map::WordMap;
use crate::{memory, Control, Result};

/// The precisions of the normal priors of an offset, and of the two slopes. They keep the fit
/// finite when the votes separate the classes, and modest when the rows are few.
const OFFSET_PRECISION: f64 = 1.0;
const SLOPE_PRECISIONS: [f64; 2] = [1.0, 0.2];

/// The step after one that promises to gain less loss than this would gain about its square.
const LAST_GAIN: f64 = 1e-3;
const MAX_STEPS: usize = 100;
const BLOCK_ROWS: usize = 512;

/// Held-out votes, and what came true.
#[derive(Debug, Clone, Copy)]
pub struct HeldOutVotes<'a> {
    /// For each class, each row's share of the votes.
    pub shares: &'a [&'a [f64]],
    /// What is added to a share before its logarithm is taken.
    pub floor: f64,
    /// Each row's zero-based class.
    pub labels: &'a [f64],
    /// The slope of the logarithms that the prior expects.
    pub expected_slope: f64,
    /// The least that this slope may be. The other is never negative.
    pub least_slope: f64,
}

/// A loss at some parameters, with its gradient and the lower triangle of its Hessian, by rows.
struct Expansion {
    loss: f64,
    gradient: Vec<f64>,
    hessian: Vec<f64>,
}

impl Expansion {
    fn zeros(size: usize) -> Result<Self> {
        Ok(Self { loss: 0.0, gradient: vec![0.0; size], hessian: memory::zeros(size * size)? })
    }

    /// The step to the least of this quadratic, where each slope moves by `least` or more.
    fn step(mut self, least: [f64; 2]) -> Vec<f64> {
        let size = self.gradient.len();
        // Cholesky's factor takes the Hessian's place, and solves for the gradient row by row.
        let mut step = vec![0.0; size];
        for index in 0..size {
            let (above, row) = self.hessian.split_at_mut(index * size);
            for (column, other) in above.chunks(size).enumerate() {
                row[column] = (row[column] - dot(&row[..column], &other[..column])) / other[column];
            }
            row[index] = (row[index] - dot(&row[..index], &row[..index])).sqrt();
            step[index] = (-self.gradient[index] - dot(&row[..index], &step[..index])) / row[index];
        }
        let factor = |row: usize, column: usize| self.hessian[row * size + column];
        let (a, b) = (size - 2, size - 1);
        let corner = [factor(a, a), factor(b, a), factor(b, b)];
        let slopes = bounded_least_squares(corner, [step[a], step[b]], least);
        step[a..].copy_from_slice(&slopes);
        for index in (0..a).rev() {
            let known: f64 = (index + 1..size).map(|row| factor(row, index) * step[row]).sum();
            step[index] = (step[index] - known) / factor(index, index);
        }
        step
    }
}

/// The `[x, y]` of at least `least` that brings `[p x + q y, r y]` closest to `[u, v]`.
fn bounded_least_squares([p, q, r]: [f64; 3], [u, v]: [f64; 2], least: [f64; 2]) -> [f64; 2] {
    let with_best_x = |y: f64| [((u - q * y) / p).max(least[0]), y];
    let y_at_least_x = (q * (u - p * least[0]) + r * v) / (q * q + r * r);
    let distance = |[x, y]: [f64; 2]| (p * x + q * y - u).powi(2) + (r * y - v).powi(2);
    let [free, bound] = [v / r, y_at_least_x].map(|y| with_best_x(y.max(least[1])));
    if distance(free) <= distance(bound) {
        free
    } else {
        bound
    }
}

impl HeldOutVotes<'_> {
    /// The two slopes and then each class's offset, for rows that count by their `weights`: first
    /// for all of them, and then without each of the `count` zero-based `folds`.
    pub fn calibrate(
        &self,
        weights: &[f64],
        (folds, count): (&[usize], usize),
        control: &Control,
    ) -> Result<Vec<f64>> {
        let (firsts, sets) = self.equal_rows()?;
        let mut by_fold = memory::zeros(firsts.len() * count)?;
        for ((set, fold), weight) in sets.iter().zip(folds).zip(weights) {
            by_fold[set * count + fold] += weight;
        }
        let without = |left_out: usize| {
            let kept =
                |own: &[f64]| (0..count).filter(|&at| at != left_out).map(|at| own[at]).sum();
            Vec::from_iter(by_fold.chunks(count).map(kept))
        };
        let of_firsts = |values: &[f64]| Vec::from_iter(firsts.iter().map(|&row| values[row]));
        let shares = Vec::from_iter(self.shares.iter().copied().map(of_firsts));
        let distinct = HeldOutVotes {
            shares: &Vec::from_iter(shares.iter().map(Vec::as_slice)),
            labels: &of_firsts(self.labels),
            ..*self
        };
        let all = distinct.fit(&without(count), None, control)?;
        let others =
            control.map(0..count, |fold| distinct.fit(&without(fold), Some(&all), control))?;
        Ok([all, others.concat()].concat())
    }

    /// The first of each set of rows with the same shares and class, and each row's set. Few trees
    /// can vote in only a few ways.
    fn equal_rows(&self) -> Result<(Vec<usize>, Vec<usize>)> {
        let mut keys = Vec::from_iter(self.labels.iter().map(|label| label.to_bits()));
        for shares in self.shares {
            let cells = keys.iter_mut().zip(*shares);
            cells.for_each(|(key, share)| *key = hash(*key, share.to_bits()));
        }
        let (mut numbers, mut firsts) = (WordMap::default(), memory::with_capacity(keys.len())?);
        let sets = Vec::from_iter(keys.into_iter().enumerate().map(|(row, key)| {
            *numbers.entry(key).or_insert_with(|| {
                firsts.push(row);
                firsts.len() - 1
            })
        }));
        Ok((firsts, sets))
    }

    /// The parameters under some `weights`. The search begins at the `start`, or else where the prior
    /// has its peak.
    fn fit(&self, weights: &[f64], start: Option<&[f64]>, control: &Control) -> Result<Vec<f64>> {
        let (classes, centers) = (self.shares.len(), self.prior_centers(weights));
        let expand = |at: &[f64]| self.penalised(at, &centers, weights, control);
        let mut at = start.map_or(centers.clone(), |start| [&start[2..], &start[..2]].concat());
        let mut here = expand(&at)?;
        for _ in 0..MAX_STEPS {
            let (loss, gradient) = (here.loss, here.gradient.clone());
            let step = here.step([self.least_slope - at[classes], -at[classes + 1]]);
            let mut gain = -dot(&gradient, &step) / 2.0;
            let mut share = 1.0;
            add_scaled(&mut at, share, &step);
            let lower = loop {
                if gain < LAST_GAIN || gain.is_nan() {
                    break None;
                }
                let there = expand(&at)?;
                if there.loss < loss {
                    break Some(there);
                }
                (share, gain) = (share / 2.0, gain / 2.0);
                add_scaled(&mut at, -share, &step);
            };
            let Some(lower) = lower else { break };
            here = lower;
        }
        let slopes = [at[classes].max(self.least_slope), at[classes + 1].max(0.0)];
        Ok([&slopes, &at[..classes]].concat())
    }

    /// The offsets that make each class as common in the votes as in the rows, and the slopes.
    fn prior_centers(&self, weights: &[f64]) -> Vec<f64> {
        let mut counts = vec![0.5; self.shares.len()];
        self.labels
            .iter()
            .zip(weights)
            .for_each(|(&label, weight)| counts[label as usize] += weight);
        let offset = |(count, shares): (&f64, &&[f64])| {
            count.ln() - self.expected_slope * (dot(shares, weights) + 0.5).ln()
        };
        let offsets = Vec::from_iter(counts.iter().zip(self.shares).map(offset));
        let mean = offsets.iter().sum::<f64>() / offsets.len() as f64;
        offsets.iter().map(|offset| offset - mean).chain([self.expected_slope, 0.0]).collect()
    }

    /// The loss of all the rows, and that of the prior.
    fn penalised(
        &self,
        at: &[f64],
        centers: &[f64],
        weights: &[f64],
        control: &Control,
    ) -> Result<Expansion> {
        let size = at.len();
        let mut total = Expansion::zeros(size)?;
        control.fold(
            ranges(weights.len(), BLOCK_ROWS),
            || (),
            |(), rows| vectorized!(self.of_block(at, rows.clone(), &weights[rows])),
            |block| {
                total.loss += block.loss;
                add_scaled(&mut total.gradient, 1.0, &block.gradient);
                add_scaled(&mut total.hessian, 1.0, &block.hessian);
            },
        )?;
        let precisions = std::iter::repeat_n(OFFSET_PRECISION, size - 2).chain(SLOPE_PRECISIONS);
        for (index, precision) in precisions.enumerate() {
            let distance = at[index] - centers[index];
            total.loss += precision * distance * distance / 2.0;
            total.gradient[index] += precision * distance;
            total.hessian[index * size + index] += precision;
        }
        Ok(total)
    }

    /// Each parameter multiplies a term. The gradient is the terms' means under the calibrated
    /// probabilities less those of the true class, and the Hessian is their covariance.
    #[inline(always)]
    fn of_block(&self, at: &[f64], rows: Range<usize>, weights: &[f64]) -> Result<Expansion> {
        let (size, len) = (at.len(), rows.len());
        let (a, b) = (size - 2, size - 1);
        let shares = |class: usize| &self.shares[class][rows.clone()];
        let mut found = Expansion::zeros(size)?;
        let (mut logs, mut means) = (memory::zeros(a * len)?, memory::zeros(size * len)?);
        let (odds, slope_means) = means.split_at_mut(a * len);
        let (mut tops, mut totals) = (vec![f64::MIN; len], vec![0.0; len]);
        for (class, (logs, scores)) in logs.chunks_mut(len).zip(odds.chunks_mut(len)).enumerate() {
            let cells = logs.iter_mut().zip(scores).zip(shares(class)).zip(&mut tops);
            for (((log, score), share), top) in cells {
                *log = ln(share + self.floor);
                *score = at[a] * *log + at[b] * share + at[class];
                *top = greater(*score, *top);
            }
        }
        for (row, (&label, weight)) in self.labels[rows.clone()].iter().zip(weights).enumerate() {
            let class = label as usize;
            found.loss += weight * (tops[row] - odds[class * len + row]);
            found.gradient[class] -= weight;
            found.gradient[a] -= weight * logs[class * len + row];
            found.gradient[b] -= weight * shares(class)[row];
        }
        for scores in odds.chunks_mut(len) {
            for ((score, top), total) in scores.iter_mut().zip(&tops).zip(&mut totals) {
                *score = exp_m1(*score - top) + 1.0;
                *total += *score;
            }
        }
        found.loss += sum_pairs(weights, &totals, |weight, total| weight * ln(total));

        let (mean_logs, mean_shares) = slope_means.split_at_mut(len);
        let (mut weighted, mut products) = (vec![0.0; len], vec![0.0; len]);
        for (class, (logs, odds)) in logs.chunks(len).zip(odds.chunks_mut(len)).enumerate() {
            odds.iter_mut().zip(&totals).for_each(|(odds, total)| *odds /= total);
            multiply(&mut weighted, weights, odds);
            found.hessian[class * size + class] = sum_by(&weighted, |value| value);
            for (slope, terms, means) in
                [(a, logs, &mut *mean_logs), (b, shares(class), &mut *mean_shares)]
            {
                for ((mean, term), probability) in means.iter_mut().zip(terms).zip(&*odds) {
                    *mean += term * probability;
                }
                multiply(&mut products, &weighted, terms);
                found.hessian[slope * size + class] = sum_by(&products, |value| value);
                found.hessian[b * size + slope] += dot(&products, shares(class));
                if slope == a {
                    found.hessian[a * size + a] += dot(&products, logs);
                }
            }
        }
        for (index, own) in means.chunks(len).enumerate() {
            multiply(&mut weighted, weights, own);
            found.gradient[index] += sum_by(&weighted, |value| value);
            for (column, other) in means.chunks(len).take(index + 1).enumerate() {
                found.hessian[index * size + column] -= dot(&weighted, other);
            }
        }
        Ok(found)
    }
}

#[inline(always)]
fn multiply(products: &mut [f64], a: &[f64], b: &[f64]) {
    for ((product, a), b) in products.iter_mut().zip(a).zip(b) {
        *product = a * b;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_loss_is_that_of_the_shares_and_the_derivatives_are_its_own() {
        let shares: [&[f64]; 3] = [&[0.7, 0.1], &[0.2, 0.6], &[0.1, 0.3]];
        let labels = &[0.0, 2.0];
        let votes = HeldOutVotes {
            shares: &shares,
            floor: 0.0,
            labels,
            expected_slope: 1.0,
            least_slope: 0.0,
        };
        let expand = |at: &[f64]| votes.of_block(at, 0..2, &[1.0, 2.0]).unwrap();
        let expected = -(0.7_f64.ln() + 2.0 * 0.3_f64.ln());
        assert!((expand(&[0.0, 0.0, 0.0, 1.0, 0.0]).loss - expected).abs() < 1e-12);
        let at = [0.3, -0.2, 0.6, 0.8, 1.5];
        let here = expand(&at);
        for index in 0..at.len() {
            let mut moved = at;
            moved[index] += 1e-6;
            let there = expand(&moved);
            assert!(((there.loss - here.loss) / 1e-6 - here.gradient[index]).abs() < 1e-4);
            for column in 0..=index {
                let change = (there.gradient[column] - here.gradient[column]) / 1e-6;
                assert!((change - here.hessian[index * at.len() + column]).abs() < 1e-4);
            }
        }
    }
}
