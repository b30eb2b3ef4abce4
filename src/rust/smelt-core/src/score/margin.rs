//! One variable of a test without the order of its rows, which is all that shuffles depend on.

use statrs::function::factorial::ln_factorial;

use super::variable::Groups;

/// The distinct values of a variable, in an order that no shuffle or relabelling changes.
#[derive(Debug)]
pub(super) struct Margin {
    /// The rows that hold each value. Levels are in ascending order of these.
    pub(super) sizes: Vec<usize>,
    /// The ascending values, with mean 0 and mean square 1. More than two levels have none.
    pub(super) values: Option<Vec<f64>>,
}

impl Margin {
    /// Numbers that are `centred`, and equal within each of the `groups`.
    pub(super) fn of_numbers(centred: &[f64], groups: &Groups) -> Self {
        if groups.len() == 2 {
            return Self::of_groups(groups);
        }
        let spread = (crate::simd::dot(centred, centred) / centred.len() as f64).sqrt();
        let values = groups.iter().map(|rows| centred[rows[0] as usize] / spread).collect();
        Self { sizes: groups.iter().map(<[u32]>::len).collect(), values: Some(values) }
    }

    pub(super) fn of_groups(groups: &Groups) -> Self {
        Self::of_levels(groups.iter().map(<[u32]>::len).collect())
    }

    pub(super) fn of_levels(mut sizes: Vec<usize>) -> Self {
        sizes.sort_unstable();
        let mut margin = Self { sizes, values: None };
        margin.values = (margin.sizes.len() == 2).then(|| margin.contrast(0));
        margin
    }

    /// Numbers that no other margin has, nor starts with.
    pub(super) fn numbers(&self) -> impl Iterator<Item = f64> + '_ {
        let values = self.values.as_deref().unwrap_or_default();
        let counts = [self.sizes.len(), values.len()].into_iter().chain(self.sizes.iter().copied());
        counts.map(|count| count as f64).chain(values.iter().copied())
    }

    pub(super) fn rows(&self) -> usize {
        self.sizes.iter().sum()
    }

    /// The log chance that a shuffle leaves every value where it is. No p-value lies below it.
    pub(super) fn log_unmoved(&self) -> f64 {
        let orders = |rows: usize| ln_factorial(rows as u64);
        self.sizes.iter().map(|&size| orders(size)).sum::<f64>() - orders(self.rows())
    }

    pub(super) fn freedom(&self) -> usize {
        if self.values.is_some() {
            1
        } else {
            self.sizes.len() - 1
        }
    }

    /// One of `freedom()` uncorrelated scores of the values, with mean 0 and mean square 1. For
    /// levels it is Helmert's, of one level against the later ones.
    pub(super) fn contrast(&self, index: usize) -> Vec<f64> {
        self.values.clone().unwrap_or_else(|| {
            let own = self.sizes[index] as f64;
            let later = self.sizes[index + 1..].iter().sum::<usize>() as f64;
            let height = (self.rows() as f64 * later / (own * (own + later))).sqrt();
            let mut scores = vec![height * own / later; self.sizes.len()];
            scores[..index].fill(0.0);
            scores[index] = -height;
            scores
        })
    }

    /// A few values, each with its share of the rows, that have the variable's tails. Numbers are
    /// pooled more, the further they lie from either end. The rarest level stands for all levels.
    pub(super) fn atoms(&self) -> Vec<(f64, f64)> {
        let rows = self.rows();
        let Some(values) = &self.values else {
            return Self::of_levels(vec![self.sizes[0], rows - self.sizes[0]]).atoms();
        };
        let (mut pools, mut end) = (Vec::<(f64, usize)>::new(), 0);
        for (&value, &size) in values.iter().zip(&self.sizes) {
            end += size;
            match pools.last_mut() {
                Some((sum, held)) if 2 * (*held + size) <= (end - size - *held).min(rows - end) => {
                    (*sum, *held) = (*sum + value * size as f64, *held + size);
                }
                _ => pools.push((value * size as f64, size)),
            }
        }
        pools.iter().map(|&(sum, held)| (sum / held as f64, held as f64 / rows as f64)).collect()
    }
}
