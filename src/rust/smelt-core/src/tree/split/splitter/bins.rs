//! Exact splits of numbers or of two classes, at the speed of a histogram.
//!
//! Keys fall into bins, and the bin edges are scored. Each bin's sums then bound
//! the best gain inside it, and only bins that could hold a better split are sorted.

use super::bin_gains::BinGains;
use super::keys::NodeKeys;
use crate::bits::filter_into;
use crate::simd::{across_lanes, greater, lesser, vectorized, with_lanes, HALF, LANES};
use crate::sort::{keyed, unkeyed, RadixSorter};
use crate::tree::split::best::{BestByLane, BestThreshold};
use crate::tree::split::criterion::residuals::ResidualSums;
use crate::tree::split::lane_keys::LaneKeys;

const MAX_BINS: usize = 1024;

/// The slope of one bin a key.
const UNIT_SLOPE: u32 = 1 << 31;

#[derive(Debug, Default)]
pub(crate) struct BinSplitter(LaneBins<HALF>, LaneBins<LANES>);

impl BinSplitter {
    pub(crate) fn search(
        &mut self,
        keys: &NodeKeys,
        moments: &[[f64; 2]],
        gains: &impl BinGains,
        best: &mut BestThreshold,
    ) {
        if keys.lanes <= HALF {
            self.0.search(keys, moments, gains, best);
        } else {
            self.1.search(keys, moments, gains, best);
        }
    }
}

/// One bin of every lane.
#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
struct Bin<const N: usize>([ResidualSums; N]);

impl<const N: usize> Bin<N> {
    const EMPTY: Self = Self([ResidualSums([0.0; 4]); N]);
}

/// Spreads each lane's keys evenly over the bins.
#[derive(Debug, Clone, Copy)]
struct Binning<const N: usize> {
    low: [u32; N],
    /// Bins a key, in units of 2^-31.
    slope: [u32; N],
    bins: usize,
}

impl<const N: usize> Binning<N> {
    #[inline(always)]
    fn new(keys: &NodeKeys, max_bins: usize) -> Self {
        let mut binning =
            Self { low: std::array::from_fn(|lane| keys.low[lane]), slope: [0; N], bins: 0 };
        for lane in 0..N {
            let span = f64::from(keys.high[lane] - keys.low[lane]) + 1.0;
            let bins = lesser(span, max_bins as f64);
            binning.slope[lane] = (bins / span * f64::from(UNIT_SLOPE)) as u32;
            binning.bins = binning.bins.max(bins as usize);
        }
        binning
    }

    #[inline(always)]
    fn bin(&self, lane: usize, key: u32) -> u16 {
        ((u64::from(key - self.low[lane]) * u64::from(self.slope[lane])) >> 31) as u16
    }

    /// The greatest key that falls into `bin`.
    fn last_key(&self, lane: usize, bin: u32) -> u32 {
        self.low[lane] + ((((u64::from(bin) + 1) << 31) - 1) / u64::from(self.slope[lane])) as u32
    }
}

/// A search of the first `N` lanes.
#[derive(Debug, Default)]
struct LaneBins<const N: usize> {
    /// Each sample's bin in each lane.
    places: Vec<[u16; N]>,
    /// Running sums: entry `b` covers the bins before `b`.
    running: Vec<Bin<N>>,
    /// The most that a split inside each bin could gain.
    bounds: Vec<[f64; N]>,
    entries: Vec<u64>,
    sorter: RadixSorter,
}

impl<const N: usize> LaneBins<N> {
    fn search(
        &mut self,
        keys: &NodeKeys,
        moments: &[[f64; 2]],
        gains: &impl BinGains,
        best: &mut BestThreshold,
    ) {
        // A bin of about sqrt(n) samples can hide about one standard error of gain.
        let binning = Binning::new(keys, (2 * moments.len().isqrt()).clamp(16, MAX_BINS));
        self.places.resize(self.places.len().max(moments.len()), [0; N]);
        self.running.resize(MAX_BINS + 1, Bin::EMPTY);
        self.running[..=binning.bins].fill(Bin::EMPTY);
        self.bounds.resize(binning.bins, [0.0; N]);
        vectorized!(place(keys.entries, binning, &mut self.places));
        vectorized!(with_lanes!(keys.lanes, |USED| fill::<N, USED>(
            &self.places,
            moments,
            &mut self.running
        )));
        let (edges, mut bounds) =
            vectorized!(scan(&mut self.running[1..=binning.bins], gains, &mut self.bounds));
        if let Some((gain, lane, bin)) = edges.best(keys.lanes, best.gain) {
            best.offer(gain, lane, binning.last_key(lane, bin));
        }
        // The most promising lane goes first: what it finds closes bins in the others.
        loop {
            let has_inner_splits = |&lane: &usize| binning.slope[lane] < UNIT_SLOPE;
            let open = (0..keys.lanes).filter(has_inner_splits).filter(|&l| bounds[l] > best.gain);
            let Some(lane) = open.max_by(|&a, &b| bounds[a].total_cmp(&bounds[b])) else {
                return;
            };
            bounds[lane] = f64::NEG_INFINITY;
            self.sort_open_bins(keys, lane, best.gain);
            vectorized!(self.offer_inner_splits(moments, gains, keys.low[lane], lane, best));
        }
    }

