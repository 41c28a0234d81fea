"""Where a data set's excess leverage comes from: tails, moving together, or order in time."""

import warnings

import numpy as np
import pandas as pd

from displacement._data.timeline import with_dates
from displacement._forecasting.rolling import complete_rows, require_origins
from displacement._inputs import Table, as_columns, as_frame, require_integer
from displacement._ols.candidates import choose
from displacement._ols.fits import rolling_fits
from displacement._ols.leverage import gaussian_formula, hat_values
from displacement._ols.scheme import Scheme
from displacement._simulation.montecarlo import SEED, Estimate, generator, mean_of, run_chunks

SOURCES = ("tails", "together", "observed")
FEWEST_SHUFFLES, MOST_SHUFFLES = 10, 1_000
EFFORT = 3_000_000  # shuffled numbers for each source, between those bounds


def leverage_sources(X: Table, window: int, *, seed: int = SEED) -> pd.DataFrame:
    r"""Split a data set's excess leverage into tails, moving together, and order in time.

    With :math:`\bar g` the mean leverage of each row under a fit on a constant and all the columns
    in the :math:`R` rows before it, the excess is the share

    .. math:: \frac{\bar g - 1/R}{h_\mathrm{Gauss} - 1/R} - 1.

    It is measured three times, and each adds a source to the one before:

    - `tails`, with each column shuffled by itself;
    - `together`, with whole rows shuffled;
    - `observed`, as the rows stand.

    Returns a frame of those rows, with the columns `estimate` and `se`. `se` measures the noise of
    the shuffles alone, so it is zero for `observed`. None is a guide to another sample.

    :param X: the predictors, (rows, predictors), or one series. Rows that the index or a column
        dates are put in time order. A row with a missing value is dropped, and
        ``.attrs["dropped"]`` counts them.
    :param window: the rows in each fit. A window in which a column is constant or collinear has no
        fit, and so no leverage. It is left out with a warning, and ``.attrs["unfitted"]`` has the
        share of such windows for each source.

    >>> import displacement as dp, numpy as np
    >>> wave = np.sin(np.arange(1000) / 20)  # light tails, but slow to move
    >>> excess = dp.leverage_sources(wave, window=80)["estimate"]
    >>> bool(excess["tails"] < 0 < excess["observed"])
    True
    """
    given = as_frame(X, "X")
    frame, dates, _ = with_dates(given, None)
    frame = frame.drop(columns=dates)
    if frame.shape[1] == 0:
        raise ValueError("X has no predictors")
    x, kept = complete_rows(as_columns(frame))
    dropped = len(given) - x.shape[1]
    why = f" for the Gaussian leverage of {len(x)} predictor(s) to exist"
    require_integer("window", window, len(x) + 3, why)
    why = f" ({dropped} more have missing values)" if dropped else ""
    require_origins(x.shape[1], window, 1, choose("full", list(frame.columns)), why)
    hat_values(frame[kept])  # names a column that is constant or collinear throughout

    table = split_excess(x, Scheme(window), seed=seed)
    table.attrs["dropped"] = dropped
    if table["estimate"].isna().all():
        raise ValueError(f"a column of X is constant or collinear in every window of {window} rows")
    if unfitted := [
        f"{share:.2%} for {s}" for s, share in table.attrs["unfitted"].items() if share
    ]:
        warnings.warn(
            "windows in which a column is constant or collinear have no leverage, and are left "
            f"out: {', '.join(unfitted)}",
            stacklevel=2,
        )
    return table


def split_excess(
    x: np.ndarray,
    scheme: Scheme,
    scored: np.ndarray | None = None,
    shuffles: int | None = None,
    seed: int = SEED,
) -> pd.DataFrame:
    """`leverage_sources` for complete `x`, (predictors, rows), over the `scored` origins.

    An origin with no fit, or too few rows for a Gaussian value, is left out. NaN if none is left.
    """
    predictors, rows = x.shape
    lengths = scheme.lengths(rows)
    scored = (lengths >= predictors + 3) & (True if scored is None else scored)
    gaussian = np.zeros(len(lengths))
    gaussian[scored] = gaussian_formula(lengths[scored], np.array(predictors)) - 1 / lengths[scored]
    # Leverage ignores the target, but the kernel is slow on one that is fitted exactly.
    target = generator(seed, "target").standard_normal(rows)
    model = choose("full", range(predictors))

    def measure(series: np.ndarray) -> np.ndarray:
        """Each series' excess, and its share of origins with no fit."""
        data = np.concatenate([series, np.broadcast_to(target, (len(series), 1, rows))], axis=1)
        cost = rolling_fits(data, scheme, model, scored).leverage[:, 0] - 1 / lengths
        fitted = scored & ~np.isnan(cost)
        with np.errstate(invalid="ignore"):
            excess = cost.sum(axis=1, where=fitted) / (fitted * gaussian).sum(axis=1) - 1
            return np.column_stack([excess, 1 - fitted.sum(axis=1) / scored.sum()])

    def shuffled(source: str) -> tuple[Estimate, float]:
        def task(rng: np.random.Generator, size: int) -> np.ndarray:
            if source == "tails":
                return measure(rng.permuted(np.broadcast_to(x, (size, *x.shape)), axis=2))
            return measure(np.stack([x.take(rng.permutation(rows), axis=1) for _ in range(size)]))

        effort = EFFORT // (x.size * (1 + predictors**2 // 100))  # a fit grows as the cube
        draws = shuffles or min(max(effort, FEWEST_SHUFFLES), MOST_SHUFFLES)
        chunks = run_chunks(task, draws=draws, numbers=x.size, stream=source, seed=seed, n_jobs=1)
        excess, unfitted = np.concatenate(list(chunks)).T
        known = excess[~np.isnan(excess)]
        return mean_of(known if len(known) else excess), float(unfitted.mean())

    tails = shuffled("tails")
    excess, unfitted = measure(x[None])[0]
    observed = Estimate(excess, 0 * abs(excess)), float(unfitted)
    results = [tails, shuffled("together") if predictors > 1 else tails, observed]
    table = pd.DataFrame([result[0] for result in results], pd.Index(SOURCES, name="source"))
    table.attrs["unfitted"] = {s: result[1] for s, result in zip(SOURCES, results, strict=True)}
    return table
