//! Steps that map each value of a column on its own.

use crate::math::{asinh, exp_m1, ln, ln_1p};
use crate::simd::vectorized;

/// Within this distance of 0 or 2, Yeo-Johnson uses its logarithmic branch.
const LOG_BRANCH: f64 = 0.001;

/// A function of one value. Missing values stay missing, except under `Fill`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Transform {
    /// Changes nothing.
    Identity,
    /// The inverse hyperbolic sine.
    Asinh,
    /// Box-Cox with this lambda; 0 is the logarithm. Negative values give NaN.
    BoxCox(f64),
    /// Yeo-Johnson with this lambda.
    YeoJohnson(f64),
    /// Manly's exponential transformation with this lambda.
    Exponential(f64),
    /// Subtracts this.
    Center(f64),
    /// Divides by this.
    Scale(f64),
    /// Subtracts, then divides, in one pass that cannot overflow in between.
    Standardize {
        /// What is subtracted.
        center: f64,
        /// What the difference is divided by.
        scale: f64,
    },
    /// Maps one interval onto another. An empty one is only shifted.
    Range {
        /// The training extremes.
        from: [f64; 2],
        /// Where they land.
        to: [f64; 2],
    },
    /// Replaces missing values with this.
    Fill(f64),
    /// 1 above this threshold, otherwise 0.
    Binarize(f64),
}

/// Maps a slice in place. A macro, because a closure might not be inlined, and
/// would then be compiled without the vector instructions.
macro_rules! each {
    ($values:expr, |$x:ident| $mapped:expr) => {
        for value in $values.iter_mut() {
            let $x = *value;
            *value = $mapped;
        }
    };
}

/// (e^(lambda x) - 1) / lambda, which tends to x.
#[inline(always)]
pub(crate) fn bend(x: f64, lambda: f64) -> f64 {
    if lambda == 0.0 {
        x
    } else {
        exp_m1(lambda * x) / lambda
    }
}

fn unbend(y: f64, lambda: f64) -> f64 {
    if lambda == 0.0 {
        y
    } else {
        (lambda * y).ln_1p() / lambda
    }
}

/// Yeo-Johnson's exponents for values from zero up, and for negative ones.
pub(crate) fn yeo_johnson_powers(lambda: f64) -> [f64; 2] {
    [lambda, 2.0 - lambda].map(|power| if power.abs() < LOG_BRANCH { 0.0 } else { power })
}

/// One half where differences of such values could overflow, otherwise one.
fn headroom(magnitude: f64) -> f64 {
    if magnitude > 1e290 {
        0.5
    } else {
        1.0
    }
}

impl Transform {
    /// One transform that does this and then `next`, if there is one.
    pub(super) fn fused_with(self, next: Self) -> Option<Self> {
        match (self, next) {
            (Self::Center(center), Self::Scale(scale)) => Some(Self::Standardize { center, scale }),
            _ => None,
        }
    }

    /// Transforms `values` in place.
    pub fn apply(self, values: &mut [f64]) {
        vectorized!(match self {
            Self::Identity => {}
            Self::Asinh => each!(values, |x| asinh(x)),
            Self::BoxCox(lambda) => {
                each!(values, |x| ln(x));
                each!(values, |log| bend(log, lambda));
            }
            Self::YeoJohnson(lambda) => {
                let [upper, lower] = yeo_johnson_powers(lambda);
                each!(values, |x| ln_1p(x.abs()).copysign(x));
                each!(values, |log| bend(log.abs(), if log < 0.0 { lower } else { upper })
                    .copysign(log));
            }
            Self::Exponential(lambda) => each!(values, |x| bend(x, lambda)),
            Self::Center(center) => each!(values, |x| x - center),
            // Multiplying by the reciprocal would round differently from R.
            Self::Scale(scale) => each!(values, |x| x / scale),
            Self::Standardize { center, scale } => {
                let half = headroom(center.abs());
                each!(values, |x| (x * half - center * half) / (scale * half));
            }
            Self::Range { from, to } => {
                let (half, width) = range_width(from);
                each!(values, |x| (x * half - from[0] * half) / width * (to[1] - to[0]) + to[0]);
            }
            Self::Fill(fill) => each!(values, |x| if x.is_nan() { fill } else { x }),
            Self::Binarize(threshold) =>
                each!(values, |x| if x.is_nan() { x } else { f64::from(x > threshold) }),
        });
    }

    /// Undoes [`apply`](Self::apply). `Fill` and `Binarize` have no inverse, and change nothing.
    pub fn invert(self, values: &mut [f64]) {
        let mut present =
            |map: &dyn Fn(f64) -> f64| each!(values, |y| if y.is_nan() { y } else { map(y) });
        match self {
            Self::Identity | Self::Fill(_) | Self::Binarize(_) => {}
            Self::Asinh => present(&f64::sinh),
            Self::BoxCox(lambda) => present(&|y| unbend(y, lambda).exp()),
            Self::YeoJohnson(lambda) => {
                let powers = yeo_johnson_powers(lambda);
                present(&|y| unbend(y.abs(), powers[usize::from(y < 0.0)]).exp_m1().copysign(y));
            }
            Self::Exponential(lambda) => present(&|y| unbend(y, lambda)),
            Self::Center(center) => each!(values, |y| y + center),
            Self::Scale(scale) => each!(values, |y| y * scale),
            Self::Standardize { center, scale } => {
                let half = headroom(center.abs());
                each!(values, |y| (y * (scale * half) + center * half) / half);
            }
            Self::Range { from, to } => {
                let (half, width) = range_width(from);
                each!(values, |y| ((y - to[0]) / (to[1] - to[0]) * width + from[0] * half) / half);
            }
        }
    }
}

/// The headroom for an interval, and its width times that.
fn range_width([low, high]: [f64; 2]) -> (f64, f64) {
    let half = headroom(high.max(-low));
    (half, if high > low { high * half - low * half } else { half })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inverses_restore_the_values() {
        let transforms = [
            Transform::Asinh,
            Transform::BoxCox(0.0),
            Transform::BoxCox(-0.7),
            Transform::YeoJohnson(0.4),
            Transform::YeoJohnson(2.0),
            Transform::Exponential(-0.2),
            Transform::Standardize { center: 3.0, scale: 7.0 },
            Transform::Range { from: [1.0, 9.0], to: [-1.0, 1.0] },
            Transform::Range { from: [2.0, 2.0], to: [0.0, 1.0] },
        ];
        for transform in transforms {
            let first = if matches!(transform, Transform::BoxCox(_)) { 0.01 } else { -4.0 };
            let original = [first, 0.5, 12.0];
            let mut values = original;
            transform.apply(&mut values);
            assert_ne!(values, original);
            transform.invert(&mut values);
            assert!(
                values.iter().zip(original).all(|(a, b)| (a - b).abs() < 1e-13),
                "{transform:?}"
            );
        }
    }
}
