//! Forests of right-censored times, with exact log-rank splits.
//! Leaves add up by their mean.

use super::contract::Kind;
use crate::forest::loss::{Loss, Scoring};
use crate::record::Fields;
use crate::tree::{Direction, Grow, Grower, Limits, LogRank};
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
        Box::new(Grower::new(LogRank::new(self.event_times), limits))
    }

    fn scoring(&self) -> Scoring<'_> {
        Scoring { targets: self.targets, loss: Loss::Discordance }
    }
}
