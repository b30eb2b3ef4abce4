//! The marginal test for rows that have weights or groups.
//!
//! It is of the covariances between the terms of a column and those of the target. With groups, an
//! association may lie between their means or within them. The two are tested apart, as noise in
//! one would hide an effect in the other.

use ndarray::{ArrayView2, ShapeBuilder};

use super::variable::Variable;
use super::weighted::{Coding, Sample, Terms};
use crate::linalg::lower_gram;
use crate::simd::{dot, has_missing, sum_by, sum_pairs, vectorized};
use crate::target::{Scale, Target};
use crate::{memory, Control, Frame, Result};

/// The commonest levels of a column, and of a target, that get a term.
const MAX_LEVELS: [usize; 2] = [30, 10];

/// A group whose covariance is below this, for a row's weight, has none.
const ROUNDING: f64 = 1e-12;

/// How the rows count.
#[derive(Debug, Clone, Copy)]
pub struct Roles<'a> {
    /// Each row's weight, above 0.
    pub weights: Option<&'a [f64]>,
    /// Each row's group, from 0 and without gaps.
    pub groups: Option<&'a [usize]>,
}

/// The t tests of the pairs of a column's terms with the target's.
#[derive(Debug, Default)]
pub struct Correlations {
    /// The square of each t statistic, and its degrees of freedom.
    pub tests: Vec<[f64; 2]>,
    /// So many of the tests count as one, as they are correlated (Satterthwaite, 1946).
    pub overlap: f64,
}

/// What is found for one column, on the rows that hold it.
#[derive(Debug, Default)]
pub struct RoleTest {
    /// The tests of the rows or else of the groups' means, and those within the groups.
    pub parts: [Correlations; 2],
    /// Under weights, the share of the variance that column and target explain in each other. It is
    /// summed over the levels if both have some.
    pub share: f64,
    /// How many groups that compares.
    pub groups: usize,
    /// Under weights, the column's variance over its mean.
    pub dispersion: f64,
    /// So many rows of equal weight would be as precise.
    pub rows: f64,
}

/// Tests each column against the target. The `codings` are those of a column and of the target.
pub fn role_tests(
    frame: &Frame,
    scales: &[Scale],
    target: Target,
    codings: [Coding; 2],
    roles: Roles,
    control: &Control,
) -> Result<Vec<RoleTest>> {
    let test = |x: &Variable, y: &Terms, sample: &Sample| {
        let terms = sample.terms(x, codings[0], MAX_LEVELS[0])?;
        let parts = [independent_tests(&terms, y, sample)?, clustered_tests(&terms, y, sample)?];
        let mut found =
            RoleTest { parts, rows: effective_rows(&sample.weights), ..Default::default() };
        if roles.weights.is_some() {
            (found.share, found.groups) = sample.explained(&terms, y);
            found.dispersion = sample.dispersion(&x.values);
        }
        Ok(found)
    };
    let (y, all) =
        (Variable::new(target.values, target.scale), Sample::new(roles, 0..frame.rows()));
    let y_terms = all.terms(&y, codings[1], MAX_LEVELS[1])?;
    control.announce(frame.width());
    control.map(frame.columns().iter().zip(scales), |(column, &scale)| {
        control.advance(1);
        let x = Variable::new(column.to_real(), scale);
        if !has_missing(&x.values) {
            return test(&x, &y_terms, &all);
        }
        let rows = x.known_rows();
        let (y, sample) =
            (y.select(&rows), Sample::new(roles, rows.iter().map(|&row| row as usize)));
        test(&x.select(&rows), &sample.terms(&y, codings[1], MAX_LEVELS[1])?, &sample)
    })
}

fn effective_rows(shares: &[f64]) -> f64 {
    dot(shares, shares).recip()
}

/// The sum of the squared products of two equally long slices.
pub(crate) fn squared_products(x: &[f64], y: &[f64]) -> f64 {
    vectorized!(sum_pairs(x, y, |x, y| (x * y) * (x * y)))
}

