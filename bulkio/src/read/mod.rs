//! The ways to read: whole branches, clusters, and rows.

mod arrays;
mod clusters;
mod queue;
mod rows;

pub use clusters::{Cluster, Clusters, iterate};

use crate::column::Column;
use crate::format::basket::Place;

/// Roughly how many nanoseconds these baskets take each, so that a few small ones start no threads.
fn cost<'a>(baskets: impl ExactSizeIterator<Item = (&'a Column, usize)>) -> f64 {
    let count = baskets.len().max(1) as f64;
    let nanos = baskets.map(|(column, index)| {
        let basket = &column.baskets[index];
        let unpacked = column.bytes_per_entry as f64 * basket.len() as f64;
        let is_compressed =
            matches!(basket.place, Place::File { len, .. } if (len as f64) < unpacked);
        1000.0 + unpacked * if is_compressed { 1.0 } else { 0.2 }
    });
    nanos.sum::<f64>() / count
}
