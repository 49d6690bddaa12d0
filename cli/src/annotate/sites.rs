//! From an inline stack to the line and the copy that it belongs to.

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use syn::Item;
use syn::visit::{self, Visit};

use super::debug::Frame;
use super::symbol::Symbol;
use crate::project::{Entry, Kind, Place, Project, Stamped, copy_label};

/// A function or a formula, for one combination of types.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Copy {
    pub(super) name: String,
    /// `F = f32`
    pub(super) types: String,
    /// Whether punchcut made it.
    pub(super) is_stamped: bool,
}

/// A frame of an inline stack that is in a file of the project.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Level {
    pub(super) file: usize,
    pub(super) line: usize,
    pub(super) copy: Copy,
}

/// Whose code an instruction is.
#[derive(Clone)]
pub(super) struct Site {
    /// The package's lines in its inline stack, innermost first. Never empty.
    pub(super) places: Vec<Place>,
    pub(super) levels: Vec<Level>,
    /// The innermost stamped copy, or else the innermost function.
    pub(super) copy: Copy,
    pub(super) instruction_set: Option<&'static str>,
    /// The numbers of the stamped items in its inline stack.
    pub(super) items: Vec<usize>,
    pub(super) is_formula: bool,
}

pub(super) struct Sites<'a> {
    project: &'a Project,
    files: HashMap<&'a str, Option<usize>>,
    symbols: HashMap<&'a str, Rc<Symbol>>,
    /// For each stamped item, the label of each copy and the words in its functions' names.
    copies: Vec<Vec<(String, Vec<String>)>>,
}

impl<'a> Sites<'a> {
    pub(super) fn new(project: &'a Project) -> Self {
        let copies = project.stamped.iter().map(copies_with_code).collect();
        Self { project, files: HashMap::new(), symbols: HashMap::new(), copies }
    }

    pub(super) fn symbol(&mut self, frame: &Frame<'a>) -> Rc<Symbol> {
        Rc::clone(
            self.symbols.entry(frame.symbol).or_insert_with(|| Symbol::new(frame.symbol).into()),
        )
    }

    /// `None` if the code is not the package's. `last` is the site of the instruction before.
    pub(super) fn of(&mut self, frames: &[Frame<'a>], last: Option<Site>) -> Option<Site> {
        let project = self.project;
        let symbols: Vec<Rc<Symbol>> = frames.iter().map(|frame| self.symbol(frame)).collect();
        if is_python_glue(&symbols) {
            return None;
        }
        // Code that the compiler merged from several lines goes with the line before it.
        let merged = frames.iter().zip(&symbols).find(|(frame, _)| frame.line == 0);
        if merged
            .zip(last.as_ref())
            .is_some_and(|((_, symbol), last)| symbol.short == last.copy.name)
        {
            return last;
        }
        let (mut places, mut items, mut levels, mut is_formula) =
            (Vec::new(), Vec::new(), Vec::new(), false);
        for (depth, frame) in frames.iter().enumerate().filter(|(_, frame)| frame.line > 0) {
            let number = *self
                .files
                .entry(frame.file)
                .or_insert_with(|| project.find(Path::new(frame.file)));
            let Some(number) = number else { continue };
            let file = &project.files[number];
            // A line can outlast the inlined call before it, whose name it then carries.
            let own =
                symbols[depth..].iter().find(|symbol| symbol.position(&file.module[0]).is_some());
            let symbol = own.unwrap_or(&symbols[depth]);
            let origin = file.origin(frame.line, None);
            places.push(match &origin {
                Some(origin) => Place { path: origin.path.clone(), line: origin.line },
                None => Place { path: file.path.clone(), line: frame.line },
            });
            let types = origin.map(|origin| origin.copy).unwrap_or_default();
            let mut copy =
                Copy { name: symbol.short.clone(), types, is_stamped: file.template.is_some() };
            let holds = |item: &Stamped| item.file == number && item.lines.contains(&frame.line);
            if let Some(at) = project.stamped.iter().position(holds) {
                items.push(at);
                copy.is_stamped = true;
                if matches!(project.stamped[at].kind, Kind::Fused | Kind::Kernel) {
                    copy.types = self.label(at, symbol);
                } else {
                    is_formula = true;
                    copy.name = project.stamped[at].name().to_owned();
                    copy.types = symbols[depth..]
                        .iter()
                        .find_map(|symbol| symbol.float)
                        .unwrap_or("setup")
                        .to_owned();
                }
            }
            let is_entry =
                |entry: &Entry| entry.file == number && entry.lines.contains(&frame.line);
            copy.is_stamped |= project.entries.iter().any(is_entry);
            levels.push(Level { file: number, line: frame.line, copy });
        }
        let level = levels.iter().find(|level| level.copy.is_stamped).or(levels.first());
        let Some(copy) = level.map(|level| level.copy.clone()) else {
            // The runtime's loop around a formula is the formula's.
            return last.filter(|last| merged.is_some() || last.is_formula);
        };
        let instruction_set = symbols.iter().find_map(|symbol| symbol.instruction_set);
        Some(Site { places, levels, copy, instruction_set, items, is_formula })
    }

    /// The copy of `item` that has the most words in `symbol`, and has them earliest.
    fn label(&self, item: usize, symbol: &Symbol) -> String {
        let scored = self.copies[item].iter().filter_map(|(label, words)| {
            let found: Vec<usize> = words.iter().filter_map(|word| symbol.position(word)).collect();
            (!found.is_empty())
                .then(|| ((words.len() - found.len(), !found.is_sorted(), found), label))
        });
        scored.min().map(|(_, label)| label.clone()).unwrap_or_default()
    }
}

/// Whether the code converts arguments or results for Python, and is no part of a kernel.
fn is_python_glue(symbols: &[Rc<Symbol>]) -> bool {
    let is_in = |symbol: &Symbol, path: &[&str]| {
        symbol.position(path[0]) == Some(0)
            && path.iter().enumerate().all(|(at, word)| symbol.position(word) == Some(at))
    };
    let mut of_the_runtime = symbols.iter().take_while(|symbol| {
        ["core", "alloc", "std", "pyo3", "numpy", "ndarray", "punchcut"]
            .iter()
            .any(|name| is_in(symbol, &[name]))
    });
    of_the_runtime.any(|symbol| is_in(symbol, &["pyo3"]) || is_in(symbol, &["punchcut", "python"]))
}

/// The label of each copy that can have machine code, with the words that name it.
pub(super) fn copies_with_code(stamped: &Stamped) -> Vec<(String, Vec<String>)> {
    fn gather(items: &[Item], copies: &mut Vec<(String, Vec<String>)>) {
        for item in items {
            let mut words = Words(Vec::new());
            match item {
                Item::Mod(syn::ItemMod { content: Some((_, items)), .. }) => gather(items, copies),
                Item::Fn(function) => words.0.push(function.sig.ident.to_string()),
                Item::Impl(block) => {
                    words.visit_type(&block.self_ty);
                    block.trait_.iter().for_each(|implemented| words.visit_path(&implemented.0));
                }
                _ => {}
            }
            if !words.0.is_empty() {
                copies.extend(copy_label(item).map(|label| (label, words.0)));
            }
        }
    }
    let mut copies = Vec::new();
    gather(stamped.copies.as_deref().unwrap_or_default(), &mut copies);
    copies
}

/// The last name of each path.
struct Words(Vec<String>);

impl Visit<'_> for Words {
    fn visit_path(&mut self, path: &syn::Path) {
        self.0.extend(path.segments.last().map(|last| last.ident.to_string()));
        visit::visit_path(self, path);
    }
}
