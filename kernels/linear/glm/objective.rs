//! The total loss of a linear model and its derivatives, in one pass over `x`.

use std::fmt;
use std::ops::{Add, Range};

use ndarray::{Array2, ArrayView2};
use punchcut::loss::{Block, Labels, Loss, Outputs};
use punchcut::{Input, simd};

use crate::linear::design::{Design, PANEL_ROWS, Panel, add_intercepts, add_up, gram_side, runs};
use crate::linear::targets;
use crate::model::{
    Error, Matrix, Missing, Monitor, Real, assert_all_finite, check_room, check_weights, ensure,
};

/// The most parameters that a hessian is worked out for; it then takes 512 MiB.
const MAX_HESSIAN_SIDE: usize = 8192;

/// Which derivatives [`Objective::sums`] works out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// The gradient.
    First,
    /// The gradient and the hessian.
    Second,
}

/// Weighted sums over some rows, with no penalty. Those of other rows are added with `+`.
#[derive(Clone, Debug, PartialEq)]
pub struct Sums {
    /// The rows' total weight.
    pub weight: f64,
    /// Their total loss.
    pub value: f64,
    /// Its gradient, in the shape of the parameters.
    pub gradient: Array2<f64>,
    /// Its hessian, for the parameters taken row after row.
    pub hessian: Option<Array2<f64>>,
}

impl Add for Sums {
    type Output = Self;

    /// # Panics
    /// If the sums are for parameters of different shapes.
    fn add(self, other: Self) -> Self {
        assert_eq!(self.gradient.dim(), other.gradient.dim(), "the parameters have one shape");
        Self {
            weight: self.weight + other.weight,
            value: self.value + other.value,
            gradient: self.gradient + other.gradient,
            hessian: self.hessian.zip(other.hessian).map(|(own, other)| own + other),
        }
    }
}

/// A loss on checked data, as a function of a linear model's parameters.
///
/// ```
/// use ndarray::array;
/// use punchcut_kernels::linear::{Objective, Order};
/// use punchcut_kernels::loss::HalfSquaredError;
///
/// # fn main() -> Result<(), punchcut_kernels::Error> {
/// let (x, parameters) = (array![[1.0], [2.0]], array![[1.0, 0.0]]);
/// let objective = Objective::new(HalfSquaredError, &x, &[0.0, 0.0], None)?;
/// let sums = |rows| objective.sums(parameters.view(), rows, Order::Second);
/// assert_eq!(sums(0..1)? + sums(1..2)?, sums(0..2)?);
/// # Ok(()) }
/// ```
pub struct Objective<'a> {
    pub(super) loss: Box<dyn Loss + 'a>,
    pub(super) x: Box<dyn Design + 'a>,
    pub(super) y: Vec<f64>,
    pub(super) weights: Option<&'a [f64]>,
}

impl fmt::Debug for Objective<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Objective({:?}, {} x {})", self.loss, self.x.count(), self.x.len())
    }
}

impl<'a> Objective<'a> {
    /// Checks the data. `x` is copied only if its rows are not contiguous, or with up to 12
    /// features its columns.
    ///
    /// # Errors
    /// If `x` is empty or not finite, or a target or a weight is refused.
    pub fn new<'x: 'a, 'y, F: Real>(
        loss: impl Loss + 'a,
        x: impl Into<Matrix<'x, F>>,
        y: impl Into<Input<'y>>,
        sample_weight: Option<&'a [f64]>,
    ) -> Result<Self, Error> {
        let x = x.into();
        x.check_for_fit(Missing::Refused)?;
        check_weights(sample_weight, x.rows())?;
        let y = targets::numbers(y.into(), x.rows(), &loss)?;
        let x = F::erase(x).for_passes(loss.info().labels != Labels::Classes)?;
        Ok(Self { loss: Box::new(loss), x, y, weights: sample_weight })
    }
}

