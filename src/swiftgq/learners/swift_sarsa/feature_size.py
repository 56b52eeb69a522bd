"""How large a learner's features usually are, for its default step sizes.

After 1, 2, 4, 8, … feature vectors, the size is the mean over those since the last time. So an
unusual start is forgotten as fast as it came, and the size changes only a few times in a life.
"""

from typing import Any

from swiftgq.jit import inline

OUTLIER = 100  # a vector counts as at most this many times the usual ‖φ‖²
TOLERANCE = 1.5  # a smaller change is not worth following

# Fields for a learner's scalars, all 0 at first.
SIZE_FIELDS = [
    ("usual_square", "f8"),  # ‖φ‖²
    ("usual_entry", "f8"),  # the square of an active feature, which is 1 if they are binary
    ("n_measured", "i8"),
    ("window_vectors", "i8"),
    ("window_squares", "f8"),
    ("window_active", "f8"),
]


@inline
def _differ(first: float, second: float) -> bool:
    return first > TOLERANCE * second or second > TOLERANCE * first


@inline
def measure(s: Any, square: float, n_active: int) -> bool:
    """Count a vector with this ‖φ‖², unless it is empty. Returns whether the sizes changed."""
    if square == 0:
        return False
    first = s.usual_square == 0
    share = (
        1.0 if first or square <= OUTLIER * s.usual_square else OUTLIER * s.usual_square / square
    )
    s.n_measured += 1
    s.window_vectors += 1
    s.window_squares += share * square
    s.window_active += share * n_active
    if not first and s.n_measured & (s.n_measured - 1):
        return False
    # Tiny features are believed slowly: a step sized for them is ruinous if larger ones follow.
    least = s.window_vectors / s.n_measured / s.n_measured
    squares = least if s.window_squares < least else s.window_squares
    usual_square, usual_entry = squares / s.window_vectors, squares / s.window_active
    s.window_vectors = s.window_squares = s.window_active = 0
    if not (_differ(usual_square, s.usual_square) or _differ(usual_entry, s.usual_entry)):
        return False
    s.usual_square, s.usual_entry = usual_square, usual_entry
    return True
