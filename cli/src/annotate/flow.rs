//! The loops of a function, and what its calls and branches cost.

use std::collections::HashSet;

use petgraph::Direction::Incoming;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Walker};

use super::listing::Function;
use super::symbol::Symbol;
use super::x86::Operand;

/// How many instructions may stand between a failed check and its panic.
const MAX_FAILURE_PATH: usize = 64;

/// What a hot loop should not have.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub(super) enum Offence {
    /// A branch to an index or slice panic
    BoundsCheck,
    /// A call through `dyn` or a function pointer
    IndirectCall,
    /// A call to a scalar math function such as `exp`
    MathCall,
}

impl Offence {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::BoundsCheck => "bounds-check",
            Self::IndirectCall => "indirect-call",
            Self::MathCall => "math-call",
        }
    }
}

/// What is known of one instruction.
#[derive(Default)]
pub(super) struct Facts<'a> {
    pub(super) is_in_loop: bool,
    pub(super) offence: Option<Offence>,
    /// The symbol that a direct call or a tail call names.
    pub(super) target: Option<&'a str>,
    pub(super) callee: Option<Symbol>,
}

/// A panic at one of `assertions` says that an index was out of range.
pub(super) fn analyse<'a>(function: &Function<'a>, assertions: &HashSet<usize>) -> Vec<Facts<'a>> {
    let code = &function.instructions;
    let mut facts: Vec<Facts<'_>> = code.iter().map(|_| Facts::default()).collect();
    for (facts, instruction) in facts.iter_mut().zip(code) {
        if let (true, Operand::Symbol(name)) =
            (instruction.is_call() || instruction.is_jump(), instruction.target())
        {
            (facts.target, facts.callee) = (Some(name), Some(Symbol::new(name)));
        }
    }
    let graph = graph(function, &facts);
    if code.is_empty() {
        return facts;
    }
    // What the entry cannot reach only runs while a panic unwinds.
    let reached: HashSet<NodeIndex> = Dfs::new(&graph, NodeIndex::new(0)).iter(&graph).collect();
    for cycle in
        kosaraju_scc(&graph).iter().filter(|nodes| nodes.len() > 1 && reached.contains(&nodes[0]))
    {
        cycle.iter().for_each(|node| facts[node.index()].is_in_loop = true);
    }
    for (at, instruction) in code.iter().enumerate() {
        if let (true, Operand::Register(register)) = (instruction.is_call(), instruction.target()) {
            facts[at].callee =
                held_symbol(function, &graph, &reached, at, register).map(Symbol::new);
        }
    }
    for (at, instruction) in code.iter().enumerate() {
        let fails = |next| ends_in_bounds_failure(&graph, &facts, assertions, next);
        let is_branch = instruction.is_jump() && instruction.falls_through();
        let is_tail_call =
            instruction.is_jump() && graph.neighbors(NodeIndex::new(at)).next().is_none();
        facts[at].offence = match &facts[at].callee {
            Some(callee) => callee.is_math().then_some(Offence::MathCall),
            None if instruction.is_call() || is_tail_call => Some(Offence::IndirectCall),
            None => (is_branch && graph.neighbors(NodeIndex::new(at)).any(fails))
                .then_some(Offence::BoundsCheck),
        };
    }
    facts
}

/// An edge from each instruction to those that can run next.
fn graph(function: &Function<'_>, facts: &[Facts<'_>]) -> DiGraph<(), ()> {
    let mut graph = DiGraph::new();
    let nodes: Vec<NodeIndex> = facts.iter().map(|_| graph.add_node(())).collect();
    for (at, instruction) in function.instructions.iter().enumerate() {
        let diverges =
            instruction.is_call() && facts[at].callee.as_ref().is_some_and(Symbol::diverges);
        let labels = match instruction.target() {
            _ if !instruction.is_jump() => Vec::new(),
            Operand::Label(label) => vec![label],
            Operand::Symbol(_) => Vec::new(),
            Operand::Register(_) | Operand::Memory => function.table_targets.clone(),
        };
        let jumps = labels.into_iter().filter_map(|label| function.labels.get(label).copied());
        let next = jumps.chain((instruction.falls_through() && !diverges).then_some(at + 1));
        graph.extend_with_edges(next.filter_map(|next| Some((nodes[at], *nodes.get(next)?))));
    }
    graph
}

