//! Entry points of the column filters.

use extendr_api::prelude::*;
use smelt_core::filter as core;
use smelt_core::summary::Frequencies;

use crate::failure::reply;
use crate::input::Input;
use crate::job::run;
use crate::output::{gather, positions, Output};

#[extendr]
fn rust_frequencies(frame: Robj, job: Robj) -> Robj {
    reply(|| {
        let frame = Input::of(&frame).frame()?;
        let found = run(&job, &[frame.rows(), frame.width()], |control| {
            control.map(frame.columns(), |column| Ok(Frequencies::of(column)))
        })?;
        Ok(frequencies(&found))
    })
}

pub(crate) fn frequencies(found: &[Frequencies]) -> List {
    list!(
        distinct = gather(found, |counts| counts.distinct as f64),
        first = gather(found, |counts| counts.first as f64),
        second = gather(found, |counts| counts.second as f64),
        singletons = gather(found, |counts| counts.singletons as f64)
    )
}

#[extendr]
fn rust_constant_in_class(frame: Robj, labels: Robj, classes: i32, job: Robj) -> Robj {
    reply(|| {
        let (frame, labels) = (Input::of(&frame).frame()?, Input::of(&labels).slice()?);
        run(&job, &[frame.rows(), frame.width()], |control| {
            control.map(frame.columns(), |column| {
                Ok(core::constant_in_some_class(column, labels, classes as usize))
            })
        })
    })
}

#[extendr]
fn rust_correlations(frame: Robj, job: Robj) -> Robj {
    reply(|| {
        let frame = Input::of(&frame).frame()?;
        let mut output = Output::matrix(frame.width(), frame.width())?;
        let matrix = output.view();
        run(&job, &[frame.rows(), frame.width(), frame.width()], |control| {
            core::correlations(&frame, matrix, control)
        })?;
        Ok(output)
    })
}

#[extendr]
fn rust_correlated(frame: Robj, cutoff: f64, exact: bool, job: Robj) -> Robj {
    reply(|| {
        let matrix = Input::of(&frame).frame()?;
        let search = if exact { core::correlated_exact } else { core::correlated_fast };
        Ok(positions(&run(&job, &[matrix.rows(), matrix.width()], |control| {
            search(&matrix, cutoff, control)
        })?))
    })
}

#[extendr]
fn rust_linear_combinations(frame: Robj, tolerance: f64, job: Robj) -> Robj {
    reply(|| {
        let frame = Input::of(&frame).frame()?;
        let found = run(&job, &[frame.rows(), frame.width(), frame.width()], |control| {
            core::linear_combinations(&frame, tolerance, control)
        })?;
        Ok(found.iter().map(|members| positions(members)).collect::<List>())
    })
}

extendr_module! {
    mod filter;
    fn rust_frequencies;
    fn rust_constant_in_class;
    fn rust_correlations;
    fn rust_correlated;
    fn rust_linear_combinations;
}
