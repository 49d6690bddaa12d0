//! Points made ready for searches, and the searches.

use punchcut::prelude::*;
use punchcut::simd::{Float, Lanes, Simd, dispatch, prefetch};
use serde::{Deserialize, Serialize};

use super::blocks::{BLOCK, ones};
use super::metric::FEW_FEATURES;
use super::panel::{Panel, Tiles, WIDTH};
use super::reduction::Reduction;
use super::rows::{Frame, Rows};
use super::screen::Screen;
use super::tree::Tree;
use crate::Error;
use crate::model::{Monitor, ensure};

/// How neighbours are searched for. The answer is the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Algorithm {
    /// A tree where there are many rows for the number of features.
    #[default]
    Auto,
    /// A k-d tree: below 16 features, and not for the cosine.
    KdTree,
    /// Every pair is screened.
    Brute,
}

/// What is derived from the points, which its owner keeps.
#[derive(Clone, Debug)]
pub(crate) struct Index {
    pub(crate) frame: Frame,
    structure: Structure,
}

#[derive(Clone, Debug)]
enum Structure {
    Tree(Tree),
    Tiles(Tiles),
}

impl Index {
    pub(crate) fn new<M: Screen, F: Float>(
        points: &Rows<'_, F>,
        algorithm: Algorithm,
    ) -> Result<Self, Error> {
        let (frame, fits_tree) = (M::frame(points), points.width < FEW_FEATURES && !M::IS_ANGULAR);
        ensure(
            fits_tree || algorithm != Algorithm::KdTree,
            "algorithm",
            "a k-d tree",
            "another for the cosine, or for 16 features or more",
        )?;
        // Each feature makes a search of the tree about four times as long.
        let structure = if algorithm == Algorithm::KdTree
            || algorithm == Algorithm::Auto && fits_tree && points.len() >= 2 << (2 * points.width)
        {
            Structure::Tree(Tree::new(points))
        } else {
            Structure::Tiles(Tiles::new::<M, F>(points, &frame))
        };
        Ok(Self { frame, structure })
    }

    /// How many nodes its tree has, if it has one.
    pub(crate) fn nodes(&self) -> usize {
        if let Structure::Tree(tree) = &self.structure {
            2 * tree.order.len().div_ceil(BLOCK)
        } else {
            0
        }
    }

    /// The result of each query's reduction, which `start` makes from the query's index.
    pub(crate) fn search<M: Screen, F: Float, Q: Float, R: Reduction>(
        &self,
        points: &Rows<'_, F>,
        queries: &Rows<'_, Q>,
        monitor: &Monitor,
        start: impl Fn(u32) -> R + Sync,
    ) -> Result<Vec<R::Output>, Error> {
        // The points themselves are taken leaf by leaf, so that one query finds the last one's in cache.
        let is_own = std::ptr::addr_eq(points.values.as_ptr(), queries.values.as_ptr())
            && points.len() == queries.len();
        let order = match &self.structure {
            Structure::Tree(tree) if is_own => tree.order.clone(),
            _ => (0..queries.len() as u32).collect(),
        };
        let search_panel = |panel: &[u32]| {
            let mut reductions: Vec<R> = panel.iter().map(|&query| start(query)).collect();
            let rows: Vec<&[Q]> = panel.iter().map(|&query| queries.row(query as usize)).collect();
            match &self.structure {
                Structure::Tree(tree) => self.descend::<M, Q>(tree, &rows, &mut reductions),
                Structure::Tiles(tiles) => {
                    self.scan::<M, F, Q>(tiles, points, &rows, &mut reductions)
                }
            }
            reductions.into_iter().map(R::finish).collect::<Vec<_>>()
        };
        let nanos = WIDTH as f64
            * if matches!(self.structure, Structure::Tree(_)) {
                1000.0
            } else {
                0.02 * points.values.len() as f64
            };
        let mut results: Vec<Option<R::Output>> =
            std::iter::repeat_with(|| None).take(order.len()).collect();
        // Between rounds of about a quarter of a second, the caller may stop the search.
        let round = WIDTH * ((2.5e8 / nanos) as usize).max(4 * punchcut::threads::count());
        for (done, part) in order.chunks(round).enumerate() {
            let found = prange(part.par_chunks(WIDTH)).cost(nanos).map(search_panel);
            part.iter()
                .zip(found.into_iter().flatten())
                .for_each(|(&query, result)| results[query as usize] = Some(result));
            monitor.report(done * round + part.len(), order.len())?;
        }
        Ok(results.into_iter().flatten().collect())
    }

