//! One linear predictor, improved by proximal Newton steps on a working set of columns.

use super::curvature::Curvature;
use super::design::Design;
use super::penalty::Penalty;
use crate::control::ranges;
use crate::math::{exp_m1, ln_1p};
use crate::simd::{add_scaled, dot, extremes, greater, lesser, sum_by, sum_pairs, vectorized};
use crate::{Control, Result};

/// The curvature is kept until the rows' weights have drifted by this share, or for so many steps.
const MAX_DRIFT: f64 = 0.1;
const MAX_AGE: usize = 20;

/// A longer step in the log odds could end where the loss is flat, and leave no curvature to return by.
pub(super) const MAX_SHIFT: f64 = 8.0;

/// Work is handed out in parts of about this many cells.
const PART_CELLS: usize = 1 << 18;

/// The loss of one row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum RowLoss {
    Squared,
    Logistic,
}

impl RowLoss {
    /// Fills in each row's loss and prediction.
    pub(super) fn evaluate(
        self,
        scores: &[f64],
        targets: &[f64],
        losses: &mut [f64],
        means: &mut [f64],
    ) {
        let rows = scores.iter().zip(targets).zip(losses.iter_mut().zip(means));
        match self {
            Self::Squared => rows.for_each(|((score, target), (loss, mean))| {
                (*loss, *mean) = ((score - target).powi(2) / 2.0, *score);
            }),
            Self::Logistic => vectorized!(for ((&score, target), (loss, mean)) in rows {
                let odds = (exp_m1(lesser(score.abs(), 700.0)) + 1.0).recip();
                *loss = ln_1p(odds) + (greater(score, 0.0) - target * score);
                *mean = if score > 0.0 { 1.0 } else { odds } / (1.0 + odds);
            }),
        }
    }
}

/// What a predictor is fitted to.
#[derive(Clone, Copy)]
pub(super) struct PenalisedLoss<'a> {
    pub(super) design: &'a Design,
    /// Each row's share of the loss. They sum to 1.
    pub(super) shares: &'a [f64],
    pub(super) targets: &'a [f64],
    /// Subtracted from the scores.
    pub(super) offsets: &'a [f64],
    pub(super) loss: RowLoss,
    pub(super) penalty: Penalty,
    pub(super) control: &'a Control,
}

/// The mean loss at some scores, and each row's prediction.
struct Evaluation {
    loss: f64,
    means: Vec<f64>,
}

impl PenalisedLoss<'_> {
    fn evaluation(&self, scores: &[f64]) -> Evaluation {
        let net =
            Vec::from_iter(scores.iter().zip(self.offsets).map(|(score, offset)| score - offset));
        let (mut losses, mut means) = (vec![0.0; net.len()], vec![0.0; net.len()]);
        self.loss.evaluate(&net, self.targets, &mut losses, &mut means);
        Evaluation { loss: dot(&losses, self.shares), means }
    }

    fn residuals(&self, means: &[f64]) -> Vec<f64> {
        let rows = means.iter().zip(self.targets).zip(self.shares);
        rows.map(|((mean, target), share)| (mean - target) * share).collect()
    }

    fn weights(&self, means: &[f64]) -> Vec<f64> {
        match self.loss {
            RowLoss::Squared => self.shares.to_vec(),
            RowLoss::Logistic => {
                means.iter().zip(self.shares).map(|(p, share)| p * (1.0 - p) * share).collect()
            }
        }
    }
}

/// The product of the `residuals` with each of some `columns`.
fn slopes_in(
    design: &Design,
    columns: &[usize],
    residuals: &[f64],
    control: &Control,
) -> Result<Vec<f64>> {
    let parts = columns.chunks(PART_CELLS.div_ceil(design.rows));
    let slope = |&column: &usize| dot(design.column(column), residuals);
    Ok(control.map(parts, |part| Ok(Vec::from_iter(part.iter().map(slope))))?.concat())
}

/// Sets `scores` to those under an intercept and a coefficient for each of some `columns`.
fn write_scores(
    design: &Design,
    columns: &[usize],
    coefficients: &[f64],
    scores: &mut [f64],
    control: &Control,
) -> Result<()> {
    let size = (PART_CELLS / coefficients.len()).clamp(2048, 1 << 14);
    control.map(scores.chunks_mut(size).zip(ranges(design.rows, size)), |(out, rows)| {
        design.combine(columns, coefficients, rows, out);
        Ok(())
    })?;
    Ok(())
}

#[derive(Debug)]
pub(super) struct LinearPredictor {
    /// The working set. All other coefficients are zero.
    pub(super) columns: Vec<usize>,
    /// The intercept, and then one for each of `columns`.
    pub(super) coefficients: Vec<f64>,
    pub(super) scores: Vec<f64>,
    /// The size of the loss's slope in each column outside the working set, when last surveyed.
    pub(super) outside: Vec<(usize, f64)>,
    curvature: Option<Curvature>,
    age: usize,
}

