//! Applying steps to a frame in one pass, a cache-sized block at a time.

use std::ops::Range;

use super::step::{Block, Step};
use super::Transform;
use crate::{Control, Error, Frame, Result};

/// Values of one column that pass through its transforms together.
const STRIP: usize = 2048;

/// Rows of one column a task: a huge page, so that no two workers fault the same one.
const COLUMN_TASK: usize = 1 << 18;

/// A frame and the steps to apply to it.
#[derive(Debug)]
pub struct Pipeline<'a> {
    pub(super) frame: &'a Frame<'a>,
    /// Each column's transforms, up to the first step that mixes columns.
    programs: Vec<Vec<Transform>>,
    pub(super) later_steps: Vec<Step<'a>>,
    slots: usize,
}

impl<'a> Pipeline<'a> {
    /// Fails if a step reads a slot that does not exist by then.
    pub fn new(frame: &'a Frame<'a>, steps: Vec<Step<'a>>) -> Result<Self> {
        let mut pipeline = Self {
            frame,
            programs: vec![Vec::new(); frame.width()],
            later_steps: Vec::new(),
            slots: frame.width(),
        };
        for step in steps {
            if !step.fits(pipeline.slots) {
                return Err(Error::Damaged);
            }
            pipeline.slots += step.added_slots();
            match step {
                Step::Columns(each) if pipeline.later_steps.is_empty() => {
                    each.into_iter().for_each(|(slot, transform)| {
                        append(&mut pipeline.programs[slot], transform)
                    });
                }
                step => pipeline.later_steps.push(step),
            }
        }
        Ok(pipeline)
    }

    /// Roughly how many operations one row takes.
    pub fn cost_per_row(&self) -> usize {
        let cost = |step: &Step| match step {
            Step::Nearest(slots, donors) => slots.len() * donors.rows(),
            Step::Bagged(bagging) => 50 * bagging.targets.len(),
            Step::Project { loadings, .. } => loadings.len() / 8,
            _ => 0,
        };
        self.slots + self.later_steps.iter().map(cost).sum::<usize>()
    }

    /// Fills each of `outputs`, as long as the frame, with the slot beside it.
    pub fn write(&self, outputs: Vec<(usize, &mut [f64])>, control: &Control) -> Result<()> {
        if outputs.iter().any(|(slot, _)| *slot >= self.slots) {
            return Err(Error::Damaged);
        }
        if self.later_steps.is_empty() {
            return self.write_columns(outputs, control);
        }
        let size = ((1 << 15) / self.slots.max(1)).clamp(128, 512);
        let slots: Vec<usize> = outputs.iter().map(|output| output.0).collect();
        let mut tasks: Vec<Vec<&mut [f64]>> =
            (0..self.frame.rows().div_ceil(size)).map(|_| Vec::new()).collect();
        for (_, output) in outputs {
            tasks.iter_mut().zip(output.chunks_mut(size)).for_each(|(task, part)| task.push(part));
        }
        control.announce(tasks.len());
        let work = |block: &mut Block, (index, parts): (usize, Vec<&mut [f64]>)| {
            self.run(index * size..self.frame.rows().min((index + 1) * size), block, control)?;
            parts
                .into_iter()
                .zip(&slots)
                .for_each(|(part, &slot)| part.copy_from_slice(block.slot(slot)));
            Ok(())
        };
        control.fold(tasks.into_iter().enumerate(), Block::default, work, |()| control.advance(1))
    }

    fn write_columns(&self, outputs: Vec<(usize, &mut [f64])>, control: &Control) -> Result<()> {
        let mut tasks = Vec::new();
        for (slot, output) in outputs {
            tasks.extend(
                output
                    .chunks_mut(COLUMN_TASK)
                    .enumerate()
                    .map(|(index, part)| (index * COLUMN_TASK, slot, part)),
            );
        }
        tasks.sort_by_key(|task| task.0);
        control.announce(tasks.len());
        let write = |(start, slot, part)| {
            self.read(slot, start, part);
            control.advance(1);
            Ok(())
        };
        control.map(tasks, write).map(drop)
    }

    /// A whole column of the frame, after its own transforms.
    pub fn column(&self, index: usize) -> Vec<f64> {
        let mut values = vec![0.0; self.frame.rows()];
        self.read(index, 0, &mut values);
        values
    }

    /// Reads a column of the frame from row `start`, through its own transforms.
    pub(super) fn read(&self, index: usize, start: usize, out: &mut [f64]) {
        for (strip, values) in out.chunks_mut(STRIP).enumerate() {
            self.frame.columns()[index].read(start + strip * STRIP, values);
            self.transform(index, values);
        }
    }

    pub(super) fn transform(&self, index: usize, values: &mut [f64]) {
        self.programs[index].iter().for_each(|transform| transform.apply(values));
    }

    /// Leaves `rows` of every slot in `block`.
    pub(super) fn run(
        &self,
        rows: Range<usize>,
        block: &mut Block,
        control: &Control,
    ) -> Result<()> {
        block.reset(rows.len(), self.frame.width(), self.slots);
        for index in 0..self.frame.width() {
            self.read(index, rows.start, block.slot_mut(index));
        }
        self.later_steps.iter().try_for_each(|step| step.apply(block, control))
    }
}

fn append(program: &mut Vec<Transform>, transform: Transform) {
    match program.last_mut().and_then(|last| Some((last.fused_with(transform)?, last))) {
        Some((fused, last)) => *last = fused,
        None => program.push(transform),
    }
}
