"""Find what dates the rows, and put them in time order, one row a period."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from displacement._data.counters import is_counter, steps_of
from displacement._data.date_columns import (
    DATE,
    as_times,
    completed,
    counts_rows,
    holds_dates,
    year_codes,
)
from displacement._data.date_formats import called, in_order, place, unread
from displacement._inputs import find_column, row_name

SHORTEST_PERIOD = 6.5  # in days; shorter ones have weekends and nights, which are not gaps
MAX_ABSENT = 100_000  # periods, each of which becomes a row
LENGTHS = {"W": 7, "M": 30.4, "Q": 91.3, "Y": 365.2}


def in_time_order(frame: pd.DataFrame) -> pd.DataFrame:
    """Sort by the index if it holds dates. The labels stay as they are."""
    index, column = frame.index, frame.attrs.get("newest_first")
    if isinstance(index, pd.RangeIndex) and index.name is None:
        return frame
    if column and index.name == "line" and index.is_monotonic_increasing:
        raise ValueError(f"the file's rows run newest first; call .set_index({column!r}) on it")
    written, _ = _find_times(index, [])
    return frame if written is None else frame.iloc[_order(frame.index, written.index)]


class Timeline(NamedTuple):
    """A table on its calendar.

    :ivar columns: those that hold dates.
    :ivar written: the dates as they were given, indexed by the dates as read. None if undated.
    """

    frame: pd.DataFrame
    columns: list[Hashable]
    written: pd.Series | None


def with_dates(frame: pd.DataFrame, date: Hashable | None) -> Timeline:
    """`date` names the column, or is None to find it, or False to leave the rows as they stand."""
    if date is False:
        return Timeline(frame, [], None)
    written, used = _find_times(frame.index, [column for _, column in frame.items()], date)
    if written is None:
        return Timeline(frame, [], None)
    columns = [name for name in used if name in frame.columns]
    return Timeline(_on_calendar(frame, written.index), columns, written)


def _read(column: pd.Series) -> pd.Series:
    return column.set_axis(as_times(column))


def _find_times(
    index: pd.Index, columns: list[pd.Series], date: Hashable | None = None
) -> tuple[pd.Series | None, list[Hashable]]:
    """The column that dates the rows, indexed by its dates, and the names of all date columns."""
    labels = [index.get_level_values(level).to_series(index) for level in range(index.nlevels)]
    named = [c for c in labels if c.dtype.kind not in "iu" or c.name not in (None, "line")]
    every = named + columns
    whole = {at: completed(column, every) for at, column in enumerate(every) if holds_dates(column)}
    used = [every[at].name for at in whole if every[at].dtype.kind not in "iuf"]
    if date is not None:
        column = every[find_column(date, [c.name for c in every])]
        if coded := year_codes(column, every):
            return column.set_axis(coded[0]), [*used, column.name, coded[1].name]
        column, parts = completed(column, every)
        return _read(column), [*used, column.name, *(part.name for part in parts)]

    # The index and a column called date come first, and then any that gives each row its own date.
    ranks = {}
    for at, (column, _) in whole.items():
        if (count := column.nunique()) > 1:
            first = DATE.fullmatch(str(column.name)) or (count == len(index) and at < len(named))
            ranks[at] = 2 if first else count == len(index)
    if not ranks:
        if not named and index.name is None and holds_dates(labels[0]):
            if not index.is_monotonic_increasing:
                raise ValueError('the index looks like dates, but is unnamed; name it "date"')
            return _read(labels[0]), used
        for column in every:
            if year_codes(column, every):
                return _find_times(index, columns, column.name)
        counters = [column for column in every if counts_rows(column)]
        return (_read(counters[0]), [*used, counters[0].name]) if counters else (None, [])

    best, *rivals = (at for at in ranks if ranks[at] == max(ranks.values()))
    written = _read(whole[best][0])
    times = written.index
    order = np.arange(len(index))[_order(index, times)]
    for at in ranks.keys() - {best}:
        # With data before and after it, it may date a table at the side, perhaps a shorter one.
        side = len(named) <= min(at, best) < max(at, best) - 1 < len(every) - 2
        absent = every[at].isna()
        if at in rivals or (side and absent.any() and absent.is_monotonic_increasing):
            ours, theirs = beginnings(times[order]), beginnings(as_times(whole[at][0])[order])
            differs = ~(theirs[1:] > theirs[:-1])
            differs = differs if differs.any() else _periods(ours) != _periods(theirs)
            if side and not whole[best][1]:
                differs |= abs(theirs - ours)[1:] >= (ours[1:] - ours[:-1]).min()
            if differs.any():
                raise ValueError(
                    f"{called(times)} and {called(every[at])} could each date the rows, and differ "
                    f"at {place(index, order[differs.argmax() + 1])}; choose with --date COLUMN"
                )
    return written, used + [c.name for at in (best, *rivals) for c in (every[at], *whole[at][1])]


def _order(index: pd.Index, times: pd.Index) -> slice | np.ndarray:
    if times.hasnans:
        raise unread(times.to_series(index), times.isna().argmax())
    if times.has_duplicates:
        at = times.duplicated().argmax()
        raise ValueError(
            f"{called(times)} repeats the date {row_name(times[at])} at {place(index, at)}; keep "
            "one row a date, or give --date COLUMN or --undated"
        )
    if times.is_monotonic_increasing:
        return slice(None)
    one_year = isinstance(times, pd.DatetimeIndex) and times.year.nunique() == 1
    if one_year and not in_order(times) and in_order(times.day * 100 + times.month):
        raise ValueError(
            f"{called(times)} runs by month within each day, as when a spreadsheet takes Jan-14 "
            "for the 14th; mend the dates, or give --undated"
        )
    order = times.argsort()
    if _wraps_within_years(order):
        raise ValueError(
            f"{called(times)} starts its months, quarters or weeks again within each year, as a "
            "fiscal year does; give the calendar year, or --undated if the first row is oldest"
        )
    return order


def _wraps_within_years(order: np.ndarray) -> bool:
    """Whether most years run as April to December and then January to March, or the reverse."""
    steps = np.diff(order.argsort())
    steps = steps * np.sign(np.median(steps))
    return any(
        min(np.sum(steps == 1 - parts), np.sum(steps == 1 + parts)) > max(len(order) / parts / 2, 1)
        for parts in (4, 12, 52)
    )


def beginnings(times: pd.Index) -> pd.Index:
    """When each row begins, by its own clock."""
    if isinstance(times, pd.PeriodIndex):
        return times.to_timestamp()
    return times.tz_localize(None) if isinstance(times, pd.DatetimeIndex) else times


def _periods(starts: pd.Index) -> np.ndarray:
    """The periods from each row to the next: 1 unless the dates are regular, weekly or coarser."""
    unbroken, counter = np.ones(max(len(starts) - 1, 0), int), is_counter(starts)
    if len(starts) < 3:
        return unbroken
    if counter:
        gaps, known_unit = steps_of(starts)
    else:
        gaps = ((starts[1:] - starts[:-1]) / pd.Timedelta(days=1)).to_numpy()
    median = np.median(gaps)
    usual = np.abs(gaps - median) < 0.25 * median
    if usual.mean() < 0.6:
        return unbroken
    # Holidays stretch a gap, so it counts as two periods only from one and three quarters.
    periods = np.clip(gaps / gaps[usual].mean() + 0.25, 1, MAX_ABSENT + 2).astype(int)
    if counter:  # one of unknown unit that skips much may be skipping weekends, or nights
        return periods if known_unit or len(gaps) > 0.9 * periods.sum() else unbroken
    if gaps[usual].mean() < SHORTEST_PERIOD:
        return unbroken
    if isinstance(starts, pd.TimedeltaIndex):
        return periods
    for unit, days in LENGTHS.items():
        if abs(gaps[usual].mean() / days - 1) < 0.02:
            early = gaps < median * np.append(np.full(len(gaps) - 1, 0.75), 1)
            periods[early & (np.diff(starts.round("D").to_period(unit).asi8) == 0)] = 0
    return periods


def _on_calendar(frame: pd.DataFrame, times: pd.Index) -> pd.DataFrame:
    """Give each absent period an empty row, or a lag of one row would reach across the gap."""
    order = _order(frame.index, times)
    ordered = times[order]
    periods = _periods(beginnings(ordered))
    if (periods == 1).all():
        return frame.iloc[order].set_axis(ordered)
    if not periods.all():
        one, other = ordered[periods.argmin() :][:2]
        raise ValueError(
            f"{called(times)} has two dates in one period, {row_name(one)} and {row_name(other)} "
            f"at {place(frame.index, times.get_loc(other))}, as when the last is unfinished; "
            "delete a row, or give --undated to take the rows as they stand"
        )
    if periods.sum() - len(periods) > MAX_ABSENT:
        one, other = ordered[periods.argmax() :][:2]
        raise ValueError(
            f"{called(times)} skips more than {MAX_ABSENT:,} periods, and leaps from "
            f"{row_name(one)} to {row_name(other)} at {place(frame.index, times.get_loc(other))}; "
            "mend the date, or give --undated to take the rows as they stand"
        )
    places, spans = np.append(0, periods.cumsum()), np.append(periods, 1)
    since = np.arange(places[-1] + 1) - places.repeat(spans)
    steps = np.diff(ordered.to_numpy() if is_counter(times) else ordered.asi8)
    ticks = since * np.append(steps / periods, 0).repeat(spans)
    offsets = ticks.astype(f"m8[{times.unit}]" if times.dtype.kind in "mM" else steps.dtype)
    spread = frame.iloc[order].set_axis(places).reindex(range(places[-1] + 1))
    return spread.set_axis((ordered.repeat(spans) + offsets).rename(times.name))
