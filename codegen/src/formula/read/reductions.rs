//! Assignments to variables from outside a lane loop. Only those whose order does not matter work:
//! sums and their like, and records such as a maximum with its index.

use quote::{ToTokens, quote};
use syn::{BinOp, Error, Expr, ExprIf, Stmt};

use super::{Read, Reader, Value, bare, first_span, refuse};
use crate::formula::functions::Function;
use crate::formula::graph::{Id, ONCE, Op};
use crate::tokens::compact;

/// What each lane keeps of its own while the loop runs.
pub(in crate::formula) struct Total {
    /// The variable, as one of the graph's codes with its operands.
    pub(in crate::formula) place: (usize, Vec<Id>),
    pub(in crate::formula) role: Option<Role>,
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::formula) enum Role {
    /// A reduction of the runtime's, by its name.
    Fold(&'static str),
    /// The `Min` or `Max` so far. A strict one keeps the first among equals.
    Record { extreme: &'static str, is_strict: bool },
    /// Where the record of this number was set. It has no variable of its own.
    Position(usize),
    /// What was noted when the record of this number was set.
    Noted(usize),
}

pub(super) fn not_a_reduction(place: &Expr) -> Error {
    let name = compact(place.to_token_stream());
    let message = format!(
        "`{name}` would carry a value from one iteration to the next; declare it inside the loop, use a plain loop, or make it a reduction with `+=`, `*=`, `|=`, `&=`, `{name} = {name}.max(..)` or `if v > best {{ best = v; {name} = .. }}`"
    );
    Error::new(first_span(place), message)
}

fn text(expr: &Expr) -> String {
    bare(expr).to_token_stream().to_string()
}

impl Reader<'_> {
    pub(super) fn is_outside_variable(&self, place: &Expr) -> bool {
        let mut root = bare(place);
        loop {
            root = match root {
                Expr::Field(field) => bare(&field.base),
                Expr::Index(indexed) => bare(&indexed.expr),
                Expr::Unary(unary) => bare(&unary.expr),
                _ => {
                    return self.is_in_kernel()
                        && matches!(root, Expr::Path(_))
                        && !self.mentions_local(root)
                        && self.is_shared(place);
                }
            };
        }
    }

    pub(super) fn total_being_updated(&self, expr: &Expr) -> Option<Id> {
        let (place, total) = self.outside.updating.as_ref().filter(|_| self.is_in_kernel())?;
        let is_place =
            matches!(bare(expr), Expr::Path(_) | Expr::Field(_) | Expr::Index(_) | Expr::Unary(_));
        (is_place && text(expr) == *place).then_some(*total)
    }

    /// The number of the total for `place`.
    fn total(&mut self, place: &Expr) -> Read<usize> {
        let captures = self.captures(place)?;
        if captures.iter().any(|&(_, id)| self.graph[id].region != ONCE) {
            return refuse(
                place,
                "the variable of a reduction cannot change in an inner loop; make that loop the outer one",
            );
        }
        let name = self.root_of(place)?;
        self.outside.reduced.push(name);
        let place = self.with_captures(bare(place).to_token_stream(), captures);
        let value = |id: &Id| self.graph.whole_at(*id).ok_or(*id);
        let is_same = |total: &Total| {
            total.place.0 == place.0
                && total.place.1.iter().map(value).eq(place.1.iter().map(value))
        };
        Ok(self.totals.iter().position(is_same).unwrap_or_else(|| {
            self.totals.push(Total { place, role: None });
            self.totals.len() - 1
        }))
    }

    fn give_role(&mut self, total: usize, role: Role, place: &Expr) -> Read<()> {
        if self.totals[total].role.replace(role).is_some_and(|other| other != role) {
            return refuse(
                place,
                "this variable is reduced in two ways, so their order would matter; use a variable for each",
            );
        }
        Ok(())
    }

    fn update(&mut self, total: usize, lanes: Id, value: Id) {
        self.graph.effect(Op::Update(total), vec![lanes, value], self.region);
    }

    /// `place = evaluate()`, where that mentions `place`.
    pub(super) fn reduce(
        &mut self,
        place: &Expr,
        evaluate: impl FnOnce(&mut Self) -> Read<Id>,
    ) -> Read<()> {
        let total = self.total(place)?;
        let before = self.graph.effect(Op::Total(total), Vec::new(), self.region);
        let outer = self.outside.updating.replace((text(place), before));
        let after = evaluate(self)?;
        self.outside.updating = outer;
        let fold = match self.graph.truth_at(after) {
            Some(truth) => Some(if truth { "Or" } else { "And" }),
            None => self.fold_of(after, before).flatten(),
        };
        self.give_role(total, Role::Fold(fold.ok_or_else(|| not_a_reduction(place))?), place)?;
        let lanes = self.lanes();
        self.update(total, lanes, after);
        Ok(())
    }

    /// The one kind of reduction that leads from `total` to `id`: `Some(None)` if they are the same.
    fn fold_of(&self, id: Id, total: Id) -> Option<Option<&'static str>> {
        if id == total {
            return Some(None);
        }
        let uses_total = |&operand: &Id| {
            operand >= total
                && self.graph.needed_until(&[operand], |id| id < total).contains(&total)
        };
        let operands = &self.graph[id].operands;
        let using: Vec<usize> =
            (0..operands.len()).filter(|&at| uses_total(&operands[at])).collect();
        let fold = match (self.graph[id].op, &using[..]) {
            (Op::Add, [_]) | (Op::Sub, [0]) | (Op::Function(Function::MulAdd), [2]) => "Sum",
            (Op::Typed(_), [_]) => return self.fold_of(operands[0], total),
            (Op::Mul, [_]) => "Product",
            (Op::And, [_]) => "And",
            (Op::Or, [_]) => "Or",
            (Op::Xor, [_]) => "Xor",
            (Op::Function(Function::Min), [_]) => "Min",
            (Op::Function(Function::Max), [_]) => "Max",
            (Op::Select, [1, 2]) => {
                let (yes, no) =
                    (self.fold_of(operands[1], total)?, self.fold_of(operands[2], total)?);
                return (yes.zip(no).is_none_or(|(yes, no)| yes == no)).then_some(yes.or(no));
            }
            _ => return None,
        };
        self.fold_of(operands[using[0]], total)?
            .is_none_or(|inner| inner == fold)
            .then_some(Some(fold))
    }

    /// Reads `if .. && v > best { best = v; at = i; }`, if that is what `branches` is.
    pub(super) fn try_record(&mut self, branches: &ExprIf) -> Read<bool> {
        let Some(assignments) = assignments(branches)
            .filter(|all| all.iter().all(|(place, _)| self.is_outside_variable(place)))
        else {
            return Ok(false);
        };
        let (earlier, test) = match bare(&branches.cond) {
            Expr::Binary(both) if matches!(both.op, BinOp::And(_)) => {
                (Some(&*both.left), bare(&both.right))
            }
            test => (None, test),
        };
        let Expr::Binary(test) = test else { return Ok(false) };
        let (low, high, is_strict) = match test.op {
            BinOp::Lt(_) | BinOp::Le(_) => {
                (&test.left, &test.right, matches!(test.op, BinOp::Lt(_)))
            }
            BinOp::Gt(_) | BinOp::Ge(_) => {
                (&test.right, &test.left, matches!(test.op, BinOp::Gt(_)))
            }
            _ => return Ok(false),
        };
        let sets = |best: &Expr, new: &Expr| {
            assignments
                .iter()
                .position(|(place, value)| text(place) == text(best) && text(value) == text(new))
        };
        let (extreme, at) = match (sets(low, high), sets(high, low)) {
            (Some(at), _) => ("Max", at),
            (_, Some(at)) => ("Min", at),
            _ => return Ok(false),
        };
        let earlier =
            earlier.map_or(Ok(self.graph.truth(true)), |earlier| self.condition(earlier))?;
        let read = |this: &mut Self| {
            this.record(assignments.clone(), at, extreme, is_strict).map(|()| Value::UNIT)
        };
        self.branch(earlier, read, |_| Ok(Value::UNIT))?;
        Ok(true)
    }

    fn record(
        &mut self,
        mut assignments: Vec<(&Expr, &Expr)>,
        at: usize,
        extreme: &'static str,
        is_strict: bool,
    ) -> Read<()> {
        let (place, value) = assignments.remove(at);
        let (record, value) = (self.total(place)?, self.number(value)?);
        let role = if assignments.is_empty() {
            Role::Fold(extreme)
        } else {
            Role::Record { extreme, is_strict }
        };
        self.give_role(record, role, place)?;
        let best = self.graph.effect(Op::Total(record), Vec::new(), self.region);
        let order = if extreme == "Max" { [best, value] } else { [value, best] };
        let wins = self.graph.node(if is_strict { Op::Less } else { Op::LessEqual }, &order);
        let note = |this: &mut Self| {
            let lanes = this.lanes();
            this.update(record, lanes, value);
            for (place, value) in &assignments {
                let (noted, value) = (this.total(place)?, this.single(value)?);
                this.give_role(noted, Role::Noted(record), place)?;
                this.update(noted, lanes, value);
            }
            if !assignments.is_empty() {
                let role = Some(Role::Position(record));
                let position =
                    this.totals.iter().position(|total| total.role == role).unwrap_or_else(|| {
                        this.totals.push(Total {
                            place: (this.graph.code(quote!(0_usize), Vec::new()), Vec::new()),
                            role,
                        });
                        this.totals.len() - 1
                    });
                let next = [Op::Index, Op::Whole(1)].map(|op| this.graph.node(op, &[]));
                let next = this.graph.node(Op::Add, &next);
                this.update(position, lanes, next);
            }
            Ok(Value::UNIT)
        };
        self.branch(wins, note, |_| Ok(Value::UNIT)).map(drop)
    }
}

/// The places and values of an `if` without `else` that holds nothing but assignments.
fn assignments(branches: &ExprIf) -> Option<Vec<(&Expr, &Expr)>> {
    let mut found = Vec::new();
    for statement in &branches.then_branch.stmts {
        let Stmt::Expr(Expr::Assign(assignment), _) = statement else { return None };
        match (bare(&assignment.left), bare(&assignment.right)) {
            (Expr::Tuple(places), Expr::Tuple(values)) => {
                found.extend(places.elems.iter().zip(&values.elems))
            }
            pair => found.push(pair),
        }
    }
    branches.else_branch.is_none().then_some(found)
}
