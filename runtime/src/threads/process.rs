//! What this process may use: its cores, the limit in its environment, and rayon's global pool.

use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};

/// `OMP_NUM_THREADS` is how joblib, Dask and batch systems share a machine among workers.
const LIMITS: [&str; 2] = ["RAYON_NUM_THREADS", "OMP_NUM_THREADS"];

#[derive(Clone, Copy)]
pub(super) struct Process {
    pub(super) cores: usize,
    /// The lowest limit in the environment.
    pub(super) limit: Option<usize>,
    /// A forked child may have a copy of the global pool, but has none of its threads.
    pub(super) is_forked: bool,
}

impl Process {
    /// Looks once in each process. It takes no lock, since a fork can leave one held for good.
    pub(super) fn current() -> Self {
        static SEEN_BY: AtomicU32 = AtomicU32::new(0);
        static CORES: AtomicUsize = AtomicUsize::new(0);
        static LIMIT: AtomicUsize = AtomicUsize::new(0);
        let id = std::process::id();
        if SEEN_BY.load(Ordering::Acquire) != id {
            let cores = std::thread::available_parallelism().map_or(1, usize::from);
            CORES.store(cores, Ordering::Relaxed);
            LIMIT.store(LIMITS.into_iter().filter_map(limit).min().unwrap_or(0), Ordering::Relaxed);
            note_first_process();
            SEEN_BY.store(id, Ordering::Release);
        }
        Self {
            cores: CORES.load(Ordering::Relaxed),
            limit: Some(LIMIT.load(Ordering::Relaxed)).filter(|&limit| limit > 0),
            is_forked: FIRST_PROCESS.load(Ordering::Relaxed) != id,
        }
    }
}

/// OpenMP allows a list, whose first number is for the outermost loops.
fn limit(variable: &str) -> Option<usize> {
    let text = std::env::var(variable).ok()?;
    text.split(',').next()?.trim().parse().ok().filter(|&count| count > 0)
}

static FIRST_PROCESS: AtomicU32 = AtomicU32::new(0);

extern "C" fn note_first_process() {
    let id = std::process::id();
    let _ = FIRST_PROCESS.compare_exchange(0, id, Ordering::Relaxed, Ordering::Relaxed);
}

/// The loader calls it, so a fork is noticed even if the parent used rayon and never came here.
// SAFETY: the section holds C functions without arguments, and this one needs nothing set up.
#[cfg(unix)]
#[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func"))]
#[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".init_array"))]
#[used]
static ON_LOAD: extern "C" fn() = note_first_process;
