//! Entry points that score columns one by one.

use extendr_api::prelude::*;
use smelt_core::score::{self as core, FollowUp, MarginalTest, Measure, Note, Strength};
use smelt_core::target::{Scale, Target};
use smelt_core::Frame;

use crate::failure::{reply, Outcome};
use crate::input::Input;
use crate::job::run;
use crate::output::gather;

/// R numbers the scales in this order, from 1.
const SCALES: [Scale; 3] = [Scale::Interval, Scale::Ordinal, Scale::Nominal];

/// Columns and a target, as R's `core_task()` lays them out.
pub(crate) struct Task<'a> {
    pub(crate) frame: Frame<'a>,
    pub(crate) scales: Vec<Scale>,
    pub(crate) target: Target<'a>,
    /// A weight for each value of the target. Only linear and Cox models take them.
    pub(crate) weights: Option<&'a [f64]>,
}

impl<'a> Task<'a> {
    pub(crate) fn of(task: &'a Robj) -> Outcome<Self> {
        let task = Input::of(task);
        let scales = |name| Outcome::Ok(gather(&task.field(name)?.indices()?, |&at| SCALES[at]));
        let target = Target { values: task.field("target")?.slice()?, scale: scales("scale")?[0] };
        let weights = task.field("weights")?.given().map(Input::slice).transpose()?;
        Ok(Self {
            frame: task.field("frame")?.frame()?,
            scales: scales("scales")?,
            target,
            weights,
        })
    }
}

fn measure(method: Input, strength: Input) -> Outcome<Measure> {
    let strength = strength.choice(&[
        ("rfsc", Strength::Rfsc),
        ("relative_entropy", Strength::RelativeEntropy),
        ("pairs", Strength::Pairs),
    ])?;
    method.choice(&[
        ("pearson", Measure::Pearson),
        ("spearman", Measure::Spearman),
        ("correlation", Measure::Correlation),
        ("anova", Measure::Anova),
        ("fisher", Measure::Fisher),
        ("auc", Measure::Auc),
        ("chisq", Measure::ChiSquared),
        ("chisq_counts", Measure::CountChiSquared),
        ("wilcoxon", Measure::Wilcoxon),
        ("kruskal", Measure::Kruskal),
        ("srcf", Measure::Srcf(strength)),
        ("relative_entropy", Measure::Distance(Strength::RelativeEntropy)),
        ("rfsc", Measure::Distance(Strength::Rfsc)),
        ("info_gain", Measure::InformationGain),
        ("gain_ratio", Measure::GainRatio),
        ("mdl", Measure::DescriptionLength),
        ("mutual_info", Measure::MutualInformation),
        ("mic", Measure::Mic),
    ])
}

fn note_key(note: Note) -> &'static str {
    match note {
        Note::Unfit => "unfit",
        Note::Empty => "empty",
        Note::Constant => "constant",
        Note::ConstantTarget => "constant_target",
        Note::TooFewRows => "too_few_rows",
        Note::TooManyGroups => "too_many_groups",
        Note::Infinite => "infinite",
        Note::Negative => "negative",
        Note::Pearson => "pearson",
        Note::Spearman => "spearman",
        Note::Wilcoxon => "wilcoxon",
        Note::ExactWilcoxon => "exact_wilcoxon",
        Note::Kruskal => "kruskal",
        Note::ChiSquared => "chisq",
        Note::ByMeans => "by_means",
        Note::ByRanks => "by_ranks",
        Note::ByCounts => "by_counts",
        Note::Yates => "yates",
        Note::ExactFisher => "exact_fisher",
    }
}

/// A statistic, its two degrees of freedom, and an exact log p-value; NaN where there is none.
fn spread(test: MarginalTest) -> [f64; 4] {
    let none = f64::NAN;
    match test {
        MarginalTest::None => [none; 4],
        MarginalTest::ChiSquared(statistic, freedom) => [statistic, freedom, none, none],
        MarginalTest::Ratio(statistic, upper, lower) => [statistic, upper, lower, none],
        MarginalTest::Exact(log_p) => [none, none, none, log_p],
    }
}

#[extendr]
fn rust_scores(task: Robj, method: Robj, strength: Robj, job: Robj) -> Robj {
    reply(|| {
        let (Task { frame, scales, target, .. }, measure) =
            (Task::of(&task)?, measure(Input::of(&method), Input::of(&strength))?);
        let weight = if measure == Measure::Mic { frame.rows() } else { 4 };
        let found = run(&job, &[frame.rows(), frame.width(), weight], |control| {
            core::score(&frame, &scales, target, measure, control)
        })?;
        let test = |part: usize| gather(&found, |(finding, _)| spread(finding.test)[part]);
        let mut notes = vec![None];
        let note_number = |(finding, _): &(core::Finding, usize)| {
            let known = notes.iter().position(|&note| note == finding.note);
            1 + known.unwrap_or_else(|| {
                notes.push(finding.note);
                notes.len() - 1
            }) as i32
        };
        Ok(list!(
            score = gather(&found, |(finding, _)| finding.score),
            excess = gather(&found, |(finding, _)| finding.excess),
            statistic = test(0),
            df1 = test(1),
            df2 = test(2),
            log_p = test(3),
            n = gather(&found, |&(_, rows)| rows as i32),
            note = Vec::from_iter(found.iter().map(note_number)),
            notes = gather(&notes, |note| note.map_or("", note_key))
        ))
    })
}

/// The task's target holds the times.
#[extendr]
fn rust_cox(task: Robj, status: Robj, job: Robj) -> Robj {
    reply(|| {
        let Task { frame, scales, target, weights } = Task::of(&task)?;
        let follow_up =
            FollowUp { times: target.values, status: Input::of(&status).slice()?, weights };
        let tests = run(&job, &[frame.rows(), frame.width(), 4], |control| {
            core::cox_tests(&frame, &scales, follow_up, control)
        })?;
        Ok(list!(
            statistic = gather(&tests, |test| test.map_or(f64::NAN, |test| test.statistic)),
            freedom = gather(&tests, |test| test.map_or(0, |test| test.freedom as i32)),
            holds = gather(&tests, |test| test.is_some_and(|test| test.holds))
        ))
    })
}

extendr_module! {
    mod score;
    fn rust_scores;
    fn rust_cox;
}
