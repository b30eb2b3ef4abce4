//! Every engine must lead every row to the leaf that its exact values do.

use std::ops::Range;

use super::engine::EngineKind;
use crate::frame::MISSING_INTEGER;
use crate::rng::{below, stream, uniform, Purpose, Rng};
use crate::tree::storage::builder::TreeBuilder;
use crate::tree::*;
use crate::{Column, Control, Error, Frame, Result};

const ROWS: usize = 600;

fn grown(frame: &Frame, rng: &mut Rng) -> Vec<u8> {
    let (control, columns) = (Control::new(1), frame.columns());
    let effect = |column: &Column, row| (column.get(row).to_bits() % 1009) as f64 / 1009.0;
    let targets = (0..ROWS)
        .map(|row| columns.iter().map(|column| effect(column, row)).sum::<f64>() + uniform(rng));
    let targets = Vec::from_iter(targets);
    let counts = Vec::from_iter((0..ROWS).map(|_| below(rng, 3) as u32));
    let limits = Limits {
        columns_tried: 2,
        leaf_rows: 1,
        leaf_in_bag: 0,
        min_leaf: 1,
        max_leaves: None,
        max_depth: None,
        min_decrease_share: 0.0,
    };
    let data = RankedFrame::new(frame, &control).unwrap();
    let mut grower = Grower::new(Variance::regression(1.0), limits);
    grower.grow(&data, &data.varying_columns(), &targets, &counts, rng, &control).unwrap().bytes
}

const ENGINES: [EngineKind; 4] = [
    EngineKind::SingleRow,
    EngineKind::Descent(RowForm::Exact),
    EngineKind::Descent(RowForm::Keys),
    EngineKind::BitVector,
];

/// The leaves of some `rows` in the second of two copies of a tree.
fn leaves_of(
    (kind, label): (EngineKind, LeafLabel),
    bytes: &[u8],
    frame: &Frame,
    rows: Range<usize>,
) -> Result<Vec<u32>> {
    let trees = [Tree::new(bytes); 2];
    let engine = InferenceEngine::of_kind(kind, &trees, frame, label, &Control::new(1))?;
    let size = if kind == EngineKind::SingleRow { 1 } else { engine.batch_rows(frame, 1) };
    let (mut batch, mut leaves) = (Batch::default(), Vec::new());
    for start in rows.clone().step_by(size) {
        engine.load(frame, start..rows.end.min(start + size), &mut batch)?;
        (0..2).try_for_each(|index| engine.find_leaves(&trees, index, &mut batch))?;
        leaves.extend(&batch.leaves);
    }
    Ok(leaves)
}

/// Returns whether bit vectors could hold the tree.
fn check_engines(bytes: &[u8], frame: &Frame) -> bool {
    let tree = Tree::new(bytes);
    let unpacked = tree.unpack().unwrap();
    let leaf_of = |row| unpacked.leaf(|column| Some(frame.columns()[column].get(row))).unwrap();
    let expected = Vec::from_iter((10..ROWS).map(leaf_of));
    for kind in ENGINES {
        let found = |label| leaves_of((kind, label), bytes, frame, 10..ROWS).unwrap();
        assert_eq!(found(LeafLabel::Index), expected, "{kind:?}");
        let values = found(LeafLabel::Code).into_iter().map(|code| tree.coded_leaf(code).value());
        assert!(
            values.eq(expected.iter().map(|&leaf| tree.node(leaf).unwrap().value())),
            "{kind:?}"
        );
    }
    let engine = InferenceEngine::of_kind(
        EngineKind::BitVector,
        &[tree],
        frame,
        LeafLabel::Index,
        &Control::new(1),
    );
    matches!(engine, Ok(InferenceEngine::BitVector(_)))
}

