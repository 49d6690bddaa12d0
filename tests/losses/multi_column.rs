//! Losses with several targets or raw predictions a row.

use ndarray::{Array2, array};
use punchcut::prelude::*;
use punchcut_kernels::loss::{CensoredWeibull, Gaussian};

#[test]
fn the_best_constants_follow_the_scale_and_shift_of_the_data() {
    for (scale, shift) in [(1.0, 0.0), (1e-200, 0.0), (1e200, 0.0), (1.0, 1e9)] {
        let y = [0.0, 1.0, f64::NAN, 7.0].map(|y| y * scale + shift);
        let best = Gaussian.best_constant(&y, Some((&[2.0, 1.0, 0.0, 1.0]).into())).unwrap();
        assert!(((best[0] - shift) / scale - 2.0).abs() < 1e-6, "{scale} {shift}: {best:?}");
        assert!((best[1] - scale.ln() - 0.5 * 8.5_f64.ln()).abs() < 1e-9, "{scale}: {best:?}");
    }
    let best = Gaussian.best_constant(&[3.0; 2], None).unwrap();
    assert!(best[0] == 3.0 && best[1].exp() > 0.0 && best[1] < -700.0, "{best:?}");
}

#[test]
fn the_search_runs_along_a_narrow_valley() {
    #[loss]
    fn line([y, x]: [f64; 2], [intercept, slope]: [f64; 2]) -> f64 {
        (intercept + slope * x - y).powi(2)
    }
    let rows = Array2::from_shape_fn((300, 2), |(row, column)| {
        let x = 1000.0 + row as f64 / 100.0;
        [5.0 - 2.0 * x, x][column]
    });
    let best = Line.best_constant(&rows, None).unwrap();
    assert!((best[0] - 5.0).abs() < 1e-3 && (best[1] + 2.0).abs() < 1e-6, "{best:?}");
}

#[test]
fn several_targets_have_a_best_constant_and_offset() {
    let loss = CensoredWeibull::new(2.0).unwrap();
    let y = Array2::from_shape_fn((600, 2), |(row, column)| {
        [[3e50, 1.0], [4e50, 0.0], [-1.0, 9.0]][row % 3][column]
    });
    let weights = [1.0, 1.0, 0.0].repeat(200);
    let best = loss.best_constant(&y, Some((&weights).into())).unwrap();
    assert!((best[0] - 5e50_f64.ln()).abs() < 1e-12, "{best:?}");
    let offset = loss.best_offset(Batch::new(&y, 100.0).weighted(&weights)).unwrap();
    assert!((100.0 + offset - best[0]).abs() < 1e-12);
}

#[test]
fn what_does_not_suit_is_refused() {
    let loss = CensoredWeibull::new(1.0).unwrap();
    let message = |y: Array2<f64>| loss.check_targets(&y).unwrap_err().to_string();
    assert_eq!(
        message(array![[2.0, 1.0], [0.0, 1.0]]),
        "`y[1]` is [0, 1], but expected time > 0.0 for censored_weibull"
    );
    assert!(message(array![[2.0, 1.0], [1.0, f64::NAN]]).starts_with("`y[1]` is [1, NaN]"));
    assert!(message(array![[2.0], [1.0]]).contains("shape (2, 2)"));
    assert!(loss.best_constant(&[2.0, 1.0], None).is_err());
    let offset = Gaussian.best_offset(Batch::new(&[1.0], &array![[0.0, 0.0]]));
    assert!(offset.unwrap_err().to_string().contains("one raw prediction a row"));
}
