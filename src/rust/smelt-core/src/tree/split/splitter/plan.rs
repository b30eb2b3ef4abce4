//! Which splitter each of a node's drawn columns gets.

use super::class_table::ClassTable;
use super::histogram::HistogramCosts;
use crate::bits::bits_where;
use crate::simd::{across_lanes, HALF, LANES};
use crate::tree::data::ranks::{ColumnKind, Ranks};
use crate::tree::data::view::{ColumnView, NodeView};
use crate::tree::split::best::{KeyOrder, Missing};
use crate::tree::split::criterion::contract::GainForm;
use crate::tree::split::criterion::impurity::ImpurityKind;
use crate::tree::split::lane_keys::{NETWORK_SAMPLES, POSITION_BITS};
use crate::tree::split::monotone::Direction;
use crate::tree::split::packed::Tally;

/// With more classes than this in a large node, a class table beats a histogram.
const HISTOGRAM_CLASSES: usize = 4;

/// A way to search thresholds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum SplitMethod {
    /// Small packed nodes together. It also searches their few levels.
    Batch,
    Histogram,
    /// A sorting network, whose order the criterion scans.
    Network,
    Bins,
    /// A class table, filled straight from the ranks of complete columns.
    ClassesByRank,
    /// A class table for the columns whose keys in the node span few values, and a scan for the
    /// rest.
    ClassesByKey,
    Scan,
}

/// Some of up to [`WORD`](crate::bits::WORD) drawn columns, with a bit for each.
#[derive(Default)]
pub(super) struct SplitPlan {
    pub(super) histogram: u64,
    /// The others that have thresholds.
    pub(super) ordered: u64,
    /// The other factors of few levels.
    pub(super) few_levels: u64,
    pub(super) many_levels: u64,
}

/// What holds for every node of a tree.
#[derive(Debug, Clone, Default)]
pub(crate) struct SplitSettings {
    pub(crate) min_leaf: usize,
    pub(crate) tally: Tally,
    /// By column. Empty without monotone constraints.
    pub(crate) directions: Vec<Direction>,
    /// A method that serves wherever it can, whatever it costs. A scan serves elsewhere.
    pub(crate) forced: Option<SplitMethod>,
}

impl SplitSettings {
    #[inline(always)]
    pub(crate) fn direction(&self, column: &ColumnView) -> Direction {
        *self.directions.get(column.column as usize).unwrap_or(&Direction::Free)
    }

