"""Numbers that order the rows and are no dates to pandas: steps, week codes, years of any era."""

import math
import re

import numpy as np
import pandas as pd

YEAR_NAME = r"(year|yr|jahr|année|año)([\W_]+(ad|ce)\W*)?"
LEAST_CODE = 10_000  # a year of three digits, and two for its part


def is_counter(times: pd.Index) -> bool:
    return times.dtype.kind in "iuf"


def names_years(labels: pd.Series | pd.Index) -> bool:
    return bool(re.fullmatch(YEAR_NAME, str(labels.name).strip(), re.I))


def steps_of(counter: pd.Index) -> tuple[np.ndarray, bool]:
    """The steps of a rising counter, and whether they are known to be whole periods."""
    values = counter.to_numpy(float)
    if parts := _parts_in_year(values):
        return np.maximum(np.diff(values // 100 * parts + values % 100), 1), True  # week 53 to 1
    steps, years = np.diff(values), names_years(counter)
    steps -= years & (values[:-1] == -1) & (values[1:] == 1)  # historians have no year 0
    return steps, years and not (steps % 1).any()


def span_of(bound: float, counter: pd.Index) -> tuple[float, float]:
    """The least and greatest counts that a bound stands for. A year takes in all its parts."""
    if _parts_in_year(counter.to_numpy(float)):
        if bound < LEAST_CODE and bound.is_integer():
            return 100 * bound, 100 * bound + 99
        if not (1 <= bound % 100 <= 53 and counter.min() / 2 < bound):
            raise ValueError
        return bound, bound
    whole_year = names_years(counter) and bound.is_integer()
    return bound, math.nextafter(bound + 1, bound) if whole_year else bound


def _parts_in_year(values: np.ndarray) -> int:
    """4, 12 or 52 for codes of a year and its quarter, month or week, as 202052 is; or else 0."""
    parts = values % 100
    coded = values.min() >= LEAST_CODE and parts.min() >= 1 and not (parts % 1).any()
    return min(int(parts.max()), 52) if coded and parts.max() in (4, 12, 52, 53) else 0
