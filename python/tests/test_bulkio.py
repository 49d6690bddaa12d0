"""`punchcut.bulkio`, on the project's fixtures and on files that uproot writes."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import awkward as ak
import numpy as np
import pandas as pd
import pytest
import uproot
from numpy.testing import assert_array_equal, assert_equal

from punchcut import bulkio

DATA = Path(__file__).parents[2] / "bulkio" / "tests" / "data"
EVENTS = (DATA / "zstd.root", "events")
V = np.arange(-100, 100)


def test_each_shape_has_its_python_form():
    found = bulkio.arrays(*EVENTS, ["i16", "b", "grid", "pairs", "text", "point", "tracks"])
    assert found["i16"].dtype == np.int16 and found["b"].dtype == bool
    assert_array_equal(found["i16"], V)
    assert_array_equal(found["grid"], V[:, None, None] + np.arange(6).reshape(2, 3))
    assert_array_equal(found["pairs"].counts, np.arange(200) % 4)
    assert found["pairs"][2].tolist() == [[-98, -97], [-96, -95]]
    assert found["pairs"][-2:].tolist() == found["pairs"].tolist()[-2:]
    assert found["text"][:4].tolist() == ["", "b", "cc", "ddd"] and found["text"][7] == "h" * 300
    assert_array_equal(found["point"]["ids"], V[:, None] + [0, 1])
    assert list(found["tracks"]) == ["tracks.pt", "tracks.cells[2]"]
    assert pickle.loads(pickle.dumps(found["text"])).tolist() == found["text"].tolist()
    with pytest.raises(IndexError):
        found["text"][200]


@pytest.mark.parametrize("codec", [None, uproot.ZLIB(1), uproot.LZMA(1), uproot.ZSTD(1)])
def test_a_file_from_another_writer_is_read(tmp_path, codec):
    rng, path = np.random.default_rng(0), tmp_path / "a file é.root"
    counts = rng.poisson(2, 3000)
    x, jets = rng.integers(9, size=(3000, 2)), ak.unflatten(rng.random(counts.sum()), counts)
    with uproot.recreate(path, compression=codec) as file:
        tree = file.mktree("dir/tree", {"x": np.dtype((np.int64, (2,))), "jets": "var * float64"})
        for start in range(0, 3000, 700):
            tree.extend({"x": x[start : start + 700], "jets": jets[start : start + 700]})
    assert bulkio.trees(path) == ["dir/tree"] and bulkio.entries(path, "dir/tree") == 3000
    found = bulkio.arrays(path, "dir/tree", entry_start=650, entry_stop=2900)
    assert_array_equal(found["x"], x[650:2900])
    assert found["jets"].tolist() == jets[650:2900].tolist()


def test_dtypeshape_describes_the_arrays():
    types = bulkio.dtypeshape(*EVENTS, ["grid", "pairs", "name", "point", "tracks"])
    assert types["grid"] == (np.float32, (200, 2, 3), "fixed")
    assert types["pairs"] == (np.int16, (200, None, 2), "variable")
    assert types["name"].kind == "string" and types["point"].dtype.names == ("x", "ok", "ids", "q")
    assert types["tracks"]["tracks.pt"].shape == (200, None)


def test_unswapped_arrays_have_big_endian_dtypes():
    names = ["f64", "grid", "hits", "point"]
    raw, native = (bulkio.arrays(*EVENTS, names, swap_bytes=swap) for swap in (False, True))
    assert (raw["f64"].dtype.str, raw["hits"].values.dtype.str) == (">f8", ">f4")
    assert raw["point"].dtype["q"].str == ">i2"
    for name in names:
        assert_equal(raw[name].tolist(), native[name].tolist())


def test_out_is_filled_in_place():
    out = {"grid": np.zeros((300, 2, 3), np.float32), "hits": np.zeros(400, np.float32)}
    out["point"] = np.zeros(200, bulkio.dtypeshape(*EVENTS, "point")["point"].dtype)
    found, fresh = (bulkio.arrays(*EVENTS, [*out, "u8"], out=given) for given in (out, None))
    for name in fresh:
        assert_equal(found[name].tolist(), fresh[name].tolist())
    assert np.shares_memory(found["grid"], out["grid"]) and out["point"]["q"][0] == -100
    assert np.shares_memory(found["hits"].values, out["hits"])


@pytest.mark.parametrize(
    ("out", "message"),
    [
        (np.zeros(200), "dtype float32"),
        (np.zeros(400, np.float32)[::2], "contiguous"),
        (np.zeros((2, 100), np.float32), r"expected \(n\)"),
        (np.zeros(199, np.float32), "at least 200"),
        (np.frombuffer(bytes(800), np.float32), "read-only"),
    ],
)
def test_an_unfit_out_is_refused(out, message):
    with pytest.raises(ValueError, match=message):
        bulkio.arrays(*EVENTS, "f32", out={"f32": out})


def test_outs_must_not_overlap():
    out = np.zeros(200, np.float32)
    with pytest.raises(ValueError, match="overlapping"):
        bulkio.arrays(*EVENTS, ["f32", "half"], out={"f32": out, "half": out})


def test_clusters_stay_valid_and_run_through_files():
    paths = [DATA / "lz4.root", str(DATA / "none.root")]
    clusters = list(bulkio.iterate(paths, "events", ["i64", "floats"], entry_start=150))
    assert [start for start, _, _ in clusters] == [150] + [stop for _, stop, _ in clusters[:-1]]
    assert_array_equal(np.concatenate([part["i64"] for *_, part in clusters]), np.r_[V[150:], V])
    assert all(len(part["floats"]) == stop - start for start, stop, part in clusters)


def test_recarray_has_a_field_a_branch():
    rows = bulkio.recarray(*EVENTS, ["i8", "coarse", "point"], entry_start=1, entry_stop=3)
    assert rows.dtype.names == ("i8", "coarse", "point.x", "point.ok", "point.ids", "point.q")
    assert rows["coarse"].tolist() == [[-99, -98], [-98, -97]]
    with pytest.raises(ValueError, match="`hits`"):
        bulkio.recarray(*EVENTS, ["i8", "hits"])


def test_frames_have_a_column_for_each_number():
    names = ["f32", "box[2][2]", "point", "text", "hits"]
    frame = bulkio.pandas(*EVENTS, names, entry_start=10)
    assert list(frame.columns[:3]) == ["f32", "box[0][0]", "box[0][1]"] and len(frame) == 190
    row = frame.loc[13]
    assert (row["f32"], row["point.ids[1]"], row["text"]) == (-21.75, -86, "nnn")
    assert row["hits"] == [-87]
    parts = bulkio.iterate_pandas(*EVENTS, names, entry_start=10, step=64)
    pd.testing.assert_frame_equal(pd.concat(parts), frame)


def test_errors_have_their_kinds(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        bulkio.arrays(tmp_path / "absent.root", "events")
    with pytest.raises(KeyError, match="no branch `f33`"):
        bulkio.arrays(*EVENTS, "f33")
    with pytest.raises(bulkio.UnsupportedError, match="TNamed"):
        bulkio.arrays(DATA / "special.root", "note")
    with pytest.raises(ValueError, match="`entry_start` is -1"):
        bulkio.arrays(*EVENTS, "f32", entry_start=-1)
    (tmp_path / "cut.root").write_bytes(EVENTS[0].read_bytes()[:20000])
    with pytest.raises(bulkio.DamagedError, match=r"cut\.root.*truncated"):
        bulkio.arrays(tmp_path / "cut.root", "events")


def test_branches_that_are_left_out_are_named():
    with pytest.warns(UserWarning, match="`points`"):
        assert "points" not in bulkio.arrays(DATA / "nested.root", "events")
    with pytest.warns(UserWarning, match="`late`"):
        assert list(bulkio.pandas(DATA / "special.root", "uneven")) == ["x"]
    assert "points" in bulkio.branches(DATA / "nested.root", "events")


def test_threads_read_alike_and_are_counted():
    before = bulkio.performance()
    with ThreadPoolExecutor(2) as pool:
        one, two = pool.map(lambda n: bulkio.arrays(DATA / "special.root", "big", n_jobs=n), (1, 2))
    assert_array_equal(one["x"], two["x"])
    assert bulkio.performance()["bytes_unpacked"] - before["bytes_unpacked"] == 40_000_000


@pytest.mark.parametrize(
    "names", [("event/tracks/tracks.pt", "event/tracks"), ("event/id", "event")]
)
def test_a_branch_may_be_asked_for_alone_and_in_its_group(names):
    member, group = names
    for order in ([member, group], [group, member]):
        found = bulkio.arrays(*EVENTS, order)
        assert found[member].tolist() == found[group][member[len(group) + 1 :]].tolist()


def test_a_column_of_no_strings_is_text():
    assert bulkio.pandas(*EVENTS, "text", entry_stop=0)["text"].str.len().sum() == 0


def test_strings_compare_entry_by_entry_and_masks_select_entries():
    found = bulkio.arrays(*EVENTS, ["text", "i16", "pairs"])
    text, words = found["text"], np.array(found["text"].tolist())
    for word in ("", "cc", "cd", "h" * 300, "é", "\\"):
        assert_array_equal(text == word, words == word)
        assert_array_equal(text != word, words != word)
    assert_array_equal(found["i16"][text == b"cc"], V[words == "cc"])
    assert_array_equal(text == text[::-1], words == words[::-1])
    for index in (text == "cc", [7, -1, 7], text == "absent", slice(None, None, -3)):
        picked = np.arange(200)[index]
        assert text[index].tolist() == words[picked].tolist()
        assert found["pairs"][index].tolist() == [found["pairs"][at].tolist() for at in picked]
    with pytest.raises(TypeError, match="compare `values`"):
        _ = found["pairs"] == 0
