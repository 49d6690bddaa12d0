//! Gives the leaves of a tree new values.

use punchcut::prelude::*;

use crate::model::Error;
use crate::tree::Tree;
use crate::tree::grow::Bounds;

/// A leaf, and some of its rows.
pub(super) type Piece<'a> = (u32, &'a [u32]);

/// Takes the value of a leaf, and its ascending rows.
type Fit<'a> = &'a (dyn Fn(f64, &[u32]) -> Result<f64, Error> + Sync);

/// Sets each leaf to what `fit` makes of its rows, each other node to the mean of its leaves, and
/// clips them all to the `monotonic` constraints.
pub(super) fn replace(
    tree: &mut Tree,
    pieces: &[Piece<'_>],
    monotonic: &[i8],
    fit: Fit<'_>,
) -> Result<(), Error> {
    let mut pieces = pieces.to_vec();
    pieces.sort_unstable_by_key(|&(leaf, _)| leaf);
    let leaves: Vec<&[Piece<'_>]> = pieces.chunk_by(|a, b| a.0 == b.0).collect();
    let cost = 5.0 * f64::from(tree.nodes()[0].n_node_samples) / leaves.len() as f64;
    let fitted = prange(&leaves).cost(cost).schedule(Schedule::Dynamic(1)).map(|pieces| {
        let value = tree.values[pieces[0].0 as usize];
        if let [(_, rows)] = pieces {
            return fit(value, rows);
        }
        // How a leaf is cut into pieces depends on the threads; the order of its sums must not.
        let mut rows: Vec<u32> = pieces.iter().flat_map(|(_, rows)| *rows).copied().collect();
        rows.sort();
        fit(value, &rows)
    });
    let mut values = std::mem::take(&mut tree.values);
    for (pieces, value) in leaves.iter().zip(fitted) {
        values[pieces[0].0 as usize] = value?;
    }
    let nodes = tree.nodes();
    for (index, node) in nodes.iter().enumerate().rev() {
        if let Some([left, right]) = node.children() {
            let share = nodes[right].weighted_n_node_samples / node.weighted_n_node_samples;
            values[index] = values[left] + share * (values[right] - values[left]);
        }
    }
    let mut bounds = vec![Bounds::NONE; nodes.len()];
    for (index, node) in nodes.iter().enumerate().filter(|_| !monotonic.is_empty()) {
        values[index] = bounds[index].clip(values[index]);
        if let Some([left, right]) = node.children() {
            let direction = monotonic[node.feature as usize];
            [bounds[left], bounds[right]] =
                bounds[index].of_children(direction, [values[left], values[right]]);
        }
    }
    tree.values = values;
    Ok(())
}
