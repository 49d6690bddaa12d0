"""The example extension, which `pip install ./examples/extension` provides."""

import array
import inspect
import pickle
import tracemalloc
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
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


def test_any_byte_but_zero_is_true():
    mask, flags = (np.full(100, byte, "u1").view(bool) for byte in (255, 2))
    assert my_kernels.flip(mask, flags) == 100
    assert not flags.view("u1").any() and mask.view("u1").min() == 255
    assert my_kernels.flip(mask[::2], flags[:50]) == 50
    assert flags.view("u1").sum() == 50


LARGE = [2**53, 2**53 + 1]


@pytest.mark.parametrize(
    "column",
    [
        lambda values: pd.Series(values, dtype="Int64"),
        lambda values: pd.Series(values, dtype="uint64[pyarrow]"),
        lambda values: pd.Categorical(pd.array(values)),
        pl.Series,
        pa.array,
        lambda values: pa.chunked_array([values]),
        lambda values: [np.nan if value is None else value for value in values],
    ],
)
def test_integers_are_exact_or_refused(column):
    assert my_kernels.take(column(LARGE), [0, 1]).tolist() == LARGE
    assert_array_equal(my_kernels.take(column([3, None]), [0, 1]), [3, np.nan])
    with pytest.raises(ValueError, match=r"`x` is integers from 2\^53 on"):
        my_kernels.take(column([*LARGE, None]), [0, 1])


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_table_does_not_round_its_integers(table):
    assert my_kernels.row_sums(table({"type": [0, 1], "point": [1e30, 0.5]})).tolist() == [
        1e30,
        1.5,
    ]
    with pytest.raises(ValueError, match=r"integers from 2\^53 on"):
        my_kernels.row_sums(table({"type": LARGE, "point": [0.5, 0.5]}))


def test_a_panic_is_an_ordinary_exception():
    with pytest.raises(IndexError, match="the len is 2 but the index is 5"):
        my_kernels.take([1.0, 2.0], [5])
    with pytest.raises(MemoryError):
        my_kernels.arange(np.int64, 2**62)


def test_what_pyo3_raises_for_other_bindings_is_ordinary_and_crosses_processes():
    ours = [kind for kind in RuntimeError.__subclasses__() if kind.__name__ == "PanicError"]
    assert repr(pickle.loads(pickle.dumps(ours[0]("why")))) == "RuntimeError('why')"


def test_an_array_that_changes_during_the_call_is_read_as_it_was_checked():
    x = np.ones(4)

    class Meddler:
        def __float__(self):
            with warnings.catch_warnings(action="ignore"):
                x.dtype, x.shape = np.uint8, (2, 16)
            return 3.0

    my_kernels.scale(x, Meddler())
    assert_array_equal(x.view(float).ravel(), [3] * 4)


def test_an_empty_array_may_lie_at_any_address():
    empty = np.frombuffer(bytearray(9), np.float64, offset=1)[:0]
    assert my_kernels.PseudoHuber(1.0).value(empty, empty, out=empty).size == 0


def test_an_output_that_cannot_be_allocated_is_a_memory_error():
    raw = np.broadcast_to(np.int8(0), 2**57)
    with pytest.raises(MemoryError, match=r"1073741824.00 GiB for `gradient`"):
        my_kernels.PseudoHuber(1.0).gradient(raw, raw)
