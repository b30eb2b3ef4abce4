//! Whole numbers that take only the bits that they need.

/// The widest field. It lies within one word, at whatever bit of a byte it starts.
pub(super) const MAX_WIDTH: u32 = 56;

/// The bits that `greatest` needs.
#[inline(always)]
pub(super) fn width_of(greatest: u32) -> u32 {
    u32::BITS - greatest.leading_zeros()
}

/// The lowest bits of `word`, of which there are fewer than 64.
#[inline(always)]
pub(super) fn low_bits(word: u64, count: u32) -> u64 {
    word & !u64::MAX.wrapping_shl(count)
}

/// The little-endian word that starts at a byte, or 0 past the end.
#[inline(always)]
pub(super) fn word_at(bytes: &[u8], at: usize) -> u64 {
    let word = bytes.get(at..at.wrapping_add(8)).and_then(|word| word.try_into().ok());
    word.map_or(0, u64::from_le_bytes)
}

/// The place of some fields of one width.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Fields {
    /// In bytes.
    pub(super) start: u32,
    /// In bits.
    pub(super) width: u32,
}

impl Fields {
    #[inline(always)]
    pub(super) fn get(self, bytes: &[u8], index: u32) -> u64 {
        let bit = u64::from(index) * u64::from(self.width);
        let word = word_at(bytes, self.start as usize + (bit / 8) as usize);
        low_bits(word >> (bit % 8), self.width)
    }
}

/// Writes fields in turn, and clears the word that follows them.
pub(super) struct FieldWriter<'a> {
    bytes: &'a mut [u8],
    at: usize,
    word: u64,
    used: u32,
}

impl<'a> FieldWriter<'a> {
    pub(super) fn new(bytes: &'a mut [u8], start: u32) -> Self {
        Self { bytes, at: start as usize, word: 0, used: 0 }
    }

    /// `value` must fit its `width`, which is at most [`MAX_WIDTH`].
    #[inline(always)]
    pub(super) fn push(&mut self, value: u64, width: u32) {
        self.word |= value << self.used;
        self.used += width;
        self.bytes[self.at..self.at + 8].copy_from_slice(&self.word.to_le_bytes());
        self.at += self.used as usize / 8;
        self.word >>= self.used & !7;
        self.used &= 7;
    }
}
