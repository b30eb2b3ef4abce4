//! Entry points that weigh columns against each other.

use extendr_api::prelude::*;
use smelt_core::linear::{self, Contrasts, Design, Shrinkage};
use smelt_core::score::Roles;
use smelt_core::select::{self as core, Boosting, Link, Objective, Pick, Question};
use smelt_core::{Control, Frame};

use crate::failure::{reply, Outcome};
use crate::input::Input;
use crate::job::run;
use crate::output::{gather, matrix_of, positions};
use crate::score::Task;

/// A typical number of passes over the data in an iterative fit, for sizing a job.
const PASSES: usize = 100;

fn picks(picks: &[Pick]) -> List {
    list!(column = gather(picks, |pick| pick.0 as i32 + 1), value = gather(picks, |pick| pick.1))
}

fn design(frame: &Frame, coding: Contrasts, control: &Control) -> smelt_core::Result<Design> {
    Design::new(frame, frame.rows(), None, coding, control)
}

/// The design of a linear model of a task's target.
fn model_design(task: &Task, control: &Control) -> smelt_core::Result<Design> {
    Design::new(&task.frame, task.target.values.len(), task.weights, Contrasts::EveryLevel, control)
}

/// The frame's column behind each of a design's, and its level or 0.
fn sources(sources: &[(usize, Option<usize>)]) -> List {
    list!(
        column = gather(sources, |source| source.0 as i32 + 1),
        level = gather(sources, |source| source.1.unwrap_or(0) as i32)
    )
}

fn redundant(found: &[core::Redundant]) -> List {
    list!(
        column = gather(found, |dropped| dropped.column as i32 + 1),
        partner = gather(found, |dropped| dropped.partner as i32 + 1),
        correlation = gather(found, |dropped| dropped.correlation)
    )
}

#[extendr]
fn rust_redundant(frame: Robj, cutoff: f64, job: Robj) -> Robj {
    reply(|| {
        let frame = Input::of(&frame).frame()?;
        Ok(redundant(&run(&job, &[frame.rows(), frame.width(), frame.width()], |control| {
            core::drop_redundant(&frame, cutoff, control)
        })?))
    })
}

#[extendr]
fn rust_redundant_known(sizes: Robj, cutoff: f64, job: Robj) -> Robj {
    reply(|| {
        let sizes = Input::of(&sizes).matrix()?;
        Ok(redundant(&run(&job, &[sizes.len()], |control| {
            core::drop_redundant_known(sizes, cutoff, control)
        })?))
    })
}

#[extendr]
fn rust_inflation(frame: Robj, job: Robj) -> Robj {
    reply(|| {
        let frame = Input::of(&frame).frame()?;
        run(&job, &[frame.rows(), frame.width(), frame.width(), PASSES], |control| {
            core::inflation_factors(&design(&frame, Contrasts::Reference, control)?, control)
        })
    })
}

#[extendr]
fn rust_inflated(frame: Robj, limit: f64, job: Robj) -> Robj {
    reply(|| {
        let frame = Input::of(&frame).frame()?;
        Ok(picks(&run(&job, &[frame.rows(), frame.width(), frame.width(), PASSES], |control| {
            core::drop_inflated(&design(&frame, Contrasts::Reference, control)?, limit, control)
        })?))
    })
}

#[extendr]
fn rust_forward(task: Robj, method: Robj, count: i32, bins: i32, job: Robj) -> Robj {
    reply(|| {
        let (Task { frame, scales, target, .. }, count) = (Task::of(&task)?, count as usize);
        let objective = Input::of(&method).choice(&[
            ("mrmr", Some(Objective::Mrmr)),
            ("jmi", Some(Objective::Jmi)),
            ("fisher_subset", None),
        ])?;
        let added = run(&job, &[frame.rows(), frame.width(), PASSES], |control| {
            let Some(objective) = objective else {
                let design = design(&frame, Contrasts::EveryLevel, control)?;
                return core::forward_fisher(&design, target, count, control);
            };
            let sizes = (bins as usize, count);
            core::forward_information(&frame, &scales, target, objective, sizes, control)
        })?;
        Ok(list!(
            column = gather(&added, |step| step.column as i32 + 1),
            value = gather(&added, |step| step.value),
            excess = gather(&added, |step| step.excess)
        ))
    })
}

#[extendr]
fn rust_partial_tests(frame: Robj, settings: Robj, job: Robj) -> Robj {
    reply(|| {
        let (frame, settings) = (Input::of(&frame).frame()?, Input::of(&settings));
        let given = settings.field("given")?.frame()?;
        let targets = settings.field("targets")?.slice::<f64>()?;
        let targets = Vec::from_iter(targets.chunks_exact(frame.rows().max(1)));
        let links = [("straight", Link::Straight), ("curved", Link::Curved)];
        let question = Question {
            given: &given,
            targets: &targets,
            link: settings.field("link")?.choice(&links)?,
            is_partial: settings.field("is_partial")?.flag()?,
        };
        let groups = settings.field("groups")?.optional(Input::indices)?;
        let weights = settings.field("weights")?.optional(Input::slice)?;
        let roles = Roles { weights, groups: groups.as_deref() };
        let size = [frame.rows(), frame.width() + given.width(), given.width() + 10];
        let tests =
            run(&job, &size, |control| core::partial_tests(&frame, question, roles, control))?;
        let of_link = |link: usize| {
            list!(
                statistic = gather(&tests, |tests| tests[link].statistic),
                freedom = gather(&tests, |tests| tests[link].freedom)
            )
        };
        Ok(list!(straight = of_link(0), curved = of_link(1), binned = of_link(2)))
    })
}

