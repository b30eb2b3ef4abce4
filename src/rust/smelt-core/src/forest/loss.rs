//! How one tree's predictions are evaluated, for importance.

/// The error of a tree.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Loss {
    /// Errors are first multiplied by `per_unit`, so that their squares stay in range.
    Squared { per_unit: f64 },
    /// The share of wrong classes, which is also measured within each class.
    Misclassification { classes: usize },
    /// One minus the concordance, which is no sum over rows.
    Discordance,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Scoring<'a> {
    pub(crate) targets: &'a [f64],
    pub(crate) loss: Loss,
}

impl Loss {
    /// The classes that have a measure of their own, beside that of all rows.
    #[inline(always)]
    pub(crate) fn classes(self) -> usize {
        match self {
            Self::Misclassification { classes } => classes,
            Self::Squared { .. } | Self::Discordance => 0,
        }
    }

    /// Losses and decreases in impurity are in squares of this.
    pub(crate) fn unit(self) -> f64 {
        match self {
            Self::Squared { per_unit } => per_unit.recip(),
            Self::Misclassification { .. } | Self::Discordance => 1.0,
        }
    }

    #[inline(always)]
    pub(crate) fn of_row(self, target: f64, prediction: f64) -> f64 {
        match self {
            Self::Squared { per_unit } => (prediction * per_unit - target * per_unit).powi(2),
            Self::Misclassification { .. } => f64::from(prediction != target),
            Self::Discordance => 0.0,
        }
    }
}
