//! Terms that can follow a curve in a column, known through their products and never stored.

use std::ops::Range;

use ndarray::{s, Array2, ArrayView2, ArrayViewMut2, Axis};

use crate::control::ranges;
use crate::linalg::{ensure_products, ensure_room, lower_gram, zeros};
use crate::linear::standardize_by;
use crate::rank::Ranker;
use crate::simd::{add_scaled, greater, vectorized};
use crate::{Control, Result};

/// Rows whose terms are formed at a time.
const CHUNK_ROWS: usize = 1024;

/// The terms that a column gets.
#[derive(Debug, Clone, Copy)]
pub enum Curve {
    /// An indicator for each code from 1 to this.
    Levels(usize),
    /// So many hinges in the ranks, then the values, and whether they are missing.
    Pieces(usize),
}

struct CurvedColumn<'a> {
    curve: Curve,
    values: &'a [f64],
    ranks: Vec<f64>,
    standard: Vec<f64>,
}

impl<'a> CurvedColumn<'a> {
    fn new(values: &'a [f64], curve: Curve, weights: &[f64]) -> Self {
        if let Curve::Levels(_) = curve {
            return Self { curve, values, ranks: Vec::new(), standard: Vec::new() };
        }
        let mut ranker = Ranker::default();
        let mut ends = vec![0.0; ranker.rank(values) as usize + 1];
        ranker.ranks.iter().filter(|&&rank| rank > 0).for_each(|&rank| ends[rank as usize] += 1.0);
        (1..ends.len()).for_each(|rank| ends[rank] += ends[rank - 1]);
        let share = |&rank: &u32| match rank as usize {
            0 => 0.0,
            rank => (ends[rank - 1] + ends[rank]) / 2.0 / ends[ends.len() - 1],
        };
        let finite = values.iter().map(|&value| if value.is_finite() { value } else { f64::NAN });
        let unit = finite.clone().fold(f64::MIN_POSITIVE, |most, value| most.max(value.abs()));
        let mut standard = Vec::from_iter(finite.map(|value| value / unit));
        if standardize_by(weights, &mut standard).0.is_nan() {
            standard.fill(0.0);
        }
        Self { curve, values, ranks: ranker.ranks.iter().map(share).collect(), standard }
    }

    fn count(&self) -> usize {
        match self.curve {
            Curve::Levels(levels) => levels,
            Curve::Pieces(pieces) => pieces + 2,
        }
    }

    fn write(&self, term: usize, rows: Range<usize>, out: &mut [f64]) {
        match self.curve {
            Curve::Levels(_) => {
                write_mapped(out, &self.values[rows], |code| f64::from(code == (term + 1) as f64));
            }
            Curve::Pieces(pieces) if term < pieces => {
                let knot = term as f64 / pieces as f64;
                write_mapped(out, &self.ranks[rows], |rank| greater(rank - knot, 0.0));
            }
            Curve::Pieces(pieces) if term == pieces => out.copy_from_slice(&self.standard[rows]),
            Curve::Pieces(_) => write_mapped(out, &self.values[rows], |x| f64::from(x.is_nan())),
        }
    }
}

fn write_mapped(out: &mut [f64], values: &[f64], change: impl Fn(f64) -> f64) {
    vectorized!(out.iter_mut().zip(values).for_each(|(out, &value)| *out = change(value)));
}

/// The terms of some columns, one column after another.
pub struct Curves<'a> {
    columns: Vec<CurvedColumn<'a>>,
    /// Each term's column, and its place there.
    terms: Vec<(usize, usize)>,
    weights: &'a [f64],
}

