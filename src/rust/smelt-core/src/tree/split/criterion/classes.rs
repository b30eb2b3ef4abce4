//! Gini and entropy over any number of classes.

use std::marker::PhantomData;

use super::class_scans::{scan_in_strips, scan_together};
use super::contract::{Criterion, Deviations, GainForm};
use super::impurity::{ClassMember, ClassTotals, Impurity, ImpurityKind};
use crate::rng::{below, Rng};
use crate::simd::{greater, vectorized, HALF, LANES};
use crate::tree::data::sample::Sample;
use crate::tree::split::best::BestThreshold;
use crate::tree::split::lane_keys::LaneKeys;
use crate::tree::split::monotone::Bounds;
use crate::tree::split::packed::{Packing, Score, Tally, MAX_FIELDS};
use crate::tree::split::subsets::{LevelGroups, Subsets, MAX_GROUPS};
use crate::tree::storage::node::Entry;

/// Up to this many groups, trying every subset is faster than sorting them.
const UNSORTED_GROUPS: usize = 4;

pub(crate) struct Classes<'a, I> {
    class_weights: &'a [f64],
    /// In-bag counts by class, all zero between calls.
    counts: Vec<u32>,
    /// The classes that the current node holds, and their in-bag counts.
    present: Vec<(usize, u32)>,
    /// Empty until a search of the current node needs them.
    members: Vec<ClassMember>,
    is_weighted: bool,
    totals: ClassTotals,
    left: Vec<f64>,
    left_by_lane: Vec<[f64; LANES]>,
    /// For each class, its weight in each group of levels.
    by_group: Vec<[f64; MAX_GROUPS]>,
    /// For each subset, one class's weight, and the terms of both sides.
    by_subset: [Vec<f64>; 3],
    impurity: PhantomData<I>,
}

impl<'a, I: Impurity> Classes<'a, I> {
    pub(crate) fn new(class_weights: &'a [f64]) -> Self {
        Self {
            class_weights,
            counts: vec![0; class_weights.len()],
            present: Vec::new(),
            members: Vec::new(),
            is_weighted: class_weights.iter().any(|&weight| weight != 1.0),
            totals: ClassTotals {
                slot_of_class: vec![0; class_weights.len()],
                kind: I::KIND,
                ..ClassTotals::default()
            },
            left: Vec::new(),
            left_by_lane: Vec::new(),
            by_group: Vec::new(),
            by_subset: Default::default(),
            impurity: PhantomData,
        }
    }

    /// `all_in_bag` is at least the samples' in-bag count.
    #[inline(always)]
    fn count_classes(&mut self, samples: &[Sample], all_in_bag: u32) {
        let (counts, mut found) = (&mut self.counts[..], 0);
        let bits = (64 / counts.len() as u32).min(32);
        if u64::from(all_in_bag) >> bits == 0 {
            // A sum in a register need not wait for the last sample's.
            let pack = |sample: &Sample| u64::from(sample.count) << (sample.class() as u32 * bits);
            let mut sum: u64 = samples.iter().map(pack).sum();
            self.present.resize(counts.len(), (0, 0));
            for class in 0..counts.len() {
                let count = (sum & ((1 << bits) - 1)) as u32;
                self.present[found] = (class, count);
                found += usize::from(count > 0);
                sum >>= bits;
            }
            return self.present.truncate(found);
        }
        samples.iter().for_each(|sample| counts[sample.class()] += sample.count);
        // Whichever is shorter is gone through: the classes, or the samples.
        let candidates = counts.len().min(samples.len());
        self.present.resize(candidates, (0, 0));
        for (index, sample) in samples[..candidates].iter().enumerate() {
            let class = if candidates == counts.len() { index } else { sample.class() };
            let count = std::mem::take(&mut counts[class]);
            self.present[found] = (class, count);
            found += usize::from(count > 0);
        }
        self.present.truncate(found);
    }

    fn list_members(&mut self, samples: &[Sample]) {
        if self.members.is_empty() {
            self.members.extend(samples.iter().map(|sample| ClassMember {
                weight: f64::from(sample.count) * self.class_weights[sample.class()],
                slot: self.totals.slot_of_class[sample.class()] as usize,
            }));
            self.left.resize(self.totals.classes(), 0.0);
        }
    }
}

