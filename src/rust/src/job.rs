//! Running the core on a private pool while R's thread listens for interrupts.

use std::sync::mpsc::{channel, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use extendr_api::prelude::*;
use extendr_ffi::SEXP;
use rayon::{ThreadPool, ThreadPoolBuilder};
use smelt_core::memory::{has_room_for, reserve};
use smelt_core::{Control, Error};

use crate::failure::{Failure, Outcome};
use crate::input::Input;

extern "C" {
    fn smelt_poll(tick: SEXP, progress: f64) -> bool;
}

const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// A job of fewer steps than this is over before a pool could wake.
const SMALL_JOB: usize = 50_000;

/// What a worker may still allocate for each row, before it notices that memory has run out.
const RESERVE_A_ROW: usize = 48;

/// No system refuses to set aside this much that is never used, unless it has a limit.
const MOST_RESERVE: usize = 1 << 30;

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
    let (threads, tick) =
        (Input::of(job).field("threads")?.count()?, Input::of(job).field("tick")?);
    let pool = pool(threads)?;
    reserve::hold(size[0].saturating_mul(threads * RESERVE_A_ROW).min(MOST_RESERVE))?;
    let control = &Control::new(threads);
    let (sender, receiver) = channel();
    // Leaving the scope waits for the job, and passes on any panic in it.
    let result = pool.in_place_scope(|scope| {
        scope.spawn(move |_| drop(sender.send(work(control))));
        loop {
            match receiver.recv_timeout(POLL_INTERVAL) {
                Ok(result) => return Ok(result?),
                Err(RecvTimeoutError::Disconnected) => return Err(Failure::Threads),
                Err(RecvTimeoutError::Timeout) => {}
            }
            // SAFETY: this is R's thread, and `smelt_poll` catches every jump.
            if !unsafe { smelt_poll(tick.sexp(), control.progress()) } {
                control.cancel();
                return Err(Failure::Unwind);
            }
            if !has_room_for(0) {
                control.cancel();
                return Err(Error::OutOfMemory.into());
            }
        }
    });
    let restored = reserve::hold(0);
    result.and_then(|value| Ok(restored.map(|()| value)?))
}

/// The pool of this process. A forked child inherits its parent's pool without
/// the threads, and would wait on them for ever.
fn pool(threads: usize) -> Outcome<Arc<ThreadPool>> {
    static CACHE: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);
    let mut cache = CACHE.lock().unwrap_or_else(PoisonError::into_inner);
    let pool = match cache.take() {
        Some((owner, inherited)) if owner != std::process::id() => {
            std::mem::forget(inherited);
            None
        }
        cached => cached.map(|(_, pool)| pool).filter(|pool| pool.current_num_threads() == threads),
    };
    let pool = match pool {
        Some(pool) => pool,
        None => Arc::new(
            ThreadPoolBuilder::new().num_threads(threads).build().map_err(|_| Failure::Threads)?,
        ),
    };
    *cache = Some((std::process::id(), Arc::clone(&pool)));
    Ok(pool)
}

// The cores that this process may use, after affinity masks and quotas.
#[extendr]
fn rust_cores() -> i32 {
    std::thread::available_parallelism().map_or(1, |cores| cores.get() as i32)
}

extendr_module! {
    mod job;
    fn rust_cores;
}
