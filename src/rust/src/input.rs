//! Borrowing R values as slices and frames, without copying them.

use std::ffi::{c_void, CStr};
use std::marker::PhantomData;
use std::ops::Range;

use extendr_api::prelude::{GetSexp, Robj};
use extendr_ffi::{self as r, SEXP, SEXPTYPE};
use ndarray::{ArrayView2, ShapeBuilder};
use smelt_core::memory::reserve;
use smelt_core::tree::Tree;
use smelt_core::{memory, Column, Frame};

use crate::failure::{Failure, Outcome};

extern "C" {
    fn smelt_data(vector: SEXP) -> *const c_void;
    fn smelt_item(list: SEXP, index: isize) -> SEXP;
}

/// An element type of R vectors.
pub(crate) trait Element: Copy + Default {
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
/// R checks users' arguments and saved objects first, so a value of the wrong shape
/// is an internal error.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Input<'a>(SEXP, PhantomData<&'a Robj>);

#[derive(Clone, Copy)]
enum Layout {
    List,
    Matrix,
    Sparse,
}

impl<'a> Input<'a> {
    pub(crate) fn of(argument: &'a Robj) -> Self {
        // SAFETY: the pointer is only read, and only while `argument` protects it.
        Self(unsafe { argument.get() }, PhantomData)
    }

    pub(crate) fn sexp(self) -> SEXP {
        self.0
    }

    pub(crate) fn to_robj(self) -> Robj {
        // SAFETY: the value is alive, and the result protects it.
        unsafe { Robj::from_sexp(self.0) }
    }

    pub(crate) fn kind(self) -> SEXPTYPE {
        // SAFETY: any live value has a type.
        unsafe { r::TYPEOF(self.0) }
    }

    pub(crate) fn len(self) -> usize {
        // SAFETY: any live value has a length.
        unsafe { r::Rf_xlength(self.0) as usize }
    }

    fn unexpected(self, expected: &str) -> Failure {
        let (kind, len) = (self.kind(), self.len());
        Failure::Internal(format!("expected {expected}, but found {kind:?} of length {len}"))
    }

    /// `None` for `NULL`.
    pub(crate) fn given(self) -> Option<Self> {
        (self.kind() != SEXPTYPE::NILSXP).then_some(self)
    }

    fn attribute(self, symbol: SEXP) -> Self {
        let is_vector = matches!(
            self.kind(),
            SEXPTYPE::LGLSXP
                | SEXPTYPE::INTSXP
                | SEXPTYPE::REALSXP
                | SEXPTYPE::STRSXP
                | SEXPTYPE::RAWSXP
                | SEXPTYPE::VECSXP
        );
        if !is_vector {
            // SAFETY: `NULL` is constant.
            return Self(unsafe { r::R_NilValue }, PhantomData);
        }
        // SAFETY: this is a vector, whose names, class, levels and dimensions are returned as
        // stored, so nothing is allocated and the vector protects the result.
        Self(unsafe { r::Rf_getAttrib(self.0, symbol) }, PhantomData)
    }

    pub(crate) fn classes(self) -> Self {
        // SAFETY: R's symbols are constant.
        self.attribute(unsafe { r::R_ClassSymbol })
    }

    pub(crate) fn slice<T: Element>(self) -> Outcome<&'a [T]> {
        let logical_as_integer = self.kind() == SEXPTYPE::LGLSXP && T::TYPE == SEXPTYPE::INTSXP;
        if self.kind() != T::TYPE && !logical_as_integer {
            return Err(self.unexpected(std::any::type_name::<[T]>()));
        }
        if self.len() == 0 {
            return Ok(&[]);
        }
        // Reading arguments and writing results allocate by the row too, outside any job.
        if self.len() >= reserve::FEW_ROWS && T::TYPE != SEXPTYPE::RAWSXP {
            reserve::cover(self.dimensions().first().map_or(self.len(), |&rows| rows as usize))?;
        }
        // SAFETY: this is a vector of `len` elements of type `T`, unchanged for `'a`.
        Ok(unsafe { std::slice::from_raw_parts(self.data()?.cast(), self.len()) })
    }

    /// The elements of a vector that is not empty. Expanding a compact one can make R jump.
    fn data(self) -> Outcome<*const c_void> {
        // SAFETY: callers have checked that this is a vector, and `smelt_data` holds any jump.
        let data = unsafe { smelt_data(self.0) };
        (!data.is_null()).then_some(data).ok_or(Failure::Unwind)
    }

