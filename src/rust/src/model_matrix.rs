//! Entry points that expand terms into indicator and interaction columns.

use extendr_api::prelude::*;
use smelt_core::model_matrix::{Term, VariableCoding};
use smelt_core::Error;

use crate::failure::{reply, Outcome};
use crate::input::Input;
use crate::job::run;
use crate::output::{gather, joined, named, Columns};

fn term(term: Input<'_>) -> Outcome<Term<'_>> {
    term.each(coding).map(Term)
}

fn coding(variable: Input<'_>) -> Outcome<VariableCoding<'_>> {
    let Some(codes) = variable.field("codes")?.given() else {
        return Ok(VariableCoding::Numbers(variable.field("numbers")?.frame()?.columns().to_vec()));
    };
    let width = variable.field("width")?.count()?;
    let mut entries = vec![Vec::new(); variable.field("levels")?.count()?];
    let cells =
        variable.field("column")?.indices()?.into_iter().zip(variable.field("value")?.numbers()?);
    for (level, cell) in variable.field("level")?.indices()?.into_iter().zip(cells) {
        entries.get_mut(level).filter(|_| cell.0 < width).ok_or(Error::Damaged)?.push(cell);
    }
    Ok(VariableCoding::Levels { codes: codes.column()?, entries, width })
}

// A matrix, or without `dimnames` a list of columns.
#[extendr]
fn rust_design(terms: Robj, rows: i32, dimnames: Robj, job: Robj) -> Robj {
    reply(|| {
        let (terms, rows) = (Input::of(&terms).each(term)?, rows as usize);
        let width = terms.iter().map(Term::width).sum();
        let mut columns = Columns::new(rows, width, !dimnames.is_null())?;
        let mut slices = columns.slices().into_iter();
        let tasks: Vec<(&Term, Vec<_>)> =
            terms.iter().map(|term| (term, slices.by_ref().take(term.width()).collect())).collect();
        run(&job, &[rows, width], |control| {
            control.map(tasks, |(term, columns)| term.write(rows, columns, control))
        })?;
        // SAFETY: each column went to one term, and every term succeeded.
        named(unsafe { columns.assume_written() }, &dimnames)
    })
}

#[extendr]
fn rust_sparse_design(terms: Robj, rows: i32, job: Robj) -> Robj {
    reply(|| {
        let (terms, rows) = (Input::of(&terms).each(term)?, rows as usize);
        let parts = run(&job, &[rows, terms.len()], |control| {
            control.map(&terms, |term| term.to_sparse(rows, control))
        })?;
        let counts = parts.iter().flat_map(|part| gather(&part.counts, |&count| count as i32));
        Ok(list!(
            counts = Vec::from_iter(counts),
            rows = joined(&gather(&parts, |part| &part.rows[..]))?,
            values = joined(&gather(&parts, |part| &part.values[..]))?
        ))
    })
}

extendr_module! {
    mod model_matrix;
    fn rust_design;
    fn rust_sparse_design;
}
