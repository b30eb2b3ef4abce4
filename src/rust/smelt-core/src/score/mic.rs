//! The maximal information coefficient, by the approximation of Reshef et al. (2011).
//!
//! One axis is cut into rows of equal size. The other is cut, between clumps of points,
//! into the columns that leave the least entropy of rows. That entropy is a sum over
//! columns, so the best cuts follow from a min-plus recurrence.

use super::binning::{count_logs, cut, equal_parts};
use super::variable::{Coded, Groups};
use crate::simd::{lesser, vectorized, LANES};
use crate::{Control, Result};

/// A grid has at most the number of points to this power of cells.
const CELLS_EXPONENT: f64 = 0.6;

const CLUMPS_PER_COLUMN: usize = 15;

/// Clumps whose recurrences advance together, so that each earlier result is loaded once.
const BLOCK: usize = 2 * LANES;

pub(super) fn mic(x: &Groups, y: &Groups, control: &Control) -> Result<f64> {
    let cells = (x.order.len() as f64).powf(CELLS_EXPONENT).max(4.0);
    let logs = count_logs(x.order.len());
    let mut best = 0.0_f64;
    for (across, up) in [(x, y), (y, x)] {
        for wanted in 2..=(cells / 2.0) as usize {
            let rows = cut(up, &equal_parts(&up.starts, wanted));
            let columns = (cells / wanted as f64) as usize;
            if rows.levels > 1 {
                let clumps = Clumps::new(across, &rows, CLUMPS_PER_COLUMN * columns);
                best = best.max(clumps.best_score(columns, &logs, control)?);
            }
        }
    }
    Ok(best.min(1.0))
}

/// The places where a column may end, from the first point to past the last.
struct Clumps {
    starts: Vec<u32>,
    /// For each row, its points before each place.
    before: Vec<Vec<u32>>,
}

impl Clumps {
    /// Neighbours in one row form a clump, and so do ties. Past `most`, clumps are merged.
    fn new(across: &Groups, rows: &Coded, most: usize) -> Self {
        let labels = Vec::from_iter(across.order.iter().map(|&point| rows.codes[point as usize]));
        let (mut starts, mut previous) = (Vec::new(), None);
        for ends in across.starts.windows(2) {
            let ties = &labels[ends[0] as usize..ends[1] as usize];
            let row = Some(ties[0]).filter(|first| ties.iter().all(|row| row == first));
            if row.is_none() || row != previous {
                starts.push(ends[0]);
            }
            previous = row;
        }
        starts.push(labels.len() as u32);
        if starts.len() - 1 > most {
            let kept = [vec![0], equal_parts(&starts, most), vec![starts.len() - 1]].concat();
            starts = kept.iter().map(|&clump| starts[clump]).collect();
        }
        let mut before = vec![vec![0; starts.len()]; rows.levels];
        for (clump, ends) in starts.windows(2).enumerate() {
            before.iter_mut().for_each(|counts| counts[clump + 1] = counts[clump]);
            for &row in &labels[ends[0] as usize..ends[1] as usize] {
                before[row as usize][clump + 1] += 1;
            }
        }
        Self { starts, before }
    }

    /// Fills one lane with the entropy, times the size, of a column from each place to `end`.
    fn fill_costs(&self, costs: &mut [[f64; BLOCK]], lane: usize, end: usize, logs: &[f64]) {
        let (costs, beyond) = costs.split_at_mut(end);
        for (cost, start) in costs.iter_mut().zip(&self.starts) {
            cost[lane] = logs[(self.starts[end] - start) as usize];
        }
        for counts in &self.before {
            let at_end = counts[end];
            for (cost, count) in costs.iter_mut().zip(counts) {
                cost[lane] -= logs[(at_end - count) as usize];
            }
        }
        beyond.iter_mut().for_each(|cost| cost[lane] = f64::INFINITY);
    }

    /// The greatest normalised information of a grid with up to `columns` columns.
    fn best_score(&self, columns: usize, logs: &[f64], control: &Control) -> Result<f64> {
        let places = self.starts.len();
        // For each number of columns, the least cost of the points before each place.
        let mut least = vec![vec![0.0; places]; columns.min(places - 1)];
        let mut costs = vec![[0.0; BLOCK]; places];
        for first in (1..places).step_by(BLOCK) {
            control.check()?;
            let ends = first..places.min(first + BLOCK);
            let costs = &mut costs[..ends.end];
            for (lane, end) in ends.clone().enumerate() {
                self.fill_costs(costs, lane, end, logs);
            }
            least[0][ends.clone()].copy_from_slice(&costs[0][..ends.len()]);
            for count in 1..least.len() {
                let found = vectorized!(min_plus(&least[count - 1], costs));
                least[count][ends.clone()].copy_from_slice(&found[..ends.len()]);
            }
        }
        let points = f64::from(self.starts[places - 1]);
        let score = |(fewer, costs): (usize, &Vec<f64>)| {
            let information = (least[0][places - 1] - costs[places - 1]) / points;
            information / ((fewer + 1).min(self.before.len()) as f64).ln()
        };
        Ok(least.iter().enumerate().skip(1).map(score).fold(0.0, f64::max))
    }
}

#[inline(always)]
fn min_plus(earlier: &[f64], costs: &[[f64; BLOCK]]) -> [f64; BLOCK] {
    let mut least = [f64::INFINITY; BLOCK];
    for (earlier, costs) in earlier.iter().zip(costs) {
        for lane in 0..BLOCK {
            least[lane] = lesser(earlier + costs[lane], least[lane]);
        }
    }
    least
}
