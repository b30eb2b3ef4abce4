//! Newton steps in all the coefficients of a logistic or multinomial model at once.
//!
//! With few coefficients and many rows, passes over the rows are all that costs. A step takes one,
//! in blocks that stay in the cache, and classes need no turns.

use std::iter::once;
use std::ops::Range;

use ndarray::{s, Array2, ArrayView2};

use super::curvature::Curvature;
use super::design::Design;
use super::outcomes::{Outcomes, BLOCK_ROWS};
use super::penalty::Penalty;
use super::predictor::{LinearPredictor, MAX_SHIFT};
use crate::control::ranges;
use crate::linalg::{lower_gram, zeros};
use crate::simd::{add_scaled, dot, extremes, sum_by, vectorized};
use crate::{Control, Result};

/// The curvature costs the square of the coefficients, so it pays for this many, in all and for
/// each predictor.
const MAX_SIZE: usize = 256;
const MAX_SIZE_EACH: usize = 48;
const MIN_ROWS: usize = 2000;

const MAX_PASSES: usize = 300;

/// The curvature is kept while a step leaves at most this share of the steepest slope.
const SLOW: f64 = 0.2;

/// Whether joint steps pay for so many `rows`, `predictors` and coefficients.
pub(super) fn suits(rows: usize, predictors: usize, size: usize) -> bool {
    rows >= MIN_ROWS && size <= MAX_SIZE.min(MAX_SIZE_EACH * predictors)
}

/// The coefficients of each predictor in turn, with the mean loss and its slopes there.
pub(super) struct Point {
    coefficients: Vec<f64>,
    loss: f64,
    slopes: Vec<f64>,
}

/// What one solution leaves for the next, while the working sets stay the same.
pub(super) struct Progress {
    pub(super) point: Point,
    curvature: Option<Curvature>,
}

/// A loss in the working sets of some predictors.
pub(super) struct Joint<'a> {
    pub(super) design: &'a Design,
    pub(super) response: &'a Outcomes,
    pub(super) shares: &'a [f64],
    pub(super) predictors: &'a [LinearPredictor],
    pub(super) control: &'a Control,
}

