//! Which search each of a node's drawn columns gets.

use super::criterion::Criterion;
use super::histogram::Costs;
use super::lane::Lane;
use super::monotone::Direction;
use super::network::MAX_ROWS;
use super::ranks::ColumnKind;
use super::split::Search;
use crate::bits::bits_where;
use crate::simd::{across_lanes, HALF, LANES};

/// About the instructions that sorting or binning takes, if scoring a split takes `per_split`.
#[inline(always)]
fn shared_cost(samples: usize, lanes: usize, per_split: usize) -> usize {
    let ordering = 100 + samples * (10 + 10 * samples.ilog2().min(7) as usize);
    ordering * lanes.div_ceil(LANES) + samples * (6 + per_split) * lanes.next_multiple_of(HALF)
}

/// Some of up to [`WORD`](crate::bits::WORD) drawn columns, with a bit for each.
#[derive(Default)]
pub(super) struct Plan {
    /// Those that are summed by value.
    pub(super) counted: u64,
    /// Those that are put in order.
    pub(super) ordered: u64,
    /// Factors that are left to the criterion, and those of many levels.
    pub(super) few: u64,
    pub(super) many: u64,
}

impl Plan {
    #[inline(always)]
    pub(super) fn new(search: &Search, criterion: &impl Criterion) -> Self {
        let (samples, drawn) = (search.reader.samples.len(), search.drawn);
        let per_split = criterion.tally_cost().filter(|_| search.min_leaf == 1);
        let costs = Costs::new(samples, per_split.unwrap_or(0));
        let (mut plan, mut total) = (Self::default(), 0);
        for lane in drawn.iter().rev() {
            plan.few = 2 * plan.few + u64::from(lane.kind == ColumnKind::FewLevels);
            plan.many = 2 * plan.many + u64::from(lane.kind == ColumnKind::ManyLevels);
            plan.ordered = 2 * plan.ordered + u64::from(lane.is_ordered);
            total += costs.of(lane.max_code) * u64::from(lane.is_ordered);
            across_lanes();
        }
        let is_constrained =
            |lane: &Lane| search.directions[lane.column as usize] != Direction::Free;
        let constrained =
            if search.directions.is_empty() { 0 } else { bits_where(drawn, is_constrained) };
        if let Some(per_split) = per_split {
            // Lanes share the work of sorting or binning, so those pay where there are many.
            let lanes = plan.ordered.count_ones() as usize;
            let shared = shared_cost(samples, lanes, per_split) as u64;
            let cheap = if total <= shared {
                u64::MAX
            } else if lanes <= HALF && samples <= MAX_ROWS {
                0
            } else {
                bits_where(drawn, |lane| costs.of(lane.max_code) * lanes as u64 <= shared)
            };
            plan.counted = std::mem::take(&mut plan.few) | plan.ordered & cheap & !constrained;
            plan.ordered &= !plan.counted;
        }
        plan
    }
}
