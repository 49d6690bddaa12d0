"""Times formulas and kernels beside their peers, on one thread and in cache.

    python benches/generator/run.py [SUBJECT..] [--filter REGEX] [--peers PREFIX]

It needs gcc, NumPy, SciPy, JAX, numba and numexpr. SLEEF and ISPC take part if they are under
PREFIX. With PUNCHCUT_SIMD=avx2, every side keeps to AVX2.
"""

import argparse
import ctypes
import os
import re
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import native

os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
if native.IS_AVX2:
    os.environ["NPY_DISABLE_CPU_FEATURES"] = "X86_V4 AVX512_ICL AVX512_SPR"
    os.environ["NUMBA_CPU_NAME"], os.environ["NUMBA_CPU_FEATURES"] = "haswell", ""
    os.environ["XLA_FLAGS"] = "--xla_cpu_max_isa=AVX2"

# These read the settings above as they load.
import cases  # noqa: E402
import numpy as np  # noqa: E402

# Each subject's cases, and the example that holds punchcut's side.
SUBJECTS = {
    "functions": (cases.functions, "functions"),
    "formulas": (cases.formulas, "formulas"),
    "divergent": (cases.divergent, "kernels"),
    "loops": (cases.loops, "kernels"),
    "short": (cases.short_calls, "kernels"),
}
SIDES = ["punchcut", "plain", "C", "SLEEF", "ISPC", "NumPy", "JAX", "numba", "numexpr"]
ROUNDS, SECONDS = 15, 0.001
# Runs its side this many times, and gives the results unless they are in the outputs.
Runner = Callable[[int], Any]


def aligned(array: cases.Array) -> cases.Array:
    """A copy that starts at a cache line, so that no side's time depends on the allocator."""
    room = np.empty(array.nbytes + 64, np.uint8)
    copy = room[-room.ctypes.data % 64 :][: array.nbytes].view(array.dtype)
    copy[:] = array
    return copy


def runners(case: cases.Case, libraries: dict[str, list[ctypes.CDLL]]) -> list[tuple[str, Runner]]:
    arrays = case.inputs + case.outputs
    addresses = (ctypes.c_void_p * len(arrays))(*[array.ctypes.data for array in arrays])
    repeat, size = libraries["C"][0].repeat, ctypes.c_size_t
    repeat.restype = None

    def compiled(entry: Any) -> Runner:
        return lambda count: repeat(entry, size(case.len), addresses, size(count))

    def interpreted(peer: Callable[..., Any]) -> Runner:
        def run(count: int) -> Any:
            for _ in range(count - 1):
                peer(*arrays)
            return peer(*arrays)

        return run

    found = []
    for side, candidates in libraries.items():
        name = f"run_{'plain_' if side == 'plain' else ''}{case.name}_{case.dtype}"
        found += [
            (side, compiled(library[name])) for library in candidates if hasattr(library, name)
        ]
    return found + [(side, interpreted(peer)) for side, peer in case.peers.items()]


def results(case: cases.Case, runner: Runner) -> cases.Array:
    for output in case.outputs:
        output[:] = 0
    returned = runner(1)
    return np.array(case.outputs if returned is None else returned, float).ravel()


def measure(case: cases.Case, libraries: dict[str, list[ctypes.CDLL]]) -> dict[str, float]:
    """The median nanoseconds of CPU time of a call for each side, which take turns."""
    case.inputs, case.outputs = [*map(aligned, case.inputs)], [*map(aligned, case.outputs)]
    sides = runners(case, libraries)
    ours = results(case, sides[0][1])
    for side, runner in sides[1:]:
        gaps = np.abs(results(case, runner) - ours)
        # A point on the edge of the Mandelbrot set may leave at any step.
        gap = np.quantile(gaps, 0.99) if case.name == "mandelbrot" else gaps.max()
        if not gap <= case.tolerance * np.abs(ours).max():
            raise AssertionError(f"{side} differs by {gap} on {case.name} in {case.dtype}")

    def seconds(runner: Runner, count: int) -> float:
        start = time.process_time()
        runner(count)
        return (time.process_time() - start) / count

    counts = [max(1, int(SECONDS / seconds(runner, 2 + 8000 // case.len))) for _, runner in sides]
    rounds = [
        [seconds(runner, count) for (_, runner), count in zip(sides, counts, strict=True)]
        for _ in range(ROUNDS)
    ]
    times: dict[str, float] = {}
    for (side, _), samples in zip(sides, zip(*rounds, strict=True), strict=True):
        times[side] = min(times.get(side, np.inf), 1e9 * statistics.median(samples))
    return times


def report(subject: str, rows: list[tuple[cases.Case, dict[str, float]]]) -> None:
    sides = [side for side in SIDES if any(side in times for _, times in rows)]
    unit = "a call" if subject == "short" else "an element"
    print(f"\n| {subject}, ns {unit} | {' | '.join(sides)} | times the best peer |")
    print("| --- " * (len(sides) + 2) + "|")
    ratios = []
    for case, times in rows:
        ratios.append(min(times[side] for side in times if side != "punchcut") / times["punchcut"])
        elements = 1 if subject == "short" else case.len
        cells = [f"{times[side] / elements:.3g}" if side in times else "" for side in sides]
        print(f"| `{case.name}`, {case.dtype} | {' | '.join(cells)} | {ratios[-1]:.2f} |")
    means = []
    for side in sides[1:]:
        each = [times[side] / times["punchcut"] for _, times in rows if side in times]
        means.append(f"{statistics.geometric_mean(each):.2f} ({min(each):.2f})")
    best = f"{statistics.geometric_mean(ratios):.2f} ({min(ratios):.2f})"
    print(f"| times as fast: geometric mean (least) | | {' | '.join(means)} | {best} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subjects", nargs="*", metavar="SUBJECT", help=", ".join(SUBJECTS))
    parser.add_argument("--filter", default="")
    parser.add_argument("--peers", type=Path, default=Path(os.environ.get("CONDA_PREFIX", "/usr")))
    options = parser.parse_args()
    peers = {
        "C": native.c(),
        "SLEEF": native.sleef(options.peers),
        "ISPC": native.ispc(options.peers),
    }
    for subject in options.subjects or SUBJECTS:
        every_case, example = SUBJECTS[subject]
        ours = [native.punchcut(example)]
        libraries = {"punchcut": ours, "plain": ours, **peers}
        chosen = [case for case in every_case() if re.search(options.filter, case.name)]
        report(subject, [(case, measure(case, libraries)) for case in chosen])


if __name__ == "__main__":
    main()
