"""Every form of a feature vector gives the same result, and what is ambiguous is refused."""

from array import array
from itertools import product

import numba
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import sparse

from swiftgq import GQSigmaLambda, Sarsa, SwiftSarsa
from swiftgq.features.forms import interpreted
from swiftgq.features.reader import DECLINED, new_reader, read_typed


def reading(kind, n, features):
    """The dense vector that a learner reads: one step of size 1 towards 1 makes it the weights."""
    if kind is GQSigmaLambda:
        learner = kind(n, alpha=1, beta=0)
        learner.learn(features, 1, None, None)
        return learner.weights
    rates = {"alpha": 1} if kind is Sarsa else {"initial_step_size": 1, "max_step_size": 1e15}
    learner = kind(n, 1, **rates)
    learner.learn(features, 0, 0)
    learner.end_episode(1)
    return learner.weights[0]


every_kind = pytest.mark.parametrize("kind", [SwiftSarsa, Sarsa, GQSigmaLambda])
REAL_FORMS = [
    lambda x: x,
    lambda x: x.astype("f4"),
    lambda x: x.astype("f2"),
    lambda x: x.astype(">f8"),
    lambda x: x.astype("i1").reshape(1, 60),
    lambda x: x.astype("i4").reshape(60, 1),
    lambda x: list(x.reshape(2, 5, 6)),
    lambda x: np.repeat(x, 2)[::2],
    lambda x: x.reshape(3, 4, 5),
    lambda x: np.asfortranarray(x.reshape(6, 10)),
    lambda x: x.reshape(6, 10).tolist(),
    lambda x: x.reshape(2, 30).astype(int),
    np.ndarray.tolist,
    tuple,
    pd.Series,
    lambda x: [int(v) if v == 0 else v for v in x.tolist()],
    lambda x: (np.flatnonzero(x), x[x != 0]),
    lambda x: (np.flatnonzero(x)[::-1].tolist(), x[x != 0][::-1].tolist()),
    lambda x: (np.arange(60), x.astype(int)),
    lambda x: [np.flatnonzero(x), x[x != 0]],
    lambda x: {i: v for i, v in enumerate(x) if v},
    lambda x: sparse.csr_matrix(x),
    lambda x: sparse.csr_array(np.stack([x, -x]))[0],
    lambda x: sparse.csc_array(x[:, None]),
]
BINARY_FORMS = [
    lambda x: x > 0,
    lambda x: (x > 0).reshape(2, 10, 3),
    lambda x: (x > 0).tolist(),
    lambda x: x.astype("u1"),
    np.flatnonzero,
    lambda x: np.flatnonzero(x).astype("i4"),
    lambda x: x.astype(int),
    lambda x: x.astype("i1"),
    lambda x: np.flatnonzero(x).tolist(),
    lambda x: list(np.flatnonzero(x)),
    lambda x: array("q", np.flatnonzero(x)),
    lambda x: set(np.flatnonzero(x).tolist()),
    lambda x: (np.flatnonzero(x), None),
]


@every_kind
@pytest.mark.parametrize("active", [0, 1, 2, 3, 17, 59])
@pytest.mark.parametrize("binary", [False, True])
def test_every_form_is_read_as_the_same_vector(kind, active, binary):
    rng, x = np.random.default_rng(active), np.zeros(60)
    x[rng.choice(60, active, replace=False)] = 1 if binary else rng.choice([-3, 1, 2, 70], active)
    for form in REAL_FORMS + (BINARY_FORMS if binary else []):
        np.testing.assert_array_equal(reading(kind, 60, form(x)), x)


def test_the_forms_learn_the_same_bit_for_bit():
    forms, rng = [*REAL_FORMS[:3], *BINARY_FORMS], np.random.default_rng(0)
    forms = [form for form in forms if not isinstance(form(np.ones(60)), set)]
    agents = [SwiftSarsa(60, 2) for _ in forms]
    for t in range(200):
        x, reward = 1.0 * (rng.random(60) < 0.4), rng.normal()
        assert len({a.learn(f(x), reward, t % 2) for a, f in zip(agents, forms, strict=True)}) == 1


