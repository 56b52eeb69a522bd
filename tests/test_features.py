"""Every form of a feature vector gives the same result, and what is ambiguous is refused."""

from array import array

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import sparse

from swiftgq import GQSigmaLambda, Sarsa, SwiftSarsa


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
        (3, "list of whole"),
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


@pytest.mark.parametrize(
    ("kind", "features", "expected"),
    [
        (SwiftSarsa, [0], [1]),
        (SwiftSarsa, [0, 1], None),
        (SwiftSarsa, [2, 0, 1], [1, 1, 1]),
        (SwiftSarsa, [0, 0, 2], None),
        (SwiftSarsa, [0, 0, 3], [0, 0, 3]),
        (GQSigmaLambda, [0, 0, 2], [0, 0, 2]),
        (GQSigmaLambda, [0], [0]),
        (GQSigmaLambda, [0, 1], [0, 1]),
        (GQSigmaLambda, [2, 0, 1], None),
    ],
)
def test_integers_that_could_be_dense_or_indices(kind, features, expected):
    n = len(features)
    for form in features, np.array(features), np.array(features, "u1"):
        if expected:
            assert list(reading(kind, n, form)) == expected
        else:
            with pytest.raises(ValueError, match=r"floats or booleans.*\(indices, None\)"):
                reading(kind, n, form)
    assert list(reading(kind, n, np.array(features, float))) == features
    assert max(features) == n or list(reading(kind, n, (features, None))) == list(
        np.bincount(features)
    )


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
        plain = learner._readable("features", features)
        dense = np.bincount(*plain, minlength=6) if isinstance(plain, tuple) else plain.ravel()
        assert found == pytest.approx(
            dense @ learner.weights, abs=1e-9 * abs(dense) @ learner.weights
        )
