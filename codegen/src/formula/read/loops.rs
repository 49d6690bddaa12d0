//! Loops inside a body. A short `for` is written out; any other runs until its last lane is done.

use std::collections::BTreeMap;

use quote::ToTokens;
use syn::{Block, Expr, ExprForLoop};

use super::{Read, Reader, Value, bare, refuse};
use crate::formula::graph::{Id, Kind, Op, Scope};
use crate::tokens::count;

/// A `for` is written out if that makes at most this many tokens.
const UNROLLED_TOKENS: i128 = 500;
/// Or up to this many turns if it uses an array of the body's own, which then needs no indexing.
const UNROLLED_TURNS: i128 = 64;

/// The parts of a loop.
trait Turns<'a> {
    /// Whether there is another turn.
    fn goes_on(&self, reader: &mut Reader<'a>) -> Read<Id>;
    fn body(&self, reader: &mut Reader<'a>) -> Read<()>;
    /// What follows the body, after a `continue` too.
    fn advance(&self, _: &mut Reader<'a>) {}
}

struct While<'e>(Option<&'e Expr>, &'e Block);

impl<'a> Turns<'a> for While<'_> {
    fn goes_on(&self, reader: &mut Reader<'a>) -> Read<Id> {
        match self.0 {
            Some(condition) => {
                let (before, holds) = (reader.slots.clone(), reader.condition(condition)?);
                if reader.slots == before {
                    Ok(holds)
                } else {
                    refuse(condition, "this condition assigns; write `loop` with a `break`")
                }
            }
            None => Ok(reader.graph.truth(true)),
        }
    }

    fn body(&self, reader: &mut Reader<'a>) -> Read<()> {
        reader.block(self.1, false).map(drop)
    }
}

struct For<'e>(super::sequence::Sequence<'e>, &'e ExprForLoop);

impl<'a> Turns<'a> for For<'_> {
    fn goes_on(&self, reader: &mut Reader<'a>) -> Read<Id> {
        Ok(self.0.has_item(reader))
    }

    fn body(&self, reader: &mut Reader<'a>) -> Read<()> {
        reader.scoped(|reader| {
            let item = self.0.item(reader)?;
            reader.bind(&self.1.pat, item)?;
            reader.block(&self.1.body, false).map(drop)
        })
    }

    fn advance(&self, reader: &mut Reader<'a>) {
        self.0.advance(reader);
    }
}

/// What a loop is assumed to do to each slot that it changes: its kind, and whether it varies.
type Assumptions = BTreeMap<usize, (Kind, bool)>;

impl<'a> Reader<'a> {
    pub(super) fn while_loop(&mut self, condition: Option<&Expr>, body: &Block) -> Read<Value> {
        self.looped(|this| this.keep_loop(&While(condition, body)))
    }

    pub(super) fn for_loop(&mut self, looped: &ExprForLoop) -> Read<Value> {
        if crate::formula::kernel::is_lanes(bare(&looped.expr)) {
            return refuse(
                &looped.expr,
                "the loop or formula around this one already uses the lanes; remove `lanes`, and loop over the plain range",
            );
        }
        self.looped(|this| {
            let turns = For(this.sequence(&looped.expr)?, looped);
            let is_short = turns.0.len(this).is_some_and(|len| {
                len.saturating_mul(count(looped.body.to_token_stream()) as i128) <= UNROLLED_TOKENS
                    || len <= UNROLLED_TURNS && this.mentions_array(looped)
            });
            if is_short { this.unroll(&turns) } else { this.keep_loop(&turns) }
        })
    }

    /// Runs a loop, whose `body` says whether a lane may have returned from the formula in it.
    fn looped(&mut self, body: impl FnOnce(&mut Self) -> Read<bool>) -> Read<Value> {
        self.frame.loops += 1;
        let may_have_returned = self.scoped(|this| this.enclosed(body))?;
        self.frame.loops -= 1;
        if let (true, Some((_, has_returned))) = (may_have_returned, &self.frame.result) {
            self.branch(
                self.slots[*has_returned],
                |this| this.exit(false, true),
                |_| Ok(Value::UNIT),
            )?;
        }
        Ok(Value::UNIT)
    }

    fn turn(&mut self, turns: &impl Turns<'a>) -> Read<()> {
        let (path, exits) = (self.path, self.exits.len());
        turns.body(self)?;
        self.rejoin(|exit| exit.is_continue);
        if self.exits.len() == exits {
            self.path = path;
        }
        turns.advance(self);
        Ok(())
    }

    /// Rejoins the lanes that left the loop, and says whether any did so by `return`.
    fn rejoin_all(&mut self) -> bool {
        let may_have_returned = self.exits.iter().any(|exit| exit.is_return);
        self.rejoin(|_| true);
        may_have_returned
    }

    fn unroll(&mut self, turns: &impl Turns<'a>) -> Read<bool> {
        let mut goes_on = turns.goes_on(self)?;
        while self.graph.truth_at(goes_on) == Some(true) {
            self.turn(turns)?;
            goes_on = if self.is_unreachable() { self.path } else { turns.goes_on(self)? };
        }
        if self.graph.truth_at(goes_on).is_none() {
            return self.keep_rest(turns);
        }
        Ok(self.rejoin_all())
    }

