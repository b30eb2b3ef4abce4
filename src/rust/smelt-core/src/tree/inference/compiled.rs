//! Trees made ready for rows of keys.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::layout::{
    level_bit, number_limit, ColumnCell, KeyKind, RowForm, RowLayout, LEVEL_BITS, MISSING_KEY,
};
use super::rows::RowBlock;
use crate::memory::random_access_table;
use crate::tree::storage::node::{Packed, Tree};
use crate::{Column, Control, Error, Result};

/// A row goes to `left`, or to the next node if its key in `cell`, under `mask`, exceeds `limit`.
#[derive(Debug, Clone, Copy)]
#[repr(C, align(16))]
pub(crate) struct CompiledNode {
    pub(super) mask: u32,
    pub(super) limit: u32,
    pub(super) left: u32,
    pub(super) cell: u16,
    pub(super) column: u16,
}

// SAFETY: it holds only integers.
unsafe impl bytemuck::Zeroable for CompiledNode {}

/// The limit of a leaf, which leads to itself.
pub(super) const LEAF: u32 = u32::MAX;

/// The mask and the limit that leave every row to its exact value.
const ALWAYS_TIED: [u32; 2] = [0, 0];

/// One of a tree's encodings.
#[derive(Debug)]
struct EncodingKeys {
    column: usize,
    /// Where the tree stores it.
    start: u32,
    /// Twice the key of each level code, and last that of any other. Limits are odd.
    keys: Vec<u32>,
}

/// Trees, made ready for rows of one [`RowLayout`].
#[derive(Debug)]
pub(crate) struct CompiledForest<'a> {
    /// Those of all trees. One large table takes fewer of the system's pages than many small ones.
    nodes: Vec<CompiledNode>,
    trees: Vec<(Tree<'a>, Range<usize>, Vec<EncodingKeys>)>,
}

/// One tree of a [`CompiledForest`].
#[derive(Debug)]
pub(crate) struct CompiledTree<'a> {
    pub(crate) tree: Tree<'a>,
    pub(super) nodes: &'a [CompiledNode],
    /// The encodings that rows must be given before they descend.
    tables: &'a [EncodingKeys],
}

impl<'a> CompiledForest<'a> {
    pub(crate) fn new(trees: &[Tree<'a>], layout: &RowLayout, control: &Control) -> Result<Self> {
        let room = |tree: &Tree| usize::from(layout.form == RowForm::Keys) * tree.capacity();
        let mut nodes = random_access_table(trees.iter().map(room).sum())?;
        let (mut rest, mut end) = (&mut nodes[..], 0);
        let parts = Vec::from_iter(trees.iter().map(|tree| {
            end += room(tree);
            (*tree, end - room(tree), rest.split_off_mut(..room(tree)).expect("there is room"))
        }));
        let trees = control.map(parts, |(tree, start, nodes)| {
            let mut compiler =
                NodeCompiler { tree, layout, tables: Vec::new(), table_of: Vec::new() };
            let count = if layout.form == RowForm::Keys { compiler.compile(nodes)? } else { 0 };
            compiler.tables.retain(|table| layout.places[table.column].kind == KeyKind::SharedBit);
            Ok((tree, start..start + count, compiler.tables))
        })?;
        Ok(Self { nodes, trees })
    }

    pub(crate) fn tree(&self, index: usize) -> CompiledTree<'_> {
        let (tree, nodes, tables) = &self.trees[index];
        CompiledTree { tree: *tree, nodes: &self.nodes[nodes.clone()], tables }
    }
}

impl CompiledTree<'_> {
    /// Brings the nodes into cache in their order, which is faster than meeting them at random.
    pub(crate) fn warm(&self) {
        self.nodes
            .iter()
            .step_by(64 / size_of::<CompiledNode>())
            .for_each(|node| _ = std::hint::black_box(node.limit));
    }

    /// Whether [`Self::encode`] changes anything.
    pub(crate) fn has_encodings(&self) -> bool {
        !self.tables.is_empty()
    }

    /// Gives `rows` this tree's encodings of their levels, which they need before they descend.
    pub(crate) fn encode(&self, block: &mut RowBlock, rows: &[u32]) {
        let layout = &block.layout;
        for EncodingKeys { column, keys, .. } in self.tables {
            let Column::Factor { codes, .. } = layout.frame.columns()[*column] else {
                continue;
            };
            let cells = &mut block.keys[layout.places[*column].cell as usize + 1..];
            let (codes, width, other) = (&codes[block.first..], layout.width, keys.len() - 1);
            for row in rows.iter().map(|&row| row as usize) {
                cells[row * width] = keys[other.min(codes[row].max(0) as usize)];
            }
        }
    }
}

