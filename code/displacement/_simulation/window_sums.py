"""The compiled arithmetic of the leverage route, a window at a time.

Results go into the caller's arrays: numba turns Ctrl-C into a SystemError when it returns its own.
"""

import math

import numpy as np
from numba import njit

from displacement._compiling import compiled, inlined


@njit(fastmath={"reassoc", "contract"})  # free to reorder, so that it runs on vector instructions
def _sum_centred(x: np.ndarray, centred: np.ndarray, mean: np.ndarray, cross: np.ndarray) -> None:
    predictors, window = centred.shape
    for i in range(predictors):
        total = 0.0
        for t in range(window):
            total += x[i, t]
        mean[i] = level = total / window
        for t in range(window):
            centred[i, t] = x[i, t] - level
        for k in range(i + 1):
            total = 0.0
            for t in range(window):
                total += centred[i, t] * centred[k, t]
            cross[i, k] = cross[k, i] = total


@inlined
def invert_factor(cross: np.ndarray, whiten: np.ndarray) -> None:
    """L^-1, where the leading block of `cross` is LL'. It is NaN if that is singular."""
    for i in range(len(whiten)):
        for k in range(len(whiten)):
            whiten[i, k] = i == k
        pivot = cross[i, i]
        for j in range(i):
            lower = 0.0  # L[i, j]
            for k in range(j + 1):
                lower += whiten[j, k] * cross[i, k]
            pivot -= lower**2
            for k in range(j + 1):
                whiten[i, k] -= lower * whiten[j, k]
        inverse = 1 / math.sqrt(pivot) if pivot > 0 else math.nan
        for k in range(i + 1):
            whiten[i, k] *= inverse


@compiled
def summarise(
    x: np.ndarray, window: int, mean: np.ndarray, cross: np.ndarray, whiten: np.ndarray
) -> None:
    """Each window's mean, centred cross products C = LL', and L^-1."""
    centred = np.empty((x.shape[1], window))
    for d in range(len(x)):
        _sum_centred(x[d], centred, mean[d], cross[d])
        invert_factor(cross[d], whiten[d])


@compiled
def control(mean: np.ndarray, cross: np.ndarray, sums: np.ndarray) -> None:
    """sum_j w_j sum_k r_jk^2 over each nested model, with w_j = (1 + mean_j^2) / C_jj."""
    w = np.empty(mean.shape[1])
    for d in range(len(mean)):
        total = 0.0
        for j in range(len(w)):
            w[j] = (1 + mean[d, j] ** 2) / cross[d, j, j]
            total += w[j]
            for k in range(j):
                total += (w[j] + w[k]) * cross[d, j, k] ** 2 / (cross[d, j, j] * cross[d, k, k])
            sums[d, j] = total
