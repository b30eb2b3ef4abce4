//! R's lists as the core's [`Fields`], and the core's [`Value`]s as R's.

use extendr_api::prelude::*;
use smelt_core::record::{Fields, Value};
use smelt_core::tree::Tree;
use smelt_core::{Frame, Result};

use crate::failure::Outcome;
use crate::input::Input;
use crate::output::{matrix_of, raw_list, vector_of};

/// A named list.
pub(crate) struct Record<'a>(pub(crate) Input<'a>);

impl<'a> Fields<'a> for Record<'a> {
    fn is_given(&self, name: &str) -> Result<bool> {
        Ok(self.0.field(name)?.given().is_some())
    }

    fn numbers(&self, name: &str) -> Result<Vec<f64>> {
        Ok(self.0.field(name)?.numbers()?)
    }

    fn slice(&self, name: &str) -> Result<&'a [f64]> {
        Ok(self.0.field(name)?.slice()?)
    }

    fn slices(&self, name: &str) -> Result<Vec<&'a [f64]>> {
        Ok(self.0.field(name)?.each(Input::slice)?)
    }

    fn indices(&self, name: &str) -> Result<Vec<usize>> {
        Ok(self.0.field(name)?.indices()?)
    }

    fn index_lists(&self, name: &str) -> Result<Vec<Vec<usize>>> {
        Ok(self.0.field(name)?.each(Input::indices)?)
    }

    fn texts(&self, name: &str) -> Result<Vec<&'a str>> {
        Ok(self.0.field(name)?.texts()?)
    }

    fn frame(&self, name: &str) -> Result<Frame<'a>> {
        Ok(self.0.field(name)?.frame()?)
    }

    fn forests(&self, name: &str) -> Result<Vec<Vec<Tree<'a>>>> {
        Ok(self.0.field(name)?.each(Input::trees)?)
    }
}

pub(crate) fn to_r(value: Value, job: &Robj) -> Outcome<Robj> {
    Ok(match value {
        Value::Numbers(numbers) => vector_of(&numbers)?,
        Value::Matrix(matrix) => matrix_of(matrix.view())?,
        Value::Trees(trees) => raw_list(trees, job)?,
        Value::List(values) => {
            values.into_iter().map(|value| to_r(value, job)).collect::<Outcome<List>>()?.into()
        }
        Value::Record(fields) => {
            let pairs = fields.into_iter().map(|(name, value)| Ok((name, to_r(value, job)?)));
            List::from_pairs(pairs.collect::<Outcome<Vec<_>>>()?).into()
        }
    })
}
