//! The ranges that many parameters share.

use super::{Error, ensure};

pub(crate) fn at_least(name: &str, value: usize, least: usize) -> Result<(), Error> {
    ensure(value >= least, name, value, format_args!("at least {least}"))
}

pub(crate) fn check_share(name: &str, share: f64) -> Result<(), Error> {
    ensure(share > 0.0 && share <= 1.0, name, share, "a share above 0 and up to 1")
}

/// A share that leaves something on both sides.
pub(crate) fn check_proper_share(name: &str, share: f64) -> Result<(), Error> {
    ensure(share > 0.0 && share < 1.0, name, share, "between 0 and 1")
}

pub(crate) fn check_non_negative(name: &str, value: f64) -> Result<(), Error> {
    ensure((0.0..f64::INFINITY).contains(&value), name, value, "a finite number of at least 0")
}
