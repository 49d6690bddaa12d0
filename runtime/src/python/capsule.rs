//! How a loss travels between extension modules, which may come from different compilers.
//!
//! `loss.__punchcut_loss__()` returns a capsule that holds a [`Table`] of C functions. They run
//! one block on the calling thread, so the model's own pool does the parallel work.

use std::ffi::{CStr, c_void};
use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::{fmt, ptr, slice};

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use super::loss_class::PyLoss;
use super::type_error;
use crate::loss::{Block, BlockFloat, Constant, Info, Labels, Link, Loss, Outputs, Row};

const CAPSULE_NAME: &CStr = c"punchcut.loss";
/// The version of a [`Table`] that stands alone, for a loss whose row is [`Row::single`].
const SINGLE: u32 = 1;
/// The version of one that a [`RawRow`] follows. Any change to these types, or to an enum in them,
/// needs a new version.
const WITH_ROW: u32 = 2;

/// Text that lives as long as the extension, which Python never unloads.
#[repr(C)]
#[derive(Clone, Copy)]
struct Text(*const u8, usize);

impl Text {
    fn new(text: &'static str) -> Self {
        Self(text.as_ptr(), text.len())
    }

    fn get(self) -> &'static str {
        // SAFETY: both parts come from a `&'static str`.
        unsafe { str::from_utf8_unchecked(slice::from_raw_parts(self.0, self.1)) }
    }
}

/// A [`Block`]. Each array that it lacks is null.
#[repr(C)]
struct RawBlock<T> {
    rows: usize,
    /// Those of `raw`. The loss's [`Row`] has those of `y`.
    columns: usize,
    y: *const T,
    raw: *const T,
    weights: *const T,
    value: *mut T,
    gradient: *mut T,
    hessian: *mut T,
}

#[repr(C)]
struct Table {
    version: u32,
    name: Text,
    link: Link,
    labels: Labels,
    constant: Constant,
    has_constant_hessian: bool,
    picoseconds: u32,
    /// The first argument of each function: the exporter's `Arc<dyn Loss>`.
    state: *const c_void,
    evaluate_f32: unsafe extern "C" fn(*const c_void, &RawBlock<f32>),
    evaluate_f64: unsafe extern "C" fn(*const c_void, &RawBlock<f64>),
    /// Returns the first bad row, or the number of targets if all are good.
    find_bad_target: unsafe extern "C" fn(*const c_void, *const f64, usize, &mut Text) -> usize,
    /// Returns false past the last parameter.
    parameter: unsafe extern "C" fn(*const c_void, usize, &mut Text, &mut f64) -> bool,
}

/// A [`Row`]. Its links live as long as the extension.
#[repr(C)]
struct RawRow {
    targets: usize,
    links: *const Link,
    predictions: usize,
}

#[repr(C)]
struct TableWithRow(Table, RawRow);

/// What a capsule holds; only the first part is read from outside.
#[repr(C)]
struct Exported(TableWithRow, Arc<Arc<dyn Loss>>);

// SAFETY: the pointers lead to static text and to a loss, which is `Send` and `Sync`.
unsafe impl Send for Exported {}

/// # Safety
/// `state` is a live table's.
unsafe fn exported<'a>(state: *const c_void) -> &'a dyn Loss {
    // SAFETY: `export` made it from this type.
    unsafe { &**state.cast::<Arc<dyn Loss>>() }
}

/// A panic cannot cross to another extension, and would abort the process. It gives `None`.
fn contained<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

