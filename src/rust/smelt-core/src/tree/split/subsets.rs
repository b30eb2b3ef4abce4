//! The subsets of a factor's few levels that can be the best split.

use std::ops::Add;

use crate::memory::lengthen;
use crate::simd::LANES;
use crate::tree::data::ranks::EXACT_LEVELS;
use crate::tree::data::view::CodeReader;

/// The missing value is a group too.
pub(crate) const MAX_GROUPS: usize = EXACT_LEVELS + 1;

/// A node's samples, grouped by the levels of one factor.
#[derive(Debug, Default)]
pub(crate) struct LevelGroups {
    /// The group of each sample.
    pub(crate) of_sample: Vec<u8>,
    /// The level code of each group.
    pub(crate) codes: Vec<u32>,
}

impl LevelGroups {
    /// Numbers the levels as they appear.
    pub(crate) fn fill(&mut self, reader: CodeReader<1>) {
        const UNSEEN: u8 = u8::MAX;
        self.codes.clear();
        self.of_sample.resize(reader.len(), 0);
        let (mut of_code, of_sample) = ([UNSEEN; MAX_GROUPS], &mut self.of_sample[..]);
        reader.each(|position, _, [code]| {
            let group = &mut of_code[code as usize];
            if *group == UNSEEN {
                *group = self.codes.len() as u8;
                self.codes.push(code);
            }
            of_sample[position] = *group;
        });
    }

    /// Makes two groups, whose codes are 0 and 1.
    pub(crate) fn fill_two(&mut self, reader: CodeReader<1>, is_second: impl Fn(u32) -> bool) {
        self.codes.splice(.., [0, 1]);
        self.of_sample.resize(reader.len(), 0);
        reader.each(|position, _, [code]| self.of_sample[position] = is_second(code).into());
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.codes.len()
    }
}

/// Candidate subsets of some groups. The first is empty.
pub(crate) enum Subsets {
    /// All without the last of so many groups. A subset's index has a bit for each member.
    All(usize),
    /// The first few of so many groups in this order.
    Prefixes([u8; MAX_GROUPS], usize),
}

impl Subsets {
    /// For squared error or two classes, the best subset is a prefix of the groups in order of
    /// their means (Fisher, 1958).
    #[inline]
    pub(crate) fn by_mean(groups: usize, mean: impl Fn(usize) -> f64) -> Self {
        let (mut order, mut means) = (std::array::from_fn(|group| group as u8), [0.0; MAX_GROUPS]);
        (0..groups).for_each(|group| means[group] = mean(group));
        order[..groups].sort_by(|&a, &b| means[usize::from(a)].total_cmp(&means[usize::from(b)]));
        Self::Prefixes(order, groups)
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        match *self {
            Self::All(groups) => 1 << (groups - 1),
            Self::Prefixes(_, groups) => groups,
        }
    }

    /// The sum of the groups' `values` in each subset, which is written to `room`.
    #[inline(always)]
    pub(crate) fn sums<'a, T: Copy + Default + Add<Output = T>>(
        &self,
        values: &[T; MAX_GROUPS],
        room: &'a mut Vec<T>,
    ) -> &'a [T] {
        lengthen(room, self.len().max(LANES));
        match self {
            Self::All(groups) => sum_all_subsets(values, *groups, room, T::add),
            Self::Prefixes(order, groups) => {
                let mut sum = T::default();
                for (out, &group) in room.iter_mut().zip(&order[..*groups]) {
                    (*out, sum) = (sum, sum + values[usize::from(group)]);
                }
            }
        }
        &room[..self.len()]
    }

    /// A bit for each level outside the subset at `index`, and for each inside, if the groups have
    /// these `codes`.
    #[inline(always)]
    pub(crate) fn sides(&self, index: usize, codes: impl Iterator<Item = usize>) -> [u16; 2] {
        let members = match self {
            Self::All(_) => index,
            Self::Prefixes(order, _) => order[..index].iter().map(|group| 1 << group).sum(),
        };
        let mut sides = [0; 2];
        codes.enumerate().for_each(|(group, code)| sides[members >> group & 1] |= 1 << code);
        sides
    }
}

/// The sums of [`Subsets::All`]. It writes at least [`LANES`], so that few groups take no branch.
#[inline(always)]
pub(crate) fn sum_all_subsets<T: Copy + Default>(
    values: &[T; MAX_GROUPS],
    groups: usize,
    sums: &mut [T],
    add: impl Fn(T, T) -> T,
) {
    let none = T::default();
    let [a, b, c] = [add(none, values[0]), add(none, values[1]), add(none, values[2])];
    let first = [none, a, b, add(a, b), c, add(a, c), add(b, c), add(add(a, b), c)];
    sums[..LANES].copy_from_slice(&first);
    for (group, &value) in values[..groups - 1].iter().enumerate().skip(3) {
        let (without, with) = sums.split_at_mut(1 << group);
        with.iter_mut().zip(without).for_each(|(with, without)| *with = add(*without, value));
    }
}
