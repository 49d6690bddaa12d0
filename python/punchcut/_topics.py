"""Latent Dirichlet allocation by collapsed Gibbs sampling."""

from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_non_negative

from . import _native
from ._estimator import Estimator, check_count


def _ids(name: str, values: ArrayLike, count: int, dtype: type) -> NDArray[Any]:
    """`values` as `dtype`, if they are a list of integers in `range(count)`."""
    ids = np.asarray(values)
    if ids.ndim != 1 or (ids.size and ids.dtype.kind not in "iu"):
        received = f"{ids.dtype} of shape {ids.shape}"
        raise ValueError(f"`{name}` is {received}, but expected a list of integers")
    wrong = np.flatnonzero((ids < 0) | (ids >= count))
    if wrong.size:
        at = wrong[0]
        raise ValueError(f"`{name}[{at}]` is {ids[at]}, but expected an id from 0 to {count - 1}")
    return ids.astype(dtype)


class TokenLists:
    """Documents as lists of word ids below `n_words`. A bare list of numbers is read as counts."""

    def __init__(self, documents: Iterable[ArrayLike], n_words: int) -> None:
        self.n_words = check_count("n_words", n_words, 1, 2**31 - 1)
        self.documents = [
            _ids(f"documents[{index}]", document, self.n_words, np.uint32)
            for index, document in enumerate(documents)
        ]

    def _corpus(self) -> _native.Corpus:
        words = np.concatenate([np.empty(0, np.uint32), *self.documents])
        return _native.Corpus(words, [len(document) for document in self.documents], self.n_words)


def _is_text(X: Any) -> bool:
    """Whether `X` is a list of lists of strings."""
    return (
        isinstance(X, list | tuple)
        and len(X) > 0
        and all(isinstance(document, list | tuple) for document in X)
        and all(isinstance(word, str) for document in X for word in document)
    )


def _table(name: str, doc: str) -> Any:
    """A read-only copy of the native table `name`, so that a write to it fails aloud."""

    def read(self: "GibbsLDA") -> Any:
        table = _native.describe_lda(self._fitted(), name)
        table.flags.writeable = False
        return table

    return property(read, doc=doc)


