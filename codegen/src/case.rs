//! Rust's three naming conventions.

/// A naming convention.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Case {
    /// `half_poisson`
    Snake,
    /// `HalfPoisson`
    Camel,
    /// `HALF_POISSON`
    Screaming,
}

impl Case {
    /// The convention that `name` is written in.
    pub fn of(name: &str) -> Self {
        let name = name.trim_start_matches('_');
        if !name.starts_with(char::is_uppercase) {
            Self::Snake
        } else if name.len() > 1 && !name.contains(char::is_lowercase) {
            Self::Screaming
        } else {
            Self::Camel
        }
    }

    /// Rewrites `text` in this convention. Anything but letters and digits separates words.
    pub fn apply(self, text: &str) -> String {
        let words = words(text).into_iter();
        match self {
            Self::Snake => words.collect::<Vec<_>>().join("_"),
            Self::Screaming => Self::Snake.apply(text).to_uppercase(),
            Self::Camel => words.map(|word| capitalized(&word)).collect(),
        }
    }

    /// What stands between two words.
    pub(crate) fn separator(self) -> &'static str {
        if self == Self::Camel { "" } else { "_" }
    }
}

fn capitalized(word: &str) -> String {
    let mut letters = word.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// Whether `c` is an accent or another mark that belongs to the letter before it.
fn is_mark(c: char) -> bool {
    c != '_' && !c.is_alphanumeric() && unicode_ident::is_xid_continue(c)
}

fn words(text: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    for run in text.split(|c: char| !c.is_alphanumeric() && !is_mark(c)) {
        let chars: Vec<char> = run.chars().collect();
        let letters: Vec<&[char]> = chars.chunk_by(|_, &next| is_mark(next)).collect();
        for (at, letter) in letters.iter().enumerate() {
            // The `R` of `SGDRegressor` starts a word too.
            let ends_acronym = letters.get(at + 1).is_some_and(|next| next[0].is_lowercase());
            if at == 0
                || letter[0].is_uppercase() && (!letters[at - 1][0].is_uppercase() || ends_acronym)
            {
                words.push(String::new());
            }
            if let Some(word) = words.last_mut() {
                word.extend(letter.iter().flat_map(|c| c.to_lowercase()));
            }
        }
    }
    words
}

#[cfg(test)]
mod tests {
    use super::Case;

    #[test]
    fn an_accent_stays_with_its_letter() {
        assert_eq!(Case::Snake.apply("Re\u{301}sume\u{301}Loss"), "re\u{301}sume\u{301}_loss");
        assert_eq!(Case::Snake.apply("E\u{301}TE\u{301}"), "e\u{301}te\u{301}");
        assert_eq!(Case::Snake.apply("SGDE\u{301}lan"), "sgd_e\u{301}lan");
        assert_eq!(Case::Camel.apply("x\u{304}s_total"), "X\u{304}sTotal");
    }

    #[test]
    fn converts_between_conventions() {
        assert_eq!(Case::Snake.apply("SGDRegressor"), "sgd_regressor");
        assert_eq!(Case::Camel.apply("Vec < u8 >"), "VecU8");
        assert_eq!(Case::Screaming.apply("halfPoisson f32"), "HALF_POISSON_F32");
        assert_eq!(
            ["total", "Pool", "P", "MAX"].map(Case::of),
            [Case::Snake, Case::Camel, Case::Camel, Case::Screaming]
        );
    }
}
