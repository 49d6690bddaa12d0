use std::fs::{self, File};
use std::time::SystemTime;

use punchcut_build::Templates;

use crate::{Package, one};

const STRUCTS: &str = "{% for F in Real %}\nstruct A{{ F.bits }};\n{% endfor %}\n";

#[test]
fn the_way_a_file_was_saved_changes_nothing() {
    let clean = one(STRUCTS).built();
    assert_eq!(clean, "struct A32; // a.rs.tera:2\nstruct A64; // a.rs.tera:2\n");
    for saved in
        [format!("\u{feff}{STRUCTS}"), STRUCTS.replace('\n', "\r\n"), STRUCTS.trim().into()]
    {
        assert_eq!(one(&saved).built(), clean);
    }
}

#[test]
fn origins_stay_out_of_literals_and_docs() {
    let kept = "/// Docs.\nconst A: &str = \"one\ntwo\\\n";
    let built = one(&format!("{kept}\"; // Why.\nstruct B; /* a\nb */\n")).built();
    assert_eq!(built, format!("{kept}\"; // Why. // a.rs.tera:4\nstruct B; /* a\nb */\n"));
}

#[test]
fn a_filtered_component_is_traced_to_its_call() {
    let package = one("{% component c() %}a_b{% endcomponent %}\nstruct {{ <c/> | camel }};");
    assert_eq!(package.built(), "\nstruct AB; // a.rs.tera:2\n");
}

#[test]
fn only_changed_files_are_written_and_old_ones_go() {
    let package = Package::new(&[("a.rs.tera", STRUCTS), ("b.rs.tera", "struct B;")]);
    let (a, other) = (package.path("out/a.rs"), one(""));
    fs::rename(other.path("templates/a.rs.tera"), other.path("templates/d.rs.tera")).unwrap();
    Templates::new(other.path("templates")).render_into(&package.path("out")).unwrap();
    package.built();
    File::options().write(true).open(&a).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    fs::rename(package.path("templates/b.rs.tera"), package.path("templates/c.rs.tera")).unwrap();
    package.built();
    assert_eq!(a.metadata().unwrap().modified().unwrap(), SystemTime::UNIX_EPOCH);
    let exists =
        ["b.rs", "b.map", "c.rs", "d.rs"].map(|name| package.path("out").join(name).exists());
    assert_eq!(exists, [false, false, true, true]);
}
