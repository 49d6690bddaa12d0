//! The HTML page: shaded source lines that open to their assembly.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use super::sites::Copy;
use super::summary;
use super::tally::{Code, Report, Tally};
use crate::cargo::Workspace;
use crate::project::{Place, Texts};

/// The most instructions shown for one line of one copy.
const MAX_INSTRUCTIONS: usize = 600;

#[derive(Serialize)]
struct Listing {
    name: String,
    lines: Vec<Line>,
}

#[derive(Serialize)]
struct Line {
    text: String,
    shade: &'static str,
    remark: String,
    copies: Vec<Block>,
}

#[derive(Serialize)]
struct Block {
    title: String,
    shade: &'static str,
    figures: String,
    assembly: String,
}

/// From the dullest to the one that most needs a look.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Shade {
    Once,
    Scalar,
    Vector,
    Allowed,
    Slow,
}

impl Shade {
    fn of(tally: &Tally) -> Self {
        match tally.widest() {
            _ if !tally.in_loops.is_empty() => Self::Slow,
            _ if !tally.allowed.is_empty() => Self::Allowed,
            Some(1..) => Self::Vector,
            _ if tally.has_loop => Self::Scalar,
            _ => Self::Once,
        }
    }

    fn class(self) -> &'static str {
        ["once", "scalar", "vector", "allowed", "slow"][self as usize]
    }
}

pub(super) fn html(workspace: &Workspace, report: &Report, texts: &mut Texts) -> Result<String> {
    let stamped =
        report.lines.iter().filter(|(_, copies)| copies.keys().any(|(copy, _)| copy.is_stamped));
    let paths: BTreeSet<&Path> = stamped.map(|(place, _)| &*place.path).collect();
    let listings = paths.into_iter().map(|path| {
        let lines = (1..).zip(texts.get(path).lines()).map(|(number, text)| {
            line(
                text,
                report
                    .lines
                    .get(&Place { path: path.to_owned(), line: number })
                    .unwrap_or(&BTreeMap::new()),
            )
        });
        Listing { name: workspace.shown(path), lines: lines.collect() }
    });
    let mut context = tera::Context::new();
    context.insert("files", &listings.collect::<Vec<_>>());
    context.insert("package", workspace.package.name.as_str());
    context.insert("headings", &summary::HEADINGS);
    context.insert("legend", summary::LEGEND);
    context.insert("rows", &summary::rows(report, |_| true));
    Ok(tera::Tera::one_off(include_str!("page.html"), &context, true)?)
}

fn line(text: &str, copies: &BTreeMap<(Copy, &'static str), Code>) -> Line {
    let tallies = || copies.values().map(|code| &code.tally);
    let offences = tallies().flat_map(|tally| tally.in_loops.keys().chain(tally.allowed.keys()));
    let offences: BTreeSet<String> = offences.map(|offence| offence.name().to_owned()).collect();
    let width = tallies()
        .filter_map(Tally::widest)
        .max()
        .filter(|&bits| bits > 0)
        .map(|bits| format!("{bits}-bit"));
    let size = (!copies.is_empty())
        .then(|| format!("{} B", tallies().map(|tally| tally.bytes).sum::<u64>()));
    Line {
        text: text.to_owned(),
        shade: tallies().map(Shade::of).max().map_or("", Shade::class),
        remark: offences.into_iter().chain(width).chain(size).collect::<Vec<_>>().join(" · "),
        copies: copies.iter().map(|((copy, set), code)| block(copy, set, code)).collect(),
    }
}

fn block(copy: &Copy, instruction_set: &str, Code { tally, assembly }: &Code) -> Block {
    let bits = if tally.widest().is_some_and(|bits| bits > 0) { "-bit" } else { "" };
    let mut figures = vec![format!("{}{bits}", tally.width()), format!("{} B", tally.bytes)];
    for (counts, place) in [
        (&tally.in_loops, "in a loop"),
        (&tally.allowed, "allowed"),
        (&tally.outside_loops, "outside loops"),
    ] {
        figures.extend(
            counts.iter().map(|(offence, count)| format!("{count} {} {place}", offence.name())),
        );
    }
    let (shown, rest) = assembly.split_at(assembly.len().min(MAX_INSTRUCTIONS));
    let more =
        if rest.is_empty() { String::new() } else { format!("\n… and {} more", rest.len()) };
    let title =
        [&copy.name, &copy.types, instruction_set].into_iter().filter(|part| !part.is_empty());
    Block {
        title: title.collect::<Vec<_>>().join(" · "),
        shade: Shade::of(tally).class(),
        figures: figures.join(", "),
        assembly: shown.join("\n") + &more,
    }
}
