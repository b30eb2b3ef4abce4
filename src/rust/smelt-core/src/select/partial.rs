//! Tests of what each column adds to a least-squares model of other columns.
//!
//! Each term of the column is correlated with each target, once the model is taken out. The
//! variance of a correlation is that under independence, or the sandwich estimate where that is
//! larger, so a few rows make no discovery. Groups' means are tested apart from their rows.

use ndarray::{Array2, ShapeBuilder};

use super::orthogonal::{append, extend, remove_from_all, LEAST_SHARE};
use super::shares;
use super::space::{Space, Term, Variation};
use super::terms::{Link, Reading, Terms};
use crate::score::{squared_products, Roles};
use crate::simd::dot;
use crate::{memory, Column, Control, Frame, Result};

/// A model takes a column's curve if each term of it explains so many residual variances.
const USEFUL_CURVE: f64 = 3.0;

/// A model takes the means of a column's bins if their statistic is so many deviations too large.
const USEFUL_BINS: f64 = 3.0;

/// A statistic within so many deviations of its mean under chance has a p-value above 0.05.
const ORDINARY_DEVIATIONS: f64 = 1.7;

/// A model is taken out of so many terms or columns at once, if the columns have so few values.
const BATCH_TERMS: usize = 8;
const BATCH_CELLS: usize = 1 << 15;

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

/// A model of some targets, in one space.
struct Model<'a> {
    space: Space<'a>,
    /// Orthonormal, and first the constant.
    basis: Vec<Vec<f64>>,
    /// Orthonormal, each with the variance of its correlation with an independent term.
    residuals: Vec<(Vec<f64>, f64)>,
}

impl<'a> Model<'a> {
    fn new(space: Space<'a>, question: Question) -> Result<Self> {
        let control = space.control;
        let Question { given: frame, targets, is_partial, .. } = question;
        let mut basis = vec![space.roots.clone()];
        let terms = control.map(frame.columns(), |column| {
            let reading = Reading::new(column);
            let bins = space.bins(&reading);
            let Terms { straight, curved } = Terms::new(reading, Link::Curved);
            let mut line = space.directions(straight, &basis)?;
            let count = line.len();
            curved.into_iter().try_for_each(|term| space.extend(&mut line, &basis, term))?;
            let curve = line.split_off(count);
            Ok((line, (curve, bins)))
        })?;
        let (lines, (curves, bins)): (Vec<_>, (Vec<_>, Vec<_>)) = terms.into_iter().unzip();
        for batch in Vec::from_iter(lines.into_iter().flatten()).chunks_mut(BATCH_TERMS) {
            append(&mut basis, batch, control)?;
        }
        let mut left = space.directions(targets.iter().map(|&y| y.to_vec()).collect(), &basis)?;
        for mut curve in curves {
            control.check()?;
            let share = |y: &Vec<f64>| curve.iter().map(|x| dot(x, y).powi(2)).sum::<f64>();
            let explained: f64 = left.iter().map(|y| share(y) / dot(y, y)).sum();
            let (count, terms) = (basis.len(), curve.len());
            let spare = space.units - (count + terms) as f64;
            if explained * spare > USEFUL_CURVE * (terms * left.len()) as f64 {
                append(&mut basis, &mut curve, control)?;
                remove_from_all(&mut Vec::from_iter(&mut left), &basis[count..], control)?;
            }
        }
        for (column, bins) in frame.columns().iter().zip(&bins) {
            control.check()?;
            let Some(bins) = bins else { continue };
            for target in 0..left.len() {
                if space.test_bins(bins, &left[target]).is_within(USEFUL_BINS) {
                    continue;
                }
                let count = basis.len();
                // A threshold takes a sort, and matters only where proxies must be told apart.
                if is_partial {
                    let step = space.best_step(&Reading::new(column), &left[target], &basis)?;
                    step.into_iter().try_for_each(|step| space.extend(&mut basis, &[], step))?;
                }
                remove_from_all(&mut [&mut left[target]], &basis[count..], control)?;
                // Bin means of rounding errors would be a term of noise.
                if dot(&left[target], &left[target]) > LEAST_SHARE {
                    space.extend(&mut basis, &[], space.bin_means(bins, &left[target]))?;
                }
                remove_from_all(&mut Vec::from_iter(&mut left), &basis[count..], control)?;
            }
        }
        let mut residuals = Vec::new();
        left.into_iter().try_for_each(|y| extend(&mut residuals, &[], y, 1.0, control))?;
        let with_variance = |y: Vec<f64>| {
            let variance = squared_products(&y, &space.roots);
            (y, variance)
        };
        let residuals = residuals.into_iter().map(with_variance).collect();
        Ok(Self { space, basis, residuals })
    }

