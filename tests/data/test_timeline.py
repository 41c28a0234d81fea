"""Rows are put in time order, and a lag never reaches across an absent period."""

import calendar

import numpy as np
import pandas as pd
import pytest

import displacement as dp
from displacement._data.bounds import between
from displacement._data.timeline import with_dates
from helpers import noise

MONTHS = noise().index
TRADING = pd.bdate_range("2015", periods=3_000).delete([*range(3, 3_000, 29), *range(4, 3_000, 87)])
REGULAR = {
    "month ends": MONTHS + pd.offsets.BMonthEnd(),
    "months in UTC": MONTHS.tz_localize("Europe/London").tz_convert("UTC"),
    "coded months": pd.Index(MONTHS.year * 100 + MONTHS.month, name="ym"),
    "years": pd.Index(np.arange(1900, 2020), name="year"),
    "decimal years": pd.Index(1990 + np.arange(120) / 4),
    "year and month": pd.MultiIndex.from_arrays(
        [MONTHS.year, MONTHS.month], names=["year", "month"]
    ),
    "country and date": pd.MultiIndex.from_product([["US"], MONTHS]),
    "weeks to Friday": pd.period_range("2000", periods=120, freq="W-FRI"),
    "every five weeks": pd.date_range("2000", periods=120, freq="5W"),
    "every fifth trading day": TRADING[::5][:120],
    "every 22nd trading day": TRADING[::22][:120],
}
DAILY = {"trading days": TRADING[:120], "hours": pd.date_range("2020", periods=120, freq="h")}


def diagnose(data):
    return dp.diagnose(data, "y", window=30, resamples=1)


@pytest.mark.parametrize("index", (REGULAR | DAILY).values(), ids=REGULAR | DAILY)
def test_newest_first_is_reversed_and_no_gap_is_invented(index):
    data = noise().set_axis(index)[::-1]
    pd.testing.assert_frame_equal(diagnose(data).table, diagnose(noise()).table)
    ours, expected = (dp.rolling_forecasts(f.y, f.a, 30).errors for f in (data, noise()))
    pd.testing.assert_frame_equal(ours, expected.set_axis(index[30:]), check_freq=False)


WEEKS = pd.date_range("2020-03-02", periods=120, freq="7D")  # through a week 53
PARTS = {"month": 12, "quarter": 4}


def split(first, part):
    years, parts = np.divmod(np.arange(120), PARTS[part])
    return pd.MultiIndex.from_arrays([first + years, 1 + parts], names=["year", part])


COUNTERS = {
    **{f"from {n}": pd.Index(n + np.arange(120), name="year") for n in (-60, 1, 850, 1595, 2300)},
    "years called date": pd.Index(1400 + np.arange(120), name="date"),
    "early quarters": pd.Index(850 + np.arange(120) / 4, name="year"),
    "rounded months": pd.Index(np.round(2150 + np.arange(120) / 12, 3), name="time"),
    "every third step": pd.Index(3 * np.arange(120), name="period"),
    "Year (AD)": pd.Index(1209 + np.arange(120), name="Year (AD)"),
    "week codes": pd.Index(WEEKS.strftime("%G%V").astype(int), name="date"),
    "early month codes": pd.Index((MONTHS.year - 430) * 100 + MONTHS.month, name="date"),
    **{
        f"year {n} and {part}": split(n, part)
        for n in (100, 160, 622, 850, 1380, 1595, 2560)
        for part in PARTS
    },
    "elapsed weeks": pd.to_timedelta(7 * np.arange(120), "D"),
}


@pytest.mark.parametrize("index", (REGULAR | COUNTERS).values(), ids=REGULAR | COUNTERS)
def test_an_absent_period_is_a_missing_row(index):
    absent = diagnose(noise().set_axis(index).drop(index[[50, 70, 71]]))
    missing = noise()
    missing.iloc[[50, 70, 71]] = np.nan
    assert absent.rows == diagnose(missing).rows
    pd.testing.assert_frame_equal(absent.table, diagnose(missing).table)


@pytest.mark.parametrize("name", ["from 850", "from 1595", "early quarters", "year 1380 and month"])
def test_early_years_may_come_newest_first(name):
    assert same_as_in_order(noise().set_axis(COUNTERS[name]).reset_index()[::-1], date="year")


def test_falling_years_of_another_era_may_be_years_before_present():
    with pytest.raises(ValueError, match="'year' may count time"):
        diagnose(undated().assign(year=3000 - 10 * np.arange(120)))


