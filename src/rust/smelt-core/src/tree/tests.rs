//! Property tests: every split of a tree is as good as a brute-force search finds.

use super::search::leader::Leader;
use super::search::sample::{Deviations, Sample};
use super::*;
use crate::frame::MISSING_INTEGER;
use crate::rng::{below, hash, stream, uniform, Purpose, Rng};
use crate::{Column, Control, Frame};

#[derive(Debug, Clone, Copy)]
enum Measure {
    Squares,
    Gini,
    Entropy,
}

struct Case {
    numbers: Vec<Vec<f64>>,
    codes: Vec<i32>,
    targets: Vec<f64>,
    counts: Vec<u32>,
    class_weights: Vec<f64>,
    measure: Measure,
    min_leaf: usize,
}

const LEVELS: usize = 5;

impl Case {
    /// Continuous, tied, skewed and incomplete columns, and a factor.
    fn random(rng: &mut Rng, rows: usize, classes: usize, measure: Measure) -> Self {
        let shapes: [fn(f64) -> f64; 5] = [
            |u| u,
            |u| (u * 7.0).floor(),
            |u| if u < 0.8 { 0.0 } else { (40.0 * u).exp() },
            |u| if (u * 1e4).fract() < 0.2 { f64::NAN } else { u },
            |u| if u < 0.3 { f64::NAN } else { 1.0 },
        ];
        let numbers: Vec<Vec<f64>> = (0..5 + below(rng, 6))
            .map(|column| (0..rows).map(|_| shapes[column % 5](uniform(rng))).collect())
            .collect();
        let codes = (0..rows).map(|_| below(rng, LEVELS + 1) as i32);
        let codes: Vec<i32> =
            codes.map(|code| if code == 0 { MISSING_INTEGER } else { code }).collect();
        let signal = uniform(rng).powi(2);
        let mut target = |row: usize| {
            let score = signal * numbers[0][row] + (1.0 - signal) * uniform(rng);
            if classes == 0 {
                1e6 + score.powi(3)
            } else {
                (score * classes as f64).floor()
            }
        };
        let targets = (0..rows).map(&mut target).collect();
        let mut counts: Vec<u32> = (0..rows).map(|_| below(rng, 3) as u32).collect();
        counts[0] = 1;
        let weighted = below(rng, 2) as f64;
        let class_weights = (0..classes).map(|_| 1.0 + 5.0 * weighted * uniform(rng)).collect();
        let min_leaf = [1, 1, 4][below(rng, 3)];
        Self { numbers, codes, targets, counts, class_weights, measure, min_leaf }
    }

