//! The entry points for calibrating probabilities.

use extendr_api::prelude::*;
use smelt_core::forest::{Calibration, HeldOutVotes};
use smelt_core::Error;

use crate::failure::reply;
use crate::input::Input;
use crate::job::run;
use crate::output::{vector_of, Output};

// The parameters of all rows, and then of those outside each fold.
#[extendr]
fn rust_calibrate(votes: Robj, weights: Robj, folds: Robj, count: i32, job: Robj) -> Robj {
    reply(|| {
        let (fields, weights) = (Input::of(&votes), Input::of(&weights).slice()?);
        let (folds, count) = (Input::of(&folds).indices()?, count as usize);
        let labels = fields.field("labels")?.slice()?;
        let cells = fields.field("shares")?.slice()?;
        let class = |class: usize| &cells[class * labels.len()..][..labels.len()];
        let shares = Vec::from_iter((0..fields.field("classes")?.count()?).map(class));
        let votes = HeldOutVotes {
            shares: &shares,
            floor: fields.field("floor")?.number()?,
            labels,
            expected_slope: fields.field("expected_slope")?.number()?,
            least_slope: fields.field("least_slope")?.number()?,
        };
        vector_of(&run(&job, &[labels.len(), shares.len(), count], |control| {
            votes.calibrate(weights, (&folds, count), control)
        })?)
    })
}

// `parameters` have a column for all rows, and then one for each of the `folds`.
#[extendr]
fn rust_calibrated_votes(
    totals: Robj,
    parameters: Robj,
    floor: f64,
    folds: Robj,
    job: Robj,
) -> Robj {
    reply(|| {
        let (totals, parameters) = (Input::of(&totals), Input::of(&parameters));
        let (votes, times) = (totals.field("votes")?.matrix()?, totals.field("times")?.numbers()?);
        let (folds, sets) =
            (Input::of(&folds).optional(Input::slice)?, parameters.matrix::<f64>()?);
        let has_set = |&fold: &f64| (fold as usize) < sets.ncols();
        let fits = |folds: &[f64]| folds.len() == times.len() && folds.iter().all(has_set);
        if votes.dim() != (times.len(), sets.nrows().wrapping_sub(2)) || !folds.is_none_or(fits) {
            return Err(Error::Damaged.into());
        }
        let calibration = Calibration { parameters: parameters.slice()?, floor };
        let mut output = Output::matrix(votes.nrows(), votes.ncols())?;
        let out = output.view();
        run(&job, &[votes.nrows(), votes.ncols(), 4], |control| {
            calibration.apply((votes, &times), folds, out, control)
        })?;
        Ok(output)
    })
}

extendr_module! {
    mod calibration;
    fn rust_calibrate;
    fn rust_calibrated_votes;
}