@pytest.mark.parametrize(
    ("shift", "first"), [(543, "2020-01-06"), (-1911, "2020-01-06"), (543, "2005-01-03")]
)
def test_another_calendars_weeks_and_days_are_not_held_to_ours(shift, first):
    weeks = pd.date_range(first, periods=120, freq="7D").isocalendar().reset_index(drop=True)
    data = undated().assign(year=weeks.year.astype(int) + shift, week=weeks.week.astype(int))
    assert same_as_in_order(data[::-1])
    days = pd.date_range(first, periods=120)
    assert same_as_in_order(
        undated().assign(year=days.year + shift, month=days.month, day=days.day)
    )


@pytest.mark.parametrize("first", [1400, 2010, 2540])
@pytest.mark.parametrize(("part", "opens"), [("month", 4), ("month", 10), ("quarter", 4)])
def test_a_fiscal_year_with_calendar_months_is_refused(first, part, opens):
    data = noise().set_axis(split(first, part)).reset_index()
    assert same_as_in_order(data.sort_values(["year", part], ascending=[False, True]))
    assert same_as_in_order(data.sort_values(["year", part], key=lambda each: each.astype(str)))
    data[part] = (data[part] + opens - 2) % PARTS[part] + 1
    for rows in (data, data[::-1]):
        with pytest.raises(ValueError, match="as a fiscal year does"):
            diagnose(rows)
    assert same_as_in_order(data, date=False)


def test_a_long_run_of_early_years_can_be_absent():
    years = np.delete(np.arange(850, 1070), range(60, 160))
    result = diagnose(noise().set_axis(pd.Index(years, name="year")))
    assert result.errors.index.tolist() == [*range(881, 910), *range(1011, 1070)]


@pytest.mark.parametrize(
    "counter",
    [
        (TRADING[:120] - TRADING[0]).days,
        np.arange(120) + np.arange(120) // 40 * 100,
        850.01 + np.arange(120) // 12 + np.arange(120) % 12 / 100,
    ],
    ids=["weekends", "nights", "year and month"],
)
def test_a_counter_that_skips_much_has_no_gaps(counter):
    assert same_as_in_order(undated().assign(time=counter))


@pytest.mark.parametrize("spelling", ["{}-01-01", "{}Q1"])
def test_a_spelled_date_before_1600_is_refused_as_that(spelling):
    with pytest.raises(ValueError, match="at row 1, which is before 1600"):
        diagnose(undated().assign(date=[spelling.format(1560 + n) for n in range(120)]))


def test_a_leap_of_ages_is_refused():
    with pytest.raises(ValueError, match="leaps from 968 to 9690000000 at row 120"):
        diagnose(noise().set_axis(pd.Index([*range(850, 969), 9_690_000_000], name="year")))


@pytest.mark.parametrize("name", ["year_to_date_return", "days_to_date", "time", "price"])
@pytest.mark.parametrize("level", [0, 2_000])
def test_a_column_of_data_is_not_taken_for_dates(name, level):
    data = noise().reset_index(drop=True)[list("abcy")].rename(columns={"a": name})
    data[name] += level
    result = diagnose(data)
    assert (result.date, result.predictors.index[0]) == (None, name)
    assert result.table["mse"].tolist() == pytest.approx(diagnose(noise()).table["mse"].tolist())


def test_a_reversed_counter_is_left_as_the_user_put_it():
    assert diagnose(noise().set_axis(range(119, -1, -1))).table.equals(diagnose(noise()).table)


def undated():
    return noise().reset_index(drop=True)


def same_as_in_order(data, **options):
    result = dp.diagnose(data, "y", list("abc"), window=30, resamples=1, **options)
    return result.table.equals(diagnose(noise()).table)


SHUFFLED = np.random.default_rng(0).permutation(120)


@pytest.mark.parametrize("labels", [np.arange(1999, 1879, -1), 1700 + SHUFFLED, 1700 + SHUFFLED**2])
def test_unnamed_integer_labels_never_move_a_row(labels):
    data = noise().set_axis(labels)
    assert same_as_in_order(data)
    assert same_as_in_order(data.assign(date=MONTHS)[::-1])
    ours, expected = (dp.rolling_forecasts(f.y, f.a, 30).errors for f in (data, noise()))
    np.testing.assert_array_equal(ours, expected)


