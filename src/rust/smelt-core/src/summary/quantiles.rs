//! Exact quantiles, usually without copying the column.

use crate::simd::vectorized;
use crate::sort::ordered_bits;

/// Shorter columns are simply copied.
const SAMPLING_MIN: usize = 4096;

/// Quantiles by R's default definition (type 7), of the `count` values that are
/// not missing. NaN without any.
pub(crate) fn quantiles<const N: usize>(
    values: &[f64],
    count: usize,
    probabilities: [f64; N],
) -> [f64; N] {
    if count == 0 {
        return [f64::NAN; N];
    }
    let mut sample = Vec::new();
    if count >= SAMPLING_MIN {
        let stride = (values.len() as f64).cbrt() as usize * 2 + 1;
        sample.extend(values.iter().step_by(stride).filter(|value| !value.is_nan()));
    }
    probabilities.map(|probability| {
        let position = probability * (count - 1) as f64;
        let (rank, fraction) = (position as usize, position.fract());
        let ranks = [rank, rank + usize::from(fraction > 0.0)];
        let everything = (f64::NEG_INFINITY, f64::INFINITY);
        let [low, high] = select_within(values, ranks, bracket(&mut sample, probability))
            .or_else(|| select_within(values, ranks, everything))
            .unwrap_or([f64::NAN; 2]);
        if low == high {
            low
        } else {
            (1.0 - fraction) * low + fraction * high
        }
    })
}

/// Values that very likely enclose the quantile (Floyd and Rivest, 1975).
fn bracket(sample: &mut [f64], probability: f64) -> (f64, f64) {
    let len = sample.len() as f64;
    let mut at = |position: f64, beyond: f64| {
        if position < 0.0 || position >= len {
            return beyond;
        }
        *sample.select_nth_unstable_by_key(position as usize, |&value| ordered_bits(value)).1
    };
    let margin = 1.75 * len.sqrt() + 1.0;
    (
        at(probability * len - margin, f64::NEG_INFINITY),
        at(probability * len + margin, f64::INFINITY),
    )
}

/// The values of two equal or adjacent ranks, if both lie within the bounds.
fn select_within(values: &[f64], ranks: [usize; 2], (low, high): (f64, f64)) -> Option<[f64; 2]> {
    let (mut below, mut inside) = (0, Vec::new());
    vectorized!(for block in values.chunks(64) {
        below += block.iter().filter(|&&value| value < low).count();
        let mut hits = 0_u64;
        for (index, &value) in block.iter().enumerate() {
            hits |= u64::from((value >= low) & (value <= high)) << index;
        }
        while hits != 0 {
            inside.push(block[hits.trailing_zeros() as usize]);
            hits &= hits - 1;
        }
    });
    if ranks[0] < below || ranks[1] >= below + inside.len() {
        return None;
    }
    let (_, &mut first, later) =
        inside.select_nth_unstable_by_key(ranks[0] - below, |&value| ordered_bits(value));
    let second = if ranks[1] > ranks[0] {
        later.iter().copied().fold(f64::INFINITY, f64::min)
    } else {
        first
    };
    Some([first, second])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn match_a_full_sort_whatever_the_sample_sees() {
        // The last shape repeats with the sampling stride, so its bracket misses.
        let shapes: [fn(usize) -> f64; 3] =
            [|i| (i as f64).sin(), |i| (i % 3) as f64, |i| (i % 43) as f64];
        for (len, shape) in
            [2, 7, 10_000].into_iter().flat_map(|len| shapes.map(|shape| (len, shape)))
        {
            let mut values: Vec<f64> = (0..len).map(shape).collect();
            let mut sorted = values.clone();
            sorted.sort_by(f64::total_cmp);
            values.push(f64::NAN);
            let median = (sorted[(len - 1) / 2] + sorted[len / 2]) / 2.0;
            assert_eq!(
                quantiles(&values, len, [0.0, 0.5, 1.0]),
                [sorted[0], median, sorted[len - 1]]
            );
        }
    }
}
