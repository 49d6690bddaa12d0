//! The built-in losses. Those that scikit-learn has follow its definitions, dropped constants included.
//!
//! Call them through [`LossExt`](punchcut::loss::LossExt), or choose one by name with [`AnyLoss`].

mod classification;
mod deviance;
mod likelihood;
mod multinomial;
mod regression;

pub use classification::{
    Exponential, Focal, HalfBinomial, Hinge, ModifiedHuber, Probit, SquaredHinge,
};
pub use deviance::{HalfGamma, HalfPoisson, HalfTweedie, HalfTweedieIdentity};
pub use likelihood::{CensoredWeibull, Gaussian, NegativeBinomial, StudentT};
pub use multinomial::HalfMultinomial;
pub use regression::{
    AbsoluteError, EpsilonInsensitive, HalfSquaredError, Huber, Pinball, SquaredEpsilonInsensitive,
};

punchcut::include_template!("losses");
