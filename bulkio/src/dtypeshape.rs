//! What a branch's array looks like.

use std::fmt;

use punchcut::DType;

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
    /// The fixed dimensions, after the first.
    pub dims: Vec<usize>,
    /// How many entries the whole branch has.
    pub entries: u64,
}

/// What an array holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Item {
    /// Numbers.
    Number(DType),
    /// The bytes of strings.
    Text,
    /// Records of these leaves, with no padding.
    Record(Vec<Leaf>),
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
        }
    }
}

impl DTypeShape {
    /// The type of the memory that holds it: `u8` for text, records and big-endian numbers.
    pub fn storage(&self) -> DType {
        match (&self.item, self.order) {
            (&Item::Number(dtype), ByteOrder::Native) => dtype,
            _ => DType::U8,
        }
    }

    /// Elements of [`Self::storage`] in one step along the first dimension.
    pub(crate) fn row_len(&self) -> usize {
        self.item.size() * self.dims.iter().product::<usize>() / self.storage().size()
    }
}

/// For example `f32[3]`, `list of big-endian i16` or `{x: f64, y: i32}`.
impl fmt::Display for DTypeShape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = if self.is_variable { "list of " } else { "" };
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
        }
    }
}

pub(crate) fn type_name(dtype: DType, dims: &[usize]) -> String {
    dims.iter().fold(dtype.to_string(), |name, len| format!("{name}[{len}]"))
}
