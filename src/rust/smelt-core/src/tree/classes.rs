//! Gini and entropy over any number of classes.

use std::marker::PhantomData;

use super::class_table::ClassTable;
use super::criterion::{Criterion, Cut, Groups, Leader, Sample};
use super::keys::{Keys, RowLanes};
use super::network::{Entries, POSITION_BITS};
use super::subsets::GroupTable;
use crate::rng::{below, Rng};
use crate::simd::greater;
use crate::sort::{keyed, unkeyed, RadixSorter};

/// Class weights are padded to a whole number of vectors of this length.
const STRIDE: usize = 4;

/// An impurity, written so that moving one sample changes one term.
pub(crate) trait Impurity {
    /// A [`ClassTable`] pays while it has at most this many cells a sample.
    const CELLS_PER_SAMPLE: usize;

    /// The term of one class's weight.
    fn term(weight: f64) -> f64;

    /// Weight times impurity, from a node's weight and its sum of terms.
    fn total(weight: f64, terms: f64) -> f64;
}

pub(crate) struct Gini;

impl Impurity for Gini {
    const CELLS_PER_SAMPLE: usize = 20;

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
    const CELLS_PER_SAMPLE: usize = 2;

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
    /// The weight of one draw of each class.
    pub(super) per_draw: Vec<f64>,
    /// Each class's place in those two, if the node holds it.
    pub(super) slot_of_class: Vec<u32>,
    pub(super) samples: usize,
    pub(super) draws: u32,
    pub(super) min_leaf: usize,
    pub(super) weight: f64,
    terms: f64,
    impurity: f64,
}

impl ClassTotals {
    #[inline(always)]
    pub(super) fn classes(&self) -> usize {
        self.per_draw.len()
    }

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
    pub(super) fn gain_from_terms<I: Impurity>(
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
    /// Draws by class, all zero between calls. Samples take turns on four counters, so that
    /// those of one class need not wait for each other.
    draws: Vec<[u32; 4]>,
    /// The classes that the current node holds, and their weights.
    present: Vec<(usize, f64)>,
    /// Empty until a search of the current node needs them.
    members: Vec<Member>,
    totals: ClassTotals,
    left: Vec<f64>,
    table: ClassTable,
    group_weights: Vec<f64>,
    entries: Vec<u64>,
    sorter: RadixSorter,
    impurity: PhantomData<I>,
}

impl<'a, I: Impurity> Classes<'a, I> {
    pub(crate) fn new(class_weights: &'a [f64]) -> Self {
        Self {
            class_weights,
            draws: vec![[0; 4]; class_weights.len()],
            present: Vec::new(),
            members: Vec::new(),
            totals: ClassTotals {
                slot_of_class: vec![0; class_weights.len()],
                ..ClassTotals::default()
            },
            left: Vec::new(),
            table: ClassTable::default(),
            group_weights: Vec::new(),
            entries: Vec::new(),
            sorter: RadixSorter::default(),
            impurity: PhantomData,
        }
    }

    fn count_classes(&mut self, samples: &[Sample]) {
        let draws = &mut self.draws[..];
        for (index, sample) in samples.iter().enumerate() {
            draws[sample.class()][index % 4] += sample.count;
        }
        // Whichever is shorter is gone through: the classes, or the samples.
        let (candidates, mut found, mut total) = (draws.len().min(samples.len()), 0, 0);
        self.present.resize(candidates, (0, 0.0));
        for (index, sample) in samples[..candidates].iter().enumerate() {
            let class = if candidates == draws.len() { index } else { sample.class() };
            let count: u32 = std::mem::take(&mut draws[class]).iter().sum();
            self.present[found] = (class, f64::from(count) * self.class_weights[class]);
            found += usize::from(count > 0);
            total += count;
        }
        self.totals.draws = total;
        self.present.truncate(found);
    }

