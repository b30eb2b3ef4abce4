//! Address space that is held back, and never used, so that a job can stop in good order.
//!
//! When an ordinary allocation fails, [`Allocator`] frees the reserve and tries again. The job
//! then fails at its next check for cancellation.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, Ordering};
use std::time::Duration;

use crate::{Error, Result};

/// Enough for everything that does not grow with the data.
const LEAST: usize = 16 << 20;

/// What may still be allocated for each row, before it is noticed that memory has run out.
const A_ROW: usize = 48;

/// The least reserve covers fewer rows than this.
pub const FEW_ROWS: usize = 1 << 16;

/// No system refuses to set aside this much that is never used, unless it has a limit.
const MOST: usize = 1 << 30;

/// How often to try again, since another thread may be in the middle of freeing the reserve.
const RETRIES: usize = 100;

/// The least reserve stays where it is between calls. Made anew, it would lie above a call's
/// results, and keep the system's allocator from returning their memory when they are freed.
static LEAST_BLOCK: Block = Block(AtomicPtr::new(null_mut()));
static EXTRA_BLOCK: Block = Block(AtomicPtr::new(null_mut()));
static EXTRA: AtomicUsize = AtomicUsize::new(0);
static IS_SPENT: AtomicBool = AtomicBool::new(false);

thread_local! {
    static CAN_FAIL: Cell<bool> = const { Cell::new(false) };
}

/// Holds back enough for so many `rows`, summed over the threads, unless the reserve already is.
pub fn cover(rows: usize) -> Result<()> {
    // Once glibc has freed so large a block, it keeps the pages of results for the next call.
    let bytes = if rows < FEW_ROWS { 0 } else { rows.saturating_mul(A_ROW).clamp(LEAST, MOST) };
    if !LEAST_BLOCK.is_held() {
        LEAST_BLOCK.hold(LEAST)?;
        IS_SPENT.store(false, Ordering::Relaxed);
    }
    if bytes > 0 && (!EXTRA_BLOCK.is_held() || bytes > EXTRA.load(Ordering::Relaxed)) {
        EXTRA_BLOCK.hold(bytes)?;
        EXTRA.store(bytes, Ordering::Relaxed);
    }
    Ok(())
}

/// Gives back all but the least reserve.
pub fn shrink() -> Result<()> {
    EXTRA_BLOCK.release();
    cover(0)
}

/// Frees the reserve.
pub fn release() {
    EXTRA_BLOCK.release();
    LEAST_BLOCK.release();
}

/// Null, or a block that starts with its own layout. A lock could itself allocate.
struct Block(AtomicPtr<Layout>);

impl Block {
    fn is_held(&self) -> bool {
        !self.0.load(Ordering::Acquire).is_null()
    }

    /// Holds back `bytes`, in place of the present block.
    fn hold(&self, bytes: usize) -> Result<()> {
        self.release();
        let layout = Layout::array::<Layout>(bytes / size_of::<Layout>() + 1)
            .map_err(|_| Error::OutOfMemory)?;
        // SAFETY: the layout is not empty.
        let block = unsafe { System.alloc(layout) }.cast::<Layout>();
        if block.is_null() {
            return Err(Error::OutOfMemory);
        }
        // SAFETY: the block is new, and large and aligned enough for a `Layout`.
        unsafe { block.write(layout) };
        self.0.store(block, Ordering::Release);
        Ok(())
    }

    fn release(&self) {
        let block = self.0.swap(null_mut(), Ordering::AcqRel);
        if !block.is_null() {
            // SAFETY: `hold` allocated the block with the layout that it starts with, and the swap
            // gave it to this thread alone.
            unsafe { System.dealloc(block.cast(), block.read()) };
        }
    }
}

pub(crate) fn is_spent() -> bool {
    IS_SPENT.load(Ordering::Relaxed)
}

/// Runs an allocation that reports its own failure, and so must not take the reserve.
pub(super) fn sparing<T>(allocate: impl FnOnce() -> T) -> T {
    CAN_FAIL.set(true);
    let result = allocate();
    CAN_FAIL.set(false);
    result
}

/// The system's allocator, backed by the reserve.
#[derive(Debug)]
pub struct Allocator;

#[inline]
fn rescued(allocate: impl Fn() -> *mut u8) -> *mut u8 {
    let block = allocate();
    if !block.is_null() || CAN_FAIL.get() {
        return block;
    }
    IS_SPENT.store(true, Ordering::Relaxed);
    release();
    let retry = |_| {
        std::thread::sleep(Duration::from_millis(1));
        allocate()
    };
    (0..RETRIES).map(retry).find(|block| !block.is_null()).unwrap_or(null_mut())
}

// SAFETY: every block comes from `System` and returns to it with the same layout, and nothing
// here unwinds. A failed call changes nothing, so it may be repeated.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are those that `System` asks for.
        rescued(|| unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as in `alloc`.
        rescued(|| unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as in `alloc`.
        rescued(|| unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as in `alloc`.
        unsafe { System.dealloc(block, layout) }
    }
}
