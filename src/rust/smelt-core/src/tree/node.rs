//! The stored form of a tree.
//!
//! A tree is one run of bytes: its nodes in breadth-first order, then the level
//! lists of its widest factor splits. A node is 16 little-endian bytes:
//!
//! | bytes  | leaf         | split                                             |
//! |--------|--------------|---------------------------------------------------|
//! | 0..8   | prediction   | threshold, level mask, or a list's place and size |
//! | 8..12  | the leaf bit | column, and flags in the top four bits            |
//! | 12..16 | in-bag draws | distance to the left child; the right one follows |
//!
//! Every read is checked and no path may outnumber the nodes, so damaged
//! bytes can neither loop nor read out of bounds.

use std::hint::select_unpredictable;

use crate::memory::prefetch;
use crate::{Error, Result};

pub(super) const NODE_BYTES: usize = 16;
const LEAF: u32 = 1 << 31;
const LEVEL_LIST: u32 = 1 << 30;
const LEVEL_MASK: u32 = 1 << 29;
const MISSING_RIGHT: u32 = 1 << 28;
const COLUMN: u32 = MISSING_RIGHT - 1;

/// Which rows a split sends left.
#[derive(Debug, Clone, PartialEq)]
pub enum Rule {
    /// Values up to the threshold.
    Threshold {
        /// The greatest value that goes left.
        value: f64,
        /// Whether missing values go right.
        missing_right: bool,
    },
    /// These ascending level codes, where 0 is the missing value. The right
    /// child is the larger, and takes every level that the node never saw.
    Levels(Vec<u32>),
}

/// A node, unpacked.
#[derive(Debug, Clone, PartialEq)]
pub enum Node {
    /// The end of a path.
    Leaf {
        /// The mean, or the zero-based class.
        value: f64,
        /// In-bag rows, counting duplicates.
        draws: u32,
    },
    /// A fork.
    Split {
        /// The zero-based column that is tested.
        column: usize,
        /// Which rows go left.
        rule: Rule,
        /// The index of the left child; the right one follows it.
        left: usize,
    },
}

/// A node as stored.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Packed {
    payload: u64,
    test: u32,
    step: u32,
}

impl Packed {
    /// A split that sends every row back to itself.
    pub(crate) const TRAP: Self = Self { payload: f64::INFINITY.to_bits(), test: 0, step: 0 };

    #[inline]
    pub(super) fn leaf(value: f64, draws: u32) -> Self {
        Self { payload: value.to_bits(), test: LEAF, step: draws }
    }

    /// A rule with too many levels for a mask is added to `lists`.
    #[inline]
    pub(super) fn split(column: u32, rule: &Rule, step: u32, lists: &mut Vec<u8>) -> Self {
        let (payload, flags) = match rule {
            Rule::Threshold { value, missing_right } => {
                (value.to_bits(), u32::from(*missing_right) * MISSING_RIGHT)
            }
            Rule::Levels(codes) if codes.iter().all(|&code| code < u64::BITS) => {
                (codes.iter().fold(0, |mask, code| mask | 1 << code), LEVEL_MASK)
            }
            Rule::Levels(codes) => {
                let start = lists.len() as u64 / 4;
                lists.extend(codes.iter().flat_map(|code| code.to_le_bytes()));
                (start << 32 | codes.len() as u64, LEVEL_LIST)
            }
        };
        Self { payload, test: column | flags, step }
    }

    pub(super) fn set_threshold(&mut self, value: f64) {
        self.payload = value.to_bits();
    }

    /// Its bytes in a tree of so many `nodes`, where a split's left child lies `step` ahead.
    #[inline]
    pub(super) fn stored(self, step: u32, nodes: usize) -> [u8; NODE_BYTES] {
        let words_before_lists =
            u64::from(self.test & LEVEL_LIST != 0) * (nodes * NODE_BYTES / 4) as u64;
        let payload = self.payload + (words_before_lists << 32);
        let step = select_unpredictable(self.is_leaf(), self.step, step);
        (u128::from(payload) | u128::from(self.test) << 64 | u128::from(step) << 96).to_le_bytes()
    }

    #[inline(always)]
    pub(crate) fn is_leaf(self) -> bool {
        self.test & LEAF != 0
    }

    /// The tested column; 0 in a leaf.
    #[inline(always)]
    pub(crate) fn column(self) -> usize {
        (self.test & COLUMN) as usize
    }

    /// A leaf's prediction.
    #[inline(always)]
    pub(crate) fn value(self) -> f64 {
        f64::from_bits(self.payload)
    }

    /// How far ahead the chosen child lies. Meaningless in a leaf.
    #[inline(always)]
    pub(crate) fn step(self, right: bool) -> u32 {
        self.step.wrapping_add(u32::from(right))
    }
}

