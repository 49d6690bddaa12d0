//! Isotonic regression and target encoding.

use ndarray::{Axis, array};
use punchcut::AnyVec;
use punchcut_kernels::encoding::{Target, TargetEncoder, factorize, folds};
use punchcut_kernels::isotonic::{IsotonicRegression, OutOfBounds};

use crate::lattice;

#[test]
fn tiny_gaps_are_no_ties_and_weight_zero_is_no_row() {
    let (params, x, y) =
        (IsotonicRegression::params(), [1e-7_f32, 2e-7, 3e-7, 4e-7], [0.0, 1.0, 2.0, 3.0]);
    let model = params.fit(&x, &y, None).unwrap();
    assert_eq!(model.predict(&x, OutOfBounds::Raise).unwrap().to_vec(), y);
    assert!(
        model.predict(&[1.0], OutOfBounds::Raise).is_err()
            && model.predict(&[1.0_f64], OutOfBounds::Nan).unwrap()[0].is_nan()
    );
    assert_eq!(
        params.fit_sequence(&[3.0, 9.0, 9.0, 1.0], Some(&[1.0, 0.0, 0.0, 1.0])).unwrap().to_vec(),
        [2.0; 4]
    );
    assert!(
        params.fit_sequence(&[f64::NAN], None).is_err()
            && params.fit_sequence::<f64>(&[], None).is_err()
    );
}

#[test]
fn each_fitted_value_is_the_max_min_of_means() {
    for seed in 0..40 {
        let data = lattice(seed, (2, 14), 9);
        let (y, weights) = (data.row(0), data.row(1).mapv(|weight| (weight + 1.0) * 1e-200));
        let mean = |from: usize, to: usize| {
            (from..=to).map(|row| y[row] * weights[row]).sum::<f64>()
                / (from..=to).map(|row| weights[row]).sum::<f64>()
        };
        let fitted =
            IsotonicRegression::params().fit_sequence(&y.to_vec(), weights.as_slice()).unwrap();
        for (row, fitted) in fitted.into_iter().enumerate() {
            let expected = (0..=row)
                .map(|from| (row..14).map(|to| mean(from, to)).fold(f64::INFINITY, f64::min))
                .fold(0.0, f64::max);
            assert!((fitted - expected).abs() < 1e-12);
        }
    }
}

#[test]
fn a_long_sequence_is_fitted_as_the_function_of_its_places_is() {
    let (data, params) = (lattice(2, (2, 2100), 4), IsotonicRegression::params());
    let places: Vec<f64> = (0..2100).map(f64::from).collect();
    let y: Vec<f64> =
        places.iter().zip(data.row(0)).map(|(x, y)| y + (x / 500.0).powi(4)).collect();
    for weights in [None, data.row(1).to_slice()] {
        let model = params.fit(&places, &y, weights).unwrap();
        let expected = model.predict(&places, OutOfBounds::Clip).unwrap();
        let fitted = params.fit_sequence(&y, weights).unwrap();
        let mut present = (0..2100).filter(|&row| weights.is_none_or(|weights| weights[row] > 0.0));
        assert!(present.all(|row| (fitted[row] - expected[row]).abs() < 1e-10));
    }
}

#[test]
fn a_cross_fitted_row_is_encoded_by_the_other_folds() {
    let (codes, y) = (
        lattice(0, (90, 2), 12).mapv(|code| code as i16 - 1),
        lattice(1, (1, 90), 3).into_raw_vec_and_offset().0,
    );
    let folds = folds(90, None, 4, Some(0)).unwrap();
    for (target, shift) in
        [(Target::Continuous, 0.0), (Target::Continuous, 1e9), (Target::Classes(3), 0.0)]
    {
        let (params, y) = (
            TargetEncoder::params(vec![11, 9]).target(target),
            y.iter().map(|y| y + shift).collect::<Vec<_>>(),
        );
        let encoded = params.fit_transform(codes.view(), &y, &folds).unwrap().1;
        for row in 0..90 {
            let others: Vec<usize> = (0..90).filter(|&other| folds[other] != folds[row]).collect();
            let encoder = params
                .fit(
                    codes.select(Axis(0), &others).view(),
                    &others.iter().map(|&other| y[other]).collect::<Vec<_>>(),
                )
                .unwrap();
            assert!(
                (&encoder.transform(codes.view()).unwrap().row(row) - &encoded.row(row))
                    .abs()
                    .sum()
                    <= 1e-12 + 1e-15 * shift
            );
        }
    }
}

#[test]
fn folds_share_each_class_equally_and_nans_are_one_category() {
    let classes: Vec<u32> = (0..31).map(|row| u32::from(row % 5 == 0)).collect();
    let dealt = folds(31, Some(&classes), 3, Some(1)).unwrap();
    let count =
        |fold, class| (0..31).filter(|&row| (dealt[row], classes[row]) == (fold, class)).count();
    assert_eq!([0, 1, 2].map(|fold| (count(fold, 0), count(fold, 1))), [(8, 3), (8, 2), (8, 2)]);
    let (values, codes) =
        factorize(array![0.0, f64::NAN, -0.0, -f64::NAN, 2.0].view().into()).unwrap();
    assert!(codes == [0, 1, 0, 1, 2] && matches!(values, AnyVec::F64(values) if values.len() == 3));
}
