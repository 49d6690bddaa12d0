use crate::{Package, one};

#[track_caller]
fn assert_fails(package: &Package, place: &str, message: &str) {
    let error = package.error();
    assert!(error.contains(&format!("{place}\n")) && error.contains(message), "{error}");
}

#[test]
fn an_undefined_name_fails_everywhere() {
    for tag in [
        "{% if F.typo %}{% endif %}",
        "{% if false %}{% elif not F.typo %}{% endif %}",
        "{% if F.typo == 1 %}{% endif %}",
        "{% if 1 in [F.typo] %}{% endif %}",
        "{% if F.typo is string %}{% endif %}",
        "{% set x = F.typo %}",
        "{% set x = {'a': F.typo} %}",
        "{% for x in F.typo %}{% endfor %}",
        "{{ 'é' ~ F.typo }}",
        "{{ F.typo or 1 }}",
        "{{ 1 if F.typo else 2 }}",
        "{{ F.typo | str }}",
        "{{ 1 | default(value=F.typo) }}",
        "{{ <c a={F.typo}/> }}",
    ] {
        let package = Package::new(&[
            ("a.rs.tera", &format!("{{% for F in Real %}}\n  {{# gone #}}\n{tag}\n{{% endfor %}}")),
            ("c.tera", "{% component c(a) %}{% endcomponent %}"),
        ]);
        let column = tag[..tag.find("F.typo").unwrap()].chars().count() + 1;
        assert_fails(&package, &format!("a.rs.tera:3:{column}"), "`F.typo` is not defined");
        assert!(package.error().contains(&format!("3 | {tag}\n")));
    }
    assert_fails(&one("{{ Real[0].typo }}"), "a.rs.tera:1:12", "defined");
}

#[test]
fn mistakes_are_shown_at_their_line_and_column() {
    for (template, place, message) in [
        ("{% set x = 1 %}\n{{ x | snak }}", "2:8", "snak"),
        ("{% set x = 1 %}\n{{ x + }}", "2:8", "expected"),
        ("\n{% for F in Real %}\nstruct A;\n", "2:1", "has no `endfor`"),
        ("\nstruct {{ 1 ;\n", "2:8", "never closed"),
        ("\n{% include 'gone.tera' %}", "2:12", "gone.tera"),
        ("{% extends 'gone.tera' %}", "1:13", "gone.tera"),
        ("{% for a, b in [[1]] %}{% endfor %}", "1:16", "unpacks 2 values, but got `[1]`"),
        ("{{ '1e39' | literal(type='f32') }}", "1:13", "too large for `f32`"),
        ("#![allow(dead_code)]\nstruct A;", "1:1", "move this to the top of the module"),
        ("{# a #}\n//! Docs.\nstruct A;", "2:1", "move this to the top of the module"),
        ("{% for F in Real %}\nconst A{{ F.bits }}: u8 = ;\n{% endfor %}", "2:27", "with F = f32"),
        ("struct A;\nstruct {{ 1 }};", "2:8", "the line became `struct 1;`"),
        ("struct A;\nfn f() {\n", "2:8", "has no partner"),
        ("struct A;\nstruct B\n\n", "2:8", "not valid Rust"),
    ] {
        assert_fails(&one(template), &format!("a.rs.tera:{place}"), message);
    }
}

#[test]
fn tables_and_type_files_are_blamed_too() {
    let package = Package::new(&[("a.rs.tera", ""), ("a.toml", "a = 1\nb = ?")]);
    assert!(package.error().contains("a.toml:2:5"), "{}", package.error());
    package.write("a.toml", "Real = 1");
    assert!(package.error().contains("`Real` is a type set"));
    std::fs::write(package.path("types.rs"), "\ntypes! { Real = []; }").unwrap();
    assert_fails(&package, "types.rs:2:17", "at least one type");
}

#[test]
fn output_and_steps_are_limited() {
    let package = one("{% for n in range(end=20) %}struct LongName{{ n }};{% endfor %}");
    let error = package.templates().max_output(100).render_to_string("a").unwrap_err();
    assert!(error.to_string().contains("over 100 bytes"), "{error}");
    let silent = "{% set n = range(end=99999) %}{% for a in product(of=[n, n]) %}{% endfor %}";
    assert!(one(silent).error().contains("raise `max_output`"));
    let nested =
        one("{% for a in range(end=20) %}{% for b in range(end=20) %}{% endfor %}{% endfor %}");
    let error = nested.templates().max_output(400).render_to_string("a").unwrap_err();
    assert!(error.to_string().contains("over 100 steps"), "{error}");
}
