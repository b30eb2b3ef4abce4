//! Sending many rows down a tree at once.

use std::ops::Range;

use super::Tree;
use crate::control::ranges;
use crate::memory::random_access_table;
use crate::{Column, Control, Error, Frame, Result};

/// Rows that are transposed together; their cache lines stay in the first level.
const STRIP_ROWS: usize = 128;

/// Rows of a frame, each stored contiguously.
#[derive(Debug, Default)]
pub(crate) struct RowBlock {
    pub(crate) values: Vec<f64>,
    pub(crate) width: usize,
    /// No factor and no missing value: every split is one comparison.
    pub(crate) plain: bool,
}

impl RowBlock {
    /// The whole of `frame`.
    pub(crate) fn of(frame: &Frame, control: &Control) -> Result<Self> {
        let width = frame.width();
        let mut values = random_access_table(frame.cells());
        let strips = values.chunks_mut(STRIP_ROWS * width).enumerate();
        let plain =
            control.map(strips, |(strip, out)| Ok(transpose(frame, strip * STRIP_ROWS, out)))?;
        Ok(Self { values, width, plain: !plain.contains(&false) })
    }

    /// Replaces the contents with `rows` of `frame`.
    pub(crate) fn load(&mut self, frame: &Frame, rows: Range<usize>) {
        self.width = frame.width();
        self.values.resize(rows.len() * self.width, 0.0);
        self.plain = true;
        for strip in ranges(rows.len(), STRIP_ROWS) {
            let out = &mut self.values[strip.start * self.width..strip.end * self.width];
            self.plain &= transpose(frame, rows.start + strip.start, out);
        }
    }
}

/// Returns whether the strip is plain.
fn transpose(frame: &Frame, start: usize, out: &mut [f64]) -> bool {
    let width = frame.width();
    let mut strip = [0.0; STRIP_ROWS];
    let strip = &mut strip[..out.len() / width];
    let mut plain = true;
    for (index, column) in frame.columns().iter().enumerate() {
        column.read(start, strip);
        plain &= !matches!(column, Column::Factor { .. });
        for (row, &value) in out.chunks_exact_mut(width).zip(&*strip) {
            row[index] = value;
            plain &= !value.is_nan();
        }
    }
    plain
}

#[derive(Debug, Clone, Copy)]
struct Cursor {
    row: u32,
    node: u32,
}

/// Moves every unfinished row one level a pass. The steps of a pass are
/// independent and free of branches, so the processor overlaps their loads.
#[derive(Debug, Default)]
pub(crate) struct Descender {
    cursors: Vec<Cursor>,
}

impl Descender {
    /// Writes the leaf of each of `rows` to its place in `leaves`.
    pub(crate) fn descend(
        &mut self,
        tree: Tree,
        block: &RowBlock,
        rows: &[u32],
        leaves: &mut [u32],
    ) -> Result<()> {
        self.cursors.clear();
        self.cursors.extend(rows.iter().map(|&row| Cursor { row, node: 0 }));
        let mut active = &mut self.cursors[..];
        for _ in 0..=tree.capacity() {
            if active.is_empty() {
                return Ok(());
            }
            let kept = if block.plain {
                advance::<true>(tree, block, active, leaves)?
            } else {
                advance::<false>(tree, block, active, leaves)?
            };
            active = &mut active[..kept];
        }
        Err(Error::Damaged)
    }
}

/// Takes one step, and moves the cursors that go on to the front.
#[inline(never)]
fn advance<const PLAIN: bool>(
    tree: Tree,
    block: &RowBlock,
    cursors: &mut [Cursor],
    leaves: &mut [u32],
) -> Result<usize> {
    let (values, width) = (&block.values[..], block.width);
    let mut kept = 0;
    for index in 0..cursors.len() {
        let Cursor { row, node: at } = cursors[index];
        let node = tree.node(at)?;
        let value = *values.get(row as usize * width + node.column()).ok_or(Error::Damaged)?;
        let step = node.step(tree.goes_right::<PLAIN>(node, value));
        tree.prefetch(at.wrapping_add(step));
        leaves[row as usize] = at;
        cursors[kept] = Cursor { row, node: at.wrapping_add(step) };
        kept += usize::from(!node.is_leaf());
    }
    Ok(kept)
}
