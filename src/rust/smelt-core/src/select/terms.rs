//! The terms by which a column can explain a target, and orthonormal sets of them.

use std::borrow::Cow;

use crate::simd::{across_lanes, add_scaled, dot, greater, lesser, sum_by, vectorized, LANES};
use crate::summary::Moments;
use crate::Column;

/// The commonest levels of a factor that get a term.
const MAX_LEVELS: usize = 30;

/// The degree of a curve, and the deviations from the centre past which it is flat.
const DEGREE: usize = 4;
const REACH: f64 = 2.0;

/// Past this kurtosis, a few rows decide a column's deviation and its straight line.
const HEAVY_TAILS: f64 = 6.0;

/// The quantiles of a heavy-tailed column come from at most about so many of its values.
const SAMPLED: usize = 1000;

/// A term that keeps less than this share of its squares is left with rounding errors.
const LEAST_SHARE: f64 = 1e-12;

/// The links that are looked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Link {
    /// A line, or a mean for each level.
    Straight,
    /// Also a curve, and a mean for the missing values.
    Curved,
}

/// A column's terms, with a value for each row. A value that is not finite counts as the mean.
#[derive(Debug, Default)]
pub(super) struct Terms {
    pub(super) straight: Vec<Vec<f64>>,
    pub(super) curved: Vec<Vec<f64>>,
}

impl Terms {
    pub(super) fn new(column: &Column, link: Link) -> Self {
        let mut values = column.to_real();
        if let Column::Factor { levels, .. } = *column {
            return Self { straight: indicators(&values, levels, link), curved: Vec::new() };
        }
        let mut moments = Moments::of(&values);
        if !moments.is_finite() {
            values =
                Cow::from_iter(values.iter().map(|&x| if x.is_finite() { x } else { f64::NAN }));
            moments = Moments::of(&values);
        }
        if moments.min >= moments.max {
            return Self::default();
        }
        let standardize = moments.standardizer();
        let line = mapped(&values, move |x| if x.is_nan() { 0.0 } else { standardize(x) });
        let kurtosis = vectorized!(sum_by(&line, |z| (z * z) * (z * z))) / moments.count as f64;
        let bulk = (kurtosis > HEAVY_TAILS).then(|| bulk_of(&line)).flatten();
        let (centre, slope) = bulk.unwrap_or((0.0, 1.0));
        let bounded = move |z: f64| ((z - centre) * slope).clamp(-REACH, REACH);
        let mut terms = Self::default();
        if link == Link::Curved {
            terms.curved.push(mapped(&line, move |z| bounded(z) * bounded(z)));
            for _ in 2..DEGREE {
                let mut power = terms.curved[terms.curved.len() - 1].clone();
                vectorized!(power.iter_mut().zip(&line).for_each(move |(x, &z)| *x *= bounded(z)));
                terms.curved.push(power);
            }
            if moments.count < values.len() {
                terms.curved.push(mapped(&values, |x| f64::from(x.is_nan())));
            }
        }
        let steady = bulk.map(|_| mapped(&line, bounded));
        terms.straight.push(line);
        terms.straight.extend(steady);
        terms
    }
}

/// The squared correlations of a column's line with a centred `target` of length 1, and of its
/// curve with the number of terms in that. This is quick, but only for light-tailed numbers.
pub(super) fn plain_shares(values: &[f64], target: &[f64]) -> Option<(f64, f64, usize)> {
    let (moments, rows) = (Moments::of(values), values.len() as f64);
    if moments.count < values.len() || !moments.is_finite() || moments.min >= moments.max {
        return None;
    }
    let standardize = moments.standardizer();
    let sums = vectorized!(sums_of_pairs(values, target, move |x, y| {
        let z = standardize(x);
        let a = greater(lesser(z, REACH), -REACH);
        let b = a * a;
        let (c, d) = (a * b, b * b);
        let fourth = (z * z) * (z * z);
        [z * y, fourth, a * y, b * y, c * y, d * y, a, b, c, d, a * d, b * d, c * d, d * d]
    }));
    let [line, fourths, a, b, c, d, powers @ ..] = sums;
    if fourths > HEAVY_TAILS * rows {
        return None;
    }
    let mut products = [a, b, c, d];
    let scatter = |a: usize, b: usize| powers[a + b + 1] - powers[a] * powers[b] / rows;
    let mut left: [[f64; DEGREE]; DEGREE] =
        std::array::from_fn(|a| std::array::from_fn(|b| scatter(a, b)));
    let (mut curve, mut count) = (0.0, 0);
    for pivot in 0..DEGREE {
        let (row, product) = (left[pivot], products[pivot]);
        if row[pivot] > 1e-8 * rows {
            (curve, count) = (curve + product * product / row[pivot], count + 1);
            for other in pivot + 1..DEGREE {
                let factor = row[other] / row[pivot];
                products[other] -= factor * product;
                left[other].iter_mut().zip(row).for_each(|(cell, x)| *cell -= factor * x);
            }
        }
    }
    Some((line * line / rows, curve, count))
}

