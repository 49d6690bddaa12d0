//! The GLM objective and the convex solvers, by their conditions for a minimum.

use ndarray::{Array1, Array2, Axis, aview1, s};
use punchcut::threads;
use punchcut_kernels::linear::{
    Alphas, Convergence, ElasticNet, GlmRegressor, Lasso, LogisticRegression, Objective, Order,
    Selection, Solver,
};
use punchcut_kernels::loss::HalfMultinomial;

use crate::data::{Data, assert_close, assert_refused, csr, data};

#[test]
fn sums_add_up_and_are_the_derivatives() {
    for columns in [1, 7, 15, 16, 35] {
        let Data { x, classes, weights, .. } = data(211, columns, 0);
        let (single, sparse, at) =
            (x.mapv(|x| x as f32), csr::<u32>(&x), data(3, columns + 1, 1).x);
        let objectives = [
            Objective::new(HalfMultinomial, &x, &classes, Some(&weights)).unwrap(),
            Objective::new(HalfMultinomial, &single, &classes, Some(&weights)).unwrap(),
            Objective::new(HalfMultinomial, &sparse, &classes, Some(&weights)).unwrap(),
        ];
        let sums = |at: &Array2<f64>| objectives[0].sums(at.view(), 0..211, Order::Second).unwrap();
        let (whole, step) = (sums(&at), 1e-5 * (data(3, columns + 1, 2).x + 0.1));
        let hessian = whole.hessian.unwrap();
        for objective in &objectives {
            let part = |rows| objective.sums(at.view(), rows, Order::Second).unwrap();
            let added = part(0..0) + part(0..101) + part(101..211);
            assert!(added.weight == whole.weight && (added.value - whole.value).abs() < 1e-10);
            assert_close(added.gradient.view(), whole.gradient.view(), 1e-10);
            assert_close(added.hessian.unwrap().view(), hessian.view(), 1e-10);
        }
        let (above, below) = (sums(&(&at + &step)), sums(&(&at - &step)));
        assert!(
            ((above.value - below.value) / 2.0 - (&whole.gradient * &step).sum()).abs() < 1e-10
        );
        let change = hessian.dot(&step.flatten()).into_shape_with_order(at.dim()).unwrap();
        assert_close(((above.gradient - below.gradient) / 2.0).view(), change.view(), 1e-10);
        assert_refused(objectives[0].sums(at.view(), 0..212, Order::First), "`rows` is 0..212");
        assert_refused(
            objectives[0].sums(at.slice(s![..2, ..]), 0..211, Order::First),
            "a row a class",
        );
    }
}

#[test]
fn solvers_agree_and_threads_change_no_bit() {
    let Data { x, classes, .. } = data(8000, 30, 1);
    let fits = [Solver::Lbfgs, Solver::NewtonCholesky].map(|solver| {
        let params = LogisticRegression::params().solver(solver).tol(1e-10);
        let fit =
            |count| threads::with_count(Some(count), || params.fit(&x, &classes, None).unwrap());
        let model = fit(1);
        assert_eq!((&model, model.convergence()), (&fit(3), Convergence::Reached));
        model
    });
    assert_close(fits[0].coef(), fits[1].coef(), 1e-7);
}

#[test]
fn weights_are_copies_of_rows() {
    let Data { x, y, weights, .. } = data(90, 6, 2);
    let rows: Vec<usize> = (0..90).flat_map(|row| vec![row; weights[row] as usize]).collect();
    let (copies, targets) = (x.select(Axis(0), &rows), aview1(&y).select(Axis(0), &rows));
    let (glm, net) = (GlmRegressor::params().alpha(0.1), ElasticNet::params().alpha(0.02));
    assert_close(
        glm.fit(&x, &y, Some(&weights)).unwrap().coef(),
        glm.fit(&copies, &targets, None).unwrap().coef(),
        1e-10,
    );
    assert_close(
        net.fit(&x, &y, Some(&weights)).unwrap().coef(),
        net.fit(&copies, &targets, None).unwrap().coef(),
        1e-10,
    );
}

#[test]
fn a_glm_without_a_penalty_ignores_units() {
    let Data { x, y, .. } = data(200, 4, 3);
    let params = GlmRegressor::params().alpha(0.0).tol(1e-7);
    let expected = params.fit(&x, &y, None).unwrap();
    let scaled = params.fit(&((&x + 100.0) * 1e-9), &y, None).unwrap();
    assert_close((&scaled.coef() * 1e-9).view(), expected.coef(), 1e-5);
}

#[test]
fn every_model_of_a_path_is_a_minimum() {
    for (rows, columns) in [(150, 20), (60, 300)] {
        let Data { x, y, .. } = data(rows, columns, 4);
        let (params, alphas) = (Lasso::params().tol(1e-10), Alphas::Grid { count: 8, eps: 0.02 });
        let paths = [
            params.clone().precompute(true).path(&x, &y, None, &alphas),
            params.clone().precompute(false).path(&x.mapv(|x| x as f32), &y, None, &alphas),
            params.clone().selection(Selection::Random).random_state(1).path(
                &csr::<i64>(&x),
                &y,
                None,
                &alphas,
            ),
        ];
        for path in paths.map(Result::unwrap) {
            assert!(path[0].coef().iter().all(|&coef| coef == 0.0) && path[1].coef()[[0, 0]] > 0.0);
            for model in path {
                let residuals = Array1::from(y.clone()) - model.predict(&x).unwrap();
                assert!(
                    residuals.sum().abs() < 1e-9 && model.convergence() == Convergence::Reached
                );
                for (slope, coef) in (residuals.dot(&x) / rows as f64).iter().zip(model.coef()) {
                    let excess = if *coef == 0.0 {
                        slope.abs() - model.alpha()
                    } else {
                        (slope - model.alpha().copysign(*coef)).abs()
                    };
                    assert!(excess < 1e-6, "{excess}");
                }
            }
        }
    }
}

#[test]
fn a_far_shift_and_a_constant_column_leave_the_lasso_alone() {
    let Data { mut x, y, .. } = data(200, 6, 5);
    x.column_mut(2).fill(0.1);
    for is_precomputed in [false, true] {
        let params = Lasso::params().alpha(0.01).tol(1e-10).precompute(is_precomputed);
        let shifted = params.fit(&(&x + 1e9), &y, None).unwrap();
        assert_close(shifted.coef(), params.fit(&x, &y, None).unwrap().coef(), 1e-7);
        assert_eq!(shifted.coef()[[0, 2]], 0.0);
    }
}

#[test]
fn first_steps_on_a_sample_end_where_newtons_method_does() {
    for features in [5, 14] {
        let Data { mut x, classes, .. } = data(30_000, features, 7);
        // A feature that is rare, and so missing from the sample or nearly so.
        x.column_mut(0).indexed_iter_mut().for_each(|(row, x)| *x = f64::from(row % 7000 == 300));
        let y: Vec<u32> = classes.iter().map(|&class| class.min(1)).collect();
        let params = LogisticRegression::params().tol(1e-9);
        let sampled = params.fit(&x, &y, None).unwrap();
        let newton = params.solver(Solver::NewtonCholesky).fit(&csr::<u32>(&x), &y, None).unwrap();
        assert_eq!(sampled.convergence(), Convergence::Reached);
        assert_close(sampled.coef(), newton.coef(), 1e-5);
    }
}