/// The variance of a correlation is that under independence, or the sandwich estimate where that is
/// larger, as when a few rows make the correlation. Between normal variables, a correlation of r
/// raises that estimate by a share of 2 r^2, which is no sign of such rows.
fn independent_tests(x: &Terms, y: &Terms, sample: &Sample) -> Result<Correlations> {
    let shares = sample.unit_shares();
    let units = effective_rows(shares);
    if units <= 2.0 {
        return Ok(Correlations::default());
    }
    Correlations::of(&x.between, &y.between, shares.len(), |x, y, products| {
        let terms = products.iter_mut().zip(shares).zip(x.iter().zip(y));
        vectorized!(terms.for_each(|((product, share), (x, y))| *product = share * (x * y)));
        let square = vectorized!(sum_by(products, |product| product)).powi(2);
        let independent = squared_products(shares, y);
        let sandwich = dot(products, products) - 2.0 * square * independent;
        let variance = sandwich.max(independent) - independent * square.min(1.0 - 1e-12);
        Some([square / variance * (units - 2.0) / units, units - 2.0])
    })
}

/// The tests of the groups' own covariances, so rows may depend on each other in any way. Groups can
/// agree by chance, as when two rare values never meet, so the variance is at least that of
/// independent rows.
fn clustered_tests(x: &Terms, y: &Terms, sample: &Sample) -> Result<Correlations> {
    let Some(groups) = &sample.groups else { return Ok(Correlations::default()) };
    let weights = &groups.damped_weights;
    let total = vectorized!(sum_by(weights, |weight| weight));
    Correlations::of(&x.within, &y.within, groups.shares.len(), |x, y, sums| {
        for ((&group, weight), (x, y)) in groups.of_row.iter().zip(weights).zip(x.iter().zip(y)) {
            sums[group] += weight * (x * y);
        }
        let least = ROUNDING * total / weights.len() as f64;
        let count = sums.iter().filter(|sum| sum.abs() > least).count() as f64;
        let square = vectorized!(sum_by(sums, |sum| sum)).powi(2);
        let spread = vectorized!(sum_pairs(weights, x, |weight, x| weight * x * x)) / total;
        let independent = spread * squared_products(weights, y);
        let variance = ((count * dot(sums, sums) - square) / (count - 1.0)).max(independent);
        (count > 1.0).then_some([square / variance, count - 1.0])
    })
}

impl Correlations {
    /// `test` gets a pair of terms, and fills in what each of so many `units` adds to its covariance.
    fn of(
        x: &[Vec<f64>],
        y: &[Vec<f64>],
        units: usize,
        test: impl Fn(&[f64], &[f64], &mut [f64]) -> Option<[f64; 2]>,
    ) -> Result<Self> {
        let (mut parts, mut tests) =
            (memory::with_capacity(x.len() * y.len() * units)?, Vec::new());
        for (x, y) in x.iter().flat_map(|x| y.iter().map(move |y| (x, y))) {
            parts.truncate(tests.len() * units);
            parts.resize((tests.len() + 1) * units, 0.0);
            let own = &mut parts[tests.len() * units..];
            tests.extend(test(x, y, own).filter(|_| own.iter().any(|&part| part != 0.0)));
        }
        let count = tests.len();
        let mut overlap = 1.0;
        if count > 1 {
            let parts = ArrayView2::from_shape((units, count).f(), &parts[..units * count]);
            let products = lower_gram(parts.expect("filled so"));
            let square = |a, b| products[[a, b]].powi(2) / products[[a, a]] / products[[b, b]];
            let lower = (0..count).flat_map(|a| (0..a).map(move |b| square(a, b)));
            overlap += 2.0 * lower.sum::<f64>() / count as f64;
        }
        Ok(Self { tests, overlap })
    }
}
