//! Growing the trees of a forest.

use std::ops::Range;

use super::importance::{Importance, Term, TreeImportance};
use super::oob_impurity::oob_decreases;
use super::permutation::{Permuter, Scoring};
use super::sampling::{OutOfBag, Sampler};
use crate::frame::MISSING_INTEGER;
use crate::math::unit_of;
use crate::rng::{below, stream, Purpose};
use crate::simd::extremes;
use crate::tree::{
    Classes, Course, Criterion, Entropy, Gini, Grower, GrownTree, Limits, RankedFrame, RowBlock,
    Tree, Variance,
};
use crate::{Column, Control, Frame, Result};

/// The impurity of a classification node.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SplitRule {
    /// One minus the sum of squared class shares.
    Gini,
    /// Shannon entropy, in nats.
    Entropy,
}

/// What the trees predict.
#[derive(Debug, Clone, Copy)]
pub enum Response<'a> {
    /// A finite number a row.
    Numbers(&'a [f64]),
    /// A class a row.
    Classes {
        /// Zero-based classes.
        labels: &'a [f64],
        /// The weight of one row of each class.
        weights: &'a [f64],
        /// The impurity to reduce.
        rule: SplitRule,
    },
    /// The real rows (class 0) against as many made by resampling each column
    /// on its own (class 1), afresh for every tree.
    Synthetic {
        /// The impurity to reduce.
        rule: SplitRule,
    },
}

impl Response<'_> {
    /// A power of two that keeps squared errors in range.
    fn unit(self) -> f64 {
        let Self::Numbers(targets) = self else {
            return 1.0;
        };
        let (low, high) = extremes(targets);
        unit_of(high.max(-low))
    }

    fn classes(self) -> usize {
        match self {
            Self::Numbers(_) => 0,
            Self::Classes { weights, .. } => weights.len(),
            Self::Synthetic { .. } => 2,
        }
    }
}

/// Results that cost extra.
#[derive(Debug, Clone, Copy, Default)]
pub struct Extras {
    /// Permutations a tree for permutation importance; 0 for none.
    pub permutations: usize,
    /// Whether to keep permutation importance by row.
    pub local_importance: bool,
    /// Whether to measure the decrease in impurity out of bag.
    pub oob_impurity: bool,
    /// Whether to keep how often each tree drew each row.
    pub draw_counts: bool,
}

/// How to grow a forest.
#[derive(Debug)]
pub struct Settings {
    /// The indices of the trees to grow.
    pub trees: Range<usize>,
    /// Whether they are only a part of the forest, whose importance [`pool_importance`] sums up.
    pub is_part: bool,
    /// Each tree's streams derive from this and its index alone.
    pub seed: u64,
    /// Draws each tree's rows.
    pub sampler: Sampler,
    /// When a tree stops growing.
    pub limits: Limits,
    /// Results that cost extra.
    pub extras: Extras,
}

/// A grown forest.
#[derive(Debug)]
pub struct Forest {
    /// Each tree's bytes, for [`Tree::new`].
    pub trees: Vec<Vec<u8>>,
    /// Each tree's number of nodes.
    pub nodes: Vec<usize>,
    /// The bits for [`OutOfBag::new`].
    pub out_of_bag: Vec<u8>,
    /// Rows by trees, column-major, if asked for.
    pub draw_counts: Vec<i32>,
    /// The importance of each column.
    pub importance: Importance,
    /// Its terms instead, for a part of a forest.
    pub terms: Vec<Term>,
    /// Whether any predictor had a missing value.
    pub has_missing: bool,
}

/// Grows a forest on a frame with at least one row and one column.
pub fn fit(
    frame: &Frame,
    response: Response,
    settings: &Settings,
    control: &Control,
) -> Result<Forest> {
    let synthetic_labels: Vec<f64>;
    let (targets, weights, rule) = match response {
        Response::Numbers(targets) => (targets, &[][..], None),
        Response::Classes { labels, weights, rule } => (labels, weights, Some(rule)),
        Response::Synthetic { rule } => {
            synthetic_labels =
                (0..2 * frame.rows()).map(|row| f64::from(row >= frame.rows())).collect();
            (&synthetic_labels[..], &[1.0, 1.0][..], Some(rule))
        }
    };
    let unit = response.unit();
    let job = Job {
        frame,
        scoring: Scoring { targets, classes: weights.len(), per_unit: unit.recip() },
        synthetic: matches!(response, Response::Synthetic { .. }),
        settings,
        control,
    };
    match (rule, weights) {
        (None, _) => job.run(|| Variance::regression(unit)),
        (Some(SplitRule::Gini), &[first, second]) => {
            job.run(|| Variance::two_classes([first, second]))
        }
        (Some(SplitRule::Gini), _) => job.run(|| Classes::<Gini>::new(weights)),
        (Some(SplitRule::Entropy), _) => job.run(|| Classes::<Entropy>::new(weights)),
    }
}

/// The importance that [`fit`] would give, from the terms of the forest's parts in order.
pub fn pool_importance(
    frame: &Frame,
    response: Response,
    settings: &Settings,
    parts: &[&[Term]],
) -> Importance {
    let mut importance = Importance::new(frame, response.classes(), settings.extras);
    parts.iter().for_each(|terms| importance.add(terms.iter().copied()));
    importance.finish(settings.trees.len(), response.unit());
    importance
}

