//! Applying a pipeline to the stored values of sparse columns alone.

use super::step::{RowNorms, Step};
use super::Pipeline;
use crate::{Column, Control, Error, Result};

impl Pipeline<'_> {
    /// Fills `out` with the new stored values, column after column. The caller
    /// has checked that the steps map zero to zero and add no column.
    pub fn write_stored(&self, mut out: &mut [f64], control: &Control) -> Result<()> {
        let mut columns = Vec::new();
        for column in self.frame.columns() {
            let Column::Sparse { rows, values, .. } = *column else {
                return Err(Error::Damaged);
            };
            columns.push((rows, values, out.split_off_mut(..values.len()).ok_or(Error::Damaged)?));
        }
        control.map(columns.iter_mut().enumerate(), |(index, (_, values, out))| {
            out.copy_from_slice(values);
            self.transform(index, out);
            Ok(())
        })?;
        for step in &self.later_steps {
            let Step::UnitRows(slots, least_norm) = step else {
                return Err(Error::Damaged);
            };
            let cells = slots.iter().flat_map(|&slot| {
                let (rows, _, values) = &columns[slot];
                rows.iter().zip(values.iter()).map(|(&row, &value)| (row as usize, value))
            });
            let norms = RowNorms::new(self.frame.rows(), cells, *least_norm);
            for &slot in slots {
                let (rows, _, values) = &mut columns[slot];
                rows.iter()
                    .zip(values.iter_mut())
                    .for_each(|(&row, value)| *value = norms.divide(row as usize, *value));
            }
        }
        Ok(())
    }
}
