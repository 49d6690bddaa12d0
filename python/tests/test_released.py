"""What a release pickled or saved opens whole, and gives what it gave then."""

import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from released import CASES, DATA, observe

STORED = [
    pytest.param(path, Path(member), id=f"{path.stem}-{member}")
    for path in sorted(DATA.glob("*.zip"))
    for member in zipfile.ZipFile(path).namelist()
    if not member.endswith(".npz")
]


@pytest.mark.parametrize(("path", "member"), STORED)
def test_a_stored_estimator_opens_whole(path, member, tmp_path):
    archive, (fresh, X, _) = zipfile.ZipFile(path), CASES[member.stem]
    if member.suffix == ".pickle":
        estimator = pickle.loads(archive.read(member.name))
    else:
        estimator = type(fresh).load(archive.extract(member.name, tmp_path))
    estimator.save(tmp_path / "again")
    for copy in (estimator, type(fresh).load(tmp_path / "again")):
        seen = observe(copy, X)
        for name, expected in np.load(archive.open(f"{member.stem}.npz")).items():
            if expected.dtype == float:
                assert_allclose(seen[name], expected, rtol=1e-5, atol=1e-9, err_msg=name)
            else:
                assert_array_equal(seen[name], expected, err_msg=name)


def test_there_is_an_archive():
    assert len(STORED) > len(CASES)
