//! One sample's keys in up to eight columns, one in each SIMD lane.

use crate::simd::LANES;

/// For a sorting network, the low bits hold the sample's position in its node, and the key is
/// above.
pub(crate) const POSITION_BITS: u32 = 8;

/// The most samples that a network sorts.
pub(crate) const NETWORK_SAMPLES: usize = 1 << POSITION_BITS;

#[derive(Debug, Clone, Copy, Default)]
#[repr(align(32))]
pub(crate) struct LaneKeys(pub(crate) [u32; LANES]);

impl LaneKeys {
    /// The key and the position in one lane of a network.
    #[inline(always)]
    pub(crate) fn positioned(&self, lane: usize) -> (u32, usize) {
        (self.0[lane] >> POSITION_BITS, usize::from(self.0[lane] as u8))
    }
}