impl<I: Impurity> Criterion for Classes<'_, I> {
    #[inline]
    fn target(&self, value: f64, _: u32) -> u64 {
        (value as u32).into()
    }

    #[inline(always)]
    fn enter(&mut self, samples: &[Sample], in_bag: u32, min_leaf: usize) -> bool {
        if is_pure(samples) {
            return false;
        }
        self.count_classes(samples, in_bag);
        let (totals, classes) = (&mut self.totals, self.present.len());
        totals.weights.resize(classes, 0.0);
        totals.unit_weight.resize(classes, 0.0);
        let (mut total, mut terms) = (0.0, 0.0);
        for (slot, &(class, in_bag)) in self.present.iter().enumerate() {
            let weight = f64::from(in_bag) * self.class_weights[class];
            totals.slot_of_class[class] = slot as u32;
            (totals.weights[slot], totals.unit_weight[slot]) = (weight, self.class_weights[class]);
            (total, terms) = (total + weight, terms + I::term(weight));
        }
        (totals.samples, totals.in_bag, totals.min_leaf) = (samples.len(), in_bag, min_leaf);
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
        best: &mut BestThreshold,
    ) {
        self.list_members(samples);
        self.left.fill(0.0);
        let Self { members, totals, left, .. } = self;
        vectorized!(scan_in_strips::<I>(entry, members, totals, left, lane, best));
    }

    /// Scores all subsets side by side, one class after another.
    fn score_subsets(
        &mut self,
        samples: &[Sample],
        groups: &LevelGroups,
        gains: &mut Vec<f64>,
    ) -> Subsets {
        self.list_members(samples);
        let Self { by_group, by_subset: [lefts, left_terms, right_terms], totals, .. } = self;
        by_group.clear();
        by_group.resize(totals.classes(), [0.0; MAX_GROUPS]);
        for (&group, member) in groups.of_sample.iter().zip(&self.members) {
            by_group[member.slot][usize::from(group)] += member.weight;
        }
        let subsets = match &by_group[..] {
            [first, second] if groups.len() > UNSORTED_GROUPS => {
                Subsets::by_mean(groups.len(), |group| {
                    first[group] / (first[group] + second[group])
                })
            }
            _ => Subsets::All(groups.len()),
        };
        let count = subsets.len();
        // The gains first hold each subset's weight.
        let [weights, left_terms, right_terms] = [gains, left_terms, right_terms].map(|sums| {
            sums.clear();
            sums.resize(count, 0.0);
            &mut sums[..]
        });
        vectorized!({
            let (weights, left_terms, right_terms) =
                (&mut weights[..count], &mut left_terms[..count], &mut right_terms[..count]);
            for (by_group, total) in by_group.iter().zip(&totals.weights) {
                let lefts = &subsets.sums(by_group, lefts)[..count];
                for index in 0..count {
                    weights[index] += lefts[index];
                    left_terms[index] += I::term(lefts[index]);
                    right_terms[index] += I::term(total - lefts[index]);
                }
            }
            for index in 0..count {
                weights[index] = totals.gain_from_terms::<I>(
                    weights[index],
                    left_terms[index],
                    right_terms[index],
                );
            }
        });
        subsets
    }

    fn deviations(&mut self, samples: &[Sample]) -> Deviations<'_> {
        self.list_members(samples);
        Deviations::Classes(&self.members, &self.totals)
    }

    fn leaf(
        &mut self,
        samples: &[Sample],
        _: Bounds,
        rng: &mut Rng,
        entries: &mut Vec<Entry>,
    ) -> f64 {
        if is_pure(samples) {
            return samples[0].class() as f64;
        }
        self.count_classes(samples, u32::MAX);
        let weight =
            |&(class, in_bag): &(usize, u32)| f64::from(in_bag) * self.class_weights[class];
        let total: f64 = self.present.iter().map(weight).sum();
        entries.extend(self.present.iter().map(|class| (class.0 as u32, weight(class) / total)));
        let most = self.present.iter().map(weight).fold(0.0, greater);
        self.present.retain(|class| weight(class) == most);
        self.present[below(rng, self.present.len())].0 as f64
    }

    #[inline(always)]
    fn gain_form(&self) -> GainForm<'_> {
        GainForm::Classes(&self.totals)
    }

    #[inline(always)]
    fn pack(&self, samples: &[Sample], tally: Tally, out: &mut [u64]) -> Option<Packing> {
        let totals = &self.totals;
        let (fields, bits) = (totals.classes(), totals.in_bag.ilog2() + 1);
        if fields > MAX_FIELDS || fields as u32 * bits + tally.bits > u64::BITS {
            return None;
        }
        let slots = &totals.slot_of_class[..];
        let total = tally.pack(samples, out, |sample| {
            // The first class has no field of its own.
            let count = u64::from(sample.count);
            count | count << (slots[sample.class()] * bits)
        });
        let class_weights = self.is_weighted.then(|| {
            std::array::from_fn(|slot| totals.unit_weight.get(slot).copied().unwrap_or(0.0))
        });
        let (score, offset) = match (I::KIND, &self.present[..]) {
            (ImpurityKind::Gini, &[(_, first), (_, second)]) => {
                // The Gini impurity of two classes is twice the variance of an indicator.
                let packing =
                    Packing::of_two_classes((total, bits), [first, second], class_weights);
                return Some(Packing { scale: 2.0 * totals.weight * packing.scale, ..packing });
            }
            (ImpurityKind::Gini, _) => (Score::Gini, totals.terms / totals.weight),
            (ImpurityKind::Entropy, _) => (Score::Entropy, -totals.impurity),
        };
        Some(Packing { total, bits, fields, score, class_weights, scale: 1.0, offset })
    }

    fn scan_lanes(
        &mut self,
        samples: &[Sample],
        sorted: &[LaneKeys],
        lanes: usize,
        best: &mut BestThreshold,
    ) {
        self.list_members(samples);
        let (members, totals, left) = (&self.members[..], &self.totals, &mut self.left_by_lane);
        left.clear();
        left.resize(totals.classes(), [0.0; LANES]);
        let found = match lanes {
            ..=2 => vectorized!(scan_together::<I, 2>(sorted, members, totals, left))
                .best(lanes, best.gain),
            3..=HALF => vectorized!(scan_together::<I, HALF>(sorted, members, totals, left))
                .best(lanes, best.gain),
            _ => vectorized!(scan_together::<I, LANES>(sorted, members, totals, left))
                .best(lanes, best.gain),
        };
        if let Some((gain, lane, position)) = found {
            best.offer(gain, lane, sorted[position as usize].positioned(lane).0);
        }
    }
}

fn is_pure(samples: &[Sample]) -> bool {
    samples.iter().all(|sample| sample.class() == samples[0].class())
}
