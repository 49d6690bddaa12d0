//! The memory that values are decoded into: new, or the caller's.

use punchcut::{AnySliceMut, AnyVec, DType, match_dtype};

use super::Values;
use crate::{Error, Result, values};

pub(crate) enum Memory<'a> {
    Fresh(AnyVec),
    Given(AnySliceMut<'a>),
}

impl<'a> Memory<'a> {
    /// Room for `len` values of the branch called `name`.
    pub(crate) fn new(
        name: &str,
        dtype: DType,
        len: usize,
        given: Option<AnySliceMut<'a>>,
    ) -> Result<Self> {
        let Some(mut buffer) = given else { return values::zeros(dtype, len).map(Self::Fresh) };
        let room = match_dtype!(&buffer, AnySliceMut(typed) => typed.len());
        if buffer.dtype() != dtype || room < len {
            let received = format_args!("given a buffer of {room} {}", buffer.dtype());
            return Err(Error::argument(name, received, format_args!("at least {len} {dtype}")));
        }
        Ok(Self::Given(values::split_off(&mut buffer, len)))
    }

    pub(crate) fn slice(&mut self) -> AnySliceMut<'_> {
        match self {
            Self::Fresh(values) => values::borrow_mut(values),
            Self::Given(values) => {
                match_dtype!(values, AnySliceMut(typed) => (&mut **typed).into())
            }
        }
    }

    pub(crate) fn finish(self) -> Values<'a> {
        match self {
            Self::Fresh(values) => Values::Owned(values),
            Self::Given(values) => {
                Values::Borrowed(match_dtype!(values, AnySliceMut(typed) => (&*typed).into()))
            }
        }
    }
}
