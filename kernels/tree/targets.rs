//! What a tree is fitted to: classes or numbers, for one output or several.

use std::borrow::Cow;
use std::fmt::Debug;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};
use serde::{Deserialize, Serialize};

use crate::model::link::likeliest;
use crate::model::{ClassWeight, Error, Missing, assert_all_finite, check_weights, ensure};

/// A larger class index is taken for a mistake: each node stores a share for every class.
const MAX_CLASSES: u32 = 1 << 20;

/// Borrowed targets: a value for each sample, or a row with one for each output. Made with `From`.
#[derive(Clone, Copy, Debug)]
pub struct Targets<'a, T>(ArrayView2<'a, T>);

impl<'a, T> From<ArrayView2<'a, T>> for Targets<'a, T> {
    fn from(y: ArrayView2<'a, T>) -> Self {
        Self(y)
    }
}

impl<'a, T> From<&'a Array2<T>> for Targets<'a, T> {
    fn from(y: &'a Array2<T>) -> Self {
        Self(y.view())
    }
}

#[punchcut::fused(Y in [
    ArrayView1<'a, T> { name = "view" }, &'a Array1<T> { name = "array" },
    &'a [T] { name = "slice" }, &'a Vec<T> { name = "vec" },
])]
impl<'a, T> From<Y> for Targets<'a, T> {
    fn from(y: Y) -> Self {
        Self(ArrayView1::from(y).insert_axis(Axis(1)))
    }
}

impl<'a, T, const N: usize> From<&'a [T; N]> for Targets<'a, T> {
    fn from(y: &'a [T; N]) -> Self {
        y.as_slice().into()
    }
}

/// [`Classification`] or [`Regression`].
pub trait Task: Copy + Debug + PartialEq + Send + Sync + 'static {
    /// The type of a target.
    type Target: Copy + Sync;

    #[doc(hidden)]
    const IS_CLASSIFICATION: bool;

    #[doc(hidden)]
    fn read(y: ArrayView2<'_, Self::Target>) -> Result<Responses, Error>;
}

/// The task of a classifier. Its targets are class indices, from 0 up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Classification {}

/// The task of a regressor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Regression {}

impl Task for Classification {
    type Target = u32;
    const IS_CLASSIFICATION: bool = true;

    fn read(y: ArrayView2<'_, u32>) -> Result<Responses, Error> {
        let mut classes = Vec::new();
        for output in y.columns() {
            let last = output.fold(0, |last, &class| class.max(last));
            let expected = format_args!("class indices below {MAX_CLASSES}");
            ensure(last < MAX_CLASSES, "y", format_args!("up to {last}"), expected)?;
            classes.push(last + 1);
        }
        let layout = Layout { outputs: y.ncols(), classes };
        Ok(Responses { layout, labels: y.iter().copied().collect(), values: Vec::new() })
    }
}

impl Task for Regression {
    type Target = f64;
    const IS_CLASSIFICATION: bool = false;

    fn read(y: ArrayView2<'_, f64>) -> Result<Responses, Error> {
        match y.ncols() {
            1 => assert_all_finite("y", y.column(0), Missing::Refused)?,
            _ => assert_all_finite("y", y, Missing::Refused)?,
        }
        Ok(Responses::numbers(y.iter().copied().collect(), y.ncols()))
    }
}

/// What the values of a node stand for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Layout {
    pub(crate) outputs: usize,
    /// The number of classes of each output; empty in a regression.
    pub(crate) classes: Vec<u32>,
}

impl Layout {
    pub(crate) fn width(&self) -> usize {
        match self.classes.as_slice() {
            [] => self.outputs,
            classes => classes.iter().map(|&count| count as usize).sum(),
        }
    }

    /// Where the classes of each output are among a node's values.
    pub(crate) fn ranges(&self) -> impl Iterator<Item = std::ops::Range<usize>> {
        self.classes.iter().scan(0, |end, &count| {
            *end += count as usize;
            Some(*end - count as usize..*end)
        })
    }

    pub(crate) fn validate<T: Task>(&self) -> Result<(), String> {
        let listed = if T::IS_CLASSIFICATION { self.outputs } else { 0 };
        let is_valid =
            self.outputs > 0 && self.classes.len() == listed && !self.classes.contains(&0);
        if is_valid { Ok(()) } else { Err("its outputs and classes do not match".to_owned()) }
    }

    /// The likeliest class of each output, for each row of shares.
    pub(crate) fn decide(&self, shares: &Array2<f64>) -> Array2<u32> {
        let mut classes = Array2::zeros((shares.nrows(), self.outputs));
        for (mut chosen, range) in classes.columns_mut().into_iter().zip(self.ranges()) {
            for (chosen, row) in chosen.iter_mut().zip(shares.slice(s![.., range]).rows()) {
                *chosen = likeliest(row);
            }
        }
        classes
    }
}

/// The only column of `predictions`.
pub(crate) fn single_output<T: Clone>(predictions: Array2<T>) -> Result<Array1<T>, Error> {
    let received = format_args!("fitted to {} outputs", predictions.ncols());
    ensure(predictions.ncols() == 1, "model", received, "one; call `predict_outputs`")?;
    Ok(predictions.remove_axis(Axis(1)))
}

/// Checked targets, row after row. Only one of `labels` and `values` is filled.
#[derive(Clone, Debug)]
pub struct Responses {
    pub(crate) layout: Layout,
    pub(crate) labels: Vec<u32>,
    pub(crate) values: Vec<f64>,
}

impl Responses {
    pub(crate) fn new<T: Task>(y: Targets<'_, T::Target>, rows: usize) -> Result<Self, Error> {
        ensure(
            y.0.nrows() == rows && y.0.ncols() > 0,
            "y",
            format_args!("of shape {:?}", y.0.dim()),
            format_args!("{rows} rows, as in x, and at least one output"),
        )?;
        T::read(y.0)
    }

    pub(crate) fn numbers(values: Vec<f64>, outputs: usize) -> Self {
        Self { layout: Layout { outputs, classes: Vec::new() }, labels: Vec::new(), values }
    }

    pub(crate) fn rows(&self) -> usize {
        (self.labels.len() + self.values.len()) / self.layout.outputs
    }

    /// The checked sample weights, times the weight of the row's class in each output.
    pub(crate) fn weigh<'a>(
        &self,
        sample_weight: Option<&'a [f64]>,
        class_weight: &ClassWeight,
    ) -> Result<Option<Cow<'a, [f64]>>, Error> {
        check_weights(sample_weight, self.rows())?;
        let mut weights = sample_weight.map(Cow::Borrowed);
        if *class_weight != ClassWeight::Uniform {
            for (output, &classes) in self.layout.classes.iter().enumerate() {
                let y: Vec<u32> =
                    self.labels[output..].iter().step_by(self.layout.outputs).copied().collect();
                weights =
                    class_weight.apply(&y, classes as usize, weights.as_deref())?.map(Cow::Owned);
            }
        }
        let total: f64 = weights.iter().flat_map(|weights| weights.iter()).sum();
        ensure(total.is_finite(), "sample_weight", "infinite in sum", "a finite sum")?;
        Ok(weights)
    }
}

/// The rows of positive weight, ascending.
pub(crate) fn present_rows(rows: usize, weights: Option<&[f64]>) -> Vec<u32> {
    (0..rows as u32).filter(|&row| weights.is_none_or(|all| all[row as usize] > 0.0)).collect()
}
