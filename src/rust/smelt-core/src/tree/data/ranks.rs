//! Training columns as exact ranks.

use std::ops::Deref;
use std::sync::Arc;

use super::codes::{CodeWidth, Codes};
use crate::rank::Ranker;
use crate::tree::inference::unseen::Seen;
use crate::{Column, Control, Error, Frame, Result};

/// A copy by rows pays for a frame that is neither too wide nor small enough to stay in cache.
const BY_ROW_MAX_COLUMNS: usize = 512;
const CACHED_BYTES: usize = 3 << 18;

/// The best subset of up to this many levels is found exactly.
pub(crate) const EXACT_LEVELS: usize = 10;

/// A column's values are listed if it has fewer than this, or than the second in a wide frame.
const LISTED_VALUES: [u32; 2] = [1 << 14, 1 << 6];

/// The keys of an encoding of many levels run from 1 to this.
pub(crate) const MAX_ENCODED_KEY: u32 = (1 << 11) - 2;

/// How a column is searched.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ColumnKind {
    /// By thresholds.
    Numbers,
    /// A complete factor of two levels, whose one split is also a threshold.
    TwoLevels,
    /// By subsets of its levels.
    FewLevels,
    /// By subsets in the order of shrunken means, and by thresholds on an encoding.
    ManyLevels,
}

#[derive(Debug)]
pub(crate) struct RankedColumn {
    pub(crate) codes: Codes,
    pub(crate) has_missing: bool,
    pub(crate) kind: ColumnKind,
    /// The level code behind each code, if [`ColumnKind::FewLevels`] were numbered anew.
    pub(crate) levels: Box<[u32]>,
    /// The value behind each rank, if there are not too many.
    pub(crate) values: Box<[f64]>,
    varies: bool,
}

/// A frame prepared for growing trees.
#[derive(Debug)]
pub(crate) struct RankedFrame<'a> {
    pub(crate) frame: &'a Frame<'a>,
    pub(crate) ranks: Arc<Ranks>,
}

impl Deref for RankedFrame<'_> {
    type Target = Ranks;

    #[inline(always)]
    fn deref(&self) -> &Ranks {
        &self.ranks
    }
}

/// The ranks of a frame's columns, which any number of forests on that frame can share.
#[derive(Debug)]
pub struct Ranks {
    columns: Vec<RankedColumn>,
    /// The length and the width of every column's codes.
    shape: (usize, CodeWidth),
    /// The greatest code of any column.
    pub(crate) max_code: u32,
    has_many_levels: bool,
    /// The codes again, row by row. A node that holds few of the rows would use a
    /// cache line for each code of a column, but shares these among its descendants.
    by_row: Option<Codes>,
}

impl<'a> RankedFrame<'a> {
    pub(crate) fn new(frame: &'a Frame<'a>, control: &Control) -> Result<Self> {
        Ok(Self { frame, ranks: Arc::new(Ranks::new(frame, control)?) })
    }
}

impl Ranks {
    /// Ranks every column.
    pub fn new(frame: &Frame, control: &Control) -> Result<Self> {
        let (rows, is_narrow) = (frame.rows(), frame.width() <= BY_ROW_MAX_COLUMNS);
        let listed = LISTED_VALUES[usize::from(!is_narrow)];
        let rank = |ranker: &mut Ranker, column| rank_column(ranker, column, listed);
        let mut columns = control.map_with(frame.columns(), Ranker::default, rank)?;
        let has_many_levels = columns.iter().any(|column| column.kind == ColumnKind::ManyLevels);
        let least = if has_many_levels { CodeWidth::of(MAX_ENCODED_KEY) } else { CodeWidth::Byte };
        let width = columns.iter().map(|column| column.codes.shape().1).fold(least, CodeWidth::max);
        let narrower = columns.iter_mut().filter(|column| column.codes.shape().1 < width);
        control.map(Vec::from_iter(narrower), |column| {
            column.codes = column.codes.widened(width);
            Ok(())
        })?;
        let (shape, codes) =
            ((rows, width), Vec::from_iter(columns.iter().map(|column| &column.codes)));
        assert!(codes.iter().all(|codes| codes.shape() == shape), "a column has another length");
        let by_row = (is_narrow && frame.cells() * width as usize > CACHED_BYTES)
            .then(|| Codes::by_row(&codes, shape, control))
            .transpose()?;
        let max_code = codes.iter().map(|codes| codes.max()).max().unwrap_or(0);
        Ok(Self { columns, shape, max_code, has_many_levels, by_row })
    }

