//! The log loss of calibrated votes, for R's optimiser.

use ndarray::ArrayView2;

/// Held-out votes, and what came true.
#[derive(Debug, Clone, Copy)]
pub struct HeldOutVotes<'a> {
    /// Classes by rows: the shares of the votes.
    pub shares: ArrayView2<'a, f64>,
    /// The logarithms of those.
    pub logs: ArrayView2<'a, f64>,
    /// Each row's zero-based class.
    pub labels: &'a [f64],
    /// How much each row counts.
    pub weights: &'a [f64],
}

impl HeldOutVotes<'_> {
    /// The summed loss, followed by its slope in each of the `parameters`. Those are the factors of
    /// the logarithms and of the shares, and then each class's offset.
    pub fn log_loss(&self, parameters: &[f64]) -> Vec<f64> {
        let (factors, offsets) = parameters.split_at(2);
        let (mut sums, mut odds) = (vec![0.0; 1 + parameters.len()], offsets.to_vec());
        let rows = self.labels.iter().zip(self.weights).enumerate();
        for (row, (&label, &weight)) in rows.filter(|(_, (_, &weight))| weight > 0.0) {
            let terms = |class: usize| [self.logs[[class, row]], self.shares[[class, row]]];
            for (class, score) in odds.iter_mut().enumerate() {
                *score =
                    factors[0] * terms(class)[0] + factors[1] * terms(class)[1] + offsets[class];
            }
            let (top, own) = (odds.iter().copied().fold(f64::MIN, f64::max), odds[label as usize]);
            odds.iter_mut().for_each(|score| *score = (*score - top).exp());
            let total: f64 = odds.iter().sum();
            sums[0] += weight * (total.ln() + top - own);
            for (class, odds) in odds.iter().enumerate() {
                let error = weight * (odds / total - f64::from(class == label as usize));
                sums[1] += error * terms(class)[0];
                sums[2] += error * terms(class)[1];
                sums[3 + class] += error;
            }
        }
        sums
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn the_loss_is_that_of_the_shares_and_the_slopes_are_its_own() {
        let shares = array![[0.7, 0.1], [0.2, 0.6], [0.1, 0.3]];
        let logs = shares.mapv(f64::ln);
        let (labels, weights) = (&[0.0, 2.0], &[1.0, 2.0]);
        let votes = HeldOutVotes { shares: shares.view(), logs: logs.view(), labels, weights };
        let expected = -(0.7_f64.ln() + 2.0 * 0.3_f64.ln());
        assert!((votes.log_loss(&[1.0, 0.0, 0.0, 0.0, 0.0])[0] - expected).abs() < 1e-12);
        let parameters = [0.8, 1.5, 0.3, -0.2, 0.6];
        let found = votes.log_loss(&parameters);
        for index in 0..parameters.len() {
            let mut moved = parameters;
            moved[index] += 1e-6;
            assert!(
                ((votes.log_loss(&moved)[0] - found[0]) / 1e-6 - found[1 + index]).abs() < 1e-4
            );
        }
    }
}
