//! Samplers and topic models.

use ndarray::{Array1, IxDyn};
use punchcut::prelude::*;
use punchcut::python::Array;
use punchcut::sets::Floats;
use punchcut_kernels::Error;
use punchcut_kernels::model::{Rng, Saved, ensure};
use punchcut_kernels::sampling::{self, Categorical, Side};
use punchcut_kernels::topics::{self, GibbsLda, Precision};
use pyo3::prelude::*;
use rand::SeedableRng;
use rand::distr::Distribution;

use crate::fit::{Control, raise};
use crate::matrix::{AnyMatrix, Samples};

#[fused(F in Floats, dispatch)]
fn positions(a: &[F], v: &[F], side: Side) -> Result<Vec<i64>, Error> {
    Ok(sampling::searchsorted(a, v, side).into_iter().map(|index| index as i64).collect())
}

#[fused(F in Floats, dispatch)]
fn one(weights: &[F], rng: &mut Rng) -> Result<usize, Error> {
    sampling::draw(weights, rng)
}

#[fused(F in Floats, dispatch)]
fn categorical(weights: &[F]) -> Result<Categorical, Error> {
    Categorical::new(weights)
}

#[pyfunction]
fn searchsorted(
    a: &Bound<'_, PyAny>,
    v: &Bound<'_, PyAny>,
    right: bool,
    control: Control<'_>,
) -> PyResult<AnyVec> {
    let (a, v) = (Array::new("a", a)?.contiguous()?, Array::new("v", v)?.contiguous()?);
    let (a, v, side) = (a.get()?, v.get()?, if right { Side::Right } else { Side::Left });
    control.run(|| positions(a, v, side)).map(AnyVec::from)
}

#[pyfunction]
fn draw_one(weights: &Bound<'_, PyAny>, seed: u64) -> PyResult<usize> {
    one(Array::new("weights", weights)?.contiguous()?.get()?, &mut Rng::seed_from_u64(seed))
        .map_err(raise)
}

#[pyfunction]
fn draw_many(
    py: Python<'_>,
    weights: &Bound<'_, PyAny>,
    size: usize,
    seed: u64,
) -> PyResult<AnyVec> {
    let table = categorical(Array::new("weights", weights)?.contiguous()?.get()?).map_err(raise)?;
    let mut drawn = Vec::new();
    ensure(drawn.try_reserve_exact(size).is_ok(), "size", size, "as many as fit in memory")
        .map_err(raise)?;
    let draws = table.sample_iter(Rng::seed_from_u64(seed)).take(size);
    py.detach(|| drawn.extend(draws.map(|index| index as i64)));
    Ok(drawn.into())
}

/// Documents as word ids.
#[pyclass(frozen, module = "punchcut._native")]
struct Corpus(topics::Corpus);

#[fused(M in AnyMatrix, dispatch)]
fn count_tokens(x: M) -> Result<topics::Corpus, Error> {
    topics::Corpus::from_counts(x)
}

#[pymethods]
impl Corpus {
    #[new]
    fn new(words: &Bound<'_, PyAny>, lengths: Vec<usize>, n_words: usize) -> PyResult<Self> {
        let words = Array::new("words", words)?;
        let mut words = words.get::<&[u32]>()?;
        let total: usize = lengths.iter().sum();
        ensure(total == words.len(), "lengths.sum()", total, words.len()).map_err(raise)?;
        let documents = lengths.iter().filter_map(|&length| words.split_off(..length));
        topics::Corpus::from_tokens(documents, n_words).map(Self).map_err(raise)
    }

    #[staticmethod]
    fn from_counts(py: Python<'_>, x: Samples<'_>) -> PyResult<Self> {
        let x = x.matrix()?;
        py.detach(|| count_tokens(x)).map(Self).map_err(raise)
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Options {
    n_components: usize,
    alpha: f64,
    beta: f64,
    n_blocks: Option<usize>,
    is_double: bool,
    seed: u64,
}

/// A topic model and its chain.
#[pyclass(module = "punchcut._native")]
struct TopicModel(GibbsLda);

#[pymethods]
impl TopicModel {
    #[new]
    fn new(bytes: &[u8]) -> PyResult<Self> {
        GibbsLda::from_bytes(bytes).map(Self).map_err(raise)
    }

    /// A chain before its first sweep.
    #[staticmethod]
    fn start(corpus: &Corpus, options: Options, control: Control<'_>) -> PyResult<Self> {
        let params = GibbsLda::params(options.n_components)
            .alpha(options.alpha)
            .beta(options.beta)
            .n_blocks(options.n_blocks)
            .precision(if options.is_double { Precision::Double } else { Precision::Single })
            .seed(options.seed)
            .n_iter(0);
        control.run(|| params.fit(&corpus.0)).map(Self)
    }

    fn to_bytes(&self) -> Vec<u8> {
        self.0.to_bytes()
    }

    fn run(&mut self, sweeps: usize, control: Control<'_>) -> PyResult<()> {
        control.fit(|monitor| self.0.run(sweeps, &monitor))
    }

    fn pin(&mut self, word: u32, topic: Option<u16>) -> PyResult<()> {
        match topic {
            Some(topic) => self.0.pin(word, topic),
            None => self.0.unpin(word),
        }
        .map_err(raise)
    }

    fn set_assignments(&mut self, topics: &Bound<'_, PyAny>) -> PyResult<()> {
        self.0.set_assignments(Array::new("assignments", topics)?.get()?).map_err(raise)
    }

    fn table(&self, name: &str) -> PyResult<AnyArray<IxDyn>> {
        let model = &self.0;
        Ok(match name {
            "components" => model.components().into_dyn().into(),
            "doc_topic" => model.doc_topic().into_dyn().into(),
            "topic_word_counts" => model.topic_word_counts().into_dyn().into(),
            "doc_topic_counts" => model.doc_topic_counts().into_dyn().into(),
            "topic_counts" => Array1::from(model.topic_counts().to_vec()).into_dyn().into(),
            "assignments" => Array1::from(model.assignments()).into_dyn().into(),
            "tokens" => Array1::from(model.corpus().tokens().to_vec()).into_dyn().into(),
            "lengths" => Array1::from(model.corpus().lengths().to_vec()).into_dyn().into(),
            "log_likelihoods" => Array1::from(model.log_likelihoods().to_vec()).into_dyn().into(),
            _ => return Err(raise(Error::argument("name", name, "the name of a table"))),
        })
    }

    fn n_blocks(&self) -> usize {
        self.0.n_blocks()
    }

    fn log_likelihood(&self, control: Control<'_>) -> PyResult<f64> {
        control.run(|| Ok(self.0.log_likelihood()))
    }

    fn top_words(&self, count: usize) -> Vec<Vec<u32>> {
        self.0.top_words(count)
    }

    fn transform(&self, corpus: &Corpus, control: Control<'_>) -> PyResult<AnyArray<IxDyn>> {
        control.run(|| Ok(self.0.transform(&corpus.0)?.into_dyn().into()))
    }

    fn perplexity(&self, corpus: &Corpus, control: Control<'_>) -> PyResult<f64> {
        control.run(|| self.0.perplexity(&corpus.0))
    }
}

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(searchsorted, module)?)?;
    module.add_function(wrap_pyfunction!(draw_one, module)?)?;
    module.add_function(wrap_pyfunction!(draw_many, module)?)?;
    module.add_class::<Corpus>()?;
    module.add_class::<TopicModel>()
}
