//! Bad input, the finite check, and progress.

use std::ops::ControlFlow;

use ndarray::{Array2, array, s};
use punchcut_kernels::Error;
use punchcut_kernels::linear::{
    Convergence, Lasso, LogisticRegression, PoissonRegressor, SgdClassifier, SgdRegressor, Solver,
};
use punchcut_kernels::model::{Matrix, Missing, Monitor, assert_all_finite};
use sprs::CompressedStorage::CSR;

use crate::data::{Data, assert_refused, csr, data};

fn fit_each(
    x: Matrix<'_, f64>,
    y: &[u32],
    weights: Option<&[f64]>,
    monitor: &Monitor,
) -> [Result<Convergence, Error>; 5] {
    let monitor = || monitor.clone();
    [
        SgdClassifier::params()
            .max_iter(1)
            .monitor(monitor())
            .fit(x, y, weights)
            .map(|model| model.convergence()),
        LogisticRegression::params()
            .max_iter(1)
            .monitor(monitor())
            .fit(x, y, weights)
            .map(|model| model.convergence()),
        SgdRegressor::params()
            .max_iter(1)
            .monitor(monitor())
            .fit(x, y, weights)
            .map(|model| model.convergence()),
        PoissonRegressor::params()
            .alpha(0.0)
            .max_iter(1)
            .monitor(monitor())
            .fit(x, y, weights)
            .map(|model| model.convergence()),
        Lasso::params()
            .alpha(1e-3)
            .max_iter(1)
            .monitor(monitor())
            .fit(x, y, weights)
            .map(|model| model.convergence()),
    ]
}

#[test]
fn every_fit_names_bad_data() {
    let (x, none) = (array![[1.0, 2.0], [3.0, 4.0]], Monitor::default());
    let refuse = |x: Matrix<'_, f64>, y: &[u32], weights: Option<&[f64]>, words| {
        fit_each(x, y, weights, &none).into_iter().for_each(|result| assert_refused(result, words));
    };
    refuse((&array![[1.0, 2.0], [f64::NAN, 4.0]]).into(), &[0, 1], None, "`x[1, 0]` is NaN");
    refuse(
        (&csr::<u32>(&array![[0.0, f64::INFINITY], [1.0, 0.0]])).into(),
        &[0, 1],
        None,
        "`x[0, 1]` is inf",
    );
    refuse(x.slice(s![..0, ..]).into(), &[], None, "at least one row");
    refuse((&x).into(), &[0, 1, 1], None, "`y` is of length 3");
    refuse((&x).into(), &[0, 1], Some(&[1.0, -1.0]), "`sample_weight[1]` is -1");
    refuse((&x).into(), &[0, 1], Some(&[0.0, 0.0]), "zero for every row");
    for (y, weights) in [([1, 1], [1.0, 1.0]), ([0, 1], [0.0, 1.0])] {
        let classifiers = fit_each((&x).into(), &y, Some(&weights), &none).into_iter().take(2);
        classifiers.for_each(|result| assert_refused(result, "one class"));
    }
    assert_refused(SgdClassifier::params().fit(&x, &[0, u32::MAX], None), "indices of classes");
    assert_refused(PoissonRegressor::params().fit(&x, &[1.0, -1.0], None), "`y[1]` is -1");
    assert_refused(Lasso::params().fit(&(&x * 1e200), &[1.0, 2.0], None), "scale x and y");
    let newton = PoissonRegressor::params().solver(Solver::NewtonCholesky);
    assert_refused(newton.fit(&Array2::<f32>::ones((1, 9000)), &[1.0], None), "use L-BFGS");
    let model = SgdClassifier::params().fit(&x, &[0, 1], None).unwrap();
    assert_refused(model.predict(x.slice(s![.., ..1])), "2 columns");
    assert_refused(model.predict_proba(&x), "gives probabilities");
}

#[test]
fn every_fit_can_be_stopped_and_says_if_it_fell_short() {
    let Data { x, classes, .. } = data(100, 8, 0);
    for result in fit_each((&x).into(), &classes, None, &Monitor::new(|_| ControlFlow::Break(()))) {
        assert!(matches!(result, Err(Error::Stopped)));
    }
    for result in fit_each((&x).into(), &classes, None, &Monitor::default()) {
        assert_eq!(result.unwrap(), Convergence::OutOfIterations);
    }
}

#[test]
fn malformed_sparse_input_is_refused() {
    let matrix = |starts: &[i32], columns: &[i32]| {
        Matrix::sparse(CSR, (2, 3), starts, columns, &[1.0, 2.0]).map(|x| x.rows())
    };
    assert_eq!(matrix(&[0, 1, 2], &[2, 0]).unwrap(), 2);
    for columns in [[0, 3], [0, -1], [1, 0], [1, 1]] {
        assert_refused(matrix(&[0, 2, 2], &columns), "malformed");
    }
    for starts in [&[0, 2][..], &[0, 3, 2], &[0, 1, 3], &[0, -1, 2], &[]] {
        assert_refused(matrix(starts, &[0, 1]), "malformed");
    }
}

#[test]
fn the_finite_check_finds_each_place_in_each_layout() {
    for (row, column) in [(0, 0), (17, 62), (999, 98)] {
        let mut x = Array2::from_elem((1000, 99), f32::MAX);
        assert_all_finite("x", x.view(), Missing::Refused).unwrap();
        x[[row, column]] = f32::NAN;
        assert_all_finite("x", x.view(), Missing::Allowed).unwrap();
        assert_all_finite("x", x.slice(s![.., 1..;2]), Missing::Refused).unwrap();
        assert_refused(
            assert_all_finite("x", x.t(), Missing::Refused),
            &format!("`x[{column}, {row}]` is NaN"),
        );
        x[[row, column]] = f32::NEG_INFINITY;
        let strided = assert_all_finite("x", x.slice(s![.., ..;2]), Missing::Allowed);
        assert_refused(strided, &format!("`x[{row}, {}]` is -inf", column / 2));
    }
}

proptest::proptest! {
    #[test]
    fn sparse_arrays_are_refused_just_where_sprs_refuses_them(
        lengths in proptest::collection::vec(0..3_u32, 1..5),
        indices in proptest::collection::vec(0..7_u32, 8),
        (at, shift) in (0..20_usize, 0..3_u32),
    ) {
        let mut indptr = vec![0];
        lengths.iter().for_each(|length| indptr.push(indptr[indptr.len() - 1] + length));
        let indices = &indices[..indptr[lengths.len()] as usize];
        indptr.iter_mut().skip(at).take(1).for_each(|start| *start += shift);
        let (shape, values) = ((lengths.len(), 6), vec![1.0; indices.len()]);
        let theirs = sprs::CsMatViewI::try_new(shape, &indptr[..], indices, &values[..]);
        let ours = Matrix::sparse(sprs::CSR, shape, &indptr, indices, &values);
        assert_eq!(ours.is_ok(), theirs.is_ok());
    }
}
