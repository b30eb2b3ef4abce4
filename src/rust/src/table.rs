//! The entry point that sorts out a table's columns, which is slow in R when they are many.

use extendr_api::prelude::*;

use crate::failure::reply;
use crate::input::Input;
use crate::output::positions;

// The positions of the columns that are anything but plain numbers.
#[extendr]
fn rust_special_columns(columns: Robj) -> Robj {
    reply(|| {
        let is_plain = Input::of(&columns).each(|column| Ok(column.is_plain_numbers()))?;
        Ok(positions(&Vec::from_iter((0..is_plain.len()).filter(|&index| !is_plain[index]))))
    })
}

extendr_module! {
    mod table;
    fn rust_special_columns;
}
