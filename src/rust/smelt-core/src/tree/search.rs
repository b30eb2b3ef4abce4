//! The best split of one node among its drawn columns.

use super::criterion::{Criterion, Groups, Keys, Sample};
use super::network::{sort_lanes, Entries, MAX_ROWS, POSITION_BITS};
use super::ranks::{widen, with_codes, RankedColumn, RankedFrame};
use crate::simd::{vectorized, LANES};

/// Below any real gain, so that a split that gains nothing is still taken.
const NO_GAIN: f64 = -1.0;
const UNSEEN: u32 = u32::MAX;

/// A numeric column with its missing values placed first or last.
///
/// A column that has any is searched both ways. That learns their direction, and
/// includes the split on missingness itself.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Ordering {
    pub(super) column: u32,
    /// The key of a missing value: 0, or one past the greatest rank.
    pub(super) missing_key: u32,
}

impl Ordering {
    #[inline(always)]
    pub(super) fn key(self, rank: u32) -> u32 {
        if rank == 0 {
            self.missing_key
        } else {
            rank
        }
    }
}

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
    entries: Box<[Entries; MAX_ROWS]>,
    keys: [Keys; LANES],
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
            entries: Box::new([Entries::default(); MAX_ROWS]),
            keys: Default::default(),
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
                    self.search_levels(column, ranked, samples, criterion);
                } else if !ranked.is_factor && !factors {
                    self.queue(column, ranked, samples);
                }
            }
            if !factors {
                self.search_queued(data, samples, criterion);
            }
        }
        self.split.take().map(|split| (split, self.gain))
    }

    #[inline]
    fn queue(&mut self, column: u32, ranked: &RankedColumn, samples: &[Sample]) {
        self.orderings.push(Ordering { column, missing_key: 0 });
        let any_missing = || {
            with_codes!(&ranked.codes, |codes| samples
                .iter()
                .any(|sample| codes[sample.row as usize] == 0))
        };
        if ranked.has_missing && any_missing() {
            self.orderings.push(Ordering { column, missing_key: ranked.max_code + 1 });
        }
    }

    fn search_queued(
        &mut self,
        data: &RankedFrame,
        samples: &[Sample],
        criterion: &mut impl Criterion,
    ) {
        for lanes in self.orderings.chunks_mut(LANES) {
            let ranked = |ordering: &Ordering| &data.columns[ordering.column as usize];
            let max_key = lanes.iter().map(|lane| ranked(lane).max_code + 1).max().unwrap_or(0);
            let fits_network =
                samples.len() <= MAX_ROWS && max_key.leading_zeros() >= POSITION_BITS;
            let (cut, searched) = if fits_network && criterion.prefers_sorting(max_key) {
                for (lane, ordering) in lanes.iter().enumerate() {
                    gather_lane(ranked(ordering), *ordering, samples, &mut self.entries, lane);
                }
                sort_lanes(&mut self.entries, samples.len());
                (
                    criterion.cut_sorted(&self.entries[..samples.len()], lanes.len(), self.gain),
                    lanes,
                )
            } else {
                let mut varying = 0;
                for lane in 0..lanes.len() {
                    let keys = &mut self.keys[varying];
                    gather_keys(ranked(&lanes[lane]), lanes[lane], samples, keys);
                    lanes[varying] = lanes[lane];
                    varying += usize::from(keys.low < keys.high);
                }
                (criterion.cut_keys(&self.keys[..varying], self.gain), lanes)
            };
            if let Some(cut) = cut {
                self.gain = cut.gain;
                self.split = Some(Split::Keys { ordering: searched[cut.lane], key: cut.key });
            }
        }
    }

    fn search_levels(
        &mut self,
        column: u32,
        ranked: &RankedColumn,
        samples: &[Sample],
        criterion: &mut impl Criterion,
    ) {
        self.group(ranked, samples);
        if self.code_of_group.len() < 2 {
            return;
        }
        let Some(gain) = criterion.cut_groups(&self.groups, self.gain, &mut self.side) else {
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
    fn group(&mut self, ranked: &RankedColumn, samples: &[Sample]) {
        let Groups { of_sample, sizes } = &mut self.groups;
        if self.group_of_code.len() <= ranked.max_code as usize {
            self.group_of_code.resize(ranked.max_code as usize + 1, UNSEEN);
        }
        of_sample.clear();
        sizes.clear();
        self.code_of_group.clear();
        with_codes!(&ranked.codes, |codes| of_sample
            .extend(samples.iter().map(|sample| widen(codes[sample.row as usize]))));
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

#[inline]
fn gather_lane(
    ranked: &RankedColumn,
    ordering: Ordering,
    samples: &[Sample],
    entries: &mut [Entries; MAX_ROWS],
    lane: usize,
) {
    with_codes!(&ranked.codes, |codes| {
        for (position, (entry, sample)) in entries.iter_mut().zip(samples).enumerate() {
            let key = ordering.key(widen(codes[sample.row as usize]));
            entry.0[lane] = key << POSITION_BITS | position as u32;
        }
    });
}

fn gather_keys(ranked: &RankedColumn, ordering: Ordering, samples: &[Sample], keys: &mut Keys) {
    keys.values.clear();
    with_codes!(&ranked.codes, |codes| {
        let codes = &codes[..];
        keys.values.extend(samples.iter().map(|sample| widen(codes[sample.row as usize])));
    });
    let values = &mut keys.values[..];
    (keys.low, keys.high) = vectorized!({
        let (mut low, mut high) = (u32::MAX, 0);
        for key in values {
            *key = ordering.key(*key);
            (low, high) = (low.min(*key), high.max(*key));
        }
        (low, high)
    });
}
