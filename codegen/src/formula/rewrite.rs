//! Maps each node of a graph to another: a derivative, or the same term in another form.

use std::collections::HashMap;

use super::graph::{Graph, Id, Op};

/// What a map has done so far.
#[derive(Default)]
pub(super) struct Images {
    known: HashMap<Id, Id>,
    /// Loop variables whose images have no values yet.
    open: Vec<Id>,
}

pub(super) trait Rule: Sized {
    fn images(&mut self) -> &mut Images;

    /// The image of `id`, given those of its operands.
    fn apply(&mut self, graph: &mut Graph, id: Id, operands: &[Id]) -> Id;

    /// The image of a loop's variable. A new variable gets its values from [`Rule::close`].
    fn carry(&mut self, graph: &mut Graph, id: Id) -> Id {
        graph.carry(graph[id].region, graph[id].kind, graph[id].varies)
    }

    fn map(&mut self, graph: &mut Graph, root: Id) -> Id {
        // A stack of our own, since a chain of terms can be thousands long.
        let mut stack = vec![root];
        while let Some(&id) = stack.last() {
            let known = &self.images().known;
            if known.contains_key(&id) {
                stack.pop();
                continue;
            }
            let operands: Option<Vec<Id>> =
                graph[id].operands.iter().map(|operand| known.get(operand).copied()).collect();
            let Some(operands) = operands else {
                stack.extend(graph[id].operands.iter().rev());
                continue;
            };
            graph.span = graph[id].span;
            let image = if let Op::Carried(_) = graph[id].op {
                self.images().open.push(id);
                self.carry(graph, id)
            } else {
                self.apply(graph, id, &operands)
            };
            self.images().known.insert(id, image);
        }
        self.images().known[&root]
    }

    /// Gives the loop variables that were made their values. Call it after the last `map`.
    fn close(&mut self, graph: &mut Graph) {
        while let Some(id) = self.images().open.pop() {
            let image = self.images().known[&id];
            if let (Op::Carried(index), Op::Carried(_)) = (graph[id].op, graph[image].op) {
                let carried = graph.carried[index];
                let (first, next) = (self.map(graph, carried.first), self.map(graph, carried.next));
                graph.set_carried(image, first, next);
            }
        }
    }
}

struct Closure<F>(Images, F);

impl<F: FnMut(&mut Graph, Id, &[Id]) -> Id> Rule for Closure<F> {
    fn images(&mut self) -> &mut Images {
        &mut self.0
    }

    fn apply(&mut self, graph: &mut Graph, id: Id, operands: &[Id]) -> Id {
        self.1(graph, id, operands)
    }
}

impl Graph {
    /// The images of `roots` under `rule`, which gets a node and the images of its operands.
    pub(super) fn rewrite(
        &mut self,
        roots: &[Id],
        rule: impl FnMut(&mut Self, Id, &[Id]) -> Id,
    ) -> Vec<Id> {
        let mut rule = Closure(Images::default(), rule);
        let images = roots.iter().map(|&root| rule.map(self, root)).collect();
        rule.close(self);
        images
    }

    /// The operation of `id` on other operands.
    pub(super) fn with_operands(&mut self, id: Id, operands: &[Id]) -> Id {
        if self[id].operands == operands { id } else { self.node(self[id].op, operands) }
    }
}
