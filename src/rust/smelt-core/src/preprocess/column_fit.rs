//! Learning, for each column, the steps that need no other column.

use std::borrow::Cow;
use std::iter::repeat_n;

use super::power::{PowerFit, PowerSettings};
use super::{box_cox, exponential, yeo_johnson};
use crate::pipeline::Transform;
use crate::summary::{quantiles, Moments};
use crate::{Column, Control, Frame, Result};

/// A transformation that is applied to a column before it is measured.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PowerMethod {
    /// The inverse hyperbolic sine, which has nothing to estimate.
    Asinh,
    /// Box-Cox.
    BoxCox,
    /// Yeo-Johnson.
    YeoJohnson,
    /// Manly's exponential transformation.
    Exponential,
}

/// What to learn of one column.
#[derive(Debug, Clone)]
pub struct ColumnPlan {
    /// Each is learned on the output of those before it.
    pub powers: Vec<PowerMethod>,
    /// Find the median.
    pub median: bool,
    /// Find the first and third quartiles.
    pub quartiles: bool,
}

/// How much each row counts.
#[derive(Debug, Clone, Copy)]
pub struct RowWeights<'a> {
    /// Positive weights, for the moments.
    pub weights: &'a [f64],
    /// Whole numbers in about the same proportions, for the powers and the quantiles.
    pub copies: &'a [f64],
}

/// What was learned of one column. One with infinite values gets no estimate of a power.
#[derive(Debug)]
pub struct ColumnFit {
    /// The estimates, in the plan's order.
    pub powers: Vec<(PowerMethod, PowerFit)>,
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
    weights: Option<RowWeights>,
    settings: &PowerSettings,
    control: &Control,
) -> Result<Vec<ColumnFit>> {
    control.announce(plans.len());
    control.map(frame.columns().iter().zip(plans), |(column, plan)| {
        let fit = match weights {
            Some(weights) => fit_weighted(column, weights, plan, settings, control),
            None => fit_column(column, plan, settings, control),
        };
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
    let moments = Moments::of_long_column(column, control)?;
    let mut fit = ColumnFit { powers: Vec::new(), moments, median: None, quartiles: None };
    if plan.is_only_moments() {
        return Ok(fit);
    }
    let mut values = column.to_real();
    if !plan.powers.is_empty() {
        if moments.count < values.len() {
            values.to_mut().retain(|value| !value.is_nan());
        }
        for &method in &plan.powers {
            if moments.is_finite() {
                fit.powers
                    .extend(method.estimate(&values, settings, control)?.map(|x| (method, x)));
            }
            fit.apply(method, &mut values, settings);
        }
        fit.moments = Moments::of(&values);
    }
    fit.median = plan.median.then(|| quantiles(&values, moments.count, [0.5])[0]);
    fit.quartiles = plan.quartiles.then(|| quantiles(&values, moments.count, [0.25, 0.75]));
    Ok(fit)
}

fn fit_weighted(
    column: &Column,
    RowWeights { weights, copies }: RowWeights,
    plan: &ColumnPlan,
    settings: &PowerSettings,
    control: &Control,
) -> Result<ColumnFit> {
    let (mut values, mut repeated) = (column.to_real(), Vec::new());
    if !plan.is_only_moments() {
        let known = values.iter().zip(copies).filter(|(value, _)| !value.is_nan());
        repeated.extend(known.flat_map(|(&value, &count)| repeat_n(value, count as usize)));
    }
    let sample = if repeated.is_empty() { *column } else { Column::Real(&repeated) };
    let mut fit = fit_column(&sample, plan, settings, control)?;
    for &method in &plan.powers {
        fit.apply(method, &mut values, settings);
    }
    fit.moments = Moments::weighted(&values, weights);
    for input in fit.powers.iter_mut().filter_map(|(_, power)| power.input.as_mut()) {
        input.count = fit.moments.count;
    }
    Ok(fit)
}

impl ColumnPlan {
    fn is_only_moments(&self) -> bool {
        self.powers.is_empty() && !self.median && !self.quartiles
    }
}

impl ColumnFit {
    /// The estimate of one `method`, if it was made.
    pub fn power(&self, method: PowerMethod) -> Option<PowerFit> {
        self.powers.iter().find(|(own, _)| *own == method).map(|&(_, fit)| fit)
    }

    fn apply(&self, method: PowerMethod, values: &mut Cow<[f64]>, settings: &PowerSettings) {
        let transform = match (method, self.power(method).and_then(|fit| fit.lambda.ok())) {
            (PowerMethod::Asinh, _) => Transform::Asinh,
            (_, None) => return,
            (PowerMethod::BoxCox, Some(lambda)) => box_cox::transform(lambda, settings.fudge),
            (PowerMethod::YeoJohnson, Some(lambda)) => Transform::YeoJohnson(lambda),
            (PowerMethod::Exponential, Some(lambda)) => Transform::Exponential(lambda),
        };
        transform.apply(values.to_mut());
    }
}

impl PowerMethod {
    fn estimate(
        self,
        values: &[f64],
        settings: &PowerSettings,
        control: &Control,
    ) -> Result<Option<PowerFit>> {
        match self {
            Self::Asinh => Ok(None),
            Self::BoxCox => box_cox::fit(values, None, settings, control).map(Some),
            Self::YeoJohnson => yeo_johnson::fit(values, settings, control).map(Some),
            Self::Exponential => exponential::fit(values, settings, control).map(Some),
        }
    }
}
