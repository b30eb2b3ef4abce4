//! The measures, and how each reads a column and its target.

use std::borrow::Cow;

use super::binning::{quantile_bins, supervised_bins};
use super::contingency::{share_beyond_chance, Table};
use super::finding::{Defined, Finding, Note};
use super::p_value::{Doubt, Tester};
use super::replay::Archive;
use super::variable::{Groups, Variable};
use super::{chance, correlation, means, mic, neighbours, rank_tests};
use crate::simd::has_missing;
use crate::target::{Scale, Target};
use crate::{Control, Frame, Result};

/// A numeric variable that serves as the classes is cut into this many.
const TARGET_BINS: usize = 5;

/// How far apart the classes of a numeric variable lie.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Strength {
    /// The revised feature score criterion.
    Rfsc,
    /// The symmetric divergence of normal curves.
    RelativeEntropy,
    /// The number of pairs of classes that differ.
    Pairs,
}

/// A way to score a column.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    /// The size of Pearson's correlation.
    Pearson,
    /// The size of Spearman's correlation.
    Spearman,
    /// Pearson's if the pair looks normal, and otherwise Spearman's.
    Correlation,
    /// The F statistic.
    Anova,
    /// The sum of squares between groups over that within.
    Fisher,
    /// The area under the ROC curve.
    Auc,
    /// Pearson's statistic of a contingency table.
    ChiSquared,
    /// The G statistic of a contingency table.
    LikelihoodRatio,
    /// Pearson's statistic of a column's totals by class.
    CountChiSquared,
    /// The size of Wilcoxon's z.
    Wilcoxon,
    /// The Kruskal-Wallis statistic.
    Kruskal,
    /// A rank or table test, with a strength as the score.
    Srcf(Strength),
    /// A strength alone.
    Distance(Strength),
    /// Mutual information after supervised binning.
    InformationGain,
    /// That, over the column's entropy.
    GainRatio,
    /// The saving in description length.
    DescriptionLength,
    /// Mutual information by nearest neighbours.
    MutualInformation,
    /// The maximal information coefficient.
    Mic,
}

/// Scores each column of `frame`, and counts the rows that it was scored on.
pub fn score(
    frame: &Frame,
    scales: &[Scale],
    target: Target,
    measure: Measure,
    doubt: Doubt,
    control: &Control,
) -> Result<Vec<(Finding, usize)>> {
    let (y, archive) = (Variable::new(target.values, target.scale), &Archive::default());
    let tester = Tester { doubt, archive, control };
    let shuffled_level = |x: &Variable, y: &Variable| {
        chance::shuffled_level(y, |y| Ok(measure.apply(x, y, tester)?.score))
    };
    let is_shuffled = matches!(measure, Measure::Auc | Measure::Distance(_) | Measure::Mic);
    let shared_level =
        is_shuffled.then(|| shuffled_level(&chance::untied_noise(y.len()), &y)).transpose()?;
    let assess = |x: &Variable, y: &Variable| {
        let found = measure.apply(x, y, tester)?;
        let level = match shared_level.filter(|_| !found.score.is_nan()) {
            None => return Ok((found, x.len())),
            Some(level) if 10 * x.len() >= 9 * frame.rows() && chance::is_untied(x) => level,
            Some(_) => shuffled_level(x, y)?,
        };
        Ok((Finding { excess: found.score - level, ..found }, x.len()))
    };
    let score_column = |values: Cow<[f64]>, scale: Scale| {
        let is_complete = !has_missing(&values);
        let x = Variable::new(values, scale);
        control.advance(1);
        if is_complete {
            return assess(&x, &y);
        }
        let rows = x.known_rows();
        assess(&x.select(&rows), &y.select(&rows))
    };
    control.announce(frame.width());
    control.map(frame.columns().iter().zip(scales), |(column, &scale)| {
        score_column(column.to_real(), scale)
    })
}

impl Measure {
    fn apply(self, x: &Variable, y: &Variable, tester: Tester) -> Result<Finding> {
        let is_information = matches!(
            self,
            Self::InformationGain
                | Self::GainRatio
                | Self::DescriptionLength
                | Self::MutualInformation
                | Self::Mic
        );
        let found = if x.len() == 0 {
            Err(Note::Empty)
        } else if x.is_constant() {
            Ok(Finding::of(if is_information { 0.0 } else { f64::NAN }).noted(Note::Constant))
        } else if y.is_constant() {
            Err(Note::ConstantTarget)
        } else if self == Self::Mic && (x.has_order() || y.has_order()) {
            let (across, up) = (ordered_by(x, y), ordered_by(y, x));
            let (x, y) = (across.as_ref().unwrap_or(x), up.as_ref().unwrap_or(y));
            Ok(Finding::of(mic::mic(x.groups(), y.groups(), tester.control)?))
        } else {
            self.find(x, y, tester)
        };
        tester.control.check()?;
        Ok(found.unwrap_or_else(|note| Finding::of(f64::NAN).noted(note)))
    }

