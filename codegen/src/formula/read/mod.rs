//! The front end of formulas, losses and lane loops: it runs a body on nodes in place of numbers.
//!
//! A variable is a slot that holds a node. Both branches of an `if` run, and the slots that they
//! leave different become selects. A call runs the callee's body in place, and a short `for` runs
//! once a turn. What remains is a graph of straight code, and of the loops that must stay loops.

mod calls;
mod expr;
mod flow;
mod loops;
mod memory;
mod outside;
mod reductions;
mod sequence;
mod variables;

pub(super) use calls::Constant;
pub(super) use reductions::{Role, Total};

use proc_macro2::{Span, TokenTree};
use quote::ToTokens;
use syn::{Error, ExprForLoop, ItemFn, Path};

use super::callee::Callees;
use super::graph::{EACH_STEP, Graph, Id, Op, Region};

/// More nodes than this would take rustc minutes.
const MAX_NODES: usize = 50_000;

/// Why reading ended early.
pub(super) enum Stop {
    Error(Error),
    /// The body calls this formula, whose source has yet to be fetched.
    Needs(Path),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

pub(super) type Read<T> = Result<T, Stop>;

/// A number or a condition, or a tuple or an array of values.
#[derive(Clone, PartialEq)]
pub(super) enum Value {
    One(Id),
    Many(Vec<Value>),
}

impl Value {
    const UNIT: Self = Self::Many(Vec::new());

    pub(super) fn leaves(&self) -> Vec<Id> {
        match self {
            Self::One(id) => vec![*id],
            Self::Many(parts) => parts.iter().flat_map(Self::leaves).collect(),
        }
    }

    fn map(&self, image: &mut impl FnMut(Id) -> Id) -> Self {
        match self {
            Self::One(id) => Self::One(image(*id)),
            Self::Many(parts) => Self::Many(parts.iter().map(|part| part.map(image)).collect()),
        }
    }

    fn has_shape_of(&self, other: &Self) -> bool {
        self.map(&mut |_| 0) == other.map(&mut |_| 0)
    }
}

/// The body that is being read: a lane loop's, or a formula's.
struct Frame<'a> {
    /// Each name in scope with its slots, the innermost last.
    scope: Vec<(String, Value)>,
    callees: &'a Callees,
    /// The slots of a formula's result, and the one that says whether it has returned. A lane loop
    /// has none, and only there can a name come from outside.
    result: Option<(Value, usize)>,
    /// The calls that led here.
    route: Vec<Path>,
    /// How many loops of this body are open.
    loops: usize,
    /// What `gradient!` and `hessian!` say in the open blocks, if this is a loss.
    given: Option<[Option<Vec<Id>>; 2]>,
}

/// A `break`, a `continue` or a `return`, with the slots as they were.
struct Exit {
    is_continue: bool,
    is_return: bool,
    when: Id,
    slots: Vec<Id>,
}

pub(super) struct Reader<'a> {
    graph: &'a mut Graph,
    frame: Frame<'a>,
    slots: Vec<Id>,
    /// The lanes that entered the innermost loop or call, and those of them that are here.
    entered: Id,
    path: Id,
    exits: Vec<Exit>,
    region: Region,
    /// How many raw predictions a loss has.
    predictions: usize,
    outside: outside::Outside,
    pub(super) totals: Vec<Total>,
    pub(super) constants: Vec<Constant>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(graph: &'a mut Graph, callees: &'a Callees) -> Self {
        let frame = Frame {
            scope: Vec::new(),
            callees,
            result: None,
            route: Vec::new(),
            loops: 0,
            given: None,
        };
        Self {
            entered: graph.node(Op::Live, &[]),
            path: graph.truth(true),
            graph,
            frame,
            slots: Vec::new(),
            exits: Vec::new(),
            region: EACH_STEP,
            predictions: 0,
            outside: outside::Outside::default(),
            totals: Vec::new(),
            constants: Vec::new(),
        }
    }

    /// The result of a formula. A loss has `predictions` raw ones, and any other formula 0.
    pub(super) fn formula(
        &mut self,
        function: &ItemFn,
        arguments: &[Value],
        predictions: usize,
    ) -> Read<Value> {
        self.predictions = predictions;
        self.run(function, self.frame.callees, Vec::new(), arguments)
    }

    /// Reads `for i in lanes(..) { .. }`. What it does is in the graph's effects and in `totals`.
    pub(super) fn lane_loop(&mut self, looped: &ExprForLoop) -> Read<()> {
        let index = self.graph.node(Op::Index, &[]);
        self.bind(&looped.pat, Value::One(index))?;
        self.block(&looped.body, false)?;
        Ok(self.outside.check_independence()?)
    }

    fn is_in_kernel(&self) -> bool {
        self.frame.result.is_none()
    }

    /// The lanes that are here.
    fn lanes(&mut self) -> Id {
        self.graph.node(Op::And, &[self.entered, self.path])
    }

    /// Whether every way here has left by now.
    fn is_unreachable(&self) -> bool {
        self.graph.truth_at(self.path) == Some(false)
    }

    fn check_size(&self, span: Span) -> Read<()> {
        if self.graph.len() > MAX_NODES {
            let message = format!(
                "with its calls and loops written out, this has over {MAX_NODES} operations; split it"
            );
            return Err(Error::new(span, message).into());
        }
        Ok(())
    }
}

fn first_span(code: &impl ToTokens) -> Span {
    code.to_token_stream().into_iter().next().as_ref().map_or_else(Span::call_site, TokenTree::span)
}

/// An error at the first token of `code`.
fn refuse<T>(code: &impl ToTokens, why: impl std::fmt::Display) -> Read<T> {
    Err(Error::new(first_span(code), why).into())
}

fn unsupported<T>(code: &impl ToTokens) -> Read<T> {
    refuse(
        code,
        "this cannot be vectorised; use numbers, tuples and arrays of them, operators, their methods, `let`, `if`, loops and calls of formulas",
    )
}

fn unsupported_macro<T>(call: &syn::Macro) -> Read<T> {
    refuse(
        call,
        "a macro call cannot be vectorised, as its code cannot be seen from here; write that code out, or move the call out of the loop or formula",
    )
}

/// `expr` without the brackets around it.
fn bare(mut expr: &syn::Expr) -> &syn::Expr {
    loop {
        expr = match expr {
            syn::Expr::Paren(inner) => &inner.expr,
            syn::Expr::Group(inner) => &inner.expr,
            _ => return expr,
        };
    }
}
