//! A formula's derivatives in two forms: a quick one, and a careful one for the samples where the
//! quick one may be wrong. Those are the samples at a tie, and those whose quick result is not finite.

use super::derive::{Derivative, Variable};
use super::graph::{Graph, Id, Op};
use super::rewrite::Rule;
use super::term::Zeros;
use super::ties::JustAbove;

/// One result of a formula.
#[derive(Clone)]
pub(super) struct Output {
    pub(super) quick: Id,
    /// The careful form, if it can differ.
    pub(super) careful: Option<Id>,
    /// Conditions on a sample, any of which calls for the careful form.
    pub(super) ties: Vec<Id>,
    /// Whether a quick result that is not finite calls for it.
    pub(super) may_absorb: bool,
}

impl Output {
    pub(super) fn plain(quick: Id) -> Self {
        Self { quick, careful: None, ties: Vec::new(), may_absorb: false }
    }
}

/// The first derivatives of `value` in each of `inputs`, and for a loss then the second.
pub(super) fn differentiate(
    graph: &mut Graph,
    value: Id,
    inputs: &[Id],
    is_loss: bool,
) -> Vec<Output> {
    let mut orders = [Vec::new(), Vec::new()];
    for (place, &input) in inputs.iter().enumerate() {
        let variable = Variable { input, place };
        let mut quick = Derivative::new(variable, Zeros::Exact);
        let mut above = JustAbove::new(Derivative::new(variable, Zeros::Absorbing { is_loss }));
        let mut terms = (value, above.map(graph, value));
        above.close(graph);
        for outputs in &mut orders[..1 + usize::from(is_loss)] {
            terms = (quick.map(graph, terms.0), above.derivative.map(graph, terms.1));
            quick.close(graph);
            above.derivative.close(graph);
            let used = graph.needed_for_value(terms.1);
            let ties = above.ties.iter().filter(|tie| used.binary_search(&tie.decision).is_ok());
            let ties: Vec<Id> = ties.map(|tie| tie.is_met).collect();
            let may_absorb = used.iter().any(|&id| matches!(graph[id].op, Op::Primitive(_)));
            let careful = (may_absorb || !ties.is_empty()).then_some(terms.1);
            outputs.push(Output { quick: terms.0, careful, ties, may_absorb });
        }
    }
    orders.concat()
}

impl Graph {
    /// The nodes that `root` needs, without the derivatives that are attached to them.
    fn needed_for_value(&self, root: Id) -> Vec<Id> {
        let is_annotated = |id: Id| matches!(self[id].op, Op::Sloped | Op::Curved);
        let mut roots = vec![root];
        loop {
            let needed = self.needed_until(&roots, is_annotated);
            let values =
                needed.iter().filter(|&&id| is_annotated(id)).map(|&id| self[id].operands[0]);
            let known = roots.len();
            roots.extend(values.filter(|value| needed.binary_search(value).is_err()));
            if roots.len() == known {
                return needed;
            }
        }
    }

    /// `roots` as terms of one sample: with no derivatives attached, and no lanes left out.
    pub(super) fn plain_terms(&mut self, roots: &[Id]) -> Vec<Id> {
        self.rewrite(roots, |graph, id, operands| match graph[id].op {
            Op::Sloped | Op::Curved => operands[0],
            Op::Live => graph.truth(true),
            _ => graph.with_operands(id, operands),
        })
    }
}

#[cfg(test)]
mod interpreter;
#[cfg(test)]
mod tests;
