//! A column without missing values, with the views of it that measures share.

use std::borrow::Cow;
use std::sync::OnceLock;

use super::approximation::Shape;
use super::finding::{Defined, Note};
use crate::rank::Ranker;
use crate::simd::vectorized;
use crate::summary::Moments;
use crate::target::Scale;

/// Each row's category, from 0.
#[derive(Debug, Clone)]
pub(crate) struct Coded {
    pub(crate) codes: Vec<u32>,
    pub(crate) levels: usize,
}

/// Rows grouped by value. Groups are numbered in ascending order.
#[derive(Debug)]
pub(crate) struct Groups {
    pub(crate) coded: Coded,
    /// The rows, by group.
    pub(super) order: Vec<u32>,
    /// Where each group starts in `order`, and then its length.
    pub(super) starts: Vec<u32>,
}

impl Groups {
    fn of(values: &[f64]) -> Self {
        let mut ranker = Ranker::default();
        let levels = ranker.rank(values) as usize;
        let (order, mut codes) = (ranker.order().collect(), ranker.ranks);
        let mut starts = vec![0; levels + 1];
        for code in &mut codes {
            starts[*code as usize] += 1;
            *code -= 1;
        }
        for group in 0..levels {
            starts[group + 1] += starts[group];
        }
        Self { coded: Coded { codes, levels }, order, starts }
    }

    pub(crate) fn len(&self) -> usize {
        self.coded.levels
    }

    pub(super) fn shape(&self) -> Shape {
        Shape::of_groups(self.iter().map(|rows| rows.len() as f64), self.order.len() as f64)
    }

    /// The rows of each group.
    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = &[u32]> + Clone {
        self.starts.windows(2).map(|ends| &self.order[ends[0] as usize..ends[1] as usize])
    }
}

/// Views are made when first asked for, so a target's serve every complete column.
#[derive(Debug)]
pub(crate) struct Variable<'a> {
    pub(super) values: Cow<'a, [f64]>,
    pub(super) scale: Scale,
    groups: OnceLock<Groups>,
    standard: OnceLock<Defined<Vec<f64>>>,
    mid_ranks: OnceLock<Vec<f64>>,
    shape: OnceLock<Defined<Shape>>,
}

impl<'a> Variable<'a> {
    pub(crate) fn new(values: impl Into<Cow<'a, [f64]>>, scale: Scale) -> Self {
        let (groups, standard, mid_ranks, shape) = Default::default();
        Self { values: values.into(), scale, groups, standard, mid_ranks, shape }
    }

    pub(super) fn len(&self) -> usize {
        self.values.len()
    }

    /// The rows that hold a value, where a column has not yet been rid of the others.
    pub(super) fn known_rows(&self) -> Vec<u32> {
        (0..self.len() as u32).filter(|&row| !self.values[row as usize].is_nan()).collect()
    }

    /// The same variable on some of its rows.
    pub(super) fn select(&self, rows: &[u32]) -> Variable<'static> {
        Variable::new(Vec::from_iter(rows.iter().map(|&row| self.values[row as usize])), self.scale)
    }

    pub(super) fn is_constant(&self) -> bool {
        self.values.iter().all(|&value| value == self.values[0])
    }

    pub(super) fn is_binary(&self) -> bool {
        let mut others = self.values.iter().filter(|&&value| value != self.values[0]);
        others.next().is_none_or(|second| others.all(|value| value == second))
    }

    /// Two levels have an order whichever comes first.
    pub(super) fn has_order(&self) -> bool {
        self.scale != Scale::Nominal || self.is_binary()
    }

    pub(super) fn has_groups(&self) -> bool {
        self.scale != Scale::Interval || self.is_binary()
    }

    pub(crate) fn groups(&self) -> &Groups {
        self.groups.get_or_init(|| Groups::of(&self.values))
    }

    /// The groups' numbers alone, which for levels take no sorting.
    pub(super) fn coded(&self) -> Cow<'_, Coded> {
        if self.scale == Scale::Interval || self.groups.get().is_some() {
            return Cow::Borrowed(&self.groups().coded);
        }
        let mut codes: Vec<u32> =
            vectorized!(self.values.iter().map(|&value| value as u32).collect());
        let top = vectorized!(codes.iter().fold(0, |top, &code| top.max(code)));
        let (mut numbers, mut levels) = (vec![0; top as usize + 1], 0);
        codes.iter().for_each(|&code| numbers[code as usize] = 1);
        for number in &mut numbers {
            (*number, levels) = (levels, levels + *number);
        }
        codes.iter_mut().for_each(|code| *code = numbers[*code as usize]);
        Cow::Owned(Coded { codes, levels: levels as usize })
    }

    /// The values with mean 0 and mean square 1.
    pub(super) fn standard(&self) -> Defined<&[f64]> {
        let standard = self.standard.get_or_init(|| {
            let moments = Some(Moments::of(&self.values)).filter(Moments::is_finite);
            let standardize = moments.ok_or(Note::Infinite)?.standardizer();
            let mut values = self.values.to_vec();
            vectorized!(values.iter_mut().for_each(|value| *value = standardize(*value)));
            Ok(values)
        });
        standard.as_deref().map_err(|&note| note)
    }

    pub(super) fn shape(&self) -> Defined<Shape> {
        *self.shape.get_or_init(|| self.standard().map(Shape::of_centred))
    }

    pub(super) fn rank_shape(&self) -> Shape {
        Shape::of_centred(self.mid_ranks())
    }

    /// Ranks less their mean; ties share the mean of theirs.
    pub(super) fn mid_ranks(&self) -> &[f64] {
        self.mid_ranks.get_or_init(|| {
            let Groups { coded, starts, .. } = self.groups();
            let mid_rank = |&code: &u32| {
                let (start, end) = (starts[code as usize], starts[code as usize + 1]);
                (f64::from(start) + f64::from(end) - self.len() as f64) / 2.0
            };
            coded.codes.iter().map(mid_rank).collect()
        })
    }
}
