//! Each split of a tree, held against a search of every threshold by the textbook formulas.

use ndarray::Array2;
use proptest::prelude::*;
use punchcut::loss::weighted_quantile;
use punchcut_kernels::tree::{AnyCriterion, DecisionTreeClassifier, DecisionTreeRegressor, Tree};

use crate::data::{Data, path};

struct Oracle<'a> {
    criterion: &'a str,
    x: &'a Array2<f64>,
    y: Array2<f64>,
    weights: &'a [f64],
    min_samples_leaf: usize,
}

impl Oracle<'_> {
    /// Weight × impurity.
    fn cost(&self, rows: &[usize]) -> f64 {
        let of_output = |y: ndarray::ArrayView1<'_, f64>| {
            let sum = |term: &dyn Fn(f64) -> f64| {
                rows.iter().map(|&row| self.weights[row] * term(y[row])).sum::<f64>()
            };
            let (total, mean) = (sum(&|_| 1.0), sum(&|y| y) / sum(&|_| 1.0));
            let shares = (0..4).map(|class| sum(&|y| f64::from(y == f64::from(class))) / total);
            match self.criterion {
                "gini" => total * (1.0 - shares.map(|p| p * p).sum::<f64>()),
                "entropy" => {
                    -total * shares.filter(|&p| p > 0.0).map(|p| p * p.log2()).sum::<f64>()
                }
                "squared_error" => sum(&|y| (y - mean).powi(2)),
                "poisson" => sum(&|y| y * (y / mean).ln()),
                _ => {
                    let mut pairs: Vec<_> =
                        rows.iter().map(|&row| (y[row], self.weights[row])).collect();
                    let median = weighted_quantile(&mut pairs, 0.5).unwrap();
                    sum(&|y| (y - median).abs())
                }
            }
        };
        self.y.columns().into_iter().map(of_output).sum::<f64>() / self.y.ncols() as f64
    }

    fn least_cost_of_a_split(&self, rows: &[usize]) -> f64 {
        let mut least = f64::INFINITY;
        for x in self.x.columns() {
            for (&at, missing_go_left) in rows.iter().flat_map(|row| [(row, false), (row, true)]) {
                let goes_left =
                    |&&row: &&usize| x[row] <= x[at] || x[row].is_nan() && missing_go_left;
                let (left, right): (Vec<usize>, Vec<usize>) = rows.iter().partition(goes_left);
                if left.len().min(right.len()) >= self.min_samples_leaf {
                    least = least.min(self.cost(&left) + self.cost(&right));
                }
            }
        }
        least
    }

    fn check(&self, tree: &Tree) {
        let mut rows_of = vec![Vec::new(); tree.nodes().len()];
        for row in (0..self.x.nrows()).filter(|&row| self.weights[row] > 0.0) {
            path(tree, &self.x.row(row).to_vec())
                .into_iter()
                .for_each(|node| rows_of[node].push(row));
        }
        for (node, rows) in tree.nodes().iter().zip(&rows_of) {
            let (cost, least) = (self.cost(rows), self.least_cost_of_a_split(rows));
            assert_eq!(node.n_node_samples as usize, rows.len());
            assert!((node.impurity * node.weighted_n_node_samples - cost).abs() < 1e-9);
            let Some([left, right]) = node.children() else {
                assert!(cost < 1e-9 || least.is_infinite(), "{node:?} could be split");
                continue;
            };
            let after = self.cost(&rows_of[left]) + self.cost(&rows_of[right]);
            assert!((after - least).abs() < 1e-9, "{node:?} leaves {after}, not {least}");
            assert!((cost - after - node.gain).abs() < 1e-9, "{node:?} gains {}", cost - after);
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 120,
        rng_seed: proptest::test_runner::RngSeed::Fixed(6),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_split_is_the_best(
        criterion in prop::sample::select(&["gini", "entropy", "squared_error", "absolute_error", "poisson"][..]),
        rows in prop_oneof![4 => 2_usize..70, 1 => 250_usize..330],
        (outputs, classes, min_samples_leaf) in (1_usize..3, 2_u32..5, 1_usize..4),
        (seed, is_weighted) in any::<(u64, bool)>(),
    ) {
        let (data, other) = (Data::rough(rows, seed), Data::smooth(rows, !seed));
        let weights = if is_weighted { data.weights.clone() } else { vec![1.0; rows] };
        let (given, chosen) = (is_weighted.then_some(&weights[..]), AnyCriterion::from_name(criterion)?);
        let (tree, y) = if matches!(criterion, "gini" | "entropy") {
            let labels = [data.classes(classes), other.classes(2)];
            let y = Array2::from_shape_fn((rows, outputs), |(row, output)| labels[output][row]);
            let params = DecisionTreeClassifier::params().criterion(chosen);
            let model = params.min_samples_leaf(min_samples_leaf).fit(&data.x, &y, given)?;
            (model.tree().clone(), y.mapv(f64::from))
        } else {
            let y = Array2::from_shape_fn((rows, outputs), |(row, output)| [&data.y, &other.y][output][row]);
            let params = DecisionTreeRegressor::params().criterion(chosen);
            (params.min_samples_leaf(min_samples_leaf).fit(&data.x, &y, given)?.tree().clone(), y)
        };
        Oracle { criterion, x: &data.x, y, weights: &weights, min_samples_leaf }.check(&tree);
    }
}
