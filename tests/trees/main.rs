//! Trees, forests and boosting.

mod boosting;
mod brute_force;
#[path = "../common/saved.rs"]
mod common;
mod data;
mod forest;
mod histogram;
mod histogram_boosting;
mod saved;
mod splitter;
mod tree;
