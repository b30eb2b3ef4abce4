//! Entry points that recognise a model's training rows.

use extendr_api::prelude::*;
use smelt_core::forest::OutOfBag;
use smelt_core::frame::MISSING_INTEGER;
use smelt_core::summary::{checksum, expected_twins, first_equal, match_keys, row_keys};

use crate::failure::reply;
use crate::input::Input;
use crate::job::run;
use crate::output::{gather, vector_from, vector_of, Unwritten};

#[extendr]
fn rust_row_keys(frame: Robj, meanings: Robj, job: Robj) -> Robj {
    reply(|| {
        let frame = Input::of(&frame).frame()?;
        let meanings = Input::of(&meanings).each(|column| column.optional(Input::slice))?;
        let mut output = Unwritten::vector(frame.rows())?;
        let keys = output.cells();
        run(&job, &[frame.rows(), frame.width()], |control| {
            row_keys(&frame, &meanings, keys, control)
        })?;
        // SAFETY: every row was given a key.
        Ok(unsafe { output.assume_written() })
    })
}

#[extendr]
fn rust_first_equal(keys: Robj) -> Robj {
    reply(|| {
        let firsts = first_equal(Input::of(&keys).slice()?)?;
        vector_from(firsts.len(), firsts.iter().map(|&first| first as i32 + 1))
    })
}

#[extendr]
fn rust_match_keys(keys: Robj, table: Robj, job: Robj) -> Robj {
    reply(|| {
        let (keys, table) = (Input::of(&keys).slice()?, Input::of(&table).slice()?);
        let found =
            run(&job, &[keys.len() + table.len()], |control| match_keys(keys, table, control))?;
        let position = |row: &Option<u32>| row.map_or(MISSING_INTEGER, |row| row as i32 + 1);
        vector_from(found.len(), found.iter().map(position))
    })
}

#[extendr]
fn rust_expected_twins(frame: Robj, distinct: Robj, count: i32, job: Robj) -> Robj {
    reply(|| {
        let (frame, distinct) = (Input::of(&frame).frame()?, Input::of(&distinct).indices()?);
        let estimates = run(&job, &[frame.rows(), frame.width()], |control| {
            expected_twins(&frame, &distinct, count as usize, control)
        })?;
        vector_of(estimates.as_flattened())
    })
}

// Forests of formats 1 and 2 know their rows only by this.
#[extendr]
fn rust_checksum(frame: Robj, job: Robj) -> Robj {
    reply(|| {
        let frame = Input::of(&frame).frame()?;
        let sum = run(&job, &[frame.rows(), frame.width()], |control| checksum(&frame, control))?;
        Ok(format!("{sum:016x}"))
    })
}

// `rows` has each row's position among the `training` rows, or 0 if it is new.
#[extendr]
fn rust_select_bags(bits: Robj, training: i32, trees: i32, rows: Robj) -> Robj {
    reply(|| {
        let bags = OutOfBag::new(Input::of(&bits).slice()?, training as usize, trees as usize)?;
        let position = |&row: &f64| (row as usize).checked_sub(1);
        let selected = bags.select(&gather(&Input::of(&rows).numbers()?, position))?;
        vector_of(&selected)
    })
}

extendr_module! {
    mod rows;
    fn rust_row_keys;
    fn rust_first_equal;
    fn rust_match_keys;
    fn rust_expected_twins;
    fn rust_checksum;
    fn rust_select_bags;
}
