//! Why a fit, a prediction or a load failed.

use std::fmt::Display;

/// Why a fit, a prediction or a load failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument or a parameter was refused.
    #[error(transparent)]
    Input(#[from] punchcut::Error),
    /// The fit left the range of finite numbers.
    #[error("the fit diverged: {0}")]
    Diverged(String),
    /// The progress callback ended the fit.
    #[error("the fit was stopped by its progress callback")]
    Stopped,
    /// The system would not grant the memory.
    #[error("out of memory: {:.2} GB ({bytes} bytes) are needed for {what}", *bytes as f64 / 1e9)]
    OutOfMemory {
        /// What it was wanted for.
        what: &'static str,
        /// How much was wanted.
        bytes: usize,
    },
    /// The bytes are not a whole, valid model of the kind asked for.
    #[error("cannot load the model: {0}")]
    Damaged(String),
    /// A file could not be read or written.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file.
        path: std::path::PathBuf,
        /// What went wrong.
        source: std::io::Error,
    },
}

impl Error {
    /// An error that reads "`name` is `received`, but expected `expected`".
    pub fn argument(name: impl Display, received: impl Display, expected: impl Display) -> Self {
        punchcut::Error::argument(name, received, expected).into()
    }
}