#[extendr]
fn rust_straight_terms(frame: Robj, job: Robj) -> Robj {
    reply(|| {
        let frame = Input::of(&frame).frame()?;
        let (values, owners) = run(&job, &[frame.rows(), frame.width()], |control| {
            core::straight_terms(&frame, control)
        })?;
        Ok(list!(values = matrix_of(values.view())?, owners = positions(&owners)))
    })
}

#[extendr]
fn rust_ridge(task: Robj, lambda: f64, job: Robj) -> Robj {
    reply(|| {
        let task = Task::of(&task)?;
        let (fit, terms) =
            run(&job, &[task.frame.rows(), task.frame.width(), PASSES], |control| {
                let design = model_design(&task, control)?;
                Ok((linear::ridge(&design, task.target, lambda, control)?, design.sources))
            })?;
        Ok(list!(
            coefficients = matrix_of(fit.coefficients.view())?,
            scores = matrix_of(fit.scores.view())?,
            terms = sources(&terms)
        ))
    })
}

#[extendr]
fn rust_lasso(task: Robj, settings: Robj, job: Robj) -> Robj {
    reply(|| {
        let (task, settings) = (Task::of(&task)?, Input::of(&settings));
        let number = |name| settings.field(name)?.given().map(Input::number).transpose();
        let folds = settings.field("folds")?.given().map(Input::indices).transpose()?;
        let shrinkage = match (number("lambda")?, &folds) {
            (Some(lambda), _) => Shrinkage::Given(lambda),
            (None, Some(folds)) => Shrinkage::Validated(folds),
            (None, None) => Shrinkage::Keeping(settings.field("count")?.count()?),
        };
        let delta = number("delta")?;
        let (fit, terms) =
            run(&job, &[task.frame.rows(), task.frame.width(), PASSES], |control| {
                let (design, target) = (model_design(&task, control)?, task.target);
                let fit = match delta {
                    Some(delta) => {
                        linear::shared_lasso(&design, target, shrinkage, delta, control)?
                    }
                    None => linear::lasso(&design, target, shrinkage, control)?,
                };
                Ok((fit, design.sources))
            })?;
        let coefficients = matrix_of((fit.coefficients * fit.unit).view())?;
        Ok(list!(coefficients = coefficients, lambda = fit.lambda, terms = sources(&terms)))
    })
}

#[extendr]
fn rust_lasso_losses(task: Robj, folds: Robj, tested: Robj, job: Robj) -> Robj {
    reply(|| {
        let (task, folds) = (Task::of(&task)?, Input::of(&folds).indices()?);
        let tested = Input::of(&tested).count()?;
        let path = run(&job, &[task.frame.rows(), task.frame.width(), PASSES], |control| {
            let design = model_design(&task, control)?;
            linear::lasso_losses(&design, task.target, &folds, tested, control)
        })?;
        Ok(list!(lambda = gather(&path, |step| step.0), loss = gather(&path, |step| step.1)))
    })
}

#[extendr]
fn rust_lasso_scores(task: Robj, lambda: f64, job: Robj) -> Robj {
    reply(|| {
        let task = Task::of(&task)?;
        let scores = run(&job, &[task.frame.rows(), task.frame.width(), PASSES], |control| {
            linear::lasso_scores(&model_design(&task, control)?, task.target, lambda, control)
        })?;
        matrix_of(scores.view())
    })
}

fn boosting<'a>(settings: Input, groups: &'a [usize]) -> Outcome<Boosting<'a>> {
    Ok(Boosting {
        rounds: settings.field("rounds")?.count()?,
        depth: settings.field("depth")?.count()?,
        rate: settings.field("rate")?.number()?,
        seed: settings.field("seed")?.number()? as u64,
        groups,
    })
}

#[extendr]
fn rust_boosting(task: Robj, settings: Robj, job: Robj) -> Robj {
    reply(|| {
        let (Task { frame, target, .. }, settings) = (Task::of(&task)?, Input::of(&settings));
        let groups = settings.field("groups")?.indices()?;
        let boosting = boosting(settings, &groups)?;
        let work = [frame.rows(), frame.width(), boosting.rounds, boosting.depth];
        let gains = run(&job, &work, |control| {
            core::boosting_importance(&frame, target, boosting, control)
        })?;
        Ok(list!(shares = gains.shares, out_of_bag = gains.out_of_bag))
    })
}

extendr_module! {
    mod select;
    fn rust_redundant;
    fn rust_redundant_known;
    fn rust_inflation;
    fn rust_inflated;
    fn rust_forward;
    fn rust_partial_tests;
    fn rust_straight_terms;
    fn rust_ridge;
    fn rust_lasso;
    fn rust_lasso_losses;
    fn rust_lasso_scores;
    fn rust_boosting;
}
