//! Training columns as exact ranks, in the narrowest integer that holds them.

use crate::memory::random_access_table;
use crate::simd::extremes;
use crate::sort::{keyed, ordered_bits, unkeyed, RadixSorter};
use crate::{Column, Control, Error, Frame, Result};

/// A copy by rows pays only for a frame that is tall, and a node that holds a small share of it.
const BY_ROW_MIN_ROWS: usize = 8192;
const BY_ROW_MAX_COLUMNS: usize = 512;
const BY_ROW_SPARSITY: usize = 16;

/// Each row's rank or level code, from 1. A missing value is 0.
#[derive(Debug)]
pub(super) enum Codes {
    Byte(Vec<u8>),
    Short(Vec<u16>),
    Word(Vec<u32>),
}

/// Runs `$body` with `$code` as a function from a row to its code, compiled for each width.
macro_rules! with_codes {
    ($lookup:expr, |$code:ident| $body:expr) => {{
        let $crate::tree::ranks::Lookup { codes, stride, offset } = $lookup;
        match codes {
            $crate::tree::ranks::Codes::Byte(codes) => {
                let $code = $crate::tree::ranks::reader(&codes[offset..], stride);
                $body
            }
            $crate::tree::ranks::Codes::Short(codes) => {
                let $code = $crate::tree::ranks::reader(&codes[offset..], stride);
                $body
            }
            $crate::tree::ranks::Codes::Word(codes) => {
                let $code = $crate::tree::ranks::reader(&codes[offset..], stride);
                $body
            }
        }
    }};
}
pub(super) use with_codes;

#[inline(always)]
pub(super) fn reader<T: Copy + Into<u32>>(codes: &[T], stride: usize) -> impl Fn(u32) -> u32 + '_ {
    move |row| codes[row as usize * stride].into()
}

#[derive(Debug)]
pub(super) struct RankedColumn {
    codes: Codes,
    pub(super) max_code: u32,
    pub(super) has_missing: bool,
    pub(super) is_factor: bool,
    varies: bool,
}

/// A frame prepared for growing trees.
#[derive(Debug)]
pub(crate) struct RankedFrame<'a> {
    pub(crate) frame: &'a Frame<'a>,
    pub(super) columns: Vec<RankedColumn>,
    /// The codes again, row by row. A node that holds few of the rows would use a
    /// cache line for each code of a column, but shares these among its descendants.
    by_row: Option<Codes>,
}

/// Where one column's codes lie: at `row * stride + offset`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Lookup<'a> {
    pub(super) codes: &'a Codes,
    pub(super) stride: usize,
    pub(super) offset: usize,
}

impl<'a> RankedFrame<'a> {
    pub(crate) fn new(frame: &'a Frame<'a>, control: &Control) -> Result<Self> {
        let columns = control.map_with(frame.columns(), Ranker::default, Ranker::rank)?;
        let is_tall = frame.rows() >= BY_ROW_MIN_ROWS && frame.width() <= BY_ROW_MAX_COLUMNS;
        let by_row = match columns.iter().map(|column| column.max_code).max() {
            Some(code) if is_tall && code <= u8::MAX.into() => {
                Some(Codes::Byte(transpose(&columns, frame.rows(), |code| code as u8, control)?))
            }
            Some(code) if is_tall && code <= u16::MAX.into() => {
                Some(Codes::Short(transpose(&columns, frame.rows(), |code| code as u16, control)?))
            }
            Some(_) if is_tall => {
                Some(Codes::Word(transpose(&columns, frame.rows(), |code| code, control)?))
            }
            _ => None,
        };
        Ok(Self { frame, columns, by_row })
    }

    /// The copy of a column that a node of `samples` rows reads faster.
    #[inline(always)]
    pub(super) fn lookup(&self, column: u32, samples: usize) -> Lookup<'_> {
        match &self.by_row {
            Some(codes) if samples < self.frame.rows() / BY_ROW_SPARSITY => {
                Lookup { codes, stride: self.columns.len(), offset: column as usize }
            }
            _ => self.columns[column as usize].lookup(),
        }
    }

    /// The columns that can be split at all.
    pub(crate) fn varying_columns(&self) -> Vec<u32> {
        (0..self.columns.len() as u32)
            .filter(|&index| self.columns[index as usize].varies)
            .collect()
    }

    pub(crate) fn has_missing(&self) -> bool {
        self.columns.iter().any(|column| column.has_missing)
    }
}

