//! Columns that are linear combinations of earlier ones.

use crate::math::unit_of;
use crate::pipeline::{Pipeline, Source, Step, Transform};
use crate::simd::{sum_by, sum_pairs, vectorized};
use crate::summary::Moments;
use crate::{Control, Error, Frame, Result};

/// A column belongs to a combination if its coefficient, or its share of the
/// dependent column's norm, is at least this.
const LEAST_PART: f64 = 1e-6;

/// A share of the norm that is only rounding.
const NOISE: f64 = 1e-12;

/// Lists each dependent column, followed by the kept columns that make it up.
///
/// A column is dependent when the earlier ones leave less than `tolerance` of
/// its norm. Columns met after the rank has reached the number of rows come first.
pub fn linear_combinations(
    frame: &Frame,
    tolerance: f64,
    control: &Control,
) -> Result<Vec<Vec<usize>>> {
    let units =
        control.map(
            frame.columns().iter().enumerate(),
            |(index, column)| match Moments::of_column(column) {
                moments if moments.count < frame.rows() => Err(Error::Missing(index)),
                moments if !moments.is_finite() => Err(Error::Infinite(index)),
                moments => Ok(unit_of(moments.max.max(-moments.min))),
            },
        )?;
    let scaling = Step::columns(0.., units.iter().map(|&unit| Transform::Scale(unit)));
    let (pipeline, slots) =
        (Pipeline::new(frame, vec![scaling])?, Vec::from_iter(0..frame.width()));
    let triangle = Source { pipeline: &pipeline, slots: &slots }.triangle(|_| (), control)?.0;

    let mut basis = Basis::default();
    let (mut combinations, mut surplus) = (Vec::new(), Vec::new());
    for (index, column) in triangle.columns().into_iter().enumerate() {
        control.check()?;
        let mut values: Vec<f64> = column.iter().take(index + 1).copied().collect();
        let (whole, rank) = (norm(&values), basis.kept.len());
        vectorized!(basis.reflect(&mut values));
        let residual = norm(&values[rank..]);
        if residual > 0.0 && residual >= tolerance * whole {
            basis.keep(index, values, whole, residual);
            continue;
        }
        let mut members = vec![index];
        for (kept, coefficient) in basis.kept.iter().zip(basis.solve(&mut values[..rank])) {
            let (part, unscaled) = (
                coefficient.abs() * kept.norm,
                coefficient.abs() * (units[index] / units[kept.index]),
            );
            if part > residual.max(NOISE * whole)
                && (part >= LEAST_PART * whole || unscaled >= LEAST_PART)
            {
                members.push(kept.index);
            }
        }
        (if rank == frame.rows() { &mut surplus } else { &mut combinations }).push(members);
    }
    surplus.append(&mut combinations);
    Ok(surplus)
}

fn norm(values: &[f64]) -> f64 {
    sum_by(values, |value| value * value).sqrt()
}

struct Kept {
    index: usize,
    norm: f64,
    /// Its column of the triangular factor of the kept columns.
    coordinates: Vec<f64>,
    /// The unit normal of its Householder reflection.
    mirror: Vec<f64>,
}

#[derive(Default)]
struct Basis {
    kept: Vec<Kept>,
}

impl Basis {
    #[inline(always)]
    fn reflect(&self, values: &mut [f64]) {
        for (start, Kept { mirror, .. }) in self.kept.iter().enumerate() {
            let values = &mut values[start..start + mirror.len()];
            let twice = 2.0 * sum_pairs(values, mirror, |a, b| a * b);
            values.iter_mut().zip(mirror).for_each(|(value, normal)| *value -= twice * normal);
        }
    }

    fn keep(&mut self, index: usize, mut coordinates: Vec<f64>, whole: f64, residual: f64) {
        let mut mirror = coordinates.split_off(self.kept.len());
        let diagonal = -residual.copysign(mirror[0]);
        mirror[0] -= diagonal;
        let length = norm(&mirror);
        mirror.iter_mut().for_each(|value| *value /= length);
        coordinates.push(diagonal);
        self.kept.push(Kept { index, norm: whole, coordinates, mirror });
    }

    /// Turns reflected coordinates into coefficients on the kept columns.
    fn solve<'a>(&self, values: &'a mut [f64]) -> &'a [f64] {
        for (last, Kept { coordinates, .. }) in self.kept.iter().enumerate().rev() {
            values[last] /= coordinates[last];
            let coefficient = values[last];
            values[..last]
                .iter_mut()
                .zip(coordinates)
                .for_each(|(value, part)| *value -= coefficient * part);
        }
        values
    }
}
