//! One step of a row down a tree, for each form that the row may have.

use std::hint::select_unpredictable;

use super::node::{Packed, Tree};
use super::rows::{prefetch_row, rough, Form, RowBlock};
use crate::{Error, Result};

/// A tree and a block of rows. A row is named by its `start` among the block's cells.
pub(crate) trait Route: Copy {
    type Fork: Copy;

    /// Where a row starts. Also begins to load it.
    fn start(self, row: u32) -> usize;

    fn fork(self, index: u32) -> Result<Self::Fork>;

    fn is_leaf(fork: Self::Fork) -> bool;

    /// The tested column; 0 in a leaf.
    fn column(fork: Self::Fork) -> usize;

    /// Where a row goes from the node at `index`. A leaf leads to itself.
    fn next(self, index: u32, fork: Self::Fork, start: usize) -> Result<u32>;
}

/// Reads the stored nodes, and exact values.
#[derive(Clone, Copy)]
pub(crate) struct Exact<'a> {
    tree: Tree<'a>,
    values: &'a [f64],
    width: usize,
}

impl Route for Exact<'_> {
    type Fork = Packed;

    #[inline(always)]
    fn start(self, row: u32) -> usize {
        prefetch_row(self.values, row as usize * self.width, self.width);
        row as usize * self.width
    }

    #[inline(always)]
    fn fork(self, index: u32) -> Result<Packed> {
        self.tree.node(index)
    }

    #[inline(always)]
    fn is_leaf(fork: Packed) -> bool {
        fork.is_leaf()
    }

    #[inline(always)]
    fn column(fork: Packed) -> usize {
        fork.column()
    }

    #[inline(always)]
    fn next(self, index: u32, fork: Packed, start: usize) -> Result<u32> {
        let value = *self.values.get(start + fork.column()).ok_or(Error::Damaged)?;
        let child = index.wrapping_add(fork.step(self.tree.goes_right(fork, value)));
        self.tree.prefetch(child);
        Ok(select_unpredictable(fork.is_leaf(), index, child))
    }
}

/// A node with a rough threshold. A leaf is its own left child, and no key exceeds its own.
#[derive(Debug, Clone, Copy)]
pub(crate) struct RoughFork {
    key: u32,
    column: u32,
    left: u32,
}

/// Compares rough keys, and turns to exact values only where those are equal.
#[derive(Clone, Copy)]
pub(crate) struct Rough<'a> {
    forks: &'a [RoughFork],
    keys: &'a [u32],
    tree: &'a Tree<'a>,
    block: &'a RowBlock<'a>,
}

#[cold]
#[inline(never)]
fn settle_tie(tree: &Tree, block: &RowBlock, index: u32, start: usize) -> bool {
    let row = block.first + start / block.frame.width();
    let goes_right = |node: Packed| {
        Some(tree.goes_right(node, block.frame.columns().get(node.column())?.get(row)))
    };
    tree.node(index).ok().and_then(goes_right).unwrap_or(false)
}

impl Route for Rough<'_> {
    type Fork = RoughFork;

    #[inline(always)]
    fn start(self, row: u32) -> usize {
        let width = self.block.frame.width();
        prefetch_row(self.keys, row as usize * width, width);
        row as usize * width
    }

    #[inline(always)]
    fn fork(self, index: u32) -> Result<RoughFork> {
        self.forks.get(index as usize).copied().ok_or(Error::Damaged)
    }

    #[inline(always)]
    fn is_leaf(fork: RoughFork) -> bool {
        fork.key == u32::MAX
    }

    #[inline(always)]
    fn column(fork: RoughFork) -> usize {
        fork.column as usize
    }

    #[inline(always)]
    fn next(self, index: u32, fork: RoughFork, start: usize) -> Result<u32> {
        let key = *self.keys.get(start + fork.column as usize).ok_or(Error::Damaged)?;
        if key == fork.key {
            let right = settle_tie(self.tree, self.block, index, start);
            return Ok(fork.left.wrapping_add(u32::from(right)));
        }
        Ok(fork.left.wrapping_add(u32::from(key > fork.key)))
    }
}

/// A tree, made ready for rows of one [`Form`].
#[derive(Debug)]
pub(crate) struct Course<'a> {
    pub(crate) tree: Tree<'a>,
    forks: Vec<RoughFork>,
}

impl<'a> Course<'a> {
    pub(crate) fn new(tree: Tree<'a>, form: Form) -> Self {
        let nodes = if form == Form::Rough { tree.capacity() as u32 } else { 0 };
        let fork = |index| {
            let node = tree.node(index).expect("the index is within the capacity");
            RoughFork {
                key: select_unpredictable(node.is_leaf(), u32::MAX, rough(node.value())),
                column: node.column() as u32,
                left: index.wrapping_add(node.step(false) * u32::from(!node.is_leaf())),
            }
        };
        Self { tree, forks: (0..nodes).map(fork).collect() }
    }

    pub(crate) fn exact(&'a self, block: &'a RowBlock) -> Exact<'a> {
        Exact { tree: self.tree, values: &block.values, width: block.frame.width() }
    }

    pub(crate) fn rough(&'a self, block: &'a RowBlock) -> Rough<'a> {
        Rough { forks: &self.forks, keys: &block.keys, tree: &self.tree, block }
    }
}

/// Runs `$body` with `$route` as the [`Route`] of a course and a block, compiled for each form.
macro_rules! with_route {
    ($course:expr, $block:expr, |$route:ident| $body:expr) => {
        match $block.form {
            $crate::tree::Form::Exact => {
                let $route = $course.exact($block);
                $body
            }
            $crate::tree::Form::Rough => {
                let $route = $course.rough($block);
                $body
            }
        }
    };
}
pub(crate) use with_route;
