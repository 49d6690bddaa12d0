//! The built-in losses. They follow scikit-learn's definitions, dropped constants included.
//!
//! Call them through [`LossExt`](punchcut::loss::LossExt), or choose one by name with [`AnyLoss`].

mod classification;
mod deviance;
mod multinomial;
mod regression;

pub use classification::{Exponential, HalfBinomial, Hinge, ModifiedHuber, SquaredHinge};
pub use deviance::{HalfGamma, HalfPoisson, HalfTweedie, HalfTweedieIdentity};
pub use multinomial::HalfMultinomial;
pub use regression::{
    AbsoluteError, EpsilonInsensitive, HalfSquaredError, Huber, Pinball, SquaredEpsilonInsensitive,
};

punchcut::include_template!("losses");
