//! A stored tree must give back exactly what it was given.

use std::collections::VecDeque;

use super::builder::TreeBuilder;
use super::node::{Entry, Rule};
use super::stored::Tree;
use super::unpacked::Node;
use super::wide::from_wide_nodes;
use crate::rng::{below, stream, uniform, Purpose, Rng};
use crate::Error;

#[derive(Clone)]
enum Made {
    Leaf(f64, u32, Vec<Entry>),
    Split(u32, Rule, u32),
}

/// Numbers of one of several `style`s, which suit different codes.
fn number(style: usize, rng: &mut Rng) -> f64 {
    let odd = [-0.0, 0.0, -1.0, f64::MAX, f64::MIN, 5e-324, 4_294_967_295.0, 2_147_483_647.5, 1e15];
    match style {
        0 => 3.0,
        1 => below(rng, 3) as f64,
        2 => below(rng, 1 << 20) as f64 / 2.0,
        3 => below(rng, 20) as f64 / 7.0,
        4 => uniform(rng),
        5 => odd[below(rng, odd.len())],
        _ => number(below(rng, 6), rng),
    }
}

fn rule(kind: usize, style: usize, tables: usize, rng: &mut Rng) -> Rule {
    let mut codes = |most: u32| Rule::Levels((0..most).filter(|_| below(rng, 3) == 0).collect());
    match kind {
        0 => codes(4),
        1 => codes(64),
        2 => codes(300),
        3 => {
            Rule::Encoded { table: below(rng, tables) as u32, threshold: below(rng, 70_000) as u32 }
        }
        _ => Rule::Threshold { value: number(style, rng), missing_right: kind == 4 },
    }
}

/// Makes the nodes in a random order. Each table's last key is that of any other level.
fn build(builder: &mut TreeBuilder, rng: &mut Rng) -> (Vec<Made>, Vec<Vec<u32>>) {
    builder.restart();
    let keys =
        |rng: &mut Rng| Vec::from_iter((0..2 + below(rng, 90)).map(|_| below(rng, 1 << 16) as u32));
    let tables = Vec::from_iter((0..1 + below(rng, 5)).map(|_| keys(rng)));
    for (other, keys) in tables.iter().flat_map(|keys| keys.split_last()) {
        builder.add_table(*other, keys.iter().copied());
    }
    let kinds = Vec::from_iter((0..1 + below(rng, 6)).map(|_| below(rng, 7)));
    let (styles, mixed) = ([below(rng, 7), below(rng, 7)], [0.0, 0.1, 1.0][below(rng, 3)]);
    let (splits, columns) = ([0, 1, 31, 32, 500][below(rng, 5)], 1 << below(rng, 20));
    let (mut made, mut open) = (vec![Made::Leaf(0.0, 0, Vec::new()); 2 * splits + 1], vec![0]);
    while !open.is_empty() {
        let node = open.swap_remove(below(rng, open.len()));
        made[node as usize] = if builder.len() < made.len() {
            let rule = rule(kinds[below(rng, kinds.len())], styles[0], tables.len(), rng);
            let (column, left) = (below(rng, columns) as u32, builder.len() as u32);
            builder.set_split(node, column, &rule);
            open.extend([left, left + 1]);
            Made::Split(column, rule, left)
        } else {
            let count = usize::from(uniform(rng) < mixed) * (1 + below(rng, 4));
            let entries = Vec::from_iter((0..count as u32).map(|index| (index, uniform(rng))));
            let (value, most) = (number(styles[1], rng), 1 << below(rng, 32));
            let in_bag = 1 + below(rng, most) as u32;
            builder.set_leaf(node, value, in_bag, &entries);
            Made::Leaf(value, in_bag, entries)
        };
    }
    (made, tables)
}

