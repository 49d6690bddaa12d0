//! Searches against sorting all distances.

use ndarray::{Array2, array, s};
use punchcut_kernels::neighbors::{Algorithm, Cosine, NearestNeighbors};

use crate::{METRICS, distance, lattice, moves, sparse};

#[test]
fn every_search_is_exact_wherever_the_data_lies() {
    let cases = [(1, 1, 3), (33, 2, 4), (300, 3, 9), (200, 15, 3), (130, 37, 2000), (101, 200, 2)];
    for (seed, (rows, features, side)) in (0..).zip(cases) {
        let (mut x, mut queries) =
            (lattice(seed, (rows, features), side) + 1.0, lattice(seed + 9, (50, features), side));
        // A second group far from the first, and a query far from both.
        x.slice_mut(s![..rows / 3, ..]).mapv_inplace(|value| value + 1e6);
        queries.row_mut(0).fill(-3e6);
        let (k, radius) =
            (rows.min(7), distance(METRICS[0], queries.row(1), x.row(rows - 1)).ceil() + 0.25);
        for (metric, (scale, shift)) in
            METRICS[..2].iter().flat_map(|&metric| moves().map(|moved| (metric, moved)))
        {
            let (points, moved) = (&x * scale + shift, &queries * scale + shift);
            let (stored, params) = (sparse(&points), NearestNeighbors::params().metric(metric));
            let tree = if features < 16 { Algorithm::KdTree } else { Algorithm::Auto };
            let models = [
                params.algorithm(Algorithm::Brute).fit(&points),
                params.algorithm(tree).fit(&points),
                params.fit(&stored),
            ];
            for (algorithm, model) in models.into_iter().map(Result::unwrap).enumerate() {
                let stored = sparse(&moved);
                let query = if seed % 2 == 0 { model.query(&moved) } else { model.query(&stored) };
                let query = query.unwrap();
                let (nearest, within) =
                    (query.kneighbors(k).unwrap(), query.radius_neighbors(radius * scale).unwrap());
                for (index, query) in queries.outer_iter().enumerate() {
                    let mut all: Vec<(f64, usize)> = x
                        .outer_iter()
                        .map(|point| distance(metric, query, point))
                        .zip(0..)
                        .collect();
                    all.sort_by(|a, b| a.partial_cmp(b).unwrap());
                    let (distances, indices): (Vec<f64>, Vec<usize>) =
                        all.iter().map(|&(distance, point)| (distance * scale, point)).unzip();
                    assert_eq!(
                        (&nearest.indices[index * k..][..k], &nearest.distances[index * k..][..k]),
                        (&indices[..k], &distances[..k]),
                        "{metric:?} {algorithm:?} {scale}"
                    );
                    let count = all.partition_point(|pair| pair.0 <= radius);
                    assert_eq!(
                        within.indices[within.offsets[index]..within.offsets[index + 1]],
                        indices[..count]
                    );
                }
            }
        }
    }
}

#[test]
fn the_cosine_ignores_length_and_resolves_small_angles() {
    let x = array![[1.0, 3e-9], [1e200, 1e191], [0.0, 0.0], [1e-200, 2e-209], [-1.0, 0.0]];
    let params = NearestNeighbors::params().metric(Cosine);
    for model in [params.fit(&x).unwrap(), params.fit(&sparse(&x)).unwrap()] {
        let found = model.query(&array![[2.0_f32, 0.0]]).unwrap().kneighbors(5).unwrap();
        assert_eq!((found.indices, &found.distances[3..]), (vec![1, 3, 0, 2, 4], &[1.0, 2.0][..]));
    }
}

#[test]
fn a_point_is_not_its_own_neighbour_but_its_twin_is() {
    let model = NearestNeighbors::params().fit(array![[1.0], [1.0], [1.0], [5.0]].view()).unwrap();
    assert_eq!(model.query_fitted().kneighbors(1).unwrap().indices, [1, 0, 0, 0]);
    assert!(model.query_fitted().kneighbors(4).is_err());
    assert!(model.query(&array![[1.0, 2.0]]).is_err());
    let none = Array2::<f64>::zeros((0, 1));
    assert_eq!(model.query(&none).unwrap().kneighbors(1).unwrap().offsets, [0]);
    assert!(NearestNeighbors::params().fit(Array2::<f64>::zeros((0, 1)).view()).is_err());
}

#[test]
fn a_watching_monitor_stops_a_call_that_takes_none() {
    let x =
        ndarray::Array2::from_shape_fn((20_000, 2), |(row, column)| (row * (column + 1)) as f64);
    let monitor = punchcut_kernels::model::Monitor::new(|_| std::ops::ControlFlow::Break(()));
    // The callback is asked only once some time has passed.
    std::thread::sleep(std::time::Duration::from_millis(110));
    let fit = || NearestNeighbors::params().fit(&x);
    assert!(matches!(monitor.watch(fit), Err(punchcut_kernels::Error::Stopped)));
    assert!(fit().is_ok());
}

#[test]
fn an_answer_that_cannot_fit_is_an_error() {
    let model =
        NearestNeighbors::params().fit(&ndarray::Array2::<f32>::zeros((1 << 22, 1))).unwrap();
    let error = model.query_fitted().kneighbors(1 << 21).unwrap_err();
    assert!(
        matches!(error, punchcut_kernels::Error::OutOfMemory { bytes, .. } if bytes == 1 << 48)
    );
}
