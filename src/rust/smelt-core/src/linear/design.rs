//! A frame as a matrix of standardised columns.

use std::ops::Range;

use ndarray::{ArrayView2, ShapeBuilder};

use crate::memory::random_access_table;
use crate::simd::{add_scaled, vectorized};
use crate::summary::Moments;
use crate::{Column, Control, Error, Frame, Result};

/// Which levels of a factor get an indicator.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Contrasts {
    /// All, so that no level is special under a penalty. Two levels share one.
    EveryLevel,
    /// All but the first.
    Reference,
}

/// Columns with mean 0 and mean square 1, over rows that count by their weights. A missing value
/// is the mean, and a constant is left out.
#[derive(Debug)]
pub struct Design {
    pub(super) values: Vec<f64>,
    pub(crate) rows: usize,
    /// How much each training row counts, if they differ.
    pub(super) weights: Option<Vec<f64>>,
    /// For each column, the frame's column that it comes from, and its level if it has one.
    pub sources: Vec<(usize, Option<usize>)>,
    /// For each of the frame's columns, the columns here.
    pub(crate) spans: Vec<Range<usize>>,
}

impl Design {
    /// Only the first `training` rows decide the levels, means and deviations. Each has one of
    /// the `weights`, which are above 0.
    pub fn new(
        frame: &Frame,
        training: usize,
        weights: Option<&[f64]>,
        coding: Contrasts,
        control: &Control,
    ) -> Result<Self> {
        let terms = control.map(frame.columns().iter().enumerate(), |(index, column)| {
            terms_of(column, training, coding).ok_or(Error::Infinite(index))
        })?;
        let (mut sources, mut spans) = (Vec::new(), Vec::new());
        for (index, terms) in terms.iter().enumerate() {
            spans.push(sources.len()..sources.len() + terms.len());
            sources.extend(terms.iter().map(|&(level, _)| (index, level)));
        }
        let mut values = random_access_table(frame.rows() * sources.len())?;
        let moments: Vec<&Moments> = terms.iter().flatten().map(|(_, moments)| moments).collect();
        let columns = values.chunks_mut(frame.rows().max(1)).zip(&sources).zip(moments);
        control.map(columns, |((out, &(index, level)), moments)| {
            frame.columns()[index].read(0, out);
            level.inspect(|&level| indicate(out, level));
            let standardize = moments.standardizer();
            if let Some(weights) = weights {
                out.iter_mut().for_each(|value| *value = standardize(*value));
                standardize_by(weights, out);
                return Ok(());
            }
            vectorized!(for value in out {
                *value = if value.is_nan() { 0.0 } else { standardize(*value) };
            });
            Ok(())
        })?;
        Ok(Self { values, rows: frame.rows(), weights: weights.map(Vec::from), sources, spans })
    }

    /// How much a row counts. Under weights, one past the training rows counts nothing.
    pub(super) fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights.get(row).copied().unwrap_or(0.0))
    }

    pub(crate) fn width(&self) -> usize {
        self.sources.len()
    }

    pub(crate) fn column(&self, index: usize) -> &[f64] {
        &self.values[index * self.rows..][..self.rows]
    }

    /// Sets `out` to the scores of some `rows`, under an intercept and a coefficient for each of
    /// some `columns`.
    pub(super) fn combine(
        &self,
        columns: &[usize],
        coefficients: &[f64],
        rows: Range<usize>,
        out: &mut [f64],
    ) {
        out.fill(coefficients[0]);
        for (&column, &factor) in
            columns.iter().zip(&coefficients[1..]).filter(|(_, &by)| by != 0.0)
        {
            add_scaled(out, factor, &self.column(column)[rows.clone()]);
        }
    }

    pub(crate) fn view(&self) -> ArrayView2<'_, f64> {
        ArrayView2::from_shape((self.rows, self.width()).f(), &self.values).expect("built so")
    }
}

/// Standardises by the weighted mean and deviation of the values that have `weights`, and returns
/// those two. A missing value becomes 0.
pub(crate) fn standardize_by(weights: &[f64], values: &mut [f64]) -> (f64, f64) {
    let known = || values.iter().zip(weights).filter(|(value, _)| !value.is_nan());
    let total: f64 = known().map(|(_, weight)| weight).sum();
    let mean = known().map(|(value, weight)| weight * value).sum::<f64>() / total;
    let squares: f64 = known().map(|(value, weight)| weight * (value - mean).powi(2)).sum();
    let deviation = (squares / total).sqrt().max(f64::MIN_POSITIVE);
    for value in values {
        *value = if value.is_nan() { 0.0 } else { (*value - mean) / deviation };
    }
    (mean, deviation)
}

fn indicate(codes: &mut [f64], level: usize) {
    for code in codes.iter_mut().filter(|code| !code.is_nan()) {
        *code = f64::from(*code == level as f64);
    }
}

/// The level and the moments of each term of a column; `None` if it holds an infinity.
fn terms_of(
    column: &Column,
    training: usize,
    coding: Contrasts,
) -> Option<Vec<(Option<usize>, Moments)>> {
    let values = column.to_real();
    let (training, rest) = values.split_at(training);
    let Column::Factor { levels, .. } = *column else {
        let moments = Moments::of(training);
        let terms = if moments.min < moments.max { vec![(None, moments)] } else { Vec::new() };
        return (moments.is_finite() && Moments::of(rest).is_finite()).then_some(terms);
    };
    let mut is_present = vec![false; levels + 1];
    training.iter().for_each(|&code| is_present[(code as usize).min(levels)] = true);
    let present = Vec::from_iter((1..=levels).filter(|&level| is_present[level]));
    let term = |&level: &usize| {
        let mut indicator = training.to_vec();
        indicate(&mut indicator, level);
        (Some(level), Moments::of(&indicator))
    };
    let skipped = usize::from(coding == Contrasts::Reference || present.len() <= 2);
    Some(present.iter().skip(skipped).map(term).collect())
}
