//! The parameters of a topic model, and their limits.

use serde::{Deserialize, Serialize};

use super::{Corpus, GibbsLda};
use crate::Error;
use crate::model::{Monitor, ensure};

/// The float type of the topic weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Precision {
    /// `f32`: probabilities are resolved to about 10⁻⁷.
    Single,
    /// `f64`.
    Double,
}

/// What defines the chain, apart from its corpus.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Settings {
    pub(super) topics: usize,
    pub(super) alpha: f64,
    pub(super) beta: f64,
    pub(super) blocks: usize,
    pub(super) precision: Precision,
}

impl Settings {
    /// The length of a row of counts: whole vectors on every instruction set.
    pub(super) fn stride(&self) -> usize {
        self.topics.next_multiple_of(16)
    }

    pub(super) fn check(&self, corpus: &Corpus) -> Result<(), Error> {
        ensure((1..=65_535).contains(&self.topics), "n_components", self.topics, "1 to 65535")?;
        ensure((1..=256).contains(&self.blocks), "n_blocks", self.blocks, "1 to 256")?;
        // In this range no topic's weight can underflow or overflow an `f32`.
        for (name, prior) in [("alpha", self.alpha), ("beta", self.beta)] {
            ensure((1e-12..=1e6).contains(&prior), name, prior, "a number from 1e-12 to 1e6")?;
        }
        corpus.check()?;
        let (documents, words) = (corpus.lengths().len(), corpus.n_words());
        let size = format_args!("of {documents} documents over {words} words");
        ensure(documents > 0 && words > 0, "corpus", size, "at least one of each")?;
        ensure(
            (documents + words) as u64 * self.stride() as u64 <= 1 << 32,
            "corpus",
            size,
            format_args!("at most 2^32 counts in all, at {} for each", self.stride()),
        )
    }
}

/// The parameters of [`GibbsLda`].
#[derive(Clone, Debug)]
#[must_use]
pub struct GibbsLdaParams {
    settings: Settings,
    n_blocks: Option<usize>,
    n_iter: usize,
    random_state: u64,
    monitor: Monitor,
}

impl GibbsLda {
    /// The default parameters for `n_components` topics.
    pub fn params(n_components: usize) -> GibbsLdaParams {
        let precision = Precision::Single;
        let settings =
            Settings { topics: n_components, alpha: 0.1, beta: 0.01, blocks: 1, precision };
        GibbsLdaParams {
            settings,
            n_blocks: None,
            n_iter: 1000,
            random_state: 0,
            monitor: Monitor::default(),
        }
    }
}

impl GibbsLdaParams {
    /// The Dirichlet prior of each topic in a document; 0.1 by default.
    pub fn alpha(mut self, alpha: f64) -> Self {
        self.settings.alpha = alpha;
        self
    }

    /// The Dirichlet prior of each word in a topic; 0.01 by default.
    pub fn beta(mut self, beta: f64) -> Self {
        self.settings.beta = beta;
        self
    }

    /// The float type of the topic weights; single by default.
    pub fn precision(mut self, precision: Precision) -> Self {
        self.settings.precision = precision;
        self
    }

    /// How many blocks are sampled side by side. One is the exact sampler. The default is 1 below
    /// 65,536 tokens, and doubles there and at each 16 times as many.
    pub fn n_blocks(self, n_blocks: impl Into<Option<usize>>) -> Self {
        Self { n_blocks: n_blocks.into(), ..self }
    }

    /// The number of sweeps; 1,000 by default.
    pub fn n_iter(self, n_iter: usize) -> Self {
        Self { n_iter, ..self }
    }

    /// The seed of the first assignments and of every draw; 0 by default.
    pub fn random_state(self, seed: u64) -> Self {
        Self { random_state: seed, ..self }
    }

    /// Hears of each sweep, and may stop the fit.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Gives each token a random topic, and runs the sweeps.
    ///
    /// # Errors
    /// If a parameter is out of range, there are no documents or words, or the monitor stops it.
    pub fn fit(&self, corpus: &Corpus) -> Result<GibbsLda, Error> {
        let by_size = 1 << ((corpus.tokens().len() >> 12).max(1).ilog2() / 4);
        let settings = Settings { blocks: self.n_blocks.unwrap_or(by_size), ..self.settings };
        let mut model = GibbsLda::start(corpus, settings, self.random_state)?;
        model.run(self.n_iter, &self.monitor)?;
        Ok(model)
    }
}
