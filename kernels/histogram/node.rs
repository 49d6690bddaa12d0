//! The histogram of one node, for callers who grow trees of their own.

use super::accumulate::{Block, STRIDE, accumulate, combine, histogram_len};
use super::gradients::{Record, widen};
use super::split::{Search, SplitRules};
use super::{BinnedMatrix, Gradients, Totals};
use crate::model::{Error, check_room, ensure};
use crate::tree::Split;
use crate::tree::grow::Bounds;

/// The totals of a node's rows in each bin of each feature.
#[derive(Clone, Debug)]
pub struct Histogram<'a> {
    x: &'a BinnedMatrix,
    gradients: &'a Gradients,
    words: Vec<i64>,
}

/// The sum of a histogram's rows, which each feature has once.
pub(super) fn total(histogram: &[i64], words: usize) -> Record {
    let records = histogram[..STRIDE * words].chunks_exact(words).map(widen);
    records.fold([0; 2], |sum, record| [sum[0] + record[0], sum[1] + record[1]])
}

impl<'a> Histogram<'a> {
    /// The histogram of `rows`.
    ///
    /// # Errors
    /// If `gradients` has another number of rows than `x`, or `rows` are not strictly ascending
    /// rows of it.
    pub fn build(
        x: &'a BinnedMatrix,
        gradients: &'a Gradients,
        rows: &[u32],
    ) -> Result<Self, Error> {
        let received = format_args!("of length {}", gradients.rows());
        ensure(gradients.rows() == x.rows(), "gradients", received, x.rows())?;
        ensure(
            rows.is_sorted_by(|a, b| a < b)
                && rows.last().is_none_or(|&row| (row as usize) < x.rows()),
            "rows",
            "out of order or out of range",
            format_args!("strictly ascending rows below {}", x.rows()),
        )?;
        let len = histogram_len(x.bins().n_features(), gradients.grid.words);
        check_room::<i64>("a histogram", &[len])?;
        let mut words = vec![0; len];
        accumulate((x, gradients), rows, &mut words, (&mut Block::default(), true));
        Ok(Self { x, gradients, words })
    }

    /// The histogram of the sibling of `child`, exactly as if it had been built.
    ///
    /// # Errors
    /// If `child` is of other data, or has more rows in some bin.
    pub fn subtract(mut self, child: &Self) -> Result<Self, Error> {
        let is_related =
            std::ptr::eq(self.x, child.x) && std::ptr::eq(self.gradients, child.gradients);
        let fits = |feature| {
            (0..=u8::MAX).all(|bin| child.bin(feature, bin).count <= self.bin(feature, bin).count)
        };
        let is_part = is_related && (0..self.x.bins().n_features()).all(fits);
        ensure(is_part, "child", "of other rows", "a histogram of some of this one's rows")?;
        combine(&mut self.words, &child.words, -1);
        Ok(self)
    }

    /// The totals of one bin.
    ///
    /// # Panics
    /// If there is no such feature.
    pub fn bin(&self, feature: usize, bin: u8) -> Totals {
        assert!(feature < self.x.bins().n_features(), "there is no feature {feature}");
        let grid = self.gradients.grid;
        let start = (feature * STRIDE + usize::from(bin)) * grid.words;
        grid.totals(widen(&self.words[start..][..grid.words]))
    }

    /// The split with the largest positive gain. Of equal ones, that of the lowest feature.
    pub fn best_split(&self, rules: &SplitRules) -> Option<Split> {
        let (grid, bins) = (self.gradients.grid, self.x.bins());
        let total = total(&self.words, grid.words);
        let search = Search { bins, grid, rules, monotonic: &[], bounds: Bounds::NONE, total };
        let features: Vec<u32> = (0..bins.n_features() as u32).collect();
        search.best(&self.words, &features).map(|(split, _)| split)
    }
}
