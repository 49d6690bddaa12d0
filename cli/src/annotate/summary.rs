//! The table of copies, for the terminal and the page.

use std::collections::BTreeSet;

use super::flow::Offence;
use super::sites::copies_with_code;
use super::tally::{Report, Tally};
use crate::project::{Entry, Kind, Project};

pub(super) const HEADINGS: [&str; 7] =
    ["copy", "types", "vector bits", "bounds checks", "indirect calls", "math calls", "bytes"];
pub(super) const LEGEND: &str =
    "Widths and counts are for code in loops; allowed counts are in brackets.";

/// A row for each stamped copy that `is_shown`.
pub(super) fn rows(report: &Report, is_shown: fn(&Tally) -> bool) -> Vec<[String; 7]> {
    let rows = report.copies.iter().filter(|(copy, tally)| copy.is_stamped && is_shown(tally)).map(
        |(copy, tally)| {
            let [bounds, indirect, math] =
                [Offence::BoundsCheck, Offence::IndirectCall, Offence::MathCall]
                    .map(|offence| tally.count(offence));
            [
                copy.name.clone(),
                copy.types.clone(),
                tally.width(),
                bounds,
                indirect,
                math,
                tally.bytes.to_string(),
            ]
        },
    );
    rows.collect()
}

pub(super) fn text(project: &Project, report: &Report) -> String {
    let table: Vec<[String; 7]> = std::iter::once(HEADINGS.map(str::to_owned))
        .chain(rows(report, |tally| tally.has_loop))
        .collect();
    let widths: [usize; 7] = std::array::from_fn(|column| {
        table.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)
    });
    let mut text = String::new();
    for row in &table {
        let cells = row.iter().zip(widths).enumerate().map(|(column, (cell, width))| {
            if column < 2 { format!("{cell:<width$}") } else { format!("{cell:>width$}") }
        });
        text += &(cells.collect::<Vec<_>>().join("  ") + "\n");
    }
    text += &format!("\n{LEGEND}");
    let plain = rows(report, |tally| !tally.has_loop).len();
    if plain > 0 {
        text += &format!("\nCopies without a loop are on the page: {plain}.");
    }
    let unseen = project.stamped.iter().enumerate().filter(|(number, item)| {
        !report.compiled.contains(number)
            && (item.kind != Kind::Fused || !copies_with_code(item).is_empty())
    });
    let has_code = |entry: &&Entry| {
        report
            .seen
            .iter()
            .any(|level| level.file == entry.file && entry.lines.contains(&level.line))
    };
    let (covered, missed): (Vec<&Entry>, Vec<&Entry>) = project.entries.iter().partition(has_code);
    if !project.entries.is_empty() {
        let (covered, all) = (covered.len(), project.entries.len());
        text += &format!("\nCovered: {covered} of {all} kernels and `dispatch!` sites.");
    }
    let missed = missed.into_iter().map(|entry| &*entry.name);
    let unseen: BTreeSet<&str> = unseen.map(|(_, item)| item.name()).chain(missed).collect();
    if !unseen.is_empty() {
        text += &format!(
            "\nNo machine code in this target: {}.\nGeneric and inline code is compiled where it is called; try `--bin` or `--example`.",
            Vec::from_iter(unseen).join(", ")
        );
    }
    text
}
