//! Tempita, fused types and `prange` for Rust.
//!
//! Write a numeric kernel once, as scalar Rust, and get a concrete copy for each dtype:
//!
//! ```
//! use punchcut::prelude::*;
//!
//! types! { pub Real = [f32 { Acc = f64 }, f64 { Acc = f64 }]; }
//!
//! #[fused(F in Real, dispatch)]
//! pub fn total(x: &[F]) -> F::Acc {
//!     x.iter().map(|&v| v as F::Acc).sum()
//! }
//!
//! # fn main() -> Result<(), punchcut::Error> {
//! assert_eq!(total_f32(&[1.0, 2.0]), 3.0);
//! assert_eq!(total(AnySlice::from(&[1.0_f32, 2.0][..]))?, AnyScalar::F64(3.0));
//! # Ok(()) }
//! ```
//!
//! | to | use |
//! | --- | --- |
//! | stamp an item for each type | [`types!`], [`fused`], [`stamp!`], [`Fused`](derive@Fused) |
//! | choose a copy at run time | `dispatch`, [`AnySlice`], [`DType`] |
//! | generate code from a table | `punchcut-build` and [`include_template!`] |
//! | get SIMD and derivatives from a formula | [`vectorize`](macro@vectorize), [`loss`](macro@loss), [`simd`] |
//! | get SIMD from a plain loop | [`kernel`](macro@kernel), [`lanes`] |
//! | run a loop on all cores | [`prange`](fn@prange), [`threads`] |
//! | drop a bounds check | [`Unchecked`] |

// Generated code names this crate `::punchcut`, here too.
extern crate self as punchcut;

mod dtype;
mod error;
#[cfg(feature = "formulas")]
mod formula;
#[cfg(feature = "formulas")]
mod kernel;
#[cfg(feature = "formulas")]
pub mod loss;
#[cfg(feature = "parallel")]
pub mod prange;
#[cfg(feature = "python")]
pub mod python;
mod record;
pub mod sets;
#[cfg(feature = "formulas")]
pub mod simd;
#[cfg(feature = "parallel")]
pub mod threads;
mod unchecked;
#[cfg(feature = "formulas")]
mod vectorize;

#[cfg(feature = "ndarray")]
pub use dtype::{AnyArray, AnyView, AnyViewMut};
pub use dtype::{AnyScalar, AnySlice, AnySliceMut, AnyVec, DType, Element, Fused, match_dtype};
pub use error::Error;
#[cfg(feature = "formulas")]
pub use formula::{AsInput, AsOutput, Input, Output, Shape, StableMath, sigmoid, softplus};
#[cfg(feature = "formulas")]
pub use kernel::lanes;
#[cfg(feature = "ndarray")]
pub use ndarray;
#[cfg(feature = "parallel")]
pub use prange::prange;
pub use punchcut_macros::{Fused, Record, fused, stamp, types};
#[cfg(feature = "formulas")]
pub use punchcut_macros::{kernel, loss, vectorize};
pub use record::{Field, Record};
pub use unchecked::Unchecked;
#[cfg(feature = "formulas")]
pub use vectorize::{AsOperand, AsTarget, InPlace, InPlaceOf, Operand, Target};

/// The names that most kernels need.
pub mod prelude {
    #[cfg(feature = "formulas")]
    pub use crate::loss::{Batch, Loss, LossExt, NamedLoss, ScalarLoss};
    #[cfg(feature = "parallel")]
    pub use crate::prange::{Schedule, prange};
    #[cfg(feature = "python")]
    pub use crate::python::ModuleExt as _;
    #[cfg(feature = "ndarray")]
    pub use crate::{AnyArray, AnyView, AnyViewMut};
    pub use crate::{AnyScalar, AnySlice, AnySliceMut, AnyVec, DType, Fused, fused, stamp, types};
    #[cfg(feature = "parallel")]
    pub use rayon::slice::{ParallelSlice as _, ParallelSliceMut as _};
    #[cfg(feature = "formulas")]
    pub use {
        crate::{InPlace, InPlaceOf, lanes},
        punchcut_macros::{kernel, loss, vectorize},
    };
}

/// Includes what `punchcut-build` rendered from `templates/NAME.rs.tera`.
#[macro_export]
macro_rules! include_template {
    ($name:literal) => {
        ::core::include!(::core::concat!(
            ::core::env!(
                "OUT_DIR",
                "templates are rendered by a build.rs that calls `punchcut_build::Templates`"
            ),
            "/punchcut/",
            $name,
            ".rs"
        ));
    };
}

/// Stands in for the macro that a formula has beside its function, and gives the error it is sent.
#[doc(hidden)]
#[macro_export]
macro_rules! __not_a_formula {
    ($callback:tt $known:tt { $($error:tt)* } $($rest:tt)*) => { $($error)* };
}

/// What generated code names. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::error::no_copy;
    pub use crate::record::FieldType;
    pub use crate::*;
    pub use punchcut_macros::resume;
    pub use std::vec::Vec;
    #[cfg(feature = "formulas")]
    pub use {
        crate::__not_a_formula as not_a_formula,
        crate::__switch as switch,
        crate::formula::{Formula, mend},
        crate::kernel::*,
        crate::loss::generated::*,
        crate::loss::{Block, Constant, Info, Labels, Link, Loss, NamedLoss, Row, ScalarLoss},
        crate::simd::{ExpParts, Float, Isa, Lanes, OnLanes, Simd, dispatch},
        crate::vectorize::{Vectorized, input, map_block, output},
        punchcut_macros::resume_formula,
    };
}
