//! The maximal information coefficient, by the approximation of Reshef et al. (2011).
//!
//! One axis is cut into rows of equal size. The other is cut, between clumps of points,
//! into the columns that leave the least entropy of rows. That entropy is a sum over
//! columns, so the best cuts follow from a min-plus recurrence.

use std::ops::Range;

use super::binning::{bins_of_groups, count_logs, equal_parts};
use super::variable::Groups;
use crate::simd::{lesser, vectorized, LANES};
use crate::{Control, Result};

/// A grid has at most the number of points to this power of cells.
const CELLS_EXPONENT: f64 = 0.6;

const CLUMPS_PER_COLUMN: usize = 15;

/// Clumps whose recurrences advance together, so that each earlier result is loaded once.
const BLOCK: usize = 2 * LANES;

/// Ruling out long columns pays for so many columns, in all and for each row, and with so many
/// places for each column.
const BOUNDED_COLUMNS: usize = 64;
const BOUNDED_COLUMNS_A_ROW: usize = 8;
const BOUNDED_PLACES: usize = 4;

/// A price is sought so many times at most, until its grid lacks no more than so many columns.
const MAX_PRICES: usize = 16;
const SPARE_COLUMNS: usize = 4;

pub(super) fn mic(x: &Groups, y: &Groups, control: &Control) -> Result<f64> {
    let cells = (x.order.len() as f64).powf(CELLS_EXPONENT).max(4.0);
    let logs = count_logs(x.order.len());
    let mut best = 0.0_f64;
    for (across, up) in [(x, y), (y, x)] {
        let points = Points::new(across, up);
        let score = |last: &mut Option<Rows>, wanted: usize| {
            let (cuts, columns) =
                (equal_parts(&up.starts, wanted), (cells / wanted as f64) as usize);
            if cuts.is_empty() {
                return Ok(0.0);
            }
            last.take_if(|rows| rows.cuts != cuts);
            let rows = last.get_or_insert_with(|| Rows::new(&points, up.len(), cuts));
            // A grid with the same rows has had all the clumps, and at least as many columns.
            if rows.is_exhausted {
                return Ok(0.0);
            }
            rows.is_exhausted = rows.starts.len() - 1 <= CLUMPS_PER_COLUMN * columns;
            Clumps::new(&points, rows, CLUMPS_PER_COLUMN * columns)
                .best_score(columns, &logs, control)
        };
        let wanted = 2..(cells / 2.0) as usize + 1;
        control.fold(wanted, || None, score, |score| best = best.max(score))?;
    }
    Ok(best.min(1.0))
}

/// The distinct points, in ascending order across and then up.
struct Points {
    /// Each one's group on the upright axis.
    heights: Vec<u32>,
    /// How many points come before each, and then their number.
    before: Vec<u32>,
    /// The first of each group across, and then their number.
    firsts: Vec<u32>,
}

impl Points {
    fn new(across: &Groups, up: &Groups) -> Self {
        let (mut sorted, mut next) = (vec![0; up.order.len()], across.starts.clone());
        for &point in &up.order {
            let place = &mut next[across.coded.codes[point as usize] as usize];
            sorted[*place as usize] = up.coded.codes[point as usize];
            *place += 1;
        }
        let (mut heights, mut before, mut firsts) = (Vec::new(), vec![0], vec![0]);
        for ends in across.starts.windows(2) {
            for equals in sorted[ends[0] as usize..ends[1] as usize].chunk_by(u32::eq) {
                before.push(before[heights.len()] + equals.len() as u32);
                heights.push(equals[0]);
            }
            firsts.push(heights.len() as u32);
        }
        Self { heights, before, firsts }
    }
}

/// The rows of a grid, and their clumps. Neighbours in one row form a clump, and so do ties.
struct Rows {
    cuts: Vec<usize>,
    /// The row of each distinct point.
    labels: Vec<u32>,
    /// For each clump and past the last, the distinct points before it, and all of them.
    firsts: Vec<u32>,
    starts: Vec<u32>,
    is_exhausted: bool,
}

