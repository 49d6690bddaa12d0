//! How a long fit reports, and is stopped.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;

use super::Error;

/// How far a fit has come, in its own steps: epochs, trees or sweeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// The steps that are finished.
    pub done: usize,
    /// The most that it will take.
    pub total: usize,
}

type Callback = dyn Fn(Progress) -> ControlFlow<()> + Send + Sync;

/// An optional progress callback. It may be called from any thread of the fit.
#[derive(Clone, Default)]
pub struct Monitor(Option<Arc<Callback>>);

impl Monitor {
    /// Calls `callback` after each step; `Break` ends the fit with [`Error::Stopped`].
    pub fn new(callback: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(callback)))
    }

    /// Tells the callback.
    ///
    /// # Errors
    /// If the callback stops the fit.
    pub(crate) fn report(&self, done: usize, total: usize) -> Result<(), Error> {
        match &self.0 {
            Some(callback) if callback(Progress { done, total }).is_break() => Err(Error::Stopped),
            _ => Ok(()),
        }
    }
}

impl fmt::Debug for Monitor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.0.is_some() { "Monitor(..)" } else { "Monitor(None)" })
    }
}
