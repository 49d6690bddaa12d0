use crate::Fixture;

const LIBRARY: &str = "use punchcut::prelude::*;
types! { pub Real = [f32 { Acc = f64 }, f64 { Acc = f64 }]; }

#[fused(F in Real)]
pub fn total(x: &[F]) -> F::Acc { x.iter().map(|&v| v as F::Acc).sum() }

#[loss]
pub fn half_poisson(y: f64, raw: f64) -> f64 { raw.exp() - y * raw }
";

#[test]
fn expands_copies_and_derivatives() {
    let fixture = Fixture::new("expanded", LIBRARY);
    let copies =
        ["// F = f32\npub fn total_f32(x: &[f32]) -> f64 {\n", "// F = f64\npub fn total_f64"];
    fixture.punchcut("expand total").exits(0).says(&copies).counts("gradient", 0);
    let formulas = ["fn gradient(y: f64, raw: f64) -> f64 {\n    raw.exp() - y\n}", "fn hessian"];
    fixture.punchcut("expand").exits(0).says(&copies).says(&formulas).counts("impl", 0);
    fixture.punchcut("expand half_poisson --full").exits(0).says(&["struct HalfPoisson"]);
    fixture.punchcut("expand totl").exits(2).says(&["`totl`", "half_poisson, total"]);
}

#[test]
fn renders_and_checks_committed_code() {
    let fixture = Fixture::new("committed", LIBRARY);
    let template =
        "{% for F in Real %}\n// Kept.\nstruct   A{{ F.bits }}([u8;{{ n }}]);\n{% endfor %}";
    fixture.write("templates/a.rs.tera", template);
    fixture.write("templates/a.toml", "n = 2");
    let render = |options: &str| fixture.punchcut(&format!("render templates/a.rs.tera{options}"));
    let printed =
        render("").exits(0).says(&["@generated", "// Kept.\nstruct A32([u8; 2]);\n"]).text;
    render(" -o src/a.rs --check").exits(1);
    render(" -o src/a.rs").exits(0);
    assert_eq!(fixture.read("src/a.rs"), printed);
    render(" -o src/a.rs --check").exits(0);
    fixture.write("templates/a.toml", "n = 3");
    render(" -o src/a.rs --check").exits(1).says(&["src/a.rs:3: out of date"]);
    assert_eq!(fixture.read("src/a.rs"), printed);
}

#[test]
fn renders_as_cargo_fmt_does_in_an_older_edition() {
    let fixture = Fixture::new("older", "mod a;\n");
    fixture.write("Cargo.toml", &fixture.read("Cargo.toml").replace("'2024'", "'2021'"));
    // The editions sort these names differently.
    fixture.write("templates/a.rs.tera", "pub use std::{u8, u16};");
    fixture.punchcut("render templates/a.rs.tera -o src/a.rs").exits(0);
    assert!(fixture.read("src/a.rs").contains("{u16, u8}"));
    fixture.cargo("fmt --check").exits(0);
    fixture.punchcut("render templates/a.rs.tera -o src/a.rs --check").exits(0);
}