impl Rows {
    fn new(points: &Points, heights: usize, cuts: Vec<usize>) -> Self {
        let bins = bins_of_groups(heights, &cuts);
        let labels = Vec::from_iter(points.heights.iter().map(|&height| bins[height as usize]));
        let (mut firsts, mut count, mut previous) = (vec![0; points.firsts.len()], 0, [1, 0]);
        for ends in points.firsts.windows(2) {
            let [low, high] = [labels[ends[0] as usize], labels[ends[1] as usize - 1]];
            firsts[count] = ends[0];
            count += usize::from((low != high) | (previous[0] != low) | (previous[1] != low));
            previous = [low, high];
        }
        firsts[count] = labels.len() as u32;
        firsts.truncate(count + 1);
        let starts = firsts.iter().map(|&first| points.before[first as usize]).collect();
        Self { cuts, labels, firsts, starts, is_exhausted: false }
    }
}

/// The places where a column may end, from the first point to past the last.
struct Clumps {
    starts: Vec<u32>,
    /// For each row, its points before each place.
    before: Vec<Vec<u32>>,
}

impl Clumps {
    /// Past `most`, clumps are merged.
    fn new(points: &Points, rows: &Rows, most: usize) -> Self {
        let count = rows.starts.len() - 1;
        let kept = if count > most {
            [vec![0], equal_parts(&rows.starts, most), vec![count]].concat()
        } else {
            Vec::from_iter(0..=count)
        };
        let mut counts = vec![0; rows.cuts.len() + 1];
        let mut before = vec![vec![0; kept.len()]; counts.len()];
        for (place, ends) in kept.windows(2).enumerate() {
            for point in rows.firsts[ends[0]] as usize..rows.firsts[ends[1]] as usize {
                counts[rows.labels[point] as usize] +=
                    points.before[point + 1] - points.before[point];
            }
            before.iter_mut().zip(&counts).for_each(|(before, &count)| before[place + 1] = count);
        }
        Self { starts: kept.iter().map(|&clump| rows.starts[clump]).collect(), before }
    }

    /// The entropy, times the size, of a column between two places.
    fn cost(&self, start: usize, end: usize, logs: &[f64]) -> f64 {
        let log = |counts: &[u32]| logs[(counts[end] - counts[start]) as usize];
        self.before.iter().fold(log(&self.starts), |cost, counts| cost - log(counts))
    }

    /// Fills one lane with the cost from each of some places to the one after them.
    fn fill_costs(
        &self,
        costs: &mut [[f64; BLOCK]],
        lane: usize,
        from: Range<usize>,
        logs: &[f64],
    ) {
        let (costs, beyond) = costs.split_at_mut(from.len());
        for (cost, start) in costs.iter_mut().zip(&self.starts[from.clone()]) {
            cost[lane] = logs[(self.starts[from.end] - start) as usize];
        }
        for counts in &self.before {
            let at_end = counts[from.end];
            for (cost, count) in costs.iter_mut().zip(&counts[from.clone()]) {
                cost[lane] -= logs[(at_end - count) as usize];
            }
        }
        beyond.iter_mut().for_each(|cost| cost[lane] = f64::INFINITY);
    }

    /// The least cost of a grid of one column, of two, and so on up to `columns`. A column starts no
    /// sooner than the `earliest` place for its end.
    fn least_costs(
        &self,
        columns: usize,
        earliest: impl Fn(usize) -> usize,
        logs: &[f64],
        control: &Control,
    ) -> Result<Vec<f64>> {
        let (places, last) = (self.starts.len(), self.starts.len() - 1);
        // For each number of columns but the greatest, the least cost of the points before each place.
        let mut least = vec![vec![0.0; places]; (columns - 1).max(1)];
        least[0] = (0..places).map(|end| self.cost(0, end, logs)).collect();
        let mut costs = Vec::new();
        for first in (1..places).step_by(BLOCK).filter(|_| columns > 2) {
            control.check()?;
            let (from, ends) = (earliest(first), first..places.min(first + BLOCK));
            costs.resize(ends.end - from, [0.0; BLOCK]);
            for (lane, end) in ends.clone().enumerate() {
                self.fill_costs(&mut costs, lane, from..end, logs);
            }
            for count in 1..least.len() {
                let found = vectorized!(min_plus(&least[count - 1][from..], &costs));
                least[count][ends.clone()].copy_from_slice(&found[..ends.len()]);
            }
        }
        let closed = |start: usize| least[least.len() - 1][start] + self.cost(start, last, logs);
        let most = (0..last).map(closed).fold(f64::INFINITY, f64::min);
        Ok(least.iter().map(|costs| costs[last]).chain([most]).take(columns).collect())
    }

