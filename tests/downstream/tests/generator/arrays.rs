//! The array forms of a formula: ranks, layouts, broadcasting, dtypes and sums.

use downstream::{escape_time, polar};
use ndarray::{Array, ArrayD, Axis, IxDyn, Slice, array};
use punchcut::prelude::*;
use rand::{RngExt, SeedableRng};

#[vectorize]
fn weighed(a: f64, b: f64) -> (f64, f64) {
    (a * 3.0 - b, a * b)
}

#[vectorize]
fn pick(
    (low, high): (f64, f64),
    [scale, _]: [f64; 2],
    index: usize,
    is_on: bool,
) -> (f64, i16, bool) {
    const TABLE: [f64; 3] = [0.5, 1.5, -2.0];
    let value = if is_on { TABLE[index] * low } else { high + WEIGHTS[index % 2] };
    (value * scale, value as i16, value > 0.0)
}

const WEIGHTS: [f64; 2] = [0.25, 8.0];

/// Small whole numbers in `shape`, with the axes stored in any order, reversed or spaced out.
fn scattered(rng: &mut impl RngExt, shape: &[usize]) -> ArrayD<f64> {
    let mut order: Vec<usize> = (0..shape.len()).collect();
    (1..order.len()).for_each(|at| order.swap(at, rng.random_range(0..=at)));
    let steps: Vec<isize> =
        shape.iter().map(|_| [1, 1, 1, -1, 2][rng.random_range(0..5)]).collect();
    let stored: Vec<usize> =
        order.iter().map(|&axis| shape[axis] * steps[axis].unsigned_abs()).collect();
    let back: Vec<usize> =
        (0..shape.len()).map(|axis| order.iter().position(|&at| at == axis).unwrap()).collect();
    let mut array = Array::from_shape_simple_fn(stored, || f64::from(rng.random_range(-9..10)))
        .permuted_axes(back);
    array.slice_each_axis_inplace(|axis| Slice::new(0, None, steps[axis.axis.0]));
    array
}

#[test]
fn any_ranks_and_layouts_broadcast_as_ndarrays_do() {
    let rng = &mut rand_pcg::Pcg64Mcg::seed_from_u64(0);
    for _ in 0..400 {
        let mut shape: Vec<usize> = (0..rng.random_range(0..6))
            .map(|_| [0, 1, 2, 2, 3, 3, 5][rng.random_range(0..7)])
            .collect();
        let long = rng.random_range(0..6);
        shape.get_mut(long).into_iter().for_each(|len| *len = rng.random_range(40..1200));
        let [a, b] = [(); 2].map(|()| {
            let own = &shape[rng.random_range(0..=shape.len()) / 2..];
            let own: Vec<usize> =
                own.iter().map(|&len| if rng.random_bool(0.2) { 1 } else { len }).collect();
            scattered(rng, &own)
        });
        let expected = [&a * 3.0 - &b, &a * &b];
        let (mut first, mut second) =
            (scattered(rng, &shape), scattered(rng, &shape).mapv(|x| x as f32));
        weighed::map(&a, &b.mapv(|b| b as i8), (&mut first, &mut second)).unwrap();
        assert_eq!(first, expected[0].broadcast(&*shape).unwrap());
        assert_eq!(second.mapv(f64::from), expected[1].broadcast(&*shape).unwrap());
        assert_eq!(weighed::sum(&a, &b), Ok((expected[0].sum(), expected[1].sum())));

        for axis in (0..expected[0].ndim()).map(Axis) {
            let sums = expected.each_ref().map(|all| all.sum_axis(axis));
            let [mut first, mut second] = [(); 2].map(|()| scattered(rng, sums[0].shape()));
            weighed::sum_axis(&a, &b, axis, (&mut first, &mut second)).unwrap();
            assert_eq!([first, second], sums);
        }
    }
}

