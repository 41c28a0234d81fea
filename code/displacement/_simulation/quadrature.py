"""The expected leverage with one predictor, by quadrature.

With S the window's centred sum of squares, h = 1/R + a and a = E[(1 + mean^2) / S]. Writing
1/S as the integral of exp(-tS), and exp(-tS) as an integral over a centre m, makes the rows
independent factors:

    a = int dt sqrt(tR / pi) int dm (1 + mu^2 + v / R) phi^R,    phi = E exp(-t (x - m)^2),

where mu and v are the mean and variance of x under the weight exp(-t (x - m)^2).

Whatever the law, the integrand is a mixture of Gaussian bells in m and of Gumbel bells in log t,
each of known width. So the trapezoid rule's error is bounded by its step alone.
"""

import math
from collections.abc import Iterable
from functools import lru_cache, partial
from typing import cast, overload

import numpy as np

from displacement._inputs import require_integer
from displacement._ols.leverage import first_price
from displacement._simulation.autoregression import persistent_cost
from displacement._simulation.designs import Design
from displacement._simulation.laws import Law, LawLike, as_law
from displacement._simulation.panels import AccuracyError, Panels

SHORTEST, LONGEST = 10, 1_000_000
LOG_STEP = 0.4  # in log t; relative error 2 |Gamma(1 + 2 pi i / step)| = 4e-10
CENTRE_STEP = 0.9  # in m, as a share of the bell's width; relative error 2 exp(-2 pi^2 / step^2)
FIRST = 1e-6  # where tR starts; below it the terms are proportional to t, to about this share
REMAINDER = 2e-9  # the share of the answer that may lie beyond the last t
MAX_CENTRES = 30_000


@overload
def excess(law: LawLike, window: int | np.integer, *, persistence: float = 0.0) -> float: ...
@overload
def excess(law: LawLike, window: Iterable[int], *, persistence: float = 0.0) -> np.ndarray: ...
def excess(
    law: LawLike, window: int | np.integer | Iterable[int], *, persistence: float = 0.0
) -> float | np.ndarray:
    r"""By what share one predictor costs more than an independent Gaussian one, with no simulation.

    With :math:`h` the expected leverage of a fresh row and :math:`R` the window, the excess is

    .. math:: \frac{h - 1/R}{h_\mathrm{Gauss} - 1/R} - 1.

    It is good to 1e-6. Where that cannot be reached, or :math:`h` is infinite, a ValueError
    says so.

    :param law: "normal", "exponential", "uniform", a t such as "t3" or "t4.5", or one of
        "lognormal", "signed exponential" and "bounded beta", which have the exponential's kurtosis.
        Or any continuous SciPy law with a variance: ``stats.gamma(2)``, ``stats.Normal()``, a
        ``stats.Mixture``, one from ``stats.make_distribution``, or a transformed one.
    :param window: from 10 to a million rows. A sequence of windows gives an array.
    :param persistence: the predictor's AR(1) coefficient, within ±0.999. For the normal only.

    >>> import displacement as dp
    >>> round(dp.excess("t3", 80), 4)
    0.2301
    >>> dp.excess("normal", [80, 160], persistence=0.9).round(4)
    array([0.2737, 0.1522])
    """
    design = Design(as_law(law), 1, persistence=persistence)
    if persistence and not design.law.gaussian:
        raise ValueError(
            f"the excess under persistence is exact only for the normal, not {design.law.name}; "
            "simulate it with expected_leverage"
        )
    several = np.iterable(window) and not isinstance(window, str)
    windows = cast(list[int], list(cast(Iterable, window)) if several else [window])
    for rows in windows:
        _require_reach(rows)
        design.require_window(rows)
    cost = (
        partial(persistent_cost, persistence)
        if persistence
        else partial(predictor_cost, design.law)
    )
    values = [cost(rows) / first_price(rows) - 1 for rows in map(int, windows)]
    return np.array(values) if several else values[0]


def _require_reach(window: int) -> None:
    require_integer("window", window, SHORTEST, " for the quadrature")
    if window > LONGEST:
        raise ValueError(f"window {window:,} is past the quadrature's limit of {LONGEST:,}")


@lru_cache(maxsize=1024, typed=True)
def predictor_cost(law: Law, window: int) -> float:
    """a = E[(1 + mean^2) / S] over `window` independent draws."""
    _require_reach(window)
    try:
        return _integrate(Panels(law), int(window))
    except AccuracyError as error:
        raise AccuracyError(
            f"the quadrature cannot reach its accuracy for {law.name} at window {window}: {error}"
        ) from None


def _integrate(panels: Panels, window: int) -> float:
    """Sweep t upwards, following the range of centres that still matter."""
    t, total, previous = FIRST / window, 0.0, 0.0
    low, high = np.array([-9, 9]) / math.sqrt(2 * FIRST)
    while t < 1e30:
        spacing = CENTRE_STEP / math.sqrt(2 * t * window)
        reach = 7 / math.sqrt(t)  # beyond it the weight is under 1e-21
        panels.resolve(low - reach, high + reach, width=2.5 / math.sqrt(t))
        centres = np.arange(low, high + spacing, spacing)
        if len(centres) > MAX_CENTRES:
            break
        values = np.concatenate(
            [
                _integrand(*panels.between(part[0] - reach, part[-1] + reach), t, part, window)
                for part in np.array_split(centres, len(centres) // 100 + 1)
            ]
        )
        term = LOG_STEP * t * math.sqrt(t * window / math.pi) * spacing * values.sum()
        total += term if total else term / (1 - math.exp(-LOG_STEP))  # with all those below
        # The terms end by falling geometrically, or faster.
        if term < previous and term * term / (previous - term) < REMAINDER * total:
            return float(total)
        # A larger t narrows the integrand, so a centre that adds nothing now can be let go.
        alive = centres[values >= values.max() * min(1e-14 * total / term, 1e-6)]
        low, high = alive[0] - spacing, alive[-1] + spacing
        t, previous = t * math.exp(LOG_STEP), term
    raise AccuracyError("nearly constant windows carry too much of the mean")


def _integrand(
    x: np.ndarray, mass: np.ndarray, t: float, centres: np.ndarray, window: int
) -> np.ndarray:
    weight = x - centres[:, None]
    weight *= weight
    weight *= -t
    np.exp(weight, out=weight)
    phi, first, second = np.vecdot(weight, np.array([mass, mass * x, mass * x * x])[:, None])
    safe = np.maximum(phi, 1e-300)
    mu = first / safe
    return (1 + mu**2 + (second / safe - mu**2) / window) * phi**window
