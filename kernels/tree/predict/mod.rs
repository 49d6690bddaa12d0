//! The predictor: finds the leaves of a block of rows in each tree, while the block is in cache.

mod samples;
mod sweep;
mod walk;

use ndarray::{Array2, aview1};
use punchcut::prelude::*;
use punchcut::simd::{Float, dispatch};
use punchcut::{Unchecked, threads};

pub(crate) use samples::{Categories, Samples, SparseRows};
use sweep::{Sweep, TILE};
pub(crate) use walk::{Routes, Walker};

use super::Tree;
use crate::model::{Error, Matrix, Missing, Monitor, assert_all_finite, check_room};

/// A block has about this many values, which leaves room for a tree in the second-level cache.
const BLOCK_VALUES: usize = 1 << 16;

/// A whole number from 0 to 255, read from the low bits that adding 2⁵² leaves it in.
#[inline(always)]
fn small_integer(value: f64) -> u8 {
    (value + (1_u64 << 52) as f64).to_bits() as u8
}

/// Checked rows, ready for any trees of one model.
pub(crate) struct Predictor<'a, 'c, F> {
    samples: Samples<'a, F>,
    categories: &'c [Categories],
    rows: usize,
    features: usize,
    monitor: Monitor,
}

/// Takes the index of a tree, the leaves of some rows in it, and the outputs of those rows.
type Visit<'a, T> = &'a (dyn Fn(usize, &[u32], &mut [T]) + Sync);

impl<'a, 'c, F: Float> Predictor<'a, 'c, F> {
    /// `x` has been checked.
    pub(crate) fn new(
        x: Matrix<'a, F>,
        categories: &'c [Categories],
        monitor: Monitor,
    ) -> Result<Self, Error> {
        Ok(Self {
            rows: x.rows(),
            samples: Samples::new(x)?,
            categories,
            features: x.columns(),
            monitor,
        })
    }

    /// For trees of `features` features, none of them categorical.
    fn checked(x: Matrix<'a, F>, features: usize) -> Result<Self, Error> {
        x.check_for_prediction(features, Missing::Allowed)?;
        Self::new(x, &[], Monitor::watching())
    }

    /// `start` in each row.
    pub(crate) fn filled(&self, start: &[f64]) -> Result<Array2<f64>, Error> {
        check_room::<f64>("the predictions", &[self.rows, start.len()])?;
        Ok(Array2::from_shape_vec((self.rows, start.len()), start.repeat(self.rows))
            .expect("there is a copy for each row"))
    }

    /// Adds the values of `trees` to `sums`. Trees narrower than `sums` take its columns in turn.
    pub(crate) fn add(&self, trees: &[Tree], sums: &mut Array2<f64>) -> Result<(), Error> {
        let (columns, width) = (sums.ncols(), trees[0].width());
        self.run(trees, sums, &|index, leaves, sums| {
            let (values, first) = (trees[index].values.as_slice(), index * width % columns);
            match (width, columns) {
                (1, 1) => sums.iter_mut().zip(leaves).for_each(|(sum, &leaf)| {
                    *sum += values[leaf as usize];
                }),
                (2, _) => {
                    sums.as_chunks_mut::<2>().0.iter_mut().zip(leaves).for_each(|(sums, &leaf)| {
                        let [first, second] = values.as_chunks().0[leaf as usize];
                        *sums = [sums[0] + first, sums[1] + second];
                    })
                }
                (1, _) => sums.chunks_exact_mut(columns).zip(leaves).for_each(|(sums, &leaf)| {
                    sums[first] += values[leaf as usize];
                }),
                _ => sums.chunks_exact_mut(columns).zip(leaves).for_each(|(sums, &leaf)| {
                    let values = &values[leaf as usize * width..][..width];
                    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
                }),
            }
        })
    }

    /// The leaf of each row in each tree.
    pub(crate) fn apply(&self, trees: &[Tree]) -> Result<Array2<u32>, Error> {
        check_room::<u32>("the leaves of each row", &[self.rows, trees.len()])?;
        let mut all = Array2::zeros((self.rows, trees.len()));
        self.run(trees, &mut all, &|index, leaves, all| {
            all.chunks_exact_mut(trees.len())
                .zip(leaves)
                .for_each(|(row, &leaf)| row[index] = leaf);
        })?;
        Ok(all)
    }

