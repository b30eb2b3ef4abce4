//! What can go wrong, as data. Callers supply the names and the wording.

/// A failure of a core routine.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The job was cancelled through its [`Control`](crate::Control).
    #[error("the job was cancelled")]
    Cancelled,
    /// The column at this position holds an infinite value.
    #[error("column {0} holds an infinite value")]
    Infinite(usize),
    /// The column at this position holds a missing value.
    #[error("column {0} holds a missing value")]
    Missing(usize),
    /// The column at this position differs from the row at the same position.
    #[error("column {0} differs from its row")]
    Asymmetric(usize),
    /// The column at this position varies between classes, but within none.
    #[error("column {0} is constant within every class")]
    ConstantWithinClasses(usize),
    /// Too few rows are complete to estimate a covariance.
    #[error("too few rows are complete")]
    TooFewRows,
    /// The data span only this many dimensions, fewer than the job needs.
    #[error("the data have rank {0}")]
    LowRank(usize),
    /// A matrix decomposition failed.
    #[error("a matrix decomposition did not converge")]
    NoConvergence,
    /// The system has too little memory left.
    #[error("there is not enough memory")]
    OutOfMemory,
    /// The caller broke a routine's contract, which is a bug.
    #[error("{0}")]
    Internal(String),
    /// A stored model contradicts itself.
    #[error("a stored object is damaged")]
    Damaged,
}

impl Error {
    /// A bug, with a description of it.
    pub fn internal(what: &str) -> Self {
        Self::Internal(what.to_owned())
    }
}

/// The result of a core routine.
pub type Result<T, E = Error> = std::result::Result<T, E>;
