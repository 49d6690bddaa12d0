use crate::Fixture;

#[test]
fn names_the_copies_of_a_fused_item() {
    let fixture = Fixture::new("copies", "#![doc = include_str!(\"../about.md\")]\npub mod sums;");
    fixture.write("about.md", "About.");
    fixture.write(
        "src/sums.rs",
        "use punchcut::{fused, sets::Floats as Real};
        #[fused(F in Real)]
        pub fn one(x: F) -> f64 { x }
        #[fused(F in Real)]
        pub mod all {
            pub fn same(_: F) -> u8 { true }
            pub fn differs(x: F) -> Vec<u8> { vec![x] }
        }",
    );
    fixture.punchcut("check").exits(1).counts("error[E0308]", 3).says(&[
        "src/sums.rs:3:",
        "in the copy `F = f32`\n",
        "src/sums.rs:6:",
        "in the copies `F = f32`, `F = f64`\n",
        "src/sums.rs:7:",
        "in the copy `F = f32`\n",
        "in the copy `F = f64`: mismatched types: expected `u8`, found `f64`",
    ]);
    fixture.write("src/sums.rs", "");
    fixture.punchcut("check").exits(0);
}

#[test]
fn follows_a_template_through_its_builds() {
    let library =
        "punchcut::types! { pub Real = [f32, f64]; }\npunchcut::include_template!(\"a\");";
    let fixture = Fixture::new("templated", library).with_build_script();
    let write = |body: &str| {
        let function = format!("pub fn f{{{{ F.bits }}}}(x: {{{{ F.name }}}}) -> f64 {{ {body} }}");
        fixture.write(
            "templates/a.rs.tera",
            &format!("{{% for F in Real %}}\n{function}\n{{% endfor %}}"),
        );
    };
    write("x");
    fixture.cargo("check").exits(101).says(&["E0308", "{ x } // templates/a.rs.tera:2"]);
    let at_source = ["--> templates/a.rs.tera:2:48", "{{ F.name }}", "in the copy `F = f32`"];
    fixture.punchcut("check").exits(1).says(&at_source);
    write("y");
    fixture.punchcut("check").exits(1).counts("error[E0425]", 1).says(&["`F = f32`, `F = f64`"]);
    write("{{ typo }}");
    fixture.cargo("check").exits(101).says(&["`typo`", "--> templates/a.rs.tera:2:51"]);

    write("x.into()");
    fixture.punchcut("expand a").exits(0).says(&["pub fn f32(x: f32) -> f64 {\n    x.into()\n}"]);
    let script_runs =
        |count| fixture.cargo("check -v").exits(0).counts("build-script-build`", count);
    fixture.write("notes.txt", "No input.");
    script_runs(0);
    for (input, text) in [("templates/a.toml", "n = 1"), ("src/lib.rs", library)] {
        fixture.write(input, text);
        script_runs(1);
    }
}
