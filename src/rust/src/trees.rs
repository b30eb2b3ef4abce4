//! Entry points that read and renumber stored trees.

use extendr_api::prelude::*;
use smelt_core::frame::MISSING;
use smelt_core::tree::{node_means, Node, Recoding, Rule, Tree};

use crate::failure::reply;
use crate::input::Input;
use crate::job::run;
use crate::output::{gather, raw_list};

// One entry a node. Positions count from 1, and are 0 in a leaf.
#[extendr]
fn rust_tree_table(tree: Robj) -> Robj {
    reply(|| {
        let nodes = Tree::new(Input::of(&tree).slice()?).nodes()?;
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
                Some(gather(codes, |&code| code as i32))
            }
            _ => None,
        });
        Ok(list!(
            column = gather(&places, |place| place.0),
            left = gather(&places, |place| place.1),
            threshold = gather(&thresholds, |threshold| threshold.0),
            missing_right = gather(&thresholds, |threshold| threshold.1),
            value = node_means(&nodes),
            levels = levels.collect::<List>()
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
        };
        let recoded = run(&job, &[trees.len(), 1000], |control| {
            control.map(&trees, |&tree| recoding.apply(tree))
        })?;
        raw_list(recoded, &job)
    })
}

extendr_module! {
    mod trees;
    fn rust_tree_table;
    fn rust_recode;
}