    fn run<T: Send>(
        &self,
        trees: &[Tree],
        outputs: &mut Array2<T>,
        visit: Visit<'_, T>,
    ) -> Result<(), Error> {
        let (features, columns) = (self.features, outputs.ncols());
        let outputs = outputs.as_slice_mut().expect("outputs are made in row order");
        let sweeps = self.sweeps(trees);
        if let (Samples::Sparse(x), None, []) = (&self.samples, &sweeps, self.categories)
            && trees.iter().all(|tree| tree.category_sets().is_empty())
        {
            return descend_sparse(x, trees, outputs, columns, visit, &self.monitor);
        }
        // Many rows keep the loads overlapping, unless a dense copy of them would be huge.
        let fewest = (32 * BLOCK_VALUES / features).clamp(1, 256);
        let mut block_rows = (BLOCK_VALUES / features).clamp(fewest, 4096);
        if sweeps.is_some() {
            block_rows = 2 * TILE;
        } else if self.rows > 256 {
            block_rows = block_rows.min(self.rows.div_ceil(threads::count()));
        }
        let nanos = (block_rows * trees.len()) as f64 * if sweeps.is_some() { 3.0 } else { 20.0 };
        prange(outputs.par_chunks_mut(block_rows * columns))
            .enumerate()
            .cost(nanos)
            .scratch(<(Vec<F>, Vec<[F; TILE]>, Walker)>::default)
            .try_for_each(|(buffer, tile, walker), (block, outputs)| {
                let (start, rows) = (block * block_rows, outputs.len() / columns);
                self.samples.with_block(start..start + rows, self.categories, buffer, |x| {
                    let Some(sweeps) = &sweeps else {
                        return walk(trees, (x, features), walker, &mut |index, leaves| {
                            visit(index, leaves, outputs);
                            self.monitor.poll_at(index, 20.0 * rows as f64)
                        });
                    };
                    tile.resize(features, [F::from_f64(0.0); TILE]);
                    let tiles = x.chunks(TILE * features).zip(outputs.chunks_mut(TILE * columns));
                    for (x, outputs) in tiles {
                        sweeps.run(x, tile, &mut |index, leaves| visit(index, leaves, outputs));
                    }
                    Ok(())
                })?;
                self.monitor.poll_at(block, nanos)
            })
    }

    /// The trees as sweeps, if all are small and there are enough rows to fill a tile.
    fn sweeps<'t>(&self, trees: &'t [Tree]) -> Option<Sweeps<'t>> {
        if self.rows < TILE / 2 || self.features * TILE > 4 * BLOCK_VALUES {
            return None;
        }
        let trees: Vec<&Sweep> =
            trees.iter().map(|tree| tree.routes().sweep.as_ref()).collect::<Option<_>>()?;
        let mut is_used = vec![false; self.features];
        trees.iter().flat_map(|tree| tree.features()).for_each(|feature| is_used[feature] = true);
        Some(Sweeps { trees, used: (0..self.features).filter(|&at| is_used[at]).collect() })
    }
}

/// Takes sparse rows down deep trees one at a time, so that only one row is ever dense.
fn descend_sparse<F: Float, T: Send>(
    x: &SparseRows<F>,
    trees: &[Tree],
    outputs: &mut [T],
    columns: usize,
    visit: Visit<'_, T>,
    monitor: &Monitor,
) -> Result<(), Error> {
    const ROWS: usize = 256;
    /// This many trees share each dense row, and the cache.
    const TREES: usize = 8;
    let routes: Vec<&Routes> = trees.iter().map(Tree::routes).collect();
    let blocks = prange(outputs.par_chunks_mut(ROWS * columns)).enumerate();
    let blocks = blocks.cost(80.0 * (ROWS * trees.len()) as f64);
    blocks.scratch(|| vec![F::default(); x.columns]).try_for_each(|zeros, (block, outputs)| {
        let (rows, mut leaves) = (outputs.len() / columns, [[0; ROWS]; TREES]);
        for (group, routes) in routes.chunks(TREES).enumerate() {
            for at in 0..rows {
                x.with_row(block * ROWS + at, zeros, |row| {
                    for (leaves, routes) in leaves.iter_mut().zip(routes) {
                        leaves[at] = routes.leaf(row);
                    }
                });
            }
            for (tree, leaves) in leaves[..routes.len()].iter().enumerate() {
                visit(group * TREES + tree, &leaves[..rows], outputs);
            }
            monitor.poll()?;
        }
        Ok(())
    })
}

