//! Dropping correlated columns, in memory that grows with their number and not its square.

use ndarray::{Array2, ArrayView2, Axis};

use crate::filter::Correlator;
use crate::{Control, Frame, Result};

/// The side of a tile of the correlation matrix.
const TILE: usize = 256;

/// The most pairs that are held. When they run out, the survivors are searched again.
const MAX_PAIRS: usize = 1 << 21;

/// Drops that wait, so that the sums of the survivors are updated by one matrix product.
const MAX_PENDING: usize = 64;

/// Correlations and their sums count as equal within this.
const ROUNDING: f64 = 1e-12;

/// A dropped column.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Redundant {
    /// Its position.
    pub column: usize,
    /// A kept column that stands in for it.
    pub partner: usize,
    /// The size of their correlation.
    pub correlation: f64,
}

/// Sorts from the strongest correlation down, and then by column.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Pair {
    weakness: u64,
    columns: [u32; 2],
}

/// Gives the sizes of the correlations of some columns by some others.
type Tiles<'a> = dyn Fn(&[usize], &[usize]) -> Result<Array2<f64>> + Sync + 'a;

struct Search<'a> {
    tile: &'a Tiles<'a>,
    cutoff: f64,
    is_kept: Vec<bool>,
    /// Each column's sum of correlations with the kept columns and the pending ones.
    sums: Vec<f64>,
    pending: Vec<usize>,
    control: &'a Control,
}

/// Takes the pair with the strongest correlation of at least `cutoff`, drops the member that
/// is on average more correlated with the survivors, and repeats. Then restores, in order,
/// each column that has no partner left.
pub fn drop_redundant(frame: &Frame, cutoff: f64, control: &Control) -> Result<Vec<Redundant>> {
    let correlator = Correlator::new(frame, control)?;
    drop_holding(&|a, b| correlator.tile(a, b, control), frame.width(), cutoff, MAX_PAIRS, control)
}

/// As [`drop_redundant`], from the sizes of all the correlations.
pub fn drop_redundant_known(
    sizes: ArrayView2<f64>,
    cutoff: f64,
    control: &Control,
) -> Result<Vec<Redundant>> {
    let tile = |a: &[usize], b: &[usize]| {
        Ok(Array2::from_shape_fn((a.len(), b.len()), |(row, column)| sizes[[a[row], b[column]]]))
    };
    drop_holding(&tile, sizes.ncols(), cutoff, MAX_PAIRS, control)
}

fn drop_holding(
    tile: &Tiles,
    width: usize,
    cutoff: f64,
    most: usize,
    control: &Control,
) -> Result<Vec<Redundant>> {
    let mut search = Search {
        tile,
        cutoff: cutoff - ROUNDING,
        is_kept: vec![true; width],
        sums: vec![0.0; width],
        pending: Vec::new(),
        control,
    };
    loop {
        let pairs = search.strongest_pairs(most)?;
        for pair in &pairs {
            search.settle(pair.columns.map(|column| column as usize))?;
        }
        if pairs.len() < most {
            return search.restore();
        }
    }
}

