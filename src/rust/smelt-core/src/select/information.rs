//! Greedy selection by mutual information.

use super::{best, Addition};
use crate::score::{
    count_logs, information_level, quantile_bins, ChanceInformation, Coded, Table, Variable,
};
use crate::target::{Scale, Target};
use crate::{memory, Control, Frame, Result};

/// What the next column maximises.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Objective {
    /// Its information on the target, less its mean information on the chosen columns
    /// (Peng, Long and Ding, 2005).
    Mrmr,
    /// The sum of the information that it holds jointly with each chosen column
    /// (Yang and Moody, 1999).
    Jmi,
}

/// Numbers fall into at most `bins`, and missing values form a category of their own.
fn categories(values: &[f64], scale: Scale, bins: usize) -> Coded {
    let present = Vec::from_iter(values.iter().copied().filter(|value| !value.is_nan()));
    let bins = if scale == Scale::Interval { bins } else { usize::MAX };
    let Coded { codes, levels } = quantile_bins(Variable::new(present, scale).groups(), bins);
    let mut codes = codes.into_iter();
    let code = |value: &f64| if value.is_nan() { None } else { codes.next() };
    let codes = values.iter().map(code).map(|code| code.unwrap_or(levels as u32)).collect();
    Coded { codes, levels: levels + 1 }
}

fn crossed(a: &Coded, b: &Coded) -> Coded {
    let pairs = a.codes.iter().zip(&b.codes);
    let cells = Vec::from_iter(pairs.map(|(&x, &y)| f64::from(x) * b.levels as f64 + f64::from(y)));
    categories(&cells, Scale::Nominal, 0)
}

fn sizes(x: &Coded) -> Vec<u64> {
    let mut sizes = vec![0; x.levels];
    x.codes.iter().for_each(|&code| sizes[code as usize] += 1);
    sizes
}

/// Chooses `count` columns in turn. The first has the most information on the target. Each
/// term counts by what exceeds chance, which grows with the number of categories.
pub fn forward_information(
    frame: &Frame,
    scales: &[Scale],
    target: Target,
    criterion: Objective,
    (bins, count): (usize, usize),
    control: &Control,
) -> Result<Vec<Addition>> {
    control.announce(count);
    let y = categories(target.values, target.scale, bins);
    let (logs, rows) = (count_logs(frame.rows()), frame.rows() as u64);
    let entropy = |counts: &mut dyn Iterator<Item = u64>| {
        (logs[frame.rows()] - counts.map(|count| logs[count as usize]).sum::<f64>()) / rows as f64
    };
    memory::ensure(frame.cells().saturating_mul(size_of::<u32>()))?;
    let columns = control.map(frame.columns().iter().zip(scales), |(column, &scale)| {
        Ok(categories(&column.to_real(), scale, bins))
    })?;
    // Each pair of figures is a plain one, and its excess.
    let beyond = |value, mean| [value, value - information_level(mean, frame.rows())];
    let chance_of = |x: &Coded| {
        let sizes = sizes(x);
        move || ChanceInformation::new(&sizes, rows)
    };
    let shared = |chance: &mut ChanceInformation, a: &Coded, b: &Coded| {
        let table = Table::new(a, b);
        let [own, other] = table.margins().map(|sizes| entropy(&mut sizes.iter().copied()));
        let information = (own + other - entropy(&mut table.counts())).max(0.0);
        (information, chance.with(table.margins()[0].iter().copied()))
    };
    let relevance = control.map_with(&columns, chance_of(&y), |chance, x| {
        let (information, mean) = shared(chance, x, &y);
        Ok(beyond(information, mean))
    })?;
    let uncertainty = entropy(&mut sizes(&y).into_iter());
    let (mut open, mut sums) = (Vec::from_iter(0..columns.len()), vec![[0.0; 2]; columns.len()]);
    let mut added: Vec<Addition> = Vec::new();
    while added.len() < count.min(columns.len()) {
        if let Some(latest) = added.last() {
            let latest = &columns[latest.column];
            let terms = match criterion {
                Objective::Mrmr => control.map_with(&open, chance_of(latest), |chance, &index| {
                    let (information, mean) = shared(chance, &columns[index], latest);
                    Ok([information, information - mean])
                }),
                Objective::Jmi => {
                    let with_target = crossed(latest, &y);
                    control.map_with(&open, chance_of(&y), |chance, &index| {
                        let [pair, all] =
                            [latest, &with_target].map(|other| Table::new(&columns[index], other));
                        let left = entropy(&mut all.counts()) - entropy(&mut pair.counts());
                        Ok(beyond(uncertainty - left, chance.with(pair.counts())))
                    })
                }
            }?;
            for (&index, term) in open.iter().zip(terms) {
                sums[index] = [sums[index][0] + term[0], sums[index][1] + term[1]];
            }
        }
        let figure = |index: usize, part: usize| match criterion {
            _ if added.is_empty() => relevance[index][part],
            Objective::Mrmr => relevance[index][part] - sums[index][part] / added.len() as f64,
            Objective::Jmi => sums[index][part],
        };
        let (column, excess) =
            best(open.iter().map(|&index| (index, figure(index, 1)))).expect("some are open");
        open.retain(|&index| index != column);
        added.push(Addition { column, value: figure(column, 0), excess });
        control.advance(1);
    }
    Ok(added)
}