impl RankedColumn {
    fn lookup(&self) -> Lookup<'_> {
        Lookup { codes: &self.codes, stride: 1, offset: 0 }
    }
}

fn transpose<T: Clone + Default + Send>(
    columns: &[RankedColumn],
    rows: usize,
    narrow: impl Fn(u32) -> T + Sync,
    control: &Control,
) -> Result<Vec<T>> {
    const STRIP: usize = 256;
    let mut codes = random_access_table(rows * columns.len());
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

#[derive(Default)]
struct Ranker {
    ranks: Vec<u32>,
    entries: Vec<u64>,
    sorter: RadixSorter,
}

impl Ranker {
    fn rank(&mut self, column: &Column) -> Result<RankedColumn> {
        let values = column.to_real();
        self.ranks.clear();
        let max_code = if let Column::Factor { levels, .. } = *column {
            self.ranks.extend(values.iter().map(|&code| code as u32));
            if self.ranks.iter().any(|&code| code as usize > levels) {
                return Err(Error::Damaged);
            }
            levels as u32
        } else {
            self.ranks.resize(values.len(), 0);
            self.rank_numbers(&values)
        };
        let ranks = &self.ranks;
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
            is_factor: matches!(column, Column::Factor { .. }),
            varies: ranks.iter().any(|&rank| rank != ranks[0]),
        })
    }

    /// Sorts on a short key that grows with the value, then settles the few
    /// runs that it cannot tell apart. Returns the number of distinct values.
    fn rank_numbers(&mut self, values: &[f64]) -> u32 {
        let max_key = (values.len() as u64 * 64).next_power_of_two().min(1 << 32) - 1;
        let (low, high) = extremes(values);
        let stretch = max_key as f64 / (high - low);
        self.entries.clear();
        for (row, &value) in values.iter().enumerate() {
            if !value.is_nan() {
                // Without a finite range every key is the same, and the second sort does it all.
                let key = (((value - low) * stretch) as u32).min(max_key as u32);
                self.entries.push(keyed(key, row));
            }
        }
        self.sorter.sort(&mut self.entries, max_key as u32);

        let value_of = |&entry: &u64| values[unkeyed(entry).1];
        let mut rank = 0;
        for run in self.entries.chunk_by_mut(|&a, &b| unkeyed(a).0 == unkeyed(b).0) {
            if let [only] = run {
                rank += 1;
                self.ranks[unkeyed(*only).1] = rank;
                continue;
            }
            run.sort_unstable_by_key(|entry| ordered_bits(value_of(entry)));
            let mut previous = f64::NAN;
            for entry in &*run {
                rank += u32::from(value_of(entry) != previous);
                previous = value_of(entry);
                self.ranks[unkeyed(*entry).1] = rank;
            }
        }
        rank
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ranks_of(values: &[f64]) -> Vec<u32> {
        let column = Ranker::default().rank(&Column::Real(values)).unwrap();
        with_codes!(column.lookup(), |code| (0..values.len() as u32).map(code).collect())
    }

    #[test]
    fn ranks_are_exact_at_every_scale() {
        let (inf, next) = (f64::INFINITY, 1.0 + f64::EPSILON);
        assert_eq!(ranks_of(&[next, 1.0, f64::NAN, -0.0, 0.0, 1e300]), [3, 2, 0, 1, 1, 4]);
        assert_eq!(ranks_of(&[inf, -inf, 0.0, inf]), [3, 1, 2, 3]);
        assert_eq!(ranks_of(&[f64::MAX, f64::MIN, 0.0]), [3, 1, 2]);
        assert_eq!(ranks_of(&[1e-323, 0.0, 5e-324]), [3, 1, 2]);
    }
}
