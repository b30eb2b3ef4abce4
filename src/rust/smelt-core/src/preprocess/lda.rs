//! Linear discriminants.

use ndarray::{s, Array1, Array2, Axis};

use super::method::{Learner, Method};
use super::pca::{leading_sign, rank};
use super::projection;
use crate::linalg::{eigen, eigen_by_svd, ensure_products, lower_gram, multiply, zeros};
use crate::pipeline::{Chunk, Source};
use crate::record::{Fields, Value};
use crate::{Control, Error, Result};

pub(super) const METHOD: Method = Method::learning(learner, projection::step);

fn learner<'a>(settings: &dyn Fields<'a>) -> Result<Learner<'a>> {
    let (labels, classes) = (settings.slice("labels")?, settings.count("count")?);
    Ok(Box::new(move |source, control| {
        let Lda { center, scaling, shares } = fit_lda(source, labels, classes, control)?;
        let (center, shares) = (Value::Numbers(center), Value::Numbers(shares));
        Ok(Value::Record(vec![
            ("center", center),
            ("scaling", Value::Matrix(scaling)),
            ("shares", shares),
        ]))
    }))
}

/// A sum of squares below this share of the column's total is only rounding.
const NOISE: f64 = 1e-24;

/// Discriminants of the complete rows. Scores are `(x - center) * scaling`, and
/// have unit pooled variance within classes.
#[derive(Debug)]
struct Lda {
    /// The mean of each column.
    center: Vec<f64>,
    /// Columns by discriminants, of which there are fewer than classes.
    scaling: Array2<f64>,
    /// Each discriminant's share of the variance between classes.
    shares: Vec<f64>,
}

/// Fits `source` to zero-based `labels` below `classes`.
fn fit_lda(source: Source, labels: &[f64], classes: usize, control: &Control) -> Result<Lda> {
    let (sizes, means) = class_means(source, labels, classes, control)?;
    let (rows, present) = (sizes.sum(), sizes.iter().filter(|&&size| size > 0.0).count());
    if rows <= present as f64 {
        return Err(Error::TooFewRows);
    }
    let center = sizes.dot(&means) / rows;
    let between = (&means - &center) * sizes.mapv(f64::sqrt).insert_axis(Axis(1));

    ensure_products(source.width(), control)?;
    let mut within = zeros(source.width(), source.width());
    let scatter = |mut chunk: Chunk| {
        for ((kept, column), value) in chunk.values.indexed_iter_mut() {
            *value -= means[[labels[chunk.rows[kept]] as usize, column]];
        }
        lower_gram(chunk.values.view())
    };
    source.fold(source.chunk_rows(), scatter, |part| within += &part, control)?;

    let mut per_norm = Array1::zeros(source.width());
    for (column, &squares) in within.diag().iter().enumerate() {
        let spread = between.column(column).mapv(|value| value * value).sum();
        let noise = NOISE * (spread + rows * center[column].powi(2));
        if squares > noise {
            per_norm[column] = squares.sqrt().recip();
        } else if spread > noise {
            return Err(Error::ConstantWithinClasses(column));
        }
    }
    let per_norm_by_row = per_norm.clone().insert_axis(Axis(1));
    let pooled = eigen(within * &per_norm * &per_norm_by_row, control)?;
    // Directions without variance within classes are left out, as collinear columns require.
    let span = rank(&pooled.values);
    let sds = Array1::from_iter(
        pooled.values[..span].iter().map(|value| (value / (rows - present as f64)).sqrt()),
    );
    let whitening = &pooled.vectors.slice(s![.., ..span]) / &sds * &per_norm_by_row;
    if span == 0 || present < 2 {
        return Err(Error::LowRank(0));
    }

    let separation = eigen_by_svd(multiply(between.view(), whitening.view()), control)?;
    let count = rank(&separation.values).clamp(1, present - 1);
    let mut scaling = multiply(whitening.view(), separation.vectors.slice(s![.., ..count]));
    for mut discriminant in scaling.columns_mut() {
        discriminant *= leading_sign(discriminant.view());
    }
    let total: f64 = separation.values[..count].iter().sum();
    Ok(Lda {
        center: center.to_vec(),
        scaling,
        shares: separation.values[..count].iter().map(|value| value / total).collect(),
    })
}

fn class_means(
    source: Source,
    labels: &[f64],
    classes: usize,
    control: &Control,
) -> Result<(Array1<f64>, Array2<f64>)> {
    let empty = || (Array1::<f64>::zeros(classes), zeros(classes, source.width()));
    let (mut sizes, mut sums) = empty();
    let summarise = |chunk: Chunk| {
        let (mut sizes, mut sums) = empty();
        for (values, &row) in chunk.values.rows().into_iter().zip(chunk.rows) {
            sizes[labels[row] as usize] += 1.0;
            sums.row_mut(labels[row] as usize).scaled_add(1.0, &values);
        }
        (sizes, sums)
    };
    let merge = |part: (Array1<f64>, Array2<f64>)| {
        sizes += &part.0;
        sums += &part.1;
    };
    source.fold(source.chunk_rows(), summarise, merge, control)?;
    let means = sums / sizes.mapv(|size| size.max(1.0)).insert_axis(Axis(1));
    Ok((sizes, means))
}
