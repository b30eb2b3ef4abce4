//! Principal components.

use ndarray::{s, Array2, ArrayView1, ArrayViewMut1, ArrayViewMut2, Axis};

use super::method::{Learner, Method};
use super::projection;
use crate::control::ranges;
use crate::linalg::{
    eigen, eigen_by_svd, ensure_products, lower_gram, multiply, multiply_into, zeros, Eigen,
};
use crate::pipeline::Transform;
use crate::pipeline::{Chunk, Source};
use crate::record::{Fields, Value};
use crate::summary::Moments;
use crate::{memory, Control, Error, Result};

/// An eigenvalue below this share of the first is null: it is only rounding.
const NULL: f64 = 1e-12;

/// Cross-products give a component to 1e-10 while its eigenvalue exceeds this
/// share of the first. Smaller ones need the slower singular value decomposition.
const ACCURATE: f64 = 1e-6;

/// Columns of a wide table that one task takes.
const WIDE_PART: usize = 640;

pub(super) const METHOD: Method = Method::learning(learner, projection::step);

fn learner<'a>(settings: &dyn Fields<'a>) -> Result<Learner<'a>> {
    let PcaSettings { scaling, keep } = PcaSettings::read(settings)?;
    Ok(Box::new(move |source, control| Ok(fit_pca(source, scaling, keep, control)?.record(&[]))))
}

/// How to find principal components.
#[derive(Debug, Clone, Copy)]
pub struct PcaSettings {
    /// Whether columns are scaled first.
    pub scaling: Scaling,
    /// How many components to keep.
    pub keep: Keep,
}

impl PcaSettings {
    /// Reads the fields `standardize`, `rule` and `amount`.
    pub fn read(fields: &dyn Fields) -> Result<Self> {
        let amount = fields.number("amount")?;
        let rules = [
            ("count", Keep::Count(amount as usize)),
            ("share", Keep::Share(amount)),
            ("kaiser", Keep::Kaiser),
        ];
        let scaling =
            if fields.number("standardize")? != 0.0 { Scaling::Standard } else { Scaling::Raw };
        Ok(Self { scaling, keep: fields.choice("rule", &rules)? })
    }
}

/// How many components to keep.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Keep {
    /// This many, or all there are.
    Count(usize),
    /// The fewest that hold this share of the variance, but at least two.
    Share(f64),
    /// Those above the mean of the non-null eigenvalues, but at least one.
    Kaiser,
}

impl Keep {
    fn count(self, values: &[f64]) -> usize {
        let real = &values[..rank(values)];
        let total: f64 = real.iter().sum();
        let wanted = match self {
            Self::Count(count) => count,
            Self::Kaiser => real
                .iter()
                .filter(|&&value| value > total / real.len() as f64 * (1.0 + NULL))
                .count(),
            Self::Share(share) => {
                let held = real.iter().scan(0.0, |held, value| {
                    *held += value;
                    Some(*held)
                });
                (held.filter(|&held| held < share * total).count() + 1).max(2)
            }
        };
        wanted.clamp(1, values.len())
    }
}

/// The number of descending eigenvalues that are not null.
pub(super) fn rank(values: &[f64]) -> usize {
    values.iter().filter(|&&value| value > NULL * values[0]).count()
}

/// Whether columns are scaled before they are decomposed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scaling {
    /// To unit variance: the components of the correlation matrix.
    Standard,
    /// Not at all: the components of the covariance matrix.
    Raw,
}

/// Components of the complete rows. Scores are `(x - center) / scale * rotation`.
#[derive(Debug)]
pub struct Pca {
    /// The number of complete rows.
    pub rows: usize,
    /// The mean of each column.
    pub center: Vec<f64>,
    /// The divisor of each column; 1 for a constant.
    pub scale: Vec<f64>,
    /// The variance of every component, kept or not.
    pub variances: Vec<f64>,
    /// Columns by kept components.
    pub rotation: Array2<f64>,
}

impl Pca {
    pub(super) fn new(
        rows: usize,
        center: Vec<f64>,
        sds: impl Iterator<Item = f64>,
        scaling: Scaling,
    ) -> Self {
        let scale =
            sds.map(|sd| if scaling == Scaling::Standard && sd > 0.0 { sd } else { 1.0 }).collect();
        Self { rows, center, scale, variances: Vec::new(), rotation: zeros(0, 0) }
    }

    /// Keeps some components, each with its largest loading positive. Returns those in which
    /// two of opposite sign tie for that, as they do for any two columns.
    pub(super) fn keep(&mut self, mut found: Eigen, keep: Keep) -> Vec<usize> {
        found.values.truncate(self.rows);
        self.rotation = found.vectors.slice(s![.., ..keep.count(&found.values)]).to_owned();
        self.variances =
            found.values.iter().map(|value| value.max(0.0) / (self.rows - 1) as f64).collect();
        for mut loadings in self.rotation.columns_mut() {
            loadings *= leading_sign(loadings.view());
        }
        let is_tied = |&component: &usize| {
            leading_signs(self.rotation.column(component)).any(|sign| sign < 0.0)
        };
        (0..self.rotation.ncols().min(rank(&self.variances))).filter(is_tied).collect()
    }

    /// The fit for the caller, with the one-based components whose signs are still `tied`.
    pub fn record(self, tied: &[usize]) -> Value {
        Value::Record(vec![
            ("center", Value::Numbers(self.center)),
            ("scale", Value::Numbers(self.scale)),
            ("variances", Value::Numbers(self.variances)),
            ("rotation", Value::Matrix(self.rotation)),
            ("tied", Value::Numbers(tied.iter().map(|&index| index as f64 + 1.0).collect())),
        ])
    }

