//! Trees, forests and boosting.

mod boosting;
mod brute_force;
mod data;
mod forest;
mod histogram;
mod histogram_boosting;
mod saved;
mod splitter;
mod tree;
