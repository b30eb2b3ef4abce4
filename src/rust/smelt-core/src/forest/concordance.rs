//! Harrell's concordance.

use crate::math::unit_of;
use crate::rank::Ranker;
use crate::simd::{extremes, vectorized, LANES};

/// Weights by the rank of their risk. The ranks are the leaves of a tree whose nodes have a child
/// in each vector lane, so that a weight is added to all greater siblings at once.
#[derive(Debug, Default)]
struct RankWeights {
    /// Level by level from the lowest, for each child the weight in its lesser siblings. In the
    /// lowest it also has half of its own.
    nodes: Vec<[f64; LANES]>,
    starts: Vec<usize>,
}

/// Any [`LANES`] of these say what a weight adds to each of its siblings, in the lowest level and
/// in the others.
static SHARES: [[f64; 2 * LANES - 1]; 2] = [
    [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.5, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0],
    [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0],
];

impl RankWeights {
    /// Has no weight at any rank up to the `last`.
    fn new(last: u32) -> Self {
        let (mut starts, mut nodes) = (vec![0], last as usize / LANES + 1);
        while nodes > 1 {
            starts.push(starts[starts.len() - 1] + nodes);
            nodes = nodes.div_ceil(LANES);
        }
        Self { nodes: vec![[0.0; LANES]; starts[starts.len() - 1] + 1], starts }
    }

    #[inline(always)]
    fn add(&mut self, rank: u32, weight: f64) {
        // The compiler would otherwise assemble each vector from its known lanes.
        let [mut shares, upper] = std::hint::black_box(&SHARES).each_ref();
        let mut place = rank as usize;
        for start in &self.starts {
            let own = shares[LANES - 1 - place % LANES..].first_chunk::<LANES>().expect("so long");
            (place, shares) = (place / LANES, upper);
            let mut sums = self.nodes[start + place];
            for lane in 0..LANES {
                sums[lane] += weight * own[lane];
            }
            self.nodes[start + place] = sums;
        }
    }

    /// The weight at lesser ranks, and half of that at this one.
    #[inline(always)]
    fn below(&self, rank: u32) -> f64 {
        let (mut place, mut total) = (rank as usize, 0.0);
        for start in &self.starts {
            total += self.nodes[start + place / LANES][place % LANES];
            place /= LANES;
        }
        total
    }

    /// Over the pairs of an event and a later row, the weight of those in which the event has the
    /// greater risk, with half for a tie, and of all. The `rows` come latest first, and their
    /// weights stay.
    #[inline(always)]
    fn count_pairs(&mut self, rows: &[Row]) -> [f64; 2] {
        let [mut concordant, mut pairs, mut later] = [0.0; 3];
        for run in rows.chunk_by(|a, b| a.target == b.target) {
            for row in if run[0].is_event() { run } else { &[] } {
                concordant += row.weight * self.below(row.rank);
                pairs += row.weight * later;
            }
            for row in run {
                self.add(row.rank, row.weight);
                later += row.weight;
            }
        }
        [concordant, pairs]
    }
}

#[derive(Debug, Clone, Copy)]
struct Row {
    target: u32,
    rank: u32,
    weight: f64,
}

impl Row {
    #[inline(always)]
    fn is_event(self) -> bool {
        self.target & 1 == 0
    }
}

fn latest_first(targets: &[f64]) -> Vec<usize> {
    let mut ranker = Ranker::default();
    ranker.rank(targets);
    let mut order = Vec::from_iter(ranker.order().map(|row| row as usize));
    order.reverse();
    order
}

/// The share of comparable pairs in which the earlier event has the greater risk; ties in risk
/// count half, and a pair counts by the product of its `weights`. Even `targets` are events, and
/// each is comparable with every greater target. NaN without any pair.
pub fn concordance(targets: &[f64], risks: &[f64], weights: Option<&[f64]>) -> f64 {
    let mut ranker = Ranker::default();
    let mut later = RankWeights::new(ranker.rank(risks));
    // Products of weights must stay in range.
    let unit = weights.map_or(1.0, |weights| unit_of(extremes(weights).1));
    let describe = |row: usize| {
        let weight = weights.map_or(1.0, |weights| weights[row] / unit);
        Row { target: targets[row] as u32, rank: ranker.ranks[row], weight }
    };
    let rows = latest_first(targets).into_iter().map(describe).filter(|row| row.rank > 0);
    let rows = Vec::from_iter(rows);
    let [concordant, pairs] = vectorized!(later.count_pairs(&rows));
    concordant / pairs
}

/// A row's other risk.
#[derive(Debug, Clone, Copy)]
pub(super) struct RiskChange {
    /// The changes of one set are made together, and each is of another row.
    pub(super) set: u32,
    pub(super) row: u32,
    pub(super) rank: u32,
}

