use crate::{Package, body, one};

/// Renders text that need not be Rust.
fn text(template: &str) -> String {
    let code = one(&format!("m! {{\n{template}\n}}")).code();
    code["m! {\n".len()..code.len() - 1].trim_end().to_owned()
}

#[test]
fn lines_of_only_tags_leave_nothing() {
    for tags in [
        "{% set x = 1 %}",
        "  {% set x = 1 %} {# why #}\t",
        "{% set x = [\n1,\n] %}",
        "{# two\nlines #}",
        "{% set x = '%}' %}",
    ] {
        assert_eq!(text(&format!("A\n{tags}\nB")), "A\nB", "{tags}");
    }
    assert_eq!(text("A {% set x = 1 %}\n\nB"), "A \n\nB");
    assert_eq!(text("{% raw %}\n{{ x }}\n{% if %}\n{% endraw %}"), "{{ x }}\n{% if %}");
}

#[test]
fn has_the_features_of_tempita() {
    for (template, expected) in [
        ("{% set n = 3 %}{{ n * 2 + 1 }} {{ -n }} {{ 'a' ~ n | str | upper }}", "7 -3 a3"),
        ("{% for F in Real %}{% if F.bits < 64 %}a{% elif F.bits %}b{% endif %}{% endfor %}", "ab"),
        ("{% for a, b, c in [[1, 2, 3], [4, 5, 6]] -%} {{ a + b * c }};{% endfor %}", "7;34;"),
        ("{% for k, v in {'z': 1, 'a': 2} %}{{ k }}{{ v }}{% endfor %}", "z1a2"),
        (
            "{% for F in Real %}{{ loop.index }}{% if not loop.last %},{% endif %}{% endfor %}",
            "1,2",
        ),
        (
            "{% for n in range(end=9) %}{% if n > 1 %}{% break %}{% endif %}{{ n }}{% endfor %}",
            "01",
        ),
        ("{% set n = n | default(value=4) %}{{ n }} {{ m is defined }}", "4 false"),
        ("{{ [F.bits for F in Real if F.name != 'f32'] }} {{ Real[0].name ~ '' }}", "[64] f32"),
        (
            "{% component c(a, b=2) %}{{ a + b }}{% endcomponent %}{% set a = 1 %}{{ <c a/> }} {{ <c a={a + 1} b={a}/> }}",
            "3 3",
        ),
        ("{% filter upper %}a{% endfilter %}{% set s %}b{% endset %}{{ s | length }}", "A1"),
    ] {
        assert_eq!(text(template), expected, "{template}");
    }
}

#[test]
fn has_what_rust_needs() {
    for (template, expected) in [
        (
            "{{ 'HalfGamma' | snake }} {{ 'a_b' | camel }} {{ 'aB' | screaming }}",
            "half_gamma AB A_B",
        ),
        ("{{ 'Re\u{301}sume\u{301}Loss' | snake }}", "r\u{e9}sum\u{e9}_loss"),
        (
            "{% for I, F in product(of=[['i', 'u'], Real]) %}{{ I }}{{ F.bits }} {% endfor %}",
            "i32 i64 u32 u64",
        ),
        ("{% for n, F in zip(of=[[8, 4], Real]) %}{{ n * F.bits }} {% endfor %}", "256 256"),
        (
            "{{ (0.1 + 0.2) | literal }} {{ [1, 2.0, true] | literal }}",
            "0.30000000000000004 [1, 2.0, true]",
        ),
        (
            "{% for F in Real %}{{ F.RESET | literal(type=F.name) }} {% endfor %}",
            "1e-6_f32 1e-9_f64",
        ),
        (
            "{{ [1 / 3, 2, '-inf'] | literal(type='f32') }}",
            "[0.33333334_f32, 2.0_f32, f32::NEG_INFINITY]",
        ),
        (r#"{{ 'a"\\\n<é' | literal }}"#, r#""a\"\\\n<é""#),
    ] {
        assert_eq!(text(template), expected, "{template}");
    }
}

#[test]
fn includes_and_inherits() {
    let package = Package::new(&[
        ("base.tera", "struct A;\n{% block more %}\nstruct B;\n{% endblock %}\n"),
        ("part.tera", "struct C{{ n }};\n"),
        (
            "a.rs.tera",
            "{% extends 'base.tera' %}\n{% block more %}\n{{ super() -}}\n{% include 'part.tera' %}\n{% endblock %}\n",
        ),
        ("a.toml", "n = 3"),
    ]);
    assert_eq!(
        package.built(),
        "struct A; // base.tera:1\nstruct B; // base.tera:3\nstruct C3; // part.tera:1\n"
    );
}

#[test]
fn takes_other_delimiters_and_data() {
    let package =
        one("<% for a, b in rows %>\n<# no #>\nfn f<< a >>() -> u8 {{ << b >> }}\n<% endfor %>");
    let templates = package.templates().delimiters(["<<", ">>"], ["<%", "%>"], ["<#", "#>"]);
    assert_eq!(body(&templates.data("rows", &[(1, 2)])), "fn f1() -> u8 {{ 2 }}\n");
}