fn ends_in_bounds_failure(
    graph: &DiGraph<(), ()>,
    facts: &[Facts<'_>],
    assertions: &HashSet<usize>,
    start: NodeIndex,
) -> bool {
    let only_next = |&node: &NodeIndex| {
        let mut next = graph.neighbors(node);
        next.next().filter(|_| next.next().is_none())
    };
    let path = std::iter::successors(Some(start), only_next).take(MAX_FAILURE_PATH);
    let call = path.map(NodeIndex::index).find_map(|at| Some((at, facts[at].callee.as_ref()?)));
    call.is_some_and(|(at, callee)| {
        callee.is_bounds_failure() || callee.diverges() && assertions.contains(&at)
    })
}

/// The function whose address `register` holds on every path to `call`. The compiler loads the
/// address of a function in another crate once, before the loop; that is no dynamic dispatch.
fn held_symbol<'a>(
    function: &Function<'a>,
    graph: &DiGraph<(), ()>,
    reached: &HashSet<NodeIndex>,
    call: usize,
    register: &'a str,
) -> Option<&'a str> {
    let (mut pending, mut seen, mut held) =
        (vec![(NodeIndex::new(call), register)], HashSet::new(), None);
    while let Some((node, register)) = pending.pop() {
        if node.index() == 0 {
            return None;
        }
        for before in graph.neighbors_directed(node, Incoming) {
            if !reached.contains(&before) || !seen.insert((before, register)) {
                continue;
            }
            match function.instructions[before.index()].writes(register) {
                None => pending.push((before, register)),
                Some(Operand::Register(source)) => pending.push((before, source)),
                Some(Operand::Symbol(name)) if *held.get_or_insert(name) == name => {}
                Some(_) => return None,
            }
        }
    }
    held
}

#[cfg(test)]
mod tests {
    use super::Offence::{BoundsCheck, IndirectCall, MathCall};
    use super::{Offence, analyse};
    use crate::annotate::listing::functions;

    fn in_loops(lines: &str) -> Vec<Offence> {
        let text = format!(".type f,@function\npushq %rbx\n{}", lines.replace("; ", "\n"));
        let facts = analyse(&functions(&text)[0], &Default::default());
        facts.iter().filter(|facts| facts.is_in_loop).filter_map(|facts| facts.offence).collect()
    }

    #[test]
    fn a_hoisted_address_is_a_direct_call() {
        let body = ".LBB0_1:; callq *%r14; jne .LBB0_1; retq";
        assert!(in_loops(&format!("movq exp@GOTPCREL(%rip), %r14; {body}")) == [MathCall]);
        assert!(in_loops(&format!("movq 24(%rsi), %r14; {body}")) == [IndirectCall]);
        let either = "movq f@GOTPCREL(%rip), %r14; je .LBB0_1; movq g@GOTPCREL(%rip), %r14";
        assert!(in_loops(&format!("{either}; {body}")) == [IndirectCall]);
    }

    #[test]
    fn loops_pass_through_jump_tables_and_not_through_panics() {
        let fail = ".LBB0_2:; callq panic_bounds_check";
        let table = format!(
            ".LBB0_1:; jae .LBB0_2; jmpq *%rax; {fail}; .Lfunc_end0:; .long .LBB0_1-.LJTI0_0"
        );
        assert!(in_loops(&table) == [BoundsCheck]);
        assert!(in_loops(&format!(".LBB0_1:; jae .LBB0_2; retq; {fail}; jmp .LBB0_1")).is_empty());
    }
}
