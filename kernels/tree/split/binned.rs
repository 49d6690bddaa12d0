//! The partitioner of binned data: a node's rows are put in order by counting.

use super::across::Group;
use super::partitioner::{Column, Gather, NodeRows, Partitioner, Pick, side};
use super::sort::{FEW, MISSING, NEW_VALUE, starts_from_counts};
use crate::histogram::{BinnedColumns, MISSING_BIN};
use crate::tree::Split;

impl BinnedColumns {
    /// The edge halfway between two bins.
    pub(super) fn edge_between(&self, feature: usize, [lower, upper]: [usize; 2]) -> f64 {
        self.bins.edges(feature)[lower.midpoint(upper - 1)]
    }
}

impl Partitioner for BinnedColumns {
    type State = ();

    const SPREADS: bool = true;

    fn binned(&self) -> Option<&Self> {
        Some(self)
    }

    fn spread(&self, rows: &[u32], features: &[u32], groups: &mut [Group]) {
        for (lane, &feature) in features.iter().enumerate() {
            let (column, values) = (self.column(feature as usize), self.values(feature as usize));
            for (group, &row) in groups.iter_mut().zip(rows) {
                group.0[lane] = values[usize::from(column[row as usize])];
            }
        }
    }

    fn column<'a>(
        &self,
        (): &(),
        node: NodeRows<'_>,
        pick: Pick,
        gather: &'a mut Gather,
    ) -> Column<'a> {
        let column = self.column(pick.feature);
        let bins = node.rows.iter().map(|&row| column[row as usize]);
        if node.rows.len() <= FEW {
            let values = self.values(pick.feature);
            gather.values.clear();
            gather.values.extend(bins.map(|bin| values[usize::from(bin)]));
            return gather.column(None);
        }
        let mut places = [0_u32; 256];
        gather.bins.clear();
        gather.bins.extend(bins.inspect(|&bin| places[usize::from(bin)] += 1));
        starts_from_counts(&mut places);
        let starts = places;
        gather.entries.resize(node.rows.len() + 1, 0);
        let entries = gather.entries.as_mut_slice();
        for (position, &bin) in (0..).zip(&gather.bins) {
            entries[places[usize::from(bin)] as usize] = position;
            places[usize::from(bin)] += 1;
        }
        starts.iter().for_each(|&start| entries[start as usize] |= NEW_VALUE);
        let entries = &mut entries[..node.rows.len()];
        let missing = &mut entries[starts[usize::from(MISSING_BIN)] as usize..];
        missing.iter_mut().for_each(|entry| *entry |= MISSING);
        Column::whole(entries)
    }

    fn threshold(&self, feature: usize, neighbours: [Option<u32>; 2]) -> f64 {
        let bins = neighbours.map(|row| {
            usize::from(self.column(feature)[row.expect("a column lists every row") as usize])
        });
        self.edge_between(feature, bins)
    }

    fn sides(&self, (): &(), node: NodeRows<'_>, split: &Split, sides: &mut [u32]) {
        let (column, values) = (self.column(split.feature), self.values(split.feature));
        for (goes, &row) in sides.iter_mut().zip(node.rows) {
            *goes = side(values[usize::from(column[row as usize])], split);
        }
    }
}
