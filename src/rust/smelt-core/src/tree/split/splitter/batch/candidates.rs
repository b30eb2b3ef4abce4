//! The splits that eight lanes try, each on one column of one node.

use super::Found;
use crate::simd::{across_lanes, with_lanes, LANES};
use crate::tree::data::batch_rows::{CodeSpan, Job};
use crate::tree::split::best::Missing;
use crate::tree::split::lane_keys::{LaneKeys, NETWORK_SAMPLES, POSITION_BITS};
use crate::tree::split::packed::two_fields;
use crate::tree::split::scorer::{LaneSums, Scorer};
use crate::tree::split::splitter::levels::mean_order;
use crate::tree::split::splitter::network::sort_lanes;
use crate::tree::split::subsets::{sum_all_subsets, MAX_GROUPS};

/// The most codes that are counted.
const CELLS: usize = 256;

/// Room for every subset of few levels, and for every threshold with the missing values on either
/// side.
const ROWS: usize = 1 << (MAX_GROUPS - 1);

/// What the lanes search.
pub(super) struct Lanes<'a> {
    pub(super) jobs: &'a [Job],
    /// So many packed samples for each node as `size` says.
    pub(super) packed: &'a [u64],
    pub(super) size: usize,
    pub(super) span: CodeSpan,
    pub(super) scorer: &'a Scorer,
}

impl Lanes<'_> {
    /// A job's packed samples, and then any others.
    #[inline(always)]
    fn packed(&self, job: &Job) -> &[u64; NETWORK_SAMPLES] {
        self.packed[job.node as usize * self.size..].first_chunk().expect("there is spare room")
    }
}

#[derive(Debug)]
#[repr(C, align(64))]
struct Tables {
    /// The packed sum on the left of each split, or 0.
    lefts: [LaneSums; ROWS],
    /// The packed sum of each code. All zero between searches.
    cells: [LaneSums; CELLS],
    /// The sum of the missing values.
    missing: LaneSums,
    /// The keys on both sides of each threshold, or the levels on both sides.
    labels: [[LaneKeys; 2]; ROWS],
    /// The code of each sample.
    codes: [LaneKeys; NETWORK_SAMPLES],
}

#[derive(Debug)]
pub(super) struct Candidates {
    tables: Box<Tables>,
    /// The rows that have labels.
    labelled: usize,
    /// Twice as many, if those are followed by the same thresholds with the missing values last.
    len: usize,
}

impl Default for Candidates {
    fn default() -> Self {
        let tables = Tables {
            lefts: [[0; LANES]; ROWS],
            cells: [[0; LANES]; CELLS],
            missing: [0; LANES],
            labels: [Default::default(); ROWS],
            codes: [LaneKeys::default(); NETWORK_SAMPLES],
        };
        Self { tables: Box::new(tables), labelled: 0, len: 0 }
    }
}

impl Candidates {
    /// The greatest code for which counting so many samples beats sorting them.
    #[inline(always)]
    pub(super) fn most_counted(size: usize) -> u32 {
        (size + size / 2).min(CELLS - 1) as u32
    }

    /// Room for the codes of so many samples, from which the splits are listed.
    #[inline(always)]
    pub(super) fn codes(&mut self, size: usize) -> &mut [LaneKeys] {
        &mut self.tables.codes[..size]
    }

    #[inline(always)]
    pub(super) fn lefts(&self) -> &[LaneSums] {
        &self.tables.lefts[..self.len]
    }

    #[inline(always)]
    pub(super) fn found(&self, row: usize, lane: usize) -> Found {
        let (tables, is_last) = (&self.tables, row >= self.labelled);
        let label = &tables.labels[(row - usize::from(is_last) * self.labelled) % ROWS];
        let has_missing = usize::from(tables.missing[lane] != 0);
        Found {
            left: tables.lefts[row % ROWS][lane],
            label: [label[0].0[lane], label[1].0[lane]],
            missing: [Missing::Absent, Missing::First, Missing::Last]
                [has_missing << u8::from(is_last)],
        }
    }

