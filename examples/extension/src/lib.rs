//! A Python extension with kernels and a loss of its own, and no binding written by hand.

#![forbid(unsafe_code)]

use std::sync::Arc;

use punchcut::Record;
use punchcut::ndarray::{ArrayView2, ArrayViewMutD};
use punchcut::prelude::*;
use punchcut::sets::{Floats, Numbers};
use pyo3::prelude::*;

/// The sum of each row.
#[fused(N in Numbers, python)]
fn row_sums(x: ArrayView2<'_, N>) -> Vec<f64> {
    x.rows().into_iter().map(|row| row.iter().map(|&value| value as f64).sum()).collect()
}

/// Multiplies `x` by `factor`, in place.
#[fused(F in Floats, python)]
fn scale(mut x: ArrayViewMutD<'_, F>, factor: F) {
    x *= factor;
}

/// Writes the running sum of `x` to `out`.
#[fused(F in Floats, python)]
fn running_sum(x: &[F], out: &mut [F]) -> Result<(), punchcut::Error> {
    if out.len() != x.len() {
        return Err(punchcut::Error::argument("out", format!("of length {}", out.len()), x.len()));
    }
    let mut sum = 0.0;
    for (out, &x) in out.iter_mut().zip(x) {
        sum += x as f64;
        *out = sum as F;
    }
    Ok(())
}

/// The numbers from 0 up to `count`, as `dtype`.
#[fused(N in Numbers, python)]
fn arange(count: usize) -> Vec<N> {
    (0..count).map(|number| number as N).collect()
}

/// The elements of `x` at `indices`. One that is out of range is an `IndexError`.
#[fused(N in Numbers, python)]
fn take(x: &[N], indices: &[i64]) -> Vec<N> {
    indices.iter().map(|&index| x[index as usize]).collect()
}

/// Flips each of `flags` where `mask` is true, and returns how many those are.
#[fused(B in [bool], python)]
fn flip(mask: &[B], flags: &mut [B]) -> usize {
    flags.iter_mut().zip(mask).for_each(|(flag, &is_chosen)| *flag ^= is_chosen);
    mask.iter().map(|&is_chosen| usize::from(is_chosen)).sum()
}

/// Like the squared error up to `delta`, and like the absolute error beyond.
#[loss(requires(delta > 0.0))]
fn pseudo_huber(y: f64, raw: f64, delta: f64) -> f64 {
    let d = raw - y;
    let root = (1.0 + (d / delta).powi(2)).sqrt();
    hessian!(root.powi(-3));
    d * d / (root + 1.0)
}

#[derive(Clone, Copy, Record)]
#[repr(C, packed)]
struct Corner {
    index: u8,
    position: [f32; 2],
}

/// The corners of the unit square, as a structured array.
#[pyfunction]
fn corners(py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
    let corners =
        [0, 1, 2, 3].map(|index| Corner { index, position: [index % 2, index / 2].map(f32::from) });
    punchcut::python::records(py, Arc::new(corners), |corners| corners)
}

#[pymodule]
fn my_kernels(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.export::<row_sums>()?.export::<scale>()?.export::<running_sum>()?.export::<arange>()?;
    module.export::<take>()?.export::<flip>()?.export::<PseudoHuber>()?;
    module.add_function(wrap_pyfunction!(corners, module)?)
}
