"""A known table, saved in a random mix of forms, is read rightly or refused, and nothing else."""

import csv
import io
import random
from contextlib import suppress

import numpy as np
import openpyxl
import pandas as pd
import pytest

import displacement as dp
from displacement._data.timeline import with_dates
from displacement._inputs import as_columns, find_column

DAYS = ["%Y-%m-%d", "%m/%d/%Y", "%d/%m/%Y", "%d.%m.%y", "%Y%m%d", "%d-%b-%y", "%B %d, %Y"]
DAYS += ["%Y|%m|%d", "%m/%d/%y", "%Y-%m-%dT00:00:00Z", "%y/%m/%d", "%d%m%Y"]
SPELLINGS = {
    "B": DAYS,
    "W": [*DAYS, "%G-W%V"],
    "M": [*DAYS, "%Y%m", "%Y-%m", "%YM%m", "%b %Y", "%b-%y", "%y-%b", "%Y.%m", "%Y|%m", "%Y|%B"],
    "Q": [*DAYS, "%YQ%q", "Q%q %Y", "%Y-%m"],
    "Y": ["%Y", "%Y-%m-%d", "%d-%b-%Y"],
}
NUMBERS = ["{:.2f}", "{:,.2f}", "${:,.2f}", "{:.2f}%", "{:.6e}", "{:.2f} €"]
ABOVE = [["Prices, wages and output"], [], ["# 2 series, since 1990"], ["Updated", "2024-01-05"]]
UNDER = [["Unit", "USD", "%"], ["Multiplier:", "1", "1"], ["Transform:", "5", "2"], []]
BELOW = [[], ["Source: our survey, 2020"], ["Total", "1", "2"], ["1) Provisional"]]


def saved(seed, path):
    """Write a file, and return the columns y and x as they stand on the calendar."""
    rng = random.Random(seed)
    pick, some = rng.choice, lambda lines: [line for line in lines if rng.random() < 0.3]
    unit, count = pick("BWMMQY"), rng.randint(25, 70)
    first = str(rng.randint(1930, 1950 if unit == "Y" else 2005))
    dates = pd.period_range(first, periods=count + 9, freq=unit.replace("B", "D"))[
        rng.randrange(9) :
    ]
    dates = (dates[dates.day_of_week < 5] if unit == "B" else dates)[:count]
    level = pick([0, 0, 50, 2_000, 200_000])
    truth = np.random.default_rng(seed).normal(level, 2 + level / 500, (len(dates), 2)).round(2)
    truth[rng.randrange(len(dates)), 1] = np.nan

    spelling, number = pick(SPELLINGS[unit]), pick(NUMBERS)
    if number == "{:.6e}":
        truth = np.vectorize(lambda value: float(number.format(value)))(truth)
    separator, comma, brackets = pick(",,;\t| "), rng.random() < 0.3, rng.random() < 0.2
    mark = pick(["", "NA", "ND", ".", "#N/A", "-999.99", "n.d."])

    def cell(value):
        text = f"({number.format(-value)})" if brackets and value < 0 else number.format(value)
        text = mark if np.isnan(value) else text
        return text.translate(str.maketrans(".,", ",.")) if comma and text[-1:] != "." else text

    stamps = dates if "%q" in spelling else dates.to_timestamp(how=pick(["start", "end"]))
    labels = [label.split("|") for label in stamps.strftime(spelling)]
    names = ["year", "month", "day"][: len(labels[0])]
    if len(names) == 1:
        names = [pick(["date", "DATE", "Period", "obs", "time"] + [""] * (spelling != "%Y"))]
    rows = [[*label, *map(cell, values)] for label, values in zip(labels, truth, strict=True)]
    if unit != "B" and rng.random() < 0.3:
        truth[absent := rng.randrange(2, len(rows) - 2)] = np.nan
        del rows[absent]
    rows = pick([rows, rows, rows[::-1], rng.sample(rows, len(rows))])
    header = [*names, "y", "x"]
    second = [[*row[:-2], "7", "8"] for row in rows[: pick([9, 99])]]
    after = pick([[], [], [[], ["Counts"], header, *second], [header, *second]])
    under = [[line[0], *[""] * (len(names) - 1), *line[1:]] if line else [] for line in some(UNDER)]
    if rng.random() < 0.2:  # the dates come last
        for row in (header, *rows, *second):
            row[:] = row[-2:] + row[:-2]
        under = []
    declared = [["Missing values are coded -999.99"]] * (rng.random() < 0.7)
    lines = [*some(ABOVE), *declared, header, *under, *rows, *after, *some(BELOW)]

    if rng.random() < 0.1:
        book = openpyxl.Workbook()
        for line in lines:
            book.active.append(line)
        book.save(path)
    else:
        style = {"quoting": pick([0, 0, csv.QUOTE_ALL]), "lineterminator": pick(["\n", "\r\n"])}
        csv.writer(text := io.StringIO(), delimiter=separator, **style).writerows(lines)
        path.write_bytes(text.getvalue().encode(pick(["utf-8", "utf-8-sig", "utf-16", "cp1252"])))
    return truth


def read(path, columns):
    table = dp.read_table(path, columns=columns)
    frame = with_dates(table, None).frame
    return as_columns(frame[[frame.columns[find_column(n, list(frame))] for n in "yx"]]).T


@pytest.mark.parametrize("seeds", np.arange(300).reshape(3, -1), ids=lambda seeds: str(seeds[0]))
def test_the_clean_table_or_a_refusal(tmp_path, seeds):
    right = 0
    for seed in seeds.tolist():
        truth = saved(seed, tmp_path / "data")
        with suppress(ValueError):
            found = read(tmp_path / "data", ["y", "x"] if seed % 2 else [])
            np.testing.assert_array_equal(found, truth, err_msg=f"seed {seed}")
            right += 1
    assert right > len(seeds) / 2  # so that refusing everything fails
