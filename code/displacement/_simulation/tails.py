"""Whether a mean of leverages exists, and whether a run is long enough to know its own error.

A leverage is large when its row is far out, or when its window is nearly constant. Each cause has a
stand-in here: a variable with the same upper tail, whose law follows from the predictor's. So no
verdict depends on the draws. One that did would pass just the runs that missed the tail.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from displacement._simulation.laws import Law
from displacement._simulation.panels import AccuracyError, Panels

# The mean that a run will usually miss, as a share of the standard error that it will report.
# Up to this, nominal 95% intervals were measured to cover about 90% or more.
MOST_UNSEEN = 0.3
CHANCES = np.exp(-np.geomspace(1e-3, 60, 150))  # of lying further out


class Points(NamedTuple):
    """A variable's law, as weighted points."""

    values: np.ndarray
    mass: np.ndarray

    @classmethod
    def of_quantiles(cls, values: np.ndarray) -> "Points":
        """From the values that are exceeded with `CHANCES`."""
        return cls(values, -np.gradient(CHANCES))

    def exceeded(self, chance: float | np.ndarray) -> np.ndarray:
        """The value that is exceeded with this chance."""
        order = np.argsort(-self.values)
        mass = self.mass[order] / self.mass.sum()
        beyond = np.maximum(mass.cumsum() - mass / 2, 1e-300)
        return np.asarray(np.interp(np.log(chance), np.log(beyond), self.values[order]))

    def unseen(self, draws: int) -> float:
        """What a typical run misses of the mean, over the standard error that it reports.

        It stops near the value that one draw in `draws` exceeds. It misses the mean of what
        lies beyond, and its standard error knows only of what lies within.
        """
        values, mass = self.values, self.mass / self.mass.sum()
        seen = np.minimum(values, self.exceeded(1 / draws))
        variance = np.sum(mass * (seen - np.sum(mass * seen)) ** 2)
        return float(np.sum(mass * (values - seen)) / math.sqrt(variance / draws + 1e-300))


class Tails:
    """The stand-ins for one law."""

    def __init__(self, law: Law) -> None:
        panels = Panels(law, tolerance=1e-9)
        self.x, self.mass, self.pole = panels.x, panels.mass, panels.pole()
        below = np.append(0, self.mass.cumsum()) / self.mass.sum()
        self.shares = 1 / (1 + np.exp(np.linspace(16, -16, 65)))
        edges = np.interp(np.arange(len(below)) - 0.5, np.arange(len(self.x)), self.x)
        ends = np.interp(below + self.shares[:, None], below, edges, right=np.inf)
        # The narrowest range that holds each share of the law.
        self.narrowest = np.maximum((ends - edges).min(axis=1), 1e-16)

    def squares(self, cap: float = math.inf) -> Points:
        """A row's square."""
        return Points(np.minimum(self.x**2, cap), self.mass)

    def flatness(self, rows: int) -> Points:
        """One over the squared width of a range that so many rows all happen to lie in."""
        width = np.interp(np.log(CHANCES) / rows, np.log(self.shares), np.log(self.narrowest))
        return Points.of_quantiles(np.exp(-2 * width))

    def coincidence(self, window: int) -> Points:
        """What the control variate leaves, a row at a time: r^4, if two columns peak in that row.

        Their r^2 is then the product of the row's shares in their sums of squares. Every row also
        adds noise of about 2 / window^2, through the columns' means.
        """
        distance = self.x - np.interp(0.5, self.mass.cumsum(), self.x)
        row = Points(distance**2, self.mass)
        rest = window * np.sum(self.mass * np.minimum(row.values, row.exceeded(1 / window)))
        share, mass = Points.of_quantiles(1 - rest / (rest + row.exceeded(CHANCES)))
        left = np.outer(share, share).reshape(-1, 1) ** 2 + np.array([-2, 2]) / window**2
        return Points(left.ravel(), np.outer(mass, mass).repeat(2))

    def volatility(self, alpha: float, beta: float, cap: float) -> Points:
        """A GARCH's conditional variance, whose tail index k solves E(alpha z^2 + beta)^k = 1."""
        orders = np.geomspace(1, 10, 100)
        moments = np.sum(self.mass * (alpha * self.x**2 + beta) ** orders[:, None], axis=1)
        index = orders[moments < 1].max(initial=1)
        return Points.of_quantiles(np.minimum(CHANCES ** (-1 / index), cap))


@lru_cache(maxsize=64)
def tails_of(law: Law) -> Tails | None:
    """None if the law's density cannot be integrated."""
    try:
        return Tails(law)
    except AccuracyError:
        return None


@lru_cache(maxsize=64)  # it takes as long as a short run, and is the same for every seed
def unseen_coincidences(law: Law, window: int, draws: int) -> float:
    tails = tails_of(law)
    return tails.coincidence(window).unseen(draws * window) if tails else math.nan
