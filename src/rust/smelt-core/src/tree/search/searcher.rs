//! The best split of one node among its drawn columns.

use super::criterion::Criterion;
use super::encoding::{Encoding, Encodings, MAX_KEY};
use super::keys::{gather_keys, gather_positioned, LaneSorter, Missing, Ordering, RowLanes};
use super::leader::Leader;
use super::monotone::{scan_monotone, Direction};
use super::network::{sort_lanes, Entries, MAX_ROWS, POSITION_BITS};
use super::ranks::{with_codes, Codes, ColumnKind, RankedFrame};
use super::sample::{Deviations, Groups, Sample};
use super::shrinkage::LevelTable;
use crate::rng::Rng;
use crate::simd::LANES;
use crate::{Control, Result};

/// Below any real gain, so that a split that gains nothing is still taken.
const NO_GAIN: f64 = -1.0;
const UNSEEN: u32 = u32::MAX;

#[derive(Debug)]
pub(crate) enum Split {
    /// Keys up to `key` go left.
    Keys { ordering: Ordering, key: u32 },
    /// The ascending level `codes` go left.
    Levels { column: u32, codes: Vec<u32> },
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

#[derive(Default)]
pub(crate) struct Searcher {
    gain: f64,
    split: Option<Split>,
    orderings: Vec<Ordering>,
    /// One for each sample, and at least as many as a network sorts.
    entries: Vec<Entries>,
    sorter: LaneSorter,
    groups: Groups,
    group_of_code: Vec<u32>,
    code_of_group: Vec<u32>,
    table: LevelTable,
    side: Vec<bool>,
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
        self.orderings.clear();
        let kind = |column: u32| search.data.columns[column as usize].kind;
        // Between equal gains the earlier search wins, so the first draw decides which kind leads.
        let subsets_first = kind(*drawn.first()?) == ColumnKind::FewLevels;
        for is_subsets in [subsets_first, !subsets_first] {
            for &column in drawn {
                match (kind(column), is_subsets) {
                    (ColumnKind::FewLevels, true) => self.search_levels(search, column, criterion),
                    (ColumnKind::FewLevels, false) | (_, true) => {}
                    (_, false) => self.queue(search, column, criterion),
                }
            }
            if !is_subsets {
                self.search_queued(search, criterion);
            }
        }
        // These come last, as the best gain so far often spares them their sort.
        for &column in drawn.iter().filter(|&&column| kind(column) == ColumnKind::ManyLevels) {
            self.search_many_levels(search, column, criterion);
        }
        self.split.take().map(|split| (split, self.gain))
    }

    /// The encoding of a column, from the root's samples, which `criterion` must have entered.
    pub(crate) fn encode(
        &mut self,
        data: &RankedFrame,
        column: u32,
        samples: &[Sample],
        criterion: &mut impl Criterion,
        rng: &mut Rng,
    ) -> Option<Encoding> {
        self.group(data, column, samples);
        let groups = (&self.groups, &self.code_of_group[..]);
        Encoding::new(samples, groups, criterion.deviations(samples), &mut self.table, rng)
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
        self.entries.resize(self.entries.len().max(samples.len()), Entries::default());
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

    fn search_queued(&mut self, search: Search, criterion: &mut impl Criterion) {
        let Search { data, encodings, samples, .. } = search;
        for lanes in self.orderings.chunks(LANES) {
            let max_key = |lane: &Ordering| match lane.is_encoded {
                true => MAX_KEY + 1,
                false => data.columns[lane.column as usize].max_code + 1,
            };
            let max_key = lanes.iter().map(max_key).max().unwrap_or(0);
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
                self.entries.resize(self.entries.len().max(samples.len()), Entries::default());
                let keys = gather_keys(data, encodings, lanes, samples, &mut self.entries);
                criterion.cut_keys(samples, &keys, &mut self.sorter, self.gain)
            };
            if let Some(cut) = cut {
                self.gain = cut.gain;
                self.split = Some(Split::Keys { ordering: lanes[cut.lane], key: cut.key });
            }
        }
    }

    fn search_levels(&mut self, search: Search, column: u32, criterion: &mut impl Criterion) {
        self.group(search.data, column, search.samples);
        if self.code_of_group.len() > 1 {
            let found =
                criterion.cut_groups(search.samples, &self.groups, self.gain, &mut self.side);
            found.inspect(|&gain| self.take_side(column, search.samples, gain));
        }
    }

    fn search_many_levels(&mut self, search: Search, column: u32, criterion: &mut impl Criterion) {
        let Search { data, samples, min_leaf, .. } = search;
        self.group(data, column, samples);
        if self.code_of_group.len() < 2 {
            return;
        }
        let factor = criterion.gain_per_variance();
        let floor = factor.map_or(NO_GAIN, |factor| self.gain / factor);
        self.table.fill(&self.groups, criterion.deviations(samples));
        let Some(found) =
            self.table.best_subset(&self.groups.sizes, min_leaf, floor, &mut self.side)
        else {
            return;
        };
        // Any other gain is shrunk by as much as the variance that the split explains.
        let gain = factor.map(|factor| factor * found.shrunken).unwrap_or_else(|| {
            let keys = Vec::from_iter(self.side.iter().map(|&marked| u32::from(marked)));
            let cut = criterion.cut_ranked_groups(samples, &self.groups, &keys, NO_GAIN);
            cut.map_or(NO_GAIN, |cut| cut.gain * (found.shrunken / found.raw).min(1.0))
        });
        if gain > self.gain {
            self.take_side(column, samples, gain);
        }
    }

    /// Makes the marked groups the best split. The side with fewer draws goes left.
    fn take_side(&mut self, column: u32, samples: &[Sample], gain: f64) {
        let signed_draws = |(sample, &group): (&Sample, &u32)| {
            i64::from(sample.count) * if self.side[group as usize] { 1 } else { -1 }
        };
        let marked_is_smaller =
            samples.iter().zip(&self.groups.of_sample).map(signed_draws).sum::<i64>() <= 0;
        let mut codes = match self.split.take() {
            Some(Split::Levels { codes, .. }) => codes,
            _ => Vec::new(),
        };
        codes.clear();
        let sides = self.code_of_group.iter().zip(&self.side);
        codes.extend(
            sides.filter_map(|(&code, &marked)| (marked == marked_is_smaller).then_some(code)),
        );
        codes.sort_unstable();
        self.gain = gain;
        self.split = Some(Split::Levels { column, codes });
    }

    /// Numbers the levels as they appear, so that no split depends on their codes.
    fn group(&mut self, data: &RankedFrame, column: u32, samples: &[Sample]) {
        let ranked = &data.columns[column as usize];
        let Groups { of_sample, sizes } = &mut self.groups;
        if self.group_of_code.len() <= ranked.max_code as usize {
            self.group_of_code.resize(ranked.max_code as usize + 1, UNSEEN);
        }
        of_sample.clear();
        sizes.clear();
        self.code_of_group.clear();
        with_codes!(data.lookup(column, samples.len()), |code| of_sample
            .extend(samples.iter().map(|sample| code(sample.row))));
        for code_then_group in of_sample {
            let group = &mut self.group_of_code[*code_then_group as usize];
            if *group == UNSEEN {
                *group = sizes.len() as u32;
                sizes.push(0);
                self.code_of_group.push(*code_then_group);
            }
            sizes[*group as usize] += 1;
            *code_then_group = *group;
        }
        for &code in &self.code_of_group {
            self.group_of_code[code as usize] = UNSEEN;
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
