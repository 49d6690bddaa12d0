//! k-means, DBSCAN and merging.

use std::ops::ControlFlow;

use ndarray::{Array2, Axis, array, s};
use punchcut::threads;
use punchcut_kernels::Error;
use punchcut_kernels::cluster::*;
use punchcut_kernels::model::Monitor;

use crate::{METRICS, distance, lattice, moves, sparse};

#[test]
fn kmeans_gives_each_row_its_nearest_centre_wherever_the_data_lies() {
    let mut x = lattice(0, (500, 17), 1000);
    x.slice_mut(s![..100, ..]).mapv_inplace(|value| value + 1e7);
    let expected = KMeans::params(9).tol(0.0).fit(x.view(), None).unwrap();
    let centers = expected.centers();
    for (row, &label) in x.outer_iter().zip(expected.labels()) {
        let to = |center| distance(METRICS[0], row, center);
        assert!(centers.outer_iter().all(|center| to(center) >= to(centers.row(label as usize))));
    }
    let bisected = BisectingKMeans::params(9).fit(x.view(), None).unwrap();
    for (scale, shift) in moves() {
        let moved = &x * scale + shift;
        let model = KMeans::params(9).tol(0.0).fit(moved.view(), None).unwrap();
        assert_eq!(model.labels(), expected.labels());
        assert_eq!(model.predict(&moved).unwrap().to_vec(), expected.labels());
        assert_eq!(
            BisectingKMeans::params(9).fit(moved.view(), None).unwrap().labels(),
            bisected.labels()
        );
    }
}

#[test]
fn each_centre_is_the_mean_of_its_rows_after_an_outlier_has_left() {
    let mut x = lattice(6, (400, 3), 1000) / 7.0;
    (x[[0, 0]], x[[1, 0]]) = (1e18, 3e18);
    let start = Init::Centers(array![[0.0, 0.0, 0.0], [150.0, 150.0, 150.0], [2.1e18, 0.0, 0.0]]);
    let model = KMeans::params(3).init(start).tol(0.0).fit(&x, None).unwrap();
    for (cluster, center) in (0..).zip(model.centers().outer_iter()) {
        let rows: Vec<usize> = (0..400).filter(|&row| model.labels()[row] == cluster).collect();
        let mean = x.select(Axis(0), &rows).mean_axis(Axis(0)).unwrap();
        assert!((&mean - &center).abs().sum() <= 1e-12 * mean.sum(), "{mean} {center}");
    }
    assert!((model.inertia() / model.score(&x, None).unwrap() + 1.0).abs() < 1e-12);
}

#[test]
fn sparse_rows_are_clustered_as_dense_ones_are() {
    for shift in [0.0, 1e9] {
        let mut x = (lattice(7, (300, 20), 4000) - 3000.0).mapv(|value| value.max(0.0));
        x.column_mut(3).mapv_inplace(|value| value + shift);
        let (stored, params) = (sparse(&x), KMeans::params(11).init(Init::Random));
        let (model, expected) = (params.fit(&stored, None).unwrap(), params.fit(&x, None).unwrap());
        assert_eq!(model.labels(), expected.labels());
        assert_eq!(expected.predict(&stored.to_csc()).unwrap().to_vec(), expected.labels());
        let gaps = expected.transform(&stored).unwrap() - expected.transform(&x).unwrap();
        assert!(gaps.abs().sum() < 1e-6);
        let params = BisectingKMeans::params(11).init(Init::Random);
        let model = params.fit(&stored, None).unwrap();
        assert_eq!(model.labels(), params.fit(&x, None).unwrap().labels());
        assert_eq!(model.predict(&stored).unwrap().to_vec(), model.labels());
        assert!((model.inertia() / model.score(&x, None).unwrap() + 1.0).abs() < 1e-9);
    }
}

#[test]
fn kmeans_has_the_same_bits_on_any_number_of_threads() {
    let x = lattice(1, (30_000, 8), 1000).mapv(|value| value.sqrt() as f32);
    let [one, two, five] = [1, 2, 5].map(|count| {
        threads::with_count(Some(count), || {
            KMeans::params(12).max_iter(5).fit(x.view(), None).unwrap()
        })
    });
    assert!(one == two && one == five);
}

#[test]
fn a_weight_repeats_its_row() {
    let (x, weights) =
        (lattice(2, (200, 2), 1000), lattice(3, (200, 1), 3).into_raw_vec_and_offset().0);
    let repeated: Vec<usize> = (0..200).flat_map(|row| vec![row; weights[row] as usize]).collect();
    let params = KMeans::params(4).init(Init::Centers(x.slice(s![..4, ..]).to_owned()));
    let (weighted, plain) = (
        params.fit(x.view(), Some(&weights)).unwrap(),
        params.fit(x.select(Axis(0), &repeated).view(), None).unwrap(),
    );
    assert!((&weighted.centers() - &plain.centers()).abs().sum() < 1e-9);

    let params = Dbscan::params(60.0);
    let (weighted, plain) = (
        params.fit(x.view(), Some(&weights)).unwrap(),
        params.fit(x.select(Axis(0), &repeated).view(), None).unwrap(),
    );
    assert_eq!(
        repeated.iter().map(|&row| weighted.labels()[row]).collect::<Vec<_>>(),
        plain.labels()
    );
}

