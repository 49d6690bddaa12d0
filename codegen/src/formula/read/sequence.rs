//! What a `for` inside a body can run over: ranges and arrays, with the usual adapters.

use quote::quote;
use syn::{Expr, RangeLimits};

use super::{Read, Reader, Value, bare, refuse};
use crate::formula::graph::{Id, Op};

pub(super) enum Sequence<'e> {
    Range(Counter),
    Elements(Array<'e>, Counter),
    /// With the slot of the count.
    Enumerated(Box<Self>, usize),
    Zipped(Box<[Self; 2]>),
}

pub(super) enum Array<'e> {
    Local(Vec<Value>),
    Outside(&'e Expr),
}

/// It counts to an inclusive end and notes whether more is left, so it never runs past its type.
#[derive(Clone, Copy)]
pub(super) struct Counter {
    /// The slots of the next number, and of whether there is one.
    next: usize,
    has_next: usize,
    last: Id,
    step: Option<Id>,
    is_down: bool,
}

impl Counter {
    fn new(reader: &mut Reader<'_>, [start, end]: [Id; 2], is_closed: bool) -> Self {
        let [start, end] = [reader.typed_as(start, end), reader.typed_as(end, start)];
        let has_next =
            reader.graph.node(if is_closed { Op::LessEqual } else { Op::Less }, &[start, end]);
        let one = whole(reader, 1);
        let last = if is_closed { end } else { reader.arithmetic(Op::Sub, [end, one]) };
        Self {
            next: reader.new_slot(start),
            has_next: reader.new_slot(has_next),
            last,
            step: None,
            is_down: false,
        }
    }

    fn advance(self, reader: &mut Reader<'_>) {
        let next = reader.slots[self.next];
        let [low, high] = if self.is_down { [self.last, next] } else { [next, self.last] };
        reader.slots[self.has_next] = match self.step {
            None => reader.graph.node(Op::Less, &[low, high]),
            Some(step) => {
                let left = reader.arithmetic(Op::Sub, [high, low]);
                reader.graph.node(Op::LessEqual, &[step, left])
            }
        };
        let step = self.step.unwrap_or_else(|| whole(reader, 1));
        reader.slots[self.next] =
            reader.arithmetic(if self.is_down { Op::Sub } else { Op::Add }, [next, step]);
    }
}

fn whole(reader: &mut Reader<'_>, value: i128) -> Id {
    reader.graph.node(Op::Whole(value), &[])
}

fn index(reader: &mut Reader<'_>, value: usize) -> Id {
    let value = whole(reader, value as i128);
    reader.graph.typed(quote!(usize), value)
}

impl Sequence<'_> {
    /// The number of items, if that is a literal.
    pub(super) fn len(&self, reader: &Reader<'_>) -> Option<i128> {
        match self {
            Self::Range(counter) | Self::Elements(_, counter) => {
                let at = |id| reader.graph.whole_at(id);
                if !reader.graph.truth_at(reader.slots[counter.has_next])? {
                    return Some(0);
                }
                let span = at(counter.last)?.checked_sub(at(reader.slots[counter.next])?)?.abs();
                Some(span.checked_div(counter.step.map_or(Some(1), at)?)? + 1)
            }
            Self::Enumerated(inner, _) => inner.len(reader),
            Self::Zipped(pair) => Some(pair[0].len(reader)?.min(pair[1].len(reader)?)),
        }
    }

    pub(super) fn has_item(&self, reader: &mut Reader<'_>) -> Id {
        match self {
            Self::Range(counter) | Self::Elements(_, counter) => reader.slots[counter.has_next],
            Self::Enumerated(inner, _) => inner.has_item(reader),
            Self::Zipped(pair) => {
                let both = pair.each_ref().map(|half| half.has_item(reader));
                reader.graph.node(Op::And, &both)
            }
        }
    }

    pub(super) fn item(&self, reader: &mut Reader<'_>) -> Read<Value> {
        Ok(match self {
            Self::Range(counter) => Value::One(reader.slots[counter.next]),
            Self::Elements(Array::Outside(array), counter) => {
                Value::One(reader.element(array, &[reader.slots[counter.next]])?)
            }
            Self::Elements(Array::Local(parts), counter) => {
                let picks =
                    reader.picks_of(reader.slots[counter.next], parts.len()).unwrap_or_default();
                reader
                    .chosen(picks.into_iter().map(|(when, at)| (when, parts[at].clone())).collect())
            }
            Self::Enumerated(inner, count) => {
                Value::Many(vec![Value::One(reader.slots[*count]), inner.item(reader)?])
            }
            Self::Zipped(pair) => Value::Many(vec![pair[0].item(reader)?, pair[1].item(reader)?]),
        })
    }

    pub(super) fn advance(&self, reader: &mut Reader<'_>) {
        match self {
            Self::Range(counter) | Self::Elements(_, counter) => counter.advance(reader),
            Self::Enumerated(inner, count) => {
                let one = whole(reader, 1);
                reader.slots[*count] = reader.arithmetic(Op::Add, [reader.slots[*count], one]);
                inner.advance(reader);
            }
            Self::Zipped(pair) => pair.iter().for_each(|half| half.advance(reader)),
        }
    }
}

