//! The best split of one node among its drawn columns.

use super::criterion::Criterion;
use super::encoding::{Encodings, MAX_KEY};
use super::groups::Groups;
use super::histogram::{self, CountedColumn, Histogram};
use super::keys::{
    gather_keys, gather_levels, gather_positioned, LaneSorter, Missing, Ordering, RowLanes,
};
use super::leader::{Leader, NO_GAIN};
use super::many_levels::ManyLevels;
use super::monotone::{scan_monotone, Direction};
use super::network::{sort_lanes, Entries, MAX_ROWS, POSITION_BITS};
use super::ranks::{reader, with_codes, Codes, ColumnKind, RankedFrame};
use super::sample::{Deviations, Sample};
use crate::bits::{bits_where, clear_bits, set_bits, WORD};
use crate::simd::{HALF, LANES};
use crate::{Control, Result};

#[derive(Debug)]
pub(crate) enum Split {
    /// Keys up to `key` go left.
    Keys { ordering: Ordering, key: u32 },
    /// Each of the `sides` has a bit for each of its few levels.
    Subset { column: u32, sides: [u16; 2] },
    /// The level `codes` go left.
    Levels { column: u32, codes: Vec<u32> },
}

impl Split {
    pub(crate) fn column(&self) -> u32 {
        let (Self::Keys { ordering: Ordering { column, .. }, .. }
        | Self::Subset { column, .. }
        | Self::Levels { column, .. }) = *self;
        column
    }
}

/// A node, and the columns as its tree sees them.
#[derive(Clone, Copy)]
pub(crate) struct Search<'a> {
    pub(crate) data: &'a RankedFrame<'a>,
    pub(crate) encodings: &'a Encodings,
    /// Empty without constraints.
    pub(crate) directions: &'a [Direction],
    pub(crate) samples: &'a [Sample],
    pub(crate) min_leaf: usize,
}

impl Search<'_> {
    #[inline]
    fn max_code(&self, ordering: &Ordering) -> u32 {
        if ordering.is_encoded {
            MAX_KEY
        } else {
            self.data.columns[ordering.column as usize].max_code
        }
    }
}

/// About the instructions that sorting or binning takes.
#[inline]
fn shared_cost(samples: usize, lanes: usize) -> usize {
    let half = 200 + samples * (40 + 12 * samples.ilog2().min(7) as usize);
    // All lanes take a third longer than half of them.
    half * (4 * lanes.div_ceil(LANES) - usize::from((1..=HALF).contains(&(lanes % LANES)))) / 3
}

#[derive(Default)]
pub(crate) struct Searcher {
    gain: f64,
    split: Option<Split>,
    orderings: Vec<Ordering>,
    /// The drawn factors of few levels.
    few: Vec<Ordering>,
    /// One for each sample, and at least as many as a network sorts.
    entries: Vec<Entries>,
    sorter: LaneSorter,
    histogram: Histogram,
    groups: Groups,
    pub(crate) many_levels: ManyLevels,
}

impl Searcher {
    pub(crate) fn new() -> Self {
        Self { entries: vec![Entries::default(); MAX_ROWS], ..Self::default() }
    }

