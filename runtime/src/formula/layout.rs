//! Where an array's elements lie, with their type as a value.
//!
//! A pointer and strides take the place of an enum of typed views. They are covariant, and small
//! enough to vanish when inlined, which a call on ten samples needs.

use super::{Run, Shape};
use crate::simd::Float;
use crate::{DType, Element};

/// The owner of a `Layout` holds a borrow of every element that `shape` and `strides` reach.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Layout {
    pointer: *mut u8,
    pub(super) dtype: DType,
    pub(super) shape: Shape,
    /// In elements, between rows and between columns.
    strides: [isize; 2],
}

// SAFETY: it stands for a borrow of plain numbers, and its owner carries that borrow's lifetime.
unsafe impl Send for Layout {}
// SAFETY: as above; nothing is written through a shared `Input` or `Output`.
unsafe impl Sync for Layout {}

impl Layout {
    /// Rows that follow one another.
    #[inline(always)]
    pub(super) fn flat<T: Element>(values: *const [T], shape: Shape) -> Self {
        assert!(
            shape.rows.checked_mul(shape.columns) == Some(values.len()),
            "a shape has as many elements as its values"
        );
        Self {
            pointer: values.cast_mut().cast(),
            dtype: T::DTYPE,
            shape,
            strides: [shape.columns as isize, 1],
        }
    }

    /// An array of these axes and strides, if it has one or two.
    #[inline(always)]
    pub(crate) fn strided(
        pointer: *const u8,
        dtype: DType,
        axes: &[usize],
        strides: &[isize],
    ) -> Option<Self> {
        let shape = Shape::of(axes)?;
        // The stride of an axis of length 1 is arbitrary.
        let between_rows = if shape.rows > 1 { strides[0] } else { shape.columns as isize };
        let between_columns = if shape.columns > 1 && shape.rows > 0 { strides[1] } else { 1 };
        Some(Self {
            pointer: pointer.cast_mut(),
            dtype,
            shape,
            strides: [between_rows, between_columns],
        })
    }

    /// The elements as one slice, if they are `T`s in row-major order.
    #[inline(always)]
    pub(super) fn as_slice<T: Element>(&self) -> Option<*mut [T]> {
        let is_flat = self.dtype == T::DTYPE && self.strides == [self.shape.columns as isize, 1];
        is_flat.then(|| std::ptr::slice_from_raw_parts_mut(self.pointer.cast(), self.shape.len()))
    }

    /// The rows before `row`, and the others.
    pub(super) fn split_at(self, row: usize) -> [Self; 2] {
        let [front, back] = self.shape.split_at(row);
        let bytes = front.rows as isize * self.strides[0] * self.dtype.size() as isize;
        [
            Self { shape: front, ..self },
            Self { pointer: self.pointer.wrapping_offset(bytes), shape: back, ..self },
        ]
    }

    /// Converts the elements into `buffer`, in row-major order.
    pub(super) fn read<T: Float>(&self, buffer: &mut [T]) {
        // SAFETY: the elements are borrowed, and so is the buffer.
        self.for_each_run(buffer, |own, flat, len| unsafe { own.copy_to(flat, len) });
    }

    /// Converts `buffer`, in row-major order, into the elements.
    ///
    /// # Safety
    /// The owner's borrow is exclusive.
    pub(super) unsafe fn write<T: Float>(&self, buffer: &[T]) {
        // SAFETY: passed on from the caller.
        self.for_each_run(buffer, |own, flat, len| unsafe { flat.copy_to(own, len) });
    }

    /// Calls `visit` with runs that cover the elements, each with its like in `buffer`.
    #[inline(always)]
    fn for_each_run<T: Float>(&self, buffer: *const [T], visit: impl Fn(Run, Run, usize)) {
        let Shape { rows, columns } = self.shape;
        assert_eq!(buffer.len(), self.shape.len());
        let own = Run { start: self.pointer, dtype: self.dtype, stride: self.strides[1] };
        let flat = Run::contiguous(buffer.cast_mut().cast(), T::DTYPE);
        if self.strides == [columns as isize, 1] {
            return visit(own, flat, rows * columns);
        }
        for column in 0..columns {
            let own = Run { stride: self.strides[0], ..own.skip(column) };
            visit(own, Run { stride: columns as isize, ..flat.skip(column) }, rows);
        }
    }
}
