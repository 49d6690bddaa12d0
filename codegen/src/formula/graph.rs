//! The expression graph, in which equal terms are one node.
//!
//! A node comes after its operands. The only cycles pass through the variables that a loop carries
//! from one turn to the next, and those are kept in a table beside the nodes.

use std::collections::HashMap;

use proc_macro2::{Span, TokenStream};

use super::functions::Function;

pub(super) type Id = usize;

/// Where a node is computed: [`ONCE`], [`EACH_STEP`], or in a loop of that number.
pub(super) type Region = usize;
/// Before the first sample.
pub(super) const ONCE: Region = 0;
/// For each vector of samples.
pub(super) const EACH_STEP: Region = 1;

/// What is known of a node's type. A macro cannot look types up, so rustc infers the rest.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(super) enum Kind {
    Float,
    Integer,
    Bool,
    Unknown,
}

impl Kind {
    pub(super) fn of_type(name: &str) -> Self {
        match name {
            "f32" | "f64" => Self::Float,
            "i8" | "i16" | "i32" | "i64" | "isize" | "u8" | "u16" | "u32" | "u64" | "usize" => {
                Self::Integer
            }
            "bool" => Self::Bool,
            _ => Self::Unknown,
        }
    }

    pub(super) fn or(self, other: Self) -> Self {
        if self == Self::Unknown { other } else { self }
    }
}

/// A `usize` here is an index into one of the graph's tables, unless it says otherwise.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(super) enum Op {
    /// The bits of an `f64`.
    Number(u64),
    Whole(i128),
    Truth(bool),
    /// The zero of whichever type its use needs.
    Zero,
    /// The argument of this number, which differs by sample.
    Input(usize),
    /// The index of a lane loop, and the lanes that have one.
    Index,
    Live,
    /// A parameter, a constant or a variable from outside.
    Symbol(usize),
    /// Rust that is the same in all lanes. The operands are the local names that it mentions.
    Code(usize),
    /// As `Code`, but an `Option` that is `None` unless the first operand holds.
    Guarded(usize),
    OrDefault,
    /// The number that its operand is or refers to.
    Copied,
    /// Its operand, which has this type.
    Typed(usize),
    Cast(usize),
    /// Its first operand, which must be below this length where the second holds.
    Below(usize),
    Neg,
    Add,
    Sub,
    Mul,
    /// Unless these divide floats, a third operand holds the lanes for which they may panic.
    Div,
    Rem,
    Less,
    LessEqual,
    Equal,
    Not,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    /// Whether its operand holds in any lane.
    Any,
    /// `if a { b } else { c }`
    Select,
    Powi(u16),
    Function(Function),
    /// A method of the runtime's `Lanes` or `ExpParts` that formulas cannot call themselves.
    Primitive(&'static str),
    /// A method of the first operand, a loss, and this field of the pair that it returns.
    LossMethod(&'static str),
    Field(usize),
    /// Its first operand, with the others as its first or its second derivatives.
    Sloped,
    Curved,
    /// A variable of a loop at the start of a turn.
    Carried(usize),
    /// The first operand, a `Carried`, at the first turn in which the second does not hold.
    Final,
    /// Operands: the lanes, the names in the place, the indices, and for a store the value.
    Load(usize),
    Store(usize),
    /// Each lane's total of a reduction. An update's operands are the lanes and the new total.
    Total(usize),
    Update(usize),
}

#[derive(Clone)]
pub(super) struct Node {
    pub(super) op: Op,
    pub(super) operands: Vec<Id>,
    pub(super) kind: Kind,
    /// Whether it differs by lane.
    pub(super) varies: bool,
    /// Whether finite samples can make it infinite or NaN, short of a product that overflows.
    pub(super) is_wild: bool,
    pub(super) region: Region,
    pub(super) span: Span,
}

/// Rust tokens, in which `names` stand for a node's operands.
pub(super) struct Code {
    pub(super) tokens: TokenStream,
    pub(super) names: Vec<String>,
}

#[derive(Clone, Copy)]
pub(super) struct Carried {
    pub(super) first: Id,
    pub(super) next: Id,
}

/// What is known of a region.
#[derive(Default)]
pub(super) struct Scope {
    pub(super) parent: Region,
    /// Whether lanes leave this loop, or one around it, at different times.
    pub(super) diverges: bool,
    /// The nodes that must run, in this order, whether or not anything uses them.
    pub(super) effects: Vec<Id>,
}

/// An indexed array.
pub(super) struct Access {
    pub(super) place: usize,
    /// Whether the place is a name or a field, so that taking it neither costs nor fails.
    pub(super) is_plain: bool,
    pub(super) indices: usize,
    /// The index that follows the loop's, and then holds the offset from it. A gather has none.
    pub(super) axis: Option<usize>,
}

pub(super) struct Graph {
    nodes: Vec<Node>,
    ids: HashMap<(Op, Vec<Id>), Id>,
    /// Whether every float is an `f64`, as in a formula. In a kernel a literal may be either type.
    pub(super) is_formula: bool,
    /// The source of the nodes that are made next.
    pub(super) span: Span,
    pub(super) codes: Vec<Code>,
    code_ids: HashMap<(String, Vec<String>), usize>,
    pub(super) carried: Vec<Carried>,
    pub(super) scopes: Vec<Scope>,
    pub(super) accesses: Vec<Access>,
}

impl std::ops::Index<Id> for Graph {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id]
    }
}

