//! The stored form of a tree.
//!
//! A tree is one run of bytes: its nodes in breadth-first order, then a tail of 4-byte words for
//! whatever a node cannot hold. A node is 16 little-endian bytes:
//!
//! | bytes  | leaf                           | split                                        |
//! |--------|--------------------------------|----------------------------------------------|
//! | 0..8   | prediction                     | threshold, level mask, or a place in the tail |
//! | 8..12  | leaf bit, and a place or 0     | column, and flags in the top four bits       |
//! | 12..16 | in-bag count                   | distance to the left child; the right follows |
//!
//! The tail holds lists of level codes, tables of level keys, and leaves' entries. A table is its
//! length, the key of any other level, and a key for each code. Entries are their number, and then
//! for each an index and a double.
//!
//! Every read is checked and no path may outnumber the nodes, so damaged
//! bytes can neither loop nor read out of bounds.

use std::hint::select_unpredictable;
use std::ops::Range;

use crate::memory::prefetch;
use crate::{Error, Result};

pub(crate) const NODE_BYTES: usize = 16;
const LEAF: u32 = 1 << 31;
const LEVEL_LIST: u32 = 1 << 30;
const LEVEL_MASK: u32 = 1 << 29;
const ENCODED: u32 = LEVEL_LIST | LEVEL_MASK;
const MISSING_RIGHT: u32 = 1 << 28;
const COLUMN: u32 = MISSING_RIGHT - 1;

/// Which rows a split sends left.
#[derive(Debug, Clone, PartialEq)]
pub enum Rule {
    /// Values up to the threshold.
    Threshold {
        /// The greatest value that goes left.
        value: f64,
        /// Whether missing values go right.
        missing_right: bool,
    },
    /// These ascending level codes, where 0 is the missing value. The right
    /// child is the larger, and takes every level that the node never saw.
    Levels(Vec<u32>),
    /// The levels whose key in one of the tree's tables is at most the threshold.
    Encoded {
        /// Where the table starts, for [`Tree::table`].
        table: u32,
        /// The greatest key that goes left.
        threshold: u32,
    },
}

/// One of the further numbers that a leaf holds, such as a class and its share.
pub(crate) type Entry = (u32, f64);

#[inline(always)]
fn read_entry(&[a, b, c, d, value @ ..]: &[u8; 12]) -> Entry {
    (u32::from_le_bytes([a, b, c, d]), f64::from_le_bytes(value))
}

/// A node as stored.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Packed {
    payload: u64,
    test: u32,
    step: u32,
}

impl Packed {
    /// A split that sends every row back to itself.
    pub(crate) const TRAP: Self = Self { payload: f64::INFINITY.to_bits(), test: 0, step: 0 };

    /// Any `entries` are added to the `tail`.
    #[inline]
    pub(crate) fn leaf(value: f64, in_bag: u32, entries: &[Entry], tail: &mut Vec<u8>) -> Self {
        let mut test = LEAF;
        if !entries.is_empty() {
            test |= (tail.len() / 4 + 1) as u32 & COLUMN;
            tail.extend((entries.len() as u32).to_le_bytes());
            for (index, value) in entries {
                tail.extend(index.to_le_bytes());
                tail.extend(value.to_le_bytes());
            }
        }
        Self { payload: value.to_bits(), test, step: in_bag }
    }

    /// A split that sends the codes that have a bit in `mask` left.
    #[inline]
    pub(crate) fn by_mask(column: u32, mask: u64, step: u32) -> Self {
        Self { payload: mask, test: column | LEVEL_MASK, step }
    }

    /// A split that sends the ascending `codes` left. If they do not fit a mask, they are added to
    /// `tail`.
    #[inline]
    pub(crate) fn by_levels(column: u32, codes: &[u32], step: u32, tail: &mut Vec<u8>) -> Self {
        if codes.last().is_none_or(|&code| code < u64::BITS) {
            return Self::by_mask(
                column,
                codes.iter().fold(0, |mask, code| mask | 1 << code),
                step,
            );
        }
        let start = tail.len() as u64 / 4;
        tail.extend(codes.iter().flat_map(|code| code.to_le_bytes()));
        Self { payload: start << 32 | codes.len() as u64, test: column | LEVEL_LIST, step }
    }

    #[inline(always)]
    pub(crate) fn split(column: u32, rule: &Rule, step: u32, tail: &mut Vec<u8>) -> Self {
        let (payload, flags) = match *rule {
            Rule::Threshold { value, missing_right } => {
                (value.to_bits(), u32::from(missing_right) * MISSING_RIGHT)
            }
            Rule::Levels(ref codes) => return Self::by_levels(column, codes, step, tail),
            Rule::Encoded { table, threshold } => {
                (u64::from(table) << 32 | u64::from(threshold), ENCODED)
            }
        };
        Self { payload, test: column | flags, step }
    }

    pub(crate) fn set_threshold(&mut self, value: f64) {
        self.payload = value.to_bits();
    }

