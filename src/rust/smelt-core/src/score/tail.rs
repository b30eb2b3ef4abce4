//! The tail of an association's permutation distribution, further out than shuffles reach.
//!
//! Chernoff's bound says how fast the tail falls in the direction where it is heaviest. That rate
//! is read as the distance of a normal vector with the test's degrees of freedom.

use super::finding::chi_squared_log_p;
use super::margin::Margin;

/// The exponential tilts that are tried: the first, the ratio between them, and how many.
const FIRST_TILT: f64 = 0.02;
const TILT_RATIO: f64 = 1.2;
const TILTS: usize = 70;

/// Values with their shares.
type Atoms = [(f64, f64)];

fn tilts() -> impl Iterator<Item = f64> {
    std::iter::successors(Some(FIRST_TILT), |tilt| Some(tilt * TILT_RATIO)).take(TILTS)
}

/// The logarithm of the sum of the exponentials of `exponents`, each times its share.
pub(super) fn log_sum_exp(exponents: impl Iterator<Item = (f64, f64)> + Clone) -> f64 {
    let top = exponents.clone().fold(f64::MIN, |top, (exponent, _)| top.max(exponent));
    top + exponents.map(|(exponent, share)| share * (exponent - top).exp()).sum::<f64>().ln()
}

/// The cumulant generating function.
fn cumulant(atoms: &Atoms, tilt: f64) -> f64 {
    log_sum_exp(atoms.iter().map(|&(value, share)| (tilt * value, share)))
}

fn reach(atoms: &Atoms) -> f64 {
    atoms.iter().fold(0.0, |reach, (value, _)| value.abs().max(reach))
}

/// The least variance of a normal curve whose tails are no lighter than those of the `atoms`.
fn variance_proxy(atoms: &Atoms) -> f64 {
    let proxy = |tilt: f64| 2.0 * cumulant(atoms, tilt).max(cumulant(atoms, -tilt)) / (tilt * tilt);
    let useful = tilts().step_by(2).take_while(|&tilt| tilt < 2.0 * reach(atoms));
    useful.map(proxy).fold(1.0, f64::max)
}

/// A cautious tail of [`Association`](super::shuffles::Association).
pub(super) struct Tail {
    rows: f64,
    freedom: f64,
    variance_proxy: f64,
    /// Tilts of the standardised statistic, each with its cumulant generating function.
    cumulants: Vec<(f64, f64)>,
}

impl Tail {
    /// The tail up to the `observed` statistic.
    pub(super) fn new(x: &Margin, y: &Margin, observed: f64) -> Self {
        // Each row of the first draws a value of the second. The heavier tail is best kept first.
        let mut sides = [x, y].map(|margin| (margin.values.is_none(), margin.atoms()));
        sides.sort_by(|a, b| a.0.cmp(&b.0).then(reach(&b.1).total_cmp(&reach(&a.1))));
        let [(are_both_levels, kept), (has_levels, drawn)] = &sides;
        let rows = x.rows() as f64;
        let one_sided = |tilt: f64| {
            let of_row = |&(value, share): &(f64, f64)| {
                // Among several levels, a row of either sign can find one that suits it.
                let value = if *has_levels { value.abs() } else { value };
                (cumulant(drawn, tilt * value / rows.sqrt()), share)
            };
            // In a table, several rare levels can add up as if the rarest came up again.
            rows * if *are_both_levels {
                log_sum_exp(kept.iter().map(of_row))
            } else {
                kept.iter().map(of_row).map(|(cumulant, share)| share * cumulant).sum()
            }
        };
        let mut tail = Self {
            rows,
            freedom: (x.freedom() * y.freedom()) as f64,
            variance_proxy: variance_proxy(kept).min(variance_proxy(drawn)),
            cumulants: Vec::new(),
        };
        let (distance, mut best) = (tail.distance(observed), 0.0);
        for tilt in tilts() {
            let cumulant = one_sided(tilt).max(one_sided(-tilt));
            if tilt * distance - cumulant < best {
                break;
            }
            best = tilt * distance - cumulant;
            tail.cumulants.push((tilt, cumulant));
        }
        tail
    }

    /// What the other directions add to the statistic by chance.
    fn centre(&self) -> f64 {
        (self.freedom - 1.0).sqrt()
    }

    fn distance(&self, statistic: f64) -> f64 {
        (statistic * (self.rows - 1.0).sqrt() - self.centre()).max(0.0)
    }

    pub(super) fn log_p(&self, statistic: f64) -> f64 {
        let distance = self.distance(statistic);
        let rates = self.cumulants.iter().map(|(tilt, cumulant)| tilt * distance - cumulant);
        let rate = rates.fold(distance * distance / (2.0 * self.variance_proxy), f64::max);
        chi_squared_log_p((self.centre() + (2.0 * rate).sqrt()).powi(2), self.freedom)
    }
}
