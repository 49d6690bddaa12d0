//! Element types known only at run time, and the containers that `dispatch` takes and returns.

use std::fmt;

#[cfg(feature = "ndarray")]
use ndarray::{Array, ArrayView, ArrayViewMut, Dimension};

/// A run-time choice among the members of a type set. `#[derive(Fused)]` implements it.
pub trait Fused {
    /// The names of all members.
    const MEMBERS: &'static [&'static str];

    /// The name of the member that this value holds.
    fn member(&self) -> &'static str;
}

impl<T: Fused> Fused for &T {
    const MEMBERS: &'static [&'static str] = T::MEMBERS;

    fn member(&self) -> &'static str {
        T::member(self)
    }
}

impl<T: Fused> Fused for &mut T {
    const MEMBERS: &'static [&'static str] = T::MEMBERS;

    fn member(&self) -> &'static str {
        T::member(self)
    }
}

mod sealed {
    pub trait Sealed {}
}

/// An enum with a variant for each dtype. `#[fused]` stamps items, not variants.
macro_rules! erased {
    ($(#[$attr:meta])* $name:ident $generics:tt $arguments:tt { $($variant:ident($typed:ty))* }) => {
        erased!(@declare $(#[$attr])* $name $generics $arguments { $($variant($typed))* });
        $(erased!(@unwrap $name $generics $arguments $variant($typed));)*
    };
    (@declare $(#[$attr:meta])* $name:ident [$($generics:tt)*] [$($arguments:tt)*] { $($variant:ident($typed:ty))* }) => {
        $(#[$attr])*
        #[derive(Debug, PartialEq)]
        pub enum $name<$($generics)*> {
            $(#[doc = concat!("A `", stringify!($typed), "`.")] $variant($typed),)*
        }

        impl<$($generics)*> $name<$($arguments)*> {
            /// The element type.
            #[inline]
            pub fn dtype(&self) -> DType {
                match self { $(Self::$variant(_) => DType::$variant,)* }
            }
        }

        impl<$($generics)*> Fused for $name<$($arguments)*> {
            const MEMBERS: &'static [&'static str] = DType::MEMBERS;

            fn member(&self) -> &'static str {
                self.dtype().name()
            }
        }
    };
    (@unwrap $name:ident [$($generics:tt)*] [$($arguments:tt)*] $variant:ident($typed:ty)) => {
        impl<$($generics)*> TryFrom<$name<$($arguments)*>> for $typed {
            type Error = $name<$($arguments)*>;

            /// Gives the value back if it has another dtype.
            #[inline]
            fn try_from(any: $name<$($arguments)*>) -> Result<Self, Self::Error> {
                if let $name::$variant(typed) = any { Ok(typed) } else { Err(any) }
            }
        }
    };
}

macro_rules! dtypes {
    ($($variant:ident $ty:ident),*) => {
        /// An element type, as a value.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum DType {
            $(#[doc = concat!("`", stringify!($ty), "`")] $variant,)*
        }

        impl DType {
            /// Every dtype.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The type's name in Rust.
            pub fn name(self) -> &'static str {
                Self::MEMBERS[self as usize]
            }

            /// The size of one element, in bytes.
            #[inline]
            pub fn size(self) -> usize {
                match self { $(Self::$variant => size_of::<$ty>(),)* }
            }
        }

        impl Fused for DType {
            const MEMBERS: &'static [&'static str] = &[$(stringify!($ty)),*];

            fn member(&self) -> &'static str {
                self.name()
            }
        }

        erased! {
            /// One value of any dtype.
            #[derive(Clone, Copy)]
            AnyScalar [] [] { $($variant($ty))* }
        }
        erased! {
            /// A slice of any dtype.
            #[derive(Clone, Copy)]
            AnySlice ['a] ['a] { $($variant(&'a [$ty]))* }
        }
        erased! {
            /// A mutable slice of any dtype.
            AnySliceMut ['a] ['a] { $($variant(&'a mut [$ty]))* }
        }
        erased! {
            /// A `Vec` of any dtype.
            #[derive(Clone)]
            AnyVec [] [] { $($variant(Vec<$ty>))* }
        }
        #[cfg(feature = "ndarray")]
        erased! {
            /// An ndarray view of any dtype.
            #[derive(Clone, Copy)]
            AnyView ['a, D: Dimension] ['a, D] { $($variant(ArrayView<'a, $ty, D>))* }
        }
        #[cfg(feature = "ndarray")]
        erased! {
            /// A mutable ndarray view of any dtype.
            AnyViewMut ['a, D: Dimension] ['a, D] { $($variant(ArrayViewMut<'a, $ty, D>))* }
        }
        #[cfg(feature = "ndarray")]
        erased! {
            /// An owned ndarray array of any dtype.
            #[derive(Clone)]
            AnyArray [D: Dimension] [D] { $($variant(Array<$ty, D>))* }
        }

        $(
            impl sealed::Sealed for $ty {}

            impl Element for $ty {
                const DTYPE: DType = DType::$variant;

                #[inline]
                fn any_scalar(self) -> AnyScalar { AnyScalar::$variant(self) }
                #[inline]
                fn any_slice(typed: &[Self]) -> AnySlice<'_> { AnySlice::$variant(typed) }
                #[inline]
                fn any_slice_mut(typed: &mut [Self]) -> AnySliceMut<'_> { AnySliceMut::$variant(typed) }
                #[inline]
                fn any_vec(typed: Vec<Self>) -> AnyVec { AnyVec::$variant(typed) }
                #[cfg(feature = "ndarray")]
                #[inline]
                fn any_view<D: Dimension>(typed: ArrayView<'_, Self, D>) -> AnyView<'_, D> { AnyView::$variant(typed) }
                #[cfg(feature = "ndarray")]
                #[inline]
                fn any_view_mut<D: Dimension>(typed: ArrayViewMut<'_, Self, D>) -> AnyViewMut<'_, D> { AnyViewMut::$variant(typed) }
                #[cfg(feature = "ndarray")]
                #[inline]
                fn any_array<D: Dimension>(typed: Array<Self, D>) -> AnyArray<D> { AnyArray::$variant(typed) }
                #[inline]
                fn slice(any: AnySlice<'_>) -> Option<&[Self]> { any.try_into().ok() }
                #[inline]
                fn slice_mut(any: AnySliceMut<'_>) -> Option<&mut [Self]> { any.try_into().ok() }
            }
        )*

        /// Evaluates one expression for whichever dtype an erased value holds.
        ///
        /// ```
        /// use punchcut::{AnySlice, match_dtype};
        ///
        /// let x = AnySlice::from(&[1_u8, 2, 3][..]);
        /// assert_eq!(match_dtype!(x, AnySlice(typed) => typed.len()), 3);
        /// ```
        #[doc(hidden)]
        #[macro_export]
        macro_rules! __match_dtype {
            ($any:expr, $kind:ident($typed:pat) => $body:expr) => {
                match $any { $($kind::$variant($typed) => $body,)* }
            };
        }
        #[doc(inline)]
        pub use __match_dtype as match_dtype;
    };
}

dtypes!(Bool bool, I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64, F32 f32, F64 f64);

/// A type that has a [`DType`]. The erased containers are made from it with `From`.
pub trait Element:
    Copy + Default + PartialOrd + fmt::Debug + Send + Sync + sealed::Sealed + 'static
{
    /// This type, as a value.
    const DTYPE: DType;

    /// The slice inside `any`, if it is of this type.
    fn slice(any: AnySlice<'_>) -> Option<&[Self]>;
    /// The mutable slice inside `any`, if it is of this type.
    fn slice_mut(any: AnySliceMut<'_>) -> Option<&mut [Self]>;

    #[doc(hidden)]
    fn any_scalar(self) -> AnyScalar;
    #[doc(hidden)]
    fn any_slice(typed: &[Self]) -> AnySlice<'_>;
    #[doc(hidden)]
    fn any_slice_mut(typed: &mut [Self]) -> AnySliceMut<'_>;
    #[doc(hidden)]
    fn any_vec(typed: Vec<Self>) -> AnyVec;
    #[doc(hidden)]
    #[cfg(feature = "ndarray")]
    fn any_view<D: Dimension>(typed: ArrayView<'_, Self, D>) -> AnyView<'_, D>;
    #[doc(hidden)]
    #[cfg(feature = "ndarray")]
    fn any_view_mut<D: Dimension>(typed: ArrayViewMut<'_, Self, D>) -> AnyViewMut<'_, D>;
    #[doc(hidden)]
    #[cfg(feature = "ndarray")]
    fn any_array<D: Dimension>(typed: Array<Self, D>) -> AnyArray<D>;
}

macro_rules! erase_with {
    ($($method:ident [$($generics:tt)*] $typed:ty => $any:ty;)*) => {$(
        impl<$($generics)*> From<$typed> for $any {
            #[inline]
            fn from(typed: $typed) -> Self {
                T::$method(typed)
            }
        }
    )*};
}

erase_with! {
    any_scalar [T: Element] T => AnyScalar;
    any_slice ['a, T: Element] &'a [T] => AnySlice<'a>;
    any_slice ['a, T: Element] &'a Vec<T> => AnySlice<'a>;
    any_slice ['a, T: Element, const N: usize] &'a [T; N] => AnySlice<'a>;
    any_slice_mut ['a, T: Element] &'a mut [T] => AnySliceMut<'a>;
    any_slice_mut ['a, T: Element] &'a mut Vec<T> => AnySliceMut<'a>;
    any_slice_mut ['a, T: Element, const N: usize] &'a mut [T; N] => AnySliceMut<'a>;
    any_vec [T: Element] Vec<T> => AnyVec;
}

#[cfg(feature = "ndarray")]
erase_with! {
    any_view ['a, T: Element, D: Dimension] ArrayView<'a, T, D> => AnyView<'a, D>;
    any_view_mut ['a, T: Element, D: Dimension] ArrayViewMut<'a, T, D> => AnyViewMut<'a, D>;
    any_array [T: Element, D: Dimension] Array<T, D> => AnyArray<D>;
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