    /// Lists the threshold after each sample, in the order of their codes.
    #[inline(always)]
    pub(super) fn list_sorted(&mut self, lanes: &Lanes) {
        let (Tables { lefts, labels, codes, missing, .. }, size) = (&mut *self.tables, lanes.size);
        for (position, entry) in codes[..size].iter_mut().enumerate() {
            entry.0 = entry.0.map(|code| code << POSITION_BITS | position as u32);
            across_lanes();
        }
        sort_lanes(codes, size);
        sum_in_order(lanes, &codes[..size], lefts);
        let (mut next, mut missing_sums) = ([0; LANES], [0; LANES]);
        let rows = codes[..size].iter().zip(&mut lefts[..size]).zip(&mut labels[..size]);
        for ((entry, left), label) in rows.rev() {
            let key = entry.0.map(|entry| entry >> POSITION_BITS);
            for lane in 0..LANES {
                left[lane] &= u64::from(key[lane] != next[lane]).wrapping_neg();
                missing_sums[lane] |= left[lane] & u64::from(key[lane] == 0).wrapping_neg();
            }
            (*label, next) = ([LaneKeys(key), LaneKeys(next)], key);
            across_lanes();
        }
        *missing = missing_sums;
        self.end_thresholds(size, lanes.span);
    }

    /// Lists the threshold after each code.
    #[inline(always)]
    pub(super) fn list_counted(&mut self, lanes: &Lanes) {
        let Tables { lefts, labels, codes, cells, missing } = &mut *self.tables;
        sum_by_code(lanes, &codes[..lanes.size], cells);
        *missing = cells[0];
        let CodeSpan { low, end } = lanes.span;
        let (mut sums, mut next, mut key) = (lanes.scorer.totals, [0; LANES], end as u32);
        let rows = cells[low..end].iter_mut().zip(&mut lefts[..end - low]);
        for ((cell, left), label) in rows.zip(&mut labels[..end - low]).rev() {
            let cell = std::mem::take(cell);
            key -= 1;
            (*left, *label) = (sums, [LaneKeys([key; LANES]), LaneKeys(next)]);
            for lane in 0..LANES {
                sums[lane] = sums[lane].wrapping_sub(cell[lane]);
                next[lane] = if cell[lane] != 0 { key } else { next[lane] };
            }
            across_lanes();
        }
        self.end_thresholds(end - low, lanes.span);
    }

    /// The last of so many thresholds has all samples on its left, and so divides only those that
    /// have a value from those that have none.
    #[inline(always)]
    fn end_thresholds(&mut self, count: usize, span: CodeSpan) {
        let Tables { lefts, missing, .. } = &mut *self.tables;
        (self.labelled, self.len) = (count, count - 1);
        if span.low == 0 && *missing != [0; LANES] {
            let (firsts, lasts) = lefts.split_at_mut(count);
            for (last, first) in lasts.iter_mut().zip(firsts) {
                for lane in 0..LANES {
                    let is_listed = u64::from(first[lane] != 0).wrapping_neg();
                    last[lane] = first[lane].wrapping_sub(missing[lane]) & is_listed;
                }
                across_lanes();
            }
            self.len = 2 * count;
        }
    }

    /// Lists, for each level, those whose mean is no greater.
    #[inline(always)]
    pub(super) fn list_prefixes(&mut self, lanes: &Lanes) {
        let Tables { lefts, labels, codes, cells, .. } = &mut *self.tables;
        sum_by_code(lanes, &codes[..lanes.size], cells);
        let (CodeSpan { low, end }, scorer) = (lanes.span, lanes.scorer);
        let (cells, mut orders) = (&mut cells[low..end], [[0.0; LANES]; MAX_GROUPS]);
        let (orders, mut present) = (&mut orders[..cells.len()], [0; LANES]);
        for ((order, cell), code) in orders.iter_mut().zip(&*cells).zip(low as u32..) {
            for lane in 0..LANES {
                order[lane] =
                    mean_order(two_fields(cell[lane], scorer.bits[lane], scorer.tally), code);
                present[lane] |= u64::from(cell[lane] != 0) << code;
            }
            across_lanes();
        }
        for ((last, left), label) in orders.iter().zip(lefts).zip(labels) {
            let (mut sums, mut members, mut bit) = ([0_u64; LANES], [0_u64; LANES], 1 << low);
            for (order, cell) in orders.iter().zip(&*cells) {
                for lane in 0..LANES {
                    let is_member = u64::from(order[lane] <= last[lane]).wrapping_neg();
                    sums[lane] = sums[lane].wrapping_add(cell[lane] & is_member);
                    members[lane] |= bit & is_member;
                }
                bit <<= 1;
                across_lanes();
            }
            *left = sums;
            *label = sides(members.map(|bits| bits as u32), present.map(|bits| bits as u32));
        }
        cells.fill([0; LANES]);
        (self.labelled, self.len) = (end - low, end - low);
    }

