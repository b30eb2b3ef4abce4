//! The variation of rows, of groups' means or within groups, as plain vectors.

use super::bins::Bins;
use super::orthogonal::{extend, SPAN};
use super::partial::ChiSquared;
use super::terms::Reading;
use crate::rank::Ranker;
use crate::simd::{add_scaled, dot, vectorized};
use crate::{Control, Result};

/// A term as a vector of a space, and the mean square that it had before.
pub(super) type Term = (Vec<f64>, f64);

/// The variation that a test looks at.
#[derive(Debug, Clone, Copy)]
pub(super) enum Variation<'a> {
    Rows,
    Between(&'a [usize]),
    Within(&'a [usize]),
}

/// One kind of variation, as vectors whose plain products are the weighted ones.
pub(super) struct Space<'a> {
    pub(super) variation: Variation<'a>,
    pub(super) weights: Option<&'a [f64]>,
    /// Each group's weight.
    pub(super) totals: Vec<f64>,
    /// The root of each unit's share of the weight. The units are the groups, or the rows.
    pub(super) roots: Vec<f64>,
    /// So many units of equal weight would be as precise.
    pub(super) units: f64,
    pub(super) control: &'a Control,
}

impl<'a> Space<'a> {
    pub(super) fn new(
        variation: Variation<'a>,
        weights: Option<&'a [f64]>,
        rows: usize,
        control: &'a Control,
    ) -> Self {
        let mut shares = weights.map_or_else(|| vec![1.0; rows], Vec::from);
        let mut totals = Vec::new();
        if let Variation::Between(groups) | Variation::Within(groups) = variation {
            totals = vec![0.0; groups.iter().max().map_or(0, |last| last + 1)];
            let mut sizes = totals.clone();
            for (&group, weight) in groups.iter().zip(&shares) {
                totals[group] += weight;
                sizes[group] += 1.0;
            }
            if let Variation::Between(_) = variation {
                shares = totals.iter().zip(sizes).map(|(total, size)| total / size).collect();
            }
        }
        let total: f64 = shares.iter().sum();
        let units = total * total / dot(&shares, &shares);
        let roots = shares.iter().map(|share| (share / total).sqrt()).collect();
        Self { variation, weights, totals, roots, units, control }
    }

    fn group_means(&self, groups: &[usize], values: &[f64]) -> Vec<f64> {
        let mut means = vec![0.0; self.totals.len()];
        for (row, (&group, value)) in groups.iter().zip(values).enumerate() {
            means[group] += self.weights.map_or(1.0, |weights| weights[row]) * value;
        }
        means.iter_mut().zip(&self.totals).for_each(|(mean, total)| *mean /= total);
        means
    }

    /// The units, in bins of a column.
    pub(super) fn bins(&self, reading: &Reading) -> Option<Bins> {
        let scores = reading.bulk_scores()?;
        match self.variation {
            Variation::Between(groups) => Bins::new(&self.group_means(groups, &scores)),
            _ => Bins::new(&scores),
        }
    }

    pub(super) fn test_bins(&self, bins: &Bins, y: &[f64]) -> ChiSquared {
        let groups =
            if let Variation::Within(groups) = self.variation { Some(groups) } else { None };
        bins.test(y, &self.roots, groups)
    }

    /// The indicator of the threshold that explains most of `y` beside a `basis`. Classes often
    /// change at one, which neither a polynomial nor bins can follow.
    pub(super) fn best_step(
        &self,
        reading: &Reading,
        y: &[f64],
        basis: &[Vec<f64>],
    ) -> Result<Option<Vec<f64>>> {
        let is_by_row = !matches!(self.variation, Variation::Between(_));
        let Some(scores) = reading.bulk_scores().filter(|_| is_by_row) else { return Ok(None) };
        let mut ranker = Ranker::default();
        let count = ranker.rank(&scores) as usize;
        // The product of `x` with the indicator of each threshold.
        let products = |x: &[f64]| {
            let mut sums = vec![0.0; count];
            for ((&rank, root), x) in ranker.ranks.iter().zip(&self.roots).zip(x) {
                sums[rank as usize - 1] += root * x;
            }
            let mut below = 0.0;
            for sum in &mut sums {
                below += *sum;
                *sum = below;
            }
            sums
        };
        let mut new = products(&self.roots);
        let shared = |directions: &[Vec<f64>]| {
            let mut squares = vec![0.0; count];
            for sums in directions.iter().map(|x| products(x)) {
                squares.iter_mut().zip(sums).for_each(|(squares, sum)| *squares += sum * sum);
            }
            Ok(squares)
        };
        let parts = basis.chunks((SPAN / y.len()).max(1));
        self.control.fold(
            parts,
            || (),
            |(), part| shared(part),
            |squares| add_scaled(&mut new, -1.0, &squares),
        )?;
        let gains = products(y).into_iter().zip(new).take(count - 1).enumerate();
        let gains =
            gains.filter(|(_, (_, new))| *new > 1e-9).map(|(at, (sum, new))| (at, sum * sum / new));
        let indicator = |(last, _): (usize, f64)| {
            ranker.ranks.iter().map(|&rank| f64::from(rank as usize <= last + 1)).collect()
        };
        Ok(super::best(gains).map(indicator))
    }

    /// For each row, the mean of `y` in its bin.
    pub(super) fn bin_means(&self, bins: &Bins, y: &[f64]) -> Vec<f64> {
        let (sums, weights) = (bins.sums(&self.roots, y), bins.sums(&self.roots, &self.roots));
        let mean = |&bin: &u16| sums[usize::from(bin)].0 / weights[usize::from(bin)].0;
        match self.variation {
            Variation::Between(groups) => groups.iter().map(|&at| mean(&bins.codes[at])).collect(),
            _ => bins.codes.iter().map(mean).collect(),
        }
    }

    /// The term that has these `values` in the rows.
    pub(super) fn term(&self, mut values: Vec<f64>) -> Term {
        let squares = dot(&values, &values) / values.len() as f64;
        if let Variation::Between(groups) | Variation::Within(groups) = self.variation {
            let means = self.group_means(groups, &values);
            match self.variation {
                Variation::Between(_) => values = means,
                _ => values.iter_mut().zip(groups).for_each(|(x, &group)| *x -= means[group]),
            }
        }
        vectorized!(values.iter_mut().zip(&self.roots).for_each(|(value, root)| *value *= root));
        (values, squares)
    }

    /// Appends what is new in a term's `values` to `directions`.
    pub(super) fn extend(
        &self,
        directions: &mut Vec<Vec<f64>>,
        basis: &[Vec<f64>],
        values: Vec<f64>,
    ) -> Result<()> {
        let (values, squares) = self.term(values);
        extend(directions, basis, values, squares, self.control)
    }

    pub(super) fn directions(
        &self,
        terms: Vec<Vec<f64>>,
        basis: &[Vec<f64>],
    ) -> Result<Vec<Vec<f64>>> {
        let mut directions = Vec::new();
        terms.into_iter().try_for_each(|term| self.extend(&mut directions, basis, term))?;
        Ok(directions)
    }
}
