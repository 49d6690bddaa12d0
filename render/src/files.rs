//! Reading inputs and writing outputs.

use std::fs;
use std::path::{Path, PathBuf};

use crate::Error;

/// The text of `path`, without a byte-order mark and with plain line ends.
///
/// # Errors
/// If it cannot be read as UTF-8.
pub fn read(path: &Path) -> Result<String, Error> {
    let text = fs::read_to_string(path).map_err(|error| Error::new(path, error))?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}

/// The files under `folder` that are not hidden, in a fixed order.
pub(crate) fn list(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let mut files = Vec::new();
    for entry in entries.map_err(|error| Error::new(folder, error))? {
        match entry.path() {
            _ if entry.file_name().to_string_lossy().starts_with('.') => {}
            path if path.is_dir() => files.extend(list(&path)?),
            path => files.push(path),
        }
    }
    files.sort();
    Ok(files)
}

/// Writes `text` unless the file holds it already, so that cargo sees no change.
pub(crate) fn write_if_changed(path: &Path, text: &str) -> Result<(), Error> {
    if fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    path.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| fs::write(path, text))
        .map_err(|error| Error::new(path, error))
}
