"""`punchcut.bulkio` beside uproot, from opening the file to having the arrays.

uproot writes the files. On two threads it is timed with and without a pool of its own.
`bulkio_energy.py` has the comparison with ROOT.
"""

import tempfile
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import uproot

from punchcut import bulkio

from harness import OURS, Case, Settings

FOLDER = tempfile.TemporaryDirectory()
CODECS = {"none": None, "zlib": uproot.ZLIB(1), "LZ4": uproot.LZ4(1), "zstd": uproot.ZSTD(1)}
CODECS["LZMA"] = uproot.LZMA(1)


def numbers(rng: np.random.Generator, shape: Any) -> Any:
    """Rounded, as a detector's readings are, so that every codec gains something."""
    return (np.round(rng.normal(0, 120, shape)) / 4).astype(np.float32)


def lists(rng: np.random.Generator, entries: int) -> Any:
    counts = rng.poisson(4, entries)
    return ak.unflatten(numbers(rng, counts.sum()), counts)


def strings(rng: np.random.Generator, entries: int) -> Any:
    return ak.Array(rng.integers(10**6, size=entries).astype(str).tolist())


def matrices(rng: np.random.Generator, entries: int) -> Any:
    return numbers(rng, (entries, 8, 8))


@cache
def written(make: Any, entries: int, branches: int, basket: int, codec: str, seed: int) -> Path:
    rng = np.random.default_rng(seed)
    path = Path(FOLDER.name) / f"{make.__name__}-{entries}-{branches}-{basket}-{codec}.root"
    columns = {f"x{index}": make(rng, entries) for index in range(branches)}
    with uproot.recreate(path, compression=CODECS[codec]) as file:
        tree = file.mktree("events", {name: ak.type(x).content for name, x in columns.items()})
        for start in range(0, entries, basket):
            tree.extend({name: x[start : start + basket] for name, x in columns.items()})
    return path


def flat(result: Any) -> Any:
    """The first column's values."""
    first = result["x0"]
    if isinstance(first, bulkio.Jagged):
        return first.values
    if isinstance(first, ak.Array):
        return ak.to_numpy(ak.flatten(ak.without_parameters(first), axis=None))
    return np.asarray(first).ravel()


def agree(ours: Any, peer: Any) -> None:
    np.testing.assert_array_equal(flat(ours), flat(peer))


def reading(
    file: Callable[[], Path], call: str, threads: int, **window: int
) -> Mapping[str, Callable[[], Any]]:
    path = file()
    is_fixed = bulkio.dtypeshape(path, "events", "x0")["x0"].kind == "fixed"
    library = "pd" if call == "pandas" else "np" if is_fixed else "ak"

    def peer(**options: Any) -> Any:
        source = uproot.MemmapSource
        with uproot.open(path, handler=source, array_cache=None, **options) as opened:
            return opened["events"].arrays(filter_name="x*", library=library, **window)

    ours = partial(getattr(bulkio, call), path, "events", "x*", **window)
    calls: dict[str, Callable[[], Any]] = {OURS: ours, "uproot": peer}
    if threads > 1:
        # Closing the file shuts the pool down.
        pooled = partial(ThreadPoolExecutor, threads)
        calls["uproot with a pool"] = lambda: peer(decompression_executor=pooled())
    return calls


def case(name: str, threads: int, *file: Any, call: str = "arrays", **window: int) -> Case:
    prepare = partial(reading, partial(written, *file), call, threads, **window)
    return Case(name, threads, prepare, agree)


def cases(settings: Settings) -> Iterator[Case]:
    for entries in settings.sizes or [2_000_000]:
        for codec in ("none", "LZ4", "zlib", "zstd"):
            for threads in (1, 2):
                name = f"4 x {entries} floats, {codec}"
                yield case(name, threads, numbers, entries, 4, 8000, codec, settings.seed)


def wide_cases(settings: Settings) -> Iterator[Case]:
    files = {
        "tiny 4 x 100": (numbers, 100, 4, 100, "zlib"),
        "wide 500 x 10000": (numbers, 10_000, 500, 5000, "zstd"),
        "small baskets 4 x 200000": (numbers, 200_000, 4, 250, "zstd"),
        "huge baskets 4 x 10000000": (numbers, 10_000_000, 4, 5_000_000, "zstd"),
        "LZMA 4 x 250000": (numbers, 250_000, 4, 8000, "LZMA"),
        "lists 4 x 500000": (lists, 500_000, 4, 4000, "zstd"),
        "strings 1 x 500000": (strings, 500_000, 1, 4000, "zstd"),
        "matrices 2 x 50000": (matrices, 50_000, 2, 500, "LZ4"),
    }
    usual = (numbers, 2_000_000, 4, 8000, "zstd", settings.seed)
    for threads in (1, 2):
        for name, file in files.items():
            yield case(name, threads, *file, settings.seed)
        yield case("pandas 4 x 2000000", threads, *usual, call="pandas")
        window = {"entry_start": 1_000_000, "entry_stop": 1_000_100}
        yield case("100 entries of 2000000", threads, *usual, call="arrays", **window)
