//! Tests of what each column adds to a least-squares model of other columns.
//!
//! Each term of the column is correlated with each target, once the model is taken out. The
//! variance of a correlation is that under independence, or the sandwich estimate where that is
//! larger, so a few rows make no discovery. Groups' means are tested apart from their rows.

use ndarray::{Array2, ShapeBuilder};

use super::bins::Bins;
use super::shares;
use super::terms::{bulk_scores, extend, remove, Link, Terms, LEAST_SHARE};
use crate::simd::{dot, sum_pairs, vectorized};
use crate::{memory, Column, Control, Frame, Result};

/// A model takes a column's curve if each term of it explains so many residual variances.
const USEFUL_CURVE: f64 = 3.0;

/// A model takes the means of a column's bins if their statistic is so many deviations too large.
const USEFUL_BINS: f64 = 3.0;

/// A statistic within so many deviations of its mean under chance has a p-value above 0.05.
const ORDINARY_DEVIATIONS: f64 = 1.7;

/// How the rows count.
#[derive(Debug, Clone, Copy)]
pub struct Roles<'a> {
    /// Each row's weight, above 0.
    pub weights: Option<&'a [f64]>,
    /// Each row's group, from 0 and without gaps.
    pub groups: Option<&'a [usize]>,
}

/// A chi-squared statistic. It has no degree of freedom where nothing could be tested.
#[derive(Debug, Clone, Copy, Default)]
pub struct ChiSquared {
    /// Its value.
    pub statistic: f64,
    /// Its degrees of freedom.
    pub freedom: f64,
}

impl ChiSquared {
    fn is_within(&self, deviations: f64) -> bool {
        self.statistic <= self.freedom + deviations * (2.0 * self.freedom).sqrt()
    }

    pub(super) fn is_ordinary(&self) -> bool {
        self.is_within(ORDINARY_DEVIATIONS)
    }
}

/// The variation that a test looks at.
#[derive(Debug, Clone, Copy)]
enum Variation<'a> {
    Rows,
    Between(&'a [usize]),
    Within(&'a [usize]),
}

/// One kind of variation, as vectors whose plain products are the weighted ones.
struct Space<'a> {
    variation: Variation<'a>,
    weights: Option<&'a [f64]>,
    /// Each group's weight.
    totals: Vec<f64>,
    /// The root of each unit's share of the weight. The units are the groups, or the rows.
    roots: Vec<f64>,
    /// So many units of equal weight would be as precise.
    units: f64,
}

