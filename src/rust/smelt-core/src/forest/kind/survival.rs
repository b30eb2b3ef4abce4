//! Forests of right-censored times, with exact log-rank splits. Leaves add up by their mean.

use super::contract::Kind;
use crate::forest::loss::{Loss, Scoring};
use crate::forest::oob_impurity::Observed;
use crate::forest::LeafVector;
use crate::record::Fields;
use crate::tree::{Direction, Grow, Grower, Limits, LogRank, Periods};
use crate::Result;

struct Survival<'a> {
    targets: &'a [f64],
    event_times: usize,
}

pub(super) fn read<'a>(fields: &dyn Fields<'a>) -> Result<Box<dyn Kind + 'a>> {
    Ok(Box::new(Survival {
        targets: fields.slice("targets")?,
        event_times: fields.count("event_times")?,
    }))
}

impl Kind for Survival<'_> {
    fn grower(&self, limits: Limits, _: &[Direction]) -> Box<dyn Grow + '_> {
        let periods = Periods { event_times: self.event_times as u32 };
        Box::new(Grower::new(LogRank::new(periods), limits))
    }

    /// A leaf's mean cumulative hazard is checked against the log-rank scores: each row's status
    /// less the cumulative hazard of all rows at its time.
    fn observed(&self, weights: Option<&[f64]>) -> Observed {
        let mut by_target = vec![0.0; 2 * self.event_times + 2];
        for (row, &target) in self.targets.iter().enumerate() {
            by_target[target as usize] += weights.map_or(1.0, |weights| weights[row]);
        }
        let (mut hazards, mut at_risk) = (vec![0.0; self.event_times + 1], 0.0);
        for (jump, [events, censored]) in hazards.iter_mut().zip(by_target.as_chunks().0).rev() {
            at_risk += events + censored;
            *jump = if at_risk > 0.0 { events / at_risk } else { 0.0 };
        }
        (1..hazards.len()).for_each(|time| hazards[time] += hazards[time - 1]);
        let score = |&target: &f64| 1.0 - target % 2.0 - hazards[target as usize / 2];
        Observed {
            vector: LeafVector::Value,
            scale: (self.event_times.max(1) as f64).recip(),
            outcomes: self.targets.iter().map(score).collect(),
        }
    }

    fn scoring(&self) -> Scoring<'_> {
        Scoring { targets: self.targets, loss: Loss::Discordance }
    }
}
