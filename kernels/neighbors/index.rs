//! Points made ready for searches, and the searches.

use std::borrow::Cow;

use punchcut::prelude::*;
use punchcut::simd::dispatch;
use serde::{Deserialize, Serialize};

use super::blocks::{BLOCK, ones};
use super::frame::Frame;
use super::metric::FEW_FEATURES;
use super::panel::{Tiles, WIDTH, pack};
use super::points::Points;
use super::postings::Postings;
use super::reduction::Reduction;

use super::screen::Screen;
use super::tree::Tree;
use crate::Error;
use crate::model::memory::Usage;
use crate::model::{Monitor, check_room, ensure};

/// How neighbours are searched for. The answer is the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Algorithm {
    /// A tree where there are many rows for the number of features.
    #[default]
    Auto,
    /// A k-d tree: for dense data of below 16 features, and not for the cosine.
    KdTree,
    /// Every pair is screened.
    Brute,
}

/// What is derived from the points, which its owner keeps.
#[derive(Clone, Debug)]
pub(crate) struct Index {
    /// That of the keys.
    pub(crate) scale: f64,
    structure: Structure,
}

#[derive(Clone, Debug)]
enum Structure {
    Tree(Tree),
    Tiles(Tiles, Frame),
    Postings(Postings),
}

impl Index {
    /// `radius` is that of all searches, if it is known.
    pub(crate) fn new<M: Screen>(
        points: &Points<'_>,
        algorithm: Algorithm,
        radius: Option<f64>,
        monitor: &Monitor,
    ) -> Result<Self, Error> {
        let fits_tree = points.width() < FEW_FEATURES && !M::IS_ANGULAR && !points.is_sparse();
        ensure(
            fits_tree || algorithm != Algorithm::KdTree,
            "algorithm",
            "a k-d tree",
            "another for the cosine, for sparse data, or for 16 features or more",
        )?;
        // Each feature makes a search of the tree about four times as long.
        let has_tree = algorithm == Algorithm::KdTree
            || algorithm == Algorithm::Auto
                && fits_tree
                && points.len() >= 2 << (2 * points.width());
        let bytes_a_value = if points.is_sparse() {
            64
        } else if has_tree {
            10
        } else {
            4
        };
        check_room::<u8>("the index", &[points.stored() + 2 * points.len(), bytes_a_value])?;
        check_room::<f64>("the centre of the rows", &[points.width()])?;
        let frame = radius
            .filter(|_| !M::IS_ANGULAR)
            .into_iter()
            .fold(points.frame::<M>(), Frame::resolving);
        let scale = frame.scale;
        let structure = match points {
            Points::F32(rows) if has_tree => Structure::Tree(Tree::new(rows, monitor)?),
            Points::F64(rows) if has_tree => Structure::Tree(Tree::new(rows, monitor)?),
            Points::F32(rows) => Structure::Tiles(Tiles::new::<M, _>(rows, &frame), frame),
            Points::F64(rows) => Structure::Tiles(Tiles::new::<M, _>(rows, &frame), frame),
            Points::Sparse(_) => Structure::Postings(Postings::new::<M>(points, scale)),
        };
        Ok(Self { scale, structure })
    }

    /// How many nodes its tree has, if it has one.
    pub(crate) fn nodes(&self) -> usize {
        if let Structure::Tree(tree) = &self.structure {
            2 * tree.order.len().div_ceil(BLOCK)
        } else {
            0
        }
    }

    /// The result of each query's reduction, which `start` makes from the query's index. Without
    /// `queries`, they are the points themselves.
    #[inline(never)]
    pub(crate) fn search<M: Screen, R: Reduction>(
        &self,
        points: &Points<'_>,
        queries: Option<&Points<'_>>,
        monitor: &Monitor,
        start: impl Fn(u32) -> R + Sync,
    ) -> Result<Vec<R::Output>, Error> {
        let rows = queries.unwrap_or(points);
        // The points themselves are taken leaf by leaf, so that one query finds the last one's in cache.
        let (order, size): (Cow<'_, [u32]>, _) = match (&self.structure, queries) {
            (Structure::Tree(tree), None) => ((&tree.order).into(), BLOCK),
            _ => ((0..rows.len() as u32).collect(), WIDTH),
        };
        let usage = Usage::new("the neighbours");
        let search_panel = |first: usize, panel: &[u32]| {
            let mut reductions: Vec<R> = panel.iter().map(|&query| start(query)).collect();
            self.search_panel::<M, R>(points, (rows, panel), first, &mut reductions, monitor)?;
            usage.add(reductions.iter().map(R::bytes).sum())?;
            Ok::<_, Error>(reductions.into_iter().map(R::finish).collect::<Vec<_>>())
        };
        let nanos = size as f64
            * match self.structure {
                Structure::Tree(_) => 1000.0,
                Structure::Tiles(..) => 500.0 + 0.02 * points.stored() as f64,
                Structure::Postings(_) => 500.0 + 0.2 * (points.len() + points.stored()) as f64,
            };
        let mut results: Vec<Option<R::Output>> =
            std::iter::repeat_with(|| None).take(order.len()).collect();
        // Progress is reported after rounds of about a quarter of a second.
        let round = size * ((2.5e8 / nanos) as usize).max(4 * punchcut::threads::count());
        for (done, part) in (0..).step_by(round).zip(order.chunks(round)) {
            let mut found: Vec<Vec<R::Output>> = part.chunks(size).map(|_| Vec::new()).collect();
            let panels = prange((part.par_chunks(size), &mut found)).enumerate().cost(nanos);
            panels.try_for_each(|(index, (panel, found))| {
                search_panel(done + index * size, panel).map(|outputs| *found = outputs)
            })?;
            part.iter()
                .zip(found.into_iter().flatten())
                .for_each(|(&query, result)| results[query as usize] = Some(result));
            monitor.report(done + part.len(), order.len())?;
        }
        Ok(results.into_iter().flatten().collect())
    }

