"""The sentences of a diagnosis. Advice spells an option as the command does."""

import re
from collections.abc import Iterable, Sequence

from displacement._forecasting.findings import NOTABLE, Findings
from displacement._forecasting.scores import trend_rivals
from displacement._forecasting.search_test import LEVEL
from displacement._inputs import row_name

LONGEST_LABEL = 120
TIE = 1e-9  # in R²
DIFFERENCED = {"none": "diff", "log": "dlog"}
CAUSES = {
    "tails": "heavy tails",
    "together": "that the predictors are extreme together",
    "observed": "the order in time (persistence, or clustered volatility)",
}


def verdict(result: Findings) -> list[str]:
    """Three sentences: how the best candidate did, what luck would give, and the price."""
    return [_outcome(result), _luck(result), _price(result)]


def cautions(result: Findings) -> list[str]:
    """What could make the verdict mislead."""
    codes = "The file's FRED codes were not applied; --file-transforms applies them."
    found = [result.withheld, _few_dates(result), _trend(result), codes * result.codes_unused]
    return [sentence for sentence in found if sentence]


def why_withheld(size: float, lag: int, target: str, transform: str) -> str:
    name = target if re.fullmatch(r"[\w.]+", target) else "COLUMN"
    how = DIFFERENCED.get(transform)
    difference = f", or difference it with --transform {name}={how}" if how and size > 0 else ""
    return (
        f"The benchmark's one-step errors are autocorrelated ({size:.2f} at lag {lag}), so a "
        "persistent predictor could win without skill. Give the benchmark more of the target's "
        f"past with --own-lags{difference}. If the target's rows overlap, as yearly changes in "
        "monthly data do, give the one-period series with --lag N --cumulative."
    )


def leverage(result: Findings) -> str:
    path, ratios = result.leverage, result.leverage_ratios
    who = adding(result, str(path.name))
    text = (
        f"Mean leverage is highest with {who}, at" if len(result.table) > 1 else "Mean leverage is"
    )
    text += f" {ratios['observed']:,.2f} times the Gaussian value"
    if result.origins > 1:
        text += f", with {percent(result.peak_share)} of it at {_when(result, path.idxmax())}"
    if ratios["observed"] <= 1 + NOTABLE or ratios.isna().any():
        return f"{text}."
    shuffled = f"that ratio averages {ratios['together']:,.2f} with the rows shuffled"
    if len(result.members[str(path.name)]) > 1:
        shuffled += f", and {ratios['tails']:,.2f} with each column shuffled by itself"
    cause = result.leverage_cause
    reason = f"The main cause is {CAUSES[cause]}" if cause else "No one cause stands out"
    return f"{text}. {reason}: {shuffled}."


def setting(result: Findings) -> str:
    dates, rows = result.errors.index, result.rows
    target = result.target
    if how := result.transforms.get(target):
        target = f"{how} {target}"
    if result.cumulative and result.lag > 1:
        target += f", summed over {result.lag} rows,"
    earlier = f"{count(result.lag, 'row')} earlier" if result.lag else "in the same row"
    fitted = f"the {result.window:,} rows that end"
    if result.expanding:
        fitted = f"all the rows (at least {result.window:,}) up to"
    span = f" from {_when(result, dates[0])} to {_when(result, dates[-1])}"
    span = span if result.origins > 1 else f" ({_when(result, dates[0])})"
    order = f"ordered by {result.date}" if result.date else "undated, and taken as oldest first"
    worst = sorted(result.missing.items(), key=lambda item: -item[1])
    columns = f" ({some([f'{name}: {n:,}' for name, n in worst], 4)})" if worst else ""
    outside = f", {rows['outside']:,} outside the dates" if rows.get("outside") else ""
    back = count(result.horizon, "complete row" if rows["missing"] else "row")
    return (
        f"{target} is forecast from predictors {earlier}, by fits on {fitted} "
        f"{back} before it, at {count(result.origins, 'origin')}{span}. "
        f"The benchmark has {_benchmark(result)}. {_transformed(result)}"
        + (f"Read {result.source}. " if result.source else "")
        + f"The rows are {order}. Of {rows['given']:,} rows, {rows['used']:,} are used, "
        f"{rows['lag']:,} lost to lags{outside} and {rows['missing']:,} dropped for missing "
        f"values{columns}."
    )


def left_out(result: Findings) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for column, reason in result.reasons.items():
        by_reason.setdefault(reason, []).append(column)
    found = [f"Left out as {why}: {some(names, 12)}." for why, names in by_reason.items()]
    dropped = [
        f"{count(len(items), kind[:-1])} ({some(list(map(row_name, items)), 3, '; ')})"
        for kind in ("candidates", "origins")
        if (items := result.left_out[kind])
    ]
    if dropped:
        example = f" For one, {result.identity}." if result.identity else ""
        reason = "as a predictor is constant or collinear in a window"
        found.append(f"Left out, {reason}: {' and '.join(dropped)}.{example}")
    if result.copies:
        lags = [f"{name} (lag {lag})" for name, lag in result.copies.items()]
        found.append(f"Taken as lags of the target, which they copy: {some(lags, 4)}.")
    return found


