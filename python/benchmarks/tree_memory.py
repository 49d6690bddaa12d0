"""Prints the time and the rise in peak memory of fits, each in a fresh process. Linux only."""

import re
import time
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from tree_cases import classes

BOOSTER = "HistGradientBoostingClassifier"
FITS: list[tuple[str, str, int, dict[str, Any]]] = [
    *(
        ("punchcut", "DecisionTreeClassifier", rows, {"n_jobs": 1})
        for rows in (10**4, 10**5, 10**6)
    ),
    ("punchcut", "RandomForestClassifier", 500_000, {"n_estimators": 2, "n_jobs": 2}),
    ("punchcut", "GradientBoostingClassifier", 500_000, {"n_estimators": 5, "n_jobs": 2}),
    ("punchcut", BOOSTER, 500_000, {"early_stopping": False, "n_jobs": 2}),
    ("lightgbm", "LGBMClassifier", 500_000, {"verbose": -1, "n_jobs": 2}),
]


def kilobytes(field: str) -> int:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def measure(module: str, name: str, options: dict[str, Any], X: Any, y: Any) -> str:
    model = getattr(import_module(module), name)(**options)
    # Starts the peak afresh, from what is resident now.
    Path("/proc/self/clear_refs").write_text("5")
    before, start = kilobytes("VmRSS"), time.perf_counter()
    model.fit(X, y)
    seconds, grown = time.perf_counter() - start, 1024 * (kilobytes("VmHWM") - before)
    pace = 1e9 * seconds / (X.size * np.log2(len(X)))
    return f"{seconds:.3g} s | {pace:.2f} | {grown / 1e6:.1f} MB | {grown / X.nbytes:.2f}"


def main() -> None:
    print("| model | rows | time | ns / (values x log2 rows) | peak memory | times X |")
    print("| --- " * 6 + "|")
    for module, name, rows, options in FITS:
        data = classes(rows, seed=0)
        with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
            result = fresh.submit(measure, module, name, options, data.X, data.y).result()
        print(f"| {module} {name} | {rows:,} | {result} |", flush=True)


if __name__ == "__main__":
    main()
