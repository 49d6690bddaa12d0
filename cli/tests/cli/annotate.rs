#![cfg(all(target_arch = "x86_64", target_os = "linux"))]

use crate::Fixture;

const KERNELS: &str = r#"use punchcut::prelude::*;

#[fused(F in [f32, f64])]
#[inline(never)]
pub fn clean(x: &mut [F], scale: &dyn Fn() -> F) {
    let scale = scale(); // </code><script>alert("&")</script>
    x.iter_mut().for_each(|x| *x *= scale);
}

#[fused(F in [f32, f64])]
pub fn grow(x: &mut [F]) {
    x.iter_mut().for_each(|x| *x = x.exp());
}

#[fused(F in [f32, f64])]
pub fn planted_call(x: &[F], f: &dyn Fn(F) -> F) -> F {
    x.iter().map(|&x| f(x)).sum() // CALL
}

#[fused(F in [f32, f64])]
pub fn planted_check(x: &[F], at: &[usize]) -> F {
    let mut sum = 0.0;
    for &at in at {
        // CHECK
        sum += pick(x, at);
    }
    sum
}

fn pick<T: Copy>(x: &[T], at: usize) -> T {
    x[at]
}

pub fn plain(x: &[u8], at: &[usize]) -> Vec<u8> {
    at.iter().map(|&at| x[at]).collect()
}

#[fused(F in [f32, f64])]
pub fn generic<T: Into<F>>(x: T) -> F {
    x.into()
}
"#;

