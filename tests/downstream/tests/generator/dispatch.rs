//! The switch from run-time types into a copy.

use downstream::types::Real;
use ndarray::{Array1, ArrayView2, ArrayViewMut1, array};
use punchcut::prelude::*;

#[test]
fn a_type_that_no_argument_decides_is_named_by_a_dtype() {
    #[fused(F in Real, dispatch)]
    fn zeros(n: usize) -> Vec<F> {
        vec![0.0; n]
    }
    assert_eq!(zeros(DType::F32, 2), Ok(AnyVec::F32(vec![0.0; 2])));
    assert_eq!(
        zeros(DType::U8, 2).unwrap_err().to_string(),
        "`zeros` has no copy for (dtype: u8); it supports (f32), (f64)"
    );
}

#[test]
fn views_scalars_columns_and_owned_results() {
    #[fused(F in Real, dispatch)]
    fn scale_rows(
        x: ArrayView2<'_, F>,
        by: F,
        mut sums: ArrayViewMut1<'_, F::Acc>,
    ) -> (Array1<F>, Option<F>, usize) {
        sums.iter_mut().zip(x.rows()).for_each(|(sum, row)| *sum = row.sum() as F::Acc);
        (&x.row(0) * by, x.first().copied(), x.len())
    }
    let (x, mut sums) = (array![[1.0_f32, 2.0], [3.0, 4.0]], array![0.0, 0.0]);
    let results = scale_rows(x.t().into(), 2.0_f32.into(), sums.view_mut().into());
    assert_eq!(results, Ok((array![2.0_f32, 6.0].into(), Some(1.0_f32.into()), 4)));
    assert_eq!(sums, array![4.0, 6.0]);
    assert!(scale_rows(x.view().into(), 2.0_f64.into(), sums.view_mut().into()).is_err());
}

#[test]
fn a_kernels_own_result_carries_the_miss() {
    #[fused(N in [i32, u8], dispatch)]
    fn parse_into<T: AsRef<str>>(text: T, out: &mut [N]) -> Result<N, Box<dyn std::error::Error>> {
        out[0] = text.as_ref().parse()?;
        Ok(out[0])
    }
    assert_eq!(parse_into("7", (&mut [0_u8]).into()).unwrap(), AnyScalar::U8(7));
    assert!(parse_into("-7", (&mut [0_u8]).into()).unwrap_err().is::<std::num::ParseIntError>());
    assert!(parse_into("7", (&mut [0.0_f32]).into()).unwrap_err().is::<punchcut::Error>());
}

#[derive(Debug, PartialEq, Fused)]
enum Text<'a> {
    #[columns(IS_OWNED = false)]
    Borrowed(&'a str),
    #[columns(IS_OWNED = true)]
    Owned(String),
}

struct Counter(usize);

impl Counter {
    #[fused(T in Text, F in Real, except = [(Owned, f64)], dispatch)]
    fn count(&mut self, text: &mut T, _: &[F]) {
        if T::IS_OWNED {
            text.push('!');
        }
        self.0 += text.len() * F::bits;
    }
}

#[test]
fn a_fused_enum_is_a_set_and_a_choice() {
    let (mut counter, mut owned) = (Counter(0), Text::from("a".to_owned()));
    counter.count(&mut owned, (&[0.0_f32]).into()).unwrap();
    counter.count_borrowed_f64(&mut "a", &[]);
    assert_eq!(
        (counter.0, &owned, Text::MEMBERS),
        (128, &Text::Owned("a!".into()), &["Borrowed", "Owned"][..])
    );
    assert!(
        counter
            .count(&mut owned, (&[0.0_f64]).into())
            .unwrap_err()
            .to_string()
            .contains("(text: Owned, argument2: f64)")
    );
}
