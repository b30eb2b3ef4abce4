//! Orthonormal sets of terms.

use crate::control::ranges;
use crate::simd::{across_lanes, add_scaled, dot, vectorized, LANES};

/// A term that keeps less than this share of its squares is left with rounding errors.
pub(super) const LEAST_SHARE: f64 = 1e-12;

/// Below this share, the rounding errors of taking out all directions at once could matter.
const SAFE_SHARE: f64 = 1e-2;

/// So many directions meet a term at once, on so many rows. They stay in the first-level cache.
const TILE: usize = 4;
const BLOCK: usize = 512;

/// Takes from `values` their parts along some orthonormal `directions`.
pub(super) fn remove(values: &mut [f64], directions: &[Vec<f64>]) {
    for direction in directions {
        add_scaled(values, -dot(values, direction), direction);
    }
}

/// Appends to `directions` what is new in `values`, beside them and an orthonormal `basis`. Nothing
/// is new in what keeps next to none of the `squares` that it started with.
pub(super) fn extend(
    directions: &mut Vec<Vec<f64>>,
    basis: &[Vec<f64>],
    mut values: Vec<f64>,
    squares: f64,
) {
    remove(&mut values, basis);
    remove(&mut values, directions);
    let left = dot(&values, &values);
    if left > LEAST_SHARE * squares {
        let factor = left.sqrt().recip();
        vectorized!(values.iter_mut().for_each(move |value| *value *= factor));
        directions.push(values);
    }
}

/// As [`remove`], for several terms. It reads the directions twice in all, and not for each term.
pub(super) fn remove_from_all(terms: &mut [&mut Vec<f64>], directions: &[Vec<f64>]) {
    let tiled = directions.len() / TILE * TILE;
    let (tiles, rest) = directions.split_at(tiled);
    let Some(rows) = terms.first().map(|term| term.len()) else { return };
    let mut parts = vec![[0.0; TILE]; terms.len() * tiled / TILE];
    let mut each_block =
        |terms: &mut [&mut Vec<f64>], work: fn(&mut [f64], [&[f64]; TILE], &mut [f64; TILE])| {
            for block in ranges(rows, BLOCK) {
                for (tile, parts) in tiles.chunks(TILE).zip(parts.chunks_mut(terms.len())) {
                    let tile = std::array::from_fn(|at| &tile[at][block.clone()]);
                    for (term, parts) in terms.iter_mut().zip(parts) {
                        work(&mut term[block.clone()], tile, parts);
                    }
                }
            }
        };
    each_block(terms, |term, tile, parts| vectorized!(add_products(term, tile, parts)));
    each_block(terms, |term, tile, parts| vectorized!(subtract_parts(term, tile, *parts)));
    let count = terms.len();
    for (index, term) in terms.iter_mut().enumerate() {
        let taken: f64 = parts.chunks(count).flat_map(|tile| tile[index]).map(|x| x * x).sum();
        let is_safe = taken == 0.0 || dot(term, term) > SAFE_SHARE * taken;
        remove(term, if is_safe { rest } else { directions });
    }
}

/// Moves what is new in some `terms` of length 1 to a `basis`.
pub(super) fn append(basis: &mut Vec<Vec<f64>>, terms: &mut [Vec<f64>]) {
    remove_from_all(&mut Vec::from_iter(&mut *terms), basis);
    let mut added = Vec::new();
    terms.iter_mut().for_each(|term| extend(&mut added, &[], std::mem::take(term), 1.0));
    basis.append(&mut added);
}

#[inline(always)]
fn add_products(term: &[f64], tile: [&[f64]; TILE], parts: &mut [f64; TILE]) {
    let whole = term.len() / LANES * LANES;
    let [a, b, c, d] = tile.map(|direction| direction.chunks_exact(LANES));
    let mut sums = [[0.0; LANES]; TILE];
    for (x, ((a, b), (c, d))) in term.chunks_exact(LANES).zip(a.zip(b).zip(c.zip(d))) {
        for (sums, direction) in sums.iter_mut().zip([a, b, c, d]) {
            (0..LANES).for_each(|lane| sums[lane] += x[lane] * direction[lane]);
        }
        across_lanes();
    }
    for ((part, sums), direction) in parts.iter_mut().zip(std::hint::black_box(sums)).zip(tile) {
        *part += sums.iter().sum::<f64>();
        for row in whole..term.len() {
            *part += term[row] * direction[row];
        }
    }
}

#[inline(always)]
fn subtract_parts(term: &mut [f64], [a, b, c, d]: [&[f64]; TILE], parts: [f64; TILE]) {
    for (x, ((a, b), (c, d))) in term.iter_mut().zip(a.iter().zip(b).zip(c.iter().zip(d))) {
        *x -= (parts[0] * a + parts[1] * b) + (parts[2] * c + parts[3] * d);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rng::{stream, uniform, Purpose};

    #[test]
    fn several_terms_lose_what_each_would_alone() {
        let mut rng = stream(1, Purpose::Start, 0);
        for (rows, count) in [(5, 3), (21, 4), (1100, 11)] {
            let mut draw = |_| Vec::from_iter((0..rows).map(|_| uniform(&mut rng)));
            let mut basis = Vec::new();
            (0..count).map(&mut draw).for_each(|values| extend(&mut basis, &[], values, 1.0));
            let mut terms = Vec::from_iter((0..3).map(draw).chain([basis[1].clone()]));
            let mut expected = terms.clone();
            expected.iter_mut().for_each(|term| remove(term, &basis));
            remove_from_all(&mut Vec::from_iter(&mut terms), &basis);
            assert!(terms
                .concat()
                .iter()
                .zip(expected.concat())
                .all(|(a, b)| (a - b).abs() < 1e-12));
        }
    }
}
