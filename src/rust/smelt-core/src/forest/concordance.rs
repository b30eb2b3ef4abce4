//! Harrell's concordance.

use crate::rank::Ranker;

/// The share of comparable pairs in which the earlier event has the greater risk; ties in risk count
/// half. Even `targets` are events, and each is comparable with every greater target. NaN without
/// any pair.
pub fn concordance(targets: &[f64], risks: &[f64]) -> f64 {
    let mut ranker = Ranker::default();
    ranker.rank(targets);
    let order = Vec::from_iter(ranker.order());
    let mut counts = vec![0_u32; ranker.rank(risks) as usize + 1];
    let up_to = |counts: &[u32], mut at: usize| {
        let mut total = 0;
        while at > 0 {
            total += u64::from(counts[at]);
            at &= at - 1;
        }
        total
    };
    let (mut halves, mut pairs, mut later) = (0, 0, 0);
    for run in order.chunk_by(|&a, &b| targets[a as usize] == targets[b as usize]).rev() {
        let ranks =
            || run.iter().map(|&row| ranker.ranks[row as usize] as usize).filter(|&rank| rank > 0);
        if targets[run[0] as usize] % 2.0 == 0.0 {
            for rank in ranks() {
                halves += up_to(&counts, rank - 1) + up_to(&counts, rank);
                pairs += later;
            }
        }
        for mut at in ranks() {
            later += 1;
            while let Some(count) = counts.get_mut(at) {
                *count += 1;
                at += at & at.wrapping_neg();
            }
        }
    }
    halves as f64 / (2 * pairs) as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_ties_as_half_and_skips_tied_events() {
        // The pairs: the first event against three rows, and each tied event against the last row.
        assert_eq!(concordance(&[2.0, 4.0, 4.0, 5.0], &[3.0, 3.0, 0.0, 1.0]), 3.5 / 5.0);
        assert!(concordance(&[3.0, 5.0], &[1.0, 2.0]).is_nan());
    }
}
