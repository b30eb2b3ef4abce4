//! Mutual information from the distances to nearest neighbours, in nats.

use super::finding::{Defined, Note};
use super::variable::{Groups, Variable};
use crate::rng::{stream, uniform, Purpose};
use crate::simd::{greater, lesser};
use crate::target::Scale;
use crate::Control;

const NEIGHBOURS: usize = 3;

/// Ties are broken by noise of this size, in standard deviations.
const JITTER: f64 = 1e-10;

/// The digamma function of each count up to `most`, plus Euler's constant, which cancels.
fn digammas(most: usize) -> Vec<f64> {
    let mut sums = vec![0.0; most.max(NEIGHBOURS) + 1];
    for count in 2..sums.len() {
        sums[count] = sums[count - 1] + 1.0 / (count - 1) as f64;
    }
    sums
}

/// Standardised values without ties, in ascending order, and the row of each.
struct Axis {
    values: Vec<f64>,
    rows: Vec<u32>,
}

impl Axis {
    /// The noise depends on `role` alone, so no score depends on other columns.
    fn new(variable: &Variable, role: usize) -> Defined<Self> {
        let sorted = |values: &[f64], groups: &Groups| Self {
            values: groups.order.iter().map(|&row| values[row as usize]).collect(),
            rows: groups.order.clone(),
        };
        let (standard, groups) = (variable.standard()?, variable.groups());
        if groups.len() == standard.len() {
            return Ok(sorted(standard, groups));
        }
        let mut rng = stream(0, Purpose::Jitter, role);
        let noisy = Vec::from_iter(standard.iter().map(|value| value + JITTER * uniform(&mut rng)));
        Ok(sorted(&noisy, Variable::new(&noisy, Scale::Interval).groups()))
    }

    /// How many values lie nearer than `radius` to the one at `place`, itself included.
    #[inline(always)]
    fn count_within(&self, place: usize, radius: f64) -> usize {
        let centre = self.values[place];
        let end = self.values.partition_point(|value| value - centre < radius);
        end.saturating_sub(self.values.partition_point(|value| centre - value >= radius)).max(1)
    }
}

/// The least distances so far, ascending.
#[derive(Clone, Copy)]
struct Closest([f64; NEIGHBOURS]);

impl Closest {
    const NONE: Self = Self([f64::INFINITY; NEIGHBOURS]);

    #[inline(always)]
    fn offer(&mut self, mut distance: f64) {
        for held in &mut self.0 {
            (*held, distance) = (lesser(distance, *held), greater(distance, *held));
        }
    }

    #[inline(always)]
    fn radius(self) -> f64 {
        self.0[NEIGHBOURS - 1]
    }

    /// Offers points that lie ever further from `centre` in y, until they are out of reach.
    #[inline(always)]
    fn scan<'a>(&mut self, centre: &JointPoint, points: impl Iterator<Item = &'a JointPoint>) {
        for point in points {
            let rise = (point.y - centre.y).abs();
            if rise >= self.radius() {
                return;
            }
            self.offer(greater((point.x - centre.x).abs(), rise));
        }
    }
}

#[derive(Clone, Copy, Default)]
struct JointPoint {
    x: f64,
    y: f64,
    /// Its places on the two axes.
    places: [u32; 2],
}

/// The first estimator of Kraskov, Stögbauer and Grassberger (2004).
///
/// Points lie in strips of x, each sorted by y. A search runs up and down its own strip,
/// and then those beside it while they are within reach.
/// A cancelled search ends early, with a result that is then discarded.
pub(super) fn between_numbers(a: &Variable, b: &Variable, control: &Control) -> Defined<f64> {
    let n = a.len();
    if n <= NEIGHBOURS {
        return Err(Note::TooFewRows);
    }
    // Strips of a much-tied variable would all be within reach of each other.
    let (x, y) = (Axis::new(a, 0)?, Axis::new(b, 1)?);
    let (x, y) = if a.groups().len() >= b.groups().len() { (x, y) } else { (y, x) };
    let width = 4 * n.isqrt();
    let mut x_place = vec![0; n];
    x.rows.iter().zip(0..).for_each(|(&row, place)| x_place[row as usize] = place);
    let mut strips = Vec::from_iter((0..n.div_ceil(width)).map(|_| Vec::with_capacity(width)));
    for ((&row, &y), y_place) in y.rows.iter().zip(&y.values).zip(0..) {
        let place: u32 = x_place[row as usize];
        let point = JointPoint { x: x.values[place as usize], y, places: [place, y_place] };
        strips[place as usize / width].push(point);
    }

    let search = |closest: &mut Closest, centre: &JointPoint, strip: &[JointPoint]| {
        let (below, above) = strip.split_at(strip.partition_point(|point| point.y < centre.y));
        closest.scan(centre, below.iter().rev());
        closest.scan(centre, above.iter());
    };
    let (digamma, mut sum, mut radii) = (digammas(n), 0.0, Vec::new());
    for (home, strip) in strips.iter().enumerate().take_while(|_| control.check().is_ok()) {
        radii.clear();
        for (index, centre) in strip.iter().enumerate() {
            let mut closest = Closest::NONE;
            closest.scan(centre, strip[..index].iter().rev());
            closest.scan(centre, strip[index + 1..].iter());
            for other in (0..home).rev() {
                if centre.x - x.values[(other + 1) * width - 1] >= closest.radius() {
                    break;
                }
                search(&mut closest, centre, &strips[other]);
            }
            for (other, strip) in strips.iter().enumerate().skip(home + 1) {
                if x.values[other * width] - centre.x >= closest.radius() {
                    break;
                }
                search(&mut closest, centre, strip);
            }
            radii.push(closest.radius());
        }
        for (JointPoint { places, .. }, &radius) in strip.iter().zip(&radii) {
            sum += digamma[x.count_within(places[0] as usize, radius)]
                + digamma[y.count_within(places[1] as usize, radius)];
        }
    }
    Ok((digamma[n] + digamma[NEIGHBOURS] - sum / n as f64).max(0.0))
}

