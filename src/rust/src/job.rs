//! Running the core while R's thread listens for interrupts and watches the memory.

use std::cell::Cell;
use std::process;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use extendr_api::prelude::*;
use extendr_ffi::SEXP;
use rayon::{ThreadPool, ThreadPoolBuilder};
use smelt_core::handoff::{Handoff, POLL_INTERVAL};
use smelt_core::memory::{affordable_threads, reserve, Headroom};
use smelt_core::{Control, Error};

use crate::failure::{Failure, Outcome};
use crate::input::Input;

extern "C" {
    fn smelt_poll(tick: SEXP, progress: f64) -> bool;
}

/// A job of fewer steps than this is over before a pool could wake.
const SMALL_JOB: usize = 50_000;

/// Runs `work` as R's `job` says, or on R's own thread if that is `NULL`. It takes roughly the
/// product of `size` steps, and the first factor is its number of rows.
pub(crate) fn run<T: Send>(
    job: &Robj,
    size: &[usize],
    work: impl FnOnce(&Control) -> smelt_core::Result<T> + Send,
) -> Outcome<T> {
    let steps = size.iter().fold(1_usize, |steps, &factor| steps.saturating_mul(factor));
    if steps < SMALL_JOB || Input::of(job).given().is_none() {
        return Ok(work(&Control::new(1))?);
    }
    let pool = pool(Input::of(job).field("threads")?.count()?);
    let threads = pool.as_ref().map_or(1, |pool| pool.current_num_threads());
    let watch = Watch { tick: Input::of(job).field("tick")?.sexp(), headroom: Headroom::default() };
    reserve::cover(size[0].saturating_mul(threads))?;
    match pool {
        Some(pool) => run_on_pool(&pool, watch, work),
        None => run_here(watch, work),
    }
}

/// What R's thread attends to during a job. The raw pointer keeps it on that thread.
struct Watch {
    /// The function that shows progress, which the job's list protects.
    tick: SEXP,
    headroom: Headroom,
}

impl Watch {
    /// Cancels the job, and fails, if it must stop.
    fn poll(&mut self, control: &Control) -> Outcome<()> {
        // SAFETY: this is R's thread, and `smelt_poll` catches every jump.
        let failure = if !unsafe { smelt_poll(self.tick, control.progress()) } {
            Failure::Unwind
        } else if !self.headroom.is_left() {
            Error::OutOfMemory.into()
        } else {
            return Ok(());
        };
        control.cancel();
        Err(failure)
    }
}

fn run_on_pool<T: Send>(
    pool: &ThreadPool,
    mut watch: Watch,
    work: impl FnOnce(&Control) -> smelt_core::Result<T> + Send,
) -> Outcome<T> {
    let (control, handoff) = (&Control::new(pool.current_num_threads()), &Handoff::default());
    // Leaving the scope waits for a job that was cancelled.
    pool.in_place_scope(|scope| {
        scope.spawn(move |_| handoff.fill(|| work(control)));
        Ok(handoff.wait(|| watch.poll(control))??)
    })
}

thread_local! {
    /// For a job on R's own thread: its watch and when that is next due, or why the job stopped.
    static OWN_WATCH: Cell<Option<Outcome<(Watch, Instant)>>> = const { Cell::new(None) };
}

/// Needs no other thread, which a forked child or a process at its limits may not be able to have.
fn run_here<T>(watch: Watch, work: impl FnOnce(&Control) -> smelt_core::Result<T>) -> Outcome<T> {
    OWN_WATCH.set(Some(Ok((watch, Instant::now() + POLL_INTERVAL))));
    let result = work(&Control::watched(|control| {
        // Polling runs R code, which may start a job of its own.
        let state = OWN_WATCH.take().map(|state| match state? {
            (watch, due) if Instant::now() < due => Ok((watch, due)),
            (mut watch, _) => watch.poll(control).map(|()| (watch, Instant::now() + POLL_INTERVAL)),
        });
        OWN_WATCH.set(state);
    }));
    OWN_WATCH.take().transpose()?;
    Ok(result?)
}

/// A pool, the process that started it, and the number of threads that was asked for.
struct CachedPool {
    pool: Arc<ThreadPool>,
    owner: u32,
    wanted: usize,
}

/// The pool of this process, unless one thread is wanted or there is no room for more.
fn pool(wanted: usize) -> Option<Arc<ThreadPool>> {
    static CACHE: Mutex<Option<CachedPool>> = Mutex::new(None);
    if wanted == 1 {
        return None;
    }
    let (mut cache, owner) = (CACHE.lock().unwrap_or_else(PoisonError::into_inner), process::id());
    // A forked child inherits its parent's pool without the threads, and would wait on them for ever.
    std::mem::forget(cache.take_if(|cached| cached.owner != owner));
    drop(cache.take_if(|cached| cached.wanted != wanted));
    if cache.is_none() {
        let threads = Some(affordable_threads(wanted)).filter(|&threads| threads > 1)?;
        let pool = Arc::new(ThreadPoolBuilder::new().num_threads(threads).build().ok()?);
        *cache = Some(CachedPool { pool, owner, wanted });
    }
    cache.as_ref().map(|cached| Arc::clone(&cached.pool))
}

// The cores that this process may use, after affinity masks and quotas.
#[extendr]
fn rust_cores() -> i32 {
    std::thread::available_parallelism().map_or(1, |cores| cores.get() as i32)
}

// Gives R room to stop in, when it has run out of memory. The next job takes the room back.
#[extendr]
fn rust_release_reserve() {
    reserve::release();
}

extendr_module! {
    mod job;
    fn rust_cores;
    fn rust_release_reserve;
}