impl<'a> Curves<'a> {
    /// The rows' `weights` add up to 1.
    pub fn new(
        columns: &[(&'a [f64], Curve)],
        weights: &'a [f64],
        control: &Control,
    ) -> Result<Self> {
        ensure_room(2, weights.len(), columns.len())?;
        let columns = control
            .map(columns, |&(values, curve)| Ok(CurvedColumn::new(values, curve, weights)))?;
        let of_column = |index: usize| (0..columns[index].count()).map(move |term| (index, term));
        let terms = (0..columns.len()).flat_map(of_column).collect();
        Ok(Self { columns, terms, weights })
    }

    fn write(&self, term: usize, rows: Range<usize>, out: &mut [f64]) {
        let (column, place) = self.terms[term];
        self.columns[column].write(place, rows, out);
    }

    /// The weighted covariances of the terms.
    pub fn covariances(&self, control: &Control) -> Result<Array2<f64>> {
        let write = |term, rows, out: &mut [f64]| self.write(term, rows, out);
        covariances_of(self.terms.len(), write, self.weights, control)
    }

    /// The part of the covariances that lies between the rows' zero-based `groups`.
    pub fn between(&self, groups: &[usize], control: &Control) -> Result<Array2<f64>> {
        let mut totals = vec![0.0; groups.iter().max().map_or(0, |last| last + 1)];
        groups.iter().zip(self.weights).for_each(|(&group, weight)| totals[group] += weight);
        ensure_room(1, totals.len(), self.terms.len())?;
        let buffer = || vec![0.0; groups.len()];
        let means = control.map_with(0..self.terms.len(), buffer, |values, term| {
            self.write(term, 0..groups.len(), values);
            let mut means = vec![0.0; totals.len()];
            for ((&group, weight), value) in groups.iter().zip(self.weights).zip(&*values) {
                means[group] += weight / greater(totals[group], f64::MIN_POSITIVE) * value;
            }
            Ok(means)
        })?;
        let write = |term: usize, groups: Range<usize>, out: &mut [f64]| {
            out.copy_from_slice(&means[term][groups]);
        };
        covariances_of(self.terms.len(), write, &totals, control)
    }

    /// Fills `out` with the terms times `coefficients`. Equal rows get equal results.
    pub fn combine(
        &self,
        coefficients: ArrayView2<f64>,
        mut out: ArrayViewMut2<f64>,
        control: &Control,
    ) -> Result<()> {
        let chunks = ranges(out.nrows(), CHUNK_ROWS);
        let chunks = chunks.zip(out.axis_chunks_iter_mut(Axis(0), CHUNK_ROWS));
        control.map(chunks, |(rows, mut out)| {
            let (mut values, mut sums) =
                (vec![0.0; rows.len()], vec![vec![0.0; rows.len()]; out.ncols()]);
            for (term, factors) in coefficients.outer_iter().enumerate() {
                self.write(term, rows.clone(), &mut values);
                for (sums, &factor) in sums.iter_mut().zip(factors).filter(|(_, &by)| by != 0.0) {
                    add_scaled(sums, factor, &values);
                }
            }
            for (out, sums) in out.columns_mut().into_iter().zip(sums) {
                out.into_iter().zip(sums).for_each(|(out, sum)| *out = sum);
            }
            Ok(())
        })?;
        Ok(())
    }
}

/// The covariances of `count` terms, whose values in some rows `write` gives.
fn covariances_of(
    count: usize,
    write: impl Fn(usize, Range<usize>, &mut [f64]) + Sync,
    weights: &[f64],
    control: &Control,
) -> Result<Array2<f64>> {
    ensure_products(count + 1, control)?;
    ensure_room(control.threads(), CHUNK_ROWS.min(weights.len()), count + 1)?;
    let of_chunk = |buffer: &mut Vec<f64>, rows: Range<usize>| {
        buffer.resize((count + 1) * rows.len(), 0.0);
        let (roots, terms) = buffer.split_at_mut(rows.len());
        write_mapped(roots, &weights[rows.clone()], f64::sqrt);
        for (term, out) in terms.chunks_mut(rows.len()).enumerate() {
            write(term, rows.clone(), out);
            vectorized!(out.iter_mut().zip(&*roots).for_each(|(value, root)| *value *= root));
        }
        let all = ArrayView2::from_shape((count + 1, rows.len()), buffer).expect("filled so");
        Ok(lower_gram(all.t()))
    };
    let mut sums = zeros(count + 1, count + 1);
    control.fold(ranges(weights.len(), CHUNK_ROWS), Vec::new, of_chunk, |part| sums += &part)?;
    for first in 1..=count {
        for second in first..=count {
            sums[[second, first]] -= sums[[first, 0]] * sums[[second, 0]];
            sums[[first, second]] = sums[[second, first]];
        }
    }
    Ok(sums.slice_move(s![1.., 1..]))
}