impl<'a> Space<'a> {
    fn new(variation: Variation<'a>, weights: Option<&'a [f64]>, rows: usize) -> Self {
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
    fn bins(&self, column: &Column) -> Option<Bins> {
        let scores = bulk_scores(column)?;
        match self.variation {
            Variation::Between(groups) => Bins::new(&self.group_means(groups, &scores)),
            _ => Bins::new(&scores),
        }
    }

    fn test_bins(&self, bins: &Bins, y: &[f64]) -> ChiSquared {
        let groups =
            if let Variation::Within(groups) = self.variation { Some(groups) } else { None };
        bins.test(y, &self.roots, groups)
    }

    /// The indicator of the threshold that explains most of `y` beside a `basis`. Classes often
    /// change at one, which neither a polynomial nor bins can follow.
    fn best_step(&self, column: &Column, y: &[f64], basis: &[Vec<f64>]) -> Option<Vec<f64>> {
        if let Variation::Between(_) = self.variation {
            return None;
        }
        let scores = bulk_scores(column)?;
        let mut rows = Vec::from_iter(0..scores.len());
        rows.sort_by(|&a, &b| scores[a].total_cmp(&scores[b]));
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
    fn bin_means(&self, bins: &Bins, y: &[f64]) -> Vec<f64> {
        let (sums, weights) = (bins.sums(&self.roots, y), bins.sums(&self.roots, &self.roots));
        let mean = |&bin: &u16| sums[usize::from(bin)].0 / weights[usize::from(bin)].0;
        match self.variation {
            Variation::Between(groups) => groups.iter().map(|&at| mean(&bins.codes[at])).collect(),
            _ => bins.codes.iter().map(mean).collect(),
        }
    }

    /// Appends what is new in a term's `values` to `directions`.
    fn extend(&self, directions: &mut Vec<Vec<f64>>, basis: &[Vec<f64>], mut values: Vec<f64>) {
        let squares = dot(&values, &values) / values.len() as f64;
        if let Variation::Between(groups) | Variation::Within(groups) = self.variation {
            let means = self.group_means(groups, &values);
            match self.variation {
                Variation::Between(_) => values = means,
                _ => values.iter_mut().zip(groups).for_each(|(x, &group)| *x -= means[group]),
            }
        }
        vectorized!(values.iter_mut().zip(&self.roots).for_each(|(value, root)| *value *= root));
        extend(directions, basis, values, squares);
    }

    fn directions(&self, terms: Vec<Vec<f64>>, basis: &[Vec<f64>]) -> Vec<Vec<f64>> {
        let mut directions = Vec::new();
        terms.into_iter().for_each(|term| self.extend(&mut directions, basis, term));
        directions
    }
}

/// A model of some targets, in one space.
struct Model<'a> {
    space: Space<'a>,
    /// Orthonormal, and first the constant.
    basis: Vec<Vec<f64>>,
    /// Orthonormal, each with the variance of its correlation with an independent term.
    residuals: Vec<(Vec<f64>, f64)>,
}

impl<'a> Model<'a> {
    fn new(space: Space<'a>, question: Question, control: &Control) -> Result<Self> {
        let Question { given: frame, targets, is_partial, .. } = question;
        let mut basis = vec![space.roots.clone()];
        let terms = control.map(frame.columns(), |column| {
            let Terms { straight, curved } = Terms::new(column, Link::Curved);
            let mut line = space.directions(straight, &basis);
            let count = line.len();
            curved.into_iter().for_each(|term| space.extend(&mut line, &basis, term));
            let curve = line.split_off(count);
            Ok((line, curve))
        })?;
        let (lines, curves): (Vec<_>, Vec<_>) = terms.into_iter().unzip();
        for direction in lines.into_iter().flatten() {
            control.check()?;
            extend(&mut basis, &[], direction, 1.0);
        }
        let mut left = space.directions(targets.iter().map(|&y| y.to_vec()).collect(), &basis);
        for curve in curves {
            control.check()?;
            let share = |y: &Vec<f64>| curve.iter().map(|x| dot(x, y).powi(2)).sum::<f64>();
            let explained: f64 = left.iter().map(|y| share(y) / dot(y, y)).sum();
            let (count, terms) = (basis.len(), curve.len());
            let spare = space.units - (count + terms) as f64;
            if explained * spare > USEFUL_CURVE * (terms * left.len()) as f64 {
                curve.into_iter().for_each(|direction| extend(&mut basis, &[], direction, 1.0));
                left.iter_mut().for_each(|y| remove(y, &basis[count..]));
            }
        }
        let bins = control.map(frame.columns(), |column| Ok(space.bins(column)))?;
        for (column, bins) in frame.columns().iter().zip(&bins) {
            control.check()?;
            let Some(bins) = bins else { continue };
            for target in 0..left.len() {
                if space.test_bins(bins, &left[target]).is_within(USEFUL_BINS) {
                    continue;
                }
                let count = basis.len();
                // A threshold takes a sort, and matters only where proxies must be told apart.
                let step = is_partial.then(|| space.best_step(column, &left[target], &basis));
                step.into_iter().flatten().for_each(|step| space.extend(&mut basis, &[], step));
                remove(&mut left[target], &basis[count..]);
                // Bin means of rounding errors would be a term of noise.
                if dot(&left[target], &left[target]) > LEAST_SHARE {
                    space.extend(&mut basis, &[], space.bin_means(bins, &left[target]));
                }
                left.iter_mut().for_each(|y| remove(y, &basis[count..]));
            }
        }
        let mut residuals = Vec::new();
        left.into_iter().for_each(|y| extend(&mut residuals, &[], y, 1.0));
        let with_variance = |y: Vec<f64>| {
            let variance = squared_products(&y, &space.roots);
            (y, variance)
        };
        let residuals = residuals.into_iter().map(with_variance).collect();
        Ok(Self { space, basis, residuals })
    }

    /// The statistic of the straight terms, and that of all terms if a curve adds any.
    fn test(&self, column: &Column, link: Link, is_partial: bool) -> [ChiSquared; 2] {
        // The many terms of a factor are never worth taking the model out of, if they show nothing.
        let is_quick = matches!(column, Column::Factor { .. })
            || (link == Link::Curved && !(is_partial && self.basis.len() > 1));
        if let Some(tests) = is_quick.then(|| self.ordinary_test(column)).flatten() {
            return tests;
        }
        let Terms { straight, curved } = Terms::new(column, link);
        let basis = if is_partial { &self.basis[..] } else { &self.basis[..1] };
        let mut directions = self.space.directions(straight, basis);
        let (count, line) = (directions.len(), self.sum(ChiSquared::default(), &directions));
        curved.into_iter().for_each(|term| self.space.extend(&mut directions, basis, term));
        let curve = &directions[count..];
        [line, if curve.is_empty() { ChiSquared::default() } else { self.sum(line, curve) }]
    }

    /// The statistic of the column's bins.
    fn test_bins(&self, column: &Column) -> ChiSquared {
        let mut total = ChiSquared::default();
        if let Some(bins) = self.space.bins(column) {
            for test in self.residuals.iter().map(|(y, _)| self.space.test_bins(&bins, y)) {
                total.statistic += test.statistic;
                total.freedom += test.freedom;
            }
        }
        total
    }

    /// The textbook statistics in plain rows, if they are too small to need more care.
    fn ordinary_test(&self, column: &Column) -> Option<[ChiSquared; 2]> {
        if !matches!(self.space.variation, Variation::Rows) || self.space.weights.is_some() {
            return None;
        }
        let mut tests = [ChiSquared::default(); 2];
        for (y, _) in &self.residuals {
            let shares = match *column {
                Column::Factor { codes, levels } => [shares::of_levels(codes, levels, y), (0.0, 0)],
                _ => shares::of_numbers(&column.to_real(), y)?,
            };
            for (test, (share, terms)) in tests.iter_mut().zip(shares) {
                test.statistic += share * (self.space.units - 1.0);
                test.freedom += terms as f64;
            }
        }
        tests.iter().all(ChiSquared::is_ordinary).then_some(tests)
    }

