//! Exact nearest neighbours over any subset of the coordinates.
//!
//! Points are halved along their widest coordinate into small leaves, each
//! stored coordinate by coordinate for vector scans. In few dimensions most
//! leaves are pruned; in many, the search becomes a fast scan of them all.
//! Pruning and scanning run in single precision, with a margin for its rounding;
//! the points that pass are measured exactly.

use std::array::from_fn;

use crate::simd::{extremes, vectorized, LANES};
use crate::{Control, Result};

/// Points whose distances are summed together, in registers.
const GROUP: usize = 64;

/// The most points in a leaf.
const LEAF: usize = 2 * GROUP;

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

/// A point's coordinates about the origin, padded with NaN.
type Approximate = Vec<[f32; LANES]>;

fn approximate(
    width: usize,
    values: impl Iterator<Item = (usize, f64)>,
    origin: &[f64],
) -> Approximate {
    let mut point = vec![[f32::NAN; LANES]; width.div_ceil(LANES)];
    for (coordinate, value) in values {
        point.as_flattened_mut()[coordinate] = (value - origin[coordinate]) as f32;
    }
    point
}

#[derive(Debug)]
enum Contents {
    Leaf {
        rows: Vec<u32>,
        /// For each group, each coordinate of its points; infinity pads the last.
        groups: Vec<[f32; GROUP]>,
        /// The exact points, one after another.
        points: Vec<f64>,
    },
    Split(Box<[Node; 2]>),
}

#[derive(Debug)]
struct Node {
    low: Approximate,
    high: Approximate,
    contents: Contents,
}

impl Node {
    fn new(
        columns: &[Vec<f64>],
        origin: &[f64],
        rows: &mut [u32],
        control: &Control,
    ) -> Result<Self> {
        if rows.len() <= LEAF {
            return Ok(Self::leaf(columns, origin, rows));
        }
        let spread = |column: &Vec<f64>| {
            let sample = rows.iter().step_by(rows.len() / GROUP).map(|&row| column[row as usize]);
            let mean = sample.clone().sum::<f64>() / sample.len() as f64;
            sample.map(|value| (value - mean).abs()).sum::<f64>()
        };
        let spreads = columns.iter().map(|column| (spread(column), column));
        let (_, widest) =
            spreads.max_by(|a, b| a.0.total_cmp(&b.0)).expect("there is a coordinate");
        let middle = (rows.len() / 2).next_multiple_of(GROUP);
        rows.select_nth_unstable_by(middle, |&a, &b| {
            widest[a as usize].total_cmp(&widest[b as usize])
        });
        let (first, second) = rows.split_at_mut(middle);
        let halves =
            control.map([first, second], |half| Self::new(columns, origin, half, control))?;
        let join = |a: &Approximate, b: &Approximate, pick: fn(f32, f32) -> f32| {
            a.iter().zip(b).map(|(a, b)| from_fn(|lane| pick(a[lane], b[lane]))).collect()
        };
        Ok(Self {
            low: join(&halves[0].low, &halves[1].low, f32::min),
            high: join(&halves[0].high, &halves[1].high, f32::max),
            contents: Contents::Split(halves.try_into().expect("there are two halves")),
        })
    }

    fn leaf(columns: &[Vec<f64>], origin: &[f64], rows: &[u32]) -> Self {
        let range = |column: &Vec<f64>| {
            extremes(&Vec::from_iter(rows.iter().map(|&row| column[row as usize])))
        };
        let (low, high): (Vec<f64>, Vec<f64>) = columns.iter().map(range).unzip();
        let mut groups = Vec::new();
        for group in rows.chunks(GROUP) {
            groups.extend(columns.iter().zip(origin).map(|(column, origin)| {
                let value = |&row: &u32| (column[row as usize] - origin) as f32;
                from_fn(|lane| group.get(lane).map_or(f32::INFINITY, value))
            }));
        }
        let point = |&row: &u32| columns.iter().map(move |column| column[row as usize]);
        let points = rows.iter().flat_map(point).collect();
        Self {
            low: approximate(columns.len(), low.into_iter().enumerate(), origin),
            high: approximate(columns.len(), high.into_iter().enumerate(), origin),
            contents: Contents::Leaf { rows: rows.to_vec(), groups, points },
        }
    }

    /// The squared distance to the node's box, over the coordinates that `point` has.
    #[inline(always)]
    fn distance(&self, point: &Approximate) -> f32 {
        let mut sums = [0.0_f32; LANES];
        for ((low, high), values) in self.low.iter().zip(&self.high).zip(point) {
            for lane in 0..LANES {
                let (under, over) = (low[lane] - values[lane], values[lane] - high[lane]);
                let gap = if under > over { under } else { over };
                let gap = if gap > 0.0 { gap } else { 0.0 };
                sums[lane] = gap.mul_add(gap, sums[lane]);
            }
        }
        std::hint::black_box(sums).iter().sum()
    }
}

struct Search<'a> {
    query: &'a [(usize, f64)],
    point: Approximate,
    /// How far rounding the query, and a point near it, can move them apart.
    slack: f64,
    /// A point whose approximate squared distance exceeds this is out of reach.
    limit: f32,
    nearest: &'a mut Nearest,
}

