//! The entry point for calibrating probabilities.

use extendr_api::prelude::*;
use smelt_core::forest::HeldOutVotes;

use crate::failure::reply;
use crate::input::Input;
use crate::output::vector_of;

#[extendr]
fn rust_calibration_loss(votes: Robj, weights: Robj, parameters: Robj) -> Robj {
    reply(|| {
        let fields = Input::of(&votes);
        let votes = HeldOutVotes {
            shares: fields.field("shares")?.matrix()?,
            logs: fields.field("logs")?.matrix()?,
            labels: fields.field("labels")?.slice()?,
            weights: Input::of(&weights).slice()?,
        };
        vector_of(&votes.log_loss(Input::of(&parameters).slice()?))
    })
}

extendr_module! {
    mod calibration;
    fn rust_calibration_loss;
}
