"""Runs each Python example of the manual."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

CHECKOUT = Path(__file__).parents[2]
EXAMPLES = [
    pytest.param(code, id=f"{page.stem}-{number}")
    for page in sorted([CHECKOUT / "README.md", *CHECKOUT.glob("docs/*.md")])
    for number, code in enumerate(
        re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    )
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_example_runs(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(CHECKOUT / "bulkio" / "tests" / "data" / "zstd.root", "events.root")
    # The data that the examples leave to the reader.
    X = np.random.default_rng(0).random((100, 2))
    frame = pd.DataFrame(X, columns=["age", "size"])
    exec(code, {"X": X, "y": (X[:, 0] > 0.5).astype(int), "frame": frame})


def test_each_rust_example_is_compiled_somewhere():
    compilers = ["kernels/lib.rs", "bulkio/src/lib.rs", "tests/install/run"]
    sources = "".join((CHECKOUT / path).read_text("utf-8") for path in compilers)
    pages = [page for page in CHECKOUT.glob("docs/*.md") if "```rust" in page.read_text("utf-8")]
    assert EXAMPLES and pages
    assert [page.name for page in pages if page.name not in sources] == []
