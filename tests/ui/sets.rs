#![allow(dead_code)]

use punchcut::prelude::*;

types! { Empty = []; }
types! { NotAType = [1.5]; }
types! { Twice = [f32, f32]; }
types! { Nameless = [()]; }
types! { Columns = [f32 { A = 1, A = 2 }]; }
types! { Colon = [f32 { A: f64 }]; }
types! { Shape: [f32]; }
types! { First = [f32], Second = [f64] }

#[derive(Fused)]
struct NotAnEnum;

#[derive(Fused)]
enum NoVariants {}

#[derive(Fused)]
enum Generic<T> { Any(T) }

#[derive(Fused)]
enum Unit { Byte(u8), Nothing }

#[fused(F in Twice, U in Unit)]
fn user() {}

#[derive(Clone, Copy, punchcut::Record)]
struct Tuple(u8);

fn main() {
    user_f32_byte();
}
