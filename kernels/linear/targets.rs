//! The checks of `y`.

use punchcut::Input;
use punchcut::loss::{Info, Labels, Loss, LossExt};

use crate::model::targets::check_single;
use crate::model::{Error, check_length, ensure};

/// One target a row, each of which `loss` takes.
pub(super) fn numbers(y: Input<'_>, rows: usize, loss: &dyn Loss) -> Result<Vec<f64>, Error> {
    check_single(loss)?;
    let y = y.to_vec();
    check_length("y", y.len(), rows)?;
    loss.check_targets(&y)?;
    Ok(y)
}

/// The number of classes, of which at least two must have weight.
pub(super) fn count_classes(y: &[u32], rows: usize) -> Result<usize, Error> {
    check_length("y", y.len(), rows)?;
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

pub(super) fn check_scalar(info: Info) -> Result<(), Error> {
    ensure(info.labels != Labels::Classes, "loss", info.name, "one with one raw prediction a row")
}
