"""RNTuples and nested containers: the fixtures of `nested.C`, uproot's files, and real ones."""

import pickle
import warnings
from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import uproot
from numpy.testing import assert_allclose

from punchcut import bulkio

DATA = Path(__file__).parents[2] / "bulkio" / "tests" / "data"
SAMPLES = Path(__file__).parents[3] / "shared" / "root-files" / "more"
ENTRIES = range(50)


def several(make):
    return lambda e: [make(e + k) for k in range(e % 4)]


def two(make):
    return lambda e: [make(e), make(e + 1)]


def keyed(make):
    return several(lambda e: (e, make(e)))


def word(e):
    return chr(97 + e % 26) * (300 if e == 7 else e % 5)


def point(e):
    return {"x": e / 4, "n": e}


floats, words = several(lambda e: e / 4), several(word)
lists, ranks = several(floats), several(lambda e: (str(100 + e), e))
BOTH = {
    "words": words,
    "lists": lists,
    "ranks": ranks,
    "deep": several(lists),
    "flag_lists": several(several(lambda e: e % 3 == 0)),
}
TREE = BOTH | {
    "pairs": ranks,
    "word_lists": several(words),
    "keyed_floats": keyed(floats),
    "keyed_ranks": keyed(ranks),
    "rank_lists": several(ranks),
    "pair_lists": several(ranks),
    "split.first": several(lambda e: str(100 + e)),
    "leaves": lambda e: {"n": e % 4, "run": floats(e)},
    "holder/words": words,
    "holder/lists": lists,
    "holder/twice": two(floats),
    "holder/labels": two(word),
    "holder/bits": lambda e: [bool(e >> bit & 1) for bit in range(3)],
    "jets.tag": words,
    "jets.label": words,
    "jets.floats": lists,
    "jets.lists": several(lists),
    "jets.ranks": several(ranks),
    "jets.both": several(two(word)),
    "jets.labels": several(two(word)),
}
NTUPLE = BOTH | {
    **{f"i{bits}": lambda e: e - 30 for bits in (8, 16, 32, 64)},
    **{f"u{bits}": lambda e, bits=bits: (e - 30) % 2**bits for bits in (8, 16, 32, 64)},
    **dict.fromkeys(
        ["f32", "f64", "half", "single", "truncated", "quantized", "changing"],
        lambda e: (e - 30) / 4,
    ),
    "b": lambda e: e % 3 == 0,
    "floats": floats,
    "word": word,
    "points": several(point),
    "points/x": floats,
    "xs": floats,
    "count": lambda e: e % 4,
    "grid": lambda e: [[e, e + 1], [e + 2, e + 3]],
    "twice": two(floats),
    "corners": two(point),
    "corners.n": two(int),
    "bits": TREE["holder/bits"],
    "maybe": lambda e: e if e % 2 else None,
    "maybe_twice": lambda e: two(floats)(e) if e % 2 else None,
    "colour": lambda e: e % 3,
    "hit.x": lambda e: e / 4,
    "hit/floats": floats,
    "tuple/_1": word,
    "mixed/n": several(int),
    "late": lambda e: e if e >= 33 else 0,
    "late_words": lambda e: words(e) if e >= 33 else [],
}
FIXTURES = {
    "nested.root": TREE,
    "nested-none.root": TREE,
    "ntuple.root": NTUPLE,
    "ntuple-none.root": NTUPLE,
}


def as_arrow_shows(value):
    if isinstance(value, tuple):
        value = {f"_{index}": member for index, member in enumerate(value)}
    if isinstance(value, dict):
        return {name: as_arrow_shows(member) for name, member in value.items()}
    return list(map(as_arrow_shows, value)) if isinstance(value, list) else value


@pytest.mark.parametrize("file", FIXTURES)
@pytest.mark.parametrize("entries", [ENTRIES, range(26, 47), range(34, 35), range(9, 9)])
def test_each_kind_is_read_and_handed_on(file, entries):
    tree, makers = bulkio.open(DATA / file)["events"], FIXTURES[file]
    window = {"entry_start": entries.start, "entry_stop": entries.stop}
    arrays, awkward, table = (
        call(makers, **window) for call in (tree.arrays, tree.awkward, tree.arrow)
    )
    table.validate(full=True)
    assert ak.validity_error(awkward) == ""
    for name, make in makers.items():
        expected = list(map(make, entries))
        assert arrays[name].tolist() == awkward[name].tolist() == expected, name
        assert table[name].to_pylist() == as_arrow_shows(expected), name


@pytest.mark.parametrize("file", FIXTURES)
def test_clusters_masks_and_pickles_keep_each_kind(file):
    tree, makers = bulkio.open(DATA / file)["events"], FIXTURES[file]
    for start, stop, arrays in tree.iterate(makers, entry_start=3, step=11):
        for name, make in makers.items():
            assert arrays[name].tolist() == list(map(make, range(start, stop))), name
    for name, array in pickle.loads(pickle.dumps(tree.arrays(makers))).items():
        for index in (np.arange(50) % 3 == 1, [7, -1, 7], slice(5, 20), slice(None, None, -7)):
            assert array[index].tolist() == list(map(makers[name], np.arange(50)[index].tolist()))


