//! The macros, as another crate sees them.

mod contract;
mod dispatch;
mod formulas;
mod fused;

#[test]
fn each_mistake_gives_one_message() {
    trybuild::TestCases::new().compile_fail("../ui/*.rs");
}
