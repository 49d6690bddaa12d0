//! The expression for each operation.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

use super::{Binding, Dialect, Printed, Printer};
use crate::formula::functions::{Function, Home};
use crate::formula::graph::{Id, Kind, Op};

impl Printer<'_> {
    /// `id` in each lane.
    pub(super) fn spread(&self, id: Id) -> Printed {
        let (node, printed, private) = (&self.graph[id], &self.printed[&id], self.private);
        if node.varies || self.dialect == Dialect::Plain {
            return printed.clone();
        }
        let (value, span) = (&printed.code, self.origin.located_at(node.span));
        let (like, step) = (self.name("like", span), self.name("step", span));
        let code = match (self.dialect, node.kind) {
            (Dialect::Floats, Kind::Bool) => quote_spanned!(span=> #like.truth(#value)),
            (Dialect::Floats, _) => quote_spanned!(span=> #like.constant(#value)),
            (_, Kind::Float | Kind::Unknown) if self.graph.is_formula && node.op != Op::Zero => {
                let ty = (node.kind == Kind::Float).then(|| quote!(f64)).unwrap_or(quote!(_));
                quote!(#step.splat(<#ty as #private::Demote<PunchcutF>>::demote(#value)))
            }
            _ => quote_spanned!(span=> #step.splat(#value)),
        };
        Printed { code, binding: Binding::Atom, depth: printed.depth }
    }

    /// Whether the condition `id` holds in any lane.
    pub(super) fn any(&self, id: Id) -> TokenStream {
        let condition = self.printed[&id].within(Binding::Atom);
        match self.dialect {
            _ if !self.is_vector(id) => condition,
            Dialect::Floats => quote!(PunchcutV::any(#condition)),
            _ => quote!(#condition.any()),
        }
    }

    pub(super) fn term(&self, id: Id) -> Printed {
        let (graph, private) = (self.graph, self.private);
        let (node, span) = (&graph[id], self.origin.located_at(graph[id].span));
        let step = self.name("step", span);
        let (code, binding) = match node.op {
            Op::Number(bits) => return number(f64::from_bits(bits)),
            Op::Whole(value) => {
                return signed(value < 0, Literal::u128_unsuffixed(value.unsigned_abs()));
            }
            Op::Truth(truth) => return Printed::atom(truth),
            Op::Zero => return Printed::atom(quote!(::core::default::Default::default())),
            Op::Symbol(code) => return Printed::atom(&graph.codes[code].tokens),
            Op::Index => (quote_spanned!(span=> #step.index()), Binding::Atom),
            Op::Live => (quote_spanned!(span=> #step.live()), Binding::Atom),
            Op::Code(code) => (self.foreign(code, &node.operands), Binding::Atom),
            Op::Guarded(code) => {
                let (guard, code) =
                    (self.scalar(node.operands[0]), self.foreign(code, &node.operands[1..]));
                (
                    quote!(if #guard { ::core::option::Option::Some(#code) } else { ::core::option::Option::None }),
                    Binding::Branch,
                )
            }
            Op::Any => (self.any(node.operands[0]), Binding::Atom),
            Op::Below(len) => {
                let (index, lanes) = (self.scalar(node.operands[0]), node.operands[1]);
                if self.is_vector(id) {
                    let lanes = self.vector(lanes);
                    (quote_spanned!(span=> #index.below(#len, #lanes)), Binding::Atom)
                } else {
                    let lanes = self.any(lanes);
                    (quote!(#private::below(#index, #len, #lanes)), Binding::Atom)
                }
            }
            Op::Select if !self.is_vector(node.operands[0]) => {
                let condition = self.scalar(node.operands[0]);
                let [yes, no] = [1, 2].map(|at| {
                    if self.is_vector(id) {
                        self.vector(node.operands[at])
                    } else {
                        self.scalar(node.operands[at])
                    }
                });
                (quote!(if #condition { #yes } else { #no }), Binding::Branch)
            }
            _ if self.is_vector(id) => self.vector_term(id),
            _ => self.scalar_term(id),
        };
        let depth = node.operands.iter().map(|operand| self.printed[operand].depth).max();
        Printed { code, binding, depth: 1 + depth.unwrap_or(0) }
    }

    /// The user's own Rust.
    fn foreign(&self, code: usize, operands: &[Id]) -> TokenStream {
        let (code, private) = (self.substituted(code, operands), self.private);
        if self.graph.is_formula {
            code
        } else {
            quote!(#private::same_in_all_lanes(#[inline(always)] || #code))
        }
    }

    fn vector_term(&self, id: Id) -> (TokenStream, Binding) {
        let (graph, private) = (self.graph, self.private);
        let (node, span) = (&graph[id], self.origin.located_at(graph[id].span));
        let x: Vec<Printed> = node.operands.iter().map(|&operand| self.spread(operand)).collect();
        let call =
            |name: &str, arguments: &[Printed]| method(&x[0], &Ident::new(name, span), arguments);
        let has_lanes = x.len() == 3 && self.dialect == Dialect::Step;
        match node.op {
            Op::Div if has_lanes => call("divide", &x[1..]),
            Op::Rem if has_lanes => call("modulo", &x[1..]),
            Op::Rem => call("remainder", &x[1..2]),
            Op::Less => call("less", &x[1..]),
            Op::LessEqual => call("less_equal", &x[1..]),
            Op::Equal => call("equal", &x[1..]),
            Op::Shl => call("wrapping_shl", &x[1..]),
            Op::Shr => call("wrapping_shr", &x[1..]),
            Op::Powi(n) => call("powi", &[Printed::atom(Literal::u16_unsuffixed(n))]),
            Op::Function(function) if function.has_shared_argument() => {
                call(function.method(), &[self.printed[&node.operands[1]].clone()])
            }
            Op::Function(function) => call(function.method(), &x[1..]),
            Op::Primitive(name) => call(name, &x[1..]),
            Op::LossMethod(name) => {
                method(&self.printed[&node.operands[0]], &Ident::new(name, span), &x[1..])
            }
            Op::Field(field) => {
                let (pair, field) = (x[0].within(Binding::Atom), Literal::usize_unsuffixed(field));
                (quote!(#pair.#field), Binding::Atom)
            }
            Op::Select => {
                let arms = x.iter().map(|operand| &operand.code);
                let ty = if self.dialect == Dialect::Floats {
                    quote!(PunchcutV)
                } else {
                    crate::tokens::respan(quote!(#private::Varying), span)
                };
                (quote_spanned!(span=> #ty::select(#(#arms),*)), Binding::Atom)
            }
            Op::Typed(_) if graph.is_formula && node.kind == Kind::Float => {
                (x[0].code.clone(), x[0].binding)
            }
            Op::Typed(ty) | Op::Cast(ty) => {
                let ty = if graph.is_formula && node.kind == Kind::Float {
                    quote!(PunchcutF)
                } else {
                    graph.codes[ty].tokens.clone()
                };
                let (value, name) = (
                    x[0].within(Binding::Atom),
                    Ident::new(if let Op::Cast(_) = node.op { "cast" } else { "of_type" }, span),
                );
                (quote_spanned!(span=> #value.#name::<#ty>()), Binding::Atom)
            }
            _ => self.operator(id, &x),
        }
    }

    fn scalar_term(&self, id: Id) -> (TokenStream, Binding) {
        let (graph, private) = (self.graph, self.private);
        let (node, span) = (&graph[id], self.origin.located_at(graph[id].span));
        let mut x: Vec<Printed> =
            node.operands.iter().map(|operand| self.printed[operand].clone()).collect();
        let function = |owner: TokenStream, name: &str| {
            let (name, arguments) = (Ident::new(name, span), x.iter().map(|operand| &operand.code));
            (quote!(#private::#owner::#name(#(#arguments),*)), Binding::Atom)
        };
        // It is computed before its `if` is decided, so it must not panic on an overflow.
        let may_overflow = self.dialect != Dialect::Plain
            && (node.kind == Kind::Integer || node.kind == Kind::Unknown && !graph.is_formula);
        let (name, arguments) = match node.op {
            Op::Add if may_overflow => return function(quote!(Number), "plus"),
            Op::Sub if may_overflow => return function(quote!(Number), "minus"),
            Op::Mul if may_overflow => return function(quote!(Number), "product_of"),
            Op::Neg if may_overflow => return function(quote!(Number), "negated"),
            Op::Shl => return function(quote!(Integer), "shifted_left"),
            Op::Shr => return function(quote!(Integer), "shifted_right"),
            Op::Div | Op::Rem if x.len() == 3 && graph.truth_at(node.operands[2]).is_none() => {
                let (is_used, dividend, (quotient, _)) =
                    (self.any(node.operands[2]), &x[0].code, self.operator(id, &x));
                return (quote!(if #is_used { #quotient } else { #dividend }), Binding::Branch);
            }
            Op::Typed(ty) => {
                let (ty, value) = (&graph.codes[ty].tokens, &x[0].code);
                return (quote!(::core::convert::identity::<#ty>(#value)), Binding::Atom);
            }
            Op::Cast(ty) => {
                let (ty, value) = (&graph.codes[ty].tokens, x[0].within(Binding::Prefix));
                return (quote_spanned!(span=> (#value as #ty)), Binding::Atom);
            }
            Op::Function(called)
                if self.dialect != Dialect::Plain
                    && matches!(called.home(), Home::Special | Home::Internal) =>
            {
                return function(quote!(Lanes), called.name());
            }
            Op::Primitive(name) if self.dialect != Dialect::Plain => {
                return function(quote!(Lanes), name);
            }
            Op::Function(Function::AtLeast) => ("max", x.split_off(1)),
            Op::Function(Function::AtMost) => ("min", x.split_off(1)),
            Op::Function(called) => (called.name(), x.split_off(1)),
            Op::Powi(n) => ("powi", vec![Printed::atom(Literal::u16_unsuffixed(n))]),
            Op::OrDefault => ("unwrap_or_default", Vec::new()),
            Op::Copied => ("clone", Vec::new()),
            _ => return self.operator(id, &x),
        };
        // A term of bare literals has no type to look the method up on.
        let may_be_bare = self.dialect != Dialect::Plain && x[0].depth > 0;
        if graph.is_formula
            && graph[node.operands[0]].kind == Kind::Float
            && (may_be_bare || graph.number_at(node.operands[0]).is_some())
        {
            let literal = &x[0].code;
            x[0] = Printed::atom(quote!(::core::convert::identity::<f64>(#literal)));
        }
        method(&x[0], &Ident::new(name, span), &arguments)
    }

    /// The operations that vectors and scalars write alike, and those of scalars alone.
    fn operator(&self, id: Id, x: &[Printed]) -> (TokenStream, Binding) {
        let (node, span) = (&self.graph[id], self.origin.located_at(self.graph[id].span));
        let is_logic = node.kind == Kind::Bool && !self.is_vector(id);
        let (symbol, binding) = match node.op {
            Op::Neg => (quote_spanned!(span=> -), Binding::Prefix),
            Op::Not => (quote_spanned!(span=> !), Binding::Prefix),
            Op::Add => (quote_spanned!(span=> +), Binding::Sum),
            Op::Sub => (quote_spanned!(span=> -), Binding::Sum),
            Op::Mul => (quote_spanned!(span=> *), Binding::Product),
            Op::Div => (quote_spanned!(span=> /), Binding::Product),
            Op::Rem => (quote_spanned!(span=> %), Binding::Product),
            Op::Less => (quote_spanned!(span=> <), Binding::Comparison),
            Op::LessEqual => (quote_spanned!(span=> <=), Binding::Comparison),
            Op::Equal => (quote_spanned!(span=> ==), Binding::Comparison),
            Op::And if is_logic => (quote_spanned!(span=> &&), Binding::And),
            Op::Or if is_logic => (quote_spanned!(span=> ||), Binding::Or),
            Op::And => (quote_spanned!(span=> &), Binding::Branch),
            Op::Or => (quote_spanned!(span=> |), Binding::Branch),
            Op::Xor => (quote_spanned!(span=> ^), Binding::Branch),
            other => unreachable!("{other:?} is gone before printing"),
        };
        let (left, right) = match binding {
            Binding::Prefix => (TokenStream::new(), x[0].within(Binding::Atom)),
            Binding::Branch | Binding::Comparison => {
                (x[0].within(Binding::Sum), x[1].within(Binding::Sum))
            }
            _ => (x[0].within(binding), x[1].after(binding)),
        };
        (quote!(#left #symbol #right), binding)
    }
}

fn method(receiver: &Printed, name: &Ident, arguments: &[Printed]) -> (TokenStream, Binding) {
    let (receiver, arguments) =
        (receiver.within(Binding::Atom), arguments.iter().map(|argument| &argument.code));
    (quote_spanned!(name.span()=> #receiver.#name(#(#arguments),*)), Binding::Atom)
}

fn number(value: f64) -> Printed {
    let magnitude = match value.abs() {
        f64::INFINITY => quote!(f64::INFINITY),
        nan if nan.is_nan() => return Printed::atom(quote!(f64::NAN)),
        // `Debug` is the shortest form that reads back exactly.
        finite => format!("{finite:?}").parse().unwrap_or_default(),
    };
    signed(value.is_sign_negative(), magnitude)
}

fn signed(is_negative: bool, magnitude: impl ToTokens) -> Printed {
    if is_negative {
        Printed { code: quote!(-#magnitude), binding: Binding::Prefix, depth: 0 }
    } else {
        Printed::atom(magnitude)
    }
}
