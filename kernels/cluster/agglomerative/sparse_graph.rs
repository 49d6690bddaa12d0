//! Merging along the edges of a connectivity graph.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use super::linkages::{centroid, ward_gap};
use super::{Linkage, Merge};
use crate::Error;
use crate::cluster::disjoint_sets::DisjointSets;
use crate::model::{Monitor, check_room};
use crate::neighbors::metric::Measure;
use crate::neighbors::rows::Rows;

/// The merges, and how many components `edges` has.
#[inline(never)]
pub(super) fn merges<M: Measure>(
    mut rows: Rows<'_, f64>,
    edges: &[[u32; 2]],
    linkage: Linkage,
    monitor: &Monitor,
) -> Result<(Vec<Merge>, usize), Error> {
    let count = rows.len();
    let (bridges, components) = bridges::<M>(&rows, edges, monitor)?;
    let distance = |rows: &Rows<'_, f64>, a: u32, b: u32, [size_a, size_b]: [f64; 2]| {
        let key = M::key(rows.row(a as usize), rows.row(b as usize), 1.0);
        if linkage == Linkage::Ward {
            ward_gap(key, size_a, size_b).sqrt()
        } else {
            M::distance_of(key, 1.0)
        }
    };
    // Each cluster's neighbours, with their distances. A merged cluster keeps one of its parts' rows as its name.
    let mut neighbors = vec![BTreeMap::new(); count];
    let (mut queue, mut sizes) = (BinaryHeap::new(), vec![1.0; count]);
    let link = |neighbors: &mut [BTreeMap<u32, f64>],
                queue: &mut BinaryHeap<_>,
                a: u32,
                b: u32,
                distance: f64| {
        neighbors[b as usize].insert(a, distance);
        if neighbors[a as usize].insert(b, distance) != Some(distance) {
            queue.push(Reverse((distance.to_bits(), a.min(b), a.max(b))));
        }
    };
    for (done, &[a, b]) in edges.iter().chain(&bridges).filter(|[a, b]| a != b).enumerate() {
        monitor.poll_at(done, 200.0)?;
        link(&mut neighbors, &mut queue, a, b, distance(&rows, a, b, [1.0; 2]));
    }

    let (mut merges, mut popped) = (Vec::with_capacity(count), 0);
    while let Some(Reverse((bits, a, b))) = queue.pop() {
        popped += 1;
        monitor.poll_at(popped, 100.0)?;
        // An entry is out of date once its edge has gone or changed.
        if neighbors[a as usize].get(&b).is_none_or(|distance| distance.to_bits() != bits) {
            continue;
        }
        let (kept, dropped) = if neighbors[a as usize].len() >= neighbors[b as usize].len() {
            (a, b)
        } else {
            (b, a)
        };
        let parts = [sizes[kept as usize], sizes[dropped as usize]];
        sizes[kept as usize] += parts[1];
        merges.push(([a, b], f64::from_bits(bits)));
        monitor.report(merges.len(), count - 1)?;
        let mut moved = std::mem::take(&mut neighbors[dropped as usize]);
        moved.keys().for_each(|&other| _ = neighbors[other as usize].remove(&dropped));
        moved.remove(&kept);
        if linkage == Linkage::Ward {
            let (merged, width) = (
                centroid(rows.widened(kept as usize), rows.widened(dropped as usize), parts),
                rows.width,
            );
            rows.values.to_mut()[kept as usize * width..][..width].copy_from_slice(&merged);
            moved.extend(&neighbors[kept as usize]);
        }
        for (other, to_dropped) in moved {
            let merged = match neighbors[kept as usize].get(&other) {
                _ if linkage == Linkage::Ward => {
                    distance(&rows, kept, other, [sizes[kept as usize], sizes[other as usize]])
                }
                Some(&to_kept) => linkage.combine([to_kept, to_dropped], parts),
                None => to_dropped,
            };
            link(&mut neighbors, &mut queue, kept, other, merged);
        }
    }
    Ok((merges, components))
}

/// The nearest pair of rows between each two components, and the number of components.
fn bridges<M: Measure>(
    rows: &Rows<'_, f64>,
    edges: &[[u32; 2]],
    monitor: &Monitor,
) -> Result<(Vec<[u32; 2]>, usize), Error> {
    let sets = DisjointSets::new(rows.len());
    edges.iter().for_each(|&[a, b]| _ = sets.join(a, b));
    let mut members: Vec<u32> = (0..rows.len() as u32).collect();
    members.sort_by_key(|&row| sets.root(row));
    let components: Vec<&[u32]> = members.chunk_by(|&a, &b| sets.root(a) == sets.root(b)).collect();
    // An edge is in two maps and in the queue.
    let count = edges.len() + components.len() * (components.len() - 1) / 2;
    check_room::<[u64; 10]>("the edges, with one between each two components", &[count])?;
    let mut bridges = Vec::new();
    for (index, component) in components.iter().enumerate() {
        for earlier in &components[..index] {
            let mut nearest = (u64::MAX, [0; 2]);
            for (done, &a) in component.iter().enumerate() {
                monitor.poll_at(done, (earlier.len() * rows.width) as f64)?;
                for &b in *earlier {
                    let key = M::key(rows.row(a as usize), rows.row(b as usize), 1.0).to_bits();
                    if key < nearest.0 {
                        nearest = (key, [a, b]);
                    }
                }
            }
            bridges.push(nearest.1);
        }
        monitor.report(0, rows.len() - 1)?;
    }
    Ok((bridges, components.len()))
}
