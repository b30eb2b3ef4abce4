//! Reading R's descriptions of pipeline steps and model terms.

use smelt_core::preprocess::{box_cox, Bagging, Coding, Donors, Step, Term, Transform};
use smelt_core::tree::Tree;
use smelt_core::Error;

use crate::failure::Outcome;
use crate::input::Input;

pub(crate) fn trees(list: Input<'_>) -> Outcome<Vec<Tree<'_>>> {
    list.each(|tree| Ok(Tree::new(tree.slice()?)))
}

pub(crate) fn donors(step: Input<'_>) -> Outcome<Donors<'_>> {
    let (scales, fallbacks) = (step.field("scales")?.slice()?, step.field("fallbacks")?.slice()?);
    Ok(Donors::new(step.field("donors")?.frame()?, step.field("k")?.count()?, scales, fallbacks)?)
}

pub(crate) fn step(step: Input<'_>) -> Outcome<Step<'_>> {
    let (kind, slots) = (step.field("kind")?.text()?, step.field("slots")?.indices()?);
    Ok(match kind {
        "nearest" => Step::Nearest(slots, donors(step)?),
        "bagged" => {
            let targets = slots.into_iter().zip(step.field("trees")?.each(trees)?).collect();
            Step::Bagged(Bagging { predictors: step.field("predictors")?.indices()?, targets })
        }
        "products" => {
            let slot = |index: usize| Ok(*slots.get(index).ok_or(Error::Damaged)?);
            Step::Products(
                step.field("factors")?
                    .each(|factors| factors.indices()?.into_iter().map(slot).collect())?,
            )
        }
        "project" => Step::Project {
            slots,
            center: step.field("center")?.slice()?,
            loadings: step.field("loadings")?.slice()?,
        },
        "unit_rows" => Step::UnitRows(slots, step.field("least_norm")?.number()?),
        _ => {
            let is_inverse = kind == "inverse";
            let step = if is_inverse { step.field("of")? } else { step };
            let transforms = transforms(step.field("kind")?.text()?, step)?;
            if transforms.len() != slots.len() {
                return Err(Error::Damaged.into());
            }
            let each = slots.into_iter().zip(transforms).collect();
            if is_inverse {
                Step::Inverses(each)
            } else {
                Step::Columns(each)
            }
        }
    })
}

fn transforms(kind: &str, step: Input) -> Outcome<Vec<Transform>> {
    let values = step.field("values")?.numbers()?;
    let transform: fn(f64) -> Transform = match kind {
        "box_cox" => {
            let fudges = step.field("fudges")?.numbers()?;
            return Ok(values
                .into_iter()
                .zip(fudges)
                .map(|(lambda, fudge)| box_cox::transform(lambda, fudge))
                .collect());
        }
        "range" => {
            let to = step.field("bounds")?.array()?;
            return Ok(values
                .as_chunks::<2>()
                .0
                .iter()
                .map(|&from| Transform::Range { from, to })
                .collect());
        }
        "asinh" => |_| Transform::Asinh,
        "yeo_johnson" => Transform::YeoJohnson,
        "exponential" => Transform::Exponential,
        "center" => Transform::Center,
        "scale" => Transform::Scale,
        "fill" => Transform::Fill,
        "binarize" => Transform::Binarize,
        _ => return Err(Error::Damaged.into()),
    };
    Ok(values.into_iter().map(transform).collect())
}

pub(crate) fn term(term: Input<'_>) -> Outcome<Term<'_>> {
    term.each(coding).map(Term)
}

fn coding(variable: Input<'_>) -> Outcome<Coding<'_>> {
    let Some(codes) = variable.field("codes")?.given() else {
        return Ok(Coding::Numbers(variable.field("numbers")?.frame()?.columns().to_vec()));
    };
    let width = variable.field("width")?.count()?;
    let mut entries = vec![Vec::new(); variable.field("levels")?.count()?];
    let cells =
        variable.field("column")?.indices()?.into_iter().zip(variable.field("value")?.numbers()?);
    for (level, cell) in variable.field("level")?.indices()?.into_iter().zip(cells) {
        entries.get_mut(level).filter(|_| cell.0 < width).ok_or(Error::Damaged)?.push(cell);
    }
    Ok(Coding::Levels { codes: codes.column()?, entries, width })
}