/// A borrowed tree.
#[derive(Debug, Clone, Copy)]
pub struct Tree<'a> {
    bytes: &'a [u8],
}

impl<'a> Tree<'a> {
    /// Reads a tree in place. Damage shows when a node is visited.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes }
    }

    /// Unpacks every node.
    pub fn nodes(self) -> Result<Vec<Node>> {
        let mut nodes = Vec::with_capacity(self.capacity());
        let mut known = 1;
        while nodes.len() < known {
            let node = self.node(nodes.len() as u32)?;
            if node.is_leaf() {
                nodes.push(Node::Leaf { value: node.value(), draws: node.step });
                continue;
            }
            if nodes.len() + node.step as usize != known {
                return Err(Error::Damaged);
            }
            nodes.push(Node::Split { column: node.column(), rule: self.rule(node)?, left: known });
            known += 2;
        }
        Ok(nodes)
    }

    /// An upper bound on the number of nodes.
    pub(crate) fn capacity(self) -> usize {
        self.bytes.len() / NODE_BYTES
    }

    #[inline(always)]
    pub(crate) fn node(self, index: u32) -> Result<Packed> {
        let (nodes, _) = self.bytes.as_chunks::<NODE_BYTES>();
        let bytes = nodes.get(index as usize).ok_or(Error::Damaged)?;
        let (halves, quarters) = (bytes.as_chunks::<8>().0, bytes.as_chunks::<4>().0);
        Ok(Packed {
            payload: u64::from_le_bytes(halves[0]),
            test: u32::from_le_bytes(quarters[2]),
            step: u32::from_le_bytes(quarters[3]),
        })
    }

    #[inline(always)]
    pub(crate) fn prefetch(self, index: u32) {
        prefetch(self.bytes, index as usize * NODE_BYTES);
    }

    /// Whether `value` goes right.
    #[inline(always)]
    pub(crate) fn goes_right(self, node: Packed, value: f64) -> bool {
        let above = value > node.value();
        // The cast turns a missing value into code 0.
        let code = value as u32;
        if node.test & LEVEL_LIST != 0 {
            let list = self.list(node).unwrap_or_default();
            return list.binary_search_by_key(&code, |&word| u32::from_le_bytes(word)).is_err();
        }
        select_unpredictable(
            node.test & LEVEL_MASK != 0,
            (code >= u64::BITS) | (node.payload.wrapping_shr(code) & 1 == 0),
            above | (value.is_nan() & (node.test & MISSING_RIGHT != 0)),
        )
    }

    /// The prediction for one row, whose values `value_of` gives by column.
    pub(crate) fn predict(self, value_of: impl Fn(usize) -> Option<f64>) -> Result<f64> {
        Ok(self.node(self.leaf(value_of)?)?.value())
    }

    /// The index of one row's leaf.
    pub(crate) fn leaf(self, value_of: impl Fn(usize) -> Option<f64>) -> Result<u32> {
        let mut index = 0;
        for _ in 0..self.capacity() {
            let node = self.node(index)?;
            if node.is_leaf() {
                return Ok(index);
            }
            let value = value_of(node.column()).ok_or(Error::Damaged)?;
            index = index.wrapping_add(node.step(self.goes_right(node, value)));
        }
        Err(Error::Damaged)
    }

    fn list(self, node: Packed) -> Option<&'a [[u8; 4]]> {
        let (start, len) = ((node.payload >> 32) as usize, node.payload as u32 as usize);
        self.bytes.as_chunks::<4>().0.get(start..)?.get(..len)
    }

    fn rule(self, node: Packed) -> Result<Rule> {
        Ok(if node.test & LEVEL_LIST != 0 {
            let list = self.list(node).ok_or(Error::Damaged)?;
            Rule::Levels(list.iter().map(|&word| u32::from_le_bytes(word)).collect())
        } else if node.test & LEVEL_MASK != 0 {
            Rule::Levels((0..u64::BITS).filter(|code| node.payload >> code & 1 == 1).collect())
        } else {
            Rule::Threshold { value: node.value(), missing_right: node.test & MISSING_RIGHT != 0 }
        })
    }
}

/// Each leaf's value, and for each split the mean of the draws below it.
pub fn node_means(nodes: &[Node]) -> Vec<f64> {
    let (mut means, mut sizes) = (vec![0.0; nodes.len()], vec![0.0; nodes.len()]);
    for (index, node) in nodes.iter().enumerate().rev() {
        (means[index], sizes[index]) = match *node {
            Node::Leaf { value, draws } => (value, f64::from(draws)),
            Node::Split { left, .. } => {
                let size = sizes[left] + sizes[left + 1];
                (
                    means[left] * (sizes[left] / size) + means[left + 1] * (sizes[left + 1] / size),
                    size,
                )
            }
        };
    }
    means
}
