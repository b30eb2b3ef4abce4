//! The best split of one node among its drawn columns.

use super::criterion::Criterion;
use super::groups::Groups;
use super::histogram::Histograms;
use super::keys::{gather_keys, gather_positioned, LaneSorter};
use super::leader::{Cut, Leader, NO_GAIN};
use super::many_levels::ManyLevels;
use super::monotone::{scan_monotone, Direction};
use super::network::{sort_lanes, Entries, MAX_ROWS, POSITION_BITS};
use super::plan::Plan;
use super::sample::Deviations;
use super::sorted::SortedSearch;
use super::split::{Found, Missing, Ordering, Search, Split};
use crate::bits::{set_bits, WORD};
use crate::simd::{vectorized, LANES};
use crate::{Control, Result};

/// The best split so far.
#[derive(Default)]
struct Best {
    found: Option<Found>,
    /// Where the columns that are being searched begin among all that were drawn.
    first_place: u32,
}

impl Best {
    /// What a split must exceed to have a chance.
    #[inline(always)]
    fn floor(&self) -> f64 {
        self.found.as_ref().map_or(NO_GAIN, |best| best.gain.next_down())
    }

    #[inline(always)]
    fn offer(&mut self, found: Option<Found>) {
        let Some(mut found) = found else { return };
        found.place += self.first_place;
        if self.found.as_ref().is_none_or(|best| found.beats(best)) {
            self.found = Some(found);
        }
    }

    #[inline(always)]
    fn offer_cut(&mut self, cut: Option<Cut>, orderings: &[Ordering]) {
        self.offer(cut.map(|Cut { gain, lane, key }| {
            let Ordering { place, missing } = orderings[lane];
            Found { gain, place, split: Split::Keys { missing, key, next: None }, draws: None }
        }));
    }
}

#[derive(Default)]
pub(crate) struct Searcher {
    places: Vec<u32>,
    orderings: Vec<Ordering>,
    /// One for each sample, and at least as many as a network sorts.
    entries: Vec<Entries>,
    sorter: LaneSorter,
    sorted: SortedSearch,
    histograms: Histograms,
    groups: Groups,
    pub(crate) many_levels: ManyLevels,
}

impl Searcher {
    /// `criterion` must have entered the samples. It is meant to be called in `vectorized!`.
    #[inline(always)]
    pub(crate) fn best(&mut self, search: Search, criterion: &mut impl Criterion) -> Option<Found> {
        let mut best = Best::default();
        for drawn in search.drawn.chunks(WORD) {
            self.search_part(&Search { drawn, ..search }, criterion, &mut best);
            best.first_place += WORD as u32;
        }
        best.found
    }

    #[inline(always)]
    fn search_part(&mut self, search: &Search, criterion: &mut impl Criterion, best: &mut Best) {
        let (plan, samples) = (Plan::new(search, criterion), search.reader.samples);
        if plan.counted != 0 {
            self.places.clear();
            self.places.extend(set_bits(plan.counted).map(|place| place as u32));
            let tally = criterion.tally(samples).expect("the criterion gave its cost");
            best.offer(self.histograms.search(search, &self.places, tally));
        }
        if plan.ordered != 0 {
            if self.entries.len() < samples.len().max(MAX_ROWS) {
                self.entries.resize(samples.len().max(MAX_ROWS), Entries::default());
            }
            self.orderings.clear();
            if !search.data.has_missing && search.directions.is_empty() {
                let ordering = |place| Ordering { place: place as u32, missing: Missing::Absent };
                self.orderings.extend(set_bits(plan.ordered).map(ordering));
            } else {
                set_bits(plan.ordered)
                    .for_each(|place| self.queue(search, place as u32, criterion, best));
            }
            self.search_queued(search, criterion, best);
        }
        for place in set_bits(plan.few) {
            best.offer(self.search_levels(search, place as u32, criterion, best.floor()));
        }
        // These come last, as the best gain so far often spares them their sort.
        for place in set_bits(plan.many) {
            best.offer(self.many_levels.search(search, place as u32, criterion, best.floor()));
        }
    }

