//! The one format of saved models.
//!
//! | bytes | holds |
//! | --- | --- |
//! | 8 | `PUNCHCUT` |
//! | 4 | the format's version, little-endian |
//! | 4 | the CRC-32 of all that follows, little-endian |
//! | rest | two CBOR items: the kind of model as text, and the model as a map of named fields; then perhaps a third, a note as text |

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Error;

const MAGIC: [u8; 8] = *b"PUNCHCUT";
const VERSION: u32 = 1;
const HEADER_LEN: usize = 16;
/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// A fitted model that can be stored. Later releases open what this one writes.
pub trait Saved: Serialize + DeserializeOwned {
    /// What the bytes call this kind of model. It never changes.
    #[doc(hidden)]
    const KIND: &'static str;

    /// Checks all that the model's methods rely on, so that no bytes can make them panic or hang.
    ///
    /// # Errors
    /// What is wrong.
    #[doc(hidden)]
    fn validate(&self) -> Result<(), String>;

    /// The model as bytes.
    fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = [&MAGIC[..], &VERSION.to_le_bytes(), &[0; 4]].concat();
        append(&mut bytes, &Self::KIND);
        append(&mut bytes, self);
        bytes
    }

    /// The model that [`Saved::to_bytes`] stored.
    ///
    /// # Errors
    /// If the bytes are damaged, from a later release, or of another kind of model.
    fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let mut body = checked_body(bytes).map_err(Error::Damaged)?;
        let kind: String = ciborium::from_reader(&mut body).map_err(unreadable)?;
        if kind != Self::KIND {
            return Err(Error::Damaged(format!("it is a {kind:?}, not a {:?}", Self::KIND)));
        }
        let model: Self = ciborium::from_reader(&mut body).map_err(unreadable)?;
        model.validate().map_err(Error::Damaged)?;
        Ok(model)
    }

    /// Writes the model to a file. A file that is already there keeps its permissions, and stays
    /// whole until the new bytes are on the disk. A symbolic link is followed.
    ///
    /// # Errors
    /// If the file cannot be written.
    fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        write_whole(path.as_ref(), &self.to_bytes())
    }

    /// Reads what [`Saved::save`] wrote.
    ///
    /// # Errors
    /// If the file cannot be read, or as [`Saved::from_bytes`].
    fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        Self::from_bytes(
            &std::fs::read(path).map_err(|source| Error::Io { path: path.to_owned(), source })?,
        )
    }
}

/// Writes a saved model with a note after it, which loading the model ignores. Python keeps an
/// estimator's parameters and class labels there.
///
/// # Errors
/// If `model` is damaged, or the file cannot be written.
pub fn save_with_note(path: &Path, model: &[u8], note: &str) -> Result<(), Error> {
    checked_body(model).map_err(Error::Damaged)?;
    let mut bytes = model.to_vec();
    append(&mut bytes, &note);
    write_whole(path, &bytes)
}

/// The note that [`save_with_note`] wrote.
///
/// # Errors
/// If the bytes are damaged, or have no note.
pub fn read_note(bytes: &[u8]) -> Result<String, Error> {
    let mut body = checked_body(bytes).map_err(Error::Damaged)?;
    for _kind_and_model in 0..2 {
        ciborium::from_reader::<serde::de::IgnoredAny, _>(&mut body).map_err(unreadable)?;
    }
    if body.is_empty() {
        return Err(Error::Damaged(
            "it was saved from Rust, without an estimator's parameters".to_owned(),
        ));
    }
    ciborium::from_reader(body).map_err(unreadable)
}

/// Adds one CBOR item, and brings the checksum up to date.
fn append(bytes: &mut Vec<u8>, item: &impl Serialize) {
    ciborium::into_writer(item, &mut *bytes).expect("a model is plain data");
    let checksum = crc32fast::hash(&bytes[HEADER_LEN..]);
    bytes[HEADER_LEN - 4..HEADER_LEN].copy_from_slice(&checksum.to_le_bytes());
}

fn write_whole(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let write = || {
        // A pipe or a device is written to, never replaced.
        if path.metadata().is_ok_and(|found| !found.is_file()) {
            return std::fs::write(path, bytes);
        }
        let mut file = AtomicWriteFile::open(behind_links(path)?)?;
        file.write_all(bytes)?;
        file.commit()
    };
    write().map_err(|source| Error::Io { path: path.to_owned(), source })
}

/// Where the links at `path` lead. Unlike in `canonicalize`, no file need be there yet.
fn behind_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..=MOST_LINKS {
        let Ok(target) = path.read_link() else { return Ok(path) };
        path.pop();
        path.push(target);
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

fn unreadable(error: ciborium::de::Error<std::io::Error>) -> Error {
    Error::Damaged(format!("its contents are malformed ({error})"))
}

fn checked_body(bytes: &[u8]) -> Result<&[u8], String> {
    let rest = bytes.strip_prefix(&MAGIC).ok_or("it is not a punchcut model")?;
    let (version, rest) = rest.split_first_chunk().ok_or("it is cut short")?;
    let (checksum, body) = rest.split_first_chunk().ok_or("it is cut short")?;
    match u32::from_le_bytes(*version) {
        VERSION if u32::from_le_bytes(*checksum) == crc32fast::hash(body) => Ok(body),
        VERSION => Err("its checksum is wrong, so it is damaged or cut short".to_owned()),
        other => Err(format!(
            "it has format version {other} and this release reads version {VERSION}; upgrade punchcut"
        )),
    }
}