    fn descend<M: Screen, Q: Float>(
        &self,
        tree: &Tree,
        queries: &[&[Q]],
        reductions: &mut [impl Reduction],
    ) {
        let (mut widened, mut stack) = ([0.0; FEW_FEATURES], Vec::with_capacity(32));
        for (query, reduction) in queries.iter().zip(reductions) {
            widened.iter_mut().zip(*query).for_each(|(wide, &value)| *wide = value.into());
            dispatch!(simd => tree.search::<_, M>(simd, &widened[..query.len()], self.frame.scale, reduction, &mut stack));
        }
    }

    fn scan<M: Screen, F: Float, Q: Float>(
        &self,
        tiles: &Tiles,
        points: &Rows<'_, F>,
        queries: &[&[Q]],
        reductions: &mut [impl Reduction],
    ) {
        let panel = Panel::new::<M, Q>(queries.iter().copied(), &self.frame);
        let (mut bounds, mut found) = ([f64::NEG_INFINITY; WIDTH], Vec::new());
        // Bounds tighten fastest at first, so the first runs of points are short.
        let (mut start, mut run) = (0, 8);
        while start < tiles.count {
            bounds
                .iter_mut()
                .zip(&*reductions)
                .for_each(|(bound, reduction)| *bound = reduction.bound());
            if bounds.iter().all(|&bound| bound < 0.0) {
                return;
            }
            M::candidates(&panel, tiles, start..tiles.count.min(start + run), &bounds, &mut found);
            for (point, lanes) in found.drain(..).filter(|hit| hit.0 < tiles.count) {
                for lane in ones(lanes).take_while(|&lane| lane < queries.len()) {
                    let key = M::key(queries[lane], points.row(point), self.frame.scale);
                    if key <= reductions[lane].bound() {
                        reductions[lane].offer(point as u32, key);
                    }
                }
            }
            start += run;
            run = (start / 16 * 4).clamp(8, 1024);
        }
    }
}

/// The nearest of `points` to each of `queries`, which `panel` holds, and its key.
#[inline(always)]
pub(crate) fn argmin<'a, S: Simd, M: Screen, Q: Float>(
    simd: S,
    (panel, queries): (&Panel, impl Iterator<Item = &'a [Q]>),
    (tiles, points): (&Tiles, &Rows<'_, f64>),
    scale: f64,
    mut found: impl FnMut(usize, &[Q], usize, f64),
) {
    for (lane, (query, (mut nearest, second))) in
        queries.zip(M::front_runners(panel, tiles)).enumerate()
    {
        // The next panel's rows arrive while that panel is screened. The CPU streams longer rows unasked.
        if (64..=512).contains(&size_of_val(query)) {
            let next = query.as_ptr().wrapping_add(WIDTH * query.len());
            (0..size_of_val(query) / 64)
                .for_each(|line| prefetch(next.wrapping_byte_add(64 * line)));
        }
        let mut key = M::key_on(simd, query, points.row(nearest), scale);
        // The screen cannot tell the first from the second, or failed.
        if !key.less(second) {
            (key, nearest) = measure_all::<M, Q>(query, points, scale);
        }
        found(lane, query, nearest, key);
    }
}

#[cold]
fn measure_all<M: Screen, Q: Float>(
    query: &[Q],
    points: &Rows<'_, f64>,
    scale: f64,
) -> (f64, usize) {
    let keys = points.iter().map(|point| M::key(query, point, scale)).zip(0..);
    keys.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default()
}