    pub(crate) fn dimensions(self) -> &'a [i32] {
        // SAFETY: R's symbols are constant.
        let dimensions = self.attribute(unsafe { r::R_DimSymbol }).given();
        dimensions.and_then(|dimensions| dimensions.slice().ok()).unwrap_or_default()
    }

    pub(crate) fn matrix<T: Element>(self) -> Outcome<ArrayView2<'a, T>> {
        let &[rows, columns] = self.dimensions() else {
            return Err(self.unexpected("a matrix"));
        };
        ArrayView2::from_shape((rows as usize, columns as usize).f(), self.slice()?)
            .map_err(|_| self.unexpected("a matrix"))
    }

    pub(crate) fn item(self, index: usize) -> Outcome<Self> {
        if self.kind() != SEXPTYPE::VECSXP || index >= self.len() {
            return Err(self.unexpected("a longer list"));
        }
        // SAFETY: this is a list with such an element. `smelt_item` holds any jump.
        let item = unsafe { smelt_item(self.0, index as isize) };
        (!item.is_null()).then_some(Self(item, PhantomData)).ok_or(Failure::Unwind)
    }

    /// Converts each element of a list.
    pub(crate) fn each<T>(self, mut convert: impl FnMut(Self) -> Outcome<T>) -> Outcome<Vec<T>> {
        (0..self.len()).map(|index| convert(self.item(index)?)).collect()
    }

    pub(crate) fn text_at(self, index: usize) -> Outcome<&'a [u8]> {
        let string = *self.strings()?.get(index).ok_or_else(|| self.unexpected("text"))?;
        // SAFETY: the vector protects its string, which ends in NUL.
        Ok(unsafe { CStr::from_ptr(r::R_CHAR(string)) }.to_bytes())
    }

    /// The strings of a character vector. R keeps one copy of each, so equal pointers are equal
    /// text.
    pub(crate) fn strings(self) -> Outcome<&'a [SEXP]> {
        if self.kind() != SEXPTYPE::STRSXP || self.len() == 0 {
            return Ok(&[]);
        }
        // SAFETY: the expanded vector has so many strings, and is unchanged for `'a`.
        Ok(unsafe { std::slice::from_raw_parts(self.data()?.cast(), self.len()) })
    }

    pub(crate) fn levels(self) -> Self {
        // SAFETY: R's symbols are constant.
        self.attribute(unsafe { r::R_LevelsSymbol })
    }

    pub(crate) fn text(self) -> Outcome<&'a str> {
        std::str::from_utf8(self.text_at(0)?).map_err(|_| self.unexpected("UTF-8"))
    }

    pub(crate) fn texts(self) -> Outcome<Vec<&'a str>> {
        let text =
            |index| std::str::from_utf8(self.text_at(index)?).map_err(|_| self.unexpected("UTF-8"));
        (0..self.len()).map(text).collect()
    }

    /// A list of raw vectors.
    pub(crate) fn trees(self) -> Outcome<Vec<Tree<'a>>> {
        self.each(|tree| Ok(Tree::new(tree.slice()?)))
    }

    /// The one of `choices` that this string names.
    pub(crate) fn choice<T: Copy>(self, choices: &[(&str, T)]) -> Outcome<T> {
        let name = self.text()?;
        let found = choices.iter().find(|choice| choice.0 == name);
        found.map(|choice| choice.1).ok_or_else(|| Failure::unknown(name))
    }

    /// The list's element of this name. An optional one is there too, as `NULL`.
    pub(crate) fn field(self, name: &str) -> Outcome<Self> {
        // SAFETY: R's symbols are constant.
        let names = self.attribute(unsafe { r::R_NamesSymbol });
        for index in 0..names.len() {
            if names.text_at(index)? == name.as_bytes() {
                return self.item(index);
            }
        }
        Err(Failure::Internal(format!("the field `{name}` is missing")))
    }

    /// `convert` of a value that may be `NULL`.
    pub(crate) fn optional<T>(
        self,
        convert: impl FnOnce(Self) -> Outcome<T>,
    ) -> Outcome<Option<T>> {
        self.given().map(convert).transpose()
    }

    /// The values of a numeric vector of either storage type.
    pub(crate) fn numbers(self) -> Outcome<Vec<f64>> {
        let mut numbers = memory::with_capacity(self.len())?;
        match self.kind() {
            SEXPTYPE::REALSXP => numbers.extend(self.slice::<f64>()?),
            _ => numbers.extend(self.slice::<i32>()?.iter().map(|&value| f64::from(value))),
        }
        Ok(numbers)
    }

    pub(crate) fn array<const N: usize>(self) -> Outcome<[f64; N]> {
        self.numbers()?.try_into().map_err(|_| self.unexpected(&format!("{N} numbers")))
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
        let index = |position: f64| (position as usize).checked_sub(1);
        // Collecting reuses the numbers' memory.
        let indices: Option<_> = self.numbers()?.into_iter().map(index).collect();
        indices.ok_or_else(|| self.unexpected("positions from 1"))
    }

    pub(crate) fn column(self) -> Outcome<Column<'a>> {
        if self.kind() == SEXPTYPE::REALSXP {
            return Ok(Column::Real(self.slice()?));
        }
        Ok(match self.levels().given() {
            Some(levels) => Column::Factor { codes: self.slice()?, levels: levels.len() },
            None => Column::Integer(self.slice()?),
        })
    }

    /// A frame, as R's `as_frame()` lays it out.
    pub(crate) fn frame(self) -> Outcome<Frame<'a>> {
        let (data, rows) = (self.field("data")?, self.field("rows")?.count()?);
        let layouts =
            [("list", Layout::List), ("matrix", Layout::Matrix), ("sparse", Layout::Sparse)];
        let layout = self.field("layout")?.choice(&layouts)?;
        let column = |index: usize| match layout {
            Layout::List => data.item(index)?.column(),
            Layout::Matrix => {
                let cells = index * rows..(index + 1) * rows;
                match data.kind() {
                    SEXPTYPE::REALSXP => data.part(cells).map(Column::Real),
                    _ => data.part(cells).map(Column::Integer),
                }
            }
            Layout::Sparse => data.sparse_column(index, rows),
        };
        let columns =
            self.field("columns")?.indices()?.into_iter().map(column).collect::<Outcome<_>>()?;
        Ok(Frame::new(columns, rows)?)
    }

    /// A column of a list of the starts, rows and values of compressed columns.
    fn sparse_column(self, index: usize, len: usize) -> Outcome<Column<'a>> {
        let ends = self.item(0)?.part::<i32>(index..index + 2)?;
        let stored = ends[0] as usize..ends[1] as usize;
        let rows = self.item(1)?.part(stored.clone())?;
        Ok(Column::Sparse { rows, values: self.item(2)?.part(stored)?, len })
    }

    fn part<T: Element>(self, range: Range<usize>) -> Outcome<&'a [T]> {
        self.slice()?.get(range).ok_or_else(|| self.unexpected("a longer vector"))
    }
}
