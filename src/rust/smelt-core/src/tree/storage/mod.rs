//! The bytes of a tree.

pub(crate) mod draft;
pub(crate) mod node;
pub(crate) mod recode;
