//! Newton's method, with a Cholesky factor of the hessian.

use ndarray::Array1;

use super::minimize::{Method, Penalized, Point};
use crate::linear::cholesky::Cholesky;

pub(super) struct Newton<'a> {
    problem: &'a Penalized<'a>,
    /// Of the latest hessian.
    factor: Option<Cholesky>,
}

impl<'a> Newton<'a> {
    pub(super) fn new(problem: &'a Penalized<'a>) -> Self {
        Self { problem, factor: None }
    }
}

impl Method for Newton<'_> {
    fn direction(&mut self, point: &Point) -> Array1<f64> {
        self.factor = Cholesky::damped(&self.problem.hessian(point, 1));
        self.factor.iter().fold(-&point.gradient, |downhill, factor| factor.solve(downhill))
    }

    fn decrement(&mut self, point: &Point) -> f64 {
        let direction = match &self.factor {
            Some(factor) => factor.solve(-&point.gradient),
            None => self.direction(point),
        };
        -direction.dot(&point.gradient)
    }
}
