//! The one error type.

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;

/// Why a read failed. Its message names the file, and the tree, branch and basket at fault.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The system could not read the file.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: Arc<std::io::Error>,
    },
    /// The bytes are not what ROOT writes.
    #[error("{0}")]
    Damaged(String),
    /// The file is sound, but this part of it is of a kind that is not read.
    #[error("{0}")]
    Unsupported(String),
    /// No tree or branch has this name.
    #[error("{0}")]
    NotFound(String),
    /// The result does not fit in memory.
    #[error("{0}")]
    TooLarge(String),
    /// [`Selection::stop_if`](crate::Selection::stop_if) ended the read.
    #[error("the read was stopped")]
    Stopped,
    /// An argument does not suit the data.
    #[error(transparent)]
    Input(#[from] punchcut::Error),
}

impl Error {
    #[cold]
    pub(crate) fn damaged(problem: impl Display) -> Self {
        Self::Damaged(format!("damaged: {problem}"))
    }

    #[cold]
    pub(crate) fn unsupported(what: impl Display) -> Self {
        Self::Unsupported(format!("cannot read {what}"))
    }

    #[cold]
    pub(crate) fn argument(
        name: impl Display,
        received: impl Display,
        expected: impl Display,
    ) -> Self {
        punchcut::Error::argument(name, received, expected).into()
    }

    /// Lists the first few `choices`.
    #[cold]
    pub(crate) fn not_found(kind: &str, name: &str, choices: impl Iterator<Item: Display>) -> Self {
        const SHOWN: usize = 12;
        let mut choices: Vec<_> = choices.take(SHOWN + 1).map(|name| format!("`{name}`")).collect();
        if let Some(extra) = choices.get_mut(SHOWN) {
            *extra = "and more".into();
        }
        let choices = if choices.is_empty() { "none".into() } else { choices.join(", ") };
        Self::NotFound(format!("no {kind} `{name}`; there are {choices}"))
    }

    /// Says where it happened.
    #[cold]
    pub(crate) fn within(mut self, place: impl Display) -> Self {
        if let Self::Damaged(text)
        | Self::Unsupported(text)
        | Self::NotFound(text)
        | Self::TooLarge(text) = &mut self
        {
            *text = format!("{place}: {text}");
        }
        self
    }
}

/// Returns [`Error::Damaged`] unless the condition holds.
macro_rules! check {
    ($condition:expr, $($problem:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::damaged(format_args!($($problem)*)));
        }
    };
}
pub(crate) use check;
