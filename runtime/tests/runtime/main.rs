//! The runtime's own parts; the macros are tested from outside, in `tests/downstream`.

mod math;
mod prange;

use punchcut::Unchecked;

#[test]
#[cfg(any(debug_assertions, feature = "boundscheck"))]
#[should_panic = "index out of bounds"]
fn unchecked_indexing_is_checked_on_request() {
    // SAFETY: none; in this build the index is checked.
    unsafe { [1, 2].at(std::hint::black_box(2)) };
}

#[test]
fn unchecked_indexing_reads_and_writes() {
    let (mut values, mut matrix) = (vec![1, 2, 3], punchcut::ndarray::array![[1, 2], [3, 4]]);
    // SAFETY: every index is in bounds.
    unsafe {
        *values.at_mut(0) = *matrix.at([1, 0]);
        *matrix.at_mut((0, 1)) = values.at(1..).iter().sum();
    }
    assert_eq!((values[0], matrix[(0, 1)]), (3, 5));
}
