//! Filtering by words of bits, without a branch on each item.

/// The items that one word has a bit for.
pub(crate) const WORD: usize = u64::BITS as usize;

/// A bit for each of at most [`WORD`] items that passes `test`. The first item has the lowest.
#[inline(always)]
pub(crate) fn bits_where<T>(items: &[T], mut test: impl FnMut(&T) -> bool) -> u64 {
    let mut bits = 0;
    if let Some(items) = items.first_chunk::<WORD>() {
        // A whole word takes a few vector comparisons.
        for (place, item) in items.iter().enumerate() {
            bits |= u64::from(test(item)) << place;
        }
        return bits;
    }
    for item in items.iter().rev() {
        bits = 2 * bits + u64::from(test(item));
    }
    bits
}

/// The positions of the bits that are set, in ascending order.
#[inline(always)]
pub(crate) fn set_bits(mut bits: u64) -> impl ExactSizeIterator<Item = usize> {
    (0..bits.count_ones()).map(move |_| {
        let position = bits.trailing_zeros() as usize;
        bits &= bits - 1;
        position
    })
}

/// Fills `out` with `keep` of the position of every item that passes `test`.
#[inline(always)]
pub(crate) fn filter_into<T, U>(
    items: &[T],
    mut test: impl FnMut(&T) -> bool,
    mut keep: impl FnMut(usize) -> U,
    out: &mut Vec<U>,
) {
    out.clear();
    for (word, items) in items.chunks(WORD).enumerate() {
        out.extend(set_bits(bits_where(items, &mut test)).map(|bit| keep(word * WORD + bit)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_keep_their_order_at_every_length() {
        for len in [0, 1, 63, 64, 65, 200] {
            let (items, mut kept) = (Vec::from_iter(0..len), vec![7]);
            filter_into(&items, |item| item % 3 == 0, |position| items[position], &mut kept);
            assert_eq!(kept, Vec::from_iter((0..len).step_by(3)));
        }
    }
}
