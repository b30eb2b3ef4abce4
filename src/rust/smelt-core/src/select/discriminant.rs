//! Greedy selection by the trace of the between-class scatter over the total scatter.
//!
//! The trace is a sum over the steps of a Cholesky factorisation of the total scatter,
//! so each candidate's gain needs only what is left of it after the chosen columns.

use std::ops::Range;

use ndarray::{s, Array2, Axis};

use super::{best, Addition};
use crate::linalg::{multiply, zeros};
use crate::linear::Design;
use crate::simd::{add_scaled, dot};
use crate::summary::Moments;
use crate::target::Target;
use crate::{Control, Result};

/// Added to the total scatter's diagonal, so that a duplicate gains nothing.
const RIDGE: f64 = 1e-6;

/// What is left of one feature's columns: their scatter, and beside it their class means.
#[derive(Clone)]
struct Remainder(Array2<f64>);

impl Remainder {
    fn new(design: &Design, span: Range<usize>, target: Target, weights: &[f64]) -> Self {
        let (size, columns) = (span.len(), design.view().slice_move(s![.., span.clone()]));
        let mut left = zeros(size, size + weights.len().max(1));
        left.slice_mut(s![.., ..size]).assign(&multiply(columns.t(), columns));
        for (mut left, (index, column)) in left.rows_mut().into_iter().zip(span.enumerate()) {
            left[index] += RIDGE;
            if weights.is_empty() {
                left[size] = dot(design.column(column), target.values);
                continue;
            }
            for (value, &class) in design.column(column).iter().zip(target.values) {
                left[size + class as usize] += value * weights[class as usize];
            }
        }
        Self(left)
    }

    /// The class means of one column, per unit of what is left of its spread.
    fn means(&self, index: usize) -> (f64, Vec<f64>) {
        let spread = self.0[[index, index]].max(RIDGE).sqrt();
        (spread, self.0.slice(s![index, self.0.nrows()..]).iter().map(|sum| sum / spread).collect())
    }

    /// Removes a direction on which the feature's columns have these `loadings`.
    fn remove(&mut self, loadings: &[f64], means: &[f64]) {
        for (mut left, loading) in self.0.axis_iter_mut(Axis(0)).zip(loadings) {
            left.iter_mut()
                .zip(loadings.iter().chain(means))
                .for_each(|(left, x)| *left -= loading * x);
        }
    }

    fn gain(&self) -> f64 {
        let (mut left, size) = (self.clone(), self.0.nrows());
        let step = |index: usize| {
            let (spread, means) = left.means(index);
            let loadings = Vec::from_iter((0..size).map(|other| left.0[[other, index]] / spread));
            left.remove(&loadings, &means);
            dot(&means, &means)
        };
        (0..size).map(step).sum()
    }
}

/// Chooses `count` of the frame's columns in turn, each with the trace that it brings the
/// set to. For a numeric target the trace is the share of variance explained.
pub fn forward_fisher(
    design: &Design,
    target: Target,
    count: usize,
    control: &Control,
) -> Result<Vec<Addition>> {
    control.announce(count);
    let mut weights = vec![0.0_f64; target.classes()];
    let mut values = target.values.to_vec();
    if weights.is_empty() {
        let (standardize, length) =
            (Moments::of(&values).standardizer(), (design.rows as f64).sqrt());
        values.iter_mut().for_each(|value| *value = standardize(*value) / length);
    } else {
        values.iter().for_each(|&class| weights[class as usize] += 1.0);
        weights.iter_mut().for_each(|size| *size = size.sqrt().recip());
    }
    let target = Target { values: &values, ..target };
    let mut left = control
        .map(&design.spans, |span| Ok(Remainder::new(design, span.clone(), target, &weights)))?;
    let mut open = Vec::from_iter(0..left.len());
    let (mut picks, mut trace, mut factor) = (Vec::new(), 0.0_f64, Vec::<Vec<f64>>::new());
    let dimensions = weights.len().saturating_sub(1).max(1) as f64;
    let freedom = |feature: usize| (design.spans[feature].len().max(2) - 1) as f64;
    let mut spare = design.rows as f64 - 1.0;
    while picks.len() < count {
        // Each degree of freedom takes its share of what is unexplained, give or take a deviation.
        let chance = |feature| {
            let mean = (dimensions - trace).max(0.0) * (freedom(feature) / spare.max(1.0)).min(1.0);
            mean * (1.0 + (2.0 / (freedom(feature) * dimensions)).sqrt())
        };
        let gains =
            control.map(&open, |&feature| Ok((feature, left[feature].gain() - chance(feature))))?;
        let Some((chosen, excess)) = best(gains.into_iter()) else { break };
        trace += left[chosen].gain();
        spare -= freedom(chosen);
        for (index, column) in design.spans[chosen].clone().enumerate() {
            let (spread, means) = left[chosen].means(index);
            let product = |other| Ok(dot(design.column(column), design.column(other)));
            let mut loadings = control.map(0..design.width(), product)?;
            loadings[column] += RIDGE;
            factor.iter().for_each(|earlier| add_scaled(&mut loadings, -earlier[column], earlier));
            loadings.iter_mut().for_each(|loading| *loading /= spread);
            for &feature in &open {
                left[feature].remove(&loadings[design.spans[feature].clone()], &means);
            }
            factor.push(loadings);
        }
        picks.push(Addition { column: chosen, value: trace, excess });
        open.retain(|&feature| feature != chosen);
        control.advance(1);
    }
    Ok(picks)
}
