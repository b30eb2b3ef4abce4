//! Targets as linear predictors see them, and the losses of rows.

use std::ops::Range;

use super::design::{standardize_by, Design};
use super::predictor::RowLoss;
use crate::math::{exp_m1, ln_of_normal};
use crate::simd::{greater, vectorized};
use crate::summary::Moments;
use crate::target::Target;

/// Rows that are predicted at a time.
pub(super) const BLOCK_ROWS: usize = 1024;

/// A target as each linear predictor sees it. Numbers are standardised.
#[derive(Debug)]
pub(super) struct Outcomes {
    pub(super) targets: Vec<Vec<f64>>,
    pub(super) loss: RowLoss,
    /// A prediction is this mean plus this unit times the score.
    pub(super) mean: f64,
    pub(super) unit: f64,
}

impl Outcomes {
    /// Rows past the target's, up to the design's, are padding.
    pub(super) fn new(target: Target, design: &Design) -> Self {
        let coded = |code: &dyn Fn(f64) -> f64| {
            let mut values = Vec::from_iter(target.values.iter().map(|&value| code(value)));
            values.resize(design.rows, 0.0);
            values
        };
        let classes = target.classes();
        if classes > 0 {
            let indicator = |class: usize| coded(&|value| f64::from(value == class as f64));
            let targets = (usize::from(classes == 2)..classes).map(indicator).collect();
            return Self { targets, loss: RowLoss::Logistic, mean: 0.0, unit: 1.0 };
        }
        let (moments, n) = (Moments::of(target.values), target.values.len() as f64);
        let (mut mean, mut unit) = (moments.mean(), moments.sd() * ((n - 1.0) / n).sqrt());
        let mut values = coded(&moments.standardizer());
        if let Some(weights) = &design.weights {
            let (shift, scale) = standardize_by(weights, &mut values);
            (mean, unit) = (mean + unit * shift, unit * scale);
        }
        Self { targets: vec![values], loss: RowLoss::Squared, mean, unit }
    }

    /// Sets the `losses` of some `rows`, and their `means`. Those hold one predictor after another,
    /// as the `scores` do.
    pub(super) fn predict(
        &self,
        rows: &Range<usize>,
        scores: &[f64],
        means: &mut Vec<f64>,
        losses: &mut Vec<f64>,
    ) {
        let len = rows.len();
        means.resize(scores.len(), 0.0);
        losses.resize(len, 0.0);
        if let [targets] = &self.targets[..] {
            return self.loss.evaluate(scores, &targets[rows.clone()], losses, means);
        }
        let (mut tops, mut totals) = (scores[..len].to_vec(), vec![0.0; len]);
        losses.fill(0.0);
        vectorized!({
            for (scores, targets) in scores.chunks(len).zip(&self.targets) {
                let own = scores.iter().zip(&targets[rows.clone()]);
                for ((top, loss), (&score, target)) in tops.iter_mut().zip(&mut *losses).zip(own) {
                    (*top, *loss) = (greater(score, *top), *loss - target * score);
                }
            }
            for (means, scores) in means.chunks_mut(len).zip(scores.chunks(len)) {
                let own = scores.iter().zip(&tops);
                for ((mean, total), (score, top)) in means.iter_mut().zip(&mut totals).zip(own) {
                    *mean = exp_m1(score - top) + 1.0;
                    *total += *mean;
                }
            }
            for ((loss, total), top) in losses.iter_mut().zip(&mut totals).zip(&tops) {
                (*loss, *total) = (*loss + top + ln_of_normal(*total), total.recip());
            }
            for means in means.chunks_mut(len) {
                for (mean, inverse) in means.iter_mut().zip(&totals) {
                    *mean *= inverse;
                }
            }
        });
    }

    /// Turns such `means` into residuals, each times its row's share of the loss.
    pub(super) fn subtract_targets(&self, rows: &Range<usize>, shares: &[f64], means: &mut [f64]) {
        for (means, targets) in means.chunks_mut(rows.len()).zip(&self.targets) {
            let cells = means.iter_mut().zip(&targets[rows.clone()]).zip(&shares[rows.clone()]);
            vectorized!(cells.for_each(|((mean, target), share)| *mean = (*mean - target) * share));
        }
    }
}
