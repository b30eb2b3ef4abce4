//! The best subset of few levels under squared error, for several factors at once.
//!
//! In order of their means, the best subset of levels is a prefix (Fisher, 1958). With so few
//! levels it is faster to compare every pair of means, in all lanes together, than to sort them.

use super::binned::Totals;
use super::leader::{LaneLeaders, Subset};
use super::network::Entries;
use super::ranks::EXACT_LEVELS;
use crate::simd::{across_lanes, greater, vectorized, with_lanes, HALF, LANES};

/// Room for the missing value and every level, as a power of two.
const CODES: usize = (EXACT_LEVELS + 1).next_power_of_two();

/// A node's level codes in up to eight factors of few levels.
#[derive(Debug, Clone, Copy)]
pub(crate) struct LevelCodes<'a> {
    pub(crate) entries: &'a [Entries],
    pub(crate) lanes: usize,
    /// The least code that each lane may hold: 0 if it has missing values.
    pub(crate) low: [u32; LANES],
    pub(crate) high: [u32; LANES],
}

/// The weight and the residual sum of each code in each lane. All zero between searches.
#[derive(Debug, Default)]
#[repr(align(64))]
pub(crate) struct LevelLanes([[[f64; 2]; LANES]; CODES]);

impl LevelLanes {
    /// The best subset that gains more than `floor`, with no regard to the sizes of the sides.
    pub(crate) fn search(
        &mut self,
        codes: &LevelCodes,
        moments: &[[f64; 2]],
        totals: &Totals,
        floor: f64,
    ) -> Option<Subset> {
        vectorized!({
            with_lanes!(codes.lanes, |N| self.fill::<N>(codes, moments));
            let mut best: Option<Subset> = None;
            for first in (0..codes.lanes).step_by(HALF) {
                let floor = best.map_or(floor, |best| best.gain);
                best = self.search_half(codes, first % LANES / HALF * HALF, totals, floor).or(best);
            }
            best
        })
    }

    #[inline(always)]
    fn fill<const N: usize>(&mut self, codes: &LevelCodes, moments: &[[f64; 2]]) {
        for (entry, &[weight, residual]) in codes.entries.iter().zip(moments) {
            for lane in 0..N {
                let sums = &mut self.0[entry.0[lane] as usize % CODES][lane];
                *sums = [sums[0] + weight, sums[1] + residual];
            }
        }
    }

    #[inline(always)]
    fn search_half(
        &mut self,
        codes: &LevelCodes,
        first: usize,
        totals: &Totals,
        floor: f64,
    ) -> Option<Subset> {
        let low = codes.low[first..first + HALF].iter().fold(1, |a, &b| a.min(b)) as usize;
        let high = codes.high[first..first + HALF].iter().fold(0, |a, &b| a.max(b)) as usize;
        let mut levels = [Level::default(); EXACT_LEVELS + 1];
        let levels = &mut levels[low..=high];
        let mut last = [f64::NEG_INFINITY; HALF];
        for ((level, cells), code) in levels.iter_mut().zip(&mut self.0[low..]).zip(0..) {
            for lane in 0..HALF {
                let [weight, residual] = std::mem::take(&mut cells[first + lane]);
                // The code in the lowest bits orders equal means. An absent level has NaN.
                let order =
                    f64::from_bits((residual / weight).to_bits() & !(CODES as u64 - 1) | code);
                (level.weight[lane], level.residual[lane]) = (weight, residual);
                (level.order[lane], last[lane]) = (order, greater(order, last[lane]));
            }
            across_lanes();
        }
        let mut leaders = LaneLeaders::<HALF>::new();
        for (place, level) in levels.iter().enumerate() {
            let [mut weight, mut residual] = [[0.0; HALF]; 2];
            for other in &*levels {
                for lane in 0..HALF {
                    let keep = u64::from(other.order[lane] <= level.order[lane]).wrapping_neg();
                    weight[lane] += f64::from_bits(other.weight[lane].to_bits() & keep);
                    residual[lane] += f64::from_bits(other.residual[lane].to_bits() & keep);
                }
                across_lanes();
            }
            for lane in 0..HALF {
                let gain = residual[lane] * residual[lane] / totals.balance(weight[lane]);
                leaders.offer(lane, gain, level.order[lane] < last[lane], place);
            }
        }
        let (gain, lane, place) = leaders.best(HALF, floor)?;
        let (cut, mut sides) = (levels[place as usize].order[lane], [0; 2]);
        for (level, code) in levels.iter().zip(low..) {
            sides[0] |= u16::from(level.order[lane] <= cut) << code;
            sides[1] |= u16::from(level.order[lane] > cut) << code;
        }
        Some(Subset { gain, lane: first + lane, sides })
    }
}

/// One level code in half of the lanes.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(32))]
struct Level {
    weight: [f64; HALF],
    residual: [f64; HALF],
    order: [f64; HALF],
}
