"""Publishers' layouts, with invented values, give the table that was written into them."""

import numpy as np
import pandas as pd
import pytest

import displacement as dp
from displacement._data.timeline import with_dates
from displacement._inputs import as_columns

N = 48
VALUES = np.random.default_rng(0).normal(20, 3, (N, 2)).round(2)
MONTHS = pd.period_range("1996-01", periods=N, freq="M")
QUARTERS = pd.period_range("1996Q1", periods=N, freq="Q")
DAYS = pd.bdate_range("2021-03-01", periods=N)
WEEKS = pd.date_range("2020-06-07", periods=N, freq="W")
YEARS = range(1960, 1960 + N)


def rows(form, dates=MONTHS, values=VALUES, step=1):
    """A line a date: the form with {y} and {x} filled in, and then strftime's fields."""
    lines = [form.format(y=y, x=x, d=d) for d, (y, x) in zip(dates, values, strict=False)]
    lines = [d.strftime(s) if hasattr(d, "strftime") else s for d, s in zip(dates, lines)]  # noqa: B905
    return "\n".join(lines[::step]) + "\n"


OTHER = VALUES + 100
FRENCH = "This file was made with the 202401 database. It has value, size, and momentum sorts.\n"
FRENCH += "Missing data are indicated by -99.99 or -999.\n\n\n  Value Weighted -- Monthly\n,y,x\n"
ONS = '"Title","y","x"\n"CDID","AB12","CD34"\n"PreUnit","",""\n"Unit","2015 = 100","2015 = 100"\n'
ONS += '"Release date","17-01-2024","17-01-2024"\n"Important notes",\n'
ONS += rows('"{d}","{y}","{x}"', YEARS) + rows('"%Y Q%q","{y}","{x}"', QUARTERS[:16], OTHER)
ONS += rows('"%Y %b","{y}","{x}"', values=OTHER).upper()
NOAA = "# ----------\n# USE OF DATA\n#\n# Values are in ppm, since 1974, and -999.99 if missing\n"
LAYOUTS = {
    "French": FRENCH
    + rows("%Y%m, {y:7}, {x:7}")
    + "\n\n  Equal Weighted -- Monthly\n,y,x\n"
    + rows("%Y%m, {y:7}, {x:7}", values=OTHER)
    + "\n  Annual\n,y,x\n"
    + rows("  {d}, {y:7}, {x:7}", range(1996, 2000), OTHER)
    + "\nCopyright 2024 Somebody\n",
    "French, as text": "Made from the 202401 database\n\n        y    x\n"
    + rows("%Y%m  {y:7} {x:7}")
    + "\n Annual Factors: January-December \n       y    x\n"
    + rows("  {d}  {y:7} {x:7}", range(1996, 2000), OTHER),
    "French, daily and newest first": ",y,x\n" + rows("%Y%m%d,{y},{x}", DAYS, step=-1),
    "FRED": "observation_date,y,x\n" + rows("%Y-%m-01,{y},{x}"),
    "FRED's API": "realtime_start,realtime_end,date,y,x\n"
    + rows("2024-01-05,2024-01-05,%Y-%m-01,{y},{x}", step=-1),
    "FRED-QD": "sasdate,y,x\nfactors,0,1\ntransform,5,2\n"
    + rows("{d.month}/1/%Y,{y},{x}", QUARTERS)
    + ",,\n",
    "H.15": '"Series Description","Yield at 1 year, quoted","Yield at 2 years, quoted"\n'
    + '"Multiplier:","1","1"\n"Unique Identifier: ","H15/y","H15/x"\n"Time Period","y","x"\n'
    + rows("%Y-%m-%d,{y},{x}", DAYS),
    "ONS": ONS,
    "French, with names of two words": "Made in 2024\n\n          Lo 30      y      x\n"
    + rows("%Y%m     1.00 {y:6.2f} {x:6.2f}"),
    "NOAA, with no names over the dates": "# Each of these seven words could name a column\n#\n"
    + "#            decimal        y        x  #days  unc. of\n"
    + rows(" %Y   {d.month:2}   %Y.%m00   {y:6.2f}   {x:6.2f}     -1    -0.99"),
    "a spreadsheet's long dates": "Date,y,x\n" + rows('"%A, %B %d, %Y",{y},{x}', DAYS, step=-1),
    "month point year": "Monat;y;x\n" + rows("%m.%Y;{y};{x}", step=-1),
    "more years than months": "date,y,x\n"
    + rows("%Y-%m,{y},{x}")
    + rows("{d},{y},{x}", range(1900, 1996), np.vstack([OTHER, OTHER])),
    "sums with no label": "y,x\n" + rows("{y},{x}") + "{:.2f},{:.2f}\n".format(*VALUES.sum(axis=0)),
    "totals and notes among labelled rows": "shop,y,x\nMultiplier:,1,1000\n"
    + rows("a,{y},{x}", range(9))
    + "Total,180,180\n"
    + rows("b,{y},{x}", values=VALUES[9:]),
    "totals among counted rows": "t,y,x\n"
    + rows("{d},{y},{x}", range(9))
    + "Total,180,180\n"
    + rows("{d},{y},{x}", range(9, N), VALUES[9:]),
    "Bundesbank": '"";y;y_FLAGS;x;x_FLAGS\n"";Kurs / 1 EUR;;Kurs;\nDezimalstellen;4;;4;\n'
    + "Einheit;USD;;USD;\nStand vom;05.01.2024 15:58:31 Uhr;;05.01.2024 15:58:31 Uhr;\n"
    + rows("%Y-%m;{y};;{x};Vorläufig").replace(".", ",")
    + '"";"Allgemein: zwei\nZeilen, seit 1999";;;\n',
    "ECB": '"DATE","TIME PERIOD","y","x"\n' + rows('"%Y-%m-%d","%Y%b","{y}","{x}"'),
    "ECB's old warehouse": "Data Source in SDW: 1\n,y,x\nCollection:,Average,Average\n"
    + "Period\\Unit:,[Percent ],[Percent ]\n"
    + rows("%YQ%q,{y},{x}", QUARTERS, step=-1),
    "SDMX": "KEY,FREQ,TIME_PERIOD,y,x,DECIMALS,TITLE\n"
    + rows('EXR.M.1,M,%Y-%m,{y},{x},4,"Rate, at 2:15 pm"', step=-1),
    "yfinance": "Price,y,x\nTicker,ABC,ABC\nDate,,\n" + rows("%Y-%m-%d,{y},{x}", DAYS),
    "yfinance, with zones": "Date,y,x\n"
    + rows("{d},{y},{x}", DAYS.tz_localize("US/Eastern"), step=-1),
    "NOAA, monthly": NOAA
    + "year,month,decimal date,y,x,ndays\n"
    + "".join(
        f"{d.year},{d.month},{d.year + (d.month - 0.52) / 12:.4f},{y},{x},-1\n"
        for d, (y, x) in zip(MONTHS, VALUES, strict=True)
    ),
    "NOAA, with spaces": NOAA
    + "#  Start of week   CO2 molfrac\n# yr  mon  day    y   x\n"
    + rows("  %Y  {d.month:2}  {d.day:2}   {y:6} {x:6} ", WEEKS),
    "Shiller": "Stock Market Data,,,\n,S&P,,\n,Comp.,Dividend,Date  \nDate,y,x,Fraction\n"
    + rows("%Y.%m,{y},{x},%Y.%m4").replace(".10,", ".1,")
    + ",Dec price is Dec 1st close,,\n",
    "Welch and Goyal": "yyyymm,Index,y,x,csp\n" + rows('%Y%m,"1,234.50 ",{y} ,{x} ,NaN'),
    "Welch and Goyal, quarterly": "yyyyq,y,x\n" + rows("%Y%q,{y},{x}", QUARTERS, step=-1),
    "Nasdaq": "Date,y,Volume,x\n" + rows("%m/%d/%Y,${y},{y}e5,${x}", DAYS, step=-1),
    "Investing": '"Date","y","Vol.","x"\n'
    + rows('"%b %d, %Y","{y}","{x}K","{x}%%"', DAYS, step=-1),
    "BLS": "Series ID,Year,Period,y,x\n" + rows("LNS1400,%Y,M%m,{y},{x}", step=-1),
    "OECD": "LOCATION,TIME,y,x\n" + rows("FRA,%Y-Q%q,{y},{x}", QUARTERS, step=-1),
    "Bank of England": '"Date","y","x"\n' + rows('"%d %b %y","{y}","{x}"', step=-1),
    "Statistics Canada": '"REF_DATE","GEO","y","x"\n' + rows('"%Y-%m","Canada","{y}","{x}"'),
    "R": '"y" "x" "date"\n'
    + "".join(f'"{n}" {line}\n' for n, line in enumerate(rows("{y} {x} %Y-%m-%d").splitlines(), 1)),
    "a label that says total": "series,date,y,x\n" + rows("Total nonfarm,%Y-%m,{y},{x}"),
    "volumes with letters": "volume,y,x\n" + rows("1.5M,{y},{x}").replace("M", "K", 9),
    "a series that passes through the years": "gdp,y,x\n"
    + rows("{d},{y},{x}", [*range(1_700, 2_100, 10), *range(9_000, 900_000, 120_000)]),
    "sums set apart": "date,y,x\n" + rows("%Y-%m,{y},{x}") + ",,\n,960,960\n",
    "NumPy": "# y x\n" + rows("{y:.18e} {x:.18e}"),
    "MetaTrader": "Date,Time,y,x\n"
    + rows("%Y.%m.%d,%H:%M,{y},{x}", pd.date_range("2021", periods=N, freq="h"), step=-1),
    "Unix time": "timestamp,y,x\n"
    + rows("{d},{y},{x}", range(10**9, 2 * 10**9, 3_600)[:N], step=-1),
    "ISO weeks": "week,y,x\n" + rows("%G-W%V,{y},{x}", WEEKS, step=-1),
    "a German yearbook": "Jahr;y;x\n" + rows("{d};{y};{x}", YEARS, step=-1).replace(".", ","),
    "pages": "date,y,x\n"
    + rows("%Y-%m,{y},{x}", MONTHS[:20])
    + "date,y,x\n"
    + rows("%Y-%m,{y},{x}", MONTHS[20:30], VALUES[20:])
    + "Break in the series\n"
    + rows("%Y-%m,{y},{x}", MONTHS[30:], VALUES[30:]),
    "a remark within a year of split dates": "year,month,y,x\n"
    + rows("%Y,%m,{y},{x}", MONTHS[:20])
    + "Break in the series\n"
    + rows("%Y,%m,{y},{x}", MONTHS[20:], VALUES[20:]),
    "split dates, stacked": ("year,month,y,x\n" + rows("%Y,%m,{y},{x}", MONTHS + 1)) * 2,
    "cells over two lines": '"Month\nof sale",y,x,remark\n' + rows('%Y-%m,{y},{x},"a\nb"', step=-1),
    "footnotes by number": "date,y,x\n" + rows("%Y-%m,{y},{x}") + "1,Provisional\n2,Revised\n",
    "statistics below": "t,y,x\n" + rows("{d},{y},{x}", range(N)) + "Mean,1,2\nStd dev,3,4\n",
    "notes under a counter": "t,y,x\nMultiplier:,1,1\n" + rows("{d},{y},{x}", range(N)),
}


