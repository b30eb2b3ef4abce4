//! Entry points for proximities and quantiles. `leaves` are rows by trees.

use extendr_api::prelude::*;
use ndarray::s;
use smelt_core::forest::{pool_proximity, LeafIndex, OutOfBag};
use smelt_core::Error;

use crate::failure::reply;
use crate::forest::out_of_bag;
use crate::input::Input;
use crate::job::run;
use crate::output::{positions, vector_of, Output};

// The proximities of the first `rows` rows to every row.
#[extendr]
fn rust_proximity(leaves: Robj, rows: i32, bags: Robj, job: Robj) -> Robj {
    reply(|| {
        let (leaves, rows) = (Input::of(&leaves).matrix::<i32>()?, rows as usize);
        let bags = out_of_bag(Input::of(&bags), rows, leaves.ncols())?;
        let mut output = Output::matrix(rows, leaves.nrows())?;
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

#[extendr]
fn rust_pool_proximity(parts: Robj, rows: i32, job: Robj) -> Robj {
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
        let mut output = Output::matrix(rows, rows)?;
        let pooled = output.view();
        run(&job, &[rows, rows], |control| pool_proximity(&parts, pooled, control))?;
        Ok(output)
    })
}

#[extendr]
fn rust_quantiles(
    training: Robj,
    leaves: Robj,
    responses: Robj,
    probabilities: Robj,
    bags: Robj,
    job: Robj,
) -> Robj {
    reply(|| {
        let (training, leaves) =
            (Input::of(&training).matrix::<i32>()?, Input::of(&leaves).matrix::<i32>()?);
        let (responses, probabilities) =
            (Input::of(&responses).slice()?, Input::of(&probabilities).slice()?);
        if training.dim() != (responses.len(), leaves.ncols()) {
            return Err(Error::Damaged.into());
        }
        let bags = out_of_bag(Input::of(&bags), leaves.nrows(), leaves.ncols())?;
        vector_of(&run(&job, &[training.len() + leaves.len()], |control| {
            LeafIndex::new(training, None, control)?.quantiles(
                leaves,
                responses,
                probabilities,
                bags,
                control,
            )
        })?)
    })
}

extendr_module! {
    mod neighbours;
    fn rust_proximity;
    fn rust_top_proximity;
    fn rust_pool_proximity;
    fn rust_quantiles;
}
