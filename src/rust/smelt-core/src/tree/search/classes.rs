//! Gini and entropy over any number of classes.

use std::marker::PhantomData;

use super::class_table::ClassTable;
use super::criterion::Criterion;
use super::impurity::{ClassTotals, Impurity, STRIDE};
use super::keys::{Keys, LaneSorter, RowLanes};
use super::leader::{Cut, Leader};
use super::sample::{Deviations, Groups, Member, Sample};
use super::subsets::GroupTable;
use crate::rng::{below, Rng};
use crate::simd::greater;
use crate::tree::storage::node::Entry;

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

    #[inline(always)]
    fn scan(
        &mut self,
        samples: &[Sample],
        entry: impl Fn(usize) -> (u32, usize),
        lane: usize,
        leader: &mut Leader,
    ) {
        self.list_members(samples);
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

    fn deviations(&mut self, samples: &[Sample]) -> Deviations<'_> {
        self.list_members(samples);
        Deviations::Classes(&self.members, &self.totals.weights[..self.totals.classes()])
    }

    fn leaf(&mut self, samples: &[Sample], rng: &mut Rng, entries: &mut Vec<Entry>) -> f64 {
        if is_pure(samples) {
            return samples[0].class() as f64;
        }
        self.count_classes(samples);
        let total: f64 = self.present.iter().map(|&(_, weight)| weight).sum();
        entries.extend(self.present.iter().map(|&(class, weight)| (class as u32, weight / total)));
        let most = self.present.iter().fold(0.0, |most, &(_, weight)| greater(weight, most));
        self.present.retain(|&(_, weight)| weight == most);
        self.present[below(rng, self.present.len())].0 as f64
    }

    fn gain_per_variance(&self) -> Option<f64> {
        I::IS_VARIANCE.then_some(self.totals.weight)
    }

    fn impurity(&self) -> f64 {
        self.totals.impurity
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

    fn cut_keys(
        &mut self,
        samples: &[Sample],
        keys: &Keys,
        sorter: &mut LaneSorter,
        floor: f64,
    ) -> Option<Cut> {
        let mut leader = Leader::new(floor);
        let is_searched = self.table.search_keys::<I>(keys, samples, &self.totals, &mut leader);
        for lane in (0..keys.lanes).filter(|&lane| !is_searched[lane]) {
            self.scan(samples, sorter.sort(keys, lane), lane, &mut leader);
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
