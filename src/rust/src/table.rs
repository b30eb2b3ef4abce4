//! Entry points that sort out a table's columns, which is slow in R when they are many.

use extendr_api::prelude::*;

use crate::failure::reply;
use crate::input::Input;
use crate::output::{positions, Output};

// The positions of the columns that are anything but plain numbers.
#[extendr]
fn rust_special_columns(columns: Robj) -> Robj {
    reply(|| {
        let is_plain = Input::of(&columns).each(|column| Ok(column.is_plain_numbers()))?;
        Ok(positions(&Vec::from_iter((0..is_plain.len()).filter(|&index| !is_plain[index]))))
    })
}

// Some rows of a frame, as a matrix. A factor gives its codes.
#[extendr]
fn rust_read_rows(frame: Robj, rows: Robj) -> Robj {
    reply(|| {
        let (frame, rows) = (Input::of(&frame).frame()?, Input::of(&rows).indices()?);
        let mut output = Output::matrix(rows.len(), frame.width())?;
        frame.read_rows(&rows, output.values());
        Ok(output)
    })
}

extendr_module! {
    mod table;
    fn rust_special_columns;
    fn rust_read_rows;
}
