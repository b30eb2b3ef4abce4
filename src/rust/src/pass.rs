//! Reading R's descriptions of trees and the rows that go through them.

use std::cell::Cell;

use extendr_api::prelude::{ExternalPtr, Robj};
use ndarray::ArrayView2;
use smelt_core::forest::{LeafVector, OobLeaves, OutOfBag, Pass, Rows, Unseen};
use smelt_core::tree::{Seen, Tree};
use smelt_core::{Control, Error, Frame};

use crate::failure::{Failure, Outcome};
use crate::input::Input;
use crate::job::run;

/// A typical path length, for sizing a job.
pub(crate) const DEPTH: usize = 16;

/// The parts of a [`Pass`], as R's `new_pass()` lays them out.
pub(crate) struct PassInput<'a> {
    pub(crate) trees: Vec<Tree<'a>>,
    pub(crate) frame: Frame<'a>,
    out_of_bag: Option<OutOfBag<'a>>,
    unseen: Option<(Vec<Seen>, &'a [u8])>,
}

impl<'a> PassInput<'a> {
    pub(crate) fn of(pass: &'a Robj) -> Outcome<Self> {
        let pass = Input::of(pass);
        let (trees, frame) = (pass.field("trees")?.trees()?, pass.field("frame")?.frame()?);
        if frame.width() == 0 {
            return Err(Error::Damaged.into());
        }
        let unseen =
            |unseen: Input<'a>| Ok((seen(unseen, frame.width())?, unseen.field("kinds")?.slice()?));
        Ok(Self {
            out_of_bag: out_of_bag(pass.field("out_of_bag")?, frame.rows(), trees.len())?,
            unseen: pass.field("unseen")?.optional(unseen)?,
            trees,
            frame,
        })
    }

    /// `steps` is roughly the work of one row in one tree.
    pub(crate) fn run<T: Send>(
        &self,
        job: &Robj,
        steps: usize,
        work: impl FnOnce(Pass, &Control) -> smelt_core::Result<T> + Send,
    ) -> Outcome<T> {
        let unseen = self.unseen.as_ref().map(|(seen, kinds)| Unseen { seen, kinds });
        let pass =
            Pass { trees: &self.trees, frame: &self.frame, out_of_bag: self.out_of_bag, unseen };
        let steps = if unseen.is_some() { steps * DEPTH } else { steps };
        run(job, &[self.frame.rows(), self.trees.len() * steps + self.frame.width()], |control| {
            work(pass, control)
        })
    }
}

/// A list's field, unless that is absent or `NULL`.
pub(crate) fn optional_field<'a>(list: Input<'a>, name: &str) -> Outcome<Option<Input<'a>>> {
    match list.field(name) {
        Err(Failure::Internal(_)) => Ok(None),
        field => Ok(field?.given()),
    }
}

/// The out-of-bag leaves that growing found. The first pass that reads them takes them, so that their
/// memory does not wait for R's collector.
pub(crate) type KnownLeaves = ExternalPtr<Cell<Option<OobLeaves>>>;

pub(crate) fn known_leaves(pass: &Robj) -> Outcome<Option<OobLeaves>> {
    let pointer = optional_field(Input::of(pass), "oob_leaves")?;
    Ok(pointer.and_then(|pointer| KnownLeaves::try_from(pointer.to_robj()).ok()?.take()))
}

pub(crate) fn seen(seen: Input, width: usize) -> Outcome<Vec<Seen>> {
    let (missing, codes) =
        (seen.field("has_missing")?.slice::<i32>()?, seen.field("max_code")?.numbers()?);
    if [missing.len(), codes.len()] != [width; 2] {
        return Err(Error::Damaged.into());
    }
    Ok(missing
        .iter()
        .zip(codes)
        .map(|(&missing, max_code)| Seen { has_missing: missing != 0, max_code })
        .collect())
}

pub(crate) fn out_of_bag(
    bits: Input<'_>,
    rows: usize,
    trees: usize,
) -> Outcome<Option<OutOfBag<'_>>> {
    bits.optional(|bits| Ok(OutOfBag::new(bits.slice()?, rows, trees)?))
}

/// `NULL` for a leaf's value, or the number of classes for their shares.
pub(crate) fn leaf_vector(classes: &Robj) -> Outcome<LeafVector> {
    Ok(Input::of(classes).optional(Input::count)?.map_or(LeafVector::Value, LeafVector::Shares))
}

/// How many rows [`on_rows`] works on.
pub(crate) fn row_count(rows: &Robj) -> Outcome<usize> {
    let fields = Input::of(rows);
    match fields.field("frame")?.given() {
        Some(frame) => Ok(frame.frame()?.rows()),
        None => Ok(fields.field("rows")?.indices()?.len()),
    }
}

/// Runs `work` on a pass, or on training rows as R's `out_of_bag_rows()` lays them out.
pub(crate) fn on_rows<T: Send>(
    rows: &Robj,
    job: &Robj,
    work: impl FnOnce(Rows, &Control) -> smelt_core::Result<T> + Send,
) -> Outcome<T> {
    let fields = Input::of(rows);
    if fields.field("frame")?.given().is_some() {
        return PassInput::of(rows)?
            .run(job, DEPTH * DEPTH, |pass, control| work(Rows::New(pass), control));
    }
    let leaves: ArrayView2<i32> = fields.field("leaves")?.matrix()?;
    let bags = OutOfBag::new(fields.field("out_of_bag")?.slice()?, leaves.nrows(), leaves.ncols())?;
    let (trees, rows) = (&fields.field("trees")?.trees()?, &fields.field("rows")?.indices()?);
    run(job, &[leaves.len(), DEPTH], |control| {
        work(Rows::OutOfBag { trees, leaves, bags, rows }, control)
    })
}
