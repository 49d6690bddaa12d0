//! Every row of the reference files, under the accuracy rule of `tests/data/README.md`.

use ndarray::{Array2, ArrayView2};
use punchcut::prelude::*;
use punchcut::sets::Floats;
use punchcut_kernels::loss::{AnyLoss, HalfMultinomial};

fn rows(csv: &str) -> Vec<Vec<&str>> {
    csv.lines().skip(1).map(|line| line.split(',').collect()).collect()
}

fn numbers(cell: &str) -> Vec<f64> {
    cell.split_whitespace().map(|number| number.parse().unwrap()).collect()
}

#[fused(L in AnyLoss, except = [HalfMultinomial, Gaussian, CensoredWeibull], dispatch)]
fn per_sample<T: punchcut::simd::Float>(loss: &L, y: T, raw: T) -> [(usize, T); 4] {
    let (gradient, hessian) = loss.gradient_hessian_at(y, raw);
    [(0, loss.value_at(y, raw)), (1, loss.gradient_at(y, raw)), (1, gradient), (2, hessian)]
}

#[fused(F in Floats)]
mod check {
    use super::*;

    /// Adds to `misses` unless `got` matches the cell `at` of `row`, whose scale is `gap` cells on.
    fn compare(got: &[F], row: &[&str], (at, gap): (usize, usize), misses: &mut Vec<String>) {
        for ((&got, want), scale) in got.iter().zip(numbers(row[at])).zip(numbers(row[at + gap])) {
            let tolerance = 4.0 * (F::EPSILON as f64 * scale + F::MIN_POSITIVE as f64);
            if !(got == want as F || (got as f64 - want).abs() <= tolerance) {
                misses.push(format!("{:?} column {at}: {got:e}, not {want:e}", &row[..4]));
            }
        }
    }

    /// The results of all four calls, each with its order of derivative.
    fn evaluate(
        loss: &AnyLoss,
        y: ArrayView2<'_, F>,
        raw: ArrayView2<'_, F>,
    ) -> [(usize, Array2<F>); 6] {
        let mut results = [0, 1, 0, 1, 1, 2].map(|order| {
            (order, Array2::zeros((y.nrows(), if order == 0 { 1 } else { raw.ncols() })))
        });
        let [a, b, c, d, e, f] = results.each_mut().map(|(_, values)| values);
        let batch = Batch::new(y, raw);
        loss.value(batch, a)
            .and(loss.gradient(batch, b))
            .and(loss.value_gradient(batch, c, d))
            .and(loss.gradient_hessian(batch, e, f))
            .unwrap();
        results
    }

    #[test]
    fn formulas() {
        let tables = [include_str!("../data/losses.csv"), include_str!("../data/likelihoods.csv")];
        let (rows, mut misses) = (tables.map(rows).concat(), Vec::new());
        assert!(rows.len() > 3000);
        for group in rows.chunk_by(|a, b| a[..2] == b[..2]) {
            let loss = AnyLoss::from_name(group[0][0], &numbers(group[0][1])).unwrap();
            // Alone, and among neighbours that may need the careful route.
            for group in group.chunks(1).chain([group]) {
                let [y, raw] = [2, 3].map(|at| {
                    let shape = (group.len(), numbers(group[0][at]).len());
                    Array2::from_shape_fn(shape, |(row, column)| {
                        numbers(group[row][at])[column] as F
                    })
                });
                for (order, results) in evaluate(&loss, y.view(), raw.view()) {
                    for (got, row) in results.outer_iter().zip(group) {
                        compare(&got.to_vec(), row, (4 + order, 3), &mut misses);
                    }
                }
                if loss.row().is_single() {
                    for (order, got) in per_sample(&loss, y[(0, 0)], raw[(0, 0)]).unwrap() {
                        compare(&[got], &group[0], (4 + order, 3), &mut misses);
                    }
                }
            }
        }
        misses.sort();
        misses.dedup();
        assert!(misses.is_empty(), "{} misses:\n{}", misses.len(), misses.join("\n"));
    }

    #[test]
    fn multinomial() {
        let (rows, mut misses) = (rows(include_str!("../data/multinomial.csv")), Vec::new());
        assert!(rows.len() > 100);
        // Classes of probability 0 change nothing, and lead into each kernel.
        for (group, padding) in rows
            .chunk_by(|a, b| a[0] == b[0])
            .flat_map(|group| [0, 1, 2, 14, 90, 1500].map(|padding| (group, padding)))
        {
            let y =
                Array2::from_shape_fn((group.len(), 1), |(row, _)| numbers(group[row][1])[0] as F);
            let logits: Vec<Vec<f64>> = group.iter().map(|row| numbers(row[2])).collect();
            let raw =
                Array2::from_shape_fn((y.len(), logits[0].len() + padding), |(row, class)| {
                    logits[row].get(class).map_or(F::NEG_INFINITY, |&raw| raw as F)
                });
            let mut probabilities = Array2::<F>::zeros(raw.dim());
            HalfMultinomial.probabilities(&raw, &mut probabilities).unwrap();
            for (order, results) in evaluate(&HalfMultinomial.into(), y.view(), raw.view())
                .into_iter()
                .chain([(3, probabilities)])
            {
                results.outer_iter().zip(group).for_each(|(got, row)| {
                    compare(&got.to_vec(), row, (3 + order, 4), &mut misses)
                });
            }
        }
        assert!(misses.is_empty(), "{} misses:\n{}", misses.len(), misses.join("\n"));
    }
}
