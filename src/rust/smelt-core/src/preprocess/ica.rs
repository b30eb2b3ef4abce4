//! Independent components, by the fixed-point method of Hyvärinen (1999).

use ndarray::{s, Array1, Array2, ArrayView2, Axis, ShapeBuilder};
use statrs::distribution::{ContinuousCDF, Normal};

use super::method::{Learner, Method};
use super::pca::{fit_pca, leading_sign, rank, Keep, Pca, PcaSettings, Scaling};
use super::projection;
use crate::linalg::{eigen_by_svd, multiply, zeros};
use crate::math::{exp_m1, tanh};
use crate::pipeline::{Chunk, Source};
use crate::record::{Fields, Value};
use crate::rng::{stream, uniform, Purpose};
use crate::simd::{sum_by, vectorized};
use crate::{Control, Error, Result};

const CHUNK_ROWS: usize = 1024;

pub(super) const METHOD: Method = Method::learning(learner, projection::step);

fn learner<'a>(fields: &dyn Fields<'a>) -> Result<Learner<'a>> {
    let PcaSettings { scaling, keep } = PcaSettings::read(fields)?;
    let contrasts =
        [("exp", Contrast::Exponential), ("logcosh", Contrast::LogCosh(fields.number("alpha")?))];
    let schemes = [("deflation", Scheme::Deflation), ("parallel", Scheme::Parallel)];
    let settings = IcaSettings {
        keep,
        scaling,
        contrast: fields.choice("fun", &contrasts)?,
        scheme: fields.choice("alg.typ", &schemes)?,
        max_iterations: fields.count("maxit")?,
        tolerance: fields.number("tol")?,
        start: fields.is_given("start")?.then(|| fields.slice("start")).transpose()?,
        seed: fields.number("seed")? as u64,
    };
    Ok(Box::new(move |source, control| {
        let Ica { center, whitening, unmixing } = fit_ica(source, &settings, control)?;
        let (whitening, unmixing) = (Value::Matrix(whitening), Value::Matrix(unmixing));
        Ok(Value::Record(vec![
            ("K", whitening),
            ("W", unmixing),
            ("center", Value::Numbers(center)),
        ]))
    }))
}

/// The measure of departure from normality.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Contrast {
    /// ln cosh(a u) / a, for this a.
    LogCosh(f64),
    /// -exp(-u^2 / 2).
    Exponential,
}

/// The order in which components are sought.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Scheme {
    /// All at once.
    Parallel,
    /// One after another.
    Deflation,
}

/// How to fit independent components.
#[derive(Debug, Clone, Copy)]
struct IcaSettings<'a> {
    /// How many principal components are rotated.
    keep: Keep,
    /// Whether columns are scaled before they are whitened.
    scaling: Scaling,
    /// The measure of departure from normality.
    contrast: Contrast,
    /// The order in which components are sought.
    scheme: Scheme,
    /// The most iterations of one search.
    max_iterations: usize,
    /// A search ends when no direction's cosine with the last is further from 1.
    tolerance: f64,
    /// The starting directions, one after another; random without them.
    start: Option<&'a [f64]>,
    /// The seed of a random start.
    seed: u64,
}

/// Independent components. Scores are `(x - center) * whitening * unmixing`, and
/// have unit population variance.
#[derive(Debug)]
struct Ica {
    /// The mean of each column.
    center: Vec<f64>,
    /// Columns by components.
    whitening: Array2<f64>,
    /// An orthogonal matrix.
    unmixing: Array2<f64>,
}

/// Fits the complete rows of `source`. Components come in order of the variance
/// that they explain, and each raises the column that it moves most.
fn fit_ica(source: Source, settings: &IcaSettings, control: &Control) -> Result<Ica> {
    let pca = fit_pca(source, settings.scaling, settings.keep, control)?;
    let count = pca.rotation.ncols().min(rank(&pca.variances));
    if count == 0 || matches!(settings.keep, Keep::Count(wanted) if wanted > count) {
        return Err(Error::LowRank(rank(&pca.variances)));
    }
    let sds = Array1::from_iter(
        pca.variances[..count]
            .iter()
            .map(|variance| (variance * (1.0 - 1.0 / pca.rows as f64)).sqrt()),
    );
    let axes = pca.rotation.slice(s![.., ..count]);
    let whitening = &axes / &sds;
    let search = Search::new(source, &pca, whitening.view(), settings, control)?;
    let start = settings.start.map_or_else(|| random_start(count, settings.seed), <[f64]>::to_vec);
    let start = Array2::from_shape_vec((count, count).f(), start)
        .map_err(|_| Error::internal("the start is not square"))?;
    let found = match settings.scheme {
        Scheme::Parallel => {
            search.converge(start, |directions| orthogonalize(directions, control))?
        }
        Scheme::Deflation => search.deflate(start)?,
    };

    let mixing = multiply((&axes * &sds).view(), found.view());
    let explained = mixing.mapv(|value| value * value).sum_axis(Axis(0));
    let mut order = Vec::from_iter(0..count);
    order.sort_by(|&a, &b| explained[b].total_cmp(&explained[a]));
    let signs =
        Array1::from_iter(order.iter().map(|&component| leading_sign(mixing.column(component))));
    Ok(Ica {
        whitening: whitening / Array1::from(pca.scale).insert_axis(Axis(1)),
        unmixing: found.select(Axis(1), &order) * signs,
        center: pca.center,
    })
}

