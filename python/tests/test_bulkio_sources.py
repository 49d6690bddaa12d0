"""Open trees, many files, file objects, Ctrl-C and the Dask example."""

import io
import pickle
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

import awkward as ak
import fsspec
import numpy as np
import pytest
import uproot
from numpy.testing import assert_array_equal

from punchcut import bulkio

DATA = Path(__file__).parents[2] / "bulkio" / "tests" / "data"


def write(path, columns, kind="mktree", basket=10**9, **options):
    with uproot.recreate(path, **options) as file:
        types = {name: ak.type(column).content for name, column in columns.items()}
        tree = getattr(file, kind)("events", types)
        for start in range(0, len(columns["x"]), basket):
            tree.extend({name: column[start : start + basket] for name, column in columns.items()})
    return path


@pytest.fixture
def runs(tmp_path):
    """`x` counts through a tree, an RNTuple with one more field, and an empty tree."""
    x = np.arange(30)
    hits = ak.unflatten(np.repeat(x, x % 3), x % 3)
    write(tmp_path / "run1.root", {"x": x[:10], "hits": hits[:10]})
    write(tmp_path / "run2.root", {"y": x[10:], "hits": hits[10:], "x": x[10:]}, "mkrntuple")
    write(tmp_path / "run3.root", {"x": x[:0], "hits": hits[:0]})
    return tmp_path


def test_an_open_tree_is_parsed_once(tmp_path):
    path = shutil.copy(DATA / "zstd.root", tmp_path)
    with bulkio.open(path) as file:
        tree = file["events"]
        assert tree is file["events"] and list(file) == file.trees() == ["events"]
        assert pickle.loads(pickle.dumps(tree)).entries() == 200
        with pytest.raises(KeyError, match="no tree `evnts`"):
            file["evnts"]
    Path(path).unlink()
    assert tree.arrays("i32")["i32"].sum() == tree.pandas("i32")["i32"].sum() == -100
    with pytest.raises(ValueError, match="closed"):
        file["events"]


def test_a_path_may_name_its_tree(tmp_path):
    odd = shutil.copy(DATA / "zstd.root", tmp_path / "a:b [1].root")
    for found in (
        bulkio.arrays(f"{odd}:events", "i32"),
        bulkio.arrays(f"{odd}:events", branches=["i32"]),
        bulkio.arrays(odd, "events", "i32"),
        bulkio.open(f"{odd}:events").arrays("i32"),
    ):
        assert list(found) == ["i32"] and found["i32"].sum() == -100
    assert bulkio.entries(f"{DATA / 'special.root'}:cycles;1") == 3
    with pytest.raises(TypeError, match="no `tree`"):
        bulkio.arrays(odd)
    with pytest.raises(FileNotFoundError, match="no file matches"):
        bulkio.arrays(tmp_path / "run*.root", "events")


def test_many_files_are_one_tree(runs):
    names = [f"{runs}/run1.root:events", f"{runs}/run[23].root:events"]
    for tree in (bulkio.open(runs / "run*.root")["events"], bulkio.open(names)):
        assert tree.entries() == 30 and tree.dtypeshape()["x"].shape == (30,)
        for start, stop in ((0, 99), (4, 17), (12, 15), (40, 50)):
            window, x = {"entry_start": start, "entry_stop": stop}, np.arange(30)[start:stop]
            found = tree.arrays(["x", "hi*", "?"], **window)
            assert list(found) == ["x", "hits"]
            assert found["hits"].tolist() == [[each] * (each % 3) for each in x]
            assert_array_equal(tree.recarray("x", **window)["x"], x)
            assert tree.pandas("x", **window)["x"].to_dict() == {each: each for each in x}
        assert [cluster[:2] for cluster in tree.iterate("?")] == [(0, 10), (10, 30)]
    with pytest.raises(ValueError, match=r"`y` is missing in .*run1"):
        bulkio.arrays([runs / "run2.root", runs / "run1.root"], "events", "?")
    with pytest.raises(FileNotFoundError, match="absent"):
        bulkio.arrays([runs / "run1.root", runs / "absent.root"], "events")


class Counted(io.BytesIO):
    requests = received = 0

    def read(self, size):
        self.requests, self.received = self.requests + 1, self.received + size
        return super().read(size)


@pytest.mark.parametrize("kind", ["mktree", "mkrntuple"])
def test_a_file_object_is_read_in_few_requests(tmp_path, kind):
    rng = np.random.default_rng(0)
    x, counts = rng.random(100_000), rng.poisson(1, 100_000)
    hits = ak.unflatten(rng.random(counts.sum()), counts)
    data = write(tmp_path / "a.root", {"x": x, "hits": hits}, kind, 5000).read_bytes()
    tree = bulkio.open(file := Counted(data))["events"]
    for read in (tree.arrays, lambda: [*tree.iterate(step=3000)]):
        file.requests = 0
        read()
        assert file.requests == 1
    file.received = 0
    assert_array_equal(tree.arrays("x", entry_start=50_000, entry_stop=50_009)["x"], x[50_000:][:9])
    assert file.received < len(data) / 5
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(lambda _: bulkio.arrays(file, "events", "hits"), range(8)):
            assert_array_equal(found["hits"].values, ak.flatten(hits))


def test_fsspec_files_are_sources_and_their_errors_pass_through():
    with fsspec.open("memory://events.root", "wb") as file:
        file.write((DATA / "ntuple.root").read_bytes())
    with fsspec.open("memory://events.root") as file:
        assert bulkio.awkward([file, file], "events", "word")["word"][52] == "cc"

    class Broken(io.BytesIO):
        def read(self, size):
            raise ConnectionError("gone")

    with pytest.raises(ConnectionError, match="gone"):
        bulkio.open(Broken(b"root"))
    with pytest.raises(TypeError, match="binary file"):
        bulkio.open(io.StringIO("root"))


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="it needs a timer's signal")
@pytest.mark.parametrize("kind", ["mktree", "mkrntuple"])
def test_a_long_read_stops_on_ctrl_c(tmp_path, kind):
    x = np.zeros(300_000_000, np.uint8)
    path = write(tmp_path / "long.root", {"x": x}, kind, 4_000_000, compression=uproot.ZSTD(1))
    tree, before = bulkio.open(path)["events"], bulkio.performance()["baskets"]

    def interrupt(*_):
        if bulkio.performance()["baskets"] > before:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise KeyboardInterrupt

    handler = signal.signal(signal.SIGALRM, interrupt)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
            tree.arrays(n_jobs=1)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler)
    assert bulkio.performance()["baskets"] - before < 75
    assert tree.arrays(entry_stop=2)["x"].tolist() == [0, 0]


def test_the_dask_example_sums_a_histogram(monkeypatch, runs):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples")
    example, edges = import_module("dask_histogram"), np.linspace(0, 30, 7)
    counts = example.histogram_on_two_workers(sorted(runs.iterdir()), "events", "hits", edges)
    x = np.arange(30)
    assert_array_equal(counts, np.histogram(np.repeat(x, x % 3), edges)[0])
