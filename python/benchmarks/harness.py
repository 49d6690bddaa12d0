"""Times ours and the peers in turn, on the same data, and checks that they agree."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

from threadpoolctl import threadpool_limits

import punchcut

OURS = "punchcut"
#: A timing repeats a call until it has taken this long.
SHORTEST_SECONDS = 0.004
#: Rounds stop after this long, or after `MOST_ROUNDS`.
CASE_SECONDS = 1.5
MOST_ROUNDS = 7


@dataclass(frozen=True)
class Settings:
    seed: int
    #: Row counts from the command line; empty for each subject's own.
    sizes: Sequence[int]


@dataclass(frozen=True)
class Case:
    """One row of a table."""

    name: str
    threads: int
    #: Makes the data, and returns a call for `OURS` and for each peer.
    prepare: Callable[[], Mapping[str, Callable[[], Any]]]
    #: Given our result and a peer's, raises an AssertionError unless they agree.
    agree: Callable[[Any, Any], None]
    #: Rows of one group are summed up by a geometric mean, and share a bar in the chart.
    group: str = ""


@dataclass(frozen=True)
class Result:
    case: Case
    seconds: Mapping[str, float]

    def ratios(self) -> dict[str, float]:
        ours = self.seconds[OURS]
        return {peer: seconds / ours for peer, seconds in self.seconds.items() if peer != OURS}


def _time(call: Callable[[], Any], repeats: int) -> tuple[float, Any]:
    start = time.perf_counter()
    for _ in range(repeats):
        result = call()
    return (time.perf_counter() - start) / repeats, result


def measure(case: Case) -> Result:
    calls = case.prepare()
    punchcut.set_num_threads(case.threads)
    with threadpool_limits(case.threads):
        started = time.perf_counter()
        first = {name: _time(call, 1) for name, call in calls.items()}
        for name, (_, result) in first.items():
            if name != OURS:
                case.agree(first[OURS][1], result)
        # A long first call counts; a short one was a warm-up.
        times = {
            name: [spent] if spent > CASE_SECONDS else [] for name, (spent, _) in first.items()
        }
        for _ in range(MOST_ROUNDS):
            for name, call in calls.items():
                if not times[name] or time.perf_counter() - started < CASE_SECONDS:
                    estimate = times[name][-1] if times[name] else first[name][0]
                    times[name].append(_time(call, max(1, int(SHORTEST_SECONDS / estimate)))[0])
    return Result(case, {name: median(spent) for name, spent in times.items()})