#[test]
fn degenerate_input_is_clustered_or_refused() {
    let same = Array2::<f64>::ones((6, 2));
    assert_eq!(KMeans::params(3).fit(same.view(), None).unwrap().inertia(), 0.0);
    assert_eq!(BisectingKMeans::params(6).fit(same.view(), None).unwrap().centers().nrows(), 6);
    assert!(
        KMeans::params(7)
            .fit(same.view(), None)
            .unwrap_err()
            .to_string()
            .contains("`n_clusters` is 7")
    );
    assert!(
        KMeans::params(1)
            .fit(array![[f32::NAN]].view(), None)
            .unwrap_err()
            .to_string()
            .contains("`x[0, 0]` is NaN")
    );
    let stop = Monitor::new(|_| ControlFlow::Break(()));
    assert!(matches!(KMeans::params(2).monitor(stop).fit(same.view(), None), Err(Error::Stopped)));
    for linkage in [Linkage::Ward, Linkage::Average, Linkage::Single] {
        let params = AgglomerativeClustering::params().linkage(linkage);
        assert_eq!(params.fit(same.view()).unwrap().distances(), [0.0; 5]);
        assert_eq!(params.fit(same.slice(s![..1, ..])).unwrap().labels(1).unwrap().to_vec(), [0]);
        assert!(params.connectivity(vec![[0, 6]]).fit(same.view()).is_err());
    }
}

#[test]
fn dbscan_tells_rows_apart_far_from_the_origin() {
    assert_eq!(
        Dbscan::params(1.5)
            .min_samples(1)
            .fit((array![[0.0], [1.0], [4.0]] + 1e9).view(), None)
            .unwrap()
            .labels(),
        [0, 0, 1]
    );
}

#[test]
fn dbscan_is_a_flood_from_each_core_row_in_turn() {
    for (features, side, eps) in [(2, 60, 2.0), (2, 30, 1.5), (1, 12, 0.5), (18, 2, 1.8)] {
        let x = lattice(4, (900, features), side);
        let near: Vec<Vec<usize>> = x
            .outer_iter()
            .map(|a| (0..900).filter(|&b| distance(METRICS[0], a, x.row(b)) <= eps).collect())
            .collect();
        let (mut expected, mut count) = (vec![-1; 900], 0);
        for seed in (0..900).filter(|&row| near[row].len() >= 5) {
            let (mut stack, is_new) = (vec![seed], expected[seed] < 0);
            while let Some(row) = stack.pop() {
                if expected[row] < 0 {
                    expected[row] = count;
                    stack.extend(near[row].iter().filter(|_| near[row].len() >= 5));
                }
            }
            count += i64::from(is_new);
        }
        assert!(count > 1 || side == 30);
        assert_eq!(Dbscan::params(eps).fit(&sparse(&x), None).unwrap().labels(), expected);
        for (scale, shift) in moves() {
            assert_eq!(
                Dbscan::params(eps * scale)
                    .fit((&x * scale + shift).view(), None)
                    .unwrap()
                    .labels(),
                expected
            );
        }
    }
}

#[test]
fn each_merge_joins_the_two_nearest_clusters() {
    // Ward's linkage keeps centroids for the narrower rows, and all pairs for the wider.
    [2, 3].into_iter().for_each(check_merges);
}

fn check_merges(features: usize) {
    let (x, all_pairs) = (
        lattice(5, (70, features), 12) + 1.0,
        (0..70).flat_map(|a| (0..a).map(move |b| [a, b])).collect::<Vec<_>>(),
    );
    let others = [Linkage::Average, Linkage::Complete, Linkage::Single]
        .into_iter()
        .flat_map(|linkage| METRICS.map(|metric| (linkage, metric)));
    for (linkage, metric) in others.chain([(Linkage::Ward, METRICS[0])]) {
        let between = |a: &[usize], b: &[usize]| {
            let (pairs, sizes) = (
                a.iter()
                    .flat_map(|&a| b.iter().map(move |&b| (a, b)))
                    .map(|(a, b)| distance(metric, x.row(a), x.row(b))),
                (a.len() * b.len()) as f64,
            );
            let mean = |rows| x.select(Axis(0), rows).mean_axis(Axis(0)).unwrap();
            match linkage {
                Linkage::Average => pairs.sum::<f64>() / sizes,
                Linkage::Complete => pairs.fold(0.0, f64::max),
                Linkage::Single => pairs.fold(f64::INFINITY, f64::min),
                Linkage::Ward => {
                    (2.0 * sizes / (a.len() + b.len()) as f64).sqrt()
                        * distance(metric, mean(a).view(), mean(b).view())
                }
            }
        };
        let params = AgglomerativeClustering::params().linkage(linkage).metric(metric);
        for params in [params.clone(), params.connectivity(all_pairs.clone())] {
            let (tree, mut nodes) =
                (params.fit(x.view()).unwrap(), (0..70).map(|row| vec![row]).collect::<Vec<_>>());
            for (&[a, b], &height) in tree.children().iter().zip(tree.distances()) {
                let alive: Vec<&Vec<usize>> =
                    nodes.iter().filter(|rows| !rows.is_empty()).collect();
                let nearest = (0..alive.len())
                    .flat_map(|a| (0..a).map(move |b| (a, b)))
                    .map(|(a, b)| between(alive[a], alive[b]))
                    .fold(f64::INFINITY, f64::min);
                assert!(
                    (height - nearest).abs() < 1e-9
                        && (height - between(&nodes[a], &nodes[b])).abs() < 1e-9,
                    "{linkage:?} {metric:?}"
                );
                let merged =
                    [std::mem::take(&mut nodes[a]), std::mem::take(&mut nodes[b])].concat();
                nodes.push(merged);
            }
            if metric != METRICS[2] {
                assert!(moves().iter().all(|(scale, shift)| {
                    params.fit((&x * *scale + *shift).view()).unwrap().children() == tree.children()
                }));
            }
        }
    }
}
