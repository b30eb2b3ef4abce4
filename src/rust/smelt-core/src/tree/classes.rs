//! Gini and entropy over any number of classes.

use std::marker::PhantomData;

use super::criterion::{Criterion, Cut, Groups, Keys, Leader, Sample};
use super::network::{Entries, POSITION_BITS};
use super::subsets::GroupTable;
use crate::rng::{below, Rng};
use crate::simd::{greater, vectorized};
use crate::sort::{keyed, unkeyed, RadixSorter};

/// Class weights are padded to a whole number of vectors of this length.
const STRIDE: usize = 4;

/// A table of keys by classes pays while it has at most this many cells a sample.
const CELLS_PER_SAMPLE: usize = 8;

/// An impurity, written so that moving one sample changes one term.
pub(crate) trait Impurity {
    /// The term of one class's weight.
    fn term(weight: f64) -> f64;

    /// Weight times impurity, from a node's weight and its sum of terms.
    fn total(weight: f64, terms: f64) -> f64;
}

pub(crate) struct Gini;

impl Impurity for Gini {
    #[inline(always)]
    fn term(weight: f64) -> f64 {
        weight * weight
    }

    #[inline(always)]
    fn total(weight: f64, terms: f64) -> f64 {
        weight - terms / greater(weight, f64::MIN_POSITIVE)
    }
}

/// In nats.
pub(crate) struct Entropy;

impl Impurity for Entropy {
    #[inline(always)]
    fn term(weight: f64) -> f64 {
        if weight > 0.0 {
            weight * weight.ln()
        } else {
            0.0
        }
    }

    #[inline(always)]
    fn total(weight: f64, terms: f64) -> f64 {
        Self::term(weight) - terms
    }
}

/// The weight of each class that a node holds.
#[derive(Debug, Default)]
pub(super) struct ClassTotals {
    /// Padded with zeros to a multiple of [`STRIDE`].
    pub(super) weights: Vec<f64>,
    pub(super) samples: usize,
    pub(super) min_leaf: usize,
    pub(super) weight: f64,
    terms: f64,
    impurity: f64,
}

impl ClassTotals {
    /// The gain of the split that has the class weights `left` on one side.
    #[inline(always)]
    pub(super) fn gain<I: Impurity>(&self, left: &[f64]) -> f64 {
        let mut sums = [[0.0; STRIDE]; 3];
        let totals = self.weights.as_chunks::<STRIDE>().0;
        for (left, total) in left.as_chunks::<STRIDE>().0.iter().zip(totals) {
            for lane in 0..STRIDE {
                sums[0][lane] += left[lane];
                sums[1][lane] += I::term(left[lane]);
                sums[2][lane] += I::term(total[lane] - left[lane]);
            }
        }
        let sum = |lanes: [f64; STRIDE]| (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]);
        self.gain_from_terms::<I>(sum(sums[0]), sum(sums[1]), sum(sums[2]))
    }

    #[inline(always)]
    fn gain_from_terms<I: Impurity>(
        &self,
        left_weight: f64,
        left_terms: f64,
        right_terms: f64,
    ) -> f64 {
        let right_weight = greater(self.weight - left_weight, self.weight * f64::EPSILON);
        self.impurity - I::total(left_weight, left_terms) - I::total(right_weight, right_terms)
    }
}

/// A sample's weight, and its class among those that the node holds.
#[derive(Debug, Clone, Copy)]
struct Member {
    weight: f64,
    slot: usize,
}

pub(crate) struct Classes<'a, I> {
    class_weights: &'a [f64],
    /// Draws by class; all zero between calls.
    draws: Vec<u32>,
    /// The classes that the current node holds, and their weights.
    present: Vec<(usize, f64)>,
    slot_of_class: Vec<usize>,
    members: Vec<Member>,
    totals: ClassTotals,
    left: Vec<f64>,
    table: Vec<f64>,
    entries: Vec<u64>,
    sorter: RadixSorter,
    impurity: PhantomData<I>,
}

impl<'a, I: Impurity> Classes<'a, I> {
    pub(crate) fn new(class_weights: &'a [f64]) -> Self {
        Self {
            class_weights,
            draws: vec![0; class_weights.len()],
            present: Vec::new(),
            slot_of_class: vec![0; class_weights.len()],
            members: Vec::new(),
            totals: ClassTotals::default(),
            left: Vec::new(),
            table: Vec::new(),
            entries: Vec::new(),
            sorter: RadixSorter::default(),
            impurity: PhantomData,
        }
    }

    fn count_classes(&mut self, samples: &[Sample]) {
        self.present.resize(self.draws.len().min(samples.len()) + 1, (0, 0.0));
        let mut found = 0;
        for sample in samples {
            let class = sample.target as u32 as usize;
            self.present[found].0 = class;
            found += usize::from(self.draws[class] == 0);
            self.draws[class] += sample.count;
        }
        self.present.truncate(found);
        for (class, weight) in &mut self.present {
            *weight =
                f64::from(std::mem::take(&mut self.draws[*class])) * self.class_weights[*class];
        }
    }

    fn can_tabulate(&self, keys: usize) -> bool {
        self.totals.min_leaf == 1
            && keys * self.totals.weights.len() <= CELLS_PER_SAMPLE * self.totals.samples
    }

    /// Fills the table of class weights, with a row for each of `rows` keys.
    #[inline(always)]
    fn tabulate(&mut self, keys: &[u32], low: u32, rows: usize) {
        let width = self.totals.weights.len();
        self.table.clear();
        self.table.resize(rows * width, 0.0);
        let table = &mut self.table[..];
        for (&key, member) in keys.iter().zip(&self.members) {
            table[(key - low) as usize * width + member.slot] += member.weight;
        }
    }