    fn frame(&self) -> Frame<'_> {
        let mut columns: Vec<Column> =
            self.numbers.iter().map(|values| Column::Real(values)).collect();
        // With a least leaf size, the search over levels is a heuristic.
        if self.min_leaf == 1 {
            columns.push(Column::Factor { codes: &self.codes, levels: LEVELS });
        }
        Frame::new(columns, self.targets.len()).unwrap()
    }

    fn impurity(&self, rows: &[usize]) -> f64 {
        let count = |row: usize| f64::from(self.counts[row]);
        let mut weights = vec![0.0; self.class_weights.len()];
        if let Measure::Squares = self.measure {
            let value = |row: usize| self.targets[row] - 1e6;
            let total: f64 = rows.iter().map(|&row| count(row)).sum();
            let mean = rows.iter().map(|&row| count(row) * value(row)).sum::<f64>() / total;
            return rows.iter().map(|&row| count(row) * (value(row) - mean).powi(2)).sum();
        }
        for &row in rows {
            let class = self.targets[row] as usize;
            weights[class] += count(row) * self.class_weights[class];
        }
        let total: f64 = weights.iter().sum();
        let loss =
            |share: f64| if let Measure::Gini = self.measure { 1.0 - share } else { -share.ln() };
        weights
            .iter()
            .filter(|&&weight| weight > 0.0)
            .map(|weight| weight * loss(weight / total))
            .sum()
    }

    fn divided_impurity(&self, rows: &[usize], column: &Column, rule: &Rule) -> Option<f64> {
        let (left, right) = divide(rows, column, rule);
        (left.len().min(right.len()) >= self.min_leaf)
            .then(|| self.impurity(&left) + self.impurity(&right))
    }

    fn least_impurity(&self, rows: &[usize]) -> Option<f64> {
        let mut found = Vec::new();
        for column in self.frame().columns() {
            let rules: Vec<Rule> = if let Column::Factor { .. } = column {
                let subset =
                    |mask: u32| (0..=LEVELS as u32).filter(|code| mask >> code & 1 == 1).collect();
                (1..1 << LEVELS).map(|mask| Rule::Levels(subset(mask))).collect()
            } else {
                let mut values: Vec<f64> = rows.iter().map(|&row| column.get(row)).collect();
                values.sort_by(f64::total_cmp);
                values.dedup_by_key(|value| value.to_bits());
                let both_ways = |value| {
                    [false, true].map(|missing_right| Rule::Threshold { value, missing_right })
                };
                values.into_iter().filter(|value| !value.is_nan()).flat_map(both_ways).collect()
            };
            found.extend(rules.iter().filter_map(|rule| self.divided_impurity(rows, column, rule)));
        }
        found.into_iter().reduce(f64::min)
    }

    fn grow(&self, criterion: impl Criterion, rng: &mut Rng) -> GrownTree {
        let (frame, control) = (self.frame(), Control::new(1));
        let data = RankedFrame::new(&frame, &control).unwrap();
        let limits = Limits {
            columns_tried: frame.width(),
            leaf_rows: 1,
            leaf_draws: 0,
            min_leaf: self.min_leaf,
            max_leaves: Some(60),
            max_depth: None,
            min_decrease_share: 0.0,
        };
        let mut grower = Grower::new(criterion, limits);
        grower
            .grow(&data, &data.varying_columns(), &self.targets, &self.counts, rng, &control)
            .unwrap()
    }

    /// Returns how many splits were checked.
    fn check(&self, tree: &GrownTree) -> usize {
        let mut members =
            vec![(0..self.counts.len()).filter(|&row| self.counts[row] > 0).collect::<Vec<_>>()];
        let mut decreases = tree.decreases.iter();
        for (index, node) in Tree::new(&tree.bytes).nodes().unwrap().iter().enumerate() {
            let rows = std::mem::take(&mut members[index]);
            let Node::Split { column, rule, .. } = node else {
                continue;
            };
            let column = self.frame().columns()[*column];
            let (parent, chosen) =
                (self.impurity(&rows), self.divided_impurity(&rows, &column, rule).unwrap());
            let tolerance = 1e-11 * parent;
            assert!(
                chosen <= self.least_impurity(&rows).unwrap() + tolerance,
                "node {index} of {} rows",
                rows.len()
            );
            assert!((decreases.next().unwrap().1 - (parent - chosen)).abs() <= tolerance);
            members.extend(<[_; 2]>::from(divide(&rows, &column, rule)));
        }
        tree.decreases.len()
    }
}

fn divide(rows: &[usize], column: &Column, rule: &Rule) -> (Vec<usize>, Vec<usize>) {
    rows.iter().partition(|&&row| match (rule, column.get(row)) {
        (Rule::Levels(codes), code) => codes.contains(&(code as u32)),
        (Rule::Encoded { .. }, _) => unreachable!("few levels are not encoded"),
        (Rule::Threshold { missing_right, .. }, x) if x.is_nan() => !missing_right,
        (Rule::Threshold { value, .. }, x) => x <= *value,
    })
}

fn check_cases(classes: usize, measure: Measure, grow: impl Fn(&Case, &mut Rng) -> GrownTree) {
    let mut checked = 0;
    for (seed, rows) in [2, 9, 40, 40, 150, 300, 300, 500, 500, 1000].into_iter().enumerate() {
        let mut rng = stream(classes as u64, Purpose::Start, seed);
        let case = Case::random(&mut rng, rows, classes, measure);
        checked += case.check(&grow(&case, &mut rng));
    }
    assert!(checked > 100);
}

#[test]
fn regression_splits_are_exact() {
    check_cases(0, Measure::Squares, |case, rng| case.grow(Variance::regression(1.0), rng));
}

/// Squared error by the required methods alone.
struct ScanOnly(Variance);

impl Criterion for ScanOnly {
    fn enter(&mut self, samples: &[Sample], draws: u32, min_leaf: usize) -> bool {
        self.0.enter(samples, draws, min_leaf)
    }

    fn scan(
        &mut self,
        samples: &[Sample],
        entry: impl Fn(usize) -> (u32, usize),
        lane: usize,
        leader: &mut Leader,
    ) {
        self.0.scan(samples, entry, lane, leader);
    }

    fn deviations(&mut self, samples: &[Sample]) -> Deviations<'_> {
        self.0.deviations(samples)
    }

    fn leaf(&mut self, samples: &[Sample], rng: &mut Rng, entries: &mut Vec<Entry>) -> f64 {
        self.0.leaf(samples, rng, entries)
    }

    fn decrease(&self, gain: f64) -> f64 {
        self.0.decrease(gain)
    }
}

#[test]
fn a_criterion_needs_only_a_sorted_scan() {
    check_cases(0, Measure::Squares, |case, rng| {
        case.grow(ScanOnly(Variance::regression(1.0)), rng)
    });
}

