//! The entry point that judges trees at several node sizes.

use extendr_api::prelude::*;
use smelt_core::forest::{cut_totals, CutTotals, Cuts, LeafVector};

use crate::failure::{reply, Outcome};
use crate::input::Input;
use crate::output::{vector_of, Output};
use crate::pass::{leaf_vector, PassInput, DEPTH};

// For each half of the trees, its `times`, and its `sums` at each size, with classes in these
// `columns`.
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
        let (columns, rows) = (settings.field("columns")?.indices()?, pass.frame.rows());
        let in_columns = |sums: Vec<f64>| {
            let mut output = match cuts.vector {
                LeafVector::Value => Output::vector(rows)?,
                LeafVector::Shares(classes) => Output::matrix(rows, classes)?,
            };
            for (out, &column) in output.values().chunks_mut(rows).zip(&columns) {
                let own = sums[column..].iter().step_by(columns.len());
                out.iter_mut().zip(own).for_each(|(out, sum)| *out = *sum);
            }
            Ok(Robj::from(output))
        };
        let half = |CutTotals { times, sums }| {
            let sums = sums.into_iter().map(in_columns).collect::<Outcome<Vec<_>>>()?;
            Ok(list!(times = vector_of(&times)?, sums = List::from_values(sums)))
        };
        Ok(List::from_values(halves.into_iter().map(half).collect::<Outcome<Vec<_>>>()?))
    })
}

extendr_module! {
    mod tuning;
    fn rust_cut_totals;
}
