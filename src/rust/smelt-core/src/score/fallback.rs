//! Tests that stand in where an approximation fails: ranks for values, and counts for ranks.

use std::borrow::Cow;

use super::approximation::Shape;
use super::binning::quantile_bins;
use super::contingency::Table;
use super::finding::{Defined, Finding, MarginalTest, Note};
use super::variable::{Coded, Groups, Variable};
use super::{correlation, rank_tests};
use crate::rng::{draw_to_front, stream, Purpose};
use crate::target::Scale;
use crate::Control;

/// A doubtful p-value stands if it is within this factor of one that holds.
const AGREEMENT: f64 = 2.0;

/// Few, so that each bin is well filled.
const BINS: usize = 3;

/// From this expected count in every cell, the G statistic needs only Williams's correction.
const WELL_FILLED: f64 = 3.0;

/// In no table does chance raise the G statistic by more than this factor.
const MAX_INFLATION: f64 = 1.5;

/// Shuffles that tell whether a table is worth more of them, and the most that it then gets.
const FIRST_SHUFFLES: usize = 20;
const MAX_SHUFFLES: usize = 500;

/// Long tables get fewer shuffles, which together move about this many rows.
const MAX_SHUFFLED_ROWS: usize = 10_000_000;

impl Finding {
    /// Keeps the score, but takes the p-value of `other` unless that bears out its own. `note` names
    /// the other test, if that has not fallen back in turn.
    fn tested_by(self, other: Self, note: Note) -> Self {
        let (own, theirs) = (self.test.p_value(), other.test.p_value());
        if own <= theirs * AGREEMENT && theirs <= own * AGREEMENT {
            return self;
        }
        Self { test: other.test, note: other.note.or(Some(note)), ..self }
    }
}

pub(super) fn pearson(x: &Variable, y: &Variable, control: &Control) -> Defined<Finding> {
    let found = correlation::pearson(x, y)?;
    let target = y.shape()?;
    if target.looks_normal() || x.shape()?.looks_normal() || target.suits(x.shape()?) {
        return Ok(found);
    }
    Ok(found.tested_by(spearman(x, y, control)?, Note::ByRanks))
}

pub(super) fn spearman(x: &Variable, y: &Variable, control: &Control) -> Defined<Finding> {
    let found = correlation::spearman(x, y)?;
    if x.rank_shape().suits(y.rank_shape()) {
        return Ok(found);
    }
    Ok(by_counts(found, &categories(x), &categories(y), control))
}

/// `found` by a test of means, with a p-value that holds.
pub(super) fn of_means(
    found: Finding,
    values: &Variable,
    groups: &Groups,
    control: &Control,
) -> Defined<Finding> {
    if values.shape()?.looks_normal() || values.shape()?.suits(groups.shape()) {
        return Ok(found);
    }
    let ranked = of_ranks(rank_tests::kruskal(values, groups), values, groups, control);
    Ok(found.tested_by(ranked, Note::ByRanks))
}

/// `found` by a test of mean ranks, with a p-value that holds.
pub(super) fn of_ranks(
    found: Finding,
    values: &Variable,
    groups: &Groups,
    control: &Control,
) -> Finding {
    if matches!(found.test, MarginalTest::Exact(_)) || values.rank_shape().suits(groups.shape()) {
        return found;
    }
    by_counts(found, &categories(values), &groups.coded, control)
}

/// `found` by a chi-squared test of the `table` of `x` and `y`, with a p-value that holds.
pub(super) fn of_table(
    found: Finding,
    table: &Table,
    [x, y]: [&Coded; 2],
    control: &Control,
) -> Finding {
    let shape = |sizes: &[u64]| {
        Shape::of_groups(sizes.iter().map(|&size| size as f64), x.codes.len() as f64)
    };
    let [rows, columns] = table.margins();
    let holds = !table.is_sparse() && shape(rows).suits(shape(columns));
    if holds || matches!(found.test, MarginalTest::Exact(_)) {
        found
    } else {
        by_counts(found, x, y, control)
    }
}

fn categories<'a>(variable: &'a Variable) -> Cow<'a, Coded> {
    match variable.scale {
        Scale::Nominal => variable.coded(),
        _ => Cow::Owned(quantile_bins(variable.groups(), BINS)),
    }
}

fn by_counts(found: Finding, x: &Coded, y: &Coded, control: &Control) -> Finding {
    let table = Table::new(x, y);
    let (test, note) = if [x.levels, y.levels] == [2, 2] {
        (MarginalTest::Exact(table.fisher_log_p()), Note::ExactFisher)
    } else {
        (g_test(&table, x, y, control), Note::ByCounts)
    };
    found.tested_by(Finding { test, note: None, ..found }, note)
}

/// The likelihood-ratio test. Its tail falls as chi-squared's does even in a sparse table, where
/// only its mean and variance must be found, by shuffling.
fn g_test(table: &Table, x: &Coded, y: &Coded, control: &Control) -> MarginalTest {
    let rows = x.codes.len();
    let statistic_of = |table: &Table| 2.0 * rows as f64 * table.information();
    let (statistic, freedom) = (statistic_of(table), table.freedom());
    if freedom == 0.0 {
        return MarginalTest::Exact(0.0);
    }
    if table.least_expected() >= WELL_FILLED {
        return MarginalTest::ChiSquared(statistic / table.williams_factor(), freedom);
    }
    if statistic / MAX_INFLATION > 3.0 * freedom + 100.0 {
        return MarginalTest::ChiSquared(statistic / MAX_INFLATION, freedom);
    }
    let (mut rng, mut shuffled) = (stream(0, Purpose::Permute, 0), y.clone());
    let mean = 2.0 * rows as f64 * table.chance_information();
    let (mut shuffles, mut squares) = (0, 0.0);
    while shuffles < (MAX_SHUFFLED_ROWS / rows).clamp(FIRST_SHUFFLES, MAX_SHUFFLES) {
        draw_to_front(&mut rng, &mut shuffled.codes, rows);
        squares += (statistic_of(&Table::new(x, &shuffled)) - mean).powi(2);
        shuffles += 1;
        let is_ordinary = statistic < mean + (squares / shuffles as f64).sqrt();
        if control.check().is_err() || (shuffles == FIRST_SHUFFLES && is_ordinary) {
            break;
        }
    }
    // Raised by its standard error, since too low a variance would make discoveries.
    let variance = squares / shuffles as f64 * (1.0 + (2.0 / shuffles as f64).sqrt());
    if variance < 1e-9 && statistic <= mean + 1e-6 {
        return MarginalTest::Exact(0.0);
    }
    let scale = (variance / (2.0 * mean)).max(1.0);
    let freedom = (variance / (2.0 * scale * scale)).max(1.0);
    MarginalTest::ChiSquared(((statistic - mean) / scale + freedom).max(0.0), freedom)
}
