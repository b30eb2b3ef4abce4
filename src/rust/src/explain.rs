//! Entry points that explain a forest. Arrays are returned as vectors, for R to give their shape.

use extendr_api::prelude::*;
use ndarray::{ArrayViewMut3, ShapeBuilder};
use smelt_core::explain::{self as core, Curve, Curves, Grid};
use smelt_core::tree::Tree;

use crate::failure::{reply, Outcome};
use crate::input::Input;
use crate::job::run;
use crate::output::{gather, matrix_of, positions, vector_of, Output};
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

/// About how many steps a value of a column costs, over all its terms.
const CURVE_STEPS: usize = 100;

/// Each column has its `values`, and a `count` of levels or of pieces.
fn curved_columns(columns: &Robj) -> Outcome<Vec<(&[f64], Curve)>> {
    Input::of(columns).each(|column| {
        let curve = if column.field("has_levels")?.flag()? { Curve::Levels } else { Curve::Pieces };
        Ok((column.field("values")?.slice()?, curve(column.field("count")?.count()?)))
    })
}

#[extendr]
fn rust_curve_covariances(columns: Robj, weights: Robj, groups: Robj, job: Robj) -> Robj {
    reply(|| {
        let (columns, weights) = (curved_columns(&columns)?, Input::of(&weights).slice::<f64>()?);
        let groups = Input::of(&groups).optional(Input::indices)?;
        let (all, between) = run(&job, &[weights.len(), columns.len(), CURVE_STEPS], |control| {
            let curves = Curves::new(&columns, weights, control)?;
            let between = groups.as_ref().map(|groups| curves.between(groups, control));
            Ok((curves.covariances(control)?, between.transpose()?))
        })?;
        let between = between.map(|between| matrix_of(between.view())).transpose()?;
        Ok(list!(all = matrix_of(all.view())?, between = between.unwrap_or_else(|| ().into())))
    })
}

#[extendr]
fn rust_curve_values(columns: Robj, weights: Robj, coefficients: Robj, job: Robj) -> Robj {
    reply(|| {
        let (columns, weights) = (curved_columns(&columns)?, Input::of(&weights).slice::<f64>()?);
        let coefficients = Input::of(&coefficients).matrix::<f64>()?;
        let mut output = Output::matrix(weights.len(), coefficients.ncols())?;
        let out = output.view();
        run(&job, &[weights.len(), columns.len(), CURVE_STEPS], |control| {
            Curves::new(&columns, weights, control)?.combine(coefficients, out, control)
        })?;
        Ok(output)
    })
}

// `subjects` count from 1, and a row that does not count has 0.
#[extendr]
fn rust_matched_cells(keys: Robj, subjects: Robj, least: i32, job: Robj) -> Robj {
    reply(|| {
        let keys = Input::of(&keys).each(Input::matrix::<f64>)?;
        let subjects = Input::of(&subjects).slice::<i32>()?;
        let subjects = gather(subjects, |&subject| (subject as usize).checked_sub(1));
        let cells = run(&job, &[subjects.len(), keys.len(), CURVE_STEPS], |control| {
            core::matched_cells(&keys, &subjects, least as usize, control)
        })?;
        let rows = Vec::from_iter(cells.iter().flat_map(|cells| positions(&cells.rows)));
        let sizes = cells.iter().flat_map(|cells| &cells.sizes).map(|&size| size as i32);
        Ok(list!(rows = vector_of(&rows)?, sizes = vector_of(&Vec::from_iter(sizes))?))
    })
}

extendr_module! {
    mod explain;
    fn rust_shap_values;
    fn rust_partial_dependence;
    fn rust_permuted_changes;
    fn rust_curve_covariances;
    fn rust_curve_values;
    fn rust_matched_cells;
}