impl Search<'_> {
    fn columns(&self, kept: bool) -> Vec<usize> {
        (0..self.is_kept.len()).filter(|&column| self.is_kept[column] == kept).collect()
    }

    /// Sums the survivors' correlations afresh, and returns their `most` strongest pairs.
    fn strongest_pairs(&mut self, most: usize) -> Result<Vec<Pair>> {
        let kept = self.columns(true);
        let sides: Vec<&[usize]> = kept.chunks(TILE).collect();
        let tiles = Vec::from_iter((0..sides.len()).flat_map(|b| (0..=b).map(move |a| (a, b))));
        self.control.announce(tiles.len());
        self.sums.fill(0.0);
        self.pending.clear();
        let mut pairs: Vec<Pair> = Vec::new();
        let examine = |(): &mut (), (a, b): (usize, usize)| {
            let (a, b) = (sides[a], sides[b]);
            let mut tile = (self.tile)(a, b)?;
            let mut found = Vec::new();
            for (mut sizes, &second) in tile.columns_mut().into_iter().zip(b) {
                for (size, &first) in sizes.iter_mut().zip(a) {
                    if first >= second {
                        *size = 0.0;
                    } else if *size >= self.cutoff {
                        let weakness = ((1.0 - *size) / ROUNDING).round() as u64;
                        found.push(Pair { weakness, columns: [first as u32, second as u32] });
                    }
                }
            }
            Ok((found, [(a, tile.sum_axis(Axis(1))), (b, tile.sum_axis(Axis(0)))]))
        };
        self.control.fold(
            tiles,
            || (),
            examine,
            |(found, sides)| {
                for (columns, sums) in sides {
                    columns.iter().zip(sums).for_each(|(&column, sum)| self.sums[column] += sum);
                }
                pairs.extend(found);
                if pairs.len() > 2 * most {
                    pairs.select_nth_unstable(most);
                    pairs.truncate(most);
                }
                self.control.advance(1);
            },
        )?;
        pairs.sort_unstable();
        pairs.truncate(most);
        Ok(pairs)
    }

    /// Drops one of a pair, if both are still kept. Of equals, the later goes.
    fn settle(&mut self, pair: [usize; 2]) -> Result<()> {
        if pair.iter().any(|&column| !self.is_kept[column]) {
            return Ok(());
        }
        let lost = (self.tile)(&pair, &self.pending)?.sum_axis(Axis(1));
        let [first, second] = [0, 1].map(|member| self.sums[pair[member]] - lost[member]);
        let loser = pair[usize::from(first <= second + ROUNDING * self.sums.len() as f64)];
        self.is_kept[loser] = false;
        self.pending.push(loser);
        if self.pending.len() == MAX_PENDING {
            let kept = self.columns(true);
            let lost = self.control.map(kept.chunks(TILE), |side| {
                Ok((self.tile)(side, &self.pending)?.sum_axis(Axis(1)))
            })?;
            kept.iter()
                .zip(lost.iter().flatten())
                .for_each(|(&column, lost)| self.sums[column] -= lost);
            self.pending.clear();
        }
        Ok(())
    }

    fn restore(self) -> Result<Vec<Redundant>> {
        let (mut kept, mut redundant) = (self.columns(true), Vec::new());
        for dropped in self.columns(false).chunks(TILE) {
            let sides = kept.chunks(TILE).collect::<Vec<_>>();
            let tiles = self.control.map(&sides, |side| (self.tile)(side, dropped))?;
            let among = (self.tile)(dropped, dropped)?;
            let mut restored: Vec<usize> = Vec::new();
            for (index, &column) in dropped.iter().enumerate() {
                let with_kept =
                    kept.iter().copied().zip(tiles.iter().flat_map(|tile| tile.column(index)));
                let with_restored =
                    restored.iter().map(|&other| (dropped[other], &among[[other, index]]));
                let closest = super::best(
                    with_kept.chain(with_restored).map(|(partner, &size)| (partner, size)),
                );
                match closest.filter(|&(_, size)| size >= self.cutoff) {
                    Some((partner, correlation)) => {
                        redundant.push(Redundant { column, partner, correlation })
                    }
                    None => restored.push(index),
                }
            }
            kept.extend(restored.iter().map(|&index| dropped[index]));
        }
        Ok(redundant)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rng::{stream, uniform, Purpose};

    #[test]
    fn holding_few_pairs_changes_nothing() {
        let mut rng = stream(1, Purpose::Start, 0);
        let mut draw = || Vec::from_iter((0..30).map(|_| uniform(&mut rng)));
        let bases: Vec<Vec<f64>> = (0..7).map(|_| draw()).collect();
        let noisy =
            |index: usize| bases[index % 7].iter().zip(draw()).map(|(a, b)| a + b / 2.0).collect();
        let columns: Vec<Vec<f64>> = (0..300).map(noisy).collect();
        let (frame, control) = (Frame::of(&columns), &Control::new(1));
        let correlator = Correlator::new(&frame, control).unwrap();
        let tile = |a: &[usize], b: &[usize]| correlator.tile(a, b, control);
        let dropped = |most| drop_holding(&tile, 300, 0.8, most, control).unwrap();
        assert!(dropped(MAX_PAIRS).len() > 200);
        assert_eq!(dropped(100), dropped(MAX_PAIRS));
    }
}