const ADAPTERS: &str = "a `for` here runs over a range or an array, with `iter`, `copied`, `rev`, `step_by`, `enumerate` and `zip` in that order; write the rest with a range and an index";

impl Reader<'_> {
    pub(super) fn sequence<'e>(&mut self, expr: &'e Expr) -> Read<Sequence<'e>> {
        let call = match bare(expr) {
            Expr::Range(syn::ExprRange { start: Some(start), end: Some(end), limits, .. }) => {
                let ends = [self.number(start)?, self.number(end)?];
                return Ok(Sequence::Range(Counter::new(
                    self,
                    ends,
                    matches!(limits, RangeLimits::Closed(_)),
                )));
            }
            Expr::Range(_) => {
                return refuse(expr, "this range needs both its ends; or write `loop`");
            }
            Expr::Reference(reference) => return self.elements(&reference.expr),
            Expr::MethodCall(call) => call,
            array => return self.elements(array),
        };
        let arguments: Vec<&Expr> = call.args.iter().collect();
        match (&*call.method.to_string(), &arguments[..]) {
            ("iter", []) => self.elements(&call.receiver),
            ("into_iter" | "copied" | "cloned", []) => self.sequence(&call.receiver),
            ("enumerate", []) => {
                let (inner, zero) = (self.sequence(&call.receiver)?, index(self, 0));
                Ok(Sequence::Enumerated(Box::new(inner), self.new_slot(zero)))
            }
            ("zip", [other]) => Ok(Sequence::Zipped(Box::new([
                self.sequence(&call.receiver)?,
                self.sequence(other)?,
            ]))),
            ("rev", []) | ("step_by", [_]) => {
                let mut sequence = self.sequence(&call.receiver)?;
                let (Sequence::Range(counter @ Counter { step: None, .. })
                | Sequence::Elements(_, counter @ Counter { step: None, .. })) = &mut sequence
                else {
                    return refuse(&call.method, ADAPTERS);
                };
                if let [step] = arguments[..] {
                    counter.step = Some(self.step(step)?);
                } else {
                    std::mem::swap(&mut self.slots[counter.next], &mut counter.last);
                    counter.is_down = !counter.is_down;
                }
                Ok(sequence)
            }
            _ => refuse(&call.method, ADAPTERS),
        }
    }

    fn step(&mut self, step: &Expr) -> Read<Id> {
        let id = self.number(step)?;
        match self.graph.whole_at(id) {
            Some(step @ 1..) => Ok(whole(self, step)),
            _ => refuse(step, "this step must be a literal above 0; for any other write a `while`"),
        }
    }

    fn elements<'e>(&mut self, array: &'e Expr) -> Read<Sequence<'e>> {
        let (array, len) = match self.own_array(array)? {
            Some(parts) => {
                let len = index(self, parts.len());
                (Array::Local(parts), len)
            }
            None => (Array::Outside(array), self.len_of(array)?),
        };
        let zero = index(self, 0);
        Ok(Sequence::Elements(array, Counter::new(self, [zero, len], false)))
    }
}
