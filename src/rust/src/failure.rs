//! Handing a result, or the reason that there is none, back to R.

use std::panic::{catch_unwind, AssertUnwindSafe};

use extendr_api::prelude::*;
use smelt_core::memory::reserve;
use smelt_core::Error;

/// Why an entry point has no result.
#[derive(Debug)]
pub(crate) enum Failure {
    Core(Error),
    /// A bug: R's code broke an entry point's contract, or Rust's code panicked.
    Internal(String),
    /// R began a jump, for an interrupt or an error. It resumes once Rust has returned.
    Unwind,
}

impl Failure {
    /// R named a choice that there is not.
    pub(crate) fn unknown(name: &str) -> Self {
        Self::Internal(format!("there is no choice `{name}`"))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Core(error)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Core(error) => error,
            Failure::Internal(message) => Self::Internal(message),
            Failure::Unwind => Self::Cancelled,
        }
    }
}

pub(crate) type Outcome<T> = std::result::Result<T, Failure>;

/// The result of `body`, or its failure as a list for R to put into words.
pub(crate) fn reply<T: Into<Robj>>(body: impl FnOnce() -> Outcome<T>) -> Robj {
    let result = catch_unwind(AssertUnwindSafe(|| {
        reserve::cover(0)?;
        let (result, restored) = (body(), reserve::shrink());
        result.and_then(|value| Ok(restored.map(|()| value)?))
    }));
    let failure = match result {
        Ok(Ok(value)) => return value.into(),
        Ok(Err(failure)) => failure,
        Err(panic) => Failure::Internal(match panic.downcast::<String>() {
            Ok(message) => *message,
            Err(panic) => panic.downcast_ref::<&str>().unwrap_or(&"a panic").to_string(),
        }),
    };
    let mut detail = String::new();
    let (kind, number) = match failure {
        Failure::Unwind | Failure::Core(Error::Cancelled) => ("unwind", 0),
        Failure::Internal(message) | Failure::Core(Error::Internal(message)) => {
            detail = message;
            ("internal", 0)
        }
        Failure::Core(Error::OutOfMemory) => {
            // R needs room to word the error.
            reserve::release();
            ("memory", 0)
        }
        Failure::Core(Error::Infinite(column)) => ("infinite", column + 1),
        Failure::Core(Error::Missing(column)) => ("missing", column + 1),
        Failure::Core(Error::Asymmetric(column)) => ("asymmetric", column + 1),
        Failure::Core(Error::ConstantWithinClasses(column)) => ("separated", column + 1),
        Failure::Core(Error::TooFewRows) => ("too_few_rows", 0),
        Failure::Core(Error::LowRank(rank)) => ("low_rank", rank),
        Failure::Core(Error::NoConvergence) => ("no_convergence", 0),
        Failure::Core(Error::Damaged) => ("damaged", 0),
    };
    let mut failure = list!(kind = kind, number = number as i32, detail = detail);
    failure.set_class(["smelt_failure"]).expect("a list takes a class");
    failure.into()
}
