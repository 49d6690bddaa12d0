//! Splits a formula on the conditions that are the same for every sample.

use super::graph::{Graph, Id, Kind, ONCE, Op};

/// Each case has its own loops, for each dtype and instruction set.
pub(super) const MAX_CASES: usize = 16;

/// A decision tree whose leaves are formulas with no such condition left.
pub(super) enum Cases {
    Leaf(Vec<Id>),
    Split { condition: Id, yes: Box<Cases>, no: Box<Cases> },
}

impl Cases {
    /// `None` if there would be more than [`MAX_CASES`].
    pub(super) fn of(graph: &mut Graph, roots: Vec<Id>) -> Option<Self> {
        Self::split(graph, roots, &mut 1)
    }

    fn split(graph: &mut Graph, roots: Vec<Id>, leaves: &mut usize) -> Option<Self> {
        // Later nodes enclose earlier ones, so the outermost condition goes first.
        let varying = graph.needed(&roots).into_iter().rev().filter(|&id| graph[id].varies);
        let mut operands = varying.flat_map(|id| graph[id].operands.clone());
        let is_open = |id: Id| graph[id].region == ONCE && !matches!(graph[id].op, Op::Truth(_));
        let Some(condition) = operands.find(|&id| graph[id].kind == Kind::Bool && is_open(id))
        else {
            return Some(Self::Leaf(roots));
        };
        *leaves += 1;
        if *leaves > MAX_CASES {
            return None;
        }
        let mut branch = |truth| {
            let decided = graph.rewrite(&roots, |graph, id, operands| {
                if id == condition { graph.truth(truth) } else { graph.with_operands(id, operands) }
            });
            Self::split(graph, decided, leaves).map(Box::new)
        };
        Some(Self::Split { condition, yes: branch(true)?, no: branch(false)? })
    }
}
