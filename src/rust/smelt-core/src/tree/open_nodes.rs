//! The nodes that are yet to be split or made leaves, and the order in which they are taken.

use std::collections::VecDeque;

use super::data::sample::Extent;
use super::split::lane_keys::NETWORK_SAMPLES;
use super::split::monotone::Bounds;

/// Small nodes are taken once they hold this many samples, whose codes then stay in cache.
const WAITING_SAMPLES: usize = 8192;

/// Sizes within each doubling are rounded up to one of 2^this.
const SIZE_BITS: u32 = 2;

const SIZES: usize = size_class(NETWORK_SAMPLES) + 1;

#[derive(Debug, Clone, Copy)]
pub(crate) struct OpenNode {
    pub(crate) index: u32,
    pub(crate) extent: Extent,
    pub(crate) in_bag: u32,
    pub(crate) bounds: Bounds,
}

/// Large nodes are taken one by one, depth-first. Small ones wait for others of about their size,
/// and the largest go first, so that their children can join the rest.
#[derive(Debug, Default)]
pub(crate) struct OpenNodes {
    /// Whether every node is taken alone, breadth-first.
    in_turn: bool,
    large: VecDeque<OpenNode>,
    small: [Vec<OpenNode>; SIZES],
    /// A bit for each size that has a node.
    sizes: u32,
    /// The samples in the small nodes that have come since there were none.
    waiting: usize,
}

impl OpenNodes {
    pub(crate) fn restart(&mut self, root: OpenNode, in_turn: bool) {
        self.large.clear();
        self.small.iter_mut().for_each(Vec::clear);
        (self.in_turn, self.sizes, self.waiting) = (in_turn, 0, 0);
        self.push(root);
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, node: OpenNode) {
        let samples = node.extent.len();
        if samples > NETWORK_SAMPLES || self.in_turn {
            return self.large.push_back(node);
        }
        self.small[size_class(samples)].push(node);
        self.sizes |= 1 << size_class(samples);
        self.waiting += samples;
    }

    /// Replaces `nodes` with the next, of which there are at most `most`. Returns a number of samples
    /// that none exceeds.
    #[inline(always)]
    pub(crate) fn take(&mut self, nodes: &mut Vec<OpenNode>, most: usize) -> Option<usize> {
        nodes.clear();
        if self.sizes == 0 || (self.waiting < WAITING_SAMPLES && !self.large.is_empty()) {
            self.waiting *= usize::from(self.sizes != 0);
            let node = if self.in_turn { self.large.pop_front() } else { self.large.pop_back() }?;
            nodes.push(node);
            return Some(node.extent.len());
        }
        let class = self.sizes.ilog2() as usize;
        let queue = &mut self.small[class];
        nodes.extend(queue.drain(queue.len().saturating_sub(most)..));
        self.sizes ^= u32::from(queue.is_empty()) << class;
        nodes.iter().map(|node| node.extent.len()).max()
    }
}

/// Counts the sizes from 0, for one sample.
#[inline(always)]
const fn size_class(samples: usize) -> usize {
    let shift = ((samples - 1) | 1 << SIZE_BITS).ilog2() - SIZE_BITS;
    ((samples - 1) >> shift) + ((shift as usize) << SIZE_BITS)
}
