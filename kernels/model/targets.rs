//! The losses that models take, two classes as a loss's targets, and how many rows early stopping holds out.

use punchcut::loss::{Info, Labels, Link, Loss};

use super::{Error, ensure};

/// Refuses a loss with several targets a row, or several raw predictions that are not classes.
pub(crate) fn check_single(loss: &dyn Loss) -> Result<(), Error> {
    let expected = "one with one target and one raw prediction a row";
    ensure(loss.row().is_single(), "loss", loss.info().name, expected)
}

/// Whether the loss reads its target as the probability of a class.
pub(crate) fn reads_probability(info: Info) -> bool {
    info.labels == Labels::Real && matches!(info.link, Link::Logit | Link::HalfLogit)
}

/// The target of the rows outside a class; those inside have 1.
pub(crate) fn negative_target(info: Info) -> f64 {
    if reads_probability(info) { 0.0 } else { -1.0 }
}

/// `share` of a class's rows, rounded up, but never all of them.
pub(crate) fn held_out_count(rows: usize, share: f64) -> usize {
    ((share * rows as f64).ceil() as usize).min(rows.saturating_sub(1))
}