    /// The best split and its gain. `criterion` must have entered the samples.
    pub(crate) fn best(
        &mut self,
        search: Search,
        drawn: &[u32],
        criterion: &mut impl Criterion,
    ) -> Option<(Split, f64)> {
        self.gain = NO_GAIN;
        let kind = |column: u32| search.data.columns[column as usize].kind;
        if self.entries.len() < search.samples.len() {
            self.entries.resize(search.samples.len(), Entries::default());
        }
        self.orderings.clear();
        self.few.clear();
        let mut has_many = false;
        for drawn in drawn.chunks(WORD) {
            let few = bits_where(drawn, |&column| {
                has_many |= kind(column) == ColumnKind::ManyLevels;
                kind(column) == ColumnKind::FewLevels
            });
            let ordering =
                |column| Ordering { column, missing: Missing::Absent, is_encoded: false };
            self.few.extend(set_bits(few).map(|place| ordering(drawn[place])));
            let ordered = clear_bits(few, drawn.len());
            if !has_many && !search.data.has_missing && search.directions.is_empty() {
                self.orderings.extend(ordered.map(|place| ordering(drawn[place])));
            } else {
                ordered.for_each(|place| self.queue(search, drawn[place], criterion));
            }
        }
        if search.min_leaf == 1 && criterion.prefers_moments(search.data.max_code) {
            self.search_counted(search, criterion);
        }
        self.search_queued(search, criterion);
        // Between equal gains the earlier search wins, unless the first draw says otherwise.
        let subsets_lead = kind(*drawn.first()?) == ColumnKind::FewLevels;
        let floor =
            if subsets_lead && self.split.is_some() { self.gain.next_down() } else { self.gain };
        self.search_levels(search, floor, criterion);
        // These come last, as the best gain so far often spares them their sort.
        for drawn in drawn.chunks(WORD).filter(|_| has_many) {
            for place in
                set_bits(bits_where(drawn, |&column| kind(column) == ColumnKind::ManyLevels))
            {
                let (column, node) = (drawn[place], (search.samples, search.min_leaf));
                if let Some((gain, codes)) =
                    self.many_levels.search(search.data, column, node, criterion, self.gain)
                {
                    (self.gain, self.split) = (gain, Some(Split::Levels { column, codes }));
                }
            }
        }
        self.split.take().map(|split| (split, self.gain))
    }

    #[inline]
    fn queue(&mut self, search: Search, column: u32, criterion: &mut impl Criterion) {
        let Search { data, samples, .. } = search;
        let (ranked, start) = (&data.columns[column as usize], self.orderings.len());
        let ordering = |missing| Ordering { column, missing, is_encoded: false };
        let any_missing = || {
            with_codes!(data.lookup(column, samples.len()), |code| samples
                .iter()
                .any(|sample| code(sample.row) == 0))
        };
        if ranked.kind == ColumnKind::ManyLevels {
            let encoded = Ordering { is_encoded: true, ..ordering(Missing::Absent) };
            self.orderings.extend(search.encodings.has(column).then_some(encoded));
        } else if ranked.has_missing && any_missing() {
            self.orderings.extend([Missing::First, Missing::Last].map(ordering));
        } else {
            self.orderings.push(ordering(Missing::Absent));
        }
        match search.directions.get(column as usize) {
            None | Some(Direction::Free) => {}
            Some(&direction) => self.search_constrained(search, start, direction, criterion),
        }
    }

    /// Takes the orderings from `start` on out of the queue, and searches them in one direction.
    fn search_constrained(
        &mut self,
        search: Search,
        start: usize,
        direction: Direction,
        criterion: &mut impl Criterion,
    ) {
        let Search { data, encodings, samples, min_leaf, .. } = search;
        let (lanes, mut leader) = (self.orderings.split_off(start), Leader::new(self.gain));
        let Deviations::Numbers(moments) = criterion.deviations(samples) else {
            return;
        };
        let keys = gather_keys(data, encodings, &lanes, samples, &mut self.entries);
        for lane in 0..lanes.len() {
            scan_monotone(
                moments,
                min_leaf,
                direction,
                self.sorter.sort(&keys, lane),
                (lane, &mut leader),
            );
        }
        if let Some(cut) = leader.cut {
            self.gain = cut.gain;
            self.split = Some(Split::Keys { ordering: lanes[cut.lane], key: cut.key });
        }
    }