/// Ross's (2014) estimator. A group of one row has no neighbour, and is left out.
pub(super) fn with_groups(values: &Variable, grouping: &Variable) -> Defined<f64> {
    let groups = grouping.groups();
    if groups.iter().any(|rows| rows.len() == 1) {
        let mut rows = groups.iter().filter(|rows| rows.len() > 1).collect::<Vec<_>>().concat();
        rows.sort_unstable();
        let values = values.select(&rows);
        return match rows.len() {
            0 => Err(Note::TooFewRows),
            _ if values.is_constant() => Ok(0.0),
            _ => with_groups(&values, &grouping.select(&rows)),
        };
    }
    let (axis, n) = (Axis::new(values, 0)?, values.len());
    let mut members = Vec::from_iter(groups.iter().map(|rows| Vec::with_capacity(rows.len())));
    for (place, &row) in axis.rows.iter().enumerate() {
        members[groups.coded.codes[row as usize] as usize].push(place);
    }
    let (digamma, mut sum) = (digammas(n), 0.0);
    for places in &members {
        let k = NEIGHBOURS.min(places.len() - 1);
        sum += places.len() as f64 * (digamma[k] - digamma[places.len()]);
        for (index, &place) in places.iter().enumerate() {
            let mut closest = Closest::NONE;
            let (below, above) = (&places[index.saturating_sub(k)..index], &places[index + 1..]);
            for &other in below.iter().chain(above.iter().take(k)) {
                closest.offer((axis.values[other] - axis.values[place]).abs());
            }
            sum -= digamma[axis.count_within(place, closest.0[k - 1])];
        }
    }
    Ok((digamma[n] + sum / n as f64).max(0.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strips_find_what_a_full_search_does() {
        let shapes: [fn(f64, f64) -> f64; 3] =
            [|u, v| u + v, |u, v| (9.0 * u + v).exp(), |u, v| (3.0 * u + v).floor()];
        for shape in shapes {
            let mut rng = stream(1, Purpose::Start, 0);
            let u = Vec::from_iter((0..700).map(|_| uniform(&mut rng)));
            let v = Vec::from_iter(u.iter().map(|&u| shape(u, uniform(&mut rng))));
            let [a, b] = [u, v].map(|values| Variable::new(values, Scale::Interval));
            let by_row = |variable, role| {
                let (axis, mut values) = (Axis::new(variable, role).unwrap(), vec![0.0; 700]);
                axis.rows.iter().zip(axis.values).for_each(|(&row, x)| values[row as usize] = x);
                values
            };
            let (x, y, digamma) = (by_row(&a, 0), by_row(&b, 1), digammas(700));
            let term = |i: usize| {
                let distance = |j: usize| (x[i] - x[j]).abs().max((y[i] - y[j]).abs());
                let mut distances = Vec::from_iter((0..700).map(distance));
                distances.sort_by(f64::total_cmp);
                let near =
                    |z: &[f64]| z.iter().filter(|&v| (v - z[i]).abs() < distances[3]).count();
                digamma[near(&x)] + digamma[near(&y)]
            };
            let expected = digamma[700] + digamma[3] - (0..700).map(term).sum::<f64>() / 700.0;
            assert!((between_numbers(&a, &b, &Control::new(1)).unwrap() - expected).abs() < 1e-12);
        }
    }
}
