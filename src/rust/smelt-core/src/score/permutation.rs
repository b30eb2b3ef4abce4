//! Permutation p-values: counted exactly, estimated from shuffles, or continued beyond those.

use super::contingency::Hypergeometric;
use super::finding::MarginalTest;
use super::margin::Margin;
use super::p_value::Tester;
use super::shuffles::{Association, Shuffles, BLOCK};
use super::tail::Tail;
use crate::Control;

/// Shuffles that reach the observed statistic: enough to bear out the textbook p-value, and to
/// replace it.
const CONFIRMING_HITS: usize = 50;
const PRECISE_HITS: usize = 200;

/// After so many shuffles, the fewer hits are enough for either.
const MANY_SHUFFLES: usize = 8192;

/// Between these limits, a column gets as many shuffles as read `MAX_COST` values.
const MIN_SHUFFLES: usize = 1024;
const MAX_SHUFFLES: usize = 131_072;
const MAX_COST: usize = 16_000_000;

/// After so many shuffles, a log p-value that is below this needs no more of them.
const STAGES: [(usize, f64); 3] = [(BLOCK, -46.0), (2048, -14.0), (MAX_SHUFFLES, 0.0)];

/// The tail is matched to the shuffles of these ranks, if they are among this share of the highest.
const MATCHED_RANKS: [usize; 8] = [10, 15, 22, 33, 50, 75, 110, 160];
const MATCHED_SHARE: f64 = 0.05;

/// Statistics that differ by less than this are tied.
const ROUNDING: f64 = 1e-9;

/// Whether the `textbook` log p-value is near enough to the `permuted` one. One that is too large
/// does less harm than one that is too small, and next to none if it is small all the same.
fn is_borne_out(textbook: f64, permuted: f64) -> bool {
    let slack = (-0.05 * permuted).max(0.25);
    textbook >= permuted - slack && textbook <= (permuted + 2_f64.ln()).max(1e-3_f64.ln())
}

impl MarginalTest {
    /// This test if the `permuted` log p-value of its statistic bears it out, and otherwise that.
    pub(super) fn or_permuted(self, permuted: f64) -> Self {
        if is_borne_out(self.log_p(), permuted) {
            self
        } else {
            Self::Permuted(permuted)
        }
    }
}

/// Shuffles, and how many of them reach an observed statistic.
pub(super) struct Tally<S> {
    shuffles: S,
    least: f64,
    textbook: MarginalTest,
    draws: Vec<f64>,
    pub(super) hits: usize,
}

impl<S: Shuffles> Tally<S> {
    pub(super) fn new(shuffles: S, observed: f64, textbook: MarginalTest) -> Self {
        Self { shuffles, least: observed - ROUNDING, textbook, draws: Vec::new(), hits: 0 }
    }

    /// Shuffles until the p-value is known well enough, or up to `most` times (Besag and Clifford,
    /// 1991).
    pub(super) fn extend(&mut self, most: usize, control: &Control) {
        let affordable = (MAX_COST / self.shuffles.cost()).clamp(MIN_SHUFFLES, MAX_SHUFFLES);
        let most = most.min(affordable);
        while self.draws.len() < most && !self.is_settled() && control.check().is_ok() {
            // A batch is not cut short by the end of a stage, so that every column gets the same.
            let done = self.draws.len();
            let wanted = done.max(2 * CONFIRMING_HITS).min(most).min(affordable - done);
            self.shuffles.draw(wanted, &mut self.draws);
            self.hits += self.draws[done..].iter().filter(|&&draw| draw >= self.least).count();
        }
    }

    fn is_settled(&self) -> bool {
        let is_enough = || self.draws.len() >= MANY_SHUFFLES || self.bears_out_textbook();
        self.hits >= PRECISE_HITS || (self.hits >= CONFIRMING_HITS && is_enough())
    }

