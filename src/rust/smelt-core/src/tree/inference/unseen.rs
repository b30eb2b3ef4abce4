//! Values that training never saw, which go down both sides of a split.

use crate::tree::storage::node::Tree;
use crate::{Error, Result};

/// What training saw of one column.
#[derive(Debug, Clone, Copy)]
pub struct Seen {
    /// Whether it had a missing value.
    pub has_missing: bool,
    /// Its greatest level code; infinite for numbers.
    pub max_code: f64,
}

impl Seen {
    /// Whether no split has learned where `value` goes.
    #[inline]
    pub(crate) fn lacks(self, value: f64) -> bool {
        (value.is_nan() & !self.has_missing) | (value > self.max_code)
    }
}

/// A leaf that a row reaches, with a share of its weight.
#[derive(Debug, Clone, Copy)]
pub(crate) struct LeafShare {
    pub(crate) leaf: u32,
    pub(crate) weight: f64,
}

/// Fills `reached` with the leaves of a row with these `values`. An unseen value divides the row's
/// weight between the children by their `covers`.
pub(crate) fn reach_leaves(
    tree: Tree,
    covers: &[f64],
    seen: &[Seen],
    values: &[f64],
    reached: &mut Vec<LeafShare>,
) -> Result<()> {
    let mut next = 0;
    reached.clear();
    reached.push(LeafShare { leaf: 0, weight: 1.0 });
    while let Some(&LeafShare { leaf: index, weight }) = reached.get(next) {
        let node = tree.node(index)?;
        if node.is_leaf() {
            next += 1;
            continue;
        }
        let (value, seen) =
            values.get(node.column()).zip(seen.get(node.column())).ok_or(Error::Damaged)?;
        if seen.lacks(*value) {
            let [left, right] = [false, true].map(|right| {
                let leaf = index + node.step(right);
                LeafShare { leaf, weight: weight * covers[leaf as usize] / covers[index as usize] }
            });
            reached[next] = left;
            reached.push(right);
        } else {
            reached[next].leaf = index + node.step(tree.goes_right(node, *value));
        }
    }
    Ok(())
}
