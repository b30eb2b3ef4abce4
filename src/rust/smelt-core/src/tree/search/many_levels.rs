//! Searching and encoding a factor of many levels.

use super::criterion::Criterion;
use super::encoding::Encoding;
use super::groups::Groups;
use super::leader::NO_GAIN;
use super::ranks::{with_codes, RankedFrame};
use super::sample::Sample;
use super::shrinkage::LevelTable;
use crate::rng::Rng;

/// A node splits by a subset of many levels only if it has this many samples for each. With fewer,
/// new rows mostly hold levels that it never saw. Those would all take the larger side, and so miss
/// the tail of a skewed response.
const ROWS_A_LEVEL: usize = 2;

#[derive(Debug, Default)]
pub(crate) struct ManyLevels {
    groups: Groups,
    table: LevelTable,
    /// Whether each group is in the best subset.
    side: Vec<bool>,
}

impl ManyLevels {
    /// The encoding of a column, from the root's samples, which `criterion` must have entered.
    pub(crate) fn encode(
        &mut self,
        data: &RankedFrame,
        column: u32,
        samples: &[Sample],
        criterion: &mut impl Criterion,
        rng: &mut Rng,
    ) -> Option<Encoding> {
        self.group(data, column, samples);
        Encoding::new(samples, &self.groups, criterion.deviations(samples), &mut self.table, rng)
    }

    /// The best subset of a column's levels that gains more than `to_beat`: its gain, and the codes
    /// of the side with fewer draws.
    pub(super) fn search(
        &mut self,
        data: &RankedFrame,
        column: u32,
        (samples, min_leaf): (&[Sample], usize),
        criterion: &mut impl Criterion,
        to_beat: f64,
    ) -> Option<(f64, Vec<u32>)> {
        if samples.len() < 2 * ROWS_A_LEVEL {
            return None;
        }
        self.group(data, column, samples);
        if self.groups.len() < 2 || samples.len() < ROWS_A_LEVEL * self.groups.len() {
            return None;
        }
        let factor = criterion.gain_per_variance();
        let floor = factor.map_or(NO_GAIN, |factor| to_beat / factor);
        self.table.fill(&self.groups, criterion.deviations(samples));
        let found = self.table.best_subset(samples.len(), min_leaf, floor, &mut self.side)?;
        // Any other gain is shrunk by as much as the variance that the split explains.
        let gain = factor.map(|factor| factor * found.shrunken).unwrap_or_else(|| {
            let keys = Vec::from_iter(self.side.iter().map(|&marked| u32::from(marked)));
            let cut = criterion.cut_ranked_groups(samples, &self.groups, &keys, NO_GAIN);
            cut.map_or(NO_GAIN, |cut| cut.gain * (found.shrunken / found.raw).min(1.0))
        });
        (gain > to_beat).then(|| (gain, self.smaller_side(samples)))
    }

    fn smaller_side(&self, samples: &[Sample]) -> Vec<u32> {
        let signed_draws = |(sample, &group): (&Sample, &u32)| {
            i64::from(sample.count) * if self.side[group as usize] { 1 } else { -1 }
        };
        let marked_is_smaller =
            samples.iter().zip(&self.groups.of_sample).map(signed_draws).sum::<i64>() <= 0;
        let (mut codes, mut kept) = (vec![0; self.groups.len()], 0);
        for (&code, &marked) in self.groups.codes.iter().zip(&self.side) {
            codes[kept] = code;
            kept += usize::from(marked == marked_is_smaller);
        }
        codes.truncate(kept);
        codes
    }

    fn group(&mut self, data: &RankedFrame, column: u32, samples: &[Sample]) {
        let max_code = data.columns[column as usize].max_code;
        with_codes!(data.lookup(column, samples.len()), |code| self
            .groups
            .fill(samples.iter().map(|sample| code(sample.row)), max_code));
    }
}
