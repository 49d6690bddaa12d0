//! Binning, histograms and their splitter, against plain loops.

use ndarray::Array2;
use punchcut_kernels::histogram::*;

use crate::data::{Data, assert_refused, column};

#[test]
fn bins_hold_equal_weight_and_follow_their_edges() {
    let data = Data::rough(5000, 0);
    let bins = Bins::params().max_bins(20).fit(data.x.view(), Some(&data.weights)).unwrap();
    let binned = bins.transform(data.x.view()).unwrap();
    let mut weights = [0.0; 256];
    for ((row, feature), &x) in data.x.indexed_iter() {
        let below = bins.edges(feature).iter().filter(|&&edge| edge < x).count() as u8;
        let bin = binned.view()[(row, feature)];
        assert_eq!(bin, if x.is_nan() { MISSING_BIN } else { below });
        weights[usize::from(bin)] += if feature == 0 { data.weights[row] } else { 0.0 };
    }
    let share = weights[..20].iter().sum::<f64>() / 20.0;
    assert!(weights[..20].iter().all(|weight| (weight / share - 1.0).abs() < 0.02));
    assert_eq!(bins.edges(1), [-2.5, -1.5, -0.5, 0.5, 1.5, 2.5]);
    assert_eq!((bins.edges(3).len(), bins.edges(4).len()), (19, 0));
}

#[test]
fn a_weight_bins_as_that_many_rows() {
    let edges = |x: &[f64], weights| {
        Bins::params().max_bins(3).fit(column(x).view(), weights).unwrap().edges(0).to_vec()
    };
    let weighted = edges(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], Some(&[3.0, 0.0, 1.0, 1.0, 1.0, 2.0]));
    assert_eq!(weighted, edges(&[1.0, 1.0, 1.0, 3.0, 4.0, 5.0, 6.0, 6.0], None));
}

#[test]
fn histograms_and_splits_match_plain_loops() {
    let data = Data::rough(5000, 1);
    let x = Array2::from_shape_fn((5000, 37), |(row, at)| data.x[((row + at / 5) % 5000, at % 5)]);
    let binned =
        Bins::params().max_bins(16).fit(x.view(), None).unwrap().transform(x.view()).unwrap();
    let (slopes, twos): (Vec<f64>, _) = (data.y.iter().map(|y| 4.0 - y).collect(), vec![2.0; 5000]);
    let (all, (some, others)): (Vec<u32>, (Vec<u32>, Vec<u32>)) =
        ((0..5000).collect(), (0..5000).partition(|row| row % 7 < 2));
    for (hessians, each) in [(Hessians::Constant(2.0), &twos), (Hessians::Each(&data.y), &data.y)] {
        let gradients = Gradients::new(&slopes, hessians, None).unwrap();
        let build = |rows| Histogram::build(&binned, &gradients, rows).unwrap();
        let histogram = build(&all).subtract(&build(&some)).unwrap();
        let sums = |keeps: &dyn Fn(usize) -> bool| {
            let rows = others.iter().map(|&row| row as usize).filter(|&row| keeps(row));
            rows.fold((0.0, 0.0, 0), |(g, h, count), row| {
                (g + slopes[row], h + each[row], count + 1)
            })
        };
        let rules =
            SplitRules { min_samples_leaf: 30, l2_regularization: 5.0, ..SplitRules::default() };
        let worth = |(g, h, _): (f64, f64, usize)| g * g / (h + 5.0);
        let mut best = 0.0_f64;
        for (feature, bin) in
            (0..37).flat_map(|at| (0..16).chain([MISSING_BIN]).map(move |bin| (at, bin)))
        {
            let codes = binned.view().index_axis_move(ndarray::Axis(1), feature);
            let ((g, h, count), found) =
                (sums(&|row| codes[row] == bin), histogram.bin(feature, bin));
            assert!((g - found.gradient).abs() < 1e-8 && (h - found.hessian).abs() < 1e-8);
            assert_eq!(count, found.count);
            for missing_go_left in [false, true] {
                let goes_left =
                    |row: usize| codes[row] <= bin || codes[row] == MISSING_BIN && missing_go_left;
                let (left, right) = (sums(&goes_left), sums(&|row| !goes_left(row)));
                if left.2.min(right.2) >= 30 {
                    best = best.max(worth(left) + worth(right) - worth(sums(&|_| true)));
                }
            }
        }
        assert!((histogram.best_split(&rules).unwrap().gain - best).abs() < 1e-6);
        assert_eq!(histogram.best_split(&rules), build(&others).best_split(&rules));
        assert_refused(build(&some).subtract(&build(&all)), "`child`");
        assert_refused(Histogram::build(&binned, &gradients, &[3, 3]), "ascending");
    }
}

#[test]
fn infinity_is_not_binned_as_missing() {
    let bins = Bins::params().fit(ndarray::array![[2.0], [5.0]].view(), None).unwrap();
    let x = ndarray::array![[f64::NEG_INFINITY], [f64::INFINITY], [f64::NAN]];
    assert_eq!(bins.transform(x.view()).unwrap().view().column(0).to_vec(), [0, 1, 255]);
}
