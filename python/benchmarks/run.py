"""Runs punchcut and its peers in turn on the same arrays, and checks that the results agree."""

import argparse
import os
import re
import shlex
import sys
from importlib import import_module
from pathlib import Path

import report
from harness import Settings, measure

HERE = Path(__file__).resolve().parent
#: Each `bench_<subject>.py` has `cases(settings)` and `wide_cases(settings)`.
SUBJECTS = sorted(path.stem.removeprefix("bench_") for path in HERE.glob("bench_*.py"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subjects", nargs="*", help=f"any of {', '.join(SUBJECTS)} (default: all)")
    parser.add_argument("--filter", default="", help="a regular expression that a case must match")
    parser.add_argument("--wide", action="store_true", help="inputs that nothing was tuned to")
    parser.add_argument("--threads", type=int, help="only the cases on this many threads")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--sizes", type=int, nargs="+", default=[], help="numbers of rows")
    parser.add_argument("--write", action="store_true", help="write docs/benchmarks/<subject>.*")
    args = parser.parse_args()
    if unknown := set(args.subjects) - set(SUBJECTS):
        parser.error(f"no subject {unknown.pop()}; choose from {', '.join(SUBJECTS)}")
    for subject in args.subjects or SUBJECTS:
        module = import_module(f"bench_{subject}")
        cases = (module.wide_cases if args.wide else module.cases)(Settings(args.seed, args.sizes))
        results = [
            measure(case)
            for case in cases
            if re.search(args.filter, case.name) and args.threads in (None, case.threads)
        ]
        if not results:
            continue
        if args.wide:
            results.sort(key=lambda result: min(result.ratios().values()))
        print(f"## {subject}\n\n{report.tables(results)}", flush=True)
        if args.write:
            simd = os.environ.get("PUNCHCUT_SIMD")
            page = "-".join(part for part in (subject, args.wide and "wide", simd) if part)
            command = shlex.join(["python", "python/benchmarks/run.py", *sys.argv[1:]])
            report.write(page, results, command, HERE.parents[1] / "docs" / "benchmarks")


if __name__ == "__main__":
    main()
