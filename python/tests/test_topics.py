"""Samplers beside NumPy's, and topic models beside the lda package's."""

import _thread
import subprocess
import sys
import threading
from pathlib import Path

import lda
import lda.datasets
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import punchcut
from punchcut import GibbsLDA, TokenLists

from checks import assert_passes_checks, stored_copies

COUNTS = np.array([[2, 0, 1], [0, 0, 0], [0, 1, 2]])
TEXTS = [["ant", "ant", "cow"], [], ["bee", "cow", "cow"]]


def fit(X=COUNTS, **params):
    return GibbsLDA(**{"n_components": 3, "n_iter": 5, "random_state": 0, **params}).fit(X)


class Rounding(GibbsLDA):
    """scikit-learn's checks feed fractions, which are no counts."""

    def _check_samples(self, X, *, reset):
        X = super()._check_samples(X, reset=reset)
        return X.ceil() if sparse.issparse(X) else np.where(X < 0, X, np.ceil(X))


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks_pass():
    assert_passes_checks(Rounding(3, n_iter=5))


@pytest.mark.filterwarnings("ignore")
def test_reuters_is_as_likely_as_with_lda():
    X = lda.datasets.load_reuters()
    peer = lda.LDA(20, n_iter=100, alpha=0.1, eta=0.01, random_state=0, refresh=100).fit(X)
    for blocks in (1, None, 8):
        model = fit(X, n_components=20, n_iter=100, n_blocks=blocks)
        assert model.log_likelihoods_[-1] == pytest.approx(peer.loglikelihood(), rel=0.006)
    assert np.abs(model.transform(X) - model.doc_topic_).sum(axis=1).mean() < 0.2
    chances = model.transform(X) @ model.components_
    assert model.perplexity(X) == pytest.approx(np.exp(-(X * np.log(chances)).sum() / X.sum()))


def test_every_form_of_input_gives_one_model():
    expected = fit()
    ids = TokenLists([[0, 0, 2], [], [1, 2, 2]], 3)
    for X in (sparse.csr_array(COUNTS), sparse.csc_matrix(COUNTS), COUNTS.tolist(), ids, TEXTS):
        model = fit(X)
        assert_array_equal(model.components_, expected.components_)
        assert_array_equal(model.transform(X), expected.transform(COUNTS))
    assert_array_equal(model.transform([["yak", "cow"]]), expected.transform([[0, 0, 1]]))
    assert model.top_words(2) == expected.top_words(2, ["ant", "bee", "cow"])
    assert_allclose([model.components_.sum(axis=1), model.doc_topic_.sum(axis=1)], 1)


def test_a_steered_chain_resumes_to_the_same_bits(tmp_path):
    model = fit(TEXTS, n_iter=0, dtype="float64").set_assignments([0, 0, 1, 2, 1, 1])
    assert_array_equal(model.doc_topic_counts_, [[2, 1, 0], [0, 0, 0], [0, 2, 1]])
    copies = stored_copies(model.pin("cow", 2).sweep(3), tmp_path)
    model.sweep(20)
    assert_array_equal(model.topic_word_counts_[:, 2], [0, 0, 3])
    for copy in copies:
        assert_array_equal(copy.sweep(20).log_likelihoods_, model.log_likelihoods_)
        assert copy.top_words() == model.top_words()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fit([[1, -1]]), "Negative"),
        (lambda: fit([[1, 0.5]]), r"x\[0, 1\].*whole number"),
        (lambda: fit(alpha=0), "alpha"),
        (lambda: fit(beta=[1, 2]), "beta"),
        (lambda: fit(n_iter=-1), "n_iter"),
        (lambda: TokenLists([[0], [1, -1]], 2), r"documents\[1\]\[1\]"),
        (lambda: fit().set_assignments([2**16] * 6), r"assignments\[0\]"),
        (lambda: fit().pin("ant", 0), "word"),
        (lambda: fit().transform(TEXTS), "lists of words"),
        (lambda: punchcut.draw([1, -1]), r"weights\[1\]"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_ctrl_c_keeps_the_sweeps_done(capsys):
    model = fit(verbose=1)
    assert "5/5" in capsys.readouterr().err
    threading.Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        model.sweep(10**9)
    assert len(model.log_likelihoods_) > 5


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_samplers(dtype):
    a, v = np.random.default_rng(0).integers(50, size=(2, 200)).astype(dtype)
    a[0] = v[0] = np.nan
    a.sort()
    for side in ("left", "right"):
        assert_array_equal(punchcut.searchsorted(a, v, side), np.searchsorted(a, v, side))
    draws = punchcut.draw(np.array([1, 0, 3], dtype), 10_000, random_state=0)
    assert_allclose(np.bincount(draws), [2500, 0, 7500], rtol=0.06)
    assert punchcut.draw(np.array([0, 2, 0], dtype)) == 1


def test_the_example_prints_a_folders_topics(tmp_path):
    for index, text in enumerate(["rain cloud wind ", "flour yeast oven "] * 3):
        (tmp_path / f"{index}.txt").write_text(text * 9)
    script = Path(__file__).parents[2] / "examples" / "folder_topics.py"
    output = subprocess.check_output([sys.executable, script, tmp_path, "--topics", "2"], text=True)
    assert "cloud rain wind" in output and "flour oven yeast" in output
