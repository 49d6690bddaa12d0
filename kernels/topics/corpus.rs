//! Documents as sequences of word ids.

use punchcut::simd::Float;
use serde::{Deserialize, Serialize};
use sprs::{CsMatViewI, SpIndex};

use crate::Error;
use crate::model::{Matrix, check_room, ensure};

/// The most tokens, documents or words. Every count then fits an `i32`.
const MOST: usize = i32::MAX as usize;

/// Documents as sequences of word ids: at most 2³¹ − 1 tokens in all.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Corpus {
    words: Vec<u32>,
    lengths: Vec<u32>,
    n_words: usize,
}

impl Corpus {
    /// From a list of word ids for each document, and the size of the vocabulary.
    ///
    /// # Errors
    /// If an id is not below `n_words`, or the corpus is too large.
    pub fn from_tokens(
        documents: impl IntoIterator<Item: AsRef<[u32]>>,
        n_words: usize,
    ) -> Result<Self, Error> {
        let mut corpus = Self { words: Vec::new(), lengths: Vec::new(), n_words };
        for document in documents {
            let document = document.as_ref();
            check_size("tokens", (corpus.words.len() + document.len()) as f64)?;
            corpus.words.extend(document);
            corpus.lengths.push(document.len() as u32);
        }
        corpus.check().map(|()| corpus)
    }

    /// From counts, with a row for each document. A document's tokens are in order of word id.
    ///
    /// # Errors
    /// If a count is negative or not a whole number, or the corpus is too large.
    pub fn from_counts<'a, F: Float>(x: impl Into<Matrix<'a, F>>) -> Result<Self, Error> {
        let x = x.into();
        check_size("documents", x.rows() as f64)?;
        check_size("words", x.columns() as f64)?;
        let (mut lengths, mut total) = (vec![0_u32; x.rows()], 0.0);
        for_each_count(&x, &mut |document, word, count| {
            if !(count >= 0.0 && count.fract() == 0.0) {
                let name = format_args!("x[{document}, {word}]");
                let count = if count.is_nan() { "NaN".to_owned() } else { count.to_string() };
                return Err(Error::argument(name, count, "a count: a whole number, at least 0"));
            }
            total += count;
            check_size("tokens", total).map(|()| lengths[document] += count as u32)
        })?;
        check_room::<u32>("the tokens", &[total as usize])?;
        let mut next: Vec<usize> = starts(&lengths).collect();
        let mut words = vec![0; total as usize];
        for_each_count(&x, &mut |document, word, count| {
            words[next[document]..][..count as usize].fill(word as u32);
            next[document] += count as usize;
            Ok(())
        })?;
        Ok(Self { words, lengths, n_words: x.columns() })
    }

    /// The word of every token, one document after another.
    pub fn tokens(&self) -> &[u32] {
        &self.words
    }

    /// The number of tokens in each document.
    pub fn lengths(&self) -> &[u32] {
        &self.lengths
    }

    /// The size of the vocabulary.
    pub fn n_words(&self) -> usize {
        self.n_words
    }

    /// The tokens of each document.
    pub fn documents(&self) -> impl Iterator<Item = &[u32]> {
        let spans = starts(&self.lengths).zip(&self.lengths);
        spans.map(|(start, &length)| &self.words[start..][..length as usize])
    }

    /// How often each word occurs.
    pub(super) fn frequencies(&self) -> Vec<u32> {
        let mut frequencies = vec![0; self.n_words];
        self.words.iter().for_each(|&word| frequencies[word as usize] += 1);
        frequencies
    }

    /// Checks what the constructors promise, since deserialising passes them by.
    pub(super) fn check(&self) -> Result<(), Error> {
        check_size("tokens", self.words.len() as f64)?;
        check_size("documents", self.lengths.len() as f64)?;
        check_size("words", self.n_words as f64)?;
        let total: u64 = self.lengths.iter().map(|&length| u64::from(length)).sum();
        ensure(total == self.words.len() as u64, "lengths.sum()", total, self.words.len())?;
        for (index, document) in self.documents().enumerate() {
            if let Some(at) = document.iter().position(|&word| word as usize >= self.n_words) {
                let expected = format_args!("a word id below {}", self.n_words);
                return Err(Error::argument(
                    format_args!("documents[{index}][{at}]"),
                    document[at],
                    expected,
                ));
            }
        }
        Ok(())
    }
}

fn check_size(unit: &str, size: f64) -> Result<(), Error> {
    let received = format_args!("of {size} {unit} or more");
    ensure(size <= MOST as f64, "corpus", received, format_args!("at most {MOST}"))
}

fn starts(lengths: &[u32]) -> impl Iterator<Item = usize> {
    lengths.iter().scan(0, |next, &length| Some(std::mem::replace(next, *next + length as usize)))
}

type Visit<'a> = dyn FnMut(usize, usize, f64) -> Result<(), Error> + 'a;

/// Visits the document, word and value of each count but 0; within a document, in order of word.
fn for_each_count<F: Float>(x: &Matrix<'_, F>, visit: &mut Visit<'_>) -> Result<(), Error> {
    fn sparse<F: Float, I: SpIndex>(
        x: &CsMatViewI<'_, F, I>,
        visit: &mut Visit<'_>,
    ) -> Result<(), Error> {
        x.iter().try_for_each(|(&count, (row, column))| {
            visit(row.index(), column.index(), count.into())
        })
    }
    match x {
        Matrix::Dense(x) => x
            .indexed_iter()
            .filter(|&(_, &count)| count != F::default())
            .try_for_each(|((row, column), &count)| visit(row, column, count.into())),
        Matrix::Sparse32(x) => sparse(x, visit),
        Matrix::Sparse64(x) => sparse(x, visit),
    }
}
