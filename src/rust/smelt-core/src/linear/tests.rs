//! On orthogonal columns, penalised fits have closed forms.

use ndarray::Array2;

use super::*;
use crate::rng::{stream, uniform, Purpose};
use crate::target::{Scale, Target};
use crate::{Control, Frame};

const EFFECTS: [f64; 3] = [3.0, -1.0, 0.25];

/// Walsh functions: columns of 1 and -1, with mean 0 and no correlation.
fn walsh(rows: usize, columns: usize) -> Vec<Vec<f64>> {
    let sign = |row: usize, column: usize| 1.0 - 2.0 * f64::from((row & column).count_ones() % 2);
    (1..=columns).map(|column| (0..rows).map(|row| sign(row, column)).collect()).collect()
}

fn design_of(columns: &[Vec<f64>]) -> Design {
    let (frame, control) = (Frame::of(columns), Control::new(1));
    Design::new(&frame, frame.rows(), None, Contrasts::EveryLevel, &control).unwrap()
}

/// An intercept of 10, and the [`EFFECTS`] of the first columns.
fn response(columns: &[Vec<f64>]) -> Vec<f64> {
    let row = |row| {
        10.0 + EFFECTS.iter().zip(columns).map(|(b, x): (_, &Vec<f64>)| b * x[row]).sum::<f64>()
    };
    (0..columns[0].len()).map(row).collect()
}

#[track_caller]
fn assert_near(found: &Array2<f64>, expected: &[f64]) {
    assert_eq!(found.len(), expected.len());
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5), "{found} {expected:?}");
}

#[test]
fn the_lasso_soft_thresholds_the_effects() {
    let columns = walsh(16, 3);
    let (design, values) = (design_of(&columns), response(&columns));
    let target = Target { values: &values, scale: Scale::Interval };
    let fit = |shrinkage| lasso(&design, target, shrinkage, &Control::new(1)).unwrap();
    for shrinkage in [Shrinkage::Given(0.1), Shrinkage::Given(0.5), Shrinkage::Keeping(1)] {
        let Lasso { coefficients, lambda, unit } = fit(shrinkage);
        let expected = EFFECTS.map(|b| (b.abs() - lambda).max(0.0).copysign(b));
        assert_near(&(coefficients * unit), &expected);
    }
    assert!((fit(Shrinkage::Given(0.5)).lambda - 0.5).abs() < 1e-12);
    assert!((1.0..3.0).contains(&fit(Shrinkage::Keeping(1)).lambda));
}

#[test]
fn a_ridge_shrinks_evenly_and_shares_among_copies() {
    // Five copies of each column make the design wider than it is long.
    for copies in [1, 5] {
        let columns = vec![walsh(8, 3); copies].concat();
        let (values, lambda) = (response(&columns), 0.5);
        let target = Target { values: &values, scale: Scale::Interval };
        let fit = ridge(&design_of(&columns), target, lambda, &Control::new(1)).unwrap();
        let kept = copies as f64 / (copies as f64 + lambda);
        assert_near(&fit.scores, &Vec::from_iter(values.iter().map(|y| 10.0 + kept * (y - 10.0))));
        let sd = EFFECTS.iter().map(|b| b * b).sum::<f64>().sqrt();
        assert_near(
            &fit.coefficients,
            &EFFECTS.map(|b| b * kept / copies as f64 / sd).repeat(copies),
        );
    }
}

#[test]
fn a_logistic_lasso_moves_each_share_by_its_penalty() {
    // Class 1 has a share of 3/4 where the column is 1, and of 1/4 where it is -1.
    let values = [1.0, 0.0, 1.0, 0.0, 1.0, 0.0, 0.0, 1.0];
    let target = Target { values: &values, scale: Scale::Nominal };
    let fit = lasso(&design_of(&walsh(8, 1)), target, Shrinkage::Given(0.1), &Control::new(1));
    assert_near(&fit.unwrap().coefficients, &[(0.65_f64 / 0.35).ln()]);
}

#[test]
fn an_unpenalised_multinomial_gives_each_group_its_shares() {
    let values = [0.0, 0.0, 0.0, 1.0, 1.0, 2.0, 2.0, 2.0];
    let target = Target { values: &values, scale: Scale::Nominal };
    let fit = ridge(&design_of(&walsh(8, 1)), target, 1e-9, &Control::new(1)).unwrap();
    let odds = fit.scores.mapv(f64::exp);
    let shares =
        Array2::from_shape_fn((2, 3), |(row, class)| odds[[row, class]] / odds.row(row).sum());
    assert_near(&shares, &[0.5, 0.25, 0.25, 0.25, 0.25, 0.5]);
}

#[test]
fn condensed_rows_give_the_fit_and_the_penalty_of_all() {
    let mut rng = stream(1, Purpose::Start, 0);
    let mut draw = |_| Vec::from_iter((0..900).map(|_| uniform(&mut rng)));
    let mut columns = Vec::from_iter((0..5).map(&mut draw));
    let (noise, weights, control) = (draw(0), draw(0), Control::new(1));
    // One column is constant in all folds but one.
    columns.push(Vec::from_iter((0..900).map(|row| f64::from(row == 7))));
    let values = Vec::from_iter(response(&columns).iter().zip(noise).map(|(y, e)| y + 3.0 * e));
    let target = Target { values: &values, scale: Scale::Interval };
    let folds = Vec::from_iter((0..900).map(|row| row % 5));
    for weights in [None, Some(&weights[..])] {
        let frame = Frame::of(&columns);
        let design = Design::new(&frame, 900, weights, Contrasts::EveryLevel, &control).unwrap();
        let outcomes = outcomes::Outcomes::new(target, &design);
        let few = condensed::Condensed::new(&design, &outcomes.targets[0], &folds, &control);
        assert!(few.unwrap().is_some());
        let plain = lasso::fit(&design, &outcomes, Shrinkage::Validated(&folds), &control).unwrap();
        let found = lasso(&design, target, Shrinkage::Validated(&folds), &control).unwrap();
        assert!((found.lambda / plain.lambda - 1.0).abs() < 1e-9);
        assert_near(&found.coefficients, &Vec::from_iter(plain.coefficients));
    }
}