def adding(result: Findings, label: str) -> str:
    """A candidate's label, with the middle of a very long one left out."""
    added = result.members[label][len(result.members[str(result.benchmark.name)]) :]
    if len(label) <= LONGEST_LABEL or len(added) < 4:
        return label
    return f"{added[0]} + ... + {added[-1]} ({len(added)} predictors)"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(share: float) -> str:
    """To a tenth of a point, but never rounded to nothing or to everything."""
    if 0 < abs(share) < 0.0005:
        return f"{100 * share:.1g}%"
    return "over 99.9%" if 0.9995 <= share < 1 else f"{share:z,.1%}"


def pvalue_digits(result: Findings) -> int:
    return max(len(str(result.resamples)), 3)


def some(items: Sequence[str], most: int, separator: str = ", ") -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return separator.join(items[:most]) + more


def _when(result: Findings, label: object) -> str:
    return row_name(label) if result.date else f"row {row_name(label)}"


def _relative(r2: float) -> str:
    """An MSE beside the benchmark's."""
    if abs(r2) < TIE:
        return "equal to"
    return f"{percent(abs(r2))} {'below' if r2 > 0 else 'above'}"


def _outcome(result: Findings) -> str:
    rivals, adds = len(result.table), adding(result, str(result.best.name))
    error = f"has an MSE {_relative(result.gain)} the benchmark's"
    if rivals == 1:
        return f"The candidate, which adds {adds}, {error}."
    ties = int((result.table["r2"] > result.gain - TIE).sum()) - 1
    tied = f" and ties with {count(ties, 'other')}" if ties else ""
    best = f"best of {rivals:,} candidates, which adds {adds}{tied}, {error}."
    return f"The {best}" if result.gain >= TIE else f"None beats the benchmark: the {best}"


def _luck(result: Findings) -> str:
    if result.pvalue is None:
        return "No p-value is given, as the benchmark's errors are autocorrelated."
    if 1 / (result.resamples + 1) > LEVEL:
        reading = "it takes at least 19 --resamples to reach 5%"
    elif result.pvalue > LEVEL:
        reading = "useless predictors could well have done as much"
    elif result.gain >= TIE:
        reading = "so large a gain is rare when the benchmark's errors are unpredictable"
    else:
        reading = "useless predictors would seldom have lost so little"
    whole = " for the whole search" * (len(result.table) > 1)
    return (
        f"The p-value{whole} is {result.pvalue:.{pvalue_digits(result)}f}, from "
        f"{count(result.resamples, 'resample')}: {reading}."
    )


def _price(result: Findings) -> str:
    expected = f"one would expect an MSE {_relative(-result.price)} the benchmark's"
    if result.withheld:
        return f"If what it adds knew nothing beyond the target's own past, {expected}."
    price = ": the price of estimating it" * (result.price >= TIE)
    return f"If what it adds were useless, {expected}{price}."


def _few_dates(result: Findings) -> str | None:
    shares = result.decisive
    if shares.empty:
        return None
    dates = some([_when(result, date) for date in shares.index], 5)
    one = len(shares) == 1
    who, them = ("One date supplies", "it") if one else (f"Just {len(shares)} dates supply", "them")
    part = "all" if shares.sum() >= 1 else percent(shares.sum())
    return (
        f"{who} {part} of the gain ({dates}). Without "
        f"{them} the MSE is {_relative(result.gain_elsewhere)} the benchmark's."
    )


def _trend(result: Findings) -> str | None:
    trend = result.trend_r2
    if trend is None or not trend_rivals(trend, result.gain):
        return None
    compared = "at least as much" if trend > result.gain - TIE else "over half as much"
    return (
        f"A bare time trend gains {compared} ({percent(trend)}). The target's mean may have "
        "shifted, and then any slow-moving predictor can gain."
    )


def _benchmark(result: Findings) -> str:
    names = result.members[str(result.benchmark.name)]
    others = [name for name in names if str(result.terms[name].column) != result.target]
    own = [count(len(names) - len(others), "own lag")] * (len(others) < len(names))
    more = [f"{len(others) - 6:,} more"] * (len(others) > 6)
    return _listed(["a constant", *own, *others[:6], *more])


def _transformed(result: Findings) -> str:
    """The transforms of the predictors that the reader is shown first."""
    shown = [str(result.terms[name].column) for name in result.members[str(result.best.name)]]
    columns = dict.fromkeys([*shown, *result.transforms])
    columns.pop(result.target, None)
    changed = [f"{result.transforms[c]} {c}" for c in columns if c in result.transforms]
    return f"Predictors are transformed: {some(changed, 3)}. " if changed else ""


def _listed(items: Iterable[str]) -> str:
    *most, last = items
    return f"{', '.join(most)} and {last}" if most else f"{last} alone"