    /// Makes the scores of the `tied` components skew right, given the sums of their cubes, so
    /// that the order of the columns does not decide.
    pub fn skew_right(&mut self, tied: &[usize], cubes: &[f64]) {
        for (&component, cubes) in tied.iter().zip(cubes) {
            if cubes / self.rows as f64 / self.variances[component].powf(1.5) < -1e-8 {
                self.rotation.column_mut(component).mapv_inplace(|loading| -loading);
            }
        }
    }

    pub(super) fn standardize(&self, mut block: ArrayViewMut2<f64>) {
        for (index, column) in block.columns_mut().into_iter().enumerate() {
            self.standardize_column(index, column);
        }
    }

    fn standardize_column(&self, index: usize, column: ArrayViewMut1<f64>) {
        Transform::Standardize { center: self.center[index], scale: self.scale[index] }
            .apply(column.into_slice().expect("blocks are column-major"));
    }
}

/// Fits the components of the complete rows of `source`.
pub(super) fn fit_pca(
    source: Source,
    scaling: Scaling,
    keep: Keep,
    control: &Control,
) -> Result<Pca> {
    let is_wide = source.width() > source.pipeline.frame.rows();
    let (mut pca, found) = if is_wide {
        decompose_wide(source, scaling, keep, control)?
    } else {
        decompose_tall(source, scaling, keep, control)?
    };
    let tied = pca.keep(found, keep);
    if !tied.is_empty() {
        let cubes = score_cubes(&pca, &tied, source, control)?;
        pca.skew_right(&tied, &cubes);
    }
    Ok(pca)
}

fn is_accurate(values: &[f64], keep: Keep) -> bool {
    values[keep.count(values) - 1] > ACCURATE * values[0]
}

fn decompose_tall(
    source: Source,
    scaling: Scaling,
    keep: Keep,
    control: &Control,
) -> Result<(Pca, Eigen)> {
    let moments = source.comoments(control)?;
    let (rows, center, mut products) = (moments.rows, moments.means(), moments.products);
    let pca = Pca::new(
        rows,
        center,
        products.diag().iter().map(|squares| (squares / (rows - 1) as f64).sqrt()),
        scaling,
    );
    for ((row, column), product) in products.indexed_iter_mut() {
        *product /= pca.scale[row] * pca.scale[column];
    }
    let mut found = eigen(products, control)?;
    if !is_accurate(&found.values, keep) {
        found = eigen_by_svd(source.triangle(|block| pca.standardize(block), control)?.0, control)?;
    }
    Ok((pca, found))
}

/// With more columns than rows, the cross-products of the rows are the smaller matrix.
fn decompose_wide(
    source: Source,
    scaling: Scaling,
    keep: Keep,
    control: &Control,
) -> Result<(Pca, Eigen)> {
    let mut data = source.collect(control)?;
    let rows = data.nrows();
    if rows < 2 {
        return Err(Error::TooFewRows);
    }
    let moments = control.map(data.axis_iter(Axis(1)), |column| {
        Ok(Moments::of(column.to_slice().expect("column-major")))
    })?;
    let pca = Pca::new(
        rows,
        moments.iter().map(Moments::mean).collect(),
        moments.iter().map(Moments::sd),
        scaling,
    );
    control.map(data.axis_iter_mut(Axis(1)).enumerate(), |(index, column)| {
        pca.standardize_column(index, column);
        Ok(())
    })?;

    ensure_products(rows, control)?;
    let mut products = zeros(rows, rows);
    let gram = |(): &mut (), columns| Ok(lower_gram(data.slice(s![.., columns]).t()));
    control.fold(ranges(data.ncols(), WIDE_PART), || (), gram, |part| products += &part)?;
    let Eigen { values, vectors } = eigen(products, control)?;
    if !is_accurate(&values, keep) {
        return Ok((pca, eigen_by_svd(data, control)?));
    }
    let kept = vectors.slice(s![.., ..keep.count(&values)]);
    let mut vectors = memory::matrix(data.ncols(), kept.ncols())?;
    let parts = data
        .axis_chunks_iter(Axis(1), WIDE_PART)
        .zip(vectors.axis_chunks_iter_mut(Axis(0), WIDE_PART));
    control.map(parts, |(columns, out)| {
        multiply_into(out, columns.t(), kept);
        Ok(())
    })?;
    for (mut vector, value) in vectors.columns_mut().into_iter().zip(&values) {
        vector /= value.sqrt();
    }
    Ok((pca, Eigen { values, vectors }))
}

/// The signs of the loadings that are largest in size, up to rounding, in order.
fn leading_signs(loadings: ArrayView1<'_, f64>) -> impl Iterator<Item = f64> + '_ {
    let largest = loadings.fold(0.0_f64, |largest, value| largest.max(value.abs()));
    loadings
        .into_iter()
        .filter(move |value| value.abs() >= largest * (1.0 - 1e-8))
        .map(|value| value.signum())
}

/// The sign that makes the largest loading positive; the first of equals.
pub(super) fn leading_sign(loadings: ArrayView1<f64>) -> f64 {
    leading_signs(loadings).next().unwrap_or(1.0)
}

fn score_cubes(
    pca: &Pca,
    components: &[usize],
    source: Source,
    control: &Control,
) -> Result<Vec<f64>> {
    let loadings = pca.rotation.select(Axis(1), components);
    let cubed = |mut chunk: Chunk| {
        pca.standardize(chunk.values.view_mut());
        multiply(chunk.values.view(), loadings.view()).mapv(|score| score.powi(3)).sum_axis(Axis(0))
    };
    let mut cubes = ndarray::Array1::zeros(components.len());
    source.fold(source.chunk_rows(), cubed, |part| cubes += &part, control)?;
    Ok(cubes.to_vec())
}
