//! The checks of `y`, and classes as a loss's targets.

use punchcut::Input;
use punchcut::loss::{Info, Labels, Link, Loss, LossExt};

use crate::model::{Error, ensure};

pub(super) fn check_length(targets: usize, rows: usize) -> Result<(), Error> {
    let expected = format_args!("{rows} values, one a row");
    ensure(targets == rows, "y", format_args!("of length {targets}"), expected)
}

/// One target a row, each of which `loss` takes.
pub(super) fn numbers(y: Input<'_>, rows: usize, loss: &dyn Loss) -> Result<Vec<f64>, Error> {
    let y = y.to_vec();
    check_length(y.len(), rows)?;
    loss.check_targets(&y)?;
    Ok(y)
}

/// The number of classes, of which at least two must have weight.
pub(super) fn count_classes(y: &[u32], rows: usize) -> Result<usize, Error> {
    check_length(y.len(), rows)?;
    let largest = y.iter().max().map_or(0, |&class| class as usize);
    // A stray label would otherwise ask for billions of coefficients.
    let most = rows.max(1 << 16);
    let expected = format_args!("indices of classes, below {most}");
    ensure(largest < most, "y", format_args!("up to {largest}"), expected)?;
    Ok(largest + 1)
}

pub(super) fn check_two_classes(y: &[u32], weights: Option<&[f64]>) -> Result<(), Error> {
    let mut present = (0..y.len()).filter(|&row| weights.is_none_or(|w| w[row] > 0.0));
    let first = present.next().map(|row| y[row]);
    let has_second = present.any(|row| Some(y[row]) != first);
    ensure(has_second, "y", "of one class", "at least two classes with a positive weight")
}

/// The target of the rows outside the class; those inside have 1.
pub(super) fn negative_target(info: Info) -> f64 {
    let is_share =
        info.labels == Labels::Real && matches!(info.link, Link::Logit | Link::HalfLogit);
    if is_share { 0.0 } else { -1.0 }
}

pub(super) fn check_scalar(info: Info) -> Result<(), Error> {
    ensure(info.labels != Labels::Classes, "loss", info.name, "one with one raw prediction a row")
}
