//! A factor of many levels as a number, learned once a tree.
//!
//! A level's value is its shrunken mean deviation at the root, which pools far more rows than a
//! deep node has. A training row gets the value that the other folds give its level, so that the
//! splits do not trust the encoding more than new rows deserve.

use super::groups::Groups;
use super::sample::{Deviations, Sample};
use super::shrinkage::LevelTable;
use crate::rng::{below, uniform, Rng};
use crate::simd::extremes;

const FOLDS: usize = 5;

/// Keys run from 1 to this.
pub(crate) const MAX_KEY: u32 = (1 << 11) - 2;

/// Few steps from a random start, so that the trees of many classes look in different directions.
const POWER_ITERATIONS: usize = 2;

#[derive(Debug)]
pub(crate) struct Encoding {
    /// For each in-bag row, the key that the other folds give its level.
    pub(crate) by_row: Vec<u16>,
    /// For each level code, its key from all folds.
    pub(crate) keys: Vec<u16>,
    /// The key of a level without rows.
    pub(crate) neutral: u16,
}

/// The encodings of one tree, by column.
#[derive(Debug, Default)]
pub(crate) struct Encodings(pub(crate) Vec<Option<Encoding>>);

impl Encodings {
    #[inline]
    pub(crate) fn has(&self, column: u32) -> bool {
        self.0.get(column as usize).is_some_and(Option::is_some)
    }

    #[inline]
    pub(crate) fn of(&self, column: u32) -> &Encoding {
        self.0[column as usize].as_ref().expect("only encoded columns are asked for")
    }
}

#[inline(always)]
fn fold_of(row: u32, salt: u32) -> usize {
    let mixed = (row ^ salt).wrapping_mul(0x9E37_79B1);
    let mixed = (mixed ^ mixed >> 15).wrapping_mul(0x85EB_CA6B);
    ((mixed >> 16) as usize * FOLDS) >> 16
}

impl Encoding {
    /// `None` if the levels differ by no more than chance.
    pub(crate) fn new(
        samples: &[Sample],
        groups: &Groups,
        deviations: Deviations,
        table: &mut LevelTable,
        rng: &mut Rng,
    ) -> Option<Self> {
        let codes = &groups.codes;
        // Where nearly every row has a level of its own, the other folds know nothing of it.
        if codes.len() < 3 || 10 * codes.len() > 9 * samples.len() {
            return None;
        }
        let moments = distinct_moments(samples, groups, deviations, table, rng);
        table.fill(groups, Deviations::Numbers(&moments));
        let [within, between] = table.variances();
        if between <= 0.0 {
            return None;
        }
        let salt = below(rng, 1 << 31) as u32;
        let mut sums = vec![[[0.0; 2]; FOLDS]; *codes.iter().max()? as usize + 1];
        for ((sample, &group), moments) in samples.iter().zip(&groups.of_sample).zip(&moments) {
            let sum = &mut sums[codes[group as usize] as usize][fold_of(sample.row, salt)];
            *sum = [sum[0] + moments[0], sum[1] + moments[1]];
        }
        let prior = (within / between).max(1e-6);
        let values = Vec::from_iter(sums.iter().map(|folds| {
            let [weight, sum] = folds.iter().fold([0.0; 2], |a, b| [a[0] + b[0], a[1] + b[1]]);
            let without = |own: [f64; 2]| (sum - own[1]) / (weight - own[0] + prior);
            std::array::from_fn::<_, { FOLDS + 1 }, _>(|fold| {
                without(*folds.get(fold).unwrap_or(&[0.0; 2]))
            })
        }));
        let (low, high) = extremes(values.as_flattened());
        let stretch = f64::from(MAX_KEY - 1) / (high.max(0.0) - low.min(0.0));
        let key = |value: f64| 1 + ((value - low.min(0.0)) * stretch) as u16;
        if !stretch.is_finite() {
            return None;
        }
        let keys = Vec::from_iter(values.iter().map(|values| values.map(key)));
        let mut by_row = vec![0; samples.iter().map(|sample| sample.row).max()? as usize + 1];
        for (sample, &group) in samples.iter().zip(&groups.of_sample) {
            by_row[sample.row as usize] =
                keys[codes[group as usize] as usize][fold_of(sample.row, salt)];
        }
        Some(Self {
            by_row,
            keys: keys.iter().map(|keys| keys[FOLDS]).collect(),
            neutral: key(0.0),
        })
    }
}

/// Each sample's weight and centred deviation as one number, as if it had been drawn once.
fn distinct_moments(
    samples: &[Sample],
    groups: &Groups,
    deviations: Deviations,
    table: &mut LevelTable,
    rng: &mut Rng,
) -> Vec<[f64; 2]> {
    let mut moments = match deviations {
        Deviations::Numbers(moments) => moments.to_vec(),
        Deviations::Classes(members, totals) => {
            let mut axis = Vec::from_iter(totals.iter().map(|_| uniform(rng) - 0.5));
            table.fill(groups, deviations);
            table.turn(&mut axis, POWER_ITERATIONS);
            members
                .iter()
                .map(|member| [member.weight, member.weight * axis[member.slot]])
                .collect()
        }
    };
    let mut total = [0.0; 2];
    for (moments, sample) in moments.iter_mut().zip(samples) {
        *moments = moments.map(|moment| moment / f64::from(sample.count));
        total = [total[0] + moments[0], total[1] + moments[1]];
    }
    let mean = total[1] / total[0];
    moments.iter_mut().for_each(|[weight, residual]| *residual -= *weight * mean);
    moments
}
