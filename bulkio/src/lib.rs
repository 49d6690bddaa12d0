//! Reads ROOT's `TTree`s and `RNTuple`s straight into arrays, without ROOT.
//!
//! ```
//! use punchcut_bulkio::Tree;
//!
//! # fn main() -> Result<(), punchcut_bulkio::Error> {
//! let tree = Tree::open("tests/data/zstd.root", "events")?;
//! let arrays = tree.arrays(["f32", "hits"])?;
//! assert_eq!(arrays.values::<f32>("f32")?.len() as u64, tree.entries());
//! # Ok(()) }
//! ```
//!
//! | to | use |
//! | --- | --- |
//! | see what a file holds | [`File::trees`], [`Tree::branches`], [`Tree::dtypeshape`] |
//! | read whole branches | [`Tree::arrays`], [`Tree::arrays_into`] |
//! | read rows | [`Tree::recarray`] |
//! | stream in bounded memory | [`Tree::iterate`] |
//! | read many files as one | [`Chain`], [`iterate`] |
//! | read a remote file | [`File::from_reader`] |
//! | see where the time went | [`performance()`] |

mod array;
mod column;
mod dtypeshape;
mod error;
mod file;
mod format;
mod ntuple;
mod performance;
mod read;
mod selection;
mod store;
mod tree;
mod values;
mod workers;

pub use array::{Array, Arrays};
pub use dtypeshape::{ByteOrder, DTypeShape, Item, Leaf};
pub use error::Error;
pub use file::File;
pub use performance::{Performance, performance};
pub use read::{Chain, Cluster, Clusters, iterate};
pub use selection::Selection;
pub use tree::Tree;

type Result<T> = std::result::Result<T, Error>;

/// The examples of the manual, as tests.
#[cfg(doctest)]
#[doc = include_str!("../../docs/bulkio.md")]
struct Manual;
