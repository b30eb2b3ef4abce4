//! Entry points that sort out a table's columns, which is slow in R when they are many.

use std::mem::replace;

use extendr_api::prelude::*;
use extendr_ffi::SEXPTYPE;
use smelt_core::frame::MISSING_INTEGER;
use smelt_core::summary::{complete_rows, incomplete_columns};
use smelt_core::{memory, Error};

use crate::failure::{reply, Outcome};
use crate::input::Input;
use crate::job::run;
use crate::output::{vector_from, vector_of, Columns, Output};

// Each column's position in R's `plain_kinds`, or NA where R must look closer.
#[extendr]
fn rust_plain_kinds(columns: Robj) -> Robj {
    let kind = |column: Input| {
        let classes = column.classes();
        let classes = (0..classes.len()).map(|index| classes.text_at(index));
        Ok(match (column.kind(), &classes.collect::<Outcome<Vec<_>>>()?[..]) {
            _ if !column.dimensions().is_empty() => MISSING_INTEGER,
            (SEXPTYPE::REALSXP | SEXPTYPE::INTSXP, []) => 1,
            (SEXPTYPE::LGLSXP, []) => 2,
            (SEXPTYPE::STRSXP, []) => 3,
            (SEXPTYPE::INTSXP, [b"factor"]) => 4,
            (SEXPTYPE::INTSXP, [b"ordered", b"factor"]) => 5,
            _ => MISSING_INTEGER,
        })
    };
    reply(|| vector_of(&Input::of(&columns).each(kind)?))
}

/// A factor's codes among other `levels`, which end in an NA for new ones. `None` if it uses a
/// label that is not one of their very strings, or if a missing value may have a level of its own.
fn known_codes(factor: Input, levels: Input) -> Outcome<Option<Robj>> {
    let Some((missing, known)) = levels.strings()?.split_last() else { return Ok(None) };
    if known.contains(missing) || factor.kind() != SEXPTYPE::INTSXP {
        return Ok(None);
    }
    let mut known = Vec::from_iter(known.iter().zip(1..));
    known.sort_unstable();
    let find = |label| {
        known.get(known.partition_point(|known| known.0 < label)).filter(|known| known.0 == label)
    };
    let new = factor.levels().strings()?.iter().map(|label| find(label).map_or(0, |known| known.1));
    let (new, codes) = (Vec::from_iter(new), factor.slice::<i32>()?);
    let (mut output, mut is_known) = (Output::vector(codes.len())?, true);
    for (out, &code) in output.values().iter_mut().zip(codes) {
        let other = if code == MISSING_INTEGER { code } else { 0 };
        *out = new.get((code as usize).wrapping_sub(1)).copied().unwrap_or(other);
        is_known &= *out != 0;
    }
    let mut output = Robj::from(output);
    output
        .set_attrib(levels_symbol(), levels.to_robj())
        .map_err(|_| Error::internal("no levels"))?;
    Ok(is_known.then_some(output))
}

// The codes of each of some factors among its `levels`, or NULL where R must look closer.
#[extendr]
fn rust_known_codes(factors: Robj, levels: Robj) -> Robj {
    reply(|| {
        let (factors, levels) = (Input::of(&factors), Input::of(&levels));
        let codes =
            |index| Ok(known_codes(factors.item(index)?, levels.item(index)?)?.unwrap_or_default());
        (0..factors.len()).map(codes).collect::<Outcome<List>>()
    })
}

// A factor's codes in the order in which its rows meet them, followed by those that none has.
#[extendr]
fn rust_codes_as_met(factor: Robj) -> Robj {
    reply(|| {
        let factor = Input::of(&factor);
        let levels = factor.levels().len();
        let mut is_met = memory::filled(false, levels)?;
        let codes = factor.slice::<i32>()?.iter().copied().chain(1..=levels as i32);
        let is_new = |&code: &i32| {
            is_met.get_mut((code as usize).wrapping_sub(1)).is_some_and(|met| !replace(met, true))
        };
        vector_of(&Vec::from_iter(codes.filter(is_new).take(levels)))
    })
}

// Some rows of a frame, as a list of columns or a matrix. A factor gives its codes.
#[extendr]
fn rust_read_rows(frame: Robj, rows: Robj, as_matrix: bool, job: Robj) -> Robj {
    reply(|| {
        let (frame, rows) = (Input::of(&frame).frame()?, Input::of(&rows).indices()?);
        let mut columns = Columns::new(rows.len(), frame.width(), as_matrix)?;
        let outputs = columns.slices();
        run(&job, &[rows.len(), frame.width()], |control| {
            frame.write_rows(&rows, outputs, control)
        })?;
        // SAFETY: each column was given a value for each of the rows.
        Ok(unsafe { columns.assume_written() })
    })
}

// The rows without a missing value: their number, or with `as_positions` which they are.
#[extendr]
fn rust_complete_rows(frame: Robj, as_positions: bool, job: Robj) -> Robj {
    reply(|| {
        let frame = Input::of(&frame).frame()?;
        let parts =
            run(&job, &[frame.rows(), frame.width()], |control| complete_rows(&frame, control))?;
        let count = parts.iter().map(Vec::len).sum::<usize>();
        if !as_positions {
            return Ok(Robj::from(count as i32));
        }
        vector_from(count, parts.iter().flatten().map(|&row| row as i32 + 1))
    })
}

#[extendr]
fn rust_incomplete_columns(frame: Robj, job: Robj) -> Robj {
    reply(|| {
        let frame = Input::of(&frame).frame()?;
        run(&job, &[frame.rows(), frame.width()], |control| incomplete_columns(&frame, control))
    })
}

extendr_module! {
    mod table;
    fn rust_plain_kinds;
    fn rust_known_codes;
    fn rust_codes_as_met;
    fn rust_read_rows;
    fn rust_complete_rows;
    fn rust_incomplete_columns;
}
