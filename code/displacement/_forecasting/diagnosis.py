"""A forecasting study on one real data set."""

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from displacement._forecasting import report, wording
from displacement._forecasting.comparison import compare
from displacement._forecasting.findings import Findings, Leveraged
from displacement._forecasting.question import Names, pose
from displacement._forecasting.sample import Sample
from displacement._forecasting.scores import trend_r2
from displacement._forecasting.search_test import Conclusion, SearchTest
from displacement._inputs import Table, require_integer
from displacement._ols.candidates import Choice
from displacement._simulation.montecarlo import SEED, run_chunks

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_RESAMPLES = 100_000


class Diagnosis(Findings):
    r"""What `diagnose` found. Print it, or display it in a notebook, for a report.

    With :math:`e` a forecast's error, :math:`f` the forecast, :math:`g` its leverage, and :math:`b`
    and :math:`c` marking the benchmark and a candidate, the columns of `table` are:

    - `coefficients`, `mse`, and `r2`, which is :math:`1 - \mathrm{MSE}_c / \mathrm{MSE}_b`.
    - `r2_if_useless`: the mean `r2` over the resamples, with its `r2_if_useless_se`.
    - `r2_shrunk`: the `r2` of :math:`f_b + (f_c - f_b)(1 + g_b)/(1 + g_c)`.
    - `clark_west`: the t-statistic of :math:`e_b^2 - e_c^2 + (f_b - f_c)^2`.
    - `pvalue`: how often the best of a resampled search did as well. NaN if `withheld`.
    - `leverage`, the mean of :math:`g`, and `gaussian_leverage`, its expectation for independent
      Gaussian rows.
    - `displacement`, the mean of :math:`s^2 g`, where :math:`s^2` is the fit's residual variance,
      and `adjusted_mse`, which is `mse` less it. Both are NaN beyond one step.

    :ivar table: a row a candidate, lowest `mse` first, labelled by what it adds to the benchmark.
    :ivar benchmark: the same figures for the benchmark.
    :ivar errors: a row an origin, and a column for the benchmark and for each candidate.
    :ivar members: each model's predictors, the benchmark's included, by its label.
    :ivar terms: each predictor's `column`, `transform` and `lag`.
    :ivar copies: the predictors that are shifted copies of the target, and which lag each is.
    :ivar predictors: each predictor's sample `kurtosis` and `persistence` (first autocorrelation).
    :ivar withheld: why there is no p-value, and what to do.
    :ivar trend_r2: the `r2` of adding a time trend to the benchmark, or None if it has one.
    :ivar leverage: by origin, for the candidate with the most of it.
    :ivar source: the part of a file that was read.
    :ivar date: what the rows were ordered by, or None if they have no dates.
    :ivar transforms: by column, those that were applied.
    :ivar rows: counts of the rows `given`, `used`, lost to a `lag` or a difference and dropped as
        `missing`. With a `start` or an `end`, also of those `outside`.
    :ivar missing: for each column, the rows dropped in which it was missing.
    :ivar left_out: the `candidates` and `origins` left out for constant or collinear predictors,
        and the `columns` left out.
    :ivar reasons: why each of those columns was.
    :ivar best: the first row of `table`. It may still lose to the benchmark.
    :ivar gain: its `r2`.
    :ivar price: its `r2_if_useless`, negated.
    :ivar pvalue: its p-value, which is that of the whole search, or None if `withheld`.
    :ivar origins: how many origins were compared.
    :ivar cumulative_gain: by origin, the part of `gain` won so far.
    :ivar decisive: each date's share of the gain, if a few supply most of it; otherwise empty. A
        gain that its neighbours cancel does not count.
    :ivar gain_elsewhere: the best candidate's `r2` without those dates.
    :ivar gaussian_leverage: by origin, what `leverage` would average for Gaussian rows.
    :ivar leverage_ratios: the ratio of those two means with each column shuffled (`tails`), with
        whole rows shuffled (`together`), and as `observed`.
    :ivar leverage_cause: which of those three steps adds over half of the excess, if one does.
    :ivar peak_share: the share of all `leverage` that its largest origin holds.
    """

    def plot(self) -> "Figure":
        """The best candidate's cumulative gain over the benchmark, above `leverage`."""
        from displacement._forecasting.plot import gain_and_leverage

        return gain_and_leverage(self)

    def to_dict(self) -> dict:
        """Everything but `errors`, in types that JSON can hold."""
        return report.as_dict(self)

    def __repr__(self) -> str:
        return report.as_text(self)

    def _repr_html_(self) -> str:
        return report.as_html(self)


