//! The terms by which a column can explain a target.

use std::borrow::Cow;

use crate::simd::{sum_by, vectorized};
use crate::summary::Moments;
use crate::Column;

/// The commonest levels of a factor that get a term.
const MAX_LEVELS: usize = 30;

/// The degree of a curve, and the deviations from the centre past which it is flat.
pub(super) const DEGREE: usize = 4;
pub(super) const REACH: f64 = 2.0;

/// Past this kurtosis, a few rows decide a column's deviation and its straight line.
const HEAVY_TAILS: f64 = 6.0;

/// The quantiles of a heavy-tailed column come from at most about so many of its values.
const SAMPLED: usize = 1000;

/// The links that are looked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Link {
    /// A line, or a mean for each level.
    Straight,
    /// Also a curve, a mean for each of many bins, and a mean for the missing values.
    Curved,
}

/// A column's terms, with a value for each row. A value that is not finite counts as the mean.
#[derive(Debug, Default)]
pub(super) struct Terms {
    pub(super) straight: Vec<Vec<f64>>,
    pub(super) curved: Vec<Vec<f64>>,
}

impl Terms {
    pub(super) fn new(reading: Reading, link: Link) -> Self {
        if let Column::Factor { levels, .. } = *reading.column {
            let straight = indicators(&reading.column.to_real(), levels, link);
            return Self { straight, curved: Vec::new() };
        }
        let Some(Line { line, bulk, has_gaps, .. }) = reading.line else {
            return Self::default();
        };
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
            if has_gaps {
                terms.curved.push(mapped(&reading.column.to_real(), |x| f64::from(!x.is_finite())));
            }
        }
        let steady = bulk.map(|_| mapped(&line, bounded));
        terms.straight.push(line);
        terms.straight.extend(steady);
        terms
    }
}

/// A column, standardised once for all of its tests.
pub(super) struct Reading<'a> {
    pub(super) column: &'a Column<'a>,
    /// A factor has none, and nor has a constant.
    line: Option<Line>,
}

impl<'a> Reading<'a> {
    pub(super) fn new(column: &'a Column<'a>) -> Self {
        let is_factor = matches!(column, Column::Factor { .. });
        Self { column, line: if is_factor { None } else { Line::new(&column.to_real()) } }
    }

    /// The standard scores, unless values are missing or have heavy tails.
    pub(super) fn plain_scores(&self) -> Option<&[f64]> {
        self.line.as_ref().filter(|line| !line.has_gaps && !line.is_heavy).map(|line| &*line.line)
    }

    /// The standard scores, on a scale that their tails do not decide.
    pub(super) fn bulk_scores(&self) -> Option<Cow<'_, [f64]>> {
        let Line { line, bulk, .. } = self.line.as_ref()?;
        Some(bulk.map_or(Cow::from(line), |(centre, slope)| {
            mapped(line, move |z| ((z - centre) * slope).clamp(-1e6, 1e6)).into()
        }))
    }
}

/// A column's standard scores.
struct Line {
    line: Vec<f64>,
    is_heavy: bool,
    /// If the tails are heavy, the centre and the slope that standardise the other scores.
    bulk: Option<(f64, f64)>,
    has_gaps: bool,
}

impl Line {
    fn new(values: &[f64]) -> Option<Self> {
        let (mut values, mut moments) = (Cow::from(values), Moments::of(values));
        if !moments.is_finite() {
            values =
                Cow::from_iter(values.iter().map(|&x| if x.is_finite() { x } else { f64::NAN }));
            moments = Moments::of(&values);
        }
        if moments.min >= moments.max {
            return None;
        }
        let standardize = moments.standardizer();
        let line = mapped(&values, move |x| if x.is_nan() { 0.0 } else { standardize(x) });
        let kurtosis = vectorized!(sum_by(&line, |z| (z * z) * (z * z))) / moments.count as f64;
        let is_heavy = kurtosis > HEAVY_TAILS;
        let bulk = is_heavy.then(|| bulk_of(&line)).flatten();
        Some(Self { line, is_heavy, bulk, has_gaps: moments.count < values.len() })
    }
}

fn mapped(values: &[f64], change: impl Fn(f64) -> f64 + Copy) -> Vec<f64> {
    let mut changed = values.to_vec();
    vectorized!(changed.iter_mut().for_each(move |value| *value = change(*value)));
    changed
}

/// The centre and the slope that take the outer deciles to where a normal variable has them.
fn bulk_of(values: &[f64]) -> Option<(f64, f64)> {
    let mut sample = Vec::from_iter(values.iter().copied().step_by(values.len().div_ceil(SAMPLED)));
    let (count, mut decile) =
        (sample.len(), |place| *sample.select_nth_unstable_by(place, f64::total_cmp).1);
    let (low, high) = (decile(count / 10), decile(count - 1 - count / 10));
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