/// Sums each of several `terms` over the pairs of two equally long slices.
#[inline(always)]
fn sums_of_pairs<const N: usize>(
    a: &[f64],
    b: &[f64],
    terms: impl Fn(f64, f64) -> [f64; N],
) -> [f64; N] {
    let ((a_chunks, a_rest), (b_chunks, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sums = [[0.0; LANES]; N];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        for lane in 0..LANES {
            let terms = terms(a[lane], b[lane]);
            sums.iter_mut().zip(terms).for_each(|(sums, term)| sums[lane] += term);
        }
        across_lanes();
    }
    let mut totals = std::hint::black_box(sums).map(|lanes| lanes.iter().sum::<f64>());
    for (&a, &b) in a_rest.iter().zip(b_rest) {
        totals.iter_mut().zip(terms(a, b)).for_each(|(total, term)| *total += term);
    }
    totals
}

fn mapped(values: &[f64], change: impl Fn(f64) -> f64 + Copy) -> Vec<f64> {
    let mut changed = values.to_vec();
    vectorized!(changed.iter_mut().for_each(move |value| *value = change(*value)));
    changed
}

/// The centre and the slope that take the outer deciles to where a normal variable has them.
fn bulk_of(values: &[f64]) -> Option<(f64, f64)> {
    let mut sample = Vec::from_iter(values.iter().copied().step_by(values.len().div_ceil(SAMPLED)));
    sample.sort_unstable_by(f64::total_cmp);
    let (low, high) = (sample[sample.len() / 10], sample[sample.len() - 1 - sample.len() / 10]);
    (low < high).then(|| ((low + high) / 2.0, 2.56 / (high - low)))
}

fn indicators(codes: &[f64], levels: usize, link: Link) -> Vec<Vec<f64>> {
    // A missing value becomes 0.
    let mut counts = vec![0_usize; levels + 1];
    codes.iter().for_each(|&code| counts[(code as usize).min(levels)] += 1);
    let first = usize::from(link == Link::Straight);
    let mut common = Vec::from_iter((first..=levels).filter(|&level| counts[level] > 0));
    common.sort_by_key(|&level| std::cmp::Reverse(counts[level]));
    let known = counts[first..].iter().sum::<usize>() as f64;
    let indicator = |&level: &usize| {
        let missing = if first == 0 { f64::from(level == 0) } else { counts[level] as f64 / known };
        mapped(
            codes,
            move |code| if code.is_nan() { missing } else { f64::from(code == level as f64) },
        )
    };
    common.iter().skip(1).take(MAX_LEVELS).map(indicator).collect()
}

/// Takes from `values` their parts along some orthonormal `directions`.
pub(super) fn remove(values: &mut [f64], directions: &[Vec<f64>]) {
    for direction in directions {
        add_scaled(values, -dot(values, direction), direction);
    }
}

/// Appends to `directions` what is new in `values`, beside them and an orthonormal `basis`. Nothing
/// is new in what keeps next to none of the `squares` that it started with.
pub(super) fn extend(
    directions: &mut Vec<Vec<f64>>,
    basis: &[Vec<f64>],
    mut values: Vec<f64>,
    squares: f64,
) {
    remove(&mut values, basis);
    remove(&mut values, directions);
    let left = dot(&values, &values);
    if left > LEAST_SHARE * squares {
        let factor = left.sqrt().recip();
        vectorized!(values.iter_mut().for_each(move |value| *value *= factor));
        directions.push(values);
    }
}
