//! The fields and columns that the header lists, and that the footer adds to.

use super::element::Encoding;
use super::envelope::Frame;
use crate::Result;
use crate::error::check;

/// Each field's path repeats its parents' names, so a long one could fill the memory.
const LONGEST_NAME: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Plain,
    Collection,
    Record,
    Variant,
    /// A streamed object, or a role of a later format.
    Other,
}

pub(super) struct FieldRecord {
    pub(super) name: String,
    pub(super) type_name: String,
    pub(super) type_alias: String,
    pub(super) role: Role,
    /// Its length, if it is a fixed array.
    pub(super) repetitions: Option<u64>,
    pub(super) children: Vec<usize>,
    /// Its own columns, or those that it is a projection of.
    pub(super) columns: Vec<usize>,
}

pub(super) struct ColumnRecord {
    /// A column that cannot be read spoils only its own field.
    pub(super) encoding: Result<Encoding>,
    /// A field may have several sets of columns, of which each cluster uses one.
    pub(super) representation: u16,
    /// If it was added late, the elements before this one are not stored, and are zero.
    pub(super) first_element: u64,
}

#[derive(Default)]
pub(super) struct Schema {
    pub(super) fields: Vec<FieldRecord>,
    pub(super) top_fields: Vec<usize>,
    pub(super) columns: Vec<ColumnRecord>,
}

impl Schema {
    pub(super) fn extend(&mut self, frame: &mut Frame<'_>) -> Result<()> {
        let known = self.fields.len();
        let (parents, fields): (Vec<_>, Vec<_>) = frame.records(field)?.into_iter().unzip();
        self.fields.extend(fields);
        // Fields that are each other's parents lie under no top field, so nothing reaches them.
        for (id, parent) in (known..).zip(parents) {
            if parent == id {
                self.top_fields.push(id)
            } else {
                self.field(parent)?.children.push(id)
            }
        }
        for (field, column) in frame.records(column)? {
            let id = self.columns.len();
            self.field(field)?.columns.push(id);
            self.columns.push(column);
        }
        for (id, field) in
            frame.records(|alias| Ok((alias.u32()? as usize, alias.u32()? as usize)))?
        {
            check!(id < self.columns.len(), "there is no column {id}");
            self.field(field)?.columns.push(id);
        }
        Ok(())
    }

    fn field(&mut self, id: usize) -> Result<&mut FieldRecord> {
        check!(id < self.fields.len(), "there is no field {id}");
        Ok(&mut self.fields[id])
    }
}

/// A field, after its parent's number.
fn field(frame: &mut Frame<'_>) -> Result<(usize, FieldRecord)> {
    const IS_REPEATED: u16 = 1;
    let (_versions, parent) = (frame.u64()?, frame.u32()? as usize);
    let roles = [Role::Plain, Role::Collection, Role::Record, Role::Variant];
    let (role, flags) =
        (*roles.get(usize::from(frame.u16()?)).unwrap_or(&Role::Other), frame.u16()?);
    let (name, type_name, type_alias, _description) =
        (frame.text()?, frame.text()?, frame.text()?, frame.text()?);
    check!(name.len() <= LONGEST_NAME, "a field's name has {} bytes", name.len());
    let repetitions = (flags & IS_REPEATED != 0).then(|| frame.u64()).transpose()?;
    let (children, columns) = Default::default();
    Ok((parent, FieldRecord { name, type_name, type_alias, role, repetitions, children, columns }))
}

/// A column, after its field's number.
fn column(frame: &mut Frame<'_>) -> Result<(usize, ColumnRecord)> {
    const IS_LATE: u16 = 1;
    const HAS_RANGE: u16 = 2;
    let (code, bits, field) = (frame.u16()?, frame.u16()?, frame.u32()? as usize);
    let (flags, representation) = (frame.u16()?, frame.u16()?);
    // The sign says only that another representation was in use at that element.
    let first_element =
        if flags & IS_LATE == 0 { 0 } else { frame.u64()?.cast_signed().unsigned_abs() };
    let range = if flags & HAS_RANGE == 0 {
        None
    } else {
        Some([frame.u64()?, frame.u64()?].map(f64::from_bits))
    };
    Ok((
        field,
        ColumnRecord { encoding: Encoding::new(code, bits, range), representation, first_element },
    ))
}
