//! Greedy selection by mutual information.

use super::{best, Pick};
use crate::score::{quantile_bins, Coded, Table, Variable};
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

/// Quantities fall into at most `bins`, and missing values form a category of their own.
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

/// Chooses `count` columns in turn. The first has the most information on the target.
pub fn forward_information(
    frame: &Frame,
    scales: &[Scale],
    target: Target,
    criterion: Objective,
    (bins, count): (usize, usize),
    control: &Control,
) -> Result<Vec<Pick>> {
    control.announce(count);
    let y = categories(target.values, target.scale, bins);
    let y_entropy = Table::new(&y, &y).joint_entropy();
    memory::ensure(frame.cells().saturating_mul(size_of::<u32>()))?;
    let columns = control.map(frame.columns().iter().zip(scales), |(column, &scale)| {
        Ok(categories(&column.to_real(), scale, bins))
    })?;
    let relevance = control.map(&columns, |x| Ok(Table::new(x, &y).information()))?;
    let (mut open, mut sums) = (Vec::from_iter(0..columns.len()), vec![0.0; columns.len()]);
    let mut picks: Vec<Pick> = Vec::new();
    while picks.len() < count.min(columns.len()) {
        if let Some(&(latest, _)) = picks.last() {
            let (latest, with_target) = (&columns[latest], crossed(&columns[latest], &y));
            let terms = control.map(&open, |&index| {
                let with_latest = Table::new(&columns[index], latest);
                Ok(match criterion {
                    Objective::Mrmr => with_latest.information(),
                    Objective::Jmi => {
                        with_latest.joint_entropy() + y_entropy
                            - Table::new(&columns[index], &with_target).joint_entropy()
                    }
                })
            })?;
            open.iter().zip(terms).for_each(|(&index, term)| sums[index] += term);
        }
        let value = |index: usize| match criterion {
            _ if picks.is_empty() => relevance[index],
            Objective::Mrmr => relevance[index] - sums[index] / picks.len() as f64,
            Objective::Jmi => sums[index],
        };
        let pick = best(open.iter().map(|&index| (index, value(index)))).expect("some are open");
        open.retain(|&index| index != pick.0);
        picks.push(pick);
        control.advance(1);
    }
    Ok(picks)
}
