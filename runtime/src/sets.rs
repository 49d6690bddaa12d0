//! Ready type sets. They are outside the prelude, so that they clash with nobody's.

crate::types! {
    /// `f32` and `f64`.
    pub Floats = [f32, f64];
    /// The signed and unsigned integers of 8 to 64 bits.
    pub Ints = [i8, i16, i32, i64, u8, u16, u32, u64];
    /// [`Ints`] and [`Floats`].
    pub Numbers = [i8, i16, i32, i64, u8, u16, u32, u64, f32, f64];
    /// `bool` and [`Numbers`]: every type that has a [`DType`](crate::DType).
    pub Elements = [bool, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64];
}
