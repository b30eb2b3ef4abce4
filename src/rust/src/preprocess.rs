//! Entry points that learn and apply preprocessing steps.

use extendr_api::prelude::*;
use smelt_core::frame::MISSING;
use smelt_core::pipeline::{Pipeline, Source, Step};
use smelt_core::preprocess::{
    self as core, box_cox, ColumnPlan, Donors, PowerFit, PowerMethod, PowerSettings, RowWeights,
    Skip,
};
use smelt_core::{Control, Frame};

use crate::failure::{reply, Outcome};
use crate::input::Input;
use crate::job::run;
use crate::output::{gather, named, positions, vector_from, vector_of, Columns, Output};
use crate::record::{to_r, Record};

fn step(step: Input<'_>) -> Outcome<Step<'_>> {
    Ok(match step.field("kind")?.text()? {
        "inverse" => core::read_step(&Record(step.field("of")?))?.inverse()?,
        _ => core::read_step(&Record(step))?,
    })
}

pub(crate) fn pipeline<'a>(frame: &'a Frame<'a>, steps: &'a Robj) -> Outcome<Pipeline<'a>> {
    Ok(Pipeline::new(frame, Input::of(steps).each(step)?)?)
}

/// Runs `learn` on some slots of a pipeline.
pub(crate) fn learn_from<T: Send>(
    frame: &Robj,
    steps: &Robj,
    slots: &Robj,
    job: &Robj,
    learn: impl FnOnce(Source, &Control) -> smelt_core::Result<T> + Send,
) -> Outcome<T> {
    let (frame, slots) = (Input::of(frame).frame()?, Input::of(slots).indices()?);
    let pipeline = pipeline(&frame, steps)?;
    run(job, &[frame.rows(), frame.width(), slots.len(), 10], |control| {
        learn(Source { pipeline: &pipeline, slots: &slots }, control)
    })
}

pub(crate) fn power_settings(settings: Input) -> Outcome<PowerSettings> {
    Ok(PowerSettings {
        min_distinct: settings.field("min_distinct")?.count()?,
        fudge: settings.field("fudge")?.number()?,
        exponential_limits: settings.field("limits")?.array()?,
    })
}

pub(crate) fn skip_reason(lambda: std::result::Result<f64, Skip>) -> &'static str {
    match lambda {
        Ok(_) => "",
        Err(Skip::FewValues) => "few_values",
        Err(Skip::NotPositive) => "not_positive",
        Err(Skip::AtLimit) => "at_limit",
        Err(Skip::Collapses) => "collapses",
        Err(Skip::Overflows) => "overflows",
    }
}

fn power_fits(fits: &[PowerFit]) -> List {
    let inputs: Vec<_> = fits.iter().filter_map(|fit| fit.input).collect();
    list!(
        lambda = gather(fits, |fit| fit.lambda.unwrap_or(MISSING)),
        skip = gather(fits, |fit| skip_reason(fit.lambda)),
        n = gather(&inputs, |input| input.count as i32),
        summary = gather(&inputs, |input| input.summary).concat(),
        skewness = gather(&inputs, |input| input.skewness)
    )
}

const POWERS: &[(&str, PowerMethod)] = &[
    ("asinh", PowerMethod::Asinh),
    ("box_cox", PowerMethod::BoxCox),
    ("exponential", PowerMethod::Exponential),
    ("yeo_johnson", PowerMethod::YeoJohnson),
];