    #[inline(always)]
    fn scan_table(&mut self, keys: &Keys, lane: usize, leader: &mut Leader) {
        self.tabulate(&keys.values, keys.low, (keys.high - keys.low) as usize + 1);
        self.left.fill(0.0);
        for (key, row) in (keys.low..keys.high).zip(self.table.chunks_exact(self.left.len())) {
            let lefts = self.left.as_chunks_mut::<STRIDE>().0;
            for (left, row) in lefts.iter_mut().zip(row.as_chunks::<STRIDE>().0) {
                *left = [left[0] + row[0], left[1] + row[1], left[2] + row[2], left[3] + row[3]];
            }
            leader.offer(self.totals.gain::<I>(&self.left), lane, key);
        }
    }

    /// Moves samples left in order; `entry` gives the key and position of each.
    #[inline(always)]
    fn scan_sorted(
        &mut self,
        entry: impl Fn(usize) -> (u32, usize),
        lane: usize,
        leader: &mut Leader,
    ) {
        let totals = &self.totals;
        self.left.fill(0.0);
        let (mut weight, mut left_terms, mut right_terms) = (0.0, 0.0, totals.terms);
        for index in 0..totals.samples - totals.min_leaf {
            let (key, position) = entry(index);
            let Member { weight: moved, slot } = self.members[position];
            let (left, right) = (self.left[slot], totals.weights[slot] - self.left[slot]);
            left_terms += I::term(left + moved) - I::term(left);
            right_terms += I::term(right - moved) - I::term(right);
            self.left[slot] = left + moved;
            weight += moved;
            let gain = totals.gain_from_terms::<I>(weight, left_terms, right_terms);
            let allowed = (key != entry(index + 1).0) & (index + 1 >= totals.min_leaf);
            leader.offer(
                std::hint::select_unpredictable(allowed, gain, f64::NEG_INFINITY),
                lane,
                key,
            );
        }
    }
}

impl<I: Impurity> Criterion for Classes<'_, I> {
    fn enter(&mut self, samples: &[Sample], min_leaf: usize) -> bool {
        self.count_classes(samples);
        if self.present.len() < 2 {
            return false;
        }
        let totals = &mut self.totals;
        totals.weights.clear();
        for (slot, &(class, weight)) in self.present.iter().enumerate() {
            self.slot_of_class[class] = slot;
            totals.weights.push(weight);
        }
        (totals.samples, totals.min_leaf) = (samples.len(), min_leaf);
        totals.weight = totals.weights.iter().sum();
        totals.terms = totals.weights.iter().map(|&weight| I::term(weight)).sum();
        totals.impurity = I::total(totals.weight, totals.terms);
        totals.weights.resize(self.present.len().next_multiple_of(STRIDE), 0.0);
        self.left.resize(totals.weights.len(), 0.0);

        self.members.clear();
        self.members.extend(samples.iter().map(|sample| {
            let class = sample.target as u32 as usize;
            let weight = f64::from(sample.count) * self.class_weights[class];
            Member { weight, slot: self.slot_of_class[class] }
        }));
        true
    }

    fn predict(&mut self, samples: &[Sample], rng: &mut Rng) -> f64 {
        if samples.iter().all(|sample| sample.target == samples[0].target) {
            return samples[0].target;
        }
        self.count_classes(samples);
        let most = self.present.iter().fold(0.0, |most, &(_, weight)| greater(weight, most));
        self.present.retain(|&(_, weight)| weight == most);
        self.present[below(rng, self.present.len())].0 as f64
    }

    fn impurity(&self) -> f64 {
        self.totals.impurity
    }

    fn decrease(&self, gain: f64) -> f64 {
        gain.max(0.0)
    }

    fn prefers_sorting(&self, max_key: u32) -> bool {
        !self.can_tabulate(max_key as usize)
    }

    fn cut_sorted(&mut self, sorted: &[Entries], lanes: usize, floor: f64) -> Option<Cut> {
        let mut leader = Leader::new(floor);
        for lane in 0..lanes {
            let entry = |index: usize| {
                let packed = sorted[index].0[lane];
                (packed >> POSITION_BITS, usize::from(packed as u8))
            };
            self.scan_sorted(entry, lane, &mut leader);
        }
        leader.cut
    }

    fn cut_keys(&mut self, lanes: &[Keys], floor: f64) -> Option<Cut> {
        let mut leader = Leader::new(floor);
        for (lane, keys) in lanes.iter().enumerate().filter(|(_, keys)| keys.low < keys.high) {
            let span = keys.high - keys.low;
            if self.can_tabulate(span as usize) {
                vectorized!(self.scan_table(keys, lane, &mut leader));
                continue;
            }
            let mut entries = std::mem::take(&mut self.entries);
            entries.clear();
            entries.extend(
                keys.values
                    .iter()
                    .enumerate()
                    .map(|(position, key)| keyed(key - keys.low, position)),
            );
            self.sorter.sort(&mut entries, span);
            self.scan_sorted(
                |index| unkeyed(entries[index] + keyed(keys.low, 0)),
                lane,
                &mut leader,
            );
            self.entries = entries;
        }
        leader.cut
    }

    fn cut_groups(&mut self, groups: &Groups, floor: f64, side: &mut Vec<bool>) -> Option<f64> {
        self.tabulate(&groups.of_sample, 0, groups.sizes.len());
        let table = GroupTable { weights: &self.table, sizes: &groups.sizes, totals: &self.totals };
        let gain = table.best_subset::<I>(self.present.len(), side);
        (gain > floor).then_some(gain)
    }
}