def values(tmp_path, content, date=None, **options):
    (path := tmp_path / "data.csv").write_text(content, "utf-8")
    frame = with_dates(dp.read_table(path, **options), date).frame
    return as_columns(frame[["y", "x"]]).T


@pytest.mark.parametrize("columns", [(), ("Y", "x")], ids=["from Python", "by the command"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_table_is_found_and_put_in_order(tmp_path, layout, columns):
    np.testing.assert_array_equal(values(tmp_path, LAYOUTS[layout], columns=columns), VALUES)


@pytest.mark.parametrize(
    ("layout", "header", "count"),
    [("French", 58, N), ("French", 59, N), ("French", 109, 4), ("ONS", 55, 16), ("ONS", 71, N)],
)
def test_another_table_is_chosen_by_its_line(tmp_path, layout, header, count):
    np.testing.assert_array_equal(values(tmp_path, LAYOUTS[layout], header=header), OTHER[:count])


def test_the_columns_asked_for_choose_among_tables(tmp_path):
    content = ",a,b\n" + rows("%Y%m,{y},{x}", values=OTHER) + "\n,y,x\n" + rows("%Y%m,{y},{x}")
    np.testing.assert_array_equal(values(tmp_path, content, columns=["y", "x"]), VALUES)


@pytest.mark.parametrize("tickers", ["AB", "ABC"])
@pytest.mark.parametrize("columns", [(), ("Close B", "Open A")])
def test_names_that_repeat_take_in_the_next_header_row(tmp_path, tickers, columns):
    names = pd.MultiIndex.from_product([["Close", "Open"], [*tickers]], names=["Price", "Ticker"])
    prices = pd.DataFrame(np.hstack([VALUES, OTHER, -VALUES])[:, : len(names)], DAYS, names)
    prices.rename_axis("Date").to_csv(path := tmp_path / "data.csv")
    table = dp.read_table(path, columns=columns)
    for name in names:
        assert table[" ".join(name)].tolist() == prices[name].tolist()


def test_a_row_of_a_table_that_was_changed_is_named_by_its_position(tmp_path):
    (path := tmp_path / "data.csv").write_text(REFUSED["unnamed dates repeat"][0])
    with pytest.raises(ValueError, match="1996-02 at row 49"):
        with_dates(dp.read_table(path)[1:], None)


def test_the_lines_read_and_freds_codes_are_on_the_frame(tmp_path):
    (path := tmp_path / "data.csv").write_text(LAYOUTS["FRED-QD"])
    expected = {"source": "lines 4 to 51 of data.csv", "transforms": {"y": 5, "x": 2}}
    assert dp.read_table(path).attrs == expected
    path.write_text(ONS)
    source = dp.read_table(path).attrs["source"]
    assert source.startswith("lines 7 to 54 of data.csv; the rows from line 55 were left")
    with pytest.raises(ValueError, match=r"complete rows.*from line 55 were left \(see --header"):
        dp.diagnose(dp.read_table(path), "y", window=60)


def test_columns_taken_from_a_newest_first_file_are_not_run_backwards(tmp_path):
    (path := tmp_path / "data.csv").write_text(LAYOUTS["Nasdaq"])
    table = dp.read_table(path)
    with pytest.raises(ValueError, match=r"newest first; call \.set_index\('Date'\)"):
        dp.rolling_forecasts(table.y, table.x, 9)
    expected = dp.rolling_forecasts(*VALUES.T, 9).errors
    for ordered in (table.set_index("Date"), table[::-1]):
        np.testing.assert_allclose(dp.rolling_forecasts(ordered.y, ordered.x, 9).errors, expected)


CLEAN = "date,y,x\n" + rows("%Y-%m,{y},{x}")
HALVES = rows("%Y-%m,{y},{x}", MONTHS[:24]), rows("%Y-%m,{y},{x}", MONTHS[24:], VALUES[24:])
UNDATED = "y,x\n" + rows("{y},{x}")
REFUSED = {
    "first date miswritten": (CLEAN.replace("1996-01", "1996-O1"), "'1996-O1' at line 2"),
    "last date marked": (CLEAN.replace("1999-12", "1999-12 (p)"), "at line 49"),
    "a word for a date": (CLEAN.replace("1997-03", "same"), "'same' at line 16"),
    "no date": (CLEAN.replace("1997-03", ""), "no date at line 16"),
    "respelt": ("date,y,x\n" + HALVES[0] + rows("%b %Y,{y},{x}", MONTHS[24:]), "at line"),
    "columns swapped": ("date,y,x\n" + "date,x,y\n".join(HALVES), "at line 26.*--header 1 or 26"),
    "stacked with no dates": (UNDATED * 2, "second table at line 50.*--header"),
    "two headers": ("series,x,y\n" + CLEAN, "line 1 and in another at line 2.*--header"),
    "unnamed dates repeat": (",y,x\n" + rows("%Y%m,{y},{x}") * 2, "1996-01 at line 50"),
    "falling row labels": (
        ",y,x\n" + rows("{d},{y},{x}", YEARS, step=-1),
        "line 3.*--undated",
    ),
    "foreign months": ("Zeit;y;x\n" + rows("Okt %y;{y};{x}", step=-1), "--undated"),
    "months with no year": ("mes,y,x\n" + rows("%B,{y},{x}", step=-1), "line 3.*--undated"),
    "tabs that only line things up": (
        "date\t\ty\tx\tz\n" + rows("%Y-%m\t{y}\t{x}\t1"),
        "4 cells at line 2",
    ),
    "one code near its column": (
        "date,y,x\n" + rows("%Y-%m,{y},{x}", values=(VALUES - 20) / 3) + "2000-01,-9.99,1\n",
        "-9.99 at line 50.*--missing",
    ),
    "days with no year": ("when,y,x\n" + rows("%b-%d,{y},{x}", DAYS), "'when'"),
    "a gap between spaces": ("t y x\n" + rows("{d} {y} {x}", range(N)) + "48   2.5\n", "line 50"),
    "bare thousands": ("ym,y,x\n" + rows("%Y%m,1,2{y},{x}"), "4 cells at line 2"),
    "an open quotation": (CLEAN.replace("1997-03,", '1997-03,"'), "quotation mark at line 16"),
    "percent and not": (CLEAN.replace("\n1997-03", "%\n1997-03"), "line 2"),
    "side by side": (
        "Date,y,Date,x\n"
        + "".join(f"{d},{y},{d + 3},{x}\n" for d, (y, x) in zip(MONTHS, VALUES, strict=True)),
        "could each date the rows",
    ),
    "a shorter table at the side": (
        "month,y,quarter,x\n"
        + "".join(f"{m},1,{q},2\n" for m, q in zip(MONTHS, QUARTERS[:16], strict=False))
        + rows("%Y-%m,{y},,", MONTHS[16:]),
        "'quarter' has no date at line 18.*--date",
    ),
    "months taken for days": ("date,y,x\n" + rows("2024-%m-%y,{y},{x}", MONTHS + 99), "Jan-14"),
    "a declared code that is not nines": (
        "Missing values are -888\n" + CLEAN + "2000-01,1,-888\n",
        "-888 at line 51.*--missing -888",
    ),
    "last years marked": (
        "year,y,x\n" + rows("{d},{y},{x}", YEARS) + "2008*,1,2\n2009*,1,2",
        "line 50",
    ),
    "a word in the first row": (UNDATED.replace("\n", "\nn.d.,1\n", 1), "'n.d.' at line 2"),
    "months across": (
        f"series,{','.join(map(str, MONTHS))}\n" + f"y,{','.join(map(str, VALUES[:, 0]))}\n" * 2,
        "across line 1",
    ),
}


@pytest.mark.parametrize("columns", [(), ("y", "x")], ids=["from Python", "by the command"])
@pytest.mark.parametrize("case", REFUSED)
def test_a_doubt_is_refused_with_its_line(tmp_path, case, columns):
    content, cause = REFUSED[case]
    with pytest.raises(ValueError, match=cause):
        values(tmp_path, content, columns=columns)


@pytest.mark.parametrize(
    ("case", "answer", "expected"),
    [
        ("columns swapped", {"header": 1}, VALUES[:24]),
        ("columns swapped", {"header": 26}, VALUES[24:, ::-1]),
        ("stacked with no dates", {"header": 1}, VALUES),
        ("two headers", {"header": 2}, VALUES),
        ("falling row labels", {"date": "row"}, VALUES),
        ("falling row labels", {"date": False}, VALUES[::-1]),
        ("days with no year", {"date": False}, VALUES),
    ],
)
def test_the_option_named_settles_it(tmp_path, case, answer, expected):
    found = values(tmp_path, REFUSED[case][0], columns=["y", "x"], **answer)
    np.testing.assert_array_equal(found, expected)
