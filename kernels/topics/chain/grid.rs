//! The tokens that may move, sorted into cells.

use crate::topics::model::State;

/// The tokens of one group of documents and one group of words. Ids count from each group's start.
#[derive(Clone, Debug, Default)]
pub(super) struct Cell {
    pub(super) words: Vec<u32>,
    pub(super) topics: Vec<u16>,
    pub(super) runs: Vec<Run>,
}

/// Consecutive tokens of a cell that are in one document.
#[derive(Clone, Copy, Debug)]
pub(super) struct Run {
    pub(super) document: u32,
    pub(super) length: u32,
}

#[derive(Clone, Debug)]
pub(super) struct Grid {
    /// A row for each group of documents, and a column for each group of words.
    pub(super) cells: Vec<Cell>,
    pub(super) groups: Groups,
}

/// Where each group starts, and then where the last one ends.
#[derive(Clone, Debug)]
pub(super) struct Groups {
    pub(super) documents: Vec<usize>,
    pub(super) words: Vec<usize>,
}

enum Place {
    Pinned(u16),
    Free { cell: usize, document: u32, word: u32 },
}

impl Grid {
    pub(super) fn new(state: &State, frequencies: &[u32], assignments: &[u16]) -> Self {
        let blocks = state.settings.blocks;
        let groups = Groups {
            documents: cut(state.corpus.lengths(), blocks),
            words: cut(frequencies, blocks),
        };
        let mut cells = vec![Cell::default(); blocks * blocks];
        groups.place_tokens(state, |token, place| {
            let Place::Free { cell, document, word } = place else { return };
            let cell = &mut cells[cell];
            cell.words.push(word);
            cell.topics.push(assignments[token]);
            match cell.runs.last_mut() {
                Some(run) if run.document == document => run.length += 1,
                _ => cell.runs.push(Run { document, length: 1 }),
            }
        });
        Self { cells, groups }
    }

    /// The topics in the order of the corpus.
    pub(super) fn assignments(&self, state: &State) -> Vec<u16> {
        let mut cells: Vec<_> = self.cells.iter().map(|cell| cell.topics.iter()).collect();
        let mut assignments = vec![0; state.corpus.tokens().len()];
        self.groups.place_tokens(state, |token, place| {
            assignments[token] = match place {
                Place::Pinned(topic) => topic,
                Place::Free { cell, .. } => {
                    *cells[cell].next().expect("the pins are those of `new`")
                }
            };
        });
        assignments
    }
}

impl Groups {
    /// Visits the index and place of every token, in order.
    fn place_tokens(&self, state: &State, mut visit: impl FnMut(usize, Place)) {
        let find = |starts: &[usize], id: usize| {
            let group = starts.partition_point(|&start| start <= id) - 1;
            (group, (id - starts[group]) as u32)
        };
        let mut token = 0;
        for (document, words) in state.corpus.documents().enumerate() {
            let (row, document) = find(&self.documents, document);
            for id in words {
                let (column, word) = find(&self.words, *id as usize);
                let free =
                    Place::Free { cell: row * state.settings.blocks + column, document, word };
                visit(token, state.pins.get(id).map_or(free, |&topic| Place::Pinned(topic)));
                token += 1;
            }
        }
    }
}

/// The bounds of `groups` ranges of `sizes` with about equal sums.
fn cut(sizes: &[u32], groups: usize) -> Vec<usize> {
    let total: u64 = sizes.iter().map(|&size| u64::from(size)).sum();
    let (mut starts, mut before) = (vec![0], 0);
    for (index, &size) in sizes.iter().enumerate() {
        let middle = before + u64::from(size) / 2;
        while starts.len() < groups && middle * groups as u64 >= total * starts.len() as u64 {
            starts.push(index);
        }
        before += u64::from(size);
    }
    starts.resize(groups + 1, sizes.len());
    starts
}
