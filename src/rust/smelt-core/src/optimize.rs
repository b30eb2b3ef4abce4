//! Minimising a function of one variable.

use crate::Result;

/// Golden sections with parabolic steps (Brent, 1973, chapter 5). R's
/// `optimize()` uses the same method, so the two stop at the same point.
pub(crate) fn minimize(
    mut objective: impl FnMut(f64) -> Result<f64>,
    (mut low, mut high): (f64, f64),
    tolerance: f64,
) -> Result<f64> {
    let golden = (3.0 - 5.0_f64.sqrt()) / 2.0;
    let mut evaluate = |at: f64| {
        objective(at)
            .map(|value| Point { at, value: if value.is_finite() { value } else { f64::MAX } })
    };
    let mut best = evaluate(low + golden * (high - low))?;
    let (mut second, mut third) = (best, best);
    let (mut step, mut earlier_step) = (0.0_f64, 0.0_f64);
    loop {
        let middle = (low + high) / 2.0;
        let least_step = f64::EPSILON.sqrt() * best.at.abs() + tolerance / 3.0;
        if (best.at - middle).abs() <= 2.0 * least_step - (high - low) / 2.0 {
            return Ok(best.at);
        }
        let jump = vertex_offset(best, second, third);
        let target = best.at + jump;
        if earlier_step.abs() > least_step
            && jump.abs() < earlier_step.abs() / 2.0
            && low < target
            && target < high
        {
            let near_end = (target - low).min(high - target) < 2.0 * least_step;
            let inward = if best.at < middle { least_step } else { -least_step };
            (earlier_step, step) = (step, if near_end { inward } else { jump });
        } else {
            earlier_step = if best.at < middle { high } else { low } - best.at;
            step = golden * earlier_step;
        }
        let trial =
            evaluate(best.at + step.abs().max(least_step) * if step > 0.0 { 1.0 } else { -1.0 })?;

        if trial.value <= best.value {
            *(if trial.at < best.at { &mut high } else { &mut low }) = best.at;
            (third, second, best) = (second, best, trial);
            continue;
        }
        *(if trial.at < best.at { &mut low } else { &mut high }) = trial.at;
        if trial.value <= second.value || second.at == best.at {
            (third, second) = (second, trial);
        } else if trial.value <= third.value || third.at == best.at || third.at == second.at {
            third = trial;
        }
    }
}

#[derive(Debug, Clone, Copy)]
struct Point {
    at: f64,
    value: f64,
}

/// From `a` to the vertex of the parabola through three points; NaN without one.
fn vertex_offset(a: Point, b: Point, c: Point) -> f64 {
    let (first, second) =
        ((a.at - b.at) * (a.value - c.value), (a.at - c.at) * (a.value - b.value));
    ((a.at - c.at) * second - (a.at - b.at) * first) / (2.0 * (first - second))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_inner_and_boundary_minima() {
        let inner = minimize(|x| Ok(x.exp() - 2.0 * x), (-3.0, 3.0), 1e-8).unwrap();
        assert!((inner - 2.0_f64.ln()).abs() < 1e-7);
        assert!(minimize(|x| Ok(-x), (-3.0, 3.0), 1e-4).unwrap() > 2.999);
    }
}
