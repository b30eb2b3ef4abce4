//! The score test of a Cox model with one column, with Breslow's treatment of ties.

use ndarray::Array2;
use statrs::function::factorial::ln_factorial;

use super::cox_likelihood::{g_test, log_p_bound};
use super::cox_shuffles::TermShuffles;
use super::finding::{Finding, MarginalTest};
use super::p_value::Doubt;
use super::permutation::Tally;
use super::shuffles::{fixed_stream, Shuffles};
use crate::linalg::zeros;
use crate::rng::{draw_to_front, Rng};
use crate::summary::Moments;
use crate::target::Scale;
use crate::{Control, Frame, Result};

/// The test of a factor inverts a matrix of its levels.
const MAX_LEVELS: usize = 200;

/// A term with less information than this for each event adds nothing to the others.
const COLLINEAR: f64 = 1e-9;

/// So few rows have too few orders for a chi-squared curve, whatever their shape.
const TINY: f64 = 10.0;

/// Each of these costs more than the shuffle of a correlation.
const MAX_SHUFFLES: usize = 32_768;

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
    /// Its p-value.
    pub test: MarginalTest,
    /// Whether there are too few events to be sure that it is chi-squared.
    pub is_doubtful: bool,
    /// Whether the column has two values.
    pub is_binary: bool,
    /// Another test of more than two levels, where a doubt is only reported. It takes no weights.
    pub g_test: Option<Finding>,
}

/// A column's terms: its standardised values, or the indicators of all levels but the first.
struct Terms {
    /// Each row's one term that is not 0, and its value, which is NaN where it is missing.
    rows: Vec<(usize, f64)>,
    width: usize,
    is_binary: bool,
}

impl Terms {
    fn new(values: &[f64], scale: Scale) -> Option<Self> {
        let moments = Moments::of(values);
        if !moments.is_finite() || moments.min >= moments.max {
            return None;
        }
        let is_binary = values.iter().all(|&x| x.is_nan() || x == moments.min || x == moments.max);
        if scale != Scale::Nominal {
            let standardize = moments.standardizer();
            return Some(Self {
                rows: values.iter().map(|&x| (0, standardize(x))).collect(),
                width: 1,
                is_binary,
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
        (levels <= MAX_LEVELS).then_some(Self { rows, width: levels - 1, is_binary })
    }

    /// The score is a sum over the events, whose skewness and kurtosis must have worn off.
    fn suit(&self, events: f64) -> bool {
        let (mut powers, mut rows) = (vec![[0.0; 4]; self.width], 0.0);
        for &(term, x) in self.rows.iter().filter(|(_, x)| !x.is_nan()) {
            let row = [x, x * x, x * x * x, x * x * x * x];
            powers[term].iter_mut().zip(row).for_each(|(sum, power)| *sum += power);
            rows += 1.0;
        }
        if self.width > 1 {
            // The first level has no term, but may be as rare as any.
            powers.push([rows - powers.iter().map(|sums| sums[0]).sum::<f64>(); 4]);
        }
        let slack = events * (self.width as f64).sqrt();
        rows > TINY
            && powers.iter().all(|sums| {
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
    doubt: Doubt,
    control: &Control,
) -> Result<Vec<Option<CoxTest>>> {
    let mut order = Vec::from_iter(0..frame.rows());
    let FollowUp { times, status, .. } = follow_up;
    order.sort_by(|&a, &b| times[b].total_cmp(&times[a]).then(status[a].total_cmp(&status[b])));
    control.announce(frame.width());
    control.map(frame.columns().iter().zip(scales), |(column, &scale)| {
        control.advance(1);
        let terms = Terms::new(&column.to_real(), scale);
        Ok(terms.and_then(|terms| test(terms, follow_up, &order, doubt, control)))
    })
}

fn test(
    terms: Terms,
    follow_up: FollowUp,
    order: &[usize],
    doubt: Doubt,
    control: &Control,
) -> Option<CoxTest> {
    let Score { statistic, freedom, events } = score(&terms, follow_up, order);
    let (test, is_doubtful) =
        (MarginalTest::ChiSquared(statistic, freedom as f64), !terms.suit(events));
    let is_binary = terms.is_binary;
    let found = CoxTest { statistic, test, is_doubtful, is_binary, g_test: None };
    if freedom == 0 || !is_doubtful || (doubt == Doubt::Report && terms.width == 1) {
        return (freedom > 0).then_some(found);
    }
    let order = Vec::from_iter(order.iter().copied().filter(|&row| !terms.rows[row].1.is_nan()));
    let FollowUp { times, status, .. } = follow_up;
    let mut steps = Vec::new();
    for tied in order.chunk_by(|&a, &b| times[a] == times[b]) {
        steps.extend(tied.iter().map(|&row| (status[row], 0.0)));
        steps.last_mut()?.1 = tied.iter().map(|&row| status[row]).sum();
    }
    let rows = order.iter().map(|&row| terms.rows[row]);
    let least = -ln_factorial(order.len() as u64);
    if terms.width == 1 {
        let values = Vec::from_iter(rows.map(|(_, x)| x));
        let shuffles = TermShuffles::new(values.clone(), steps.clone(), COLLINEAR * events);
        return Some(found.checked_by(shuffles, || log_p_bound(&values, &steps), least, control));
    }
    let levels = Vec::from_iter(rows.map(|(term, x)| term + x as usize));
    let g_test = g_test(&levels, terms.width + 1, &steps);
    if doubt == Doubt::Report {
        return Some(CoxTest { g_test: Some(g_test), ..found });
    }
    let shuffles = LevelShuffles { rng: fixed_stream(), terms, follow_up, order };
    Some(found.checked_by(shuffles, || g_test.test.log_p(), least, control))
}

impl CoxTest {
    /// The `shuffles` are of the statistic's root. `beyond` is a log p-value for where none of
    /// them reaches it, and none is below the `least`.
    fn checked_by(
        self,
        shuffles: impl Shuffles,
        beyond: impl Fn() -> f64,
        least: f64,
        control: &Control,
    ) -> Self {
        let mut tally = Tally::new(shuffles, self.statistic.sqrt(), self.test);
        tally.extend(MAX_SHUFFLES, control);
        let test = match tally.hits {
            0 => self.test.or_permuted(beyond().min(tally.log_p())),
            _ => tally.test(),
        };
        Self { test: test.at_least(least), ..self }
    }
}

/// The statistic of a factor, over fixed shuffles of its levels among the rows in `order`.
struct LevelShuffles<'a> {
    rng: Rng,
    terms: Terms,
    follow_up: FollowUp<'a>,
    order: Vec<usize>,
}

impl Shuffles for LevelShuffles<'_> {
    fn cost(&self) -> usize {
        self.order.len() * (40 + self.terms.width.pow(2))
    }

    fn draw(&mut self, _: usize, draws: &mut Vec<f64>) {
        let mut levels = Vec::from_iter(self.order.iter().map(|&row| self.terms.rows[row]));
        draw_to_front(&mut self.rng, &mut levels, self.order.len());
        self.order.iter().zip(levels).for_each(|(&row, level)| self.terms.rows[row] = level);
        draws.push(score(&self.terms, self.follow_up, &self.order).statistic.sqrt());
    }
}

struct Score {
    statistic: f64,
    freedom: usize,
    events: f64,
}

/// The rows join the risk set in this `order`, of falling time.
fn score(terms: &Terms, follow_up: FollowUp, order: &[usize]) -> Score {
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
    Score { statistic: statistic * at_risk / squared_weights, freedom, events: all_events }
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
