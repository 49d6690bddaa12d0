//! Adds up the instructions of each copy and each line.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Range;

use anyhow::{Result, ensure};

use super::build::{Compiled, Mode};
use super::debug::{DebugInfo, Linked};
use super::deny::Allowances;
use super::flow::{self, Facts, Offence};
use super::listing::{self, Function};
use super::sites::{Copy, Level, Site, Sites};
use super::symbol::Symbol;
use super::x86::Instruction;
use crate::project::{Place, Project, Texts};

/// The figures of some code.
#[derive(Default)]
pub(super) struct Tally {
    pub(super) bytes: u64,
    /// For each instruction set, the widest arithmetic in a loop; 0 is scalar.
    widths: BTreeMap<&'static str, u16>,
    pub(super) has_loop: bool,
    /// Offences in loops that no comment allows, and those that one does.
    pub(super) in_loops: BTreeMap<Offence, usize>,
    pub(super) allowed: BTreeMap<Offence, usize>,
    pub(super) outside_loops: BTreeMap<Offence, usize>,
}

/// The code of one line in one copy, for one instruction set.
#[derive(Default)]
pub(super) struct Code {
    pub(super) tally: Tally,
    pub(super) assembly: Vec<String>,
}

#[derive(Default)]
pub(super) struct Report {
    pub(super) copies: BTreeMap<Copy, Tally>,
    pub(super) lines: BTreeMap<Place, BTreeMap<(Copy, &'static str), Code>>,
    /// The numbers of the stamped items that have machine code.
    pub(super) compiled: BTreeSet<usize>,
    /// The frames that have machine code.
    pub(super) seen: BTreeSet<Level>,
}

/// A function of machine code, with all that is known of it.
struct Traced<'a> {
    function: &'a Function<'a>,
    facts: Vec<Facts<'a>>,
    runs: Vec<Run>,
}

/// Consecutive instructions with one inline stack.
struct Run {
    instructions: Range<usize>,
    bytes: u64,
    site: Site,
}

impl<'a> Traced<'a> {
    fn new<'d>(
        function: &'a Function<'a>,
        debug: &'d DebugInfo<'d>,
        sites: &mut Sites<'d>,
    ) -> Result<Self> {
        let addresses = debug.addresses(function.symbol);
        ensure!(
            addresses.len() == function.locations.len() + 1,
            "the assembly and the debug information of `{}` disagree",
            rustc_demangle::demangle(function.symbol)
        );
        let (mut runs, mut last, mut assertions) = (Vec::new(), None, HashSet::new());
        for (row, &start) in function.locations.iter().enumerate() {
            let end =
                function.locations.get(row + 1).copied().unwrap_or(function.instructions.len());
            let frames = debug.frames(addresses[row])?;
            if frames.iter().any(|frame| sites.symbol(frame).asserts_an_index()) {
                assertions.extend(start..end);
            }
            last = sites.of(&frames, last.take());
            let bytes = addresses[row + 1] - addresses[row];
            runs.extend(last.clone().filter(|_| start < end).map(|site| Run {
                instructions: start..end,
                bytes,
                site,
            }));
        }
        Ok(Self { function, facts: flow::analyse(function, &assertions), runs })
    }
}

impl Report {
    /// Adds the machine code of one build.
    pub(super) fn extend(
        &mut self,
        project: &Project,
        compiled: &Compiled,
        mode: Mode,
        texts: &mut Texts,
    ) -> Result<()> {
        let (linked, functions) =
            (Linked::new(&compiled.object)?, listing::functions(&compiled.assembly));
        let debug = DebugInfo::new(&linked)?;
        let (mut sites, mut traced) = (Sites::new(project), BTreeMap::new());
        for function in functions.iter().filter(|function| !function.locations.is_empty()) {
            traced.insert(function.symbol, Traced::new(function, &debug, &mut sites)?);
        }
        if mode == Mode::SmallFunctions {
            let known: BTreeSet<&Copy> = self.seen.iter().map(|level| &level.copy).collect();
            traced.retain(|symbol, function| {
                let name = Symbol::new(symbol).short;
                let mut own = function.runs.iter().filter_map(|run| run.site.levels.last());
                own.any(|Level { copy, .. }| {
                    copy.is_stamped && copy.name == name && !known.contains(copy)
                })
            });
        }
        let mut allowances = Allowances::new(texts);
        let mut borrowed = BTreeSet::new();
        for caller in traced.values() {
            self.add(caller, None, &mut allowances);
            // The compiler merges equal functions, so one formula may run the loop of another.
            for Run { instructions, site, .. } in
                caller.runs.iter().filter(|run| run.site.is_formula)
            {
                for name in
                    caller.facts[instructions.clone()].iter().filter_map(|facts| facts.target)
                {
                    let Some(callee) = traced.get(name) else { continue };
                    let is_foreign =
                        |run: &Run| run.site.is_formula && run.site.copy.name != site.copy.name;
                    if callee.runs.first().is_some_and(is_foreign)
                        && borrowed.insert((name, &site.copy.name))
                    {
                        self.add(callee, Some(site), &mut allowances);
                    }
                }
            }
        }
        Ok(())
    }

