//! Property tests: every split of a tree is as good as a brute-force search finds.

use super::split::criterion::contract::Criterion;
use super::split::splitter::plan::SplitMethod;
use super::*;
use crate::frame::MISSING_INTEGER;
use crate::rng::{below, hash, stream, uniform, Purpose, Rng};
use crate::{Column, Control, Frame};

#[derive(Debug, Clone, Copy)]
enum Oracle {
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
    oracle: Oracle,
    min_leaf: usize,
    /// Without a limit, nodes are searched in batches.
    max_leaves: Option<usize>,
    /// Of the first columns.
    directions: Vec<Direction>,
    forced: Option<SplitMethod>,
}

const LEVELS: usize = 5;

impl Case {
    /// Continuous, tied, skewed and incomplete columns, and a factor.
    fn random(rng: &mut Rng, rows: usize, classes: usize, oracle: Oracle) -> Self {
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
        Self {
            numbers,
            codes,
            targets,
            counts,
            class_weights,
            oracle,
            min_leaf,
            max_leaves: Some(60),
            directions: Vec::new(),
            forced: None,
        }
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
        if let Oracle::Squares = self.oracle {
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
            |share: f64| if let Oracle::Gini = self.oracle { 1.0 - share } else { -share.ln() };
        weights
            .iter()
            .filter(|&&weight| weight > 0.0)
            .map(|weight| weight * loss(weight / total))
            .sum()
    }

    /// `None` if the split is not allowed.
    fn divided_impurity(&self, rows: &[usize], column: usize, rule: &Rule) -> Option<f64> {
        let (left, right) = divide(rows, &self.frame().columns()[column], rule);
        let mean = |rows: &[usize]| {
            let sum = |of: &dyn Fn(usize) -> f64| {
                rows.iter().map(|&row| f64::from(self.counts[row]) * of(row)).sum::<f64>()
            };
            sum(&|row| self.targets[row] % 1e6) / sum(&|_| 1.0)
        };
        let sign = self.directions.get(column).map_or(0.0, |direction| direction.sign());
        let is_ordered = || sign == 0.0 || sign * (mean(&right) - mean(&left)) > 1e-14;
        (left.len().min(right.len()) >= self.min_leaf && is_ordered())
            .then(|| self.impurity(&left) + self.impurity(&right))
    }

    fn least_impurity(&self, rows: &[usize]) -> Option<f64> {
        let mut found = Vec::new();
        for (index, column) in self.frame().columns().iter().enumerate() {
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
            found.extend(rules.iter().filter_map(|rule| self.divided_impurity(rows, index, rule)));
        }
        found.into_iter().reduce(f64::min)
    }

    fn grow(&self, criterion: impl Criterion, rng: &mut Rng) -> GrownTree {
        let (frame, control) = (self.frame(), Control::new(1));
        let data = RankedFrame::new(&frame, &control).unwrap();
        let limits = Limits {
            columns_tried: frame.width(),
            leaf_rows: 1,
            leaf_in_bag: 0,
            min_leaf: self.min_leaf,
            max_leaves: self.max_leaves,
            max_depth: None,
            min_decrease_share: 0.0,
        };
        let mut grower =
            Grower::new(criterion, limits).constrained(&self.directions).forcing(self.forced);
        grower
            .grow(&data, &data.varying_columns(), &self.targets, &self.counts, rng, &control)
            .unwrap()
    }

    /// By squared error, or by Gini.
    fn grow_by_variance(&self, rng: &mut Rng) -> GrownTree {
        match self.class_weights[..] {
            [] => self.grow(Variance::regression(1.0), rng),
            [first, second] => self.grow(Variance::two_classes([first, second]), rng),
            _ => self.grow(Classes::<Gini>::new(&self.class_weights), rng),
        }
    }

    /// Returns how many splits were checked.
    fn check(&self, tree: &GrownTree) -> usize {
        let mut members =
            vec![(0..self.counts.len()).filter(|&row| self.counts[row] > 0).collect::<Vec<_>>()];
        let mut decreases = tree.decreases.clone();
        for (index, node) in Tree::new(&tree.bytes).nodes().unwrap().iter().enumerate() {
            let rows = std::mem::take(&mut members[index]);
            let parent = self.impurity(&rows);
            let Node::Split { column, rule, .. } = node else {
                let is_done = || parent < 1e-13 || self.least_impurity(&rows).is_none();
                assert!(self.max_leaves.is_some() || is_done(), "leaf {index} could be split");
                continue;
            };
            let (chosen, tolerance) =
                (self.divided_impurity(&rows, *column, rule).unwrap(), 1e-11 * parent);
            assert!(
                chosen <= self.least_impurity(&rows).unwrap() + tolerance,
                "node {index} of {} rows",
                rows.len()
            );
            let is_own = |&(listed, decrease): &(u32, f64)| {
                listed as usize == *column && (decrease - (parent - chosen)).abs() <= tolerance
            };
            decreases.remove(decreases.iter().position(is_own).expect("its decrease is listed"));
            members.extend(<[_; 2]>::from(divide(&rows, &self.frame().columns()[*column], rule)));
        }
        assert!(decreases.is_empty());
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

const METHODS: [SplitMethod; 7] = [
    SplitMethod::Batch,
    SplitMethod::Histogram,
    SplitMethod::Network,
    SplitMethod::Bins,
    SplitMethod::ClassesByRank,
    SplitMethod::ClassesByKey,
    SplitMethod::Scan,
];

/// Checks the planned methods, and then each in turn.
fn check_cases(classes: usize, oracle: Oracle, grow: impl Fn(&Case, &mut Rng) -> GrownTree) {
    let mut checked = 0;
    for (seed, rows) in [2, 9, 40, 40, 150, 300, 300, 500, 500, 1000].into_iter().enumerate() {
        let mut rng = stream(classes as u64, Purpose::Start, seed);
        let mut case = Case::random(&mut rng, rows, classes, oracle);
        checked += case.check(&grow(&case, &mut rng));
        for method in METHODS.into_iter().filter(|_| rows <= 300) {
            case.forced = Some(method);
            case.check(&grow(&case, &mut rng));
        }
        (case.forced, case.max_leaves) = (None, None);
        case.check(&grow(&case, &mut rng));
    }
    assert!(checked > 100);
}

#[test]
fn regression_splits_are_exact() {
    check_cases(0, Oracle::Squares, |case, rng| case.grow(Variance::regression(1.0), rng));
}

#[test]
fn two_class_splits_are_exact() {
    check_cases(2, Oracle::Gini, |case, rng| {
        case.grow(Variance::two_classes([case.class_weights[0], case.class_weights[1]]), rng)
    });
}

#[test]
fn many_class_splits_are_exact() {
    check_cases(6, Oracle::Gini, |case, rng| {
        case.grow(Classes::<Gini>::new(&case.class_weights), rng)
    });
}

#[test]
fn few_class_splits_are_exact() {
    for classes in [3, 4] {
        check_cases(classes, Oracle::Gini, |case, rng| {
            case.grow(Classes::<Gini>::new(&case.class_weights), rng)
        });
    }
}

#[test]
fn entropy_splits_are_exact() {
    for classes in [2, 3, 12] {
        check_cases(classes, Oracle::Entropy, |case, rng| {
            case.grow(Classes::<Entropy>::new(&case.class_weights), rng)
        });
    }
}

#[test]
fn constrained_splits_are_exact() {
    for (seed, classes) in [0, 2, 0, 2].into_iter().enumerate() {
        let mut rng = stream(10, Purpose::Start, seed);
        let oracle = if classes == 0 { Oracle::Squares } else { Oracle::Gini };
        let mut case = Case::random(&mut rng, 400, classes, oracle);
        // The complete columns, of which only the first has a trend.
        case.directions = vec![Direction::Rising, Direction::Falling, Direction::Rising];
        case.directions.rotate_left(seed / 2);
        case.max_leaves = None;
        for forced in [None, Some(SplitMethod::Histogram), Some(SplitMethod::Bins)] {
            case.forced = forced;
            assert!(case.check(&case.grow_by_variance(&mut rng)) > 10);
        }
    }
}

#[test]
fn large_leaves_split_exactly_beside_a_better_split_that_is_too_small() {
    for seed in 0..24 {
        let mut rng = stream(11, Purpose::Start, seed);
        let (classes, oracle) =
            [(0, Oracle::Squares), (2, Oracle::Entropy), (12, Oracle::Gini)][seed % 3];
        let mut case = Case::random(&mut rng, 400, classes, oracle);
        if classes > 2 {
            case = of_few_values(case, &mut rng);
        }
        (case.min_leaf, case.max_leaves) = (5 + below(&mut rng, 40), Some(3));
        for row in (0..400).filter(|&row| case.numbers[0][row] < 0.05) {
            case.targets[row] = if classes == 0 { 1e6 + 3.0 } else { 1.0 };
        }
        for method in METHODS {
            case.forced = Some(method);
            let grown = match oracle {
                Oracle::Entropy => {
                    case.grow(Classes::<Entropy>::new(&case.class_weights), &mut rng)
                }
                _ => case.grow_by_variance(&mut rng),
            };
            assert_eq!(case.check(&grown), 2);
        }
    }
}

#[test]
fn every_method_grows_the_same_tree() {
    for (classes, seed) in [0, 2, 3, 6].into_iter().flat_map(|classes| [(classes, 0), (classes, 1)])
    {
        let mut rng = stream(8, Purpose::Start, seed);
        let mut case = Case::random(&mut rng, 2000, classes, Oracle::Gini);
        if seed == 1 {
            case = of_few_values(case, &mut rng);
        }
        // Uneven counts keep any two splits from tying, which rounding would decide.
        case.counts.iter_mut().for_each(|count| *count *= 20 + below(&mut rng, 80) as u32);
        (case.min_leaf, case.max_leaves) = (1, Some(6));
        let mut grow = |forced| {
            case.forced = forced;
            let grown = case.grow_by_variance(&mut rng.clone());
            Tree::new(&grown.bytes).nodes().unwrap()
        };
        let planned = grow(None);
        assert_eq!(planned.len(), 11);
        for method in METHODS {
            assert_eq!(grow(Some(method)), planned, "{method:?} on {classes} classes");
        }
    }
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
        for oracle in [Oracle::Gini, Oracle::Entropy] {
            let mut case = of_few_values(Case::random(&mut rng, rows, 5, oracle), &mut rng);
            case.min_leaf = 1;
            let grown = match oracle {
                Oracle::Gini => case.grow(Classes::<Gini>::new(&case.class_weights), &mut rng),
                _ => case.grow(Classes::<Entropy>::new(&case.class_weights), &mut rng),
            };
            assert!(case.check(&grown) > 5);
        }
    }
}

#[test]
fn tall_frames_split_exactly_from_their_columns_and_their_rows() {
    let mut rng = stream(1, Purpose::Start, 0);
    let mut case = of_few_values(Case::random(&mut rng, 120_000, 0, Oracle::Squares), &mut rng);
    case.counts = (0..120_000).map(|row| u32::from(row % 14 == 0)).collect();
    assert!(case.check(&case.grow(Variance::regression(1.0), &mut rng)) > 20);
}

#[test]
fn columns_of_two_values_split_exactly() {
    let mut rng = stream(5, Purpose::Start, 0);
    let mut case = Case::random(&mut rng, 500, 3, Oracle::Gini);
    case.numbers.iter_mut().flatten().for_each(|value| *value = below(&mut rng, 2) as f64);
    case.min_leaf = 1;
    assert!(case.check(&case.grow(Classes::<Gini>::new(&case.class_weights), &mut rng)) > 20);
}

#[test]
fn columns_of_too_many_values_to_list_split_exactly() {
    let mut rng = stream(6, Purpose::Start, 0);
    let mut case = Case::random(&mut rng, 70_000, 0, Oracle::Squares);
    case.counts = (0..70_000).map(|row| u32::from(row % 150 == 0)).collect();
    assert!(case.check(&case.grow(Variance::regression(1.0), &mut rng)) > 20);
}

#[test]
fn nodes_of_too_great_a_count_to_pack_split_exactly() {
    let mut rng = stream(7, Purpose::Start, 0);
    let mut case = Case::random(&mut rng, 200, 0, Oracle::Squares);
    case.counts.iter_mut().for_each(|count| *count <<= 18);
    assert!(case.check(&case.grow(Variance::regression(1.0), &mut rng)) > 20);
}

/// The checksum changes with any change to the search. What matters is that every processor and
/// every set of vector instructions finds the same one.
#[test]
fn a_seed_gives_the_same_trees_on_every_processor() {
    let (mut rng, mut checksum) = (stream(4, Purpose::Start, 0), 0);
    for classes in [0, 2, 3, 6] {
        let mut case = Case::random(&mut rng, 3000, classes, Oracle::Gini);
        // The C library rounds an exponential in its own way.
        case.numbers.iter_mut().flatten().for_each(|value| *value = (*value as f32).into());
        case.max_leaves = None;
        let mut grown = case.grow_by_variance(&mut rng).bytes;
        if classes > 0 {
            grown.extend(case.grow(Classes::<Entropy>::new(&case.class_weights), &mut rng).bytes);
        }
        checksum = grown.iter().fold(checksum, |sum, &byte| hash(sum, byte.into()));
    }
    assert_eq!(checksum, 0x88c3_6acd_7cee_9244);
}

#[test]
#[should_panic(expected = "another frame")]
fn samples_of_another_frame_are_refused() {
    let mut rng = stream(9, Purpose::Start, 0);
    let mut case = Case::random(&mut rng, 40, 0, Oracle::Squares);
    case.counts.push(0);
    case.min_leaf = 1;
    case.grow_by_variance(&mut rng);
}

#[test]
#[should_panic(expected = "out of range")]
fn codes_beyond_their_stated_range_are_refused() {
    data::codes::Codes::new(&[1_u32, 9], 8, data::codes::CodeWidth::Byte);
}
