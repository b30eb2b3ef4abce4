//! The variation of rows, of groups' means or within groups, as plain vectors.

use super::bins::Bins;
use super::orthogonal::extend;
use super::partial::ChiSquared;
use super::terms::Reading;
use crate::rank::Ranker;
use crate::simd::{dot, vectorized};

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
}

impl<'a> Space<'a> {
    pub(super) fn new(variation: Variation<'a>, weights: Option<&'a [f64]>, rows: usize) -> Self {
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
        Self { variation, weights, totals, roots, units }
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
    ) -> Option<Vec<f64>> {
        if let Variation::Between(_) = self.variation {
            return None;
        }
        let (scores, mut ranker) = (reading.bulk_scores()?, Ranker::default());
        ranker.rank(&scores);
        let rows = Vec::from_iter(ranker.order().map(|row| row as usize));
        let (mut sum, mut squares, mut shared) = (0.0, 0.0, vec![0.0; basis.len()]);
        let gains = rows.windows(2).filter_map(|pair| {
            let (row, root) = (pair[0], self.roots[pair[0]]);
            (sum, squares) = (sum + root * y[row], squares + root * root);
            shared.iter_mut().zip(basis).for_each(|(shared, x)| *shared += root * x[row]);
            let new = squares - dot(&shared, &shared);
            (scores[row] < scores[pair[1]] && new > 1e-9).then(|| (row, sum * sum / new))
        });
        let (last, _) = super::best(gains)?;
        Some(scores.iter().map(|&z| f64::from(z <= scores[last])).collect())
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
    ) {
        let (values, squares) = self.term(values);
        extend(directions, basis, values, squares);
    }

    pub(super) fn directions(&self, terms: Vec<Vec<f64>>, basis: &[Vec<f64>]) -> Vec<Vec<f64>> {
        let mut directions = Vec::new();
        terms.into_iter().for_each(|term| self.extend(&mut directions, basis, term));
        directions
    }
}
