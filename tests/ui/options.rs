#![allow(dead_code)]

use punchcut::prelude::*;

#[fused]
fn no_axis() {}

#[fused(F: [f32, f64])]
fn colon() {}

#[fused(F in [f32], dispach)]
fn misspelt() {}

#[fused(F in [f32] dispatch)]
fn no_comma() {}

#[fused(F in [f32], F in [f64])]
fn twice() {}

#[fused(F in [f32], G in 1)]
fn no_set() {}

#[fused(F in [f32], name = Pool, max_copies = many, except = f32)]
fn values() {}

#[fused(F in [f32, f64], except = [f16])]
fn no_member() {}

#[fused(F in [f32], I in [u8], except = [f32, (_, _)])]
fn exceptions() {}

#[fused(F in [f32, f64], I in [u8, u16], max_copies = 3)]
fn too_many() {}

#[fused(F in [f32, f64], name = "same")]
fn same() {}

#[fused(F in [f32], name = "a {F}")]
fn spaced() {}

#[fused(F in [f32], name = "f{F.bytes}")]
fn no_column() {}

#[fused(F in [f32], name = "Pool")]
impl From<F> for Local { fn from(_: F) -> Self { Local } }

#[fused(F in [f32], dispatch)]
struct Pool(F);

#[fused(F in [f32], dispatch)]
mod module {}

#[fused(F in [f32])]
fn generic<F>(_: F) {}

struct Local;

fn main() {
    (colon_f64(), misspelt_f32(), no_comma_f32(), twice_f32(), no_set_f32(), values_f32());
    (no_member_f64(), exceptions_f32_u8(), same_f32(), generic_f32(1.0), PoolF32(1.0));
}