/// A loss that panics gives NaN, with which no fit goes on.
unsafe extern "C" fn evaluate<T: BlockFloat>(state: *const c_void, block: &RawBlock<T>) {
    let (rows, len) = (block.rows, block.rows * block.columns);
    // SAFETY: `Foreign::evaluate` made each pointer that is not null from a slice of this length.
    unsafe {
        let output = |pointer: *mut T, len| {
            (!pointer.is_null()).then(|| slice::from_raw_parts_mut(pointer, len))
        };
        let outputs = match (
            output(block.value, rows),
            output(block.gradient, len),
            output(block.hessian, len),
        ) {
            (Some(value), Some(gradient), _) => Outputs::ValueGradient(value, gradient),
            (Some(value), ..) => Outputs::Value(value),
            (_, Some(gradient), Some(hessian)) => Outputs::GradientHessian(gradient, hessian),
            (_, gradient, _) => Outputs::Gradient(gradient.unwrap_or_default()),
        };
        let weights =
            (!block.weights.is_null()).then(|| slice::from_raw_parts(block.weights, rows));
        let (loss, raw) = (exported(state), slice::from_raw_parts(block.raw, len));
        let work = || {
            let y = slice::from_raw_parts(block.y, rows * loss.row().targets);
            T::evaluate(loss, Block { y, raw, weights, outputs });
        };
        if contained(work).is_none() {
            for (pointer, len) in [(block.value, rows), (block.gradient, len), (block.hessian, len)]
            {
                output(pointer, len).unwrap_or_default().fill(T::from_f64(f64::NAN));
            }
        }
    }
}

unsafe extern "C" fn find_bad_target(
    state: *const c_void,
    y: *const f64,
    len: usize,
    rule: &mut Text,
) -> usize {
    // SAFETY: `Foreign` passes its own state, and the parts of a slice.
    let (loss, y) = unsafe { (exported(state), slice::from_raw_parts(y, len)) };
    let (row, broken) = contained(|| loss.find_bad_target(y))
        .unwrap_or(Some((0, "targets on which the loss does not panic")))
        .unwrap_or((len, ""));
    *rule = Text::new(broken);
    row
}

unsafe extern "C" fn parameter(
    state: *const c_void,
    index: usize,
    name: &mut Text,
    value: &mut f64,
) -> bool {
    // SAFETY: `Foreign` passes its own state.
    let loss = unsafe { exported(state) };
    let found = contained(|| loss.parameters().get(index).copied()).flatten();
    found.map(|found| (*name, *value) = (Text::new(found.0), found.1)).is_some()
}

pub(super) fn export(py: Python<'_>, loss: Arc<dyn Loss>) -> PyResult<Bound<'_, PyCapsule>> {
    let (Info { name, link, labels, constant, has_constant_hessian, picoseconds }, loss) =
        (loss.info(), Arc::new(loss));
    let row = loss.row();
    let table = Table {
        version: if row.is_single() { SINGLE } else { WITH_ROW },
        name: Text::new(name),
        link,
        labels,
        constant,
        has_constant_hessian,
        picoseconds,
        state: Arc::as_ptr(&loss).cast(),
        evaluate_f32: evaluate,
        evaluate_f64: evaluate,
        find_bad_target,
        parameter,
    };
    let row =
        RawRow { targets: row.targets, links: row.links.as_ptr(), predictions: row.links.len() };
    PyCapsule::new_with_value(py, Exported(TableWithRow(table, row), loss), CAPSULE_NAME)
}

/// Another extension's loss.
struct Foreign {
    table: &'static Table,
    row: Row,
    /// Keeps `table` alive.
    _capsule: Py<PyCapsule>,
}

// SAFETY: as for `Exported`.
unsafe impl Send for Foreign {}
// SAFETY: as for `Exported`.
unsafe impl Sync for Foreign {}

impl Foreign {
    fn evaluate<T>(
        &self,
        function: unsafe extern "C" fn(*const c_void, &RawBlock<T>),
        Block { y, raw, weights, outputs }: Block<'_, T>,
    ) {
        let (value, gradient, hessian) = outputs.into_parts();
        let rows = y.len() / self.row.targets;
        let columns = match self.table.labels {
            Labels::Classes => raw.len().checked_div(rows).unwrap_or(0),
            _ => self.row.links.len(),
        };
        let checked = |values: Option<*const [T]>, len| {
            assert!(
                values.is_none_or(|values| values.len() == len),
                "the slices of a block have matching lengths"
            );
            values.map_or(ptr::null(), <*const [T]>::cast::<T>)
        };
        let output = |values: Option<&mut [T]>, len| {
            checked(values.map(|values| ptr::from_mut(values).cast_const()), len).cast_mut()
        };
        let block = RawBlock {
            rows,
            columns,
            y: checked(Some(y), rows * self.row.targets),
            raw: checked(Some(raw), rows * columns),
            weights: checked(weights.map(ptr::from_ref), rows),
            value: output(value, rows),
            gradient: output(gradient, rows * columns),
            hessian: output(hessian, rows * columns),
        };
        // SAFETY: the table is alive, and every length has been checked.
        unsafe { function(self.table.state, &block) }
    }
}

impl Loss for Foreign {
    fn info(&self) -> Info {
        let Table { name, link, labels, constant, has_constant_hessian, picoseconds, .. } =
            *self.table;
        Info { name: name.get(), link, labels, constant, has_constant_hessian, picoseconds }
    }

    fn row(&self) -> Row {
        self.row
    }

    fn parameters(&self) -> Vec<(&'static str, f64)> {
        let (mut name, mut value) = (Text::new(""), 0.0);
        let read = |index| {
            // SAFETY: the table is alive.
            let exists =
                unsafe { (self.table.parameter)(self.table.state, index, &mut name, &mut value) };
            exists.then(|| (name.get(), value))
        };
        (0..).map_while(read).collect()
    }

    fn find_bad_target(&self, y: &[f64]) -> Option<(usize, &'static str)> {
        let mut rule = Text::new("");
        // SAFETY: the table is alive.
        let row = unsafe {
            (self.table.find_bad_target)(self.table.state, y.as_ptr(), y.len(), &mut rule)
        };
        (row < y.len()).then(|| (row, rule.get()))
    }

    fn evaluate_f32(&self, block: Block<'_, f32>) {
        self.evaluate(self.table.evaluate_f32, block);
    }

    fn evaluate_f64(&self, block: Block<'_, f64>) {
        self.evaluate(self.table.evaluate_f64, block);
    }
}

impl fmt::Debug for Foreign {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{:?}", self.info().name, self.parameters())
    }
}

