//! Calls: of the functions in the table, and of other formulas.

use std::hash::{DefaultHasher, Hash, Hasher};

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{Expr, ExprCall, ExprMethodCall, FnArg, ItemFn, Path};

use super::{Frame, Read, Reader, Stop, Value, bare, refuse};
use crate::formula::callee::Callees;
use crate::formula::functions::{Function, Home, Meaning};
use crate::formula::graph::{Id, Kind, Op};
use crate::formula::signature::Shape;
use crate::formula::term::{Algebra, Zeros};
use crate::tokens::compact;

/// A named constant that a formula uses. Its callers may not be able to name it, so the formula
/// offers it to them as `formula::NAME`.
pub(in crate::formula) struct Constant {
    pub(in crate::formula) name: Ident,
    pub(in crate::formula) code: TokenStream,
    pub(in crate::formula) is_array: bool,
}

/// The methods of `ScalarLoss`, which take vectors too, and how many results each has.
const LOSS_METHODS: [(&str, usize); 4] =
    [("value_at", 1), ("gradient_at", 1), ("value_gradient_at", 2), ("gradient_hessian_at", 2)];

impl<'a> Reader<'a> {
    /// Runs the body of a formula.
    pub(super) fn run(
        &mut self,
        function: &ItemFn,
        callees: &'a Callees,
        route: Vec<Path>,
        arguments: &[Value],
    ) -> Read<Value> {
        let shape = Shape::of_result(&function.sig)?;
        let given = (route.is_empty() && self.predictions > 0).then(Default::default);
        let frame = Frame { scope: Vec::new(), callees, result: None, route, loops: 0, given };
        let caller = std::mem::replace(&mut self.frame, frame);
        let result = self.scoped(|this| {
            this.enclosed(|this| {
                let slots = shape.value(&mut |ty| {
                    let zero = if ty == "f64" {
                        this.graph.number(0.0)
                    } else {
                        this.graph.node(Op::Zero, &[])
                    };
                    let zero = this.graph.typed(ty.to_token_stream(), zero);
                    this.new_slot(zero)
                });
                let not_yet = this.graph.truth(false);
                this.frame.result = Some((slots.clone(), this.new_slot(not_yet)));
                for (input, argument) in function.sig.inputs.iter().zip(arguments) {
                    if let FnArg::Typed(input) = input {
                        let argument = this.with_type(argument.clone(), &input.ty);
                        this.bind(&input.pat, argument)?;
                    }
                }
                let result = this.block(&function.block, true)?;
                this.set_result(&slots, &result, &function.block)?;
                this.rejoin(|_| true);
                let mut types = shape.leaves().into_iter();
                Ok(slots.map(&mut |slot| {
                    this.graph.typed(types.next().to_token_stream(), this.slots[slot])
                }))
            })
        });
        self.frame = caller;
        result
    }

    /// A constant that the formula names, or an array of constants.
    pub(super) fn constant(&mut self, path: &Expr, is_array: bool) -> Id {
        let code = self.constant_code(path, is_array);
        self.graph.symbol(code, Kind::Unknown)
    }

