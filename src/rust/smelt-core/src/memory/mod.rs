//! Running out of memory without ending the process.
//!
//! Rust aborts when an ordinary allocation fails. So whatever grows with rows times columns, or
//! faster, is allocated through this module, and fails with [`Error::OutOfMemory`]. Smaller
//! allocations are covered by the [`reserve`].

mod headroom;
mod hints;
pub mod reserve;
mod system;

use std::mem::MaybeUninit;

use bytemuck::Zeroable;
use ndarray::{Array2, ShapeBuilder};

use crate::{Error, Result};
pub use headroom::{affordable_threads, is_within_reach, Headroom};
pub(crate) use hints::{prefetch, random_access_table};

fn attempt<T>(bytes: usize, allocate: impl FnOnce() -> Option<T>) -> Result<T> {
    is_within_reach(bytes).then(|| reserve::sparing(allocate)).flatten().ok_or(Error::OutOfMemory)
}

/// An empty vector with room for `len` items.
pub fn with_capacity<T>(len: usize) -> Result<Vec<T>> {
    attempt(len.saturating_mul(size_of::<T>()), || {
        let mut items = Vec::new();
        items.try_reserve_exact(len).ok().map(|()| items)
    })
}

/// Makes room in `items` for `more`, by doubling.
pub fn reserve_more<T>(items: &mut Vec<T>, more: usize) -> Result<()> {
    if items.capacity() - items.len() >= more {
        return Ok(());
    }
    let growth = more.max(items.len());
    attempt(growth.saturating_mul(size_of::<T>()), || items.try_reserve_exact(growth).ok())
}

/// Makes a reused buffer at least `len` long. What it holds stays.
#[inline(always)]
pub(crate) fn lengthen<T: Clone + Default>(items: &mut Vec<T>, len: usize) {
    if items.len() < len {
        items.resize(len, T::default());
    }
}

/// `len` copies of `value`.
pub fn filled<T: Clone>(value: T, len: usize) -> Result<Vec<T>> {
    let mut items = with_capacity(len)?;
    items.resize(len, value);
    Ok(items)
}

/// `len` zeros, whose pages are left for the thread that first writes to them.
pub fn zeros<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    attempt(len.saturating_mul(size_of::<T>()), || bytemuck::allocation::try_zeroed_vec(len).ok())
}

/// A column-major matrix of zeros.
pub fn matrix<T: Zeroable>(rows: usize, columns: usize) -> Result<Array2<T>> {
    let cells = zeros(rows.saturating_mul(columns))?;
    Array2::from_shape_vec((rows, columns).f(), cells).map_err(|_| Error::OutOfMemory)
}

/// Fails unless `bytes` could be allocated now. It goes before a library's own allocations.
pub fn ensure(bytes: usize) -> Result<()> {
    with_capacity::<u8>(bytes).map(|room| drop(std::hint::black_box(room)))
}

/// Sets every cell to `value`, after which the cells may be read.
pub fn initialized<T: Copy>(cells: &mut [MaybeUninit<T>], value: T) -> &mut [T] {
    cells.fill(MaybeUninit::new(value));
    // SAFETY: every cell was just written, and `MaybeUninit<T>` has the layout of `T`.
    unsafe { &mut *(std::ptr::from_mut(cells) as *mut [T]) }
}

/// Copies `values` into as many cells, after which the cells may be read.
pub fn copied<'a, T: Copy>(cells: &'a mut [MaybeUninit<T>], values: &[T]) -> &'a mut [T] {
    assert_eq!(cells.len(), values.len());
    let start = cells.as_mut_ptr().cast::<T>();
    // SAFETY: the lengths are equal, `MaybeUninit<T>` has the layout of `T`, and a unique
    // borrow cannot overlap a shared one. The copy writes every cell.
    unsafe {
        start.copy_from_nonoverlapping(values.as_ptr(), values.len());
        std::slice::from_raw_parts_mut(start, values.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_impossible_allocation_is_an_error() {
        assert_eq!(zeros::<f64>(usize::MAX / 16), Err(Error::OutOfMemory));
        assert_eq!(matrix::<f64>(usize::MAX, 3), Err(Error::OutOfMemory));
        assert_eq!(ensure(usize::MAX / 4), Err(Error::OutOfMemory));
        assert_eq!(filled(7, 2), Ok(vec![7, 7]));
    }
}
