//! The ways a loop body says "stop here".

use std::ops::ControlFlow;

/// What the body of [`Prange::try_for_each`](super::Prange::try_for_each) returns.
pub trait Exit: Send {
    /// The value of a loop that ran to its end.
    const FINISHED: Self;

    /// Whether this value ends the loop.
    fn stops(&self) -> bool;
}

impl<E: Send> Exit for Result<(), E> {
    const FINISHED: Self = Ok(());

    fn stops(&self) -> bool {
        self.is_err()
    }
}

impl<B: Send> Exit for ControlFlow<B> {
    const FINISHED: Self = Self::Continue(());

    fn stops(&self) -> bool {
        self.is_break()
    }
}
