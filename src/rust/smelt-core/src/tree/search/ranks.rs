//! Training columns as exact ranks, in the narrowest integer that holds them.

use std::ops::Deref;
use std::sync::Arc;

use crate::memory::random_access_table;
use crate::rank::Ranker;
use crate::tree::traversal::unseen::Seen;
use crate::{Column, Control, Error, Frame, Result};

/// A copy by rows pays for a node that holds a small share of a frame that is not too wide,
/// and for every node if the copy stays in cache.
const BY_ROW_MAX_COLUMNS: usize = 512;
const BY_ROW_SPARSITY: usize = 16;
const CACHED_BYTES: usize = 1 << 20;

/// The best subset of up to this many levels is found exactly.
pub(crate) const EXACT_LEVELS: usize = 10;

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
            $crate::tree::search::ranks::Codes::Byte($slice) => $body,
            $crate::tree::search::ranks::Codes::Short($slice) => $body,
            $crate::tree::search::ranks::Codes::Word($slice) => $body,
        }
    };
}
pub(crate) use with_slice;

/// Runs `$body` with `$code` as a function from a row to its code.
macro_rules! with_codes {
    ($lookup:expr, |$code:ident| $body:expr) => {{
        let $crate::tree::search::ranks::Lookup { codes, stride, offset } = $lookup;
        $crate::tree::search::ranks::with_slice!(codes, |codes| {
            let $code = $crate::tree::search::ranks::reader(&codes[offset..], stride);
            $body
        })
    }};
}
pub(crate) use with_codes;

#[inline(always)]
pub(crate) fn reader<T: Copy + Into<u32>>(codes: &[T], stride: usize) -> impl Fn(u32) -> u32 + '_ {
    move |row| codes[row as usize * stride].into()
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
    codes: Codes,
    pub(crate) max_code: u32,
    pub(crate) has_missing: bool,
    pub(crate) kind: ColumnKind,
    /// For [`ColumnKind::FewLevels`], the level code behind each of its codes, which skip no number.
    pub(crate) levels: Vec<u32>,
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
    /// Whether a column of numbers has a missing value.
    pub(crate) has_missing: bool,
    /// The greatest code of any column.
    pub(crate) max_code: u32,
    /// The codes again, row by row. A node that holds few of the rows would use a
    /// cache line for each code of a column, but shares these among its descendants.
    by_row: Option<Codes>,
    /// A node of fewer samples than this reads that copy.
    by_row_below: usize,
}

/// Where one column's codes lie: at `row * stride + offset`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Lookup<'a> {
    pub(crate) codes: &'a Codes,
    pub(crate) stride: usize,
    pub(crate) offset: usize,
}

impl<'a> RankedFrame<'a> {
    pub(crate) fn new(frame: &'a Frame<'a>, control: &Control) -> Result<Self> {
        Ok(Self { frame, ranks: Arc::new(Ranks::new(frame, control)?) })
    }
}

impl Ranks {
    /// Ranks every column.
    pub fn new(frame: &Frame, control: &Control) -> Result<Self> {
        let columns = control.map_with(frame.columns(), Ranker::default, rank_column)?;
        let is_narrow = frame.width() <= BY_ROW_MAX_COLUMNS;
        let max_code = columns.iter().map(|column| column.max_code).max();
        let by_row = match max_code {
            Some(code) if is_narrow && code <= u8::MAX.into() => {
                Some(Codes::Byte(transpose(&columns, frame.rows(), |code| code as u8, control)?))
            }
            Some(code) if is_narrow && code <= u16::MAX.into() => {
                Some(Codes::Short(transpose(&columns, frame.rows(), |code| code as u16, control)?))
            }
            Some(_) if is_narrow => {
                Some(Codes::Word(transpose(&columns, frame.rows(), |code| code, control)?))
            }
            _ => None,
        };
        let bytes = by_row
            .as_ref()
            .map_or(0, |by_row| with_slice!(by_row, |codes| size_of_val(&codes[..])));
        let by_row_below =
            if bytes <= CACHED_BYTES { usize::MAX } else { frame.rows() / BY_ROW_SPARSITY };
        let has_missing =
            columns.iter().any(|column| column.has_missing && column.kind == ColumnKind::Numbers);
        Ok(Self { columns, has_missing, max_code: max_code.unwrap_or(0), by_row, by_row_below })
    }

    /// The copy by rows, if a node of `samples` rows reads that faster.
    #[inline(always)]
    pub(crate) fn by_row(&self, samples: usize) -> Option<&Codes> {
        self.by_row.as_ref().filter(|_| samples < self.by_row_below)
    }

    /// The copy of a column that a node of `samples` rows reads faster.
    #[inline(always)]
    pub(crate) fn lookup(&self, column: u32, samples: usize) -> Lookup<'_> {
        match self.by_row(samples) {
            Some(codes) => Lookup { codes, stride: self.columns.len(), offset: column as usize },
            None => self.columns[column as usize].lookup(),
        }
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

impl RankedColumn {
    fn lookup(&self) -> Lookup<'_> {
        Lookup { codes: &self.codes, stride: 1, offset: 0 }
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
            let rows = out.chunks_exact_mut(columns.len()).zip((strip * STRIP) as u32..);
            with_codes!(column.lookup(), |code| rows
                .for_each(|(out, row)| out[index] = narrow(code(row))));
        }
        Ok(())
    })?;
    Ok(codes)
}

fn rank_column(ranker: &mut Ranker, column: &Column) -> Result<RankedColumn> {
    let values = column.to_real();
    ranker.ranks.clear();
    let (max_code, kind, levels) = if let Column::Factor { levels, .. } = *column {
        ranker.ranks.extend(values.iter().map(|&code| code as u32));
        number_levels(&mut ranker.ranks, levels)?
    } else {
        (ranker.rank(&values), ColumnKind::Numbers, Vec::new())
    };
    let ranks = &ranker.ranks;
    let codes = if max_code <= u8::MAX.into() {
        Codes::Byte(ranks.iter().map(|&rank| rank as u8).collect())
    } else if max_code <= u16::MAX.into() {
        Codes::Short(ranks.iter().map(|&rank| rank as u16).collect())
    } else {
        Codes::Word(ranks.clone())
    };
    Ok(RankedColumn {
        codes,
        max_code,
        has_missing: ranks.contains(&0),
        kind,
        levels,
        varies: ranks.iter().any(|&rank| rank != ranks[0]),
    })
}

/// A factor's greatest code and its kind. The `codes` of few levels are numbered anew, and their
/// former numbers returned.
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
    if max_code as usize > count {
        codes
            .iter_mut()
            .for_each(|code| *code = present.partition_point(|level| level < code) as u32);
    }
    Ok((count as u32, ColumnKind::FewLevels, present))
}
