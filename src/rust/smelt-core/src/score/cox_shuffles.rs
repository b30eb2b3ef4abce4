//! Cox's score statistic of one term, over fixed shuffles of its values.

use super::shuffles::{block_at, fill_ring, fixed_stream, rotations, Shuffles, BLOCK};
use crate::rng::{draw_to_front, Rng};
use crate::simd::vectorized;

pub(super) struct TermShuffles {
    rng: Rng,
    values: Vec<f64>,
    /// Where each row reads the ring. In order, rotations would hardly change a value's time.
    places: Vec<u32>,
    /// By falling time, each row's status. The last of those that are tied also has their events.
    steps: Vec<(f64, f64)>,
    /// With no more information than this, the statistic is 0.
    least: f64,
    ring: Vec<f64>,
}

impl TermShuffles {
    pub(super) fn new(mut values: Vec<f64>, steps: Vec<(f64, f64)>, least: f64) -> Self {
        // Whichever of two values is the greater, they get the same shuffles.
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        let skew = values.iter().map(|x| (x - mean).powi(3)).sum::<f64>();
        values.iter_mut().for_each(|x| *x *= skew.signum());
        values.sort_unstable_by(f64::total_cmp);
        let places = (0..values.len() as u32).collect();
        Self { rng: fixed_stream(), values, places, steps, least, ring: Vec::new() }
    }

    /// All that the draws depend on.
    pub(super) fn inputs(&self) -> Vec<f64> {
        let steps = self.steps.iter().map(|&(status, events)| status + 2.0 * events);
        self.values.iter().copied().chain(steps).chain([self.least]).collect()
    }

    /// The roots of the statistics of the rotations from `first` on.
    #[inline(always)]
    fn block(&self, first: usize) -> [f64; BLOCK] {
        let [mut sums, mut squares, mut score, mut information] = [[0.0; BLOCK]; 4];
        for (row, (&(status, events), &place)) in self.steps.iter().zip(&self.places).enumerate() {
            let values = block_at(&self.ring, first + place as usize);
            let share = 1.0 / (row + 1) as f64;
            for (lane, &x) in values.iter().enumerate() {
                sums[lane] += x;
                squares[lane] += x * x;
                let mean = sums[lane] * share;
                score[lane] += status * x - events * mean;
                information[lane] += events * (squares[lane] * share - mean * mean);
            }
        }
        std::array::from_fn(|lane| match information[lane] {
            information if information > self.least => score[lane].abs() / information.sqrt(),
            _ => 0.0,
        })
    }
}

impl Shuffles for TermShuffles {
    fn cost(&self) -> usize {
        2 * self.values.len()
    }

    fn draw(&mut self, wanted: usize, draws: &mut Vec<f64>) {
        let rows = self.values.len();
        draw_to_front(&mut self.rng, &mut self.values, rows);
        draw_to_front(&mut self.rng, &mut self.places, rows);
        let count = rotations(wanted, rows);
        fill_ring(&mut self.ring, self.values.iter().copied(), count);
        let blocks = (0..count).step_by(BLOCK).flat_map(|first| vectorized!(self.block(first)));
        draws.extend(blocks.take(count));
    }
}