struct Job<'a> {
    frame: &'a Frame<'a>,
    scoring: Scoring<'a>,
    synthetic: bool,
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
    fn new(frame: &'a Frame<'a>, extras: Extras, control: &Control) -> Result<Self> {
        let ranked = RankedFrame::new(frame, control)?;
        let descends = extras.permutations > 0 || extras.oob_impurity;
        let by_row = descends.then(|| RowBlock::of(frame, control)).transpose()?;
        Ok(Self { columns: ranked.varying_columns(), ranked, by_row })
    }
}

struct Member {
    tree: GrownTree,
    out_of_bag: Vec<u8>,
    draw_counts: Vec<i32>,
    importance: TreeImportance,
}

impl Job<'_> {
    fn run<C: Criterion>(&self, criterion: impl Fn() -> C + Sync) -> Result<Forest> {
        let Settings { ref trees, is_part, limits, extras, .. } = *self.settings;
        self.control.announce(trees.len());
        let prepared = Prepared::new(self.frame, extras, self.control)?;
        let mut forest = Forest {
            trees: Vec::new(),
            nodes: Vec::new(),
            out_of_bag: Vec::new(),
            draw_counts: Vec::new(),
            importance: Importance::new(self.frame, self.scoring.classes, extras),
            terms: Vec::new(),
            has_missing: prepared.ranked.has_missing(),
        };
        self.control.fold(
            trees.clone(),
            || (Grower::new(criterion(), limits), Permuter::default()),
            |(grower, permuter), index| {
                if !self.synthetic {
                    return self.grow(index, &prepared, grower, permuter);
                }
                let doubled = Doubled::new(self.frame, self.settings.seed, index);
                let frame = doubled.frame(self.frame)?;
                self.grow(index, &Prepared::new(&frame, extras, self.control)?, grower, permuter)
            },
            |member| {
                let terms = member.importance.terms(self.scoring.classes + 1);
                if is_part {
                    forest.terms.extend(terms)
                } else {
                    forest.importance.add(terms)
                }
                forest.nodes.push(member.tree.nodes);
                forest.trees.push(member.tree.bytes);
                forest.out_of_bag.extend(member.out_of_bag);
                forest.draw_counts.extend(member.draw_counts);
                self.control.advance(1);
            },
        )?;
        forest.importance.finish(trees.len(), self.scoring.per_unit.recip());
        Ok(forest)
    }

    fn grow(
        &self,
        index: usize,
        data: &Prepared,
        grower: &mut Grower<impl Criterion>,
        permuter: &mut Permuter,
    ) -> Result<Member> {
        let Settings { seed, extras, ref sampler, .. } = *self.settings;
        let counts = sampler.draw(&mut stream(seed, Purpose::Sample, index));
        let mut rng = stream(seed, Purpose::Grow, index);
        let mut tree = grower.grow(
            &data.ranked,
            &data.columns,
            self.scoring.targets,
            &counts,
            &mut rng,
            self.control,
        )?;

        let mut importance = TreeImportance {
            decreases: std::mem::take(&mut tree.decreases),
            ..TreeImportance::default()
        };
        if let Some(block) = &data.by_row {
            let course = Course::new(Tree::new(&tree.bytes), block.form, self.frame.width());
            if extras.permutations > 0 {
                let mut rng = stream(seed, Purpose::Permute, index);
                importance.permuted =
                    permuter.measure(&course, block, &self.scoring, &counts, extras, &mut rng)?;
            }
            if extras.oob_impurity {
                importance.oob_decreases = oob_decreases(&course, block, &self.scoring, &counts)?;
            }
        }
        let real = &counts[..self.frame.rows()];
        let draw_counts = if extras.draw_counts {
            real.iter().map(|&count| count as i32).collect()
        } else {
            Vec::new()
        };
        Ok(Member { tree, out_of_bag: OutOfBag::pack(real), draw_counts, importance })
    }
}

/// Each column, followed by a resample of itself.
struct Doubled {
    numbers: Vec<Vec<f64>>,
    codes: Vec<Vec<i32>>,
}

impl Doubled {
    fn new(frame: &Frame, seed: u64, index: usize) -> Self {
        let mut rng = stream(seed, Purpose::Synthesize, index);
        let mut doubled = Self { numbers: Vec::new(), codes: Vec::new() };
        for column in frame.columns() {
            let mut values = column.to_real().into_owned();
            for _ in 0..frame.rows() {
                values.push(values[below(&mut rng, frame.rows())]);
            }
            let code = |value: &f64| if value.is_nan() { MISSING_INTEGER } else { *value as i32 };
            let is_factor = matches!(column, Column::Factor { .. });
            doubled.codes.push(if is_factor {
                values.iter().map(code).collect()
            } else {
                Vec::new()
            });
            doubled.numbers.push(values);
        }
        doubled
    }

    fn frame(&self, original: &Frame) -> Result<Frame<'_>> {
        let columns = original.columns().iter().enumerate().map(|(index, column)| match *column {
            Column::Factor { levels, .. } => Column::Factor { codes: &self.codes[index], levels },
            _ => Column::Real(&self.numbers[index]),
        });
        Frame::new(columns.collect(), 2 * original.rows())
    }
}
