//! Minimising a mean loss plus a penalty.
//!
//! Numbers and two classes need one linear predictor. More classes have one each, and
//! take turns: given the others, each is a logistic model with an offset.

use ndarray::Array2;

use super::design::{standardize_by, Design};
use super::penalty::Penalty;
use super::predictor::{LinearPredictor, PenalisedLoss, RowLoss};
use crate::linalg::zeros;
use crate::math::{exp_m1, ln};
use crate::simd::{add_scaled, dot, greater, lesser, vectorized};
use crate::summary::Moments;
use crate::target::Target;
use crate::{Control, Error, Result};

const MAX_ROUNDS: usize = 20_000;

/// One of several classes steps unless it is within this share of the tolerance.
const TURN_TOLERANCE: f64 = 0.1;

/// A target as each linear predictor sees it. Numbers are standardised.
#[derive(Debug)]
pub(super) struct Outcomes {
    pub(super) targets: Vec<Vec<f64>>,
    loss: RowLoss,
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
}

/// A fit that carries on from one penalty to the next.
pub(super) struct Solver<'a> {
    design: &'a Design,
    response: &'a Outcomes,
    shares: Vec<f64>,
    pub(super) predictors: Vec<LinearPredictor>,
    /// With several predictors, e to the power of each one's scores.
    powers: Vec<Vec<f64>>,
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
        let mut solver = Self { design, response, shares, predictors, powers: Vec::new(), control };
        solver.take_turns(penalty, |predictor, problem| predictor.survey(problem).map(|()| 0.0))?;
        Ok(solver)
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

    fn refresh_powers(&mut self) {
        if self.predictors.len() > 1 {
            self.powers =
                self.predictors.iter().map(|predictor| powers_of(&predictor.scores)).collect();
        }
    }

    /// Runs `turn` on each predictor, and returns the greatest result.
    fn take_turns(
        &mut self,
        penalty: Penalty,
        turn: impl Fn(&mut LinearPredictor, &PenalisedLoss) -> Result<f64>,
    ) -> Result<f64> {
        self.refresh_powers();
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
            greatest = greatest.max(turn(&mut self.predictors[index], &problem)?);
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
            self.converge(penalty, tolerance)?;
            self.take_turns(penalty, |predictor, problem| predictor.survey(problem).map(|()| 0.0))?;
            if admit(&mut self.predictors) == 0 {
                return Ok(());
            }
        }
    }

    fn converge(&mut self, penalty: Penalty, tolerance: f64) -> Result<()> {
        let (mut momentum, mut violation) = (Momentum::default(), 0.0);
        // A class that sat out its turns would be carried off by its momentum.
        let idle = if self.predictors.len() > 1 { TURN_TOLERANCE * tolerance } else { tolerance };
        for _ in 0..MAX_ROUNDS {
            violation = self.take_turns(penalty, |predictor, problem| {
                predictor.step(problem, tolerance, idle)
            })?;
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

    /// The mean loss of the rows that were used, and of the others.
    pub(super) fn losses(&mut self) -> [f64; 2] {
        self.refresh_powers();
        let (mut totals, rows) = (vec![0.0; self.design.rows], self.design.rows);
        let (mut losses, mut means) = (vec![0.0; rows], vec![0.0; rows]);
        for (index, targets) in self.response.targets.iter().enumerate() {
            let mut scores = self.predictors[index].scores.clone();
            add_scaled(&mut scores, -1.0, &self.offsets(index));
            self.response.loss.evaluate(&scores, targets, &mut losses, &mut means);
            for row in (0..rows).filter(|&row| self.predictors.len() == 1 || targets[row] == 1.0) {
                totals[row] = losses[row];
            }
        }
        let (mut sum, mut weight) = (0.0, 0.0);
        for row in (0..rows).filter(|&row| self.shares[row] == 0.0) {
            sum += self.design.weight(row) * totals[row];
            weight += self.design.weight(row);
        }
        [dot(&totals, &self.shares), sum / weight]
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
