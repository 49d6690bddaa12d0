//! What the counts say about topics, and about new documents.

use std::cmp::Reverse;

use ndarray::{Array1, Array2, ArrayViewMut1, Axis};
use punchcut::prelude::*;

use super::{Corpus, GibbsLda};
use crate::Error;
use crate::model::ensure;

/// A new document's shares are settled once a step moves less than this much of their sum, 1.
const SETTLED: f64 = 1e-5;
const MOST_STEPS: usize = 200;

impl GibbsLda {
    /// The probability of each word (a column) in each topic (a row).
    pub fn components(&self) -> Array2<f64> {
        smoothed(&self.topic_word_counts(), self.state.settings.beta)
    }

    /// The share of each topic (a column) in each document of the fit (a row).
    pub fn doc_topic(&self) -> Array2<f64> {
        smoothed(&self.doc_topic_counts(), self.state.settings.alpha)
    }

    /// For each topic its `count` likeliest words, the likeliest first; of equals, the lowest id.
    pub fn top_words(&self, count: usize) -> Vec<Vec<u32>> {
        prange(self.topic_word_counts().outer_iter()).map(|counts| {
            let mut words: Vec<_> = counts.iter().map(Reverse).zip(0_u32..).collect();
            if count < words.len() {
                words.select_nth_unstable(count);
                words.truncate(count);
            }
            words.sort_unstable();
            words.iter().map(|&(_, word)| word).collect()
        })
    }

    /// The share of each topic in each of `documents`, with the topics held fixed. Nothing is drawn,
    /// so a document's shares depend on its words alone.
    ///
    /// # Errors
    /// If the vocabulary is not that of the fit.
    pub fn transform(&self, documents: &Corpus) -> Result<Array2<f64>, Error> {
        self.fold_in(documents).map(|(shares, _)| shares)
    }

    /// `exp(−mean ln p(token))` over `documents`, under the shares of [`GibbsLda::transform`].
    ///
    /// # Errors
    /// If the vocabulary is not that of the fit, or there are no tokens.
    pub fn perplexity(&self, documents: &Corpus) -> Result<f64, Error> {
        let tokens = documents.tokens().len();
        ensure(tokens > 0, "documents", "without tokens", "at least one")?;
        self.fold_in(documents).map(|(_, likelihood)| (-likelihood / tokens as f64).exp())
    }

    /// The documents' shares, and the log-likelihood of their tokens.
    fn fold_in(&self, corpus: &Corpus) -> Result<(Array2<f64>, f64), Error> {
        corpus.check()?;
        ensure(
            corpus.n_words() == self.corpus().n_words(),
            "documents",
            format_args!("over {} words", corpus.n_words()),
            format_args!("{}, as in the fit", self.corpus().n_words()),
        )?;
        let documents: Vec<&[u32]> = corpus.documents().collect();
        let mut shares = Array2::zeros((documents.len(), self.n_components()));
        let likelihood = prange((shares.outer_iter_mut(), documents))
            .sum(|(shares, document)| self.settle(document, shares));
        Ok((shares, likelihood))
    }

    /// Iterates shares ∝ α + the tokens that each topic is expected to have under those shares.
    fn settle(&self, document: &[u32], mut shares: ArrayViewMut1<'_, f64>) -> f64 {
        let settings = &self.state.settings;
        let mut sorted = document.to_vec();
        sorted.sort_unstable();
        let repeats = sorted.chunk_by(u32::eq).map(|same| (same[0], same.len() as f64));
        let (words, repeats): (Vec<u32>, Vec<f64>) = repeats.unzip();
        let all_words = self.corpus().n_words() as f64 * settings.beta;
        let totals: Array1<f64> =
            self.topic_counts().iter().map(|&total| f64::from(total) + all_words).collect();
        let chances = (self.chain.word_rows(&words, settings) + settings.beta) / totals;
        let mass = document.len() as f64 + settings.topics as f64 * settings.alpha;
        shares.fill(1.0 / settings.topics as f64);
        for _ in 0..MOST_STEPS {
            let mut gains = Array1::zeros(settings.topics);
            for (word, repeats) in chances.outer_iter().zip(&repeats) {
                gains.scaled_add(repeats / word.dot(&shares), &word);
            }
            let mut moved = 0.0;
            shares.zip_mut_with(&gains, |share, gain| {
                let next = (*share * gain + settings.alpha) / mass;
                moved += (next - std::mem::replace(share, next)).abs();
            });
            if moved < SETTLED {
                break;
            }
        }
        chances
            .outer_iter()
            .zip(&repeats)
            .map(|(word, repeats)| repeats * word.dot(&shares).ln())
            .sum()
    }
}

/// The posterior mean of each row's distribution.
fn smoothed(counts: &Array2<u32>, prior: f64) -> Array2<f64> {
    let weights = counts.mapv(|count| f64::from(count) + prior);
    let sums = weights.sum_axis(Axis(1)).insert_axis(Axis(1));
    weights / sums
}
