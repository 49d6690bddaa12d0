//! Samplers and topic models.

use ndarray::{Array1, IxDyn};
use punchcut::prelude::*;
use punchcut::python::Array;
use punchcut::sets::Floats;
use punchcut_kernels::Error;
use punchcut_kernels::model::{Monitor, Rng, check_room, ensure};
use punchcut_kernels::sampling::{self, Categorical, Side};
use punchcut_kernels::topics::{self, GibbsLda, Precision};
use pyo3::prelude::*;
use rand::SeedableRng;
use rand::distr::Distribution;

use crate::fit::{Control, raise};
use crate::matrix::{AnyMatrix, Samples};
use crate::saved::Model;

/// Searches and draws look for Ctrl-C after each batch of this many.
const BATCH: usize = 1 << 20;

#[fused(T in [f32, f64, i64, u64], dispatch)]
fn positions(a: &[T], v: &[T], side: Side, monitor: &Monitor) -> Result<Vec<i64>, Error> {
    check_room::<i64>("the positions", &[v.len()])?;
    let mut found = Vec::with_capacity(v.len());
    for values in v.chunks(BATCH) {
        monitor.poll()?;
        found.extend(sampling::searchsorted(a, values, side).into_iter().map(|index| index as i64));
    }
    Ok(found)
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
    let operations = 50.0 * v.shape().iter().product::<usize>() as f64;
    let (a, v, side) = (a.get()?, v.get()?, if right { Side::Right } else { Side::Left });
    control.fit_bounded(operations, |monitor| positions(a, v, side, &monitor)).map(AnyVec::from)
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
    check_room::<i64>("the draws", &[size]).map_err(raise)?;
    let mut drawn = Vec::with_capacity(size);
    let mut draws = table.sample_iter(Rng::seed_from_u64(seed)).map(|index| index as i64);
    while drawn.len() < size {
        py.check_signals()?;
        py.detach(|| drawn.extend(draws.by_ref().take(BATCH.min(size - drawn.len()))));
    }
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
        let total = lengths.iter().fold(0, |total: usize, &length| total.saturating_add(length));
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
    random_state: u64,
}

/// A chain before its first sweep, and its number of blocks.
#[pyfunction]
fn fit_lda(corpus: &Corpus, options: Options, control: Control<'_>) -> PyResult<(usize, Model)> {
    let params = GibbsLda::params(options.n_components)
        .alpha(options.alpha)
        .beta(options.beta)
        .n_blocks(options.n_blocks)
        .precision(if options.is_double { Precision::Double } else { Precision::Single })
        .random_state(options.random_state)
        .n_iter(0);
    control.run(|| params.fit(&corpus.0)).map(|model| (model.n_blocks(), model.into()))
}

#[pyfunction]
fn sweep_lda(model: &mut Model, sweeps: usize, control: Control<'_>) -> PyResult<()> {
    let model: &mut GibbsLda = model.get_mut()?;
    let tokens = (model.corpus().tokens().len() + model.corpus().n_words()) as f64 + 100.0;
    let operations = sweeps as f64 * tokens * (model.n_components() as f64 + 16.0);
    control.fit_bounded(operations, |monitor| model.run(sweeps, &monitor))
}

#[pyfunction]
fn pin_lda(model: &mut Model, word: u32, topic: Option<u16>) -> PyResult<()> {
    let model: &mut GibbsLda = model.get_mut()?;
    match topic {
        Some(topic) => model.pin(word, topic),
        None => model.unpin(word),
    }
    .map_err(raise)
}

#[pyfunction]
fn assign_lda(model: &mut Model, topics: &Bound<'_, PyAny>) -> PyResult<()> {
    model
        .get_mut::<GibbsLda>()?
        .set_assignments(Array::new("assignments", topics)?.get()?)
        .map_err(raise)
}

/// One of the tables.
#[pyfunction]
fn describe_lda(model: &Model, name: &str) -> PyResult<AnyArray<IxDyn>> {
    let model: &GibbsLda = model.get()?;
    let (corpus, topics) = (model.corpus(), model.n_components());
    let (words, documents) = (corpus.n_words(), corpus.lengths().len());
    // Shares are worked out from a copy of the counts.
    let bytes = match name {
        "components" => 12 * topics * words,
        "doc_topic" => 12 * topics * documents,
        "topic_word_counts" => 4 * topics * words,
        "doc_topic_counts" => 4 * topics * documents,
        "assignments" | "tokens" => 4 * corpus.tokens().len(),
        _ => 0,
    };
    check_room::<u8>("a table of the topic model", &[bytes]).map_err(raise)?;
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

#[pyfunction]
fn lda_top_words(model: &Model, count: usize) -> PyResult<Vec<Vec<u32>>> {
    let model: &GibbsLda = model.get()?;
    let words = model.corpus().n_words();
    // Beside the counts, each listed word becomes a Python integer.
    check_room::<u32>("the top words", &[model.n_components(), words + 12 * count.min(words)])
        .map_err(raise)?;
    Ok(model.top_words(count))
}

#[pyfunction]
fn lda_log_likelihood(model: &Model, control: Control<'_>) -> PyResult<f64> {
    let model: &GibbsLda = model.get()?;
    control.run(|| Ok(model.log_likelihood()))
}

/// A document takes up to 200 steps, each over its words and the topics.
fn fold_in_operations(model: &GibbsLda, Corpus(corpus): &Corpus) -> f64 {
    100.0
        * (corpus.tokens().len() + 8 * corpus.lengths().len()) as f64
        * model.n_components() as f64
}

#[pyfunction]
fn lda_perplexity(model: &Model, corpus: &Corpus, control: Control<'_>) -> PyResult<f64> {
    let model: &GibbsLda = model.get()?;
    control.run_bounded(fold_in_operations(model, corpus), || model.perplexity(&corpus.0))
}

#[pyfunction]
fn transform_lda(
    model: &Model,
    corpus: &Corpus,
    control: Control<'_>,
) -> PyResult<AnyArray<IxDyn>> {
    let model: &GibbsLda = model.get()?;
    control.run_bounded(fold_in_operations(model, corpus), || {
        Ok(model.transform(&corpus.0)?.into_dyn().into())
    })
}

pub(crate) fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(searchsorted, module)?)?;
    module.add_function(wrap_pyfunction!(draw_one, module)?)?;
    module.add_function(wrap_pyfunction!(draw_many, module)?)?;
    module.add_function(wrap_pyfunction!(fit_lda, module)?)?;
    module.add_function(wrap_pyfunction!(sweep_lda, module)?)?;
    module.add_function(wrap_pyfunction!(pin_lda, module)?)?;
    module.add_function(wrap_pyfunction!(assign_lda, module)?)?;
    module.add_function(wrap_pyfunction!(describe_lda, module)?)?;
    module.add_function(wrap_pyfunction!(lda_top_words, module)?)?;
    module.add_function(wrap_pyfunction!(lda_log_likelihood, module)?)?;
    module.add_function(wrap_pyfunction!(lda_perplexity, module)?)?;
    module.add_function(wrap_pyfunction!(transform_lda, module)?)?;
    module.add_class::<Corpus>()
}
