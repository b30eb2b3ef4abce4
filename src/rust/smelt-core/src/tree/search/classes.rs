//! Gini and entropy over any number of classes.

use std::marker::PhantomData;

use super::class_table::ClassTable;
use super::criterion::Criterion;
use super::groups::Groups;
use super::histogram::Moments;
use super::impurity::{ClassTotals, Impurity};
use super::keys::{Keys, LaneSorter, RowLanes};
use super::leader::{Cut, LaneLeaders, Leader};
use super::network::{Entries, POSITION_BITS};
use super::sample::{Deviations, Member, Sample};
use super::subsets::SubsetSearch;
use crate::rng::{below, Rng};
use crate::simd::{greater, vectorized, HALF, LANES};
use crate::tree::storage::node::Entry;

/// Columns of up to this many values are best counted in a [`ClassTable`].
const FEW_VALUES: u32 = 32;

/// Four points that lie as far apart as the indicators of four classes do. Their variance is
/// therefore the Gini impurity.
const CORNERS: [[f64; 3]; 4] =
    [[0.5, 0.5, 0.5], [0.5, -0.5, -0.5], [-0.5, 0.5, -0.5], [-0.5, -0.5, 0.5]];

pub(crate) struct Classes<'a, I> {
    class_weights: &'a [f64],
    /// Draws by class, all zero between calls.
    draws: Vec<u32>,
    /// The classes that the current node holds, and their weights.
    present: Vec<(usize, f64)>,
    /// Empty until a search of the current node needs them.
    members: Vec<Member>,
    moments: Vec<[f64; 4]>,
    totals: ClassTotals,
    left: Vec<f64>,
    left_by_lane: Vec<[f64; LANES]>,
    table: ClassTable,
    subsets: SubsetSearch,
    impurity: PhantomData<I>,
}

impl<'a, I: Impurity> Classes<'a, I> {
    pub(crate) fn new(class_weights: &'a [f64]) -> Self {
        Self {
            class_weights,
            draws: vec![0; class_weights.len()],
            present: Vec::new(),
            members: Vec::new(),
            moments: Vec::new(),
            totals: ClassTotals {
                slot_of_class: vec![0; class_weights.len()],
                ..ClassTotals::default()
            },
            left: Vec::new(),
            left_by_lane: Vec::new(),
            table: ClassTable::default(),
            subsets: SubsetSearch::default(),
            impurity: PhantomData,
        }
    }

    fn count_classes(&mut self, samples: &[Sample]) {
        let draws = &mut self.draws[..];
        samples.iter().for_each(|sample| draws[sample.class()] += sample.count);
        // Whichever is shorter is gone through: the classes, or the samples.
        let (candidates, mut found, mut total) = (draws.len().min(samples.len()), 0, 0);
        self.present.resize(candidates, (0, 0.0));
        for (index, sample) in samples[..candidates].iter().enumerate() {
            let class = if candidates == draws.len() { index } else { sample.class() };
            let count = std::mem::take(&mut draws[class]);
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
        totals.weights.resize(classes, 0.0);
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
        self.moments.clear();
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
        Deviations::Classes(&self.members, &self.totals.weights)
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

    fn prefers_moments(&self, max_code: u32) -> bool {
        I::IS_VARIANCE && self.totals.classes() <= CORNERS.len() && max_code > FEW_VALUES
    }

    fn moments(&mut self, samples: &[Sample]) -> (Moments<'_>, f64) {
        let totals = &self.totals;
        if self.moments.is_empty() {
            let (mut mean, mut per_draw) = ([0.0; 3], [[0.0; 4]; CORNERS.len()]);
            for (corner, weight) in CORNERS.iter().zip(&totals.weights) {
                mean =
                    std::array::from_fn(|axis| mean[axis] + corner[axis] * weight / totals.weight);
            }
            let scale = totals.weight.sqrt();
            for ((moments, corner), &weight) in
                per_draw.iter_mut().zip(CORNERS).zip(&totals.per_draw)
            {
                let along = |axis: usize| weight * scale * (corner[axis] - mean[axis]);
                *moments = [weight, along(0), along(1), along(2)];
            }
            self.moments.extend(samples.iter().map(|sample| {
                let slot = totals.slot_of_class[sample.class()] as usize;
                per_draw[slot % CORNERS.len()].map(|moment| moment * f64::from(sample.count))
            }));
        }
        (Moments::Space(&self.moments), totals.weight)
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
        let (members, totals, left) = (&self.members[..], &self.totals, &mut self.left_by_lane);
        left.clear();
        left.resize(totals.classes(), [0.0; LANES]);
        let (gain, lane, position) =
            match lanes {
                ..=2 => vectorized!(scan_lanes::<I, 2>(sorted, members, totals, left))
                    .best(lanes, floor),
                3..=HALF => vectorized!(scan_lanes::<I, HALF>(sorted, members, totals, left))
                    .best(lanes, floor),
                _ => vectorized!(scan_lanes::<I, LANES>(sorted, members, totals, left))
                    .best(lanes, floor),
            }?;
        Some(Cut { gain, lane, key: sorted[position as usize].0[lane] >> POSITION_BITS })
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
    ) -> Option<(f64, u32)> {
        self.list_members(samples);
        Some(self.subsets.best::<I>(groups, &self.members, &self.totals))
            .filter(|best| best.0 > floor)
    }
}

/// The best gain of each lane, and the position of its last left sample. `lefts` starts at zero.
#[inline(always)]
fn scan_lanes<I: Impurity, const N: usize>(
    sorted: &[Entries],
    members: &[Member],
    totals: &ClassTotals,
    lefts: &mut [[f64; LANES]],
) -> LaneLeaders<N> {
    let (mut weight, mut left_terms, mut right_terms) = ([0.0; N], [0.0; N], [totals.terms; N]);
    let (mut leaders, class_totals) = (LaneLeaders::new(), &totals.weights[..lefts.len()]);
    for (position, pair) in sorted[..=sorted.len() - totals.min_leaf].windows(2).enumerate() {
        let (this, next) = (pair[0].0, pair[1].0);
        let [mut moved, mut left, mut total] = [[0.0; N]; 3];
        for lane in 0..N {
            let Member { weight, slot } = members[usize::from(this[lane] as u8)];
            (moved[lane], left[lane], total[lane]) =
                (weight, lefts[slot][lane], class_totals[slot]);
            lefts[slot][lane] += weight;
        }
        for lane in 0..N {
            let (moved, left, right) = (moved[lane], left[lane], total[lane] - left[lane]);
            left_terms[lane] += I::term(left + moved) - I::term(left);
            right_terms[lane] += I::term(right - moved) - I::term(right);
            weight[lane] += moved;
        }
        if position + 1 < totals.min_leaf {
            continue;
        }
        for lane in 0..N {
            let gain =
                totals.gain_from_terms::<I>(weight[lane], left_terms[lane], right_terms[lane]);
            leaders.offer(lane, gain, (this[lane] ^ next[lane]) >> POSITION_BITS != 0, position);
        }
    }
    leaders
}

fn is_pure(samples: &[Sample]) -> bool {
    samples.iter().all(|sample| sample.class() == samples[0].class())
}
