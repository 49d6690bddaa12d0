//! From a branch's leaves and class to its [`Encoding`].

use punchcut::DType;

use super::framing::{Framing, OBJECT_HEADER};
use super::{Encoding, Packing};
use crate::error::check;
use crate::format::object::Object;
use crate::format::streamers::{Member, Streamers, code, dtype_of};
use crate::{Error, Item, Leaf, Result};

/// A basket's length is a signed four-byte number, so no entry is larger.
const MOST_ROW_BYTES: usize = i32::MAX as usize;
/// `TBranchElement::fType` for a split `TClonesArray` or container, whose own baskets hold its size.
const COLLECTION: [i64; 2] = [3, 4];
/// `TBranchElement::fType` for a member of each object in a `TClonesArray`, or in a container.
const IN_COLLECTION: [i64; 2] = [31, 41];

pub(crate) fn interpret(
    branch: &Object<'_>,
    leaves: &[&Object<'_>],
    streamers: &Streamers,
) -> Result<Encoding> {
    let encoding = match leaves {
        _ if branch.has("fStreamerType") => element(branch, streamers)?,
        [] => return Err(Error::unsupported(format_args!("a {} without leaves", branch.class))),
        [only] => leaf(only, branch.text("fTitle"))?,
        _ => leaf_list(leaves)?,
    };
    checked_size(&encoding)?;
    Ok(encoding)
}

fn checked_size(encoding: &Encoding) -> Result<usize> {
    let size =
        encoding.dims.iter().try_fold(encoding.item.size(), |size, &len| size.checked_mul(len));
    check!(
        size.is_some_and(|size| (1..=MOST_ROW_BYTES).contains(&size)),
        "its dimensions are {:?}",
        encoding.dims
    );
    Ok(encoding.stored_row())
}

/// What stands between each `[` and its `]`.
pub(super) fn brackets(title: &str) -> impl Iterator<Item = &str> {
    title.split('[').skip(1).filter_map(|rest| Some(rest.split_once(']')?.0))
}

fn text(framing: Framing) -> Encoding {
    Encoding { item: Item::Text, dims: Vec::new(), framing, packing: None }
}

fn number(code: i64, title: &str, dims: Vec<usize>, framing: Framing) -> Option<Encoding> {
    let packed = |dtype| Some((dtype, Some(Packing::parse(title, dtype)?)));
    let (dtype, packing) = match code {
        code::DOUBLE32 => packed(DType::F64)?,
        code::FLOAT16 => packed(DType::F32)?,
        _ => (dtype_of(code)?, None),
    };
    Some(Encoding { item: Item::Number(dtype), dims, framing, packing })
}

fn leaf(leaf: &Object<'_>, branch_title: &str) -> Result<Encoding> {
    let unsigned = if leaf.integer::<i64>("fIsUnsigned")? == 0 { 0 } else { 10 };
    let code = match &*leaf.class {
        "TLeafC" => return Ok(text(Framing::Text { skip: 0 })),
        "TLeafB" => 1 + unsigned,
        "TLeafS" => 2 + unsigned,
        "TLeafI" => 3 + unsigned,
        "TLeafL" | "TLeafG" => 4 + unsigned,
        "TLeafF" => 5,
        "TLeafD" => 8,
        "TLeafO" => 18,
        "TLeafD32" => code::DOUBLE32,
        "TLeafF16" => code::FLOAT16,
        class => return Err(Error::unsupported(format_args!("a {class}: it is not flat data"))),
    };
    let (title, len) = (leaf.text("fTitle"), leaf.integer::<usize>("fLen")?);
    // Some versions give a packed leaf's title to its range, and only the branch's has dimensions.
    let dims = [title, branch_title]
        .into_iter()
        .map(|title| {
            brackets(title).filter_map(|inside| inside.trim().parse().ok()).collect::<Vec<usize>>()
        })
        .find(|dims| {
            dims.iter().try_fold(1, |product: usize, &len| product.checked_mul(len)) == Some(len)
        })
        .unwrap_or_else(|| vec![len]);
    let is_counted = matches!(leaf.objects("fLeafCount"), [Some(_)]);
    let framing = if is_counted { Framing::Counted { skip: 0 } } else { Framing::Fixed };
    let range = title
        .split_once('/')
        .filter(|(_, kind)| kind.starts_with(['d', 'f']))
        .map_or(title, |(_, kind)| kind);
    number(code, range, dims, framing)
        .ok_or_else(|| Error::unsupported(format_args!("`{title}`: its range is empty")))
}

fn leaf_list(leaves: &[&Object<'_>]) -> Result<Encoding> {
    let (mut fields, mut offset) = (Vec::new(), 0);
    for object in leaves {
        let (name, encoding) = (object.text("fName").to_owned(), leaf(object, "")?);
        let size = checked_size(&encoding)?;
        let Encoding { item: Item::Number(dtype), dims, framing: Framing::Fixed, packing: None } =
            encoding
        else {
            return Err(Error::unsupported(format_args!(
                "a leaf list whose leaf `{name}` is packed or varies in length"
            )));
        };
        fields.push(Leaf { name, dtype, dims, offset });
        offset += size;
        check!(offset <= MOST_ROW_BYTES, "its leaves are too large");
    }
    Ok(Encoding {
        item: Item::Record(fields),
        dims: Vec::new(),
        framing: Framing::Fixed,
        packing: None,
    })
}

/// A `TBranchElement`: a whole container, or one member of a split class.
fn element(branch: &Object<'_>, streamers: &Streamers) -> Result<Encoding> {
    let (class, kind) = (branch.text("fClassName"), branch.integer("fType")?);
    if COLLECTION.contains(&kind) {
        return Ok(number(code::COUNTER, "", Vec::new(), Framing::Fixed).expect("it is a number"));
    }
    let refusal = |what: &str| Error::unsupported(format_args!("a branch of type `{what}`"));
    let Ok(index) = usize::try_from(branch.integer::<i64>("fID")?) else {
        let whole = if matches!(class, "string" | "TString") {
            Some(text(Framing::Text { skip: 0 }))
        } else {
            container(class)
        };
        return whole.ok_or_else(|| refusal(class));
    };
    let (checksum, version) =
        (branch.integer::<i64>("fCheckSum")? as u32, branch.integer::<i64>("fClassVersion")?);
    let member = (streamers.versions(class).find(|class| class.checksum == checksum))
        .or_else(|| streamers.versions(class).find(|class| class.version == version))
        .and_then(|class| class.members.get(index))
        .ok_or_else(|| {
            Error::unsupported(format_args!(
                "a member of `{class}`: the file does not describe that class"
            ))
        })?;
    let is_in_collection = IN_COLLECTION.contains(&kind);
    data_member(member, is_in_collection).ok_or_else(|| {
        let each = if is_in_collection { " in each object of a collection" } else { "" };
        refusal(&format!("{}{each}", if member.is_base { &member.name } else { &member.type_name }))
    })
}

fn data_member(member: &Member, is_in_collection: bool) -> Option<Encoding> {
    let numbers = |offset, framing| {
        number(member.code - offset, &member.comment, member.dims.clone(), framing)
    };
    let plain = if is_in_collection { Framing::Counted { skip: 0 } } else { Framing::Fixed };
    match member.code {
        code::BITS => numbers(0, Framing::Bits { is_variable: is_in_collection }),
        code::CHAR_POINTER if !is_in_collection => Some(text(Framing::Listed { skip: 0 })),
        ..code::ARRAY => numbers(0, plain),
        code::ARRAY..code::COUNTED => numbers(code::ARRAY, plain),
        _ if is_in_collection || !member.dims.is_empty() => None,
        // One byte says whether the pointer is null.
        code::COUNTED..code::OBJECT => numbers(code::COUNTED, Framing::Counted { skip: 1 }),
        code::TSTRING => Some(text(Framing::Text { skip: 0 })),
        _ if member.type_name == "string" => Some(text(Framing::Text { skip: OBJECT_HEADER })),
        _ => container(&member.type_name),
    }
}

/// A sequence of numbers, from the name of its C++ type.
fn container(type_name: &str) -> Option<Encoding> {
    let (kind, element) = type_name.strip_suffix('>')?.split_once('<')?;
    if !matches!(kind, "vector" | "deque" | "list" | "set" | "ROOT::VecOps::RVec" | "ROOT::RVec") {
        return None;
    }
    let code = match element.trim() {
        "char" | "signed char" | "Char_t" | "int8_t" => 1,
        "short" | "Short_t" | "int16_t" => 2,
        "int" | "Int_t" | "int32_t" => 3,
        "long" | "long long" | "Long_t" | "Long64_t" | "int64_t" => 4,
        "float" | "Float_t" => 5,
        "double" | "Double_t" => 8,
        "Double32_t" => code::DOUBLE32,
        "unsigned char" | "UChar_t" | "uint8_t" => 11,
        "unsigned short" | "UShort_t" | "uint16_t" => 12,
        "unsigned int" | "UInt_t" | "uint32_t" => 13,
        "unsigned long" | "unsigned long long" | "ULong_t" | "ULong64_t" | "uint64_t" => 14,
        "bool" | "Bool_t" => 18,
        "Float16_t" => code::FLOAT16,
        _ => return None,
    };
    number(code, "", Vec::new(), Framing::Listed { skip: OBJECT_HEADER })
}
