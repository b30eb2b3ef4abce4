//! Rows that share leaves: proximities, and the weights of quantile regression.

use ndarray::{ArrayView2, ArrayViewMut2, Axis};

use super::sampling::OutOfBag;
use crate::control::ranges;
use crate::frame::MISSING;
use crate::{Control, Error, Result};

/// Query rows a task.
const TASK_ROWS: usize = 32;

/// The rows in each leaf of one tree.
#[derive(Debug)]
struct Buckets {
    starts: Vec<u32>,
    rows: Vec<u32>,
}

impl Buckets {
    fn new(members: impl Iterator<Item = (usize, usize)> + Clone) -> Self {
        let leaves = members.clone().map(|(_, leaf)| leaf + 1).max().unwrap_or(0);
        let mut starts = vec![0; leaves + 2];
        members.clone().for_each(|(_, leaf)| starts[leaf + 2] += 1);
        for leaf in 2..starts.len() {
            starts[leaf] += starts[leaf - 1];
        }
        let mut rows = vec![0; starts[leaves + 1] as usize];
        for (row, leaf) in members {
            rows[starts[leaf + 1] as usize] = row as u32;
            starts[leaf + 1] += 1;
        }
        Self { starts, rows }
    }

    fn rows_in(&self, leaf: i32) -> &[u32] {
        match self.starts.get(leaf as usize..) {
            Some([start, end, ..]) => &self.rows[*start as usize..*end as usize],
            _ => &[],
        }
    }
}

/// For each row, a bit for each tree that left it out.
#[derive(Debug)]
struct Absences {
    bits: Vec<u64>,
    words: usize,
}

impl Absences {
    fn new(out_of_bag: OutOfBag, rows: usize) -> Self {
        let words = out_of_bag.trees().div_ceil(64);
        let mut bits = vec![0; rows * words];
        for tree in 0..out_of_bag.trees() {
            for row in 0..rows {
                bits[row * words + tree / 64] |=
                    u64::from(out_of_bag.contains(tree, row)) << (tree % 64);
            }
        }
        Self { bits, words }
    }

    #[inline]
    fn shared(&self, a: usize, b: usize) -> f64 {
        let of = |row: usize| &self.bits[row * self.words..][..self.words];
        of(a).iter().zip(of(b)).map(|(a, b)| (a & b).count_ones()).sum::<u32>().into()
    }
}

/// Weights on the rows that one query meets, cleared in time proportional to them.
struct Weights {
    of_row: Vec<f64>,
    met: Vec<u32>,
}

impl Weights {
    fn new(rows: usize) -> Self {
        Self { of_row: vec![0.0; rows], met: Vec::new() }
    }

    #[inline]
    fn add(&mut self, rows: &[u32], weight: f64) {
        for &row in rows {
            if self.of_row[row as usize] == 0.0 {
                self.met.push(row);
            }
            self.of_row[row as usize] += weight;
        }
    }

    fn take(&mut self) -> Vec<(usize, f64)> {
        self.met
            .drain(..)
            .map(|row| (row as usize, std::mem::take(&mut self.of_row[row as usize])))
            .collect()
    }
}

/// The entries of a sparse matrix, with zero-based positions.
#[derive(Debug, Default)]
pub struct SparseRows {
    /// The row of each entry.
    pub rows: Vec<usize>,
    /// The column of each entry.
    pub columns: Vec<usize>,
    /// The value of each entry.
    pub values: Vec<f64>,
}

/// Reference rows, bucketed by their leaf in every tree.
///
/// Queries are rows by trees of leaf numbers. Where a query is compared with
/// itself, the queries begin with the reference rows.
#[derive(Debug)]
pub struct LeafIndex<'a> {
    trees: Vec<Buckets>,
    rows: usize,
    out_of_bag: Option<(OutOfBag<'a>, Absences)>,
}

impl<'a> LeafIndex<'a> {
    /// Indexes `leaves`. With `out_of_bag`, a tree counts only the rows it left out.
    pub fn new(
        leaves: ArrayView2<i32>,
        out_of_bag: Option<OutOfBag<'a>>,
        control: &Control,
    ) -> Result<Self> {
        let rows = leaves.nrows();
        let trees = control.map(leaves.axis_iter(Axis(1)).enumerate(), |(tree, leaves)| {
            if leaves.iter().any(|&leaf| leaf < 1) {
                return Err(Error::Damaged);
            }
            let counted = |&row: &usize| out_of_bag.is_none_or(|bags| bags.contains(tree, row));
            Ok(Buckets::new((0..rows).filter(counted).map(|row| (row, leaves[row] as usize))))
        })?;
        Ok(Self {
            trees,
            rows,
            out_of_bag: out_of_bag.map(|bags| (bags, Absences::new(bags, rows))),
        })
    }

    /// The query's proximity to every other row that it meets.
    fn proximities(
        &self,
        queries: &ArrayView2<i32>,
        query: usize,
        weights: &mut Weights,
    ) -> Vec<(usize, f64)> {
        for (tree, buckets) in self.trees.iter().enumerate() {
            if self.out_of_bag.as_ref().is_none_or(|(bags, _)| bags.contains(tree, query)) {
                weights.add(buckets.rows_in(queries[[query, tree]]), 1.0);
            }
        }
        let mut met = weights.take();
        met.retain(|&(row, _)| row != query);
        for (row, shared) in &mut met {
            *shared /= self
                .out_of_bag
                .as_ref()
                .map_or(self.trees.len() as f64, |(_, absences)| absences.shared(query, *row));
        }
        met
    }