    #[inline(always)]
    pub(crate) fn columns(&self) -> &[RankedColumn] {
        &self.columns
    }

    /// The length and the width of every column's codes.
    #[inline(always)]
    pub(crate) fn shape(&self) -> (usize, CodeWidth) {
        self.shape
    }

    #[inline(always)]
    pub(crate) fn has_many_levels(&self) -> bool {
        self.has_many_levels
    }

    #[inline(always)]
    pub(super) fn by_row(&self) -> Option<&Codes> {
        self.by_row.as_ref()
    }

    /// What each column holds.
    pub(crate) fn seen(&self) -> Vec<Seen> {
        let seen = |column: &RankedColumn| Seen {
            has_missing: column.has_missing,
            max_code: if column.kind == ColumnKind::Numbers {
                f64::INFINITY
            } else {
                column.levels.last().map_or(column.codes.max(), |&code| code).into()
            },
        };
        self.columns.iter().map(seen).collect()
    }

    /// The columns that can be split at all.
    pub(crate) fn varying_columns(&self) -> Vec<u32> {
        (0..self.columns.len() as u32)
            .filter(|&index| self.columns[index as usize].varies)
            .collect()
    }
}

fn rank_column(ranker: &mut Ranker, column: &Column, listed: u32) -> Result<RankedColumn> {
    let mut values = Vec::new();
    let (max_code, kind, levels) = if let Column::Factor { codes, levels } = *column {
        ranker.ranks.clear();
        ranker.ranks.extend(codes.iter().map(|&code| code.max(0) as u32));
        number_levels(&mut ranker.ranks, levels)?
    } else {
        let numbers = column.to_real();
        let max_code = ranker.rank(&numbers);
        if max_code < listed {
            values = vec![0.0; max_code as usize + 1];
            ranker.ranks.iter().zip(&*numbers).for_each(|(&rank, &x)| values[rank as usize] = x);
        }
        (max_code, ColumnKind::Numbers, Vec::new())
    };
    let ranks = &ranker.ranks;
    Ok(RankedColumn {
        codes: Codes::new(ranks, max_code, CodeWidth::of(max_code)),
        has_missing: ranks.contains(&0),
        kind,
        levels: levels.into(),
        values: values.into(),
        varies: ranks.iter().any(|&rank| rank != ranks[0]),
    })
}

/// A factor's greatest code and its kind. The `codes` of few levels are made to skip no number,
/// and if that changes them, their former numbers are returned.
fn number_levels(codes: &mut [u32], levels: usize) -> Result<(u32, ColumnKind, Vec<u32>)> {
    let mut is_present = vec![false; levels + 1];
    for &code in &*codes {
        *is_present.get_mut(code as usize).ok_or(Error::Damaged)? = true;
    }
    let present =
        Vec::from_iter((0..=levels as u32).filter(|&code| code == 0 || is_present[code as usize]));
    let (count, max_code) = (present.len() - 1, present[present.len() - 1]);
    if present == [0, 1, 2] && !is_present[0] {
        return Ok((2, ColumnKind::TwoLevels, Vec::new()));
    }
    if count > EXACT_LEVELS {
        return Ok((max_code, ColumnKind::ManyLevels, Vec::new()));
    }
    if max_code as usize == count {
        return Ok((max_code, ColumnKind::FewLevels, Vec::new()));
    }
    codes.iter_mut().for_each(|code| *code = present.partition_point(|level| level < code) as u32);
    Ok((count as u32, ColumnKind::FewLevels, present))
}
