"""Draws the README's table of the models' speed-ups as its chart."""

import re
from pathlib import Path

import report

CHECKOUT = Path(__file__).resolve().parents[2]

if __name__ == "__main__":
    readme = (CHECKOUT / "README.md").read_text(encoding="utf-8")
    models = readme.partition("| work | times as fast | than |")[2]
    rows = re.findall(r"^\| (.+) \| ([\d.]+) \| (.+) \|$", models, re.MULTILINE)
    ratios = {
        f"{work}: {peer}".replace("`", ""): {"the fastest Python peer": [float(ratio)]}
        for work, ratio, peer in rows
    }
    report.chart(ratios, CHECKOUT / "docs" / "benchmarks" / "headline.svg")
