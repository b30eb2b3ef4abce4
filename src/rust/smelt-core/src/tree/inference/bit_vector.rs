//! Bit-vector inference: small trees as programs on [sets of rows](super::row_sets).
//!
//! A tree's leaves are put in an order that keeps those of each subtree together. Set `k` holds the
//! rows whose leaf is the `k`-th or later. A node spans the leaves from `low` to before `high`, and
//! its later child begins at `middle`. So set `middle` is set `high`, and those of set `low` that
//! pass the node's test. That is a few instructions a split for hundreds of rows, however deep they
//! go.

use std::hint::select_unpredictable;

use crate::bits::set_bits;
use crate::simd::has_missing;
use crate::tree::storage::node::{Packed, Tree};
use crate::word_map::WordMap;
use crate::{Column, Control, Error, Frame, Result};

/// The most sets of one tree's own. They are the first tests.
pub(super) const OWN_SETS: usize = 1 << 13;

/// The most sets for the levels of all factors.
const LEVEL_SETS: usize = 1 << 13;

/// A factor of up to this many codes has a test for every subset of them.
const ONE_GROUP: usize = 8;

/// The codes in each group of a larger factor.
const GROUP_SIZE: usize = 4;

/// Makes the set `out` of the set `base`, and of the rows in the set `among` that pass `test`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Instruction {
    pub(super) out: u16,
    pub(super) base: u16,
    pub(super) among: u16,
    pub(super) test: u32,
}

/// One tree.
#[derive(Debug, Default)]
pub(super) struct Program {
    pub(super) instructions: Vec<Instruction>,
    /// By the Gray code of its place in the order. Set 0 has all rows, and set `leaves` none.
    pub(super) leaf_of_code: Vec<u32>,
    pub(super) leaves: usize,
    pub(super) sets: usize,
}

/// A factor's tests. Its codes come in groups, and each subset of a group is a test.
#[derive(Debug, Clone, Copy)]
pub(super) struct LevelTests {
    pub(super) first: usize,
    /// The missing value, the levels, and one for any other code.
    pub(super) codes: usize,
    pub(super) group_size: usize,
}

impl LevelTests {
    fn new(first: usize, levels: usize) -> Self {
        let codes = levels + 2;
        Self { first, codes, group_size: if codes <= ONE_GROUP { codes } else { GROUP_SIZE } }
    }

    pub(super) fn len(self) -> usize {
        self.codes.div_ceil(self.group_size) << self.group_size
    }

    /// A code's group, and its bit there.
    #[inline]
    fn locate(self, code: usize) -> (usize, usize) {
        if self.codes <= ONE_GROUP {
            (0, 1 << code)
        } else {
            (code / GROUP_SIZE, 1 << (code % GROUP_SIZE))
        }
    }

    /// The test of the codes in a `group` that have a bit in `members`.
    #[inline]
    fn of_subset(self, group: usize, members: usize) -> u32 {
        (self.first + (group << self.group_size) + members) as u32
    }

    /// The test of one code.
    #[inline]
    pub(super) fn of(self, code: usize) -> usize {
        let (group, bit) = self.locate(code);
        self.of_subset(group, bit) as usize
    }
}

/// The thresholds of one column, which send missing values the same way.
#[derive(Debug, Default)]
pub(super) struct ColumnThresholds {
    pub(super) index: usize,
    pub(super) missing_right: bool,
    /// In ascending order, each with its test.
    pub(super) values: Vec<f64>,
    pub(super) tests: Vec<u32>,
}

/// Trees, made ready for the rows of one frame.
#[derive(Debug)]
pub(crate) struct BitVectorForest {
    pub(super) programs: Vec<Program>,
    /// By column.
    pub(super) levels: Vec<Option<LevelTests>>,
    pub(super) thresholds: Vec<ColumnThresholds>,
    pub(super) tests: usize,
}

