//! The one format of saved models.
//!
//! | bytes | holds |
//! | --- | --- |
//! | 8 | `PUNCHCUT` |
//! | 4 | the format's version, little-endian |
//! | 4 | the CRC-32 of all that follows, little-endian |
//! | rest | two CBOR items: the kind of model as text, and the model as a map of named fields |

use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Error;

const MAGIC: [u8; 8] = *b"PUNCHCUT";
const VERSION: u32 = 1;
const HEADER_LEN: usize = 16;

/// A fitted model that can be stored. Later releases open what this one writes.
pub trait Saved: Serialize + DeserializeOwned {
    /// What the bytes call this kind of model. It never changes.
    const KIND: &'static str;

    /// Checks all that the model's methods rely on, so that no bytes can make them panic or hang.
    ///
    /// # Errors
    /// What is wrong.
    fn validate(&self) -> Result<(), String>;

    /// The model as bytes.
    fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = [&MAGIC[..], &VERSION.to_le_bytes(), &[0; 4]].concat();
        ciborium::into_writer(Self::KIND, &mut bytes)
            .and_then(|()| ciborium::into_writer(self, &mut bytes))
            .expect("a model is plain data");
        let checksum = crc32fast::hash(&bytes[HEADER_LEN..]);
        bytes[HEADER_LEN - 4..HEADER_LEN].copy_from_slice(&checksum.to_le_bytes());
        bytes
    }

    /// The model that [`Saved::to_bytes`] stored.
    ///
    /// # Errors
    /// If the bytes are damaged, from a later release, or of another kind of model.
    fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let mut body = checked_body(bytes).map_err(Error::Damaged)?;
        let unreadable = |error| Error::Damaged(format!("its contents are malformed ({error})"));
        let kind: String = ciborium::from_reader(&mut body).map_err(unreadable)?;
        if kind != Self::KIND {
            return Err(Error::Damaged(format!("it is a {kind:?}, not a {:?}", Self::KIND)));
        }
        let model: Self = ciborium::from_reader(&mut body).map_err(unreadable)?;
        model.validate().map_err(Error::Damaged)?;
        Ok(model)
    }

    /// Writes the model to a file. A file that is already there stays whole if this fails.
    ///
    /// # Errors
    /// If the file cannot be written.
    fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let mut unfinished = path.as_os_str().to_owned();
        unfinished.push(format!(".{}.partial", std::process::id()));
        std::fs::write(&unfinished, self.to_bytes())
            .and_then(|()| std::fs::rename(&unfinished, path))
            .map_err(|source| {
                // The error to report is the first one.
                let _ = std::fs::remove_file(&unfinished);
                Error::Io { path: path.to_owned(), source }
            })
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
