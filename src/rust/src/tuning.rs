//! The entry point that judges trees at several node sizes.

use extendr_api::prelude::*;
use ndarray::{ArrayView2, Axis};
use smelt_core::forest::{cut_totals, CutTotals, Cuts};

use crate::failure::{reply, Outcome};
use crate::input::Input;
use crate::output::{matrix_of, vector_of};
use crate::pass::{leaf_vector, PassInput, DEPTH};

// For each half of the trees, its `times`, and for each size a matrix of `sums` with these `columns`.
#[extendr]
fn rust_cut_totals(pass: Robj, classes: Robj, settings: Robj, job: Robj) -> Robj {
    reply(|| {
        let (pass, settings) = (PassInput::of(&pass)?, Input::of(&settings));
        let class_weights = settings.field("class_weights")?.optional(Input::slice)?;
        let cuts = Cuts {
            sizes: &settings.field("sizes")?.numbers()?,
            counts_rows: settings.field("counts_rows")?.flag()?,
            vector: leaf_vector(&classes)?,
            class_weights: class_weights.unwrap_or_default(),
        };
        let halves = pass.run(&job, DEPTH, |pass, control| cut_totals(pass, cuts, control))?;
        let (columns, shape) =
            (settings.field("columns")?.indices()?, (pass.frame.rows(), cuts.vector.width()));
        let matrix = |sums: Vec<f64>| {
            let sums = ArrayView2::from_shape(shape, &sums).expect("allocated so");
            matrix_of(sums.select(Axis(1), &columns).view())
        };
        let half = |CutTotals { times, sums }| {
            let sums = sums.into_iter().map(matrix).collect::<Outcome<Vec<_>>>()?;
            Ok(list!(times = vector_of(&times)?, sums = List::from_values(sums)))
        };
        Ok(List::from_values(halves.into_iter().map(half).collect::<Outcome<Vec<_>>>()?))
    })
}

extendr_module! {
    mod tuning;
    fn rust_cut_totals;
}
