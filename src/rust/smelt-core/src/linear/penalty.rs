//! The penalties on coefficients.

/// What large coefficients cost. The intercept is free.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Penalty {
    /// Lambda times the sum of their sizes.
    Lasso(f64),
    /// Lambda times half the sum of their squares.
    Ridge(f64),
}

impl Penalty {
    pub(super) fn of(self, coefficients: &[f64]) -> f64 {
        let penalized = coefficients[1..].iter();
        match self {
            Self::Lasso(lambda) => lambda * penalized.map(|w| w.abs()).sum::<f64>(),
            Self::Ridge(lambda) => lambda * penalized.map(|w| w * w).sum::<f64>() / 2.0,
        }
    }

    /// The steepest slope of the objective, given the loss's `slopes`.
    pub(super) fn violation(self, coefficients: &[f64], slopes: &[f64]) -> f64 {
        let steepness = |(&coefficient, slope): (&f64, &f64)| match self {
            Self::Ridge(lambda) => (slope + lambda * coefficient).abs(),
            Self::Lasso(lambda) if coefficient == 0.0 => slope.abs() - lambda,
            Self::Lasso(lambda) => (slope + lambda.copysign(coefficient)).abs(),
        };
        coefficients.iter().zip(slopes).skip(1).map(steepness).fold(slopes[0].abs(), f64::max)
    }
}
