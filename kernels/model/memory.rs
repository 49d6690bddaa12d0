//! Asks for memory before it is used, since an allocation that fails ends the process.
//!
//! A call asks for all that a stage will hold at once. It then fails before any work is done, also
//! where the system would grant each of the stage's buffers alone.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::Error;

/// Less than this is not worth a call to the system.
const SMALL: usize = 4 << 20;
/// Room for the small allocations that go with a large one.
const SPARE: usize = 64 << 20;

/// Checks that there is room for `what`, an array of `T` with this `shape`.
///
/// # Errors
/// [`Error::OutOfMemory`], if there is not.
pub fn check_room<T>(what: &'static str, shape: &[usize]) -> Result<(), Error> {
    let bytes = shape.iter().fold(size_of::<T>(), |bytes, &len| bytes.saturating_mul(len));
    if bytes < SMALL || is_available(bytes) {
        Ok(())
    } else {
        Err(Error::OutOfMemory { what, bytes })
    }
}

fn is_available(bytes: usize) -> bool {
    let mut trial = Vec::<u8>::new();
    let is_granted = trial.try_reserve_exact(bytes.saturating_add(SPARE)).is_ok();
    // The compiler may assume that an unused allocation succeeds.
    std::hint::black_box(&trial);
    is_granted
}

/// Makes room for `more` elements in `values`, which keeps growing.
#[inline]
pub(crate) fn reserve<T>(
    what: &'static str,
    values: &mut Vec<T>,
    more: usize,
) -> Result<(), Error> {
    if values.capacity() - values.len() < more {
        check_room::<T>(what, &[(values.len() + more).max(2 * values.capacity())])?;
        values.reserve(more);
    }
    Ok(())
}

/// The size of a result that grows in many pieces, on any threads.
pub(crate) struct Usage {
    what: &'static str,
    bytes: AtomicUsize,
}

impl Usage {
    pub(crate) fn new(what: &'static str) -> Self {
        Self { what, bytes: AtomicUsize::new(0) }
    }

    /// Counts a piece, and checks that there is room for the next ones.
    pub(crate) fn add(&self, bytes: usize) -> Result<(), Error> {
        let before = self.bytes.fetch_add(bytes, Relaxed);
        let ahead = bytes.saturating_mul(2);
        if before / SMALL == (before + bytes) / SMALL || is_available(ahead) {
            return Ok(());
        }
        Err(Error::OutOfMemory { what: self.what, bytes: before + bytes + ahead })
    }
}