impl Search<'_> {
    #[inline(always)]
    fn scan(&mut self, rows: &[u32], groups: &[[f32; GROUP]], points: &[f64]) {
        let width = points.len() / rows.len();
        for (index, (rows, group)) in rows.chunks(GROUP).zip(groups.chunks(width)).enumerate() {
            let mut sums = [0.0_f32; GROUP];
            for &(coordinate, _) in self.query {
                let (values, value) = (&group[coordinate], self.point.as_flattened()[coordinate]);
                for lane in 0..GROUP {
                    let gap = values[lane] - value;
                    sums[lane] = gap.mul_add(gap, sums[lane]);
                }
            }
            let sums = std::hint::black_box(&sums);
            if sums.iter().fold(true, |all, &sum| all & (sum > self.limit)) {
                continue;
            }
            for (lane, (&sum, &row)) in sums.iter().zip(rows).enumerate() {
                if sum > self.limit {
                    continue;
                }
                self.measure(&points[(index * GROUP + lane) * width..][..width], row);
            }
        }
    }

    #[inline(always)]
    fn measure(&mut self, point: &[f64], row: u32) {
        let gaps = self.query.iter().map(|&(coordinate, value)| point[coordinate] - value);
        self.nearest.offer(gaps.fold(0.0, |sum, gap| gap.mul_add(gap, sum)), row);
        let rounding = 1.0 + (self.query.len() + 16) as f64 * f64::from(f32::EPSILON);
        self.limit = ((self.nearest.reach().sqrt() + self.slack) * rounding).powi(2) as f32;
    }
}

#[derive(Debug)]
pub(super) struct KdTree {
    /// One of the points, so that an offset in the data costs no precision.
    origin: Vec<f64>,
    root: Node,
}

impl KdTree {
    /// Indexes the rows of some finite `columns`.
    pub(super) fn new(columns: &[Vec<f64>], control: &Control) -> Result<Self> {
        let mut rows = Vec::from_iter(0..columns[0].len() as u32);
        let first = |column: &Vec<f64>| column.first().copied().unwrap_or_default();
        let origin: Vec<f64> = columns.iter().map(first).collect();
        Ok(Self { root: Node::new(columns, &origin, &mut rows, control)?, origin })
    }

    /// Offers the points that may be nearest to `query`, a list of coordinates and values.
    pub(super) fn search(&self, query: &[(usize, f64)], nearest: &mut Nearest) {
        let offsets = query.iter().map(|&(coordinate, value)| value - self.origin[coordinate]);
        let length = offsets.map(|offset| offset * offset).sum::<f64>().sqrt();
        let mut search = Search {
            query,
            point: approximate(self.origin.len(), query.iter().copied(), &self.origin),
            // The constant covers squares that underflow.
            slack: 2.0 * length * f64::from(f32::EPSILON) + 1e-18,
            limit: f32::INFINITY,
            nearest,
        };
        vectorized!({
            let mut pending = Vec::with_capacity(32);
            pending.push((0.0, &self.root));
            while let Some((distance, node)) = pending.pop() {
                match &node.contents {
                    _ if distance > search.limit => {}
                    Contents::Leaf { rows, .. } if rows.is_empty() => {}
                    Contents::Leaf { rows, groups, points } => search.scan(rows, groups, points),
                    Contents::Split(halves) => {
                        let a = (halves[0].distance(&search.point), &halves[0]);
                        let b = (halves[1].distance(&search.point), &halves[1]);
                        pending.extend(if a.0 <= b.0 { [b, a] } else { [a, b] });
                    }
                }
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rng::{below, stream, Purpose};

    #[test]
    fn matches_a_full_sort_with_ties_in_row_order() {
        for shape in [|x| x, |x| 1e9 + x, |x| x * 2_f64.powi(-90), |x| x * 2_f64.powi(200)] {
            check(shape);
        }
    }

    #[test]
    fn tells_apart_points_that_single_precision_cannot() {
        check(|x| 1024.0 * (x % 2.0) + x * 2_f64.powi(-20));
    }

    fn check(shape: fn(f64) -> f64) {
        let mut rng = stream(1, Purpose::Start, 0);
        let columns: Vec<Vec<f64>> = (0..3)
            .map(|_| (0..1000).map(|_| shape(below(&mut rng, 12) as f64)).collect())
            .collect();
        let tree = KdTree::new(&columns, &Control::new(3)).unwrap();
        let mut nearest = Nearest::default();
        for _ in 0..100 {
            let query: Vec<(usize, f64)> = (below(&mut rng, 3)..3)
                .map(|axis| (axis, shape(below(&mut rng, 24) as f64 / 2.0)))
                .collect();
            let distance = |row: u32| {
                query
                    .iter()
                    .map(|&(axis, value)| columns[axis][row as usize] - value)
                    .fold(0.0, |sum, gap| gap.mul_add(gap, sum))
            };
            let mut expected: Vec<(f64, u32)> = (0..1000).map(|row| (distance(row), row)).collect();
            expected.sort_by(|a, b| a.0.total_cmp(&b.0));
            nearest.reset(7);
            tree.search(&query, &mut nearest);
            assert_eq!(nearest.found, expected[..7]);
        }
    }
}
