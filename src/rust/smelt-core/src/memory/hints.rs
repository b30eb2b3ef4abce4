//! Hints that shorten the wait for memory. Neither changes any result.

use bytemuck::Zeroable;

use crate::Result;

/// Zeros for a table that is read at random, on huge pages where Linux has them.
pub(crate) fn random_access_table<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    let table = super::zeros(len)?;
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 1 << 21;
        let start = table.as_ptr() as usize;
        let (first, end) = (start.next_multiple_of(HUGE_PAGE), start + size_of_val(&table[..]));
        if first + HUGE_PAGE <= end {
            let len = (end - first) / HUGE_PAGE * HUGE_PAGE;
            // SAFETY: the range lies within `table`, and the advice leaves its contents alone.
            unsafe { libc::madvise(first as *mut libc::c_void, len, libc::MADV_HUGEPAGE) };
        }
    }
    Ok(table)
}

/// Starts loading `values[index]`, which need not exist.
#[inline(always)]
pub(crate) fn prefetch<T>(values: &[T], index: usize) {
    let address = values.as_ptr().wrapping_add(index);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and every x86-64 processor has one.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch never faults, and touches no register or flag.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    let _ = address;
}
