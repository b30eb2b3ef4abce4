//! Where rows end up when a set of their columns comes from another row, their donor.
//!
//! A row descends once. Where its donor's value would turn the other way, a path starts, and only
//! paths are followed further.

use crate::tree::{walk, with_traversal, CompiledTree, RowBlock, Traversal, Urgency, Walker};
use crate::Result;

/// Rows that descend together.
pub(super) const BATCH: usize = 64;

/// Rows of the next batch that are loaded while this one descends two levels.
const ROWS_A_PASS: usize = 6;

/// A row of the batch on its way down, with one set of columns taken from its donor.
#[derive(Debug, Clone, Copy)]
#[repr(C, align(32))]
struct PermutedPath<Row, SetOf> {
    /// The row and its donor.
    rows: [Row; 2],
    node: u32,
    set: u32,
    /// Its [`Divergence`].
    id: usize,
    set_of: SetOf,
}

impl<R: Traversal, SetOf: Fn(usize) -> usize + Copy> Walker<R> for PermutedPath<R::Row, SetOf> {
    #[inline(always)]
    fn place(&mut self) -> &mut u32 {
        &mut self.node
    }

    #[inline(always)]
    fn row(&self, node: R::Node) -> R::Row {
        self.rows[usize::from((self.set_of)(R::column(node)) as u32 == self.set)]
    }
}

/// A place where a donor's value leads elsewhere.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Divergence {
    /// The row's place in its batch.
    pub(crate) slot: u32,
    /// The column at first, and in the end its set.
    pub(crate) set: u32,
    /// The other child at first, and in the end the leaf below it.
    pub(crate) node: u32,
}

#[derive(Debug, Default)]
pub(crate) struct PermutationWalker {
    divergences: Vec<Divergence>,
    /// For each row of the batch, a bit for each set that has left its path.
    diverted: Vec<u64>,
    leaves: Vec<u32>,
}

impl PermutationWalker {
    /// Takes `pairs` of a row and its donor down a sound tree. `set_of` gives each column's set among
    /// so many `sets`, or that number if it has none. `visit` gets each batch of the pairs, their
    /// leaves, and the leaf under each set that changes it.
    pub(crate) fn walk(
        &mut self,
        compiled: &CompiledTree,
        block: &RowBlock,
        pairs: &[[u32; 2]],
        (sets, set_of): (usize, impl Fn(usize) -> usize + Copy),
        mut visit: impl FnMut(&[[u32; 2]], &[u32], &[Divergence]) -> Result<()>,
    ) -> Result<()> {
        with_traversal!(compiled, block, |traversal| {
            let mut paths = Vec::new();
            for (index, batch) in pairs.chunks(BATCH).enumerate() {
                let mut rows = [[traversal.row(batch[0][0]); 2]; BATCH];
                for (rows, &[own, donor]) in rows.iter_mut().zip(batch) {
                    *rows = [traversal.row(own), traversal.row(donor)];
                }
                let upcoming =
                    pairs.iter().skip((index + 1) * BATCH).take(BATCH).map(|pair| pair[1]);
                let found = self.find_divergences(traversal, &rows, batch.len(), upcoming);
                let found = self.keep_firsts(found, sets, set_of);
                let (leaves, divergences) =
                    (&self.leaves[..batch.len()], &mut self.divergences[..found]);
                leaves.iter().for_each(|&leaf| compiled.tree.prefetch(leaf));
                paths.clear();
                paths.extend(divergences.iter().enumerate().map(
                    |(id, &Divergence { slot, set, node })| PermutedPath {
                        rows: rows[slot as usize % BATCH],
                        node,
                        set,
                        id,
                        set_of,
                    },
                ));
                let arrive = |path: PermutedPath<_, _>| divergences[path.id].node = path.node;
                // SAFETY: every path starts where a step led.
                unsafe { walk(traversal, compiled.tree.capacity(), &mut paths, arrive) }?;
                visit(batch, leaves, divergences)?;
            }
        });
        Ok(())
    }

    /// Finds the leaf of each of the first `len` rows, and returns how many divergences they met.
    /// Meanwhile it loads the `upcoming` rows, a few at a time.
    #[inline(never)]
    fn find_divergences<R: Traversal>(
        &mut self,
        traversal: R,
        rows: &[[R::Row; 2]; BATCH],
        len: usize,
        mut upcoming: impl Iterator<Item = u32>,
    ) -> usize {
        let mut places: [[u32; 2]; BATCH] = std::array::from_fn(|slot| [slot as u32, 0]);
        self.leaves.resize(BATCH, 0);
        let (mut active, mut found) = (len, 0);
        while active > 0 {
            for row in upcoming.by_ref().take(ROWS_A_PASS) {
                traversal.load_row(traversal.row(row), Urgency::Soon);
            }
            self.divergences
                .resize(self.divergences.len().max(found + 2 * BATCH), Divergence::default());
            let divergences = self.divergences[found..].first_chunk_mut().expect("there is room");
            // SAFETY: every place is the root, or came from a step.
            found +=
                unsafe { descend_two_levels(traversal, rows, &mut places[..active], divergences) };
            for index in 0..std::mem::take(&mut active) {
                let [slot, at] = places[index];
                self.leaves[slot as usize] = at;
                places[active % BATCH] = [slot, at];
                // SAFETY: the place came from a step.
                active += usize::from(!R::is_leaf(unsafe { traversal.node(at) }));
            }
        }

        found
    }

    /// Of so many divergences, keeps each row's first in each set, and returns their number.
    #[inline(never)]
    fn keep_firsts(&mut self, found: usize, sets: usize, set_of: impl Fn(usize) -> usize) -> usize {
        let words = (sets + 1).div_ceil(64);
        self.diverted.resize(BATCH * words, 0);
        let mut firsts = 0;
        for index in 0..found {
            let divergence = self.divergences[index];
            let set = set_of(divergence.set as usize);
            let seen = &mut self.diverted[divergence.slot as usize * words + set / 64];
            self.divergences[firsts] = Divergence { set: set as u32, ..divergence };
            firsts += usize::from((*seen >> (set % 64) & 1 == 0) & (set < sets));
            *seen |= 1 << (set % 64);
        }
        self.diverted.fill(0);
        firsts
    }
}

/// Moves each row down from its slot and node in `places`, and returns how many divergences it met.
///
/// # Safety
///
/// Every node must be fit for [`Traversal::node`].
#[inline(never)]
unsafe fn descend_two_levels<R: Traversal>(
    traversal: R,
    rows: &[[R::Row; 2]; BATCH],
    places: &mut [[u32; 2]],
    divergences: &mut [Divergence; 2 * BATCH],
) -> usize {
    let mut found = 0;
    for [slot, at] in places {
        let [own, donor] = rows[*slot as usize % BATCH];
        for _ in 0..2 {
            // SAFETY: the place is the caller's, or came from a step.
            let node = unsafe { traversal.node(*at) };
            let (next, other) = (traversal.next(*at, node, own), traversal.next(*at, node, donor));
            divergences[found % (2 * BATCH)] =
                Divergence { slot: *slot, set: R::column(node) as u32, node: other };
            found += usize::from(next != other);
            *at = next;
        }
    }
    found
}
