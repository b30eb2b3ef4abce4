//! Importance from gradient-boosted trees (Friedman, 2001).

use crate::rng::{below, stream, Purpose};
use crate::simd::dot;
use crate::summary::Moments;
use crate::target::Target;
use crate::tree::{Grow, Grower, Limits, Node, RankedFrame, Tree, Variance};
use crate::{Control, Frame, Result};

/// Added to the curvature, so that a small leaf of a rare class takes no wild step.
const DAMPING: f64 = 1.0;

/// How to boost.
#[derive(Debug, Clone, Copy)]
pub struct Boosting<'a> {
    /// The number of rounds. Each grows a tree, or one a class if there are more than two.
    pub rounds: usize,
    /// The most splits on a path.
    pub depth: usize,
    /// The share of each tree's step that is taken.
    pub rate: f64,
    /// Decides between equally good splits.
    pub seed: u64,
    /// Each row's group, from 0. The rows of a group stay in one half.
    pub groups: &'a [usize],
}

/// Turns the scores of the classes into their probabilities. One score is a log of odds.
fn to_probabilities(scores: &mut [Vec<f64>]) {
    if let [log_odds] = scores {
        return log_odds.iter_mut().for_each(|score| *score = (1.0 + (-*score).exp()).recip());
    }
    for row in 0..scores[0].len() {
        let top = scores.iter().fold(f64::MIN, |top, class| top.max(class[row]));
        scores.iter_mut().for_each(|class| class[row] = (class[row] - top).exp());
        let total: f64 = scores.iter().map(|class| class[row]).sum();
        scores.iter_mut().for_each(|class| class[row] /= total);
    }
}

/// What each score is fitted to, and where it starts.
fn goals_and_starts(target: Target) -> Vec<(Vec<f64>, f64)> {
    let classes = target.classes();
    if classes == 0 {
        let standardize = Moments::of(target.values).standardizer();
        return vec![(target.values.iter().map(|&value| standardize(value)).collect(), 0.0)];
    }
    let of_class = |class: usize| {
        let goals =
            Vec::from_iter(target.values.iter().map(|&value| f64::from(value == class as f64)));
        let share = goals.iter().sum::<f64>() / goals.len() as f64;
        (goals, if classes == 2 { share / (1.0 - share) } else { share }.ln())
    };
    (usize::from(classes == 2)..classes).map(of_class).collect()
}

/// What each column's splits gained.
#[derive(Debug)]
pub struct Gains {
    /// Its share of the squared error that the trees removed from their own rows.
    pub shares: Vec<f64>,
    /// The squared error removed from rows that the trees did not see, in residual variances.
    pub out_of_bag: Vec<f64>,
}

/// Boosts twice: on all rows for the shares, and on a random half a round for the other gains.
pub fn boosting_importance(
    frame: &Frame,
    target: Target,
    boosting: Boosting,
    control: &Control,
) -> Result<Gains> {
    control.announce(2 * boosting.rounds);
    let data = RankedFrame::new(frame, control)?;
    let boost = |is_halved| boost(frame, &data, target, boosting, is_halved, control);
    let [decreases, out_of_bag]: [Vec<f64>; 2] =
        control.map([false, true], boost)?.try_into().expect("there are two runs");
    let total = decreases.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    Ok(Gains { shares: decreases.iter().map(|decrease| decrease / total).collect(), out_of_bag })
}

/// A node's rows and the sum of their residuals, in bag and then out of bag.
type Halves = [[f64; 2]; 2];

/// Credits each split with the product of its children's differences in the two halves, which is 0
/// on average for a column without signal.
fn credit_splits(tree: Tree, mut sums: Vec<Halves>, unit: f64, gains: &mut [f64]) -> Result<()> {
    for (index, node) in tree.nodes()?.iter().enumerate().rev() {
        let Node::Split { column, left, .. } = *node else { continue };
        let (a, b) = (sums[left], sums[left + 1]);
        sums[index] = [0, 1].map(|bag| [a[bag][0] + b[bag][0], a[bag][1] + b[bag][1]]);
        // An encoding can lead a row elsewhere than in growing, and leave a child none in bag.
        if a.iter().chain(&b).all(|half| half[0] > 0.0) {
            let gap = |bag: usize| a[bag][1] / a[bag][0] - b[bag][1] / b[bag][0];
            let weight = a[1][0] * b[1][0] / sums[index][1][0];
            gains[column] += unit * weight * gap(0) * gap(1);
        }
    }
    Ok(())
}