    /// Lists, in order, the samples of the bins that may hold a gain above `min_gain`.
    fn sort_open_bins(&mut self, keys: &NodeKeys, lane: usize, min_gain: f64) {
        let (lane, mut is_open) = (lane % N, [false; MAX_BINS]);
        is_open
            .iter_mut()
            .zip(&self.bounds)
            .for_each(|(is_open, bounds)| *is_open = bounds[lane] > min_gain);
        filter_into(
            &self.places[..keys.entries.len()],
            |bins| is_open[usize::from(bins[lane]) % MAX_BINS],
            |position| keyed(keys.entries[position].0[lane] - keys.low[lane], position),
            &mut self.entries,
        );
        self.sorter.sort(&mut self.entries, keys.high[lane] - keys.low[lane]);
    }

    #[inline(always)]
    fn offer_inner_splits(
        &self,
        moments: &[[f64; 2]],
        gains: &impl BinGains,
        low: u32,
        lane: usize,
        best: &mut BestThreshold,
    ) {
        let bin_of = |entry: u64| usize::from(self.places[unkeyed(entry).1][lane]);
        for bin in self.entries.chunk_by(|&a, &b| bin_of(a) == bin_of(b)) {
            let mut left = self.running[bin_of(bin[0])].0[lane];
            for pair in bin.windows(2) {
                let (key, position) = unkeyed(pair[0]);
                left = left + ResidualSums::of(moments[position]);
                if key != unkeyed(pair[1]).0 && gains.totals().allows(left.0[3]) {
                    best.offer(gains.gain(left, lane), lane, low + key);
                }
            }
        }
    }
}

#[inline(always)]
fn place<const N: usize>(entries: &[LaneKeys], binning: Binning<N>, places: &mut [[u16; N]]) {
    for (bins, entry) in places.iter_mut().zip(entries) {
        let LaneKeys(keys) = *entry;
        for lane in 0..N {
            bins[lane] = binning.bin(lane, keys[lane]);
        }
        across_lanes();
    }
}

#[inline(always)]
fn fill<const N: usize, const USED: usize>(
    places: &[[u16; N]],
    moments: &[[f64; 2]],
    running: &mut [Bin<N>],
) {
    let bins: &mut [_; MAX_BINS] =
        running[1..].first_chunk_mut().expect("the buffer has every bin");
    for (places, &moments) in places.iter().zip(moments) {
        let sums = ResidualSums::of(moments);
        for lane in 0..USED.min(N) {
            let bin = &mut bins[usize::from(places[lane]) % MAX_BINS].0[lane];
            *bin = *bin + sums;
        }
    }
}

/// Turns the bins into running sums, and bounds each. Returns each lane's best edge
/// and greatest bound.
#[inline(always)]
fn scan<const N: usize>(
    bins: &mut [Bin<N>],
    gains: &impl BinGains,
    bounds: &mut [[f64; N]],
) -> (BestByLane<N>, [f64; N]) {
    let gains = *gains;
    let (mut edges, mut greatest) = (BestByLane::new(), [f64::NEG_INFINITY; N]);
    let (mut before, mut forbidden) = (Bin::EMPTY, [f64::NEG_INFINITY; N]);
    for (index, (bin, bounds)) in bins.iter_mut().zip(bounds).enumerate() {
        for lane in 0..N {
            bin.0[lane] = bin.0[lane] + before.0[lane];
        }
        for lane in 0..N {
            let (gain, sizes) =
                (gains.gain(bin.0[lane], lane), [before.0[lane].0[3], bin.0[lane].0[3]]);
            let is_allowed = gains.totals().allows(sizes[1]);
            edges.offer(lane, gain, is_allowed, index);
            // An edge that leaves too few samples on a side may be the best corner of both its bins.
            let bound = greater(forbidden[lane], gains.within(before.0[lane], bin.0[lane], lane));
            forbidden[lane] = if is_allowed { f64::NEG_INFINITY } else { gain };
            let bound = greater(forbidden[lane], bound);
            bounds[lane] =
                if gains.totals().allows_between(sizes) { bound } else { f64::NEG_INFINITY };
            greatest[lane] = greater(bounds[lane], greatest[lane]);
        }
        before = *bin;
    }
    (edges, greatest)
}
