//! Small tables whose answers can be worked out by hand.

use ndarray::Array2;

use super::*;
use crate::{Column, Control, Error, Frame};

const NA: f64 = f64::NAN;

#[test]
fn each_pair_is_correlated_over_the_rows_that_hold_both() {
    let columns = [
        vec![1.0, 2.0, 3.0, 4.0],
        vec![1e9 + 1.0, 1e9 + 3.0, 1e9 + 2.0, 1e9 + 4.0],
        vec![3.0, 2.0, 1.0, NA],
        vec![7.0; 4],
    ];
    let expected = [
        [1.0, 0.8, -1.0, 0.0],
        [0.8, 1.0, -0.5, 0.0],
        [-1.0, -0.5, 1.0, 0.0],
        [0.0, 0.0, 0.0, 1.0],
    ];
    let (frame, control, mut matrix) =
        (Frame::of(&columns), Control::new(1), Array2::zeros((4, 4)));
    correlations(&frame, matrix.view_mut(), &control).unwrap();
    for ((row, column), found) in matrix.indexed_iter() {
        assert!((found - expected[row][column]).abs() < 1e-9, "{matrix}");
    }
    let tile =
        Correlator::new(&frame, &control).unwrap().tile(&[0, 1], &[1, 2, 3], &control).unwrap();
    for ((row, column), found) in tile.indexed_iter() {
        assert!((found - expected[row][column + 1].abs()).abs() < 1e-9, "{tile}");
    }
}

#[test]
fn the_column_between_two_others_is_dropped() {
    let mut matrix = [
        vec![1.0, 0.9, 0.7, 0.0],
        vec![0.9, 1.0, 0.9, 0.1],
        vec![0.7, 0.9, 1.0, 0.0],
        vec![0.0, 0.1, 0.0, 1.0],
    ];
    let control = Control::new(1);
    for search in [correlated_exact, correlated_fast] {
        assert_eq!(search(&Frame::of(&matrix), 0.8, &control), Ok(vec![1]));
        assert_eq!(search(&Frame::of(&matrix), 0.9, &control), Ok(vec![]));
    }
    matrix[0][3] = 0.5;
    assert!(matches!(
        correlated_exact(&Frame::of(&matrix), 0.8, &control),
        Err(Error::Asymmetric(_))
    ));
}

#[test]
fn a_combination_names_its_parts_at_any_scale() {
    let (a, b, c) = (
        [1.0, 0.0, 2.0, 5.0, 3.0, 1.0],
        [0.0, 1.0, 1.0, 2.0, 7.0, 4.0],
        [1.0, 1.0, 0.0, 0.0, 0.0, 9.0],
    );
    for scale in [1.0, 1e-150, 1e150] {
        let sum = Vec::from_iter(a.iter().zip(c).map(|(a, c)| scale * (a - 2.0 * c)));
        let columns = [a.to_vec(), b.to_vec(), c.to_vec(), sum, b.map(|b| 3.0 * b).to_vec()];
        let found = linear_combinations(&Frame::of(&columns), 1e-7, &Control::new(1));
        assert_eq!(found, Ok(vec![vec![3, 0, 2], vec![4, 1]]));
    }
}

#[test]
fn a_class_needs_two_values_unless_it_has_no_rows() {
    let is_constant = |values: &[f64]| {
        constant_in_some_class(&Column::Real(values), &[0.0, 0.0, 2.0, 2.0, NA], 3)
    };
    assert!(!is_constant(&[1.0, 2.0, 3.0, 4.0, 0.0]));
    assert!(is_constant(&[1.0, 2.0, 3.0, 3.0, 0.0]));
    assert!(is_constant(&[1.0, NA, 3.0, 4.0, 0.0]));
}
