//! Searching and encoding a factor of many levels.

use super::criterion::Criterion;
use super::encoding::{Encoder, Encoding};
use super::groups::Groups;
use super::lane::{Lane, Reader};
use super::leader::NO_GAIN;
use super::level_sums::LevelSums;
use super::ranks::{ColumnKind, Ranks};
use super::shrinkage::SubsetFinder;
use super::split::{Found, Search, Split};
use crate::rng::Rng;

/// A node splits by a subset of many levels only if it has this many samples for each. With fewer,
/// new rows mostly hold levels that it never saw. Those would all take the larger side, and so miss
/// the tail of a skewed response.
const ROWS_A_LEVEL: usize = 2;

#[derive(Debug, Default)]
pub(crate) struct ManyLevels {
    /// For each level code, the last search that met it.
    last_met: Vec<u64>,
    searches: u64,
    /// The codes that may occur in the node.
    codes: Vec<u32>,
    sums: LevelSums,
    finder: SubsetFinder,
    encoder: Encoder,
    groups: Groups,
}

impl ManyLevels {
    /// The encodings of those `columns` that have many levels, by column. `reader` has the root's
    /// samples, each drawn once.
    pub(crate) fn encode(
        &mut self,
        data: &Ranks,
        reader: Reader,
        columns: &[u32],
        criterion: &mut impl Criterion,
        rng: &mut Rng,
    ) -> Vec<Option<Encoding>> {
        let mut encodings = Vec::from_iter(data.columns.iter().map(|_| None));
        if criterion.enter(reader.samples, reader.samples.len() as u32, 1) {
            self.encoder.draw_folds(reader.samples, rng);
            let (lanes, deviations) = (
                columns.iter().map(|&column| data.lane(column)),
                criterion.deviations(reader.samples),
            );
            for lane in lanes.filter(|lane| lane.kind == ColumnKind::ManyLevels) {
                encodings[lane.column as usize] =
                    self.encoder.encode(data, reader, &lane, deviations, &mut self.sums, rng);
            }
        }
        encodings
    }

    /// The best subset of the levels of the drawn column at `place`, if it gains more than
    /// `to_beat`.
    #[inline]
    pub(super) fn search(
        &mut self,
        search: &Search,
        place: u32,
        criterion: &mut impl Criterion,
        to_beat: f64,
    ) -> Option<Found> {
        let (reader, samples) = (search.reader, search.reader.samples);
        if samples.len() < 2 * ROWS_A_LEVEL {
            return None;
        }
        let lane = search.data.lane(search.drawn[place as usize].column);
        let count = self.list_codes(reader, &lane);
        if count < 2 || samples.len() < ROWS_A_LEVEL * count {
            return None;
        }
        let factor = criterion.gain_per_variance();
        let floor = factor.map_or(NO_GAIN, |factor| to_beat / factor);
        self.sums.fill(reader, &lane, criterion.deviations(samples), &self.codes[..count]);
        let found = self.finder.best(&self.sums, samples.len(), search.min_leaf, floor)?;
        let codes = Vec::from_iter(self.finder.order().map(|level| self.sums.codes[level]));
        // Any other gain is shrunk by as much as the variance that the split explains.
        let gain = factor.map(|factor| factor * found.shrunken).unwrap_or_else(|| {
            self.groups.fill(reader, &lane);
            let mut first = codes[..found.levels].to_vec();
            first.sort_unstable();
            let side = |code: &u32| u32::from(first.binary_search(code).is_ok());
            let keys = Vec::from_iter(self.groups.codes.iter().map(side));
            let cut = criterion.cut_ranked_groups(samples, &self.groups, &keys, NO_GAIN);
            cut.map_or(NO_GAIN, |cut| cut.gain * (found.shrunken / found.raw).min(1.0))
        });
        let split = Split::Levels { codes, first: found.levels };
        (gain > to_beat).then_some(Found { gain, place, split, draws: None })
    }

    /// Lists the codes that occur, or all where even those have enough samples, and returns how
    /// many. It may stop once there are too many for a subset.
    fn list_codes(&mut self, reader: Reader, lane: &Lane) -> usize {
        let all = lane.max_code as usize + 1;
        if self.last_met.len() < all {
            self.last_met.resize(all, 0);
            self.codes.resize(all + 1, 0);
        }
        let (last_met, codes, mut count) = (&mut self.last_met[..], &mut self.codes[..], 0);
        if ROWS_A_LEVEL * all <= reader.samples.len() {
            codes.iter_mut().zip(0..all as u32).for_each(|(place, code)| *place = code);
            return all;
        }
        self.searches += 1;
        let search = self.searches;
        let most = reader.samples.len() / ROWS_A_LEVEL;
        for strip in reader.strips(most + most / 4 + 1) {
            strip.each([lane], |_, _, [code]| {
                codes[count] = code;
                count +=
                    usize::from(std::mem::replace(&mut last_met[code as usize], search) != search);
            });
            if count > most {
                break;
            }
        }
        count
    }
}
