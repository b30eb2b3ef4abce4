//! The bytes of a tree.

pub(crate) mod builder;
pub(crate) mod node;
pub(crate) mod recode;
pub(crate) mod survival_leaf;
pub(crate) mod unpacked;
