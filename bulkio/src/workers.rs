//! Shares baskets and pages among threads, and keeps each thread's buffers.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use punchcut::prelude::*;
use punchcut::threads;

use crate::column::Framer;
use crate::format::basket::Loader;
use crate::{Error, Result};

/// About how long each thread works between two stop checks.
const BATCH_NANOS: f64 = 30e6;
/// With fewer jobs a thread, too much of a batch is spent waiting for its last one.
const LEAST_BATCH: usize = 4;

/// The caller's way to end a read.
#[derive(Clone, Default)]
pub(crate) struct StopCheck(pub(crate) Option<Arc<dyn Fn() -> bool + Send + Sync>>);

impl fmt::Debug for StopCheck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("StopCheck").finish_non_exhaustive()
    }
}

/// One thread's buffers.
#[derive(Default)]
pub(crate) struct Scratch {
    pub(crate) loader: Loader,
    pub(crate) framer: Framer,
    pub(crate) for_counter: Option<Box<Scratch>>,
}

/// Runs the parallel loops of one read.
pub(crate) struct Workers {
    spare: Arc<Mutex<Vec<Scratch>>>,
    stop_check: StopCheck,
}

struct Lent<'a> {
    scratch: Scratch,
    spare: &'a Mutex<Vec<Scratch>>,
}

impl Drop for Lent<'_> {
    fn drop(&mut self) {
        let scratch = std::mem::take(&mut self.scratch);
        self.spare.lock().unwrap_or_else(PoisonError::into_inner).push(scratch);
    }
}

impl Workers {
    pub(crate) fn new(stop_check: &StopCheck) -> Self {
        Self { spare: Arc::default(), stop_check: stop_check.clone() }
    }

    /// For loops inside a job. Only the calling thread makes the stop check.
    pub(crate) fn inner(&self) -> Self {
        Self { spare: Arc::clone(&self.spare), stop_check: StopCheck::default() }
    }

    fn lend(&self) -> Lent<'_> {
        let scratch = self.spare.lock().unwrap_or_else(PoisonError::into_inner).pop();
        Lent { scratch: scratch.unwrap_or_default(), spare: &self.spare }
    }

    /// Does each job, which takes roughly `nanos`, and returns the first one's error.
    pub(crate) fn run<J: Send>(
        &self,
        jobs: impl IntoIterator<Item = J>,
        nanos: impl Fn(&J) -> f64,
        work: impl Fn(J, &mut Scratch) -> Result<()> + Sync,
    ) -> Result<()> {
        let mut jobs = jobs.into_iter().peekable();
        while jobs.peek().is_some() {
            let threads = match &self.stop_check.0 {
                Some(is_stopped) if is_stopped() => return Err(Error::Stopped),
                Some(_) => threads::count() as f64,
                None => f64::INFINITY,
            };
            let (mut batch, mut total) = (Vec::new(), 0.0);
            while (total < BATCH_NANOS * threads || batch.len() < LEAST_BATCH * threads as usize)
                && let Some(job) = jobs.next()
            {
                total += nanos(&job);
                batch.push(job);
            }
            let cost = total / batch.len() as f64;
            prange(batch)
                .cost(cost)
                .scratch(|| self.lend())
                .try_for_each(|lent, job| work(job, &mut lent.scratch))?;
        }
        Ok(())
    }
}
