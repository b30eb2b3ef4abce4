//! Harrell's concordance.

use crate::math::unit_of;
use crate::rank::Ranker;
use crate::simd::extremes;

/// The share of comparable pairs in which the earlier event has the greater risk; ties in risk count
/// half, and a pair counts by the product of its `weights`. Even `targets` are events, and each is
/// comparable with every greater target. NaN without any pair.
pub fn concordance(targets: &[f64], risks: &[f64], weights: Option<&[f64]>) -> f64 {
    let mut ranker = Ranker::default();
    ranker.rank(targets);
    let order = Vec::from_iter(ranker.order().map(|row| row as usize));
    // A Fenwick tree of the later rows' weights, by the rank of their risk.
    let mut sums = vec![0.0; ranker.rank(risks) as usize + 1];
    let up_to = |sums: &[f64], mut at: usize| {
        let mut total = 0.0;
        while at > 0 {
            total += sums[at];
            at &= at - 1;
        }
        total
    };
    // Products of weights must stay in range.
    let unit = weights.map_or(1.0, |weights| unit_of(extremes(weights).1));
    let (mut halves, mut pairs, mut later) = (0.0, 0.0, 0.0);
    for run in order.chunk_by(|&a, &b| targets[a] == targets[b]).rev() {
        let rows = run.iter().filter(|&&row| ranker.ranks[row] > 0).map(|&row| {
            (ranker.ranks[row] as usize, weights.map_or(1.0, |weights| weights[row] / unit))
        });
        if targets[run[0]] % 2.0 == 0.0 {
            for (rank, weight) in rows.clone() {
                halves += weight * (up_to(&sums, rank - 1) + up_to(&sums, rank));
                pairs += weight * later;
            }
        }
        for (mut at, weight) in rows {
            later += weight;
            while let Some(sum) = sums.get_mut(at) {
                *sum += weight;
                at += at & at.wrapping_neg();
            }
        }
    }
    halves / (2.0 * pairs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_ties_as_half_and_skips_tied_events() {
        // The pairs: the first event against three rows, and each tied event against the last row.
        assert_eq!(concordance(&[2.0, 4.0, 4.0, 5.0], &[3.0, 3.0, 0.0, 1.0], None), 3.5 / 5.0);
        assert!(concordance(&[3.0, 5.0], &[1.0, 2.0], None).is_nan());
    }
}