#[test]
fn finds_planted_offences_until_they_are_allowed() {
    let fixture = Fixture::new("planted", KERNELS);
    let run = fixture.punchcut("annotate --output page.html").exits(0);
    let row = |name: &str| {
        let line = run.text.lines().find(|line| line.starts_with(name)).unwrap();
        let cells: Vec<&str> = line.split_whitespace().collect();
        assert!(cells[8].parse::<u32>().unwrap() > 10, "{line}");
        cells[1..8]
            .iter()
            .map(|cell| if cell.parse::<u8>().is_ok_and(|n| n < 100) { "N" } else { cell })
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(row("clean_f32"), "F = f32 128 - - -");
    assert_eq!(row("grow_f64"), "F = f64 scalar - - N");
    assert_eq!(row("planted_call_f32"), "F = f32 scalar - N -");
    assert_eq!(row("planted_check_f64"), "F = f64 scalar N - -");
    run.says(&["No machine code in this target: generic."]);

    let page = fixture.read("page.html");
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script"));
    assert!(page.contains("mulps") && page.contains("line vector") && page.contains("line slow"));

    let deny = "annotate --deny indirect-call,bounds-check";
    let found = ["error: indirect-call", "src/lib.rs:17", "`planted_call_f32`, `planted_call_f64`"];
    let run = fixture.punchcut(deny).exits(1).says(&found).counts("error:", 2);
    run.says(&["error: bounds-check", "src/lib.rs:31", "`planted_check_f32`"]);

    let allowed = KERNELS.replace("CHECK", "punchcut: allow(bounds-check) a gather");
    fixture.write("src/lib.rs", &allowed.replace("CALL", "punchcut: allow(bounds-check)"));
    fixture.punchcut(deny).exits(1).says(&found).counts("error:", 1);
    fixture.write("src/lib.rs", &allowed.replace("CALL", "punchcut: allow(indirect-call)"));
    fixture.punchcut(deny).exits(0);
}

const GATHER: &str = "#[punchcut::fused(F in [f32])]
#[inline(never)]
pub fn gather(x: &[F], at: &[usize]) -> F {
    at.iter().map(|&at| x[at]).sum()
}
";

/// These flags reach the fixture alone, so its dependencies are not built again.
fn with_flags(fixture: &Fixture, flags: &str) {
    use std::os::unix::fs::PermissionsExt;
    let wrapper = fixture.0.join("wrapper");
    fixture.write("wrapper", &format!("#!/bin/sh\nexec \"$@\" {flags}\n"));
    std::fs::set_permissions(&wrapper, std::fs::Permissions::from_mode(0o755)).unwrap();
    fixture.write(".cargo/config.toml", &format!("build.rustc-workspace-wrapper = {wrapper:?}"));
}

#[test]
fn deny_sees_through_remapped_paths_and_needs_evidence() {
    let (fixture, deny) = (Fixture::new("remapped", GATHER), "annotate --deny bounds-check");
    with_flags(&fixture, "--remap-path-prefix=/=/elsewhere/ --remap-path-prefix=src=hidden");
    fixture.punchcut(deny).exits(1).says(&["error: bounds-check", "src/lib.rs:4"]);

    with_flags(&fixture, "-Cdebuginfo=0");
    fixture.write("src/lib.rs", GATHER);
    fixture.punchcut(deny).exits(2).says(&["no stamped machine code"]);

    with_flags(&fixture, "");
    fixture.write("src/lib.rs", "pub fn plain() {}");
    fixture.punchcut(deny).exits(2).says(&["no stamped machine code"]);
}

#[test]
fn shows_the_build_of_the_current_settings() {
    let source = "#[punchcut::fused(F in [f32])]
        #[inline(never)]
        pub fn double(x: &mut [F]) { x.iter_mut().for_each(|x| *x *= 2.0) }";
    let fixture = Fixture::new("settings", source);
    let manifest = fixture.read("Cargo.toml");
    for (level, width) in [(3, " 128 "), (1, " scalar "), (3, " 128 "), (3, " 128 ")] {
        let profile = format!("[profile.release.package.settings]\nopt-level = {level}\n");
        fixture.write("Cargo.toml", &(manifest.clone() + &profile));
        fixture.punchcut("annotate").exits(0).says(&["double_f32", width]);
    }
}

const LANES: &str = "use punchcut::ndarray::ArrayView2;
use punchcut::prelude::*;

#[kernel]
pub fn rows(x: &[f32], out: &mut [f32], width: usize) {
    for row in 0..x.len() / width {
        for i in lanes(0..width) {
            out[i] += x[row * width + i];
        }
    }
}

#[kernel]
pub fn gather(x: &[f32], at: &[u32], out: &mut [f32]) {
    for i in lanes(0..at.len()) {
        out[i] = x[at[i] as usize];
    }
}

pub fn dispatched(values: ArrayView2<'_, f32>, picked: &[usize]) -> f32 {
    punchcut::simd::dispatch!(_simd => {
        picked.iter().filter_map(|&i| values.row(i).first().copied()).sum()
    })
}

#[kernel]
pub fn unused<T: Copy>(x: &[T]) -> T {
    x[0]
}

#[vectorize]
pub fn formula(x: f64) -> f64 {
    let costly = x.exp();
    costly + x
}

#[loss]
fn calling(y: f64, raw: f64) -> f64 {
    formula(raw) - y
}
";

#[test]
fn covers_kernels_dispatches_and_the_lines_of_a_formula() {
    let fixture = Fixture::new("lanes", LANES);
    fixture
        .write("Cargo.toml", &fixture.read("Cargo.toml").replace(", default-features = false", ""));
    let run = fixture.punchcut("annotate --deny bounds-check --output page.html").exits(1);
    let run = run.says(&["rows", "512/256/128", "Covered: 3 of 4", "in this target: unused."]);
    run.says(&["src/lib.rs:16", "`gather`", "src/lib.rs:22", "`dispatched`"]).counts("error:", 2);

    let page = fixture.read("page.html");
    let costly = page.split("class=\"line").find(|line| line.contains("let costly")).unwrap();
    assert!(costly.starts_with(" vector") && costly.contains("vscalef"), "{costly}");
    fixture.punchcut("expand calling").exits(0).says(&["fn gradient", "raw.exp()"]);
}
