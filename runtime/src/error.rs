//! The one error type. It is written out by hand, since a derive would lengthen every user's build.

use std::fmt;

/// Why a call was refused. Nothing has been written to its outputs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Error {
    /// A dispatcher has no copy for these types.
    NoCopy {
        /// The dispatcher.
        function: &'static str,
        /// Each argument that takes part in the choice, with its type.
        received: Vec<(&'static str, &'static str)>,
        /// The types of those arguments in each copy.
        supported: &'static [&'static [&'static str]],
    },
    /// An argument has the wrong shape, or a value out of range.
    Argument {
        /// The argument, with an index where one element is at fault.
        name: String,
        /// What came.
        received: String,
        /// What should have come.
        expected: String,
    },
}

impl Error {
    /// An error that reads "`name` is `received`, but expected `expected`".
    #[cold]
    pub fn argument(
        name: impl fmt::Display,
        received: impl fmt::Display,
        expected: impl fmt::Display,
    ) -> Self {
        Self::Argument {
            name: name.to_string(),
            received: received.to_string(),
            expected: expected.to_string(),
        }
    }
}

#[cold]
#[doc(hidden)]
pub fn no_copy(
    function: &'static str,
    received: &[(&'static str, &'static str)],
    supported: &'static [&'static [&'static str]],
) -> Error {
    Error::NoCopy { function, received: received.to_vec(), supported }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoCopy { function, received, supported } => {
                let received: Vec<String> =
                    received.iter().map(|(name, ty)| format!("{name}: {ty}")).collect();
                let supported: Vec<String> =
                    supported.iter().map(|types| format!("({})", types.join(", "))).collect();
                write!(
                    f,
                    "`{function}` has no copy for ({}); it supports {}",
                    received.join(", "),
                    supported.join(", ")
                )
            }
            Self::Argument { name, received, expected } => {
                write!(f, "`{name}` is {received}, but expected {expected}")
            }
        }
    }
}

impl std::error::Error for Error {}
