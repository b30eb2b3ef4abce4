//! A tree while it grows, and its conversion to the stored form.

use super::node::{Entry, Packed, Rule, NODE_BYTES};
use crate::{memory, Error, Frame, Result};

/// A leaf names its entries by 28 bits, in words.
const MAX_BYTES_WITH_TAIL: usize = 1 << 30;

/// Nodes in the order of their making. A split holds the index of its left child.
#[derive(Debug, Default)]
pub(crate) struct TreeBuilder {
    nodes: Vec<Packed>,
    /// Splits whose threshold lies between the values in two rows. Looking those up
    /// afterwards, all together, lets their cache misses overlap.
    pending: Vec<(u32, [u32; 2])>,
    tail: Vec<u8>,
}

impl TreeBuilder {
    /// Starts again from a root.
    pub(crate) fn restart(&mut self) {
        self.nodes.clear();
        self.nodes.push(Packed::TRAP);
        self.pending.clear();
        self.tail.clear();
    }

    pub(crate) fn len(&self) -> usize {
        self.nodes.len()
    }

    #[inline(always)]
    pub(crate) fn set_leaf(&mut self, node: u32, value: f64, in_bag: u32, entries: &[Entry]) {
        self.nodes[node as usize] = Packed::leaf(value, in_bag, entries, &mut self.tail);
    }

    /// Stores the key of each level code and of any `other`, and returns where they start.
    pub(crate) fn add_table(
        &mut self,
        other: u32,
        keys: impl ExactSizeIterator<Item = u32>,
    ) -> u32 {
        let start = (self.tail.len() / 4) as u32;
        let words = [keys.len() as u32, other].into_iter().chain(keys);
        self.tail.extend(words.flat_map(u32::to_le_bytes));
        start
    }

    /// Also adds the two children.
    #[inline(always)]
    pub(crate) fn set_split(&mut self, node: u32, column: u32, rule: &Rule) {
        let left = self.nodes.len() as u32;
        self.nodes[node as usize] = Packed::split(column, rule, left, &mut self.tail);
        self.nodes.extend([Packed::TRAP; 2]);
    }

    /// As [`Self::set_split`], with the ascending `codes` on the left.
    #[inline(always)]
    pub(crate) fn set_levels(&mut self, node: u32, column: u32, codes: &[u32]) {
        let left = self.nodes.len() as u32;
        self.nodes[node as usize] = Packed::by_levels(column, codes, left, &mut self.tail);
        self.nodes.extend([Packed::TRAP; 2]);
    }

    /// As [`Self::set_split`], with the codes that have a bit in `mask` on the left.
    #[inline(always)]
    pub(crate) fn set_mask(&mut self, node: u32, column: u32, mask: u64) {
        self.nodes[node as usize] = Packed::by_mask(column, mask, self.nodes.len() as u32);
        self.nodes.extend([Packed::TRAP; 2]);
    }

    /// As [`Self::set_split`], with a threshold between the values in two `rows`.
    #[inline(always)]
    pub(crate) fn set_between(
        &mut self,
        node: u32,
        column: u32,
        rows: [u32; 2],
        missing_right: bool,
    ) {
        self.set_split(node, column, &Rule::Threshold { value: 0.0, missing_right });
        self.pending.push((node, rows));
    }

    pub(crate) fn look_up_thresholds(&mut self, frame: &Frame) {
        for &(node, [below, above]) in &self.pending {
            let node = &mut self.nodes[node as usize];
            let column = &frame.columns()[node.column()];
            node.set_threshold(midpoint(column.get(below as usize), column.get(above as usize)));
        }
    }

    /// The stored form, which is breadth-first.
    pub(crate) fn encode(&self) -> Result<Vec<u8>> {
        const AHEAD: usize = 16;
        let count = self.nodes.len();
        let size = count * NODE_BYTES + self.tail.len();
        if !self.tail.is_empty() && size >= MAX_BYTES_WITH_TAIL {
            return Err(Error::OutOfMemory);
        }
        let mut bytes = memory::zeros(size)?;
        let (nodes, tail) = bytes.split_at_mut(count * NODE_BYTES);
        let (mut order, mut known) = (vec![0; count + AHEAD], 1);
        for (index, out) in nodes.as_chunks_mut().0.iter_mut().enumerate() {
            memory::prefetch(&self.nodes, order[index + AHEAD] as usize);
            let node = self.nodes[order[index] as usize];
            order[known..known + 2].copy_from_slice(&[node.step(false), node.step(true)]);
            *out = node.stored((known - index) as u32, count);
            known += 2 * usize::from(!node.is_leaf());
        }
        tail.copy_from_slice(&self.tail);
        Ok(bytes)
    }
}

/// A threshold that `below` meets and `above` exceeds, halfway where one exists.
/// Beside an infinity it is finite, and every finite value stays with the finite one.
#[inline(always)]
pub(crate) fn midpoint(below: f64, above: f64) -> f64 {
    let middle = below.midpoint(above);
    let middle = if middle.is_nan() { 0.0 } else { middle.clamp(f64::MIN, f64::MAX) };
    if middle < above {
        middle
    } else {
        below
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn midpoints_separate_their_neighbours() {
        let inf = f64::INFINITY;
        let odd = 1.0 + f64::EPSILON;
        let pairs = [
            (odd, odd.next_up()),
            (0.0, 5e-324),
            (1.7e308, f64::MAX),
            (-inf, inf),
            (-inf, f64::MIN),
            (1.0, inf),
        ];
        for (below, above) in pairs {
            let threshold = midpoint(below, above);
            assert!(below <= threshold && threshold < above, "{below} to {above}");
        }
        assert_eq!(midpoint(1.0, 2.0), 1.5);
    }
}
