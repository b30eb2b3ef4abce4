//! Exact nearest neighbours over any subset of the coordinates.
//!
//! Points are halved along their widest coordinate into small leaves, each
//! stored coordinate by coordinate for vector scans. In few dimensions most
//! leaves are pruned; in many, the search becomes a fast scan of them all.

use crate::simd::{extremes, greater, vectorized};

/// Points whose distances are summed together, in registers.
const GROUP: usize = 32;

/// The most points in a leaf.
const LEAF: usize = 4 * GROUP;

/// The `k` nearest so far, by squared distance and then by row.
#[derive(Debug, Default)]
pub(super) struct Nearest {
    pub(super) found: Vec<(f64, u32)>,
    k: usize,
}

impl Nearest {
    pub(super) fn reset(&mut self, k: usize) {
        self.found.clear();
        self.k = k;
    }

    #[inline(always)]
    fn reach(&self) -> f64 {
        self.found.get(self.k - 1).map_or(f64::INFINITY, |furthest| furthest.0)
    }

    #[inline]
    pub(super) fn offer(&mut self, distance: f64, row: u32) {
        if distance <= self.reach() {
            self.found.insert(
                self.found.partition_point(|&other| other < (distance, row)),
                (distance, row),
            );
            self.found.truncate(self.k);
        }
    }
}

#[derive(Debug)]
enum Node {
    Leaf {
        rows: Vec<u32>,
        /// For each group, each coordinate of its points; NaN pads the last.
        coordinates: Vec<[f64; GROUP]>,
    },
    Fork(Box<[KdTree; 2]>),
}

#[derive(Debug)]
pub(super) struct KdTree {
    /// The least and greatest value of each coordinate.
    bounds: Vec<(f64, f64)>,
    node: Node,
}

impl KdTree {
    /// Indexes `rows` of finite `columns`.
    pub(super) fn new(columns: &[Vec<f64>], rows: &mut [u32]) -> Self {
        let values_of = |column: &Vec<f64>, rows: &[u32]| {
            Vec::from_iter(rows.iter().map(|&row| column[row as usize]))
        };
        if rows.len() <= LEAF {
            let padded = |column: &Vec<f64>, group: &[u32]| {
                std::array::from_fn(|index| {
                    group.get(index).map_or(f64::NAN, |&row| column[row as usize])
                })
            };
            let coordinates = rows
                .chunks(GROUP)
                .flat_map(|group| columns.iter().map(move |column| padded(column, group)))
                .collect();
            let bounds = columns.iter().map(|column| extremes(&values_of(column, rows))).collect();
            return Self { bounds, node: Node::Leaf { rows: rows.to_vec(), coordinates } };
        }
        let sample: Vec<u32> = rows.iter().copied().step_by(rows.len() / GROUP).collect();
        let spread = |column: &Vec<f64>| {
            let values = values_of(column, &sample);
            let mean = values.iter().sum::<f64>() / values.len() as f64;
            values.iter().map(|value| (value - mean).abs()).sum::<f64>()
        };
        let spreads = columns.iter().map(|column| (spread(column), column));
        let (_, widest) =
            spreads.max_by(|a, b| a.0.total_cmp(&b.0)).expect("there is a coordinate");
        let middle = (rows.len() / 2).next_multiple_of(GROUP);
        rows.select_nth_unstable_by(middle, |&a, &b| {
            widest[a as usize].total_cmp(&widest[b as usize])
        });
        let (low, high) = rows.split_at_mut(middle);
        let halves = [Self::new(columns, low), Self::new(columns, high)];
        let bounds = halves[0]
            .bounds
            .iter()
            .zip(&halves[1].bounds)
            .map(|(a, b)| (a.0.min(b.0), a.1.max(b.1)))
            .collect();
        Self { bounds, node: Node::Fork(Box::new(halves)) }
    }

    /// Offers the points that may be nearest to `query`, a list of coordinates and values.
    pub(super) fn search(&self, query: &[(usize, f64)], nearest: &mut Nearest) {
        vectorized!({
            let mut pending = Vec::with_capacity(32);
            pending.push((0.0, self));
            while let Some((distance, tree)) = pending.pop() {
                match &tree.node {
                    _ if distance > nearest.reach() => {}
                    Node::Leaf { rows, coordinates } => {
                        scan(rows, coordinates, tree.bounds.len(), query, nearest)
                    }
                    Node::Fork(halves) => {
                        let (a, b) = (
                            (halves[0].distance(query), &halves[0]),
                            (halves[1].distance(query), &halves[1]),
                        );
                        pending.extend(if a.0 <= b.0 { [b, a] } else { [a, b] });
                    }
                }
            }
        });
    }

    /// Summed in the same order as a point's distance, so it never exceeds one.
    #[inline(always)]
    fn distance(&self, query: &[(usize, f64)]) -> f64 {
        let mut sum = 0.0;
        for &(coordinate, value) in query {
            let (low, high) = self.bounds[coordinate];
            let gap = greater(greater(low - value, value - high), 0.0);
            sum = gap.mul_add(gap, sum);
        }
        sum
    }
}

#[inline(always)]
fn scan(
    rows: &[u32],
    coordinates: &[[f64; GROUP]],
    width: usize,
    query: &[(usize, f64)],
    nearest: &mut Nearest,
) {
    for (rows, coordinates) in rows.chunks(GROUP).zip(coordinates.chunks(width)) {
        let mut sums = [0.0_f64; GROUP];
        for &(coordinate, value) in query {
            let points = &coordinates[coordinate];
            for lane in 0..GROUP {
                let gap = points[lane] - value;
                sums[lane] = gap.mul_add(gap, sums[lane]);
            }
        }
        let (sums, reach) = (std::hint::black_box(&sums), nearest.reach());
        if sums.iter().fold(false, |any, &sum| any | (sum <= reach)) {
            sums.iter().zip(rows).for_each(|(&sum, &row)| nearest.offer(sum, row));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rng::{below, stream, Purpose};

    #[test]
    fn matches_a_full_sort_with_ties_in_row_order() {
        let mut rng = stream(1, Purpose::Start, 0);
        let columns: Vec<Vec<f64>> =
            (0..3).map(|_| (0..1000).map(|_| below(&mut rng, 12) as f64).collect()).collect();
        let tree = KdTree::new(&columns, &mut Vec::from_iter(0..1000));
        let mut nearest = Nearest::default();
        for _ in 0..100 {
            let query: Vec<(usize, f64)> = (below(&mut rng, 3)..3)
                .map(|axis| (axis, below(&mut rng, 24) as f64 / 2.0))
                .collect();
            let distance = |row: u32| {
                query
                    .iter()
                    .map(|&(axis, value)| (columns[axis][row as usize] - value).powi(2))
                    .sum()
            };
            let mut expected: Vec<(f64, u32)> = (0..1000).map(|row| (distance(row), row)).collect();
            expected.sort_by(|a, b| a.0.total_cmp(&b.0));
            nearest.reset(7);
            tree.search(&query, &mut nearest);
            assert_eq!(nearest.found, expected[..7]);
        }
    }
}
