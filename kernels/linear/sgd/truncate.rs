//! The L1 penalty, as the cumulative truncation of Tsuruoka, Tsujii and Ananiadou (2009).
//!
//! After each step, every coefficient moves towards 0 by all the penalty that it still owes. A
//! sparse step settles only its own columns. The others catch up from a log of the steps when they
//! are next read, and get exactly what dense steps would have given them, in the average too.

use punchcut::simd::Float;

use crate::weight_vector::{ColumnIndex, Parts};

/// Running totals after a step, in a time in which the weight vector was not rescaled.
#[derive(Clone, Copy, Default)]
struct Totals {
    /// The penalty so far.
    due: f64,
    /// The same since the log began, in the units of the stored values.
    cut: f64,
    /// The scales of the steps that were averaged before this one.
    span: f64,
    /// The sum of each step's cut times its span.
    moment: f64,
    scale: f64,
}

pub(super) struct Truncation {
    /// The signed penalty that each coefficient has had.
    paid: Vec<f64>,
    /// For each coefficient, the entry of the log up to which it is settled.
    settled: Vec<usize>,
    log: Vec<Totals>,
    now: Totals,
    /// The span with the latest step in it.
    span: f64,
}

/// What a stored value becomes when the penalty so far is `due`.
#[inline(always)]
fn truncated<F: Float>(value: F, paid: &mut f64, due: f64, scale: f64) -> F {
    let before: f64 = value.into();
    let owed = (due + before.signum() * *paid) * (1.0 / scale);
    let after = if before == 0.0 { 0.0 } else { (before.abs() - owed).max(0.0).copysign(before) };
    *paid += scale * (after - before);
    F::from_f64(after)
}

impl Truncation {
    pub(super) fn new(features: usize) -> Self {
        let now = Totals::default();
        Self {
            paid: vec![0.0; features],
            settled: vec![0; features],
            log: vec![now],
            now,
            span: 0.0,
        }
    }

    #[inline(always)]
    pub(super) fn dense_step<F: Float>(&mut self, w: Parts<'_, F>, penalty: f64) {
        self.now.due += penalty;
        let (due, values) = (self.now.due, w.values.iter_mut().zip(&mut self.paid));
        if w.offsets.is_empty() {
            for (value, paid) in values {
                *value = truncated(*value, paid, due, w.scale);
            }
            return;
        }
        for ((value, paid), offset) in values.zip(w.offsets) {
            let before: f64 = (*value).into();
            *value = truncated(*value, paid, due, w.scale);
            *offset -= w.span * ((*value).into() - before);
        }
    }

    pub(super) fn sparse_step<F: Float, I: ColumnIndex>(
        &mut self,
        mut w: Parts<'_, F>,
        columns: &[I],
        penalty: f64,
        is_averaged: bool,
    ) {
        let (Totals { due, cut, moment, .. }, span, scale) = (self.now, self.span, w.scale);
        let step = penalty / scale;
        self.now = Totals {
            due: due + penalty,
            cut: cut + step,
            span,
            moment: moment + step * span,
            scale,
        };
        self.span += if is_averaged { scale } else { 0.0 };
        self.log.push(self.now);
        for column in columns.iter().map(|column| column.column()) {
            let value = truncated(w.values[column], &mut self.paid[column], self.now.due, scale);
            w.set(column, value, 0.0);
            self.settled[column] = self.log.len() - 1;
        }
    }

    /// Gives `columns` the truncations that they have missed.
    pub(super) fn catch_up<F: Float>(
        &mut self,
        mut w: Parts<'_, F>,
        columns: impl Iterator<Item = usize>,
    ) {
        for column in columns {
            let value: f64 = w.values[column].into();
            if value == 0.0 {
                continue;
            }
            let missed =
                &self.log[std::mem::replace(&mut self.settled[column], self.log.len() - 1)..];
            let (from, sign, size) = (missed[0], value.signum(), value.abs());
            let (left, due, moment) = if size > self.now.cut - from.cut {
                (size - (self.now.cut - from.cut), self.now.due, self.now.moment)
            } else {
                // The step that took it to 0 took only what was left.
                let whole = missed.partition_point(|totals| totals.cut - from.cut < size);
                let (before, last) = (missed[whole - 1], missed[whole]);
                let rest = size - (before.cut - from.cut);
                (0.0, before.due + rest * last.scale, before.moment + rest * last.span)
            };
            self.paid[column] -= sign * (due - from.due);
            let overcounted = (size - left) * self.span - (moment - from.moment);
            w.set(column, F::from_f64(sign * left), -sign * overcounted);
        }
    }

    /// Settles every coefficient and starts a new log.
    pub(super) fn flush<F: Float>(&mut self, w: Parts<'_, F>) {
        if self.log.len() > 1 {
            self.catch_up(w, 0..self.paid.len());
            self.settled.fill(0);
            (self.now, self.span) = (Totals { due: self.now.due, ..Totals::default() }, 0.0);
            self.log.clear();
            self.log.push(self.now);
        }
    }
}
