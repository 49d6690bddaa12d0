//! The exact splitter: one search, stamped over dtype × partitioner × criterion.
//!
//! A partitioner puts a node's rows in the order of a feature, a scorer finds the best cut along
//! them, and `templates/splitters.rs.tera` makes the table of their pairs and the switch into it.

mod absolute;
mod across;
mod additive;
mod binned;
mod criterion;
mod dense;
mod feature;
mod partitioner;
mod planter;
mod presorted;
mod scorer;
mod search;
mod sort;
mod sparse;
mod table;
mod worker;

use std::borrow::Cow;

use punchcut::threads;

pub use criterion::{AbsoluteError, Criterion, Entropy, Gini, Poisson, Side, SquaredError};
pub(crate) use partitioner::{between, on_threads};
pub(crate) use planter::Planter;
pub(crate) use scorer::{Sample, power_above};
pub(crate) use search::draw;
pub(crate) use sort::{MAX_ROWS, MISSING, NEW_VALUE, Sorter, position};
pub use table::{AnyCriterion, CustomCriterion};

use super::grow::Limits;
use super::params::Shared;
use super::predict::Walker;
use super::{Layout, Responses, Split, Targets, Task, Tree, TreeOptions, present_rows};
use crate::histogram::Bins;
use crate::model::{Error, Matrix, Missing, Monitor, Real, check_room, ensure};
use search::Setup;
use table::Data;

/// Which threshold each feature offers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Strategy {
    /// The best of all.
    #[default]
    Best,
    /// One drawn uniformly between the node's least and largest value.
    Random,
}

/// `x` in the layout that suits the limits, and the criterion.
pub(crate) struct Ground<'a> {
    data: Data<'a>,
    criterion: AnyCriterion,
    strategy: Strategy,
    limits: Limits,
}

impl<'a> Ground<'a> {
    /// `x` has been checked, and `trees_at_once` trees will grow on it together.
    pub(crate) fn new<F: Real>(
        x: Matrix<'a, F>,
        criterion: AnyCriterion,
        strategy: Strategy,
        limits: Limits,
        trees_at_once: usize,
        monitor: &Monitor,
    ) -> Result<Self, Error> {
        // Keeping a feature in order costs about a tenth of sorting it anew, but each growing tree
        // needs its own copy of the order. Many trees pay that only for a large saving.
        let saving = if trees_at_once <= 2 { 10 } else { 3 };
        let reads_most_features = saving * limits.max_features >= limits.features;
        let data = Data::new(F::erase(x), strategy, reads_most_features, monitor)?;
        // A growing tree has some eight words for each row, and two for each feature.
        let each = data.bytes_a_tree() + 64 * x.rows() + 16 * x.columns();
        check_room::<u8>("the growing trees", &[trees_at_once, each])?;
        Ok(Self { data, criterion, strategy, limits })
    }

    /// A planter that uses up to `threads` threads in each node.
    pub(crate) fn planter(&self, threads: usize) -> Planter<'_> {
        let setup = Setup { limits: &self.limits, strategy: self.strategy, threads };
        Planter::new(table::splitter(&self.data, &self.criterion, setup), &self.limits)
    }

    /// The leaves of `tree` that these rows of `x` end in.
    pub(crate) fn route<'w>(&self, tree: &Tree, rows: &[u32], walker: &'w mut Walker) -> &'w [u32] {
        self.data.route(tree, rows, walker)
    }
}

/// Checked and sorted training data, on which the split of any node can be found. It is made by
/// [`Params::prepare`](super::Params::prepare).
pub struct Splitter<'a> {
    pub(crate) ground: Ground<'a>,
    pub(crate) y: Responses,
    pub(crate) weights: Option<Cow<'a, [f64]>>,
    /// The rows of positive weight.
    pub(crate) rows: Vec<u32>,
    seed: u64,
}

impl std::fmt::Debug for Splitter<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Splitter")
            .field("criterion", &self.ground.criterion)
            .finish_non_exhaustive()
    }
}

impl<'a> Splitter<'a> {
    pub(crate) fn new<T: Task, F: Real>(
        x: Matrix<'a, F>,
        y: Targets<'_, T::Target>,
        sample_weight: Option<&'a [f64]>,
        shared: &Shared,
        (options, trees_at_once): (&TreeOptions, usize),
    ) -> Result<Self, Error> {
        x.check_for_fit(Missing::Allowed)?;
        let y = Responses::new::<T>(y, x.rows())?;
        let weights = y.weigh(sample_weight, &shared.class_weight)?;
        let rows = present_rows(x.rows(), weights.as_deref());
        let limits = shared.limits(rows.len(), (x.rows(), x.columns()), &y.layout)?;
        let default = if T::IS_CLASSIFICATION { Gini.into() } else { SquaredError.into() };
        let criterion = options.criterion.clone().unwrap_or(default);
        criterion.check(&y, &rows)?;
        let (strategy, seed) = (options.strategy, shared.random_state);
        let ground = match options.max_bins {
            None => Ground::new(x, criterion, strategy, limits, trees_at_once, &shared.monitor)?,
            Some(max_bins) => {
                let expected = "none, since thresholds are drawn at random";
                ensure(strategy == Strategy::Best, "max_bins", max_bins, expected)?;
                let binning = Bins::params().max_bins(max_bins).random_state(seed);
                let binned =
                    binning.fit_transform(x, &rows, weights.as_deref(), &shared.monitor)?;
                Ground { data: Data::Binned(binned.columns), criterion, strategy, limits }
            }
        };
        Ok(Self { ground, y, weights, rows, seed })
    }

    /// The best split of a node that holds `rows`, in any order, or `None` if the limits on leaves
    /// allow none. A row named twice counts once.
    ///
    /// # Errors
    /// If one of `rows` is not a row of `x`.
    pub fn split(&self, rows: &[u32]) -> Result<Option<Split>, Error> {
        let mut rows = rows.to_vec();
        rows.sort_unstable();
        rows.dedup();
        let (last, len) = (rows.last().map_or(0, |&row| row as usize), self.y.rows());
        ensure(last < len, "rows", format_args!("up to {last}"), format_args!("rows below {len}"))?;
        rows.retain(|&row| self.sample().weight(row) > 0.0);
        if rows.len() < self.ground.limits.min_samples_split {
            return Ok(None);
        }
        Ok(self.ground.planter(threads::count()).split(self.sample(), &rows, self.seed))
    }

    pub(crate) fn layout(&self) -> &Layout {
        &self.y.layout
    }

    pub(crate) fn sample(&self) -> Sample<'_> {
        Sample { y: &self.y, weights: self.weights.as_deref() }
    }

    /// Grows one tree on all the rows, with all the threads.
    pub(super) fn grow_alone(&self, monitor: &Monitor) -> Result<Tree, Error> {
        self.ground.planter(threads::count()).grow(self.sample(), &self.rows, self.seed, monitor)
    }
}
