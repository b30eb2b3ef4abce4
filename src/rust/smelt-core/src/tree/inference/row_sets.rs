//! The rows that pass each test of a [forest](super::bit_vector), and the leaves that follow from
//! those.

use std::ops::Range;

use super::bit_vector::{BitVectorForest, LevelTests, OWN_SETS};
use super::program::{Instruction, Program};
use super::thresholds::ColumnThresholds;
use crate::simd::{across_lanes, vectorized};
use crate::{Column, Frame};

const SET_LANES: usize = 32;

/// The bits of a lane, and of a leaf's number.
const PLANES: usize = u16::BITS as usize;

/// The rows that one set has a bit for.
pub(crate) const SET_ROWS: usize = SET_LANES * PLANES;

/// Consecutive rows lie in different lanes, so that turning sets into numbers crosses no lane.
#[derive(Debug, Clone, Copy)]
#[repr(align(64))]
struct RowSet([u16; SET_LANES]);

impl RowSet {
    const EMPTY: Self = Self([0; SET_LANES]);

    #[inline(always)]
    fn insert(&mut self, row: usize) {
        self.0[row % SET_LANES] |= 1 << (row / SET_LANES);
    }

    #[inline(always)]
    fn with(&self, other: &Self, combine: impl Fn(u16, u16) -> u16) -> Self {
        let mut set = Self::EMPTY;
        for lane in 0..SET_LANES {
            set.0[lane] = combine(self.0[lane], other.0[lane]);
        }
        set
    }
}

/// Up to [`SET_ROWS`] consecutive rows.
#[derive(Debug, Default)]
pub(crate) struct RowSets {
    /// A tree's own, then those of levels, then those of thresholds.
    sets: Vec<RowSet>,
    /// Thresholds that none of these rows lies between share a set.
    set_of_test: Vec<u32>,
    /// For each gap between a column's thresholds, whether it has a row, and then the set of those.
    gaps: Vec<u32>,
}

impl RowSets {
    /// Replaces the contents with other `rows`.
    pub(super) fn load(&mut self, forest: &BitVectorForest, frame: &Frame, rows: Range<usize>) {
        let own = forest.programs.iter().map(|program| program.sets).max().unwrap_or(0);
        self.sets.resize(own, RowSet::EMPTY);
        if self.set_of_test.is_empty() {
            self.set_of_test = (0..forest.first_threshold as u32).collect();
        }
        self.set_of_test.truncate(forest.first_threshold);
        vectorized!({
            for (column, tests) in frame.columns().iter().zip(&forest.levels) {
                if let (Column::Factor { codes, .. }, Some(tests)) = (column, *tests) {
                    self.add_levels(tests, &codes[rows.clone()], own);
                }
            }
            let mut values = [0.0; SET_ROWS];
            for column in &forest.thresholds {
                frame.columns()[column.column].read(rows.start, &mut values[..rows.len()]);
                self.add_thresholds(column, &values);
            }
        });
    }

    /// The sets of levels follow the `own` sets of a tree.
    #[inline(always)]
    fn add_levels(&mut self, tests: LevelTests, codes: &[i32], own: usize) {
        let (first, set_of) = (self.sets.len(), |test: usize| test - OWN_SETS + own);
        self.sets.resize(first + tests.len(), RowSet::EMPTY);
        for test in tests.first..tests.first + tests.len() {
            self.set_of_test[test] = set_of(test) as u32;
        }
        let code = |code: i32| (code.max(0) as usize).min(tests.codes - 1);
        if tests.codes <= 16 {
            // A few levels are faster compared, many rows at a time, than marked row by row.
            let mut short = [[0; SET_LANES]; PLANES];
            let pairs = short.as_flattened_mut().iter_mut().zip(codes);
            pairs.for_each(|(short, &own)| *short = own.clamp(0, tests.codes as i32 - 1) as u16);
            for level in 0..tests.codes {
                let mut set = RowSet::EMPTY;
                for codes in short.iter().rev() {
                    set = set.with(&RowSet(*codes), |bits, code| {
                        2 * bits + u16::from(code == level as u16)
                    });
                    across_lanes();
                }
                self.sets[set_of(tests.of(level))] = set;
            }
        } else {
            for (row, &own) in codes.iter().enumerate() {
                self.sets[set_of(tests.of(code(own)))].insert(row);
            }
        }
        for group in self.sets[first..].chunks_mut(1 << tests.group_size) {
            for members in 3..group.len() {
                let rest = members & (members - 1);
                group[members] = group[rest].with(&group[members - rest], |a, b| a | b);
            }
        }
    }

