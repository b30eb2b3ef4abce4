//! The best split of one node among its drawn columns.

use super::bin_gains::{EntropyGains, SquaredErrorGains};
use super::bins::BinSplitter;
use super::class_table::ClassTable;
use super::histogram::HistogramSplitter;
use super::keys::{gather_keys, gather_positioned};
use super::levels::LevelSplitter;
use super::many_levels::subset::ManyLevelSplitter;
use super::network::sort_lanes;
use super::plan::{SplitMethod, SplitSettings};
use super::scan::LaneSorter;
use crate::bits::{set_bits, WORD};
use crate::memory::lengthen;
use crate::simd::{vectorized, LANES};
use crate::tree::data::ranks::ColumnKind;
use crate::tree::data::view::NodeView;
use crate::tree::split::best::{BestSplit, BestThreshold, KeyOrder, Missing, Split, NO_GAIN};
use crate::tree::split::criterion::contract::{Criterion, Deviations, GainForm};
use crate::tree::split::lane_keys::{LaneKeys, NETWORK_SAMPLES};
use crate::{Control, Result};

#[derive(Default)]
pub(crate) struct NodeSplitter {
    pub(crate) settings: SplitSettings,
    places: Vec<u32>,
    orders: Vec<KeyOrder>,
    keys: Vec<LaneKeys>,
    sorter: LaneSorter,
    histogram: HistogramSplitter,
    bins: BinSplitter,
    moments: Vec<[f64; 2]>,
    class_table: ClassTable,
    few_levels: LevelSplitter,
    many_levels: ManyLevelSplitter,
}

impl NodeSplitter {
    pub(crate) fn new(settings: SplitSettings) -> Self {
        Self { settings, ..Self::default() }
    }

    /// `criterion` must have entered the node. It is meant to be called in `vectorized!`.
    #[inline(always)]
    pub(crate) fn best(&mut self, node: NodeView, criterion: &mut impl Criterion) -> Option<Split> {
        let mut best = BestSplit::default();
        for part in node.column_chunks(WORD) {
            self.search_part(&part, criterion, &mut best);
            best.first_place += WORD as u32;
        }
        best.split
    }

    /// The `best` split of a node with this `in_bag` count, or a better subset of the many levels of a
    /// column among those at `places`.
    #[inline(always)]
    pub(crate) fn or_many_levels(
        &mut self,
        mut best: Option<Split>,
        (node, in_bag): (&NodeView, u32),
        places: &[u32],
        criterion: &mut impl Criterion,
    ) -> Option<Split> {
        let (min_leaf, mut is_entered) = (self.settings.min_leaf, false);
        for &place in places {
            if node.columns()[place as usize].kind == ColumnKind::ManyLevels
                && self.many_levels.takes_up(node, place)
            {
                is_entered = is_entered || criterion.enter(node.samples(), in_bag, min_leaf);
                let min_gain = best.as_ref().map_or(NO_GAIN, |best| best.gain);
                best = self.many_levels.search(node, place, criterion, min_leaf, min_gain).or(best);
            }
        }
        best
    }

    /// As [`Self::best`] for a node with this `in_bag` count, with the columns in parts that do not
    /// depend on the threads.
    pub(crate) fn best_in_parallel<C: Criterion>(
        &self,
        node: NodeView,
        in_bag: u32,
        criterion: fn() -> C,
        control: &Control,
    ) -> Result<Option<Split>> {
        let settings = &self.settings;
        let worker = || {
            let mut criterion = criterion();
            criterion.enter(node.samples(), in_bag, settings.min_leaf);
            (Self::new(settings.clone()), criterion)
        };
        let size = node.columns().len().div_ceil(32).next_multiple_of(LANES);
        let splits =
            control.map_with(node.column_chunks(size), worker, |(splitter, criterion), part| {
                Ok(vectorized!(splitter.best(part, criterion)))
            })?;
        let mut best = BestSplit::default();
        for split in splits {
            best.offer(split);
            best.first_place += size as u32;
        }
        Ok(best.split)
    }

