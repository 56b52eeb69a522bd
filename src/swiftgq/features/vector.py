"""A feature vector as compiled code sees it."""

from typing import Any, NamedTuple

import numpy as np
from numba import types

from swiftgq.jit import by_type, generic_view


class Features(NamedTuple):
    """The features that are not zero. Nothing checks that their indices are in range."""

    indices: Any  # an array, or a tuple, whose fixed length unrolls the loops over it
    values: Any  # an array at least as long, or None for ones


@by_type
def value_at(values: Any, position: Any) -> Any:
    """`values[position]` of a `Features`."""
    if isinstance(values, types.NoneType):
        return lambda values, position: np.float32(1)
    return lambda values, position: values[position]


@generic_view
def encode(coder: Any, observation: Any) -> Features:
    """The features of an observation. With no coder, the observation is its own features."""
    return observation
