//! Minimising a mean loss plus a penalty.
//!
//! Numbers and two classes need one linear predictor. More classes have one each, and
//! take turns: given the others, each is a logistic model with an offset. Where they have few
//! coefficients for their rows, they step together instead.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, ShapeBuilder};

use super::design::Design;
use super::joint::{self, Joint, Progress};
use super::outcomes::{Outcomes, BLOCK_ROWS};
use super::penalty::Penalty;
use super::predictor::{LinearPredictor, PenalisedLoss, RowLoss};
use crate::control::ranges;
use crate::linalg::zeros;
use crate::math::{exp_m1, ln};
use crate::simd::{add_scaled, dot, greater, lesser, vectorized};
use crate::{Control, Error, Result};

const MAX_ROUNDS: usize = 20_000;

/// One of several classes steps unless it is within this share of the tolerance.
const TURN_TOLERANCE: f64 = 0.1;

/// A fit that carries on from one penalty to the next.
pub(super) struct Solver<'a> {
    design: &'a Design,
    response: &'a Outcomes,
    shares: Vec<f64>,
    pub(super) predictors: Vec<LinearPredictor>,
    /// With several predictors, e to the power of each one's scores.
    powers: Vec<Vec<f64>>,
    /// The rows by the predictors, as of the last survey.
    residuals: Array2<f64>,
    /// The mean loss of the rows that are used and of the others, as of the last survey.
    pub(super) losses: [f64; 2],
    joint: Option<Progress>,
    control: &'a Control,
}

fn powers_of(scores: &[f64]) -> Vec<f64> {
    let mut powers = scores.to_vec();
    vectorized!(for value in &mut powers {
        let power = exp_m1(lesser(value.abs(), 600.0)) + 1.0;
        *value = if *value > 0.0 { power } else { power.recip() };
    });
    powers
}

impl<'a> Solver<'a> {
    /// Starts from the intercepts alone, fitted to the rows that `is_used` accepts.
    pub(super) fn new(
        design: &'a Design,
        response: &'a Outcomes,
        is_used: impl Fn(usize) -> bool,
        penalty: Penalty,
        control: &'a Control,
    ) -> Result<Self> {
        let weights = (0..design.rows).map(|row| f64::from(is_used(row)) * design.weight(row));
        let used: f64 = weights.clone().sum();
        let shares = Vec::from_iter(weights.map(|weight| weight / used));
        let predictor = |targets: &Vec<f64>| {
            let mean = dot(targets, &shares);
            let log = |share: f64| greater(share, 1e-12).ln();
            let intercept = match (response.loss, response.targets.len()) {
                (RowLoss::Squared, _) => mean,
                (RowLoss::Logistic, 1) => log(mean) - log(1.0 - mean),
                (RowLoss::Logistic, _) => log(mean),
            };
            LinearPredictor::new(design, intercept, penalty)
        };
        let predictors = response.targets.iter().map(predictor).collect();
        let mut solver = Self {
            design,
            response,
            shares,
            predictors,
            powers: Vec::new(),
            residuals: zeros(design.rows, response.targets.len()),
            losses: [0.0; 2],
            joint: None,
            control,
        };
        solver.survey()?;
        Ok(solver)
    }

    /// Measures the losses, and the slopes outside the working sets.
    fn survey(&mut self) -> Result<()> {
        let Self { design, response, ref shares, ref predictors, control, .. } = *self;
        let of_block =
            |[scores, means, losses]: &mut [Vec<f64>; 3],
             (rows, mut out): (Range<usize>, ArrayViewMut2<f64>)| {
                scores.clear();
                predictors
                    .iter()
                    .for_each(|own| scores.extend_from_slice(&own.scores[rows.clone()]));
                response.predict(&rows, scores, means, losses);
                response.subtract_targets(&rows, shares, means);
                let shape = out.dim().f();
                out.assign(&ArrayView2::from_shape(shape, means).expect("filled so"));
                let mut sums = [dot(losses, &shares[rows.clone()]), 0.0, 0.0];
                for (row, loss) in rows.zip(&*losses) {
                    let weight = f64::from(shares[row] == 0.0) * design.weight(row);
                    (sums[1], sums[2]) = (sums[1] + weight * loss, sums[2] + weight);
                }
                Ok(sums)
            };
        let outs = self.residuals.axis_chunks_iter_mut(Axis(0), BLOCK_ROWS);
        let (blocks, mut sums) = (ranges(design.rows, BLOCK_ROWS).zip(outs), [0.0; 3]);
        control
            .fold(blocks, Default::default, of_block, |part| add_scaled(&mut sums, 1.0, &part))?;
        self.losses = [sums[0], sums[1] / sums[2]];
        let residuals = self.residuals.as_slice_memory_order().expect("built whole");
        for (predictor, residuals) in self.predictors.iter_mut().zip(residuals.chunks(design.rows))
        {
            predictor.survey(design, residuals, control)?;
        }
        Ok(())
    }

