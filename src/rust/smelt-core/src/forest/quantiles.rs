//! Quantile regression, by the weights of Meinshausen (2006).
//!
//! A row's distribution has only the responses that share its leaves, which may be few. So its
//! quantile function is extended in a straight line below 0 and above 1. The caller can then
//! calibrate it, by asking for the levels at which out-of-bag responses really fall.

use ndarray::{ArrayView2, Axis};

use super::landings::{Landing, Landings, Rows};
use super::neighbours::{Buckets, Weights};
use super::sampling::OutOfBag;
use crate::frame::MISSING;
use crate::rank::Ranker;
use crate::{Control, Error, Result};

/// Above this mean size of a row's leaves, searching them is quicker than merging them.
const MERGED_LEAF: usize = 48;

/// The training responses, in order, by the leaves that hold them.
#[derive(Debug)]
pub struct Responses {
    sorted: Vec<f64>,
    /// Each row's place in `sorted`, if it has one.
    places: Vec<Option<u32>>,
    /// Ascending places, by tree and leaf.
    trees: Vec<Buckets>,
    /// Whether the leaves also hold the rows that their tree left out.
    holds_all: bool,
    /// Added to a distribution's half range, for the slope of its extension.
    slope: f64,
}

/// One row's distribution: runs of ascending places, and the weight of one place in each. A divided
/// row has too many runs to hold, so it has only their merged places.
struct Distribution<'a> {
    responses: &'a Responses,
    runs: Vec<(&'a [u32], f64)>,
    /// The row's own place, which is in every run and does not count.
    own: Option<u32>,
    /// Where the runs are short: their places in order, with the weight up to each.
    merged: Vec<(u32, f64)>,
    total: f64,
}

impl Responses {
    /// `leaves` are training rows by trees. A row whose response is NaN is left out, and so, with
    /// `bags`, is each row from the trees that did not draw it.
    pub fn new(
        responses: &[f64],
        leaves: ArrayView2<i32>,
        bags: Option<OutOfBag>,
        slope: f64,
        control: &Control,
    ) -> Result<Self> {
        let mut ranker = Ranker::default();
        ranker.rank(responses);
        let order = Vec::from_iter(ranker.order().map(|row| row as usize));
        let mut places = vec![None; responses.len()];
        order.iter().zip(0..).for_each(|(&row, place)| places[row] = Some(place));
        let trees = control.map(leaves.axis_iter(Axis(1)).enumerate(), |(tree, leaves)| {
            if leaves.len() != responses.len() || leaves.iter().any(|&leaf| leaf < 1) {
                return Err(Error::Damaged);
            }
            let held = order
                .iter()
                .enumerate()
                .filter(|(_, &row)| bags.is_none_or(|bags| !bags.contains(tree, row)));
            Buckets::new(held.map(|(place, &row)| (place, leaves[row] as usize - 1)))
        })?;
        let sorted = order.iter().map(|&row| responses[row]).collect();
        Ok(Self { sorted, places, trees, holds_all: bags.is_none(), slope })
    }

    /// Each row's quantiles at `levels`, which may lie outside 0 to 1, row by row.
    pub fn quantiles(&self, rows: Rows, levels: &[f64], control: &Control) -> Result<Vec<f64>> {
        let quantiles = |weights: &mut Weights, row, landings: Landings, out: &mut [f64]| {
            if let Some(mut distribution) = self.distribution(row, landings, weights)? {
                distribution.merge(weights);
                out.iter_mut()
                    .zip(levels)
                    .for_each(|(out, &level)| *out = distribution.quantile(level));
            }
            Ok(())
        };
        rows.summarise(levels.len(), || Weights::new(self.sorted.len()), quantiles, control)
    }

    /// The level at which each training row's own response falls.
    pub fn levels(&self, rows: Rows, control: &Control) -> Result<Vec<f64>> {
        let level = |weights: &mut Weights, row, landings: Landings, out: &mut [f64]| {
            let distribution = self.distribution(row, landings, weights)?;
            let found = distribution.zip(row.and_then(|row| self.places[row]));
            out[0] = found.map_or(MISSING, |(distribution, place)| {
                distribution.level(self.sorted[place as usize])
            });
            Ok(())
        };
        rows.summarise(1, || Weights::new(self.sorted.len()), level, control)
    }

