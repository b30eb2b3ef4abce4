//! The lasso for prediction alone, which needs far less precision than a choice of columns.

use ndarray::Array2;

use super::design::Design;
use super::outcomes::Outcomes;
use super::penalty::Penalty;
use super::solver::Solver;
use crate::target::Target;
use crate::{Control, Result};

/// The steepest slope left in a fit, as a share of its penalty.
const TOLERANCE: f64 = 0.1;

/// A path falls by this factor a step, over four powers of ten at most.
const STEP: f64 = 0.6;
const LENGTH: usize = 18;

/// It ends once the held-out loss has not fallen by this share for so many steps.
const PROGRESS: f64 = 1e-3;
const PATIENCE: usize = 2;

/// A slope below this is rounding.
const FLAT: f64 = 1e-10;

/// The penalties below `top`, which leaves no coefficient.
fn path(top: f64) -> impl Iterator<Item = f64> {
    (1..=LENGTH).map(move |step| top * STEP.powi(step as i32)).filter(|&lambda| lambda > FLAT)
}

/// Falling penalties for a standardised target, each with its mean loss in the first `tested` of
/// the rows' zero-based `folds`. The first is infinite.
pub fn lasso_losses(
    design: &Design,
    target: Target,
    folds: &[usize],
    tested: usize,
    control: &Control,
) -> Result<Vec<(f64, f64)>> {
    let response = Outcomes::new(target, design);
    let mut solvers = control.map(0..tested, |fold| {
        Solver::new(design, &response, |row| folds[row] != fold, Penalty::Lasso(0.0), control)
    })?;
    let held_out =
        |solvers: &[Solver]| solvers.iter().map(|own| own.losses[1]).sum::<f64>() / tested as f64;
    let (mut least, mut stalled) = (held_out(&solvers), 0);
    let mut found = vec![(f64::INFINITY, least)];
    for lambda in path(solvers.iter().map(Solver::steepest).fold(0.0, f64::max)) {
        control.map(&mut solvers, |own| own.solve(Penalty::Lasso(lambda), TOLERANCE * lambda))?;
        let loss = held_out(&solvers);
        found.push((lambda, loss));
        stalled = if loss < (1.0 - PROGRESS) * least { 0 } else { stalled + 1 };
        least = least.min(loss);
        if stalled >= PATIENCE {
            break;
        }
    }
    Ok(found)
}

/// The design's rows by the linear predictors, under one of the penalties of [`lasso_losses`].
/// Rows past the target's are only predicted.
pub fn lasso_scores(
    design: &Design,
    target: Target,
    lambda: f64,
    control: &Control,
) -> Result<Array2<f64>> {
    let (response, is_used) = (Outcomes::new(target, design), |row| row < target.values.len());
    let mut solver = Solver::new(design, &response, is_used, Penalty::Lasso(0.0), control)?;
    // Starting from the fits of larger penalties keeps the working set small.
    for larger in path(solver.steepest()).step_by(2).filter(|&larger| STEP * larger > lambda) {
        solver.solve(Penalty::Lasso(larger), 0.5 * larger)?;
    }
    solver.solve(Penalty::Lasso(lambda), TOLERANCE * lambda)?;
    Ok(solver.scores())
}
