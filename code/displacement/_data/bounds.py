"""Which rows lie between a first date and a last."""

import re

import numpy as np
import pandas as pd

from displacement._data.counters import is_counter, span_of
from displacement._data.date_formats import parse, utc_offsets
from displacement._data.timeline import Timeline, beginnings
from displacement._inputs import row_name


def between(timeline: Timeline, start: object, end: object) -> np.ndarray:
    """Which rows begin between the start of `start` and the end of `end`. None is no bound."""
    index = timeline.frame.index
    if timeline.written is None:
        names = [row_name(label) for label in index]
        return _reached(start, names, 1) & _reached(end, names, -1)
    times, inside = beginnings(index), np.ones(len(index), bool)
    for name, bound in (("start", start), ("end", end)):
        if bound is None:
            continue
        try:
            first, last = _span(bound, timeline.written.index)
        except ValueError:
            like = "2019-12, 2019Q4 or 2019-12-31" if times.dtype.kind == "M" else index[0]
            raise ValueError(f"{name} must be a date such as {like}, not {bound!r}") from None
        clock = _on_clock_of(bound, index, timeline.written) if times.dtype.kind == "M" else times
        inside &= clock >= first if name == "start" else clock <= last
    return inside


def _span(bound: object, times: pd.Index) -> tuple[object, object]:
    """The first and last moments of a bound."""
    if is_counter(times):
        return span_of(float(str(bound)), times)
    if times.dtype.kind == "m":
        return (elapsed := pd.Timedelta(str(bound))), elapsed
    if re.fullmatch(r"\d{4}\.\d+", str(bound).strip()):
        raise ValueError  # only a whole column shows whether 2010.5 is May or July
    span = bound if isinstance(bound, pd.Period) else parse(pd.Series([str(bound)]))[0]
    if not isinstance(span, pd.Period):
        timed = re.search(r":|-\d\d[Tt ]\d", str(bound))
        span = pd.Period(span, "s" if timed else "D")
    return span.start_time, span.end_time.floor("us")


def _on_clock_of(bound: object, index: pd.Index, written: pd.Series) -> pd.Index:
    """When the rows begin in the bound's time zone, or as they were written if it has none."""
    (theirs,), times = utc_offsets(pd.Series([str(bound)])), beginnings(index)
    zoned = getattr(index, "tz", None) is not None
    if pd.isna(theirs) and not zoned:
        return times
    given = pd.Series(utc_offsets(written), written.index).sort_index()
    ours = pd.TimedeltaIndex(given.reindex(index, method="ffill"))
    if ours.hasnans and pd.notna(theirs):
        raise ValueError(f"{bound} has a time zone, but the rows' dates do not; leave it out")
    universal = index.tz_convert(None) if zoned else times - ours
    return universal + (ours.fillna(pd.Timedelta(0)) if pd.isna(theirs) else theirs)


def _reached(bound: object, names: list[str], way: int) -> np.ndarray:
    """The undated rows from the one with this label, onwards or backwards."""
    found = [bound is None or row_name(bound) == name for name in names]
    if not any(found):
        raise ValueError(
            f"the rows are undated, and none is labelled {bound!r}: they run from {names[0]} "
            f"to {names[-1]}. Give --start and --end as labels, or the dates' column as --date"
        )
    return np.logical_or.accumulate(found[::way])[::way]
