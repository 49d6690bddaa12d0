//! The C functions through which threadpoolctl finds this library and limits its threads.

use crate::threads;

// SAFETY: the prefix keeps the name apart from every other library's.
#[unsafe(no_mangle)]
extern "C" fn punchcut_get_num_threads() -> usize {
    threads::count()
}

// SAFETY: as above.
#[unsafe(no_mangle)]
extern "C" fn punchcut_set_num_threads(count: usize) {
    // A limit is lifted by setting the earlier number. If that was the default, it is so again, and
    // a forked child can still choose its own.
    threads::set_count(Some(count).filter(|&count| count != threads::default_count()));
}
