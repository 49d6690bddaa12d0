//! What reads return: arrays that own their memory or borrow it, and maps of them.

mod build;
mod memory;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use punchcut::ndarray::ArrayViewD;
use punchcut::{AnySlice, AnyVec, Element, match_dtype};

pub(crate) use memory::Memory;

use crate::column::numbers;
use crate::{ByteOrder, DTypeShape, Error, Item, Result, values};

#[derive(Clone, Debug)]
pub(crate) enum Values<'a> {
    Owned(AnyVec),
    Borrowed(AnySlice<'a>),
}

/// The values of some entries of one branch. An `Array<'static>` owns them.
///
/// Numbers, strings and lists of numbers are one array. Anything deeper has [inner](Self::inner)
/// arrays: a `vector<vector<float>>` is offsets into the entries of a list of `f32`.
#[derive(Clone, Debug)]
pub struct Array<'a> {
    pub(crate) layout: Arc<DTypeShape>,
    pub(crate) values: Values<'a>,
    /// Empty unless entries vary in length.
    pub(crate) offsets: Cow<'a, [usize]>,
    pub(crate) entries: usize,
    pub(crate) inner: Vec<Array<'a>>,
}

impl<'a> Array<'a> {
    /// Its name and type.
    pub fn dtypeshape(&self) -> &DTypeShape {
        &self.layout
    }

    /// How many entries it holds.
    pub fn entries(&self) -> usize {
        self.entries
    }

    fn rows(&self) -> usize {
        self.offsets.last().copied().unwrap_or(self.entries)
    }

    /// The number of entries, or of elements in all variable entries; then the fixed dimensions.
    pub fn shape(&self) -> Vec<usize> {
        [self.rows()].into_iter().chain(self.layout.dims.iter().copied()).collect()
    }

    /// If entries vary in length, entry `i` is `offsets[i]..offsets[i + 1]` of the first dimension.
    pub fn offsets(&self) -> Option<&[usize]> {
        self.layout.is_variable.then_some(&self.offsets)
    }

    /// The array of the elements of an [`Item::Nested`], or of each member of an [`Item::Struct`];
    /// otherwise none. Each has an entry for every item in this array's [shape](Self::shape).
    pub fn inner(&self) -> &[Self] {
        &self.inner
    }

    /// The inner array of one member of a struct.
    ///
    /// # Errors
    /// If it has no such member.
    pub fn member(&self, name: &str) -> Result<&Self> {
        let Item::Struct(members) = &self.layout.item else {
            return Err(self.mismatch("a struct"));
        };
        self.inner.iter().find(|member| member.layout.name == name).ok_or_else(|| {
            Error::not_found("member", name, members.iter().map(|member| &member.name))
        })
    }

