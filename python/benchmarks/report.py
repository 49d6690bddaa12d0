"""The table and the chart of one subject."""

import platform
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import geometric_mean

import punchcut

from harness import OURS, Result


def duration(seconds: float) -> str:
    for unit, scale in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= scale:
            return f"{seconds / scale:.3g} {unit}"
    return f"{seconds * 1e9:.0f} ns"


def peers(results: Sequence[Result]) -> list[str]:
    return list(dict.fromkeys(peer for result in results for peer in result.ratios()))


def summary(results: Sequence[Result]) -> dict[str, dict[str, list[float]]]:
    """The ratios of each group's rows, by peer."""
    groups: dict[str, dict[str, list[float]]] = {}
    for result in results:
        for peer, ratio in result.ratios().items():
            group = groups.setdefault(result.case.group or result.case.name, {})
            group.setdefault(peer, []).append(ratio)
    return groups


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def tables(results: Sequence[Result]) -> str:
    names = peers(results)
    rows = [
        [
            result.case.name,
            str(result.case.threads),
            duration(result.seconds[OURS]),
            *(
                f"{duration(result.seconds[peer])} ({result.ratios()[peer]:.2f}x)"
                if peer in result.seconds
                else ""
                for peer in names
            ),
        ]
        for result in results
    ]
    text = _table(["case", "threads", OURS, *names], rows)
    if not any(result.case.group for result in results):
        return text
    means = [
        [
            group,
            *(
                f"{geometric_mean(ratios[peer]):.2f}x (least {min(ratios[peer]):.2f}x)"
                if peer in ratios
                else ""
                for peer in names
            ),
        ]
        for group, ratios in summary(results).items()
    ]
    return _table(["geometric mean", *names], means) + "\n" + text


def chart(groups: Mapping[str, Mapping[str, Sequence[float]]], path: Path) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    names = list(dict.fromkeys(peer for ratios in groups.values() for peer in ratios))
    figure = Figure(figsize=(8, 1.2 + 0.2 * len(groups) * (len(names) + 0.5)), layout="constrained")
    axes, height = figure.subplots(), 0.8 / len(names)
    for index, peer in enumerate(names):
        bars = {
            row + index * height: geometric_mean(ratios[peer])
            for row, ratios in enumerate(groups.values())
            if peer in ratios
        }
        drawn = axes.barh(list(bars), list(bars.values()), height, align="edge", label=peer)
        axes.bar_label(drawn, fmt="%.1fx", padding=2, fontsize=8)
    axes.set_yticks([row + 0.4 for row in range(len(groups))], list(groups))
    axes.invert_yaxis()
    axes.margins(x=0.12)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xlabel("times faster than the peer")
    figure.legend(loc="outside upper center", ncols=len(names))
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": OURS}):
        figure.savefig(path, metadata={"Date": None})


def write(subject: str, results: Sequence[Result], command: str, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    chart(summary(results), folder / f"{subject}.svg")
    (folder / f"{subject}.md").write_text(
        f"# {subject.capitalize()} beside the peers\n\n"
        f"Written by `{command}` on {platform.machine()} with {punchcut.instruction_set()}. "
        "[Method, hardware and targets](../benchmarks.md).\n\n"
        f"![Speed-ups]({subject}.svg)\n\n{tables(results)}",
        encoding="utf-8",
    )
