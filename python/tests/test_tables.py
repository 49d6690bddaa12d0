"""Tables of every library give one result, and a category is matched by its value."""

from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from enum import Enum
from uuid import UUID

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import punchcut

import released

ROWS = np.arange(300) % 3
Y = ROWS + 0.25


def from_pandas(dtype=None):
    return lambda values: pd.DataFrame({"name": pd.Series(values, dtype=dtype)})


def from_polars(dtype=None):
    return lambda values: pl.DataFrame({"name": pl.Series(values, dtype=dtype)})


def from_arrow(dtype=None):
    return lambda values: pa.table({"name": pa.array(values, dtype)})


def dictionary(values):
    halves = values[: len(values) // 2], values[len(values) // 2 :]
    return pa.table({"name": pa.chunked_array([pa.array(of).dictionary_encode() for of in halves])})


def null_in_dictionary(values):
    return pa.table({"name": pa.array(values).dictionary_encode(null_encoding="encode")})


def objects(values):
    return np.fromiter(values, object)[:, None]


def array(dtype):
    return lambda values: np.array(values, dtype)[:, None]


def arrow_backed(form):
    return lambda values: form(values).to_pandas(types_mapper=pd.ArrowDtype)


ANY = [objects, from_pandas(object), from_pandas("category")]
TYPED = [
    *ANY,
    from_polars(),
    from_arrow(),
    dictionary,
    *map(arrow_backed, [from_arrow(), dictionary]),
]
TEXT = [*TYPED, from_pandas(), from_pandas("string"), from_polars(pl.Categorical)]
MOMENTS = [datetime(2020, 1, day, 12) for day in (3, 1, 2)]
DAYS = [date(2020, 1, 3), date(1999, 1, 1), date(2020, 1, 2)]
UNITS = [
    from_pandas("M8[ns]"),
    from_pandas("M8[s]"),
    from_polars(pl.Datetime("ms")),
    array("M8[h]"),
]
#: Three categories, and the forms that a column of them can take.
KINDS = {
    "words": (["pear", "fig", "plum"], [*TEXT, from_polars(pl.Enum(["plum", "x", "fig", "pear"]))]),
    "digits": (["10", "9", "30"], [*TEXT, array(str), from_polars(pl.Enum(["9", "30", "10"]))]),
    "words and None": (["pear", None, "plum"], [*TEXT, from_arrow(pa.string_view())]),
    "integers": ([7, -2, 5], [*TYPED, array("i1"), array("f4"), from_pandas("Int16")]),
    "ids": ([2**60 + 2, 2**60, 2**60 + 1], [*TYPED, array("u8"), from_polars(pl.Int128)]),
    "ids and None": ([2**60 + 1, None, 2**60], [*TYPED, from_pandas("Int64"), null_in_dictionary]),
    "floats": ([0.5, None, np.inf], [*TYPED, from_pandas("Float32"), from_pandas(float)]),
    "flags": ([True, None, False], [*TYPED, from_pandas("boolean")]),
    "moments": (MOMENTS, [*TYPED, *UNITS]),
    "moments and None": ([*MOMENTS[:2], None], [*TYPED, *UNITS]),
    "zoned": (
        [moment.replace(tzinfo=UTC) for moment in MOMENTS],
        [*TYPED, from_pandas(), from_arrow(pa.timestamp("ns", "Asia/Tokyo"))],
    ),
    "days": (DAYS, [*TYPED, array("M8[D]"), from_pandas("M8[ns]")]),
    "durations": ([timedelta(hours=of) for of in (3, 1, 2)], [*TYPED, from_pandas("m8[ns]")]),
    "intervals": (list(pd.cut([9, 1, 5], 3)), [*ANY, from_pandas()]),
    "zoned intervals": (
        list(pd.cut(pd.date_range("2020", periods=3, freq="100D", tz="Europe/Paris"), 3)),
        ANY,
    ),
    "months": (list(pd.period_range("2020-01", periods=3, freq="M")), [*ANY, from_pandas()]),
    "decimals": ([Decimal("0.1"), Decimal("0.3"), Decimal("0.2")], TYPED),
    "bytes": ([b"b", b"a", b"\xff"], TYPED),
    "uuids": ([UUID(int=of) for of in (3, 1, 2)], ANY),
    "mixed": (["1", 1, (1, 2)], ANY[:2]),
}
CATEGORICAL = [
    punchcut.TargetEncoder(smooth=0.0),
    punchcut.HistGradientBoostingRegressor(categorical_features=[0], learning_rate=1.0, max_iter=2),
]


def output(model, X):
    return np.ravel(model.predict(X) if hasattr(model, "predict") else model.transform(X))


@pytest.mark.filterwarnings("ignore:X .* feature names")
@pytest.mark.parametrize("estimator", CATEGORICAL, ids=lambda of: type(of).__name__)
@pytest.mark.parametrize("kind", KINDS)
def test_a_category_is_matched_by_value_and_is_saved(estimator, kind, tmp_path):
    values, forms = KINDS[kind]
    queries = [form([values[at] for at in (2, 0, 2, 1, 1, 0)]) for form in forms]
    for fitted, form in enumerate(forms):
        clone(estimator).fit(form([values[at] for at in ROWS]), Y).save(tmp_path / "model")
        model = type(estimator).load(tmp_path / "model")
        for asked, X in enumerate(queries):
            found, message = output(model, X), f"forms {fitted} and {asked}"
            assert_allclose(found, Y[[2, 0, 2, 1, 1, 0]], atol=1e-5, err_msg=message)


@pytest.mark.parametrize("given", ["from_dtype", ["name"]])
@pytest.mark.parametrize(
    "form",
    [
        from_polars(pl.Categorical),
        from_polars(pl.Enum(["1", "2", "3"])),
        dictionary,
        arrow_backed(dictionary),
    ],
)
def test_categorical_columns_are_found_in_any_table(form, given):
    model = punchcut.HistGradientBoostingRegressor(categorical_features=given, max_iter=1)
    model.fit(form([str(row + 1) for row in ROWS]), Y)
    assert model.is_categorical_.tolist() == [True]
    assert model.feature_names_in_.tolist() == ["name"]
    with pytest.raises(ValueError, match="its categories are text"):
        model.predict(from_polars()([1, 2]))


def test_all_missing_values_are_one_category():
    model = punchcut.TargetEncoder(smooth=0.0).fit(
        objects([["a", None, "b"][at] for at in ROWS]), Y
    )
    missing = objects([None, np.nan, float("nan"), pd.NA, pd.NaT, np.datetime64("NaT", "s")])
    assert_array_equal(model.transform(missing), 1.25)


def test_given_categories_are_matched_by_value():
    given = [pl.Series(MOMENTS).cast(pl.Datetime("ns"))]
    X = from_pandas("M8[s]")([MOMENTS[at] for at in ROWS])
    assert_allclose(punchcut.TargetEncoder(given, smooth=0.0).fit(X, Y).encodings_, [Y[:3]])


def tables(columns):
    table = pa.table(columns)
    backed = table.to_pandas(types_mapper=pd.ArrowDtype)
    return [
        table.to_pandas(),
        table.to_pandas().convert_dtypes(),
        backed,
        pl.from_arrow(table),
        table,
    ]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "name", [name for name, of in released.CASES.items() if of[1] is released.X]
)
def test_every_estimator_takes_every_table(name):
    estimator, X, y = released.CASES[name]
    if "random_state" in estimator.get_params():
        estimator = clone(estimator).set_params(random_state=0)
    columns = {"a": X[:, 0].astype(np.int8), "b": X[:, 1], "c": X[:, 2] > 3}
    X = np.column_stack(list(columns.values()))
    expected = clone(estimator).fit(X, y)._model.to_bytes()
    targets = [None] * 6
    if y is not None:
        targets = [y, *(table["y"] for table in tables({"y": y}))]
    for table, target in zip([X.astype(object), *tables(columns)], targets, strict=True):
        model = clone(estimator).fit(table, target)
        assert model._model.to_bytes() == expected, type(table)
        assert list(getattr(model, "feature_names_in_", columns)) == list(columns)


