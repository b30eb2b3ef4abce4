//! Ranks and level codes, in the narrowest integer that holds them.

use crate::memory::random_access_table;
use crate::{Control, Result};

/// The bytes of a code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum CodeWidth {
    Byte = 1,
    Short = 2,
    Word = 4,
}

impl CodeWidth {
    pub(super) fn of(max_code: u32) -> Self {
        match max_code {
            ..=0xFF => Self::Byte,
            0x100..=0xFFFF => Self::Short,
            _ => Self::Word,
        }
    }
}

#[derive(Debug)]
enum CodeVector {
    Byte(Vec<u8>),
    Short(Vec<u16>),
    Word(Vec<u32>),
}

/// Runs `$body` with `$slice` as the vector inside [`Codes`], compiled for each width.
macro_rules! with_slice {
    ($codes:expr, |$slice:ident| $body:expr) => {
        match &$codes.vector {
            CodeVector::Byte($slice) => $body,
            CodeVector::Short($slice) => $body,
            CodeVector::Word($slice) => $body,
        }
    };
}

/// Each row's rank or level code, from 1 to [`Self::max`]. A missing value is 0.
#[derive(Debug)]
pub(crate) struct Codes {
    vector: CodeVector,
    max: u32,
}

impl Codes {
    /// Panics if a code exceeds `max`, or that does not fit the `width`.
    pub(crate) fn new<T: Copy + Ord + Into<u32>>(codes: &[T], max: u32, width: CodeWidth) -> Self {
        let greatest = codes.iter().copied().reduce(T::max).map_or(0, T::into);
        assert!(greatest <= max && CodeWidth::of(max) <= width, "a code is out of range");
        let codes = codes.iter().map(|&code| code.into());
        let vector = match width {
            CodeWidth::Byte => CodeVector::Byte(codes.map(|code| code as u8).collect()),
            CodeWidth::Short => CodeVector::Short(codes.map(|code| code as u16).collect()),
            CodeWidth::Word => CodeVector::Word(codes.collect()),
        };
        Self { vector, max }
    }

    pub(super) fn widened(&self, width: CodeWidth) -> Self {
        with_slice!(self, |codes| Self::new(codes, self.max, width))
    }

    /// The codes of some `columns`, row by row.
    pub(super) fn by_row(
        columns: &[&Self],
        (rows, width): (usize, CodeWidth),
        control: &Control,
    ) -> Result<Self> {
        let vector = match width {
            CodeWidth::Byte => {
                CodeVector::Byte(transpose(columns, rows, |code| code as u8, control)?)
            }
            CodeWidth::Short => {
                CodeVector::Short(transpose(columns, rows, |code| code as u16, control)?)
            }
            CodeWidth::Word => CodeVector::Word(transpose(columns, rows, |code| code, control)?),
        };
        Ok(Self { vector, max: columns.iter().map(|codes| codes.max).max().unwrap_or(0) })
    }

    #[inline(always)]
    pub(crate) fn max(&self) -> u32 {
        self.max
    }

    /// How many codes there are, and their width.
    pub(super) fn shape(&self) -> (usize, CodeWidth) {
        match &self.vector {
            CodeVector::Byte(codes) => (codes.len(), CodeWidth::Byte),
            CodeVector::Short(codes) => (codes.len(), CodeWidth::Short),
            CodeVector::Word(codes) => (codes.len(), CodeWidth::Word),
        }
    }

    #[inline(always)]
    pub(super) fn address(&self, index: usize) -> *const u8 {
        with_slice!(self, |codes| codes[index..].as_ptr().cast())
    }
}

fn transpose<T: bytemuck::Zeroable + Send>(
    columns: &[&Codes],
    rows: usize,
    narrow: impl Fn(u32) -> T + Sync,
    control: &Control,
) -> Result<Vec<T>> {
    const STRIP: usize = 256;
    let mut codes = random_access_table(rows * columns.len())?;
    control.map(codes.chunks_mut(STRIP * columns.len()).enumerate(), |(strip, out)| {
        for (index, column) in columns.iter().enumerate() {
            let rows = out.chunks_exact_mut(columns.len());
            with_slice!(column, |codes| for (out, &code) in rows.zip(&codes[strip * STRIP..]) {
                out[index] = narrow(Into::into(code));
            });
        }
        Ok(())
    })?;
    Ok(codes)
}
