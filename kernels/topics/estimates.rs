//! What the counts say about topics, and about new documents.

use std::cmp::Reverse;

use ndarray::{Array2, ArrayViewMut1, Axis};
use punchcut::prelude::*;
use punchcut::simd::fearless_simd::{SimdBase, SimdFloat, f64x8};
use punchcut::simd::{Simd, dispatch};

use super::{Corpus, GibbsLda};
use crate::Error;
use crate::model::{Monitor, check_room, ensure};

/// A new document's shares are settled once a step moves less than this much of their sum, 1.
const SETTLED: f64 = 1e-5;
const MOST_STEPS: usize = 200;
/// How many of a document's distinct words are weighed at once.
const LANES: usize = 8;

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
        self.fold_in(documents, false).map(|(shares, _)| shares)
    }

    /// `exp(−mean ln p(token))` over `documents`, under the shares of [`GibbsLda::transform`].
    ///
    /// # Errors
    /// If the vocabulary is not that of the fit, or there are no tokens.
    pub fn perplexity(&self, documents: &Corpus) -> Result<f64, Error> {
        let tokens = documents.tokens().len();
        ensure(tokens > 0, "documents", "without tokens", "at least one")?;
        self.fold_in(documents, true).map(|(_, likelihood)| (-likelihood / tokens as f64).exp())
    }

    /// The documents' shares, and if `is_scored` the log-likelihood of their tokens.
    fn fold_in(&self, corpus: &Corpus, is_scored: bool) -> Result<(Array2<f64>, f64), Error> {
        corpus.check()?;
        ensure(
            corpus.n_words() == self.corpus().n_words(),
            "documents",
            format_args!("over {} words", corpus.n_words()),
            format_args!("{}, as in the fit", self.corpus().n_words()),
        )?;
        let documents: Vec<&[u32]> = corpus.documents().collect();
        let (topics, monitor) = (self.n_components(), Monitor::watching());
        check_room::<f64>("the documents' shares", &[documents.len(), topics])?;
        let mut shares = Array2::zeros((documents.len(), self.n_components()));
        let likelihood = prange((shares.outer_iter_mut(), documents))
            .cost(
                4.0 * (self.n_components() * corpus.tokens().len() / corpus.lengths().len().max(1))
                    as f64
                    + 1000.0,
            )
            .fold(
                || Ok(0.0),
                |total: Result<f64, Error>, (shares, document)| {
                    Ok(total? + self.settle(document, shares, is_scored, &monitor)?)
                },
                |a, b| Ok(a? + b?),
            )?;
        Ok((shares, likelihood))
    }

    /// Iterates shares ∝ α + the tokens that each topic is expected to have under those shares.
    fn settle(
        &self,
        document: &[u32],
        mut out: ArrayViewMut1<'_, f64>,
        is_scored: bool,
        monitor: &Monitor,
    ) -> Result<f64, Error> {
        monitor.poll()?;
        let settings = &self.state.settings;
        let mut sorted = document.to_vec();
        sorted.sort_unstable();
        let repeats = sorted.chunk_by(u32::eq).map(|same| (same[0], same.len() as f64));
        let (mut words, mut repeats): (Vec<u32>, Vec<f64>) = repeats.unzip();
        words.resize(words.len().next_multiple_of(LANES), 0);
        repeats.resize(words.len(), 0.0);
        let all_words = self.corpus().n_words() as f64 * settings.beta;
        let units: Vec<f64> = self
            .topic_counts()
            .iter()
            .map(|&total| (f64::from(total) + all_words).recip())
            .collect();
        check_room::<[f64; 2]>(
            "the chances of a document's words",
            &[words.len(), settings.topics],
        )?;
        // For each group of words and each topic, the words' chances.
        let mut chances = vec![[0.0; LANES]; words.len() / LANES * settings.topics];
        for (word, counts) in self.chain.word_rows(&words, settings).outer_iter().enumerate() {
            let group = chances[word / LANES * settings.topics..].iter_mut();
            for ((chances, count), unit) in group.zip(counts).zip(&units) {
                chances[word % LANES] = (count + settings.beta) * unit;
            }
        }
        let groups = || chances.chunks_exact(settings.topics).zip(repeats.as_chunks::<LANES>().0);
        let mass = document.len() as f64 + settings.topics as f64 * settings.alpha;
        let mut shares = vec![1.0 / settings.topics as f64; settings.topics];
        let likelihood = dispatch!(simd => {
            let mut gains = vec![f64x8::splat(simd, 0.0); settings.topics];
            for step in 0..MOST_STEPS {
monitor.poll_at(step, (words.len() * settings.topics) as f64)?;
                for (chances, &repeats) in groups() {
                    let ratios = f64x8::load_array(simd, repeats) / mixed(simd, chances, &shares);
                    for (gain, &chances) in gains.iter_mut().zip(chances) {
                        *gain = ratios.mul_add(f64x8::load_array(simd, chances), *gain);
                    }
                }
                let mut moved = 0.0;
                for (share, gain) in shares.iter_mut().zip(&mut gains) {
                    let gain = std::mem::replace(gain, f64x8::splat(simd, 0.0)).reduce_sum();
                    let next = (*share * gain + settings.alpha) / mass;
                    moved += (next - std::mem::replace(share, next)).abs();
                }
                if moved < SETTLED {
                    break;
                }
            }
            let mut likelihood = 0.0;
            for (chances, repeats) in groups().take_while(|_| is_scored) {
                for (chance, repeats) in mixed(simd, chances, &shares).as_slice().iter().zip(repeats) {
                    likelihood += repeats * chance.ln();
                }
            }
            Ok::<f64, Error>(likelihood) })?;
        out.assign(&ndarray::aview1(&shares));
        Ok(likelihood)
    }
}

/// The chance of each word of a group, under these shares of the topics.
#[inline(always)]
fn mixed<S: Simd>(simd: S, chances: &[[f64; LANES]], shares: &[f64]) -> f64x8<S> {
    let mut sums = [f64x8::splat(simd, 0.0); 2];
    for (&chances, &share) in chances.iter().zip(shares) {
        sums = [sums[1], f64x8::load_array(simd, chances).mul_add(share, sums[0])];
    }
    sums[0] + sums[1]
}

/// The posterior mean of each row's distribution.
fn smoothed(counts: &Array2<u32>, prior: f64) -> Array2<f64> {
    let weights = counts.mapv(|count| f64::from(count) + prior);
    let sums = weights.sum_axis(Axis(1)).insert_axis(Axis(1));
    weights / sums
}
