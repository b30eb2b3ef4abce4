//! Borrowing R values as slices and frames, without copying them.

use std::ffi::{c_void, CStr};
use std::marker::PhantomData;

use extendr_api::prelude::{GetSexp, Robj};
use extendr_ffi::{self as r, SEXP, SEXPTYPE};
use ndarray::{ArrayView2, ShapeBuilder};
use smelt_core::{Column, Error, Frame};

use crate::output::{Failure, Outcome};

extern "C" {
    fn smelt_data(vector: SEXP) -> *const c_void;
}

/// An element type of R vectors.
pub(crate) trait Element: Copy {
    const TYPE: SEXPTYPE;
}

impl Element for f64 {
    const TYPE: SEXPTYPE = SEXPTYPE::REALSXP;
}

impl Element for i32 {
    const TYPE: SEXPTYPE = SEXPTYPE::INTSXP;
}

impl Element for u8 {
    const TYPE: SEXPTYPE = SEXPTYPE::RAWSXP;
}

/// An argument, or a part of one. It is alive and unchanged for `'a`, and is
/// neither `Send` nor `Sync`, so R is only ever called from its own thread.
///
/// A value of the wrong shape can only come from an edited object, so it is
/// reported as damage.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Input<'a>(SEXP, PhantomData<&'a Robj>);

const DAMAGED: Failure = Failure::Core(Error::Damaged);

impl<'a> Input<'a> {
    pub(crate) fn of(argument: &'a Robj) -> Self {
        // SAFETY: the pointer is only read, and only while `argument` protects it.
        Self(unsafe { argument.get() }, PhantomData)
    }

    pub(crate) fn sexp(self) -> SEXP {
        self.0
    }

    pub(crate) fn kind(self) -> SEXPTYPE {
        // SAFETY: any live value has a type.
        unsafe { r::TYPEOF(self.0) }
    }

    pub(crate) fn len(self) -> usize {
        // SAFETY: any live value has a length.
        unsafe { r::Rf_xlength(self.0) as usize }
    }

    /// `None` for `NULL`.
    pub(crate) fn given(self) -> Option<Self> {
        (self.kind() != SEXPTYPE::NILSXP).then_some(self)
    }

    fn attribute(self, symbol: SEXP) -> Self {
        // SAFETY: names, levels and dimensions of a vector are returned as stored.
        Self(unsafe { r::Rf_getAttrib(self.0, symbol) }, PhantomData)
    }

    /// Whether this is a vector of numbers without a class or dimensions.
    pub(crate) fn is_plain_numbers(self) -> bool {
        // SAFETY: R's symbols are constant.
        let symbols = unsafe { [r::R_ClassSymbol, r::R_DimSymbol] };
        matches!(self.kind(), SEXPTYPE::REALSXP | SEXPTYPE::INTSXP)
            && symbols.iter().all(|&symbol| self.attribute(symbol).given().is_none())
    }

