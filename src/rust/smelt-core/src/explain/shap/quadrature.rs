//! Gauss-Legendre quadrature on the unit interval.

/// The points and weights that integrate any polynomial of degree below twice `count` exactly.
pub(super) fn gauss_legendre(count: usize) -> Vec<(f64, f64)> {
    let n = count as f64;
    let point = |index: usize| {
        let (mut x, mut slope) =
            ((std::f64::consts::PI * (index as f64 + 0.75) / (n + 0.5)).cos(), 1.0);
        // Newton's method doubles the digits of so good a start.
        for _ in 0..6 {
            let (mut before, mut value) = (1.0, x);
            for degree in (2..=count).map(|degree| degree as f64) {
                (before, value) =
                    (value, ((2.0 * degree - 1.0) * x * value - (degree - 1.0) * before) / degree);
            }
            slope = n * (x * value - before) / (x * x - 1.0);
            x -= value / slope;
        }
        ((1.0 + x) / 2.0, 1.0 / ((1.0 - x * x) * slope * slope))
    };
    (0..count).map(point).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integrates_powers_exactly() {
        for count in [1, 2, 7, 16, 96] {
            for power in [0, 1, 2 * count as i32 - 1] {
                let sum: f64 =
                    gauss_legendre(count).iter().map(|(x, weight)| weight * x.powi(power)).sum();
                assert!((sum - 1.0 / f64::from(power + 1)).abs() < 1e-13);
            }
        }
    }
}
