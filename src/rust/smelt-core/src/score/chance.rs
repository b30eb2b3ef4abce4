//! What a column scores by chance: the mean over shuffles of the target, plus one deviation.

use statrs::function::factorial::ln_binomial;

use super::variable::Variable;
use crate::rng::{draw_to_front, stream, uniform, Purpose};
use crate::target::Scale;
use crate::word_map::WordMap;
use crate::Result;

/// Above this expected count, a cell's mean information comes from a series.
const SERIES_COUNT: f64 = 5.0;

const SHUFFLES: usize = 8;

/// The first rows show whether a column has ties.
const PROBED_ROWS: usize = 64;

/// The mean mutual information of one variable with others, whose rows are paired at random.
pub(crate) struct ChanceInformation {
    /// The sizes of its categories, each with how many have it.
    sizes: Vec<(u64, f64)>,
    total: u64,
    /// What a category of the other variable adds, by the sizes that have been met.
    terms: WordMap<f64>,
}

impl ChanceInformation {
    pub(crate) fn new(sizes: &[u64], total: u64) -> Self {
        let mut sorted = Vec::from_iter(sizes.iter().copied().filter(|&size| size > 0));
        sorted.sort_unstable();
        let sizes = sorted.chunk_by(u64::eq).map(|run| (run[0], run.len() as f64)).collect();
        Self { sizes, total, terms: WordMap::default() }
    }

    /// That with a variable whose categories have these `sizes`.
    pub(crate) fn with(&mut self, sizes: impl Iterator<Item = u64>) -> f64 {
        let term = |size: u64| {
            let cell = |&(own, times): &(u64, f64)| times * mean_term(size, own, self.total);
            *self.terms.entry(size).or_insert_with(|| self.sizes.iter().map(cell).sum())
        };
        sizes.filter(|&size| size > 0).map(term).sum::<f64>().max(0.0) / self.total as f64
    }
}

/// The mean of `count ln(count / expected)` in a cell, whose count is hypergeometric.
fn mean_term(row: u64, column: u64, total: u64) -> f64 {
    let (r, c, n) = (row as f64, column as f64, total as f64);
    let expected = r * c / n;
    if expected > SERIES_COUNT {
        let spread = (1.0 - r / n) * (1.0 - c / n) * n / (n - 1.0);
        let skew = (1.0 - 2.0 * r / n) * (1.0 - 2.0 * c / n);
        return spread * (0.5 + (spread / 4.0 - skew / 6.0) / expected);
    }
    let (few, many) = (row.min(column), row.max(column));
    let least = (few + many).saturating_sub(total);
    let mut chance = (ln_binomial(many, least) + ln_binomial(total - many, few - least)
        - ln_binomial(total, few))
    .exp();
    let mut sum = 0.0;
    for count in (least..=few).map(|count| count as f64) {
        sum += if count > 0.0 { chance * count * (count / expected).ln() } else { 0.0 };
        chance *= (r - count) * (c - count) / ((count + 1.0) * (n - r - c + count + 1.0));
        if count > expected && chance < 1e-9 {
            break;
        }
    }
    sum
}

/// The chance level of a mutual information with this `mean`, which varies as chi-squared does.
pub(crate) fn information_level(mean: f64, rows: usize) -> f64 {
    mean + (mean / rows as f64).sqrt()
}

/// The chance level of an estimate from nearest neighbours, whose mean is 0.
pub(super) fn neighbour_level(rows: usize) -> f64 {
    0.5 / (rows as f64).sqrt()
}

/// The chance level of a `score` of the target that has no formula for it.
pub(super) fn shuffled_level(
    y: &Variable,
    score: impl Fn(&Variable) -> Result<f64>,
) -> Result<f64> {
    let (mut rng, mut values) = (stream(0, Purpose::Permute, 1), y.values.to_vec());
    let mut scores = Vec::new();
    for _ in 0..SHUFFLES {
        draw_to_front(&mut rng, &mut values, y.len());
        scores.push(score(&Variable::new(&values[..], y.scale))?);
    }
    scores.retain(|score| score.is_finite());
    let count = scores.len().max(1) as f64;
    let mean = scores.iter().sum::<f64>() / count;
    Ok(mean + (scores.iter().map(|score| (score - mean).powi(2)).sum::<f64>() / count).sqrt())
}

/// Columns with hardly any ties share one chance level, which is that of [`untied_noise`].
pub(super) fn is_untied(x: &Variable) -> bool {
    let probe = Variable::new(&x.values[..x.len().min(PROBED_ROWS)], Scale::Interval);
    x.scale == Scale::Interval && 4 * probe.groups().len() >= 3 * probe.len()
}

pub(super) fn untied_noise(rows: usize) -> Variable<'static> {
    let mut rng = stream(0, Purpose::Jitter, 2);
    Variable::new(Vec::from_iter((0..rows).map(|_| uniform(&mut rng))), Scale::Interval)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::score::{Coded, Table};

    #[test]
    fn mean_information_is_that_of_shuffled_tables() {
        for (rows, levels) in [(60, 20), (400, 9)] {
            let x = Coded { codes: Vec::from_iter((0..rows).map(|row| row % levels)), levels: 20 };
            let classes = (0..rows).map(|row| u32::from(row % 7 < 2));
            let mut y = Coded { codes: classes.collect(), levels: 2 };
            let (expected, mut rng) =
                (Table::new(&x, &y).chance_information(), stream(1, Purpose::Permute, 0));
            let shuffled = |_| {
                draw_to_front(&mut rng, &mut y.codes, rows as usize);
                Table::new(&x, &y).information()
            };
            let mean = (0..5000).map(shuffled).sum::<f64>() / 5000.0;
            assert!((mean / expected - 1.0).abs() < 0.03, "{mean} against {expected}");
        }
    }
}
