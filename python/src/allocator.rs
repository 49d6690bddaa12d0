//! Asks for huge pages for large arrays, as NumPy does for its own. With small ones, first touching
//! a buffer takes longer than most kernels' pass over it.

use std::alloc::{GlobalAlloc, Layout, System};

/// NumPy's threshold.
const LARGE: usize = 4 << 20;
const HUGE_PAGE: usize = 2 << 20;

struct HugePages;

#[global_allocator]
static ALLOCATOR: HugePages = HugePages;

#[inline]
fn advised(pointer: *mut u8, size: usize) -> *mut u8 {
    if size >= LARGE && !pointer.is_null() {
        let skipped = pointer.addr().next_multiple_of(HUGE_PAGE) - pointer.addr();
        let whole = (size - skipped) / HUGE_PAGE * HUGE_PAGE;
        // SAFETY: these pages lie inside the allocation, and the advice changes none of their bytes.
        unsafe { libc::madvise(pointer.add(skipped).cast(), whole, libc::MADV_HUGEPAGE) };
    }
    pointer
}

// SAFETY: the system's allocator does all the allocating.
unsafe impl GlobalAlloc for HugePages {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are the same.
        advised(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are the same.
        advised(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's promises are the same.
        unsafe { System.realloc(pointer, layout, size) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promises are the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}
