//! The two ways to fit one tree to the derivatives of the loss.

use punchcut::loss::Link;
use punchcut::threads;

use super::leaves::{self, Piece};
use super::problem::Problem;
use crate::histogram::{BinnedMatrix, BinnedPlanter, Hessians, Interactions, SplitRules};
use crate::model::{Error, Monitor};
use crate::tree::grow::Limits;
use crate::tree::predict::Walker;
use crate::tree::split::{Ground, Planter, Sample};
use crate::tree::{Responses, Tree};

/// The least hessian of a histogram tree's leaf, as a share of a typical row's.
const LEAST_HESSIAN: f64 = 1e-3;
/// Exact trees have leaves of single rows, so theirs only keeps sure predictions from drifting on.
const LEAST_EXACT_HESSIAN: f64 = 1e-9;

/// What one tree is fitted to.
pub(super) struct Lesson<'a> {
    pub(super) problem: &'a Problem<'a>,
    pub(super) gradients: &'a [f64],
    pub(super) hessians: Hessians<'a>,
    pub(super) rows: &'a [u32],
    pub(super) seed: u64,
    pub(super) monitor: &'a Monitor,
}

pub(super) trait Learner: Sync {
    /// Grows a tree whose leaves hold Newton steps.
    fn grow(&mut self, lesson: &Lesson<'_>) -> Result<Tree, Error>;
    /// The leaves of the last tree.
    fn pieces(&self) -> Vec<Piece<'_>>;
    /// The leaves of `tree` that these rows of `x` end in.
    fn route<'w>(&self, tree: &Tree, rows: &[u32], walker: &'w mut Walker) -> &'w [u32];
}

/// Fits an exact regression tree to the negative gradient.
pub(super) struct Exact<'a, 'x> {
    ground: &'a Ground<'x>,
    planter: Planter<'a>,
    descent: Responses,
    monotonic: &'a [i8],
}

impl<'a, 'x> Exact<'a, 'x> {
    pub(super) fn new(ground: &'a Ground<'x>, monotonic: &'a [i8]) -> Self {
        let (planter, descent) =
            (ground.planter(threads::count()), Responses::numbers(Vec::new(), 1));
        Self { ground, planter, descent, monotonic }
    }
}

impl Learner for Exact<'_, '_> {
    fn grow(&mut self, lesson: &Lesson<'_>) -> Result<Tree, Error> {
        let Lesson { problem, gradients, hessians, rows, seed, monitor } = *lesson;
        self.descent.values.clear();
        self.descent.values.extend(gradients.iter().map(|gradient| -gradient));
        let sample = Sample { y: &self.descent, weights: problem.weights.as_deref() };
        let mut tree = self.planter.grow(sample, rows, seed, monitor)?;
        // The classes' steps overlap, as only their differences count (Friedman, 2001).
        let classes = problem.layout.width() as f64;
        let overlap =
            if problem.loss.info().link == Link::Softmax { 1.0 - 1.0 / classes } else { 1.0 };
        // Where the hessian has the scale of the targets, any positive one serves.
        let least = LEAST_EXACT_HESSIAN * problem.typical_hessian(|| 0.0, rows.len());
        leaves::replace(&mut tree, &self.pieces(), self.monotonic, &|_, rows| {
            let (slope, curvature) =
                rows.iter().fold((0.0, 0.0_f64), |(slope, curvature), &row| {
                    let hessian = match hessians {
                        Hessians::Constant(hessian) => hessian,
                        Hessians::Each(each) => each[row as usize],
                    };
                    let weight = problem.weight(row);
                    (slope + weight * gradients[row as usize], curvature + weight * hessian)
                });
            Ok(Some(-overlap * slope / curvature.max(least))
                .filter(|step| step.is_finite())
                .unwrap_or(0.0))
        })?;
        Ok(tree)
    }

    fn pieces(&self) -> Vec<Piece<'_>> {
        self.planter.leaves().collect()
    }

    fn route<'w>(&self, tree: &Tree, rows: &[u32], walker: &'w mut Walker) -> &'w [u32] {
        self.ground.route(tree, rows, walker)
    }
}

/// Grows a tree from histograms of both derivatives.
pub(super) struct Binned<'a> {
    x: &'a BinnedMatrix,
    planter: BinnedPlanter<'a>,
    limits: &'a Limits,
    l2_regularization: f64,
}

impl<'a> Binned<'a> {
    pub(super) fn new(
        x: &'a BinnedMatrix,
        limits: &'a Limits,
        interactions: &'a Interactions,
        l2: f64,
    ) -> Self {
        Self {
            x,
            planter: BinnedPlanter::new(x, limits, interactions),
            limits,
            l2_regularization: l2,
        }
    }
}

impl Learner for Binned<'_> {
    fn grow(&mut self, lesson: &Lesson<'_>) -> Result<Tree, Error> {
        let Lesson { problem, gradients, hessians, rows, seed, monitor } = *lesson;
        self.planter.load(gradients, hessians, problem.weights.as_deref())?;
        self.planter.grow(rows, seed, monitor, |root_hessian| {
            let unit = problem.typical_hessian(|| root_hessian, rows.len());
            SplitRules {
                min_samples_leaf: self.limits.min_samples_leaf,
                min_hessian: (LEAST_HESSIAN * unit)
                    .max(self.limits.min_weight_fraction_leaf * root_hessian),
                l2_regularization: self.l2_regularization,
                category_smoothing: 10.0 * unit,
            }
        })
    }

    fn pieces(&self) -> Vec<Piece<'_>> {
        self.planter.leaves().collect()
    }

    fn route<'w>(&self, tree: &Tree, rows: &[u32], walker: &'w mut Walker) -> &'w [u32] {
        walker.leaves(tree, rows.len(), |at, feature| {
            self.x.columns.value(rows[at] as usize, feature)
        })
    }
}
