//! What a kind of forest supplies.

use crate::forest::loss::Scoring;
use crate::rng::Rng;
use crate::tree::{Direction, Grow, Limits};
use crate::{Column, Frame, Result};

pub(crate) trait Kind: Sync {
    /// Grows trees under this kind's criterion, which also fills their leaves.
    fn grower(&self, limits: Limits, directions: &[Direction]) -> Box<dyn Grow + '_>;

    /// Each row's target, as the criterion reads it, and how predictions of those are judged.
    fn scoring(&self) -> Scoring<'_>;

    /// The rows that one tree is grown on, if they are not the frame's own.
    fn rows_for_tree(&self, _frame: &Frame, _rng: &mut Rng) -> Result<Option<Vec<OwnedColumn>>> {
        Ok(None)
    }
}

/// A column that was made for one tree.
pub(crate) enum OwnedColumn {
    Numbers(Vec<f64>),
    /// Codes, and the number of levels.
    Factor(Vec<i32>, usize),
}

impl OwnedColumn {
    pub(crate) fn borrow(&self) -> Column<'_> {
        match self {
            Self::Numbers(values) => Column::Real(values),
            Self::Factor(codes, levels) => Column::Factor { codes, levels: *levels },
        }
    }
}
