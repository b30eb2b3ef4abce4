//! Training columns as exact ranks, in the narrowest integer that holds them.

use crate::simd::extremes;
use crate::sort::{keyed, ordered_bits, unkeyed, RadixSorter};
use crate::{Column, Control, Error, Frame, Result};

/// Each row's rank or level code, from 1. A missing value is 0.
#[derive(Debug)]
pub(super) enum Codes {
    Byte(Vec<u8>),
    Short(Vec<u16>),
    Word(Vec<u32>),
}

/// Runs `$body` with `$slice` bound to the codes, whatever their width.
macro_rules! with_codes {
    ($codes:expr, |$slice:ident| $body:expr) => {
        match $codes {
            $crate::tree::ranks::Codes::Byte($slice) => $body,
            $crate::tree::ranks::Codes::Short($slice) => $body,
            $crate::tree::ranks::Codes::Word($slice) => $body,
        }
    };
}
pub(super) use with_codes;

/// Widens a code of any width.
#[inline(always)]
pub(super) fn widen(code: impl Into<u32>) -> u32 {
    code.into()
}

#[derive(Debug)]
pub(super) struct RankedColumn {
    pub(super) codes: Codes,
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
}

impl<'a> RankedFrame<'a> {
    pub(crate) fn new(frame: &'a Frame<'a>, control: &Control) -> Result<Self> {
        let columns = control.map_with(frame.columns(), Ranker::default, Ranker::rank)?;
        Ok(Self { frame, columns })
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
        with_codes!(&column.codes, |codes| codes.iter().map(|&code| widen(code)).collect())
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