    fn offsets(&self, index: usize) -> Vec<f64> {
        let mut sums = vec![0.0; self.design.rows];
        if self.predictors.len() > 1 {
            for (_, powers) in self.powers.iter().enumerate().filter(|&(other, _)| other != index) {
                add_scaled(&mut sums, 1.0, powers);
            }
            vectorized!(sums.iter_mut().for_each(|sum| *sum = ln(*sum)));
        }
        sums
    }

    /// Lets each predictor step, and returns the steepest slope that any had.
    fn take_turns(&mut self, penalty: Penalty, tolerance: f64, idle: f64) -> Result<f64> {
        if self.predictors.len() > 1 {
            self.powers =
                self.predictors.iter().map(|predictor| powers_of(&predictor.scores)).collect();
        }
        let mut greatest = 0.0_f64;
        for (index, targets) in self.response.targets.iter().enumerate() {
            self.control.check()?;
            let problem = PenalisedLoss {
                design: self.design,
                shares: &self.shares,
                targets,
                offsets: &self.offsets(index),
                loss: self.response.loss,
                penalty,
                control: self.control,
            };
            greatest = greatest.max(self.predictors[index].step(&problem, tolerance, idle)?);
            if let Some(powers) = self.powers.get_mut(index) {
                *powers = powers_of(&self.predictors[index].scores);
            }
        }
        Ok(greatest)
    }

    /// Minimises until no slope of the objective exceeds `tolerance`.
    pub(super) fn solve(&mut self, penalty: Penalty, tolerance: f64) -> Result<()> {
        let (Penalty::Lasso(lambda) | Penalty::Ridge(lambda)) = penalty;
        let admit = |predictors: &mut [LinearPredictor]| {
            predictors
                .iter_mut()
                .map(|predictor| predictor.admit(lambda + tolerance))
                .filter(|&any| any)
                .count()
        };
        admit(&mut self.predictors);
        loop {
            if !self.converge_jointly(penalty, tolerance)? {
                self.converge(penalty, tolerance)?;
            }
            self.survey()?;
            if admit(&mut self.predictors) == 0 {
                return Ok(());
            }
        }
    }

    /// Returns whether joint steps suit the working sets, and have reached the minimum.
    fn converge_jointly(&mut self, penalty: Penalty, tolerance: f64) -> Result<bool> {
        let Self { design, response, ref shares, ref predictors, control, .. } = *self;
        let size = predictors.iter().map(|predictor| predictor.coefficients.len()).sum();
        if response.loss == RowLoss::Squared || !joint::suits(design.rows, predictors.len(), size) {
            return Ok(false);
        }
        let joint = Joint { design, response, shares, predictors, control };
        let (progress, is_reached) = joint.minimize(self.joint.take(), penalty, tolerance)?;
        let found = joint.divide(&progress.point);
        for (predictor, coefficients) in self.predictors.iter_mut().zip(found) {
            predictor.set(coefficients, design, control)?;
        }
        self.joint = Some(progress);
        Ok(is_reached)
    }

    fn converge(&mut self, penalty: Penalty, tolerance: f64) -> Result<()> {
        let (mut momentum, mut violation) = (Momentum::default(), 0.0);
        // A class that sat out its turns would be carried off by its momentum.
        let idle = if self.predictors.len() > 1 { TURN_TOLERANCE * tolerance } else { tolerance };
        for _ in 0..MAX_ROUNDS {
            violation = self.take_turns(penalty, tolerance, idle)?;
            if violation <= tolerance {
                return Ok(());
            }
            if self.predictors.len() > 1 {
                self.center(penalty);
                momentum.push(&mut self.predictors);
            }
        }
        // Nearly identical columns can trade weight for ever, to no effect on the fit.
        if violation < 1e-5 {
            Ok(())
        } else {
            Err(Error::NoConvergence)
        }
    }

