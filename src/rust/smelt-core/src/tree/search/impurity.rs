//! The impurities of a node of classes.

use crate::simd::greater;

/// An impurity, written so that moving one sample changes one term.
pub(crate) trait Impurity {
    /// A table of counts pays while it has at most this many cells a sample.
    const CELLS_PER_SAMPLE: usize;

    /// Whether it is the variance of the classes' indicators.
    const IS_VARIANCE: bool;

    /// The term of one class's weight.
    fn term(weight: f64) -> f64;

    /// Weight times impurity, from a node's weight and its sum of terms.
    fn total(weight: f64, terms: f64) -> f64;
}

pub(crate) struct Gini;

impl Impurity for Gini {
    const CELLS_PER_SAMPLE: usize = 12;
    const IS_VARIANCE: bool = true;

    #[inline(always)]
    fn term(weight: f64) -> f64 {
        weight * weight
    }

    #[inline(always)]
    fn total(weight: f64, terms: f64) -> f64 {
        weight - terms / greater(weight, f64::MIN_POSITIVE)
    }
}

/// In nats.
pub(crate) struct Entropy;

impl Impurity for Entropy {
    const CELLS_PER_SAMPLE: usize = 2;
    const IS_VARIANCE: bool = false;

    #[inline(always)]
    fn term(weight: f64) -> f64 {
        if weight > 0.0 {
            weight * weight.ln()
        } else {
            0.0
        }
    }

    #[inline(always)]
    fn total(weight: f64, terms: f64) -> f64 {
        Self::term(weight) - terms
    }
}

/// The weight of each class that a node holds.
#[derive(Debug, Default)]
pub(crate) struct ClassTotals {
    pub(crate) weights: Vec<f64>,
    /// The weight of one draw of each class.
    pub(crate) per_draw: Vec<f64>,
    /// Each class's place in those two, if the node holds it.
    pub(crate) slot_of_class: Vec<u32>,
    pub(crate) samples: usize,
    pub(crate) draws: u32,
    pub(crate) min_leaf: usize,
    pub(crate) weight: f64,
    pub(crate) terms: f64,
    pub(crate) impurity: f64,
}

impl ClassTotals {
    #[inline(always)]
    pub(crate) fn classes(&self) -> usize {
        self.per_draw.len()
    }

    #[inline(always)]
    pub(crate) fn gain_from_terms<I: Impurity>(
        &self,
        left_weight: f64,
        left_terms: f64,
        right_terms: f64,
    ) -> f64 {
        let right_weight = greater(self.weight - left_weight, self.weight * f64::EPSILON);
        self.impurity - I::total(left_weight, left_terms) - I::total(right_weight, right_terms)
    }
}
