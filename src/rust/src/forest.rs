//! Entry points that grow forests and run rows through them.

use extendr_api::prelude::*;
use ndarray::{Array2, ArrayView2};
use smelt_core::forest::{
    self as core, Count, Extras, Importance, OutOfBag, Pass, Response, Sampler, Settings,
    SplitRule, Truth,
};
use smelt_core::frame::MISSING_INTEGER;
use smelt_core::summary::checksum;
use smelt_core::tree::{Limits, Tree};
use smelt_core::{Control, Error, Frame};

use crate::failure::{reply, Outcome};
use crate::input::Input;
use crate::job::run;
use crate::output::{gather, matrix_of, raw_list, vector_of, Output};

/// A typical path length, for sizing a job.
const DEPTH: usize = 16;

fn response(response: Input<'_>) -> Outcome<Response<'_>> {
    let rule = if response.field("splitrule")?.text()? == "entropy" {
        SplitRule::Entropy
    } else {
        SplitRule::Gini
    };
    Ok(match response.field("type")?.text()? {
        "regression" => Response::Numbers(response.field("targets")?.slice()?),
        "classification" => Response::Classes {
            labels: response.field("targets")?.slice()?,
            weights: response.field("class_weights")?.slice()?,
            rule,
        },
        _ => Response::Synthetic { rule },
    })
}

fn sampler(sampling: Input) -> Outcome<Sampler> {
    Ok(Sampler::new(
        &sampling.field("stratum")?.indices()?,
        &gather(&sampling.field("sizes")?.numbers()?, |&size| size as usize),
        sampling.field("weights")?.optional(Input::slice)?,
        sampling.field("unit")?.optional(Input::indices)?,
        sampling.field("replace")?.flag()?,
    )?)
}

fn settings(settings: Input, sampler: Sampler) -> Outcome<Settings> {
    let (count, flag) = (|name| settings.field(name)?.count(), |name| settings.field(name)?.flag());
    let first = settings.field("first_tree")?.optional(Input::count)?;
    Ok(Settings {
        trees: first.unwrap_or(0)..first.unwrap_or(0) + count("ntree")?,
        is_part: first.is_some(),
        seed: settings.field("seed")?.number()? as u64,
        sampler,
        limits: Limits {
            columns_tried: count("mtry")?,
            leaf_rows: count("leaf_rows")?,
            leaf_draws: count("leaf_draws")?,
            min_leaf: count("minbucket")?,
            max_leaves: settings.field("maxnodes")?.optional(Input::count)?,
            max_depth: None,
            min_decrease_share: 0.0,
        },
        extras: Extras {
            permutations: count("permutations")?,
            local_importance: flag("localImp")?,
            oob_impurity: flag("oob_impurity")?,
            draw_counts: flag("keep.inbag")?,
        },
    })
}

#[extendr]
fn rust_grow(frame: Robj, response: Robj, sampling: Robj, settings: Robj, job: Robj) -> Robj {
    reply(|| {
        let (frame, response) = (Input::of(&frame).frame()?, self::response(Input::of(&response))?);
        let settings = self::settings(Input::of(&settings), sampler(Input::of(&sampling))?)?;
        let forest =
            run(&job, &[frame.rows(), frame.width(), settings.trees.len(), DEPTH], |control| {
                core::fit(&frame, response, &settings, control)
            })?;
        Ok(list!(
            trees = raw_list(forest.trees, &job)?,
            nodes = gather(&forest.nodes, |&nodes| nodes as i32),
            out_of_bag = vector_of(&forest.out_of_bag)?,
            inbag = vector_of(&forest.draw_counts)?,
            importance = importance(forest.importance)?,
            terms = vector_of(forest.terms.as_flattened())?,
            has_missing = forest.has_missing
        ))
    })
}

fn importance(importance: Importance) -> Outcome<List> {
    Ok(list!(
        impurity = importance.impurity,
        oob_impurity = importance.oob_impurity,
        permutation = importance.permutation,
        permutation_error = importance.permutation_error,
        local = vector_of(&importance.local)?
    ))
}

#[extendr]
fn rust_pool_importance(
    frame: Robj,
    response: Robj,
    sampling: Robj,
    settings: Robj,
    terms: Robj,
) -> Robj {
    reply(|| {
        let (frame, response) = (Input::of(&frame).frame()?, self::response(Input::of(&response))?);
        let settings = self::settings(Input::of(&settings), sampler(Input::of(&sampling))?)?;
        let parts = Input::of(&terms).each(|terms| Ok(terms.slice::<f64>()?.as_chunks().0))?;
        importance(core::pool_importance(&frame, response, &settings, &parts))
    })
}

#[extendr]
fn rust_checksum(frame: Robj, job: Robj) -> Robj {
    reply(|| {
        let frame = Input::of(&frame).frame()?;
        Ok(format!(
            "{:016x}",
            run(&job, &[frame.rows(), frame.width()], |control| checksum(&frame, control))?
        ))
    })
}

/// The parts of a [`Pass`], read from R's list of them.
struct PassInput<'a> {
    trees: Vec<Tree<'a>>,
    frame: Frame<'a>,
    out_of_bag: Option<OutOfBag<'a>>,
}

