//! The start and the end of a reduction. Each lane has a total of its own in between.

use fearless_simd::Simd;

use super::{Bitwise, Lane, Number, Varying};

pub trait Reduction<T: Lane> {
    /// What each lane starts from, if the variable holds `current`.
    fn start(current: T) -> T;
    /// What the variable holds after the loop.
    fn finish<S: Simd, const U: usize>(totals: Varying<S, T, U>, current: T) -> T;
}

/// The kinds of [`Reduction`].
pub mod reduction {
    pub struct Sum;
    pub struct Product;
    pub struct Min;
    pub struct Max;
    pub struct And;
    pub struct Or;
    pub struct Xor;
}

impl<T: Number> Reduction<T> for reduction::Sum {
    /// Of floats only -0 leaves every sum as it is.
    #[inline(always)]
    fn start(_: T) -> T {
        T::negated(T::default())
    }

    #[inline(always)]
    fn finish<S: Simd, const U: usize>(totals: Varying<S, T, U>, current: T) -> T {
        T::plus(current, T::sum_of_unit::<S>(totals.folded(T::add_units::<S>)))
    }
}

impl<T: Number> Reduction<T> for reduction::Product {
    #[inline(always)]
    fn start(_: T) -> T {
        T::ONE
    }

    #[inline(always)]
    fn finish<S: Simd, const U: usize>(totals: Varying<S, T, U>, current: T) -> T {
        T::product_of(current, T::product_of_unit::<S>(totals.folded(T::mul_units::<S>)))
    }
}

// For these it does no harm that every lane starts from the variable.
#[crate::fused(K in [
    reduction::Min { Bound = Number, combine = T::min_units, of_unit = T::min_of_unit },
    reduction::Max { Bound = Number, combine = T::max_units, of_unit = T::max_of_unit },
    reduction::And { Bound = Bitwise, combine = T::and_units, of_unit = T::and_of_unit },
    reduction::Or { Bound = Bitwise, combine = T::or_units, of_unit = T::or_of_unit },
])]
impl<T: K::Bound> Reduction<T> for K {
    #[inline(always)]
    fn start(current: T) -> T {
        current
    }

    #[inline(always)]
    fn finish<S: Simd, const U: usize>(totals: Varying<S, T, U>, _: T) -> T {
        K::of_unit::<S>(totals.folded(K::combine::<S>))
    }
}

impl<T: Bitwise + std::ops::BitXor<Output = T>> Reduction<T> for reduction::Xor {
    #[inline(always)]
    fn start(_: T) -> T {
        T::default()
    }

    #[inline(always)]
    fn finish<S: Simd, const U: usize>(totals: Varying<S, T, U>, current: T) -> T {
        current ^ T::xor_of_unit::<S>(totals.folded(T::xor_units::<S>))
    }
}

/// The lane whose record a plain loop would have ended with, if any lane set one.
///
/// `R` is `Min` or `Max`. `positions` holds the loop's index plus 1 where each lane set its record,
/// or 0. Among equal records a strict comparison keeps the first, and the other kind the last.
#[inline(always)]
pub fn winner<R: Reduction<T>, S: Simd, T: Number, const U: usize>(
    records: Varying<S, T, U>,
    positions: Varying<S, usize, U>,
    is_strict: bool,
) -> Option<usize> {
    let simd = records.simd;
    let best = Varying::splat(simd, R::finish(records, T::default()));
    let is_best = records.equal(best) & !positions.equal(Varying::splat(simd, 0));
    let ranks = if is_strict { positions } else { !positions };
    let ranks = Varying::select(is_best, ranks, Varying::splat(simd, usize::MAX));
    let first = Varying::splat(simd, reduction::Min::finish(ranks, 0));
    let lanes = (is_best & ranks.equal(first)).bitmask();
    (lanes != 0).then_some(lanes.trailing_zeros() as usize)
}
