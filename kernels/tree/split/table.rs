//! The table of concrete splitters, and the one switch into it.

use std::fmt::Debug;
use std::sync::Arc;

use super::absolute::Absolute;
use super::additive::Additive;
use super::dense::Dense;
use super::search::{NodeSplitter, Search, Setup};
use super::sparse::Sparse;
use super::{AbsoluteError, Criterion, Entropy, Gini, Poisson, SquaredError, Strategy};
use crate::histogram::BinnedColumns;
use crate::model::{AnyMatrix, Error, Monitor, ensure};
use crate::tree::predict::{Samples, Walker};
use crate::tree::{Responses, Tree};

punchcut::include_template!("splitters");

/// A [`Criterion`] of your own, with its copies of the splitter. [`AnyCriterion::custom`] makes it.
#[derive(Clone, Debug)]
pub struct CustomCriterion {
    copies: Arc<dyn Copies>,
    is_quadratic: bool,
}

trait Copies: Debug + Send + Sync {
    fn splitter<'a>(&self, data: &'a Data<'_>, setup: Setup<'a>) -> Box<dyn Search + 'a>;
}

impl AnyCriterion {
    /// Stamps the splitter for a criterion of your own.
    pub fn custom<C: Criterion>(criterion: C) -> Self {
        Self::Custom(CustomCriterion { copies: Arc::new(criterion), is_quadratic: C::IS_QUADRATIC })
    }

    /// Checks that it suits the targets of these rows.
    pub(super) fn check(&self, y: &Responses, rows: &[u32]) -> Result<(), Error> {
        let (has_classes, outputs) = (!y.layout.classes.is_empty(), y.layout.outputs);
        let task = if has_classes { "one for classes" } else { "one for numbers" };
        let suits = self.is_for_classes().is_none_or(|is| is == has_classes);
        ensure(suits, "criterion", format_args!("{self:?}"), task)?;
        let is_poisson = matches!(self, Self::Poisson);
        let is_unsigned =
            is_poisson || matches!(self, Self::Custom(custom) if !custom.is_quadratic);
        if is_unsigned && let Some(at) = y.values.iter().position(|&value| value < 0.0) {
            let name = format_args!("y[{}]", at / outputs);
            return Err(Error::argument(name, y.values[at], "at least 0 for this criterion"));
        }
        let has_positive =
            |output| rows.iter().any(|&row| y.values[row as usize * outputs + output] > 0.0);
        let expected = "a positive sum for the Poisson criterion";
        ensure(!is_poisson || (0..outputs).all(has_positive), "y", "0 in every row", expected)
    }
}