    /// The sign of the constraint on each lane's column.
    #[inline(always)]
    pub(super) fn signs<'a>(
        &self,
        columns: impl Iterator<Item = &'a ColumnView<'a>>,
    ) -> [f64; LANES] {
        let mut signs = [0.0; LANES];
        signs.iter_mut().zip(columns).for_each(|(sign, own)| *sign = self.direction(own).sign());
        signs
    }

    /// Whether nodes of `size` samples are searched as a batch. Summing by value is cheaper alone, so
    /// the larger ones are not, unless a column has many more values than they have samples.
    #[inline(always)]
    pub(crate) fn batches(&self, size: usize, ranks: &Ranks) -> bool {
        let max_code = ranks.max_code as usize;
        let pays = size <= (16 * max_code).min(64) || max_code > 12 * size;
        fits_network(size, ranks.max_code) && self.chooses(SplitMethod::Batch, pays)
    }

    #[inline(always)]
    fn chooses(&self, method: SplitMethod, pays: bool) -> bool {
        self.forced.map_or(pays, |forced| forced == method)
    }

    #[inline(always)]
    pub(super) fn plan(&self, node: &NodeView, form: GainForm) -> SplitPlan {
        let (samples, columns) = (node.samples().len(), node.columns());
        let per_split = packed_cost(form).filter(|_| self.chooses(SplitMethod::Histogram, true));
        let costs = HistogramCosts::new(samples, per_split.unwrap_or(0));
        let (mut plan, mut total) = (SplitPlan::default(), 0);
        for column in columns.iter().rev() {
            plan.few_levels = 2 * plan.few_levels + u64::from(column.kind == ColumnKind::FewLevels);
            plan.many_levels =
                2 * plan.many_levels + u64::from(column.kind == ColumnKind::ManyLevels);
            plan.ordered = 2 * plan.ordered + u64::from(column.is_ordered);
            total += costs.of(column.max_code) * u64::from(column.is_ordered);
            across_lanes();
        }
        let Some(per_split) = per_split else { return plan };
        // Lanes share the work of sorting or binning, so those pay where there are many.
        let lanes = plan.ordered.count_ones() as usize;
        let sorting = sorting_cost(samples, lanes, per_split) as u64;
        let cheap = if self.forced.is_some() || samples <= NETWORK_SAMPLES {
            bits_where(columns, |column| costs.of(column.max_code) < HistogramCosts::UNFIT)
        } else if total <= sorting {
            u64::MAX
        } else {
            bits_where(columns, |column| costs.of(column.max_code) * lanes as u64 <= sorting)
        };
        plan.histogram = std::mem::take(&mut plan.few_levels) | plan.ordered & cheap;
        plan.ordered &= !plan.histogram;
        plan
    }

    /// The method for up to [`LANES`] `orders` that get no histogram.
    #[inline(always)]
    pub(super) fn method(
        &self,
        node: &NodeView,
        orders: &[KeyOrder],
        form: GainForm,
    ) -> SplitMethod {
        let max_rank = |order: &KeyOrder| node.columns()[order.place as usize].max_code;
        let (samples, max_rank) =
            (node.samples().len(), orders.iter().map(max_rank).max().unwrap_or(0));
        let max_key = max_rank + 1;
        let sorting_pays = match form {
            GainForm::SquaredError(_) => samples <= 32 + 4 * max_key as usize,
            GainForm::Classes(totals) => !ClassTable::pays(max_key, totals),
            GainForm::Other => true,
        };
        let is_complete = || orders.iter().all(|order| order.missing == Missing::Absent);
        let is_constrained = |order: &KeyOrder| {
            self.direction(&node.columns()[order.place as usize]) != Direction::Free
        };
        if !self.directions.is_empty() && orders.iter().any(is_constrained) {
            // Of these methods, no other keeps a constraint.
            return SplitMethod::Bins;
        }
        let method = match form {
            _ if fits_network(samples, max_key)
                && self.chooses(SplitMethod::Network, sorting_pays) =>
            {
                SplitMethod::Network
            }
            GainForm::SquaredError(_) => SplitMethod::Bins,
            GainForm::Classes(totals)
                if self.chooses(SplitMethod::ClassesByRank, true)
                    && is_complete()
                    && ClassTable::pays(max_rank, totals) =>
            {
                SplitMethod::ClassesByRank
            }
            GainForm::Classes(totals)
                if (totals.kind, totals.classes()) == (ImpurityKind::Entropy, 2)
                    && self.chooses(SplitMethod::Bins, true) =>
            {
                SplitMethod::Bins
            }
            GainForm::Classes(_) => SplitMethod::ClassesByKey,
            GainForm::Other => SplitMethod::Scan,
        };
        if self.chooses(method, true) {
            method
        } else {
            SplitMethod::Scan
        }
    }
}

#[inline(always)]
fn fits_network(samples: usize, max_key: u32) -> bool {
    samples <= NETWORK_SAMPLES && max_key.leading_zeros() >= POSITION_BITS
}

/// About the instructions that scoring a split takes, if the node's statistics are packed.
#[inline(always)]
fn packed_cost(form: GainForm) -> Option<usize> {
    const OF_VARIANCE: usize = 5;
    match form {
        GainForm::SquaredError(_) => Some(OF_VARIANCE),
        GainForm::Classes(totals) if totals.classes() <= HISTOGRAM_CLASSES => {
            Some(if totals.classes() == 2 { OF_VARIANCE } else { 3 + 4 * totals.classes() })
        }
        _ => None,
    }
}

/// About the instructions that binning or sorting a large node takes, if scoring a split takes
/// `per_split`.
#[inline(always)]
fn sorting_cost(samples: usize, lanes: usize, per_split: usize) -> usize {
    samples * (80 * lanes.div_ceil(LANES) + (6 + per_split) * lanes.next_multiple_of(HALF))
}
