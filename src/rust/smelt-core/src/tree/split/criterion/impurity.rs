//! The impurities of a node of classes.

use crate::math::ln_of_normal;
use crate::simd::greater;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum ImpurityKind {
    #[default]
    Gini,
    Entropy,
}

/// An impurity, written so that moving one sample changes one term.
pub(crate) trait Impurity {
    const KIND: ImpurityKind;

    /// The term of one class's weight.
    fn term(weight: f64) -> f64;

    /// Weight times impurity, from a node's weight and its sum of terms.
    fn total(weight: f64, terms: f64) -> f64;

    /// A number that rises as much as the [totals](Self::total) of two sides fall, from the weight
    /// and the terms of each. It is NaN if one is empty.
    fn purity(left: [f64; 2], right: [f64; 2]) -> f64;

    /// How the terms of both sides change, as `moved` joins `left` in a class of weight `total`.
    #[inline(always)]
    fn changes(moved: f64, left: f64, total: f64) -> [f64; 2] {
        let (term, right) = (Self::term, total - left);
        [term(left + moved) - term(left), term(right - moved) - term(right)]
    }
}

pub(crate) struct Gini;

impl Impurity for Gini {
    const KIND: ImpurityKind = ImpurityKind::Gini;

    #[inline(always)]
    fn term(weight: f64) -> f64 {
        weight * weight
    }

    #[inline(always)]
    fn total(weight: f64, terms: f64) -> f64 {
        weight - terms / greater(weight, f64::MIN_POSITIVE)
    }

    #[inline(always)]
    fn purity([left, left_terms]: [f64; 2], [right, right_terms]: [f64; 2]) -> f64 {
        (left_terms * right + right_terms * left) / (left * right)
    }
}

/// In nats.
pub(crate) struct Entropy;

impl Impurity for Entropy {
    const KIND: ImpurityKind = ImpurityKind::Entropy;

    #[inline(always)]
    fn term(weight: f64) -> f64 {
        // Rounding can leave a class a little less than nothing.
        greater(weight, 0.0) * ln_of_normal(greater(weight, f64::MIN_POSITIVE))
    }

    #[inline(always)]
    fn total(weight: f64, terms: f64) -> f64 {
        Self::term(weight) - terms
    }

    #[inline(always)]
    fn purity([left, left_terms]: [f64; 2], [right, right_terms]: [f64; 2]) -> f64 {
        let purity = -(Self::total(left, left_terms) + Self::total(right, right_terms));
        if (left > 0.0) & (right > 0.0) {
            purity
        } else {
            f64::NAN
        }
    }
}

/// A sample's weight, and its class among those that the node holds.
#[derive(Debug, Clone, Copy)]
pub(crate) struct ClassMember {
    pub(crate) weight: f64,
    pub(crate) slot: usize,
}

/// The weight of each class that a node holds.
#[derive(Debug, Default)]
pub(crate) struct ClassTotals {
    pub(crate) weights: Vec<f64>,
    /// The weight of one row of each class.
    pub(crate) unit_weight: Vec<f64>,
    /// Each class's place in those two, if the node holds it.
    pub(crate) slot_of_class: Vec<u32>,
    pub(crate) samples: usize,
    pub(crate) in_bag: u32,
    pub(crate) min_leaf: usize,
    pub(crate) weight: f64,
    pub(crate) terms: f64,
    pub(crate) impurity: f64,
    pub(crate) kind: ImpurityKind,
}

impl ClassTotals {
    #[inline(always)]
    pub(crate) fn classes(&self) -> usize {
        self.unit_weight.len()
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
