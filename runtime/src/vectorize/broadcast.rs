//! Checks the arrays of a call, and gives them one shape with as few axes as their layouts allow.

use std::ops::Range;

use ndarray::{Dimension, IxDyn};

use super::operand::{Source, Strided};
use super::{MAX_INPUTS, MAX_OUTPUTS, Operand, Target, Vectorized};
use crate::formula::Run;
use crate::{DType, Error};

/// The checked arrays of a call. Each has a stride for each axis of `shape`, 0 where it repeats.
pub(super) struct Arrays<'c, 'i, 'o> {
    pub(super) formula: &'c Vectorized,
    pub(super) inputs: &'c mut [Operand<'i>],
    pub(super) outputs: &'c mut [Target<'o>],
    pub(super) shape: IxDyn,
    /// What the formula's floats are in this call.
    pub(super) float: DType,
}

/// A shape as NumPy prints it.
fn shown(shape: &[usize]) -> String {
    let axes: Vec<String> = shape.iter().map(ToString::to_string).collect();
    format!("({}{})", axes.join(", "), if axes.len() == 1 { "," } else { "" })
}

#[cold]
fn mismatch(name: &str, shape: &[usize], expected: &[usize], source: &str) -> Error {
    let expected = format!("shape {}, to match `{source}`", shown(expected));
    Error::argument(name, format_args!("of shape {}", shown(shape)), expected)
}

/// The least and the largest of the whole numbers that `dtype` holds without a gap.
fn range_of(dtype: DType) -> (i128, i128) {
    let bits = 8 * dtype.size() as u32;
    match dtype {
        DType::Bool => (0, 1),
        DType::F32 => (-1 << f32::MANTISSA_DIGITS, 1 << f32::MANTISSA_DIGITS),
        DType::F64 => (-1 << f64::MANTISSA_DIGITS, 1 << f64::MANTISSA_DIGITS),
        DType::I8 | DType::I16 | DType::I32 | DType::I64 => {
            (-1 << (bits - 1), (1 << (bits - 1)) - 1)
        }
        DType::U8 | DType::U16 | DType::U32 | DType::U64 => (0, (1 << bits) - 1),
    }
}

fn is_float(dtype: DType) -> bool {
    matches!(dtype, DType::F32 | DType::F64)
}

/// Whether `to` holds every value of `from`.
fn holds(to: DType, from: DType) -> bool {
    let (outer, inner) = (range_of(to), range_of(from));
    (is_float(to) || !is_float(from)) && outer.0 <= inner.0 && inner.1 <= outer.1
}

impl Strided {
    /// Whether `dtype` holds its elements. Of one number the value counts, and not the type.
    fn fits(&self, dtype: DType) -> bool {
        let (Source::Number(mut bytes), false) = (self.source, is_float(self.dtype)) else {
            return holds(dtype, self.dtype);
        };
        let mut bits = 0_i64;
        let number = Run::contiguous((&raw mut bytes).cast(), self.dtype);
        // SAFETY: each is one number of its dtype.
        unsafe { number.copy_to(Run::contiguous((&raw mut bits).cast(), DType::I64), 1) };
        let value = if self.dtype == DType::U64 { i128::from(bits as u64) } else { bits.into() };
        (range_of(dtype).0..=range_of(dtype).1).contains(&value)
    }

    /// Gives it a stride for each of `rank` axes, of which its own are the last.
    fn stretch(&mut self, rank: usize) {
        let mut strides = IxDyn::zeros(rank);
        let own = self.shape.slice().iter().zip(self.strides.slice()).rev();
        for (stride, (&len, &own)) in strides.slice_mut().iter_mut().rev().zip(own) {
            *stride = if len == 1 { 0 } else { own };
        }
        self.strides = strides;
    }
}

fn without(axes: &IxDyn, axis: usize) -> IxDyn {
    let mut rest = IxDyn::zeros(axes.ndim() - 1);
    (0..rest.ndim()).for_each(|at| rest[at] = axes[at + usize::from(at >= axis)]);
    rest
}

fn with(axes: &IxDyn, axis: usize, value: usize) -> IxDyn {
    let mut all = IxDyn::zeros(axes.ndim() + 1);
    (0..axes.ndim()).for_each(|at| all[at + usize::from(at >= axis)] = axes[at]);
    all[axis] = value;
    all
}