    #[inline(always)]
    fn search_part(
        &mut self,
        node: &NodeView,
        criterion: &mut impl Criterion,
        best: &mut BestSplit,
    ) {
        let (settings, min_leaf) = (&self.settings, self.settings.min_leaf);
        let mut plan = settings.plan(node, criterion.gain_form());
        let places = |bits| set_bits(bits).map(|place| place as u32);
        if plan.histogram != 0 {
            if let Some(packing) = self.histogram.pack(node, criterion, settings) {
                self.places.clear();
                self.places.extend(places(plan.histogram));
                best.offer(self.histogram.search(node, &self.places, &packing, settings));
            } else {
                plan = settings.plan(node, GainForm::Other);
            }
        }
        if plan.ordered != 0 {
            let mut orders = std::mem::take(&mut self.orders);
            orders.clear();
            places(plan.ordered).for_each(|place| list_orders(node, place, &mut orders));
            for orders in orders.chunks(LANES) {
                best.offer(self.search_thresholds(node, orders, criterion, best.min_gain()));
            }
            self.orders = orders;
        }
        for place in places(plan.few_levels) {
            best.offer(self.few_levels.search(node, place, criterion, min_leaf, best.min_gain()));
        }
        // These come last, as the best gain so far often spares them their sort.
        for place in places(plan.many_levels) {
            if self.many_levels.takes_up(node, place) {
                best.offer(self.many_levels.search(
                    node,
                    place,
                    criterion,
                    min_leaf,
                    best.min_gain(),
                ));
            }
        }
    }

    /// The best threshold in up to [`LANES`] `orders`. It may pass over those below `min_gain`.
    #[inline(always)]
    fn search_thresholds(
        &mut self,
        node: &NodeView,
        orders: &[KeyOrder],
        criterion: &mut impl Criterion,
        min_gain: f64,
    ) -> Option<Split> {
        let mut best = BestThreshold::above(min_gain);
        match (self.settings.method(node, orders, criterion.gain_form()), criterion.gain_form()) {
            (SplitMethod::Network, _) => {
                lengthen(&mut self.keys, NETWORK_SAMPLES);
                let (entries, samples) = (self.keys.first_chunk_mut()?, node.samples());
                gather_positioned(node, orders, entries);
                sort_lanes(entries, samples.len());
                criterion.scan_lanes(samples, &entries[..samples.len()], orders.len(), &mut best);
            }
            (SplitMethod::ClassesByRank, GainForm::Classes(totals)) => {
                return self.class_table.search_ranks(node, orders, totals, min_gain)
            }
            (method, _) => self.search_keys(method, node, orders, criterion, &mut best),
        }
        best.split(orders)
    }

    /// The methods that start from the samples' unsorted keys.
    #[inline(never)]
    fn search_keys(
        &mut self,
        method: SplitMethod,
        node: &NodeView,
        orders: &[KeyOrder],
        criterion: &mut impl Criterion,
        best: &mut BestThreshold,
    ) {
        let (keys, samples) = (gather_keys(node, orders, &mut self.keys), node.samples());
        let is_searched = match (method, criterion.gain_form()) {
            (SplitMethod::Bins, GainForm::SquaredError(totals)) => {
                let Deviations::Numbers(moments, range) = criterion.deviations(samples) else {
                    unreachable!("squared error is of numbers")
                };
                let columns = orders.iter().map(|order| &node.columns()[order.place as usize]);
                let gains = SquaredErrorGains::new(totals, range, self.settings.signs(columns));
                return self.bins.search(&keys, moments, &gains, best);
            }
            (SplitMethod::Bins, GainForm::Classes(_)) => {
                let gains = EntropyGains::new(criterion.deviations(samples), &mut self.moments);
                return self.bins.search(&keys, &self.moments, &gains, best);
            }
            (SplitMethod::ClassesByKey, GainForm::Classes(totals)) => {
                self.class_table.search_keys(&keys, samples, totals, best)
            }
            _ => [false; LANES],
        };
        for lane in (0..keys.lanes).filter(|&lane| !is_searched[lane]) {
            criterion.scan(samples, self.sorter.sort(&keys, lane), lane, best);
        }
    }
}

/// Adds the orders in which the column at `place` is searched.
#[inline(always)]
fn list_orders(node: &NodeView, place: u32, orders: &mut Vec<KeyOrder>) {
    let mut has_missing = false;
    if node.columns()[place as usize].has_missing {
        node.read([place]).each(|_, _, [code]| has_missing |= code == 0);
    }
    let ways: &[_] =
        if has_missing { &[Missing::First, Missing::Last] } else { &[Missing::Absent] };
    orders.extend(ways.iter().map(|&missing| KeyOrder { place, missing }));
}
