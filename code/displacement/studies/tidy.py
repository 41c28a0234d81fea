"""The shape of every study's answer: a row an estimate.

`se` is zero for an exact value. Where the draws have no variance it is NaN, and `low` and `high`
give the range of independent batches. A single random value has neither. `quantity` and `unit` say
what each row holds.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from displacement._simulation.montecarlo import Estimate, generator, mean_of

BATCHES = 5  # the range of five holds their median 94% of the time
ALL_CORES = -1


class Quantity(NamedTuple):
    name: str
    unit: str = "percent"


POINTS, VARIANCES, NUMBER = "percentage points", "error variances", "number"


class Value(NamedTuple):
    estimate: float
    se: float = 0.0
    low: float = np.nan
    high: float = np.nan

    def times(self, factor: float) -> "Value":
        return Value(*(part * factor for part in self))

    def percent_over(self, base: float) -> "Value":
        estimate, se, low, high = self.times(100 / base)
        return Value(estimate - 100, se, low - 100, high - 100)


def value_of(estimate: Estimate) -> Value:
    return Value(estimate.estimate, estimate.se)


def average(draws: np.ndarray, has_variance: bool = True) -> Value:
    if has_variance:
        return value_of(mean_of(draws))
    batches = [batch.mean() for batch in np.array_split(draws, BATCHES)]
    return Value(draws.mean(), np.nan, min(batches), max(batches))


def percent(events: np.ndarray) -> Value:
    """A share on which all draws agree is not exact, so it has the error of one that differs."""
    share = average(events)
    return share._replace(se=share.se or 1 / len(events)).times(100)


def quantiles(draws: np.ndarray, weights: Mapping[float, float], seed: int) -> Value:
    """A weighted sum of quantiles, such as {0.5: 1}, with a bootstrap standard error."""
    resampled = generator(seed, "bootstrap").choice(draws, (100, len(draws)))
    values = list(weights.values()) @ np.quantile([draws, *resampled], list(weights), axis=1)
    return Value(values[0], values[1:].std(ddof=1))


def tidy(
    values: Mapping[tuple[Any, ...], Value | float],
    *names: str,
    holds: Quantity | Mapping[Any, Quantity],
) -> pd.DataFrame:
    """`holds` is the quantity in every row, or one for each label of the last index level."""
    rows = [value if isinstance(value, Value) else Value(value) for value in values.values()]
    index = pd.MultiIndex.from_tuples(list(values), names=names)
    held = [holds if isinstance(holds, Quantity) else holds[key[-1]] for key in values]
    numbers = dict(zip(Value._fields, np.array(rows, dtype=float).T, strict=True))
    words = {"quantity": [name for name, _ in held], "unit": [unit for _, unit in held]}
    return pd.DataFrame(numbers | words, index)
