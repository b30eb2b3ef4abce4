//! Parallelism, cancellation and progress for one job.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::handoff::Handoff;
use crate::memory::reserve;
use crate::{Error, Result};

/// Enough for threads that run at different speeds to finish together.
const BATCHES_A_THREAD: usize = 32;

/// Runs a job's tasks. All parallelism in the core goes through this type.
///
/// Results are handed over in task order, so sums round the same way on any
/// number of threads.
#[derive(Debug)]
pub struct Control {
    threads: usize,
    cancelled: AtomicBool,
    done: AtomicUsize,
    total: AtomicUsize,
    watch: Option<fn(&Control)>,
}

impl Control {
    /// Uses up to `threads` workers of the caller's rayon pool. With one
    /// thread, rayon is never touched.
    pub fn new(threads: usize) -> Self {
        Self {
            threads: threads.max(1),
            cancelled: AtomicBool::new(false),
            done: AtomicUsize::new(0),
            total: AtomicUsize::new(0),
            watch: None,
        }
    }

    /// Uses only the caller's thread, which gets its chance to cancel in `watch`, at every check.
    pub fn watched(watch: fn(&Control)) -> Self {
        Self { watch: Some(watch), ..Self::new(1) }
    }

    /// Asks the job to stop at its next check.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// The share of the announced work that is done.
    pub fn progress(&self) -> f64 {
        (self.done.load(Relaxed) as f64 / self.total.load(Relaxed).max(1) as f64).min(1.0)
    }

    pub(crate) fn threads(&self) -> usize {
        self.threads
    }

    pub(crate) fn check(&self) -> Result<()> {
        if let Some(watch) = self.watch {
            watch(self);
        }
        if self.cancelled.load(Relaxed) {
            return Err(Error::Cancelled);
        }
        if reserve::is_spent() {
            return Err(Error::OutOfMemory);
        }
        Ok(())
    }

    pub(crate) fn announce(&self, units: usize) {
        self.done.store(0, Relaxed);
        self.total.store(units, Relaxed);
    }

    pub(crate) fn advance(&self, units: usize) {
        self.done.fetch_add(units, Relaxed);
    }

    /// Runs `work` on every item, with one `scratch` a worker, and passes the
    /// results to `consume` in item order. The first failure in that order wins.
    pub(crate) fn fold<I: Send, S, T: Send>(
        &self,
        items: impl IntoIterator<Item = I, IntoIter: ExactSizeIterator + Send>,
        scratch: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, I) -> Result<T> + Sync,
        consume: impl FnMut(T) + Send,
    ) -> Result<()> {
        let items = items.into_iter();
        let workers = self.threads.min(items.len());
        let queue = Mutex::new(items.enumerate());
        let sink = Mutex::new(OrderedSink::new(consume));
        run_workers(workers, &|| {
            let mut scratch = scratch();
            loop {
                let Some((index, item)) = lock(&queue).next() else {
                    break;
                };
                let result = self.check().and_then(|()| work(&mut scratch, item));
                let failed = result.is_err();
                if !lock(&sink).accept(index, result) || failed {
                    break;
                }
            }
        });
        let failure = lock(&sink).failure.take();
        failure.map_or(Ok(()), Err)
    }

    /// Collects `work` over the items, with one `scratch` a worker.
    pub(crate) fn map_with<I: Send, S, T: Send>(
        &self,
        items: impl IntoIterator<Item = I, IntoIter: ExactSizeIterator + Send>,
        scratch: impl Fn() -> S + Sync,
        work: impl Fn(&mut S, I) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let mut items = items.into_iter();
        let mut results = Vec::with_capacity(items.len());
        // Many small items would keep the workers waiting for the locks.
        let size = (items.len() / (BATCHES_A_THREAD * self.threads)).max(1);
        let batches = ranges(items.len(), size)
            .map(move |batch| Vec::from_iter(items.by_ref().take(batch.len())));
        let work = |scratch: &mut S, batch: Vec<I>| {
            batch.into_iter().map(|item| self.check().and_then(|()| work(scratch, item))).collect()
        };
        self.fold(batches, scratch, work, |batch: Vec<T>| results.extend(batch))?;
        Ok(results)
    }

    /// Collects `work` over the items, in their order.
    pub fn map<I: Send, T: Send>(
        &self,
        items: impl IntoIterator<Item = I, IntoIter: ExactSizeIterator + Send>,
        work: impl Fn(I) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        self.map_with(items, || (), |(), item| work(item))
    }

    /// Runs a call that cannot check for cancellation on a thread of its own,
    /// which a cancelled job leaves behind to finish.
    pub(crate) fn detached<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let handoff = Arc::new(Handoff::default());
        let shared = Arc::clone(&handoff);
        std::thread::Builder::new()
            .spawn(move || shared.fill(work))
            .map_err(|_| Error::OutOfMemory)?;
        handoff.wait(|| self.check())?
    }
}

/// Cuts `0..len` into consecutive ranges of at most `size`.
pub(crate) fn ranges(len: usize, size: usize) -> impl ExactSizeIterator<Item = Range<usize>> {
    (0..len.div_ceil(size)).map(move |index| index * size..len.min((index + 1) * size))
}

fn run_workers(count: usize, worker: &(dyn Fn() + Sync)) {
    if count <= 1 {
        return worker();
    }
    rayon::scope(|scope| {
        for _ in 1..count {
            scope.spawn(|_| worker());
        }
        worker();
    });
}

/// A poisoned lock means that a panic is already on its way to the caller.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

struct OrderedSink<T, F> {
    next: usize,
    early: BTreeMap<usize, Result<T>>,
    consume: F,
    failure: Option<Error>,
}

impl<T, F: FnMut(T)> OrderedSink<T, F> {
    fn new(consume: F) -> Self {
        Self { next: 0, early: BTreeMap::new(), consume, failure: None }
    }

    /// Returns whether more results are wanted.
    fn accept(&mut self, index: usize, result: Result<T>) -> bool {
        self.early.insert(index, result);
        while let Some(result) = self.early.remove(&self.next) {
            match result {
                Ok(value) => {
                    (self.consume)(value);
                    self.next += 1;
                }
                Err(error) => self.failure = Some(error),
            }
        }
        self.failure.is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_their_order() {
        let squares = Control::new(4).map(0..500_usize, |i| Ok(i * i));
        assert_eq!(squares, Ok((0..500).map(|i| i * i).collect()));
    }

    #[test]
    fn the_first_failure_in_order_wins() {
        let fail_late = |i| if i < 70 { Ok(i) } else { Err(Error::Missing(i)) };
        assert_eq!(Control::new(4).map(0..500, fail_late), Err(Error::Missing(70)));
    }

    #[test]
    fn a_watch_can_cancel_a_job_on_its_own_thread() {
        let control = Control::watched(|control| {
            if control.progress() >= 0.5 {
                control.cancel();
            }
        });
        control.announce(10);
        let result = control.map(0..10, |_| {
            control.advance(1);
            Ok(())
        });
        assert_eq!((result, control.progress()), (Err(Error::Cancelled), 0.5));
    }

    #[test]
    fn cancelling_stops_the_remaining_tasks() {
        let control = Control::new(1);
        let started = AtomicUsize::new(0);
        let result = control.map(0..10, |_| {
            control.cancel();
            Ok(started.fetch_add(1, Relaxed))
        });
        assert_eq!((result, started.into_inner()), (Err(Error::Cancelled), 1));
    }
}