impl Graph {
    pub(super) fn new(is_formula: bool, span: Span) -> Self {
        Self {
            nodes: Vec::new(),
            ids: HashMap::new(),
            is_formula,
            span,
            codes: Vec::new(),
            code_ids: HashMap::new(),
            carried: Vec::new(),
            scopes: vec![Scope::default(), Scope::default()],
            accesses: Vec::new(),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.nodes.len()
    }

    /// The node for `op`: an existing or a simpler one where that has the same value.
    pub(super) fn node(&mut self, op: Op, operands: &[Id]) -> Id {
        if let Some(simpler) = self.simplify(op, operands) {
            return simpler;
        }
        let mut operands = operands.to_vec();
        if self.is_formula && matches!(op, Op::Add | Op::Mul) {
            // One order for both spellings, with the coefficient in front.
            operands.sort_by_key(|&id| (self[id].varies, self.number_at(id).is_none(), id));
        }
        // Two terms of bare literals may look alike and yet be of different types.
        if self.takes_type_from_use(op, &operands) {
            return self.push(self.describe(op, operands));
        }
        if let Some(&known) = self.ids.get(&(op, operands.clone())) {
            return known;
        }
        let id = self.push(self.describe(op, operands.clone()));
        self.ids.insert((op, operands), id);
        id
    }

    /// A leaf whose kind only its maker knows.
    pub(super) fn leaf(&mut self, op: Op, kind: Kind) -> Id {
        let id = self.node(op, &[]);
        self.nodes[id].kind = self[id].kind.or(kind);
        id
    }

    /// A node that reads or writes memory, and so runs where and when it was written.
    pub(super) fn effect(&mut self, op: Op, operands: Vec<Id>, region: Region) -> Id {
        let id = self.push(Node { region, varies: true, ..self.describe(op, operands) });
        self.scopes[region].effects.push(id);
        id
    }

    /// A new variable of the loop `region`. Its values are set later, through [`Self::carried`].
    pub(super) fn carry(&mut self, region: Region, kind: Kind, varies: bool) -> Id {
        let (id, op) = (self.len(), Op::Carried(self.carried.len()));
        self.carried.push(Carried { first: id, next: id });
        self.push(Node {
            op,
            operands: Vec::new(),
            kind,
            varies,
            is_wild: true,
            region,
            span: self.span,
        })
    }

    pub(super) fn set_carried(&mut self, variable: Id, first: Id, next: Id) {
        if let Op::Carried(index) = self[variable].op {
            self.carried[index] = Carried { first, next };
        }
    }

    fn push(&mut self, node: Node) -> Id {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    pub(super) fn is_bare_literal(&self, id: Id) -> bool {
        matches!(self[id].op, Op::Whole(_) | Op::Zero)
            || !self.is_formula && self.number_at(id).is_some()
    }

    fn takes_type_from_use(&self, op: Op, operands: &[Id]) -> bool {
        let typing = match op {
            Op::Typed(ty) | Op::Cast(ty) => return self.codes[ty].tokens.to_string() == "_",
            Op::Select => &operands[1..],
            Op::Shl | Op::Shr => &operands[..1],
            _ => &operands[..operands.len().min(2)],
        };
        !typing.is_empty() && typing.iter().all(|&id| self.is_bare_literal(id))
    }

    fn describe(&self, op: Op, operands: Vec<Id>) -> Node {
        let kind_among =
            |ids: &[Id]| ids.iter().fold(Kind::Unknown, |kind, &id| kind.or(self[id].kind));
        let kind = match op {
            Op::Number(_) | Op::Powi(_) | Op::Primitive(_) | Op::LossMethod(_) | Op::Field(_) => {
                Kind::Float
            }
            Op::Whole(_) | Op::Index | Op::Shl | Op::Shr | Op::Below(_) => Kind::Integer,
            Op::Truth(_) | Op::Live | Op::Less | Op::LessEqual | Op::Equal | Op::Any => Kind::Bool,
            Op::Typed(ty) => {
                Kind::of_type(&self.codes[ty].tokens.to_string()).or(kind_among(&operands))
            }
            Op::Cast(ty) => Kind::of_type(&self.codes[ty].tokens.to_string()),
            Op::Function(function) => function.result_kind().or(kind_among(&operands)),
            Op::Select => kind_among(&operands[1..]),
            Op::Final | Op::Copied => self[operands[0]].kind,
            Op::Code(_) | Op::Guarded(_) | Op::Load(_) | Op::Store(_) | Op::Update(_) => {
                Kind::Unknown
            }
            _ => kind_among(&operands[..operands.len().min(2)]),
        };
        let is_source = matches!(op, Op::Input(_) | Op::Index | Op::Live);
        let varies = match op {
            Op::Any | Op::Guarded(_) => false,
            Op::Final => self[operands[0]].varies,
            Op::Below(_) => self[operands[0]].varies,
            _ => is_source || operands.iter().any(|&id| self[id].varies),
        };
        let is_wild = match op {
            Op::Number(bits) => !f64::from_bits(bits).is_finite(),
            Op::Div | Op::Rem if self[operands[1]].varies => true,
            Op::Function(function) if varies && function.is_wild() => true,
            Op::Primitive(_) => true,
            _ => kind != Kind::Bool && operands.iter().any(|&id| self[id].is_wild),
        };
        let region = match op {
            Op::Final => self.scopes[self[operands[0]].region].parent,
            _ => operands.iter().map(|&id| self[id].region).fold(is_source.into(), Region::max),
        };
        Node { op, operands, kind, varies, is_wild, region, span: self.span }
    }

    pub(super) fn code(&mut self, tokens: TokenStream, names: Vec<String>) -> usize {
        *self.code_ids.entry((tokens.to_string(), names.clone())).or_insert_with(|| {
            self.codes.push(Code { tokens, names });
            self.codes.len() - 1
        })
    }

    pub(super) fn number(&mut self, value: f64) -> Id {
        self.node(Op::Number(value.to_bits()), &[])
    }

    pub(super) fn truth(&mut self, truth: bool) -> Id {
        self.node(Op::Truth(truth), &[])
    }

    pub(super) fn symbol(&mut self, tokens: TokenStream, kind: Kind) -> Id {
        let code = self.code(tokens, Vec::new());
        self.leaf(Op::Symbol(code), kind)
    }

    pub(super) fn typed(&mut self, ty: TokenStream, id: Id) -> Id {
        let ty = self.code(ty, Vec::new());
        self.node(Op::Typed(ty), &[id])
    }

    pub(super) fn cast(&mut self, ty: TokenStream, id: Id) -> Id {
        let ty = self.code(ty, Vec::new());
        self.node(Op::Cast(ty), &[id])
    }

    pub(super) fn call(&mut self, function: Function, operands: &[Id]) -> Id {
        self.node(Op::Function(function), operands)
    }

    pub(super) fn number_at(&self, id: Id) -> Option<f64> {
        match self[id].op {
            Op::Number(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    pub(super) fn whole_at(&self, id: Id) -> Option<i128> {
        match self[id].op {
            Op::Whole(value) => Some(value),
            Op::Typed(_) => self.whole_at(self[id].operands[0]),
            _ => None,
        }
    }

    pub(super) fn truth_at(&self, id: Id) -> Option<bool> {
        if let Op::Truth(truth) = self[id].op { Some(truth) } else { None }
    }

    /// The first operand of `id`, if it is an `op` node.
    pub(super) fn inside(&self, op: Op, id: Id) -> Option<Id> {
        (self[id].op == op).then(|| self[id].operands[0])
    }

    /// The nodes that `roots` need, operands first.
    pub(super) fn needed(&self, roots: &[Id]) -> Vec<Id> {
        self.needed_until(roots, |_| false)
    }

    /// As [`Self::needed`], without looking inside the nodes that `is_leaf` picks.
    pub(super) fn needed_until(&self, roots: &[Id], is_leaf: impl Fn(Id) -> bool) -> Vec<Id> {
        let (mut is_needed, mut stack) = (vec![false; self.len()], roots.to_vec());
        while let Some(id) = stack.pop() {
            if std::mem::replace(&mut is_needed[id], true) || is_leaf(id) {
                continue;
            }
            stack.extend(&self[id].operands);
            if let Op::Carried(index) = self[id].op {
                stack.extend([self.carried[index].first, self.carried[index].next]);
                stack.extend(&self.scopes[self[id].region].effects);
            }
        }
        (0..self.len()).filter(|&id| is_needed[id]).collect()
    }

    /// Roughly how many picoseconds an `f64` sample of `roots` takes. This decides when threads pay.
    pub(super) fn cost(&self, roots: &[Id]) -> u32 {
        /// A guess at the turns of a loop.
        const TURNS: u32 = 16;
        let costs = self.needed(roots).into_iter().filter(|&id| self[id].varies).map(|id| {
            let cost = match self[id].op {
                Op::Function(function) => function.cost(),
                Op::Div | Op::Rem => 15 * super::functions::ARITHMETIC,
                _ => super::functions::ARITHMETIC,
            };
            if self[id].region > EACH_STEP { TURNS * cost } else { cost }
        });
        costs.fold(0, u32::saturating_add)
    }
}