#[extendr]
fn rust_fit_columns(frame: Robj, plan: Robj, settings: Robj, job: Robj) -> Robj {
    reply(|| {
        let (frame, settings) = (Input::of(&frame).frame()?, power_settings(Input::of(&settings))?);
        let wanted = |name| Input::of(&plan).field(name)?.slice::<i32>();
        let (median, quartiles) = (wanted("median")?, wanted("quartiles")?);
        let powers = Input::of(&plan).field("powers")?.each(|power| {
            Ok((power.field("kind")?.choice(POWERS)?, power.field("wanted")?.slice::<i32>()?))
        })?;
        let plans = Vec::from_iter((0..frame.width()).map(|column| ColumnPlan {
            powers: powers.iter().filter(|power| power.1[column] != 0).map(|x| x.0).collect(),
            median: median[column] != 0,
            quartiles: quartiles[column] != 0,
        }));
        let weights = Input::of(&plan).field("weights")?.optional(|rows| {
            let field = |name| rows.field(name)?.slice();
            Ok(RowWeights { weights: field("weights")?, copies: field("copies")? })
        })?;
        let fits = run(&job, &[frame.rows(), frame.width()], |control| {
            core::fit_columns(&frame, &plans, weights, &settings, control)
        })?;
        let estimates = powers.iter().map(|&(method, _)| {
            power_fits(&Vec::from_iter(fits.iter().filter_map(|fit| fit.power(method))))
        });
        Ok(list!(
            count = gather(&fits, |fit| fit.moments.count as i32),
            min = gather(&fits, |fit| fit.moments.min),
            max = gather(&fits, |fit| fit.moments.max),
            mean = gather(&fits, |fit| fit.moments.mean()),
            sd = gather(&fits, |fit| fit.moments.sd()),
            median = gather(&fits, |fit| fit.median.unwrap_or(MISSING)),
            lower = gather(&fits, |fit| fit.quartiles.map_or(MISSING, |[lower, _]| lower)),
            upper = gather(&fits, |fit| fit.quartiles.map_or(MISSING, |[_, upper]| upper)),
            powers = estimates.collect::<List>()
        ))
    })
}

#[extendr]
fn rust_fit_box_cox(values: Robj, basis: Robj, settings: Robj, job: Robj) -> Robj {
    reply(|| {
        let (values, basis) = (Input::of(&values).slice()?, Input::of(&basis).frame()?);
        let settings = power_settings(Input::of(&settings))?;
        Ok(power_fits(&[run(&job, &[basis.rows(), basis.width()], |control| {
            box_cox::fit(values, Some(&basis), &settings, control)
        })?]))
    })
}

#[extendr]
fn rust_transform(
    frame: Robj,
    steps: Robj,
    slots: Robj,
    as_matrix: bool,
    dimnames: Robj,
    job: Robj,
) -> Robj {
    reply(|| {
        let (frame, slots) = (Input::of(&frame).frame()?, Input::of(&slots).indices()?);
        let pipeline = pipeline(&frame, &steps)?;
        let mut columns = Columns::new(frame.rows(), slots.len(), as_matrix)?;
        let outputs = slots.iter().copied().zip(columns.slices()).collect();
        run(&job, &[frame.rows(), pipeline.cost_per_row()], |control| {
            pipeline.write(outputs, control)
        })?;
        // SAFETY: the pipeline was given every column, and succeeded.
        named(unsafe { columns.assume_written() }, &dimnames)
    })
}

#[extendr]
fn rust_transform_stored(frame: Robj, steps: Robj, stored: i32, job: Robj) -> Robj {
    reply(|| {
        let frame = Input::of(&frame).frame()?;
        let (pipeline, mut output) = (pipeline(&frame, &steps)?, Output::vector(stored as usize)?);
        let values = output.values();
        run(&job, &[values.len()], |control| pipeline.write_stored(values, control))?;
        Ok(output)
    })
}

#[extendr]
fn rust_find_donors(frame: Robj, step: Robj, job: Robj) -> Robj {
    reply(|| {
        let (frame, donors) =
            (Input::of(&frame).frame()?, Donors::read(&Record(Input::of(&step)))?);
        let cells = run(&job, &[frame.rows(), frame.width(), donors.rows()], |control| {
            donors.missing_cells(&frame, control)
        })?;
        Ok(list!(
            row = positions(&gather(&cells, |cell| cell.row)),
            column = positions(&gather(&cells, |cell| cell.column)),
            values = cells.iter().map(|cell| vector_of(&cell.values)).collect::<Outcome<List>>()?
        ))
    })
}

#[extendr]
fn rust_learn(frame: Robj, steps: Robj, slots: Robj, settings: Robj, job: Robj) -> Robj {
    reply(|| {
        let learner = core::read_learner(&Record(Input::of(&settings)))?;
        to_r(learn_from(&frame, &steps, &slots, &job, learner)?, &job)
    })
}

// For so many `rows`, after `offset` others.
#[extendr]
fn rust_deal_folds(rows: f64, offset: f64, count: f64, seed: f64) -> Robj {
    reply(|| {
        let range = offset as usize..(offset + rows) as usize;
        vector_from(rows as usize, core::deal_folds(range, count as u64, seed as u64))
    })
}

extendr_module! {
    mod preprocess;
    fn rust_fit_columns;
    fn rust_fit_box_cox;
    fn rust_transform;
    fn rust_transform_stored;
    fn rust_find_donors;
    fn rust_learn;
    fn rust_deal_folds;
}
