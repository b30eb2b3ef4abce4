//! The best split of one node among its drawn columns.

use super::bins::BinSplitter;
use super::class_table::ClassTable;
use super::histogram::HistogramSplitter;
use super::keys::{gather_keys, gather_positioned};
use super::levels::LevelSplitter;
use super::many_levels::subset::ManyLevelSplitter;
use super::network::sort_lanes;
use super::plan::{SplitMethod, SplitSettings};
use super::scan::{scan_monotone, LaneSorter};
use crate::bits::{set_bits, WORD};
use crate::simd::{vectorized, LANES};
use crate::tree::data::view::NodeView;
use crate::tree::split::best::{BestSplit, BestThreshold, KeyOrder, Missing, Split, NO_GAIN};
use crate::tree::split::criterion::contract::{Criterion, Deviations, GainForm};
use crate::tree::split::lane_keys::{LaneKeys, NETWORK_SAMPLES};
use crate::tree::split::monotone::Direction;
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

    /// The `best` split, or a better subset of the many levels of the column at `place`.
    pub(crate) fn or_many_levels(
        &mut self,
        best: Option<Split>,
        (node, place): (&NodeView, u32),
        criterion: &mut impl Criterion,
    ) -> Option<Split> {
        let min_gain = best.as_ref().map_or(NO_GAIN, |best| best.gain);
        self.many_levels.search(node, place, criterion, self.settings.min_leaf, min_gain).or(best)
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
            if !node.ranks().has_missing && self.settings.directions.is_empty() {
                orders.extend(
                    places(plan.ordered).map(|place| KeyOrder { place, missing: Missing::Absent }),
                );
            } else {
                places(plan.ordered)
                    .for_each(|place| self.queue(node, place, &mut orders, criterion, best));
            }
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
            best.offer(self.many_levels.search(node, place, criterion, min_leaf, best.min_gain()));
        }
    }

    /// Adds a column's orders to the `queue`. Those of a constrained column are searched at once.
    fn queue(
        &mut self,
        node: &NodeView,
        place: u32,
        queue: &mut Vec<KeyOrder>,
        criterion: &mut impl Criterion,
        best: &mut BestSplit,
    ) {
        let (reader, mut has_missing) = (node.read([place]), false);
        if reader.has_missing() {
            reader.each(|_, _, [code]| has_missing |= code == 0);
        }
        let ways = [Missing::Absent, Missing::First, Missing::Last]
            .map(|missing| KeyOrder { place, missing });
        let orders = if has_missing { &ways[1..] } else { &ways[..1] };
        let direction = self.settings.direction(&node.columns()[place as usize]);
        if direction == Direction::Free {
            return queue.extend(orders);
        }
        let Deviations::Numbers(moments, _) = criterion.deviations(node.samples()) else { return };
        let (keys, mut threshold) =
            (gather_keys(node, orders, &mut self.keys), BestThreshold::above(best.min_gain()));
        for lane in 0..orders.len() {
            let entry = self.sorter.sort(&keys, lane);
            scan_monotone(moments, self.settings.min_leaf, direction, entry, lane, &mut threshold);
        }
        best.offer(threshold.split(orders));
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
                self.keys.resize(self.keys.len().max(NETWORK_SAMPLES), LaneKeys::default());
                let (entries, samples) = (self.keys.first_chunk_mut()?, node.samples());
                gather_positioned(node, orders, entries);
                sort_lanes(entries, samples.len());
                criterion.scan_lanes(samples, &entries[..samples.len()], orders.len(), &mut best);
            }
            (SplitMethod::ClassesByRank, GainForm::Classes(totals)) => {
                self.class_table.search_ranks(node, orders, totals, &mut best)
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
                return self.bins.search(&keys, criterion.deviations(samples), &totals, best)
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