    /// Lists every subset of the levels that occur, without the last of them.
    #[inline(always)]
    pub(super) fn list_subsets(&mut self, lanes: &Lanes) {
        let Tables { lefts, labels, codes, cells, .. } = &mut *self.tables;
        sum_by_code(lanes, &codes[..lanes.size], cells);
        let (mut sums, mut present, mut most) = ([[0; LANES]; MAX_GROUPS], [0; LANES], 1);
        let mut members = [[LaneKeys::default(); 2]; MAX_GROUPS];
        for lane in 0..lanes.jobs.len().min(LANES) {
            let mut count = 0;
            for (code, cell) in cells[..lanes.span.end].iter_mut().enumerate() {
                let sum = std::mem::take(&mut cell[lane]);
                let bit = u32::from(sum != 0) << code;
                (sums[count][lane], members[count][0].0[lane]) = (sum, bit);
                present[lane] |= bit;
                count += usize::from(sum != 0);
            }
            most = most.max(count);
        }
        sum_all_subsets(&sums, most, lefts, |a, b| {
            std::array::from_fn(|lane| a[lane].wrapping_add(b[lane]))
        });
        sum_all_subsets(&members, most, labels, |a, b| {
            sides(std::array::from_fn(|lane| a[0].0[lane] | b[0].0[lane]), present)
        });
        (self.labelled, self.len) = (1 << (most - 1), 1 << (most - 1));
    }

    /// Replaces each sum with what `keep` makes of it and its lane.
    #[inline(always)]
    pub(super) fn restrict(&mut self, keep: impl Fn(u64, usize) -> u64) {
        for left in &mut self.tables.lefts[..self.len] {
            for (lane, left) in left.iter_mut().enumerate() {
                *left = keep(*left, lane);
            }
            across_lanes();
        }
    }
}

#[inline(always)]
fn sides(members: [u32; LANES], present: [u32; LANES]) -> [LaneKeys; 2] {
    [LaneKeys(members), LaneKeys(std::array::from_fn(|lane| present[lane] & !members[lane]))]
}

/// Writes each lane's running sum, in the order of the positions in its `sorted` entries.
#[inline(never)]
fn sum_in_order(lanes: &Lanes, sorted: &[LaneKeys], lefts: &mut [LaneSums]) {
    for (lane, job) in (0..LANES).zip(lanes.jobs) {
        let (packed, mut sum) = (lanes.packed(job), 0_u64);
        for (left, entry) in lefts.iter_mut().zip(sorted) {
            sum = sum.wrapping_add(packed[usize::from(entry.0[lane] as u8)]);
            left[lane] = sum;
        }
    }
}

/// Adds each sample to the cell of its code. The lanes take turns, so that no sum waits for the last.
#[inline(never)]
fn sum_by_code(lanes: &Lanes, codes: &[LaneKeys], cells: &mut [LaneSums; CELLS]) {
    with_lanes!(lanes.jobs.len(), |N| {
        let packed: [_; N] = std::array::from_fn(|lane| lanes.packed(&lanes.jobs[lane]));
        for (position, codes) in (0..NETWORK_SAMPLES).zip(codes) {
            for lane in 0..N {
                let cell = &mut cells[codes.0[lane] as usize % CELLS][lane];
                *cell = cell.wrapping_add(packed[lane][position]);
            }
        }
    });
}
