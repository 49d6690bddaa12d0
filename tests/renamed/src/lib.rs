//! Sets from another crate, in the 2021 edition, where `punchcut` is called `pc`.

#![cfg(test)]
#![forbid(unsafe_code)]

use downstream::types::{Criterion, Real};
use pc::prelude::*;

#[fused(F in Real, dispatch, crate = pc)]
fn reset(_: &[F]) -> F {
    F::RESET
}

#[fused(C in Criterion, dispatch, crate = pc)]
fn path(_: &C) -> &'static str {
    std::any::type_name::<C>()
}

#[derive(Fused)]
#[punchcut(crate = pc)]
enum Own {
    Byte(u8),
}

#[vectorize(crate = pc)]
fn double(x: f64) -> f64 {
    2.0 * x
}

#[loss(crate = pc)]
fn square(y: f64, raw: f64) -> f64 {
    (raw - y).powi(2)
}

#[test]
fn everything_finds_the_renamed_crate() {
    assert_eq!(reset(AnySlice::from(&[0.0_f32])), Ok(AnyScalar::F32(1e-6)));
    assert_eq!(path(&downstream::Entropy.into()), Ok("downstream::Entropy"));
    assert!(matches!(Own::from(7), Own::Byte(7)));
    assert_eq!(double::sum(&[1.0, 2.0]), Ok(6.0));
    assert_eq!(Square.sum(Batch::new(&[1.0], &[4.0])), Ok(9.0));
}
