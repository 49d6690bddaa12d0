//! Binned data, in two layouts: by feature for dividing rows, and by row for histograms.

use ndarray::{Array2, ArrayView1, ArrayView2, Axis};
use punchcut::prelude::*;
use punchcut::simd::Float;

use super::{Bins, MISSING_BIN};
use crate::model::{Error, Monitor, check_room};

/// The features of a panel.
pub(super) const PANEL: usize = 32;

/// One row's bins in one panel. It never straddles two cache lines.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
pub(super) struct Line(pub(super) [u8; PANEL]);

#[derive(Clone, Debug)]
pub(crate) struct BinnedColumns {
    pub(crate) bins: Bins,
    /// A row for each feature.
    codes: Array2<u8>,
    /// For each feature and bin, a value that every split sends where it sends the bin.
    values: Vec<[f64; 256]>,
}

impl BinnedColumns {
    #[inline]
    pub(crate) fn column(&self, feature: usize) -> &[u8] {
        self.codes.row(feature).to_slice().expect("codes are made in row order")
    }

    #[inline]
    pub(crate) fn values(&self, feature: usize) -> &[f64; 256] {
        &self.values[feature]
    }

    #[inline]
    pub(crate) fn value(&self, row: usize, feature: usize) -> f64 {
        self.values[feature][usize::from(self.codes[(feature, row)])]
    }
}

/// The bin of each value of a matrix, made by [`Bins::transform`].
#[derive(Clone, Debug)]
pub struct BinnedMatrix {
    pub(crate) columns: BinnedColumns,
    /// A row for each panel.
    lines: Array2<Line>,
}

impl BinnedMatrix {
    pub(super) fn new<F: Float>(
        bins: Bins,
        x: ArrayView2<'_, F>,
        monitor: &Monitor,
    ) -> Result<Self, Error> {
        const BLOCK: usize = 512;
        let (rows, features) = x.dim();
        check_room::<u8>(
            "the binned features",
            &[features.next_multiple_of(PANEL), 2 * (rows + size_of::<[f64; 256]>())],
        )?;
        let values: Vec<[f64; 256]> = (0..features).map(|at| representatives(&bins, at)).collect();
        // Infinity must not pass the last edge, as NaN does.
        let limits: Vec<[f64; 256]> = values
            .iter()
            .enumerate()
            .map(|(feature, values)| {
                let mut limits = *values;
                limits[bins.edges(feature).len()..255].fill(f64::INFINITY);
                limits
            })
            .collect();
        let mut codes = Array2::zeros((features, rows));
        let mut lines = Array2::<Line>::default((features.div_ceil(PANEL), rows));
        let blocks = x
            .axis_chunks_iter(Axis(0), BLOCK)
            .zip(codes.axis_chunks_iter_mut(Axis(1), BLOCK))
            .zip(lines.axis_chunks_iter_mut(Axis(1), BLOCK));
        let blocks = prange(blocks.collect::<Vec<_>>()).cost(3.0 * (BLOCK * features) as f64);
        blocks.try_for_each(|((x, mut codes), mut lines)| {
            for (feature, (column, codes)) in
                x.columns().into_iter().zip(codes.rows_mut()).enumerate()
            {
                let codes = codes.into_slice().expect("codes are made in row order");
                match bins.known(feature) {
                    Some(known) => codes.iter_mut().zip(column).for_each(|(bin, &value)| {
                        *bin = known.code(value.into()).min(MISSING_BIN.into()) as u8;
                    }),
                    None => search(&limits[feature], column, codes),
                }
                let lines = lines.row_mut(feature / PANEL).into_slice().expect("as the codes");
                lines.iter_mut().zip(codes).for_each(|(line, bin)| line.0[feature % PANEL] = *bin);
            }
            monitor.poll()
        })?;
        Ok(Self { columns: BinnedColumns { bins, codes, values }, lines })
    }

    /// The bins, with a row for each sample.
    pub fn view(&self) -> ArrayView2<'_, u8> {
        self.columns.codes.t()
    }

    /// What the bins stand for.
    pub fn bins(&self) -> &Bins {
        &self.columns.bins
    }

    pub(super) fn rows(&self) -> usize {
        self.lines.ncols()
    }

    pub(super) fn panel(&self, panel: usize) -> &[Line] {
        self.lines.row(panel).to_slice().expect("lines are made in row order")
    }
}

/// A category's code, or a bin's upper edge.
fn representatives(bins: &Bins, feature: usize) -> [f64; 256] {
    let (edges, is_categorical) = (bins.edges(feature), bins.known(feature).is_some());
    // The exact splitter takes only finite values, and never gets a bin for infinity.
    let last = if edges.last() == Some(&f64::MAX) { f64::INFINITY } else { f64::MAX };
    std::array::from_fn(|bin| match bin {
        255 => f64::NAN,
        _ if is_categorical => bin as f64,
        _ => edges.get(bin).copied().unwrap_or(last),
    })
}

/// Binary searches without branches, several at a time so that their loads overlap.
fn search<F: Float>(edges: &[f64; 256], column: ArrayView1<'_, F>, codes: &mut [u8]) {
    const TOGETHER: usize = 8;
    for (index, codes) in codes.chunks_mut(TOGETHER).enumerate() {
        let values: [f64; TOGETHER] =
            std::array::from_fn(|at| column.get(index * TOGETHER + at).map_or(0.0, |&x| x.into()));
        let mut bins = [0; TOGETHER];
        for step in [128, 64, 32, 16, 8, 4, 2, 1] {
            for (bin, value) in bins.iter_mut().zip(values) {
                // A NaN passes every edge, and so ends in the last bin.
                let stays = value <= edges[(*bin + step - 1) % 256];
                *bin = std::hint::select_unpredictable(stays, *bin, *bin + step);
            }
        }
        codes.iter_mut().zip(bins).for_each(|(code, bin)| *code = bin as u8);
    }
}
