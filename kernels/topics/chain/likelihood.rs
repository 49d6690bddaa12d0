//! `ln p(words, assignments)`, with the topics and the documents' shares integrated out.
//!
//! With `r(a, n) = ln Γ(a + n) − ln Γ(a)`, it is the sum of `r(β, count)` over the word table and
//! `r(α, count)` over the document table, less `r(Wβ, total)` and `r(Kα, length)`.

use std::ops::BitOr;

use libm::lgamma;
use punchcut::prelude::*;

use super::tables::Tables;
use crate::topics::model::State;

/// The counts that one thread sums at a time.
const PIECE: usize = 1 << 13;

#[derive(Clone, Debug)]
pub(super) struct Terms {
    /// `r(β, count)` and `r(α, count)` for every count that can occur.
    word: Vec<f64>,
    document: Vec<f64>,
    /// The part that no assignment changes.
    lengths: f64,
}

fn rising(prior: f64) -> impl Fn(u32) -> f64 {
    let start = lgamma(prior);
    move |count| lgamma(prior + f64::from(count)) - start
}

impl Terms {
    pub(super) fn new(
        State { settings, corpus, .. }: &State,
        commonest: u32,
        longest: u32,
    ) -> Self {
        let all_topics = settings.topics as f64 * settings.alpha;
        Self {
            word: (0..=commonest).map(rising(settings.beta)).collect(),
            document: (0..=longest).map(rising(settings.alpha)).collect(),
            lengths: corpus.lengths().iter().copied().map(rising(all_topics)).sum(),
        }
    }

    pub(super) fn sum<C>(&self, tables: &Tables<C>, totals: &[u32], state: &State) -> f64
    where
        C: Copy + Default + Sync + BitOr<Output = C> + Into<u32>,
    {
        let table = |counts: &[C], terms: &[f64]| -> f64 {
            prange(counts.par_chunks(PIECE))
                .cost(PIECE as f64 / 4.0)
                .sum(|piece| sum_terms(piece, terms))
        };
        let all_words = state.corpus.n_words() as f64 * state.settings.beta;
        let topics: f64 = totals.iter().copied().map(rising(all_words)).sum();
        table(&tables.words, &self.word) + table(&tables.documents, &self.document)
            - topics
            - self.lengths
    }
}

/// Most counts are 0 and add nothing, so the groups with any other are listed first, with no branch.
fn sum_terms<C: Copy + Default + BitOr<Output = C> + Into<u32>>(
    counts: &[C],
    terms: &[f64],
) -> f64 {
    const GROUP: usize = 8;
    let groups = counts.as_chunks::<GROUP>().0;
    let (mut used, mut found) = ([0_u16; PIECE / GROUP], 0);
    for (index, group) in groups.iter().enumerate() {
        used[found] = index as u16;
        found +=
            usize::from(group.iter().fold(C::default(), |any, &count| any | count).into() != 0);
    }
    let mut sums = [0.0; GROUP];
    for &index in &used[..found] {
        for (sum, &count) in sums.iter_mut().zip(&groups[usize::from(index)]) {
            *sum += terms[count.into() as usize];
        }
    }
    sums.iter().sum()
}
