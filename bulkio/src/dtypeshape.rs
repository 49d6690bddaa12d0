//! What a branch's array looks like.

use std::fmt;
use std::sync::Arc;

use punchcut::DType;

use crate::{Error, Result};

/// How deeply branches, fields and containers may lie inside each other.
const MOST_DEPTH: usize = 32;

/// Refuses what is nested too deeply for the code that recurses into it.
pub(crate) fn check_depth(depth: usize, what: &str) -> Result<()> {
    if depth > MOST_DEPTH {
        return Err(Error::unsupported(format_args!("{what} nested over {MOST_DEPTH} deep")));
    }
    Ok(())
}

/// The type and shape of a branch's array, known without reading a basket.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DTypeShape {
    /// The name that was asked for, or the branch's path if a pattern found it. In a group it is
    /// the group's name, a `/`, and the path inside the group.
    pub name: String,
    /// The branch with sub-branches that was asked for, if this is one of those.
    pub group: Option<String>,
    /// What it is an array of.
    pub item: Item,
    /// The order of each number's bytes.
    pub order: ByteOrder,
    /// Whether entries differ in length, so that the array has offsets.
    pub is_variable: bool,
    /// Whether it is a `std::optional`: a variable entry of one element, or of none.
    pub is_optional: bool,
    /// The fixed dimensions, after the first.
    pub dims: Vec<usize>,
    /// How many entries the whole branch has; 0 in the types inside an [`Item`].
    pub entries: u64,
}

/// What an array holds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Item {
    /// Numbers.
    Number(DType),
    /// The bytes of strings.
    Text,
    /// Records of these leaves, with no padding.
    Record(Vec<Leaf>),
    /// Lists or strings, which are the entries of an [inner array](crate::Array::inner) of this type.
    Nested(Arc<DTypeShape>),
    /// Structs, with an [inner array](crate::Array::inner) for each member. Those of a pair or a
    /// tuple are named `_0`, `_1` and so on.
    Struct(Vec<Arc<DTypeShape>>),
}

/// One field of a record.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Leaf {
    /// Its name.
    pub name: String,
    /// The type of its elements.
    pub dtype: DType,
    /// Its array dimensions; none for a single number.
    pub dims: Vec<usize>,
    /// Where it starts in the record, in bytes.
    pub offset: usize,
}

/// The order of a number's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByteOrder {
    /// This machine's.
    Native,
    /// The file's, after [`Selection::swap_bytes(false)`](crate::Selection::swap_bytes).
    Big,
}

impl Leaf {
    pub(crate) fn size(&self) -> usize {
        self.dtype.size() * self.dims.iter().product::<usize>()
    }
}

impl Item {
    /// In bytes.
    pub(crate) fn size(&self) -> usize {
        match self {
            Self::Number(dtype) => dtype.size(),
            Self::Text => 1,
            Self::Record(leaves) => leaves.iter().map(Leaf::size).sum(),
            Self::Nested(_) | Self::Struct(_) => 0,
        }
    }

    /// Whether its values are in inner arrays.
    pub(crate) fn is_nested(&self) -> bool {
        matches!(self, Self::Nested(_) | Self::Struct(_))
    }

    pub(crate) fn inner(&self) -> &[Arc<DTypeShape>] {
        match self {
            Self::Nested(element) => std::slice::from_ref(element),
            Self::Struct(members) => members,
            _ => &[],
        }
    }
}

impl DTypeShape {
    /// One `item` an entry, with no name yet.
    pub(crate) fn of(item: Item) -> Self {
        Self {
            name: String::new(),
            group: None,
            is_variable: item == Item::Text,
            is_optional: false,
            item,
            order: ByteOrder::Native,
            dims: Vec::new(),
            entries: 0,
        }
    }

    pub(crate) fn structure<'a>(members: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        let named = |(name, member): (&str, Self)| Arc::new(Self { name: name.into(), ..member });
        Self::of(Item::Struct(members.into_iter().map(named).collect()))
    }

    /// Any number of these an entry.
    pub(crate) fn listed(self) -> Self {
        Self { is_variable: true, ..self.into_element() }
    }

    /// A fixed array of these an entry.
    pub(crate) fn repeated(self, dims: &[usize]) -> Self {
        if dims.is_empty() {
            return self;
        }
        let element = self.into_element();
        Self { dims: [dims, &element.dims].concat(), ..element }
    }

    /// An array has one set of offsets, so elements that vary in length go in an inner one.
    fn into_element(self) -> Self {
        if self.is_variable { Self::of(Item::Nested(self.into())) } else { self }
    }

    /// Whether two branches could be parts of one array.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        (&self.item, &self.dims, self.is_variable, self.is_optional, self.order)
            == (&other.item, &other.dims, other.is_variable, other.is_optional, other.order)
    }

    /// Items in one step along the first dimension.
    pub(crate) fn row_items(&self) -> usize {
        self.dims.iter().product()
    }

    /// The type of the memory that holds it: `u8` for text, records and big-endian numbers.
    pub fn storage(&self) -> DType {
        match (&self.item, self.order) {
            (&Item::Number(dtype), ByteOrder::Native) => dtype,
            _ => DType::U8,
        }
    }

    /// Elements of [`Self::storage`] in one step along the first dimension.
    pub(crate) fn row_len(&self) -> usize {
        self.item.size() * self.row_items() / self.storage().size()
    }
}

/// For example `f32[3]`, `list of big-endian i16` or `{x: f64, y: i32}`.
impl fmt::Display for DTypeShape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = match (self.is_optional, self.is_variable) {
            (true, _) => "optional ",
            (_, true) => "list of ",
            _ => "",
        };
        let order = if self.order == ByteOrder::Big { "big-endian " } else { "" };
        match &self.item {
            Item::Text => f.write_str("string"),
            &Item::Number(dtype) => write!(f, "{list}{order}{}", type_name(dtype, &self.dims)),
            Item::Record(leaves) => {
                let leaves = leaves
                    .iter()
                    .map(|leaf| format!("{}: {}", leaf.name, type_name(leaf.dtype, &leaf.dims)));
                write!(f, "{order}{{{}}}", leaves.collect::<Vec<_>>().join(", "))
            }
            Item::Nested(element) if self.dims.is_empty() => write!(f, "{list}{element}"),
            Item::Nested(element) => {
                write!(f, "{list}{}", type_name(format_args!("({element})"), &self.dims))
            }
            Item::Struct(members) => {
                let members: Vec<_> =
                    members.iter().map(|member| format!("{}: {member}", member.name)).collect();
                let structure = format!("{{{}}}", members.join(", "));
                write!(f, "{list}{}", type_name(structure, &self.dims))
            }
        }
    }
}

pub(crate) fn type_name(item: impl fmt::Display, dims: &[usize]) -> String {
    dims.iter().fold(item.to_string(), |name, len| format!("{name}[{len}]"))
}
