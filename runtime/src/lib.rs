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
//! | get SIMD and derivatives from a formula | [`vectorize`], [`loss`](macro@loss), [`simd`] |
//! | run a loop on all cores | [`prange`](fn@prange), [`threads`] |
//! | drop a bounds check | [`Unchecked`] |

// Generated code names this crate `::punchcut`, here too.
extern crate self as punchcut;

mod dtype;
mod error;
#[cfg(feature = "formulas")]
mod formula;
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

#[cfg(feature = "ndarray")]
pub use dtype::{AnyArray, AnyView, AnyViewMut};
pub use dtype::{AnyScalar, AnySlice, AnySliceMut, AnyVec, DType, Element, Fused, match_dtype};
pub use error::Error;
#[cfg(feature = "formulas")]
pub use formula::{AsInput, AsOutput, Input, Output, Shape, StableMath, sigmoid, softplus};
#[cfg(feature = "ndarray")]
pub use ndarray;
#[cfg(feature = "parallel")]
pub use prange::prange;
pub use punchcut_macros::{Fused, Record, fused, stamp, types};
#[cfg(feature = "formulas")]
pub use punchcut_macros::{loss, vectorize};
pub use record::{Field, Record};
pub use unchecked::Unchecked;

/// The names that most kernels need.
pub mod prelude {
    #[cfg(feature = "formulas")]
    pub use crate::loss::{Batch, Loss, LossExt, ScalarLoss};
    #[cfg(feature = "parallel")]
    pub use crate::prange::{Schedule, prange};
    #[cfg(feature = "python")]
    pub use crate::python::ModuleExt as _;
    #[cfg(feature = "ndarray")]
    pub use crate::{AnyArray, AnyView, AnyViewMut};
    pub use crate::{AnyScalar, AnySlice, AnySliceMut, AnyVec, DType, Fused, fused, stamp, types};
    #[cfg(feature = "formulas")]
    pub use punchcut_macros::{loss, vectorize};
    #[cfg(feature = "parallel")]
    pub use rayon::slice::{ParallelSlice as _, ParallelSliceMut as _};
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
        crate::formula::{Formula, Vectorized, map_slices},
        crate::loss::generated::*,
        crate::loss::{Block, Constant, Info, Labels, Link, Loss, ScalarLoss},
        crate::simd::{ExpParts, Float, Lanes},
    };
}