    /// Its bytes in a tree of so many `nodes`, where a split's left child lies `step` ahead.
    #[inline]
    pub(crate) fn stored(self, step: u32, nodes: usize) -> [u8; NODE_BYTES] {
        let before_tail = (nodes * NODE_BYTES / 4) as u32;
        let payload =
            self.payload + (u64::from(u32::from(self.test & LEVEL_LIST != 0) * before_tail) << 32);
        let test = self.test + u32::from(self.has_entries()) * (before_tail - 1);
        let step = select_unpredictable(self.is_leaf(), self.step, step);
        (u128::from(payload) | u128::from(test) << 64 | u128::from(step) << 96).to_le_bytes()
    }

    #[inline(always)]
    pub(crate) fn is_leaf(self) -> bool {
        self.test & LEAF != 0
    }

    /// The tested column; 0 in a leaf.
    #[inline(always)]
    pub(crate) fn column(self) -> usize {
        select_unpredictable(self.is_leaf(), 0, self.test & COLUMN) as usize
    }

    /// Whether this is a leaf that holds more than its value.
    #[inline(always)]
    pub(crate) fn has_entries(self) -> bool {
        self.test > LEAF
    }

    /// Whether this is a split by a mask of levels, which [`Self::value`] holds as its bits.
    #[inline(always)]
    pub(crate) fn has_mask(self) -> bool {
        self.test & ENCODED == LEVEL_MASK
    }

    /// Whether this is a threshold that sends missing values right.
    #[inline(always)]
    pub(crate) fn sends_missing_right(self) -> bool {
        self.test & MISSING_RIGHT != 0
    }

    /// The start of its table and its greatest left key, if this is a split by an encoding.
    #[inline(always)]
    pub(crate) fn encoding(self) -> Option<[u32; 2]> {
        (self.test & ENCODED == ENCODED)
            .then_some([(self.payload >> 32) as u32, self.payload as u32])
    }

    /// Whether this is a split that reads the tail.
    #[inline(always)]
    pub(crate) fn has_list(self) -> bool {
        self.test & LEVEL_LIST != 0
    }

    /// A leaf's prediction.
    #[inline(always)]
    pub(crate) fn value(self) -> f64 {
        f64::from_bits(self.payload)
    }

    /// A leaf's prediction, where that is a class.
    #[inline(always)]
    pub(crate) fn class(self) -> usize {
        // The sum leaves a small whole number in its low bits, which is faster than a cast.
        (self.value() + (1_u64 << 52) as f64).to_bits() as u32 as usize
    }

    /// How many in-bag rows a leaf has, counting duplicates.
    #[inline(always)]
    pub(crate) fn in_bag_count(self) -> u32 {
        self.step
    }

    /// How far ahead the chosen child lies. Meaningless in a leaf.
    #[inline(always)]
    pub(crate) fn step(self, right: bool) -> u32 {
        self.step.wrapping_add(u32::from(right))
    }
}

/// A borrowed tree.
#[derive(Debug, Clone, Copy)]
pub struct Tree<'a> {
    bytes: &'a [u8],
}

