//! Makes every read of an undefined name an error. Tera lets one pass in `if`, `==`, `~`, `set`
//! and arguments, so each read is piped through a filter that refuses it.

use tera::{Kwargs, State, Tera, Value};

use crate::prepare::Edit;
use crate::scan::{Kind, Piece, Word};

const OPERATORS: [&str; 8] = ["and", "or", "not", "is", "in", "if", "else", "for"];
const CONSTANTS: [&str; 8] = ["true", "True", "false", "False", "none", "None", "null", "loop"];

pub(crate) fn register(tera: &mut Tera) {
    tera.register_filter("__defined", |value: Value, arguments: Kwargs, _: &State<'_>| {
        if !value.is_undefined() {
            return Ok(value);
        }
        let name = arguments.must_get::<&str>("name")?;
        Err(tera::Error::message(format!(
            "`{name}` is not defined; if it is optional, use `is defined` or `| default(value=..)`"
        )))
    });
}

/// The edits that guard the reads in `tag`, which is a piece of `text`.
pub(crate) fn guard(text: &str, tag: &Piece<'_>) -> Vec<Edit> {
    let first = match tag.keyword() {
        // Tera refuses a bare name by itself, and lists the names that it knows.
        _ if tag.kind == Kind::Expression && chain_end(&tag.words, 0) == tag.words.len() => {
            return Vec::new();
        }
        _ if tag.kind == Kind::Expression => 0,
        "for" | "<" => 0,
        "if" | "elif" => 1,
        "set" | "set_global" | "filter" => 2,
        _ => return Vec::new(),
    };
    let words = tag.words.get(first..).unwrap_or_default();
    let word = |at: usize| words.get(at).map_or("", |word| word.text);
    let mut edits = Vec::new();
    let (mut is_binding, mut depth) = (false, 0);
    // The depths at which a component call is open: names there are its attributes.
    let mut calls = Vec::new();
    for (at, &current) in words.iter().enumerate() {
        let before = word(at.wrapping_sub(1));
        match current.text {
            "for" | "in" => is_binding = current.text == "for",
            "{" => depth += 1,
            "}" => depth -= 1,
            "<" if !ends_operand(before) => calls.push(depth),
            ">" if calls.last() == Some(&depth) => drop(calls.pop()),
            _ => {}
        }
        let is_test = before == "is" || before == "not" && word(at.wrapping_sub(2)) == "is";
        if !current.is_name()
            || is_binding
            || is_test
            || OPERATORS.contains(&current.text)
            || CONSTANTS.contains(&current.text)
            || matches!(before, "." | "?." | "|")
            || matches!(word(at + 1), "(" | "=")
        {
            continue;
        }
        let end = chain_end(words, at);
        let span = current.start..words[end - 1].end();
        let name = text[span.clone()].replace('\\', "\\\\").replace('"', "\\\"");
        let check = format!(" | __defined(name=\"{name}\"))");
        if calls.last() == Some(&depth) {
            if before != "<" {
                edits.push(Edit::after(span, format!("={{({name}{check}}} ")));
            }
        } else if !is_optional(&words[at..end], [end, end + 1, end + 2].map(word)) {
            edits.push(Edit::before(span.clone(), "("));
            edits.push(Edit::after(span, check));
        }
    }
    edits
}

fn ends_operand(word: &str) -> bool {
    word.ends_with(|c: char| c.is_alphanumeric() || "_)]}\"'`".contains(c))
        && !OPERATORS.contains(&word)
}

/// Whether the template says that `chain` may be missing.
fn is_optional(chain: &[Word<'_>], following: [&str; 3]) -> bool {
    chain.iter().any(|word| word.text.starts_with('?'))
        || matches!(
            following,
            ["|", "default", _]
                | ["is", "defined" | "undefined", _]
                | ["is", "not", "defined" | "undefined"]
        )
}

/// Where the name at `start` ends, with its fields and subscripts.
fn chain_end(words: &[Word<'_>], start: usize) -> usize {
    let mut depth = 0;
    let rest = (start + 1..words.len()).find(|&at| {
        let (before, word) = (words[at - 1].text, words[at].text);
        match word {
            "[" | "?[" => depth += 1,
            "]" if depth > 0 => depth -= 1,
            "." | "?." => {}
            _ => return depth == 0 && !matches!(before, "." | "?."),
        }
        false
    });
    rest.unwrap_or(words.len())
}