impl BitVectorForest {
    /// `None` if the trees are too large for one, or the frame has too many levels.
    pub(crate) fn new(trees: &[Tree], frame: &Frame, control: &Control) -> Result<Option<Self>> {
        let mut tests = OWN_SETS;
        let levels = Vec::from_iter(frame.columns().iter().map(|column| {
            let Column::Factor { levels, .. } = *column else { return None };
            let own = LevelTests::new(tests, levels);
            tests += own.len();
            Some(own)
        }));
        if tests > OWN_SETS + LEVEL_SETS {
            return Ok(None);
        }
        let is_incomplete = |column: &Column| {
            Ok(matches!(column, Column::Factor { .. }) || has_missing(&column.stored().0))
        };
        let incomplete = control.map(frame.columns(), is_incomplete)?;
        let mut known = vec![ThresholdTests::default(); 2 * frame.width()];
        let mut programs = Some(Vec::new());
        let compile =
            |compiler: &mut ProgramCompiler, &tree: &Tree| compiler.compile(tree, &levels);
        control.fold(trees, ProgramCompiler::default, compile, |compiled| {
            let (Some(programs), Some((mut program, open))) = (&mut programs, compiled) else {
                return programs = None;
            };
            for (instruction, node) in open {
                let missing_right = node.sends_missing_right() & incomplete[node.column()];
                let known = &mut known[2 * node.column() + usize::from(missing_right)];
                program.instructions[instruction].test =
                    *known.entry(node.value().to_bits()).or_insert_with(|| {
                        tests += 1;
                        tests as u32 - 1
                    });
            }
            programs.push(program);
        })?;
        let used = Vec::from_iter(known.iter().enumerate().filter(|(_, known)| !known.is_empty()));
        let thresholds = control.map(used, |(index, known)| {
            let mut sorted =
                Vec::from_iter(known.iter().map(|(&bits, &test)| (f64::from_bits(bits), test)));
            sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            let (values, tests) = sorted.into_iter().unzip();
            Ok(ColumnThresholds { index: index / 2, missing_right: index % 2 == 1, values, tests })
        })?;
        Ok(programs.map(|programs| Self { programs, levels, thresholds, tests }))
    }
}

/// The test of each threshold, by its bits.
type ThresholdTests = WordMap<u32>;

/// A program, and the instructions whose test is still open, each with its split by a threshold.
type OpenProgram = (Program, Vec<(usize, Packed)>);

/// One of a tree's encodings.
struct EncodingSets {
    /// Where the tree stores it, and its column.
    place: (u32, usize),
    /// The set of the level with the least key. Each later one adds a level.
    first_set: usize,
    /// In ascending order.
    keys: Vec<u32>,
}

#[derive(Default)]
struct ProgramCompiler {
    /// For each node, the leaves below it, and the place of the first of them.
    spans: Vec<[u32; 2]>,
    tables: Vec<EncodingSets>,
    /// The index of each split.
    splits: Vec<u32>,
}

impl ProgramCompiler {
    /// `None` if the tree needs too many sets, or a split does not suit its column.
    fn compile(
        &mut self,
        tree: Tree,
        levels: &[Option<LevelTests>],
    ) -> Result<Option<OpenProgram>> {
        let (nodes, mut splits) = (tree.node_count()?, 0);
        self.splits.resize(nodes, 0);
        for index in 0..nodes as u32 {
            self.splits[splits] = index;
            splits += usize::from(!tree.node(index)?.is_leaf());
        }
        let leaves = splits + 1;
        self.spans.clear();
        self.spans.resize(nodes, [1, 0]);
        // The children of the k-th split are nodes 2k + 1 and 2k + 2.
        for (number, &index) in self.splits[..splits].iter().enumerate().rev() {
            self.spans[index as usize][0] =
                self.spans[2 * number + 1][0] + self.spans[2 * number + 2][0];
        }
        self.tables.clear();
        let mut program = Program { leaves, sets: leaves + 1, ..Program::default() };
        let mut open = Vec::with_capacity(splits);
        program.instructions.reserve(2 * splits);
        program.leaf_of_code = vec![0; leaves.next_power_of_two()];
        for number in 0..splits {
            let node = tree.node(self.splits[number])?;
            let factor = *levels.get(node.column()).ok_or(Error::Damaged)?;
            // The later child takes the rows that pass: those above a threshold, or of listed
            // levels.
            let by_levels = node.has_mask() | node.has_list();
            let (left, [count, low]) = (2 * number + 1, self.spans[self.splits[number] as usize]);
            let [earlier, later] =
                select_unpredictable(by_levels, [left + 1, left], [left, left + 1]);
            let middle = low + self.spans[earlier][0];
            for (child, first) in [(earlier, low), (later, middle)] {
                self.spans[child][1] = first;
                // Splits come parents first, so a leaf is the last to write here.
                program.leaf_of_code[(first ^ first >> 1) as usize] = child as u32;
            }
            let [out, base, among] = [middle, low + count, low].map(|set| set as u16);
            let instruction = Instruction { out, base, among, test: 0 };
            match factor {
                _ if !by_levels && !node.value().is_nan() => {
                    open.push((program.instructions.len(), node));
                    program.instructions.push(instruction);
                }
                Some(factor) if by_levels => {
                    self.add_levels(tree, node, factor, instruction, &mut program)?
                }
                _ => return Ok(None),
            }
        }
        Ok((program.sets <= OWN_SETS).then_some((program, open)))
    }

