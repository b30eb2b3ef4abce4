//! Correlations between two small sets of columns, each pair over the rows that hold both.

use ndarray::{Array2, ArrayView2, Zip};

use crate::control::ranges;
use crate::linalg::{multiply, zeros};
use crate::simd::vectorized;
use crate::summary::Moments;
use crate::{Control, Error, Frame, Result};

const CHUNK_ROWS: usize = 1024;

/// Two points always lie on a line, so a correlation needs more.
pub const MIN_SHARED_ROWS: f64 = 3.0;

/// Computes any tile of a frame's correlation matrix, without holding the rest.
#[derive(Debug)]
pub struct Correlator<'a> {
    frame: &'a Frame<'a>,
    moments: Vec<Moments>,
    /// The rows behind `moments`.
    rows: usize,
}

impl<'a> Correlator<'a> {
    pub(crate) fn new(frame: &'a Frame<'a>, control: &Control) -> Result<Self> {
        let moments = control.map(frame.columns().iter().enumerate(), |(index, column)| {
            Some(Moments::of_column(column))
                .filter(Moments::is_finite)
                .ok_or(Error::Infinite(index))
        })?;
        Ok(Self::of_chunk(frame, moments, frame.rows()))
    }

    /// For a `frame` that holds some of the `rows` that have these finite `moments`.
    pub fn of_chunk(frame: &'a Frame<'a>, moments: Vec<Moments>, rows: usize) -> Self {
        Self { frame, moments, rows }
    }

    /// Standardised rows of `columns`, one column after another.
    fn pack(&self, columns: &[usize], start: usize, len: usize) -> Vec<f64> {
        let mut values = vec![0.0; columns.len() * len];
        for (out, &column) in values.chunks_mut(len).zip(columns) {
            self.frame.columns()[column].read(start, out);
            let standardize = self.moments[column].standardizer();
            vectorized!(out.iter_mut().for_each(|value| *value = standardize(*value)));
        }
        values
    }

    /// The sizes of the correlations of `a` by `b`; 0 where there is none.
    pub(crate) fn tile(&self, a: &[usize], b: &[usize], control: &Control) -> Result<Array2<f64>> {
        Ok(correlation_sizes(self.sums(a, b, control)?, self.rows, MIN_SHARED_ROWS))
    }

    /// What [`correlation_sizes`] needs of `a` by `b`. The sums of chunks add up.
    pub fn sums(&self, a: &[usize], b: &[usize], control: &Control) -> Result<Vec<Array2<f64>>> {
        let is_plain = |&column: &usize| {
            let moments = &self.moments[column];
            moments.count == self.rows && moments.min < moments.max
        };
        // With missing values, each sum pairs a power of one column with a power of the other.
        let powers: &[(i32, i32)] = match a.iter().chain(b).all(is_plain) {
            true => &[(1, 1)],
            false => &[(1, 1), (0, 0), (1, 0), (0, 1), (2, 0), (0, 2)],
        };
        let chunk = |(): &mut (), rows: std::ops::Range<usize>| {
            let packed = [a, b].map(|columns| self.pack(columns, rows.start, rows.len()));
            let [a, b] = packed.each_ref().map(|values| {
                ArrayView2::from_shape((values.len() / rows.len(), rows.len()), values)
                    .expect("packed so")
            });
            let raise = |values: ArrayView2<f64>, power: i32| {
                values.mapv(|x| if x.is_nan() { 0.0 } else { [1.0, x, x * x][power as usize] })
            };
            Ok(Vec::from_iter(powers.iter().map(|&(of_a, of_b)| match powers.len() {
                1 => multiply(a, b.t()),
                _ => multiply(raise(a, of_a).view(), raise(b, of_b).t()),
            })))
        };
        let mut sums = vec![zeros(a.len(), b.len()); powers.len()];
        control.fold(
            ranges(self.frame.rows(), CHUNK_ROWS),
            || (),
            chunk,
            |parts| {
                sums.iter_mut().zip(parts).for_each(|(sum, part)| *sum += &part);
            },
        )?;
        Ok(sums)
    }
}

/// The sizes of the correlations behind `sums`; 0 for pairs on fewer than `min_shared` rows.
pub fn correlation_sizes(mut sums: Vec<Array2<f64>>, rows: usize, min_shared: f64) -> Array2<f64> {
    let mut tile = sums.remove(0);
    let [shared, a, b, aa, bb] = &sums[..] else {
        let scale = f64::from(rows as f64 >= min_shared) / rows as f64;
        return tile.mapv_into(|sum| (sum * scale).abs().min(1.0));
    };
    Zip::from(&mut tile).and(shared).and(a).and(b).and(aa).and(bb).for_each(
        |ab, &n, a, b, aa, bb| {
            let (a_spread, b_spread) = (aa - a * a / n, bb - b * b / n);
            let varies = n >= min_shared && a_spread > 1e-10 * aa && b_spread > 1e-10 * bb;
            let size = ((*ab - a * b / n) / (a_spread * b_spread).sqrt()).abs().min(1.0);
            *ab = if varies { size } else { 0.0 };
        },
    );
    tile
}