def test_structs_have_their_python_forms():
    tree = bulkio.open(DATA / "ntuple.root")["events"]
    found = tree.arrays(["hit", "points", "ranks", "maybe", "corners"])
    assert list(found["hit"]) == ["x", "n", "floats"]
    assert found["points"]["n"][3].tolist() == [3, 4, 5] and found["points"][3][1] == point(4)
    assert found["ranks"][2][0] == ("102", 2) and list(found["maybe"][:2]) == [None, 1]
    types = tree.dtypeshape(["deep", "words", "corners", "single", "ranks"])
    assert types["deep"] == (np.float32, (50, None, None, None), "variable")
    assert types["words"] == (np.uint8, (50, None, None), "string")
    assert types["corners"] == ([("x", "f4"), ("n", "i4")], (50, 2), "struct")
    assert types["single"].dtype == np.float64 and types["ranks"].dtype["_0"].hasobject
    assert str(tree.awkward(["tuple", "twice"]).type.content) == (
        "{tuple: (int32, string), twice: 2 * var * float32}"
    )


def test_an_ntuple_fills_out_and_rows():
    tree, out = bulkio.open(DATA / "ntuple.root")["events"], np.full(60, 7, np.int32)
    assert np.shares_memory(tree.arrays("late", out={"late": out})["late"], out)
    assert out.tolist() == [*map(NTUPLE["late"], ENTRIES), *[7] * 10]
    with pytest.raises(ValueError, match="several buffers"):
        tree.arrays("lists", out={"lists": np.zeros(500, np.float32)})
    rows = tree.recarray(["i16", "grid", "count"], entry_start=24, entry_stop=27)
    assert rows["grid"][:, 1, 1].tolist() == [27, 28, 29] and rows["count"].tolist() == [0, 1, 2]


def test_variants_and_unsplit_objects_are_refused():
    with pytest.raises(bulkio.UnsupportedError, match=r"`mixed/either`.*variant"):
        bulkio.arrays(DATA / "ntuple.root", "events", "either")
    with pytest.warns(UserWarning, match="variant") as caught:
        assert list(bulkio.arrays(DATA / "ntuple.root", "events", "mixed")["mixed"]) == ["n"]
    assert caught[0].filename == __file__
    with pytest.raises(bulkio.UnsupportedError, match="vector<Point>"):
        bulkio.arrays(DATA / "nested.root", "events", "points")


@pytest.mark.parametrize("codec", [None, uproot.ZLIB(1), uproot.ZSTD(1)])
def test_what_uproot_writes_by_default_is_read(tmp_path, codec):
    data = ak.Array(
        [
            {
                "x": e / 3,
                "ok": e % 3 == 0,
                "deep": several(lists)(e),
                "words": words(e),
                "points": several(point)(e),
                "inner": {"point": point(e), "pair": (e, word(e))},
                "maybe": point(e) if e % 3 else None,
            }
            for e in range(300)
        ]
    )
    data["grid"] = np.arange(1800, dtype=np.int16).reshape(300, 2, 3)
    with uproot.recreate(tmp_path / "new.root", compression=codec) as file:
        file["dir/events"] = data[:170]
        file["dir/events"].extend(data[170:])
    assert bulkio.trees(tmp_path / "new.root") == ["dir/events"]
    found = bulkio.awkward(tmp_path / "new.root", "dir/events", entry_start=5, entry_stop=280)
    assert found.type.content == data.type.content and found.tolist() == data[5:280].tolist()


def test_geant4_ntuples_are_read_by_column_and_by_row():
    expected = [
        {"n": e, "word": chr(97 + e % 26) * (e % 5), "hits": [e / 4] * (e % 4)} for e in ENTRIES
    ]
    assert bulkio.awkward(DATA / "geant4.root", "columns").tolist() == expected
    rows = bulkio.awkward(DATA / "geant4.root", "rows")["row_wise_branch"]
    assert rows[["n", "word", "hits"]].tolist() == expected


def assert_same(name, ours, theirs):
    if name.startswith("quant"):
        # uproot rounds these in another order than ROOT.
        assert_allclose(ours, theirs, rtol=3e-7)
    else:
        # As text, so that a NaN equals itself.
        assert str(ours.tolist()) == str(theirs.tolist()), name


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="the real files are not part of the repository")
@pytest.mark.parametrize("path", sorted(SAMPLES.glob("*.root")), ids=lambda path: path.stem)
def test_real_files_agree_with_uproot(path):
    with bulkio.open(path) as file, uproot.open(path) as peer:
        assert file.trees()
        for name in file:
            with warnings.catch_warnings(action="ignore"):
                ours, theirs = file[name].awkward(), peer[name]
            if "RNTuple" in peer.classname_of(name):
                whole = theirs.arrays()
                expected = {field: whole[field] for field in whole.fields if "variant" not in field}
            else:
                expected = {branch.name: branch.array() for branch in theirs.branches}
            assert ours.fields == list(expected)
            for field, array in expected.items():
                assert_same(field, ours[field], array)