    #[inline]
    fn add_levels(
        &mut self,
        tree: Tree,
        node: Packed,
        factor: LevelTests,
        instruction: Instruction,
        program: &mut Program,
    ) -> Result<()> {
        let mask = node.value().to_bits();
        if let Some([table, last_left]) = node.encoding() {
            let EncodingSets { first_set, keys, .. } =
                self.table(tree, (table, node.column()), factor, program)?;
            let test = match keys.partition_point(|&key| key <= last_left) {
                0 => program.leaves,
                count => first_set + count - 1,
            };
            program.instructions.push(Instruction { test: test as u32, ..instruction });
        } else if node.has_list() {
            add_codes(
                tree.listed_codes(node).map(|code| code as usize),
                factor,
                instruction,
                program,
            );
        } else if factor.codes <= ONE_GROUP {
            let test = factor.of_subset(0, mask as usize & ((1 << (factor.codes - 1)) - 1));
            program.instructions.push(Instruction { test, ..instruction });
        } else {
            add_codes(set_bits(mask), factor, instruction, program);
        }
        Ok(())
    }

    /// An encoding's table, for which the program makes the set of the levels up to each key.
    fn table(
        &mut self,
        tree: Tree,
        place: (u32, usize),
        factor: LevelTests,
        program: &mut Program,
    ) -> Result<&EncodingSets> {
        if let Some(known) = self.tables.iter().position(|table| table.place == place) {
            return Ok(&self.tables[known]);
        }
        let (other, mut keys) = tree.table(place.0)?;
        keys.resize(factor.codes - 1, other);
        keys.push(other);
        let mut order = Vec::from_iter(keys.into_iter().zip(0..));
        order.sort_unstable();
        let (first_set, mut base) = (program.sets, program.leaves as u16);
        for &(_, code) in &order {
            let (out, test) = (program.sets as u16, factor.of(code) as u32);
            program.instructions.push(Instruction { out, base, among: 0, test });
            (base, program.sets) = (out, program.sets + 1);
        }
        let keys = order.iter().map(|entry| entry.0).collect();
        self.tables.push(EncodingSets { place, first_set, keys });
        Ok(&self.tables[self.tables.len() - 1])
    }
}

/// Adds `instruction` for some ascending `codes`, as one instruction for each group that has any.
fn add_codes(
    codes: impl Iterator<Item = usize>,
    factor: LevelTests,
    instruction: Instruction,
    program: &mut Program,
) {
    let (mut base, mut group, mut members) = (instruction.base, 0, 0);
    for code in codes.filter(|&code| code < factor.codes - 1) {
        let (own, bit) = factor.locate(code);
        if own != group && members != 0 {
            program.instructions.push(Instruction {
                base,
                test: factor.of_subset(group, members),
                ..instruction
            });
            (base, members) = (instruction.out, 0);
        }
        group = own;
        members |= bit;
    }
    program.instructions.push(Instruction {
        base,
        test: factor.of_subset(group, members),
        ..instruction
    });
}
