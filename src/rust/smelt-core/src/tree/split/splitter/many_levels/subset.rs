//! The best subset of many levels.

use super::shrinkage::SubsetFinder;
use super::sums::LevelSums;
use crate::bits::{set_bits, WORD};
use crate::tree::data::view::NodeView;
use crate::tree::split::best::{Condition, Split, NO_GAIN};
use crate::tree::split::criterion::contract::{Criterion, GainForm};
use crate::tree::split::criterion::impurity::ImpurityKind;
use crate::tree::split::subsets::LevelGroups;

/// A node splits by a subset of many levels only if it has this many samples for each. With fewer,
/// new rows mostly hold levels that it never saw. Those would all take the larger side, and so miss
/// the tail of a skewed response.
const ROWS_A_LEVEL: usize = 2;

#[derive(Debug, Default)]
pub(crate) struct ManyLevelSplitter {
    /// For each level code, the last mark that it was given.
    marks: Vec<u64>,
    mark: u64,
    /// The first `count` are the codes that may occur in the node.
    codes: Vec<u32>,
    count: usize,
    sums: LevelSums,
    finder: SubsetFinder,
    sides: LevelGroups,
    gains: Vec<f64>,
}

impl ManyLevelSplitter {
    /// Takes up the column at `place`, if the node has enough samples for its levels.
    #[inline(always)]
    pub(crate) fn takes_up(&mut self, node: &NodeView, place: u32) -> bool {
        let samples = node.samples().len();
        samples >= 2 * ROWS_A_LEVEL && {
            self.count = self.list_codes(node, place);
            (2..=samples / ROWS_A_LEVEL).contains(&self.count)
        }
    }

    /// The best subset of the levels of that column, if it gains more than `min_gain`.
    #[inline]
    pub(crate) fn search(
        &mut self,
        node: &NodeView,
        place: u32,
        criterion: &mut impl Criterion,
        min_leaf: usize,
        min_gain: f64,
    ) -> Option<Split> {
        let samples = node.samples();
        // A gain over the variance that its split explains, if that is the same for every split.
        let factor = match criterion.gain_form() {
            GainForm::SquaredError(_) => Some(1.0),
            GainForm::Classes(totals) if totals.kind == ImpurityKind::Gini => Some(totals.weight),
            _ => None,
        };
        let least = factor.map_or(NO_GAIN, |factor| min_gain / factor);
        self.sums.fill(
            node.read_levels(place),
            criterion.deviations(samples),
            &self.codes[..self.count],
        );
        let found = self.finder.best(&self.sums, samples.len(), min_leaf, least)?;
        let codes = Vec::from_iter(self.finder.order().map(|level| self.sums.codes[level]));
        let gain = match factor {
            Some(factor) => factor * found.shrunken,
            // Any other gain is shrunk by as much as the variance that the split explains.
            None => {
                self.gain(node, place, &codes[..found.levels], criterion)
                    * (found.shrunken / found.raw).min(1.0)
            }
        };
        let condition = Condition::Levels { codes, first: found.levels };
        (gain > min_gain).then_some(Split { gain, place, condition, first_in_bag: None })
    }

    /// The criterion's gain from setting some `levels` apart.
    fn gain(
        &mut self,
        node: &NodeView,
        place: u32,
        levels: &[u32],
        criterion: &mut impl Criterion,
    ) -> f64 {
        self.mark += 1;
        levels.iter().for_each(|&code| self.marks[code as usize] = self.mark);
        self.sides.fill_two(node.read_levels(place), |code| self.marks[code as usize] == self.mark);
        self.gains.clear();
        criterion.score_subsets(node.samples(), &self.sides, &mut self.gains);
        self.gains[1]
    }

    /// Lists the codes that occur, or all where even those have enough samples, and returns how
    /// many. It may stop once there are too many for a subset.
    #[inline(always)]
    fn list_codes(&mut self, node: &NodeView, place: u32) -> usize {
        let reader = node.read_levels(place);
        let (all, most) = (reader.code_limit(), reader.len() / ROWS_A_LEVEL);
        if self.marks.len() < all {
            self.marks.resize(all, 0);
            self.codes.resize(all + 1, 0);
        }
        let (marks, codes, mut count) = (&mut self.marks[..], &mut self.codes[..], 0);
        if all <= most {
            codes.iter_mut().zip(0..all as u32).for_each(|(place, code)| *place = code);
            return all;
        }
        if most < WORD {
            // Codes that share a bit only make the count too low.
            let mut bits = 0_u64;
            reader.each(|_, _, [code]| bits |= 1 << (code as usize % WORD));
            let least = bits.count_ones() as usize;
            if least > most {
                return least;
            }
            if all <= WORD {
                codes.iter_mut().zip(set_bits(bits)).for_each(|(place, code)| *place = code as u32);
                return least;
            }
        }
        self.mark += 1;
        let mark = self.mark;
        for strip in node.sample_chunks(most + most / 4 + 1) {
            strip.read_levels(place).each(|_, _, [code]| {
                codes[count] = code;
                count += usize::from(std::mem::replace(&mut marks[code as usize], mark) != mark);
            });
            if count > most {
                break;
            }
        }
        count
    }
}