class GibbsLDA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """Latent Dirichlet allocation by collapsed Gibbs sampling.

    `X` is a document-term matrix of counts, dense or sparse; a list of lists of words; or
    `TokenLists` of word ids. `alpha` is the prior of a topic in a document and `beta` that of a
    word in a topic. `n_blocks` fixes the parallel schedule: 1 is the exact sampler, and None
    chooses from the number of tokens. `n_jobs` never changes the result. `dtype` is that of the
    sampler's weights. After `fit`, even with `n_iter=0`, the chain can be stepped and steered.
    """

    _kind = "GibbsLda"
    _sparse_formats = ("csr", "csc")

    def __init__(
        self,
        n_components: int = 10,
        alpha: float = 0.1,
        beta: float = 0.01,
        n_iter: int = 1000,
        random_state: Any = None,
        n_jobs: int | None = None,
        *,
        n_blocks: int | None = None,
        dtype: str = "float32",
        verbose: int = 0,
    ) -> None:
        self.n_components = n_components
        self.alpha = alpha
        self.beta = beta
        self.n_iter = n_iter
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.n_blocks = n_blocks
        self.dtype = dtype
        self.verbose = verbose

    components_ = _table("components", "The probability of each word (column) in each topic.")
    doc_topic_ = _table("doc_topic", "The share of each topic (column) in each document.")
    topic_word_counts_ = _table("topic_word_counts", "The tokens of each topic and word.")
    doc_topic_counts_ = _table("doc_topic_counts", "The tokens of each document and topic.")
    topic_counts_ = _table("topic_counts", "The tokens of each topic.")
    tokens_ = _table("tokens", "The word id of every token, one document after another.")
    doc_lengths_ = _table("lengths", "The tokens of each document.")
    assignments_ = _table("assignments", "The topic of each of `tokens_`.")
    log_likelihoods_ = _table("log_likelihoods", "The log-likelihood after each sweep.")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags

    def _fitted(self) -> _native.Model:
        self._check_fitted()
        model: _native.Model = self._model
        return model

    @property
    def _n_features_out(self) -> int:
        return len(self.topic_counts_)

    def _options(self) -> dict[str, Any]:
        for name in ("alpha", "beta"):
            if not isinstance(prior := getattr(self, name), Real):
                raise ValueError(f"`{name}` is {prior!r}, but expected one positive number")
        if self.dtype not in ("float32", "float64"):
            raise ValueError(f"`dtype` is {self.dtype!r}, but expected 'float32' or 'float64'")
        blocks = self.n_blocks
        return {
            "n_components": check_count("n_components", self.n_components, 1, 65_535),
            "alpha": self.alpha,
            "beta": self.beta,
            "n_blocks": None if blocks is None else check_count("n_blocks", blocks, 1, 256),
            "is_double": self.dtype == "float64",
            "random_state": self._seed(),
        }

    def _corpus(self, X: Any, *, reset: bool) -> _native.Corpus:
        if reset:
            for name in ("vocabulary_", "feature_names_in_"):
                self.__dict__.pop(name, None)
        else:
            self._check_fitted()
        if _is_text(X):
            if reset:
                words = sorted({word for document in X for word in document})
                self.vocabulary_ = {word: index for index, word in enumerate(words)}
            ids = self._word_ids()
            if not ids:
                raise ValueError("`X` is lists of words, but the fit has no words as strings")
            X = TokenLists(([ids[word] for word in text if word in ids] for text in X), len(ids))
        if isinstance(X, TokenLists):
            if reset:
                self.n_features_in_ = X.n_words
            return X._corpus()
        X = self._check_samples(X, reset=reset)
        _native.assert_all_finite(X)
        if (X.data if sparse.issparse(X) else X).min(initial=0) < 0:
            check_non_negative(X, "GibbsLDA")
        return _native.Corpus.from_counts(X)

    def _word_ids(self) -> dict[str, int]:
        """The id of each word, from lists of words or the columns of a data frame."""
        columns = {word: at for at, word in enumerate(getattr(self, "feature_names_in_", ()))}
        return getattr(self, "vocabulary_", columns)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Gives each token a random topic, and runs `n_iter` sweeps."""
        options, sweeps = self._options(), check_count("n_iter", self.n_iter, 0)
        corpus = self._corpus(X, reset=True)
        self.n_blocks_, self._model = _native.fit_lda(corpus, options, self._control())
        return self.sweep(sweeps)

    def sweep(self, count: int = 1) -> Self:
        """Runs `count` more sweeps. Ctrl-C keeps those that are done."""
        with self._fitting("sweep") as control:
            _native.sweep_lda(self._fitted(), check_count("count", count, 0), control)
        return self

    def set_assignments(self, assignments: ArrayLike) -> Self:
        """Gives each of `tokens_` its topic, and counts again."""
        topics = _ids("assignments", assignments, self._n_features_out, np.uint16)
        _native.assign_lda(self._model, topics)
        return self

    def pin(self, word: int | str, topic: int | None) -> Self:
        """Moves every token of `word` to `topic` and keeps it there; None frees it again."""
        if topic is not None:
            topic = check_count("topic", topic, 0, self._n_features_out - 1)
        if isinstance(word, str):
            if word not in (ids := self._word_ids()):
                raise ValueError(f"`word` is {word!r}, but expected a word of the fit")
            word = ids[word]
        _native.pin_lda(
            self._fitted(), check_count("word", word, 0, self.n_features_in_ - 1), topic
        )
        return self

    def top_words(self, count: int = 10, words: Sequence[str] | None = None) -> list[list[Any]]:
        """Each topic's likeliest words: from `words` or the fit's strings, or else as ids."""
        top = _native.lda_top_words(self._fitted(), check_count("count", count, 0))
        if words is not None and len(words) != self.n_features_in_:
            raise ValueError(f"`words` is of length {len(words)}, not {self.n_features_in_}")
        names = list(self._word_ids() if words is None else words)
        return [[names[word] for word in topic] for topic in top] if names else top

    def log_likelihood(self) -> float:
        """`ln p(words, assignments)` now."""
        return _native.lda_log_likelihood(self._fitted(), self._control())

    def transform(self, X: Any) -> NDArray[np.float64]:
        """The share of each topic in each document. Words that the fit never saw are left out."""
        return _native.transform_lda(self._fitted(), self._corpus(X, reset=False), self._control())

    def perplexity(self, X: Any) -> float:
        """`exp(-mean ln p(token))` over `X`, under the shares that `transform` gives."""
        return _native.lda_perplexity(self._fitted(), self._corpus(X, reset=False), self._control())
