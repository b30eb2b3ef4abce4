//! Who is at risk when, among the samples of one node.

use crate::bits::{set_bits, WORD};
use crate::memory::lengthen;
use crate::simd::{lesser, LANES};

/// Numbers a node's own event times without sorting them.
#[derive(Debug, Default)]
pub(super) struct EventRanks {
    /// A bit for each of the forest's event times that the node has, and how many lie in earlier
    /// words.
    words: Vec<(u64, u32)>,
    /// A bit for each word that has been marked.
    used: Vec<u64>,
}

impl EventRanks {
    /// Takes up some of the forest's event times, each with whether an event happens then, or only
    /// a censoring. Returns how many distinct ones have an event.
    #[inline(always)]
    pub(super) fn load(&mut self, last: u32, times: impl Iterator<Item = (u32, bool)>) -> usize {
        for (high, used) in self.used.iter_mut().enumerate() {
            set_bits(std::mem::take(used)).for_each(|low| self.words[high * WORD + low].0 = 0);
        }
        self.words.resize(last as usize / WORD + 1, (0, 0));
        self.used.resize(self.words.len().div_ceil(WORD), 0);
        let (words, used) = (&mut self.words[..], &mut self.used[..]);
        for (time, is_event) in times {
            let word = time as usize / WORD;
            words[word].0 |= u64::from(is_event) << (time as usize % WORD);
            used[word / WORD] |= 1 << (word % WORD);
        }
        let mut count = 0;
        for (high, &used) in self.used.iter().enumerate() {
            for low in set_bits(used) {
                let (bits, earlier) = &mut self.words[high * WORD + low];
                *earlier = count;
                count += bits.count_ones();
            }
        }
        count as usize
    }

    /// How many of the node's event times lie up to a `time` that was loaded.
    #[inline(always)]
    pub(super) fn span(&self, time: u32) -> usize {
        let (bits, earlier) = self.words[time as usize / WORD];
        (earlier + (bits << (WORD - 1 - time as usize % WORD)).count_ones()) as usize
    }
}

/// A number for each of [`LANES`] neighbouring spans, or ranges of spans.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
struct Siblings([f64; LANES]);

/// For each of some siblings, a 1 at those before it, and at those after it.
static BEFORE_AND_AFTER: [[Siblings; 2]; LANES] = {
    let (mut all, mut cell) = ([[Siblings([0.0; LANES]); 2]; LANES], 0);
    while cell < LANES * LANES {
        let (own, other) = (cell / LANES, cell % LANES);
        all[own][(other > own) as usize].0[other] = (other != own) as u8 as f64;
        cell += 1;
    }
    all
};

/// How long a sample is at risk together with those that came before it: the sum of their weights,
/// each times the lesser of the two samples' factors. A factor grows with the span.
///
/// The spans are the leaves of a tree whose nodes have a child in each vector lane. A sample reads
/// its own lane at each level, and adds to all of them at once.
#[derive(Debug, Default)]
pub(super) struct Overlaps {
    /// By span.
    factors: Vec<Siblings>,
    /// By span, its overlap with the samples of its own and its siblings' spans.
    nearby: Vec<Siblings>,
    /// For the levels above, the weight in a child's later siblings, and the weighted factors in
    /// its earlier ones. The root is node 1, and a child appends its lane to its parent's number.
    distant: Vec<[Siblings; 2]>,
    /// The number of the first node of the lowest level.
    lowest: usize,
}

impl Overlaps {
    /// Takes up a node, with the factor of each span.
    #[inline(always)]
    pub(super) fn load(&mut self, factors: impl ExactSizeIterator<Item = f64>) {
        let nodes = factors.len().div_ceil(LANES);
        self.factors.resize(nodes, Siblings::default());
        for (span, factor) in factors.enumerate() {
            self.factors[span / LANES].0[span % LANES] = factor;
        }
        self.nearby.resize(nodes, Siblings::default());
        let mut first = 1;
        while first < nodes {
            first *= LANES;
        }
        self.lowest = first;
        lengthen(&mut self.distant, 2 * first / LANES);
    }

