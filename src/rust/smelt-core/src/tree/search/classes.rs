//! Gini and entropy over any number of classes.

use std::marker::PhantomData;

use super::class_table::ClassTable;
use super::criterion::Criterion;
use super::groups::Groups;
use super::impurity::{ClassTotals, Impurity};
use super::keys::{Keys, LaneSorter};
use super::leader::{Cut, LaneLeaders, Leader};
use super::network::{Entries, MAX_ROWS, POSITION_BITS};
use super::sample::{Deviations, Member, Sample};
use super::split::{Missing, Ordering, Search};
use super::subsets::SubsetSearch;
use super::tally::{list_words, Field, Line, Tally};
use crate::rng::{below, Rng};
use crate::simd::{greater, vectorized, HALF, LANES};
use crate::tree::storage::node::Entry;

/// With more classes than this in a node, a tally is no faster than moving one sample at a time.
const TALLIED_CLASSES: usize = 4;

pub(crate) struct Classes<'a, I> {
    class_weights: &'a [f64],
    /// Draws by class, all zero between calls.
    draws: Vec<u32>,
    /// The classes that the current node holds, and their draws.
    present: Vec<(usize, u32)>,
    /// Empty until a search of the current node needs them.
    members: Vec<Member>,
    /// A field for each class that the node holds, if they fit one word.
    fields: Vec<Field>,
    /// The word of one draw of each class.
    class_words: Vec<u64>,
    /// Each sample's word, then spare room.
    words: Vec<u64>,
    /// The sum of the words, once they are those of the current node.
    total_word: Option<u64>,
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
            fields: Vec::new(),
            class_words: vec![0; class_weights.len()],
            words: vec![0; MAX_ROWS],
            total_word: None,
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

    /// `all_draws` is at least the number that the samples have.
    #[inline(always)]
    fn count_classes(&mut self, samples: &[Sample], all_draws: u32) {
        let (draws, mut found) = (&mut self.draws[..], 0);
        let bits = (64 / draws.len() as u32).min(32);
        if u64::from(all_draws) >> bits == 0 {
            // A sum in a register need not wait for the last sample's.
            let word = |sample: &Sample| u64::from(sample.count) << (sample.class() as u32 * bits);
            let mut sum: u64 = samples.iter().map(word).sum();
            self.present.resize(draws.len(), (0, 0));
            for class in 0..draws.len() {
                let count = (sum & ((1 << bits) - 1)) as u32;
                self.present[found] = (class, count);
                found += usize::from(count > 0);
                sum >>= bits;
            }
            return self.present.truncate(found);
        }
        samples.iter().for_each(|sample| draws[sample.class()] += sample.count);
        // Whichever is shorter is gone through: the classes, or the samples.
        let candidates = draws.len().min(samples.len());
        self.present.resize(candidates, (0, 0));
        for (index, sample) in samples[..candidates].iter().enumerate() {
            let class = if candidates == draws.len() { index } else { sample.class() };
            let count = std::mem::take(&mut draws[class]);
            self.present[found] = (class, count);
            found += usize::from(count > 0);
        }
        self.present.truncate(found);
    }

    /// Lays out the node's words, or leaves it without fields.
    #[inline(always)]
    fn lay_out_fields(&mut self) {
        self.fields.clear();
        if !I::IS_VARIANCE || self.present.len() > TALLIED_CLASSES {
            return;
        }
        let (mut shift, is_line) = (0, self.present.len() == 2);
        for (slot, &(class, draws)) in self.present.iter().enumerate() {
            let (per_draw, bits) = (self.class_weights[class], draws.ilog2() + 1);
            self.class_words[class] =
                if is_line { Line::class_word(slot) } else { 1 << (shift % 64) };
            let total = f64::from(draws) * per_draw;
            self.fields.push(Field { shift, mask: (1 << bits) - 1, per_draw, total });
            shift += bits;
        }
        if shift > u64::BITS {
            self.fields.clear();
        }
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

    #[inline(always)]
    fn enter(&mut self, samples: &[Sample], draws: u32, min_leaf: usize) -> bool {
        if is_pure(samples) {
            return false;
        }
        self.count_classes(samples, draws);
        let (totals, classes) = (&mut self.totals, self.present.len());
        totals.weights.resize(classes, 0.0);
        totals.per_draw.resize(classes, 0.0);
        let (mut total, mut terms) = (0.0, 0.0);
        for (slot, &(class, draws)) in self.present.iter().enumerate() {
            let weight = f64::from(draws) * self.class_weights[class];
            totals.slot_of_class[class] = slot as u32;
            (totals.weights[slot], totals.per_draw[slot]) = (weight, self.class_weights[class]);
            (total, terms) = (total + weight, terms + I::term(weight));
        }
        (totals.samples, totals.draws, totals.min_leaf) = (samples.len(), draws, min_leaf);
        (totals.weight, totals.terms, totals.impurity) = (total, terms, I::total(total, terms));
        self.members.clear();
        self.total_word = None;
        self.lay_out_fields();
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
        self.count_classes(samples, u32::MAX);
        let weight = |&(class, draws): &(usize, u32)| f64::from(draws) * self.class_weights[class];
        let total: f64 = self.present.iter().map(weight).sum();
        entries.extend(self.present.iter().map(|class| (class.0 as u32, weight(class) / total)));
        let most = self.present.iter().map(weight).fold(0.0, greater);
        self.present.retain(|class| weight(class) == most);
        self.present[below(rng, self.present.len())].0 as f64
    }

    fn gain_per_variance(&self) -> Option<f64> {
        I::IS_VARIANCE.then_some(self.totals.weight)
    }

    fn impurity(&mut self, _: &[Sample]) -> f64 {
        self.totals.impurity
    }

    #[inline(always)]
    fn tally_cost(&self) -> Option<usize> {
        match self.fields.len() {
            0 => None,
            2 => Some(Line::COST),
            classes => Some(3 + 4 * classes),
        }
    }

    #[inline(always)]
    fn tally(&mut self, samples: &[Sample]) -> Option<(Tally<'_>, &[u64])> {
        self.tally_cost()?;
        let class_words = &self.class_words[..];
        let word = |sample: &Sample| class_words[sample.class()] * u64::from(sample.count);
        let total =
            *self.total_word.get_or_insert_with(|| list_words(&mut self.words, samples, word));
        let tally = if let [first, second] = self.fields[..] {
            let line = Line::of_classes(total, [first.per_draw, second.per_draw]);
            Tally::Line(Line { scale: 2.0 * self.totals.weight * line.scale, ..line })
        } else {
            Tally::Classes(&self.fields, self.totals.terms / self.totals.weight)
        };
        Some((tally, &self.words))
    }

    fn prefers_sorting(&self, max_key: u32) -> bool {
        !ClassTable::pays::<I>(max_key, &self.totals)
    }

    fn cut_ranks(
        &mut self,
        search: &Search,
        orderings: &[Ordering],
        max_rank: u32,
        floor: f64,
    ) -> Option<Option<Cut>> {
        let mut leader = Leader::new(floor);
        let is_complete = orderings.iter().all(|ordering| ordering.missing == Missing::Absent);
        (is_complete && ClassTable::pays::<I>(max_rank, &self.totals)).then(|| {
            self.table.search_ranks::<I>(search, orderings, max_rank, &self.totals, &mut leader);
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