    /// The runs of a divided row go straight into `weights`.
    fn distribution(
        &self,
        row: Option<usize>,
        landings: Landings,
        weights: &mut Weights,
    ) -> Result<Option<Distribution<'_>>> {
        let own = row.and_then(|row| self.places[row]).filter(|_| self.holds_all);
        let (mut runs, mut total) = (Vec::with_capacity(landings.trees()), 0.0);
        landings.each(|Landing { tree, leaf, weight }| {
            let run = self.trees.get(tree as usize).ok_or(Error::Damaged)?.rows_in(leaf as i32);
            let others = run.len().saturating_sub(own.is_some().into());
            if others > 0 {
                match landings {
                    Landings::Listed(_) => runs.push((run, weight / others as f64)),
                    Landings::Divided { .. } => weights.add(run, weight / others as f64),
                }
                total += weight;
            }
            Ok(())
        })?;
        Ok((total > 0.0).then_some(Distribution {
            responses: self,
            runs,
            own,
            merged: Vec::new(),
            total,
        }))
    }
}

impl Distribution<'_> {
    fn merge(&mut self, weights: &mut Weights) {
        if self.runs.iter().map(|run| run.0.len()).sum::<usize>() > MERGED_LEAF * self.runs.len() {
            return;
        }
        self.runs.iter().for_each(|&(run, weight)| weights.add(run, weight));
        let met = weights.take().into_iter().map(|(place, weight)| (place as u32, weight));
        self.merged.extend(met.filter(|entry| Some(entry.0) != self.own));
        self.merged.sort_unstable_by_key(|entry| entry.0);
        (1..self.merged.len()).for_each(|index| self.merged[index].1 += self.merged[index - 1].1);
    }

    /// The weight of the places before `end`.
    fn weight_before(&self, end: u32) -> f64 {
        let own = usize::from(self.own.is_some_and(|own| own < end));
        let before = |&(run, weight): &(&[u32], f64)| {
            run.partition_point(|&place| place < end).saturating_sub(own) as f64 * weight
        };
        self.runs.iter().map(before).sum()
    }

    /// The first and the last place.
    fn ends(&self) -> [u32; 2] {
        if let Some((first, last)) = self.merged.first().zip(self.merged.last()) {
            return [first.0, last.0];
        }
        let is_other = |place: &&u32| Some(**place) != self.own;
        let first = self.runs.iter().filter_map(|run| run.0.iter().find(is_other)).min();
        let last = self.runs.iter().filter_map(|run| run.0.iter().rfind(is_other)).max();
        [first, last].map(|place| place.copied().unwrap_or(0))
    }

    /// The least and the greatest value, and the slope beyond them.
    fn extension(&self) -> [f64; 3] {
        let [low, high] = self.ends().map(|place| self.responses.sorted[place as usize]);
        [low, high, (high / 2.0 - low / 2.0 + self.responses.slope).max(f64::MIN_POSITIVE)]
    }

    fn quantile(&self, level: f64) -> f64 {
        let sorted = &self.responses.sorted;
        if level <= 0.0 || level >= 1.0 {
            let [low, high, slope] = self.extension();
            let value =
                if level <= 0.0 { low + level * slope } else { high + (level - 1.0) * slope };
            return value.clamp(sorted[0], sorted[sorted.len() - 1]);
        }
        // The margin keeps rounding from stepping past a weight that is reached exactly.
        let wanted = level * self.total * (1.0 - 1e-12);
        if let Some(last) = self.merged.last() {
            let below = self.merged.partition_point(|entry| entry.1 < wanted);
            return sorted[self.merged.get(below).unwrap_or(last).0 as usize];
        }
        let [mut low, mut high] = self.ends();
        while low < high {
            let middle = low.midpoint(high);
            (low, high) = if self.weight_before(middle + 1) < wanted {
                (middle + 1, high)
            } else {
                (low, middle)
            };
        }
        sorted[low as usize]
    }

    /// The inverse of [`Self::quantile`]. Equal values count half.
    fn level(&self, value: f64) -> f64 {
        let ([low, high, slope], sorted) = (self.extension(), &self.responses.sorted);
        if value < low || value > high {
            return if value < low { (value - low) / slope } else { 1.0 + (value - high) / slope };
        }
        let ends = [
            sorted.partition_point(|&other| other < value),
            sorted.partition_point(|&other| other <= value),
        ];
        ends.map(|end| self.weight_before(end as u32)).iter().sum::<f64>() / 2.0 / self.total
    }
}