    /// Its memory, of type [`DTypeShape::storage`], for a kernel with `dispatch`. It is empty if
    /// the values are in inner arrays.
    pub fn storage(&self) -> AnySlice<'_> {
        match &self.values {
            Values::Owned(values) => values::borrow(values),
            Values::Borrowed(values) => *values,
        }
    }

    /// Its memory as bytes, in the order that its type states.
    pub fn bytes(&self) -> &[u8] {
        values::bytes(self.storage())
    }

    /// All values, flat. Those of strings are `u8`.
    ///
    /// # Errors
    /// Unless they are `T`s in this machine's byte order.
    pub fn values<T: Element>(&self) -> Result<&[T]> {
        let is_plain = self.layout.order == ByteOrder::Native
            && matches!(self.layout.item, Item::Number(_) | Item::Text);
        T::slice(self.storage()).filter(|_| is_plain).ok_or_else(|| self.mismatch(T::DTYPE.name()))
    }

    /// All values, in their [shape](Self::shape).
    ///
    /// # Errors
    /// As [`Array::values`].
    pub fn view<T: Element>(&self) -> Result<ArrayViewD<'_, T>> {
        Ok(ArrayViewD::from_shape(self.shape(), self.values()?).expect("it holds whole rows"))
    }

    /// The values of each entry: a list, a fixed array, or the bytes of a string.
    ///
    /// # Errors
    /// As [`Array::values`].
    pub fn by_entry<T: Element>(&self) -> Result<impl ExactSizeIterator<Item = &[T]>> {
        let (values, offsets, row_len) = (self.values()?, self.offsets(), self.layout.row_len());
        let start = move |entry: usize| offsets.map_or(entry, |offsets| offsets[entry]) * row_len;
        Ok((0..self.entries()).map(move |entry| &values[start(entry)..start(entry + 1)]))
    }

    /// A copy of one leaf of a record array.
    ///
    /// # Errors
    /// If it has no such leaf.
    pub fn field(&self, name: &str) -> Result<Array<'static>> {
        let Item::Record(leaves) = &self.layout.item else { return Err(self.mismatch("a record")) };
        let leaf = leaves.iter().find(|leaf| leaf.name == name);
        let leaf = leaf
            .ok_or_else(|| Error::not_found("leaf", name, leaves.iter().map(|leaf| &leaf.name)))?;
        let layout = DTypeShape {
            name: format!("{}.{name}", self.layout.name),
            item: Item::Number(leaf.dtype),
            order: if leaf.dtype.size() == 1 { ByteOrder::Native } else { self.layout.order },
            dims: leaf.dims.clone(),
            ..DTypeShape::clone(&self.layout)
        };
        let mut bytes = vec![0; self.rows() * leaf.size()];
        let records = self.bytes().get(leaf.offset..).unwrap_or_default();
        values::copy_strided(records, self.layout.row_len(), &mut bytes, leaf.size(), leaf.size());
        let mut values = values::zeros(layout.storage(), self.rows() * layout.row_len())?;
        numbers(&bytes, false, values::borrow_mut(&mut values))?;
        Ok(Array::flat(layout.into(), self.entries, Values::Owned(values), Vec::new()))
    }

    /// Its [storage](Self::storage) and [offsets](Self::offsets), copied only if they are borrowed.
    pub fn into_parts(self) -> (AnyVec, Option<Vec<usize>>) {
        let values = match self.values {
            Values::Owned(values) => values,
            Values::Borrowed(values) => {
                match_dtype!(values, AnySlice(typed) => typed.to_vec().into())
            }
        };
        (values, self.layout.is_variable.then(|| self.offsets.into_owned()))
    }

    /// Its [parts](Self::into_parts), and its [inner](Self::inner) arrays.
    pub fn into_nested_parts(mut self) -> (AnyVec, Option<Vec<usize>>, Vec<Self>) {
        let inner = std::mem::take(&mut self.inner);
        let (values, offsets) = self.into_parts();
        (values, offsets, inner)
    }

    fn mismatch(&self, expected: &str) -> Error {
        Error::argument(&self.layout.name, format_args!("of type {}", self.layout), expected)
    }
}

/// The arrays of the selected branches, in the order asked for.
#[derive(Clone, Debug)]
pub struct Arrays<'a> {
    pub(crate) arrays: Vec<Array<'a>>,
    pub(crate) skipped: Arc<[(String, Error)]>,
}

impl<'a> Arrays<'a> {
    /// The array with this [name](DTypeShape::name).
    ///
    /// # Errors
    /// If there is none, or it was [skipped](Self::skipped).
    pub fn get(&self, name: &str) -> Result<&Array<'a>> {
        self.iter().find(|array| array.layout.name == name).ok_or_else(|| {
            match self.skipped.iter().find(|skipped| skipped.0 == name) {
                Some((_, reason)) => reason.clone(),
                None => {
                    Error::not_found("array", name, self.iter().map(|array| &array.layout.name))
                }
            }
        })
    }

    /// The flat values of the array with this name.
    ///
    /// # Errors
    /// As [`Arrays::get`] and [`Array::values`].
    pub fn values<T: Element>(&self, name: &str) -> Result<&[T]> {
        self.get(name)?.values()
    }

    /// The arrays under a branch with sub-branches, by their paths inside it.
    pub fn group(&self, name: &str) -> BTreeMap<&str, &Array<'a>> {
        self.iter()
            .filter_map(|array| {
                Some((array.layout.name.strip_prefix(name)?.strip_prefix('/')?, array))
            })
            .collect()
    }

    /// Each array.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Array<'a>> {
        self.arrays.iter()
    }

    /// The branches that a pattern or a group took in but that cannot be read, each with the reason.
    pub fn skipped(&self) -> &[(String, Error)] {
        &self.skipped
    }
}

impl<'a> IntoIterator for Arrays<'a> {
    type Item = Array<'a>;
    type IntoIter = std::vec::IntoIter<Array<'a>>;

    fn into_iter(self) -> Self::IntoIter {
        self.arrays.into_iter()
    }
}
