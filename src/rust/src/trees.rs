//! Entry points that read and renumber stored trees.

use extendr_api::prelude::*;
use smelt_core::forest::{from_hazard_leaves, OutOfBag, TrainingLeaves};
use smelt_core::frame::MISSING;
use smelt_core::tree::{from_wide_nodes, node_means, Node, Periods, Recoding, Rule, Tree};

use crate::failure::{reply, Outcome};
use crate::input::Input;
use crate::job::run;
use crate::output::{gather, positions, raw_list, vector_of};
use crate::pass::optional_field;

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

fn read_recoding(recoding: Input) -> Outcome<Recoding> {
    let optional = |name| optional_field(recoding, name);
    let periods = |count: Input| count.count().map(|count| Periods { event_times: count as u32 });
    Ok(Recoding {
        columns: recoding.field("columns")?.indices()?,
        levels: recoding
            .field("levels")?
            .each(|codes| Ok(gather(&codes.numbers()?, |&code| code as usize)))?,
        classes: optional("classes")?.map(Input::indices).transpose()?,
        entries: optional("entries")?.map(Input::indices).transpose()?,
        periods: optional("event_times")?.map(periods).transpose()?,
    })
}

#[extendr]
fn rust_recode(stored: Robj, recoding: Robj, job: Robj) -> Robj {
    reply(|| {
        let (trees, recoding) = (Input::of(&stored).trees()?, read_recoding(Input::of(&recoding))?);
        let recoded = run(&job, &[trees.len(), 1000], |control| {
            control.map(&trees, |&tree| recoding.apply(tree))
        })?;
        raw_list(recoded, &job)
    })
}

#[extendr]
fn rust_from_wide_nodes(stored: Robj, job: Robj) -> Robj {
    reply(|| {
        let trees: Vec<&[u8]> = Input::of(&stored).each(Input::slice)?;
        let converted = run(&job, &[trees.len(), 1000], |control| {
            control.map(&trees, |bytes| from_wide_nodes(bytes))
        })?;
        raw_list(converted, &job)
    })
}

#[extendr]
fn rust_from_hazard_leaves(
    stored: Robj,
    recoding: Robj,
    event_times: i32,
    training: Robj,
    job: Robj,
) -> Robj {
    reply(|| {
        let (trees, recoding) = (Input::of(&stored).trees()?, read_recoding(Input::of(&recoding))?);
        let periods = Periods { event_times: event_times as u32 };
        let training = Input::of(&training).optional(|rows| {
            let targets = rows.field("targets")?.slice()?;
            let bags =
                OutOfBag::new(rows.field("out_of_bag")?.slice()?, targets.len(), trees.len())?;
            Ok(TrainingLeaves { targets, leaves: rows.field("leaves")?.matrix()?, bags })
        })?;
        let converted = run(&job, &[trees.len(), 1000], |control| {
            from_hazard_leaves(&trees, &recoding, periods, training, control)
        })?;
        raw_list(converted, &job)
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
    fn rust_from_wide_nodes;
    fn rust_from_hazard_leaves;
}
