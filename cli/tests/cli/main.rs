//! Runs `cargo punchcut` in small crates of its own.

mod annotate;
mod check;
mod generate;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const BUILD_SCRIPT: &str = r#"fn main() -> Result<(), punchcut_build::Error> {
    punchcut_build::Templates::new("templates").types("src/lib.rs").render()
}"#;

/// A crate that uses punchcut. All share one target folder, so punchcut is built once.
struct Fixture(PathBuf);

/// What a command printed, on both streams.
struct Run {
    code: Option<i32>,
    text: String,
}

impl Fixture {
    fn new(name: &str, library: &str) -> Self {
        let fixture = Self(scratch().join(name));
        if fixture.0.exists() {
            fs::remove_dir_all(&fixture.0).unwrap();
        }
        let manifest = format!(
            "[workspace]\n[package]\nname = '{name}'\nedition = '2024'\n[profile.dev]\ndebug = false\n\
             [dependencies]\npunchcut = {{ path = {:?}, default-features = false }}\n",
            repository().join("runtime")
        );
        fixture.write("Cargo.toml", &manifest);
        fixture.write("Cargo.lock", &fs::read_to_string(repository().join("Cargo.lock")).unwrap());
        fixture.write("src/lib.rs", library);
        fixture
    }

    fn with_build_script(self) -> Self {
        let path = repository().join("render");
        let dependency = format!("[build-dependencies]\npunchcut-build.path = {path:?}\n");
        self.write("Cargo.toml", &(self.read("Cargo.toml") + &dependency));
        self.write("build.rs", BUILD_SCRIPT);
        self
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.join(name)).unwrap()
    }

    fn punchcut(&self, arguments: &str) -> Run {
        self.run(env!("CARGO_BIN_EXE_cargo-punchcut"), &format!("punchcut {arguments}"))
    }

    fn cargo(&self, arguments: &str) -> Run {
        self.run(env!("CARGO"), arguments)
    }

    fn run(&self, program: &str, arguments: &str) -> Run {
        let mut command = Command::new(program);
        command.args(arguments.split(' ')).current_dir(&self.0);
        command.env("CARGO_TARGET_DIR", scratch().join("target")).env("CARGO_TERM_COLOR", "never");
        let output = command.output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        Run { code: output.status.code(), text }
    }
}

impl Run {
    #[track_caller]
    fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.text);
        self
    }

    /// Each of `parts` is printed, in this order.
    #[track_caller]
    fn says(self, parts: &[&str]) -> Self {
        let mut rest = &*self.text;
        for part in parts {
            rest =
                rest.split_once(part).unwrap_or_else(|| panic!("no `{part}` in\n{}", self.text)).1;
        }
        self
    }

    #[track_caller]
    fn counts(self, part: &str, count: usize) -> Self {
        assert_eq!(self.text.matches(part).count(), count, "`{part}` in\n{}", self.text);
        self
    }
}

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn scratch() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("cli, fixtures")
}
