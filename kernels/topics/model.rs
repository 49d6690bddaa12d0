//! The fitted model, which is a chain that can be stepped, steered and stored.

use std::collections::BTreeMap;

use ndarray::Array2;
use punchcut::threads;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize, Serializer};

use super::Corpus;
use super::chain::{Chain, Table};
use super::params::Settings;
use crate::Error;
use crate::model::{Monitor, Rng, Saved, check_room, ensure};

/// A topic model: a corpus, a topic for each of its tokens, and the counts that follow from them.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Stored<State>")]
pub struct GibbsLda {
    pub(super) state: State,
    pub(super) chain: Chain,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct State {
    pub(super) settings: Settings,
    pub(super) corpus: Corpus,
    /// The topic of each pinned word.
    pub(super) pins: BTreeMap<u32, u16>,
    rng: Rng,
    log_likelihoods: Vec<f64>,
}

/// The counts are not stored, so they cannot disagree with the assignments.
#[derive(Serialize, Deserialize)]
struct Stored<S> {
    state: S,
    assignments: Vec<u16>,
}

impl State {
    fn check_pin(&self, word: u32, topic: u16) -> Result<(), Error> {
        let (words, topics) = (self.corpus.n_words(), self.settings.topics);
        ensure((word as usize) < words, "word", word, format_args!("an id below {words}"))?;
        ensure(usize::from(topic) < topics, "topic", topic, format_args!("one below {topics}"))
    }

    fn check_assignments(&self, assignments: &[u16]) -> Result<(), Error> {
        let (words, topics) = (self.corpus.tokens(), self.settings.topics);
        ensure(
            assignments.len() == words.len(),
            "assignments",
            format_args!("of length {}", assignments.len()),
            format_args!("{}, one for each token", words.len()),
        )?;
        for (index, (&topic, word)) in assignments.iter().zip(words).enumerate() {
            let name = format_args!("assignments[{index}]");
            if usize::from(topic) >= topics {
                return Err(Error::argument(name, topic, format_args!("a topic below {topics}")));
            }
            if let Some(pin) = self.pins.get(word).filter(|&&pin| pin != topic) {
                return Err(Error::argument(
                    name,
                    topic,
                    format_args!("{pin}, to which word {word} is pinned"),
                ));
            }
        }
        Ok(())
    }
}

impl GibbsLda {
    pub(super) fn start(corpus: &Corpus, settings: Settings, seed: u64) -> Result<Self, Error> {
        settings.check(corpus)?;
        check_room::<(u32, u16)>("the tokens", &[corpus.tokens().len()])?;
        let (mut rng, topics) = (Rng::seed_from_u64(seed), settings.topics as u16);
        let assignments: Vec<u16> =
            corpus.tokens().iter().map(|_| rng.random_range(0..topics)).collect();
        let (corpus, pins) = (corpus.clone(), BTreeMap::new());
        let state = State { settings, corpus, pins, rng, log_likelihoods: Vec::new() };
        Ok(Self { chain: Chain::new(&state, &assignments)?, state })
    }

    /// Draws a new topic for every token that is not pinned, and records the log-likelihood.
    pub fn sweep(&mut self) {
        self.sweep_until_stopped(&Monitor::default()).expect("no monitor can stop it");
    }

    fn sweep_until_stopped(&mut self, monitor: &Monitor) -> Result<(), Error> {
        self.chain.sweep(&self.state.settings, &mut self.state.rng, monitor)?;
        self.state.log_likelihoods.push(self.log_likelihood());
        Ok(())
    }

    /// Runs `sweeps` more sweeps.
    ///
    /// # Errors
    /// If `monitor` stops it. The sweeps that were done are kept, and so are the draws of one
    /// that was under way.
    pub fn run(&mut self, sweeps: usize, monitor: &Monitor) -> Result<(), Error> {
        threads::install(|| {
            (1..=sweeps).try_for_each(|done| {
                self.sweep_until_stopped(monitor)?;
                monitor.report(done, sweeps)
            })
        })
    }

