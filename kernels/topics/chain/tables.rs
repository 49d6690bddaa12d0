//! The two count tables, and how a sweep shares them out.

use std::ops::AddAssign;

use ndarray::{Array2, ArrayView2, Axis, Slice};
use punchcut::prelude::*;
use rand::SeedableRng;

use super::grid::{Cell, Grid, Run};
use super::kernel::{Block, Priors};
use crate::model::{Error, Monitor, Rng};
use crate::topics::model::State;
use crate::topics::params::Settings;

/// A sweep may be stopped each time that it has weighed about this many counts.
const BATCH_COUNTS: usize = 1 << 25;

#[derive(Clone, Copy)]
pub(in crate::topics) enum Table {
    Words,
    Documents,
}

/// A row of [`Settings::stride`] counts for each word and each document. The padding stays 0.
#[derive(Clone, Debug)]
pub(super) struct Tables<C> {
    pub(super) words: Vec<C>,
    pub(super) documents: Vec<C>,
}

impl<C: Copy + Send + AddAssign + From<u8> + Into<f64>> Tables<C> {
    pub(super) fn new(state: &State, assignments: &[u16]) -> Self {
        let (corpus, stride) = (&state.corpus, state.settings.stride());
        let mut words = vec![C::from(0); corpus.n_words() * stride];
        let mut documents = vec![C::from(0); corpus.lengths().len() * stride];
        let mut topics = assignments.iter().map(|&topic| usize::from(topic));
        for (row, document) in documents.chunks_mut(stride).zip(corpus.documents()) {
            for (&word, topic) in document.iter().zip(&mut topics) {
                words[word as usize * stride + topic] += C::from(1);
                row[topic] += C::from(1);
            }
        }
        Self { words, documents }
    }

    pub(super) fn sweep(
        &mut self,
        Grid { cells, groups }: &mut Grid,
        totals: &mut [u32],
        settings: &Settings,
        rng: &mut Rng,
        resample: fn(&mut Block<'_, C>, &Priors),
        monitor: &Monitor,
    ) -> Result<(), Error> {
        let (count, stride) = (settings.blocks, settings.stride());
        let priors = Priors {
            settings: *settings,
            all_words: (self.words.len() / stride) as f64 * settings.beta,
            tokens: totals.iter().sum(),
        };
        let nanos =
            f64::from(priors.tokens) / (count * count) as f64 * (12.0 + stride as f64 / 8.0);
        for phase in 0..count {
            let mut words = split(&mut self.words, &groups.words, stride);
            words.rotate_left(phase);
            let documents = split(&mut self.documents, &groups.documents, stride);
            let diagonal =
                cells.chunks_mut(count).zip(phase..).map(|(row, at)| &mut row[at % count]);
            let blocks = diagonal
                .zip(words)
                .zip(documents)
                .map(|((cell, words), documents)| (cell, words, documents, Rng::from_rng(rng)));
            let ends = prange(blocks.collect::<Vec<_>>()).cost(nanos).map(
                |(cell, words, documents, rng)| {
                    let Cell { words: ids, topics, runs } = cell;
                    let (mut ids, mut topics, mut runs) = (&ids[..], &mut topics[..], &runs[..]);
                    let mut block = Block {
                        ids: &[],
                        topics: &mut [],
                        runs: &[],
                        words,
                        documents,
                        totals: totals.to_vec(),
                        rng,
                    };
                    loop {
                        let (count, tokens) = batch(runs, BATCH_COUNTS / stride);
                        (block.runs, runs) = runs.split_at(count);
                        (block.ids, ids) = ids.split_at(tokens);
                        (block.topics, topics) = topics.split_at_mut(tokens);
                        resample(&mut block, &priors);
                        let polled = monitor.poll();
                        if runs.is_empty() || polled.is_err() {
                            return (block.totals, polled);
                        }
                    }
                },
            );
            for (topic, total) in totals.iter_mut().enumerate() {
                let changes = ends.iter().map(|end| end.0[topic].wrapping_sub(*total));
                *total = changes.fold(*total, u32::wrapping_add);
            }
            // The totals are whole again, so the chain may stop here.
            ends.into_iter().try_for_each(|end| end.1)?;
        }
        Ok(())
    }

    pub(super) fn view(&self, table: Table, settings: &Settings) -> ArrayView2<'_, C> {
        let counts = match table {
            Table::Words => &self.words,
            Table::Documents => &self.documents,
        };
        let shape = (counts.len() / settings.stride(), settings.stride());
        let padded = ArrayView2::from_shape(shape, counts).expect("a table is whole rows");
        padded.slice_axis_move(Axis(1), Slice::from(..settings.topics))
    }

    pub(super) fn word_rows(&self, words: &[u32], settings: &Settings) -> Array2<f64> {
        let counts = self.view(Table::Words, settings);
        let count = |(row, topic)| counts[[words[row] as usize, topic]].into();
        Array2::from_shape_fn((words.len(), settings.topics), |at: (usize, usize)| count(at))
    }
}

/// The rows of each group.
fn split<'a, C>(mut counts: &'a mut [C], starts: &[usize], stride: usize) -> Vec<&'a mut [C]> {
    let lengths = starts.windows(2).map(|group| (group[1] - group[0]) * stride);
    lengths.map(|length| counts.split_off_mut(..length).expect("groups cover the table")).collect()
}

/// How many of `runs` it takes to reach `least` tokens, and their tokens.
fn batch(runs: &[Run], least: usize) -> (usize, usize) {
    let mut tokens = 0;
    let last = runs.iter().position(|run| {
        tokens += run.length as usize;
        tokens >= least
    });
    (last.map_or(runs.len(), |last| last + 1), tokens)
}
