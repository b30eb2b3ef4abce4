//! A factor of many levels as a number, learned once a tree.
//!
//! A level's value is its shrunken mean deviation at the root, which pools far more rows than a
//! deep node has. A training row gets the value that the other folds give its level, so that the
//! splits do not trust the encoding more than new rows deserve.

use super::sums::{dot, turn_to_principal_axis, LevelSums, LevelTotals};
use crate::bits::filter_into;
use crate::rng::{below, uniform, Rng};
use crate::simd::{extremes, vectorized};
use crate::tree::data::codes::Codes;
use crate::tree::data::ranks::{ColumnKind, MAX_ENCODED_KEY};
use crate::tree::data::sample::Sample;
use crate::tree::data::view::NodeView;
use crate::tree::split::criterion::contract::{Criterion, Deviations};
use crate::tree::split::criterion::impurity::ClassMember;

const FOLDS: usize = 5;

/// Few steps from a random start, so that the trees of many classes look in different directions.
const POWER_ITERATIONS: usize = 2;

#[derive(Debug)]
pub(crate) struct Encoding {
    /// For each in-bag row, the rank of the key that the other folds give its level.
    pub(crate) by_row: Codes,
    /// The keys that rows have, in ascending order after a 0.
    pub(crate) key_of_rank: Vec<u16>,
    /// For each level code, its key from all folds.
    pub(crate) keys: Vec<u16>,
    /// The key of a level without rows.
    pub(crate) neutral: u16,
}

/// Encodes one column of a tree after another.
#[derive(Debug, Default)]
pub(crate) struct Encoder {
    /// The fold of each of the root's samples.
    folds: Vec<u8>,
    /// The sums of each level code in each fold.
    cells: Vec<[LevelTotals; FOLDS]>,
    moments: Vec<[f64; 2]>,
    table: LevelSums,
}

impl Encoder {
    /// The encoding of each of the root's columns, if it has one. Each sample must count once.
    pub(crate) fn encode(
        &mut self,
        root: NodeView,
        criterion: &mut impl Criterion,
        rng: &mut Rng,
    ) -> Vec<Option<Encoding>> {
        let samples = root.samples();
        if !criterion.enter(samples, samples.len() as u32, 1) {
            return Vec::new();
        }
        self.draw_folds(samples, rng);
        let deviations = criterion.deviations(samples);
        let encodings = root.columns().iter().zip(0..).map(|(column, place)| {
            (column.kind == ColumnKind::ManyLevels)
                .then(|| self.encode_column(root, place, deviations, rng))?
        });
        encodings.collect()
    }

    fn draw_folds(&mut self, samples: &[Sample], rng: &mut Rng) {
        let salt = below(rng, 1 << 31) as u32;
        self.folds.resize(samples.len(), 0);
        vectorized!(for (fold, position) in self.folds.iter_mut().zip(0_u32..) {
            let mixed = (position ^ salt).wrapping_mul(0x9E37_79B1);
            let mixed = (mixed ^ mixed >> 15).wrapping_mul(0x85EB_CA6B);
            *fold = (((mixed >> 16) * FOLDS as u32) >> 16) as u8;
        });
    }

