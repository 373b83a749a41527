"""Logarithm and exponential as plain arithmetic, which the compiler vectorises.

The C library's functions take one value per call. These are accurate to about 1e-15.
"""

import math

import numpy as np

from guiapp.runtime.kernel import inline

_LN2 = math.log(2)
_SQRT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_ROUNDING_OFFSET = 1.5 * 2.0**52  # Adding this leaves the nearest integer in the low bits.
# log2((1 + s) / (1 - s)) / s as a polynomial in s * s, interpolated at Chebyshev points for |s| < 0.172.
_LOG_COEFFICIENTS = (
    2.885390081777928, 0.9617966939228394, 0.5770780178115772, 0.4121983232860628,
    0.3206214189310171, 0.26129454847364203, 0.2445989960961006,
)  # fmt: skip


@inline
def log2(x: float) -> float:
    """Return log2(x) for x > 0. Zero gives -1023, so that 0 log 0 is 0."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - _SQRT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    s = (mantissa - 1) / (mantissa + 1)
    z = s * s
    c, zz = _LOG_COEFFICIENTS, z * z
    series = (c[0] + z * c[1]) + zz * ((c[2] + z * c[3]) + zz * (c[4] + z * c[5] + zz * c[6]))
    return np.float64(np.int32(exponent)) + s * series


@inline
def exp2(x: float) -> float:
    """Return 2**x for x < 1023. Values of x below -1022 are clamped to -1022."""
    clamped = x if x > -1022.0 else -1022.0
    shifted = clamped + _ROUNDING_OFFSET
    y = (clamped - (shifted - _ROUNDING_OFFSET)) * _LN2
    tail = 1 / 40320 + y * (1 / 362880 + y * (1 / 3628800 + y * (1 / 39916800 + y * (1 / 479001600))))
    middle = 1 / 24 + y * (1 / 120 + y * (1 / 720 + y * (1 / 5040 + y * tail)))
    scale = np.int64((np.float64(shifted).view(np.int64) + 1023) << 52).view(np.float64)
    return scale * (1 + y * (1 + y * (1 / 2 + y * (1 / 6 + y * middle))))
