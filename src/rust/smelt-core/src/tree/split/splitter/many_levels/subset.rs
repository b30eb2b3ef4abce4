//! The best subset of many levels.

use super::shrinkage::SubsetFinder;
use super::sums::LevelSums;
use crate::bits::WORD;
use crate::tree::data::view::NodeView;
use crate::tree::split::best::{Condition, Split, NO_GAIN};
use crate::tree::split::criterion::contract::{Criterion, GainForm};
use crate::tree::split::criterion::impurity::ImpurityKind;
use crate::tree::split::subsets::LevelGroups;

/// A node splits by a subset of many levels only if it has this many samples for each. With fewer,
/// new rows mostly hold levels that it never saw. Those would all take the larger side, and so miss
/// the tail of a skewed response.
const ROWS_A_LEVEL: usize = 2;

/// Whether a quick look leaves open that a node has enough samples for the levels of the column at
/// `place`. Few small nodes have.
#[inline(always)]
pub(crate) fn may_have_subset(node: &NodeView, place: u32) -> bool {
    let samples = node.samples().len();
    if !(2 * ROWS_A_LEVEL..ROWS_A_LEVEL * WORD).contains(&samples) {
        return samples >= 2 * ROWS_A_LEVEL;
    }
    let (mut marks, mut differences, mut first) = (0_u64, 0, None);
    node.read_levels(place).each(|_, _, [code]| {
        marks |= 1 << (code as usize % WORD);
        differences |= code ^ *first.get_or_insert(code);
    });
    (differences != 0) & (samples >= ROWS_A_LEVEL * marks.count_ones() as usize)
}

#[derive(Debug, Default)]
pub(crate) struct ManyLevelSplitter {
    /// For each level code, the last mark that it was given.
    marks: Vec<u64>,
    mark: u64,
    /// The codes that may occur in the node.
    codes: Vec<u32>,
    sums: LevelSums,
    finder: SubsetFinder,
    sides: LevelGroups,
    gains: Vec<f64>,
}

impl ManyLevelSplitter {
    /// The best subset of the levels of the column at `place`, if it gains more than `min_gain`.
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
        let count = self.list_codes(node, place);
        if count < 2 || samples.len() < ROWS_A_LEVEL * count {
            return None;
        }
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
            &self.codes[..count],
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
    fn list_codes(&mut self, node: &NodeView, place: u32) -> usize {
        let all = node.read_levels(place).code_limit();
        if self.marks.len() < all {
            self.marks.resize(all, 0);
            self.codes.resize(all + 1, 0);
        }
        let (marks, codes, mut count) = (&mut self.marks[..], &mut self.codes[..], 0);
        if ROWS_A_LEVEL * all <= node.samples().len() {
            codes.iter_mut().zip(0..all as u32).for_each(|(place, code)| *place = code);
            return all;
        }
        self.mark += 1;
        let mark = self.mark;
        let most = node.samples().len() / ROWS_A_LEVEL;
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
