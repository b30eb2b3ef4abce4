//! Entry points that read and renumber stored trees.

use extendr_api::prelude::*;
use smelt_core::frame::MISSING;
use smelt_core::tree::{node_means, Node, Recoding, Rule, Tree};

use crate::failure::reply;
use crate::input::Input;
use crate::job::run;
use crate::output::{gather, positions, raw_list, vector_of};

// One element a node, but for the `levels` of those splits that have any, and the leaves' `entries`.
// Positions count from 1, and are 0 in a leaf.
#[extendr]
fn rust_tree_table(tree: Robj) -> Robj {
    reply(|| {
        let tree = Tree::new(Input::of(&tree).slice()?);
        let (nodes, entries) = (tree.nodes()?, tree.all_entries()?);
        let places = gather(&nodes, |node| match *node {
            Node::Leaf { .. } => (0, 0),
            Node::Split { column, left, .. } => (column as i32 + 1, left as i32 + 1),
        });
        let thresholds = gather(&nodes, |node| match *node {
            Node::Split { rule: Rule::Threshold { value, missing_right }, .. } => {
                (value, missing_right)
            }
            _ => (MISSING, false),
        });
        let levels = nodes.iter().filter_map(|node| match node {
            Node::Split { rule: Rule::Levels(codes), .. } => {
                Some(Ok(gather(codes, |&code| code as i32)))
            }
            &Node::Split { rule: Rule::Encoded { table, threshold }, .. } => {
                Some(tree.table(table).map(|(_, keys)| {
                    (0..)
                        .zip(keys)
                        .filter(|&(_, key)| key <= threshold)
                        .map(|(code, _)| code)
                        .collect()
                }))
            }
            _ => None,
        });
        Ok(list!(
            column = vector_of(&gather(&places, |place| place.0))?,
            left = vector_of(&gather(&places, |place| place.1))?,
            threshold = vector_of(&gather(&thresholds, |threshold| threshold.0))?,
            missing_right = gather(&thresholds, |threshold| threshold.1),
            value = vector_of(&node_means(&nodes))?,
            in_bag = vector_of(&tree.covers()?)?,
            has_entries = !entries.is_empty(),
            entries = list!(
                node = vector_of(&gather(&entries, |entry| entry.0 as i32 + 1))?,
                index = vector_of(&gather(&entries, |entry| entry.1 as i32 + 1))?,
                value = vector_of(&gather(&entries, |entry| entry.2))?
            ),
            levels = levels.collect::<smelt_core::Result<List>>()?
        ))
    })
}

#[extendr]
fn rust_recode(stored: Robj, recoding: Robj, job: Robj) -> Robj {
    reply(|| {
        let (trees, recoding) = (Input::of(&stored).trees()?, Input::of(&recoding));
        let recoding = Recoding {
            columns: recoding.field("columns")?.indices()?,
            levels: recoding
                .field("levels")?
                .each(|codes| Ok(gather(&codes.numbers()?, |&code| code as usize)))?,
            classes: recoding.field("classes")?.optional(Input::indices)?,
            entries: recoding.field("entries")?.optional(Input::indices)?,
            entry_weights: recoding.field("entry_weights")?.optional(Input::numbers)?,
        };
        let recoded = run(&job, &[trees.len(), 1000], |control| {
            control.map(&trees, |&tree| recoding.apply(tree))
        })?;
        raw_list(recoded, &job)
    })
}

#[extendr]
fn rust_split_columns(tree: Robj) -> Robj {
    reply(|| vector_of(&positions(&Tree::new(Input::of(&tree).slice()?).split_columns()?)))
}

extendr_module! {
    mod trees;
    fn rust_split_columns;
    fn rust_tree_table;
    fn rust_recode;
}
