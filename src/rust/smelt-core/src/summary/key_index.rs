//! Finding equal keys.

use crate::control::ranges;
use crate::word_map::quick_hash;
use crate::{memory, Control, Result};

/// Up to so many slots fit the cache. Most stay empty there, so that a search ends at its first.
const SPARSE_SLOTS: usize = 1 << 16;

const KEYS_A_TASK: usize = 8192;

/// Where each of some keys first occurs.
pub(super) struct KeyIndex<'a> {
    keys: &'a [u64],
    /// Positions from one, or zero where empty.
    slots: Vec<u32>,
    /// For each key, the position of the first that equals it.
    pub(super) firsts: Vec<u32>,
}

impl<'a> KeyIndex<'a> {
    pub(super) fn new(keys: &'a [u64]) -> Result<Self> {
        let room = (32 * keys.len()).min(SPARSE_SLOTS).max(2 * keys.len()).next_power_of_two();
        let mut index =
            Self { keys, slots: memory::zeros(room)?, firsts: memory::with_capacity(keys.len())? };
        for (&key, position) in keys.iter().zip(1..) {
            let slot = index.slot(key);
            if index.slots[slot] == 0 {
                index.slots[slot] = position;
            }
            index.firsts.push(index.slots[slot] - 1);
        }
        Ok(index)
    }

    /// The slot that holds `key`, or else the empty one that would.
    #[inline(always)]
    fn slot(&self, key: u64) -> usize {
        let mask = self.slots.len() - 1;
        // The low bits of a whole number's double are zero.
        let mut slot = quick_hash(key ^ key >> 32) as usize & mask;
        while self.slots[slot] != 0 && self.keys[self.slots[slot] as usize - 1] != key {
            slot = (slot + 1) & mask;
        }
        slot
    }

    #[inline(always)]
    pub(super) fn find(&self, key: u64) -> Option<usize> {
        (self.slots[self.slot(key)] as usize).checked_sub(1)
    }
}

/// For each of `keys`, the position of the first that has the same bits.
pub fn first_equal(keys: &[f64]) -> Result<Vec<u32>> {
    Ok(KeyIndex::new(bytemuck::cast_slice(keys))?.firsts)
}

/// For each of `keys`, the first position in `table` that has the same bits. The shorter of the two
/// is indexed.
pub fn match_keys(keys: &[f64], table: &[f64], control: &Control) -> Result<Vec<Option<u32>>> {
    let mut found = memory::filled(None, keys.len())?;
    if table.len() < keys.len() {
        let index = KeyIndex::new(bytemuck::cast_slice(table))?;
        control.map(
            found.chunks_mut(KEYS_A_TASK).zip(keys.chunks(KEYS_A_TASK)),
            |(out, keys)| {
                for (place, key) in out.iter_mut().zip(keys) {
                    *place = index.find(key.to_bits()).map(|first| first as u32);
                }
                Ok(())
            },
        )?;
        return Ok(found);
    }
    let index = KeyIndex::new(bytemuck::cast_slice(keys))?;
    let hit = |row: usize| Some((index.find(table[row].to_bits())?, row as u32));
    control.fold(
        ranges(table.len(), KEYS_A_TASK),
        || (),
        |(), rows| Ok(Vec::from_iter(rows.filter_map(hit))),
        |hits| hits.into_iter().for_each(|(first, row)| _ = found[first].get_or_insert(row)),
    )?;
    for (position, &first) in index.firsts.iter().enumerate() {
        found[position] = found[first as usize];
    }
    Ok(found)
}
