"""Elementary functions on lanes, to float32 accuracy."""

import math

from swiftgq.jit import inline
from swiftgq.jit.simd.lanes import (
    WIDTH,
    Lanes,
    bits_of_float,
    float_from_bits,
    lane,
    running_sum,
    to_float,
)

_LN2 = math.log(2)
_ROUNDER = 1.5 * 2**23  # adding it leaves the nearest integer in a float32's low bits
_SQRT_HALF = 0x3F3504F3  # the bits of √½


@inline
def total(x: Lanes) -> float:
    return lane(running_sum(x), WIDTH - 1)


@inline
def exp(x: Lanes) -> Lanes:
    """eˣ = 2ⁿ·2ᶠ, for x clipped to ±83. Exactly 1 at 0."""
    x = min(max(x * (1 / _LN2), -120), 120)
    rounded = x + _ROUNDER
    f = x - (rounded - _ROUNDER)
    # Minimax fit of 2ᶠ on [−½, ½]; the relative error is below 1e-7.
    high = 0.0555073374 + f * (0.00967151264 + f * 0.00132647291)
    power = 1 + f * (0.693146978 + f * (0.240222421 + f * high))
    return float_from_bits(bits_of_float(power) + (bits_of_float(rounded) << 23))


@inline
def log(x: Lanes) -> Lanes:
    """ln x = n ln 2 + 2 artanh((m − 1)/(m + 1)), for x = 2ⁿm with √½ ≤ m < √2."""
    exponent = (bits_of_float(x) - _SQRT_HALF) & -(1 << 23)
    m = float_from_bits(bits_of_float(x) - exponent)
    s = (m - 1) / (m + 1)
    s2 = s * s
    return to_float(exponent) * (_LN2 / 2**23) + s * (
        2 + s2 * (2 / 3 + s2 * (2 / 5 + s2 * (2 / 7)))
    )
