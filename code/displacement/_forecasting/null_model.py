"""A world like the data's, in which the benchmark's errors cannot be predicted."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from displacement._forecasting.terms import Layout, lagged

ECHOES = (1, 2)  # lags of the target that any predictor may answer, as a late release does


@dataclass(frozen=True, eq=False)
class NullModel:
    """The benchmark's fit one step ahead, and how each predictor answers the target.

    On the one-period series, whatever the study's horizon,

        y[t] = a + sum of beta[k] (regressor k) + e[t]
        x[t] = c + d t + rho x[t-1] + gamma e[t] + sum of delta[k] y[t - echoes[k]] + v[t].

    A resample gives each e[t] a random sign and keeps each v[t]. Arrays lead with an axis of data
    sets.

    :ivar regressors: rows of (source, lag).
    :ivar residuals: e along the calendar, zero where it is unknown.
    :ivar feedback: for each predictor, rho, gamma and the deltas.
    """

    layout: Layout
    regressors: np.ndarray
    beta: np.ndarray
    residuals: np.ndarray
    echoes: np.ndarray
    feedback: np.ndarray

    @classmethod
    def fit(cls, sources: np.ndarray, layout: Layout, own_lags: Iterable[int] = ()) -> "NullModel":
        """`own_lags` are lags of the target to fit besides the benchmark's."""
        if layout.lag == 0:  # each predictor was known a step before its own row
            sources = np.concatenate([sources[:, :1], lagged(sources[:, 1:], -1)], axis=1)
        step = np.gcd.reduce(np.diff(layout.places))  # a quarterly target in monthly rows has 3
        benchmark = _terms_as_known(layout)[: layout.always] - [0, max(layout.horizon - step, 0)]
        pairs = {*map(tuple, benchmark.tolist()), *((0, lag) for lag in own_lags)}
        regressors = np.array(sorted(pairs), dtype=np.int64).reshape(-1, 2)
        own = regressors[regressors[:, 0] == 0, 1]

        y = sources[:, 0]
        columns = [lagged(sources[:, source], lag) for source, lag in regressors]
        beta, residuals = _benchmark(y, columns, len(own))

        echoes = np.union1d(own, ECHOES)
        # A gap in an earlier target must not cost the row, so it counts as the median. Among rare
        # events the mean is a value of its own, and that one row would set the slope.
        deviations = y - _median(y)
        answered = [residuals, *(np.nan_to_num(lagged(deviations, lag)) for lag in echoes)]
        feedback = np.empty((len(sources), len(layout.columns) - 1, len(echoes) + 2))
        for j in range(feedback.shape[1]):
            feedback[:, j] = _feedback(sources[:, j + 1], answered)
        return cls(layout, regressors, beta, np.nan_to_num(residuals), echoes, feedback)

    def draw_flips(self, rng: np.random.Generator, resamples: int) -> np.ndarray:
        """Which errors change sign, as (data sets, resamples, calendar)."""
        sets, calendar = self.residuals.shape
        return rng.integers(2, size=(sets, resamples, calendar), dtype=bool)

    def resample(
        self, data: np.ndarray, flips: np.ndarray, sets: slice | np.ndarray = slice(None)
    ) -> np.ndarray:
        """Copies of these `sets` of the regressions' `data`: (sets, resamples, terms + 1, rows)."""
        from displacement._forecasting.resampling import rebuild  # numba is slow to import

        data, residuals, beta, feedback, flips = (
            np.ascontiguousarray(each[sets])
            for each in (data, self.residuals, self.beta, self.feedback, flips)
        )
        result = np.empty((*flips.shape[:2], *data.shape[1:]))
        layout = (_terms_as_known(self.layout), self.layout.summed, self.layout.places)
        model = (residuals, self.regressors, beta, self.echoes, feedback)
        rebuild(data, *layout, *model, flips, result)
        return result


def _terms_as_known(layout: Layout) -> np.ndarray:
    """Rows of (source, lag), with each predictor dated by when it was known."""
    terms = layout.locate(layout.terms)
    terms[terms[:, 0] > 0, 1] += layout.horizon - layout.lag
    return terms


