//! Models under the lasso, and the choice of its penalty.

use ndarray::{Array2, ArrayView2, Axis};

use super::condensed::Condensed;
use super::design::Design;
use super::outcomes::Outcomes;
use super::penalty::Penalty;
use super::ridge::ridge;
use super::solver::Solver;
use crate::target::Target;
use crate::{Control, Result};

/// The steepest slope left in a final fit, and in one along a path as a share of its penalty.
const TOLERANCE: f64 = 1e-10;
const PATH_TOLERANCE: f64 = 3e-3;

/// A path falls by this factor a step, over four powers of ten.
const PATH_STEP: f64 = 0.85;
const PATH_LENGTH: usize = 58;

/// A path ends once the held-out loss has not fallen noticeably for this many steps, or
/// the training loss is down to this share.
const PATIENCE: usize = 5;
const SATURATED: f64 = 1e-3;

/// A column counts as used past this sum of the sizes of its coefficients.
const USED: f64 = 1e-5;

/// How the penalty is chosen.
#[derive(Debug, Clone, Copy)]
pub enum Shrinkage<'a> {
    /// This one, in the target's units.
    Given(f64),
    /// The greatest on the path that leaves this many of the frame's columns.
    Keeping(usize),
    /// The greatest whose loss is within a standard error of the least, over these
    /// zero-based folds of the rows.
    Validated(&'a [usize]),
}

/// A fitted lasso.
#[derive(Debug)]
pub struct Lasso {
    /// The design's columns by the linear predictors, for a standardised target.
    pub coefficients: Array2<f64>,
    /// The penalty, in the target's units.
    pub lambda: f64,
    /// The target's standard deviation; 1 for classes.
    pub unit: f64,
}

/// Minimises the mean loss plus a penalty on the sum of the coefficients' sizes.
pub fn lasso(
    design: &Design,
    target: Target,
    shrinkage: Shrinkage,
    control: &Control,
) -> Result<Lasso> {
    let mut response = Outcomes::new(target, design);
    // Only the many fits of a validation pay for the cross-products.
    let condensed = match shrinkage {
        Shrinkage::Validated(folds) if target.classes() == 0 => {
            Condensed::new(design, &response.targets[0], folds, control)?
        }
        _ => None,
    };
    let Some(Condensed { design, targets, folds }) = condensed else {
        return fit(design, &response, shrinkage, control);
    };
    response.targets[0] = targets;
    fit(&design, &response, Shrinkage::Validated(&folds), control)
}

pub(super) fn fit(
    design: &Design,
    response: &Outcomes,
    shrinkage: Shrinkage,
    control: &Control,
) -> Result<Lasso> {
    let mut solver = Solver::new(design, response, |_| true, Penalty::Lasso(0.0), control)?;
    let top = solver.steepest();
    let path = Vec::from_iter((0..PATH_LENGTH).map(|step| top * PATH_STEP.powi(step as i32)));
    control.announce(PATH_LENGTH);
    let lambda = match shrinkage {
        _ if top <= TOLERANCE => top,
        Shrinkage::Given(lambda) => lambda / response.unit,
        Shrinkage::Keeping(count) => keeping(&mut solver, design, &path, count)?,
        Shrinkage::Validated(folds) => validated(design, response, &path, folds, control)?,
    };
    if !matches!(shrinkage, Shrinkage::Keeping(_)) {
        // Starting from the fits of larger penalties keeps the working set small.
        for &larger in path.iter().step_by(4).skip(1).filter(|&&larger| larger > 1.3 * lambda) {
            solver.solve(Penalty::Lasso(larger), 0.1 * larger)?;
        }
    }
    solver.solve(Penalty::Lasso(lambda), TOLERANCE)?;
    let mut coefficients = solver.coefficients();
    for mut column in coefficients.rows_mut() {
        if column.iter().map(|coefficient| coefficient.abs()).sum::<f64>() <= USED {
            column.fill(0.0);
        }
    }
    Ok(Lasso { coefficients, lambda: lambda * response.unit, unit: response.unit })
}

