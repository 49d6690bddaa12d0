//! Runs model code for Python: without the GIL, on `n_jobs` threads, open to Ctrl-C.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use punchcut::threads;
use punchcut_kernels::Error;
use punchcut_kernels::model::Monitor;
use pyo3::exceptions::{PyMemoryError, PyOSError, PyValueError};
use pyo3::prelude::*;

const POLL: Duration = Duration::from_millis(50);
/// Work of fewer operations ends before anyone could press Ctrl-C.
const BRIEF: f64 = 1e8;

/// `punchcut._estimator.Control`: how one call is to run.
#[derive(FromPyObject)]
pub(crate) struct Control<'py> {
    threads: Option<usize>,
    /// Called with the steps done and their total.
    report: Bound<'py, PyAny>,
}

/// The exception for `error`.
pub(crate) fn raise(error: Error) -> PyErr {
    match error {
        Error::Input(error) => error.into(),
        Error::Io { ref source, .. } => {
            PyOSError::new_err((source.raw_os_error(), error.to_string()))
        }
        Error::OutOfMemory { .. } => PyMemoryError::new_err(error.to_string()),
        other => PyValueError::new_err(other.to_string()),
    }
}

/// Runs `work`, with its error or its panic as an exception.
fn guarded<T>(work: impl FnOnce() -> Result<T, Error>) -> PyResult<T> {
    punchcut::python::catch_panic(work)?.map_err(raise)
}

/// The value that the parameter `name` stands for.
pub(crate) fn choose<T: Clone>(name: &str, given: &str, choices: &[(&str, T)]) -> PyResult<T> {
    let names =
        || choices.iter().map(|choice| format!("{:?}", choice.0)).collect::<Vec<_>>().join(", ");
    let found = choices.iter().find(|choice| choice.0 == given).map(|choice| choice.1.clone());
    Ok(found.ok_or_else(|| {
        punchcut::Error::argument(
            name,
            format_args!("{given:?}"),
            format_args!("one of {}", names()),
        )
    })?)
}

/// What the fit's threads and Python's tell each other.
#[derive(Default)]
struct Shared {
    done: AtomicUsize,
    total: AtomicUsize,
    is_stopped: AtomicBool,
}

impl Shared {
    fn monitor(self: &Arc<Self>) -> Monitor {
        let shared = Arc::clone(self);
        Monitor::new(move |progress| {
            shared.done.store(progress.done, Relaxed);
            shared.total.store(progress.total, Relaxed);
            if shared.is_stopped.load(Relaxed) {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        })
    }
}

impl<'py> Control<'py> {
    /// For a function that is given none: the default threads, and no report.
    pub(crate) fn plain(py: Python<'py>) -> Self {
        Self { threads: None, report: py.None().into_bound(py) }
    }

    /// Runs work that ends soon on the calling thread.
    pub(crate) fn run<T: Send>(
        &self,
        work: impl FnOnce() -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        let count = self.threads;
        self.report.py().detach(|| guarded(|| threads::with_count(count, work)))
    }

    /// [`Self::run`] for work of about this many operations. Ctrl-C stops it if that is many.
    pub(crate) fn run_bounded<T: Send>(
        &self,
        operations: f64,
        work: impl FnOnce() -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        if operations > BRIEF { self.fit(|_| work()) } else { self.run(work) }
    }

    /// [`Self::fit`] for work of at most about this many operations. Brief work starts no thread.
    pub(crate) fn fit_bounded<T: Send>(
        &self,
        operations: f64,
        work: impl FnOnce(Monitor) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        if operations > BRIEF {
            return self.fit(work);
        }
        let shared = Arc::new(Shared::default());
        let result = self.run(|| work(shared.monitor()))?;
        self.show(&shared).map(|()| result)
    }

    fn show(&self, shared: &Shared) -> PyResult<()> {
        if self.report.is_none() {
            return Ok(());
        }
        self.report.call1((shared.done.load(Relaxed), shared.total.load(Relaxed))).map(drop)
    }

    /// Runs a fit on another thread, since Python handles signals only on its own.
    pub(crate) fn fit<T: Send>(
        &self,
        work: impl FnOnce(Monitor) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        let (py, count, shared) = (self.report.py(), self.threads, Arc::new(Shared::default()));
        let monitor = shared.monitor();
        std::thread::scope(|scope| {
            // The sender is dropped when the fit returns or panics.
            let (running, mut ended) = mpsc::channel::<()>();
            let worker = scope.spawn(move || {
                let _running = running;
                guarded(|| monitor.watch(|| threads::with_count(count, || work(monitor.clone()))))
            });
            let watched = loop {
                let ended = &mut ended;
                let is_running = py.detach(move || ended.recv_timeout(POLL))
                    == Err(mpsc::RecvTimeoutError::Timeout);
                let polled = py.check_signals().and_then(|()| self.show(&shared));
                if !is_running || polled.is_err() {
                    break polled;
                }
            };
            shared.is_stopped.store(true, Relaxed);
            let result = py
                .detach(|| worker.join())
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            watched.and(result)
        })
    }
}
