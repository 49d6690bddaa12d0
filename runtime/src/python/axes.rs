//! A copy of an array's lengths or strides.

use std::ops::Deref;

/// One number an axis. Vectors and matrices need no allocation, which a small call would feel.
#[derive(Debug)]
pub(super) enum Axes<T> {
    One([T; 1]),
    Two([T; 2]),
    Other(Box<[T]>),
}

impl<T: Copy> From<&[T]> for Axes<T> {
    #[inline]
    fn from(numbers: &[T]) -> Self {
        match *numbers {
            [only] => Self::One([only]),
            [first, second] => Self::Two([first, second]),
            _ => Self::Other(numbers.into()),
        }
    }
}

impl<T> Deref for Axes<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            Self::One(numbers) => numbers,
            Self::Two(numbers) => numbers,
            Self::Other(numbers) => numbers,
        }
    }
}