impl Objective<'_> {
    /// The sums over `rows`. `parameters` has the coefficients and then the intercept, in one row,
    /// or in one for each class if the loss is multinomial.
    ///
    /// # Errors
    /// If `parameters` has another shape or is not finite, `rows` is out of range, or a hessian is
    /// asked for more than 8,192 parameters.
    pub fn sums(
        &self,
        parameters: ArrayView2<'_, f64>,
        rows: Range<usize>,
        order: Order,
    ) -> Result<Sums, Error> {
        let ((outputs, columns), count) = (parameters.dim(), self.x.count());
        let is_inside = rows.start <= rows.end && rows.end <= count;
        ensure(is_inside, "rows", format_args!("{rows:?}"), format_args!("within 0..{count}"))?;
        let (has_outputs, expected) = match self.loss.info().labels {
            Labels::Classes => (
                outputs > 1 && self.y[rows.clone()].iter().all(|&y| y < outputs as f64),
                "a row a class",
            ),
            _ => (outputs == 1, "one row"),
        };
        ensure(
            has_outputs && columns == self.x.len() + 1,
            "parameters",
            format_args!("of shape {:?}", parameters.dim()),
            format_args!("{expected}, with {} coefficients and an intercept", self.x.len()),
        )?;
        assert_all_finite("parameters", parameters, Missing::Refused)?;
        if order == Order::Second {
            check_hessian_side(parameters.len())?;
        }
        check_room::<f64>("the gradient", &[3, parameters.len()])?;
        self.sums_at(
            &parameters.iter().copied().collect::<Vec<_>>(),
            rows,
            1,
            order,
            &Monitor::watching(),
        )
    }

    /// The sums over one in `every` blocks of `rows`.
    pub(super) fn sums_at(
        &self,
        parameters: &[f64],
        rows: Range<usize>,
        every: usize,
        order: Order,
        monitor: &Monitor,
    ) -> Result<Sums, Error> {
        let columns = self.x.len() + 1;
        let (outputs, side) = (parameters.len() / columns, gram_side(columns));
        let grams = if order == Order::Second { outputs * (outputs + 1) / 2 } else { 0 };
        let entries = self.x.entries() / self.x.count() + 1;
        let work = rows.len() / every * ((entries + 16) * outputs + grams * entries * entries / 8);
        // A block is read twice, the second time from the cache.
        let block =
            if grams > 0 { PANEL_ROWS } else { (4096 / entries).clamp(8, 256).next_multiple_of(8) };
        let size = 2 + parameters.len() + grams * side * side;
        let sums =
            add_up(rows.len().div_ceil(every * block), work, size, monitor, &|blocks, sums| {
                let mut scratch = Scratch::default();
                for start in blocks.map(|at| rows.start + at * every * block) {
                    self.add_block(
                        parameters,
                        start..rows.end.min(start + block),
                        sums,
                        &mut scratch,
                    );
                }
            })?;
        let (gradient, triangles) = sums[2..].split_at(parameters.len());
        let hessian =
            (grams > 0).then(|| unfold(triangles, outputs, columns, monitor)).transpose()?;
        Ok(Sums {
            weight: sums[0],
            value: sums[1],
            gradient: Array2::from_shape_vec((outputs, columns), gradient.to_vec())
                .expect("the length fits"),
            hessian,
        })
    }

    /// For each output, a row with the sums of the features, then of their squares, and then of 1.
    /// Each row counts by what `weigh` makes of its gradient, hessian and raw prediction.
    pub(super) fn moments(
        &self,
        parameters: &[f64],
        monitor: &Monitor,
        weigh: fn(f64, f64, f64) -> f64,
    ) -> Result<Array2<f64>, Error> {
        const BLOCK: usize = 128;
        let (outputs, width) = (parameters.len() / (self.x.len() + 1), 2 * self.x.len() + 1);
        let work = (3 * self.x.entries() + 16 * self.y.len()) * outputs;
        let sums = add_up(self.y.len(), work, outputs * width, monitor, &|rows, sums| {
            let Scratch { mut raw, mut gradient, mut hessian, .. } = Scratch::default();
            for rows in runs(rows, BLOCK) {
                self.predict(parameters, rows.clone(), &mut raw);
                gradient.resize(raw.len(), 0.0);
                hessian.resize(raw.len(), 0.0);
                self.loss.evaluate_f64(Block {
                    y: &self.y[rows.clone()],
                    raw: &raw,
                    weights: self.weights.map(|weights| &weights[rows.clone()]),
                    outputs: Outputs::GradientHessian(&mut gradient, &mut hessian),
                });
                for (output, sums) in sums.chunks_mut(width).enumerate() {
                    let cells = (output..raw.len()).step_by(outputs);
                    let weights: Vec<f64> =
                        cells.map(|at| weigh(gradient[at], hessian[at], raw[at])).collect();
                    self.x.add_moments(rows.clone(), Some(&weights), &mut sums[..width - 1]);
                    sums[width - 1] += simd::sum(&weights);
                }
            }
        })?;
        Ok(Array2::from_shape_vec((outputs, width), sums).expect("the length fits"))
    }

    /// The raw predictions of `rows`, row after row.
    fn predict(&self, parameters: &[f64], rows: Range<usize>, raw: &mut Vec<f64>) {
        let columns = self.x.len() + 1;
        let by_output = ArrayView2::from_shape((parameters.len() / columns, columns), parameters)
            .expect("the length fits");
        raw.resize(rows.len() * by_output.nrows(), 0.0);
        self.x.products(rows, parameters, raw);
        add_intercepts(raw, by_output.column(columns - 1));
    }

    fn add_block(
        &self,
        parameters: &[f64],
        rows: Range<usize>,
        sums: &mut [f64],
        scratch: &mut Scratch,
    ) {
        let Scratch { raw, value, gradient, hessian, pairs, panel } = scratch;
        let columns = self.x.len() + 1;
        let outputs = parameters.len() / columns;
        value.resize(rows.len(), 0.0);
        self.predict(parameters, rows.clone(), raw);
        gradient.resize(raw.len(), 0.0);
        let (y, weights) =
            (&self.y[rows.clone()], self.weights.map(|weights| &weights[rows.clone()]));
        self.loss.evaluate_f64(Block {
            y,
            raw,
            weights,
            outputs: Outputs::ValueGradient(value, gradient),
        });
        sums[0] += weights.map_or(y.len() as f64, simd::sum);
        sums[1] += simd::sum(value);
        let (total, grams) = sums[2..].split_at_mut(parameters.len());
        self.x.add_multiples(rows.clone(), gradient, total);
        for (output, total) in total.chunks_mut(columns).enumerate() {
            total[columns - 1] += match outputs {
                1 => simd::sum(gradient),
                _ => gradient[output..].iter().step_by(outputs).sum(),
            };
        }
        if grams.is_empty() {
            return;
        }
        hessian.resize(raw.len(), 0.0);
        self.loss.evaluate_f64(Block {
            y,
            raw,
            weights,
            outputs: Outputs::GradientHessian(gradient, hessian),
        });
        pairs.clear();
        for (k, l) in (0..outputs).flat_map(|k| (0..=k).map(move |l| (k, l))) {
            pairs.extend((0..rows.len()).map(|row| {
                // The loss gives the diagonal; the rest of a softmax's hessian is -pₖpₗ.
                let weight = weights.map_or(1.0, |weights| weights[row]);
                let share =
                    |k: usize| gradient[row * outputs + k] / weight + f64::from(y[row] == k as f64);
                match () {
                    () if k == l => hessian[row * outputs + k],
                    () if weight > 0.0 => -weight * share(k) * share(l),
                    () => 0.0,
                }
            }));
        }
        self.x.add_grams(rows, pairs, grams, panel);
    }
}

