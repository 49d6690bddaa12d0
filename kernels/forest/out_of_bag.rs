//! Predictions for each training row by the trees that did not draw it.

use ndarray::Array2;
use punchcut::prelude::*;
use serde::{Deserialize, Serialize};

use crate::model::link::likeliest;
use crate::model::{Error, check_room};
use crate::tree::predict::Walker;
use crate::tree::{Splitter, Tree};

/// The out-of-bag estimate of a forest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OutOfBag {
    /// For each training row, class probabilities or predictions; NaN if every tree drew it.
    pub predictions: Array2<f64>,
    /// The accuracy, or R² averaged over the outputs, of the rows that have a prediction and a
    /// positive weight, each counted once. A row is right only if all its classes are.
    pub score: f64,
}

impl OutOfBag {
    /// `bag` gives the weights that a tree was grown with.
    pub(super) fn new(
        splitter: &Splitter<'_>,
        trees: &[Tree],
        bag: &(dyn Fn(usize) -> Result<Vec<f64>, Error> + Sync),
    ) -> Result<Self, Error> {
        const TREES_AT_ONCE: usize = 16;
        let (rows, width) = (splitter.y.rows(), splitter.layout().width());
        check_room::<f64>("the out-of-bag predictions", &[rows, 2 * width + TREES_AT_ONCE])?;
        let (mut sums, mut counts) = (vec![0.0; rows * width], vec![0.0; rows]);
        for (group, trees) in trees.chunks(TREES_AT_ONCE).enumerate() {
            let routed =
                prange(trees).enumerate().scratch(Walker::default).map(|walker, (at, tree)| {
                    let weights = bag(group * TREES_AT_ONCE + at)?;
                    let unseen: Vec<u32> =
                        (0..rows as u32).filter(|&row| weights[row as usize] == 0.0).collect();
                    let mut leaves = Vec::new();
                    for rows in unseen.chunks(1024) {
                        leaves.extend_from_slice(splitter.ground.route(tree, rows, walker));
                    }
                    Ok::<_, Error>((unseen, leaves))
                });
            for (tree, routed) in trees.iter().zip(routed) {
                let (unseen, leaves) = routed?;
                for (row, leaf) in unseen.into_iter().zip(leaves) {
                    let values = &tree.values[leaf as usize * width..][..width];
                    let sums = &mut sums[row as usize * width..];
                    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
                    counts[row as usize] += 1.0;
                }
            }
        }
        let predictions =
            Array2::from_shape_fn((rows, width), |(row, at)| sums[row * width + at] / counts[row]);
        let scored: Vec<usize> = splitter
            .rows
            .iter()
            .map(|&row| row as usize)
            .filter(|&row| counts[row] > 0.0)
            .collect();
        Ok(Self { score: score(splitter, &predictions, &scored), predictions })
    }
}

fn score(splitter: &Splitter<'_>, predictions: &Array2<f64>, rows: &[usize]) -> f64 {
    let (y, layout) = (&splitter.y, splitter.layout());
    let mean = |of: &dyn Fn(usize) -> f64| {
        rows.iter().map(|&row| of(row)).sum::<f64>() / rows.len() as f64
    };
    if !layout.classes.is_empty() {
        return mean(&|row| {
            let chosen =
                layout.ranges().map(|at| likeliest(predictions.slice(ndarray::s![row, at])));
            chosen.eq(y.labels[row * layout.outputs..][..layout.outputs].iter().copied()).into()
        });
    }
    let explained = |output: usize| {
        let target = |row: usize| y.values[row * layout.outputs + output];
        let centre = mean(&target);
        let error = mean(&|row| (target(row) - predictions[(row, output)]).powi(2));
        let variance = mean(&|row| (target(row) - centre).powi(2));
        if variance == 0.0 { f64::from(error == 0.0) } else { 1.0 - error / variance }
    };
    (0..layout.outputs).map(explained).sum::<f64>() / layout.outputs as f64
}
