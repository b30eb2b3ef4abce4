//! A node's keys in up to eight columns, one in each vector lane.

use super::encoding::Encodings;
use super::level_lanes::LevelCodes;
use super::network::{Entries, POSITION_BITS};
use super::ranks::{with_codes, with_slice, RankedFrame};
use super::sample::Sample;
use crate::simd::{across_lanes, each_lane, vectorized, with_lanes, LANES};
use crate::sort::{keyed, unkeyed, RadixSorter};

/// Lanes take turns on this many samples, which stay in the first-level cache.
const STRIP: usize = 256;

/// Where a search puts a node's missing values.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Missing {
    /// The node has none.
    Absent,
    /// At key 0.
    First,
    /// One past the greatest rank.
    Last,
}

/// A numeric column in the order in which it is searched.
///
/// A column with missing values is searched both ways. That learns their
/// direction, and includes the split on missingness itself.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Ordering {
    pub(crate) column: u32,
    pub(crate) missing: Missing,
    /// Whether it is a factor that is searched by its [encoding](super::encoding).
    pub(crate) is_encoded: bool,
}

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
    fn of(data: &RankedFrame, lanes: &[Ordering]) -> Self {
        let mut keying = Self { used: [0; LANES], missing_keys: [0; LANES] };
        for (lane, ordering) in lanes.iter().enumerate() {
            keying.used[lane] = u32::MAX;
            if ordering.missing == Missing::Last {
                keying.missing_keys[lane] = data.columns[ordering.column as usize].max_code + 1;
            }
        }
        keying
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
    data: &RankedFrame,
    encodings: &Encodings,
    lanes: &[Ordering],
    samples: &[Sample],
    entries: &'a mut [Entries],
) -> Keys<'a> {
    let (entries, keying) = (&mut entries[..samples.len()], Keying::of(data, lanes));
    let (mut low, mut high) = (Entries([u32::MAX; LANES]), Entries::default());
    for (strip, entries) in samples.chunks(STRIP).zip(entries.chunks_mut(STRIP)) {
        gather_ranks(data, lanes, samples.len(), strip, entries);
        encode_lanes(encodings, lanes, strip, entries);
        (low, high) = vectorized!(key_and_bound(entries, keying, low, high));
    }
    Keys { entries, lanes: lanes.len(), low: low.0, high: high.0 }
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
pub(crate) fn gather_positioned(
    data: &RankedFrame,
    encodings: &Encodings,
    lanes: &[Ordering],
    samples: &[Sample],
    entries: &mut [Entries],
) {
    let (entries, keying) = (&mut entries[..samples.len()], Keying::of(data, lanes));
    gather_ranks(data, lanes, samples.len(), samples, entries);
    encode_lanes(encodings, lanes, samples, entries);
    vectorized!(key_and_position(entries, keying));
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

/// Fills one of `entries` for each sample with its codes in some factors of few levels.
pub(crate) fn gather_levels<'a>(
    data: &RankedFrame,
    lanes: &[Ordering],
    samples: &[Sample],
    entries: &'a mut [Entries],
) -> LevelCodes<'a> {
    let entries = &mut entries[..samples.len()];
    gather_ranks(data, lanes, samples.len(), samples, entries);
    let (mut low, mut high) = ([1; LANES], [0; LANES]);
    each_lane(lanes.len(), |lane| {
        let column = &data.columns[lanes[lane].column as usize];
        (low[lane], high[lane]) = (u32::from(!column.has_missing), column.max_code);
    });
    LevelCodes { entries, lanes: lanes.len(), low, high }
}

/// Replaces the level codes of encoded lanes with their keys.
#[inline]
fn encode_lanes(
    encodings: &Encodings,
    lanes: &[Ordering],
    samples: &[Sample],
    entries: &mut [Entries],
) {
    for (lane, ordering) in lanes.iter().enumerate().take(LANES).filter(|lane| lane.1.is_encoded) {
        let encoding = encodings.of(ordering.column);
        for (entry, sample) in entries.iter_mut().zip(samples) {
            entry.0[lane] = encoding.by_row[sample.row as usize].into();
        }
    }
}

/// `samples` are some of those of a node that has `node_size`.
fn gather_ranks(
    data: &RankedFrame,
    lanes: &[Ordering],
    node_size: usize,
    samples: &[Sample],
    entries: &mut [Entries],
) {
    if let Some(codes) = data.by_row(node_size) {
        return with_slice!(codes, |codes| with_lanes!(lanes.len(), |N| RowLanes::new(
            codes, data, lanes
        )
        .gather::<N>(samples, entries)));
    }
    for (lane, ordering) in lanes.iter().enumerate().take(LANES) {
        with_codes!(data.lookup(ordering.column, node_size), |code| {
            for (entry, sample) in entries.iter_mut().zip(samples) {
                entry.0[lane] = code(sample.row);
            }
        });
    }
}

/// Some columns of the frame's copy by rows.
#[derive(Debug, Clone, Copy)]
pub(crate) struct RowLanes<'a, T> {
    codes: &'a [T],
    width: u32,
    columns: [u32; LANES],
    pub(crate) lanes: usize,
}

impl<'a, T: Copy + Into<u32>> RowLanes<'a, T> {
    #[inline(always)]
    pub(crate) fn new(codes: &'a [T], data: &RankedFrame, lanes: &[Ordering]) -> Self {
        let mut columns = [0; LANES];
        each_lane(lanes.len(), |lane| columns[lane] = lanes[lane].column);
        Self { codes, width: data.columns.len() as u32, columns, lanes: lanes.len() }
    }

    /// A function from a row to its codes in the first `N` lanes.
    #[inline(always)]
    pub(crate) fn reader<const N: usize>(self) -> impl Fn(u32) -> [T; N] + 'a {
        // With a slice for each lane, and all of one length, one check serves a whole row.
        let len = self.codes.len() + 1 - self.width as usize;
        let lanes: [&[T]; N] =
            std::array::from_fn(|lane| &self.codes[self.columns[lane] as usize..][..len]);
        move |row| {
            let start = row as usize * self.width as usize;
            std::array::from_fn(|lane| lanes[lane][start])
        }
    }

    #[inline(never)]
    fn gather<const N: usize>(self, samples: &[Sample], entries: &mut [Entries]) {
        let read = self.reader::<N>();
        for (entry, sample) in entries.iter_mut().zip(samples) {
            entry.0[..N].copy_from_slice(&read(sample.row).map(Into::into));
        }
    }
}