    pub(super) fn constant_code(&mut self, path: &Expr, is_array: bool) -> TokenStream {
        let (code, text) = (path.to_token_stream(), compact(path.to_token_stream()));
        let first = text.trim_start_matches(':').split(':').next().unwrap_or_default();
        if ["std", "core"].contains(&first) || Kind::of_type(first) != Kind::Unknown {
            return code;
        }
        let name = |route: &[Path]| {
            let mut hasher = DefaultHasher::new();
            (
                route.iter().map(|callee| compact(callee.to_token_stream())).collect::<Vec<_>>(),
                &text,
            )
                .hash(&mut hasher);
            format_ident!("PUNCHCUT_{:016X}", hasher.finish())
        };
        let code = match &self.frame.route[..] {
            [] => code,
            [callee, rest @ ..] => {
                let offered = name(rest);
                quote!(#callee::#offered)
            }
        };
        let name = name(&self.frame.route);
        if self.constants.iter().all(|known| known.name != name) {
            self.constants.push(Constant { name, code: code.clone(), is_array });
        }
        code
    }

    pub(super) fn function_call(&mut self, call: &ExprCall) -> Read<Value> {
        let arguments: Vec<&Expr> = call.args.iter().collect();
        if self.is_in_kernel() && self.is_shared(call) {
            return self.shared(&Expr::Call(call.clone())).map(Value::One);
        }
        let Expr::Path(syn::ExprPath { qself: None, path, .. }) = bare(&call.func) else {
            return refuse(call, "only a formula can be called here, by its name");
        };
        let names: Vec<&Ident> = path.segments.iter().map(|segment| &segment.ident).collect();
        match (&names[..], &arguments[..]) {
            ([ty, name], [argument])
                if *name == "from" && Kind::of_type(&ty.to_string()) != Kind::Unknown =>
            {
                let id = self.single(argument)?;
                self.cast(id, ty.to_token_stream()).map(Value::One)
            }
            ([ty, name], [argument]) if *name == "from_bits" && !self.graph.is_formula => {
                let bits = self.number(argument)?;
                let float = self.graph.call(Function::FromBits, &[bits]);
                Ok(Value::One(self.graph.typed(ty.to_token_stream(), float)))
            }
            ([ty, name], _) if Kind::of_type(&ty.to_string()) != Kind::Unknown => {
                self.table_call(name, &arguments)
            }
            ([name], _) | ([_, name], _)
                if (*name == "softplus" || *name == "sigmoid")
                    && (names.len() == 1 || names[0] == "punchcut") =>
            {
                self.table_call(name, &arguments)
            }
            _ => self.formula_call(path, &arguments),
        }
    }

    fn formula_call(&mut self, path: &Path, arguments: &[&Expr]) -> Read<Value> {
        if path
            .segments
            .iter()
            .any(|segment| !segment.arguments.is_none() || segment.ident == "Self")
        {
            return refuse(
                path,
                "only a `#[vectorize]` formula can be called with values that differ by lane",
            );
        }
        let callee = self.frame.callees.get(path).ok_or_else(|| Stop::Needs(path.clone()))?;
        let (expected, given) = (callee.function.sig.inputs.len(), arguments.len());
        if expected != given {
            return refuse(
                path,
                format_args!("this formula takes {expected} arguments, not {given}"),
            );
        }
        let values: Vec<Value> = arguments
            .iter()
            .map(|argument| Ok(self.value(argument)?.map(&mut |id| self.copied(id))))
            .collect::<Read<_>>()?;
        let route = [&self.frame.route[..], std::slice::from_ref(path)].concat();
        self.run(&callee.function, &callee.callees, route, &values)
    }

    pub(super) fn method_call(&mut self, call: &ExprMethodCall) -> Read<Value> {
        let (name, receiver) = (call.method.to_string(), &*call.receiver);
        let arguments: Vec<&Expr> = [receiver].into_iter().chain(&call.args).collect();
        let function = Function::public()
            .find(|function| function.name() == name && function.arguments() == call.args.len());
        if name == "len" && call.args.is_empty() {
            let Some(parts) = self.own_array(receiver)? else {
                return self.len_of(receiver).map(Value::One);
            };
            let len = self.graph.node(Op::Whole(parts.len() as i128), &[]);
            return Ok(Value::One(self.graph.typed(quote!(usize), len)));
        }
        let is_primitive = function.is_some_and(|function| {
            !matches!(function.meaning(), Meaning::Short(_) | Meaning::Integer)
        });
        if self.is_in_kernel() && self.is_shared(call) && !is_primitive {
            return self.shared(&Expr::MethodCall(call.clone())).map(Value::One);
        }
        if let Some(&(method, results)) = LOSS_METHODS
            .iter()
            .find(|(method, _)| *method == name)
            .filter(|_| self.is_in_kernel() && call.args.len() == 2)
        {
            let operands =
                [self.shared(receiver)?, self.number(&call.args[0])?, self.number(&call.args[1])?];
            self.graph.span = call.method.span();
            let result = self.graph.node(Op::LossMethod(method), &operands);
            let fields =
                (0..results).map(|field| Value::One(self.graph.node(Op::Field(field), &[result])));
            return Ok(if results == 1 {
                Value::One(result)
            } else {
                Value::Many(fields.collect())
            });
        }
        match (&*name, &arguments[..]) {
            ("clone", [_]) => self.value(receiver),
            ("into", [_]) if !self.graph.is_formula => {
                let id = self.single(receiver)?;
                Ok(Value::One(self.graph.cast(quote!(_), id)))
            }
            _ => self.table_call(&call.method, &arguments),
        }
    }

    fn table_call(&mut self, name: &Ident, arguments: &[&Expr]) -> Read<Value> {
        if let (true, [angle]) = (name == "sin_cos", arguments) {
            let angle = self.number(angle)?;
            self.graph.span = name.span();
            return Ok(Value::Many(
                [Function::Sin, Function::Cos]
                    .map(|half| Value::One(self.graph.call(half, &[angle])))
                    .into(),
            ));
        }
        let Some(function) = Function::public().find(|function| name == function.name()) else {
            let known: Vec<&str> = Function::public().map(Function::name).collect();
            return refuse(
                name,
                format_args!(
                    "`{name}` cannot be vectorised; these can: sin_cos, {}",
                    known.join(", ")
                ),
            );
        };
        if arguments.len() != function.arguments() + 1 {
            let example = ["", "a", "a, b"][function.arguments()];
            return refuse(
                name,
                format_args!("wrong number of arguments; write `x.{name}({example})`"),
            );
        }
        if function == Function::ToBits && self.graph.is_formula {
            return refuse(
                name,
                "a formula runs in `f32` too, so its floats have no fixed bits; use a `#[kernel]`",
            );
        }
        let mut operands =
            arguments.iter().map(|argument| self.number(argument)).collect::<Read<Vec<Id>>>()?;
        self.graph.span = name.span();
        let is_for_floats = function.home() != Home::Number;
        if self.graph.is_formula && is_for_floats && self.graph[operands[0]].kind == Kind::Unknown {
            operands[0] = self.graph.typed(quote!(f64), operands[0]);
        }
        let lanes = self.lanes();
        let graph = &mut *self.graph;
        Ok(Value::One(match (function, function.meaning(), &operands[..]) {
            (_, Meaning::Short(rewrite), _) => {
                let algebra = Algebra::new(graph, Zeros::Plain(lanes));
                rewrite(&algebra.terms(&operands)).id
            }
            (Function::Powf, _, &[x, power]) if graph.number_at(power) == Some(2.0) => {
                graph.node(Op::Powi(2), &[x])
            }
            (Function::Powi, _, &[x, power])
                if let Some(power) =
                    graph.whole_at(power).and_then(|power| i16::try_from(power).ok()) =>
            {
                let (one, positive) =
                    (graph.number(1.0), graph.node(Op::Powi(power.unsigned_abs()), &[x]));
                if power < 0 { graph.node(Op::Div, &[one, positive]) } else { positive }
            }
            (Function::Powi, _, &[x, power]) if graph[power].varies => {
                let power =
                    graph.cast(if graph.is_formula { quote!(f64) } else { quote!(_) }, power);
                graph.call(Function::Powf, &[x, power])
            }
            (Function::Pow, _, &[_, power]) if graph[power].varies => {
                return refuse(
                    arguments[1],
                    "this exponent differs by lane; shift with `<<`, or multiply in a loop",
                );
            }
            _ => graph.call(function, &operands),
        }))
    }
}
