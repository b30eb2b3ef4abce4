//! Quantile regression, by the weights of Meinshausen (2006).
//!
//! A row's distribution has only the responses that share its leaves, which may be few. So its
//! quantile function is extended in a straight line below 0 and above 1. The caller can then
//! calibrate it, by asking for the levels at which out-of-bag responses really fall.

use ndarray::{ArrayView2, Axis};

use super::assignments::{Assignment, Assignments, Reads, Rows};
use super::neighbours::{Buckets, Weights};
use super::sampling::OutOfBag;
use crate::frame::MISSING;
use crate::rank::Ranker;
use crate::{memory, Control, Error, Result};

/// Above this mean size of a row's leaves, searching them is quicker than merging them.
const MERGED_LEAF: usize = 48;

/// A row with no more than this share of its leaf's mean weight is left out of the leaf. It would
/// add next to nothing to a distribution, and yet could set its ends.
const NEGLIGIBLE: f64 = 1e-4;

/// Its multiples spread evenly over 0 to 1, in any run of rows.
const GOLDEN_RATIO: f64 = 1.618_033_988_749_895;

/// The training responses, in order, by the leaves that hold them.
#[derive(Debug)]
pub struct Responses {
    sorted: Vec<f64>,
    /// The weight of each of `sorted`, unless all are 1.
    weights: Option<Vec<f64>>,
    /// Each row's place in `sorted`, if it has one.
    places: Vec<Option<u32>>,
    trees: Vec<Leaves>,
    /// Added to a distribution's half range, for the slope of its extension.
    slope: f64,
}

/// The responses in the leaves of one tree.
#[derive(Debug)]
struct Leaves {
    /// Ascending within each leaf.
    places: Buckets,
    /// For each of those, its leaf's weight up to and with it. Empty without weights.
    running: Vec<f64>,
}

/// One of a row's leaves.
struct Run<'a> {
    places: &'a [u32],
    running: &'a [f64],
    /// The weight of the row itself, if the leaf holds it.
    own_weight: f64,
    /// What a weight of 1 in this leaf adds to the distribution.
    share: f64,
}

/// One row's distribution. A fractional row has too many runs to hold, so it has only their merged
/// places.
struct Distribution<'a> {
    responses: &'a Responses,
    runs: Vec<Run<'a>>,
    /// The row's own place, which does not count.
    own: Option<u32>,
    /// Where the runs are short: their places in order, with the weight up to each.
    merged: Vec<(u32, f64)>,
    total: f64,
}

impl Leaves {
    /// `members` are ascending places, each with its leaf.
    fn new(
        members: impl Iterator<Item = (usize, usize)> + Clone,
        weights: Option<&[f64]>,
    ) -> Result<Self> {
        let all = Buckets::new(members.clone())?;
        let Some(weights) = weights else { return Ok(Self { places: all, running: Vec::new() }) };
        let weight = |&place: &u32| weights[place as usize];
        let mean = |places: &[u32]| places.iter().map(weight).sum::<f64>() / places.len() as f64;
        let means = Vec::from_iter(all.iter().map(mean));
        let places = Buckets::new(
            members.filter(|&(place, leaf)| weights[place] > NEGLIGIBLE * means[leaf]),
        )?;
        let mut running = memory::with_capacity(places.iter().map(<[u32]>::len).sum())?;
        for places in places.iter() {
            let mut sum = 0.0;
            running.extend(places.iter().map(|place| {
                sum += weight(place);
                sum
            }));
        }
        Ok(Self { places, running })
    }
}

impl Run<'_> {
    /// The weight of so many of the first places.
    fn weight_of_first(&self, count: usize) -> f64 {
        self.running.get(count.wrapping_sub(1)).copied().unwrap_or(count as f64)
    }
}

impl Responses {
    /// `leaves` are training rows by trees, and `weights` weigh the responses within a leaf. A row
    /// whose response is NaN or whose weight is 0 is left out, and so, with `bags`, is each row from
    /// the trees that did not draw it.
    pub fn new(
        responses: &[f64],
        weights: Option<&[f64]>,
        leaves: ArrayView2<i32>,
        bags: Option<OutOfBag>,
        slope: f64,
        control: &Control,
    ) -> Result<Self> {
        if leaves.nrows() != responses.len()
            || weights.is_some_and(|all| all.len() != responses.len())
        {
            return Err(Error::Damaged);
        }
        let mut ranker = Ranker::default();
        ranker.rank(responses);
        let counts = |&row: &usize| weights.is_none_or(|weights| weights[row] > 0.0);
        let order = Vec::from_iter(ranker.order().map(|row| row as usize).filter(counts));
        let mut places = vec![None; responses.len()];
        order.iter().zip(0..).for_each(|(&row, place)| places[row] = Some(place));
        let in_order = |values: &[f64]| Vec::from_iter(order.iter().map(|&row| values[row]));
        let (sorted, weights) = (in_order(responses), weights.map(in_order));
        let trees = control.map(leaves.axis_iter(Axis(1)).enumerate(), |(tree, leaves)| {
            if leaves.iter().any(|&leaf| leaf < 1) {
                return Err(Error::Damaged);
            }
            let held = order
                .iter()
                .enumerate()
                .filter(|(_, &row)| bags.is_none_or(|bags| !bags.contains(tree, row)));
            let members = held.map(|(place, &row)| (place, leaves[row] as usize - 1));
            Leaves::new(members, weights.as_deref())
        })?;
        Ok(Self { sorted, weights, places, trees, slope })
    }