#[test]
fn every_node_comes_back_bit_for_bit() {
    let (mut rng, mut builder) = (stream(1, Purpose::Start, 0), TreeBuilder::default());
    for _ in 0..400 {
        let (made, tables) = build(&mut builder, &mut rng);
        let bytes = builder.encode().unwrap();
        let (tree, mut queue) = (Tree::new(&bytes), VecDeque::from([0]));
        let nodes = tree.nodes().unwrap();
        assert_eq!(nodes.len(), made.len());
        for (index, found) in (0..).zip(nodes) {
            let stored = tree.node(index).unwrap();
            match (&made[queue.pop_front().unwrap() as usize], found) {
                (Made::Leaf(own, count, entries), Node::Leaf { value, in_bag }) => {
                    assert_eq!((own.to_bits(), *count), (value.to_bits(), in_bag));
                    assert_eq!(own.to_bits(), stored.value().to_bits());
                    assert_eq!(*entries, Vec::from_iter(tree.entries(stored)));
                }
                (Made::Split(own, given, first), Node::Split { column, rule, left }) => {
                    assert_eq!((*own as usize, index as usize + 1 + queue.len()), (column, left));
                    queue.extend([*first, first + 1]);
                    for code in 0..310 {
                        let is_right = match given {
                            Rule::Threshold { value, .. } => f64::from(code) > *value,
                            Rule::Levels(codes) => !codes.contains(&code),
                            Rule::Encoded { table, threshold } => {
                                let keys = &tables[*table as usize];
                                keys[(code as usize).min(keys.len() - 1)] > *threshold
                            }
                        };
                        assert_eq!(tree.goes_right(stored, code.into()), is_right);
                    }
                    if !stored.is_encoded() {
                        assert_eq!(format!("{given:?}"), format!("{rule:?}"));
                    }
                }
                _ => panic!("node {index} is of another kind"),
            }
        }
    }
}

#[test]
fn damage_is_an_error_and_never_a_panic() {
    let (mut rng, mut builder) = (stream(2, Purpose::Start, 0), TreeBuilder::default());
    for _ in 0..2000 {
        build(&mut builder, &mut rng);
        let mut bytes = builder.encode().unwrap();
        assert_eq!(Tree::new(&bytes[1..]).nodes(), Err(Error::Damaged));
        let reach = [40, bytes.len()][below(&mut rng, 2)];
        bytes[below(&mut rng, reach)] = below(&mut rng, 256) as u8;
        let tree = Tree::new(&bytes);
        let results = [tree.nodes().err(), tree.covers().err(), tree.all_entries().err()];
        assert!(results.into_iter().flatten().all(|error| error == Error::Damaged));
        assert!(matches!(from_wide_nodes(&bytes), Ok(_) | Err(Error::Damaged)));
    }
}

#[test]
fn wide_nodes_keep_their_rules_and_leaves() {
    let half = 0.5_f64.to_bits();
    let leaf = |count| [0, (half >> 32) as u32, 1 << 31, count];
    let nodes = [
        [7, 28, 3 << 29 | 2, 1],
        [2, 33, 1 << 30 | 1, 2],
        [0, (half >> 32) as u32, 1 << 28, 3],
        [0, 0, 1 << 31 | 35, 9],
        leaf(1),
        leaf(2),
        leaf(3),
    ];
    let tail = [3, 9, 8, 7, 2, 5, 70, 1, 4, 0, (half >> 32) as u32];
    let words = nodes.as_flattened().iter().chain(&tail);
    let bytes =
        from_wide_nodes(&Vec::from_iter(words.flat_map(|word| word.to_le_bytes()))).unwrap();
    let tree = Tree::new(&bytes);
    let split = |column, rule, left| Node::Split { column, rule, left };
    let expected = [
        split(2, Rule::Encoded { table: 0, threshold: 2 }, 1),
        split(1, Rule::Levels(vec![5, 70]), 3),
        split(0, Rule::Threshold { value: 0.5, missing_right: true }, 5),
        Node::Leaf { value: 0.0, in_bag: 9 },
        Node::Leaf { value: 0.5, in_bag: 1 },
    ];
    assert_eq!(tree.nodes().unwrap()[..5], expected);
    assert_eq!(tree.table(0), Ok((4, vec![3, 2, 1])));
    assert_eq!(tree.all_entries(), Ok(vec![(3, 4, 0.5)]));
}
