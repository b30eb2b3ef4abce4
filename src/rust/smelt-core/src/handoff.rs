//! Passing one result to a thread that has other things to do while it waits.
//!
//! Channels and scoped threads wait by parking. On macOS that takes a libdispatch semaphore, which
//! ends a forked child, as of R's `mclapply()`. A lock and a condition variable do not.

use std::panic::{catch_unwind, resume_unwind, AssertUnwindSafe};
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

/// How long a waiting thread goes without looking up.
pub const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// The place for the result of some work on another thread.
#[derive(Debug)]
pub struct Handoff<T> {
    result: Mutex<Option<thread::Result<T>>>,
    is_ready: Condvar,
}

impl<T> Default for Handoff<T> {
    fn default() -> Self {
        Self { result: Mutex::new(None), is_ready: Condvar::new() }
    }
}

impl<T> Handoff<T> {
    /// Runs `work`, and leaves its result or its panic for the thread that waits.
    pub fn fill(&self, work: impl FnOnce() -> T) {
        let result = catch_unwind(AssertUnwindSafe(work));
        *self.result.lock().unwrap_or_else(PoisonError::into_inner) = Some(result);
        self.is_ready.notify_one();
    }

    /// Waits for the result, unless `poll`, which is called every [`POLL_INTERVAL`], fails first.
    pub fn wait<E>(&self, mut poll: impl FnMut() -> Result<(), E>) -> Result<T, E> {
        loop {
            let slot = self.result.lock().unwrap_or_else(PoisonError::into_inner);
            let waited = self.is_ready.wait_timeout_while(slot, POLL_INTERVAL, |it| it.is_none());
            let result = waited.unwrap_or_else(PoisonError::into_inner).0.take();
            match result {
                Some(result) => return Ok(result.unwrap_or_else(|panic| resume_unwind(panic))),
                None => poll()?,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn polling_goes_on_until_there_is_a_result() {
        let (handoff, mut polls) = (Handoff::default(), 0);
        let found = handoff.wait(|| {
            polls += 1;
            if polls == 2 {
                handoff.fill(|| 7);
            }
            Ok::<(), ()>(())
        });
        assert_eq!((found, polls), (Ok(7), 2));
    }

    #[test]
    fn a_failed_poll_ends_the_wait() {
        assert_eq!(Handoff::<u8>::default().wait(|| Err("stop")), Err("stop"));
    }

    #[test]
    #[should_panic(expected = "in the worker")]
    fn a_panic_reaches_the_thread_that_waits() {
        let handoff = Handoff::<u8>::default();
        handoff.fill(|| panic!("in the worker"));
        let _ = handoff.wait(|| Err(()));
    }
}
