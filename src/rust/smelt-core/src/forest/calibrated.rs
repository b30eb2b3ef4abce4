//! Applying a [calibration](super::calibration) to votes.

use ndarray::{ArrayView2, ArrayViewMut2, Axis};

use crate::math::ln;
use crate::simd::{greater, vectorized};
use crate::{Control, Result};

const BLOCK_ROWS: usize = 2048;

/// A calibration that has been learned.
#[derive(Debug, Clone, Copy)]
pub struct Calibration<'a> {
    /// Sets of the two slopes and then each class's offset, which is minus infinity for a class that
    /// can't occur.
    pub parameters: &'a [f64],
    /// What is added to a share before its logarithm is taken.
    pub floor: f64,
}

impl Calibration<'_> {
    /// Shares out each row's `times` by its calibrated probabilities. `votes` and `out` are rows by
    /// classes, and each row takes one of the `sets` of parameters, or without those the first.
    pub fn apply(
        self,
        (votes, times): (ArrayView2<f64>, &[f64]),
        sets: Option<&[f64]>,
        mut out: ArrayViewMut2<f64>,
        control: &Control,
    ) -> Result<()> {
        let blocks = out.axis_chunks_iter_mut(Axis(0), BLOCK_ROWS);
        let blocks = blocks.zip(votes.axis_chunks_iter(Axis(0), BLOCK_ROWS)).enumerate();
        control.map(blocks, |(block, (out, votes))| {
            let rows = block * BLOCK_ROWS..block * BLOCK_ROWS + votes.nrows();
            let start =
                |row: usize| sets.map_or(0, |sets| sets[row] as usize) * (votes.ncols() + 2);
            let starts = Vec::from_iter(rows.clone().map(start));
            vectorized!(self.of_block(votes, &times[rows], &starts, out));
            Ok(())
        })?;
        Ok(())
    }

    /// Each row's parameters begin at its one of the `starts`.
    #[inline(always)]
    fn of_block(
        self,
        votes: ArrayView2<f64>,
        times: &[f64],
        starts: &[usize],
        mut out: ArrayViewMut2<f64>,
    ) {
        let len = times.len();
        let (mut shares, mut logs) = (vec![0.0; len], vec![0.0; len]);
        let (mut tops, mut totals) = (vec![f64::MIN; len], vec![0.0; len]);
        for (class, (votes, mut scores)) in
            votes.axis_iter(Axis(1)).zip(out.axis_iter_mut(Axis(1))).enumerate()
        {
            shares.iter_mut().enumerate().for_each(|(row, share)| *share = votes[row]);
            for ((share, log), &times) in shares.iter_mut().zip(&mut logs).zip(times) {
                *share /= greater(times, 1.0);
                *log = ln(*share + self.floor);
            }
            for row in 0..len {
                let own = &self.parameters[starts[row]..];
                scores[row] = own[0] * logs[row] + own[1] * shares[row] + own[2 + class];
                tops[row] = greater(scores[row], tops[row]);
            }
        }
        for mut odds in out.axis_iter_mut(Axis(1)) {
            for row in 0..len {
                odds[row] = (odds[row] - tops[row]).exp();
                totals[row] += odds[row];
            }
        }
        for mut odds in out.axis_iter_mut(Axis(1)) {
            (0..len).for_each(|row| odds[row] = odds[row] / totals[row] * times[row]);
        }
    }
}