    /// Counts `traced` for its own sites, or all of it for `owner`.
    fn add(&mut self, traced: &Traced<'_>, owner: Option<&Site>, allowances: &mut Allowances<'_>) {
        let Traced { function, facts, runs } = traced;
        let labels: BTreeSet<(usize, &str)> =
            function.labels.iter().map(|(label, at)| (*at, *label)).collect();
        let labels: HashMap<usize, &str> = labels.into_iter().collect();
        for run in runs {
            let (site, set) =
                (owner.unwrap_or(&run.site), run.site.instruction_set.unwrap_or_default());
            self.compiled.extend(&site.items);
            self.seen.extend(site.levels.iter().cloned());
            let code = self.lines.entry(site.places[0].clone()).or_default();
            let code = code.entry((site.copy.clone(), set)).or_default();
            let total = self.copies.entry(site.copy.clone()).or_default();
            code.tally.bytes += run.bytes;
            total.bytes += run.bytes;
            for at in run.instructions.clone() {
                let (instruction, facts) = (function.instructions[at], &facts[at]);
                let is_allowed =
                    facts.offence.is_some_and(|offence| allowances.cover(&site.places, offence));
                code.tally.add(instruction, facts, set, is_allowed);
                total.add(instruction, facts, set, is_allowed);
                code.assembly.extend(labels.get(&at).map(|label| format!("{label}:")));
                code.assembly.push(shown(instruction, facts));
            }
        }
    }
}

fn shown(instruction: Instruction<'_>, facts: &Facts<'_>) -> String {
    let operands = match &facts.callee {
        Some(callee) => callee.short.clone(),
        None => instruction.operands.chars().take(80).collect(),
    };
    let note = facts.offence.map(|offence| format!("   # {}", offence.name())).unwrap_or_default();
    format!(
        "{} {:<14} {operands}{note}",
        if facts.is_in_loop { '│' } else { ' ' },
        instruction.mnemonic
    )
}

impl Tally {
    fn add(
        &mut self,
        instruction: Instruction<'_>,
        facts: &Facts<'_>,
        set: &'static str,
        is_allowed: bool,
    ) {
        self.has_loop |= facts.is_in_loop;
        if let Some(bits) = instruction.width().filter(|_| facts.is_in_loop) {
            let widest = self.widths.entry(set).or_default();
            *widest = bits.max(*widest);
        }
        if let Some(offence) = facts.offence {
            let counts = match (facts.is_in_loop, is_allowed) {
                (true, false) => &mut self.in_loops,
                (true, true) => &mut self.allowed,
                (false, _) => &mut self.outside_loops,
            };
            *counts.entry(offence).or_default() += 1;
        }
    }

    pub(super) fn widest(&self) -> Option<u16> {
        self.widths.values().copied().max()
    }

    /// `512/256/128` for three instruction sets, or `scalar`.
    pub(super) fn width(&self) -> String {
        let bits: BTreeSet<u16> = self.widths.values().copied().filter(|&bits| bits > 0).collect();
        match bits.iter().rev().map(u16::to_string).reduce(|wider, bits| format!("{wider}/{bits}"))
        {
            Some(list) => list,
            None => if self.has_loop { "scalar" } else { "no loop" }.to_owned(),
        }
    }

    /// How many of `offence` are in loops, allowed or not.
    pub(super) fn count(&self, offence: Offence) -> String {
        match [&self.in_loops, &self.allowed]
            .map(|counts| counts.get(&offence).copied().unwrap_or(0))
        {
            [0, 0] => "-".to_owned(),
            [count, 0] => count.to_string(),
            [0, allowed] => format!("({allowed})"),
            [count, allowed] => format!("{count} ({allowed})"),
        }
    }
}