fn boost(
    frame: &Frame,
    data: &RankedFrame,
    target: Target,
    boosting: Boosting,
    is_halved: bool,
    control: &Control,
) -> Result<Vec<f64>> {
    let (rows, classes) = (frame.rows(), target.classes());
    let (columns, mut counts) = (data.varying_columns(), vec![1; rows]);
    let limits = Limits {
        columns_tried: usize::MAX,
        leaf_rows: 1,
        leaf_in_bag: 0,
        min_leaf: if is_halved { (rows / 20).clamp(1, 5) as _ } else { 1 },
        max_leaves: None,
        max_depth: Some(boosting.depth),
        min_decrease_share: 0.0,
    };
    let mut grower = Grower::in_parallel(|| Variance::regression(1.0), limits);
    let mut rng = stream(boosting.seed, Purpose::Grow, 0);
    let rate = boosting.rate * if classes > 2 { 1.0 - 1.0 / classes as f64 } else { 1.0 };
    let (goals, mut scores): (Vec<_>, Vec<_>) = goals_and_starts(target)
        .into_iter()
        .map(|(goals, start)| (goals, vec![start; rows]))
        .unzip();
    let mut halves = vec![1; boosting.groups.iter().max().map_or(0, |last| last + 1)];
    let mut importance = vec![0.0; frame.width()];
    for _ in 0..boosting.rounds {
        if is_halved {
            halves.iter_mut().for_each(|half| *half = below(&mut rng, 2) as u32);
            let certain = below(&mut rng, halves.len());
            halves[certain] = 1;
            counts
                .iter_mut()
                .zip(boosting.groups)
                .for_each(|(count, &group)| *count = halves[group]);
        }
        let mut means = scores.clone();
        if classes > 0 {
            to_probabilities(&mut means);
        }
        for ((scores, goals), means) in scores.iter_mut().zip(&goals).zip(&means) {
            let residuals = Vec::from_iter(goals.iter().zip(means).map(|(goal, mean)| goal - mean));
            let grown = grower.grow(data, &columns, &residuals, &counts, &mut rng, control)?;
            let tree = Tree::new(&grown.bytes);
            let unpacked = tree.unpack()?;
            let leaf_of = |row| unpacked.leaf(|column| Some(frame.columns()[column].get(row)));
            let leaves = (0..rows).map(leaf_of).collect::<Result<Vec<u32>>>()?;
            let (mut sums, mut curvatures) =
                (vec![Halves::default(); grown.nodes], vec![0.0; grown.nodes]);
            for (row, &leaf) in leaves.iter().enumerate() {
                let half = &mut sums[leaf as usize][1 - counts[row] as usize];
                *half = [half[0] + 1.0, half[1] + residuals[row]];
                let curvature = if classes > 0 { means[row] * (1.0 - means[row]) } else { 1.0 };
                curvatures[leaf as usize] += f64::from(counts[row]) * curvature;
            }
            // A leaf takes a Newton step: its residuals' sum over the loss's curvature.
            for (score, leaf) in scores.iter_mut().zip(leaves) {
                let (residual, curvature) = (sums[leaf as usize][0][1], curvatures[leaf as usize]);
                let curvature = curvature + if is_halved && classes > 0 { DAMPING } else { 0.0 };
                *score += if curvature > 1e-150 { rate * residual / curvature } else { 0.0 };
            }
            if is_halved {
                let variance = dot(&residuals, &residuals).max(f64::MIN_POSITIVE) / rows as f64;
                // Half of the rows judge, and a short step gains about twice its rate.
                credit_splits(tree, sums, 4.0 * rate / variance, &mut importance)?;
            } else {
                for &(column, decrease) in &grown.decreases {
                    importance[column as usize] += decrease;
                }
            }
        }
        control.advance(1);
    }
    Ok(importance)
}