    pub(crate) fn slice<T: Element>(self) -> Outcome<&'a [T]> {
        let logical_as_integer = self.kind() == SEXPTYPE::LGLSXP && T::TYPE == SEXPTYPE::INTSXP;
        if self.kind() != T::TYPE && !logical_as_integer {
            return Err(DAMAGED);
        }
        if self.len() == 0 {
            return Ok(&[]);
        }
        // SAFETY: this is a vector of `len` elements of type `T`, unless the pointer is null.
        unsafe {
            let data = smelt_data(self.0).cast::<T>();
            if data.is_null() {
                return Err(Failure::Unwind);
            }
            Ok(std::slice::from_raw_parts(data, self.len()))
        }
    }

    pub(crate) fn matrix<T: Element>(self) -> Outcome<ArrayView2<'a, T>> {
        // SAFETY: R's symbols are constant.
        let &[rows, columns] = self.attribute(unsafe { r::R_DimSymbol }).slice::<i32>()? else {
            return Err(DAMAGED);
        };
        ArrayView2::from_shape((rows as usize, columns as usize).f(), self.slice()?)
            .map_err(|_| DAMAGED)
    }

    pub(crate) fn item(self, index: usize) -> Outcome<Self> {
        if self.kind() != SEXPTYPE::VECSXP || index >= self.len() {
            return Err(DAMAGED);
        }
        // SAFETY: this is a list with such an element, which it protects.
        Ok(Self(unsafe { r::VECTOR_ELT(self.0, index as _) }, PhantomData))
    }

    /// Converts each element of a list.
    pub(crate) fn each<T>(self, mut convert: impl FnMut(Self) -> Outcome<T>) -> Outcome<Vec<T>> {
        (0..self.len()).map(|index| convert(self.item(index)?)).collect()
    }

    pub(crate) fn text_at(self, index: usize) -> Outcome<&'a [u8]> {
        if self.kind() != SEXPTYPE::STRSXP || index >= self.len() {
            return Err(DAMAGED);
        }
        // SAFETY: this is a character vector with such an element, which ends in a NUL.
        Ok(unsafe { CStr::from_ptr(r::R_CHAR(r::STRING_ELT(self.0, index as _))) }.to_bytes())
    }

    pub(crate) fn text(self) -> Outcome<&'a str> {
        std::str::from_utf8(self.text_at(0)?).map_err(|_| DAMAGED)
    }

    /// The list's element of this name; `NULL` without one.
    pub(crate) fn field(self, name: &str) -> Self {
        // SAFETY: R's symbols and `NULL` are constant.
        let (names, null) = unsafe { (self.attribute(r::R_NamesSymbol), r::R_NilValue) };
        let position = (0..names.len())
            .find(|&index| names.text_at(index).is_ok_and(|found| found == name.as_bytes()));
        position.and_then(|index| self.item(index).ok()).unwrap_or(Self(null, PhantomData))
    }

    /// The values of a numeric vector of either storage type.
    pub(crate) fn numbers(self) -> Outcome<Vec<f64>> {
        match self.kind() {
            SEXPTYPE::REALSXP => Ok(self.slice()?.to_vec()),
            _ => Ok(self.slice::<i32>()?.iter().map(|&value| value.into()).collect()),
        }
    }

    pub(crate) fn array<const N: usize>(self) -> Outcome<[f64; N]> {
        self.numbers()?.try_into().map_err(|_| DAMAGED)
    }

    pub(crate) fn number(self) -> Outcome<f64> {
        Ok(self.array::<1>()?[0])
    }

    pub(crate) fn count(self) -> Outcome<usize> {
        Ok(self.number()? as usize)
    }

    pub(crate) fn flag(self) -> Outcome<bool> {
        Ok(self.number()? != 0.0)
    }

    /// R's positions, from 1, as indices from 0.
    pub(crate) fn indices(self) -> Outcome<Vec<usize>> {
        self.numbers()?
            .iter()
            .map(|&position| (position as usize).checked_sub(1).ok_or(DAMAGED))
            .collect()
    }

    pub(crate) fn column(self) -> Outcome<Column<'a>> {
        if self.kind() == SEXPTYPE::REALSXP {
            return Ok(Column::Real(self.slice()?));
        }
        // SAFETY: R's symbols are constant.
        Ok(match self.attribute(unsafe { r::R_LevelsSymbol }).given() {
            Some(levels) => Column::Factor { codes: self.slice()?, levels: levels.len() },
            None => Column::Integer(self.slice()?),
        })
    }

    /// A frame, as R's `as_frame()` lays it out.
    pub(crate) fn frame(self) -> Outcome<Frame<'a>> {
        let (data, rows) = (self.field("data"), self.field("rows").count()?);
        let layout = self.field("layout").text()?;
        let column = |index: usize| match layout {
            "list" => data.item(index)?.column(),
            "matrix" => {
                let cells = index * rows..(index + 1) * rows;
                match data.kind() {
                    SEXPTYPE::REALSXP => data.slice()?.get(cells).map(Column::Real).ok_or(DAMAGED),
                    _ => data.slice()?.get(cells).map(Column::Integer).ok_or(DAMAGED),
                }
            }
            _ => data.sparse_column(index, rows),
        };
        let columns =
            self.field("columns").indices()?.into_iter().map(column).collect::<Outcome<_>>()?;
        Ok(Frame::new(columns, rows)?)
    }

    /// A column of a list of the starts, rows and values of compressed columns.
    fn sparse_column(self, index: usize, len: usize) -> Outcome<Column<'a>> {
        let Some(&[start, end]) = self.item(0)?.slice::<i32>()?.get(index..index + 2) else {
            return Err(DAMAGED);
        };
        let stored = start as usize..end as usize;
        let rows = self.item(1)?.slice()?.get(stored.clone()).ok_or(DAMAGED)?;
        Ok(Column::Sparse { rows, values: self.item(2)?.slice()?.get(stored).ok_or(DAMAGED)?, len })
    }
}