impl<'a> Tree<'a> {
    /// Reads a tree in place. Damage shows when a node is visited.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes }
    }

    /// An upper bound on the number of nodes.
    pub(crate) fn capacity(self) -> usize {
        self.bytes.len() / NODE_BYTES
    }

    #[inline(always)]
    pub(crate) fn node(self, index: u32) -> Result<Packed> {
        let (nodes, _) = self.bytes.as_chunks::<NODE_BYTES>();
        let bytes = nodes.get(index as usize).ok_or(Error::Damaged)?;
        let (halves, quarters) = (bytes.as_chunks::<8>().0, bytes.as_chunks::<4>().0);
        Ok(Packed {
            payload: u64::from_le_bytes(halves[0]),
            test: u32::from_le_bytes(quarters[2]),
            step: u32::from_le_bytes(quarters[3]),
        })
    }

    #[inline(always)]
    pub(crate) fn prefetch(self, index: u32) {
        prefetch(self.bytes, index as usize * NODE_BYTES);
    }

    /// Whether `value` goes right.
    #[inline(always)]
    pub(crate) fn goes_right(self, node: Packed, value: f64) -> bool {
        let above = value > node.value();
        // The cast turns a missing value into code 0.
        let code = value as u32;
        if node.has_list() {
            if node.test & LEVEL_MASK != 0 {
                return self.key((node.payload >> 32) as usize, code) > node.payload as u32;
            }
            let list = self.list(node).unwrap_or_default();
            return list.binary_search_by_key(&code, |&word| u32::from_le_bytes(word)).is_err();
        }
        select_unpredictable(
            node.test & LEVEL_MASK != 0,
            (code >= u64::BITS) | (node.payload.wrapping_shr(code) & 1 == 0),
            above | (value.is_nan() & node.sends_missing_right()),
        )
    }

    /// The prediction for one row, whose values `value_of` gives by column.
    pub(crate) fn predict(self, value_of: impl Fn(usize) -> Option<f64>) -> Result<f64> {
        Ok(self.node(self.leaf(value_of)?)?.value())
    }

    /// The index of one row's leaf.
    pub(crate) fn leaf(self, value_of: impl Fn(usize) -> Option<f64>) -> Result<u32> {
        let mut index = 0;
        for _ in 0..self.capacity() {
            let node = self.node(index)?;
            if node.is_leaf() {
                return Ok(index);
            }
            let value = value_of(node.column()).ok_or(Error::Damaged)?;
            index = index.wrapping_add(node.step(self.goes_right(node, value)));
        }
        Err(Error::Damaged)
    }

    /// A leaf's entries.
    #[inline]
    pub(crate) fn entries(self, leaf: Packed) -> impl ExactSizeIterator<Item = Entry> + Clone + 'a {
        self.stored_entries(leaf).iter().map(read_entry)
    }

    /// Those of a leaf's ascending entries whose index is among `indices`.
    pub(crate) fn entries_among(
        self,
        leaf: Packed,
        indices: Range<u32>,
    ) -> impl ExactSizeIterator<Item = Entry> + 'a {
        let stored = self.stored_entries(leaf);
        let stored = &stored[stored.partition_point(|entry| read_entry(entry).0 < indices.start)..];
        let len = stored.partition_point(|entry| read_entry(entry).0 < indices.end);
        stored[..len].iter().map(read_entry)
    }

    /// Starts loading a leaf's first dozen entries.
    #[inline(always)]
    pub(crate) fn prefetch_entries(self, leaf: Packed) {
        let start = 4 * (leaf.test & COLUMN) as usize;
        [0, 64, 128].into_iter().for_each(|line| prefetch(self.bytes, start + line));
    }

    #[inline]
    fn stored_entries(self, leaf: Packed) -> &'a [[u8; 12]] {
        let start = (leaf.test & COLUMN) as usize;
        let count = if leaf.has_entries() { self.word(start).unwrap_or(0) as usize } else { 0 };
        let entries = self.bytes.get(4 * start + 4..).unwrap_or_default().as_chunks().0;
        &entries[..count.min(entries.len())]
    }

    /// The in-bag count of every node.
    pub fn covers(self) -> Result<Vec<f64>> {
        let mut covers = vec![0.0; self.node_count()?];
        for index in (0..covers.len()).rev() {
            let (node, left) =
                (self.node(index as u32)?, |node: Packed| index + node.step as usize);
            covers[index] = if node.is_leaf() {
                node.step.max(1).into()
            } else {
                covers[left(node)] + covers[left(node) + 1]
            };
        }
        Ok(covers)
    }

    /// The number of nodes. It fails unless they form a tree, in breadth-first order.
    pub(crate) fn node_count(self) -> Result<usize> {
        let (mut index, mut known) = (0, 1);
        while index < known {
            let node = self.node(index as u32)?;
            if !node.is_leaf() & (index + node.step as usize != known) {
                return Err(Error::Damaged);
            }
            known += 2 * usize::from(!node.is_leaf());
            index += 1;
        }
        Ok(known)
    }

    /// The column of each split.
    pub fn split_columns(self) -> Result<Vec<usize>> {
        let nodes = (0..self.node_count()? as u32).flat_map(|index| self.node(index));
        Ok(nodes.filter(|node| !node.is_leaf()).map(Packed::column).collect())
    }

    /// The key of any other level, and the key of each code, in the table at `start`.
    pub fn table(self, start: u32) -> Result<(u32, Vec<u32>)> {
        let word = |index: usize| self.word(start as usize + index).ok_or(Error::Damaged);
        Ok((word(1)?, (0..word(0)? as usize).map(|code| word(2 + code)).collect::<Result<_>>()?))
    }

    #[inline(always)]
    fn word(self, index: usize) -> Option<u32> {
        self.bytes.as_chunks::<4>().0.get(index).map(|&word| u32::from_le_bytes(word))
    }

    #[inline(always)]
    fn key(self, table: usize, code: u32) -> u32 {
        let place = if code < self.word(table).unwrap_or(0) { 2 + code as usize } else { 1 };
        self.word(table + place).unwrap_or(0)
    }

    /// The codes that a split by a list sends left.
    pub(crate) fn listed_codes(self, node: Packed) -> impl Iterator<Item = u32> + 'a {
        self.list(node).unwrap_or_default().iter().map(|&word| u32::from_le_bytes(word))
    }

    fn list(self, node: Packed) -> Option<&'a [[u8; 4]]> {
        let (start, len) = ((node.payload >> 32) as usize, node.payload as u32 as usize);
        self.bytes.as_chunks::<4>().0.get(start..)?.get(..len)
    }

    pub(super) fn rule(self, node: Packed) -> Result<Rule> {
        Ok(if let Some([table, threshold]) = node.encoding() {
            Rule::Encoded { table, threshold }
        } else if node.has_list() {
            let list = self.list(node).ok_or(Error::Damaged)?;
            Rule::Levels(list.iter().map(|&word| u32::from_le_bytes(word)).collect())
        } else if node.test & LEVEL_MASK != 0 {
            Rule::Levels((0..u64::BITS).filter(|code| node.payload >> code & 1 == 1).collect())
        } else {
            Rule::Threshold { value: node.value(), missing_right: node.sends_missing_right() }
        })
    }
}
