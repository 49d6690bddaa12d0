//! The assignments and their counts, laid out for sweeps.
//!
//! Documents and words are each cut into `blocks` groups, which makes a grid of cells. A sweep has
//! one phase for each diagonal. Its cells share no document and no word, so they run side by side;
//! only the topic totals are common, and each cell sees the others' changes when the phase ends.

mod grid;
mod kernel;
mod likelihood;
mod tables;

use ndarray::Array2;
use punchcut::prelude::*;

use super::model::State;
use super::params::Settings;
use crate::model::{Error, Monitor, Rng, check_room};
use grid::Grid;
use likelihood::Terms;
pub(super) use tables::Table;
use tables::Tables;

types! {
    /// The widths of a count.
    pub(crate) Count = [u16, u32];
}

#[derive(Clone, Debug)]
enum AnyTables {
    Narrow(Tables<u16>),
    Wide(Tables<u32>),
}

#[derive(Clone, Debug)]
pub(super) struct Chain {
    grid: Grid,
    tables: AnyTables,
    /// The tokens of each topic, padded like a row.
    totals: Vec<u32>,
    terms: Terms,
}

impl Chain {
    /// `state` and `assignments` have been checked.
    pub(super) fn new(state: &State, assignments: &[u16]) -> Result<Self, Error> {
        let (corpus, stride) = (&state.corpus, state.settings.stride());
        check_room::<u32>("the frequencies of the words", &[corpus.n_words()])?;
        let frequencies = state.corpus.frequencies();
        // No count can pass its word's frequency or its document's length.
        let [commonest, longest] = [&frequencies, state.corpus.lengths()]
            .map(|sizes| sizes.iter().copied().max().unwrap_or(0));
        let is_narrow = commonest.max(longest) <= u16::MAX.into();
        let counts =
            (corpus.n_words() + corpus.lengths().len()) * stride * if is_narrow { 2 } else { 4 };
        // The cells take 6 bytes a token, and up to twice that while they grow.
        let rest =
            12 * assignments.len() + size_of::<f64>() * (commonest as usize + longest as usize);
        check_room::<u8>("the counts and the tokens", &[counts + rest])?;
        let tables = if is_narrow {
            AnyTables::Narrow(Tables::new(state, assignments))
        } else {
            AnyTables::Wide(Tables::new(state, assignments))
        };
        let mut totals = vec![0; state.settings.stride()];
        assignments.iter().for_each(|&topic| totals[usize::from(topic)] += 1);
        let terms = Terms::new(state, commonest, longest);
        Ok(Self { grid: Grid::new(state, &frequencies, assignments), tables, totals, terms })
    }

    pub(super) fn sweep(
        &mut self,
        settings: &Settings,
        rng: &mut Rng,
        monitor: &Monitor,
    ) -> Result<(), Error> {
        let Self { grid, totals, .. } = self;
        match &mut self.tables {
            AnyTables::Narrow(tables) => {
                tables.sweep(grid, totals, settings, rng, kernel::resample_u16, monitor)
            }
            AnyTables::Wide(tables) => {
                tables.sweep(grid, totals, settings, rng, kernel::resample_u32, monitor)
            }
        }
    }

    pub(super) fn log_likelihood(&self, state: &State) -> f64 {
        match &self.tables {
            AnyTables::Narrow(tables) => self.terms.sum(tables, &self.totals, state),
            AnyTables::Wide(tables) => self.terms.sum(tables, &self.totals, state),
        }
    }

    pub(super) fn assignments(&self, state: &State) -> Vec<u16> {
        self.grid.assignments(state)
    }

    pub(super) fn totals(&self) -> &[u32] {
        &self.totals
    }

    /// A whole table, with a column for each topic.
    pub(super) fn table(&self, table: Table, settings: &Settings) -> Array2<u32> {
        match &self.tables {
            AnyTables::Narrow(tables) => tables.view(table, settings).mapv(u32::from),
            AnyTables::Wide(tables) => tables.view(table, settings).to_owned(),
        }
    }

    /// The counts of `words`, with a column for each topic.
    pub(super) fn word_rows(&self, words: &[u32], settings: &Settings) -> Array2<f64> {
        match &self.tables {
            AnyTables::Narrow(tables) => tables.word_rows(words, settings),
            AnyTables::Wide(tables) => tables.word_rows(words, settings),
        }
    }
}