    /// The turns that are left when the counter stops being a literal.
    fn keep_rest(&mut self, turns: &impl Turns<'a>) -> Read<bool> {
        let may_have_returned = self.enclosed(|this| this.keep_loop(turns))?;
        Ok(self.rejoin_all() | may_have_returned)
    }

    /// Reads the body on guesses at which slots change and vary, until it bears them out.
    fn keep_loop(&mut self, turns: &impl Turns<'a>) -> Read<bool> {
        let (entered, parent, before) = (self.entered, self.region, self.slots.clone());
        let (mut assumed, mut diverges) = (Assumptions::new(), false);
        let accesses = self.outside.accesses.len();
        loop {
            self.region = self.graph.scopes.len();
            let inherited = self.graph.scopes[parent].diverges;
            self.graph.scopes.push(Scope {
                parent,
                diverges: diverges || inherited,
                effects: Vec::new(),
            });
            let running = self.graph.carry(self.region, Kind::Bool, diverges);
            for (&slot, &(kind, varies)) in &assumed {
                self.slots[slot] = self.graph.carry(self.region, kind, varies);
            }
            let carried = self.slots.clone();
            let lanes = |this: &mut Self, running| {
                if diverges { running } else { this.graph.node(Op::And, &[entered, running]) }
            };
            (self.entered, self.path) = (lanes(self, running), self.graph.truth(true));
            // The test is at the top, so that the body can use the terms in it.
            let goes_on = turns.goes_on(self)?;
            // What is the same in all lanes ends the loop for all, and needs no place in the mask.
            let [shared, own] =
                if diverges { self.split_condition(goes_on) } else { [self.path, goes_on] };
            let active = self.graph.node(Op::And, &[running, own]);
            let test = self.graph.node(Op::Any, &[active]);
            let test = self.graph.node(Op::And, &[shared, test]);
            if self.graph.truth_at(test).is_some() {
                (self.region, self.slots) = (parent, before);
                return Ok(false);
            }
            self.entered = lanes(self, active);
            self.turn(turns)?;
            let stays = self.graph.node(Op::And, &[active, self.path]);
            let next = self.slots.clone();
            let may_have_returned = self.rejoin_all();

            let mut found = assumed.clone();
            for slot in (0..before.len()).filter(|&slot| next[slot] != carried[slot]) {
                let [old, new] = [&self.graph[carried[slot]], &self.graph[next[slot]]];
                found.insert(slot, (old.kind.or(new.kind), old.varies || new.varies));
            }
            if found == assumed && (diverges || !self.graph[stays].varies) {
                let starts = if diverges { entered } else { self.graph.node(Op::Any, &[entered]) };
                self.graph.set_carried(running, starts, stays);
                self.close_loop([running, active, test], [&before, &carried, &next]);
                self.region = parent;
                return Ok(may_have_returned);
            }
            (assumed, diverges) = (found, diverges || self.graph[stays].varies);
            self.slots.clone_from(&before);
            self.outside.accesses.truncate(accesses);
        }
    }

    /// The part of a condition that is the same in all lanes, and the rest.
    fn split_condition(&mut self, condition: Id) -> [Id; 2] {
        let (always, node) = (self.graph.truth(true), self.graph[condition].clone());
        match (node.varies, node.op) {
            (false, _) => [condition, always],
            (_, Op::And) => {
                let halves = [0, 1].map(|at| self.split_condition(node.operands[at]));
                [0, 1].map(|part| self.graph.node(Op::And, &[halves[0][part], halves[1][part]]))
            }
            _ => [always, condition],
        }
    }

    /// Gives the slots their values after the loop. They now hold those at the end of a last turn.
    fn close_loop(
        &mut self,
        [running, active, test]: [Id; 3],
        [before, carried, next]: [&[Id]; 3],
    ) {
        let (region, diverges) = (self.region, self.graph[running].varies);
        for slot in 0..before.len() {
            let (first, last) = (before[slot], self.slots[slot]);
            let mut result = carried[slot];
            if result != first {
                self.graph.set_carried(result, first, next[slot]);
            } else if last == first {
                continue;
            }
            // A lane that is done goes on computing, so that no turn waits for a select. What it
            // ended with is kept apart.
            if diverges || last != next[slot] || result == first {
                let kind = self.graph[first].kind.or(self.graph[last].kind);
                result = self.graph.carry(
                    region,
                    kind,
                    diverges || self.graph[first].varies || self.graph[last].varies,
                );
                let kept = if diverges {
                    self.graph.node(Op::Select, &[active, last, result])
                } else {
                    last
                };
                self.graph.set_carried(result, first, kept);
            }
            self.slots[slot] = self.graph.node(Op::Final, &[result, test]);
        }
        if !self.graph.scopes[region].effects.is_empty() {
            let (end, parent) =
                (self.graph.node(Op::Final, &[running, test]), self.graph.scopes[region].parent);
            self.graph.scopes[parent].effects.push(end);
        }
    }
}
