//! The rows that share a leaf, on which proximities and quantiles rest.

use std::ops::Range;

use ndarray::{ArrayView2, Axis};

use super::sampling::OutOfBag;
use crate::{memory, Control, Error, Result};

/// The rows in each leaf of one tree.
#[derive(Debug)]
pub(super) struct Buckets {
    starts: Vec<u32>,
    rows: Vec<u32>,
}

impl Buckets {
    pub(super) fn new(members: impl Iterator<Item = (usize, usize)> + Clone) -> Result<Self> {
        let leaves = members.clone().map(|(_, leaf)| leaf + 1).max().unwrap_or(0);
        let mut starts = memory::zeros::<u32>(leaves + 2)?;
        members.clone().for_each(|(_, leaf)| starts[leaf + 2] += 1);
        for leaf in 2..starts.len() {
            starts[leaf] += starts[leaf - 1];
        }
        let mut rows = memory::zeros(starts[leaves + 1] as usize)?;
        for (row, leaf) in members {
            rows[starts[leaf + 1] as usize] = row as u32;
            starts[leaf + 1] += 1;
        }
        Ok(Self { starts, rows })
    }

    pub(super) fn rows_in(&self, leaf: i32) -> &[u32] {
        &self.rows[self.span(leaf as usize)]
    }

    /// Where a leaf's rows lie among those of all leaves.
    pub(super) fn span(&self, leaf: usize) -> Range<usize> {
        match self.starts.get(leaf..) {
            Some(&[start, end, ..]) => start as usize..end as usize,
            _ => 0..0,
        }
    }

    /// The rows of each leaf in turn.
    pub(super) fn iter(&self) -> impl Iterator<Item = &[u32]> {
        (0..self.starts.len()).map(|leaf| &self.rows[self.span(leaf)])
    }
}

/// For each row, a bit for each tree that left it out.
#[derive(Debug)]
pub(super) struct Absences {
    bits: Vec<u64>,
    words: usize,
}

impl Absences {
    pub(super) fn new(out_of_bag: OutOfBag, rows: usize) -> Self {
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
    pub(super) fn shared(&self, a: usize, b: usize) -> f64 {
        let of = |row: usize| &self.bits[row * self.words..][..self.words];
        of(a).iter().zip(of(b)).map(|(a, b)| (a & b).count_ones()).sum::<u32>().into()
    }
}

/// Weights on the rows that one query meets, cleared in time proportional to them.
pub(super) struct Weights {
    of_row: Vec<f64>,
    met: Vec<u32>,
}

impl Weights {
    pub(super) fn new(rows: usize) -> Self {
        Self { of_row: vec![0.0; rows], met: Vec::new() }
    }

    #[inline]
    pub(super) fn add(&mut self, rows: &[u32], weight: f64) {
        for &row in rows {
            if self.of_row[row as usize] == 0.0 {
                self.met.push(row);
            }
            self.of_row[row as usize] += weight;
        }
    }

    pub(super) fn take(&mut self) -> Vec<(usize, f64)> {
        self.met
            .drain(..)
            .map(|row| (row as usize, std::mem::take(&mut self.of_row[row as usize])))
            .collect()
    }
}

/// Reference rows, bucketed by their leaf in every tree.
///
/// Queries are rows by trees of leaf numbers. Where a query is compared with
/// itself, the queries begin with the reference rows.
#[derive(Debug)]
pub struct LeafIndex<'a> {
    pub(super) trees: Vec<Buckets>,
    pub(super) rows: usize,
    pub(super) out_of_bag: Option<(OutOfBag<'a>, Absences)>,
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
            if leaves.iter().any(|&leaf| leaf < 0) {
                return Err(Error::Damaged);
            }
            let counted = |&row: &usize| {
                leaves[row] > 0 && out_of_bag.is_none_or(|bags| bags.contains(tree, row))
            };
            Buckets::new((0..rows).filter(counted).map(|row| (row, leaves[row] as usize)))
        })?;
        Ok(Self {
            trees,
            rows,
            out_of_bag: out_of_bag.map(|bags| (bags, Absences::new(bags, rows))),
        })
    }
}
