//! Reads the compiler's assembly listing.

use std::collections::HashMap;

use super::x86::Instruction;

/// One function of machine code.
#[derive(Default)]
pub(super) struct Function<'a> {
    pub(super) symbol: &'a str,
    pub(super) instructions: Vec<Instruction<'a>>,
    /// For each `.loc` directive, the instruction that follows it.
    pub(super) locations: Vec<usize>,
    /// The instruction that follows each label.
    pub(super) labels: HashMap<&'a str, usize>,
    /// The labels in its jump tables.
    pub(super) table_targets: Vec<&'a str>,
}

pub(super) fn functions(assembly: &str) -> Vec<Function<'_>> {
    let (mut functions, mut is_open) = (Vec::<Function<'_>>::new(), false);
    for line in assembly.lines().map(str::trim) {
        let (word, rest) = line.split_once(['\t', ' ']).unwrap_or((line, ""));
        if let (".type", Some(symbol)) = (word, rest.strip_suffix(",@function")) {
            functions.push(Function { symbol: symbol.trim_matches('"'), ..Function::default() });
            is_open = true;
        }
        let Some(function) = functions.last_mut() else { continue };
        let next = function.instructions.len();
        match word {
            // A function's jump tables follow it.
            ".long" | ".quad" if rest.starts_with(".LBB") => {
                function.table_targets.extend(rest.split('-').next())
            }
            _ if !is_open => {}
            _ if word.starts_with(".Lfunc_end") => is_open = false,
            ".loc" => function.locations.push(next),
            _ if word.starts_with(".LBB") => {
                function.labels.insert(word.trim_end_matches(':'), next);
            }
            _ if line.is_empty() || line.starts_with(['.', '#']) || line.ends_with(':') => {}
            _ => function.instructions.push(Instruction { mnemonic: word, operands: rest.trim() }),
        }
    }
    functions
}
