"""Rolling forecasts on a user's arrays or frames."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
import pandas as pd

from displacement._data.timeline import in_time_order
from displacement._inputs import Table, as_columns, as_frame, require_integer, row_name
from displacement._ols.candidates import Candidates, Choice, choose
from displacement._ols.collinearity import explain_no_fit
from displacement._ols.fits import rolling_fits
from displacement._ols.scheme import Scheme

MAX_FORECASTS = 55_000_000  # candidates times origins: 1.8 GB of results


@dataclass(frozen=True, repr=False)
class RollingForecasts:
    """Each frame has a row an origin, labelled by the row forecast, and a column a candidate.

    A candidate is NaN at an origin where its predictors are constant or collinear in the window.
    Its label joins its columns' names with " + ". A name that would mislead there, such as
    ``constant`` or ``a + b``, is in double quotes.

    :ivar forecasts: the forecast of the target.
    :ivar errors: the target less its forecast.
    :ivar leverage: the leverage of the row forecast, under the window's fit.
    :ivar variance: the window's residual variance.
    :ivar coefficients: each candidate's number of coefficients.
    :ivar dropped: how many rows were dropped for a missing value.
    """

    forecasts: pd.DataFrame
    errors: pd.DataFrame
    leverage: pd.DataFrame
    variance: pd.DataFrame
    coefficients: pd.Series
    dropped: int

    def __repr__(self) -> str:
        origins, candidates = self.forecasts.shape
        return f"RollingForecasts({origins=}, {candidates=}, dropped={self.dropped})"


def rolling_forecasts(
    y: Table,
    X: Table,
    window: int,
    *,
    horizon: int = 1,
    candidates: Choice = "full",
    expanding: bool = False,
) -> RollingForecasts:
    r"""Forecast each row of `y` from its row of `X`, by least squares on a moving window.

    With :math:`x_t` the constant and row :math:`t` of `X`, :math:`R` the window and :math:`\ell`
    the horizon, the forecast is :math:`x_t^\top \hat\beta_t`, where

    .. math::

        \hat\beta_t = \arg\min_\beta \sum_{s = t - \ell - R + 1}^{t - \ell}
        (y_s - x_s^\top \beta)^2.

    `X` is used as it stands, so lag it first, and leave out any column of ones. Dated rows are put
    in time order, and a row that lacks a value for any candidate is dropped for all. A candidate
    that is collinear in every window is an error.

    :param y: the target, (rows,).
    :param X: the predictors, (rows, predictors).
    :param window: the rows in each fit.
    :param horizon: each fit ends this many complete rows before the row that it forecasts.
    :param candidates: "full", "nested", "each" predictor alone, "all" subsets, or lists of columns.
        An empty list is the constant alone.
    :param expanding: start every fit at the first row. `window` is then the first fit's length.

    >>> import displacement as dp
    >>> y, X = [1, 3, 5, 7, 12, 11], {"x": [0, 1, 2, 3, 4, 5]}
    >>> dp.rolling_forecasts(y, X, 4, candidates=[[], ["x"]]).forecasts.round(2)
    candidate  constant     x
    4              4.00   9.0
    5              6.75  14.0
    """
    target, predictors = _on_one_index(y, X)
    names = list(predictors.columns)
    if predictors.columns.has_duplicates:
        repeated = predictors.columns[predictors.columns.duplicated()][0]
        raise ValueError(f"X has more than one column named {repeated!r}; rename all but one")
    models = choose(candidates, names)
    labels = pd.Index(models.labels(names), name="candidate")
    if len(used := sorted(set().union(*models.subsets))) < len(names):
        # A column that is in no candidate must not cut the sample.
        predictors, names = predictors.iloc[:, used], [names[at] for at in used]
        models = Candidates(tuple(tuple(map(used.index, subset)) for subset in models.subsets))
    data, kept = complete_rows(as_columns(predictors, target))
    dropped = len(kept) - data.shape[1]
    why = f" ({dropped} more have missing values)" if dropped else ""
    origins = require_origins(data.shape[1], window, horizon, models, why)

    scheme = Scheme(window, horizon, expanding)
    paths = rolling_fits(data[None], scheme, models)
    for at in np.flatnonzero(np.isnan(paths.forecasts[0, :, -1])):
        if np.isnan(paths.forecasts[0, at]).all():
            cause = explain_no_fit(data, models.subsets[at], names, scheme)
            raise ValueError(
                f"a candidate has no fit in any window: {cause}. Leave that column out"
            )
    index = (target.index if kept.all() else target.index[kept])[-origins:]
    forecasts, errors, leverage, variance = (
        pd.DataFrame(path[0].T, index=index, columns=labels, copy=False) for path in paths
    )
    sizes = pd.Series(models.coefficients, index=labels, name="coefficients")
    return RollingForecasts(forecasts, errors, leverage, variance, sizes, dropped)


def complete_rows(data: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The observations in `data`, (columns, rows), that have no missing value, and their mask."""
    kept = ~np.isnan(data).any(axis=0)
    return (data if kept.all() else np.ascontiguousarray(data[:, kept])), kept


def require_origins(rows: int, window: int, horizon: int, models: Candidates, why: str = "") -> int:
    """The number of origins, if the job is possible and within the limit."""
    require_integer("horizon", horizon, 1)
    largest = int(models.coefficients.max())
    require_integer("window", window, largest, f" to fit {largest} coefficients")
    origins = Scheme(window, horizon).origins(rows)
    if origins < 1:
        raise ValueError(
            f"a window of {window} at horizon {horizon} needs at least {window + horizon} complete "
            f"rows, but there are {rows}{why}"
        )
    if origins * len(models) > MAX_FORECASTS:
        raise ValueError(
            f"{len(models):,} candidates at {origins:,} origins is past the limit of "
            f"{MAX_FORECASTS:,} forecasts; name fewer predictors, "
            "or take 'each' or 'nested' candidates"
        )
    return origins


def _on_one_index(y: Table, X: Table) -> tuple[pd.DataFrame, pd.DataFrame]:
    target, predictors = as_frame(y, "y"), as_frame(X, "X")
    if target.shape[1] != 1:
        raise ValueError(f"y must be one column, not shape {target.shape}")
    labelled = [_has_row_labels(data) for data in (y, X)]
    if all(labelled):
        target, predictors = in_time_order(target), in_time_order(predictors)
        if not target.index.equals(predictors.index):
            raise ValueError(
                f"y (column {target.columns[0]!r}) and X are on different indexes: "
                + _first_difference(target.index, predictors.index)
            )
    if len(target) != len(predictors):
        raise ValueError(f"y has {len(target)} rows, but X has {len(predictors)}")
    if sum(labelled) == 1:
        index = target.index if labelled[0] else predictors.index
        return in_time_order(target.set_axis(index)), in_time_order(predictors.set_axis(index))
    return target, predictors


def _has_row_labels(data: Table) -> bool:
    parts = data.values() if isinstance(data, Mapping) else [data]
    return any(isinstance(part, pd.Series | pd.DataFrame) for part in parts)


def _first_difference(y: pd.Index, X: pd.Index) -> str:
    for row, (left, right) in enumerate(zip_longest(y, X, fillvalue="absent"), start=1):
        if str(left) != str(right):
            return f"row {row} is {row_name(left)} in y and {row_name(right)} in X"
    return f"y's holds {y.dtype} and X's holds {X.dtype}"