def test_nulls_are_missing_and_times_are_seconds_in_every_table():
    moments = [[*MOMENTS[:2], None][at] for at in ROWS]
    counts = [[1, None, 3, 4][at % 4] for at in range(300)]
    seconds = [np.nan if of is None else of.replace(tzinfo=UTC).timestamp() for of in moments]
    tree, y = punchcut.DecisionTreeRegressor(random_state=0), Y + np.arange(300) % 4
    expected = tree.fit(np.array([seconds, counts], float).T, y)._model.to_bytes()
    for unit in ("s", "ns"):
        columns = {"at": pa.array(moments, pa.timestamp(unit)), "count": pa.array(counts)}
        for table in [*tables(columns), np.array([moments, counts], object).T]:
            assert tree.fit(table, y)._model.to_bytes() == expected, type(table)


def test_float32_stays_and_mistakes_are_named():
    X = released.X
    for table in tables({"a": X[:, 0].astype("f4") + 0.5, "b": X[:, 1].astype("i2")}):
        assert punchcut.KMeans(2).fit(table).cluster_centers_.dtype == np.float32
    with pytest.raises(ValueError, match="column 1 of `X` is not of numbers"):
        punchcut.KMeans(2).fit(pl.DataFrame({"a": [1, 2], "b": ["x", "y"]}))
    with pytest.raises(ValueError, match=r"`y\[1\]` is missing"):
        punchcut.LogisticRegression().fit(X[:3], pl.Series(["a", None, "b"]))
    with pytest.raises(ValueError, match="feature names should match"):
        punchcut.KMeans(1).fit(pa.table({"a": [1]})).predict(pl.DataFrame({"b": [1]}))


@pytest.mark.parametrize("column", [pd.Series, pd.Index, pd.array])
def test_large_class_ids_stay_apart(column):
    model = punchcut.DecisionTreeClassifier().fit(Y[:, None], column(2**60 + ROWS, dtype="Int64"))
    assert model.classes_.tolist() == [2**60, 2**60 + 1, 2**60 + 2]


@pytest.mark.parametrize("estimator", CATEGORICAL, ids=lambda of: type(of).__name__)
def test_categories_need_no_order_and_may_all_be_missing(estimator):
    colours = objects(Enum("Colour", "RED GREEN BLUE"))
    assert_allclose(output(clone(estimator).fit(colours[ROWS], Y), colours), Y[:3], atol=1e-5)
    assert_allclose(output(clone(estimator).fit(objects([None] * 300), Y), [["new"]]), 1.25)