    /// Adding the same to every class changes no prediction, so the penalty decides how much.
    fn center(&mut self, penalty: Penalty) {
        let classes = self.predictors.len();
        let mut places = vec![Vec::new(); self.design.width()];
        for predictor in &self.predictors {
            predictor
                .columns
                .iter()
                .zip(1..)
                .for_each(|(&column, place)| places[column].push(place));
        }
        for (column, places) in places.iter().enumerate().filter(|(_, all)| all.len() == classes) {
            let held = self
                .predictors
                .iter()
                .zip(places)
                .map(|(predictor, &place): (_, &usize)| predictor.coefficients[place]);
            let mut values = Vec::from_iter(held);
            values.sort_by(f64::total_cmp);
            let common = match penalty {
                Penalty::Ridge(_) => values.iter().sum::<f64>() / classes as f64,
                Penalty::Lasso(_) => 0.0_f64.clamp(values[(classes - 1) / 2], values[classes / 2]),
            };
            for (predictor, &place) in
                self.predictors.iter_mut().zip(places).filter(|_| common != 0.0)
            {
                predictor.coefficients[place] -= common;
                add_scaled(&mut predictor.scores, -common, self.design.column(column));
            }
        }
    }

    /// The least lasso penalty under which the start is already optimal.
    pub(super) fn steepest(&self) -> f64 {
        self.predictors
            .iter()
            .flat_map(|predictor| &predictor.outside)
            .fold(0.0, |most, &(_, size)| size.max(most))
    }

    /// The design's rows by the predictors, in the target's units.
    pub(super) fn scores(&self) -> Array2<f64> {
        let Outcomes { mean, unit, .. } = *self.response;
        let mut scores = zeros(self.design.rows, self.predictors.len());
        for ((row, predictor), score) in scores.indexed_iter_mut() {
            *score = mean + unit * self.predictors[predictor].scores[row];
        }
        scores
    }

    /// The design's columns by the predictors, for the standardised response.
    pub(super) fn coefficients(&self) -> Array2<f64> {
        let mut all = zeros(self.design.width(), self.predictors.len());
        for (index, predictor) in self.predictors.iter().enumerate() {
            for (&column, &coefficient) in
                predictor.columns.iter().zip(&predictor.coefficients[1..])
            {
                all[[column, index]] = coefficient;
            }
        }
        all
    }
}

/// Nesterov's extrapolation over rounds of turns, restarted when it leads uphill
/// (O'Donoghue and Candès, 2015). Classes that take turns converge slowly without it.
#[derive(Default)]
struct Momentum {
    /// The coefficients and the scores of each predictor after the last round.
    reached: Vec<[Vec<f64>; 2]>,
    /// The coefficients that the latest round started from.
    started: Vec<Vec<f64>>,
    run: f64,
}

impl Momentum {
    fn push(&mut self, predictors: &mut [LinearPredictor]) {
        let mut agreement = 0.0;
        for ((predictor, [before, _]), started) in
            predictors.iter().zip(&self.reached).zip(&self.started)
        {
            for ((now, before), started) in predictor.coefficients.iter().zip(before).zip(started) {
                agreement += (now - started) * (now - before);
            }
        }
        self.run = if agreement > 0.0 { self.run + 1.0 } else { 0.0 };
        let factor = self.run / (self.run + 3.0);
        let now = predictors
            .iter()
            .map(|predictor| [predictor.coefficients.clone(), predictor.scores.clone()])
            .collect();
        for (predictor, before) in
            predictors.iter_mut().zip(std::mem::replace(&mut self.reached, now))
        {
            for (values, before) in
                [&mut predictor.coefficients, &mut predictor.scores].into_iter().zip(before)
            {
                values
                    .iter_mut()
                    .zip(before)
                    .for_each(|(value, before)| *value += factor * (*value - before));
            }
        }
        self.started = predictors.iter().map(|predictor| predictor.coefficients.clone()).collect();
    }
}
