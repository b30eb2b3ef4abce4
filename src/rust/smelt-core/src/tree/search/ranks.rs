//! Training columns as exact ranks, in the narrowest integer that holds them.

use std::ops::Deref;
use std::sync::Arc;

use super::encoding::MAX_KEY;
use super::lane::{Lane, Reader, Source};
use super::sample::Sample;
use crate::memory::random_access_table;
use crate::rank::Ranker;
use crate::tree::traversal::unseen::Seen;
use crate::{Column, Control, Error, Frame, Result};

/// A copy by rows pays for a node that holds a small share of a frame that is neither too wide nor
/// small enough to stay in cache.
const BY_ROW_MAX_COLUMNS: usize = 512;
const BY_ROW_SPARSITY: usize = 16;
const CACHED_BYTES: usize = 3 << 18;

/// The best subset of up to this many levels is found exactly.
pub(crate) const EXACT_LEVELS: usize = 10;

/// A column's values are listed if it has fewer than this, or than the second in a wide frame.
const LISTED_VALUES: [u32; 2] = [1 << 14, 1 << 6];

/// The bytes of a code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Width {
    Byte = 1,
    Short = 2,
    Word = 4,
}

/// Each row's rank or level code, from 1. A missing value is 0.
#[derive(Debug)]
pub(crate) enum Codes {
    Byte(Vec<u8>),
    Short(Vec<u16>),
    Word(Vec<u32>),
}

/// Runs `$body` with `$slice` as the vector inside [`Codes`], compiled for each width.
macro_rules! with_slice {
    ($codes:expr, |$slice:ident| $body:expr) => {
        match $codes {
            Codes::Byte($slice) => $body,
            Codes::Short($slice) => $body,
            Codes::Word($slice) => $body,
        }
    };
}

impl Width {
    fn of(max_code: u32) -> Self {
        match max_code {
            ..=0xFF => Self::Byte,
            0x100..=0xFFFF => Self::Short,
            _ => Self::Word,
        }
    }
}

impl Codes {
    /// The `codes`, which must fit the `width`.
    pub(super) fn new<T: Copy + Into<u32>>(codes: &[T], width: Width) -> Self {
        let codes = codes.iter().map(|&code| code.into());
        match width {
            Width::Byte => Self::Byte(codes.map(|code| code as u8).collect()),
            Width::Short => Self::Short(codes.map(|code| code as u16).collect()),
            Width::Word => Self::Word(codes.collect()),
        }
    }

    #[inline(always)]
    pub(super) fn address(&self, index: usize) -> *const u8 {
        with_slice!(self, |codes| codes[index..].as_ptr().cast())
    }
}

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
    pub(super) codes: Codes,
    pub(crate) max_code: u32,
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
    pub(crate) columns: Vec<RankedColumn>,
    pub(crate) rows: usize,
    /// That of every column's codes.
    pub(crate) width: Width,
    /// Whether a column of numbers has a missing value.
    pub(crate) has_missing: bool,
    pub(crate) has_many_levels: bool,
    /// The codes again, row by row. A node that holds few of the rows would use a
    /// cache line for each code of a column, but shares these among its descendants.
    by_row: Option<Codes>,
    /// A node of fewer samples than this reads that copy.
    by_row_below: usize,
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
        let least = if has_many_levels { Width::of(MAX_KEY) } else { Width::Byte };
        let width = columns.iter().map(|column| Width::of(column.max_code)).fold(least, Width::max);
        let narrower = columns.iter_mut().filter(|column| Width::of(column.max_code) < width);
        control.map(Vec::from_iter(narrower), |column| {
            column.codes = with_slice!(&column.codes, |codes| Codes::new(codes, width));
            Ok(())
        })?;
        let by_row = match width {
            _ if !is_narrow || frame.cells() * width as usize <= CACHED_BYTES => None,
            Width::Byte => {
                Some(Codes::Byte(transpose(&columns, rows, |code| code as u8, control)?))
            }
            Width::Short => {
                Some(Codes::Short(transpose(&columns, rows, |code| code as u16, control)?))
            }
            Width::Word => Some(Codes::Word(transpose(&columns, rows, |code| code, control)?)),
        };
        let by_row_below = if by_row.is_some() { rows / BY_ROW_SPARSITY } else { 0 };
        let has_missing =
            columns.iter().any(|column| column.has_missing && column.kind == ColumnKind::Numbers);
        Ok(Self { columns, rows, width, has_missing, has_many_levels, by_row, by_row_below })
    }

    #[inline]
    pub(crate) fn lane(&self, column: u32) -> Lane<'_> {
        let by_row = self.by_row.as_ref().map(|codes| (codes, self.columns.len()));
        Lane::new(column, &self.columns[column as usize], by_row)
    }

    /// Reads the codes of `samples` from the copy that is faster for so many.
    ///
    /// # Safety
    ///
    /// The samples must be of this frame's rows, and only this frame's lanes may be read.
    #[inline(always)]
    pub(crate) unsafe fn reader<'a>(&self, samples: &'a [Sample]) -> Reader<'a> {
        let source = match (samples.len() < self.by_row_below, self.has_many_levels) {
            (false, _) => Source::Columns,
            (true, false) => Source::Rows,
            (true, true) => Source::Mixed,
        };
        // SAFETY: every lane of this frame has its width, and a code for each of its rows.
        unsafe { Reader::new(samples, self.width, source) }
    }

    /// What each column holds.
    pub(crate) fn seen(&self) -> Vec<Seen> {
        let seen = |column: &RankedColumn| Seen {
            has_missing: column.has_missing,
            max_code: if column.kind == ColumnKind::Numbers {
                f64::INFINITY
            } else {
                (*column.levels.last().unwrap_or(&column.max_code)).into()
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

fn transpose<T: bytemuck::Zeroable + Send>(
    columns: &[RankedColumn],
    rows: usize,
    narrow: impl Fn(u32) -> T + Sync,
    control: &Control,
) -> Result<Vec<T>> {
    const STRIP: usize = 256;
    let mut codes = random_access_table(rows * columns.len())?;
    control.map(codes.chunks_mut(STRIP * columns.len()).enumerate(), |(strip, out)| {
        for (index, column) in columns.iter().enumerate() {
            let rows = out.chunks_exact_mut(columns.len());
            with_slice!(
                &column.codes,
                |codes| for (out, &code) in rows.zip(&codes[strip * STRIP..]) {
                    out[index] = narrow(Into::into(code));
                }
            );
        }
        Ok(())
    })?;
    Ok(codes)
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
        codes: Codes::new(ranks, Width::of(max_code)),
        max_code,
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
