//! Cells of rows that have nearly the same key.

use ndarray::ArrayView2;

use crate::sort::ordered_bits;
use crate::{Control, Result};

/// Rows, divided into cells.
#[derive(Debug)]
pub struct Cells {
    /// The rows, one cell after another.
    pub rows: Vec<usize>,
    /// How many each cell has.
    pub sizes: Vec<usize>,
}

/// The cells of each of some `keys`, which are rows by variates. A cell is halved along its widest
/// variate, never between ties, while each half keeps the `least` number of `subjects`. Those are
/// numbered below the number of rows, and a row without one does not count.
pub fn matched_cells(
    keys: &[ArrayView2<f64>],
    subjects: &[Option<usize>],
    least: usize,
    control: &Control,
) -> Result<Vec<Cells>> {
    control.map(keys, |&key| {
        let mut cells = Cells { rows: Vec::from_iter(0..key.nrows()), sizes: Vec::new() };
        let mut seen = Subjects { of_rows: subjects, marks: vec![0; subjects.len()], mark: 0 };
        let mut open = vec![&mut cells.rows[..]];
        while let Some(rows) = open.pop() {
            control.check()?;
            let Some(cut) = halve(key, rows, &mut seen, least) else {
                cells.sizes.push(rows.len());
                continue;
            };
            let (first, second) = rows.split_at_mut(cut);
            open.extend([second, first]);
        }
        Ok(cells)
    })
}

/// Sorts the `rows`, and returns the size of their first half.
fn halve(
    key: ArrayView2<f64>,
    rows: &mut [usize],
    subjects: &mut Subjects,
    least: usize,
) -> Option<usize> {
    let len = rows.len();
    if len < 2 * least {
        return None;
    }
    let with_spread = |variate: usize| {
        let (values, mut sum, mut squares) = (key.column(variate), 0.0, 0.0);
        for value in rows.iter().map(|&row| values[row] - values[rows[0]]) {
            (sum, squares) = (sum + value, squares + value * value);
        }
        (variate, squares - sum * sum / len as f64)
    };
    let (widest, _) = (0..key.ncols()).map(with_spread).max_by(|a, b| a.1.total_cmp(&b.1))?;
    let mut sorted =
        Vec::from_iter(rows.iter().map(|&row| (ordered_bits(key[[row, widest]]), row)));
    sorted.sort_by_key(|&(bits, _)| bits);
    rows.iter_mut().zip(&sorted).for_each(|(row, entry)| *row = entry.1);
    let first = subjects.rows_for(least, rows.iter())?;
    let last = len - subjects.rows_for(least, rows.iter().rev())?;
    let cuts = (first..=last).filter(|&cut| sorted[cut - 1].0 < sorted[cut].0);
    cuts.min_by_key(|cut| (2 * cut).abs_diff(len))
}

struct Subjects<'a> {
    of_rows: &'a [Option<usize>],
    /// For each subject, the latest count that has met it.
    marks: Vec<usize>,
    mark: usize,
}

impl Subjects<'_> {
    /// How many of the `rows` it takes to meet so many subjects.
    fn rows_for<'r>(
        &mut self,
        count: usize,
        mut rows: impl Iterator<Item = &'r usize>,
    ) -> Option<usize> {
        self.mark += 1;
        let mut met = 0;
        let last = rows.position(|&row| {
            if let Some(subject) = self.of_rows[row] {
                met += usize::from(self.marks[subject] != self.mark);
                self.marks[subject] = self.mark;
            }
            met >= count
        })?;
        Some(last + 1)
    }
}
