//! Merging where any two clusters may merge.

use punchcut::prelude::*;
use punchcut::simd::dispatch;

use super::linkages::{Centroids, Clusters, blocks_of, least};
use super::pairs::Pairs;
use super::{Linkage, Merge};
use crate::Error;
use crate::model::Monitor;
use crate::neighbors::blocks::BLOCK;
use crate::neighbors::metric::Measure;
use crate::neighbors::rows::Rows;

#[inline(never)]
pub(super) fn merges<M: Measure>(
    rows: &Rows<'_, f64>,
    linkage: Linkage,
    monitor: &Monitor,
) -> Result<Vec<Merge>, Error> {
    match linkage {
        Linkage::Single => spanning_tree::<M>(rows, monitor),
        // Where the pairs take little more memory than the rows, each is measured only once.
        Linkage::Ward if rows.len() > 32 * rows.width => {
            nearest_first(Centroids::new(rows), rows.len(), monitor)
        }
        _ => nearest_first(Pairs::new::<M>(rows, linkage, monitor)?, rows.len(), monitor),
    }
}

/// Each cluster remembers its nearest among the later ones, and a merged cluster takes the earlier
/// place. No merge brings a cluster nearer than the nearer of its parts was, so what is remembered
/// stays a lower bound, and is looked up again only when it comes first.
fn nearest_first(
    mut clusters: impl Clusters,
    count: usize,
    monitor: &Monitor,
) -> Result<Vec<Merge>, Error> {
    let (mut gaps, mut partners): (Vec<f64>, Vec<usize>) = prange(0..count)
        .schedule(Schedule::Dynamic(64))
        .cost(0.2 * count as f64)
        .map(|cluster| monitor.poll().map(|()| clusters.nearest_after(cluster)))
        .into_iter()
        .collect::<Result<_, Error>>()?;
    // By the number of merges done: when each cluster last changed, and when it last looked.
    let (mut changed, mut looked) = (vec![0; count], vec![0; count]);
    let mut merges = Vec::with_capacity(count);
    while merges.len() + 1 < count {
        let (gap, first) = least(&gaps);
        let second = partners[first];
        if changed[second] <= looked[first] {
            merges.push(([first as u32, second as u32], clusters.distance_of(gap)));
            clusters.merge(first, second);
            (changed[first], changed[second], gaps[second]) =
                (merges.len(), merges.len(), f64::INFINITY);
            monitor.report(merges.len(), count - 1)?;
        } else {
            monitor.poll()?;
        }
        ((gaps[first], partners[first]), looked[first]) =
            (clusters.nearest_after(first), merges.len());
    }
    Ok(merges)
}

/// Prim's algorithm, in memory linear in the rows.
fn spanning_tree<M: Measure>(rows: &Rows<'_, f64>, monitor: &Monitor) -> Result<Vec<Merge>, Error> {
    // The rows outside the tree fill the first slots.
    let (mut blocks, mut outside) = (blocks_of(rows), (0..rows.len() as u32).collect::<Vec<_>>());
    let padded = rows.len().next_multiple_of(BLOCK);
    let (mut keys, mut sources) = (vec![f64::INFINITY; padded], vec![0; padded]);
    let (mut edges, mut slot): (Vec<Merge>, _) = (Vec::with_capacity(rows.len()), 0);
    while outside.len() > 1 {
        let (joined, last) = (outside.swap_remove(slot), outside.len());
        blocks.set(slot, rows.widened(outside.get(slot).map_or(0, |&row| row as usize)));
        (keys[slot], sources[slot]) = (keys[last], sources[last]);
        let parts = keys
            .as_chunks_mut::<BLOCK>()
            .0
            .iter_mut()
            .zip(sources.as_chunks_mut::<BLOCK>().0)
            .take(last.div_ceil(BLOCK))
            .enumerate();
        dispatch!(simd => for (block, (keys, sources)) in parts {
            let fresh = blocks.keys::<_, M>(simd, block, rows.row(joined as usize), 1.0);
            for at in 0..BLOCK {
                sources[at] = if fresh[at] < keys[at] { joined } else { sources[at] };
                keys[at] = if fresh[at] < keys[at] { fresh[at] } else { keys[at] };
            }
        });
        let key;
        (key, slot) = least(&keys[..last]);
        edges.push(([sources[slot], outside[slot]], M::distance_of(key, 1.0)));
        monitor.report(edges.len(), rows.len() - 1)?;
    }
    edges.sort_by(|a, b| a.1.total_cmp(&b.1));
    Ok(edges)
}
