"""RNTuples and nested vectors beside uproot and ROOT, the hand-off, and a call on an open tree.

It needs ROOT's `root-config` on the path. ROOT writes the files, with zstd. Each time runs from
opening the file to having whole arrays.
"""

import tempfile
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import uproot
from bulkio_energy import compile_with_root, output, program

from punchcut import bulkio

import report
from harness import OURS, Case, Result, measure

FILES = {
    "floats": "RNTuple, 4 x 4000000 floats",
    "lists": "RNTuple, 4 x 1000000 lists",
    "nested": "tree, 300000 vector<vector<float>>",
}


def beside_uproot(path: Path, threads: int) -> Mapping[str, Callable[[], Any]]:
    def peer(**options: Any) -> Any:
        with uproot.open(path, handler=uproot.MemmapSource, array_cache=None, **options) as file:
            return file["events"].arrays()

    calls: dict[str, Callable[[], Any]] = {
        OURS: partial(bulkio.awkward, path, "events"),
        "uproot": peer,
    }
    if threads > 1:
        # Closing the file shuts the pool down.
        pooled = partial(ThreadPoolExecutor, threads)
        calls["uproot with a pool"] = lambda: peer(
            decompression_executor=pooled(), interpretation_executor=pooled()
        )
    return calls


def agree(ours: Any, peer: Any) -> None:
    assert ak.array_equal(ours, peer, check_parameters=False)


def reading(kind: str, root: Path, threads: int) -> Result:
    path = root.with_name(f"{kind}.root")
    result = measure(Case(FILES[kind], threads, partial(beside_uproot, path, threads), agree))
    seconds = dict(result.seconds)
    if kind != "nested":
        runs = [program(root, kind, path, str(count)) for count in {1, threads}]
        first = np.asarray(ak.ravel(bulkio.awkward(path, "events", "x0")))
        np.testing.assert_array_equal([run["sum"] for run in runs], first.sum(dtype=np.float64))
        seconds["ROOT"] = min(run["seconds"] for run in runs)
    if threads == 1:
        before = bulkio.performance()["decompressing"]
        bulkio.arrays(path, "events", n_jobs=1)
        seconds["the codec alone"] = bulkio.performance()["decompressing"] - before
    return Result(result.case, seconds)


def handing_on(path: Path, threads: int) -> Result:
    calls = {name: getattr(bulkio, name) for name in ("pandas", "awkward", "arrow")}
    ways = {
        name: partial(call, path, "events") for name, call in {OURS: bulkio.arrays, **calls}.items()
    }

    def as_long(arrays: Any, handed: Any) -> None:
        assert len(arrays["x0"]) == len(handed)

    return measure(Case(f"`arrays` of {FILES[path.stem]}", threads, lambda: ways, as_long))


def open_tree(path: Path, kind: str) -> str:
    """One call for each of 57 small branches, less the time in the reader's own stages."""
    names = [f"x{index}" for index in range(57)]
    with uproot.recreate(path, compression=uproot.ZSTD(1)) as file:
        tree = getattr(file, kind)("events", dict.fromkeys(names, np.dtype(np.float32)))
        tree.extend(dict.fromkeys(names, np.arange(1000, dtype=np.float32)))
    tree, rounds = bulkio.open(path)["events"], []
    for _ in range(101):
        before, start = bulkio.performance(), time.perf_counter()
        for name in names:
            tree.arrays(name)
        spent, after = time.perf_counter() - start, bulkio.performance()
        decoding = sum(after[stage] - before[stage] for stage in ("decompressing", "decoding"))
        rounds.append(((spent - decoding) / len(names), decoding / len(names)))
    overhead, decoding = sorted(rounds)[50]
    return f"{report.duration(overhead)}, plus {report.duration(decoding)} of decoding"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "modern")
        compile_with_root(root)
        output(root, "write", folder)
        print(report.tables([reading(kind, root, threads) for kind in FILES for threads in (1, 2)]))
        print(report.tables([handing_on(Path(folder, f"{kind}.root"), 2) for kind in FILES]))
        for name, kind in {"tree": "mktree", "RNTuple": "mkrntuple"}.items():
            print(f"A call on an open {name}: {open_tree(Path(folder, 'small.root'), kind)}.")


if __name__ == "__main__":
    main()