    /// For each column, the statistic of its straight terms, that of all its terms if a curve adds
    /// any, and that of its bins.
    fn test(
        &self,
        columns: &[Column],
        link: Link,
        is_partial: bool,
    ) -> Result<Vec<[ChiSquared; 3]>> {
        let (mut tests, control) = (Vec::new(), self.space.control);
        let mut open: Vec<(usize, [Vec<Term>; 2])> = Vec::new();
        for reading in columns.iter().map(Reading::new) {
            let bins = (link == Link::Curved).then(|| self.test_bins(&reading));
            // The many terms of a factor are never worth taking the model out of, if they show nothing.
            let is_quick = matches!(reading.column, Column::Factor { .. })
                || (link == Link::Curved && !(is_partial && self.basis.len() > 1));
            let quick = is_quick.then(|| self.ordinary_test(&reading)).flatten();
            if quick.is_none() {
                let Terms { straight, curved } = Terms::new(reading, link);
                let placed =
                    |terms: Vec<_>| terms.into_iter().map(|x| self.space.term(x)).collect();
                open.push((tests.len(), [straight, curved].map(placed)));
            }
            let [line, curve] = quick.unwrap_or_default();
            tests.push([line, curve, bins.unwrap_or_default()]);
        }
        let terms = open.iter_mut().flat_map(|(_, terms)| terms).flatten().map(|(term, _)| term);
        let basis = if is_partial { &self.basis[..] } else { &self.basis[..1] };
        remove_from_all(&mut Vec::from_iter(terms), basis, control)?;
        for (index, links) in open {
            let (mut directions, mut total) = (Vec::new(), ChiSquared::default());
            for (test, terms) in tests[index].iter_mut().zip(links) {
                let count = directions.len();
                for (x, squares) in terms {
                    extend(&mut directions, &[], x, squares, control)?;
                }
                if directions.len() > count {
                    total = self.sum(total, &directions[count..]);
                    *test = total;
                }
            }
        }
        Ok(tests)
    }

    /// The statistic of the column's bins.
    fn test_bins(&self, reading: &Reading) -> ChiSquared {
        let mut total = ChiSquared::default();
        if let Some(bins) = self.space.bins(reading) {
            for test in self.residuals.iter().map(|(y, _)| self.space.test_bins(&bins, y)) {
                total.statistic += test.statistic;
                total.freedom += test.freedom;
            }
        }
        total
    }

    /// The textbook statistics in plain rows, if they are too small to need more care.
    fn ordinary_test(&self, reading: &Reading) -> Option<[ChiSquared; 2]> {
        if !matches!(self.space.variation, Variation::Rows) || self.space.weights.is_some() {
            return None;
        }
        let mut tests = [ChiSquared::default(); 2];
        for (y, _) in &self.residuals {
            let shares = match *reading.column {
                Column::Factor { codes, levels } => [shares::of_levels(codes, levels, y), (0.0, 0)],
                _ => shares::of_numbers(reading.plain_scores()?, y),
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
        let space = Space::new(variation, roles.weights, frame.rows(), control);
        let model = Model::new(space, question)?;
        let size = (BATCH_CELLS / frame.rows().max(1)).clamp(1, BATCH_TERMS);
        let test = |columns| model.test(columns, question.link, question.is_partial);
        tests.extend(control.map(frame.columns().chunks(size), test)?.into_iter().flatten());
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
    let space = Space::new(Variation::Rows, None, frame.rows(), control);
    let constant = std::slice::from_ref(&space.roots);
    let terms = control.map(frame.columns(), |column| {
        space.directions(Terms::new(Reading::new(column), Link::Straight).straight, constant)
    })?;
    let owners = terms.iter().enumerate().flat_map(|(column, terms)| vec![column; terms.len()]);
    let owners = Vec::from_iter(owners);
    let mut cells = memory::with_capacity(frame.rows() * owners.len())?;
    terms.iter().flatten().for_each(|term| cells.extend_from_slice(term));
    let shape = (frame.rows(), owners.len()).f();
    Ok((Array2::from_shape_vec(shape, cells).expect("built so"), owners))
}
