//! Gives each test a p-value of its own statistic that holds: the textbook's, or one by permutation.

use super::approximation::Shape;
use super::contingency::Table;
use super::finding::{Defined, Finding, MarginalTest};
use super::margin::Margin;
use super::replay::Archive;
use super::variable::{Groups, Variable};
use super::{correlation, means, permutation};
use crate::summary::Moments;
use crate::Control;

/// Up to so many rows have too few orders for a smooth curve, which matters below this p-value.
const FEW_ROWS: usize = 30;
const NOTABLE: f64 = 0.1;

/// A share of the variance that is all of it, but for rounding.
const WHOLE: f64 = 1.0 - 1e-12;

/// What to do where a textbook p-value may not hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Doubt {
    /// Check it against the permutation p-value.
    Permute,
    /// Only say so, for a caller that has another test.
    Report,
}

/// Runs the tests.
#[derive(Clone, Copy)]
pub(super) struct Tester<'a> {
    pub(super) doubt: Doubt,
    pub(super) archive: &'a Archive,
    pub(super) control: &'a Control,
}

impl Tester<'_> {
    /// `found`, for a statistic that rises with the `share` of one margin that the other explains.
    fn doubted(self, found: Finding, share: f64, margins: impl Fn() -> [Margin; 2]) -> Finding {
        let test = match (found.test, self.doubt) {
            (MarginalTest::Exact(_), _) => return found,
            (test, Doubt::Report) => test,
            (test, Doubt::Permute) => permutation::checked(&margins(), share, test, self),
        };
        Finding { test, is_doubtful: true, ..found }
    }

    pub(super) fn pearson(self, x: &Variable, y: &Variable) -> Defined<Finding> {
        let found = correlation::pearson(x, y)?;
        let target = y.shape()?;
        let is_coarse = rests_on_few(&found, x)
            && (found.score.powi(2) > WHOLE || (is_much_tied(x) && is_much_tied(y)));
        if !is_coarse
            && (target.looks_normal() || x.shape()?.looks_normal() || target.suits(x.shape()?))
        {
            return Ok(found);
        }
        let sides = [(x.standard()?, x), (y.standard()?, y)];
        let margins = || sides.map(|(values, side)| Margin::of_numbers(values, side.groups()));
        Ok(self.doubted(found, found.score.powi(2), margins))
    }

    pub(super) fn spearman(self, x: &Variable, y: &Variable) -> Defined<Finding> {
        let found = correlation::spearman(x, y)?;
        let (share, margins) = (found.score.powi(2), || [x, y].map(rank_margin));
        if rests_on_few(&found, x) || !x.rank_shape().suits(y.rank_shape()) {
            return Ok(self.doubted(found, share, margins));
        }
        // Near 1, the t test falls below the chance of any one order. Its tail is about this
        // power, which does not underflow.
        let rows = x.len() as f64;
        let log_p = (rows - 2.0) / 2.0 * (1.0 - share).ln() - rows.ln();
        if share > 0.5 {
            let [across, up] = margins().map(|margin| margin.log_unmoved());
            if log_p < across.max(up) {
                return Ok(Finding { test: MarginalTest::Permuted(across.max(up)), ..found });
            }
        }
        Ok(found)
    }

    /// The F test, with Fisher's score.
    pub(super) fn fisher_score(self, values: &Variable, groups: &Groups) -> Defined<Finding> {
        let found = means::fisher_score(values, groups)?;
        self.of_means(found, 1.0 / (1.0 + found.score.recip()), values, groups)
    }

    pub(super) fn anova(self, values: &Variable, groups: &Groups) -> Defined<Finding> {
        let found = self.fisher_score(values, groups)?;
        let (upper, lower) = ((groups.len() - 1) as f64, (values.len() - groups.len()) as f64);
        Ok(found.scored(found.score * lower / upper))
    }

    pub(super) fn count_chi_squared(self, counts: &Variable, groups: &Groups) -> Defined<Finding> {
        let score = means::count_chi_squared(counts, groups)?;
        let (found, moments) =
            (Finding::chi_squared(score, groups.len() - 1), Moments::of(&counts.values));
        // The textbook needs counts that vary no more than Poisson's.
        let dispersion = (moments.sd() / moments.mean().sqrt()).powi(2);
        if dispersion <= 1.0 {
            let share = score / dispersion / (counts.len() - 1) as f64;
            return self.of_means(found, share, counts, groups);
        }
        // Under shuffling the statistic rises with F, so the two have one permutation p-value.
        let permuted = self.fisher_score(counts, groups)?.test.log_p();
        Ok(Finding { test: found.test.or_permuted(permuted), ..found })
    }

    fn of_means(
        self,
        found: Finding,
        share: f64,
        values: &Variable,
        groups: &Groups,
    ) -> Defined<Finding> {
        let shape = values.shape()?;
        let is_coarse = rests_on_few(&found, values) && (share > WHOLE || is_much_tied(values));
        if !is_coarse && (shape.looks_normal() || shape.suits(groups.shape())) {
            return Ok(found);
        }
        let standard = values.standard()?;
        let margins = || [Margin::of_numbers(standard, values.groups()), Margin::of_groups(groups)];
        Ok(self.doubted(found, share, margins))
    }

    /// `found` by a test of ranks, whose score is the Kruskal-Wallis statistic.
    pub(super) fn of_ranks(self, found: Finding, values: &Variable, groups: &Groups) -> Finding {
        if !rests_on_few(&found, values) && values.rank_shape().suits(groups.shape()) {
            return found;
        }
        let share = found.score / (values.len() - 1) as f64;
        self.doubted(found, share, || [rank_margin(values), Margin::of_groups(groups)])
    }

    /// `found` by a chi-squared test of the `table`.
    pub(super) fn of_table(self, found: Finding, table: &Table) -> Finding {
        let [rows, columns] = table.margins();
        let total = rows.iter().sum::<u64>() as f64;
        let shape = |sizes: &[u64]| Shape::of_groups(sizes.iter().map(|&size| size as f64), total);
        if !table.is_sparse() && shape(rows).suits(shape(columns)) {
            return found;
        }
        let margin = |sizes: &[u64]| Margin::of_levels(sizes.iter().map(|&n| n as usize).collect());
        self.doubted(found, table.chi_squared().score / total, || table.margins().map(margin))
    }
}

fn rests_on_few(found: &Finding, variable: &Variable) -> bool {
    variable.len() <= FEW_ROWS && found.test.log_p() < NOTABLE.ln()
}

/// Few rows cannot show by their shape that they are not normal, but they can by their ties.
fn is_much_tied(variable: &Variable) -> bool {
    4 * variable.groups().len() <= 3 * variable.len()
}

fn rank_margin(variable: &Variable) -> Margin {
    Margin::of_numbers(variable.mid_ranks(), variable.groups())
}