impl<'c, 'i, 'o> Arrays<'c, 'i, 'o> {
    /// With an `axis`, the outputs are sums along it.
    pub(super) fn new(
        formula: &'c Vectorized,
        inputs: &'c mut [Operand<'i>],
        outputs: &'c mut [Target<'o>],
        axis: Option<usize>,
    ) -> Result<Self, Error> {
        assert!(inputs.len() == formula.inputs.len() && inputs.len() <= MAX_INPUTS);
        assert!(
            [0, formula.outputs.len()].contains(&outputs.len())
                && formula.outputs.len() <= MAX_OUTPUTS
        );
        let mut arrays = Self { formula, inputs, outputs, shape: IxDyn(&[]), float: DType::F64 };
        arrays.find_outputs(axis.is_none())?;
        arrays.check_dtypes(axis.is_some())?;
        arrays.check_shapes(axis)?;
        Ok(arrays)
    }

    fn find_outputs(&mut self, is_map: bool) -> Result<(), Error> {
        for (Operand(input, ..), (name, _)) in self.inputs.iter_mut().zip(self.formula.inputs) {
            let Source::Output(number) = input.source else { continue };
            match self.outputs.get(number).map(|output| (&output.0, output.0.source)) {
                Some((output, Source::Memory(start))) if is_map => {
                    *input = Strided { source: Source::Overwritten(start), ..output.clone() }
                }
                _ => {
                    return Err(Error::argument(
                        name,
                        format_args!("in the place of output {number}"),
                        "an array, as this call has no such output of its shape",
                    ));
                }
            }
        }
        Ok(())
    }

    fn check_dtypes(&mut self, is_summed: bool) -> Result<(), Error> {
        let wrong = |name, dtype, expected: &dyn std::fmt::Display| {
            Err(Error::argument(name, format_args!("of type {dtype}"), expected))
        };
        // Whether there is a float array, and whether each fits `f32`.
        let mut floats = (false, true);
        for (Operand(input, ..), &(name, dtype)) in self.inputs.iter().zip(self.formula.inputs) {
            match (dtype, input.source) {
                (Some(dtype), _) if !input.fits(dtype) => {
                    return wrong(name, input.dtype, &format_args!("values that {dtype} holds"));
                }
                (Some(_), _) | (None, Source::Number(_)) => {}
                (None, _) => floats = (true, floats.1 && holds(DType::F32, input.dtype)),
            }
        }
        for (Target(output, ..), &(name, dtype)) in self.outputs.iter().zip(self.formula.outputs) {
            match dtype.filter(|_| !is_summed) {
                Some(dtype) if !holds(output.dtype, dtype) => {
                    return wrong(
                        name,
                        output.dtype,
                        &format_args!("one that holds every {dtype}"),
                    );
                }
                None if !is_float(output.dtype) => return wrong(name, output.dtype, &"f32 or f64"),
                None if dtype.is_none() => floats = (true, floats.1 && output.dtype == DType::F32),
                _ => {}
            }
        }
        self.float = if floats == (true, true) { DType::F32 } else { DType::F64 };
        Ok(())
    }

    fn check_shapes(&mut self, axis: Option<usize>) -> Result<(), Error> {
        let mut source = self.formula.inputs[0].0;
        for (Operand(input, ..), &(name, _)) in self.inputs.iter().zip(self.formula.inputs) {
            let joined = broadcast(&self.shape, &input.shape)
                .ok_or_else(|| mismatch(name, input.shape.slice(), self.shape.slice(), source))?;
            if joined != self.shape {
                (self.shape, source) = (joined, name);
            }
        }
        let expected = match (axis, self.outputs.first()) {
            (Some(axis), _) if axis >= self.shape.ndim() => {
                return Err(Error::argument(
                    "axis",
                    axis,
                    format_args!("an axis of shape {}", shown(self.shape.slice())),
                ));
            }
            (Some(axis), _) => without(&self.shape, axis),
            // The inputs repeat to fill a larger output.
            (None, Some(Target(first, ..)))
                if first.shape != self.shape
                    && broadcast(&self.shape, &first.shape).as_ref() == Some(&first.shape) =>
            {
                (self.shape, source) = (first.shape.clone(), self.formula.outputs[0].0);
                self.shape.clone()
            }
            _ => self.shape.clone(),
        };
        if self.shape.size_checked().is_none_or(|len| len > isize::MAX as usize) {
            return Err(Error::argument(
                source,
                format_args!("broadcast to {}", shown(self.shape.slice())),
                "fewer elements",
            ));
        }
        for (Target(output, ..), &(name, _)) in self.outputs.iter_mut().zip(self.formula.outputs) {
            if output.shape != expected {
                return Err(mismatch(name, output.shape.slice(), expected.slice(), source));
            }
            if let Some(axis) = axis {
                output.strides = with(&output.strides, axis, 0);
            }
        }
        let rank = self.shape.ndim();
        self.inputs.iter_mut().for_each(|input| input.0.stretch(rank));
        Ok(())
    }

    fn all(&self) -> impl Iterator<Item = &Strided> {
        self.outputs.iter().map(|output| &output.0).chain(self.inputs.iter().map(|input| &input.0))
    }

    /// Applies `change` to the shape, and to the strides of each array.
    fn change_axes(&mut self, change: impl Fn(&mut IxDyn)) {
        change(&mut self.shape);
        self.for_each_mut(|array| change(&mut array.strides));
    }

    fn for_each_mut(&mut self, change: impl FnMut(&mut Strided)) {
        let outputs = self.outputs.iter_mut().map(|output| &mut output.0);
        outputs.chain(self.inputs.iter_mut().map(|input| &mut input.0)).for_each(change);
    }

    pub(super) fn len(&self) -> usize {
        self.shape.size()
    }

    /// Takes `axis` out of the shape, and returns its length.
    pub(super) fn set_aside(&mut self, axis: usize) -> usize {
        let len = self.shape[axis];
        self.for_each_mut(|array| array.across = array.strides[axis] as isize);
        self.change_axes(|axes| *axes = without(axes, axis));
        len
    }

    /// Makes the axis that was set aside the last.
    pub(super) fn take_back(&mut self, len: usize) {
        let last = self.shape.ndim();
        self.shape = with(&self.shape, last, len);
        self.for_each_mut(|array| {
            array.strides = with(&array.strides, last, array.across as usize)
        });
    }

    /// How far all the arrays move in memory with one step of `stride`.
    fn distance(&self, stride: impl Fn(&Strided) -> isize) -> usize {
        self.all().map(|array| stride(array).unsigned_abs()).fold(0, usize::saturating_add)
    }

    /// Whether elements lie closer along the axis that was set aside than along the last.
    pub(super) fn is_closest_across(&self) -> bool {
        self.distance(|array| array.across)
            < self.distance(|array| array.strides[self.shape.ndim() - 1] as isize)
    }

    /// Orders the axes as the elements lie in memory, and joins those that follow on in every
    /// array. At least one axis is left.
    pub(super) fn simplify(&mut self) {
        if self.shape.ndim() == 0 {
            self.change_axes(|axes| *axes = IxDyn(&[1]));
            self.for_each_mut(|array| array.strides[0] = 0);
        }
        let order = |arrays: &Self, axis: usize| {
            if arrays.shape[axis] == 1 {
                usize::MAX
            } else {
                arrays.distance(|array| array.strides[axis] as isize)
            }
        };
        for sorted in 1..self.shape.ndim() {
            for axis in (1..=sorted).rev() {
                if order(self, axis - 1) < order(self, axis) {
                    self.change_axes(|axes| axes.slice_mut().swap(axis - 1, axis));
                }
            }
        }
        for inner in (1..self.shape.ndim()).rev() {
            let [outer_len, inner_len] = [self.shape[inner - 1], self.shape[inner]];
            if outer_len == 1
                || self.all().all(|array| {
                    array.strides[inner - 1] == array.strides[inner].wrapping_mul(inner_len)
                })
            {
                self.shape[inner] *= outer_len;
                self.change_axes(|axes| *axes = without(axes, inner - 1));
            }
        }
    }

    /// Calls `visit` for each run of `array` that `range` covers in the order of the shape, with
    /// the number of elements before it and its length. `turn` counts along the axis set aside.
    #[inline]
    pub(super) fn for_each_run(
        &self,
        array: &Strided,
        range: Range<usize>,
        turn: usize,
        mut visit: impl FnMut(usize, Run, usize),
    ) {
        let (shape, strides) = (self.shape.slice(), array.strides.slice());
        let start = match &array.source {
            Source::Memory(start) | Source::Overwritten(start) => *start,
            Source::Number(bytes) => std::ptr::from_ref(bytes).cast_mut().cast(),
            Source::Output(_) => unreachable!("it has been looked up"),
        };
        let first = Run { start, dtype: array.dtype, stride: array.across }.skip(turn);
        let (last, mut at) = (shape.len() - 1, range.start);
        while at < range.end {
            let (mut run, mut rest) = (first, at);
            let column = if last == 0 { at } else { at % shape[last] };
            for axis in (1..=last).rev() {
                rest /= shape[axis];
                run = Run { stride: strides[axis - 1] as isize, ..run }.skip(if axis == 1 {
                    rest
                } else {
                    rest % shape[axis - 1]
                });
            }
            let len = (shape[last] - column).min(range.end - at);
            visit(
                at - range.start,
                Run { stride: strides[last] as isize, ..run }.skip(column),
                len,
            );
            at += len;
        }
    }
}

/// The shape that both repeat to, by NumPy's rule.
fn broadcast(a: &IxDyn, b: &IxDyn) -> Option<IxDyn> {
    let (mut longer, shorter) = if a.ndim() > b.ndim() { (a.clone(), b) } else { (b.clone(), a) };
    for (len, &other) in longer.slice_mut().iter_mut().rev().zip(shorter.slice().iter().rev()) {
        *len =
            if *len == 1 { other } else { Some(*len).filter(|&len| other == 1 || other == len)? };
    }
    Some(longer)
}
