//! Estimating the Yeo-Johnson transformation.

use super::method::{by_value, Method};
use super::power::{has_distinct, if_usable, Logs, PowerFit, PowerSettings, Skip};
use crate::optimize::minimize;
use crate::pipeline::{bend, yeo_johnson_powers, Transform};
use crate::summary::Moments;
use crate::{Control, Result};

pub(super) const METHOD: Method =
    Method::applying(|slots, fields| by_value(slots, fields, Transform::YeoJohnson));

const LIMIT: f64 = 3.0;
const LIMIT_MARGIN: f64 = 0.001;
const TOLERANCE: f64 = 1e-4;

/// Fits finite `values`.
pub(super) fn fit(values: &[f64], settings: &PowerSettings, control: &Control) -> Result<PowerFit> {
    if !has_distinct(values, settings.min_distinct) {
        return Ok(PowerFit { lambda: Err(Skip::FewValues), input: None });
    }
    let moments = Moments::of(values);
    let sides = if moments.min >= 0.0 {
        [values.to_vec(), Vec::new()]
    } else {
        let (upper, lower): (Vec<f64>, Vec<f64>) = values.iter().partition(|&&value| value >= 0.0);
        [upper, lower.iter().map(|value| -value).collect()]
    };
    let sides = sides.map(|mut sizes| {
        Transform::YeoJohnson(0.0).apply(&mut sizes);
        Logs::of(sizes)
    });
    Ok(PowerFit { lambda: estimate(&sides, &moments, control)?, input: None })
}

/// The `sides` hold ln(1 + |x|) of the values from zero up, and of the negative ones.
pub(super) fn estimate(
    sides: &[Logs; 2],
    moments: &Moments,
    control: &Control,
) -> Result<Result<f64, Skip>> {
    let objective = |lambda| control.check().map(|()| deviance(sides, lambda));
    let lambda = minimize(objective, (-LIMIT, LIMIT), TOLERANCE)?;
    Ok(if LIMIT - lambda.abs() <= LIMIT_MARGIN {
        Err(Skip::AtLimit)
    } else {
        if_usable(lambda, Transform::YeoJohnson(lambda), moments)
    })
}

/// Minus the profile log-likelihood a value, up to a constant.
fn deviance(sides: &[Logs; 2], lambda: f64) -> f64 {
    let counts = sides.each_ref().map(|side| side.count);
    let count = counts[0] + counts[1];
    // The logarithms of the parts of the variance: within each side, and between them.
    let mut parts = [f64::NEG_INFINITY; 3];
    let mut gap = 0.0;
    for ((side, power), part) in sides.iter().zip(yeo_johnson_powers(lambda)).zip(&mut parts) {
        let (mean, squares) = side.bent_moments(power);
        if !squares.is_finite() {
            return f64::INFINITY;
        }
        *part = squares.max(0.0).ln() + 2.0 * power * side.mean;
        gap += bend(side.mean, power) + (power * side.mean).exp() * mean;
    }
    if counts[0] > 0.0 && counts[1] > 0.0 {
        parts[2] = 2.0 * gap.ln() + (counts[0] * counts[1] / count).ln();
    }
    let largest = parts.into_iter().fold(f64::NEG_INFINITY, f64::max);
    let log_variance = largest + parts.iter().map(|part| (part - largest).exp()).sum::<f64>().ln();
    let mean_signed_log = (counts[0] * sides[0].mean - counts[1] * sides[1].mean) / count;
    log_variance / 2.0 - (lambda - 1.0) * mean_signed_log
}
