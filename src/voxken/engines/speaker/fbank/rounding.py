"""Rounding a layer's weights to int8, so that its output changes as little as it can."""

import numpy as np

from voxken.core.audio import Floats

_LARGEST = 127
# x86 without VNNI adds each two neighbouring products in 16 bits. Up to this sum of their weights
# nothing is clipped, so one graph is exact on every processor.
_LARGEST_PAIR = 128
_MOST_ROWS = 4000
_SHRINKAGE, _DAMPING = 0.2, 0.01  # as the examples are few


def rounded(weight: Floats, inputs: Floats) -> tuple[Floats, Floats]:
    """Whole numbers for an [out, in] matrix, and each output's scale. `inputs` are examples.

    As in GPTQ, each column's error is passed on to the columns whose inputs vary with it.
    """
    pairs = np.abs(weight[:, ::2] + weight[:, 1::2]).max(axis=1) / _LARGEST_PAIR
    scales = np.maximum(np.maximum(np.abs(weight).max(axis=1) / _LARGEST, pairs), 1e-12)
    inputs = inputs[:: len(inputs) // _MOST_ROWS | 1]
    inputs = inputs - inputs.mean(axis=0)
    covariance = inputs.T @ inputs
    variances = covariance.diagonal()
    covariance += np.diag(_SHRINKAGE * variances + _DAMPING * variances.mean())
    shares = np.linalg.cholesky(covariance).T.copy()
    shares /= shares.diagonal().copy()[:, None]

    exact = np.ascontiguousarray(weight.T / scales)
    levels, errors = np.zeros_like(exact), np.zeros_like(exact)
    for n in reversed(range(len(exact))):
        level = np.rint(exact[n] + shares[n, n + 1 :] @ errors[n + 1 :])
        if n % 2 == 0:
            level = level.clip(-_LARGEST_PAIR - levels[n + 1], _LARGEST_PAIR - levels[n + 1])
        levels[n] = level.clip(-_LARGEST, _LARGEST)
        errors[n] = exact[n] - levels[n]
    return levels.T, scales
