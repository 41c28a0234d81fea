"""Read dates, in the spellings that economic series use."""

import re

import numpy as np
import pandas as pd

YEAR = r"(?P<year>(?:1[6-9]|2\d)\d\d)"
# Spellings that name a period, each with the number of periods in a year.
PERIODS = {
    YEAR: 1,
    YEAR + r"(?:[-:/. ]?Q)?(?P<part>[1-4])": 4,
    r"(?=.?Q)Q?(?P<part>[1-4])Q?[-/ ]?" + YEAR: 4,
    YEAR + r"(?:[-:/ ]?M|[-:/.]|(?=\d\d$))(?P<part>0?[1-9]|1[0-2])": 12,
    r"(?P<part>0?[1-9]|1[0-2])[-/.]" + YEAR: 12,
}
CLOCKS = (" %H:%M", " %H:%M:%S", " %H:%M:%S %f", " %I:%M %p", " %I:%M:%S %p")
# Spellings that name a day, once punctuation has become single spaces and months three letters.
DAYS = (
    *("%Y %m %d", "%m %d %Y", "%d %m %Y", "%m %d %y", "%d %m %y", "%y %m %d", "%Y %b %d"),
    *("%d %b %Y", "%b %d %Y", "%d %b %y", "%b %d %y", "%b %Y", "%Y %b", "%b %y", "%y %b"),
    *("%Y%m%d", "%m%d%Y", "%d%m%Y", "%G W %V %u"),
)
MONTH = "(?:JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC)"
ZONE = r"([T ]\d[\d:.]*) ?(Z|UTC|[+-]\d\d(:?\d\d)?)$"  # with the time before it
WEEKDAY = "(?:MON|TUE|WED|THU|FRI|SAT|SUN)"


def parse(labels: pd.Series) -> pd.Index:
    """Read a column of dates in one spelling."""
    text = as_text(labels)
    readings = readings_of(text)
    complete = {how: dates for how, dates in readings.items() if not dates.hasnans}
    ordered = {how: dates for how, dates in complete.items() if in_order(dates)}
    # Apr-14 may be a day with no year. Day-first text, sorted as text, is in order as year-first.
    if ordered.keys() - {"%y %m %d"} or complete.keys() & {"%b %y", "%y %b"}:
        complete = ordered
    if not complete:
        bad = min((dates.isna() for dates in readings.values()), key=np.sum, default=text != "")
        raise unread(labels, int(np.argmax(bad)))
    # 2/1/1959 has two readings. In a regular series, the wrong one leaves long gaps.
    best, *others = sorted(complete, key=lambda how: _sparseness(complete[how]))
    for how in others:
        close = _sparseness(complete[how]) <= 2 * _sparseness(complete[best])
        differs = complete[how] != complete[best]
        if differs.any() and (close or (how in ordered and best not in ordered)):
            raise unread(labels, differs.argmax(), "where the order of day and month is ambiguous")
    return complete[best].rename(labels.name)


def unread(labels: pd.Series, at: int, why: str = "") -> ValueError:
    cell = labels.iloc[at]
    what = "no date" if pd.isna(cell) else repr(str(cell).removesuffix(".0"))
    if re.match(r"(0\d|1[0-5])\d\d[-Q]", str(cell)):
        return ValueError(
            f"{called(labels)} has {what} at {place(labels.index, at)}, which is before 1600; "
            "put the year and the month or quarter in columns of those names, or give --undated"
        )
    why = "" if pd.isna(cell) else f", {why or 'which cannot be read as a date like the others'}"
    return ValueError(
        f"{called(labels)} has {what} at {place(labels.index, at)}{why}; write every date as "
        "YYYY-MM-DD, or give --date COLUMN, or --undated (date=False) if the first row is oldest"
    )