@every_kind
@pytest.mark.parametrize(
    ("features", "remedy"),
    [
        ([(2, 1.0), (3, 1.0)], "dict"),
        ([[2, 1], [3, 1]], "dict"),
        (((2, 1.0), (3, 1.0)), "dict"),
        ([(2, 1.0), (3, 1.0), (4, 1.0)], "dict"),
        ([(2, 1.0)], "dict"),
        ([np.array([2, 1.0]), np.array([3, 1.0])], "dict"),
        ([[0, 1, 0, 0, 0], [1, 0, 1, 0, 0]], "two rows"),
        ([1.0, 0.0, 1.0], "mask of 10 entries"),
        (3, "list of integers"),
        (np.arange(9.0), "mask of 10 entries"),
        (np.eye(9)[3], "mask of 10 entries"),
        (np.eye(11, dtype=int)[3], r"\(indices, None\)"),
        (np.ones(9, bool), "mask of 10 entries"),
        ([0.5, 0.25], "mask of 10 entries"),
        (sparse.csr_matrix(np.eye(10)), "one sparse row"),
        (np.ma.array(np.ones(10), mask=np.eye(10)[0]), "masked"),
        (iter([1, 2]), "list or an array"),
        ("12", "list or an array"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_could_be_misread_is_refused_with_a_remedy(kind, features, remedy):
    with pytest.raises((TypeError, ValueError), match=remedy):
        reading(kind, 10, features)


@every_kind
@pytest.mark.parametrize(
    ("features", "dense"),
    [
        *(
            (x, True)
            for x in ([1], [1, 1], [5, 1, 2], [0, 1, 1], [0, 0, 3], [0, -1], [2, 0, 0, 0, 1])
        ),
        *((x, False) for x in ([0], [0, 1], [0, 1, 2], [2, 0, 1], [0, 0, 2])),
    ],
)
def test_integers_that_could_be_dense_or_indices(kind, features, dense):
    n = len(features)
    assert list(reading(kind, n, np.array(features, float))) == features
    reading(kind, n, [n] * n)  # so that compiled code, too, reads dense integers
    for form in features, np.array(features), np.array(features, "i1"):
        if dense:
            assert list(reading(kind, n, form)) == features
        else:
            with pytest.raises(ValueError, match=r"floats or booleans.*\(indices, None\)"):
                reading(kind, n, form)
            assert list(reading(kind, n, (form, None))) == list(np.bincount(form, minlength=n))


def value_or_none(n, features):
    """The weights are powers of 100, so that the value spells out the vector that was read."""
    try:
        return GQSigmaLambda(n, initial_weights=100.0 ** np.arange(n)).value(features)
    except ValueError as error:
        assert "(indices, None)" in str(error)


@pytest.mark.parametrize("n", [1, 2, 3, 4])
def test_no_stream_of_dense_integers_is_ever_read_as_indices(n):
    for x in product(range(-1, n + 1), repeat=n):
        expected = np.dot(x, 100.0 ** np.arange(n))
        assert {value_or_none(n, form(x)) for form in (list, np.array)} in ({expected}, {None})


@pytest.mark.parametrize("n", [1, 2, 3, 4])
def test_no_stream_of_indices_is_ever_read_as_dense(n):
    """Except for a list of 0s and 1s, or mostly of 0s, which a dense vector is."""
    for x in (x for length in range(6) for x in product(range(n), repeat=length)):
        if not (len(x) == n > len(set(x)) and (max(x) <= 1 or x.count(0) >= 3)):
            expected = sum(100.0**index for index in x)
            found = value_or_none(n, list(x))
            assert found == expected or (found is None and (len(x) == n or max(x) <= 1))


@every_kind
@pytest.mark.parametrize("shape", [(12,), (3, 4), (2, 3, 2)])
@pytest.mark.parametrize("lit", [0, 1, 4, 6, 12])
def test_the_result_of_nonzero_is_refused(kind, shape, lit):
    screen = (np.arange(12)[::-1] < lit).reshape(shape)
    with pytest.raises(ValueError, match="flatnonzero"):
        reading(kind, 12, np.nonzero(screen))


@every_kind
def test_counts_are_values(kind):
    assert list(reading(kind, 4, np.unique([3, 1, 3], return_counts=True))) == [0, 1, 0, 2]


@every_kind
def test_bytes_that_cannot_name_every_feature_are_dense(kind):
    pixels = np.random.default_rng(0).integers(256, size=300, dtype="u1")
    np.testing.assert_allclose(reading(kind, 300, pixels), pixels, rtol=1e-6)


@every_kind
def test_an_index_may_repeat_any_number_of_times(kind):
    assert list(reading(kind, 3, [2] * 1000 + [0])) == [1, 0, 1000]


NUMBERS = st.integers(-2, 7) | st.floats() | st.booleans() | st.none() | st.integers()
ARRAYS = arrays.arrays(
    arrays.scalar_dtypes(), arrays.array_shapes(min_dims=0, min_side=0, max_side=6)
)
SMALL = arrays.arrays(
    st.sampled_from(list("bBiqfd")), st.integers(0, 7), elements=st.sampled_from([0, 1, 1, 2, 5])
)
ANYTHING = st.recursive(
    NUMBERS | ARRAYS | SMALL, lambda x: st.lists(x, max_size=7) | st.tuples(x, x)
)


@settings(max_examples=600)
@given(features=ANYTHING | SMALL | st.tuples(SMALL, SMALL))
def test_any_input_is_refused_by_name_or_read_as_python_alone_reads_it(features):
    learner = GQSigmaLambda(6, initial_weights=10.0 ** np.arange(6))
    try:
        found = learner.value(features)
    except (TypeError, ValueError) as error:
        assert "features" in str(error)
    else:
        dense = as_python_reads(features)
        assert found == pytest.approx(
            dense @ learner.weights, abs=1e-9 * abs(dense) @ learner.weights
        )


def as_python_reads(features):
    found = interpreted("features", features, None, 6)
    if isinstance(found, tuple):
        return np.bincount(found[0].astype(int), found[1], minlength=6)
    return found.ravel().astype(float)


@numba.njit
def read_in_compiled_code(reader, features):
    return read_typed(reader, features)


SHORT = st.integers(0, 8)


def some(dtype, shape=SHORT):
    numbers = arrays.arrays(int, shape, elements=st.sampled_from([0, 0, 1, 1, 2, 5, 6]))
    return numbers.map(lambda x: x.astype(dtype))


@settings(max_examples=400)
@given(
    features=some("i8")
    | some("f4")
    | some("?", st.sampled_from([(2, 3), (2, 2), (0, 2)]))
    | some("u1", st.just((3, 2))).map(np.transpose)
    | some("i8", st.integers(4, 14)).map(lambda x: x[::2])
    | st.tuples(some("i8"), st.none() | some("f8", st.integers(1, 3)))
)
def test_compiled_code_declines_only_what_python_refuses(features):
    reader = new_reader(6, np.float64)
    count = read_in_compiled_code(reader, features)
    try:
        expected = as_python_reads(features)
    except ValueError:
        assert count == DECLINED
    else:
        assert count == np.count_nonzero(expected)
        assert list(np.bincount(reader.indices[:count], reader.values[:count], 6)) == list(expected)


def test_compiled_code_may_not_return_the_result_of_nonzero():
    with pytest.raises(numba.TypingError, match="array of floats"):
        read_in_compiled_code(new_reader(6, np.float64), np.nonzero(np.eye(2, 3)))