impl Joint<'_> {
    /// Each predictor's columns, and its place among all coefficients.
    fn spans(&self) -> impl Iterator<Item = (&[usize], Range<usize>)> {
        self.predictors.iter().scan(0, |end, predictor| {
            let span = *end..*end + predictor.coefficients.len();
            *end = span.end;
            Some((&predictor.columns[..], span))
        })
    }

    /// The coefficients of a `point`, by predictor.
    pub(super) fn divide(&self, point: &Point) -> Vec<Vec<f64>> {
        self.spans().map(|(_, span)| point.coefficients[span].to_vec()).collect()
    }

    /// Sets `scores` to those of some `rows`, one predictor after another.
    fn score(&self, coefficients: &[f64], rows: &Range<usize>, scores: &mut Vec<f64>) {
        scores.resize(self.predictors.len() * rows.len(), 0.0);
        for ((columns, span), out) in self.spans().zip(scores.chunks_mut(rows.len())) {
            self.design.combine(columns, &coefficients[span], rows.clone(), out);
        }
    }

    fn point(&self, coefficients: Vec<f64>) -> Result<Point> {
        let of_block = |[scores, means, losses]: &mut [Vec<f64>; 3], rows: Range<usize>| {
            self.score(&coefficients, &rows, scores);
            self.response.predict(&rows, scores, means, losses);
            self.response.subtract_targets(&rows, self.shares, means);
            let mut slopes = Vec::with_capacity(coefficients.len());
            for (predictor, residuals) in self.predictors.iter().zip(means.chunks(rows.len())) {
                let slope = |&at: &usize| dot(&self.design.column(at)[rows.clone()], residuals);
                slopes.push(vectorized!(sum_by(residuals, |residual| residual)));
                slopes.extend(predictor.columns.iter().map(slope));
            }
            Ok((dot(losses, &self.shares[rows]), slopes))
        };
        let (mut loss, mut slopes) = (0.0, vec![0.0; coefficients.len()]);
        let add = |part: (f64, Vec<f64>)| {
            loss += part.0;
            add_scaled(&mut slopes, 1.0, &part.1);
        };
        self.control.fold(ranges(self.design.rows, BLOCK_ROWS), Default::default, of_block, add)?;
        Ok(Point { coefficients, loss, slopes })
    }

    /// The greatest change in a score under these `changes`.
    fn reach(&self, changes: &[f64]) -> Result<f64> {
        let blocks = ranges(self.design.rows, BLOCK_ROWS);
        let reaches = self.control.map_with(blocks, Vec::new, |shifts, rows| {
            self.score(changes, &rows, shifts);
            let (low, high) = vectorized!(extremes(shifts));
            Ok(high.max(-low))
        })?;
        Ok(reaches.into_iter().fold(0.0, f64::max))
    }

    /// Within a class a row weighs p - p^2, and between two classes -pq.
    fn curvature(&self, coefficients: &[f64]) -> Result<Curvature> {
        let (size, is_single) = (coefficients.len(), self.predictors.len() == 1);
        let of_block = |[scores, means, losses, terms]: &mut [Vec<f64>; 4], rows: Range<usize>| {
            self.score(coefficients, &rows, scores);
            self.response.predict(&rows, scores, means, losses);
            let classes = || self.spans().zip(means.chunks(rows.len()));
            let mut products = zeros(size, size);
            terms.resize(size * rows.len(), 0.0);
            if !is_single {
                for ((columns, span), means) in classes() {
                    let out = &mut terms[span.start * rows.len()..span.end * rows.len()];
                    self.write_terms(columns, &rows, means, |p| p * p, out);
                }
                products -= &products_of(terms, rows.len());
            }
            for ((columns, span), means) in classes() {
                let out = &mut terms[..span.len() * rows.len()];
                let weight = |p: f64| if is_single { p * (1.0 - p) } else { p };
                self.write_terms(columns, &rows, means, weight, out);
                let mut own = products.slice_mut(s![span.clone(), span]);
                own += &products_of(out, rows.len());
            }
            Ok(products)
        };
        let (mut products, blocks) = (zeros(size, size), ranges(self.design.rows, BLOCK_ROWS));
        self.control.fold(blocks, Default::default, of_block, |part| products += &part)?;
        let flags = |(columns, _): (&[usize], _)| once(true).chain(vec![false; columns.len()]);
        Ok(Curvature::of_lower(products, self.spans().flat_map(flags).collect()))
    }

    /// Writes an intercept and some `columns`, each times the root of its row's weight.
    fn write_terms(
        &self,
        columns: &[usize],
        rows: &Range<usize>,
        means: &[f64],
        weight: impl Fn(f64) -> f64,
        out: &mut [f64],
    ) {
        let (roots, out) = out.split_at_mut(rows.len());
        let weighed = roots.iter_mut().zip(means).zip(&self.shares[rows.clone()]);
        vectorized!(
            weighed.for_each(|((root, &mean), share)| *root = (weight(mean) * share).sqrt())
        );
        for (&column, out) in columns.iter().zip(out.chunks_mut(rows.len())) {
            let cells = out.iter_mut().zip(&self.design.column(column)[rows.clone()]).zip(&*roots);
            vectorized!(cells.for_each(|((out, value), root)| *out = value * root));
        }
    }

    /// Minimises until no slope exceeds `tolerance`, and returns whether that was reached.
    pub(super) fn minimize(
        &self,
        earlier: Option<Progress>,
        penalty: Penalty,
        tolerance: f64,
    ) -> Result<(Progress, bool)> {
        let start = self.predictors.iter().flat_map(|predictor| &predictor.coefficients);
        let start = Vec::from_iter(start.copied());
        let Progress { mut point, mut curvature } = match earlier {
            Some(earlier) if earlier.point.coefficients == start => earlier,
            _ => Progress { point: self.point(start)?, curvature: None },
        };
        let objective = |point: &Point| {
            let penalties = self.spans().map(|(_, span)| penalty.of(&point.coefficients[span]));
            point.loss + penalties.sum::<f64>()
        };
        let violation = |point: &Point| {
            let of = |span: Range<usize>| {
                penalty.violation(&point.coefficients[span.clone()], &point.slopes[span])
            };
            self.spans().map(|(_, span)| of(span)).fold(0.0, f64::max)
        };
        let mut passes = 0..MAX_PASSES;
        while violation(&point) > tolerance && !passes.is_empty() {
            let Point { coefficients: from, slopes, .. } = &point;
            let mut model = curvature.take().map_or_else(|| self.curvature(from), Ok)?;
            let inner = (0.003 * violation(&point)).max(0.1 * tolerance);
            let mut changes = model.minimize(from, slopes.clone(), penalty, inner, self.control)?;
            add_scaled(&mut changes, -1.0, from);
            // No standardised value exceeds the root of the rows, unless they have weights.
            let bound = sum_by(&changes, f64::abs) * (self.design.rows as f64).sqrt();
            let is_short = bound <= MAX_SHIFT && self.design.weights.is_none();
            let mut length =
                if is_short { 1.0 } else { (MAX_SHIFT / self.reach(&changes)?).min(1.0) };
            while passes.next().is_some() {
                let mut to = point.coefficients.clone();
                add_scaled(&mut to, length, &changes);
                let next = self.point(to)?;
                if objective(&next) <= objective(&point) * (1.0 + 1e-12) {
                    curvature = (violation(&next) <= SLOW * violation(&point)).then_some(model);
                    point = next;
                    break;
                }
                length /= 2.0;
            }
        }
        let is_reached = violation(&point) <= tolerance;
        Ok((Progress { point, curvature }, is_reached))
    }
}

fn products_of(terms: &[f64], rows: usize) -> Array2<f64> {
    lower_gram(ArrayView2::from_shape((terms.len() / rows, rows), terms).expect("filled so").t())
}