    /// The number of columns of the best grid if each has a `price`, and for each end the earliest
    /// start of a column in any grid within `slack` of that. Cutting a column never raises its cost,
    /// so a start that has fallen behind never catches up (Killick, Fearnhead and Eckley, 2012).
    fn priced(&self, price: f64, slack: f64, logs: &[f64]) -> (usize, Vec<usize>) {
        let (mut best, mut earliest) = (vec![(0.0, 0)], vec![0]);
        let mut open: Vec<(usize, f64)> = vec![(0, 0.0)];
        for end in 1..self.starts.len() {
            earliest.push(open[0].0);
            let mut least = (f64::INFINITY, 0);
            for (start, total) in &mut open {
                *total = best[*start].0 + self.cost(*start, end, logs);
                if *total < least.0 {
                    least = (*total, best[*start].1);
                }
            }
            best.push((least.0 + price, least.1 + 1));
            open.retain(|&(_, total)| total <= least.0 + price + slack);
            open.push((end, 0.0));
        }
        (best[best.len() - 1].1, earliest)
    }

    /// For each end, the earliest start of a column in the best grid of so many `columns`. Under any
    /// price, that grid costs no more than a smaller one does plus the price of the spare columns.
    fn earliest_starts(
        &self,
        columns: usize,
        logs: &[f64],
        control: &Control,
    ) -> Result<Option<Vec<usize>>> {
        let (mut price, mut low, mut high) = (self.before.len() as f64, None, None);
        for _ in 0..MAX_PRICES {
            control.check()?;
            match columns.checked_sub(self.priced(price, 0.0, logs).0) {
                None => low = Some(price),
                Some(spare) => high = Some((price, spare)),
            }
            price = match (low, high) {
                (_, Some((_, spare))) if spare <= SPARE_COLUMNS => break,
                (Some(low), Some((high, _))) => (low + high) / 2.0,
                (Some(_), None) => price * 1.3,
                (None, _) => price / 1.3,
            };
        }
        // The slack is widened for rounding.
        Ok(high.map(|(price, spare)| self.priced(price, price * spare as f64 + 1e-3, logs).1))
    }

    /// The greatest normalised information of a grid with up to `columns` columns.
    fn best_score(&self, columns: usize, logs: &[f64], control: &Control) -> Result<f64> {
        let (rows, last) = (self.before.len(), self.starts.len() - 1);
        let columns = columns.min(last);
        let (whole, points) = (self.cost(0, last, logs), f64::from(self.starts[last]));
        let score =
            |count: usize, cost: f64| (whole - cost) / points / (count.min(rows) as f64).ln();
        let is_long = columns >= BOUNDED_COLUMNS.max(BOUNDED_COLUMNS_A_ROW * rows)
            && last >= BOUNDED_PLACES * columns;
        let earliest = if is_long { self.earliest_starts(columns, logs, control)? } else { None };
        // Grids with as many columns as rows, or more, share a divisor. Of those the largest is best.
        let (mut best, mut unbounded) = (0.0_f64, columns);
        if let Some(earliest) = earliest {
            let costs = self.least_costs(columns, |end| earliest[end], logs, control)?;
            (best, unbounded) = (score(columns, costs[columns - 1]), rows - 1);
        }
        let costs = self.least_costs(unbounded, |_| 0, logs, control)?;
        Ok(costs
            .into_iter()
            .zip(1..)
            .skip(1)
            .map(|(cost, count)| score(count, cost))
            .fold(best, f64::max))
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rng::{below, stream, Purpose};

    #[test]
    fn ruling_out_long_columns_keeps_the_least_cost() {
        let (mut rng, control) = (stream(1, Purpose::Start, 0), Control::new(1));
        for (rows, columns) in [(2, 20), (3, 31), (5, 40)] {
            let mut clumps = Clumps { starts: vec![0], before: vec![vec![0]; rows] };
            for place in 0..400 {
                for (row, before) in clumps.before.iter_mut().enumerate() {
                    let most = if place / 90 == row { 12 } else { 6 };
                    before.push(before[place] + below(&mut rng, most) as u32);
                }
                clumps.starts.push(clumps.before.iter().map(|before| before[place + 1]).sum());
            }
            let logs = count_logs(clumps.starts[400] as usize);
            let earliest = clumps.earliest_starts(columns, &logs, &control).unwrap().unwrap();
            assert!(earliest[400] > 0);
            let plain = clumps.least_costs(columns, |_| 0, &logs, &control).unwrap();
            let found = clumps.least_costs(columns, |end| earliest[end], &logs, &control).unwrap();
            assert_eq!(found[columns - 1], plain[columns - 1]);
        }
    }
}
