//! Linear models: stochastic gradient descent, generalised linear models and the elastic net.
//!
//! ```
//! use ndarray::array;
//! use punchcut_kernels::linear::LogisticRegression;
//!
//! # fn main() -> Result<(), punchcut_kernels::Error> {
//! let x = array![[0.0], [1.0], [4.0], [5.0]];
//! let model = LogisticRegression::params().c(10.0).fit(&x, &[0, 0, 1, 1], None)?;
//! assert_eq!(model.predict(&x)?, array![0, 0, 1, 1]);
//! # Ok(()) }
//! ```

mod cholesky;
mod descent;
mod design;
mod fitted;
mod glm;
mod params;
mod sgd;
mod targets;

pub use descent::{Alphas, DescentOptions, ElasticNet, Lasso, Selection};
pub use fitted::{Convergence, Linear};
pub use glm::{
    GammaRegressor, Glm, GlmOptions, GlmRegressor, LogisticRegression, Objective, Order,
    PoissonRegressor, Solver, Sums, TweedieRegressor,
};
pub use params::Params;
pub use sgd::{
    LearningRate, Penalty, Perceptron, Sgd, SgdClassifier, SgdLoss, SgdOptions, SgdRegressor,
};