impl LinearPredictor {
    pub(super) fn new(design: &Design, intercept: f64, penalty: Penalty) -> Self {
        let all = 0..design.width();
        let (columns, outside) = match penalty {
            Penalty::Lasso(_) => (Vec::new(), all.map(|column| (column, 0.0)).collect()),
            Penalty::Ridge(_) => (all.collect(), Vec::new()),
        };
        let mut coefficients = vec![0.0; columns.len() + 1];
        coefficients[0] = intercept;
        let scores = vec![intercept; design.rows];
        Self { columns, coefficients, scores, outside, curvature: None, age: 0 }
    }

    /// Moves to these `coefficients`.
    pub(super) fn set(
        &mut self,
        coefficients: Vec<f64>,
        design: &Design,
        control: &Control,
    ) -> Result<()> {
        self.coefficients = coefficients;
        write_scores(design, &self.columns, &self.coefficients, &mut self.scores, control)
    }

    /// Measures the slopes outside the working set.
    pub(super) fn survey(
        &mut self,
        design: &Design,
        residuals: &[f64],
        control: &Control,
    ) -> Result<()> {
        let columns = Vec::from_iter(self.outside.iter().map(|&(column, _)| column));
        let slopes = slopes_in(design, &columns, residuals, control)?;
        self.outside.iter_mut().zip(slopes).for_each(|((_, size), slope)| *size = slope.abs());
        Ok(())
    }

    /// Takes in the steepest columns whose slope exceeds `limit`; returns whether any does.
    pub(super) fn admit(&mut self, limit: f64) -> bool {
        let mut steep =
            Vec::from_iter(self.outside.iter().copied().filter(|&(_, size)| size > limit));
        steep.sort_by(|a, b| b.1.total_cmp(&a.1));
        steep.truncate(self.columns.len().max(16));
        let mut admitted = Vec::from_iter(steep.iter().map(|&(column, _)| column));
        admitted.sort_unstable();
        self.outside.retain(|(column, _)| admitted.binary_search(column).is_err());
        self.columns.extend(&admitted);
        self.coefficients.resize(self.columns.len() + 1, 0.0);
        !admitted.is_empty()
    }

    /// Steps to within `tolerance` of the minimum, unless it is already within `idle`. Returns how
    /// far from optimal the slopes were beforehand.
    pub(super) fn step(
        &mut self,
        problem: &PenalisedLoss,
        tolerance: f64,
        idle: f64,
    ) -> Result<f64> {
        let evaluation = problem.evaluation(&self.scores);
        let residuals = problem.residuals(&evaluation.means);
        let mut slopes = vec![sum_by(&residuals, |residual| residual)];
        slopes.extend(slopes_in(problem.design, &self.columns, &residuals, problem.control)?);
        let violation = problem.penalty.violation(&self.coefficients, &slopes);
        if violation <= idle {
            return Ok(violation);
        }

        let weights = problem.weights(&evaluation.means);
        let is_current = |curvature: &Curvature| {
            let drift = vectorized!(sum_pairs(&weights, &curvature.weights, |a, b| (a - b).abs()));
            drift == 0.0 || (self.age < MAX_AGE && drift <= MAX_DRIFT * sum_by(&weights, |a| a))
        };
        self.curvature = self.curvature.take().filter(is_current);
        self.age = if self.curvature.is_some() { self.age + 1 } else { 0 };
        let curvature = self.curvature.get_or_insert_with(|| Curvature::new(weights));
        curvature.cover(problem.design, &self.columns, problem.control)?;
        let inner = (0.003 * violation).max(0.1 * tolerance);
        let goal = curvature.minimize(
            &self.coefficients,
            slopes,
            problem.penalty,
            inner,
            problem.control,
        )?;
        self.move_toward(problem, &goal, evaluation.loss)?;
        Ok(violation)
    }

    /// Halves the step until the objective does not rise.
    fn move_toward(&mut self, problem: &PenalisedLoss, goal: &[f64], loss: f64) -> Result<()> {
        let changes =
            Vec::from_iter(goal.iter().zip(&self.coefficients).map(|(to, from)| to - from));
        let mut shift = vec![0.0; self.scores.len()];
        write_scores(problem.design, &self.columns, &changes, &mut shift, problem.control)?;
        let before = (loss + problem.penalty.of(&self.coefficients)) * (1.0 + 1e-12);
        let longest = match problem.loss {
            RowLoss::Squared => 1.0,
            RowLoss::Logistic => {
                let (low, high) = extremes(&shift);
                lesser(MAX_SHIFT / greater(high, -low).abs(), 1.0)
            }
        };
        for length in (0..30).map(|halvings| longest * 0.5_f64.powi(halvings)) {
            let (mut scores, mut coefficients) = (self.scores.clone(), self.coefficients.clone());
            add_scaled(&mut scores, length, &shift);
            add_scaled(&mut coefficients, length, &changes);
            if problem.loss == RowLoss::Squared
                || problem.evaluation(&scores).loss + problem.penalty.of(&coefficients) <= before
            {
                (self.scores, self.coefficients) = (scores, coefficients);
                break;
            }
            self.age = MAX_AGE;
        }
        Ok(())
    }
}
