//! Orthonormal sets of terms.

use std::ops::Range;

use crate::control::ranges;
use crate::simd::{across_lanes, add_scaled, dot, vectorized, LANES};
use crate::{Control, Result};

/// A term that keeps less than this share of its squares is left with rounding errors.
pub(super) const LEAST_SHARE: f64 = 1e-12;

/// Below this share, the rounding errors of taking out all directions at once could matter.
const SAFE_SHARE: f64 = 1e-2;

/// So many directions meet a term at once, on so many rows. They stay in the first-level cache.
const TILE: usize = 4;
const BLOCK: usize = 512;

/// The rows that a thread takes at a time.
pub(super) const SPAN: usize = 8 * BLOCK;

/// What is done with a block of a term, that of a tile, and the term's parts along the tile.
type TileWork = fn(&mut [f64], &[&[f64]], &mut [f64; TILE]);

/// Takes from `values` their parts along some orthonormal `directions`.
fn remove(values: &mut [f64], directions: &[Vec<f64>]) {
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
    control: &Control,
) -> Result<()> {
    remove_from_all(&mut [&mut values], basis, control)?;
    remove_from_all(&mut [&mut values], directions, control)?;
    let left = dot(&values, &values);
    if left > LEAST_SHARE * squares {
        let factor = left.sqrt().recip();
        vectorized!(values.iter_mut().for_each(move |value| *value *= factor));
        directions.push(values);
    }
    Ok(())
}

/// As [`remove`], for several terms. It reads the directions twice in all, and not for each term.
/// Threads share the rows.
pub(super) fn remove_from_all(
    terms: &mut [&mut Vec<f64>],
    directions: &[Vec<f64>],
    control: &Control,
) -> Result<()> {
    let (count, rows) = (terms.len(), terms.first().map_or(0, |term| term.len()));
    // One at a time, each direction is read from memory only once.
    if count == 0 || directions.len() < TILE || (count == 1 && rows <= SPAN) {
        terms.iter_mut().for_each(|term| remove(term, directions));
        return Ok(());
    }
    let mut spans =
        Vec::from_iter(ranges(rows, SPAN).map(|span| (span, Vec::with_capacity(count))));
    for term in terms.iter_mut() {
        spans.iter_mut().zip(term.chunks_mut(SPAN)).for_each(|((_, all), own)| all.push(own));
    }
    let each_block = |(span, terms): &mut (Range<usize>, Vec<&mut [f64]>),
                      mut parts: Vec<[f64; TILE]>,
                      work: TileWork| {
        for block in ranges(span.len(), BLOCK) {
            let rows = span.start + block.start..span.start + block.end;
            for (tile, parts) in directions.chunks(TILE).zip(parts.chunks_mut(count)) {
                let mut cut: [&[f64]; TILE] = Default::default();
                cut.iter_mut().zip(tile).for_each(|(cut, whole)| *cut = &whole[rows.clone()]);
                for (term, parts) in terms.iter_mut().zip(parts) {
                    work(&mut term[block.clone()], &cut[..tile.len()], parts);
                }
            }
        }
        Ok(parts)
    };
    let add: TileWork = |term, tile, parts| match tile.try_into() {
        Ok(tile) => vectorized!(add_products(term, tile, parts)),
        Err(_) => parts.iter_mut().zip(tile).for_each(|(part, x)| *part += dot(term, x)),
    };
    let subtract: TileWork = |term, tile, parts| match tile.try_into() {
        Ok(tile) => vectorized!(subtract_parts(term, tile, *parts)),
        Err(_) => parts.iter().zip(tile).for_each(|(part, x)| add_scaled(term, -part, x)),
    };
    let mut parts = vec![[0.0; TILE]; count * directions.len().div_ceil(TILE)];
    for found in control.map(&mut spans, |span| each_block(span, parts.clone(), add))? {
        add_scaled(parts.as_flattened_mut(), 1.0, found.as_flattened());
    }
    control.map(&mut spans, |span| each_block(span, parts.clone(), subtract))?;
    for (index, term) in terms.iter_mut().enumerate() {
        let taken: f64 = parts.chunks(count).flat_map(|tile| tile[index]).map(|x| x * x).sum();
        if taken > 0.0 && dot(term, term) <= SAFE_SHARE * taken {
            remove(term, directions);
        }
    }
    Ok(())
}

/// Moves what is new in some `terms` of length 1 to a `basis`.
pub(super) fn append(
    basis: &mut Vec<Vec<f64>>,
    terms: &mut [Vec<f64>],
    control: &Control,
) -> Result<()> {
    remove_from_all(&mut Vec::from_iter(&mut *terms), basis, control)?;
    let mut added = Vec::new();
    for term in terms {
        extend(&mut added, &[], std::mem::take(term), 1.0, control)?;
    }
    basis.append(&mut added);
    Ok(())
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
        let (mut rng, control) = (stream(1, Purpose::Start, 0), Control::new(2));
        for (rows, count) in [(5, 3), (21, 4), (1100, 11), (9000, 6)] {
            let mut draw = |_| Vec::from_iter((0..rows).map(|_| uniform(&mut rng)));
            let mut basis = Vec::new();
            (0..count)
                .map(&mut draw)
                .for_each(|values| extend(&mut basis, &[], values, 1.0, &control).unwrap());
            let mut terms = Vec::from_iter((0..3).map(draw).chain([basis[1].clone()]));
            let mut expected = terms.clone();
            expected.iter_mut().for_each(|term| remove(term, &basis));
            remove_from_all(&mut Vec::from_iter(&mut terms), &basis, &control).unwrap();
            assert!(terms
                .concat()
                .iter()
                .zip(expected.concat())
                .all(|(a, b)| (a - b).abs() < 1e-12));
        }
    }
}