    /// `None` if the levels differ by no more than chance.
    fn encode_column(
        &mut self,
        root: NodeView,
        place: u32,
        deviations: Deviations,
        rng: &mut Rng,
    ) -> Option<Encoding> {
        let (reader, table) = (root.read_levels(place), &mut self.table);
        let (samples, codes) = (reader.len(), reader.code_limit() as u32);
        let all_codes = Vec::from_iter(0..codes);
        let moments = match deviations {
            Deviations::Numbers(moments, _) => &moments[..samples],
            Deviations::Classes(members, totals) => {
                table.fill(reader, deviations, &all_codes);
                project(members, &totals.weights, table, rng, &mut self.moments);
                &self.moments[..samples]
            }
        };
        self.cells.clear();
        self.cells.resize(codes as usize, Default::default());
        let (cells, folds) = (self.cells.as_flattened_mut(), &self.folds[..samples]);
        let cell =
            |code: u32, position: usize| code as usize * FOLDS + usize::from(folds[position]);
        vectorized!(reader.each(
            #[inline(always)]
            |position, _, [code]| {
                cells[cell(code, position)].add(LevelTotals::of(moments[position]));
            }
        ));
        let whole = |folds: &[LevelTotals; FOLDS]| {
            let mut whole = LevelTotals::default();
            folds.iter().for_each(|&fold| whole.add(fold));
            whole
        };
        vectorized!(table.take_numbers(&all_codes, |code| whole(&self.cells[code]), moments));
        // Where nearly every row has a level of its own, the other folds know nothing of it.
        if table.levels.len() < 3 || 10 * table.levels.len() > 9 * samples {
            return None;
        }
        let [within, between] = table.variances(1);
        if between <= 0.0 {
            return None;
        }
        let prior = (within / between).max(1e-6);
        let values = Vec::from_iter(self.cells.iter().map(|folds| {
            let whole = whole(folds);
            std::array::from_fn::<_, { FOLDS + 1 }, _>(|fold| {
                let own = folds.get(fold).copied().unwrap_or_default();
                (whole.deviation - own.deviation) / (whole.weight - own.weight + prior)
            })
        }));
        let (low, high) = extremes(values.as_flattened());
        let stretch = f64::from(MAX_ENCODED_KEY - 1) / (high.max(0.0) - low.min(0.0));
        let key = |value: f64| 1 + ((value - low.min(0.0)) * stretch) as u16;
        if !stretch.is_finite() {
            return None;
        }
        let mut ranks = Vec::from_iter(
            values.iter().flat_map(|values| &values[..FOLDS]).map(|&value| key(value)),
        );
        let key_of_rank = rank_keys(&mut ranks);
        let (rows, width) = root.ranks().shape();
        let mut by_row = vec![0; rows];
        reader.each(|position, sample, [code]| {
            by_row[sample.row as usize] = ranks[cell(code, position)];
        });
        Some(Encoding {
            by_row: Codes::new(&by_row, key_of_rank.len() as u32 - 1, width),
            key_of_rank,
            keys: values.iter().map(|values| key(values[FOLDS])).collect(),
            neutral: key(0.0),
        })
    }
}

/// Replaces `keys` with their ranks, and returns the key of each rank.
fn rank_keys(keys: &mut [u16]) -> Vec<u16> {
    let (mut ranks, mut key_of_rank) = ([0; MAX_ENCODED_KEY as usize + 1], Vec::new());
    ranks[0] = 1;
    keys.iter().for_each(|&key| ranks[usize::from(key)] = 1);
    vectorized!(filter_into(&ranks, |&occurs| occurs > 0, |key| key as u16, &mut key_of_rank));
    key_of_rank.iter().zip(0..).for_each(|(&key, rank)| ranks[usize::from(key)] = rank);
    keys.iter_mut().for_each(|key| *key = ranks[usize::from(*key)]);
    key_of_rank
}

/// Makes each sample's class one centred number, along an axis on which the `table`'s levels
/// differ.
fn project(
    members: &[ClassMember],
    classes: &[f64],
    table: &LevelSums,
    rng: &mut Rng,
    moments: &mut Vec<[f64; 2]>,
) {
    let mut axis = Vec::from_iter(classes.iter().map(|_| uniform(rng) - 0.5));
    let next = &mut vec![0.0; axis.len()];
    turn_to_principal_axis(&mut axis, next, &table.sums, &table.levels, POWER_ITERATIONS);
    let mean = dot(&axis, classes) / table.weight;
    moments.clear();
    moments.extend(
        members.iter().map(|member| [member.weight, member.weight * (axis[member.slot] - mean)]),
    );
}