def readings_of(text: pd.Series) -> dict[str, pd.Index]:
    """The column under each spelling that fits its middle row, with NaT where it does not fit."""
    written = np.flatnonzero(text != "")
    if not len(written):
        return {}
    middle = written[len(written) // 2]
    for pattern, per_year in PERIODS.items():
        if re.fullmatch(pattern, text[middle]):
            return {pattern: periods_from(text.str.extract(f"^{pattern}$").astype(float), per_year)}
    if re.match(YEAR + r"-\d\d-\d\d(?!.*[AP]M$)", text[middle]):
        local = text.str.replace(ZONE, r"\1", regex=True)
        dates = _days(local, "ISO8601").tz_localize(None)
        if not local.equals(text):  # local time runs backwards when the clocks go back
            universal = _universal(text)
            if not (dates.is_unique and in_order(dates[universal.argsort()])):
                dates = universal
        return {"ISO8601": dates}
    words = text.str.replace(f"^{WEEKDAY}[A-Z]*|({MONTH})[A-Z]*", r"\1", regex=True)
    words = words.str.replace(r"[-/.,\s]+|(?<=\d)(?=[A-Z])|(?<=[A-Z])(?=\d)", " ", regex=True)
    words = words.str.strip() + (" 1" if " W " in words[middle] else "")  # a week, by its Monday
    if words[middle].isdigit():
        words = words.str.zfill(8).where(words.str.len().between(7, 8), "")
    spellings = [day + clock for day in DAYS for clock in (CLOCKS if ":" in text[middle] else [""])]
    # Each try costs pandas as much as a short column does, so most are ruled out by their shape.
    shape = words[middle].count(" "), bool(re.search(MONTH, words[middle]))
    alike = [how for how in spellings if (how.count(" "), "%b" in how) == shape]
    fitting = [how for how in alike if not _days(words[[middle]], how).hasnans]
    return {how: _days(words, how).tz_localize(None) for how in fitting}


def utc_offsets(labels: pd.Series) -> pd.TimedeltaIndex:
    """How far ahead of UTC each date's clock is, or NaT if it does not say."""
    if isinstance(labels.dtype, pd.DatetimeTZDtype):
        return pd.TimedeltaIndex(labels.dt.tz_localize(None) - labels.dt.tz_convert(None))
    local = (text := as_text(labels)).str.replace(ZONE, r"\1", regex=True)
    return _days(local.where(local != text, ""), "ISO8601") - _universal(text)


def _universal(text: pd.Series) -> pd.DatetimeIndex:
    return _days(text.str.removesuffix("UTC").str.strip(), "ISO8601")


def periods_from(fields: pd.DataFrame, per_year: int) -> pd.PeriodIndex:
    if per_year == 12 and fields["part"].max() == 4 and fields["year"].nunique() > 1:
        per_year = 4  # 1998.4 followed by 1999.1
    ordinals = (fields["year"] - 1970) * per_year + fields.get("part", 1) - 1
    frequency = {1: "Y", 4: "Q", 12: "M"}[per_year]
    dates = pd.PeriodIndex.from_ordinals(ordinals.fillna(0).astype(int), freq=frequency)
    return dates.where(ordinals.notna())


def _days(text: pd.Series, spelling: str) -> pd.DatetimeIndex:
    dates = pd.DatetimeIndex(pd.to_datetime(text, format=spelling, errors="coerce", utc=True))
    if "%y" not in spelling or dates.isna().all():
        return dates.where(dates.year >= 1600)
    # Two-digit years have no jump at 1969, and end in the past unless that puts them before 1900.
    century, years = pd.DateOffset(years=100), np.unique(dates.year.dropna())
    gaps = np.diff(years)
    if len(gaps) and gaps.max() > years[0] + 100 - years[-1]:
        dates = dates.where(dates.year <= years[gaps.argmax()], dates - century)
    future = dates.max().year > pd.Timestamp.now().year + 1 and dates.min().year >= 2000
    return dates - century if future else dates


def in_order(dates: pd.Index) -> bool:
    return dates.is_monotonic_increasing or dates.is_monotonic_decreasing


def _sparseness(dates: pd.Index) -> float:
    """The longest gap, times the mean gap in short ones."""
    gaps = np.diff(np.unique(dates.asi8)).astype(float)
    return float(gaps.max() * gaps.mean() / np.quantile(gaps, 0.25)) if len(gaps) else 0.0


def as_text(labels: pd.Series) -> pd.Series:
    text = labels.astype("string").fillna("").str.strip().str.upper()
    return text.str.replace(r"^(\d+)\.0$", r"\1", regex=True).reset_index(drop=True)


def called(labels: pd.Series | pd.Index) -> str:
    return "the index" if labels.name is None else f"column {labels.name!r}"


class Labelled(str):
    """The name of a file's row labels as an index. It remembers the lines that they stood at."""

    labels: pd.Series


def place(index: pd.Index, at: int) -> str:
    """A row by its line in the file that it came from, or else by its position."""
    if isinstance(index.name, Labelled) and index.equals(pd.Index(index.name.labels)):
        index = index.name.labels.index
    return f"line {index[at]}" if index.name == "line" else f"row {at + 1}"
