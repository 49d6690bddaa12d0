use punchcut::prelude::*;

#[fused(F in Reals)]
fn zero() -> F { 0.0 }

fn main() {
    zero_f32();
}
