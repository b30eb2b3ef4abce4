//! Renumbering a tree, so that forests with differently ordered labels can pool.

use super::draft::Draft;
use super::{Node, Rule, Tree};
use crate::{Error, Result};

/// New numbers for a tree's columns, levels and classes.
#[derive(Debug)]
pub struct Recoding {
    /// The new position of each column.
    pub columns: Vec<usize>,
    /// For each column, the new code of each level code, starting with code 0.
    pub levels: Vec<Vec<usize>>,
    /// The new index of each class; `None` in regression.
    pub classes: Option<Vec<usize>>,
}

impl Recoding {
    /// The same tree under the new numbers.
    pub fn apply(&self, tree: Tree) -> Result<Vec<u8>> {
        let mut draft = Draft::default();
        draft.restart();
        for (index, mut node) in (0..).zip(tree.nodes()?) {
            self.rewrite(&mut node).ok_or(Error::Damaged)?;
            match node {
                Node::Leaf { value, draws } => draft.set_leaf(index, value, draws),
                Node::Split { column, rule, .. } => draft.set_split(index, column as u32, &rule),
            }
        }
        Ok(draft.encode())
    }

    fn rewrite(&self, node: &mut Node) -> Option<()> {
        match node {
            Node::Leaf { value, .. } => {
                if let Some(classes) = &self.classes {
                    *value = *classes.get(*value as usize)? as f64;
                }
            }
            Node::Split { column, rule, .. } => {
                if let Rule::Levels(codes) = rule {
                    for code in codes.iter_mut() {
                        *code = *self.levels.get(*column)?.get(*code as usize)? as u32;
                    }
                    codes.sort_unstable();
                }
                *column = *self.columns.get(*column)?;
            }
        }
        Some(())
    }
}
