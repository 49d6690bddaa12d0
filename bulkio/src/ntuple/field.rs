//! From the schema's fields to branches.
//!
//! A struct is a group, like a split class in a tree. A collection of structs is one branch, and
//! has a sub-branch for each member, so that one member can be read alone.

use std::collections::HashMap;
use std::sync::Arc;

use punchcut::DType;

use super::column::{Column, Elements, Node, Storage};
use super::envelope::Blobs;
use super::pages::{Clusters, Listed, Page};
use super::schema::{FieldRecord, Role, Schema};
use crate::dtypeshape::check_depth;
use crate::error::check;
use crate::format::codec::MOST_EXPANSION;
use crate::store::Store;
use crate::tree::Branch;
use crate::{Error, Result};

/// No fixed array has more elements, with those of the arrays inside it.
const MOST_REPETITIONS: u64 = i32::MAX as u64;

pub(super) fn branches(
    schema: &Schema,
    clusters: Clusters,
    blobs: Blobs,
    place: &str,
) -> Vec<Branch> {
    let mut builder = Builder {
        schema,
        pages: clusters.pages,
        storage: Storage { blobs, bounds: clusters.bounds }.into(),
        place,
        elements: HashMap::new(),
        branches: Vec::new(),
    };
    for &id in &schema.top_fields {
        let top = Context { depth: 0, repetitions: 1, is_in_collection: false };
        let name = &schema.fields[id].name;
        let parsed = builder.field(id, top);
        builder.add(name, name.clone(), parsed);
    }
    builder.branches
}

/// What lies around a field.
#[derive(Clone, Copy)]
struct Context {
    depth: usize,
    /// The product of the lengths of the fixed arrays.
    repetitions: u64,
    is_in_collection: bool,
}

/// A field, and the members of the struct that it is or holds.
struct Parsed {
    node: Result<Arc<Node>>,
    members: Vec<(String, Parsed)>,
}

impl Parsed {
    fn leaf(node: Result<Node>) -> Self {
        Self { node: node.map(Arc::new), members: Vec::new() }
    }

    /// Puts it, and each member on its own, inside a collection or an array.
    fn wrapped(self, wrap: &dyn Fn(Arc<Node>) -> Node) -> Self {
        Self {
            node: self.node.map(|node| wrap(node).into()),
            members: self
                .members
                .into_iter()
                .map(|(name, member)| (name, member.wrapped(wrap)))
                .collect(),
        }
    }
}

struct Builder<'a> {
    schema: &'a Schema,
    pages: Vec<Vec<Listed>>,
    storage: Arc<Storage>,
    place: &'a str,
    /// Each column so far, by its first representation. Projected fields share their source's.
    elements: HashMap<usize, Arc<Elements>>,
    branches: Vec<Branch>,
}

