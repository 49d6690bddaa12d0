"""The hand-off to Arrow, awkward and pandas."""

import gc
import time
import weakref
from pathlib import Path

import awkward as ak
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from punchcut import bulkio
from punchcut.bulkio import _frames

DATA = Path(__file__).parents[2] / "bulkio" / "tests" / "data"
EVENTS = (DATA / "zstd.root", "events")


def test_arrow_and_awkward_share_the_buffers():
    found = bulkio.arrays(DATA / "ntuple.root", "events", ["lists", "word"])
    lists, word = found["lists"], found["word"]
    _, outer, _, inner, _, values = pa.array(lists).buffers()
    ours = [lists.offsets, lists.values.offsets, lists.values.values, word.offsets, word.values]
    theirs = [outer, inner, values, *pa.array(word).buffers()[1:]]
    assert [buffer.address for buffer in theirs] == [array.ctypes.data for array in ours]
    layout = lists.to_awkward().layout
    assert np.shares_memory(layout.offsets.data, lists.offsets)
    assert np.shares_memory(layout.content.content.data, lists.values.values)


def test_polars_and_pyarrow_take_arrays_as_they_are():
    found = bulkio.arrays(*EVENTS, ["hits", "pairs", "flags", "text"])
    for array in found.values():
        for part in (array, array[3:40], array[array.counts > 1], array[:0]):
            assert pl.Series(part).to_list() == pa.array(part).to_pylist() == part.tolist()
    assert pl.Series(found["hits"]).dtype == pl.List(pl.Float32)
    assert pl.DataFrame(found).shape == pa.table(found).shape == (200, 4)
    swapped = bulkio.arrays(*EVENTS, "hits", swap_bytes=False)["hits"]
    assert pa.array(swapped).to_pylist() == swapped.to_awkward().tolist() == swapped.tolist()


def test_every_branch_of_a_tree_is_handed_on():
    table, records = bulkio.arrow(*EVENTS), bulkio.awkward(*EVENTS)
    table.validate(full=True)
    assert table.to_pylist() == records.tolist()
    assert str(records["grid"].type) == "200 * 2 * 3 * float32"
    assert records["event", "tracks", "tracks.pt"][2].tolist() == [-98, -97]
    assert records["point"][0].tolist() == {"x": -25, "ok": True, "ids": [-100, -99], "q": -100}
    assert ak.sum(records["hits"]) == bulkio.arrays(*EVENTS, "hits")["hits"].values.sum()


def test_memory_lives_as_long_as_arrow_holds_it():
    values = np.arange(5.0)
    alive, column = weakref.ref(values), pa.array(bulkio.Jagged(values, np.array([0, 2, 5])))
    bulkio.Jagged(values, np.array([0, 5])).__arrow_c_array__()
    del values
    gc.collect()
    assert alive() is not None and column.to_pylist() == [[0, 1], [2, 3, 4]]
    del column
    time.sleep(0.01)
    assert alive() is None


@pytest.mark.parametrize("offsets", [[0, 9], [-1, 2], [0, 3, 2]])
def test_false_offsets_do_not_reach_arrow(offsets):
    with pytest.raises(ValueError, match="offsets"):
        pa.array(bulkio.Jagged(np.arange(5), np.array(offsets)))


@pytest.mark.parametrize("parts", [["é".encode(), b"a"], [b"\xff", b"a"], [b"\xc3", b"\xa9"]])
def test_arrow_gets_only_utf8(parts):
    offsets = np.cumsum([0, *map(len, parts)])
    text = bulkio.Strings(np.frombuffer(b"".join(parts), np.uint8), offsets)
    pa.array(text).validate(full=True)
    assert pa.array(text).to_pylist() == text.tolist()


def test_frames_hold_variable_entries_in_arrow_columns(monkeypatch):
    read = (DATA / "ntuple.root", "events", ["floats", "word", "words", "hit"])
    frame = bulkio.pandas(*read)
    assert frame["floats"].dtype == pd.ArrowDtype(pa.large_list(pa.float32()))
    assert frame["floats"].list.len().tolist() == [entry % 4 for entry in range(50)]
    assert frame.loc[2, "words"] == ["cc", "ddd"] and frame["word"].str.upper()[2] == "CC"
    monkeypatch.setattr(_frames, "_has_pyarrow", lambda: False)
    plain = bulkio.pandas(*read)
    assert plain.loc[2, "floats"].tolist() == frame.loc[2, "floats"] == [0.5, 0.75]
    assert plain["word"].tolist() == frame["word"].tolist()
