//! How a long call reports, and is stopped.

use std::cell::RefCell;
use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use super::Error;

/// Within a step, the callback is asked after this many milliseconds whether to go on.
const POLL_MILLIS: u64 = 100;

/// How far a fit has come, in its own steps: epochs, trees or sweeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// The steps that are finished.
    pub done: usize,
    /// The most that it will take; 0 while that is not known.
    pub total: usize,
}

type Callback = dyn Fn(Progress) -> ControlFlow<()> + Send + Sync;

struct Listener {
    callback: Box<Callback>,
    done: AtomicUsize,
    total: AtomicUsize,
    made: Instant,
    /// When the callback last let the work go on, in milliseconds since `made`.
    asked: AtomicU64,
}

impl Listener {
    fn now(&self) -> u64 {
        self.made.elapsed().as_millis() as u64
    }

    #[inline(never)]
    fn ask(&self, progress: Progress) -> Result<(), Error> {
        if (self.callback)(progress).is_break() { Err(Error::Stopped) } else { Ok(()) }
    }
}

/// An optional progress callback. It may be called from any thread of the fit.
#[derive(Clone, Default)]
pub struct Monitor {
    listener: Option<Arc<Listener>>,
    /// Whether its steps are only parts of those that the callback counts.
    is_quiet: bool,
}

thread_local! {
    static WATCHING: RefCell<Monitor> = RefCell::default();
}

impl Monitor {
    /// Calls `callback` after each step, and some ten times a second with the same progress during
    /// a long one. `Break` ends the fit with [`Error::Stopped`].
    pub fn new(callback: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static) -> Self {
        let (done, total, asked) = Default::default();
        let listener =
            Listener { callback: Box::new(callback), done, total, made: Instant::now(), asked };
        Self { listener: Some(Arc::new(listener)), is_quiet: false }
    }

    /// Runs `work`, and lets the callback stop the calls in it that take no monitor of their own,
    /// such as predictions. On a thread of a rayon pool, that includes other jobs that the thread
    /// takes up while it waits.
    pub fn watch<R>(&self, work: impl FnOnce() -> R) -> R {
        struct Restore(Monitor);
        impl Drop for Restore {
            fn drop(&mut self) {
                WATCHING.set(std::mem::take(&mut self.0));
            }
        }
        let _restore = Restore(WATCHING.replace(self.quiet()));
        work()
    }

    /// The one that [watches](Self::watch) this thread.
    pub(crate) fn watching() -> Self {
        WATCHING.with_borrow(Self::clone)
    }

    /// For a part of a step, such as one tree of a forest: its reports are only polls.
    pub(crate) fn quiet(&self) -> Self {
        Self { is_quiet: true, ..self.clone() }
    }

    /// Tells the callback.
    ///
    /// # Errors
    /// If the callback stops the fit.
    pub(crate) fn report(&self, done: usize, total: usize) -> Result<(), Error> {
        let Some(listener) = self.listener.as_ref().filter(|_| !self.is_quiet) else {
            return self.poll();
        };
        listener.done.store(done, Relaxed);
        listener.total.store(total, Relaxed);
        listener.ask(Progress { done, total })
    }

    /// Asks the callback whether to go on, unless it has just said so. It costs a look at the clock.
    ///
    /// # Errors
    /// If the callback stops the work.
    #[doc(hidden)]
    pub fn poll(&self) -> Result<(), Error> {
        let Some(listener) = &self.listener else { return Ok(()) };
        let now = listener.now();
        if now >= listener.asked.load(Relaxed) + POLL_MILLIS {
            let (done, total) = (listener.done.load(Relaxed), listener.total.load(Relaxed));
            // After a refusal the time stays, so that every other thread hears of it too.
            listener.ask(Progress { done, total })?;
            listener.asked.store(now, Relaxed);
        }
        Ok(())
    }

    /// [`Self::poll`] in a loop whose items take about `nanos` each, often enough and no more.
    #[inline]
    pub(crate) fn poll_at(&self, index: usize, nanos: f64) -> Result<(), Error> {
        if self.listener.is_none() {
            return Ok(());
        }
        let every = ((1e5 / nanos) as usize).clamp(1, 1 << 20).next_power_of_two();
        if (index + 1) & (every - 1) == 0 { self.poll() } else { Ok(()) }
    }
}

impl fmt::Debug for Monitor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.listener.is_some() { "Monitor(..)" } else { "Monitor(None)" })
    }
}