    /// Each row's quantiles, row by row. `levels` may lie outside 0 to 1, and have a row for all, or
    /// one for each that depends on its leaves alone.
    pub fn quantiles(
        &self,
        rows: Rows,
        levels: ArrayView2<f64>,
        control: &Control,
    ) -> Result<Vec<f64>> {
        let quantiles =
            |weights: &mut Weights, index, assignments: Assignments, out: &mut [f64]| {
                let own = self.place(rows, index);
                if let Some(mut distribution) = self.distribution(own, assignments, weights)? {
                    distribution.merge(weights);
                    out.iter_mut()
                        .zip(levels.row(index % levels.nrows()))
                        .for_each(|(out, &level)| *out = distribution.quantile(level));
                }
                Ok(())
            };
        let reads = if let Rows::New(_) = rows { Reads::Leaves } else { Reads::Row };
        rows.summarise(
            levels.ncols(),
            reads,
            || Weights::new(self.sorted.len()),
            quantiles,
            control,
        )
    }

    /// The level at which each row's `truth` falls, or without any a training row's own response.
    pub fn levels(&self, rows: Rows, truth: Option<&[f64]>, control: &Control) -> Result<Vec<f64>> {
        let level = |weights: &mut Weights, index, assignments: Assignments, out: &mut [f64]| {
            let own = self.place(rows, index);
            let value = match truth {
                Some(truth) => *truth.get(index).ok_or(Error::Damaged)?,
                None => own.map_or(MISSING, |place| self.sorted[place as usize]),
            };
            if !value.is_nan() {
                let distribution = self.distribution(own, assignments, weights)?;
                let place = ((index + 1) as f64 * GOLDEN_RATIO).fract();
                out[0] = distribution.map_or(MISSING, |found| found.level(value, place));
            }
            Ok(())
        };
        rows.summarise(1, Reads::Row, || Weights::new(self.sorted.len()), level, control)
    }

    fn place(&self, rows: Rows, index: usize) -> Option<u32> {
        self.places[rows.training_row(index)?]
    }

    fn weight(&self, place: u32) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[place as usize])
    }

    /// The runs of a fractional row go straight into `weights`, and are merged.
    fn distribution(
        &self,
        own: Option<u32>,
        assignments: Assignments,
        weights: &mut Weights,
    ) -> Result<Option<Distribution<'_>>> {
        let (mut runs, mut total) = (Vec::with_capacity(assignments.trees()), 0.0);
        assignments.each(|Assignment { tree, leaf, weight }| {
            let leaves = self.trees.get(tree as usize).ok_or(Error::Damaged)?;
            let places = leaves.places.rows_in(leaf as i32);
            let running = leaves.running.get(leaves.places.span(leaf as usize)).unwrap_or_default();
            let held = own.filter(|own| places.binary_search(own).is_ok());
            let own_weight = held.map_or(0.0, |own| self.weight(own));
            let mut run = Run { places, running, own_weight, share: weight };
            let others = run.weight_of_first(places.len()) - own_weight;
            if others > 0.0 {
                run.share /= others;
                match assignments {
                    Assignments::Listed(_) => runs.push(run),
                    Assignments::Fractional { .. } => weights.add(places, run.share),
                }
                total += weight;
            }
            Ok(())
        })?;
        let mut distribution =
            Distribution { responses: self, runs, own, merged: Vec::new(), total };
        if let Assignments::Fractional { .. } = assignments {
            distribution.merge(weights);
        }
        Ok((total > 0.0).then_some(distribution))
    }
}

impl Distribution<'_> {
    fn merge(&mut self, weights: &mut Weights) {
        let size: usize = self.runs.iter().map(|run| run.places.len()).sum();
        if !self.merged.is_empty() || size > MERGED_LEAF * self.runs.len() {
            return;
        }
        self.runs.iter().for_each(|run| weights.add(run.places, run.share));
        let met = weights.take().into_iter().map(|(place, share)| (place as u32, share));
        let others = met.filter(|entry| Some(entry.0) != self.own);
        self.merged
            .extend(others.map(|(place, share)| (place, share * self.responses.weight(place))));
        self.merged.sort_unstable_by_key(|entry| entry.0);
        (1..self.merged.len()).for_each(|index| self.merged[index].1 += self.merged[index - 1].1);
    }

    /// The weight of the places before `end`.
    fn weight_before(&self, end: u32) -> f64 {
        if !self.merged.is_empty() {
            let count = self.merged.partition_point(|entry| entry.0 < end);
            return self.merged[..count].last().map_or(0.0, |last| last.1);
        }
        let has_own = f64::from(self.own.is_some_and(|own| own < end));
        let before = |run: &Run| {
            let count = run.places.partition_point(|&place| place < end);
            (run.weight_of_first(count) - has_own * run.own_weight) * run.share
        };
        self.runs.iter().map(before).sum()
    }

    /// The first and the last place.
    fn ends(&self) -> [u32; 2] {
        if let Some((first, last)) = self.merged.first().zip(self.merged.last()) {
            return [first.0, last.0];
        }
        let is_other = |place: &&u32| Some(**place) != self.own;
        let first = self.runs.iter().filter_map(|run| run.places.iter().find(is_other)).min();
        let last = self.runs.iter().filter_map(|run| run.places.iter().rfind(is_other)).max();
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

    /// The inverse of [`Self::quantile`]. A tied value has a whole range of levels, and gets the one
    /// at this `place` from 0 to 1 in it.
    fn level(&self, value: f64, place: f64) -> f64 {
        let ([low, high, slope], sorted) = (self.extension(), &self.responses.sorted);
        if value < low || value > high {
            return if value < low { (value - low) / slope } else { 1.0 + (value - high) / slope };
        }
        let ends = [
            sorted.partition_point(|&other| other < value),
            sorted.partition_point(|&other| other <= value),
        ];
        let [below, up_to] = ends.map(|end| self.weight_before(end as u32));
        (below + place * (up_to - below)) / self.total
    }
}