/// The whole hessian, from the lower triangle of a Gram matrix for each pair of outputs.
fn unfold(
    triangles: &[f64],
    outputs: usize,
    columns: usize,
    monitor: &Monitor,
) -> Result<Array2<f64>, Error> {
    let (len, side) = (outputs * columns, gram_side(columns));
    check_room::<f64>("the hessian", &[len, len])?;
    let mut hessian = Vec::with_capacity(len * len);
    for (k, i) in (0..outputs).flat_map(|k| (0..columns).map(move |i| (k, i))) {
        monitor.poll_at(k * columns + i, 5.0 * len as f64)?;
        for l in 0..outputs {
            let pair = k.max(l) * (k.max(l) + 1) / 2 + k.min(l);
            hessian.extend(
                (0..columns).map(|j| triangles[(pair * side + i.max(j)) * side + i.min(j)]),
            );
        }
    }
    Ok(Array2::from_shape_vec((len, len), hessian).expect("the length fits"))
}

#[derive(Default)]
struct Scratch {
    raw: Vec<f64>,
    value: Vec<f64>,
    gradient: Vec<f64>,
    hessian: Vec<f64>,
    /// The second derivatives for each pair of outputs.
    pairs: Vec<f64>,
    panel: Panel,
}

pub(super) fn check_hessian_side(side: usize) -> Result<(), Error> {
    let expected = format_args!("at most {MAX_HESSIAN_SIDE} for a hessian; use L-BFGS");
    ensure(side <= MAX_HESSIAN_SIDE, "parameters", format_args!("{side} in number"), expected)
}
