//! A whole tree as plain values, for reading rather than for predicting.

use super::node::{Rule, Tree};
use crate::{memory, Result};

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

impl Tree<'_> {
    /// Unpacks every node.
    pub fn nodes(self) -> Result<Vec<Node>> {
        let unpack = |index: usize| {
            let node = self.node(index as u32)?;
            Ok(if node.is_leaf() {
                Node::Leaf { value: node.value(), in_bag: node.in_bag_count() }
            } else {
                let left = index + node.step(false) as usize;
                Node::Split { column: node.column(), rule: self.rule(node)?, left }
            })
        };
        (0..self.node_count()?).map(unpack).collect()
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
