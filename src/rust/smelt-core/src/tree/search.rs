//! The best split of one node among its drawn columns.

use super::criterion::{Criterion, Groups, Sample};
use super::keys::{gather_keys, gather_positioned, Missing, Ordering, RowLanes};
use super::network::{sort_lanes, Entries, MAX_ROWS, POSITION_BITS};
use super::ranks::{with_codes, Codes, RankedFrame};
use crate::simd::LANES;
use crate::{Control, Result};

/// Below any real gain, so that a split that gains nothing is still taken.
const NO_GAIN: f64 = -1.0;
const UNSEEN: u32 = u32::MAX;

#[derive(Debug)]
pub(super) enum Split {
    /// Keys up to `key` go left.
    Keys { ordering: Ordering, key: u32 },
    /// The ascending level `codes` go left.
    Levels { column: u32, codes: Vec<u32> },
}

pub(super) struct Searcher {
    gain: f64,
    split: Option<Split>,
    orderings: Vec<Ordering>,
    /// One for each sample, and at least as many as a network sorts.
    entries: Vec<Entries>,
    groups: Groups,
    group_of_code: Vec<u32>,
    code_of_group: Vec<u32>,
    side: Vec<bool>,
}

impl Searcher {
    pub(super) fn new() -> Self {
        Self {
            gain: NO_GAIN,
            split: None,
            orderings: Vec::new(),
            entries: vec![Entries::default(); MAX_ROWS],
            groups: Groups::default(),
            group_of_code: Vec::new(),
            code_of_group: Vec::new(),
            side: Vec::new(),
        }
    }

    /// The best split and its gain. `criterion` must have entered `samples`.
    pub(super) fn best(
        &mut self,
        data: &RankedFrame,
        drawn: &[u32],
        samples: &[Sample],
        criterion: &mut impl Criterion,
    ) -> Option<(Split, f64)> {
        self.gain = NO_GAIN;
        self.orderings.clear();
        // Between equal gains the earlier search wins, so the first draw decides which kind leads.
        let factors_first = data.columns[*drawn.first()? as usize].is_factor;
        for factors in [factors_first, !factors_first] {
            for &column in drawn {
                let ranked = &data.columns[column as usize];
                if ranked.is_factor && factors {
                    self.search_levels(data, column, samples, criterion);
                } else if !ranked.is_factor && !factors {
                    self.queue(data, column, samples);
                }
            }
            if !factors {
                self.search_queued(data, samples, criterion);
            }
        }
        self.split.take().map(|split| (split, self.gain))
    }

    #[inline]
    fn queue(&mut self, data: &RankedFrame, column: u32, samples: &[Sample]) {
        let ranked = &data.columns[column as usize];
        let any_missing = || {
            with_codes!(data.lookup(column, samples.len()), |code| samples
                .iter()
                .any(|sample| code(sample.row) == 0))
        };
        if ranked.has_missing && any_missing() {
            self.orderings.extend(
                [Missing::First, Missing::Last].map(|missing| Ordering { column, missing }),
            );
        } else {
            self.orderings.push(Ordering { column, missing: Missing::Absent });
        }
    }

    fn search_queued(
        &mut self,
        data: &RankedFrame,
        samples: &[Sample],
        criterion: &mut impl Criterion,
    ) {
        for lanes in self.orderings.chunks(LANES) {
            let ranked = |ordering: &Ordering| &data.columns[ordering.column as usize];
            let max_key = lanes.iter().map(|lane| ranked(lane).max_code + 1).max().unwrap_or(0);
            let fits_network =
                samples.len() <= MAX_ROWS && max_key.leading_zeros() >= POSITION_BITS;
            let from_rows = match data.by_row(samples.len()) {
                Some(Codes::Byte(codes))
                    if lanes.iter().all(|lane| lane.missing == Missing::Absent) =>
                {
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
                gather_positioned(data, lanes, samples, entries);
                sort_lanes(entries, samples.len());
                criterion.cut_sorted(samples, &entries[..samples.len()], lanes.len(), self.gain)
            } else {
                self.entries.resize(self.entries.len().max(samples.len()), Entries::default());
                let keys = gather_keys(data, lanes, samples, &mut self.entries);
                criterion.cut_keys(samples, &keys, self.gain)
            };
            if let Some(cut) = cut {
                self.gain = cut.gain;
                self.split = Some(Split::Keys { ordering: lanes[cut.lane], key: cut.key });
            }
        }
    }

    fn search_levels(
        &mut self,
        data: &RankedFrame,
        column: u32,
        samples: &[Sample],
        criterion: &mut impl Criterion,
    ) {
        self.group(data, column, samples);
        if self.code_of_group.len() < 2 {
            return;
        }
        let Some(gain) = criterion.cut_groups(samples, &self.groups, self.gain, &mut self.side)
        else {
            return;
        };
        let signed_draws = |(sample, &group): (&Sample, &u32)| {
            i64::from(sample.count) * if self.side[group as usize] { 1 } else { -1 }
        };
        let marked_is_smaller =
            samples.iter().zip(&self.groups.of_sample).map(signed_draws).sum::<i64>() <= 0;
        let mut codes: Vec<u32> = (self.code_of_group.iter().zip(&self.side))
            .filter_map(|(&code, &marked)| (marked == marked_is_smaller).then_some(code))
            .collect();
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
pub(super) fn best_in_parallel<C: Criterion>(
    data: &RankedFrame,
    drawn: &[u32],
    samples: &[Sample],
    min_leaf: usize,
    criterion: fn() -> C,
    control: &Control,
) -> Result<Option<(Split, f64)>> {
    let helper = || {
        let mut criterion = criterion();
        criterion.enter(samples, min_leaf);
        (Searcher::new(), criterion)
    };
    let parts = drawn.chunks(drawn.len().div_ceil(32).next_multiple_of(LANES));
    let found = control.map_with(parts, helper, |(searcher, criterion), part| {
        Ok(searcher.best(data, part, samples, criterion))
    })?;
    Ok(found.into_iter().flatten().reduce(|best, next| if next.1 > best.1 { next } else { best }))
}
