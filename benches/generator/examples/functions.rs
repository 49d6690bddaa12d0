//! Each function of the vector math, alone in a formula.

use generator_benchmarks::Arrays;
use punchcut::prelude::*;

macro_rules! functions {
    ($($name:ident($($other:ident)?)),*) => {$(
        mod $name {
            use super::*;

            #[vectorize]
            fn formula(x: f64 $(, $other: f64)?) -> f64 {
                x.$name($($other)?)
            }

            #[fused(F in [f32, f64])]
            #[unsafe(export_name = concat!("run_", stringify!($name), "_", stringify!(F)))]
            extern "C" fn run(len: usize, arrays: Arrays) {
                $(let $other = &*arrays.get::<F>(1, len);)?
                formula::map(&*arrays.get::<F>(0, len), $($other,)? arrays.get::<F>(2, len)).unwrap();
            }
        }
    )*};
}

functions! {
    exp(), exp2(), exp_m1(), ln(), log2(), log10(), ln_1p(), powf(power), cbrt(), hypot(y), sin(),
    cos(), tan(), asin(), acos(), atan(), atan2(y), sinh(), cosh(), tanh(), asinh(), acosh(),
    atanh(), erf(), erfc(), erf_inv(), ln_normal_cdf(), ln_gamma(), digamma(), trigamma()
}
