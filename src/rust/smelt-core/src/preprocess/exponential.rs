//! Estimating Manly's exponential transformation.

use super::method::{by_value, Method};
use super::power::{
    bent_moments, has_distinct, if_usable, Description, PowerFit, PowerSettings, Skip,
};
use crate::optimize::minimize;
use crate::pipeline::Transform;
use crate::summary::Moments;
use crate::{Control, Result};

pub(super) const METHOD: Method =
    Method::applying(|slots, fields| by_value(slots, fields, Transform::Exponential));

/// The search keeps exponents below this, so that their squares stay finite.
const MAX_EXPONENT: f64 = 300.0;

/// Fits finite `values`.
pub(super) fn fit(values: &[f64], settings: &PowerSettings, control: &Control) -> Result<PowerFit> {
    let moments = Moments::of(values);
    let lambda = if has_distinct(values, settings.min_distinct) {
        // On standardised values, the search is the same at every offset and scale.
        let (center, scale) = (moments.mean(), moments.sd());
        let mut standard = values.to_vec();
        Transform::Standardize { center, scale }.apply(&mut standard);
        let reach = MAX_EXPONENT / ((moments.max - center).max(center - moments.min) / scale);
        let [low, high] =
            settings.exponential_limits.map(|limit| (limit * scale).clamp(-reach, reach));
        let objective = |lambda| control.check().map(|()| bent_moments(&standard, lambda).1.ln());
        let lambda = minimize(
            objective,
            (low, high),
            (1e-9 * (high - low).min(1.0)).max(f64::MIN_POSITIVE),
        )? / scale;
        if_usable(lambda, Transform::Exponential(lambda), &moments)
    } else {
        Err(Skip::FewValues)
    };
    Ok(PowerFit { lambda, input: Some(Description::of(values, &moments)) })
}