#[test]
fn two_class_splits_are_exact() {
    check_cases(2, Measure::Gini, |case, rng| {
        case.grow(Variance::two_classes([case.class_weights[0], case.class_weights[1]]), rng)
    });
}

#[test]
fn many_class_splits_are_exact() {
    check_cases(6, Measure::Gini, |case, rng| {
        case.grow(Classes::<Gini>::new(&case.class_weights), rng)
    });
}

#[test]
fn few_class_splits_are_exact() {
    for classes in [3, 4] {
        check_cases(classes, Measure::Gini, |case, rng| {
            case.grow(Classes::<Gini>::new(&case.class_weights), rng)
        });
    }
}

#[test]
fn entropy_splits_are_exact() {
    check_cases(3, Measure::Entropy, |case, rng| {
        case.grow(Classes::<Entropy>::new(&case.class_weights), rng)
    });
}

/// Complete columns of at most 12 values, whose codes are bytes.
fn of_few_values(mut case: Case, rng: &mut Rng) -> Case {
    for (index, column) in case.numbers.iter_mut().enumerate() {
        column.iter_mut().for_each(|value| *value = below(rng, 2 + index) as f64);
    }
    case
}

#[test]
fn classes_split_exactly_on_few_values() {
    for (seed, rows) in [30, 200, 2000].into_iter().enumerate() {
        let mut rng = stream(3, Purpose::Start, seed);
        for measure in [Measure::Gini, Measure::Entropy] {
            let mut case = of_few_values(Case::random(&mut rng, rows, 5, measure), &mut rng);
            case.min_leaf = 1;
            let grown = match measure {
                Measure::Gini => case.grow(Classes::<Gini>::new(&case.class_weights), &mut rng),
                _ => case.grow(Classes::<Entropy>::new(&case.class_weights), &mut rng),
            };
            assert!(case.check(&grown) > 5);
        }
    }
}

#[test]
fn tall_frames_split_exactly_from_their_columns_and_their_rows() {
    let mut rng = stream(1, Purpose::Start, 0);
    let mut case = of_few_values(Case::random(&mut rng, 120_000, 0, Measure::Squares), &mut rng);
    case.counts = (0..120_000).map(|row| u32::from(row % 14 == 0)).collect();
    assert!(case.check(&case.grow(Variance::regression(1.0), &mut rng)) > 20);
}

#[test]
fn columns_of_two_values_split_exactly() {
    let mut rng = stream(5, Purpose::Start, 0);
    let mut case = Case::random(&mut rng, 500, 3, Measure::Gini);
    case.numbers.iter_mut().flatten().for_each(|value| *value = below(&mut rng, 2) as f64);
    case.min_leaf = 1;
    assert!(case.check(&case.grow(Classes::<Gini>::new(&case.class_weights), &mut rng)) > 20);
}

#[test]
fn columns_of_too_many_values_to_list_split_exactly() {
    let mut rng = stream(6, Purpose::Start, 0);
    let mut case = Case::random(&mut rng, 70_000, 0, Measure::Squares);
    case.counts = (0..70_000).map(|row| u32::from(row % 150 == 0)).collect();
    assert!(case.check(&case.grow(Variance::regression(1.0), &mut rng)) > 20);
}

#[test]
fn nodes_of_too_many_draws_for_a_tally_split_exactly() {
    let mut rng = stream(7, Purpose::Start, 0);
    let mut case = Case::random(&mut rng, 200, 0, Measure::Squares);
    case.counts.iter_mut().for_each(|count| *count <<= 18);
    assert!(case.check(&case.grow(Variance::regression(1.0), &mut rng)) > 20);
}

/// The checksum changes with any change to the search. What matters is that every processor and
/// every set of vector instructions finds the same one.
#[test]
fn a_seed_gives_the_same_trees_on_every_processor() {
    let (mut rng, mut checksum) = (stream(4, Purpose::Start, 0), 0);
    for classes in [0, 2, 3, 6] {
        let mut case = Case::random(&mut rng, 3000, classes, Measure::Gini);
        // The C library rounds an exponential in its own way.
        case.numbers.iter_mut().flatten().for_each(|value| *value = (*value as f32).into());
        let weights = &case.class_weights;
        let grown = match classes {
            0 => case.grow(Variance::regression(1.0), &mut rng),
            2 => case.grow(Variance::two_classes([weights[0], weights[1]]), &mut rng),
            _ => case.grow(Classes::<Gini>::new(weights), &mut rng),
        };
        checksum = grown.bytes.iter().fold(checksum, |sum, &byte| hash(sum, byte.into()));
    }
    assert_eq!(checksum, 0x016a_bf59_dff9_05d3);
}
