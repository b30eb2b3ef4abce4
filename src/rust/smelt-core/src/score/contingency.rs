//! Measures on the table of counts of two categorical variables.

use std::f64::consts::LN_2;

use statrs::function::factorial::{ln_binomial, ln_factorial};

use super::chance::{information_level, ChanceInformation};
use super::finding::{Finding, MarginalTest, Note};
use super::tail::log_sum_exp;
use super::variable::Coded;

/// From this expected count in every cell, the G statistic needs only Williams's correction.
const WELL_FILLED: f64 = 3.0;

/// In no table does chance raise the G statistic by more than this factor.
pub(super) const MAX_INFLATION: f64 = 1.5;

#[derive(Debug, Clone, Copy)]
struct Cell {
    row: usize,
    column: usize,
    count: u64,
}

/// Only the cells that have a count, so that its size never exceeds the data's.
#[derive(Debug)]
pub(crate) struct Table {
    cells: Vec<Cell>,
    rows: Vec<u64>,
    columns: Vec<u64>,
    total: u64,
}

fn entropy(counts: impl Iterator<Item = u64>, total: u64) -> f64 {
    let share = |count| count as f64 / total as f64;
    counts.filter(|&count| count > 0).map(|count| -share(count) * share(count).ln()).sum()
}

/// How far a chi-squared statistic exceeds its chance level, as a share of the `most` it can be.
pub(super) fn share_beyond_chance(statistic: f64, freedom: f64, most: f64) -> f64 {
    (statistic - freedom - (2.0 * freedom).sqrt()) / most
}

impl Table {
    pub(crate) fn new(x: &Coded, y: &Coded) -> Self {
        let pairs = x.codes.iter().zip(&y.codes);
        let places = pairs.map(|(&row, &column)| row as usize * y.levels + column as usize);
        let cell =
            |place: usize, count| Cell { row: place / y.levels, column: place % y.levels, count };
        let cells: Vec<Cell> = if x.levels * y.levels <= 4 * x.codes.len() {
            let mut counts = vec![0; x.levels * y.levels];
            places.for_each(|place| counts[place] += 1);
            let mut cells = Vec::with_capacity(counts.len().min(x.codes.len()));
            for (row, counts) in counts.chunks(y.levels.max(1)).enumerate() {
                let filled = counts.iter().enumerate().filter(|&(_, &count)| count > 0);
                cells.extend(filled.map(|(column, &count)| Cell { row, column, count }));
            }
            cells
        } else {
            let mut places: Vec<usize> = places.collect();
            places.sort_unstable();
            places.chunk_by(usize::eq).map(|run| cell(run[0], run.len() as u64)).collect()
        };
        let (mut rows, mut columns) = (vec![0; x.levels], vec![0; y.levels]);
        for cell in &cells {
            rows[cell.row] += cell.count;
            columns[cell.column] += cell.count;
        }
        Self { cells, rows, columns, total: x.codes.len() as u64 }
    }

