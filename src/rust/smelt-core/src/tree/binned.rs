//! Exact squared-error splits at the speed of a histogram.
//!
//! Keys fall into bins, and the bin edges are scored. Each bin's sums then bound
//! the best gain inside it, and only bins that could beat the leader are sorted.

use super::criterion::{Keys, Leader};
use super::variance::Totals;
use crate::simd::{greater, lesser, vectorized, LANES};
use crate::sort::{keyed, unkeyed, RadixSorter};

const MAX_BINS: usize = 1024;

/// Weight, positive residuals, negative residuals and sample count: one vector.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(32))]
pub(super) struct Sums([f64; 4]);

impl Sums {
    #[inline(always)]
    pub(super) fn of([weight, residual]: [f64; 2], samples: f64) -> Self {
        Self([weight, greater(residual, 0.0), lesser(residual, 0.0), samples])
    }

    #[inline(always)]
    pub(super) fn add(&mut self, other: Self) {
        for index in 0..4 {
            self.0[index] += other.0[index];
        }
    }

    /// Offers the cut that has these sums on its left.
    #[inline(always)]
    pub(super) fn offer(self, totals: &Totals, leader: &mut Leader, lane: usize, key: u32) {
        let Self([weight, positive, negative, samples]) = self;
        let (square, balance) = ((positive + negative).powi(2), totals.balance(weight));
        if square > leader.gain * balance && totals.allows(samples as usize) {
            leader.offer(square / balance, lane, key);
        }
    }
}

/// Running sums over one lane's bins: entry `b` covers the bins before `b`.
#[derive(Debug, Default)]
struct Histogram {
    running: Vec<Sums>,
    shift: u32,
}

#[derive(Debug, Default)]
pub(super) struct BinnedSearch {
    samples: Vec<Sums>,
    histograms: [Histogram; LANES],
    open: Vec<bool>,
    entries: Vec<u64>,
    sorter: RadixSorter,
}

impl BinnedSearch {
    pub(super) fn search(
        &mut self,
        lanes: &[Keys],
        moments: &[[f64; 2]],
        totals: &Totals,
        leader: &mut Leader,
    ) {
        // A bin of about sqrt(n) samples can hide about one standard error of gain.
        let max_bins = (4 * totals.samples.isqrt()).clamp(16, MAX_BINS);
        vectorized!({
            self.samples.clear();
            self.samples.extend(moments.iter().map(|&sample| Sums::of(sample, 1.0)));
            for (lane, (keys, histogram)) in lanes.iter().zip(&mut self.histograms).enumerate() {
                if keys.low == keys.high {
                    histogram.shift = 0;
                    continue;
                }
                histogram.fill(keys, &self.samples, max_bins);
                histogram.offer_edges(keys, totals, leader, lane);
            }
        });
        // The leading lane goes first: what it finds closes bins in the others.
        let first = leader.cut.map_or(0, |cut| cut.lane);
        for lane in (first..lanes.len()).chain(0..first) {
            if self.histograms[lane].shift > 0 && self.open_bins(lane, totals, leader.gain) {
                self.search_open_bins(&lanes[lane], lane, totals, leader);
            }
        }
    }

    /// Marks the bins that may hold a gain above `floor`; returns whether any does.
    fn open_bins(&mut self, lane: usize, totals: &Totals, floor: f64) -> bool {
        let bound = Bound::new(totals, floor);
        let running = &self.histograms[lane].running;
        self.open.clear();
        self.open.extend(running.windows(2).map(|edges| bound.is_open(edges[0], edges[1])));
        self.open.contains(&true)
    }

    fn search_open_bins(&mut self, keys: &Keys, lane: usize, totals: &Totals, leader: &mut Leader) {
        let Histogram { running, shift } = &self.histograms[lane];
        let open_samples: f64 = (running.windows(2).zip(&self.open))
            .map(|(edges, &open)| f64::from(open) * (edges[1].0[3] - edges[0].0[3]))
            .sum();
        self.entries.resize(open_samples as usize + 1, 0);
        let (entries, open) = (&mut self.entries[..], &self.open[..]);
        let mut kept = 0;
        for (position, &key) in keys.values.iter().enumerate() {
            entries[kept] = keyed(key - keys.low, position);
            kept += usize::from(open[((key - keys.low) >> shift) as usize]);
        }
        self.entries.truncate(kept);
        self.sorter.sort(&mut self.entries, keys.high - keys.low);

        for bin in self.entries.chunk_by(|&a, &b| unkeyed(a).0 >> shift == unkeyed(b).0 >> shift) {
            let mut left = running[(unkeyed(bin[0]).0 >> shift) as usize];
            for pair in bin.windows(2) {
                let (key, position) = unkeyed(pair[0]);
                left.add(self.samples[position]);
                if key != unkeyed(pair[1]).0 {
                    left.offer(totals, leader, lane, keys.low + key);
                }
            }
        }
    }
}

impl Histogram {
    #[inline(always)]
    fn fill(&mut self, keys: &Keys, samples: &[Sums], max_bins: usize) {
        let span = (keys.high - keys.low) as usize;
        self.shift = usize::BITS - (span / max_bins).leading_zeros();
        self.running.clear();
        self.running.resize((span >> self.shift) + 2, Sums::default());
        let (bins, low, shift) = (&mut self.running[1..], keys.low, self.shift);
        for (&key, &sample) in keys.values.iter().zip(samples) {
            bins[((key - low) >> shift) as usize].add(sample);
        }
        let mut total = Sums::default();
        for bin in bins {
            total.add(*bin);
            *bin = total;
        }
    }

    #[inline(always)]
    fn offer_edges(&self, keys: &Keys, totals: &Totals, leader: &mut Leader, lane: usize) {
        for edge in 1..self.running.len() - 1 {
            let last_key = keys.low + ((edge as u32) << self.shift) - 1;
            self.running[edge].offer(totals, leader, lane, last_key);
        }
    }
}

/// Decides whether any order of a bin's samples could beat `floor`.
///
/// As samples move left, the point (weight, residual sum) stays in a hexagon:
/// it climbs no faster than the greatest residual and no higher than the bin's
/// positive sum, and falls likewise. The gain is convex, so it peaks at a corner.
struct Bound<'a> {
    totals: &'a Totals,
    floor: f64,
    weight_per_rise: f64,
    weight_per_fall: f64,
}

impl<'a> Bound<'a> {
    fn new(totals: &'a Totals, floor: f64) -> Self {
        Self {
            totals,
            floor,
            weight_per_rise: lesser(totals.greatest_residual.abs().recip(), f64::MAX),
            weight_per_fall: lesser(totals.least_residual.abs().recip(), f64::MAX),
        }
    }

    #[inline(always)]
    fn is_open(&self, Sums(before): Sums, Sums(after): Sums) -> bool {
        let rise = (after[1] - before[1]) * self.weight_per_rise;
        let fall = (before[2] - after[2]) * self.weight_per_fall;
        let beats = |residual: f64, early: f64, late: f64| {
            let balance = lesser(
                self.totals.balance(before[0] + early),
                self.totals.balance(after[0] - late),
            );
            residual * residual > self.floor * balance
        };
        (after[3] - before[3] > 1.0)
            & (beats(after[1] + before[2], rise, fall) | beats(before[1] + after[2], fall, rise))
    }
}
