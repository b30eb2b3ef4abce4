//! Entry points for proximities and quantiles. `leaves` are rows by trees.

use extendr_api::prelude::*;
use ndarray::s;
use smelt_core::forest::{nearest_rows, pool_proximity, LeafIndex, OutOfBag, Responses};
use smelt_core::Error;

use crate::failure::reply;
use crate::input::Input;
use crate::job::run;
use crate::output::{positions, vector_of, Output};
use crate::pass::{on_rows, optional_field, out_of_bag};

// The proximities of the first `rows` rows to every row.
#[extendr]
fn rust_proximity(leaves: Robj, rows: i32, bags: Robj, dimnames: Robj, job: Robj) -> Robj {
    reply(|| {
        let (leaves, rows) = (Input::of(&leaves).matrix::<i32>()?, rows as usize);
        let bags = out_of_bag(Input::of(&bags), rows, leaves.ncols())?;
        let mut output = Output::matrix(rows, leaves.nrows())?.named(&dimnames)?;
        let proximity = output.view();
        run(&job, &[leaves.len(), rows], |control| {
            LeafIndex::new(leaves.slice(s![..rows, ..]), bags, control)?
                .dense_proximity(leaves, proximity, control)
        })?;
        Ok(output)
    })
}

#[extendr]
fn rust_top_proximity(leaves: Robj, rows: i32, top: i32, bags: Robj, job: Robj) -> Robj {
    reply(|| {
        let (leaves, rows) = (Input::of(&leaves).matrix::<i32>()?, rows as usize);
        let bags = out_of_bag(Input::of(&bags), rows, leaves.ncols())?;
        let found = run(&job, &[leaves.len(), rows], |control| {
            LeafIndex::new(leaves, bags, control)?.top_proximity(
                leaves,
                rows,
                top as usize,
                control,
            )
        })?;
        Ok(list!(
            rows = vector_of(&positions(&found.rows))?,
            columns = vector_of(&positions(&found.columns))?,
            values = vector_of(&found.values)?
        ))
    })
}

// The `count` nearest rows of one row after another.
#[extendr]
fn rust_nearest_rows(proximity: Robj, count: i32, job: Robj) -> Robj {
    reply(|| {
        let proximity = Input::of(&proximity).matrix::<f64>()?;
        let nearest = run(&job, &[proximity.nrows(), proximity.ncols()], |control| {
            nearest_rows(proximity, count as usize, control)
        })?;
        vector_of(&positions(&nearest.concat()))
    })
}

#[extendr]
fn rust_pool_proximity(parts: Robj, rows: i32, dimnames: Robj, job: Robj) -> Robj {
    reply(|| {
        let rows = rows as usize;
        let parts = Input::of(&parts).each(|part| {
            let bags =
                OutOfBag::new(part.field("bags")?.slice()?, rows, part.field("trees")?.count()?)?;
            let proximity = part.field("proximity")?.matrix()?;
            Ok((proximity.dim() == (rows, rows))
                .then_some((proximity, bags))
                .ok_or(Error::Damaged)?)
        })?;
        let mut output = Output::matrix(rows, rows)?.named(&dimnames)?;
        let pooled = output.view();
        run(&job, &[rows, rows], |control| pool_proximity(&parts, pooled, control))?;
        Ok(output)
    })
}

// Quantiles at `levels`; or without any, the level of each row's `truth`, which for a training row
// is its own response.
#[extendr]
fn rust_quantiles(rows: Robj, training: Robj, levels: Robj, job: Robj) -> Robj {
    reply(|| {
        let (training, levels) =
            (Input::of(&training), Input::of(&levels).optional(Input::matrix)?);
        let numbers = |name| optional_field(training, name)?.map(Input::numbers).transpose();
        let (weights, truth) = (numbers("weights")?, numbers("truth")?);
        let (leaves, values) =
            (training.field("leaves")?.matrix()?, training.field("responses")?.slice()?);
        let bags = out_of_bag(training.field("in_bag_only")?, leaves.nrows(), leaves.ncols())?;
        let slope = training.field("slope")?.number()?;
        let responses = run(&job, &[leaves.nrows(), leaves.ncols()], |control| {
            Responses::new(values, weights.as_deref(), leaves, bags, slope, control)
        })?;
        vector_of(&on_rows(&rows, &job, |rows, control| match levels {
            Some(levels) => responses.quantiles(rows, levels, control),
            None => responses.levels(rows, truth.as_deref(), control),
        })?)
    })
}

extendr_module! {
    mod neighbours;
    fn rust_proximity;
    fn rust_top_proximity;
    fn rust_nearest_rows;
    fn rust_pool_proximity;
    fn rust_quantiles;
}