def test_unnamed_integers_that_spell_months_backwards_are_refused():
    data = noise().set_axis((MONTHS.year * 100 + MONTHS.month).rename(None))
    assert same_as_in_order(data)
    with pytest.raises(ValueError, match='name it "date"'):
        dp.rolling_forecasts(data.y[::-1], data.a[::-1], 30)


@pytest.mark.parametrize(
    "column", [pd.to_timedelta(SHUFFLED, unit="s"), SHUFFLED, 1700 + SHUFFLED, 20_000 + SHUFFLED]
)
def test_durations_and_integers_called_time_never_move_a_row(column):
    assert same_as_in_order(undated().assign(time=column))
    assert same_as_in_order(undated().assign(time=column).set_index("time"))


@pytest.mark.parametrize(
    "counter",
    [np.arange(120), 1900 + np.arange(120), np.arange(120) / 10, pd.to_timedelta(range(120), "h")],
)
def test_a_falling_counter_is_refused_until_the_user_says(counter):
    data = undated().assign(step=counter)
    for falling in (data[::-1], data[::-1].set_index("step")):
        with pytest.raises(ValueError, match=r"'step' may count time.*--date.*--undated"):
            same_as_in_order(falling)
        assert same_as_in_order(falling, date="step")
    with pytest.raises(ValueError, match="'step' may count time"):
        dp.rolling_forecasts(falling.y, falling.a, 30)
    assert same_as_in_order(undated().assign(step=counter[::-1]), date=False)


def test_the_column_called_date_wins_and_equal_rivals_must_agree():
    data = undated().assign(revised=MONTHS[SHUFFLED], month=MONTHS)[::-1]
    assert same_as_in_order(data.rename(columns={"month": "Date"}))
    assert same_as_in_order(data.assign(revised=data.month + pd.Timedelta(days=45)))
    with pytest.raises(ValueError, match=r"'revised' and column 'month'.*--date"):
        same_as_in_order(data)
    assert same_as_in_order(data, date="month")


@pytest.mark.parametrize("dtype", ["timestamp[us][pyarrow]", "date32[pyarrow]", "string[pyarrow]"])
def test_arrow_backed_dates_keep_absent_periods(dtype):
    pytest.importorskip("pyarrow")
    data = noise().drop(MONTHS[[50, 70]])
    backed = data.reset_index().astype({"date": dtype})[::-1]
    for frame in (backed, backed.set_index("date")):
        assert diagnose(frame).table.equals(diagnose(data).table)


def test_an_unfinished_last_month_is_refused():
    with pytest.raises(ValueError, match="two dates in one period, 1999-11-01 and 1999-11-30"):
        diagnose(noise().set_axis(MONTHS[:-1].append(pd.DatetimeIndex(["1999-11-30"]))))


@pytest.mark.parametrize(
    "spelling", ["%Y-%m-%d %I:%M %p", "%Y-%m-%d %I:%M:%S%p", "%m/%d/%Y %I:%M %p"]
)
def test_a_clock_of_twelve_hours(spelling):
    frame = with_dates(undated().assign(date=DAILY["hours"].strftime(spelling)), None).frame
    assert frame.index.tolist() == DAILY["hours"].tolist()


@pytest.mark.parametrize("first", [1927, 1949, 1966, 1995, 2012])
def test_two_digit_years_are_in_the_past(first):
    dates = pd.date_range(str(first), periods=120, freq="ME")
    frame = with_dates(undated().assign(date=dates.strftime("%d-%b-%y")), None).frame
    assert frame.index.tolist() == dates.tolist()


def rows_between(data, start, end):
    return np.flatnonzero(between(with_dates(data, None), start, end)).tolist()


@pytest.mark.parametrize(
    "index", [MONTHS, MONTHS.to_period(), (MONTHS + pd.offsets.MonthEnd()).tz_localize("Japan")]
)
@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [
        ("1991", 1992, range(12, 36)),
        ("1990Q2", "1990M06", range(3, 6)),
        (None, "1990-02-28", range(2)),
        (pd.Timestamp("1999-11-01"), None, range(118, 120)),
        (pd.Period("1990-03"), "199003", [2]),
    ],
)
def test_bounds_include_their_whole_period(index, start, end, expected):
    assert rows_between(noise().set_axis(index), start, end) == list(expected)