fn keeping(solver: &mut Solver, design: &Design, path: &[f64], count: usize) -> Result<f64> {
    let start = solver.losses[0];
    let is_enough = |solver: &Solver| {
        let sizes = solver.coefficients().mapv(f64::abs).sum_axis(Axis(1));
        let used =
            design.spans.iter().filter(|&span| span.clone().any(|column| sizes[column] > USED));
        used.count() >= count
    };
    for &lambda in path {
        solver.solve(Penalty::Lasso(lambda), PATH_TOLERANCE * lambda)?;
        if is_enough(solver) {
            solver.solve(Penalty::Lasso(lambda), TOLERANCE)?;
        }
        if is_enough(solver) || solver.losses[0] < SATURATED * start {
            return Ok(lambda);
        }
    }
    Ok(path[path.len() - 1])
}

fn validated(
    design: &Design,
    response: &Outcomes,
    path: &[f64],
    folds: &[usize],
    control: &Control,
) -> Result<f64> {
    let count = folds.iter().max().map_or(0, |last| last + 1);
    let mut solvers = control.map(0..count, |fold| {
        Solver::new(design, response, |row| folds[row] != fold, Penalty::Lasso(0.0), control)
    })?;
    let (mut held_out, mut start): (Vec<f64>, f64) = (Vec::new(), 0.0);
    let (mut least, mut error, mut stalled) = (f64::INFINITY, 0.0, 0);
    for &lambda in path {
        let losses = control.map(&mut solvers, |solver| {
            solver.solve(Penalty::Lasso(lambda), PATH_TOLERANCE * lambda)?;
            Ok(solver.losses)
        })?;
        control.advance(1);
        let [training, mean] =
            [0, 1].map(|part| losses.iter().map(|loss| loss[part]).sum::<f64>() / count as f64);
        held_out.push(mean);
        start = start.max(training);
        stalled = if mean < least - 0.05 * error { 0 } else { stalled + 1 };
        if mean < least {
            let squares: f64 = losses.iter().map(|loss| (loss[1] - mean).powi(2)).sum();
            (least, error) = (mean, (squares / (count * (count - 1)) as f64).sqrt());
        }
        if stalled >= PATIENCE || training < SATURATED * start {
            break;
        }
    }
    Ok(path[held_out.iter().position(|&loss| loss <= least + error).unwrap_or(0)])
}

/// The [`lasso`], with its weights shared among columns of like coefficients under a ridge.
pub fn shared_lasso(
    design: &Design,
    target: Target,
    shrinkage: Shrinkage,
    delta: f64,
    control: &Control,
) -> Result<Lasso> {
    let fit = lasso(design, target, shrinkage, control)?;
    let ridge = ridge(design, target, (fit.lambda / fit.unit).max(1e-9), control)?;
    let coefficients = share_weights(fit.coefficients.view(), ridge.coefficients.view(), delta);
    Ok(Lasso { coefficients, ..fit })
}

/// Lets each lasso coefficient, in order, split its weight equally with the columns that
/// are still at zero and whose `ridge` coefficient is within `delta` of its own.
fn share_weights(lasso: ArrayView2<f64>, ridge: ArrayView2<f64>, delta: f64) -> Array2<f64> {
    let mut shared = lasso.to_owned();
    for ((donor, predictor), &weight) in lasso.indexed_iter().filter(|(_, &weight)| weight != 0.0) {
        let (ridge, mut shared) = (ridge.column(predictor), shared.column_mut(predictor));
        let is_like =
            |&other: &usize| shared[other] == 0.0 && (ridge[other] - ridge[donor]).abs() <= delta;
        let members = Vec::from_iter((0..ridge.len()).filter(is_like).chain([donor]));
        members.iter().for_each(|&member| shared[member] = weight / members.len() as f64);
    }
    shared
}
