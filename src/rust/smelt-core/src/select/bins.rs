//! Narrow bins of a column, whose means follow a link that turns many times.

use super::partial::ChiSquared;
use crate::simd::vectorized;

/// With fewer rows or bins, these would see no more than a polynomial.
const MIN_ROWS: usize = 150;
const MIN_BINS: usize = 7;

/// There are about as many bins as the root of the rows, up to this.
const MAX_BINS: usize = 200;

/// Bins are merged from cells of fixed width, which takes no sorting.
const CELLS_PER_BIN: usize = 8;

/// Bins with about equally many rows.
pub(super) struct Bins {
    /// Each row's bin.
    pub(super) codes: Vec<u16>,
    sizes: Vec<f64>,
}

impl Bins {
    /// Cuts finite `scores`, whose bulk is that of standard ones, unless too few of them differ.
    pub(super) fn new(scores: &[f64]) -> Option<Self> {
        let (rows, wanted) = (scores.len(), scores.len().isqrt().min(MAX_BINS));
        if rows < MIN_ROWS {
            return None;
        }
        let half = (wanted * CELLS_PER_BIN / 2) as f64;
        // Adding 2^52 rounds to a whole number in the low bits, which vectorises as no cast does.
        let shift = half + 2_f64.powi(52);
        let cell = move |z: f64| (half * z / (1.0 + z.abs()) + shift).to_bits() as u16;
        let mut codes = vec![0; rows];
        vectorized!(codes.iter_mut().zip(scores).for_each(move |(code, &z)| *code = cell(z)));
        let mut counts = vec![0; wanted * CELLS_PER_BIN + 1];
        codes.iter().for_each(|&cell| counts[usize::from(cell)] += 1);
        let (mut sizes, mut below, mut last) = (Vec::new(), 0, None);
        for count in counts.iter_mut().filter(|count| **count > 0) {
            let quantile = Some((below + *count / 2) * wanted / rows);
            if quantile != last {
                sizes.push(0.0);
            }
            let bin = sizes.len() - 1;
            sizes[bin] += *count as f64;
            (below, last) = (below + *count, quantile);
            *count = bin;
        }
        codes.iter_mut().for_each(|code| *code = counts[usize::from(*code)] as u16);
        (sizes.len() >= MIN_BINS).then_some(Self { codes, sizes })
    }

    /// Each bin's sum of the products of `x` and `y`, and of their squares.
    pub(super) fn sums(&self, x: &[f64], y: &[f64]) -> Vec<(f64, f64)> {
        let mut sums = vec![(0.0, 0.0); self.sizes.len()];
        for ((&bin, x), y) in self.codes.iter().zip(x).zip(y) {
            let (sum, squares) = &mut sums[usize::from(bin)];
            (*sum, *squares) = (*sum + x * y, *squares + (x * y) * (x * y));
        }
        sums
    }

    /// Tests whether a centred target `y`, scaled by the `roots` of the weights, differs by bin.
    pub(super) fn test(&self, y: &[f64], roots: &[f64], groups: Option<&[usize]>) -> ChiSquared {
        let sums = self.sums(roots, y);
        let mean_square = sums.iter().map(|sum| sum.1).sum::<f64>() / y.len() as f64;
        let variance = |(sum, size): (&(f64, f64), &f64)| sum.1.max(size * mean_square);
        let mut variances = Vec::from_iter(sums.iter().zip(&self.sizes).map(variance));
        let total = |variances: &[f64]| ChiSquared {
            statistic: sums.iter().zip(variances).map(|(sum, v)| sum.0 * sum.0 / v).sum(),
            freedom: (sums.len() - 1) as f64,
        };
        let plain = total(&variances);
        let Some(groups) = groups.filter(|_| !plain.is_ordinary()) else { return plain };
        let covariances = self.covariances(y, roots, groups);
        for (bin, variance) in variances.iter_mut().enumerate() {
            *variance = variance.max(covariances[bin][bin]);
        }
        // Bins that share groups are correlated, so they count as fewer (Satterthwaite, 1946).
        let squares = covariances.iter().zip(&variances).flat_map(|(row, first)| {
            row.iter().zip(&variances).map(move |(c, second)| c * c / (first * second))
        });
        let scale = (squares.sum::<f64>() / sums.len() as f64).max(1.0);
        let ChiSquared { statistic, freedom } = total(&variances);
        ChiSquared { statistic: statistic / scale, freedom: freedom / scale }
    }

    /// The sandwich estimate for the bins' sums, where the groups are independent.
    fn covariances(&self, y: &[f64], roots: &[f64], groups: &[usize]) -> Vec<Vec<f64>> {
        let cell = |row: usize| (groups[row], usize::from(self.codes[row]), roots[row] * y[row]);
        let mut cells = Vec::from_iter((0..y.len()).map(cell));
        cells.sort_by_key(|&(group, bin, _)| (group, bin));
        let mut covariances = vec![vec![0.0; self.sizes.len()]; self.sizes.len()];
        for group in cells.chunk_by(|a, b| a.0 == b.0) {
            let bins = group.chunk_by(|a, b| a.1 == b.1);
            let sums: Vec<(usize, f64)> =
                bins.map(|bin| (bin[0].1, bin.iter().map(|cell| cell.2).sum())).collect();
            for &(first, a) in &sums {
                sums.iter().for_each(|&(second, b)| covariances[first][second] += a * b);
            }
        }
        covariances
    }
}
