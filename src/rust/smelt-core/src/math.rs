//! Branch-free elementary functions, for use inside `vectorized!`.
//!
//! Each is within a few units in the last place of the standard library's, and
//! passes a NaN through with its payload.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E};

/// ln 2 in two parts; the first times any exponent is exact.
const LN2_HIGH: f64 = f64::from_bits(0x3FE6_2E42_FEE0_0000);
const LN2_LOW: f64 = f64::from_bits(0x3DEA_39EF_3579_3C76);

/// Adding this rounds a small number, and leaves it in the low bits of a double.
pub(crate) const ROUNDER: f64 = 1.5 * (1_u64 << 52) as f64;

/// 1/2!, 1/3!, ... 1/13!
const EXP_SERIES: [f64; 12] = {
    let mut terms = [0.5; 12];
    let mut index = 1;
    while index < 12 {
        terms[index] = terms[index - 1] / (index + 2) as f64;
        index += 1;
    }
    terms
};

/// 2/3, 2/5, ... 2/21
const LN_SERIES: [f64; 10] = {
    let mut terms = [0.0; 10];
    let mut index = 0;
    while index < 10 {
        terms[index] = 2.0 / (2 * index + 3) as f64;
        index += 1;
    }
    terms
};

/// Horner's rule on the even and odd terms apart, which halves the latency.
#[inline(always)]
fn polynomial<const N: usize>(terms: &[f64; N], x: f64) -> f64 {
    let square = x * x;
    let (mut even, mut odd) = (terms[N - 2], terms[N - 1]);
    for pair in (0..N / 2 - 1).rev() {
        even = even.mul_add(square, terms[2 * pair]);
        odd = odd.mul_add(square, terms[2 * pair + 1]);
    }
    odd.mul_add(x, even)
}

/// e^x - 1.
#[inline(always)]
pub(crate) fn exp_m1(x: f64) -> f64 {
    let clamped = x.clamp(-60.0, 710.0);
    let shifted = clamped.mul_add(LOG2_E, ROUNDER);
    let twos = shifted - ROUNDER;
    let rest = twos.mul_add(-LN2_LOW, twos.mul_add(-LN2_HIGH, clamped));
    let series = polynomial(&EXP_SERIES, rest).mul_add(rest * rest, rest);
    // Half the power of two, so that 2^1024 itself is never formed.
    let half_scale = f64::from_bits(shifted.to_bits().wrapping_add(1022) << 52);
    let result = 2.0 * half_scale.mul_add(series, half_scale - 0.5);
    if x.is_nan() {
        x
    } else {
        result
    }
}

/// The natural logarithm.
#[inline(always)]
pub(crate) fn ln(x: f64) -> f64 {
    let subnormal = x < f64::MIN_POSITIVE;
    let normal = if subnormal { x * (1_u64 << 54) as f64 } else { x };
    let result = ln_of_scaled(normal, if subnormal { 1077.0 } else { 1023.0 });
    let edge = if x < 0.0 { f64::NAN } else { x };
    let edge = if x == 0.0 { f64::NEG_INFINITY } else { edge };
    if x > 0.0 && x < f64::INFINITY {
        result
    } else {
        edge
    }
}

/// The natural logarithm of a positive, finite number that is not subnormal.
#[inline(always)]
pub(crate) fn ln_of_normal(x: f64) -> f64 {
    ln_of_scaled(x, 1023.0)
}

/// The logarithm of such a number, as if its exponent had this `bias`.
#[inline(always)]
fn ln_of_scaled(normal: f64, bias: f64) -> f64 {
    // Splits off the power of two that leaves a mantissa in [sqrt(1/2), sqrt(2)).
    let bits = normal.to_bits().wrapping_add(1.0_f64.to_bits() - FRAC_1_SQRT_2.to_bits());
    let twos = f64::from_bits(ROUNDER.to_bits() | (bits >> 52)) - (ROUNDER + bias);
    let excess = f64::from_bits((bits & ((1 << 52) - 1)) + FRAC_1_SQRT_2.to_bits()) - 1.0;
    let ratio = excess / (2.0 + excess);
    let square = ratio * ratio;
    let correction = ratio * square.mul_add(-polynomial(&LN_SERIES, square), excess);
    twos.mul_add(LN2_HIGH, excess - twos.mul_add(-LN2_LOW, correction))
}

/// ln(1 + x), for x that is not negative.
#[inline(always)]
pub(crate) fn ln_1p(x: f64) -> f64 {
    let sum = 1.0 + x;
    let lost = (x - (sum - 1.0)) / sum;
    if x < f64::INFINITY {
        ln(sum) + lost
    } else {
        x
    }
}

/// The inverse hyperbolic sine.
#[inline(always)]
pub(crate) fn asinh(x: f64) -> f64 {
    let size = x.abs();
    let huge = size > 1e150;
    let excess = size + size * size / (1.0 + size.mul_add(size, 1.0).sqrt());
    let log = ln_1p(if huge { size } else { excess });
    let result = if huge { log + std::f64::consts::LN_2 } else { log };
    if x.is_nan() {
        x
    } else {
        result.copysign(x)
    }
}

/// The hyperbolic tangent.
#[inline(always)]
pub(crate) fn tanh(x: f64) -> f64 {
    let decay = exp_m1(-2.0 * x.abs());
    (decay / (decay + 2.0)).copysign(x)
}

/// A power of two near `magnitude` whose reciprocal is also a normal number.
/// Dividing by it is exact, and keeps squares from overflowing or vanishing.
#[inline(always)]
pub(crate) fn unit_of(magnitude: f64) -> f64 {
    f64::from_bits(((magnitude.to_bits() >> 52) & 0x7FF).clamp(1, 2045) << 52)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_matches(ours: fn(f64) -> f64, standard: fn(f64) -> f64, signs: &[f64]) {
        let sweep = (-32_000..30_700).map(|step| 10_f64.powf(f64::from(step) / 100.0));
        let near_one = (0..3000).map(|step| f64::from(step) / 1000.0);
        for size in sweep.chain(near_one).chain([709.7, 709.9, f64::INFINITY]) {
            for x in signs.iter().map(|sign| sign * size) {
                let (got, want) = (ours(x), standard(x));
                let close = (got - want).abs() <= 1e-15 * want.abs() + f64::MIN_POSITIVE;
                let same = got == want || (got.is_nan() && want.is_nan());
                assert!(same || (close && want.is_finite()), "at {x}: {got} against {want}");
            }
        }
        assert_eq!(ours(crate::frame::MISSING).to_bits() as u32, 1954);
    }

    #[test]
    fn functions_match_the_standard_library() {
        assert_matches(exp_m1, f64::exp_m1, &[1.0, -1.0]);
        assert_matches(ln, f64::ln, &[1.0, -1.0]);
        assert_matches(ln_1p, f64::ln_1p, &[1.0]);
        assert_matches(asinh, f64::asinh, &[1.0, -1.0]);
        assert_matches(tanh, f64::tanh, &[1.0, -1.0]);
    }
}
