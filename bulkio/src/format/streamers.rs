//! The file's own description of its classes. Only the classes that hold it are known beforehand.

use std::collections::HashMap;
use std::sync::LazyLock;

use punchcut::DType;

use super::cursor::{Cursor, Pointer};
use crate::Result;
use crate::error::check;

/// The codes of `TVirtualStreamerInfo::EReadWrite` that the reader tells apart.
pub(crate) mod code {
    /// A member that counts another's elements, signed or not.
    pub(crate) const COUNTER: i64 = 6;
    pub(crate) const CHAR_POINTER: i64 = 7;
    pub(crate) const DOUBLE32: i64 = 9;
    pub(crate) const BITS: i64 = 15;
    pub(crate) const FLOAT16: i64 = 19;
    /// Added to a number's code for an array of fixed size.
    pub(crate) const ARRAY: i64 = 20;
    /// Added for an array that another member counts.
    pub(crate) const COUNTED: i64 = 40;
    pub(crate) const OBJECT: i64 = 61;
    pub(crate) const INLINE_POINTER: i64 = 63;
    pub(crate) const POINTER: i64 = 64;
    pub(crate) const TSTRING: i64 = 65;
    pub(crate) const TSTRING_ARRAY: i64 = TSTRING + ARRAY;
}

/// The type of a number that is stored as it is. A `long` is always eight bytes in a file.
pub(crate) fn dtype_of(code: i64) -> Option<DType> {
    Some(match code {
        1 | 10 => DType::I8,
        2 => DType::I16,
        3 => DType::I32,
        4 | 16 => DType::I64,
        5 => DType::F32,
        8 => DType::F64,
        11 => DType::U8,
        12 => DType::U16,
        13 | code::COUNTER | code::BITS => DType::U32,
        14 | 17 => DType::U64,
        18 => DType::Bool,
        _ => return None,
    })
}

/// A base class or a data member.
#[derive(Debug, Default)]
pub(crate) struct Member {
    pub(crate) name: String,
    /// Its comment in the C++ source, which holds the range of a packed float.
    pub(crate) comment: String,
    pub(crate) type_name: String,
    pub(crate) code: i64,
    pub(crate) dims: Vec<usize>,
    pub(crate) is_base: bool,
    /// The member that counts this one's elements.
    pub(crate) counter: String,
}

#[derive(Debug)]
pub(crate) struct Class {
    pub(crate) version: i64,
    pub(crate) checksum: u32,
    pub(crate) members: Vec<Member>,
}

#[derive(Debug)]
pub(crate) struct Streamers(HashMap<String, Vec<Class>>);

impl Streamers {
    pub(crate) fn parse(mut cursor: Cursor<'_>) -> Result<Self> {
        let mut classes = HashMap::<_, Vec<_>>::new();
        for _ in 0..cursor.list()?.1 {
            if let Pointer::New { class, end, .. } = cursor.pointer()? {
                if class == "TStreamerInfo" {
                    let (name, class) = Class::parse(&mut cursor)?;
                    classes.entry(name).or_default().push(class);
                }
                cursor.skip_to(end)?;
            }
            let _option = cursor.string()?;
        }
        Ok(Self(classes))
    }

    /// Every version of a class that the file holds.
    pub(crate) fn versions(&self, class: &str) -> impl Iterator<Item = &Class> {
        self.0.get(class).into_iter().flatten()
    }

    /// The members of one version of a class; none if it is unknown.
    pub(crate) fn members(&self, class: &str, version: u16) -> &[Member] {
        match self.versions(class).find(|class| class.version == i64::from(version)) {
            Some(class) => &class.members,
            None => undescribed(class, version),
        }
    }
}

/// groot leaves the classes of leaves and branches undescribed. These are the members that we use.
fn undescribed(class: &str, version: u16) -> &'static [Member] {
    fn class_of(base: &str, members: &[(&str, i64)]) -> Vec<Member> {
        let base = Member { name: base.into(), is_base: true, ..Member::default() };
        let members = members.iter().map(|&(name, code)| Member {
            name: name.into(),
            code,
            type_name: if code == code::POINTER { "TLeaf*".into() } else { String::new() },
            ..Member::default()
        });
        [base].into_iter().chain(members).collect()
    }
    static LEAF: LazyLock<Vec<Member>> = LazyLock::new(|| {
        let sizes = [("fLen", 3), ("fLenType", 3), ("fOffset", 3)];
        let rest = [("fIsRange", 18), ("fIsUnsigned", 18), ("fLeafCount", code::POINTER)];
        class_of("TNamed", &[sizes, rest].concat())
    });
    static TYPED_LEAF: LazyLock<Vec<Member>> = LazyLock::new(|| class_of("TLeaf", &[]));
    static ELEMENT: LazyLock<Vec<Member>> = LazyLock::new(|| {
        let names = ["fClassName", "fParentName", "fClonesName"].map(|name| (name, code::TSTRING));
        let numbers = [
            ("fCheckSum", 13),
            ("fClassVersion", 2),
            ("fID", 3),
            ("fType", 3),
            ("fStreamerType", 3),
        ];
        class_of("TBranch", &[&names[..], &numbers].concat())
    });
    match (class, version) {
        ("TLeaf", 2) => &LEAF,
        ("TBranchElement", 10) => &ELEMENT,
        _ if class.strip_prefix("TLeaf").is_some_and(|kind| !kind.is_empty()) => &TYPED_LEAF,
        _ => &[],
    }
}

impl Class {
    fn parse(cursor: &mut Cursor<'_>) -> Result<(String, Self)> {
        cursor.frame()?;
        let [name, _] = cursor.named()?;
        let (checksum, version) = (cursor.u32()?, cursor.i32()?.into());
        let mut members = Vec::new();
        if let Pointer::New { .. } = cursor.pointer()? {
            for _ in 0..cursor.object_array()?.1 {
                if let Pointer::New { class, end, .. } = cursor.pointer()? {
                    members.push(Member::parse(cursor, &class)?);
                    cursor.skip_to(end)?;
                }
            }
        }
        Ok((name.into(), Self { version, checksum, members }))
    }
}

impl Member {
    fn parse(cursor: &mut Cursor<'_>, class: &str) -> Result<Self> {
        // One header for each class between this one and `TStreamerElement`.
        for _ in 0..if class == "TStreamerSTLstring" { 2 } else { 1 } {
            cursor.frame()?;
        }
        let element = cursor.frame()?;
        let [name, comment] = cursor.named()?.map(String::from);
        let (code, _size, _len) = (cursor.i32()?.into(), cursor.i32()?, cursor.i32()?);
        let rank = cursor.size()?;
        let mut extents = Cursor::new(cursor.take(5 * 4)?);
        check!(rank <= 5, "member `{name}` has {rank} dimensions");
        let dims = (0..rank).map(|_| extents.size()).collect::<Result<_>>()?;
        let type_name = cursor.text()?.into();
        cursor.skip_to(element.end)?;
        let counter = if class == "TStreamerBasicPointer" {
            cursor.take(4).and_then(|_| cursor.text())?.into()
        } else {
            String::new()
        };
        Ok(Self {
            name,
            comment,
            type_name,
            code,
            dims,
            is_base: class == "TStreamerBase",
            counter,
        })
    }
}
