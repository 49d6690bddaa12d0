//! The macros, as another crate sees them.

mod arrays;
mod contract;
mod derivatives;
mod dispatch;
mod formulas;
mod fused;
mod kernels;

use punchcut::simd::Isa;

#[test]
fn each_mistake_gives_one_message() {
    trybuild::TestCases::new().compile_fail("../ui/*.rs");
}

/// A process keeps to one instruction set, so the others each get a process.
#[test]
fn the_tests_pass_on_each_instruction_set() {
    for isa in Isa::available().into_iter().filter(|isa| isa.name() != Isa::current().name()) {
        let mut tests = std::process::Command::new(std::env::current_exe().unwrap());
        tests.args(["arrays::", "contract::", "derivatives::", "formulas::", "kernels::"]);
        let run = tests.env("PUNCHCUT_SIMD", isa.name()).output().unwrap();
        assert!(run.status.success(), "on {isa}: {}", String::from_utf8_lossy(&run.stdout));
    }
}
