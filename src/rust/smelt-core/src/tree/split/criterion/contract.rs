//! What the grower and the splitters need from a criterion.

use super::impurity::{ClassMember, ClassTotals};
use super::residuals::ResidualTotals;
use crate::rng::Rng;
use crate::tree::data::sample::Sample;
use crate::tree::split::best::BestThreshold;
use crate::tree::split::lane_keys::LaneKeys;
use crate::tree::split::monotone::Bounds;
use crate::tree::split::packed::{Packing, Tally};
use crate::tree::split::subsets::{LevelGroups, Subsets};
use crate::tree::storage::node::Entry;

/// Scores the splits of one node at a time. Gains compare within that node.
///
/// The methods without a body are enough to grow exact trees.
pub(crate) trait Criterion {
    /// What a sample stores of its row's target, if it has this in-bag count.
    fn target(&self, value: f64, count: u32) -> u64;

    /// Takes up a node with this `in_bag` count, and returns whether its targets differ.
    fn enter(&mut self, samples: &[Sample], in_bag: u32, min_leaf: usize) -> bool;

    /// Moves the samples left in the order of `entry`, which gives the key and the position of
    /// each. Offers every threshold between two keys that leaves `min_leaf` samples on both sides.
    fn scan(
        &mut self,
        samples: &[Sample],
        entry: impl Fn(usize) -> (u32, usize),
        lane: usize,
        best: &mut BestThreshold,
    );

    /// The subsets of two or more groups that can be the best. It adds the gain of each to the
    /// empty `gains`, whatever its size.
    fn score_subsets(
        &mut self,
        samples: &[Sample],
        groups: &LevelGroups,
        gains: &mut Vec<f64>,
    ) -> Subsets;

    /// How the current node's samples differ from it.
    fn deviations(&mut self, samples: &[Sample]) -> Deviations<'_>;

    /// The value of a leaf, whose [mean](Self::mean) must keep within `bounds`. Any further numbers
    /// go into the empty `entries`.
    fn leaf(
        &mut self,
        samples: &[Sample],
        bounds: Bounds,
        rng: &mut Rng,
        entries: &mut Vec<Entry>,
    ) -> f64;

    /// A gain as a decrease in impurity that compares between nodes.
    fn decrease(&self, gain: f64) -> f64 {
        gain.max(0.0)
    }

    /// The mean of some samples. `None` if monotone constraints do not apply.
    fn mean(&self, _: &[Sample]) -> Option<f64> {
        None
    }

    /// The form of the current node's gains, which lets faster splitters serve it.
    fn gain_form(&self) -> GainForm<'_> {
        GainForm::Other
    }

    /// Writes the packed statistics of the current node's samples to the first of `out`, unless they
    /// do not fit below the tally.
    fn pack(&self, _: &[Sample], _: Tally, _out: &mut [u64]) -> Option<Packing> {
        None
    }

    /// [Scans](Self::scan) the first so many `lanes` of a network's output.
    fn scan_lanes(
        &mut self,
        samples: &[Sample],
        sorted: &[LaneKeys],
        lanes: usize,
        best: &mut BestThreshold,
    ) {
        for lane in 0..lanes {
            self.scan(samples, |index| sorted[index].positioned(lane), lane, best);
        }
    }
}

/// What a node's gains follow from.
#[derive(Clone, Copy)]
pub(crate) enum GainForm<'a> {
    /// The sum of the residuals on the left.
    SquaredError(ResidualTotals),
    /// The weight of each class on the left.
    Classes(&'a ClassTotals),
    /// Something that only the criterion knows.
    Other,
}

/// How each sample differs from its node. Many levels are compared by their means of this.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Deviations<'a> {
    /// Each sample's weight and that times its residual, which sum to zero; and a lower and an
    /// upper bound on the residuals.
    Numbers(&'a [[f64; 2]], [f64; 2]),
    Classes(&'a [ClassMember], &'a ClassTotals),
}

impl Deviations<'_> {
    /// The node's impurity, in the units of a gain in squared error or in classes.
    pub(crate) fn impurity(self) -> f64 {
        match self {
            Self::Numbers(moments, _) => {
                let squares: f64 = moments.iter().map(|[weight, sum]| sum * sum / weight).sum();
                squares / moments.iter().map(|[weight, _]| weight).sum::<f64>()
            }
            Self::Classes(_, totals) => totals.impurity,
        }
    }
}