    fn bears_out_textbook(&self) -> bool {
        let share = self.hits.max(1) as f64 / self.draws.len() as f64;
        is_borne_out(self.textbook.log_p(), share.ln())
    }

    /// The rows as they are count as one more shuffle.
    pub(super) fn log_p(&self) -> f64 {
        ((self.hits + 1) as f64 / (self.draws.len() + 1) as f64).ln()
    }

    pub(super) fn test(&self) -> MarginalTest {
        if self.bears_out_textbook() {
            self.textbook
        } else {
            MarginalTest::Permuted(self.log_p())
        }
    }

    /// The log p-value of the `tail`, lowered as far as it stays above the highest shuffles. A
    /// lumpy distribution touches it only at the edges of its steps, so several are compared.
    fn continued_by(&mut self, tail: &Tail) -> f64 {
        let count = self.draws.len() as f64;
        self.draws.sort_unstable_by(|a, b| b.total_cmp(a));
        let gap_at = |rank: usize| {
            let least = self.draws[rank - 1] - ROUNDING;
            (self.draws.partition_point(|&draw| draw >= least) as f64 / count).ln()
                - tail.log_p(least)
        };
        let matched =
            MATCHED_RANKS.into_iter().take_while(|&rank| rank as f64 <= MATCHED_SHARE * count);
        let gap = matched.map(gap_at).reduce(f64::max).unwrap_or(0.0);
        (tail.log_p(self.least) + gap).min(self.log_p())
    }
}

/// The `textbook` test if it is borne out, and otherwise the chance that shuffled rows explain at
/// least this `share` of one variable by the other.
pub(super) fn checked(
    [x, y]: &[Margin; 2],
    share: f64,
    textbook: MarginalTest,
    Tester { archive, control, .. }: Tester,
) -> MarginalTest {
    let observed = share.sqrt();
    if let ([upper, lower], [left, right]) = (&x.sizes[..], &y.sizes[..]) {
        let [upper, lower, left, right] = [upper, lower, left, right].map(|&size| size as f64);
        let spread = (upper * lower * left * right).sqrt();
        let correlation = |count: u64| (count as f64 * (upper + lower) - upper * left) / spread;
        let counts = Hypergeometric::new([upper, lower, left].map(|size| size as u64));
        return textbook
            .or_permuted(counts.log_p(|count| correlation(count).abs() >= observed - ROUNDING));
    }
    let least = x.log_unmoved().max(y.log_unmoved());
    let shuffles = archive.replay(Association::new(x, y), x.numbers().chain(y.numbers()));
    let mut tally = Tally::new(shuffles, observed, textbook);
    let (mut tail, mut floor) = (None, f64::NEG_INFINITY);
    for (most, decisive) in STAGES {
        tally.extend(most, control);
        if tally.hits > 0 {
            break;
        }
        let found = tally.continued_by(tail.get_or_insert_with(|| Tail::new(x, y, observed)));
        if found < decisive {
            // No column gets below one that was decided at an earlier stage.
            return textbook.or_permuted(found.max(floor)).at_least(least);
        }
        floor = decisive;
    }
    tally.extend(MAX_SHUFFLES, control);
    tally.test().at_least(least)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shuffled_associations_have_their_exact_mean() {
        let margins = [vec![3, 37], vec![1, 4, 15, 20], vec![2, 2, 6, 10, 20]];
        let margins = margins.map(Margin::of_levels);
        for (x, y) in margins.iter().flat_map(|x| margins.iter().map(move |y| (x, y))) {
            let (mut shuffles, mut draws) = (Association::new(x, y), Vec::new());
            while draws.len() < 40_000 {
                shuffles.draw(BLOCK, &mut draws);
            }
            let mean = draws.iter().map(|draw| draw * draw).sum::<f64>() / draws.len() as f64;
            let expected = (x.freedom() * y.freedom()) as f64 / 39.0;
            assert!((mean / expected - 1.0).abs() < 0.04, "{mean} against {expected}");
        }
    }
}
