//! The training rows as the grower reads them.

pub(crate) mod batch_rows;
pub(crate) mod codes;
pub(crate) mod ranks;
pub(crate) mod sample;
pub(crate) mod view;
