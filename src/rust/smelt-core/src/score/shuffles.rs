//! A statistic over fixed shuffles of the rows.
//!
//! Once both variables are in random order, each rotation of one against the other is a shuffle of
//! its own. Rotations read neighbouring values, so vector instructions try many at once.

use super::margin::Margin;
use crate::rng::{draw_to_front, stream, Purpose, Rng};
use crate::simd::vectorized;

/// The rotations that are tried at once.
pub(super) const BLOCK: usize = 32;

/// The most rotations of one random order.
const MAX_ROTATIONS: usize = 8 * BLOCK;

/// A source of a statistic's values under shuffling.
pub(super) trait Shuffles {
    /// About how many values one shuffle reads.
    fn cost(&self) -> usize;

    /// Adds some more values to `draws`, about as many as are `wanted` or fewer.
    fn draw(&mut self, wanted: usize, draws: &mut Vec<f64>);
}

pub(super) fn fixed_stream() -> Rng {
    stream(0, Purpose::Permute, 0)
}

/// How many rotations to take of so many `rows`.
pub(super) fn rotations(wanted: usize, rows: usize) -> usize {
    wanted.next_multiple_of(BLOCK).min(MAX_ROTATIONS).min(rows)
}

/// Refills `ring` with `values`, and goes round again for as far as `rotations` read.
pub(super) fn fill_ring(ring: &mut Vec<f64>, values: impl Iterator<Item = f64>, rotations: usize) {
    ring.clear();
    ring.extend(values);
    for at in 0..rotations.next_multiple_of(BLOCK) {
        ring.push(ring[at]);
    }
}

#[inline(always)]
pub(super) fn block_at(ring: &[f64], start: usize) -> &[f64; BLOCK] {
    ring[start..].first_chunk().expect("the ring goes round far enough")
}

/// The root of the sum of the squared correlations between two margins' contrasts. The statistics
/// of correlations, of means, of ranks and of tables all rise with it.
pub(super) struct Association<'a> {
    rng: Rng,
    /// The margin that rotates, and each of its rows' value.
    turning: &'a Margin,
    codes: Vec<u32>,
    /// The other margin's rows but for those of its commonest value, which follow from the rest.
    places: Vec<u32>,
    weights: Vec<f64>,
    /// The rows of each sum over those, and the inverse of its variance.
    sums: Vec<(usize, f64)>,
    /// That inverse for the commonest level, or 0 for numbers.
    remainder: f64,
    ring: Vec<f64>,
}

impl<'a> Association<'a> {
    pub(super) fn new(x: &'a Margin, y: &'a Margin) -> Self {
        let commonest = |margin: &Margin| margin.sizes.iter().copied().max().unwrap_or(0);
        let key = |margin: &Margin| (margin.freedom(), commonest(margin));
        let (turning, still) = if key(x) <= key(y) { (x, y) } else { (y, x) };
        let (rows, most) = (x.rows(), commonest(still));
        let mode = still.sizes.iter().rposition(|&size| size == most).unwrap_or(0);
        let (weights, sums, remainder) = if let Some(values) = &still.values {
            let others = each_row(still).filter(|&code| code as usize != mode);
            let weights = others.map(|code| values[code as usize] - values[mode]).collect();
            (weights, vec![(rows - most, 1.0 / rows as f64)], 0.0)
        } else {
            let sums = still.sizes[..mode].iter().map(|&size| (size, 1.0 / size as f64));
            (vec![1.0; rows - most], sums.collect(), 1.0 / most as f64)
        };
        let (codes, places) = (each_row(turning).collect(), (0..rows as u32).collect());
        let (rng, ring) = (fixed_stream(), Vec::new());
        Self { rng, turning, codes, places, weights, sums, remainder, ring }
    }

    /// Adds one contrast's part of the statistic's square, for the rotations from `first` on.
    #[inline(always)]
    fn add_block(&self, first: usize, squares: &mut [f64]) {
        let (mut total, mut start) = ([0.0; BLOCK], 0);
        let mut add_square = |sums: &[f64; BLOCK], scale: f64| {
            squares.iter_mut().zip(sums).for_each(|(square, sum)| *square += scale * sum * sum);
        };
        for &(size, scale) in &self.sums {
            let (mut sums, rows) = ([0.0; BLOCK], start..start + size);
            for (&place, &weight) in self.places[rows.clone()].iter().zip(&self.weights[rows]) {
                let values = block_at(&self.ring, first + place as usize);
                sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += weight * value);
            }
            add_square(&sums, scale);
            total.iter_mut().zip(&sums).for_each(|(total, sum)| *total += sum);
            start += size;
        }
        add_square(&total, self.remainder);
    }
}

fn each_row(margin: &Margin) -> impl Iterator<Item = u32> + '_ {
    (0..).zip(&margin.sizes).flat_map(|(code, &size)| std::iter::repeat_n(code, size))
}

impl Shuffles for Association<'_> {
    fn cost(&self) -> usize {
        (self.weights.len() + self.codes.len() / BLOCK) * self.turning.freedom()
    }

    fn draw(&mut self, wanted: usize, draws: &mut Vec<f64>) {
        let rows = self.codes.len();
        draw_to_front(&mut self.rng, &mut self.codes, rows);
        draw_to_front(&mut self.rng, &mut self.places, self.weights.len());
        let mut squares = vec![0.0; rotations(wanted, rows)];
        for index in 0..self.turning.freedom() {
            let scores = self.turning.contrast(index);
            let values = self.codes.iter().map(|&code| scores[code as usize]);
            fill_ring(&mut self.ring, values, squares.len());
            for (block, squares) in squares.chunks_mut(BLOCK).enumerate() {
                vectorized!(self.add_block(block * BLOCK, squares));
            }
        }
        draws.extend(squares.iter().map(|square| (square / rows as f64).sqrt()));
    }
}
