//! A node's keys in up to eight columns, one in each vector lane.

use super::lane::{Lane, Reader};
use super::network::{Entries, POSITION_BITS};
use super::split::{Missing, Ordering, Search};
use crate::simd::{across_lanes, vectorized, with_lanes, HALF, LANES};
use crate::sort::{keyed, unkeyed, RadixSorter};

/// Lanes take turns on this many samples, which stay in the first-level cache.
const STRIP: usize = 256;

/// Sorts one lane at a time, with reusable buffers.
#[derive(Debug, Default)]
pub(crate) struct LaneSorter {
    entries: Vec<u64>,
    sorter: RadixSorter,
}

impl LaneSorter {
    /// A function from a place in the order to the key and the position of the sample there.
    pub(crate) fn sort(&mut self, keys: &Keys, lane: usize) -> impl Fn(usize) -> (u32, usize) + '_ {
        let (low, positioned) = (keys.low[lane], keys.entries.iter().enumerate());
        self.entries.clear();
        self.entries.extend(positioned.map(|(position, keys)| keyed(keys.0[lane] - low, position)));
        self.sorter.sort(&mut self.entries, keys.high[lane] - low);
        let entries = &self.entries[..];
        move |index| unkeyed(entries[index] + keyed(low, 0))
    }
}

/// The keys of each sample, in the order of the samples. Unused lanes hold 0.
#[derive(Debug)]
pub(crate) struct Keys<'a> {
    pub(crate) entries: &'a [Entries],
    pub(crate) lanes: usize,
    pub(crate) low: [u32; LANES],
    pub(crate) high: [u32; LANES],
}

/// Turns ranks into keys.
#[derive(Clone, Copy)]
struct Keying {
    used: [u32; LANES],
    missing_keys: [u32; LANES],
}

impl Keying {
    #[inline(always)]
    fn of(drawn: &[Lane], orderings: &[Ordering]) -> Self {
        let used = std::array::from_fn(|lane| u32::from(lane < orderings.len()).wrapping_neg());
        let mut missing_keys = [0; LANES];
        for (key, ordering) in missing_keys.iter_mut().zip(orderings) {
            if ordering.missing == Missing::Last {
                *key = drawn[ordering.place as usize].max_code + 1;
            }
        }
        Self { used, missing_keys }
    }

    #[inline(always)]
    fn key(&self, ranks: &Entries, lane: usize) -> u32 {
        let rank = ranks.0[lane] & self.used[lane];
        if rank == 0 {
            self.missing_keys[lane]
        } else {
            rank
        }
    }
}

/// Fills one of `entries` for each sample with its keys.
pub(crate) fn gather_keys<'a>(
    search: &Search,
    orderings: &[Ordering],
    entries: &'a mut [Entries],
) -> Keys<'a> {
    let entries = &mut entries[..search.reader.samples.len()];
    let keying = Keying::of(search.drawn, orderings);
    let (mut low, mut high) = (Entries([u32::MAX; LANES]), Entries::default());
    for (strip, entries) in search.reader.strips(STRIP).zip(entries.chunks_mut(STRIP)) {
        gather_ranks(&strip, search.drawn, orderings, entries);
        (low, high) = vectorized!(key_and_bound(entries, keying, low, high));
    }
    Keys { entries, lanes: orderings.len(), low: low.0, high: high.0 }
}

#[inline(always)]
fn key_and_bound(
    entries: &mut [Entries],
    keying: Keying,
    mut low: Entries,
    mut high: Entries,
) -> (Entries, Entries) {
    for entry in entries {
        for lane in 0..LANES {
            entry.0[lane] = keying.key(entry, lane);
            low.0[lane] = low.0[lane].min(entry.0[lane]);
            high.0[lane] = high.0[lane].max(entry.0[lane]);
        }
        across_lanes();
    }
    (low, high)
}

/// As [`gather_keys`], with each sample's position below its key, for a sorting network.
#[inline(always)]
pub(crate) fn gather_positioned(search: &Search, orderings: &[Ordering], entries: &mut [Entries]) {
    let entries = &mut entries[..search.reader.samples.len()];
    gather_ranks(&search.reader, search.drawn, orderings, entries);
    key_and_position(entries, Keying::of(search.drawn, orderings));
}

#[inline(always)]
fn key_and_position(entries: &mut [Entries], keying: Keying) {
    for (position, entry) in entries.iter_mut().enumerate() {
        for lane in 0..LANES {
            entry.0[lane] = keying.key(entry, lane) << POSITION_BITS | position as u32;
        }
        across_lanes();
    }
}

#[inline(always)]
fn gather_ranks(reader: &Reader, drawn: &[Lane], orderings: &[Ordering], entries: &mut [Entries]) {
    for (half, orderings) in orderings.chunks(HALF).enumerate() {
        with_lanes!(orderings.len(), up to HALF, |N| {
            let lanes = std::array::from_fn(|lane| &drawn[orderings[lane].place as usize]);
            gather::<N>(reader, lanes, half % 2 * HALF, entries);
        });
    }
}

/// Writes the codes in `lanes` to the entries' lanes from `first` on.
#[inline(never)]
fn gather<const N: usize>(
    reader: &Reader,
    lanes: [&Lane; N],
    first: usize,
    entries: &mut [Entries],
) {
    let (entries, first) = (&mut entries[..reader.samples.len()], first & HALF);
    reader.each(lanes, |position, _, codes| {
        entries[position].0[first..first + N].copy_from_slice(&codes);
    });
}
