"""The example extension, which `pip install ./examples/extension` provides."""

import array
import inspect
import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

my_kernels = pytest.importorskip("my_kernels")
X = np.arange(12).reshape(3, 4)


@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", "u8", "f4", "f8", ">f8"])
@pytest.mark.parametrize(
    "layout", [np.asarray, np.asfortranarray, lambda x: x[::-1, ::2], memoryview, lambda x: x[:0]]
)
def test_every_dtype_and_layout_reaches_its_copy(dtype, layout):
    x = layout(X.astype(dtype))
    assert_array_equal(my_kernels.row_sums(x), np.sum(x, axis=1))


def test_arrays_are_not_copied():
    x = np.ones((1000, 2000))[:, ::2]
    x.flags.writeable = False
    tracemalloc.start()
    sums = my_kernels.row_sums(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < sums.nbytes and not sums.flags.owndata


def test_arrays_are_written_in_place():
    x, buffer = X.astype(np.float32), array.array("d", [1, 2])
    assert my_kernels.scale(x.T[::2], factor=2) is None
    my_kernels.scale(buffer, 0.5)
    assert_array_equal(x, X * [2, 1, 2, 1])
    assert list(buffer) == [0.5, 1]
    my_kernels.running_sum(np.arange(4.0)[::2], buffer)
    assert list(buffer) == [0, 2]


def test_mistakes_are_named():
    x = np.ones(3)
    with pytest.raises(TypeError, match=r"no copy for \(x: f64, out: f32\); it supports"):
        my_kernels.running_sum(x, x.astype(np.float32))
    with pytest.raises(ValueError, match="`out` is overlapping `x`"):
        my_kernels.running_sum(x, x)
    with pytest.raises(ValueError, match="`out` is strided"):
        my_kernels.running_sum(x, np.ones(6)[::2])
    with pytest.raises(ValueError, match="`out` is of length 2"):
        my_kernels.running_sum(x, np.ones(2))
    with pytest.raises(ValueError, match="`x` is 1-dimensional"):
        my_kernels.row_sums(x)
    with pytest.raises(TypeError, match="`factor`"):
        my_kernels.scale(x, "twice")


def test_a_dtype_argument_chooses_the_copy():
    assert my_kernels.arange(np.int16, 3).dtype == np.int16
    assert str(inspect.signature(my_kernels.arange)) == "(dtype, count)"
    assert my_kernels.row_sums.__doc__ == "The sum of each row."


def test_records_have_a_structured_dtype():
    corners = my_kernels.corners()
    assert corners.dtype == np.dtype([("index", "u1"), ("position", "f4", (2,))])
    assert_array_equal(corners["position"][3], [1, 1])
    assert not corners.flags.writeable


def test_its_loss():
    loss = pickle.loads(pickle.dumps(my_kernels.PseudoHuber(delta=3.0)))
    assert_allclose(loss.gradient_hessian([0], [4.0]), [[2.4], [0.216]])
