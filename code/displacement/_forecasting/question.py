"""What a user asked of `diagnose`, and which columns of their table that means."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from displacement._data.bounds import between
from displacement._data.date_columns import holds_dates
from displacement._data.date_formats import called
from displacement._data.timeline import with_dates
from displacement._forecasting.transforms import FRED_CODES, require_transform
from displacement._inputs import Table, as_frame, find_column, require_integer
from displacement._ols.candidates import MAX_PREDICTORS, Choice
from displacement._ols.scheme import Scheme

Names = Iterable[Hashable] | Hashable


@dataclass(frozen=True, eq=False)
class Question:
    """The arguments of `diagnose`, checked, with each name as the table spells it.

    :ivar frame: the table in time order, a row a period.
    :ivar date: what ordered it.
    :ivar wanted: the rows whose targets may be scored, or None for all.
    :ivar predictors: the columns that some candidate may have, besides those in `always`.
    :ivar named: whether the user chose the predictors.
    :ivar candidates: the kind of search, or each candidate's columns.
    :ivar transforms: by column, for those that have one.
    :ivar wordy: columns that are no default predictor, as they hold no numbers.
    :ivar source: the part of a file that was read.
    :ivar codes_unused: whether the file has FRED's codes, which were not asked for.
    """

    frame: pd.DataFrame
    target: Hashable
    predictors: Sequence[Hashable]
    scheme: Scheme
    always: Sequence[Hashable] = ()
    own_lags: int = 0
    lag: int = 1
    cumulative: bool = False
    candidates: Choice = "all"
    named: bool = True
    wanted: np.ndarray | None = None
    transforms: Mapping[Hashable, str] = field(default_factory=dict)
    wordy: Sequence[Hashable] = ()
    date: str | None = None
    source: str | None = None
    codes_unused: bool = False

    def transform(self, column: Hashable) -> str:
        return self.transforms.get(column, "none")


def pose(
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
) -> Question:
    require_integer("window", window, 1)
    require_integer("lag", lag, 0)
    require_integer("own_lags", own_lags, 0)
    if cumulative and lag == 0:
        raise ValueError("--cumulative sums the target over --lag rows, so the lag cannot be 0")
    given = as_frame(data, "data")
    if given.empty:
        raise ValueError("the data have no rows or no columns")
    if max(lag, own_lags) >= len(given):
        raise ValueError(f"a lag of {max(lag, own_lags)} leaves none of the {len(given)} rows")
    source, codes = given.attrs.get("source"), given.attrs.get("transforms")
    timeline = with_dates(given, date)
    frame = timeline.frame
    columns = list(frame.columns)

    def found(names: Names) -> list[Hashable]:
        return _find(names, columns, source)

    (target,), fixed = found([target]), found(always)
    named, wordy = predictors is not None or not isinstance(candidates, str), []
    free = columns if predictors is None else found(predictors)
    if not isinstance(candidates, str):
        allowed = columns if predictors is None else list(dict.fromkeys([*fixed, *free]))
        candidates = [_members(candidate, allowed, source) for candidate in candidates]
        mentioned = {name for members in candidates for name in members}
        free = [name for name in free if name in mentioned]
    elif not named:
        taken = {target, *fixed, *timeline.columns}
        wordy = [name for name, values in frame.items() if name not in taken and _is_wordy(values)]
        taken.update(wordy)
        free = [name for name in columns if name not in taken]
    free = [name for name in free if name not in fixed]
    if (count := own_lags + len(fixed) + len(free)) > MAX_PREDICTORS:
        raise ValueError(
            f"{count:,} predictors is past the limit of {MAX_PREDICTORS}; name fewer --predictors"
        )

    if file_transforms and not codes:
        raise ValueError(
            "--file-transforms needs a file with FRED's row of codes under its header, and "
            "these data have none; name each column's with --transform"
        )
    if not isinstance(transform, Mapping | None):
        raise ValueError(f"transform must map columns to names, as in {{{target!r}: 'diff'}}")
    transforms = {name: FRED_CODES[code] for name, code in codes.items()} if file_transforms else {}
    for name, how in (transform or {}).items():
        transforms[found([name])[0]] = require_transform(how, name)

    return Question(
        frame=frame,
        date=None if timeline.written is None else called(frame.index),
        wanted=None if start is None and end is None else between(timeline, start, end),
        target=target,
        always=fixed,
        predictors=found(free),  # a repeated name is an error
        named=named,
        candidates=candidates,
        transforms=transforms,
        own_lags=int(own_lags),
        lag=int(lag),
        cumulative=bool(cumulative),
        scheme=Scheme(int(window), max(int(lag), 1), bool(expanding)),
        wordy=wordy,
        source=source,
        codes_unused=bool(codes) and not file_transforms,
    )


def _find(names: Names, columns: list[Hashable], source: str | None) -> list[Hashable]:
    """The distinct columns that one name, or several, refer to."""
    one = isinstance(names, str) or (isinstance(names, tuple) and names in columns)
    listed: Iterable = names if isinstance(names, Iterable) and not one else [names]
    try:
        positions = [find_column(name, columns) for name in listed]
    except ValueError as error:
        read = f" (read {source}; see --header and --sheet)" if source else ""
        raise ValueError(f"{error}{read}") from None
    return [columns[at] for at in dict.fromkeys(positions)]


def _members(candidate: object, columns: list[Hashable], source: str | None) -> list[Hashable]:
    if isinstance(candidate, str) or not isinstance(candidate, Iterable):
        raise ValueError(f"each candidate must be a list of columns, such as [{candidate!r}]")
    return _find(list(candidate), columns, source)


def _is_wordy(column: pd.Series) -> bool:
    """Not if it has a digit, so that miswritten numbers are an error and not an omission."""
    present = column.dropna().infer_objects()
    if present.dtype.kind in "biuf":
        return present.empty
    if present.dtype.kind == "m" or holds_dates(column):
        return True
    return not present.astype(str).str.contains(r"\d").any()
