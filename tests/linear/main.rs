//! The linear models, and the parts that all models share.

#[path = "../common/saved.rs"]
mod common;
mod convex;
mod data;
mod input;
mod saved;
mod sgd;