#[test]
fn an_input_can_be_an_output() {
    let (mut x, mut y): (Vec<f64>, Vec<f64>) =
        (0..300_000).map(|at| (f64::from(at % 7), 2.0)).unzip();
    let expected: (Vec<f64>, Vec<f64>) = x.iter().zip(&y).map(|(&x, &y)| weighed(y, x)).unzip();
    weighed::map(InPlaceOf(1), InPlace, (&mut x, &mut y)).unwrap();
    assert!((x, y) == expected);
    assert!(weighed::sum(InPlace, 1.0).is_err());
}

#[test]
fn integers_and_conditions_are_arrays_too() {
    let (low, index) = ([1.0_f32, -3e9, 2.0, 4.0], [2_u8, 1, 9, 0]);
    let (mut values, mut rounded, mut signs) = ([0.0_f32; 4], [0_i32; 4], [false; 4]);
    let is_on = [true, true, false, true];
    pick::map((&low, 1), [2.0, 0.0], &index, &is_on, (&mut values, &mut rounded, &mut signs))
        .unwrap();
    assert_eq!((values, rounded), ([-4.0, -9e9, 18.0, 4.0], [-2, -32768, 9, 2]));
    assert_eq!(signs, [false, false, true, true]);
    assert_eq!(pick::sum((1.0, 1.0), [1.0, 0.0], 1, &is_on), Ok((13.5, 12.0, 4.0)));

    let (re, im) =
        (Array::linspace(-2.0, 0.6, 131), Array::linspace(-1.2, 1.2, 40).insert_axis(Axis(1)));
    let mut steps = Array::<u32, _>::zeros((40, 131));
    escape_time::map(&re, &im, &mut steps).unwrap();
    assert!(
        steps
            .indexed_iter()
            .all(|((row, column), &steps)| steps == escape_time(re[column], im[[row, 0]]))
    );
}

#[test]
fn what_does_not_fit_is_named_and_nothing_is_written() {
    let (mut a, mut b, mut bytes) = ([7.0; 3], [7.0; 3], [7_u8; 3]);
    let mut scalar = ArrayD::<f64>::zeros(IxDyn(&[]));
    let errors = [
        polar::map(&[1.0; 3], &array![[1.0], [2.0]], (&mut a, &mut b)),
        polar::map(&[1.0; 3], 1.0, (&mut a, &mut b[1..])),
        polar::map(&[1.0; 3], 1.0, (&mut a, &mut bytes)),
        escape_time::map(&[1.0; 3], 0.0, &mut bytes),
        escape_time::sum_axis(&[1.0; 3], 0.0, Axis(1), &mut scalar),
        pick::sum((1.0, 1.0), [1.0, 0.0], -1, true).map(drop),
        pick::sum((1.0, 1.0), [1.0, 0.0], &[1_i8], true).map(drop),
    ];
    assert_eq!(
        errors.map(|error| error.unwrap_err().to_string()),
        [
            "`out.0` is of shape (3,), but expected shape (2, 3), to match `y`",
            "`out.1` is of shape (2,), but expected shape (3,), to match `x`",
            "`out.1` is of type u8, but expected f32 or f64",
            "`out` is of type u8, but expected one that holds every u32",
            "`axis` is 1, but expected an axis of shape (3,)",
            "`index` is of type i32, but expected values that u64 holds",
            "`index` is of type i8, but expected values that u64 holds",
        ]
    );
    assert_eq!((a, b, bytes), ([7.0; 3], [7.0; 3], [7; 3]));
}

#[test]
fn sums_have_the_same_bits_on_any_number_of_threads() {
    let x = Array::from_shape_fn((900, 701), |(row, column)| ((row * column) as f32).sin());
    let sums = |threads| {
        punchcut::threads::with_count(Some(threads), || {
            let (mut rows, mut columns) = (vec![0.0; 900], vec![0.0; 701]);
            downstream::normal_cdf::sum_axis(&x, Axis(1), &mut rows).unwrap();
            downstream::normal_cdf::sum_axis(&x, Axis(0), &mut columns).unwrap();
            (downstream::normal_cdf::sum(&x).unwrap(), rows, columns) as (f64, Vec<f64>, Vec<f64>)
        })
    };
    assert!(sums(1) == sums(3));
}
