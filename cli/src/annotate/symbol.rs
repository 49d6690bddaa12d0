//! What a function's name says about it.

const BOUNDS_FAILURES: [&str; 5] = [
    "lane_index_fail",
    "panic_bounds_check",
    "slice_index_fail",
    "slice_error_fail",
    "array_out_of_bounds",
];
/// ndarray's functions that check an index with an `assert!`, and not with a function of their own.
const INDEX_ASSERTIONS: [&str; 3] = ["do_collapse_axis", "do_slice", "to_abs_slice"];
const DIVERGING: [&str; 5] =
    ["handle_error", "handle_alloc_error", "capacity_overflow", "abort", "resume_unwind"];
const MATH: [&str; 31] = [
    "exp", "exp2", "exp10", "expm1", "log", "log2", "log10", "log1p", "pow", "sin", "cos", "tan",
    "sincos", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "cbrt", "hypot", "fmod",
    "fma", "floor", "ceil", "round", "trunc", "rint", "tgamma", "erf",
];
const INSTRUCTION_SETS: [&str; 4] = ["Avx512", "Avx2", "Sse4_2", "Sse2"];

/// A demangled function name.
pub(super) struct Symbol {
    full: String,
    /// `total_f32` or `Pool::new`: no modules, generic arguments or closures.
    pub(super) short: String,
    pub(super) instruction_set: Option<&'static str>,
    pub(super) float: Option<&'static str>,
}

impl Symbol {
    pub(super) fn new(mangled: &str) -> Self {
        let full = format!("{:#}", rustc_demangle::demangle(mangled));
        let first_of = |choices: &[&'static str]| {
            words(&full).find_map(|word| choices.iter().copied().find(|choice| *choice == word))
        };
        let (instruction_set, float) = (first_of(&INSTRUCTION_SETS), first_of(&["f32", "f64"]));
        Self { short: shorten(&full), instruction_set, float, full }
    }

    /// Which word of the full name `word` is.
    pub(super) fn position(&self, word: &str) -> Option<usize> {
        words(&self.full).position(|found| found == word)
    }

    pub(super) fn is_bounds_failure(&self) -> bool {
        BOUNDS_FAILURES.contains(&&*self.short)
    }

    pub(super) fn asserts_an_index(&self) -> bool {
        INDEX_ASSERTIONS.contains(&&*self.short)
    }

    /// Whether a call never returns. The listing does not say, and other code follows such a call.
    pub(super) fn diverges(&self) -> bool {
        let is_standard = words(&self.full)
            .next()
            .is_some_and(|first| ["core", "alloc", "std", "punchcut"].contains(&first));
        let name = self.short.rsplit(':').next().unwrap_or_default();
        let is_failure = name.starts_with("panic")
            || name.contains("_fail")
            || DIVERGING.iter().any(|end| name.ends_with(end));
        self.is_bounds_failure() || name == "_Unwind_Resume" || is_standard && is_failure
    }

    pub(super) fn is_math(&self) -> bool {
        MATH.iter().any(|name| matches!(self.full.strip_prefix(name), Some("" | "f")))
            || self.full.starts_with("__powi")
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

fn shorten(full: &str) -> String {
    let mut depth = 0_usize;
    let mut outside = full.replace("->", "");
    outside.retain(|c| {
        depth += usize::from(c == '<');
        let is_outside = depth == 0;
        depth = depth.saturating_sub(usize::from(c == '>'));
        is_outside
    });
    let name = outside
        .rsplit("::")
        .find(|part| !part.is_empty() && !part.starts_with('{'))
        .unwrap_or(full);
    match full
        .strip_prefix('<')
        .and_then(|rest| rest.split(['<', '>', ' ']).next()?.rsplit("::").next())
    {
        Some(owner) => format!("{owner}::{name}"),
        None => name.to_owned(),
    }
}
