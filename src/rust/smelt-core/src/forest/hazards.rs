//! A survival forest's cumulative hazards, and the median times that follow from them.
//!
//! A leaf's entries are the jumps of its hazard, in order of time. A shallow tree's leaves are long,
//! and each is shared by many rows. So a worker sums such a leaf once, and keeps the result.

use std::collections::HashMap;
use std::f64::consts::LN_2;
use std::ops::Range;

use super::assignments::{Assignment, Assignments, Reads, Rows};
use crate::frame::MISSING;
use crate::tree::{Entry, Tree};
use crate::{memory, Control, Error, Result};

/// A leaf with more jumps than this is long.
const LONG_LEAF: usize = 32;

/// What one worker has made of the long leaves that it has met.
#[derive(Default)]
struct LongLeaves {
    ranges: HashMap<(u32, u32), Range<usize>>,
    entries: Vec<Entry>,
}

impl LongLeaves {
    /// Where in `entries` the leaf lies, which `add` appends the first time.
    fn find(
        &mut self,
        assignment: Assignment,
        add: impl FnOnce(&mut Vec<Entry>) -> Result<()>,
    ) -> Result<Range<usize>> {
        let key = (assignment.tree, assignment.leaf);
        if let Some(range) = self.ranges.get(&key) {
            return Ok(range.clone());
        }
        let start = self.entries.len();
        add(&mut self.entries)?;
        self.ranges.insert(key, start..self.entries.len());
        Ok(start..self.entries.len())
    }
}

fn jumps<'a>(
    trees: &[Tree<'a>],
    assignment: Assignment,
) -> Result<impl ExactSizeIterator<Item = Entry> + 'a> {
    let tree = *trees.get(assignment.tree as usize).ok_or(Error::Damaged)?;
    Ok(tree.entries(tree.node(assignment.leaf)?))
}

/// Each row's cumulative hazard at `columns` ascending times, row by row. `first_column` has, for
/// each event time, the first of those that is not before it.
pub fn cumulative_hazards(
    rows: Rows,
    first_column: &[usize],
    columns: usize,
    control: &Control,
) -> Result<Vec<f64>> {
    let column_of = |time: u32| first_column.get(time as usize).copied().ok_or(Error::Damaged);
    let hazards = |long: &mut LongLeaves, _, assignments: Assignments, out: &mut [f64]| {
        out.fill(0.0);
        let trees = assignments.trees() as f64;
        assignments.each(|assignment| {
            let (jumps, share) = (jumps(rows.trees(), assignment)?, assignment.weight / trees);
            let mut add = |column: usize, jump: f64| {
                out.get_mut(column).into_iter().for_each(|out| *out += jump * share);
            };
            if jumps.len() <= LONG_LEAF.max(2 * columns) {
                return jumps
                    .into_iter()
                    .try_for_each(|(time, jump)| column_of(time).map(|column| add(column, jump)));
            }
            let by_column = long.find(assignment, |entries| {
                let start = entries.len();
                memory::reserve_more(entries, columns + 1)?;
                for (time, jump) in jumps {
                    let column = column_of(time)? as u32;
                    match entries[start..].last_mut() {
                        Some(last) if last.0 == column => last.1 += jump,
                        _ => entries.push((column, jump)),
                    }
                }
                Ok(())
            })?;
            long.entries[by_column].iter().for_each(|&(column, jump)| add(column as usize, jump));
            Ok(())
        })?;
        (1..out.len()).for_each(|column| out[column] += out[column - 1]);
        Ok(())
    };
    rows.summarise(columns, Reads::Leaves, LongLeaves::default, hazards, control)
}

/// One row's mean cumulative hazard, in a form that is quick to read at any time.
struct Curve {
    /// Each long leaf's hazard after each of its jumps.
    long: LongLeaves,
    /// The row's long leaves.
    searches: Vec<Search>,
    /// The sum of its other leaves' jumps at each event time, which is zero between rows.
    short_jumps: Vec<f64>,
    /// The times of those jumps, and the hazard after each.
    short: Vec<Entry>,
}

