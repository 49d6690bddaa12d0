//! The debug information of an object file: which calls were inlined into each instruction.

use std::collections::HashMap;

use addr2line::gimli::{self, DwarfSections, EndianSlice, LittleEndian};
use anyhow::{Context as _, Result};
use object::{Architecture, Object, ObjectSection, ObjectSymbol, RelocationTarget, SymbolKind};

/// The debug sections of an object, linked, and where its functions lie.
pub(super) struct Linked<'a> {
    sections: DwarfSections<Vec<u8>>,
    functions: HashMap<&'a str, (u64, u64)>,
}

/// One level of an inline stack.
pub(super) struct Frame<'a> {
    pub(super) symbol: &'a str,
    pub(super) file: &'a str,
    /// 0 if the compiler merged several lines.
    pub(super) line: usize,
}

pub(super) struct DebugInfo<'a> {
    linked: &'a Linked<'a>,
    context: addr2line::Context<EndianSlice<'a, LittleEndian>>,
    /// The address of each row of the line table, in order.
    rows: Vec<u64>,
}

impl<'a> Linked<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Result<Self> {
        let file = object::File::parse(bytes)
            .ok()
            .filter(|file| file.architecture() == Architecture::X86_64);
        let file = file
            .context("annotate reads x86-64 ELF code; add `--target x86_64-unknown-linux-gnu`")?;
        // Each function has a section that starts at 0, so each gets a range of its own here.
        let address = |symbol: &object::Symbol<'_, '_>| {
            let section =
                symbol.section_index().and_then(|index| file.section_by_index(index).ok());
            let code = section.filter(|section| section.kind() == object::SectionKind::Text);
            symbol.address() + code.map_or(0, |section| (section.index().0 as u64) << 32)
        };
        let sections = DwarfSections::load(|id| -> Result<Vec<u8>> {
            let Some(section) = file.section_by_name(id.name()) else { return Ok(Vec::new()) };
            let mut data = section.data()?.to_vec();
            for (offset, relocation) in section.relocations() {
                let RelocationTarget::Symbol(index) = relocation.target() else { continue };
                let value =
                    address(&file.symbol_by_index(index)?).wrapping_add_signed(relocation.addend());
                let field = data
                    .iter_mut()
                    .skip(usize::try_from(offset)?)
                    .take(usize::from(relocation.size() / 8));
                field.zip(value.to_le_bytes()).for_each(|(old, new)| *old = new);
            }
            Ok(data)
        })?;
        let code = file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text);
        let functions = code
            .filter_map(|symbol| Some((symbol.name().ok()?, (address(&symbol), symbol.size()))));
        Ok(Self { sections, functions: functions.collect() })
    }
}

impl<'a> DebugInfo<'a> {
    pub(super) fn new(linked: &'a Linked<'a>) -> Result<Self> {
        let dwarf = linked.sections.borrow(|data| EndianSlice::new(data, LittleEndian));
        let (mut rows, mut units) = (Vec::new(), dwarf.units());
        while let Some(header) = units.next()? {
            let Some(mut table) =
                dwarf.unit(header)?.line_program.map(gimli::IncompleteLineProgram::rows)
            else {
                continue;
            };
            while let Some((_, row)) = table.next_row()? {
                rows.extend((!row.end_sequence()).then(|| row.address()));
            }
        }
        rows.sort_unstable();
        Ok(Self { linked, context: addr2line::Context::from_dwarf(dwarf)?, rows })
    }

    /// The address of each row of `function`, and then its end. Each `.loc` directive makes one row.
    pub(super) fn addresses(&self, function: &str) -> Vec<u64> {
        let Some(&(start, size)) = self.linked.functions.get(function) else { return Vec::new() };
        let [first, last] =
            [start, start + size + 1].map(|at| self.rows.partition_point(|&row| row < at));
        [&self.rows[first..last], &[start + size]].concat()
    }

    /// The inline stack at `address`, innermost first.
    pub(super) fn frames(&self, address: u64) -> Result<Vec<Frame<'_>>> {
        let (mut stack, mut frames) =
            (Vec::new(), self.context.find_frames(address).skip_all_loads()?);
        while let Some(frame) = frames.next()? {
            let symbol = frame.function.map(|function| function.name.to_string()).transpose()?;
            let (file, line) =
                frame.location.map_or((None, None), |place| (place.file, place.line));
            stack.push(Frame {
                symbol: symbol.unwrap_or_default(),
                file: file.unwrap_or_default(),
                line: line.unwrap_or(0) as usize,
            });
        }
        Ok(stack)
    }
}