struct NodeCompiler<'a> {
    tree: Tree<'a>,
    layout: &'a RowLayout<'a>,
    tables: Vec<EncodingKeys>,
    /// Each column's place among the tables. Empty until there is one.
    table_of: Vec<Option<usize>>,
}

impl NodeCompiler<'_> {
    /// Returns how many of `nodes` the tree has.
    fn compile(&mut self, nodes: &mut [CompiledNode]) -> Result<usize> {
        let (mut index, mut known) = (0, 1);
        // Steps rely on this check of `Tree::node_count`, which as a pass of its own would add a
        // fifth to the time: a split's children are the next two nodes that no earlier split has.
        while index < known {
            let stored = self.tree.node(index)?;
            let node = self.node(index, stored).ok_or(Error::Damaged)?;
            if !stored.is_leaf() & (node.left != known) {
                return Err(Error::Damaged);
            }
            nodes[index as usize] = node;
            (index, known) = (index + 1, known + 2 * u32::from(!stored.is_leaf()));
        }
        Ok(known as usize)
    }

    /// Leaves and the common splits come in no order, so they are told apart without a branch.
    #[inline(always)]
    fn node(&mut self, index: u32, node: Packed) -> Option<CompiledNode> {
        let (column, is_leaf) = (node.column(), node.is_leaf());
        let ColumnCell { cell, kind } = *self.layout.places.get(column)?;
        let ([mask, limit], cell) = match (node.has_list(), node.encoding()) {
            (false, _) => (threshold_or_mask_test(node, kind), cell),
            _ if kind == KeyKind::Number => (ALWAYS_TIED, cell),
            (_, None) => (levels_test(self.tree.listed_codes(node).fold(0, add_level), kind), cell),
            (_, Some(encoding)) => self.encoding_test(column, encoding),
        };
        Some(CompiledNode {
            mask: select_unpredictable(is_leaf, 0, mask),
            limit: select_unpredictable(is_leaf, LEAF, limit),
            left: select_unpredictable(is_leaf, index, index.wrapping_add(node.step(false))),
            cell: cell as u16,
            column: column as u16,
        })
    }

    /// The mask and the limit of a split by an encoding, and the cell that they apply to.
    #[inline(always)]
    fn encoding_test(&mut self, column: usize, [start, last_left]: [u32; 2]) -> ([u32; 2], u32) {
        let ColumnCell { cell, kind } = self.layout.places[column];
        let limit = 2 * last_left.min(u16::MAX.into()) + 1;
        match self.table(column, start) {
            None => (ALWAYS_TIED, cell),
            Some(keys) if kind == KeyKind::OwnBit => {
                (levels_test(bits_below(keys, limit), kind), cell)
            }
            Some(_) => ([u32::MAX, limit], cell + 1),
        }
    }

    /// The keys of the column's table, if it is the one at `start`.
    fn table(&mut self, column: usize, start: u32) -> Option<&[u32]> {
        self.table_of.resize(self.layout.places.len(), None);
        if self.table_of[column].is_none() {
            let (other, mut keys) = self.tree.table(start).ok()?;
            keys.resize(keys.len().max(u32::BITS as usize - 1) + 1, other);
            keys.iter_mut().for_each(|key| *key = key.saturating_mul(2));
            self.table_of[column] = Some(self.tables.len());
            self.tables.push(EncodingKeys { column, start, keys });
        }
        let table = &self.tables[self.table_of[column]?];
        (table.start == start).then_some(&table.keys)
    }
}

/// The mask and the limit of a split that the node holds whole.
#[inline(always)]
fn threshold_or_mask_test(node: Packed, kind: KeyKind) -> [u32; 2] {
    let missing = u32::from(node.sends_missing_right()) * MISSING_KEY;
    let by_threshold = [!MISSING_KEY | missing, number_limit(node.value())];
    let codes = node.value().to_bits();
    let folded = codes | codes >> LEVEL_BITS | codes >> (2 * LEVEL_BITS);
    let by_mask = levels_test((folded as u32) << 1, kind);
    let suits_column = node.has_mask() != (kind == KeyKind::Number);
    let test = select_unpredictable(node.has_mask(), by_mask, by_threshold);
    select_unpredictable(suits_column, test, ALWAYS_TIED)
}

/// A row whose bit the `left` levels lack goes right. Any other ties, if levels share bits.
#[inline(always)]
fn levels_test(left: u32, kind: KeyKind) -> [u32; 2] {
    [!left, u32::from(kind == KeyKind::OwnBit)]
}

fn add_level(bits: u32, code: u32) -> u32 {
    bits | level_bit(code)
}

/// The bits of the levels whose key is below `limit`.
fn bits_below(keys: &[u32], limit: u32) -> u32 {
    let levels = (0..).zip(&keys[..u32::BITS as usize]);
    levels.fold(0, |bits, (code, &key): (u32, _)| bits | u32::from(key < limit) << code) << 1
}