    fn list_members(&mut self, samples: &[Sample]) {
        if self.members.is_empty() {
            self.members.extend(samples.iter().map(|sample| Member {
                weight: f64::from(sample.count) * self.class_weights[sample.class()],
                slot: self.totals.slot_of_class[sample.class()] as usize,
            }));
            self.left.resize(self.totals.classes(), 0.0);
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
    #[inline]
    fn sample(&self, row: u32, count: u32, target: f64) -> Sample {
        Sample::of_class(row, count, target)
    }

    fn enter(&mut self, samples: &[Sample], min_leaf: usize) -> bool {
        if is_pure(samples) {
            return false;
        }
        self.count_classes(samples);
        let (totals, classes) = (&mut self.totals, self.present.len());
        totals.weights.clear();
        totals.weights.resize(classes.next_multiple_of(STRIDE), 0.0);
        totals.per_draw.resize(classes, 0.0);
        let (mut total, mut terms) = (0.0, 0.0);
        for (slot, &(class, weight)) in self.present.iter().enumerate() {
            totals.slot_of_class[class] = slot as u32;
            (totals.weights[slot], totals.per_draw[slot]) = (weight, self.class_weights[class]);
            (total, terms) = (total + weight, terms + I::term(weight));
        }
        (totals.samples, totals.min_leaf) = (samples.len(), min_leaf);
        (totals.weight, totals.terms, totals.impurity) = (total, terms, I::total(total, terms));
        self.members.clear();
        true
    }

    fn predict(&mut self, samples: &[Sample], rng: &mut Rng) -> f64 {
        if is_pure(samples) {
            return samples[0].class() as f64;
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
        !ClassTable::pays::<I>(max_key, &self.totals)
    }

    fn cut_rows(
        &mut self,
        samples: &[Sample],
        rows: RowLanes<u8>,
        max_key: u32,
        floor: f64,
    ) -> Option<Option<Cut>> {
        let mut leader = Leader::new(floor);
        ClassTable::pays::<I>(max_key, &self.totals).then(|| {
            self.table.search_rows::<I>(rows, max_key, samples, &self.totals, &mut leader);
            leader.cut
        })
    }

    fn cut_sorted(
        &mut self,
        samples: &[Sample],
        sorted: &[Entries],
        lanes: usize,
        floor: f64,
    ) -> Option<Cut> {
        self.list_members(samples);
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

    fn cut_keys(&mut self, samples: &[Sample], keys: &Keys, floor: f64) -> Option<Cut> {
        let mut leader = Leader::new(floor);
        let is_searched = self.table.search_keys::<I>(keys, samples, &self.totals, &mut leader);
        for lane in (0..keys.lanes).filter(|&lane| !is_searched[lane]) {
            self.list_members(samples);
            let (low, mut entries) = (keys.low[lane], std::mem::take(&mut self.entries));
            let positioned = keys.entries.iter().enumerate();
            entries.clear();
            entries.extend(positioned.map(|(position, keys)| keyed(keys.0[lane] - low, position)));
            self.sorter.sort(&mut entries, keys.high[lane] - low);
            self.scan_sorted(|index| unkeyed(entries[index] + keyed(low, 0)), lane, &mut leader);
            self.entries = entries;
        }
        leader.cut
    }

    fn cut_groups(
        &mut self,
        samples: &[Sample],
        groups: &Groups,
        floor: f64,
        side: &mut Vec<bool>,
    ) -> Option<f64> {
        self.list_members(samples);
        let (weights, totals) = (&mut self.group_weights, &self.totals);
        weights.clear();
        weights.resize(groups.sizes.len() * totals.weights.len(), 0.0);
        for (&group, member) in groups.of_sample.iter().zip(&self.members) {
            weights[group as usize * totals.weights.len() + member.slot] += member.weight;
        }
        let table = GroupTable { weights, sizes: &groups.sizes, totals };
        let gain = table.best_subset::<I>(side);
        (gain > floor).then_some(gain)
    }
}

fn is_pure(samples: &[Sample]) -> bool {
    samples.iter().all(|sample| sample.class() == samples[0].class())
}