    fn sum(&self, mut total: ChiSquared, terms: &[Vec<f64>]) -> ChiSquared {
        for (x, (y, independent)) in
            terms.iter().flat_map(|x| self.residuals.iter().map(move |y| (x, y)))
        {
            let (square, freedom) = self.squared_t(x, y, *independent);
            if freedom >= 1.0 {
                // The normal deviate with about the same tail (Wallace, 1959).
                total.statistic += (freedom - 0.5) * (square / freedom).ln_1p();
                total.freedom += 1.0;
            }
        }
        total
    }

    /// The square of a correlation's t statistic, and its degrees of freedom.
    fn squared_t(&self, x: &[f64], y: &[f64], independent: f64) -> (f64, f64) {
        let square = dot(x, y).powi(2).min(1.0 - 1e-12);
        let (units, fitted) = (self.space.units, self.basis.len() as f64);
        let spare = units - fitted - 1.0;
        let Variation::Within(groups) = self.space.variation else {
            // Between normal variables, a correlation of r raises the sandwich by a share of 2 r^2.
            let sandwich = squared_products(x, y) - 2.0 * square * independent;
            let variance = sandwich.max(independent) - independent * square;
            return (square / variance * spare / units, spare);
        };
        let mut sums = vec![0.0; self.space.totals.len()];
        groups.iter().zip(x).zip(y).for_each(|((&group, x), y)| sums[group] += x * y);
        let count = sums.iter().filter(|sum| sum.abs() > 1e-14).count() as f64;
        let variance = ((count * dot(&sums, &sums) - square) / (count - 1.0)).max(independent);
        let spare = spare - self.space.totals.len() as f64 + 1.0;
        (square / variance * spare / (spare + fitted), spare.min(count - 1.0))
    }
}

fn squared_products(x: &[f64], y: &[f64]) -> f64 {
    vectorized!(sum_pairs(x, y, |x, y| (x * y) * (x * y)))
}

/// What columns are tested against.
#[derive(Debug, Clone, Copy)]
pub struct Question<'a> {
    /// The columns of the model.
    pub given: &'a Frame<'a>,
    /// Numbers of a moderate size, with one for each row.
    pub targets: &'a [&'a [f64]],
    /// The links that a tested column may have. Those of the model may always be curved.
    pub link: Link,
    /// Whether the model is taken out of the tested columns too. Leaving it in is quicker, and
    /// overlooks more of those that resemble the model's own.
    pub is_partial: bool,
}

/// For the rows, or else between groups and then within them: each column's statistics for a
/// straight link, for a curved one and for one that turns many times.
pub fn partial_tests(
    frame: &Frame,
    question: Question,
    roles: Roles,
    control: &Control,
) -> Result<Vec<[ChiSquared; 3]>> {
    let variations = match roles.groups {
        None => vec![Variation::Rows],
        Some(groups) => vec![Variation::Between(groups), Variation::Within(groups)],
    };
    ensure_terms(question.given, question.targets.len())?;
    let mut tests = Vec::new();
    for variation in variations {
        let space = Space::new(variation, roles.weights, frame.rows());
        let model = Model::new(space, question, control)?;
        let test = |column| {
            let [line, curve] = model.test(column, question.link, question.is_partial);
            let bins = (question.link == Link::Curved).then(|| model.test_bins(column));
            Ok([line, curve, bins.unwrap_or_default()])
        };
        tests.extend(control.map(frame.columns(), test)?);
    }
    Ok(tests)
}

/// Fails unless there is room for a frame's usual terms, and for `more`.
fn ensure_terms(frame: &Frame, more: usize) -> Result<()> {
    memory::ensure((5 * frame.width() + more).saturating_mul(frame.rows() * size_of::<f64>()))
}

/// The straight terms of all columns, and the column of each. Those of one column are centred and
/// orthonormal, over rows of equal weight.
pub fn straight_terms(frame: &Frame, control: &Control) -> Result<(Array2<f64>, Vec<usize>)> {
    ensure_terms(frame, 0)?;
    let space = Space::new(Variation::Rows, None, frame.rows());
    let constant = std::slice::from_ref(&space.roots);
    let terms = control.map(frame.columns(), |column| {
        Ok(space.directions(Terms::new(column, Link::Straight).straight, constant))
    })?;
    let owners = terms.iter().enumerate().flat_map(|(column, terms)| vec![column; terms.len()]);
    let owners = Vec::from_iter(owners);
    let mut cells = memory::with_capacity(frame.rows() * owners.len())?;
    terms.iter().flatten().for_each(|term| cells.extend_from_slice(term));
    let shape = (frame.rows(), owners.len()).f();
    Ok((Array2::from_shape_vec(shape, cells).expect("built so"), owners))
}
