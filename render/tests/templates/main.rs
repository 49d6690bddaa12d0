//! Templates, from files on disk to generated files.

mod errors;
mod files;
mod language;

use std::fs;
use std::path::PathBuf;

use punchcut_build::Templates;
use tempfile::TempDir;

const TYPES: &str = "types! { pub Real = [f32 { RESET = 1e-6 }, f64 { RESET = 1e-9 }]; }";

/// A package on disk, with a space in its path.
struct Package(TempDir);

impl Package {
    fn new(files: &[(&str, &str)]) -> Self {
        let package = Self(TempDir::with_prefix("a package ").unwrap());
        fs::create_dir(package.path("templates")).unwrap();
        fs::write(package.path("types.rs"), TYPES).unwrap();
        files.iter().for_each(|(name, text)| package.write(name, text));
        package
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.path("templates").join(name), text).unwrap();
    }

    fn templates(&self) -> Templates {
        Templates::new(self.path("templates")).types(self.path("types.rs"))
    }

    /// What `a.rs.tera` renders to, below the header.
    fn code(&self) -> String {
        body(&self.templates())
    }

    /// What the compiler is given for `a.rs.tera`, below the header, with relative paths.
    fn built(&self) -> String {
        self.templates().render_into(&self.path("out")).unwrap();
        let text = fs::read_to_string(self.path("out/a.rs")).unwrap();
        text.split_once('\n').unwrap().1.replace(self.path("templates/").to_str().unwrap(), "")
    }

    fn error(&self) -> String {
        self.templates().render_to_string("a").unwrap_err().to_string()
    }
}

fn body(templates: &Templates) -> String {
    templates.render_to_string("a").unwrap().split_once('\n').unwrap().1.to_owned()
}

fn one(template: &str) -> Package {
    Package::new(&[("a.rs.tera", template)])
}