@pytest.mark.parametrize(
    ("name", "start", "end", "expected"),
    [
        ("early quarters", 851, "852", range(4, 12)),
        ("early quarters", 850.5, 851.25, range(2, 6)),
        ("year 1380 and month", 1381, 1381, range(12, 24)),
        ("early month codes", 156003, "1560", range(2, 12)),
        ("week codes", "2021", 202103, range(44, 47)),
        ("every third step", 3, 6, [1, 2]),
    ],
)
def test_a_counters_year_is_whole_too(name, start, end, expected):
    assert rows_between(noise().set_axis(COUNTERS[name]), start, end) == list(expected)


@pytest.mark.parametrize("bound", [13816, 138100, 1381.5, "1381-06"])
def test_a_bound_on_codes_is_a_year_or_a_code(bound):
    with pytest.raises(ValueError, match="start must be a date such as 138001"):
        rows_between(noise().set_axis(COUNTERS["year 1380 and month"]), bound, None)


def test_no_year_is_absent_between_1_bc_and_ad_1():
    assert same_as_in_order(undated().assign(year=[*range(-60, 0), *range(1, 61)]))


@pytest.mark.parametrize("bound", ["soon", "1/2/1995", "1995-13", "1995.5", "1995.08", 1995.0])
def test_a_bound_must_be_one_date(bound):
    with pytest.raises(ValueError, match="end must be a date such as"):
        rows_between(noise(), None, bound)


@pytest.mark.parametrize("first", ["2020-01-03", "2020-03-07", "2020-10-30"])  # the clocks change
@pytest.mark.parametrize("zone", ["America/New_York", "America/St_Johns", "Asia/Kolkata", "UTC"])
@pytest.mark.parametrize("spelling", [None, "%Y-%m-%dT%H:%M%z"])
def test_a_bound_is_on_its_own_clock_or_else_the_rows(first, zone, spelling):
    hours = pd.date_range(first, periods=120, freq="h", tz=zone)
    data = undated().assign(date=hours.strftime(spelling) if spelling else hours)[::-1]
    for other in (zone, "UTC", "Asia/Kathmandu"):
        start, end = hours[[20, 100]].tz_convert(other)
        assert rows_between(data, start, end.isoformat()) == list(range(20, 101))
    day = hours[100].date()
    assert rows_between(data, day, str(day)) == np.flatnonzero(hours.date == day).tolist()


@pytest.mark.parametrize("zone", ["Z", " UTC", "+00", " +0000"])
def test_utc_in_any_spelling(zone):
    data = undated().assign(date=DAILY["hours"].strftime(f"%Y-%m-%d %H:%M{zone}"))
    assert rows_between(data, f"2020-01-01 03:00{zone}", "2020-01-01 00:00-05:00") == [3, 4, 5]


def test_a_bound_with_a_zone_needs_rows_with_one():
    with pytest.raises(ValueError, match="has a time zone, but the rows' dates do not"):
        rows_between(noise(), "1995-01-01T00:00Z", None)


def test_a_bound_at_midnight_is_not_its_whole_day():
    data = noise().set_axis(DAILY["hours"])
    assert rows_between(data, None, "2020-01-02 00:00") == list(range(25))
    assert rows_between(data, "2020-01-01T03", "2020-01-01 05") == [3, 4, 5]
    assert rows_between(data.tz_localize("UTC"), "2020-01-01T03Z", "2020-01-01T00-05") == [3, 4, 5]
    assert rows_between(data, None, pd.Timestamp("2020-01-02")) == list(range(25))
    assert rows_between(data, None, "2020-01-02") == list(range(48))


@pytest.mark.parametrize("year", [1610, 1659, 1900, 1971, 2000, 2023])
@pytest.mark.parametrize("decimals", [3, 4, 6])
@pytest.mark.parametrize("part", [0, 0.5])
def test_a_decimal_year_falls_on_its_own_day(year, decimals, part):
    days = np.arange(f"{year}-01-01", f"{year + 2}-01-01", dtype="datetime64[D]").tolist()
    years = [
        day.year + (day.timetuple().tm_yday - 1 + part) / (365 + calendar.isleap(day.year))
        for day in days
    ]
    frame = with_dates(pd.DataFrame({"year": np.round(years, decimals), "y": 0.0}), None).frame
    assert [stamp.date() for stamp in frame.index] == days


def test_decimal_years_within_a_day_keep_their_hours():
    frame = with_dates(pd.DataFrame({"year": 2021 + np.arange(99) / 8760, "y": 0.0}), None).frame
    assert frame.index.tolist() == pd.date_range("2021", periods=99, freq="h").tolist()
