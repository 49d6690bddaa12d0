//! Packed structs that other languages can read in place.

use crate::{DType, Element};

/// A struct of numbers and arrays of numbers, with no padding. `#[derive(Record)]` implements it,
/// and with the `python` feature it has a structured NumPy dtype.
///
/// ```
/// use punchcut::Record;
///
/// #[derive(Clone, Copy, Record)]
/// #[repr(C, packed)]
/// struct Hit { layer: u8, position: [f32; 3] }
///
/// assert_eq!((Hit::fields()[1].offset, &Hit::fields()[1].shape[..]), (1, &[3][..]));
/// ```
///
/// # Safety
/// The fields cover every byte of the struct, and have the types and offsets that they state.
pub unsafe trait Record: Copy + Send + Sync + 'static {
    /// The fields, in the order written.
    fn fields() -> Vec<Field>;
}

/// One field of a [`Record`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// Its name.
    pub name: &'static str,
    /// The type of its elements.
    pub dtype: DType,
    /// Its array dimensions; none for a single number.
    pub shape: Vec<usize>,
    /// Where it starts, in bytes.
    pub offset: usize,
}

/// A type that a field can have.
///
/// # Safety
/// It is numbers only, as its [`Field`] says.
#[diagnostic::on_unimplemented(
    message = "a `Record` cannot hold `{Self}`",
    label = "use `bool`, a number of fixed size, or an array of those"
)]
pub unsafe trait FieldType {
    /// The description of a field of this type.
    fn field(name: &'static str, offset: usize) -> Field;
}

// SAFETY: it is one number.
#[diagnostic::do_not_recommend]
unsafe impl<T: Element> FieldType for T {
    fn field(name: &'static str, offset: usize) -> Field {
        Field { name, dtype: T::DTYPE, shape: Vec::new(), offset }
    }
}

// SAFETY: an array has no padding.
#[diagnostic::do_not_recommend]
unsafe impl<T: FieldType, const N: usize> FieldType for [T; N] {
    fn field(name: &'static str, offset: usize) -> Field {
        let mut field = T::field(name, offset);
        field.shape.insert(0, N);
        field
    }
}