    /// The counts of the cells that have one.
    pub(crate) fn counts(&self) -> impl Iterator<Item = u64> + '_ {
        self.cells.iter().map(|cell| cell.count)
    }

    fn expected(&self, row: usize, column: usize) -> f64 {
        self.rows[row] as f64 * self.columns[column] as f64 / self.total as f64
    }

    /// Mutual information, in nats.
    pub(super) fn information(&self) -> f64 {
        let term = |cell: &Cell| {
            cell.count as f64 * (cell.count as f64 / self.expected(cell.row, cell.column)).ln()
        };
        (self.cells.iter().map(term).sum::<f64>() / self.total as f64).max(0.0)
    }

    pub(crate) fn margins(&self) -> [&[u64]; 2] {
        [&self.rows, &self.columns]
    }

    fn freedom(&self) -> f64 {
        ((self.rows.len() - 1) * (self.columns.len() - 1)) as f64
    }

    /// The mean information when the rows are paired at random.
    pub(super) fn chance_information(&self) -> f64 {
        ChanceInformation::new(&self.columns, self.total).with(self.rows.iter().copied())
    }

    pub(super) fn information_gain(&self) -> Finding {
        let chance = information_level(self.chance_information(), self.total as usize);
        Finding::beyond(self.information(), chance)
    }

    pub(super) fn gain_ratio(&self) -> Finding {
        let (gain, spread) =
            (self.information_gain(), entropy(self.rows.iter().copied(), self.total));
        if spread > 0.0 {
            Finding { excess: gain.excess / spread, ..Finding::of(gain.score / spread) }
        } else {
            Finding::beyond(0.0, 0.0)
        }
    }

    /// The bits a row saved in coding the columns, given the rows (Kononenko, 1995).
    pub(super) fn compression(&self) -> f64 {
        let spare = self.columns.len() as u64 - 1;
        let arrangements = |&size: &u64| ln_factorial(size) + ln_binomial(size + spare, spare);
        let before = arrangements(&self.total)
            - self.columns.iter().map(|&size| ln_factorial(size)).sum::<f64>();
        let after = self.rows.iter().map(arrangements).sum::<f64>()
            - self.cells.iter().map(|cell| ln_factorial(cell.count)).sum::<f64>();
        (before - after) / LN_2 / self.total as f64
    }

    fn pearson(&self) -> f64 {
        let term = |cell: &Cell| {
            let expected = self.expected(cell.row, cell.column);
            (cell.count as f64 - expected).powi(2) / expected
        };
        // An empty cell adds its expected count; their sum is exact in integers.
        let filled: u64 =
            self.cells.iter().map(|cell| self.rows[cell.row] * self.columns[cell.column]).sum();
        let empty = (self.total * self.total - filled) as f64 / self.total as f64;
        self.cells.iter().map(term).sum::<f64>() + empty
    }

    fn least_expected(&self) -> f64 {
        let least = |totals: &[u64]| totals.iter().copied().min().unwrap_or(0) as f64;
        least(&self.rows) * least(&self.columns) / self.total as f64
    }

    /// Cochran's rule: an expected count below 1, or over a fifth of them below 5.
    pub(super) fn is_sparse(&self) -> bool {
        let mut columns = self.columns.clone();
        columns.sort_unstable();
        let small_in = |row: &u64| columns.partition_point(|column| row * column < 5 * self.total);
        let small: usize = self.rows.iter().map(small_in).sum();
        self.least_expected() < 1.0 || 5 * small > self.rows.len() * columns.len()
    }

    pub(super) fn chi_squared(&self) -> Finding {
        Finding::chi_squared(self.pearson(), self.freedom() as usize)
    }

    /// The G statistic, with Williams's (1976) correction or, in a sparse table, a cautious one.
    pub(super) fn likelihood_ratio(&self) -> Finding {
        let n = self.total as f64;
        let rarity = |sizes: &[u64]| sizes.iter().map(|&size| n / size as f64).sum::<f64>() - 1.0;
        let inflation = if self.least_expected() >= WELL_FILLED {
            1.0 + rarity(&self.rows) * rarity(&self.columns) / (6.0 * n * self.freedom())
        } else {
            MAX_INFLATION
        };
        let statistic = 2.0 * n * self.information();
        Finding::chi_squared(statistic / inflation, self.freedom() as usize).scored(statistic)
    }

    /// Cramér's V, with the test that the table's size and counts call for.
    pub(super) fn association(&self) -> Finding {
        let plain = self.chi_squared();
        let (n, sides) = (self.total as f64, [self.rows.len(), self.columns.len()]);
        let strength = (plain.score / (n * (sides[0].min(sides[1]) - 1) as f64)).sqrt();
        let found = if sides != [2, 2] || (n >= 40.0 && self.least_expected() >= 5.0) {
            plain.noted(Note::ChiSquared)
        } else if n >= 40.0 && self.least_expected() >= 1.0 {
            let gap = (self.first_count() as f64 - self.expected(0, 0)).abs();
            let shrink = if gap > 0.5 { 1.0 - 0.5 / gap } else { 0.0 };
            Finding::chi_squared(plain.score * shrink * shrink, 1).noted(Note::Yates)
        } else {
            Finding { test: MarginalTest::Exact(self.fisher_log_p()), ..plain }
                .noted(Note::ExactFisher)
        };
        let most = (n - 1.0) * (sides[0].min(sides[1]) - 1) as f64;
        Finding { excess: share_beyond_chance(plain.score, self.freedom(), most), ..found }
            .scored(strength)
    }

    fn first_count(&self) -> u64 {
        self.cells.iter().find(|cell| cell.row + cell.column == 0).map_or(0, |cell| cell.count)
    }

    /// Sums the 2 by 2 tables with these margins that are no likelier than this one.
    fn fisher_log_p(&self) -> f64 {
        let counts = Hypergeometric::new([self.rows[0], self.rows[1], self.columns[0]]);
        let own = counts.log_weight(self.first_count());
        counts.log_p(|count| counts.log_weight(count) <= own + 1e-7)
    }
}

/// The first count of a 2 by 2 table whose rows are paired at random.
pub(super) struct Hypergeometric {
    least: u64,
    /// The log chance of each count from the `least` on, but for a constant.
    logs: Vec<f64>,
}

impl Hypergeometric {
    /// The totals are those of both rows, and of the first column.
    pub(super) fn new([upper, lower, left]: [u64; 3]) -> Self {
        let (least, mut logs) = (left.saturating_sub(lower), vec![0.0]);
        for count in least..left.min(upper) {
            let gained = ((upper - count) * (left - count)) as f64;
            let lost = ((count + 1) * (lower + count + 1 - left)) as f64;
            logs.push(logs[logs.len() - 1] + (gained / lost).ln());
        }
        Self { least, logs }
    }

    fn log_weight(&self, count: u64) -> f64 {
        self.logs[(count - self.least) as usize]
    }

    /// The log chance of the counts that are `extreme`.
    pub(super) fn log_p(&self, extreme: impl Fn(u64) -> bool) -> f64 {
        let all = self.logs.iter().map(|&log| (log, 1.0));
        let some = (self.least..).zip(all.clone()).filter(|&(count, _)| extreme(count));
        (log_sum_exp(some.map(|(_, term)| term)) - log_sum_exp(all)).min(0.0)
    }
}
