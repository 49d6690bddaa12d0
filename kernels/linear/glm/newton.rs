//! Newton's method, with a Cholesky factor of the hessian.

use ndarray::Array1;

use super::minimize::{Method, Penalized, Point};
use crate::linear::cholesky::Cholesky;
use crate::model::Error;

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
    fn direction(&mut self, point: &Point) -> Result<Array1<f64>, Error> {
        self.factor = None;
        self.factor = Cholesky::damped(&self.problem.hessian(point, 1)?, self.problem.monitor)?;
        Ok(self.factor.iter().fold(-&point.gradient, |downhill, factor| factor.solve(downhill)))
    }

    fn decrement(&mut self, point: &Point) -> Result<f64, Error> {
        let direction = match &self.factor {
            Some(factor) => factor.solve(-&point.gradient),
            None => self.direction(point)?,
        };
        Ok(-direction.dot(&point.gradient))
    }
}
