//! Multinomial regression under a squared penalty, by limited-memory BFGS. The classes pull against
//! each other, so fitting them one at a time takes very many rounds.

use std::collections::VecDeque;

use ndarray::{s, Array2, ArrayView2, Axis};

use super::design::Design;
use crate::linalg::{ensure_room, multiply};
use crate::target::Target;
use crate::{Control, Result};

/// The largest gradient that counts as zero.
const TOLERANCE: f64 = 1e-7;
const MAX_STEPS: usize = 2000;
const MAX_HALVINGS: usize = 30;

/// The steps that shape the next one.
const MEMORY: usize = 10;

/// The coefficients, above a last row of intercepts.
type Parameters = Array2<f64>;

fn inner(a: &Parameters, b: &Parameters) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn scores_of(x: ArrayView2<f64>, at: &Parameters) -> Array2<f64> {
    multiply(x, at.slice(s![..-1, ..])) + at.row(x.ncols())
}

/// The penalised mean log loss, and its gradient.
fn objective(design: &Design, classes: &[f64], lambda: f64, at: &Parameters) -> (f64, Parameters) {
    let x = design.view().slice_move(s![..classes.len(), ..]);
    let weights = (0..classes.len()).map(|row| design.weight(row));
    let (mut errors, mut loss, rows) = (scores_of(x, at), 0.0, weights.clone().sum::<f64>());
    for ((mut row, &class), weight) in errors.rows_mut().into_iter().zip(classes).zip(weights) {
        let (top, own) = (row.fold(f64::MIN, |top, &score| top.max(score)), row[class as usize]);
        row.mapv_inplace(|score| (score - top).exp());
        let total = row.sum();
        loss += weight * (total.ln() + top - own);
        row /= total * rows / weight;
        row[class as usize] -= weight / rows;
    }
    let mut gradient = at * lambda;
    gradient.row_mut(x.ncols()).fill(0.0);
    let penalty = inner(&gradient, at) / 2.0;
    gradient.slice_mut(s![..-1, ..]).scaled_add(1.0, &multiply(x.t(), errors.view()));
    gradient.row_mut(x.ncols()).assign(&errors.sum_axis(Axis(0)));
    (loss / rows + penalty, gradient)
}

/// The gradient times the inverse curvature that past steps and their changes in it imply.
fn direction(gradient: &Parameters, history: &VecDeque<(Parameters, Parameters)>) -> Parameters {
    let (mut result, mut shares) = (gradient.clone(), Vec::new());
    for (step, change) in history.iter().rev() {
        let share = inner(step, &result) / inner(step, change);
        result.scaled_add(-share, change);
        shares.push(share);
    }
    if let Some((step, change)) = history.back() {
        result *= inner(step, change) / inner(change, change);
    }
    for ((step, change), share) in history.iter().zip(shares.into_iter().rev()) {
        let back = inner(change, &result) / inner(step, change);
        result.scaled_add(share - back, step);
    }
    result
}

/// The coefficients and the scores of every class.
pub(super) fn fit(
    design: &Design,
    target: Target,
    lambda: f64,
    control: &Control,
) -> Result<(Array2<f64>, Array2<f64>)> {
    ensure_room(2 * MEMORY + 6, design.width() + 1, target.classes())?;
    ensure_room(3, design.rows, target.classes())?;
    let mut at = Parameters::zeros((design.width() + 1, target.classes()));
    let (mut loss, mut gradient) = objective(design, target.values, lambda, &at);
    let mut history = VecDeque::new();
    for _ in 0..MAX_STEPS {
        control.check()?;
        if gradient.iter().all(|slope| slope.abs() < TOLERANCE) {
            break;
        }
        let full = -direction(&gradient, &history);
        let tried = (0..MAX_HALVINGS).find_map(|halvings| {
            let step = &full * 0.5_f64.powi(halvings as i32);
            let found = objective(design, target.values, lambda, &(&at + &step));
            (found.0 < loss + 1e-4 * inner(&gradient, &step)).then_some((step, found))
        });
        let Some((step, found)) = tried else { break };
        at += &step;
        let change = &found.1 - &gradient;
        (loss, gradient) = found;
        if inner(&step, &change) > 0.0 {
            history.push_back((step, change));
            history.drain(..history.len().saturating_sub(MEMORY));
        }
    }
    let scores = scores_of(design.view(), &at);
    Ok((at.slice(s![..-1, ..]).to_owned(), scores))
}
