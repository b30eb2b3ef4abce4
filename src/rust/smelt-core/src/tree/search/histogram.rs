//! Exact splits on a column of not too many values, from a sum for each value.
//!
//! Columns of real tables seldom have more than a few thousand values. Summing by value then takes
//! the place of sorting, and a bit for each value that occurs spares a small node the empty sums.

use std::hint::select_unpredictable;

use super::keys::Missing;
use super::leader::Leader;
use super::sample::Sample;
use crate::bits::WORD;
use crate::simd::{greater, vectorized};

/// Keys stay below this, which keeps the sums in cache.
pub(crate) const MAX_KEYS: usize = 1 << 14;

const COPIES: usize = 4;

/// For each sample, its weight and then that times its deviation from the node, in one or three
/// directions. A split gains the squared length of the left sum of deviations, over the product of
/// the sides' weights.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Moments<'a> {
    Line(&'a [[f64; 2]]),
    Space(&'a [[f64; 4]]),
}

/// About the instructions that one search takes, or the greatest number if it is impossible.
#[inline]
pub(crate) fn cost(samples: usize, max_code: u32) -> usize {
    let keys = max_code as usize + 2;
    if keys > MAX_KEYS {
        usize::MAX
    } else if is_dense(samples, keys) {
        100 + 10 * samples + 11 * keys
    } else {
        100 + 26 * samples + keys / 10 + 30 * samples.min(keys / WORD)
    }
}

#[inline(always)]
fn is_dense(samples: usize, keys: usize) -> bool {
    2 * keys <= 3 * samples
}

/// One column of a node.
#[derive(Clone, Copy)]
pub(crate) struct CountedColumn<'a, F> {
    pub(crate) samples: &'a [Sample],
    /// From a row to its code.
    pub(crate) code: F,
    pub(crate) max_code: u32,
    pub(crate) missing: Missing,
    pub(crate) lane: usize,
}

/// All zero between searches.
#[derive(Debug, Default)]
pub(crate) struct Histogram {
    sums: Vec<f64>,
    occurs: Vec<u64>,
}

impl Histogram {
    /// Offers every cut to `leader`. The node has this `weight`.
    pub(crate) fn search(
        &mut self,
        column: CountedColumn<impl Fn(u32) -> u32>,
        (moments, weight): (Moments, f64),
        leader: &mut Leader,
    ) {
        if self.sums.is_empty() {
            (self.sums, self.occurs) = (vec![0.0; 4 * MAX_KEYS + 4], vec![0; MAX_KEYS / WORD]);
        }
        match moments {
            Moments::Line(moments) => vectorized!(self.search_by(column, moments, weight, leader)),
            Moments::Space(moments) => vectorized!(self.search_by(column, moments, weight, leader)),
        }
    }

    #[inline(always)]
    fn search_by<const D: usize>(
        &mut self,
        column: CountedColumn<impl Fn(u32) -> u32>,
        moments: &[[f64; D]],
        weight: f64,
        leader: &mut Leader,
    ) {
        let aligned = self.sums.as_ptr().align_offset(32) % 4;
        let sums =
            self.sums[aligned..].as_chunks_mut().0.first_chunk_mut().expect("keys have room");
        let (mut scan, lane) =
            (Scan { left: [0.0; D], weight, gain: leader.gain, key: 0 }, column.lane);
        if is_dense(column.samples.len(), column.max_code as usize + 2) {
            scan.every_key(column, moments, sums);
        } else {
            scan.marked_keys(
                column,
                moments,
                sums,
                self.occurs.first_chunk_mut().expect("keys have room"),
            );
        }
        leader.offer(scan.gain, lane, scan.key as u32);
    }
}

/// The sums on the left of a moving cut, and the best cut so far.
struct Scan<const D: usize> {
    left: [f64; D],
    weight: f64,
    gain: f64,
    key: usize,
}

