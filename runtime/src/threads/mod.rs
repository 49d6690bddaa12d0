//! Which threads a parallel loop runs on.
//!
//! In order: the count given to [`with_count`], the rayon pool that the caller is already in,
//! the count given to [`set_count`], the lower of `RAYON_NUM_THREADS` and `OMP_NUM_THREADS`, and
//! rayon's global pool. A forked child gets fresh threads, since its parent's do not exist there.

mod process;

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use rayon::{ThreadPool, ThreadPoolBuilder};

use process::Process;

/// So many threads are started even on fewer cores. Thousands would only search each other for work.
const ALWAYS_GRANTED: usize = 16;

/// 0 stands for no choice, here and below.
static PROCESS_COUNT: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static SCOPED_COUNT: Cell<usize> = const { Cell::new(0) };
}

/// Sets how many threads this process's loops use; `None` restores the default.
pub fn set_count(count: Option<usize>) {
    PROCESS_COUNT.store(count.unwrap_or(0), Relaxed);
}

/// Runs `work` on this thread, with `count` threads for the loops in it; `None` changes nothing.
pub fn with_count<R>(count: Option<usize>, work: impl FnOnce() -> R) -> R {
    match count {
        Some(count @ 1..) => scoped(count, work),
        _ => work(),
    }
}

fn scoped<R>(count: usize, work: impl FnOnce() -> R) -> R {
    struct Restore(usize);
    impl Drop for Restore {
        fn drop(&mut self) {
            SCOPED_COUNT.set(self.0);
        }
    }
    let _restore = Restore(SCOPED_COUNT.replace(count));
    work()
}

/// How many threads a parallel loop started here would use.
pub fn count() -> usize {
    own_count().unwrap_or_else(rayon::current_num_threads)
}

/// The index of this thread in its pool, below [`count`]; 0 outside any pool.
pub fn index() -> usize {
    rayon::current_thread_index().filter(|_| SCOPED_COUNT.get() != 1).unwrap_or(0)
}

/// Runs `work` inside the pool. Entering takes some 15 µs, so a fit of many loops does it once.
pub fn install<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    match own_count() {
        Some(count) => pool(count).install(|| scoped(0, work)),
        None => rayon::scope(|_| work()),
    }
}

/// The size of the pool of our own that is called for, if the caller's or the global one is not.
fn own_count() -> Option<usize> {
    if let count @ 1.. = SCOPED_COUNT.get() {
        return Some(granted(count));
    }
    if rayon::current_thread_index().is_some() {
        return None;
    }
    match PROCESS_COUNT.load(Relaxed) {
        0 => own_default(),
        count => Some(granted(count)),
    }
}

/// As [`own_count`], where no count was chosen.
fn own_default() -> Option<usize> {
    let Process { cores, limit, is_forked } = Process::current();
    limit.map(granted).or(is_forked.then_some(cores))
}

/// How many threads there are if no count is chosen.
#[cfg(feature = "python")]
pub(crate) fn default_count() -> usize {
    own_default().unwrap_or_else(rayon::current_num_threads)
}

fn granted(count: usize) -> usize {
    if count <= ALWAYS_GRANTED { count } else { count.min(Process::current().cores) }
}

fn pool(count: usize) -> Arc<ThreadPool> {
    // Entries are never dropped: after a fork, a parent's pool has no threads to stop.
    static POOLS: Mutex<Vec<(u32, usize, Arc<ThreadPool>)>> = Mutex::new(Vec::new());
    let build = || {
        Arc::new(
            ThreadPoolBuilder::new()
                .num_threads(count)
                .build()
                .expect("the system refused to start threads"),
        )
    };
    // A fork can leave the lock held for good, so it is never waited for.
    let Ok(mut pools) = POOLS.try_lock() else { return build() };
    let process = std::process::id();
    if let Some((.., pool)) = pools.iter().find(|entry| (entry.0, entry.1) == (process, count)) {
        return Arc::clone(pool);
    }
    let pool = build();
    pools.push((process, count, Arc::clone(&pool)));
    pool
}