def _benchmark(
    target: np.ndarray, columns: Sequence[np.ndarray], own: int
) -> tuple[np.ndarray, np.ndarray]:
    """Slopes, and residuals or NaN, where the first `own` of `columns` are the target's lags.

    Near a unit root, least squares finds too quick a return to the mean, and a drift that is not
    there. Either would leave luck less room in the resamples than it had in the data.
    """
    beta, x, y, complete = _regress(columns, target)
    rows = _count(complete)
    if not own:
        return beta, np.where(complete, _unexplained(x, y, beta), np.nan)
    beta[:, 0] += _bias(beta[:, :own], rows)
    residuals = _unexplained(x, y, beta)
    steps = np.sum(target[:, None] - np.stack(columns[:own], 1), axis=2, where=complete[:, None])
    drift = np.vecdot(beta[:, :own], steps)
    doubtful = np.abs(drift) < 2 * np.linalg.norm(residuals, axis=1)
    return beta, np.where(complete, residuals + (doubtful * drift / rows)[:, None], np.nan)


def _feedback(predictor: np.ndarray, answered: Sequence[np.ndarray]) -> np.ndarray:
    # Without a trend of its own, a predictor that drifts would seem tied to a target that does.
    time = np.broadcast_to(np.arange(predictor.shape[1]), predictor.shape)
    slopes, x, y, complete = _regress([lagged(predictor, 1), *answered, time], predictor)
    rows = _count(complete)
    # A crisis that strikes both series at once is just what gamma must reproduce.
    slopes[:, 1:2] += _slope(x[:, 1], _unexplained(x, y, slopes))
    # Only the shocks that the target does not explain bias rho. So a level, which its own changes
    # explain exactly, keeps its root of one.
    left = np.square(_unexplained(x, y, slopes)).sum(axis=1)
    alone = np.square(_unexplained(x[:, :1], y, _slope(x[:, 0], y))).sum(axis=1)
    bias = _bias(slopes[:, :1], rows) + (1 + slopes[:, 0]) / rows  # the trend adds the second
    slopes[:, 0] = np.clip(slopes[:, 0] + bias * left / np.fmax(alone, 1e-300), -1, 1)
    return slopes[:, :-1]


def _bias(phi: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """How far least squares understates the sum of an autoregression's coefficients.

    For one lag it is (1 + 3 phi) / rows. It stops at a unit root.
    """
    slack = 1 - phi.sum(axis=1)
    bias = (slack + 4 * phi @ np.arange(1, phi.shape[1] + 1)) / rows
    return np.minimum(bias, np.maximum(slack, 0))


def _regress(
    columns: Sequence[np.ndarray], y: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Resistant slopes, the centred regressors and y, and which rows are complete."""
    from displacement._forecasting import resistant  # numba is slow to import

    values = np.ascontiguousarray(np.stack([*columns, y], axis=1))
    complete, slopes = ~np.isnan(values).any(axis=1), np.zeros((len(values), len(columns)))
    resistant.fit(values, complete, _count(complete), slopes)
    return slopes, values[:, :-1], values[:, -1], complete


def _median(series: np.ndarray) -> np.ndarray:
    """Of each row's known values. `np.nanmedian` takes far longer on many short rows."""
    known = _count(~np.isnan(series))[:, None]
    middle = np.take_along_axis(np.sort(series), (known - [1, 0]) // 2, axis=1)
    return middle.mean(axis=1, keepdims=True)


def _count(complete: np.ndarray) -> np.ndarray:
    return np.maximum(complete.sum(axis=1), 1)


def _slope(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Of centred y on one centred regressor, as a column, and zero if that does not vary."""
    return (np.vecdot(x, y) / np.fmax(np.vecdot(x, x), 1e-300))[:, None]


def _unexplained(x: np.ndarray, y: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    return y - np.einsum("sk,skr->sr", slopes, x)
