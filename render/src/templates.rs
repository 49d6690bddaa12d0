//! A folder of templates, and the steps from it to `OUT_DIR`.

use std::path::{Path, PathBuf};

use serde::Serialize;
use tera::{Context, Delimiters, Value};

use crate::engine::{Engine, Marks};
use crate::prepare::Source;
use crate::rust::Generated;
use crate::{Error, files, output, sets};

const SUFFIX: &str = ".rs.tera";
const DEFAULT_MAX_OUTPUT: usize = 4 << 20;

/// A folder of `*.rs.tera` files, with the data they can read.
#[derive(Debug)]
#[must_use = "nothing is rendered until `render` is called"]
pub struct Templates {
    folder: PathBuf,
    type_files: Vec<PathBuf>,
    data: Vec<(String, Result<Value, String>)>,
    delimiters: Delimiters,
    max_output: usize,
}

impl Templates {
    /// The templates under `folder`, which is relative to the package.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: folder.into(),
            type_files: Vec::new(),
            data: Vec::new(),
            delimiters: Delimiters::default(),
            max_output: DEFAULT_MAX_OUTPUT,
        }
    }

    /// Lets templates loop over the type sets that the Rust file `path` declares.
    pub fn types(mut self, path: impl Into<PathBuf>) -> Self {
        self.type_files.push(path.into());
        self
    }

    /// Gives every template the variable `name`.
    pub fn data(mut self, name: &str, value: &impl Serialize) -> Self {
        let value = Value::try_from_serializable(value).map_err(|error| error.to_string());
        self.data.push((name.to_owned(), value));
        self
    }

    /// Replaces `{{ }}`, `{% %}` and `{# #}`, in that order. Each delimiter is two bytes long.
    pub fn delimiters(
        mut self,
        expression: [&str; 2],
        statement: [&str; 2],
        comment: [&str; 2],
    ) -> Self {
        let owned = |pair: [&str; 2]| pair.map(|mark| mark.to_owned().into());
        let marks = &mut self.delimiters;
        [marks.variable_start, marks.variable_end] = owned(expression);
        [marks.block_start, marks.block_end] = owned(statement);
        [marks.comment_start, marks.comment_end] = owned(comment);
        self
    }

    /// Lets one template write `bytes`, and take a quarter as many loop steps. The default is 4 MiB.
    pub fn max_output(mut self, bytes: usize) -> Self {
        self.max_output = bytes;
        self
    }

    /// Renders each template into `OUT_DIR`, and tells cargo which files were read.
    ///
    /// # Errors
    /// If an input cannot be read, or a template fails.
    pub fn render(self) -> Result<(), Error> {
        for input in std::iter::once(&self.folder).chain(&self.type_files) {
            println!("cargo::rerun-if-changed={}", input.display());
        }
        let out_dir = std::env::var_os("OUT_DIR").ok_or_else(|| {
            Error::new(&self.folder, "`OUT_DIR` is not set; call `render` from build.rs")
        })?;
        self.render_into(&Path::new(&out_dir).join("punchcut"))
    }

    /// Renders `NAME.rs.tera` to `NAME.rs` in `folder`, for each template.
    ///
    /// Only changed files are written, and the output of a template that is gone is removed.
    ///
    /// # Errors
    /// If an input cannot be read, or a template fails. Nothing is written then.
    pub fn render_into(&self, folder: &Path) -> Result<(), Error> {
        let mut written = Vec::new();
        for (stem, generated) in self.generate(|_| true)? {
            let path = folder.join(format!("{stem}.rs"));
            output::write(&path, &generated)?;
            written.push(path);
        }
        output::remove_stale(folder, &self.folder, &written)
    }

    /// The code that `NAME.rs.tera` renders to, without comments that name its lines.
    ///
    /// # Errors
    /// If there is no such template, an input cannot be read, or the template fails.
    pub fn render_to_string(&self, name: &str) -> Result<String, Error> {
        let missing =
            || Error::new(&self.folder.join(format!("{name}{SUFFIX}")), "no such template");
        let (_, generated) = self.generate(|stem| stem == name)?.pop().ok_or_else(missing)?;
        Ok(generated.code)
    }

    fn generate(
        &self,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<(String, Generated)>, Error> {
        let (shared, sources) = (self.context()?, self.sources()?);
        let engine =
            Engine::new(&self.folder, &sources, &self.delimiters, self.max_output, Marks::Nowhere)?;
        let mut all = Vec::new();
        for source in &sources {
            let stem = source.name.strip_suffix(SUFFIX).filter(|stem| is_wanted(stem));
            let Some(stem) = stem else { continue };
            let mut context = shared.clone();
            add_table(&self.folder.join(format!("{stem}.toml")), &mut context)?;
            let header = output::header(&source.path);
            let code = engine.render(source, &context, &header)?;
            let generated = Generated { map: engine.trace(source, &context, &header, &code), code };
            generated.check(source, &sources)?;
            all.push((stem.to_owned(), generated));
        }
        Ok(all)
    }

    fn context(&self) -> Result<Context, Error> {
        let mut context = Context::new();
        for (name, value) in &self.data {
            let refused =
                |error| Error::new(&self.folder, format_args!("the data `{name}`: {error}"));
            context.insert_value(name.clone(), value.clone().map_err(refused)?);
        }
        self.type_files.iter().try_for_each(|path| sets::load(path, &mut context))?;
        Ok(context)
    }

    fn sources(&self) -> Result<Vec<Source>, Error> {
        let paths = files::list(&self.folder)?.into_iter();
        paths
            .filter(|path| path.extension().is_some_and(|extension| extension == "tera"))
            .map(|path| Ok(Source { name: self.name(&path), text: files::read(&path)?, path }))
            .collect()
    }

    /// What tera calls the template at `path`.
    fn name(&self, path: &Path) -> String {
        path.strip_prefix(&self.folder)
            .unwrap_or(path)
            .to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/")
    }
}

/// Adds the variables of the TOML file `path`, if there is one.
fn add_table(path: &Path, context: &mut Context) -> Result<(), Error> {
    if !path.exists() {
        return Ok(());
    }
    let text = files::read(path)?;
    let table: toml::Table = text.parse().map_err(|error: toml::de::Error| {
        Error::at(path, &text, error.span().unwrap_or_default(), error.message())
    })?;
    for (name, value) in table {
        if context.contains_key(&name) {
            let message = format!("`{name}` is a type set or `data` too; rename one of the two");
            return Err(Error::new(path, message));
        }
        context.insert_value(name, from_toml(value));
    }
    Ok(())
}

/// Through serde a date would become a map with a private key; here it is its text.
fn from_toml(value: toml::Value) -> Value {
    match value {
        toml::Value::Datetime(date) => date.to_string().into(),
        toml::Value::Array(items) => items.into_iter().map(from_toml).collect::<Vec<_>>().into(),
        toml::Value::Table(table) => {
            let entries = table.into_iter().map(|(key, value)| (key.into(), from_toml(value)));
            entries.collect::<tera::Map>().into()
        }
        scalar => Value::from_serializable(&scalar),
    }
}