    /// The corpus of the fit.
    pub fn corpus(&self) -> &Corpus {
        &self.state.corpus
    }

    /// The number of topics.
    pub fn n_components(&self) -> usize {
        self.state.settings.topics
    }

    /// The number of blocks in the schedule.
    pub fn n_blocks(&self) -> usize {
        self.state.settings.blocks
    }

    /// `ln p(words, assignments)` now.
    pub fn log_likelihood(&self) -> f64 {
        self.chain.log_likelihood(&self.state)
    }

    /// The log-likelihood after each sweep so far.
    pub fn log_likelihoods(&self) -> &[f64] {
        &self.state.log_likelihoods
    }

    /// The topic of each of [`Corpus::tokens`].
    pub fn assignments(&self) -> Vec<u16> {
        self.chain.assignments(&self.state)
    }

    /// Replaces the assignments, and counts again.
    ///
    /// # Errors
    /// Unless there is a topic in range for each token, in keeping with the pins.
    pub fn set_assignments(&mut self, assignments: &[u16]) -> Result<(), Error> {
        self.state.check_assignments(assignments)?;
        self.chain = Chain::new(&self.state, assignments)?;
        Ok(())
    }

    /// Moves every token of `word` to `topic`, and keeps it there.
    ///
    /// # Errors
    /// If either is out of range.
    pub fn pin(&mut self, word: u32, topic: u16) -> Result<(), Error> {
        self.state.check_pin(word, topic)?;
        let mut assignments = self.assignments();
        let tokens = assignments.iter_mut().zip(self.state.corpus.tokens());
        tokens.filter(|token| *token.1 == word).for_each(|token| *token.0 = topic);
        self.set_pin(word, Some(topic), &assignments)
    }

    /// Lets the tokens of `word` move again.
    ///
    /// # Errors
    /// If it is out of range.
    pub fn unpin(&mut self, word: u32) -> Result<(), Error> {
        self.state.check_pin(word, 0)?;
        let assignments = self.assignments();
        self.set_pin(word, None, &assignments)
    }

    /// The chain depends on the pins, so they change together or not at all.
    fn set_pin(&mut self, word: u32, topic: Option<u16>, assignments: &[u16]) -> Result<(), Error> {
        let earlier = self.state.pins.clone();
        match topic {
            Some(topic) => self.state.pins.insert(word, topic),
            None => self.state.pins.remove(&word),
        };
        self.set_assignments(assignments).inspect_err(|_| self.state.pins = earlier)
    }

    /// How many tokens of each word (a column) each topic (a row) has.
    pub fn topic_word_counts(&self) -> Array2<u32> {
        self.chain.table(Table::Words, &self.state.settings).reversed_axes()
    }

    /// How many tokens of each topic (a column) each document (a row) has.
    pub fn doc_topic_counts(&self) -> Array2<u32> {
        self.chain.table(Table::Documents, &self.state.settings)
    }

    /// How many tokens each topic has.
    pub fn topic_counts(&self) -> &[u32] {
        &self.chain.totals()[..self.n_components()]
    }
}

impl Serialize for GibbsLda {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Stored { state: &self.state, assignments: self.assignments() }.serialize(serializer)
    }
}

impl TryFrom<Stored<State>> for GibbsLda {
    type Error = Error;

    fn try_from(Stored { state, assignments }: Stored<State>) -> Result<Self, Error> {
        state.settings.check(&state.corpus)?;
        state.pins.iter().try_for_each(|(&word, &topic)| state.check_pin(word, topic))?;
        state.check_assignments(&assignments)?;
        Ok(Self { chain: Chain::new(&state, &assignments)?, state })
    }
}

impl Saved for GibbsLda {
    const KIND: &'static str = "GibbsLda";

    /// Deserialising has checked everything, since it builds the counts.
    fn validate(&self) -> Result<(), String> {
        Ok(())
    }
}
