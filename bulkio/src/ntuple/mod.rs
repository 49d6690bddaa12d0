//! `RNTuple`, format 1.0. Apart from its anchor, every number in it is little-endian.
//!
//! `envelope` checks the blocks of metadata, `schema` and `pages` parse them, `field` makes a
//! branch of each field, `read` assembles arrays, and `element` decodes a page.

mod column;
mod element;
mod envelope;
mod field;
mod pages;
mod read;
mod schema;

use std::sync::Arc;

pub(crate) use column::Column;
use envelope::{Anchor, Kind};
use pages::Clusters;
pub(crate) use read::{measure, read};
use schema::Schema;

use crate::error::check;
use crate::format::key::Record;
use crate::format::source::Source;
use crate::{Result, Tree};

/// Parses all the metadata behind an anchor.
pub(crate) fn open(record: &Record, source: &Arc<Source>, place: &str) -> Result<Tree> {
    let anchor = Anchor::parse(record.cursor(), source).map_err(|error| error.within("anchor"))?;
    let mut schema = Schema::default();
    let header_checksum = anchor.blobs.envelope(Kind::Header, anchor.header, |header| {
        header.feature_flags()?;
        let (_name, _description, _writer) = (header.text()?, header.text()?, header.text()?);
        schema.extend(header)
    })?;
    let mut groups = Vec::new();
    anchor.blobs.envelope(Kind::Footer, anchor.footer, |footer| {
        footer.feature_flags()?;
        check!(footer.u64()? == header_checksum, "it belongs to another header");
        let mut extension = footer.record()?;
        if !extension.is_empty() {
            schema.extend(&mut extension)?;
        }
        groups = footer.records(|group| {
            let (_first_entry, _entries, _clusters) = (group.u64()?, group.u64()?, group.u32()?);
            group.link()
        })?;
        Ok(())
    })?;
    let mut clusters = Clusters::new(schema.columns.len());
    for link in groups {
        anchor.blobs.envelope(Kind::PageList, link, |list| {
            check!(list.u64()? == header_checksum, "it belongs to another header");
            clusters.extend(list)
        })?;
    }
    Ok(Tree {
        place: place.into(),
        entries: clusters.entries(),
        source: Arc::clone(source),
        branches: field::branches(&schema, clusters, anchor.blobs, place).into(),
    })
}
