//! The examples in `src/lib.rs`, run.

use downstream::*;
use ndarray::array;
use punchcut::prelude::*;

#[test]
fn fused_items() {
    assert_eq!((total_f32(&[1e8, 1.0]), total_f64(&[0.5])), (100_000_001.0, 0.5));
    assert_eq!((stats::MeanF32::new(&[1.0, 2.0]).sum, stats::MeanF64::new(&[1.0]).n), (3.0, 1));
    assert_eq!(size_of::<Pool32>(), size_of::<Pool64>());
    assert_eq!(gather_sum_i32_f32(&[1, 1], &[0.0, 2.0]), 4.0);
    assert_eq!(at_run_time(AnySlice::from(&[0_i64][..]), AnySlice::from(&[1.0_f32][..])), Ok(1.0));
    assert_eq!(
        at_run_time(AnySlice::from(&[0_i32]), AnySlice::from(&[1.0_f64])).unwrap_err().to_string(),
        "`gather_sum` has no copy for (index: i32, x: f64); it supports (i32, f32), (i64, f32), (i64, f64)"
    );
}

#[test]
fn templates() {
    assert_eq!((WeightVector32::RESET, WeightVector64::RESET), (1e-6_f32, 1e-9_f64));
}

#[test]
fn formulas() -> Result<(), punchcut::Error> {
    let (px, py, pz, m) =
        (vec![1.0_f32; 3], [2.0_f32; 3], array![2.0_f32, 2.0, 2.0], vec![4.0_f32; 3]);
    let mut out = vec![0.0_f32; 3];
    energy::map(&px, &py, &pz, &m, &mut out)?;
    let sum: f64 = energy::sum(&px, &py, &pz, &m)?;
    assert_eq!((energy(1.0, 2.0, 2.0, 4.0), out, sum), (5.0, vec![5.0; 3], 15.0));

    let (y, raw, w) = (vec![0.0, 1.0], array![2.0, 1.0], [2.0, 1.0]);
    let (mut value, mut gradient, mut hessian) = (vec![0.0; 2], vec![0.0; 2], vec![0.0; 2]);
    let loss = PseudoHuber::new(1.5)?;
    let batch = Batch::new(&y, &raw).weighted(&w);
    loss.value_gradient(batch, &mut value, &mut gradient)?;
    loss.gradient_hessian(batch, &mut gradient, &mut hessian)?;
    let total: f64 = loss.sum(batch)?;
    let results = [value, gradient, hessian, vec![total]].concat();
    assert!(
        results
            .iter()
            .zip([3.0, 0.0, 2.4, 0.0, 0.432, 1.0, 3.0])
            .all(|(got, want)| (got - want).abs() < 1e-14),
        "{results:?}"
    );
    assert_eq!(HalfPoisson.gradient_at(3.0_f32, 0.0), -2.0);
    Ok(())
}

fn assert_close(got: &[f64], want: &[f64]) {
    let is_close = |(got, want): (&f64, &f64)| (got - want).abs() < 1e-6;
    assert!(got.len() == want.len() && got.iter().zip(want).all(is_close), "{got:?}, not {want:?}");
}

#[test]
fn calls_tuples_and_gradients() -> Result<(), punchcut::Error> {
    let (spot, years, vol) = (vec![100.0], vec![1.0], vec![0.2]);
    let (mut price, mut delta, mut vega) = ([0.0], [0.0], [0.0]);
    call_price::value_gradient(&spot, 100.0, &years, &vol, &mut price, (&mut delta, &mut vega))?;
    assert_close(&[price, delta, vega].concat(), &[7.965567, 0.539828, 39.695255]);
    assert_close(&price, &[call_price(100.0, 100.0, 1.0, 0.2)]);

    let (x, y, mut radius, mut angle) = ([3.0], [-4.0], [0.0], [0.0]);
    polar::map(&x, &y, (&mut radius, &mut angle))?;
    assert_close(&[radius, angle].concat(), &[5.0, -0.927295]);
    Ok(())
}

#[test]
fn losses_of_several_numbers_a_row() -> Result<(), punchcut::Error> {
    let rows = 700;
    let (y, raw) = (
        vec![3.0; rows],
        ndarray::Array2::from_shape_fn((rows, 2), |(row, column)| {
            [row as f64 / 100.0, 2_f64.ln()][column]
        }),
    );
    let (mut value, mut gradient, mut hessian) = (vec![0.0; rows], raw.clone(), raw.t().to_owned());
    Gaussian.value(Batch::new(&y, &raw), &mut value)?;
    Gaussian.gradient_hessian(
        Batch::new(&y, &raw).weighted(2.0),
        &mut gradient,
        hessian.view_mut().reversed_axes(),
    )?;
    for row in 0..rows {
        let z = (3.0 - raw[[row, 0]]) / 2.0;
        let got = [
            value[row],
            gradient[[row, 0]],
            gradient[[row, 1]],
            hessian[[0, row]],
            hessian[[1, row]],
        ];
        assert_close(&got, &[2_f64.ln() + 0.5 * z * z, -z, 2.0 - 2.0 * z * z, 0.5, 4.0 * z * z]);
    }
    assert!(Gaussian.sum(Batch::new(&y, &y)).is_err());
    assert_close(&Gaussian.best_constant(&[1.0, 5.0], None)?, &[3.0, 2_f64.ln()]);

    let (y, mut gradient) = (array![[2.0, 1.0], [4.0, 0.0]], [0.0; 2]);
    Censored.gradient(Batch::new(&y, &[0.0, 0.0]), &mut gradient)?;
    assert_close(&gradient, &[-1.0, -4.0]);
    assert_close(&Censored.best_constant(&y, None)?, &[6_f64.ln()]);
    assert_eq!(
        Censored.check_targets(&array![[2.0, 1.0], [0.0, 1.0]]).unwrap_err().to_string(),
        "`y[1]` is [0, 1], but expected time > 0.0 for censored"
    );
    Ok(())
}

#[test]
fn kernels() {
    let mut shares = [0.0_f32; 2];
    softmax_f32(&[1000.0, 1000.0 + 3_f32.ln()], &mut shares);
    assert!((shares[0] - 0.25).abs() < 1e-5 && (shares[1] - 0.75).abs() < 1e-5);

    let image = ndarray::Array2::from_shape_fn((300, 402), |(row, column)| (row * column) as u8);
    let mut out = ndarray::Array2::zeros((300, 400));
    blur_u8(image.view(), &[1.0, -0.5, 1.0], out.view_mut());
    let at = |row, column| f32::from(image[[row, column]]);
    assert!(
        out.indexed_iter()
            .all(|((row, j), &got)| got
                == (at(row, j) - 0.5 * at(row, j + 1) + at(row, j + 2)) as u8)
    );
    assert_eq!((escape_time(0.0, 0.0), escape_time::sum(&[0.0, 3.0], 0.0)), (256, Ok(257.0)));
}