/// Takes the index of a tree and the leaves of a block's rows in it, and may stop the walk.
type TakeLeaves<'a> = dyn FnMut(usize, &[u32]) -> Result<(), Error> + 'a;

/// Walks a block of rows, each of `features` values, down each of `trees`.
fn walk<F: Float>(
    trees: &[Tree],
    (x, features): (&[F], usize),
    walker: &mut Walker,
    visit: &mut TakeLeaves<'_>,
) -> Result<(), Error> {
    let rows = x.len() / features;
    // Looking for NaN pays only where rows are read many times over.
    let is_complete =
        features <= 8 * trees.len() && assert_all_finite("x", aview1(x), Missing::Refused).is_ok();
    for (index, tree) in trees.iter().enumerate() {
        assert_eq!(tree.n_features(), features);
        let value = move |row: usize, feature: usize| -> f64 {
            // SAFETY: a walker asks for rows below `rows`, and for the tree's features.
            unsafe { *x.at(row * features + feature) }.into()
        };
        let leaves = if is_complete {
            walker.leaves_of_complete(tree, rows, value)
        } else {
            walker.leaves(tree, rows, value)
        };
        visit(index, leaves)?;
    }
    Ok(())
}

struct Sweeps<'a> {
    trees: Vec<&'a Sweep>,
    /// The features that some tree tests.
    used: Vec<usize>,
}

impl Sweeps<'_> {
    fn run<F: Float>(&self, x: &[F], tile: &mut [[F; TILE]], visit: &mut dyn FnMut(usize, &[u32])) {
        let features = tile.len();
        for &feature in &self.used {
            for (value, row) in tile[feature].iter_mut().zip(x.chunks_exact(features)) {
                *value = row[feature];
            }
        }
        let mut leaves = [0; TILE];
        for (index, tree) in self.trees.iter().enumerate() {
            dispatch!(simd => tree.run(simd, tile, &mut leaves));
            visit(index, &leaves[..x.len() / features]);
        }
    }
}

/// The predictor that every model here uses: the sum of the values of `trees` for each row of `x`.
/// Categorical features must hold their codes.
///
/// # Errors
/// If the trees differ in shape or there are none, or `x` has another number of features or is
/// infinite somewhere.
pub fn sum_trees<'a, F: Float>(
    trees: &[Tree],
    x: impl Into<Matrix<'a, F>>,
) -> Result<Array2<f64>, Error> {
    let (features, width) = trees.first().map_or((0, 0), |tree| (tree.n_features(), tree.width()));
    super::check_shapes(trees, features, width)
        .map_err(|fault| Error::argument("trees", format_args!("unfit ({fault})"), "one shape"))?;
    let predictor = Predictor::checked(x.into(), features)?;
    check_room::<f64>("the predictions", &[predictor.rows, width])?;
    let mut sums = Array2::zeros((predictor.rows, width));
    predictor.add(trees, &mut sums)?;
    Ok(sums)
}

/// The mean of the values of `trees`, for each row of `x`.
pub(crate) fn mean<F: Float>(trees: &[Tree], x: Matrix<'_, F>) -> Result<Array2<f64>, Error> {
    let sums = sum_trees(trees, x)?;
    Ok(if trees.len() > 1 { sums / trees.len() as f64 } else { sums })
}

/// The leaf of each row of `x` in each of `trees`.
pub(crate) fn apply<F: Float>(trees: &[Tree], x: Matrix<'_, F>) -> Result<Array2<u32>, Error> {
    Predictor::checked(x, trees[0].n_features())?.apply(trees)
}
