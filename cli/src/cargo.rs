//! Chooses one target of one package, and runs cargo on it.

use std::collections::HashMap;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use cargo_metadata::diagnostic::Diagnostic;
use cargo_metadata::{
    Artifact, Message, Metadata, MetadataCommand, Package, PackageId, Target, TargetKind,
};

/// The options that cargo's own commands have too.
#[derive(clap::Args, Default, Hash)]
#[command(next_help_heading = "What to build")]
pub(crate) struct Selection {
    /// The package [default: the one around the current folder]
    #[arg(short, long)]
    package: Option<String>,
    /// A binary, instead of the library
    #[arg(long, value_name = "NAME", conflicts_with = "example")]
    bin: Option<String>,
    /// An example, instead of the library
    #[arg(long, value_name = "NAME")]
    example: Option<String>,
    /// Features to turn on
    #[arg(short = 'F', long)]
    features: Vec<String>,
    /// Turn on all features
    #[arg(long)]
    all_features: bool,
    /// Turn off the default features
    #[arg(long)]
    no_default_features: bool,
    /// The platform to build for
    #[arg(long, value_name = "TRIPLE")]
    pub(crate) target: Option<String>,
    /// The path of Cargo.toml
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
}

/// The target that a command works on.
pub(crate) struct Workspace {
    pub(crate) selection: Selection,
    pub(crate) metadata: Metadata,
    pub(crate) package: Package,
    pub(crate) target: Target,
}

/// What one run of cargo reported.
#[derive(Default)]
pub(crate) struct Build {
    pub(crate) has_passed: bool,
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(crate) out_dirs: HashMap<PackageId, PathBuf>,
    pub(crate) artifacts: Vec<Artifact>,
    /// What the compiler wrote to its standard output.
    pub(crate) printed: String,
}

pub(crate) fn library(package: &Package) -> Option<&Target> {
    use TargetKind::{CDyLib, DyLib, Lib, RLib, StaticLib};
    let is_library = |kind| matches!(kind, &(Lib | RLib | DyLib | CDyLib | StaticLib));
    package.targets.iter().find(|target| target.kind.iter().any(is_library))
}

pub(crate) fn folder(package: &Package) -> &Path {
    package.manifest_path.as_std_path().parent().unwrap_or(Path::new("."))
}

/// The nearest `Cargo.toml` above `file`.
pub(crate) fn manifest_around(file: &Path) -> Result<Option<PathBuf>> {
    let file = std::path::absolute(file)?;
    Ok(file.ancestors().map(|folder| folder.join("Cargo.toml")).find(|path| path.exists()))
}

impl Selection {
    /// The package that holds `file`.
    pub(crate) fn around(file: &Path) -> Result<Self> {
        Ok(Self { manifest_path: manifest_around(file)?, ..Self::default() })
    }

    pub(crate) fn resolve(self) -> Result<Workspace> {
        let mut command = MetadataCommand::new();
        if let Some(path) = &self.manifest_path {
            command.manifest_path(path);
        }
        let platform = self.target.as_deref().unwrap_or("host-tuple");
        let metadata = command.other_options([format!("--filter-platform={platform}")]).exec()?;
        let members = metadata.workspace_packages();
        let names =
            members.iter().map(|package| package.name.as_str()).collect::<Vec<_>>().join(", ");
        let package = match &self.package {
            Some(name) => members.into_iter().find(|package| *package.name == *name),
            None => metadata.root_package(),
        };
        let package =
            package.with_context(|| format!("choose one of these with `--package`: {names}"))?;
        let named = |name: &str, kind| {
            let is_it = |target: &&Target| target.name == name && target.kind.contains(&kind);
            package.targets.iter().find(is_it)
        };
        let target = match (&self.bin, &self.example) {
            (Some(name), _) => named(name, TargetKind::Bin),
            (_, Some(name)) => named(name, TargetKind::Example),
            _ => library(package).or_else(|| package.targets.iter().find(|target| target.is_bin())),
        };
        let target = target.with_context(|| format!("`{}` has no such target", package.name))?;
        let (package, target) = (package.clone(), target.clone());
        Ok(Workspace { selection: self, metadata, package, target })
    }
}

impl Workspace {
    /// `cargo SUBCOMMAND` for the target.
    pub(crate) fn cargo(&self, subcommand: &str) -> Command {
        let Selection { features, all_features, no_default_features, target, .. } = &self.selection;
        let mut command = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        command.args([subcommand, "--message-format=json", "--package", &self.package.id.repr]);
        command.arg("--manifest-path").arg(&self.package.manifest_path);
        command.arg(match &self.target {
            target if target.is_bin() => format!("--bin={}", target.name),
            target if target.is_example() => format!("--example={}", target.name),
            _ => "--lib".to_owned(),
        });
        command.args(features.iter().map(|features| format!("--features={features}")));
        command.args(all_features.then_some("--all-features"));
        command.args(no_default_features.then_some("--no-default-features"));
        command.args(target.iter().map(|triple| format!("--target={triple}")));
        command
    }

    /// Where this program keeps its files.
    pub(crate) fn scratch(&self) -> PathBuf {
        self.metadata.target_directory.join("punchcut").join(self.package.name.as_str()).into()
    }

    /// `path` as the compiler would print it.
    pub(crate) fn shown(&self, path: &Path) -> String {
        path.strip_prefix(&self.metadata.workspace_root).unwrap_or(path).display().to_string()
    }
}

impl Build {
    pub(crate) fn run(command: &mut Command) -> Result<Self> {
        let mut child = command.stdout(Stdio::piped()).spawn().context("cannot run cargo")?;
        let mut build = Self::default();
        let messages =
            child.stdout.take().into_iter().map(BufReader::new).flat_map(Message::parse_stream);
        for message in messages {
            match message? {
                Message::CompilerMessage(said) => build.diagnostics.push(said.message),
                Message::BuildScriptExecuted(script) => {
                    build.out_dirs.insert(script.package_id, script.out_dir.into());
                }
                Message::CompilerArtifact(artifact) => build.artifacts.push(artifact),
                Message::TextLine(line) => build.printed.extend([&*line, "\n"]),
                _ => {}
            }
        }
        build.has_passed = child.wait()?.success();
        Ok(build)
    }
}