    /// Fills reference rows by queries with proximities.
    pub fn dense_proximity(
        &self,
        queries: ArrayView2<i32>,
        mut out: ArrayViewMut2<f64>,
        control: &Control,
    ) -> Result<()> {
        control.announce(queries.nrows());
        let work = |weights: &mut Weights,
                    (query, mut column): (usize, ndarray::ArrayViewMut1<f64>)| {
            column.fill(0.0);
            for (row, proximity) in self.proximities(&queries, query, weights) {
                column[row] = proximity;
            }
            if let Some(own) = column.get_mut(query) {
                *own = 1.0;
            }
            Ok(())
        };
        control.fold(
            out.axis_iter_mut(Axis(1)).enumerate(),
            || Weights::new(self.rows),
            work,
            |()| control.advance(1),
        )
    }

    /// The diagonal, and each of the first `count` queries' `top` greatest
    /// proximities to other rows. Earlier rows win ties.
    pub fn top_proximity(
        &self,
        queries: ArrayView2<i32>,
        count: usize,
        top: usize,
        control: &Control,
    ) -> Result<SparseRows> {
        let mut sparse = SparseRows::default();
        control.announce(count);
        let work = |weights: &mut Weights, query: usize| {
            let mut met = self.proximities(&queries, query, weights);
            if met.len() > top {
                met.select_nth_unstable_by(top, |a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
                met.truncate(top);
            }
            met.push((query, 1.0));
            Ok((query, met))
        };
        control.fold(
            0..count,
            || Weights::new(self.rows),
            work,
            |(query, met)| {
                sparse.rows.extend(std::iter::repeat_n(query, met.len()));
                sparse.columns.extend(met.iter().map(|entry| entry.0));
                sparse.values.extend(met.iter().map(|entry| entry.1));
                control.advance(1);
            },
        )?;
        Ok(sparse)
    }

    /// Quantiles of `responses` under the weights of Meinshausen (2006), for each
    /// query and probability, row-major. With `own_bags` the queries are the
    /// reference rows, and each uses only the trees that left it out, without itself.
    pub fn quantiles(
        &self,
        queries: ArrayView2<i32>,
        responses: &[f64],
        probabilities: &[f64],
        own_bags: Option<OutOfBag>,
        control: &Control,
    ) -> Result<Vec<f64>> {
        let quantiles_of = |weights: &mut Weights, query: usize| {
            for (tree, buckets) in self.trees.iter().enumerate() {
                let rows = buckets.rows_in(queries[[query, tree]]);
                let others = rows.len().saturating_sub(usize::from(own_bags.is_some()));
                if others > 0 && own_bags.is_none_or(|bags| bags.contains(tree, query)) {
                    weights.add(rows, 1.0 / others as f64);
                }
            }
            let met =
                weights.take().into_iter().filter(|&(row, _)| own_bags.is_none() || row != query);
            weighted_quantiles(
                met.map(|(row, weight)| (responses[row], weight)).collect(),
                probabilities,
            )
        };
        control.announce(queries.nrows());
        let parts = control.map_with(
            ranges(queries.nrows(), TASK_ROWS),
            || Weights::new(self.rows),
            |weights, task| {
                control.advance(task.len());
                Ok(task.flat_map(|query| quantiles_of(weights, query)).collect::<Vec<f64>>())
            },
        )?;
        Ok(parts.concat())
    }
}

/// The least values at which the cumulative weight reaches each probability.
fn weighted_quantiles(mut weighted: Vec<(f64, f64)>, probabilities: &[f64]) -> Vec<f64> {
    weighted.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut total = 0.0;
    for (_, weight) in &mut weighted {
        total += *weight;
        *weight = total;
    }
    let quantile = |probability: &f64| {
        // The margin keeps rounding from stepping past a weight that is reached exactly.
        let below =
            weighted.partition_point(|&(_, reached)| reached < probability * total * (1.0 - 1e-12));
        weighted.get(below).map_or(MISSING, |&(value, _)| value)
    };
    probabilities.iter().map(quantile).collect()
}

/// Pools the out-of-bag proximities of forests on the same rows, weighing each
/// pair by the trees that left both out.
pub fn pool_proximity(
    parts: &[(ArrayView2<f64>, OutOfBag)],
    mut out: ArrayViewMut2<f64>,
    control: &Control,
) -> Result<()> {
    let absences: Vec<Absences> =
        parts.iter().map(|part| Absences::new(part.1, out.nrows())).collect();
    control.map(out.axis_iter_mut(Axis(1)).enumerate(), |(b, mut column)| {
        for (a, pooled) in column.iter_mut().enumerate() {
            let (mut together, mut absent) = (0.0, 0.0);
            for ((proximity, _), absences) in parts.iter().zip(&absences) {
                let shared = absences.shared(a, b);
                together += (proximity[[a, b]] * shared).round();
                absent += shared;
            }
            *pooled = if a == b { 1.0 } else { together / absent.max(1.0) };
        }
        Ok(())
    })?;
    Ok(())
}
