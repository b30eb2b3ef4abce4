//! Named values that cross between the caller and a preprocessing method, so that a method needs
//! no code of its own on the caller's side.

use ndarray::Array2;

use crate::tree::Tree;
use crate::{Error, Frame, Result};

/// The caller's named values. One that is absent or of another type is an internal error.
pub trait Fields<'a> {
    /// Whether an optional field has a value.
    fn is_given(&self, name: &str) -> Result<bool>;

    /// Numbers of any storage type, copied.
    fn numbers(&self, name: &str) -> Result<Vec<f64>>;

    /// Doubles, borrowed.
    fn slice(&self, name: &str) -> Result<&'a [f64]>;

    /// A list of vectors of doubles.
    fn slices(&self, name: &str) -> Result<Vec<&'a [f64]>>;

    /// Zero-based positions.
    fn indices(&self, name: &str) -> Result<Vec<usize>>;

    /// A list of vectors of zero-based positions.
    fn index_lists(&self, name: &str) -> Result<Vec<Vec<usize>>>;

    /// Strings.
    fn texts(&self, name: &str) -> Result<Vec<&'a str>>;

    /// A table.
    fn frame(&self, name: &str) -> Result<Frame<'a>>;

    /// A list of lists of trees.
    fn forests(&self, name: &str) -> Result<Vec<Vec<Tree<'a>>>>;
}

impl<'a> dyn Fields<'a> + '_ {
    /// Exactly `len` numbers.
    pub(crate) fn exactly(&self, name: &str, len: usize) -> Result<Vec<f64>> {
        let numbers = Some(self.numbers(name)?).filter(|numbers| numbers.len() == len);
        numbers.ok_or_else(|| Error::Internal(format!("`{name}` must have {len} numbers")))
    }

    pub(crate) fn number(&self, name: &str) -> Result<f64> {
        Ok(self.exactly(name, 1)?[0])
    }

    pub(crate) fn count(&self, name: &str) -> Result<usize> {
        Ok(self.number(name)? as usize)
    }

    /// The one of `choices` that each string names.
    pub(crate) fn choices<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Result<Vec<T>> {
        let chosen = |text| {
            let found = choices.iter().find(|choice| choice.0 == text).map(|choice| choice.1);
            found.ok_or_else(|| Error::Internal(format!("there is no {name} `{text}`")))
        };
        self.texts(name)?.into_iter().map(chosen).collect()
    }

    pub(crate) fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Result<T> {
        let first = self.choices(name, choices)?.first().copied();
        first.ok_or_else(|| Error::Internal(format!("`{name}` is empty")))
    }
}

/// A result for the caller.
#[derive(Debug)]
pub enum Value {
    /// A vector.
    Numbers(Vec<f64>),
    /// A matrix.
    Matrix(Array2<f64>),
    /// The bytes of some trees.
    Trees(Vec<Vec<u8>>),
    /// Values in order.
    List(Vec<Value>),
    /// Values by name.
    Record(Vec<(&'static str, Value)>),
}
