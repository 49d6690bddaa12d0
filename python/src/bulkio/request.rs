//! Runs a read for Python: without the GIL, on `n_jobs` threads, open to Ctrl-C.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use punchcut::threads;
use punchcut_bulkio::{Error, Selection};
use pyo3::prelude::*;

use super::error::raise;

/// Looking for signals takes the GIL, which another thread may hold for milliseconds.
const POLL: Duration = Duration::from_millis(50);

/// `punchcut.bulkio._request.Request`.
#[derive(FromPyObject)]
struct Arguments {
    branches: Vec<String>,
    start: u64,
    stop: Option<u64>,
    swap_bytes: bool,
    step: Option<u64>,
    threads: Option<usize>,
}

struct Signals {
    polled: Instant,
    /// What a signal's handler raised.
    exception: Option<PyErr>,
}

fn lock(signals: &Mutex<Signals>) -> MutexGuard<'_, Signals> {
    signals.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) struct Request {
    pub(super) selection: Selection,
    threads: Option<usize>,
    signals: Arc<Mutex<Signals>>,
}

impl FromPyObject<'_, '_> for Request {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let Arguments { branches, start, stop, swap_bytes, step, threads } = object.extract()?;
        let selection = Selection::new(branches).swap_bytes(swap_bytes);
        let selection = step.into_iter().fold(selection, Selection::step);
        let selection = match stop {
            Some(stop) => selection.entries(start..stop),
            None => selection.entries(start..),
        };
        let signals = Arc::new(Mutex::new(Signals { polled: Instant::now(), exception: None }));
        let watched = Arc::clone(&signals);
        let selection = selection.stop_if(move || {
            if lock(&watched).polled.elapsed() < POLL {
                return false;
            }
            let exception = Python::attach(|py| py.check_signals()).err();
            let is_stopped = exception.is_some();
            *lock(&watched) = Signals { polled: Instant::now(), exception };
            is_stopped
        });
        Ok(Self { selection, threads, signals })
    }
}

impl Request {
    pub(super) fn run<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce() -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        py.detach(|| threads::with_count(self.threads, work)).map_err(|error| {
            lock(&self.signals).exception.take().unwrap_or_else(|| raise(py, error))
        })
    }
}
