//! The decrease in impurity, checked on rows that the tree never saw.
//!
//! A split's decrease in squared error or Gini impurity is a weight times the
//! squared difference between its children's means. Here one of those two
//! factors comes from the out-of-bag rows (after Zhou and Hooker, 2021). For a
//! column that holds no signal the factors are independent, so the product is 0
//! on average however many ways the column can be split.

use super::loss::{Loss, Scoring};
use crate::tree::{descend, CompiledTree, Node, RowBlock};
use crate::{Error, Result};

/// The column and the decrease of every split that has out-of-bag rows on both sides.
pub(super) fn oob_decreases(
    compiled: &CompiledTree,
    block: &RowBlock,
    scoring: Scoring,
    counts: &[u32],
    judged: &[u32],
) -> Result<Vec<(u32, f64)>> {
    let nodes = compiled.tree.nodes()?;
    let mut leaves = vec![0; counts.len()];
    descend(compiled, block, &Vec::from_iter(0..counts.len() as u32), &mut leaves)?;

    // For each node, in bag and then out of bag: a weight, and a sum for each class.
    let half = 1 + scoring.loss.classes().max(1);
    let mut sums = vec![0.0; nodes.len() * 2 * half];
    let in_bag = (0..counts.len()).filter(|&row| counts[row] > 0);
    for row in in_bag.chain(judged.iter().map(|&row| row as usize)) {
        let sums = &mut sums[(2 * leaves[row] as usize + usize::from(counts[row] == 0)) * half..];
        let (weight, target) = (f64::from(counts[row].max(1)), scoring.targets[row]);
        sums[0] += weight;
        match scoring.loss {
            Loss::Misclassification { .. } => sums[1 + target as usize] += weight,
            Loss::Squared { per_unit } => {
                sums[1] += weight * (target * per_unit - scoring.targets[0] * per_unit)
            }
            Loss::Discordance => return Err(Error::internal("the loss is no impurity")),
        }
    }

    let mut decreases = Vec::new();
    for (index, node) in nodes.iter().enumerate().rev() {
        let Node::Split { column, left, .. } = *node else {
            continue;
        };
        let (earlier, children) = sums.split_at_mut(left * 2 * half);
        let (a, b) = children.split_at(2 * half);
        for (parent, (a, b)) in earlier[index * 2 * half..].iter_mut().zip(a.iter().zip(b)) {
            *parent = a + b;
        }
        if [a[0], b[0], a[half], b[half]].iter().all(|&weight| weight > 0.0) {
            let gap = |bag: usize, sum: usize| a[bag + sum] / a[bag] - b[bag + sum] / b[bag];
            let agreement: f64 = (1..half).map(|sum| gap(0, sum) * gap(half, sum)).sum();
            decreases.push((column as u32, agreement * a[0] * b[0] / (a[0] + b[0])));
        }
    }
    Ok(decreases)
}
