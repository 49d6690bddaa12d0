//! The elementary and special functions, written once for any [`Registers`].
//!
//! A function has no branch on its common path. Rare arguments take a second route, whose result
//! replaces only their own lanes, so a lane never depends on its neighbours.

pub(super) mod arithmetic;
mod coefficients;
pub(super) mod erf;
pub(super) mod exp;
pub(super) mod gamma;
pub(super) mod hyperbolic;
pub(super) mod inverse_trig;
pub(super) mod log;
pub(super) mod power;
pub(super) mod trig;

use super::Registers;
