//! A tree's record as objects with named members, laid out by the file's [`Streamers`].

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use punchcut::DType;

use super::basket::Embedded;
use super::cursor::{Cursor, Pointer};
use super::streamers::{Member, Streamers, code, dtype_of};
use crate::{Error, Result};

/// How deeply objects may lie inside each other. A level of branches takes two or three.
const MOST_DEPTH: usize = 128;

/// An index into [`Objects`].
pub(crate) type Id = usize;

enum Value<'a> {
    /// One number or several.
    Numbers(&'a [u8], DType),
    Text(Cow<'a, str>),
    Objects(Vec<Option<Id>>),
}

#[derive(Default)]
pub(crate) struct Object<'a> {
    pub(crate) class: Cow<'a, str>,
    /// Those of base classes come first.
    members: Vec<(&'a str, Value<'a>)>,
    pub(crate) basket: Option<Arc<Embedded>>,
}

impl Object<'_> {
    fn get(&self, name: &str) -> Option<&Value<'_>> {
        self.members.iter().find(|member| member.0 == name).map(|member| &member.1)
    }

    /// Empty if there is no such member, here and below.
    pub(crate) fn integers(&self, name: &str) -> impl Iterator<Item = i64> + use<'_> {
        let (bytes, dtype) = match self.get(name) {
            Some(&Value::Numbers(bytes, dtype)) => (bytes, dtype),
            _ => (&[][..], DType::U8),
        };
        bytes.chunks_exact(dtype.size()).map(move |number| {
            let bits = (number[1..].iter())
                .fold(i64::from(number[0] as i8), |high, &low| high << 8 | i64::from(low));
            // Geant4 counts entries and bytes in doubles.
            if dtype == DType::F64 { f64::from_bits(bits as u64) as i64 } else { bits }
        })
    }

    pub(crate) fn text(&self, name: &str) -> &str {
        if let Some(Value::Text(text)) = self.get(name) { text } else { "" }
    }

    pub(crate) fn objects(&self, name: &str) -> &[Option<Id>] {
        if let Some(Value::Objects(ids)) = self.get(name) { ids } else { &[] }
    }

    /// A member that must be there.
    pub(crate) fn integer<T: TryFrom<i64>>(&self, name: &str) -> Result<T> {
        let value = self.integers(name).next().and_then(|value| value.try_into().ok());
        value.ok_or_else(|| Error::damaged(format_args!("a {} has no sound `{name}`", self.class)))
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }
}

/// The tree first, then its branches, leaves and embedded baskets.
pub(crate) type Objects<'a> = Vec<Object<'a>>;

pub(crate) fn parse<'a>(
    cursor: Cursor<'a>,
    class: &'a str,
    streamers: &'a Streamers,
) -> Result<Objects<'a>> {
    let root = Object { class: class.into(), ..Object::default() };
    let mut parser = Parser { cursor, streamers, objects: vec![root], by_tag: HashMap::new() };
    parser.members(0, class, 0)?;
    Ok(parser.objects)
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    streamers: &'a Streamers,
    objects: Objects<'a>,
    by_tag: HashMap<usize, Id>,
}

impl<'a> Parser<'a> {
    /// Reads into object `id` the members that `class` declares.
    fn members(&mut self, id: Id, class: &str, depth: usize) -> Result<()> {
        if depth > MOST_DEPTH {
            return Err(Error::unsupported(format_args!("objects nested over {MOST_DEPTH} deep")));
        }
        match class {
            "TObject" => return self.cursor.skip_tobject(),
            "TNamed" => {
                let texts = self.cursor.named()?.map(Value::Text);
                self.objects[id].members.extend(["fName", "fTitle"].into_iter().zip(texts));
                return Ok(());
            }
            "TBasket" => {
                self.objects[id].basket = Embedded::parse(&mut self.cursor)?.map(Arc::new);
                return Ok(());
            }
            _ => {}
        }
        let frame = self.cursor.frame()?;
        for member in self.streamers.members(class, frame.version) {
            if member.is_base {
                self.members(id, &member.name, depth + 1)?;
            } else if let Some(value) = self.value(id, member, depth + 1)? {
                self.objects[id].members.push((&member.name, value));
            } else {
                // No tree, branch or leaf has a member of use after one of an unknown kind.
                break;
            }
        }
        self.cursor.skip_to(frame.end)
    }

    fn value(&mut self, id: Id, member: &'a Member, depth: usize) -> Result<Option<Value<'a>>> {
        let value = if let Some(dtype) = dtype_of(member.code) {
            Value::Numbers(self.cursor.take(dtype.size())?, dtype)
        } else if let Some(dtype) = dtype_of(member.code - code::COUNTED) {
            let flag = self.cursor.u8()?;
            let count: usize =
                if flag == 0 { 0 } else { self.objects[id].integer(&member.counter)? };
            // Geant4 describes places as four bytes, and widens them in a file of over 2 GB.
            let dtype = if flag == 2 && member.name == "fBasketSeek" { DType::I64 } else { dtype };
            Value::Numbers(self.cursor.take(count.saturating_mul(dtype.size()))?, dtype)
        } else {
            match member.code {
                code::TSTRING => Value::Text(self.cursor.text()?),
                code::POINTER => {
                    let is_wanted =
                        ["TLeaf", "TBranch"].iter().any(|kind| member.type_name.starts_with(kind));
                    Value::Objects(vec![self.pointer(is_wanted, depth)?])
                }
                code::OBJECT if member.type_name == "TObjArray" => {
                    let (end, len) = self.cursor.object_array()?;
                    let ids = (0..len).map(|_| self.pointer(true, depth)).collect::<Result<_>>()?;
                    self.cursor.skip_to(end)?;
                    Value::Objects(ids)
                }
                code::OBJECT..=code::INLINE_POINTER if self.cursor.is_at_frame() => {
                    let end = self.cursor.frame()?.end;
                    self.cursor.skip_to(end)?;
                    Value::Objects(Vec::new())
                }
                _ => return Ok(None),
            }
        };
        Ok(Some(value))
    }

    fn pointer(&mut self, is_wanted: bool, depth: usize) -> Result<Option<Id>> {
        match self.cursor.pointer()? {
            Pointer::Tag(tag) => Ok(self.by_tag.get(&tag).copied()),
            Pointer::New { end, .. } if !is_wanted => self.cursor.skip_to(end).map(|()| None),
            Pointer::New { class, tag, end } => {
                let id = self.objects.len();
                self.objects.push(Object { class: class.clone(), ..Object::default() });
                self.by_tag.insert(tag, id);
                self.members(id, &class, depth)?;
                self.cursor.skip_to(end).map(|()| Some(id))
            }
        }
    }
}