impl<const D: usize> Scan<D> {
    #[inline(always)]
    fn every_key(
        &mut self,
        column: CountedColumn<impl Fn(u32) -> u32>,
        moments: &[[f64; D]],
        sums: &mut [[f64; D]; MAX_KEYS],
    ) {
        let CountedColumn { samples, code, max_code, missing, .. } = column;
        let last = max_code as usize + 1;
        // Few keys take turns on several sums, so that a sample need not wait for the last one.
        let spacing =
            if samples.len() >= 16 * last && COPIES * last <= MAX_KEYS { last } else { 0 };
        let (groups, rest) = samples.as_chunks::<COPIES>();
        for (samples, moments) in groups.iter().zip(moments.as_chunks::<COPIES>().0) {
            for copy in 0..COPIES {
                let place = code(samples[copy].row) as usize + copy * spacing;
                add(&mut sums[place % MAX_KEYS], moments[copy]);
            }
        }
        for (sample, &moments) in rest.iter().zip(&moments[COPIES * groups.len()..]) {
            add(&mut sums[code(sample.row) as usize % MAX_KEYS], moments);
        }
        for place in (spacing..COPIES * spacing).rev() {
            let copy = std::mem::replace(&mut sums[place], [0.0; D]);
            add(&mut sums[place - spacing], copy);
        }
        if missing == Missing::Last {
            sums.swap(0, last);
        }
        let occurs = |sums: &[f64; D]| sums[0] > 0.0;
        let first = sums[..=last].iter().position(occurs).unwrap_or(0);
        let end = sums[..=last].iter().rposition(occurs).unwrap_or(0);
        (first..end).for_each(|key| self.pass(key, &mut sums[key % MAX_KEYS]));
        sums[end] = [0.0; D];
    }

    #[inline(always)]
    fn marked_keys(
        &mut self,
        column: CountedColumn<impl Fn(u32) -> u32>,
        moments: &[[f64; D]],
        sums: &mut [[f64; D]; MAX_KEYS],
        occurs: &mut [u64; MAX_KEYS / WORD],
    ) {
        let CountedColumn { samples, code, max_code, missing, .. } = column;
        let last = max_code as usize + 1;
        for (sample, &moments) in samples.iter().zip(moments) {
            let code = code(sample.row) as usize % MAX_KEYS;
            add(&mut sums[code], moments);
            occurs[code / WORD] |= 1 << (code % WORD);
        }
        if missing == Missing::Last {
            sums.swap(0, last);
            occurs[last / WORD] |= (occurs[0] & 1) << (last % WORD);
            occurs[0] &= !1;
        }
        let words = &mut occurs[..=last / WORD];
        let top = words.iter().rposition(|&word| word != 0).unwrap_or(0);
        let end = words[top].max(1).ilog2() as usize;
        words[top] &= !(1 << end);
        sums[top * WORD + end] = [0.0; D];
        for (index, word) in words[..=top].iter_mut().enumerate() {
            let mut bits = std::mem::take(word);
            while bits != 0 {
                let key = index * WORD + bits.trailing_zeros() as usize;
                self.pass(key, &mut sums[key % MAX_KEYS]);
                bits &= bits - 1;
            }
        }
    }

    /// Moves the `sums` of a key to the left, and tries the cut after it.
    #[inline(always)]
    fn pass(&mut self, key: usize, sums: &mut [f64; D]) {
        add(&mut self.left, std::mem::replace(sums, [0.0; D]));
        let square = self.left[2..]
            .iter()
            .fold(self.left[1] * self.left[1], |square, sum| square + sum * sum);
        // The floor absorbs cancellation under extreme class weights.
        let balance =
            self.left[0] * greater(self.weight - self.left[0], self.weight * f64::EPSILON);
        let gain = square / balance;
        self.key = select_unpredictable(gain > self.gain, key, self.key);
        self.gain = greater(gain, self.gain);
    }
}

#[inline(always)]
fn add<const D: usize>(sums: &mut [f64; D], terms: [f64; D]) {
    *sums = std::array::from_fn(|index| sums[index] + terms[index]);
}
