//! What an x86-64 instruction does, from its AT&T text.

/// One line of assembly.
#[derive(Clone, Copy)]
pub(super) struct Instruction<'a> {
    pub(super) mnemonic: &'a str,
    pub(super) operands: &'a str,
}

/// Where a call or a jump goes, or where a move reads.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operand<'a> {
    Label(&'a str),
    Symbol(&'a str),
    Register(&'a str),
    Memory,
}

/// Instructions on vector registers that move or mask bits, which scalar code uses too.
const NOT_ARITHMETIC: [&str; 14] = [
    "mov",
    "xor",
    "and",
    "or",
    "shuf",
    "unpck",
    "blend",
    "broadcast",
    "insert",
    "extr",
    "insr",
    "perm",
    "ternlog",
    "zero",
];

impl<'a> Instruction<'a> {
    pub(super) fn is_call(self) -> bool {
        self.mnemonic.starts_with("call")
    }

    pub(super) fn is_jump(self) -> bool {
        self.mnemonic.starts_with('j')
    }

    /// Whether the next instruction may follow this one.
    pub(super) fn falls_through(self) -> bool {
        !["jmp", "ret", "ud2"].iter().any(|start| self.mnemonic.starts_with(start))
    }

    /// The target of a call or a jump.
    pub(super) fn target(self) -> Operand<'a> {
        match self.operands.strip_prefix('*') {
            Some(pointer) => operand(pointer),
            None if self.operands.starts_with(".L") => Operand::Label(self.operands),
            None => Operand::Symbol(self.operands.trim_end_matches("@PLT").trim_matches('"')),
        }
    }

    /// What this instruction puts in the 64-bit `register`, if it writes to it.
    pub(super) fn writes(self, register: &str) -> Option<Operand<'a>> {
        let (source, destination) = self.operands.rsplit_once(", ").unwrap_or(("", self.operands));
        let only_reads =
            ["cmp", "test", "push", "bt"].iter().any(|start| self.mnemonic.starts_with(start));
        let is_kept_by_calls = ["%rbx", "%rbp", "%r12", "%r13", "%r14", "%r15"].contains(&register);
        if self.is_call() {
            return (!is_kept_by_calls).then_some(Operand::Memory);
        }
        if only_reads || !destination.starts_with('%') || family(destination) != family(register) {
            return None;
        }
        Some(match (self.mnemonic, source.strip_suffix("(%rip)")) {
            ("movq", _) => operand(source),
            ("leaq", Some(symbol)) => Operand::Symbol(symbol),
            _ => Operand::Memory,
        })
    }

    /// The bits of vector arithmetic; 0 for scalar float arithmetic.
    pub(super) fn width(self) -> Option<u16> {
        let registers = [("%zmm", 512), ("%ymm", 256), ("%xmm", 128)];
        let (_, bits) = registers.into_iter().find(|(name, _)| self.operands.contains(name))?;
        let name = self.mnemonic.trim_start_matches('v');
        if NOT_ARITHMETIC.iter().any(|part| name.contains(part)) {
            return None;
        }
        let is_scalar = !name.starts_with('p')
            && (name.ends_with("ss")
                || name.ends_with("sd")
                || ["2s", "2us"].iter().any(|part| name.contains(part)));
        Some(if is_scalar { 0 } else { bits })
    }
}

fn operand(text: &str) -> Operand<'_> {
    match text.strip_suffix("@GOTPCREL(%rip)") {
        Some(symbol) => Operand::Symbol(symbol.trim_matches('"')),
        None if text.starts_with('%') && !text.contains(':') => Operand::Register(text),
        None => Operand::Memory,
    }
}

/// What all sizes of a register share: `b` for `%rbx`, `%ebx` and `%bl`.
fn family(register: &str) -> &str {
    let name = register.trim_start_matches(['%', 'r', 'e']);
    if name.starts_with(|c: char| c.is_ascii_digit()) {
        name.trim_end_matches(['d', 'w', 'b'])
    } else {
        name.trim_end_matches(['x', 'l', 'h'])
    }
}

#[cfg(test)]
mod tests {
    use super::Instruction;

    #[test]
    fn tells_vector_from_scalar_arithmetic() {
        for (mnemonic, operands, width) in [
            ("vfmadd213pd", "%zmm1, %zmm2, %zmm3", Some(512)),
            ("vpmaxsd", "%ymm1, %ymm2, %ymm3", Some(256)),
            ("addps", "%xmm1, %xmm2", Some(128)),
            ("addsd", "%xmm1, %xmm2", Some(0)),
            ("cvttsd2si", "%xmm1, %rax", Some(0)),
            ("xorps", "%xmm0, %xmm0", None),
            ("addq", "$1, %rax", None),
        ] {
            assert_eq!(Instruction { mnemonic, operands }.width(), width, "{mnemonic}");
        }
    }
}