    /// `panel` has the queries from the `first` on. A symmetric one meets only the points before it.
    fn search_panel<M: Screen, R: Reduction>(
        &self,
        points: &Points<'_>,
        (rows, panel): (&Points<'_>, &[u32]),
        first: usize,
        reductions: &mut [R],
        monitor: &Monitor,
    ) -> Result<(), Error> {
        monitor.poll()?;
        if rows.is_sparse() && !points.is_sparse() {
            check_room::<f64>("the dense queries", &[panel.len(), rows.width()])?;
        }
        let dense = || panel.iter().map(|&query| rows.dense(query as usize)).collect::<Vec<_>>();
        let ends: &[usize; WIDTH] = &if R::IS_SYMMETRIC {
            std::array::from_fn(|lane| first + lane)
        } else {
            [points.len(); WIDTH]
        };
        match &self.structure {
            Structure::Tree(tree) => {
                let (queries, scale) = (dense(), self.scale);
                if R::IS_SYMMETRIC {
                    // punchcut: allow(bounds-check) once a node, a leaf or a point within bound
                    dispatch!(simd => tree.search_earlier::<_, M>(simd, first / BLOCK, &queries, scale, reductions));
                } else {
                    let mut stack = Vec::with_capacity(32);
                    dispatch!(simd => {
                        for (query, reduction) in queries.iter().zip(reductions) {
                            // punchcut: allow(bounds-check) once a node, a leaf or a candidate
                            tree.search::<_, M>(simd, query, scale, reduction, &mut stack);
                            // Only a query that keeps many points takes long.
                            if reduction.bytes() > 1 << 16 {
                                monitor.poll()?;
                            }
                        }
                        Ok::<(), Error>(())
                    })?;
                }
            }
            Structure::Tiles(tiles, frame) => {
                scan::<M>(
                    (tiles, frame),
                    points,
                    &dense(),
                    &ends[..panel.len()],
                    reductions,
                    monitor,
                )?;
            }
            Structure::Postings(postings) => {
                for ((&query, &end), reduction) in panel.iter().zip(ends).zip(reductions) {
                    postings.search::<M>(&rows.entries(query as usize), self.scale, end, reduction);
                    monitor.poll()?;
                }
            }
        }
        Ok(())
    }
}

/// Screens the points for one panel of queries, and measures those that are left.
fn scan<M: Screen>(
    (tiles, frame): (&Tiles, &Frame),
    points: &Points<'_>,
    queries: &[Cow<'_, [f64]>],
    ends: &[usize],
    reductions: &mut [impl Reduction],
    monitor: &Monitor,
) -> Result<(), Error> {
    let mut panel = vec![[0.0; WIDTH]; points.width() + 1];
    pack::<M, f64>(queries.iter().map(AsRef::as_ref), frame, &mut panel);
    let key = |query: &[f64], point: usize| match points {
        Points::F32(rows) => M::key(query, rows.row(point), frame.scale),
        _ => M::key(query, &points.dense(point), frame.scale),
    };
    let (mut bounds, mut found) = ([f64::NEG_INFINITY; WIDTH], Vec::new());
    // Bounds tighten fastest at first, so the first runs of points are short.
    let (mut start, mut run, last) = (0, 8, ends.last().copied().unwrap_or(0));
    while start < last {
        bounds.iter_mut().zip(&*reductions).for_each(|(bound, of)| *bound = of.bound());
        M::candidates(
            &panel,
            tiles,
            start..last.min(start + run),
            &bounds[..queries.len()],
            &mut found,
        );
        for (point, lanes) in found.drain(..) {
            for lane in ones(lanes).filter(|&lane| ends.get(lane).is_some_and(|&end| point < end)) {
                reductions[lane].consider(point as u32, || key(&queries[lane], point));
            }
        }
        start += run;
        run = (start / 16 * 4).clamp(8, 1024);
        if run * points.width() > 1 << 13 {
            monitor.poll()?;
        }
    }
    Ok(())
}
