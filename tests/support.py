"""Inputs and checks that many tests share."""

import numpy as np


def pictures(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, dtype=np.uint8)


def assert_same(got, expected):
    """Equal in shape, dtype and every value, NaN included."""
    expected = np.asarray(expected)
    np.testing.assert_array_equal(
        got, expected.astype(expected.dtype.newbyteorder("=")), strict=True
    )