fn random_start(count: usize, seed: u64) -> Vec<f64> {
    let (mut rng, normal) = (stream(seed, Purpose::Start, 0), Normal::standard());
    (0..count * count).map(|_| normal.inverse_cdf(uniform(&mut rng))).collect()
}

/// The orthogonal matrix nearest to `directions`.
fn orthogonalize(directions: Array2<f64>, control: &Control) -> Result<Array2<f64>> {
    let found = eigen_by_svd(directions.clone(), control)?;
    let shrunk = &found.vectors / &Array1::from(found.values).mapv(f64::sqrt);
    Ok(multiply(multiply(directions.view(), shrunk.view()).view(), found.vectors.t()))
}

struct Search<'a> {
    whitened: Vec<Array2<f64>>,
    rows: usize,
    settings: &'a IcaSettings<'a>,
    control: &'a Control,
}

impl<'a> Search<'a> {
    fn new(
        source: Source,
        pca: &Pca,
        whitening: ArrayView2<f64>,
        settings: &'a IcaSettings<'a>,
        control: &'a Control,
    ) -> Result<Self> {
        let mut whitened = Vec::new();
        let whiten = |mut chunk: Chunk| {
            pca.standardize(chunk.values.view_mut());
            multiply(chunk.values.view(), whitening)
        };
        source.fold(CHUNK_ROWS, whiten, |chunk| whitened.push(chunk), control)?;
        Ok(Self { whitened, rows: pca.rows, settings, control })
    }

    fn deflate(&self, mut directions: Array2<f64>) -> Result<Array2<f64>> {
        for index in 0..directions.ncols() {
            let earlier = directions.slice(s![.., ..index]);
            let found =
                self.converge(directions.slice(s![.., index..=index]).to_owned(), |direction| {
                    let rest = &direction
                        - &multiply(earlier, multiply(earlier.t(), direction.view()).view());
                    let norm = rest.iter().map(|value| value * value).sum::<f64>().sqrt();
                    (norm > 0.0).then(|| rest / norm).ok_or(Error::NoConvergence)
                })?;
            directions.slice_mut(s![.., index..=index]).assign(&found);
        }
        Ok(directions)
    }

    fn converge(
        &self,
        start: Array2<f64>,
        constrain: impl Fn(Array2<f64>) -> Result<Array2<f64>>,
    ) -> Result<Array2<f64>> {
        let mut directions = constrain(start)?;
        for _ in 0..self.settings.max_iterations {
            let next = constrain(self.update(&directions)?)?;
            let cosines = (&next * &directions).sum_axis(Axis(0));
            directions = next;
            if cosines.iter().all(|cosine| (cosine.abs() - 1.0).abs() <= self.settings.tolerance) {
                break;
            }
        }
        Ok(directions)
    }

    /// mean(z g(w'z)) - mean(g'(w'z)) w, for each direction w.
    fn update(&self, directions: &Array2<f64>) -> Result<Array2<f64>> {
        let mut total = zeros(directions.nrows(), directions.ncols());
        let work = |(): &mut (), chunk: &Array2<f64>| {
            let mut scores = multiply(chunk.view(), directions.view());
            let slopes: Array1<f64> = (scores.columns_mut().into_iter())
                .map(|scores| {
                    self.settings
                        .contrast
                        .differentiate(scores.into_slice().expect("products are column-major"))
                })
                .collect();
            Ok(multiply(chunk.t(), scores.view()) - directions * &slopes)
        };
        self.control.fold(&self.whitened, || (), work, |part| total += &part)?;
        Ok(total / self.rows as f64)
    }
}

impl Contrast {
    /// Replaces each score with the first derivative, and returns the sum of the second.
    fn differentiate(self, scores: &mut [f64]) -> f64 {
        vectorized!(match self {
            Self::LogCosh(steepness) => {
                for score in scores.iter_mut() {
                    *score = tanh(steepness * *score);
                }
                steepness * sum_by(scores, |slope| 1.0 - slope * slope)
            }
            Self::Exponential => {
                let second = sum_by(
                    scores,
                    #[inline(always)]
                    |u| (1.0 - u * u) * (exp_m1(-u * u / 2.0) + 1.0),
                );
                for score in scores.iter_mut() {
                    *score *= exp_m1(-*score * *score / 2.0) + 1.0;
                }
                second
            }
        })
    }
}
