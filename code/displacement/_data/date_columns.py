"""Tell a column that is certainly dates from one that only counts the rows, and from data."""

import re

import numpy as np
import pandas as pd

from displacement._data import date_formats as formats
from displacement._data.counters import YEAR_NAME, names_years
from displacement._data.date_formats import MONTH, YEAR, as_text, called, parse, place

DATE = re.compile(r"(date|datum|fecha|datetime|timestamp)s?(\W*\d*|\s*\(.*\))", re.I)
UNITS = rf"yyyy\w*|(time.)?period|{YEAR_NAME}|month|monat|quarter"
DATE_NAME = re.compile(rf"(\w+(?<!to)[\W_]|sas|obs|cal)?{DATE.pattern}|{UNITS}", re.I)
ROW_LABELS = re.compile(r"none|\d*|unnamed.*|index|level_\d|row( 1)?|id", re.I)
# Counts that are dates in a column with a date's name: a spreadsheet's days, and Unix time.
EPOCHS = ((1e4, 7e4, "D", "1899-12-30"), (1e8, 5e9, "s", "unix"), (1e11, 5e12, "ms", "unix"))
# The columns that may complete a date, and the ways to join them to it.
PARTS = {"M": "month|mon?|mm|monat|period", "Q": "quarter|qtr|q|quartal", "D": "day|dy|dd|tag"}
PARTS |= {"W": "week|wk", "T": "time", "h": "hour|hr|hh", "m": "minute|min|mn"}
JOINS = ("-{M}", "Q{Q}", "-{M}-{D}", "-W{W}", " {T}", " {h}:00")
DAY_JOINS = ("-{M}-{D} {T}", "-{M}-{D} {h}:00", "-{M}-{D} {h}:{m}")


