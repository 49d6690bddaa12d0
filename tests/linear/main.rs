//! The linear models, and the parts that all models share.

mod convex;
mod data;
mod input;
mod saved;
mod sgd;
