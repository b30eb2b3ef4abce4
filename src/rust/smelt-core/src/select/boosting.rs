//! Importance from gradient-boosted trees (Friedman, 2001).

use crate::rng::{stream, Purpose};
use crate::summary::Moments;
use crate::target::Target;
use crate::tree::{Grow, Grower, Limits, RankedFrame, Tree, Variance};
use crate::{Control, Frame, Result};

/// How to boost.
#[derive(Debug, Clone, Copy)]
pub struct Boosting {
    /// The number of rounds. Each grows a tree, or one a class if there are more than two.
    pub rounds: usize,
    /// The most splits on a path.
    pub depth: usize,
    /// The share of each tree's step that is taken.
    pub rate: f64,
    /// Decides between equally good splits.
    pub seed: u64,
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

/// Each column's share of the squared error that the trees' splits removed.
pub fn boosting_importance(
    frame: &Frame,
    target: Target,
    boosting: Boosting,
    control: &Control,
) -> Result<Vec<f64>> {
    control.announce(boosting.rounds);
    let (rows, classes) = (frame.rows(), target.classes());
    let data = RankedFrame::new(frame, control)?;
    let (columns, counts) = (data.varying_columns(), vec![1; rows]);
    let limits = Limits {
        columns_tried: usize::MAX,
        leaf_rows: 1,
        leaf_draws: 0,
        min_leaf: 1,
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
    let mut importance = vec![0.0; frame.width()];
    for _ in 0..boosting.rounds {
        let mut means = scores.clone();
        if classes > 0 {
            to_probabilities(&mut means);
        }
        for ((scores, goals), means) in scores.iter_mut().zip(&goals).zip(&means) {
            let residuals = Vec::from_iter(goals.iter().zip(means).map(|(goal, mean)| goal - mean));
            let grown = grower.grow(&data, &columns, &residuals, &counts, &mut rng, control)?;
            grown
                .decreases
                .iter()
                .for_each(|&(column, decrease)| importance[column as usize] += decrease);

            let tree = Tree::new(&grown.bytes);
            let leaf_of = |row| tree.leaf(|column| Some(frame.columns()[column].get(row)));
            let leaves = (0..rows).map(leaf_of).collect::<Result<Vec<u32>>>()?;
            // A leaf takes a Newton step: its residuals' sum over the loss's curvature.
            let mut sums = vec![[0.0; 2]; grown.nodes];
            for ((&leaf, residual), mean) in leaves.iter().zip(residuals).zip(means) {
                sums[leaf as usize][0] += residual;
                sums[leaf as usize][1] += if classes > 0 { mean * (1.0 - mean) } else { 1.0 };
            }
            for (score, leaf) in scores.iter_mut().zip(leaves) {
                let [residual, curvature] = sums[leaf as usize];
                *score += if curvature > 1e-150 { rate * residual / curvature } else { 0.0 };
            }
        }
        control.advance(1);
    }
    let total = importance.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    Ok(importance.iter().map(|decrease| decrease / total).collect())
}
