//! A node's rows.

/// A distinct in-bag row.
#[derive(Debug, Clone, Copy, Default)]
#[repr(C, align(16))]
pub(crate) struct Sample {
    pub(crate) row: u32,
    /// How often the row was drawn.
    pub(crate) count: u32,
    /// The bits of a number, a zero-based class, or a [word](super::tally).
    target: u64,
}

impl Sample {
    #[inline(always)]
    pub(crate) fn of_number(row: u32, count: u32, number: f64) -> Self {
        Self { row, count, target: number.to_bits() }
    }

    #[inline(always)]
    pub(crate) fn of_class(row: u32, count: u32, class: f64) -> Self {
        Self { row, count, target: (class as u32).into() }
    }

    #[inline(always)]
    pub(crate) fn of_word(row: u32, count: u32, word: u64) -> Self {
        Self { row, count, target: word }
    }

    #[inline(always)]
    pub(crate) fn word(self) -> u64 {
        self.target
    }

    #[inline(always)]
    pub(crate) fn number(self) -> f64 {
        f64::from_bits(self.target)
    }

    #[inline(always)]
    pub(crate) fn class(self) -> usize {
        self.target as usize
    }
}

/// A sample's weight, and its class among those that the node holds.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Member {
    pub(crate) weight: f64,
    pub(crate) slot: usize,
}

/// How each sample differs from its node. Levels are compared by their means of this.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Deviations<'a> {
    /// Each sample's weight, and that times its residual. The second sum to zero.
    Numbers(&'a [[f64; 2]]),
    /// Each sample, and the node's weight of each class.
    Classes(&'a [Member], &'a [f64]),
}
