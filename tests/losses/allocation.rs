//! A call allocates nothing.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use ndarray::Array2;
use punchcut::prelude::*;

use crate::{all_losses, samples};

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: both methods pass straight to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises are the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn calls_allocate_nothing() {
    punchcut::simd::Isa::current();
    for (loss, rows) in all_losses().iter().flat_map(|loss| [(loss, 10), (loss, 100_000)]) {
        let (y, raw, weights) = samples(loss, rows, 7);
        let (mut value, mut gradient, mut narrow) =
            (vec![0.0; rows], Array2::<f64>::zeros(raw.dim()), Array2::<f32>::zeros(raw.dim()));
        let (batch, before) = (Batch::new(&y, &raw).weighted(&weights), ALLOCATIONS.get());
        punchcut::threads::with_count(Some(1), || {
            loss.value_gradient(batch, &mut value, &mut gradient).unwrap();
            loss.gradient_hessian(batch, &mut gradient, &mut narrow).unwrap();
            loss.sum(batch).unwrap();
        });
        assert_eq!(ALLOCATIONS.get(), before, "{loss:?}");
    }
}
