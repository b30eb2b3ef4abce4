//! Means and centred cross-products of complete rows.

use ndarray::{Array2, ArrayViewMut2};

use crate::linalg::{lower_gram, zeros};
use crate::simd::{sum_by, vectorized};

/// As in [`Moments`](super::Moments), each mean is an origin plus an offset.
#[derive(Debug)]
pub(crate) struct CoMoments {
    pub(crate) rows: usize,
    origins: Vec<f64>,
    offsets: Vec<f64>,
    /// The lower triangle only.
    pub(crate) products: Array2<f64>,
}

impl CoMoments {
    pub(crate) fn empty(width: usize) -> Self {
        Self {
            rows: 0,
            origins: vec![0.0; width],
            offsets: vec![0.0; width],
            products: zeros(0, 0),
        }
    }

    /// Summarises a column-major block with at least one row, centring it in place.
    pub(crate) fn of(mut block: ArrayViewMut2<f64>) -> Self {
        let (rows, mut origins, mut offsets) = (block.nrows(), Vec::new(), Vec::new());
        for column in block.columns_mut() {
            let values = column.into_slice().expect("blocks are column-major");
            let origin = values[0];
            origins.push(origin);
            offsets.push(vectorized!({
                let offset = sum_by(values, |value| value - origin) / rows as f64;
                values.iter_mut().for_each(|value| *value = (*value - origin) - offset);
                offset
            }));
        }
        Self { rows, origins, offsets, products: lower_gram(block.view()) }
    }

    pub(crate) fn merge(&mut self, other: Self) {
        if self.rows == 0 {
            *self = other;
            return;
        }
        let gap =
            |j: usize| (other.origins[j] - self.origins[j]) + (other.offsets[j] - self.offsets[j]);
        let gaps: Vec<f64> = (0..self.origins.len()).map(gap).collect();
        let share = other.rows as f64 / (self.rows + other.rows) as f64;
        let pairs = self.products.columns_mut().into_iter().zip(other.products.columns());
        for (j, (ours, theirs)) in pairs.enumerate() {
            let (ours, theirs) =
                ours.into_slice().zip(theirs.to_slice()).expect("products are column-major");
            let weight = share * self.rows as f64;
            for ((ours, theirs), gap) in ours[j..].iter_mut().zip(&theirs[j..]).zip(&gaps[j..]) {
                *ours += theirs + gap * gaps[j] * weight;
            }
            self.offsets[j] += gaps[j] * share;
        }
        self.rows += other.rows;
    }

    pub(crate) fn means(&self) -> Vec<f64> {
        self.origins.iter().zip(&self.offsets).map(|(origin, offset)| origin + offset).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use ndarray::{s, ShapeBuilder};

    #[test]
    fn merged_chunks_equal_the_whole() {
        let mut data =
            Array2::from_shape_fn((50, 3).f(), |(i, j)| 1e9 + ((i * i * (j + 2)) % 17) as f64);
        let whole = CoMoments::of(data.clone().view_mut());
        let mut merged = CoMoments::empty(3);
        merged.merge(CoMoments::of(data.slice_mut(s![..1, ..])));
        merged.merge(CoMoments::of(data.slice_mut(s![1.., ..])));
        assert_eq!(merged.means(), whole.means());
        assert!((&merged.products - &whole.products).iter().all(|gap| gap.abs() < 1e-10));
    }
}
