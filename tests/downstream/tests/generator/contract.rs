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
