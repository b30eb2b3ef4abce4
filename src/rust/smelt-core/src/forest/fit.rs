//! Growing the trees of a forest.

use super::importance::{by_column, Contribution, Importance, TreeImportance};
use super::kind::{Kind, Response};
use super::oob_impurity::oob_decreases;
use super::permutation::Permuter;
use super::sampling::OutOfBag;
use super::settings::{Extras, Settings};
use crate::rng::{stream, Purpose};
use crate::tree::{CompiledForest, Form, Grow, GrownTree, RankedFrame, RowBlock, Seen, Tree};
use crate::{memory, Control, Frame, Result};

/// A grown forest.
#[derive(Debug)]
pub struct Forest {
    /// Each tree's bytes, for [`Tree::new`].
    pub trees: Vec<Vec<u8>>,
    /// Each tree's number of nodes.
    pub nodes: Vec<usize>,
    /// The bits for [`OutOfBag::new`].
    pub out_of_bag: Vec<u8>,
    /// The in-bag counts, rows by trees and column-major, if asked for.
    pub in_bag: Vec<i32>,
    /// The importance of each column.
    pub importance: Importance,
    /// The contributions to it instead, for a part of a forest.
    pub contributions: Vec<Contribution>,
    /// What each column held.
    pub seen: Vec<Seen>,
}

/// Grows a forest on a frame with at least one row and one column.
pub fn fit(
    frame: &Frame,
    response: &Response,
    settings: &Settings,
    control: &Control,
) -> Result<Forest> {
    let Settings { ref trees, is_part, limits, extras, seed, .. } = *settings;
    let (kind, loss) = (&*response.0, response.0.scoring().loss);
    control.announce(trees.len());
    let ranked = match &settings.ranks {
        Some(ranks) => RankedFrame { frame, ranks: ranks.clone() },
        None => RankedFrame::new(frame, control)?,
    };
    let mut forest = Forest {
        trees: Vec::new(),
        nodes: Vec::new(),
        out_of_bag: memory::with_capacity(frame.rows().div_ceil(8) * trees.len())?,
        in_bag: memory::with_capacity(usize::from(extras.in_bag) * frame.rows() * trees.len())?,
        importance: Importance::new(frame, loss.classes(), extras)?,
        contributions: Vec::new(),
        seen: ranked.seen(),
    };
    let prepared = Prepared::new(ranked, extras, control)?;
    let job = Job { rows: frame.rows(), kind, settings, control };
    control.fold(
        trees.clone(),
        || Worker {
            grower: kind.grower(limits, &settings.directions),
            permuter: Permuter::default(),
            keys: Vec::new(),
        },
        |worker, index| {
            let Some(own) =
                kind.rows_for_tree(frame, &mut stream(seed, Purpose::Synthesize, index))?
            else {
                return job.grow(index, &prepared, worker);
            };
            let frame = Frame::new(
                own.iter().map(|column| column.borrow()).collect(),
                kind.scoring().targets.len(),
            )?;
            let prepared = Prepared::new(RankedFrame::new(&frame, control)?, extras, control)?;
            job.grow(index, &prepared, worker)
        },
        |member| {
            let contributions = member.importance.contributions(loss.classes() + 1);
            if is_part {
                forest.contributions.extend(contributions)
            } else {
                forest.importance.add(contributions)
            }
            forest.nodes.push(member.tree.nodes);
            forest.trees.push(member.tree.bytes);
            forest.out_of_bag.extend(member.out_of_bag);
            forest.in_bag.extend(member.in_bag);
            control.advance(1);
        },
    )?;
    forest.importance.finish(trees.len(), loss.unit());
    Ok(forest)
}

/// The importance that [`fit`] would give, from the contributions of the forest's parts in order.
pub fn pool_importance(
    frame: &Frame,
    response: &Response,
    settings: &Settings,
    parts: &[&[Contribution]],
) -> Result<Importance> {
    let loss = response.0.scoring().loss;
    let mut importance = Importance::new(frame, loss.classes(), settings.extras)?;
    parts.iter().for_each(|part| importance.add(part.iter().copied()));
    importance.finish(settings.trees.len(), loss.unit());
    Ok(importance)
}

struct Job<'a> {
    /// The real rows, which any synthetic ones follow.
    rows: usize,
    kind: &'a dyn Kind,
    settings: &'a Settings,
    control: &'a Control,
}

/// A frame in the forms that growing and importance read.
struct Prepared<'a> {
    ranked: RankedFrame<'a>,
    columns: Vec<u32>,
    by_row: Option<RowBlock<'a>>,
}

impl<'a> Prepared<'a> {
    fn new(ranked: RankedFrame<'a>, extras: Extras, control: &Control) -> Result<Self> {
        let descends = extras.permutations > 0 || extras.oob_impurity;
        let by_row =
            descends.then(|| RowBlock::of(ranked.frame, Form::Keys, control)).transpose()?;
        Ok(Self { columns: ranked.varying_columns(), ranked, by_row })
    }
}

/// One thread's buffers.
struct Worker<'a> {
    grower: Box<dyn Grow + 'a>,
    permuter: Permuter,
    /// Room for the rows under one tree's encodings.
    keys: Vec<u32>,
}

struct Member {
    tree: GrownTree,
    out_of_bag: Vec<u8>,
    in_bag: Vec<i32>,
    importance: TreeImportance,
}

impl Job<'_> {
    fn grow(&self, index: usize, data: &Prepared, worker: &mut Worker) -> Result<Member> {
        let Settings { seed, extras, ref sampler, .. } = *self.settings;
        let counts = sampler.draw(&mut stream(seed, Purpose::Sample, index));
        let (mut rng, scoring) = (stream(seed, Purpose::Grow, index), self.kind.scoring());
        let mut tree = worker.grower.grow(
            &data.ranked,
            &data.columns,
            scoring.targets,
            &counts,
            &mut rng,
            self.control,
        )?;

        let mut importance = TreeImportance {
            decreases: by_column(std::mem::take(&mut tree.decreases), data.ranked.columns().len()),
            ..TreeImportance::default()
        };
        if let Some(shared) = &data.by_row {
            let alone =
                CompiledForest::new(&[Tree::new(&tree.bytes)], &shared.layout, self.control)?;
            let compiled = alone.tree(0);
            let judged = sampler.judged_rows(&counts);
            let mut own = RowBlock::empty(shared.layout.clone());
            own.keys = std::mem::take(&mut worker.keys);
            if compiled.has_encodings() {
                let all = extras.oob_impurity.then(|| Vec::from_iter(0..counts.len() as u32));
                let rows = all.as_ref().unwrap_or(&judged);
                own.copy_keys(shared, rows)?;
                compiled.encode(&mut own, rows);
            }
            let block = if compiled.has_encodings() { &own } else { shared };
            if extras.oob_impurity {
                importance.oob_decreases =
                    oob_decreases(&compiled, block, scoring, &counts, &judged)?;
            }
            if extras.permutations > 0 {
                let mut rng = stream(seed, Purpose::Permute, index);
                importance.permuted =
                    worker.permuter.measure(&compiled, block, scoring, judged, extras, &mut rng)?;
            }
            worker.keys = own.keys;
        }
        let real = &counts[..self.rows];
        let in_bag =
            real.iter().take(usize::from(extras.in_bag) * self.rows).map(|&count| count as i32);
        Ok(Member { tree, out_of_bag: OutOfBag::pack(real), in_bag: in_bag.collect(), importance })
    }
}
