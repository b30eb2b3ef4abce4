//! How a forest's predictions change when sets of columns are taken from other rows.

use ndarray::{ArrayViewMut2, ArrayViewMut3, Axis};

use crate::forest::{LeafVector, Pass, PermutationWalker, RowKind, Unseen};
use crate::tree::{CompiledForest, DividingTree, Parts, RowBlock, RowForm, Tree};
use crate::{Control, Error, Result};

/// The sets under which a row with unseen values goes down the trees at once.
const SETS_AT_ONCE: usize = 63;

/// Fills `out`, which is rows by outputs by sets, with the change in each row's mean prediction
/// when the columns of a set come from its donor. `sets` has each column's set, or a number past
/// the last.
pub fn permuted_changes<'a>(
    pass: Pass<'a>,
    vector: LeafVector,
    sets: &[usize],
    donors: &[usize],
    mut out: ArrayViewMut3<f64>,
    control: &Control,
) -> Result<()> {
    let (rows, width, count) = (pass.frame.rows(), pass.frame.width(), out.len_of(Axis(2)));
    let shared = RowBlock::of(pass.frame, RowForm::Keys, control)?;
    let is_sound = |tree: &Tree| Ok(tree.split_columns()?.iter().all(|&column| column < width));
    if shared.layout.form == RowForm::Exact && control.map(pass.trees, is_sound)?.contains(&false) {
        return Err(Error::Damaged);
    }
    let compiled = CompiledForest::new(pass.trees, &shared.layout, control)?;
    let has_encodings = (0..pass.trees.len()).any(|number| compiled.tree(number).has_encodings());
    let sets = &Vec::from_iter(sets.iter().map(|&set| set.min(count)))[..];
    let divided = pass.unseen.map(|unseen| {
        let rows = (rows - unseen.count(RowKind::Ordinary)) * count;
        let trees = control.map(pass.trees, |&tree| DividingTree::new(tree, rows))?;
        Ok(Divided { pass, unseen, trees, vector, sets })
    });
    let divided = divided.transpose()?;
    let is_whole = |row: usize| {
        pass.unseen.is_none_or(|unseen| {
            unseen.is(row, RowKind::Ordinary) && unseen.is(donors[row], RowKind::Ordinary)
        })
    };
    let size = rows.div_ceil(4 * control.threads()).clamp(64, 4096);
    control.announce(rows);
    let batches = out.axis_chunks_iter_mut(Axis(0), size).enumerate();
    let work = |(walker, own): &mut (PermutationWalker, RowBlock<'a>),
                (index, mut out): (usize, ArrayViewMut3<f64>)| {
        let (first, len) = (index * size, out.len_of(Axis(0)));
        let (mut times, mut places) = (vec![0.0_f64; len], Vec::from_iter(0..len as u32));
        let pair = |row: usize| [row as u32, donors[row] as u32];
        let mut pairs = Vec::from_iter((first..first + len).map(pair));
        if has_encodings {
            own.copy_keys(&shared, pairs.as_flattened())?;
        }
        for number in 0..pass.trees.len() {
            control.check()?;
            if let Some(bags) = pass.out_of_bag {
                bags.list(number, first..first + len, &mut places);
            }
            places.iter().for_each(|&place| times[place as usize] += 1.0);
            let rows = places.iter().map(|&place| first + place as usize);
            pairs.clear();
            pairs.extend(rows.filter(|&row| is_whole(row)).map(pair));
            let (compiled, sets) =
                (compiled.tree(number), (count, move |column: usize| sets[column]));
            compiled.encode(own, pairs.as_flattened());
            let block = if has_encodings { &*own } else { &shared };
            walker.walk(&compiled, block, &pairs, sets, |batch, leaves, divergences| {
                for divergence in divergences {
                    let (slot, set) = (divergence.slot as usize, divergence.set as usize);
                    let place = batch[slot][0] as usize - first;
                    for (leaf, sign) in [(divergence.node, 1.0), (leaves[slot], -1.0)] {
                        let add = |output, value| out[[place, output, set]] += sign * value;
                        vector.each(compiled.tree, compiled.leaf(leaf), add);
                    }
                }
                Ok(())
            })?;
        }
        if let Some(divided) = &divided {
            let rows = (first..).zip(out.outer_iter_mut()).filter(|(row, _)| !is_whole(*row));
            for (row, out) in rows {
                divided.write_changes([row, donors[row]], out, control)?;
            }
        }
        for mut changes in out.lanes_mut(Axis(0)) {
            changes.iter_mut().zip(&times).for_each(|(change, times)| *change /= times.max(1.0));
        }
        control.advance(len);
        Ok(())
    };
    let buffers = || (PermutationWalker::default(), RowBlock::empty(shared.layout.clone()));
    control.fold(batches, buffers, work, drop)
}

/// What serves the rows that have a value which training never saw, or whose donors have one.
struct Divided<'a> {
    pass: Pass<'a>,
    unseen: Unseen<'a>,
    trees: Vec<DividingTree<'a>>,
    vector: LeafVector,
    sets: &'a [usize],
}

impl Divided<'_> {
    /// Sets `out`, which is outputs by sets, to the changes of a row, summed over its trees.
    fn write_changes(
        &self,
        pair: [usize; 2],
        mut out: ArrayViewMut2<f64>,
        control: &Control,
    ) -> Result<()> {
        let (width, outputs) = (self.sets.len(), self.vector.width());
        let [own, donor] = pair.map(|row| {
            let mut values = Vec::new();
            self.unseen.push_marked(self.pass.frame, row, &mut values);
            values
        });
        let differs = |&column: &usize| own[column].to_bits() != donor[column].to_bits();
        let mut changed =
            Vec::from_iter((0..width).filter(differs).map(|column| self.sets[column]));
        changed.retain(|&set| set < out.ncols());
        changed.sort_unstable();
        changed.dedup();
        let mut parts = Parts::default();
        for changed in changed.chunks(SETS_AT_ONCE) {
            // The row as it is comes first.
            let (mut values, mut sums) = (own.clone(), vec![0.0; (changed.len() + 1) * outputs]);
            for &set in changed {
                let source = |column: usize| if self.sets[column] == set { &donor } else { &own };
                values.extend((0..width).map(|column| source(column)[column]));
            }
            for (number, (&tree, dividing)) in self.pass.trees.iter().zip(&self.trees).enumerate() {
                control.check()?;
                if self.pass.out_of_bag.is_some_and(|bags| !bags.contains(number, pair[0])) {
                    continue;
                }
                dividing.reach(&values, width, &mut parts, |place, reached| {
                    for reach in reached {
                        let add =
                            |output, value| sums[place * outputs + output] += reach.weight * value;
                        self.vector.each(tree, dividing.leaf(reach.leaf), add);
                    }
                    Ok(())
                })?;
            }
            for (&set, after) in changed.iter().zip(sums.chunks(outputs).skip(1)) {
                (0..outputs).for_each(|output| out[[output, set]] = after[output] - sums[output]);
            }
        }
        Ok(())
    }
}
