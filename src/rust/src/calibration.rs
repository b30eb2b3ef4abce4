//! The entry point for calibrating probabilities.

use extendr_api::prelude::*;
use smelt_core::forest::HeldOutVotes;

use crate::failure::reply;
use crate::input::Input;
use crate::job::run;
use crate::output::vector_of;

// The parameters for each of a list of `weights`. Those of the first start the other searches.
#[extendr]
fn rust_calibrate(votes: Robj, weights: Robj, job: Robj) -> Robj {
    reply(|| {
        let (fields, weights) = (Input::of(&votes), Input::of(&weights).each(Input::slice)?);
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
        let found = run(&job, &[labels.len(), shares.len(), weights.len()], |control| {
            let all = votes.calibrate(weights[0], None, control)?;
            let others = control
                .map(&weights[1..], |weights| votes.calibrate(weights, Some(&all), control))?;
            Ok([all, others.concat()].concat())
        })?;
        vector_of(&found)
    })
}

extendr_module! {
    mod calibration;
    fn rust_calibrate;
}