#[test]
fn numbers_reach_their_leaves_at_every_scale() {
    let shapes: [fn(f64) -> f64; 11] = [
        // Decimals, whose midpoints are other values, or a hair beside them.
        |u| ((60.0 * u).floor() - 30.0) / 100.0,
        |u| if u < 0.1 { f64::NAN } else { (268_435_400.0 + (50.0 * u).floor()) / 1e4 },
        |u| (-268_435_430.0 - (50.0 * u).floor()) / 1e6,
        |u| u - 0.5,
        // Neighbouring singles, whose midpoints round to one side or the other.
        |u| 1.0 + (9.0 * u).floor() * f64::from(f32::EPSILON),
        |u| 1.7e9 + 500.0 * u,
        |u| (u - 0.5) * 1e-300,
        |u| (1500.0 * u).exp() * (u * 1e4).sin(),
        |u| (9.0 * u).floor() - 4.0,
        // A hair beside the whole numbers that are thresholds between others.
        |u| (9.0 * u).floor() - 4.0 + [0.0, 0.0, 1e-15, -1e-15, 1e-200][(u * 1e4) as usize % 5],
        |u| [f64::NAN, f64::NEG_INFINITY, u, f64::INFINITY][(4.0 * u) as usize],
    ];
    let mut rng = stream(2, Purpose::Start, 0);
    for (index, shape) in shapes.into_iter().enumerate() {
        let mut column = |_| Vec::from_iter((0..ROWS).map(|_| shape(uniform(&mut rng))));
        let columns = Vec::from_iter((0..5).map(&mut column));
        let frame = Frame::of(&columns);
        let bytes = grown(&frame, &mut rng);
        assert!(check_engines(&bytes, &frame));
        // New decimals also meet thresholds of every other scale.
        let decimals = |_| Vec::from_iter((0..ROWS).map(|_| shapes[index % 2](uniform(&mut rng))));
        assert!(check_engines(&bytes, &Frame::of(&Vec::from_iter((0..5).map(decimals)))));
    }
}

/// Factors with missing values, and with levels on both sides of every limit.
fn level_codes(rng: &mut Rng) -> Vec<(usize, Vec<i32>)> {
    let mut codes = |levels: usize| {
        let codes = (0..ROWS).map(|_| below(rng, levels + 1) as i32);
        (levels, codes.map(|code| if code == 0 { MISSING_INTEGER } else { code }).collect())
    };
    Vec::from([2, 6, 7, 14, 15, 30, 31, 32, 63, 64, 90].map(&mut codes))
}

fn frame_of(factors: &[(usize, Vec<i32>)]) -> Frame<'_> {
    let columns = factors.iter().map(|(levels, codes)| Column::Factor { codes, levels: *levels });
    Frame::new(columns.collect(), ROWS).unwrap()
}

#[test]
fn levels_reach_their_leaves_under_every_rule() {
    let mut rng = stream(3, Purpose::Start, 0);
    let mut rules = [false; 2];
    for _ in 0..10 {
        let (training, new) = (level_codes(&mut rng), level_codes(&mut rng));
        let bytes = grown(&frame_of(&training), &mut rng);
        for node in Tree::new(&bytes).nodes().unwrap() {
            rules[0] |= matches!(node, Node::Split { rule: Rule::Levels(_), .. });
            rules[1] |= matches!(node, Node::Split { rule: Rule::Encoded { .. }, .. });
        }
        assert!(check_engines(&bytes, &frame_of(&new)));
        let as_numbers = new.iter().map(|(_, codes)| Column::Integer(codes)).collect();
        assert!(!check_engines(&bytes, &Frame::new(as_numbers, ROWS).unwrap()));
    }
    assert_eq!(rules, [true; 2]);
}

#[test]
fn more_lists_than_a_key_has_bits_reach_their_leaves() {
    let (mut rng, mut builder) = (stream(4, Purpose::Start, 0), TreeBuilder::default());
    let factors = level_codes(&mut rng);
    builder.restart();
    for node in 0..255 {
        let column = 5 + below(&mut rng, 6);
        let codes =
            Vec::from_iter((0..=factors[column].0 as u32).filter(|_| below(&mut rng, 2) == 0));
        builder.set_levels(node, column as u32, &codes);
    }
    (255..511).for_each(|node| builder.set_leaf(node, node.into(), 1, &[]));
    assert!(check_engines(&builder.encode().unwrap(), &frame_of(&factors)));
}

#[test]
fn damaged_trees_never_loop_or_panic() {
    let mut rng = stream(1, Purpose::Start, 0);
    let factors = level_codes(&mut rng);
    let mut columns = frame_of(&factors).columns().to_vec();
    columns.push(Column::Integer(&factors[10].1));
    let frame = Frame::new(columns, ROWS).unwrap();
    let bytes = grown(&frame, &mut rng);
    for kind in ENGINES {
        let rows = if kind == EngineKind::SingleRow { 10..20 } else { 10..ROWS };
        let descend = |bytes: &[u8]| {
            leaves_of((kind, LeafLabel::Code), bytes, &frame, rows.clone()).map(drop)
        };
        assert_eq!(descend(&bytes), Ok(()));
        assert_eq!(descend(&bytes[..bytes.len() / 8]), Err(Error::Damaged));
        assert_eq!(descend(&[0; 64]), Err(Error::Damaged));
        for _ in 0..1000 {
            let mut edited = bytes.clone();
            edited[below(&mut rng, bytes.len())] = below(&mut rng, 256) as u8;
            assert!(matches!(descend(&edited), Ok(()) | Err(Error::Damaged)));
        }
    }
}