/// A loss object from Python, of this extension or of any other. It is a [`Loss`].
#[derive(Clone, Debug)]
pub struct SharedLoss {
    loss: Arc<dyn Loss>,
    is_foreign: bool,
}

impl SharedLoss {
    /// Whether another extension defines it.
    pub fn is_foreign(&self) -> bool {
        self.is_foreign
    }
}

impl Deref for SharedLoss {
    type Target = dyn Loss;

    fn deref(&self) -> &Self::Target {
        &*self.loss
    }
}

impl<'py> FromPyObject<'_, 'py> for SharedLoss {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if let Ok(own) = object.cast::<PyLoss>() {
            return Ok(Self { loss: Arc::clone(&own.get().0), is_foreign: false });
        }
        let Some(method) = object
            .getattr_opt(intern!(object.py(), "__punchcut_loss__"))?
            .filter(|_| !object.is_instance_of::<pyo3::types::PyType>())
        else {
            return Err(type_error(
                "loss",
                object.repr()?,
                "an instance of a loss, such as punchcut.loss.Huber(1.0)",
            ));
        };
        let capsule: Bound<'py, PyCapsule> = method.call0()?.cast_into()?;
        let pointer = capsule.pointer_checked(Some(CAPSULE_NAME))?;
        // SAFETY: a capsule of this name holds a table that starts with its version.
        let version = unsafe { pointer.cast::<u32>().read() };
        if ![SINGLE, WITH_ROW].contains(&version) {
            return Err(type_error(
                "loss",
                format_args!("built for version {version} of the loss table"),
                format_args!("version {SINGLE} or {WITH_ROW}; build both with one punchcut"),
            ));
        }
        // SAFETY: the version fixes the layout, and the reference never outlives `_capsule`.
        let table = unsafe { pointer.cast::<Table>().as_ref() };
        let row = if version == SINGLE {
            Row::single(table.link)
        } else {
            // SAFETY: in this version a row follows the table, and its links are a `&'static [Link]`.
            unsafe {
                let RawRow { targets, links, predictions } =
                    pointer.cast::<TableWithRow>().as_ref().1;
                Row { targets, links: slice::from_raw_parts(links, predictions) }
            }
        };
        let loss = Arc::new(Foreign { table, row, _capsule: capsule.unbind() });
        Ok(Self { loss, is_foreign: true })
    }
}