def diagnose(
    data: Table,
    target: Hashable,
    predictors: Names | None = None,
    *,
    window: int,
    always: Names = (),
    own_lags: int = 0,
    lag: int = 1,
    cumulative: bool = False,
    expanding: bool = False,
    start: object = None,
    end: object = None,
    transform: Mapping[Hashable, str] | None = None,
    file_transforms: bool = False,
    candidates: Choice = "all",
    date: Hashable | None = None,
    resamples: int = 999,
    seed: int = SEED,
    n_jobs: int | None = None,
) -> Diagnosis:
    r"""Search for predictors of `target` out of sample, and test the search as a whole.

    Each candidate adds predictors to a benchmark, and gains
    :math:`R^2 = 1 - \mathrm{MSE}_c / \mathrm{MSE}_b`. The search is rerun :math:`B` times on data
    in which the benchmark's errors have random signs. A candidate's p-value is
    :math:`(1 + k)/(1 + B)`, where :math:`k` reruns have a winner that gains as much.

    :param data: a frame with a row a date.
    :param predictors: the columns to search over. The default is all the others, less any so short
        that they would cost much of the sample.
    :param window: the rows in each fit, or in the first if `expanding`.
    :param always: columns that the benchmark and every candidate have, besides the constant.
    :param own_lags: the benchmark has the target's last so many one-period values.
    :param lag: predictors are taken this many rows before the target, and each fit ends
        max(lag, 1) complete rows before it.
    :param cumulative: forecast the sum of the target over the `lag` rows.
    :param expanding: every fit starts at the first row.
    :param start: the first target date scored, such as "1985-01". Earlier rows still train.
    :param end: the last target date scored. A month or a year counts to its end. Undated rows go
        by their labels, here and in `start`.
    :param transform: for any column, "log", "diff", "dlog", "diff2", "dlog2", "dpct" or "none".
    :param file_transforms: apply FRED's row of codes, which `read_table` keeps, to other columns.
    :param candidates: "all" subsets, "each" predictor alone, "nested", "full", or lists of columns.
    :param date: the column of dates, if it is not found by itself. False keeps the rows' order.
    :param resamples: reruns of the search, at most 100,000.

    >>> import numpy as np
    >>> import displacement as dp
    >>> a, b, noise = np.random.default_rng(0).standard_normal((3, 200))
    >>> data = {"y": np.roll(a, 1) + noise, "a": a, "b": b}
    >>> result = dp.diagnose(data, "y", window=80, own_lags=1, candidates="each")
    >>> result.best.name, result.pvalue, result.origins
    ('a', 0.001, 119)
    """
    require_integer("resamples", resamples, 1)
    require_integer("seed", seed, 0)
    if resamples > MAX_RESAMPLES:
        raise ValueError(f"{resamples:,} resamples is past the limit of {MAX_RESAMPLES:,}")
    question = pose(
        data,
        target,
        predictors,
        window=window,
        always=always,
        own_lags=own_lags,
        lag=lag,
        cumulative=cumulative,
        expanding=expanding,
        start=start,
        end=end,
        transform=transform,
        file_transforms=file_transforms,
        candidates=candidates,
        date=date,
    )
    found, scheme = compare(question), question.scheme
    sample, layout, names = found.sample, found.sample.layout, found.names

    test = SearchTest(sample.sources, sample.data, layout, scheme, found.models, found.scored)
    # A chunk is sized by its work as well as its memory, so that progress shows.
    numbers = sample.data.size + len(found.models) * (10 + len(found.scored) // 100)
    reruns = run_chunks(
        test.rerun, draws=resamples, numbers=numbers, stream="signs", seed=seed, n_jobs=n_jobs
    )
    scores = _with_test(found.scores, test.conclude(reruns))

    withheld = None
    if test.withheld[0]:
        worst = int(np.abs(test.autocorrelations[0]).argmax())
        how = question.transform(question.target)
        size, name = test.autocorrelations[0, worst], str(question.target)
        withheld = wording.why_withheld(size, test.lags[worst], name, how)
    (trend,) = trend_r2(sample.data, layout.always, layout.places, scheme, found.scored)
    widest = sample.data[0, list(found.models.subsets[found.widest])]
    return Diagnosis(
        target=str(question.target),
        date=question.date,
        source=question.source,
        window=scheme.window,
        lag=question.lag,
        cumulative=question.cumulative,
        expanding=scheme.expanding,
        transforms={
            str(c): how for c in layout.columns if (how := question.transform(c)) != "none"
        },
        codes_unused=question.codes_unused,
        table=scores.iloc[1:].sort_values("mse", kind="stable"),
        benchmark=scores.iloc[0],
        members={
            label: [names[at] for at in subset]
            for label, subset in zip(scores.index, found.models.subsets, strict=True)
        },
        terms=dict(zip(names, sample.terms, strict=True)),
        copies={
            name: meaning.lag
            for name, term, meaning in zip(names, sample.terms, layout.terms, strict=True)
            if term != meaning
        },
        predictors=_describe(sample, names),
        errors=found.errors,
        leverage=found.leverage,
        _widest=Leveraged(widest, scheme, found.scored, seed),
        trend_r2=None if np.isnan(trend) else float(trend),
        resamples=int(resamples),
        withheld=withheld,
        rows=sample.rows,
        missing=sample.missing,
        left_out={
            "columns": list(sample.left_out),
            "candidates": found.singular,
            "origins": list(sample.index[-len(found.scored) :][sample.wanted & ~found.scored]),
        },
        reasons={str(column): why for column, why in sample.left_out.items()},
        identity=found.identity,
    )


def _with_test(scores: pd.DataFrame, conclusion: Conclusion) -> pd.DataFrame:
    """The benchmark, which comes first, gains nothing and has no p-value."""
    tested = {
        "pvalue": np.append(np.nan, conclusion.pvalue),
        "r2_if_useless": np.append(0, conclusion.r2_if_useless),
        "r2_if_useless_se": np.append(0, conclusion.r2_if_useless_se),
    }
    return pd.concat([scores, pd.DataFrame(tested, scores.index)], axis=1)


def _describe(sample: Sample, names: list[str]) -> pd.DataFrame:
    x = sample.data[0, :-1]
    spread = np.where(np.ptp(x, axis=1) > 0, x.std(axis=1), np.nan)
    x = (x - x.mean(axis=1, keepdims=True)) / spread[:, None]
    adjacent = np.diff(sample.layout.places) == 1
    moments = {
        "kurtosis": np.square(np.square(x)).mean(axis=1),
        "persistence": np.vecdot(x[:, 1:] * adjacent, x[:, :-1]) / (adjacent.sum() + 1),
    }
    return pd.DataFrame(moments, pd.Index(names, name="predictor"))