    /// Starts without any sample.
    #[inline(always)]
    pub(super) fn start(&mut self) -> OverlapTree<'_> {
        self.nearby.fill(Siblings::default());
        let Self { factors, nearby, distant, lowest } = self;
        let (mut first, mut last) = (*lowest, *lowest + nearby.len() - 1);
        while first > 1 {
            (first, last) = (first / LANES, last / LANES);
            distant[first..=last].fill(Default::default());
        }
        // The compiler would otherwise assemble each vector from its known lanes.
        let masks = std::hint::black_box(&BEFORE_AND_AFTER);
        OverlapTree { factors: &factors[..nearby.len()], nearby, distant, lowest: *lowest, masks }
    }
}

/// [`Overlaps`] during one scan.
pub(super) struct OverlapTree<'a> {
    factors: &'a [Siblings],
    nearby: &'a mut [Siblings],
    distant: &'a mut [[Siblings; 2]],
    lowest: usize,
    masks: &'a [[Siblings; 2]; LANES],
}

impl OverlapTree<'_> {
    /// Adds a sample, and returns its overlap with the earlier ones.
    #[inline(always)]
    pub(super) fn add(&mut self, span: usize, weight: f64) -> f64 {
        let (mut node, lane) = (span / LANES, span % LANES);
        let (nearby, factors) = (&mut self.nearby[node].0, &self.factors[node].0);
        let (mut overlap, factor) = (nearby[lane], factors[lane]);
        add_scaled(nearby, weight, factors.map(|other| lesser(other, factor)));
        node += self.lowest;
        while node >= LANES {
            let (lane, [before, after]) = (node % LANES, &self.masks[node % LANES]);
            node /= LANES;
            let [later, earlier] = &mut self.distant[node];
            overlap += factor * later.0[lane] + earlier.0[lane];
            add_scaled(&mut later.0, weight, before.0);
            add_scaled(&mut earlier.0, weight * factor, after.0);
        }
        overlap
    }
}

#[inline(always)]
fn add_scaled(sums: &mut [f64; LANES], scale: f64, terms: [f64; LANES]) {
    let mut all = *sums;
    for lane in 0..LANES {
        all[lane] += scale * terms[lane];
    }
    *sums = all;
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rng::{below, stream, Purpose};

    #[test]
    fn spans_count_the_event_times_so_far() {
        let (mut rng, mut ranks) = (stream(1, Purpose::Start, 0), EventRanks::default());
        for (last, count) in [(9000, 300), (9000, 5), (63, 200), (64, 200), (0, 1)] {
            let mut draw = |_| (below(&mut rng, last + 1) as u32, below(&mut rng, 2) == 0);
            let times = Vec::from_iter((0..count).map(&mut draw));
            let events = times.iter().filter(|time| time.1).map(|time| time.0);
            let events = std::collections::BTreeSet::from_iter(events);
            assert_eq!(ranks.load(last as u32, times.iter().copied()), events.len());
            for &(time, _) in &times {
                assert_eq!(ranks.span(time), events.range(..=time).count());
            }
        }
    }

    #[test]
    fn overlaps_equal_a_sum_over_pairs() {
        let (mut rng, mut overlaps) = (stream(2, Purpose::Start, 0), Overlaps::default());
        for spans in [5000, 1, 8, 9, 64, 65, 513] {
            overlaps.load((0..spans).map(|span| (span * span) as f64));
            let (mut tree, mut earlier) = (overlaps.start(), Vec::new());
            for _ in 0..300 {
                let (span, weight) = (below(&mut rng, spans), 1 + below(&mut rng, 3));
                let term = |&(other, weight): &(usize, usize)| weight * span.min(other).pow(2);
                let expected: usize = earlier.iter().map(term).sum();
                assert_eq!(tree.add(span, weight as f64), expected as f64);
                earlier.push((span, weight));
            }
        }
    }
}
