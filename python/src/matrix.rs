//! `X` as the kernels' `Matrix`, without a copy.

use ndarray::ArrayView2;
use punchcut::prelude::*;
use punchcut::python::Array;
use punchcut::sets::Floats;
pub(crate) use punchcut_kernels::model::AnyMatrix;
use punchcut_kernels::model::{Matrix, Missing};
use pyo3::prelude::*;
use sprs::CompressedStorage;

use crate::fit::raise;

/// A 2-D array, or a SciPy CSR or CSC matrix. Anything but float32 is read as float64.
pub(crate) struct Samples<'py> {
    values: Array<'py>,
    sparse: Option<Structure<'py>>,
}

struct Structure<'py> {
    storage: CompressedStorage,
    shape: (usize, usize),
    indptr: Array<'py>,
    indices: Array<'py>,
}

impl<'py> FromPyObject<'_, 'py> for Samples<'py> {
    type Error = PyErr;

    fn extract(x: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let floats = |values: Array<'py>| {
            if values.dtype() == DType::F32 { Ok(values) } else { values.cast(DType::F64) }
        };
        if !x.hasattr("indptr")? {
            return Ok(Self { values: floats(Array::new("X", &x)?)?, sparse: None });
        }
        // SciPy allows unsorted and repeated indices. The caller's matrix is left as it is.
        let mut x = x.to_owned();
        if !x.getattr("has_canonical_format")?.is_truthy()? {
            x = x.call_method0("copy")?;
            x.call_method0("sum_duplicates")?;
        }
        let part = |name| Array::new("X", &x.getattr(name)?)?.contiguous();
        let storage = match x.getattr("format")?.extract::<String>()?.as_str() {
            "csr" => CompressedStorage::CSR,
            "csc" => CompressedStorage::CSC,
            other => {
                return Err(punchcut::Error::argument(
                    "X",
                    format_args!("in {other} format"),
                    "csr or csc",
                )
                .into());
            }
        };
        let (indptr, indices) = (part("indptr")?, part("indices")?);
        let index = if [indptr.dtype(), indices.dtype()] == [DType::I32; 2] {
            DType::I32
        } else {
            DType::I64
        };
        let sparse = Structure {
            storage,
            shape: x.getattr("shape")?.extract()?,
            indptr: indptr.cast(index)?,
            indices: indices.cast(index)?,
        };
        Ok(Self { values: floats(part("data")?)?, sparse: Some(sparse) })
    }
}

impl Samples<'_> {
    pub(crate) fn matrix(&self) -> PyResult<AnyMatrix<'_>> {
        Ok(if self.values.dtype() == DType::F32 {
            self.matrix_f32()?.into()
        } else {
            self.matrix_f64()?.into()
        })
    }

    #[fused(F in Floats)]
    fn matrix(&self) -> PyResult<Matrix<'_, F>> {
        let Some(Structure { storage, shape, indptr, indices }) = &self.sparse else {
            return Ok(self.values.get::<ArrayView2<'_, F>>()?.into());
        };
        let matrix = match indices.dtype() {
            DType::I32 => Matrix::sparse::<i32>(
                *storage,
                *shape,
                indptr.get()?,
                indices.get()?,
                self.values.get()?,
            ),
            _ => Matrix::sparse::<i64>(
                *storage,
                *shape,
                indptr.get()?,
                indices.get()?,
                self.values.get()?,
            ),
        };
        matrix.map_err(raise)
    }
}

/// The rows of `x`, and the values that it stores.
pub(crate) fn extent(x: AnyMatrix<'_>) -> (f64, f64) {
    match x {
        AnyMatrix::F32(x) => (x.rows() as f64, x.stored() as f64),
        AnyMatrix::F64(x) => (x.rows() as f64, x.stored() as f64),
    }
}

#[fused(M in AnyMatrix, dispatch)]
fn check_finite(x: M, missing: Missing) -> Result<(), punchcut_kernels::Error> {
    x.check_for_prediction(x.columns(), missing)
}

/// Raises a ValueError that says where `X` is infinite, or NaN unless `allow_nan`.
#[pyfunction]
#[pyo3(signature = (x, /, *, allow_nan=false))]
fn assert_all_finite(py: Python<'_>, x: Samples<'_>, allow_nan: bool) -> PyResult<()> {
    let matrix = x.matrix()?;
    py.detach(|| check_finite(matrix, if allow_nan { Missing::Allowed } else { Missing::Refused }))
        .map_err(raise)
}

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(assert_all_finite, module)?)
}
