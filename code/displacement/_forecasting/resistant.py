"""The null model's compiled regressions, with each row of high leverage scaled down in proportion.

Least squares would fit a crisis almost exactly, and leave no errors there to give new signs.
"""

from functools import partial

import numpy as np
from numba import njit

from displacement._compiling import compiled
from displacement._simulation import window_sums
from displacement._simulation.window_sums import invert_factor

HIGH_LEVERAGE = 2  # times the mean
RIDGE = 1e-10  # lets a regressor repeat others, as a copy of the target's lag does


_vectorised = njit(fastmath={"reassoc", "contract"})  # free to reorder its sums


@_vectorised
def _centre(values: np.ndarray, complete: np.ndarray, rows: int) -> None:
    for i in range(len(values)):
        total = 0.0
        for t in range(len(complete)):
            total += values[i, t] if complete[t] else 0.0
        for t in range(len(complete)):
            values[i, t] = values[i, t] - total / rows if complete[t] else 0.0


@_vectorised
def _sum_products(values: np.ndarray, weight: np.ndarray, cross: np.ndarray) -> None:
    for i in range(len(values)):
        for k in range(i + 1):
            total = 0.0
            for t in range(len(weight)):
                total += weight[t] * values[i, t] * values[k, t]
            cross[i, k] = total
        cross[i, i] = cross[i, i] * (1 + RIDGE) or 1.0  # so a constant has a slope of zero


@_vectorised
def _weigh(values: np.ndarray, whiten: np.ndarray, high: float, weight: np.ndarray) -> None:
    """The square of the scale that brings a leverage down to `high`."""
    leverage, whitened = np.zeros(len(weight)), np.zeros(len(weight))
    for i in range(len(whiten)):
        for k in range(i + 1):
            for t in range(len(weight)):
                whitened[t] += whiten[i, k] * values[k, t]
        for t in range(len(weight)):
            leverage[t] += whitened[t] ** 2
            whitened[t] = 0.0
    for t in range(len(weight)):
        weight[t] = (high / max(leverage[t], high)) ** 2


@partial(compiled, uses=[window_sums])
def fit(values: np.ndarray, complete: np.ndarray, rows: np.ndarray, slopes: np.ndarray) -> None:
    """Add to `slopes` those of the last of `values`, (sets, columns, calendar), on the others.

    `values` are left centred on the `complete` rows, and zero in the rest.
    """
    p = slopes.shape[1]
    cross, whiten = np.empty((p + 1, p + 1)), np.empty((p, p))
    for s in range(len(values)):
        _centre(values[s], complete[s], rows[s])
        weight = np.ones(values.shape[2])
        for rounds_left in range(2, -1, -1):  # extreme rows hide one another at first
            _sum_products(values[s], weight, cross)
            invert_factor(cross, whiten)
            if rounds_left:
                _weigh(values[s], whiten, HIGH_LEVERAGE * max(p, 1) / rows[s], weight)
        for i in range(p):
            effect = 0.0
            for k in range(i + 1):
                effect += whiten[i, k] * cross[p, k]
            for k in range(i + 1):
                slopes[s, k] += effect * whiten[i, k]