impl<'a> PassInput<'a> {
    fn of(pass: &'a Robj) -> Outcome<Self> {
        let pass = Input::of(pass);
        let (trees, frame) = (pass.field("trees")?.trees()?, pass.field("frame")?.frame()?);
        if frame.width() == 0 {
            return Err(Error::Damaged.into());
        }
        Ok(Self {
            out_of_bag: out_of_bag(pass.field("out_of_bag")?, frame.rows(), trees.len())?,
            trees,
            frame,
        })
    }

    fn run<T: Send>(
        &self,
        job: &Robj,
        work: impl FnOnce(Pass, &Control) -> smelt_core::Result<T> + Send,
    ) -> Outcome<T> {
        let pass = Pass { trees: &self.trees, frame: &self.frame, out_of_bag: self.out_of_bag };
        run(job, &[self.frame.rows(), self.trees.len() * DEPTH + self.frame.width()], |control| {
            work(pass, control)
        })
    }
}

pub(crate) fn out_of_bag(
    bits: Input<'_>,
    rows: usize,
    trees: usize,
) -> Outcome<Option<OutOfBag<'_>>> {
    bits.given().map(|bits| Ok(OutOfBag::new(bits.slice()?, rows, trees)?)).transpose()
}

fn earlier_part<'a>(earlier: &'a Robj, name: &str) -> Outcome<Input<'a>> {
    let earlier = Input::of(earlier);
    earlier.given().map_or(Ok(earlier), |earlier| earlier.field(name))
}

/// Copies an earlier tally into `output`, or starts it at zero.
fn resume(output: &mut Output<f64>, earlier: Input) -> Outcome<()> {
    match earlier.optional(Input::slice)? {
        Some(values) if values.len() == output.values().len() => {
            output.values().copy_from_slice(values)
        }
        Some(_) => return Err(Error::Damaged.into()),
        None => output.values().fill(0.0),
    }
    Ok(())
}

#[extendr]
fn rust_tally_votes(
    pass: Robj,
    cutoff: Robj,
    truth: Robj,
    winner_only: bool,
    earlier: Robj,
    job: Robj,
) -> Robj {
    reply(|| {
        let (pass, cutoff) = (PassInput::of(&pass)?, Input::of(&cutoff).slice()?);
        let count = match Input::of(&truth).given() {
            Some(labels) => Count::Errors(Truth { labels: labels.slice()?, cutoff }),
            None if winner_only => Count::Winner(cutoff),
            None => Count::Votes,
        };
        let mut output = Output::matrix(pass.frame.rows(), cutoff.len())?;
        resume(&mut output, earlier_part(&earlier, "votes")?)?;
        let votes = output.view();
        let errors =
            pass.run(&job, |pass, control| core::tally_votes(pass, votes, count, control))?;
        let (times, winners) = election(output.view().view(), cutoff)?;
        let counts = |counts: Array2<f64>| {
            if counts.is_empty() {
                Ok(().into())
            } else {
                matrix_of(counts.view())
            }
        };
        Ok(list!(
            votes = output,
            times = times,
            winners = winners,
            wrong = counts(errors.wrong)?,
            judged = counts(errors.judged)?
        ))
    })
}

/// Each row's number of votes, and the position of its winner.
fn election(votes: ArrayView2<f64>, cutoff: &[f64]) -> Outcome<(Robj, Robj)> {
    let (times, winners) = core::elect(votes, cutoff);
    let position = |winner: &Option<u32>| winner.map_or(MISSING_INTEGER, |class| class as i32 + 1);
    Ok((vector_of(&times)?, vector_of(&gather(&winners, position))?))
}

#[extendr]
fn rust_winners(votes: Robj, cutoff: Robj) -> Robj {
    reply(|| Ok(election(Input::of(&votes).matrix()?, Input::of(&cutoff).slice()?)?.1))
}

#[extendr]
fn rust_tally_means(pass: Robj, truth: Robj, earlier: Robj, job: Robj) -> Robj {
    reply(|| {
        let (pass, truth) = (PassInput::of(&pass)?, Input::of(&truth).optional(Input::slice)?);
        let (mut means, mut times) =
            (Output::vector(pass.frame.rows())?, Output::vector(pass.frame.rows())?);
        resume(&mut means, earlier_part(&earlier, "means")?)?;
        resume(&mut times, earlier_part(&earlier, "times")?)?;
        let state = (means.values(), times.values());
        let rmse = pass
            .run(&job, |pass, control| core::tally_means(pass, state.0, state.1, truth, control))?;
        Ok(list!(means = means, times = times, rmse = rmse))
    })
}

#[extendr]
fn rust_leaf_numbers(pass: Robj, job: Robj) -> Robj {
    reply(|| {
        let pass = PassInput::of(&pass)?;
        let mut output = Output::matrix(pass.frame.rows(), pass.trees.len())?;
        let leaves = output.view();
        pass.run(&job, |pass, control| core::leaf_numbers(pass, leaves, control))?;
        Ok(output)
    })
}

#[extendr]
fn rust_leaf_values(pass: Robj, job: Robj) -> Robj {
    reply(|| {
        let pass = PassInput::of(&pass)?;
        let mut output = Output::matrix(pass.frame.rows(), pass.trees.len())?;
        let values = output.view();
        pass.run(&job, |pass, control| core::leaf_values(pass, values, control))?;
        Ok(output)
    })
}

extendr_module! {
    mod forest;
    fn rust_grow;
    fn rust_pool_importance;
    fn rust_checksum;
    fn rust_tally_votes;
    fn rust_winners;
    fn rust_tally_means;
    fn rust_leaf_numbers;
    fn rust_leaf_values;
}
