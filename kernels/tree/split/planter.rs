//! Grows trees with one splitter, whose buffers are kept from tree to tree.

use std::ops::Range;

use super::partitioner::Span;
use super::scorer::{Demands, Sample};
use super::search::Search;
use crate::model::{Error, Monitor};
use crate::tree::grow::{Bounds, Grower, Limits, Summary, grow};
use crate::tree::{Split, Tree};

pub(crate) struct Planter<'a> {
    search: Box<dyn Search + 'a>,
    limits: &'a Limits,
    /// The leaves of the last tree, each with a range of the splitter's rows.
    leaves: Vec<(u32, Range<u32>)>,
}

impl<'a> Planter<'a> {
    pub(super) fn new(search: Box<dyn Search + 'a>, limits: &'a Limits) -> Self {
        Self { search, limits, leaves: Vec::new() }
    }

    /// Grows a tree on `rows`, which are ascending and of positive weight.
    pub(crate) fn grow(
        &mut self,
        sample: Sample<'_>,
        rows: &[u32],
        seed: u64,
        monitor: &Monitor,
    ) -> Result<Tree, Error> {
        let limits = self.limits;
        let (mut growing, root) = self.start(sample, rows, seed);
        let (tree, moved) = grow(&mut growing, root, sample.y.layout.width(), limits, monitor)?;
        if let Some(moved) = moved {
            self.leaves.iter_mut().for_each(|(leaf, _)| *leaf = moved[*leaf as usize]);
        }
        Ok(tree)
    }

    /// The best split of a node of these rows.
    pub(super) fn split(&mut self, sample: Sample<'_>, rows: &[u32], seed: u64) -> Option<Split> {
        let (mut growing, mut root) = self.start(sample, rows, seed);
        growing.search(&mut root, sample.total_weight(rows), Bounds::NONE)
    }

    /// Pieces of the last tree's leaves, each with its rows.
    pub(crate) fn leaves(&self) -> impl Iterator<Item = (u32, &[u32])> {
        let rows = self.search.rows();
        self.leaves
            .iter()
            .map(|(leaf, range)| (*leaf, &rows[range.start as usize..range.end as usize]))
    }

    fn start<'g>(
        &'g mut self,
        sample: Sample<'g>,
        rows: &[u32],
        seed: u64,
    ) -> (Growing<'g, 'a>, Span) {
        self.leaves.clear();
        let root = self.search.start(rows, seed);
        let min_leaf_weight = self.limits.min_weight_fraction_leaf * sample.total_weight(rows);
        (Growing { planter: self, sample, min_leaf_weight }, root)
    }
}

struct Growing<'g, 'a> {
    planter: &'g mut Planter<'a>,
    sample: Sample<'g>,
    min_leaf_weight: f64,
}

impl Grower for Growing<'_, '_> {
    type Open = Span;

    fn describe(&mut self, span: &Span, value: &mut [f64]) -> Summary {
        self.planter.search.describe(self.sample, span, value)
    }

    fn search(&mut self, span: &mut Span, weight: f64, bounds: Bounds) -> Option<Split> {
        let demands = Demands { weight, min_leaf_weight: self.min_leaf_weight, bounds };
        self.planter.search.search(self.sample, span, demands)
    }

    fn divide(&mut self, span: Span, split: &Split, is_final: bool) -> [Span; 2] {
        self.planter.search.divide(span, split, is_final)
    }

    fn close(&mut self, span: Span, node: usize) {
        self.planter.leaves.push((node as u32, span.range.start as u32..span.range.end as u32));
    }
}
