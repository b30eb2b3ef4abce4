//! The Brier score of censored times (Graf and others, 1999).

/// Rows whose outcome at a time may be hidden by censoring.
#[derive(Debug, Clone, Copy)]
pub struct CensoredRows<'a> {
    /// When each ends.
    pub times: &'a [f64],
    /// How many rows each stands for once it has ended, which is none if it was censored.
    pub ended_weights: &'a [f64],
    /// How much each counts, unless all count alike.
    pub weights: Option<&'a [f64]>,
}

impl CensoredRows<'_> {
    /// The mean squared error of their `chances` of surviving a `time`, at which a row that is
    /// alive stands for so many. Rows with a missing number are left out.
    pub fn brier_score(self, chances: &[f64], time: f64, alive_weight: f64) -> f64 {
        let (mut errors, mut total) = (0.0, 0.0);
        let rows = self.times.iter().zip(self.ended_weights).zip(chances);
        for (row, ((&end, &ended_weight), &chance)) in rows.enumerate() {
            let (is_alive, weight) = (end > time, self.weights.map_or(1.0, |all| all[row]));
            let stands_for = [ended_weight, alive_weight][usize::from(is_alive)];
            let error = stands_for * (f64::from(is_alive) - chance).powi(2);
            if weight > 0.0 && !(error + end).is_nan() {
                (errors, total) = (errors + weight * error, total + weight);
            }
        }
        errors / total
    }
}
