//! The score test of a Cox model with one column, with Breslow's treatment of ties.

use ndarray::Array2;

use crate::linalg::zeros;
use crate::summary::Moments;
use crate::target::Scale;
use crate::{Control, Frame, Result};

/// The test of a factor inverts a matrix of its levels.
const MAX_LEVELS: usize = 200;

/// A term with less information than this for each event adds nothing to the others.
const COLLINEAR: f64 = 1e-9;

/// Survival times, each with its row.
#[derive(Debug, Clone, Copy)]
pub struct FollowUp<'a> {
    /// When each row ended.
    pub times: &'a [f64],
    /// 1 where it ended in an event, and 0 where it was censored.
    pub status: &'a [f64],
    /// How much each row counts, if they differ.
    pub weights: Option<&'a [f64]>,
}

/// The test of one column.
#[derive(Debug, Clone, Copy)]
pub struct CoxTest {
    /// The score statistic. Under weights, it is that of the effective number of rows.
    pub statistic: f64,
    /// Its degrees of freedom.
    pub freedom: usize,
    /// Whether there are enough events for it to be chi-squared.
    pub holds: bool,
}

/// A column's terms: its standardised values, or the indicators of all levels but the first.
struct Terms {
    /// Each row's one term that is not 0, and its value, which is NaN where it is missing.
    rows: Vec<(usize, f64)>,
    width: usize,
}

impl Terms {
    fn new(values: &[f64], scale: Scale) -> Option<Self> {
        let moments = Moments::of(values);
        if !moments.is_finite() || moments.min >= moments.max {
            return None;
        }
        if scale != Scale::Nominal {
            let standardize = moments.standardizer();
            return Some(Self {
                rows: values.iter().map(|&x| (0, standardize(x))).collect(),
                width: 1,
            });
        }
        let (mut places, mut levels) = (vec![None; moments.max as usize + 1], 0_usize);
        let mut term = |code: f64| {
            let place = *places[code as usize].get_or_insert_with(|| {
                levels += 1;
                levels - 1
            });
            (place.saturating_sub(1), f64::from(place > 0))
        };
        let rows =
            values.iter().map(|&code| if code.is_nan() { (0, code) } else { term(code) }).collect();
        (levels <= MAX_LEVELS).then_some(Self { rows, width: levels - 1 })
    }

    /// The score is a sum over the events, whose skewness and kurtosis must have worn off.
    fn suit(&self, events: f64) -> bool {
        let (mut powers, mut rows) = (vec![[0.0; 4]; self.width], 0.0);
        for &(term, x) in self.rows.iter().filter(|(_, x)| !x.is_nan()) {
            let row = [x, x * x, x * x * x, x * x * x * x];
            powers[term].iter_mut().zip(row).for_each(|(sum, power)| *sum += power);
            rows += 1.0;
        }
        let slack = events * (self.width as f64).sqrt();
        powers.iter().all(|sums| {
            let [mean, second, third, fourth] = sums.map(|sum| sum / rows);
            let variance = (second - mean * mean) * rows / (rows - 1.0);
            let fourth =
                fourth - 4.0 * mean * third + 6.0 * mean * mean * second - 3.0 * mean.powi(4);
            let third = third - 3.0 * mean * second + 2.0 * mean.powi(3);
            third * third / variance.powi(3) <= 0.02 * slack
                && fourth / variance.powi(2) - 3.0 <= 0.05 * slack
        })
    }
}

/// Tests each column on the rows that hold it. One that is constant or infinite, or has very many
/// levels, has no test.
pub fn cox_tests(
    frame: &Frame,
    scales: &[Scale],
    follow_up: FollowUp,
    control: &Control,
) -> Result<Vec<Option<CoxTest>>> {
    let mut order = Vec::from_iter(0..frame.rows());
    order.sort_by(|&a, &b| follow_up.times[b].total_cmp(&follow_up.times[a]));
    control.announce(frame.width());
    control.map(frame.columns().iter().zip(scales), |(column, &scale)| {
        control.advance(1);
        Ok(Terms::new(&column.to_real(), scale).and_then(|terms| test(&terms, follow_up, &order)))
    })
}

/// The rows join the risk set in this `order`, of falling time.
fn test(terms: &Terms, follow_up: FollowUp, order: &[usize]) -> Option<CoxTest> {
    let FollowUp { times, status, weights } = follow_up;
    let (mut score, mut information) = (vec![0.0; terms.width], zeros(terms.width, terms.width));
    let (mut sums, mut squares) = (score.clone(), score.clone());
    let (mut at_risk, mut squared_weights, mut all_events) = (0.0, 0.0, 0.0);
    for tied in order.chunk_by(|&a, &b| times[a] == times[b]) {
        let mut events = 0.0;
        for &row in tied.iter().filter(|&&row| !terms.rows[row].1.is_nan()) {
            let ((term, x), weight) = (terms.rows[row], weights.map_or(1.0, |all| all[row]));
            at_risk += weight;
            squared_weights += weight * weight;
            sums[term] += weight * x;
            squares[term] += weight * x * x;
            events += weight * status[row];
            score[term] += weight * status[row] * x;
        }
        all_events += events;
        for term in (0..terms.width).filter(|_| events > 0.0) {
            let expected = events * sums[term] / at_risk;
            score[term] -= expected;
            information[[term, term]] += events * squares[term] / at_risk;
            for other in 0..=term {
                information[[term, other]] -= expected * sums[other] / at_risk;
            }
        }
    }
    let (statistic, freedom) = quadratic_form(score, information, COLLINEAR * all_events);
    let statistic = statistic * at_risk / squared_weights;
    (freedom > 0).then(|| CoxTest { statistic, freedom, holds: terms.suit(all_events) })
}

/// The score's square under a generalised inverse of the information, whose `lower` triangle is
/// given, and the rank of that. Elimination passes over the pivots up to `least`.
fn quadratic_form(mut score: Vec<f64>, mut lower: Array2<f64>, least: f64) -> (f64, usize) {
    let (mut total, mut rank) = (0.0, 0);
    for term in 0..score.len() {
        let pivot = lower[[term, term]];
        if pivot <= least {
            continue;
        }
        (total, rank) = (total + score[term].powi(2) / pivot, rank + 1);
        for later in term + 1..score.len() {
            let share = lower[[later, term]] / pivot;
            score[later] -= share * score[term];
            for other in term + 1..=later {
                lower[[later, other]] -= share * lower[[other, term]];
            }
        }
    }
    (total, rank)
}