    /// Any of `values` past the rows are harmless.
    #[inline(always)]
    fn add_thresholds(&mut self, column: &ColumnThresholds, values: &[f64; SET_ROWS]) {
        let gap_of_row = column.count_passed(values);
        self.gaps.clear();
        self.gaps.resize(column.len + 1, 0);
        let gaps = &mut self.gaps[..];
        gap_of_row.iter().for_each(|&gap| gaps[gap as usize] = 1);
        // A threshold's rows are those of the next gap that has any, and of all later gaps.
        let first = self.sets.len();
        let mut next = first as u32 + std::mem::replace(&mut gaps[0], first as u32);
        for gap in &mut gaps[1..] {
            next += std::mem::replace(gap, next);
        }
        self.set_of_test.extend(&gaps[1..]);
        self.sets.resize(next as usize + 1, RowSet::EMPTY);
        let sets = &mut self.sets[..];
        for (row, &gap) in gap_of_row.iter().enumerate() {
            sets[gaps[gap as usize] as usize].insert(row);
        }
        let mut later = RowSet::EMPTY;
        for set in sets[first..].iter_mut().rev() {
            later = later.with(set, |a, b| a | b);
            *set = later;
            across_lanes();
        }
    }

    /// Writes the label of each row's leaf in the forest's tree at `index` to `leaves`. The rows
    /// must have been loaded for this forest.
    pub(super) fn find_leaves(
        &mut self,
        forest: &BitVectorForest,
        index: usize,
        leaves: &mut [u32],
    ) {
        let program = &forest.programs[index];
        vectorized!({
            let (mut planes, labels) = (self.run(program), &program.labels[..]);
            transpose(&mut planes);
            for (leaves, codes) in leaves.chunks_mut(SET_LANES).zip(&planes) {
                for (leaf, &code) in leaves.iter_mut().zip(&codes.0) {
                    *leaf = labels[usize::from(code)];
                }
            }
        });
    }

    /// For each bit of the leaves' Gray code, the rows that have it.
    #[inline(always)]
    fn run(&mut self, program: &Program) -> [RowSet; PLANES] {
        let (sets, set_of_test) = (&mut self.sets[..], &self.set_of_test[..]);
        (sets[0], sets[program.leaves]) = (RowSet([u16::MAX; SET_LANES]), RowSet::EMPTY);
        for instructions in [&program.setup, &program.splits] {
            for instruction in instructions {
                let Instruction { out, base, among, test } = *instruction;
                // SAFETY: compiling checked that the nodes form a tree, so a program names only
                // its own sets and the forest's tests. Loading made room for all of those.
                unsafe {
                    let test = *set_of_test.get_unchecked(test as usize) as usize;
                    let [test, among, base] = [
                        sets.get_unchecked(test),
                        sets.get_unchecked(usize::from(among)),
                        sets.get_unchecked(usize::from(base)),
                    ];
                    let passed = among.with(test, |among, test| among & test);
                    *sets.get_unchecked_mut(usize::from(out)) =
                        passed.with(base, |passed, base| passed | base);
                }
            }
        }
        // From one leaf to the next, the code changes in the lowest bit that the next one's place
        // has.
        let mut planes = [RowSet::EMPTY; PLANES];
        for (bit, plane) in planes.iter_mut().enumerate() {
            let (mut changes, mut place) = (RowSet::EMPTY, 1 << bit);
            while place < program.leaves {
                changes = changes.with(&sets[place], |a, b| a ^ b);
                place += 2 << bit;
                across_lanes();
            }
            *plane = changes;
        }
        planes
    }
}

/// In each lane, makes bit `j` of set `i` bit `i` of set `j`.
#[inline(always)]
fn transpose(sets: &mut [RowSet; PLANES]) {
    for (distance, mask) in [(8, 0x00FF), (4, 0x0F0F), (2, 0x3333), (1, 0x5555)] {
        for low in (0..PLANES / 2).map(|pair| pair + (pair & !(distance - 1))) {
            let moved = sets[low].with(&sets[low + distance], |a, b| (a >> distance ^ b) & mask);
            sets[low] = sets[low].with(&moved, |bits, moved| bits ^ moved << distance);
            sets[low + distance] = sets[low + distance].with(&moved, |bits, moved| bits ^ moved);
            across_lanes();
        }
    }
}