impl Builder<'_> {
    fn add(&mut self, name: &str, path: String, Parsed { node, members }: Parsed) {
        let place = format!("{}: field `{path}`", self.place);
        // If a member cannot be read, the others are still a group.
        let is_group = !members.is_empty()
            && !node.as_ref().is_ok_and(|node| !matches!(**node, Node::Struct(_)));
        let store = (!is_group).then(|| {
            let node = node.map_err(|error| error.within(&place))?;
            let (layout, columns, storage) =
                (node.layout(), node.columns(), Arc::clone(&self.storage));
            Ok(Store::Pages(Column { place, layout, node, storage, columns }.into()))
        });
        let index = self.branches.len();
        self.branches.push(Branch { path, name: name.into(), descendants: 0, store });
        for (name, member) in members {
            self.add(&name, format!("{}/{name}", self.branches[index].path), member);
        }
        self.branches[index].descendants = self.branches.len() - index - 1;
    }

    fn field(&mut self, id: usize, context: Context) -> Parsed {
        self.try_field(&self.schema.fields[id], context)
            .unwrap_or_else(|error| Parsed::leaf(Err(error)))
    }

    fn try_field(&mut self, field: &FieldRecord, mut context: Context) -> Result<Parsed> {
        check_depth(context.depth, "fields")?;
        context.depth += 1;
        let Some(len) = field.repetitions else { return self.single(field, context) };
        context.repetitions = context.repetitions.saturating_mul(len);
        if !(1..=MOST_REPETITIONS).contains(&context.repetitions) {
            return Err(Error::unsupported(format_args!(
                "a fixed array of {} elements",
                context.repetitions
            )));
        }
        Ok(self.single(field, context)?.wrapped(&|element| Node::Repeated(len as usize, element)))
    }

    /// A field, apart from its repetitions.
    fn single(&mut self, field: &FieldRecord, context: Context) -> Result<Parsed> {
        let inside = Context { is_in_collection: true, ..context };
        let columns = &self.schema.columns;
        let first = field.columns.first().map(|&id| columns[id].representation);
        let width =
            field.columns.iter().filter(|&&id| Some(columns[id].representation) == first).count();
        Ok(match (field.role, width, &*field.children) {
            (Role::Record, 0, _) => self.structure(field, context),
            // An array, an enum or an atomic only wraps its child.
            (Role::Plain, 0, &[child]) => self.field(child, context),
            (Role::Collection, 1, children) => {
                let ends = self.column(field, (0, width), true, context)?;
                let is_optional = [&field.type_name, &field.type_alias]
                    .iter()
                    .any(|name| name.starts_with("std::optional<"));
                let element = match *children {
                    [child] => self.field(child, inside),
                    _ => self.structure(field, inside),
                };
                element.wrapped(&|element| Node::List {
                    ends: Arc::clone(&ends),
                    element,
                    is_optional,
                })
            }
            (Role::Plain, 1, []) if field.type_name.contains("RNTupleCardinality<") => {
                Parsed::leaf(self.column(field, (0, width), true, context).map(Node::Counts))
            }
            (Role::Plain, 1, []) => {
                let elements = self.column(field, (0, width), false, context)?;
                let stored = columns[field.columns[0]].encoding.clone()?.dtype;
                Parsed::leaf(Ok(Node::Numbers(
                    declared(&field.type_name).unwrap_or(stored),
                    elements,
                )))
            }
            (Role::Plain, 2, []) => {
                let ends = self.column(field, (0, width), true, context)?;
                let letters =
                    Node::Numbers(DType::U8, self.column(field, (1, width), false, inside)?).into();
                Parsed::leaf(Ok(Node::Text { ends, letters }))
            }
            _ => {
                return Err(Error::unsupported(format_args!(
                    "a field of type `{}`",
                    field.type_name
                )));
            }
        })
    }

    fn structure(&mut self, field: &FieldRecord, context: Context) -> Parsed {
        let mut members = Vec::new();
        for &id in &field.children {
            let (child, parsed) = (&self.schema.fields[id], self.field(id, context));
            // The members of a base class count as the struct's own.
            if child.name.starts_with(":_")
                && child.role == Role::Record
                && (parsed.node.is_ok() || !parsed.members.is_empty())
            {
                members.extend(parsed.members);
            } else {
                members.push((child.name.clone(), parsed));
            }
        }
        // A member that hides an inherited one keeps the plain name.
        let mut later = HashMap::<String, usize>::new();
        for (name, _) in members.iter_mut().rev() {
            let hidden = later.entry(name.clone()).or_default();
            if *hidden > 0 {
                *name = format!("{name};{hidden}");
            }
            *hidden += 1;
        }
        let nodes = members.iter().map(|(name, member)| Ok((name.clone(), member.node.clone()?)));
        Parsed {
            node: nodes.collect::<Result<_>>().map(|nodes| Node::Struct(nodes).into()),
            members,
        }
    }

    /// The column at `index` in each of a field's representations of `width` columns.
    fn column(
        &mut self,
        field: &FieldRecord,
        (index, width): (usize, usize),
        is_index: bool,
        context: Context,
    ) -> Result<Arc<Elements>> {
        let ids = || field.columns.iter().copied().skip(index).step_by(width);
        for id in ids() {
            let is_sound = self.schema.columns[id].encoding.clone()?.is_index == is_index;
            check!(is_sound, "column {id} does not suit the type `{}`", field.type_name);
        }
        let per_entry = (!context.is_in_collection).then_some(context.repetitions);
        if let Some(known) = self.elements.get(&field.columns[index]) {
            check!(
                known.per_entry == per_entry,
                "it does not have the shape of the field it projects"
            );
            return Ok(Arc::clone(known));
        }
        let (mut pages, mut first_stored) = (Vec::new(), 0);
        for id in ids() {
            let column = &self.schema.columns[id];
            let encoding = column.encoding.clone()?;
            pages.extend(
                self.pages[id].iter().map(|listed| Page { listed: listed.clone(), encoding }),
            );
            first_stored = first_stored.max(column.first_element);
        }
        pages.sort_by_key(|page| page.listed.cluster);
        let follows = |pair: &[Page]| {
            let (before, page) = (&pair[0].listed, &pair[1].listed);
            before.cluster < page.cluster || before.elements.end == page.elements.start
        };
        check!(pages.windows(2).all(follows), "a cluster has two representations of it");
        let file_len = self.storage.blobs.file_len();
        for page in &pages {
            let len = page.listed.locator.len;
            check!(
                len as u64 <= file_len && page.unpacked_len() / MOST_EXPANSION <= len,
                "a page of {len} bytes in cluster {} claims {} elements",
                page.listed.cluster,
                page.len()
            );
        }
        check!(self.storage.blobs.could_hold(first_stored), "it starts at element {first_stored}");
        let bytes =
            pages.iter().map(|page| page.unpacked_len() as u64).fold(0, u64::saturating_add);
        let elements = Arc::new(Elements { pages, per_entry, first_stored, bytes });
        self.elements.insert(field.columns[index], Arc::clone(&elements));
        Ok(elements)
    }
}

/// The dtype of a C++ number.
fn declared(type_name: &str) -> Option<DType> {
    Some(match type_name.trim_start_matches("std::") {
        "bool" => DType::Bool,
        "int8_t" | "char" => DType::I8,
        "int16_t" => DType::I16,
        "int32_t" => DType::I32,
        "int64_t" => DType::I64,
        "uint8_t" | "byte" => DType::U8,
        "uint16_t" => DType::U16,
        "uint32_t" => DType::U32,
        "uint64_t" => DType::U64,
        "float" => DType::F32,
        "double" => DType::F64,
        _ => return None,
    })
}
