#![allow(dead_code)]

use punchcut::prelude::*;

#[fused(F in [f32 { Acc = f64 }, f64])]
fn column(_: F::Acc) {}

#[fused(F in [f32, f64])]
fn misspelt() { if F == f46 {} }

#[fused(F in [f32, f64])]
fn no_arm() -> u8 { match F { f32 => 1 } }

#[fused(F in [f32])]
fn guard(flag: bool) -> u8 { match F { f32 if flag => 1, _ => 2 } }

#[fused(F in [f32, f64])]
fn wrong_in_one_copy(x: F) -> f64 { x }

#[fused(F in [f32], dispatch)]
fn no_form(_: Option<F>) {}

#[fused(T in [String], dispatch)]
fn no_dtype(_: &[T]) {}

#[fused(F in [f32], dispatch)]
fn bound<T: Into<F>>(_: T) {}

#[fused(F in [f32], dispatch)]
async fn later(_: F) {}

#[fused(F in [f32], python)]
fn exported<T>(_: &[F], _: T) {}

#[derive(Clone, Copy, punchcut::Record)]
struct Padded { byte: u8, word: u64 }

#[derive(Clone, Copy, punchcut::Record)]
struct Letter { letter: char }

fn main() {
    stamp!(no_arm);
    no_form_f32(None);
}
