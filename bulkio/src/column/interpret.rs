//! From a branch's leaves and class to its [`Encoding`].

use super::framing::{Framing, OBJECT_HEADER};
use super::nested::{Length, ListedLeaf, Nested, Number, Streamed};
use super::{Encoding, type_name};
use crate::error::check;
use crate::format::object::{Id, Object};
use crate::format::streamers::{Member, Streamers, code};
use crate::{DTypeShape, Error, Item, Leaf, Result};

/// A basket's length is a signed four-byte number, so no entry is larger.
const MOST_ROW_BYTES: usize = i32::MAX as usize;
/// `TBranchElement::fType` for a split `TClonesArray` or container, whose own baskets hold its size.
const COLLECTION: [i64; 2] = [3, 4];
/// `TBranchElement::fType` for a member of each object in a `TClonesArray`, or in a container.
const IN_COLLECTION: [i64; 2] = [31, 41];

pub(crate) fn interpret(
    branch: &Object<'_>,
    leaves: &[&Object<'_>],
    ids: &[Id],
    streamers: &Streamers,
) -> Result<Encoding> {
    let encoding = match leaves {
        _ if branch.has("fStreamerType") => element(branch, streamers)?,
        [] => return Err(Error::unsupported(format_args!("a {} without leaves", branch.class))),
        [only] => leaf(only, branch.text("fTitle"))?,
        _ => leaf_list(leaves, ids)?,
    };
    checked_size(&encoding)?;
    Ok(encoding)
}

fn checked_size(encoding: &Encoding) -> Result<usize> {
    let DTypeShape { item, dims, .. } = &encoding.layout;
    let item_size = if encoding.is_nested() { 1 } else { item.size() };
    let size = dims.iter().try_fold(item_size, |size, &len| size.checked_mul(len));
    check!(
        size.is_some_and(|size| (1..=MOST_ROW_BYTES).contains(&size)),
        "its dimensions are {dims:?}"
    );
    Ok(encoding.stored_row())
}

/// What stands between each `[` and its `]`.
pub(super) fn brackets(title: &str) -> impl Iterator<Item = &str> {
    title.split('[').skip(1).filter_map(|rest| Some(rest.split_once(']')?.0))
}

fn text(framing: Framing) -> Encoding {
    Encoding::rows(Item::Text, Vec::new(), framing, None)
}

fn number(code: i64, title: &str, dims: Vec<usize>, framing: Framing) -> Option<Encoding> {
    let Number { dtype, packing } = Number::of(code, title)?;
    Some(Encoding::rows(Item::Number(dtype), dims, framing, packing))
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
        class => return Err(Error::unsupported(format_args!("a {class}: it holds whole objects"))),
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

fn leaf_list(leaves: &[&Object<'_>], ids: &[Id]) -> Result<Encoding> {
    let encodings = leaves.iter().map(|object| leaf(object, "")).collect::<Result<Vec<_>>>()?;
    let (mut fields, mut offset) = (Vec::new(), 0);
    for (object, encoding) in leaves.iter().zip(&encodings) {
        let size = checked_size(encoding)?;
        if let (&Item::Number(dtype), Framing::Fixed, None) =
            (&encoding.layout.item, encoding.framing, encoding.packing)
        {
            let (name, dims) = (object.text("fName").into(), encoding.layout.dims.clone());
            fields.push(Leaf { name, dtype, dims, offset });
        }
        offset += size;
        check!(offset <= MOST_ROW_BYTES, "its leaves are too large");
    }
    if fields.len() == leaves.len() {
        return Ok(Encoding::rows(Item::Record(fields), Vec::new(), Framing::Fixed, None));
    }
    // Geant4's row-wise ntuples have strings and counted arrays among their leaves.
    let members = leaves.iter().zip(&encodings).enumerate().map(|(index, (object, encoding))| {
        let name = object.text("fName");
        let is_counter = |at: &usize| {
            let layout = &encodings[*at].layout;
            !layout.is_variable && layout.dims.is_empty() && encodings[*at].packing.is_none()
        };
        let counter = match object.objects("fLeafCount") {
            [Some(counter)] if encoding.layout.item != Item::Text => {
                let found = ids[..index].iter().position(|id| id == counter).filter(is_counter);
                Some(found.ok_or_else(|| {
                    Error::unsupported(format_args!(
                        "a leaf list whose leaf `{name}` is counted by another branch"
                    ))
                })?)
            }
            _ => None,
        };
        let kind = match encoding.layout.item {
            Item::Number(dtype) => Streamed::Number(Number { dtype, packing: encoding.packing }),
            _ => Streamed::Text(Length::Short),
        };
        Ok(ListedLeaf { name: name.into(), kind, dims: encoding.layout.dims.clone(), counter })
    });
    Ok(Encoding::nested(Nested::Leaves(members.collect::<Result<_>>()?)))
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
            type_name::parse(class)?.and_then(|kind| streamed(kind, &[], false))
        };
        return whole.ok_or_else(|| refusal(class));
    };
    let checksum = branch.integers("fCheckSum").next().map(|checksum| checksum as u32);
    let version = branch.integer::<i64>("fClassVersion")?;
    let member = (streamers.versions(class).find(|class| Some(class.checksum) == checksum))
        .or_else(|| streamers.versions(class).find(|class| class.version == version))
        .and_then(|class| class.members.get(index));
    let is_in_collection = IN_COLLECTION.contains(&kind);
    let Some(member) = member else {
        // A pair's members are in its name, so ROOT does not always describe it.
        let half = match type_name::parse(class)? {
            Some(Streamed::Pair(halves)) => halves.into_iter().nth(index),
            _ => None,
        };
        return half.and_then(|half| streamed(half, &[], is_in_collection)).ok_or_else(|| {
            Error::unsupported(format_args!(
                "a member of `{class}`: the file does not describe that class"
            ))
        });
    };
    data_member(member, is_in_collection)?.ok_or_else(|| {
        let each = if is_in_collection { " in each object of a collection" } else { "" };
        refusal(&format!("{}{each}", if member.is_base { &member.name } else { &member.type_name }))
    })
}

fn plain(is_in_collection: bool) -> Framing {
    if is_in_collection { Framing::Counted { skip: 0 } } else { Framing::Fixed }
}

fn data_member(member: &Member, is_in_collection: bool) -> Result<Option<Encoding>> {
    let numbers = |offset, framing| {
        number(member.code - offset, &member.comment, member.dims.clone(), framing)
    };
    let whole = |kind| streamed(kind, &member.dims, is_in_collection);
    Ok(match member.code {
        code::BITS => numbers(0, Framing::Bits { is_variable: is_in_collection }),
        code::CHAR_POINTER => whole(Streamed::Text(Length::Long)),
        ..code::ARRAY => numbers(0, plain(is_in_collection)),
        code::ARRAY..code::COUNTED => numbers(code::ARRAY, plain(is_in_collection)),
        code::COUNTED..code::OBJECT if is_in_collection || !member.dims.is_empty() => None,
        // One byte says whether the pointer is null.
        code::COUNTED..code::OBJECT => numbers(code::COUNTED, Framing::Counted { skip: 1 }),
        code::TSTRING => whole(Streamed::Text(Length::Short)),
        code::TSTRING_ARRAY => whole(Streamed::Text(Length::AfterHeader)),
        _ => type_name::parse(&member.type_name)?.and_then(whole),
    })
}

/// A value of type `kind` with dimensions `dims`: one an entry, or one for each object of a
/// collection. Whatever is only rows takes the faster way of a [`Framing`].
fn streamed(kind: Streamed, dims: &[usize], is_in_collection: bool) -> Option<Encoding> {
    let rows = |number: &Number, framing| {
        Encoding::rows(Item::Number(number.dtype), dims.to_vec(), framing, number.packing)
    };
    let is_single = dims.is_empty() && !is_in_collection;
    Some(match &kind {
        // Outside a container, a pair is an unsplit object.
        Streamed::Pair(_) => return None,
        Streamed::Number(number) => rows(number, plain(is_in_collection)),
        Streamed::Text(length) if is_single => text(match length {
            Length::Short => Framing::Text { skip: 0 },
            Length::AfterHeader => Framing::Text { skip: OBJECT_HEADER },
            Length::Long => Framing::Listed { skip: 0 },
        }),
        Streamed::List(element) if is_single && let Streamed::Number(number) = &**element => {
            rows(number, Framing::Listed { skip: OBJECT_HEADER })
        }
        _ => Encoding::nested(Nested::Member { kind, dims: dims.to_vec(), is_in_collection }),
    })
}
