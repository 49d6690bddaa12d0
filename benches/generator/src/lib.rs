//! The calling convention that `run.py` shares with the peers in C and ISPC: a number of elements,
//! and the addresses of the arrays.

/// The arrays of one call.
#[repr(transparent)]
#[derive(Clone, Copy, Debug)]
pub struct Arrays(*const *mut u8);

impl Arrays {
    /// The array of this number, with `len` elements.
    pub fn get<'a, T>(self, number: usize, len: usize) -> &'a mut [T] {
        // SAFETY: only `run.py` can make an `Arrays`. It passes distinct arrays of these types and
        // lengths, and each entry point takes each array once.
        unsafe { std::slice::from_raw_parts_mut((*self.0.add(number)).cast(), len) }
    }
}
