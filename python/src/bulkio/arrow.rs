//! Lends NumPy's memory through the Arrow C data interface, so that no Arrow library is needed.

use std::ffi::{CString, c_char, c_int, c_void};
use std::ptr;

use punchcut::python::Array;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

/// `punchcut.bulkio._arrow.Node`, which sees to it that the buffers suit the format and length.
#[derive(FromPyObject)]
pub(super) struct Node<'py> {
    name: String,
    format: String,
    length: i64,
    null_count: i64,
    /// Contiguous arrays of bytes.
    buffers: Vec<Option<Bound<'py, PyAny>>>,
    children: Vec<Node<'py>>,
}

#[repr(C)]
struct ArrowSchema {
    format: *const c_char,
    name: *const c_char,
    metadata: *const c_char,
    flags: i64,
    n_children: i64,
    children: *mut *mut ArrowSchema,
    dictionary: *mut ArrowSchema,
    release: Option<unsafe extern "C" fn(*mut ArrowSchema)>,
    private_data: *mut SchemaData,
}

struct SchemaData {
    format: CString,
    name: CString,
    children: Children<ArrowSchema>,
}

#[repr(C)]
struct ArrowArray {
    length: i64,
    null_count: i64,
    offset: i64,
    n_buffers: i64,
    n_children: i64,
    buffers: *mut *const c_void,
    children: *mut *mut ArrowArray,
    dictionary: *mut ArrowArray,
    release: Option<unsafe extern "C" fn(*mut ArrowArray)>,
    private_data: *mut ArrayData,
}

struct ArrayData {
    buffers: Vec<*const c_void>,
    children: Children<ArrowArray>,
    _owners: Vec<Py<PyAny>>,
}

/// Boxed structs, as the pointers that the interface lists.
struct Children<T>(Vec<*mut T>);

impl<T> Children<T> {
    fn new(children: impl Iterator<Item = PyResult<T>>) -> PyResult<Self> {
        let children = children.collect::<PyResult<Vec<_>>>()?;
        Ok(Self(children.into_iter().map(|child| Box::into_raw(child.into())).collect()))
    }
}

impl<T> Drop for Children<T> {
    fn drop(&mut self) {
        // SAFETY: each came from `Box::into_raw`, and a consumer never frees a child's own memory.
        self.0.iter().for_each(|&child| drop(unsafe { Box::from_raw(child) }));
    }
}

// A consumer that moves a struct elsewhere clears its `release`, and so it is not released here.
impl Drop for ArrowSchema {
    fn drop(&mut self) {
        // SAFETY: `release` is still set, so this struct owns its data.
        self.release.into_iter().for_each(|release| unsafe { release(self) });
    }
}

impl Drop for ArrowArray {
    fn drop(&mut self) {
        // SAFETY: `release` is still set, so this struct owns its data.
        self.release.into_iter().for_each(|release| unsafe { release(self) });
    }
}

// SAFETY: it owns all that it points to, and the interface lets any thread release it.
unsafe impl Send for ArrowSchema {}
// SAFETY: the same; `Py` may be dropped on any thread.
unsafe impl Send for ArrowArray {}

unsafe extern "C" fn release_schema(schema: *mut ArrowSchema) {
    // SAFETY: the interface calls this once, on a struct from `ArrowSchema::new` or a copy of it.
    unsafe {
        (*schema).release = None;
        drop(Box::from_raw((*schema).private_data));
    }
}

unsafe extern "C" fn release_array(array: *mut ArrowArray) {
    extern "C" fn drop_owners(_: *mut c_void) -> c_int {
        // Attaching makes PyO3 drop the references that were let go while it was not attached.
        Python::try_attach(|_| ());
        0
    }
    // SAFETY: the interface calls this once, on a struct from `ArrowArray::new` or a copy of it.
    // Any thread may add a pending call. Waiting for the GIL here could deadlock the consumer.
    unsafe {
        (*array).release = None;
        drop(Box::from_raw((*array).private_data));
        if ffi::Py_IsInitialized() != 0 {
            ffi::Py_AddPendingCall(Some(drop_owners), ptr::null_mut());
        }
    }
}

impl ArrowSchema {
    fn new(node: &Node<'_>) -> PyResult<Self> {
        const NULLABLE: i64 = 2;
        let data = Box::leak(Box::new(SchemaData {
            format: CString::new(&*node.format)?,
            name: CString::new(&*node.name)?,
            children: Children::new(node.children.iter().map(Self::new))?,
        }));
        Ok(Self {
            format: data.format.as_ptr(),
            name: data.name.as_ptr(),
            metadata: ptr::null(),
            flags: NULLABLE,
            n_children: node.children.len() as i64,
            children: data.children.0.as_mut_ptr(),
            dictionary: ptr::null_mut(),
            release: Some(release_schema),
            private_data: data,
        })
    }
}

impl ArrowArray {
    fn new(node: &Node<'_>) -> PyResult<Self> {
        let address = |buffer: &Option<Bound<'_, PyAny>>| match buffer {
            Some(buffer) => Ok(Array::new("buffer", buffer)?.get::<&[u8]>()?.as_ptr().cast()),
            None => Ok(ptr::null()),
        };
        let data = Box::leak(Box::new(ArrayData {
            buffers: node.buffers.iter().map(address).collect::<PyResult<_>>()?,
            children: Children::new(node.children.iter().map(Self::new))?,
            _owners: node.buffers.iter().flatten().map(|buffer| buffer.clone().unbind()).collect(),
        }));
        Ok(Self {
            length: node.length,
            null_count: node.null_count,
            offset: 0,
            n_buffers: node.buffers.len() as i64,
            n_children: node.children.len() as i64,
            buffers: data.buffers.as_mut_ptr(),
            children: data.children.0.as_mut_ptr(),
            dictionary: ptr::null_mut(),
            release: Some(release_array),
            private_data: data,
        })
    }
}

/// What `__arrow_c_array__` returns.
#[pyfunction]
pub(super) fn arrow_capsules<'py>(
    py: Python<'py>,
    node: Node<'py>,
) -> PyResult<(Bound<'py, PyCapsule>, Bound<'py, PyCapsule>)> {
    Ok((
        PyCapsule::new_with_value(py, ArrowSchema::new(&node)?, c"arrow_schema")?,
        PyCapsule::new_with_value(py, ArrowArray::new(&node)?, c"arrow_array")?,
    ))
}