/// The search for a time among the jumps of a cumulative hazard, which narrows with each step.
struct Search {
    first: usize,
    /// The jumps that may lie on either side of the time.
    open: Range<usize>,
    /// The first jump after the time that was tried last.
    split: usize,
    share: f64,
}

impl Search {
    fn new(jumps: Range<usize>, share: f64) -> Self {
        Self { first: jumps.start, split: jumps.start, open: jumps, share }
    }

    fn hazard_at(&mut self, time: u32, entries: &[Entry]) -> f64 {
        let open = &entries[self.open.clone()];
        self.split = self.open.start + open.partition_point(|entry| entry.0 <= time);
        entries[self.first..self.split].last().map_or(0.0, |last| self.share * last.1)
    }

    fn narrow(&mut self, is_later: bool) {
        *(if is_later { &mut self.open.start } else { &mut self.open.end }) = self.split;
    }
}

impl Curve {
    fn new(event_times: usize) -> Self {
        let (long, short_jumps) = (LongLeaves::default(), vec![0.0; event_times]);
        Self { long, searches: Vec::new(), short_jumps, short: Vec::new() }
    }

    fn load(&mut self, trees: &[Tree], assignments: Assignments) -> Result<()> {
        self.searches.clear();
        self.short.clear();
        assignments.each(|assignment| {
            let (jumps, share) =
                (jumps(trees, assignment)?, assignment.weight / assignments.trees() as f64);
            if jumps.len() > LONG_LEAF {
                let range = self.long.find(assignment, |entries| {
                    let start = entries.len();
                    memory::reserve_more(entries, jumps.len())?;
                    entries.extend(jumps);
                    accumulate(&mut entries[start..]);
                    Ok(())
                })?;
                self.searches.push(Search::new(range, share));
                return Ok(());
            }
            for (time, jump) in jumps {
                let sum = self.short_jumps.get_mut(time as usize).ok_or(Error::Damaged)?;
                if *sum == 0.0 {
                    self.short.push((time, 0.0));
                }
                *sum += jump * share;
            }
            Ok(())
        })?;
        self.short.sort_unstable_by_key(|entry| entry.0);
        for (time, jump) in &mut self.short {
            *jump = std::mem::take(&mut self.short_jumps[*time as usize]);
        }
        accumulate(&mut self.short);
        Ok(())
    }

    /// The first event time at which the hazard is at least `level`.
    fn time_of(&mut self, level: f64) -> Option<u32> {
        let (mut low, mut high) = (0, self.short_jumps.len() as u32);
        let mut short = Search::new(0..self.short.len(), 1.0);
        while low < high {
            let middle = low.midpoint(high);
            let long =
                self.searches.iter_mut().map(|leaf| leaf.hazard_at(middle, &self.long.entries));
            let is_later = long.sum::<f64>() + short.hazard_at(middle, &self.short) < level;
            self.searches.iter_mut().chain([&mut short]).for_each(|leaf| leaf.narrow(is_later));
            (low, high) = if is_later { (middle + 1, high) } else { (low, middle) };
        }
        ((low as usize) < self.short_jumps.len()).then_some(low)
    }
}

fn accumulate(jumps: &mut [Entry]) {
    (1..jumps.len()).for_each(|index| jumps[index].1 += jumps[index - 1].1);
}

/// For each row, which of so many `event_times`, from 0, its chance of survival falls to a half at.
pub fn median_times(rows: Rows, event_times: usize, control: &Control) -> Result<Vec<f64>> {
    let median = |curve: &mut Curve, _, assignments: Assignments, out: &mut [f64]| {
        curve.load(rows.trees(), assignments)?;
        out[0] = curve.time_of(LN_2).map_or(MISSING, f64::from);
        Ok(())
    };
    rows.summarise(1, Reads::Leaves, || Curve::new(event_times), median, control)
}
