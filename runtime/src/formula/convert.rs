//! Copies a run of elements to another, of any stride and dtype.

use crate::sets::Elements;
use crate::{DType, fused};

/// Elements at equal distances.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Run {
    pub(crate) start: *mut u8,
    pub(crate) dtype: DType,
    /// In elements.
    pub(crate) stride: isize,
}

impl Run {
    pub(crate) fn contiguous(start: *mut u8, dtype: DType) -> Self {
        Self { start, dtype, stride: 1 }
    }

    /// The run from its element `at` on.
    pub(crate) fn skip(self, at: usize) -> Self {
        let bytes =
            (at as isize).wrapping_mul(self.stride).wrapping_mul(self.dtype.size() as isize);
        Self { start: self.start.wrapping_offset(bytes), ..self }
    }

    /// Sets the first `len` elements of `to`, with `as`.
    ///
    /// # Safety
    /// `len` elements of `self` can be read and of `to` written, and they do not overlap.
    pub(crate) unsafe fn copy_to(self, to: Self, len: usize) {
        // SAFETY: passed on from the caller.
        if unsafe {
            from_any(self.dtype, to.dtype, self, to, len)
                .or_else(|_| to_any(self.dtype, to.dtype, self, to, len))
        }
        .is_ok()
        {
            return;
        }
        // Every integer's bits pass through an `i64`, so the other pairs need no copies of their own.
        let mut buffer = [0_i64; 64];
        let between = Self::contiguous(buffer.as_mut_ptr().cast(), DType::I64);
        for done in (0..len).step_by(buffer.len()) {
            let len = (len - done).min(64);
            // SAFETY: passed on from the caller, and the buffer holds `len`.
            unsafe {
                self.skip(done).copy_to(between, len);
                between.copy_to(to.skip(done), len);
            }
        }
    }
}

/// # Safety
/// As [`Run::copy_to`], and the runs are of `A` and `B`.
#[inline(always)]
unsafe fn each<A: Copy, B>(from: Run, to: Run, len: usize, cast: impl Fn(A) -> B) {
    let (source, target) = (from.start.cast::<A>(), to.start.cast::<B>());
    let copy = |source_stride: isize, target_stride: isize| {
        for at in 0..len as isize {
            // SAFETY: passed on from the caller.
            unsafe {
                *target.offset(at * target_stride) = cast(*source.offset(at * source_stride))
            };
        }
    };
    match (from.stride, to.stride) {
        (1, 1) => copy(1, 1),
        (0, 1) => copy(0, 1),
        (source_stride, target_stride) => copy(source_stride, target_stride),
    }
}

/// # Safety
/// As [`each`].
#[fused(A in Elements, B in [f32, f64, i64], dispatch)]
unsafe fn from_any(from: Run, to: Run, len: usize) {
    // SAFETY: passed on from the caller. NumPy's `bool` can be any byte.
    unsafe {
        if A == bool {
            each(from, to, len, |byte: u8| u8::from(byte != 0) as B);
        } else {
            each(from, to, len, |value: A| value as B);
        }
    }
}

/// # Safety
/// As [`each`].
#[fused(A in [i64], B in [bool, i8, i16, i32, u8, u16, u32, u64], dispatch)]
unsafe fn to_any(from: Run, to: Run, len: usize) {
    // SAFETY: passed on from the caller.
    unsafe { each(from, to, len, |value: A| if B == bool { value != 0 } else { value as B }) };
}
