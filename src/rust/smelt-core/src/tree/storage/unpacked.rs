//! A whole tree, read at once.

use std::borrow::Cow;

use super::node::{Packed, Rule};
use super::stored::Tree;
use crate::simd::vectorized;
use crate::{memory, Error, Result};

/// A node, unpacked.
#[derive(Debug, Clone, PartialEq)]
pub enum Node {
    /// The end of a path.
    Leaf {
        /// The mean, the zero-based majority class, or the risk.
        value: f64,
        /// In-bag rows, counting duplicates.
        in_bag: u32,
    },
    /// A split node.
    Split {
        /// The zero-based column that is tested.
        column: usize,
        /// Which rows go left.
        rule: Rule,
        /// The index of the left child; the right one follows it.
        left: usize,
    },
}

/// A tree whose nodes have each been read once, for many rows that go down it one by one.
#[derive(Debug)]
pub(crate) struct UnpackedTree<'a> {
    tree: Tree<'a>,
    pub(crate) nodes: Vec<Packed>,
}

impl UnpackedTree<'_> {
    /// The prediction for one row, whose values `value_of` gives by column.
    pub(crate) fn predict(&self, value_of: impl Fn(usize) -> Option<f64>) -> Result<f64> {
        Ok(self.nodes[self.leaf(value_of)? as usize].value())
    }

    /// The index of one row's leaf.
    pub(crate) fn leaf(&self, value_of: impl Fn(usize) -> Option<f64>) -> Result<u32> {
        let mut index = 0;
        loop {
            let node = self.nodes[index as usize];
            if node.is_leaf() {
                return Ok(index);
            }
            let value = value_of(node.column()).ok_or(Error::Damaged)?;
            index += node.step(self.tree.goes_right(node, value));
        }
    }
}

impl<'a> Tree<'a> {
    /// It fails unless the nodes form a tree.
    pub(crate) fn unpack(self) -> Result<UnpackedTree<'a>> {
        let mut nodes = memory::filled(Packed::TRAP, self.capacity())?;
        vectorized!({
            self.each_leaf(|number, index| {
                nodes[index as usize] = self.coded_leaf(self.leaf_code(number));
            });
            self.each_split(
                #[inline(always)]
                |number, index| {
                    nodes[index as usize] = self.split(number, index);
                    Ok(())
                },
            )
        })?;
        Ok(UnpackedTree { tree: self, nodes })
    }

    /// Every node as a plain value.
    pub fn nodes(self) -> Result<Vec<Node>> {
        let (nodes, covers) = (self.unpack()?.nodes, self.covers()?);
        let describe = |(index, node): (usize, Packed)| {
            if node.is_leaf() {
                Node::Leaf { value: node.value(), in_bag: covers[index] as u32 }
            } else {
                let left = index + node.step(false) as usize;
                Node::Split { column: node.column(), rule: self.rule(node), left }
            }
        };
        Ok(nodes.into_iter().enumerate().map(describe).collect())
    }

    /// The ascending codes of the levels that one of its rules sends left. A threshold has none.
    pub fn left_codes(self, rule: &Rule) -> Result<Cow<'_, [u32]>> {
        Ok(match *rule {
            Rule::Threshold { .. } => Cow::Borrowed(&[]),
            Rule::Levels(ref codes) => Cow::Borrowed(codes),
            Rule::Encoded { table, threshold } => {
                let keys = (0..).zip(self.table(table)?.1);
                keys.filter(|&(_, key)| key <= threshold).map(|(code, _)| code).collect()
            }
        })
    }

    /// The entries of every leaf, each after the index of its node.
    pub fn all_entries(self) -> Result<Vec<(usize, usize, f64)>> {
        let mut all = Vec::new();
        for node in 0..self.node_count()? {
            let entries = self.entries(self.node(node as u32)?);
            memory::reserve_more(&mut all, entries.len())?;
            all.extend(entries.map(|(index, value)| (node, index as usize, value)));
        }
        Ok(all)
    }
}

/// Each leaf's value, and for each split the mean of the in-bag rows below it.
pub fn node_means(nodes: &[Node]) -> Vec<f64> {
    let (mut means, mut sizes) = (vec![0.0; nodes.len()], vec![0.0; nodes.len()]);
    for (index, node) in nodes.iter().enumerate().rev() {
        (means[index], sizes[index]) = match *node {
            Node::Leaf { value, in_bag } => (value, f64::from(in_bag)),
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
