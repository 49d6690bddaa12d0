//! The source files of a target, and what punchcut stamps in them.

mod entries;
mod files;
mod sets;
mod stamped;

pub(crate) use entries::Entry;
pub(crate) use files::{File, Place, Texts, modules};
pub(crate) use stamped::{COPY_ATTRIBUTE, Kind, Stamped, copy_label, item_name};

use anyhow::Result;
use cargo_metadata::{Package, Target};

use crate::cargo::{self, Build, Workspace};
use sets::Sets;

/// The files of the chosen target and of its package's library, generated ones included.
pub(crate) struct Project {
    pub(crate) files: Vec<File>,
    pub(crate) stamped: Vec<Stamped>,
    pub(crate) entries: Vec<Entry>,
}

impl Project {
    pub(crate) fn load(workspace: &Workspace, build: &Build) -> Result<Self> {
        let Workspace { metadata, package, target, .. } = workspace;
        let read = |package: &Package, target: &Target, name: &str| {
            modules(package, target, name, build.out_dirs.get(&package.id).map(AsRef::as_ref))
        };
        let mut files = Vec::new();
        for own in
            cargo::library(package).filter(|library| *library != target).into_iter().chain([target])
        {
            files.extend(read(package, own, &own.name.replace('-', "_"))?);
        }
        let mut sets = Sets::default();
        files.iter().for_each(|file| sets.add(file));
        let nodes = metadata.resolve.iter().flat_map(|graph| &graph.nodes);
        for dependency in nodes.filter(|node| node.id == package.id).flat_map(|node| &node.deps) {
            let other = &metadata[&dependency.pkg];
            let mut names =
                other.dependencies.iter().map(|used| &*used.name).chain([other.name.as_str()]);
            if names.any(|name| name == "punchcut")
                && let Some(library) = cargo::library(other)
            {
                read(other, library, &dependency.name)?.iter().for_each(|file| sets.add(file));
            }
        }
        let stamped =
            files.iter().enumerate().flat_map(|(at, file)| stamped::find(at, file, &sets));
        let entries = files.iter().enumerate().flat_map(|(at, file)| entries::find(at, file));
        Ok(Self { stamped: stamped.collect(), entries: entries.collect(), files })
    }

    /// Fails if a file could not be parsed, since its items would go unseen.
    pub(crate) fn whole(self) -> Result<Self> {
        if let Some((file, error)) =
            self.files.iter().find_map(|file| Some((file, file.error.as_ref()?)))
        {
            anyhow::bail!("{}:{}: {error}", file.path.display(), error.span().start().line);
        }
        Ok(self)
    }

    /// The number of the file at `path`.
    pub(crate) fn find(&self, path: &std::path::Path) -> Option<usize> {
        let path = path.canonicalize().ok()?;
        self.files.iter().position(|file| file.path == path)
    }
}