    /// Takes the orderings for which a histogram pays out of the queue, and searches them.
    fn search_counted(&mut self, search: Search, criterion: &mut impl Criterion) {
        let Search { data, encodings, samples, .. } = search;
        let (count, lanes) = (samples.len(), self.orderings.len());
        let cost = |ordering: &Ordering| histogram::cost(count, search.max_code(ordering));
        // Lanes share the work of sorting or binning, so those pay where there are many.
        let shared = shared_cost(count, lanes);
        let takes_all = self.orderings.iter().map(cost).fold(0, usize::saturating_add) <= shared;
        if lanes == 0 || !takes_all && count <= MAX_ROWS / 2 {
            return;
        }
        let is_counted = |ordering: &Ordering| takes_all || cost(ordering) <= shared / lanes;
        let mut leader = Leader::new(self.gain);
        for (lane, ordering) in self.orderings.iter().enumerate().filter(|lane| is_counted(lane.1))
        {
            let (max_code, missing) = (search.max_code(ordering), ordering.missing);
            let moments = criterion.moments(samples);
            if ordering.is_encoded {
                let code = reader(&encodings.of(ordering.column).by_row, 1);
                self.histogram.search(
                    CountedColumn { samples, code, max_code, missing, lane },
                    moments,
                    &mut leader,
                );
            } else {
                with_codes!(data.lookup(ordering.column, count), |code| {
                    self.histogram.search(
                        CountedColumn { samples, code, max_code, missing, lane },
                        moments,
                        &mut leader,
                    );
                });
            }
        }
        if let Some(cut) = leader.cut {
            self.gain = cut.gain;
            self.split = Some(Split::Keys { ordering: self.orderings[cut.lane], key: cut.key });
        }
        self.orderings.retain(|ordering| !is_counted(ordering));
    }

    fn search_queued(&mut self, search: Search, criterion: &mut impl Criterion) {
        let Search { data, encodings, samples, .. } = search;
        for lanes in self.orderings.chunks(LANES) {
            let max_key = lanes.iter().map(|lane| search.max_code(lane) + 1).max().unwrap_or(0);
            let fits_network =
                samples.len() <= MAX_ROWS && max_key.leading_zeros() >= POSITION_BITS;
            let is_plain = |lane: &Ordering| lane.missing == Missing::Absent && !lane.is_encoded;
            let from_rows = match data.by_row(samples.len()) {
                Some(Codes::Byte(codes)) if lanes.iter().all(is_plain) => {
                    let rows = RowLanes::new(codes, data, lanes);
                    criterion.cut_rows(samples, rows, max_key - 1, self.gain)
                }
                _ => None,
            };
            let cut = if let Some(cut) = from_rows {
                cut
            } else if fits_network && criterion.prefers_sorting(max_key) {
                let entries =
                    self.entries.first_chunk_mut().expect("the buffer starts at this length");
                gather_positioned(data, encodings, lanes, samples, entries);
                sort_lanes(entries, samples.len());
                criterion.cut_sorted(samples, &entries[..samples.len()], lanes.len(), self.gain)
            } else {
                let keys = gather_keys(data, encodings, lanes, samples, &mut self.entries);
                criterion.cut_keys(samples, &keys, &mut self.sorter, self.gain)
            };
            if let Some(cut) = cut {
                self.gain = cut.gain;
                self.split = Some(Split::Keys { ordering: lanes[cut.lane], key: cut.key });
            }
        }
    }

    fn search_levels(&mut self, search: Search, mut floor: f64, criterion: &mut impl Criterion) {
        for lanes in self.few.chunks(LANES) {
            let codes = gather_levels(search.data, lanes, search.samples, &mut self.entries);
            if let Some(found) =
                criterion.cut_levels(search.samples, &codes, &mut self.groups, floor)
            {
                (self.gain, floor) = (found.gain, found.gain);
                self.split =
                    Some(Split::Subset { column: lanes[found.lane].column, sides: found.sides });
            }
        }
    }
}

/// As [`Searcher::best`], with the columns in parts that do not depend on the threads.
pub(crate) fn best_in_parallel<C: Criterion>(
    search: Search,
    drawn: &[u32],
    criterion: fn() -> C,
    control: &Control,
) -> Result<Option<(Split, f64)>> {
    let helper = || {
        let mut criterion = criterion();
        criterion.enter(search.samples, search.min_leaf);
        (Searcher::new(), criterion)
    };
    let parts = drawn.chunks(drawn.len().div_ceil(32).next_multiple_of(LANES));
    let found = control.map_with(parts, helper, |(searcher, criterion), part| {
        Ok(searcher.best(search, part, criterion))
    })?;
    Ok(found.into_iter().flatten().reduce(|best, next| if next.1 > best.1 { next } else { best }))
}
