//! Entry points that explain a forest. Arrays are returned as vectors, for R to give their shape.

use extendr_api::prelude::*;
use ndarray::{ArrayViewMut3, ShapeBuilder};
use smelt_core::explain::{self as core, Grid};
use smelt_core::tree::Tree;

use crate::failure::reply;
use crate::input::Input;
use crate::output::{vector_of, Output};
use crate::pass::{leaf_vector, seen, PassInput, DEPTH};

/// The steps that a node takes, even for one row, for sizing a job.
const NODE_STEPS: usize = 8;

#[extendr]
fn rust_shap_values(pass: Robj, classes: Robj, outputs: i32, has_pairs: bool, job: Robj) -> Robj {
    reply(|| {
        let (pass, vector, outputs) =
            (PassInput::of(&pass)?, leaf_vector(&classes)?, outputs as usize);
        let cells = pass.frame.cells() * outputs;
        let mut values = Output::vector(cells)?;
        let mut pairs = Output::vector(usize::from(has_pairs) * cells * pass.frame.width())?;
        let slices = (values.values(), pairs.values());
        let nodes = pass.trees.first().map_or(0, Tree::capacity);
        let baseline = pass.run(&job, NODE_STEPS * nodes, |pass, control| {
            core::shap_values(pass, (vector, outputs), slices.0, slices.1, control)
        })?;
        Ok(list!(values = values, interactions = pairs, baseline = vector_of(&baseline)?))
    })
}

#[extendr]
fn rust_partial_dependence(
    pass: Robj,
    seen: Robj,
    classes: Robj,
    grids: Robj,
    by_row: bool,
    job: Robj,
) -> Robj {
    reply(|| {
        let (pass, vector) = (PassInput::of(&pass)?, leaf_vector(&classes)?);
        let seen = self::seen(Input::of(&seen), pass.frame.width())?;
        let grids = Input::of(&grids).each(|grid| {
            Ok(Grid {
                column: grid.field("column")?.count()? - 1,
                points: grid.field("points")?.slice()?,
            })
        })?;
        vector_of(&pass.run(&job, DEPTH * DEPTH, |pass, control| {
            core::partial_dependence(pass, &seen, vector, &grids, by_row, control)
        })?)
    })
}

#[extendr]
fn rust_permuted_changes(pass: Robj, classes: Robj, settings: Robj, job: Robj) -> Robj {
    reply(|| {
        let (pass, vector, settings) =
            (PassInput::of(&pass)?, leaf_vector(&classes)?, Input::of(&settings));
        let (sets, donors) =
            (settings.field("sets")?.indices()?, settings.field("donors")?.indices()?);
        let shape = (pass.frame.rows(), vector.width(), settings.field("count")?.count()?);
        let mut output = Output::vector(shape.0 * shape.1 * shape.2)?;
        let changes = ArrayViewMut3::from_shape(shape.f(), output.values()).expect("allocated so");
        pass.run(&job, DEPTH * DEPTH, |pass, control| {
            core::permuted_changes(pass, vector, &sets, &donors, changes, control)
        })?;
        Ok(output)
    })
}

extendr_module! {
    mod explain;
    fn rust_shap_values;
    fn rust_partial_dependence;
    fn rust_permuted_changes;
}
