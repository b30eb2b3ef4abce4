//! How often rows share a leaf.

use std::collections::HashMap;

use ndarray::{ArrayView2, ArrayViewMut2, Axis};

use super::neighbours::{Absences, LeafIndex, Weights};
use super::sampling::OutOfBag;
use crate::rng::hash;
use crate::{Control, Result};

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

impl LeafIndex<'_> {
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
    /// proximities to other rows. Rows with the same leaves win ties, and then earlier rows.
    pub fn top_proximity(
        &self,
        queries: ArrayView2<i32>,
        count: usize,
        top: usize,
        control: &Control,
    ) -> Result<SparseRows> {
        let mut sparse = SparseRows::default();
        control.announce(count);
        let duplicates = duplicates(&queries);
        let work = |weights: &mut Weights, query: usize| {
            // Rows with all the same leaves are as near as any can be, and may be very many.
            let is_near = |&&row: &&usize| {
                row != query
                    && self
                        .out_of_bag
                        .as_ref()
                        .is_none_or(|(_, absences)| absences.shared(query, row) > 0.0)
            };
            let own = duplicates.groups[duplicates.of_row[query]].iter().filter(is_near).take(top);
            let mut met = Vec::from_iter(own.map(|&row| (row, 1.0)));
            if met.len() < top {
                met = self.proximities(&queries, query, weights);
            }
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
}

/// For each row of a square `proximity`, the `count` columns of its greatest values, from the
/// greatest down. Earlier columns win ties, and missing values come last.
pub fn nearest_rows(
    proximity: ArrayView2<f64>,
    count: usize,
    control: &Control,
) -> Result<Vec<Vec<usize>>> {
    control.map_with(0..proximity.nrows(), Vec::new, |keys: &mut Vec<u128>, row| {
        let key = |(column, &value): (usize, &f64)| {
            // Whole numbers in the reverse order of the values.
            let bits = value.abs().to_bits();
            let distance = if value < 0.0 { (1 << 63) + bits } else { (1 << 63) - bits };
            u128::from(if value.is_nan() { u64::MAX } else { distance }) << 64 | column as u128
        };
        keys.clear();
        keys.extend(proximity.row(row).iter().enumerate().map(key));
        if count < keys.len() {
            keys.select_nth_unstable(count);
            keys.truncate(count);
        }
        keys.sort_unstable();
        Ok(keys.iter().map(|&key| key as u64 as usize).collect())
    })
}

/// Rows, grouped by their leaves in all trees.
struct Duplicates {
    of_row: Vec<usize>,
    groups: Vec<Vec<usize>>,
}

fn duplicates(leaves: &ArrayView2<i32>) -> Duplicates {
    let mut keys = vec![0; leaves.nrows()];
    for leaves in leaves.columns() {
        keys.iter_mut().zip(leaves).for_each(|(key, &leaf)| *key = hash(*key, leaf as u64));
    }
    let (mut numbers, mut duplicates) =
        (HashMap::new(), Duplicates { of_row: Vec::new(), groups: Vec::new() });
    for (row, key) in keys.into_iter().enumerate() {
        // A row that met no tree has leaf 0, and is near nothing.
        let key = (key, (leaves.get([row, 0]) == Some(&0)).then_some(row));
        let group = *numbers.entry(key).or_insert(duplicates.groups.len());
        duplicates.groups.resize(duplicates.groups.len().max(group + 1), Vec::new());
        duplicates.groups[group].push(row);
        duplicates.of_row.push(group);
    }
    duplicates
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
