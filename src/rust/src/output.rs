//! Handing results and failures back to R.

use extendr_api::prelude::*;
use extendr_ffi::{SEXP, SEXPTYPE};
use ndarray::{ArrayView2, ArrayViewMut2, ShapeBuilder};
use smelt_core::Error;

use crate::input::Element;
use crate::job::run;

extern "C" {
    fn smelt_allocate(kind: SEXPTYPE, len: isize, data: *mut *mut std::ffi::c_void) -> SEXP;
}

/// Why an entry point has no result.
#[derive(Debug)]
pub(crate) enum Failure {
    Core(Error),
    /// The system would not start the threads.
    Threads,
    /// R began a jump, for an interrupt or an error. It resumes once Rust has returned.
    Unwind,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Core(error)
    }
}

pub(crate) type Outcome<T> = std::result::Result<T, Failure>;

/// The result of `body`, or its failure as a list for R to put into words.
pub(crate) fn reply<T: Into<Robj>>(body: impl FnOnce() -> Outcome<T>) -> Robj {
    let (kind, number) = match body() {
        Ok(value) => return value.into(),
        Err(Failure::Unwind | Failure::Core(Error::Cancelled)) => ("unwind", 0),
        Err(Failure::Threads) => ("threads", 0),
        Err(Failure::Core(Error::Infinite(column))) => ("infinite", column + 1),
        Err(Failure::Core(Error::Missing(column))) => ("missing", column + 1),
        Err(Failure::Core(Error::Asymmetric(column))) => ("asymmetric", column + 1),
        Err(Failure::Core(Error::ConstantWithinClasses(column))) => ("separated", column + 1),
        Err(Failure::Core(Error::TooFewRows)) => ("too_few_rows", 0),
        Err(Failure::Core(Error::LowRank(rank))) => ("low_rank", rank),
        Err(Failure::Core(Error::NoConvergence)) => ("no_convergence", 0),
        Err(Failure::Core(Error::Damaged)) => ("damaged", 0),
    };
    let mut failure = list!(kind = kind, number = number as i32);
    failure.set_class(["smelt_failure"]).expect("a list takes a class");
    failure.into()
}

/// A new R vector that workers fill in place. Its first contents are arbitrary.
pub(crate) struct Output<T> {
    vector: Robj,
    data: *mut T,
    shape: (usize, usize),
}

impl<T: Element> Output<T> {
    pub(crate) fn vector(len: usize) -> Outcome<Self> {
        let mut data = std::ptr::null_mut();
        // SAFETY: the result is null, or a new vector that is protected at once.
        let vector = unsafe {
            let vector =
                smelt_allocate(T::TYPE, isize::try_from(len).unwrap_or(isize::MAX), &mut data);
            if vector.is_null() {
                return Err(Failure::Unwind);
            }
            Robj::from_sexp(vector)
        };
        let data = if len == 0 { std::ptr::dangling_mut() } else { data.cast() };
        Ok(Self { vector, data, shape: (len, 1) })
    }

    pub(crate) fn matrix(rows: usize, columns: usize) -> Outcome<Self> {
        let mut output = Self::vector(rows.saturating_mul(columns))?;
        output
            .vector
            .set_attrib(dim_symbol(), [rows as i32, columns as i32])
            .map_err(|_| Error::Damaged)?;
        Ok(Self { shape: (rows, columns), ..output })
    }

    pub(crate) fn values(&mut self) -> &mut [T] {
        // SAFETY: the vector is protected and of this length, R does not yet know
        // of it, and every bit pattern is a valid `T`.
        unsafe { std::slice::from_raw_parts_mut(self.data, self.shape.0 * self.shape.1) }
    }

    pub(crate) fn view(&mut self) -> ArrayViewMut2<'_, T> {
        ArrayViewMut2::from_shape(self.shape.f(), self.values()).expect("allocated with this shape")
    }
}

impl<T> From<Output<T>> for Robj {
    fn from(output: Output<T>) -> Self {
        output.vector
    }
}

pub(crate) fn vector_of<T: Element>(values: &[T]) -> Outcome<Robj> {
    let mut output = Output::vector(values.len())?;
    output.values().copy_from_slice(values);
    Ok(output.into())
}

pub(crate) fn matrix_of<T: Element>(values: ArrayView2<T>) -> Outcome<Robj> {
    let mut output = Output::matrix(values.nrows(), values.ncols())?;
    output.view().assign(&values);
    Ok(output.into())
}

/// A list of raw vectors. The workers fill them, and free each buffer as soon as it is copied.
pub(crate) fn raw_list(buffers: Vec<Vec<u8>>, job: &Robj) -> Outcome<List> {
    let mut vectors: Vec<Output<u8>> =
        buffers.iter().map(|bytes| Output::vector(bytes.len())).collect::<Outcome<_>>()?;
    let lines = buffers.iter().map(Vec::len).sum::<usize>() / 64;
    let pairs = Vec::from_iter(vectors.iter_mut().map(Output::values).zip(buffers));
    run(job, &[lines], |control| {
        control.map(pairs, |(vector, bytes)| {
            vector.copy_from_slice(&bytes);
            Ok(())
        })
    })?;
    Ok(vectors.into_iter().collect())
}

/// Indices from 0 as R's positions, from 1.
pub(crate) fn positions(indices: &[usize]) -> Vec<i32> {
    indices.iter().map(|&index| index as i32 + 1).collect()
}

/// One R vector from a field of each item.
pub(crate) fn gather<I, T>(items: &[I], field: impl Fn(&I) -> T) -> Vec<T> {
    items.iter().map(field).collect()
}

/// Columns of doubles, to be returned as a list or as one matrix.
pub(crate) enum Columns {
    List(Vec<Output<f64>>),
    Matrix(Output<f64>),
}

impl Columns {
    pub(crate) fn new(rows: usize, count: usize, as_matrix: bool) -> Outcome<Self> {
        if as_matrix {
            return Ok(Self::Matrix(Output::matrix(rows, count)?));
        }
        Ok(Self::List((0..count).map(|_| Output::vector(rows)).collect::<Outcome<_>>()?))
    }

    pub(crate) fn slices(&mut self) -> Vec<&mut [f64]> {
        match self {
            Self::List(columns) => columns.iter_mut().map(Output::values).collect(),
            Self::Matrix(matrix) => match matrix.shape {
                (0, count) => (0..count).map(|_| Default::default()).collect(),
                (rows, _) => matrix.values().chunks_mut(rows).collect(),
            },
        }
    }
}

impl From<Columns> for Robj {
    fn from(columns: Columns) -> Self {
        match columns {
            Columns::List(columns) => columns.into_iter().collect::<List>().into(),
            Columns::Matrix(matrix) => matrix.into(),
        }
    }
}
