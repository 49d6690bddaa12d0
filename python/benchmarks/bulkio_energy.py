"""Sums energies over four branches of 7,500,000 entries: Rust, Python, ROOT and uproot in turn.

It needs cargo, and ROOT's `root-config` on the path. ROOT writes the files.
"""

import os
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any, TypeAlias

import numpy as np
import uproot

from punchcut import bulkio

import report
from harness import OURS, Case, Result

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parents[1]
BRANCHES = ["px", "py", "pz", "mass"]
COMPRESSION = {"none": 0, "LZ4": 404, "zlib": 101, "zstd": 505}
ROUNDS = 3
#: These let the compiler vectorise ROOT's side.
FASTEST = ["-O3", "-march=native", "-ffast-math"]

#: The `energy`, and the `seconds` that it took.
Figures: TypeAlias = Mapping[str, float]


def output(*command: Any, **options: Any) -> str:
    run = subprocess.run(command, check=True, capture_output=True, text=True, **options)
    return str(run.stdout)


def compile_with_root(target: Path) -> None:
    """Builds the program of that name in the folder `root`."""
    compiler, *flags = shlex.split(output("root-config", "--cxx", "--cflags", "--libs"))
    output(compiler, *FASTEST, HERE / "root" / f"{target.name}.cxx", *flags, "-o", target)


def program(*command: Any, threads: int = 1) -> Figures:
    """A program times itself, so that starting it does not count."""
    lines = output(*command, env={**os.environ, "RAYON_NUM_THREADS": str(threads)}).splitlines()
    return {name: float(value) for name, value in map(str.split, lines)}


def summed(clusters: Callable[[], Iterable[Mapping[str, Any]]]) -> Figures:
    start, total = time.perf_counter(), 0.0
    for cluster in clusters():
        px, py, pz, mass = (cluster[name] for name in BRANCHES)
        total += float(np.sqrt(px * px + py * py + pz * pz + mass * mass).sum())
    return {"energy": total, "seconds": time.perf_counter() - start}


def with_punchcut(path: Path, threads: int) -> Iterable[Mapping[str, Any]]:
    return (arrays for _, _, arrays in bulkio.iterate(path, "events", BRANCHES, n_jobs=threads))


def with_uproot(path: Path, step: int, threads: int) -> Iterable[Mapping[str, Any]]:
    with ThreadPoolExecutor(threads) as pool:
        options = {"decompression_executor": pool} if threads > 1 else {}
        with uproot.open(path, handler=uproot.MemmapSource, array_cache=None, **options) as file:
            yield from file["events"].iterate(BRANCHES, step_size=step, library="np")


def measure(codec: str, path: Path, root: Path, threads: int) -> Result:
    rust = CHECKOUT / "target" / "release" / "examples" / "energy"
    ways: dict[str, list[Callable[[], Figures]]] = {
        OURS: [partial(program, rust, path, threads=threads)],
        "punchcut from Python": [partial(summed, partial(with_punchcut, path, threads))],
        "uproot": [
            partial(summed, partial(with_uproot, path, step, count))
            for step in (200_000, 1_000_000, 7_500_000)
            for count in {1, threads}
        ],
    }
    if threads == 1:
        ways["ROOT"] = [partial(program, root, "read", path)]
        ways["ROOT's bulk API"] = [partial(program, root, "bulk", path)]
    runs = {way: list[Figures]() for options in ways.values() for way in options}
    for _ in range(ROUNDS):
        for way, figures in runs.items():
            figures.append(way())
    energies = [figures[0]["energy"] for figures in runs.values()]
    np.testing.assert_allclose(energies, energies[0], rtol=1e-5)

    def typical(way: Callable[[], Figures], figure: str) -> float:
        return median(figures[figure] for figures in runs[way])

    seconds = {name: min(typical(way, "seconds") for way in ways[name]) for name in ways}
    if threads == 1 and codec != "none":
        seconds["the codec alone"] = typical(ways[OURS][0], "decompressing")
    return Result(Case(codec, threads, dict, np.testing.assert_equal), seconds)


def main() -> None:
    example = ["--package", "punchcut-bulkio", "--example", "energy"]
    output("cargo", "build", "--release", *example, cwd=CHECKOUT)
    results = []
    with tempfile.TemporaryDirectory() as folder:
        root, path = Path(folder, "energy"), Path(folder, "events.root")
        compile_with_root(root)
        for codec, setting in COMPRESSION.items():
            output(root, "write", path, str(setting))
            results += [measure(codec, path, root, threads) for threads in (1, 2)]
    print(report.tables(results))


if __name__ == "__main__":
    main()