def holds_dates(labels: pd.Series) -> bool:
    """Whether a column is certainly meant as dates, by its type, its spelling or its name."""
    if labels.dtype.kind == "M" or isinstance(labels.dtype, pd.PeriodDtype):
        return True
    named, present = bool(DATE_NAME.fullmatch(str(labels.name).strip())), labels.dropna()
    if present.empty or labels.dtype.kind in "bcm":
        return False
    if labels.dtype.kind in "iuf" and not named and present.max() < 1600:  # less than any year
        return False
    if (numbers := _as_numbers(present)) is not None:
        numbers = numbers.dropna()
        return _are_coded(numbers, named) or _from_numbers(numbers, named) is not None
    samples = (as_text(present.iloc[[at]]) for at in (0, len(present) // 2))
    return named or any(map(formats.readings_of, samples))


def as_times(labels: pd.Series) -> pd.Index:
    """Read a column that is known to date the rows. A counter stays a counter."""
    if labels.dtype.kind == "M":  # in pandas' own type, whichever library held them
        return pd.DatetimeIndex(labels)
    if labels.dtype.kind == "m" or isinstance(labels.dtype, pd.PeriodDtype):
        return pd.Index(labels)
    numbers = _as_numbers(labels)
    if numbers is None or _are_coded(numbers.dropna(), named=True):
        return parse(labels)
    if numbers.hasnans:
        raise formats.unread(labels, numbers.isna().argmax())
    times = _from_numbers(numbers, named=True)
    counter = numbers if (numbers % 1).any() or numbers.abs().max() > 2**53 else numbers.astype(int)
    return pd.Index(counter if times is None else times, name=labels.name)


def counts_rows(labels: pd.Series) -> bool:
    """Whether a column rises like a clock. One that hints at another order is an error.

    Neither is certainly a date, so the rows are never moved by it.
    """
    name, durations = str(labels.name).strip().lower(), labels.dtype.kind == "m"
    numbers = labels / pd.Timedelta(seconds=1) if durations else _as_numbers(labels)
    if worded := numbers is None:
        text = as_text(labels)
        dated = text.str.contains(rf"\b[12]\d{{3}}\b|\d[^\d.,]+\d|\d.*{MONTH}|{MONTH}.*\d")
        if (dated & (text.str.len() < 30)).mean() > 0.9 and text.nunique() > 3:
            raise formats.unread(labels, 0)
        text = text.str.replace(rf"^({MONTH})\D*$", lambda m: str(MONTH.find(m[1])), regex=True)
        numbers, name = text.str.extract(r"(\d+)")[0].astype(float), "row"  # "week 40", or "May"
    values = numbers.dropna().to_numpy()
    steps = np.diff(values)
    if len(moves := steps[steps != 0]) < 2:
        return False
    even = np.isclose(moves, np.median(moves), rtol=0.1).mean() > 0.8
    years = values.min() >= 1600 and values.max() <= 2100
    steady = even or (values.min() >= 1800 and _dense(values))
    calendar = years and steady and not ROW_LABELS.fullmatch(name)
    clock = calendar or durations or name == "time" or DATE_NAME.fullmatch(name)
    if (steps > 0).all():
        return bool(clock) and not numbers.hasnans
    # A counter may wrap round, as weeks do, and a label such as Okt 14 keeps its number for a year.
    falls = (moves if worded else steps).clip(max=0).astype(bool).mean() > 0.85
    falls = falls and (clock or even or years or not (values % 1).any())
    if falls or calendar or DATE.fullmatch(name) or (even and name in ("time", "period", "t")):
        at = np.flatnonzero(numbers.notna())[np.argmax(steps <= 0) + 1]
        raise ValueError(
            f"{called(labels)} may count time, but does not rise at {place(labels.index, at)}; "
            "give --date COLUMN to sort by it, or --undated (date=False) if the first row is oldest"
        )
    return False


def completed(labels: pd.Series, others: list[pd.Series]) -> tuple[pd.Series, list[pd.Series]]:
    """Dates that repeat, joined to the columns that tell them apart, as month does for year."""
    found: tuple[pd.Series, list[pd.Series]] = (labels, [])
    parts = {
        part: other
        for part, names in PARTS.items()
        for other in others
        if re.fullmatch(names, str(other.name).strip(), re.I)
        and not re.match(YEAR, str(other.iloc[0]))
    }
    for join in JOINS + DAY_JOINS:
        *pieces, ending = re.split("[{}]", join)
        if set(pieces[1::2]) <= set(parts) and not found[0].is_unique:
            text = as_text(labels).str.removesuffix(" 00:00:00")
            for glue, part in zip(pieces[::2], pieces[1::2], strict=True):
                text += glue + as_text(parts[part]).str.replace(r"^[QMW]0?(\d)", r"\1", regex=True)
            if formats.readings_of(text.iloc[:9] + ending):
                text = (text + ending).set_axis(labels.index).rename(labels.name)
                found = text, [parts[part] for part in pieces[1::2]]
    return found


def year_codes(labels: pd.Series, others: list[pd.Series]) -> tuple[pd.Index, pd.Series] | None:
    """Repeated years of any calendar as codes such as 138012, and the column of their parts."""
    years = _as_numbers(labels) if names_years(labels) and not labels.is_unique else None
    if years is None or not years.between(100, 9_999).all() or holds_dates(labels):
        return None
    for other in others:
        if re.fullmatch("|".join(PARTS[part] for part in "MQW"), str(other.name).strip(), re.I):
            parts = as_text(other).str.extract(r"^[QMW]?(\d\d?)$")[0].astype(float)
            codes = pd.Index(100 * years.to_numpy() + parts.to_numpy(), name=labels.name)
            if codes.is_unique and not codes.hasnans:
                return codes.astype(int), other
    return None


def _dense(steps: np.ndarray) -> bool:
    """Whether whole numbers in any order nearly fill their range, once each."""
    return bool(len(set(steps)) == len(steps) > 0.9 * np.ptp(steps) and not (steps % 1).any())


def _as_numbers(labels: pd.Series) -> pd.Series | None:
    """The column as floats, if it is mostly numbers."""
    if labels.dtype.kind in "iuf":
        return (numbers := labels.astype(float)).where(np.isfinite(numbers))
    sample = pd.to_numeric(labels.dropna().iloc[:99].astype(str), errors="coerce")
    if not sample.notna().mean() > 0.5:
        return None
    return _as_numbers(pd.to_numeric(labels.astype(object), errors="coerce").astype(float))


def _are_coded(numbers: pd.Series, named: bool) -> bool:
    """Whether nearly all are dates such as 19982, 199802 or 19980201. A bare year needs a name."""
    sample = numbers.iloc[:: len(numbers) // 99 + 1]
    if (not named and (sample.min() < 16_000 or sample.nunique() < 5)) or (sample % 1).any():
        return False
    if numbers.min() < 1600 and _dense(numbers.to_numpy()):  # years that begin too early to spell
        return False
    readings = formats.readings_of(as_text(sample)).values()
    return any(np.mean(dates.notna() & (dates.year <= 2200)) > 0.9 for dates in readings)


def _from_numbers(numbers: pd.Series, named: bool) -> pd.Index | None:
    """Dates from years with a fraction, if named so or in order, or from a count since an epoch."""
    values = numbers.to_numpy()
    ordered = abs(np.sign(np.diff(values)).sum()) > 0.9 * (len(values) - 1)
    low, high = numbers.min(), numbers.max()
    if named and 1 < low <= high < 13 and (abs(values % 1 - 0.2) < 0.02).all():  # 02.1998
        return parse(numbers.map("{:.4f}".format))
    if 1600 <= low <= high < 2100 and (fraction := values % 1).any():
        # 1998.02 is February, 1998.2 is the second quarter, and 1998.25 is that quarter too.
        for scale, first, per_year in ((100, 0, 12), (10, 0, 4), (4, 1, 4), (12, 1, 12)):
            fields = pd.DataFrame({"year": values // 1, "part": (fraction * scale).round() + first})
            on_grid = np.allclose((fields["part"] - first) / scale, fraction, atol=0.004)
            if on_grid and fields["part"].between(1, per_year).all():
                dates = formats.periods_from(fields, per_year)
                return dates if named or ordered or scale == 100 or _dense(dates.asi8) else None
        if named and ordered:
            year = (values // 1 - 1970).astype("datetime64[Y]")
            start, end = (first.astype("datetime64[m]") for first in (year, year + 1))
            times = start + np.round(fraction * (end - start).astype(int)).astype("timedelta64[m]")
            # A day is written by its start or its middle, which three decimals move by four hours.
            days = (times + np.timedelta64(6, "h")).astype("datetime64[D]")
            return pd.DatetimeIndex(days if len(np.unique(days)) == len(days) else times)
    for least, most, unit, origin in EPOCHS:
        if least <= low and high <= most and named and (ordered or DATE.search(str(numbers.name))):
            return pd.to_datetime(values, unit=unit, origin=origin).round("ms")
    return None