    /// Queues a column's orderings. Those of a constrained column are searched at once.
    fn queue(
        &mut self,
        search: &Search,
        place: u32,
        criterion: &mut impl Criterion,
        best: &mut Best,
    ) {
        let (lane, mut has_missing) = (&search.drawn[place as usize], false);
        if lane.has_missing {
            search.reader.each([lane], |_, _, [code]| has_missing |= code == 0);
        }
        let ways: &[Missing] =
            if has_missing { &[Missing::First, Missing::Last] } else { &[Missing::Absent] };
        let start = self.orderings.len();
        self.orderings.extend(ways.iter().map(|&missing| Ordering { place, missing }));
        let direction = *search.directions.get(lane.column as usize).unwrap_or(&Direction::Free);
        if direction == Direction::Free {
            return;
        }
        let (orderings, mut leader) = (self.orderings.split_off(start), Leader::new(best.floor()));
        let Deviations::Numbers(moments) = criterion.deviations(search.reader.samples) else {
            return;
        };
        let keys = gather_keys(search, &orderings, &mut self.entries);
        for lane in 0..orderings.len() {
            let entry = self.sorter.sort(&keys, lane);
            scan_monotone(moments, search.min_leaf, direction, entry, (lane, &mut leader));
        }
        best.offer_cut(leader.cut, &orderings);
    }

    #[inline(always)]
    fn search_queued(&mut self, search: &Search, criterion: &mut impl Criterion, best: &mut Best) {
        let samples = search.reader.samples;
        for lanes in self.orderings.chunks(LANES) {
            let max_key = |lane: &Ordering| search.drawn[lane.place as usize].max_code + 1;
            let max_key = lanes.iter().map(max_key).max().unwrap_or(0);
            let fits_network =
                samples.len() <= MAX_ROWS && max_key.leading_zeros() >= POSITION_BITS;
            let cut = if fits_network && criterion.prefers_sorting(max_key) {
                let entries = self.entries.first_chunk_mut().expect("the buffer has this length");
                gather_positioned(search, lanes, entries);
                sort_lanes(entries, samples.len());
                let sorted = &entries[..samples.len()];
                if let Some(tally) = criterion.tally(samples) {
                    best.offer(self.sorted.search(search, lanes, sorted, tally));
                    continue;
                }
                criterion.cut_sorted(samples, sorted, lanes.len(), best.floor())
            } else if let Some(cut) = criterion.cut_ranks(search, lanes, max_key - 1, best.floor())
            {
                cut
            } else {
                let keys = gather_keys(search, lanes, &mut self.entries);
                criterion.cut_keys(samples, &keys, &mut self.sorter, best.floor())
            };
            best.offer_cut(cut, lanes);
        }
    }

    fn search_levels(
        &mut self,
        search: &Search,
        place: u32,
        criterion: &mut impl Criterion,
        floor: f64,
    ) -> Option<Found> {
        self.groups.fill(search.reader, &search.drawn[place as usize]);
        if self.groups.len() < 2 {
            return None;
        }
        let (gain, side) = criterion.cut_groups(search.reader.samples, &self.groups, floor)?;
        let mut sides = [0; 2];
        for (group, code) in self.groups.codes.iter().enumerate() {
            sides[(side >> group & 1) as usize] |= 1 << code;
        }
        Some(Found { gain, place, split: Split::Subset { sides }, draws: None })
    }
}

/// As [`Searcher::best`] for a node of so many `draws`, with the columns in parts that do not
/// depend on the threads.
pub(crate) fn best_in_parallel<C: Criterion>(
    search: Search,
    draws: u32,
    criterion: fn() -> C,
    control: &Control,
) -> Result<Option<Found>> {
    let helper = || {
        let mut criterion = criterion();
        criterion.enter(search.reader.samples, draws, search.min_leaf);
        (Searcher::default(), criterion)
    };
    let size = search.drawn.len().div_ceil(32).next_multiple_of(LANES);
    let found =
        control.map_with(search.drawn.chunks(size), helper, |(searcher, criterion), drawn| {
            Ok(vectorized!(searcher.best(Search { drawn, ..search }, criterion)))
        })?;
    let mut best = Best::default();
    for found in found {
        best.offer(found);
        best.first_place += size as u32;
    }
    Ok(best.found)
}
