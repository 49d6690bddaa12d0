//! Where an array's elements lie, with their type as a value.
//!
//! A pointer and strides take the place of an enum of typed views. They are covariant, and small
//! enough to vanish when inlined, which a call on ten samples needs.

use super::Shape;
use crate::simd::Float;
use crate::{DType, Element, fused};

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
        assert_eq!(buffer.len(), self.shape.len());
        read(self.dtype, self, buffer).expect("every dtype has a copy");
    }

    /// Converts `buffer`, in row-major order, into the elements.
    ///
    /// # Safety
    /// The owner's borrow is exclusive.
    pub(super) unsafe fn write<T: Float>(&self, buffer: &[T]) {
        assert_eq!(buffer.len(), self.shape.len());
        // SAFETY: passed on from the caller.
        unsafe { write(self.dtype, self, buffer) }.expect("an output holds floats");
    }

    /// Calls `visit` with each element's address and its index in row-major order.
    #[inline(always)]
    fn for_each<E: Element>(&self, mut visit: impl FnMut(*mut E, usize)) {
        let (first, Shape { rows, columns }) = (self.pointer.cast::<E>(), self.shape);
        if self.as_slice::<E>().is_some() {
            return (0..rows * columns).for_each(|index| visit(first.wrapping_add(index), index));
        }
        for column in 0..columns {
            let top = first.wrapping_offset(column as isize * self.strides[1]);
            (0..rows).for_each(|row| {
                visit(top.wrapping_offset(row as isize * self.strides[0]), row * columns + column)
            });
        }
    }
}

#[fused(E in crate::sets::Elements, dispatch)]
fn read<T: Float>(layout: &Layout, buffer: &mut [T]) {
    layout.for_each(|element: *mut E, index| {
        // SAFETY: the element is borrowed and of this dtype, and `buffer` has one slot for each.
        unsafe {
            // NumPy's `bool` can be any byte.
            let value =
                if E == bool { f64::from(*element.cast::<u8>() != 0) } else { *element as f64 };
            *buffer.get_unchecked_mut(index) = T::from_f64(value);
        }
    });
}

/// # Safety
/// As [`Layout::write`], and `buffer` has one value for each element.
#[fused(E in [f32, f64], dispatch)]
unsafe fn write<T: Float>(layout: &Layout, buffer: &[T]) {
    // SAFETY: the element is exclusively borrowed and of this dtype, and `index` is inside `buffer`.
    layout.for_each(|element: *mut E, index| unsafe {
        *element = E::from_f64((*buffer.get_unchecked(index)).into())
    });
}
