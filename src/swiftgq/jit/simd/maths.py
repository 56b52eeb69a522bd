"""Elementary functions on lanes, to float32 accuracy."""

import math

from swiftgq.jit import inline
from swiftgq.jit.simd.lanes import (
    BLOCK,
    Lanes,
    bits_of_float,
    float_from_bits,
    fma,
    lane,
    running_sum,
    to_float,
)

_LN2 = math.log(2)
_ROUNDER = 1.5 * 2**23  # adding it leaves the nearest integer in a float32's low bits
_SQRT_HALF = 0x3F3504F3  # the bits of √½


@inline
def total(x: Lanes) -> float:
    """The sum of BLOCK lanes."""
    return lane(running_sum(x), BLOCK - 1)


@inline
def exp(x: Lanes) -> Lanes:
    """eˣ = 2ⁿ·2ᶠ, for x clipped to ±83. Exactly 1 at 0."""
    x = min(max(x * (1 / _LN2), -120), 120)
    rounded = x + _ROUNDER
    f = x - (rounded - _ROUNDER)
    # Minimax fit of 2ᶠ on [−½, ½]; the relative error is below 1e-7.
    high = fma(f, fma(f, 0.00132647291, 0.00967151264), 0.0555073374)
    power = fma(f, fma(f, fma(f, high, 0.240222421), 0.693146978), 1)
    return float_from_bits(bits_of_float(power) + (bits_of_float(rounded) << 23))


@inline
def log(x: Lanes) -> Lanes:
    """ln x = n ln 2 + 2 artanh((m − 1)/(m + 1)), for x = 2ⁿm with √½ ≤ m < √2."""
    exponent = (bits_of_float(x) - _SQRT_HALF) & -(1 << 23)
    m = float_from_bits(bits_of_float(x) - exponent)
    s = (m - 1) / (m + 1)
    s2 = s * s
    series = fma(s2, fma(s2, fma(s2, 2 / 7, 2 / 5), 2 / 3), 2)
    return fma(s, series, to_float(exponent) * (_LN2 / 2**23))
