//! Learning, for each column, the steps that need no other column.

use std::borrow::Cow;

use super::power::{PowerFit, PowerSettings};
use super::{box_cox, exponential, yeo_johnson};
use crate::pipeline::Transform;
use crate::summary::{quantiles, Moments};
use crate::{Column, Control, Frame, Result};

/// What to learn of one column. Each is learned on the output of those above it.
#[derive(Debug, Clone, Copy)]
pub struct ColumnPlan {
    /// Take the inverse hyperbolic sine first.
    pub asinh: bool,
    /// Estimate Box-Cox.
    pub box_cox: bool,
    /// Estimate Yeo-Johnson.
    pub yeo_johnson: bool,
    /// Estimate the exponential transformation.
    pub exponential: bool,
    /// Find the median.
    pub median: bool,
    /// Find the first and third quartiles.
    pub quartiles: bool,
}

/// What was learned of one column. One with infinite values gets no power transformation.
#[derive(Debug)]
pub struct ColumnFit {
    /// The Box-Cox fit, if planned.
    pub box_cox: Option<PowerFit>,
    /// The Yeo-Johnson fit, if planned.
    pub yeo_johnson: Option<PowerFit>,
    /// The exponential fit, if planned.
    pub exponential: Option<PowerFit>,
    /// The moments of the transformed values.
    pub moments: Moments,
    /// Their median, if planned.
    pub median: Option<f64>,
    /// Their first and third quartiles, if planned.
    pub quartiles: Option<[f64; 2]>,
}

/// Fits each column of `frame` by its plan.
pub fn fit_columns(
    frame: &Frame,
    plans: &[ColumnPlan],
    settings: &PowerSettings,
    control: &Control,
) -> Result<Vec<ColumnFit>> {
    control.announce(plans.len());
    control.map(frame.columns().iter().zip(plans), |(column, plan)| {
        let fit = fit_column(column, plan, settings, control);
        control.advance(1);
        fit
    })
}

fn fit_column(
    column: &Column,
    plan: &ColumnPlan,
    settings: &PowerSettings,
    control: &Control,
) -> Result<ColumnFit> {
    let moments = Moments::of_column(column);
    let mut fit = ColumnFit {
        box_cox: None,
        yeo_johnson: None,
        exponential: None,
        moments,
        median: None,
        quartiles: None,
    };
    let transformed = plan.asinh || plan.box_cox || plan.yeo_johnson || plan.exponential;
    if !transformed && !plan.median && !plan.quartiles {
        return Ok(fit);
    }
    let mut values = column.to_real();
    if transformed {
        if moments.count < values.len() {
            values.to_mut().retain(|value| !value.is_nan());
        }
        if plan.asinh {
            Transform::Asinh.apply(values.to_mut());
        }
        if moments.is_finite() {
            fit_powers(&mut values, plan, settings, &mut fit, control)?;
        }
        fit.moments = Moments::of(&values);
    }
    fit.median = plan.median.then(|| quantiles(&values, moments.count, [0.5])[0]);
    fit.quartiles = plan.quartiles.then(|| quantiles(&values, moments.count, [0.25, 0.75]));
    Ok(fit)
}

fn fit_powers(
    values: &mut Cow<[f64]>,
    plan: &ColumnPlan,
    settings: &PowerSettings,
    fit: &mut ColumnFit,
    control: &Control,
) -> Result<()> {
    let applied = |fit: PowerFit, transform: &dyn Fn(f64) -> Transform, values: &mut Cow<[f64]>| {
        if let Ok(lambda) = fit.lambda {
            transform(lambda).apply(values.to_mut());
        }
        Some(fit)
    };
    if plan.box_cox {
        let transform = |lambda| box_cox::transform(lambda, settings.fudge);
        fit.box_cox = applied(box_cox::fit(values, None, settings, control)?, &transform, values);
    }
    if plan.yeo_johnson {
        fit.yeo_johnson =
            applied(yeo_johnson::fit(values, settings, control)?, &Transform::YeoJohnson, values);
    }
    if plan.exponential {
        fit.exponential =
            applied(exponential::fit(values, settings, control)?, &Transform::Exponential, values);
    }
    Ok(())
}
