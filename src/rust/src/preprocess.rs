//! Entry points that learn and apply preprocessing steps.

use extendr_api::prelude::*;
use smelt_core::frame::MISSING;
use smelt_core::preprocess::{
    self as core, box_cox, ColumnPlan, Contrast, IcaSettings, Keep, Pca, Pipeline, PowerFit,
    PowerSettings, Scaling, Scheme, Skip, Source, Term,
};
use smelt_core::{Control, Frame};

use crate::failure::{reply, Outcome};
use crate::input::Input;
use crate::job::run;
use crate::output::{gather, matrix_of, positions, raw_list, vector_of, Columns, Output};
use crate::steps;

pub(crate) fn pipeline<'a>(frame: &'a Frame<'a>, steps: &'a Robj) -> Outcome<Pipeline<'a>> {
    Ok(Pipeline::new(frame, Input::of(steps).each(steps::step)?)?)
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
    run(job, &[frame.rows(), frame.width(), slots.len()], |control| {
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

#[extendr]
fn rust_fit_columns(frame: Robj, plan: Robj, settings: Robj, job: Robj) -> Robj {
    reply(|| {
        let (frame, settings) = (Input::of(&frame).frame()?, power_settings(Input::of(&settings))?);
        let plan = Input::of(&plan).matrix::<i32>()?;
        let plans = plan.rows().into_iter().map(|wanted| ColumnPlan {
            asinh: wanted[0] != 0,
            box_cox: wanted[1] != 0,
            yeo_johnson: wanted[2] != 0,
            exponential: wanted[3] != 0,
            median: wanted[4] != 0,
        });
        let plans: Vec<ColumnPlan> = plans.collect();
        let fits = run(&job, &[frame.rows(), frame.width()], |control| {
            core::fit_columns(&frame, &plans, &settings, control)
        })?;
        let powers = |method: fn(&core::ColumnFit) -> Option<PowerFit>| {
            power_fits(&Vec::from_iter(fits.iter().filter_map(method)))
        };
        Ok(list!(
            count = gather(&fits, |fit| fit.moments.count as i32),
            min = gather(&fits, |fit| fit.moments.min),
            max = gather(&fits, |fit| fit.moments.max),
            mean = gather(&fits, |fit| fit.moments.mean()),
            sd = gather(&fits, |fit| fit.moments.sd()),
            median = gather(&fits, |fit| fit.median.unwrap_or(MISSING)),
            BoxCox = powers(|fit| fit.box_cox),
            YeoJohnson = powers(|fit| fit.yeo_johnson),
            expoTrans = powers(|fit| fit.exponential)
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
fn rust_transform(frame: Robj, steps: Robj, slots: Robj, as_matrix: bool, job: Robj) -> Robj {
    reply(|| {
        let (frame, slots) = (Input::of(&frame).frame()?, Input::of(&slots).indices()?);
        let pipeline = pipeline(&frame, &steps)?;
        let mut columns = Columns::new(frame.rows(), slots.len(), as_matrix)?;
        let outputs = slots.iter().copied().zip(columns.slices()).collect();
        run(&job, &[frame.rows(), pipeline.cost_per_row()], |control| {
            pipeline.write(outputs, control)
        })?;
        Ok(columns)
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
fn rust_find_gaps(frame: Robj, step: Robj, job: Robj) -> Robj {
    reply(|| {
        let (frame, donors) = (Input::of(&frame).frame()?, steps::donors(Input::of(&step))?);
        let gaps = run(&job, &[frame.rows(), frame.width(), donors.rows()], |control| {
            donors.gaps(&frame, control)
        })?;
        Ok(list!(
            row = positions(&gather(&gaps, |gap| gap.row)),
            column = positions(&gather(&gaps, |gap| gap.column)),
            values = gaps.iter().map(|gap| vector_of(&gap.values)).collect::<Outcome<List>>()?
        ))
    })
}

#[extendr]
fn rust_fit_bagging(frame: Robj, targets: Robj, seed: f64, job: Robj) -> Robj {
    reply(|| {
        let (frame, targets) = (Input::of(&frame).frame()?, Input::of(&targets).indices()?);
        let models = run(&job, &[frame.rows(), frame.width(), targets.len(), 10], |control| {
            core::fit_bagging(&frame, &targets, seed as u64, control)
        })?;
        models.into_iter().map(|trees| raw_list(trees, &job)).collect::<Outcome<List>>()
    })
}

pub(crate) fn keep(settings: Input) -> Outcome<Keep> {
    Ok(match settings.field("rule")?.text()? {
        "count" => Keep::Count(settings.field("amount")?.count()?),
        "share" => Keep::Share(settings.field("amount")?.number()?),
        _ => Keep::Kaiser,
    })
}

pub(crate) fn scaling(settings: Input) -> Outcome<Scaling> {
    Ok(if settings.field("standardize")?.flag()? { Scaling::Standard } else { Scaling::Raw })
}

#[extendr]
fn rust_fit_pca(frame: Robj, steps: Robj, slots: Robj, settings: Robj, job: Robj) -> Robj {
    reply(|| {
        let (scaling, keep) = (scaling(Input::of(&settings))?, keep(Input::of(&settings))?);
        let pca = learn_from(&frame, &steps, &slots, &job, |source, control| {
            core::fit_pca(source, scaling, keep, control)
        })?;
        components(pca, &[])
    })
}

pub(crate) fn components(pca: Pca, tied: &[usize]) -> Outcome<List> {
    Ok(list!(
        center = pca.center,
        scale = pca.scale,
        variances = pca.variances,
        rotation = matrix_of(pca.rotation.view())?,
        tied = positions(tied)
    ))
}

#[extendr]
fn rust_fit_ica(frame: Robj, steps: Robj, slots: Robj, settings: Robj, job: Robj) -> Robj {
    reply(|| {
        let settings = Input::of(&settings);
        let settings = IcaSettings {
            keep: keep(settings)?,
            scaling: scaling(settings)?,
            contrast: match settings.field("fun")?.text()? {
                "exp" => Contrast::Exponential,
                _ => Contrast::LogCosh(settings.field("alpha")?.number()?),
            },
            scheme: if settings.field("alg.typ")?.text()? == "deflation" {
                Scheme::Deflation
            } else {
                Scheme::Parallel
            },
            max_iterations: settings.field("maxit")?.count()?,
            tolerance: settings.field("tol")?.number()?,
            start: settings.field("start")?.given().map(Input::slice).transpose()?,
            seed: settings.field("seed")?.number()? as u64,
        };
        let ica = learn_from(&frame, &steps, &slots, &job, |source, control| {
            core::fit_ica(source, &settings, control)
        })?;
        Ok(list!(
            K = matrix_of(ica.whitening.view())?,
            W = matrix_of(ica.unmixing.view())?,
            center = ica.center
        ))
    })
}

#[extendr]
fn rust_fit_lda(
    frame: Robj,
    steps: Robj,
    slots: Robj,
    labels: Robj,
    classes: i32,
    job: Robj,
) -> Robj {
    reply(|| {
        let labels = Input::of(&labels).slice()?;
        let lda = learn_from(&frame, &steps, &slots, &job, |source, control| {
            core::fit_lda(source, labels, classes as usize, control)
        })?;
        Ok(list!(
            center = lda.center,
            scaling = matrix_of(lda.scaling.view())?,
            shares = lda.shares
        ))
    })
}

#[extendr]
fn rust_design(terms: Robj, rows: i32, as_matrix: bool, job: Robj) -> Robj {
    reply(|| {
        let (terms, rows) = (Input::of(&terms).each(steps::term)?, rows as usize);
        let width = terms.iter().map(Term::width).sum();
        let mut columns = Columns::new(rows, width, as_matrix)?;
        let mut slices = columns.slices().into_iter();
        let tasks: Vec<(&Term, Vec<&mut [f64]>)> =
            terms.iter().map(|term| (term, slices.by_ref().take(term.width()).collect())).collect();
        run(&job, &[rows, width], |control| {
            control.map(tasks, |(term, mut columns)| term.write(rows, &mut columns, control))
        })?;
        Ok(columns)
    })
}

#[extendr]
fn rust_sparse_design(terms: Robj, rows: i32, job: Robj) -> Robj {
    reply(|| {
        let (terms, rows) = (Input::of(&terms).each(steps::term)?, rows as usize);
        let parts = run(&job, &[rows, terms.len()], |control| {
            control.map(&terms, |term| term.to_sparse(rows, control))
        })?;
        Ok(list!(
            counts = Vec::from_iter(
                parts.iter().flat_map(|part| gather(&part.counts, |&count| count as i32))
            ),
            rows = vector_of(&Vec::from_iter(
                parts.iter().flat_map(|part| part.rows.iter().copied())
            ))?,
            values = vector_of(&Vec::from_iter(
                parts.iter().flat_map(|part| part.values.iter().copied())
            ))?
        ))
    })
}

extendr_module! {
    mod preprocess;
    fn rust_fit_columns;
    fn rust_fit_box_cox;
    fn rust_transform;
    fn rust_transform_stored;
    fn rust_find_gaps;
    fn rust_fit_bagging;
    fn rust_fit_pca;
    fn rust_fit_ica;
    fn rust_fit_lda;
    fn rust_design;
    fn rust_sparse_design;
}