    fn find(self, x: &Variable, y: &Variable, tester: Tester) -> Defined<Finding> {
        let are_ordered = || x.has_order() && y.has_order();
        let are_grouped = || x.has_groups() && y.has_groups();
        let compare = |measure: &dyn Fn(&Variable, &Groups) -> Defined<Finding>| {
            let (values, grouping) = values_and_grouping(x, y)?;
            measure(values, grouping.groups())
        };
        match self {
            Self::Pearson if are_ordered() => tester.pearson(x, y),
            Self::Spearman if are_ordered() => tester.spearman(x, y),
            Self::Correlation if are_ordered() && correlation::are_normal(x, y) => {
                Ok(tester.pearson(x, y)?.noted(Note::Pearson))
            }
            Self::Correlation if are_ordered() => Ok(tester.spearman(x, y)?.noted(Note::Spearman)),
            Self::Anova => compare(&|values, groups| tester.anova(values, groups)),
            Self::Fisher => compare(&|values, groups| tester.fisher_score(values, groups)),
            Self::Auc => {
                compare(&|values, groups| rank_tests::auc(values, groups).map(Finding::of))
            }
            Self::Kruskal => compare(&|values, groups| {
                Ok(tester.of_ranks(rank_tests::kruskal(values, groups), values, groups))
            }),
            Self::Wilcoxon => compare(&|values, groups| {
                let found = (groups.len() == 2).then(|| rank_tests::wilcoxon(values, groups));
                let found = tester.of_ranks(found.ok_or(Note::Unfit)?, values, groups);
                Ok(found.scored(found.score.sqrt()))
            }),
            Self::Distance(strength) => {
                compare(&|values, groups| strength.of(values, groups).map(Finding::of))
            }
            Self::ChiSquared if are_grouped() => Ok(table_test(x, y, Table::chi_squared, tester)),
            Self::LikelihoodRatio if are_grouped() => Ok(table(x, y).likelihood_ratio()),
            Self::CountChiSquared if x.scale == Scale::Interval && y.has_groups() => {
                tester.count_chi_squared(x, y.groups())
            }
            Self::Srcf(strength) if y.has_groups() => srcf(x, y, strength, tester),
            Self::InformationGain => Ok(binned_table(x, y).information_gain()),
            Self::GainRatio => Ok(binned_table(x, y).gain_ratio()),
            Self::DescriptionLength => Ok(Finding::beyond(binned_table(x, y).compression(), 0.0)),
            Self::MutualInformation => {
                let estimate = match (x.has_groups(), y.has_groups()) {
                    (false, false) => neighbours::between_numbers(x, y, tester.control)?,
                    (false, true) => neighbours::with_groups(x, y)?,
                    (true, false) => neighbours::with_groups(y, x)?,
                    (true, true) => return Ok(table(x, y).information_gain()),
                };
                Ok(Finding::beyond(estimate, chance::neighbour_level(x.len())))
            }
            _ => Err(Note::Unfit),
        }
    }
}

impl Strength {
    fn of(self, values: &Variable, groups: &Groups) -> Defined<f64> {
        match self {
            Self::Rfsc => means::rfsc(values, groups),
            Self::RelativeEntropy => means::relative_entropy(values, groups),
            Self::Pairs => rank_tests::differing_pairs(values, groups),
        }
    }
}

/// The column's values by the target's classes, or else the target's by the column's levels.
fn values_and_grouping<'a, 'b>(
    x: &'a Variable<'b>,
    y: &'a Variable<'b>,
) -> Defined<(&'a Variable<'b>, &'a Variable<'b>)> {
    if y.has_groups() && x.has_order() {
        Ok((x, y))
    } else if x.has_groups() && y.scale != Scale::Nominal {
        Ok((y, x))
    } else {
        Err(Note::Unfit)
    }
}

fn table(x: &Variable, y: &Variable) -> Table {
    Table::new(&x.coded(), &y.groups().coded)
}

fn binned_table(x: &Variable, y: &Variable) -> Table {
    let classes = match y.scale {
        Scale::Interval => Cow::Owned(quantile_bins(y.groups(), TARGET_BINS)),
        _ => Cow::Borrowed(&y.groups().coded),
    };
    match x.scale {
        Scale::Interval => Table::new(&supervised_bins(x.groups(), &classes), &classes),
        _ => Table::new(&x.coded(), &classes),
    }
}

fn table_test(x: &Variable, y: &Variable, test: fn(&Table) -> Finding, tester: Tester) -> Finding {
    let table = table(x, y);
    tester.of_table(test(&table), &table)
}

fn srcf(x: &Variable, y: &Variable, strength: Strength, tester: Tester) -> Defined<Finding> {
    if x.scale == Scale::Nominal {
        return Ok(table_test(x, y, Table::association, tester));
    }
    let (groups, most) = (y.groups(), (x.len() - 1) as f64);
    let found = match groups.len() {
        2 => rank_tests::wilcoxon(x, groups),
        _ => rank_tests::kruskal(x, groups).noted(Note::Kruskal),
    };
    let excess = share_beyond_chance(found.score, (groups.len() - 1) as f64, most);
    let score = match x.scale {
        Scale::Ordinal => found.score / most,
        _ => strength.of(x, groups)?,
    };
    Ok(Finding { score, excess, ..tester.of_ranks(found, x, groups) })
}

/// Replaces unordered levels by their mean rank in `other`, which no relabelling changes.
fn ordered_by(levels: &Variable, other: &Variable) -> Option<Variable<'static>> {
    if levels.has_order() {
        return None;
    }
    let mut values = vec![0.0; levels.len()];
    for rows in levels.groups().iter() {
        let sum: f64 = rows.iter().map(|&row| other.mid_ranks()[row as usize]).sum();
        rows.iter().for_each(|&row| values[row as usize] = sum / rows.len() as f64);
    }
    Some(Variable::new(values, Scale::Interval))
}
