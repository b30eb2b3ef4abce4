//! What the grower needs from a measure of impurity.

use super::groups::Groups;
use super::keys::{Keys, LaneSorter};
use super::leader::{Cut, Leader};
use super::network::{Entries, POSITION_BITS};
use super::sample::{Deviations, Sample};
use super::split::{Ordering, Search};
use super::tally::Tally;
use crate::rng::Rng;
use crate::tree::storage::node::Entry;

/// Scores the splits of one node at a time. Gains compare within that node.
///
/// A criterion needs only the methods without a body, of which [`scan`](Self::scan) is the one
/// search. The others are built on it, and may be replaced by faster ones. Each search reports only
/// a split whose gain exceeds `floor`, and that leaves at least `min_leaf` samples on both sides.
pub(crate) trait Criterion {
    /// Takes up a node of so many `draws`, and returns whether its targets differ.
    fn enter(&mut self, samples: &[Sample], draws: u32, min_leaf: usize) -> bool;

    /// Moves the samples left in the order of `entry`, which gives the key and the position of
    /// each, and offers every cut between two keys.
    fn scan(
        &mut self,
        samples: &[Sample],
        entry: impl Fn(usize) -> (u32, usize),
        lane: usize,
        leader: &mut Leader,
    );

    /// How the current node's samples differ from it.
    fn deviations(&mut self, samples: &[Sample]) -> Deviations<'_>;

    /// The value of a leaf. Any further numbers go into the empty `entries`.
    fn leaf(&mut self, samples: &[Sample], rng: &mut Rng, entries: &mut Vec<Entry>) -> f64;

    /// A row that was drawn `count` times, with its target.
    #[inline]
    fn sample(&self, row: u32, count: u32, target: f64) -> Sample {
        Sample::of_number(row, count, target)
    }

    /// The impurity of the current node, in the units of a gain.
    fn impurity(&mut self, _: &[Sample]) -> f64 {
        0.0
    }

    /// A gain as a decrease in impurity that compares between nodes.
    fn decrease(&self, gain: f64) -> f64 {
        gain.max(0.0)
    }

    /// The gain of a split, over the squared left sum of deviations by the product of the sides'
    /// weights. `None` unless that is the same for every split.
    fn gain_per_variance(&self) -> Option<f64> {
        None
    }

    /// The mean of some samples. `None` if monotone constraints do not apply.
    fn mean(&self, _: &[Sample]) -> Option<f64> {
        None
    }

    /// As [`leaf`](Self::leaf), for a leaf whose mean was moved by a monotone constraint.
    fn leaf_with_mean(&self, mean: f64, _entries: &mut Vec<Entry>) -> f64 {
        mean
    }

    /// About the instructions that scoring a split takes, if the current node has a tally.
    fn tally_cost(&self) -> Option<usize> {
        None
    }

    /// The current node's tally, and each sample's word, followed by any others up to as many as a
    /// network sorts.
    fn tally(&mut self, _: &[Sample]) -> Option<(Tally<'_>, &[u64])> {
        None
    }

    /// Whether the current node is better sorted than counted, given its greatest key.
    fn prefers_sorting(&self, _max_key: u32) -> bool {
        true
    }

    /// Searches straight from ranks of up to `max_rank`, without their keys. `None` declines.
    fn cut_ranks(
        &mut self,
        _: &Search,
        _: &[Ordering],
        _max_rank: u32,
        _floor: f64,
    ) -> Option<Option<Cut>> {
        None
    }

    /// Searches the first `lanes` lanes of the samples' sorted entries.
    fn cut_sorted(
        &mut self,
        samples: &[Sample],
        sorted: &[Entries],
        lanes: usize,
        floor: f64,
    ) -> Option<Cut> {
        let mut leader = Leader::new(floor);
        for lane in 0..lanes {
            let entry = |index: usize| {
                let packed = sorted[index].0[lane];
                (packed >> POSITION_BITS, usize::from(packed as u8))
            };
            self.scan(samples, entry, lane, &mut leader);
        }
        leader.cut
    }

    /// Searches the samples' unsorted keys.
    fn cut_keys(
        &mut self,
        samples: &[Sample],
        keys: &Keys,
        sorter: &mut LaneSorter,
        floor: f64,
    ) -> Option<Cut> {
        let mut leader = Leader::new(floor);
        for lane in 0..keys.lanes {
            self.scan(samples, sorter.sort(keys, lane), lane, &mut leader);
        }
        leader.cut
    }

    /// Searches subsets of a few groups. Returns the gain, and a bit for each group on one side.
    /// This way tries the groups in order of their mean deviation.
    fn cut_groups(
        &mut self,
        samples: &[Sample],
        groups: &Groups,
        floor: f64,
    ) -> Option<(f64, u32)> {
        let mut sums = vec![[0.0; 2]; groups.len()];
        let Deviations::Numbers(moments) = self.deviations(samples) else {
            return None;
        };
        for (&group, [weight, residual]) in groups.of_sample.iter().zip(moments) {
            let sum = &mut sums[group as usize];
            *sum = [sum[0] + weight, sum[1] + residual];
        }
        let means = Vec::from_iter(sums.iter().map(|[weight, residual]| residual / weight));
        let ranks = Vec::from_iter(
            means.iter().map(|mean| means.iter().filter(|&other| other < mean).count() as u32),
        );
        let cut = self.cut_ranked_groups(samples, groups, &ranks, floor)?;
        Some((
            cut.gain,
            ranks.iter().rev().fold(0, |side, &rank| side << 1 | u32::from(rank <= cut.key)),
        ))
    }

    /// The best cut when each group has one of `keys`.
    fn cut_ranked_groups(
        &mut self,
        samples: &[Sample],
        groups: &Groups,
        keys: &[u32],
        floor: f64,
    ) -> Option<Cut> {
        let keyed = groups.of_sample.iter().map(|&group| keys[group as usize]);
        let (mut entries, mut leader) = (Vec::from_iter(keyed.zip(0..)), Leader::new(floor));
        entries.sort_by_key(|entry| entry.0);
        self.scan(samples, |index| entries[index], 0, &mut leader);
        leader.cut
    }
}