/// How far each of so many `sets` of `changes` lowers the [`concordance`] of rows whose risks have
/// these `ranks`, up to the `last`.
///
/// A change takes a row away and adds another, and counts of pairs are bilinear. So each change is
/// paired with the rows as they were, and then with the changes of its own set.
pub(super) fn concordance_falls(
    targets: &[f64],
    (ranks, last): (&[u32], u32),
    changes: &[RiskChange],
    sets: usize,
) -> Vec<f64> {
    let (changes, starts) = by_row(changes, targets.len());
    let (mut later, mut earlier) = (RankWeights::new(last), RankWeights::new(last));
    let (mut falls, mut by_set) = (vec![0.0; sets], vec![Vec::new(); sets]);
    let (order, mut pairs, mut passed) = (latest_first(targets), 0.0, 0.0);
    let row_at = |row: usize| Row { target: targets[row] as u32, rank: ranks[row], weight: 1.0 };
    vectorized!({
        for row in (0..targets.len()).map(row_at) {
            earlier.add(row.rank, f64::from(row.is_event()));
        }
        for run in order.chunk_by(|&a, &b| targets[a] == targets[b]) {
            let events = f64::from(row_at(run[0]).is_event());
            for &row in run {
                earlier.add(ranks[row], -events);
            }
            for &row in run {
                let worth = |rank| events * later.below(rank) - earlier.below(rank);
                let (old, before) = (row_at(row), worth(ranks[row]));
                for &RiskChange { set, rank, .. } in &changes[starts[row]..starts[row + 1]] {
                    falls[set as usize] += before - worth(rank);
                    by_set[set as usize].extend([Row { weight: -1.0, ..old }, Row { rank, ..old }]);
                }
            }
            for &row in run {
                later.add(ranks[row], 1.0);
            }
            pairs += events * run.len() as f64 * passed;
            passed += run.len() as f64;
        }
        for (fall, rows) in falls.iter_mut().zip(&by_set).filter(|set| !set.1.is_empty()) {
            later.nodes.fill([0.0; LANES]);
            *fall = (*fall - later.count_pairs(rows)[0]) / f64::max(pairs, 1.0);
        }
    });
    falls
}

/// The `changes` in order of so many `rows`, and where those of each row start.
fn by_row(changes: &[RiskChange], rows: usize) -> (Vec<RiskChange>, Vec<usize>) {
    let (mut sorted, mut starts) = (changes.to_vec(), vec![0; rows + 2]);
    changes.iter().for_each(|change| starts[change.row as usize + 2] += 1);
    (2..starts.len()).for_each(|row| starts[row] += starts[row - 1]);
    for &change in changes {
        let end = &mut starts[change.row as usize + 1];
        sorted[*end] = change;
        *end += 1;
    }
    (sorted, starts)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rng::{below, stream, Purpose};

    #[test]
    fn counts_ties_as_half_and_skips_tied_events() {
        // The pairs: the first event against three rows, and each tied event against the last row.
        assert_eq!(concordance(&[2.0, 4.0, 4.0, 5.0], &[3.0, 3.0, 0.0, 1.0], None), 3.5 / 5.0);
        assert!(concordance(&[3.0, 5.0], &[1.0, 2.0], None).is_nan());
    }

    #[test]
    fn falls_equal_counting_every_pair_afresh() {
        let mut rng = stream(1, Purpose::Start, 0);
        for last in [0, 7, 8, 64, 700] {
            let targets = Vec::from_iter((0..90).map(|_| 1.0 + below(&mut rng, 30) as f64));
            let ranks = Vec::from_iter((0..90).map(|_| below(&mut rng, last + 1) as u32));
            let mut changes = Vec::new();
            for (set, row) in (0..3).flat_map(|set| (0..90).map(move |row| (set, row))) {
                let rank = below(&mut rng, last + 1) as u32;
                changes.extend((row % (set + 1) == 0).then_some(RiskChange { set, row, rank }));
            }
            let afresh = |set: u32| {
                let (mut ranks, mut sums) = (ranks.clone(), [0.0; 2]);
                let own = changes.iter().filter(|change| change.set == set);
                own.for_each(|change| ranks[change.row as usize] = change.rank);
                for (a, b) in (0..90).flat_map(|a| (0..90).map(move |b| (a, b))) {
                    if targets[a] % 2.0 == 0.0 && targets[a] < targets[b] {
                        let worth = f64::from(ranks[a].cmp(&ranks[b]) as i8 + 1) / 2.0;
                        sums = [sums[0] + worth, sums[1] + 1.0];
                    }
                }
                sums[0] / sums[1]
            };
            let falls = concordance_falls(&targets, (&ranks, last as u32), &changes, 4);
            for (set, fall) in (0..).zip(falls) {
                assert!((fall - (afresh(3) - afresh(set))).abs() < 1e-12);
            }
        }
    }
}
