//! A tree while it grows, and its conversion to the stored form.

use super::{Node, Rule, Tree};
use crate::Frame;

/// A node whose threshold is still a pair of rows. Looking the values up
/// afterwards keeps their cache misses out of the search.
#[derive(Debug, Clone)]
pub(super) enum Draft {
    Leaf {
        value: f64,
        draws: u32,
    },
    /// The threshold lies between the values in two rows.
    Between {
        column: u32,
        rows: [u32; 2],
        missing_right: bool,
        left: u32,
    },
    /// Missing values go right, and all others left.
    Missingness {
        column: u32,
        left: u32,
    },
    Levels {
        column: u32,
        codes: Vec<u32>,
        left: u32,
    },
}

impl Draft {
    pub(super) const PENDING: Self = Self::Leaf { value: 0.0, draws: 0 };

    fn left(&self) -> Option<u32> {
        match *self {
            Self::Leaf { .. } => None,
            Self::Between { left, .. }
            | Self::Missingness { left, .. }
            | Self::Levels { left, .. } => Some(left),
        }
    }
}

/// Stores the nodes breadth-first.
pub(super) fn finish(drafts: &mut [Draft], frame: &Frame) -> Vec<u8> {
    let mut order = Vec::with_capacity(drafts.len());
    order.push(0);
    for visited in 0..drafts.len() {
        if let Some(left) = drafts[order[visited] as usize].left() {
            order.extend([left, left + 1]);
        }
    }
    let mut next_left = 1;
    Tree::encode(order.iter().map(|&index| {
        let (column, rule) = match std::mem::replace(&mut drafts[index as usize], Draft::PENDING) {
            Draft::Leaf { value, draws } => return Node::Leaf { value, draws },
            Draft::Between { column, rows, missing_right, .. } => {
                let [below, above] =
                    rows.map(|row| frame.columns()[column as usize].get(row as usize));
                (column, Rule::Threshold { value: midpoint(below, above), missing_right })
            }
            Draft::Missingness { column, .. } => {
                (column, Rule::Threshold { value: f64::INFINITY, missing_right: true })
            }
            Draft::Levels { column, codes, .. } => (column, Rule::Levels(codes)),
        };
        next_left += 2;
        Node::Split { column: column as usize, rule, left: next_left - 2 }
    }))
}

/// A threshold that `below` meets and `above` exceeds, halfway where one exists.
/// Beside an infinity it is finite, and every finite value stays with the finite one.
fn midpoint(below: f64, above: f64) -> f64 {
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
