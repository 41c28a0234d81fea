import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

import displacement as dp
from displacement.studies import macro
from helpers import fresh_fits, noise

GREAT_MODERATION = {"expanding": True, "start": "1985-01", "end": "2019-12"}


def diagnose(data, **options):
    return dp.diagnose(data, "y", **{"window": 30, "resamples": 99} | options)


@pytest.fixture(scope="module")
def fred(shared):
    return dp.read_table(shared / "files" / "fred-md-2021-08.csv")


def assert_figures(result, origins, mse, leverage, displacement, peak, date):
    largest = result.table.loc[result.leverage.name]
    assert largest["coefficients"] == result.table["coefficients"].max()
    found = largest[["mse", "leverage", "displacement"]].tolist()
    assert found == pytest.approx([mse, leverage, displacement], abs=1e-6)
    assert result.leverage.max() == pytest.approx(peak, abs=1e-4)
    assert (result.origins, str(result.leverage.idxmax())[: len(date)]) == (origins, date)


def test_us_growth():
    data = macro.growth_and_predictors()
    result = dp.diagnose(data, "growth", window=80)
    assert_figures(result, 121, 8.401695, 0.102989, 1.015983, 1.5273, "1980Q3")
    result = dp.diagnose(data, "growth", ["jobless change"], window=80)
    assert_figures(result, 121, 7.738891, 0.028445, 0.273892, 0.3200, "2009Q2")


def test_fred_md(fred):
    result = dp.diagnose(fred, "UNRATE", ["FEDFUNDS", "GS10", "HOUST", "CLAIMSx"], window=120)
    assert_figures(result, 630, 2.674616, 0.186396, 0.025240, 64.9336, "2020-04")
    data = fred.set_index("sasdate")
    changes = 100 * np.log(data[["INDPRO", "PAYEMS", "CLAIMSx", "HOUST"]]).diff()
    result = dp.diagnose(changes.assign(UNRATE=data["UNRATE"].diff()), "INDPRO", window=120)
    assert_figures(result, 629, 0.982764, 0.784803, 0.313825, 425.4136, "2020-05")


@pytest.mark.parametrize(
    ("predictor", "how", "options", "expected"),
    [
        ("TB3MS", "diff", {}, (626, 1.1165811e-04, 0.436060, 1.2009, 0.364142)),
        ("TB3MS", "diff", {"end": "2019-12"}, (607, 4.7384133e-05, -0.017684, 0.1901, -0.014683)),
        ("CLAIMSx", "dlog", {}, (626, 1.0907623e-04, 0.449100, 1.2303, 0.426186)),
        ("GS10", "diff", {"lag": 3}, (622, 1.6573572e-04, -0.028677, -0.8045, -0.028122)),
        ("HOUST", "log", GREAT_MODERATION, (420, 3.5914041e-05, -0.033363, 1.4842, -0.031062)),
        (
            "HOUST",
            "log",
            GREAT_MODERATION | {"lag": 12, "cumulative": True},
            (420, 1.6030341e-03, -0.089632, 0.0940, -0.083720),
        ),
    ],
)
def test_studies_of_industrial_production(fred, predictor, how, options, expected):
    options = options | {"window": 120, "own_lags": 4, "resamples": 19}
    transform = {"INDPRO": "dlog", predictor: how}
    result = dp.diagnose(fred, "INDPRO", [predictor], transform=transform, **options)
    origins, mse, r2, clark_west, shrunk = expected
    assert (result.origins, result.best["mse"]) == (origins, pytest.approx(mse, rel=1e-7))
    assert result.best[["r2", "r2_shrunk"]].tolist() == pytest.approx([r2, shrunk], abs=1e-6)
    assert result.best["clark_west"] == pytest.approx(clark_west, abs=1e-4)
    coded = dp.diagnose(fred, "INDPRO", [predictor], file_transforms=True, **options)
    assert coded.table.equals(result.table)


def test_a_gain_from_2020_is_said_to_be(fred):
    result = dp.diagnose(fred, "INDPRO", "TB3MS", window=120, own_lags=4, file_transforms=True)
    assert {date.year for date in result.decisive.index} == {2020}
    assert "One date supplies" in repr(result)


def test_swings_that_cancel_in_1975_are_not_said_to_be_the_gain(fred):
    options = {"own_lags": 4, "lag": 12, "cumulative": True, "end": 2019, "resamples": 1}
    result = dp.diagnose(fred, "INDPRO", "TB3MS", window=120, file_transforms=True, **options)
    assert result.cumulative_gain.diff().idxmax().year == 1975
    assert {date.year for date in result.decisive.index} == {2010}


@pytest.mark.parametrize("labels", [range(120), range(500, 380, -1), [f"r{k}" for k in range(120)]])
def test_undated_rows_are_scored_by_their_labels(labels):
    dates, undated = noise().index, noise().set_axis(labels)
    expected = diagnose(noise(), start=dates[50], end=dates[99])
    result = diagnose(undated, start=labels[50], end=str(labels[99]), date=False)
    assert result.table.equals(expected.table)
    assert f"50 origins from row {labels[50]} to row {labels[99]}." in " ".join(
        repr(result).split()
    )


def test_one_outlier_crowns_nobody(fred):
    options = {"own_lags": 1, "end": 2019, "candidates": "each", "resamples": 19}
    result = dp.diagnose(fred, "CPIAUCSL", window=120, file_transforms=True, **options)
    assert result.table["adjusted_mse"].idxmin() == "NONBORRES"
    assert result.table.loc["NONBORRES", "r2"] < 0
    assert "NONBORRES" not in repr(result).partition("\n\n")[0]
    assert "adjusted" not in repr(result)


@given(
    lag=st.integers(0, 4),
    own_lags=st.integers(0, 3),
    cumulative=st.booleans(),
    expanding=st.booleans(),
    blanks=st.sets(st.tuples(st.integers(0, 119), st.integers(0, 3)), max_size=3),
    start=st.sampled_from([None, "1996-03"]),
    end=st.sampled_from([None, "1999"]),
)
def test_the_table_matches_plain_refits(lag, own_lags, cumulative, expanding, blanks, start, end):
    data, horizon, cumulative = noise(), max(lag, 1), cumulative and lag > 0
    for cell in blanks:
        data.iloc[cell] = np.nan
    options = {"cumulative": cumulative, "expanding": expanding, "start": start, "end": end}
    result = diagnose(data, always="c", lag=lag, own_lags=own_lags, resamples=1, **options)

    own = {k: data.y.shift(horizon + k) for k in range(own_lags)}
    rows = pd.concat([pd.DataFrame(own, data.index), data[["c", "a", "b"]].shift(lag)], axis=1)
    rows = rows.assign(y=data.y.rolling(lag if cumulative else 1).sum()).dropna()

    def refits(columns):
        fits, x, y = {}, rows[[*own, "c", *columns]].to_numpy(), rows.y.to_numpy()
        for date in rows.index[29 + horizon :].intersection(data[start:end].index):
            last = rows.index.get_loc(date)
            part = slice(0 if expanding else last - horizon - 29, last + 1)
            length = part.stop - part.start - horizon
            (forecast,), (g,), (s2,) = fresh_fits(y[part], x[part], length, horizon)
            fits[date] = y[last] - forecast, g, s2, dp.gaussian_leverage(length, x.shape[1])
        return pd.DataFrame.from_dict(fits, "index", columns=["e", "g", "s2", "gaussian"])

    b, c, row = refits([]), refits(["a", "b"]), result.table.loc["a + b"]
    mse, price = np.mean(c.e**2), np.mean(c.g * c.s2) if horizon == 1 else np.nan
    shrunk = b.e + (c.e - b.e) * (1 + b.g) / (1 + c.g)
    adjusted = b.e**2 - c.e**2 + (b.e - c.e) ** 2
    hac = {"maxlags": lag * (lag > 1), "use_correction": False}
    expected = {
        "coefficients": own_lags + 4,
        "mse": mse,
        "leverage": c.g.mean(),
        "gaussian_leverage": c.gaussian.mean(),
        "displacement": price,
        "adjusted_mse": mse - price,
        "r2": 1 - mse / np.mean(b.e**2),
        "r2_shrunk": 1 - np.mean(shrunk**2) / np.mean(b.e**2),
        "clark_west": sm.OLS(adjusted, np.ones(len(c))).fit("pinv", "HAC", hac).tvalues.item(),
    }
    assert row[list(expected)].to_dict() == pytest.approx(expected, nan_ok=True)
    assert result.errors["a + b"].to_dict() == pytest.approx(c.e.to_dict())
    assert result.benchmark["mse"] == pytest.approx(np.mean(b.e**2))
    assert sorted(result.table.index) == ["a", "a + b", "b"]
    assert result.table["mse"].is_monotonic_increasing
    assert result.cumulative_gain.iloc[-1] == pytest.approx(result.gain)
    ratio = result.leverage.mean() / result.table.loc[result.leverage.name, "gaussian_leverage"]
    assert result.leverage_ratios["observed"] == pytest.approx(ratio)
    given_rows, *parts = result.rows.values()
    assert (given_rows, min(parts) >= 0) == (sum(parts), True)


@pytest.mark.parametrize(
    ("how", "by_hand"),
    [
        ("log", np.log),
        ("diff", lambda x: x.diff()),
        ("dlog", lambda x: np.log(x).diff()),
        ("diff2", lambda x: x.diff().diff()),
        ("dlog2", lambda x: np.log(x).diff().diff()),
        ("dpct", lambda x: (x / x.shift() - 1).diff()),
    ],
)
def test_transforms(how, by_hand):
    data = np.exp(noise()).drop(noise().index[50]).asfreq("MS")
    ours = diagnose(data.dropna(), transform=dict.fromkeys("YAbc", how), own_lags=2)
    pd.testing.assert_frame_equal(ours.table, diagnose(by_hand(data), own_lags=2).table)


def test_rows_after_the_end_change_nothing():
    data = noise().astype(object)
    data.iloc[-5:] = [1e9, "text", np.nan, -1.0]
    assert diagnose(data, end="1998").table.equals(diagnose(noise()[:"1998"]).table)


@pytest.mark.parametrize("lag", [1, 4])
def test_no_forecast_uses_a_target_that_was_unknown_at_its_origin(lag):
    """Were the last target's forecast to depend on a recent target, these would interact."""

    def squared_errors(last, recent):
        data = noise()
        data.iloc[-1, 0] += last
        data.iloc[-lag:-1, 0] += recent
        result = diagnose(data, predictors=["y", "a"], lag=lag)
        return result.table["mse"].sort_index() * result.origins

    effects = [squared_errors(1, recent) - squared_errors(0, recent) for recent in (0, 50)]
    assert effects[0].to_numpy() == pytest.approx(effects[1].to_numpy())
    curvature = squared_errors(1, 0) + squared_errors(-1, 0) - 2 * squared_errors(0, 0)
    assert curvature.to_numpy() == pytest.approx(2)  # so the target is not in its own fit either


@pytest.mark.parametrize("absent", [False, True], ids=["missing value", "absent row"])
@pytest.mark.parametrize("frequency", ["MS", "QE", "W-FRI"])
def test_a_gap_never_shifts_a_predictor(absent, frequency):
    data = noise().set_axis(pd.date_range("1990", periods=120, freq=frequency))
    data["y"] = data["a"].shift(fill_value=0) + 1e-6 * data["y"]
    data.iloc[[40, 77]] = np.nan
    result = diagnose(data.dropna() if absent else data, predictors=["a"])
    assert result.table["mse"].item() < 1e-11
    assert result.rows == {"given": 120, "used": 115, "lag": 1, "missing": 4}
    assert result.missing == {"a": 2, "y": 2}


def test_after_a_gap_a_fit_ends_so_many_complete_rows_back():
    data = noise()
    data.loc["1995", "a"] = np.nan
    result = diagnose(data, predictors="a", lag=12)
    complete = data.assign(a=data["a"].shift(12)).dropna()
    expected = complete["y"].rolling(30).mean().shift(12).dropna()
    forecasts = complete["y"][expected.index] - result.errors["benchmark"]
    pd.testing.assert_series_equal(forecasts, expected, check_names=False, check_freq=False)
    assert "end 12 complete rows before it" in " ".join(str(result).split())


def test_ranking_and_pvalue_ignore_units_and_row_order():
    plain = diagnose(noise(), always=["y"])
    other = diagnose((noise() * [1e99, 1e-9, 1e9, 1] + [0, 0, 0, 1e6]).sample(frac=1), always=["y"])
    assert plain.pvalue is not None
    assert (other.pvalue, list(other.table.index)) == (plain.pvalue, list(plain.table.index))


def test_pvalue_depends_on_the_seed_and_not_on_the_jobs():
    runs = [{"n_jobs": 1}, {"n_jobs": 2}, {"seed": 1}]
    one, two, other = (diagnose(noise(), resamples=4_999, **run).pvalue for run in runs)
    assert one == two != other


def test_a_useful_predictor_is_found():
    result = diagnose(noise().assign(y=lambda f: f.y + f.b.shift(fill_value=0)))
    assert (result.table.index[0], result.pvalue) == ("b", 0.01)


def test_collinear_candidates_are_left_out():
    result = diagnose(noise().assign(c=lambda f: 2 * f.a))
    assert result.left_out["candidates"] == ["a + c", "a + b + c"]
    assert (result.origins, len(result.table)) == (89, 5)
    assert "2 candidates" in " ".join(repr(result).split())
    assert "'c' is collinear with 'a'" in " ".join(repr(result).split())
    assert result.pvalue is not None


def test_a_briefly_constant_predictor_costs_origins_and_a_mostly_constant_one_its_candidates():
    data = noise()
    data.iloc[40:75, 1] = 0
    result = diagnose(data)
    assert (len(result.table), result.origins, len(result.left_out["origins"])) == (7, 83, 6)
    errors = dp.rolling_forecasts(data.y, data.b.shift(), 30).errors.drop(
        result.left_out["origins"]
    )
    assert result.table.loc["b", "mse"] == pytest.approx(np.mean(errors**2))
    data.iloc[10:, 1] = 0
    result = diagnose(data)
    assert (sorted(result.table.index), result.origins) == (["b", "b + c", "c"], 89)


@pytest.mark.parametrize(
    "options",
    [{"candidates": [["a"], ["a", "b"]]}, {"candidates": [["a"], ["b", "A"]], "predictors": "abc"}],
)
@pytest.mark.parametrize("c", [noise().c.where(noise().c > 0), "note 1"], ids=["gaps", "text"])
def test_a_column_in_no_candidate_changes_nothing(options, c):
    options = {key: list(value) for key, value in options.items()}
    alone = diagnose(noise().drop(columns="c"), candidates=options["candidates"])
    assert diagnose(noise().assign(c=c), **options).table.equals(alone.table)


def test_a_constant_column_with_gaps_costs_no_rows():
    result = diagnose(noise().assign(c=np.r_[np.full(20, np.nan), np.ones(100)]))
    assert result.table.equals(diagnose(noise().drop(columns="c")).table)
    assert result.left_out["columns"] == ["c"]


def test_short_series_are_left_out_unless_named():
    data = noise()
    data.iloc[:70, 1] = data.iloc[:10, 2] = np.nan
    result = diagnose(data)
    assert (result.left_out["columns"], result.origins) == (["a"], 79)
    assert "too short, unless named in --predictors: a." in " ".join(repr(result).split())
    assert diagnose(data, predictors=["a", "b"]).origins == 19
    assert diagnose(data, start="1998-06").left_out["columns"] == []  # it is long enough for these
    data.iloc[:70, 1:] = np.nan
    assert diagnose(data).left_out["columns"] == []  # none is short beside the others


def test_a_wide_search_parts_with_a_few_late_starters_but_not_with_many():
    data = pd.DataFrame(np.random.default_rng(0).standard_normal((231, 31))).rename(
        columns={0: "y"}
    )
    for column, late in {1: 10, 2: 40, 3: 60, 4: 150}.items():
        data.iloc[:late, column] = np.nan
    result = diagnose(data, candidates="each", resamples=1)
    assert (result.left_out["columns"], result.origins) == ([2, 3, 4], 190)
    data.iloc[:40, 10:] = np.nan
    result = diagnose(data, candidates="each", resamples=1)
    assert (result.left_out["columns"], result.origins) == ([4], 140)


def test_series_that_are_short_only_together():
    data = noise()
    data.iloc[:30, 1] = data.iloc[-35:, 2] = np.nan
    result = diagnose(data)
    assert (result.left_out["columns"], result.origins) == (["b"], 59)


@pytest.mark.parametrize("lag", [0, 1, 3])
def test_a_shifted_copy_of_the_target_is_its_lag(lag):
    data = noise().assign(y=lambda f: f.y.cumsum())
    data.iloc[60, 0] = np.nan
    made = {f"y{k}": data.y.shift(k + (lag == 0)) for k in range(3)}
    ours = diagnose(data, own_lags=3, lag=lag)
    theirs = diagnose(data.assign(**made), always=made, lag=lag)
    pd.testing.assert_frame_equal(theirs.table, ours.table)
    assert list(theirs.copies.values()) == [max(lag, 1) + k for k in range(3)]
    both = diagnose(data.assign(**made), own_lags=3, lag=lag)
    pd.testing.assert_frame_equal(both.table, ours.table)
    assert both.left_out["columns"] == list(made)


def test_the_targets_future_is_no_default_predictor():
    result = diagnose(noise().assign(c=lambda f: f.y.shift(-1)))
    assert result.reasons == {"c": "the target's own future"}


def test_one_huge_target_does_not_make_every_column_its_copy():
    data = noise()
    data.iloc[5, 0] = 1e20
    assert diagnose(data, predictors=["a"]).copies == {}


def test_two_rare_events_are_not_copies():
    data = noise().assign(y=np.arange(120) == 40, c=np.arange(120) == 37)
    assert diagnose(data, window=60).copies == {}


def test_kurtosis_and_persistence():
    data = noise(2_000).assign(a=lambda f: lfilter([1], [1, -0.8], f.a), b=lambda f: np.sign(f.b))
    described = diagnose(data, resamples=1).predictors
    assert described.loc["a", "persistence"] == pytest.approx(data.a.autocorr(), abs=0.005)
    assert described.loc["b", "kurtosis"] == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (noise().rename(columns={"a": "rate"}), {"predictors": ["rte"]}, "nearest are 'rate'"),
        (noise(), {"always": ["y"], "lag": 0}, "would predict itself"),
        (noise(), {"lag": -1}, "lag must be"),
        (noise()[["y"]], {}, "no predictor to search"),
        (noise(31), {}, "at least 31 complete rows, but there are 30"),
        (noise().assign(a=np.nan), {"predictors": ["a"]}, "missing by column: {'a'"),
        (noise().assign(y=2.0), {}, "predicts 'y' exactly"),
        (noise().assign(a=1.0), {"always": ["a"]}, "always included are constant"),
        (noise().assign(a=1.0), {"predictors": ["a"]}, "no candidate adds.*'a' is constant"),
        (noise().assign(a=1.0), {"predictors": ["a", "b"]}, "'a' has no fit.*is constant"),
        (noise().eval("c = a - b"), {"candidates": "full"}, "'c' is collinear with 'a', 'b'"),
        (noise().eval("c = 2 * a"), {"candidates": [["b"], ["a", "c"]]}, "collinear with 'a'"),
        (noise().eval("c = 2 * a"), {"always": ["a", "c"]}, "'c' is collinear with 'a'"),
        (noise().assign(a=np.arange(120) == 50), {"predictors": "a"}, "'a' is constant"),
        (noise().assign(a=noise().y.shift(-2)), {"predictors": "a"}, "not yet known"),
        (noise(), {"predictors": "y", "own_lags": 1}, "no predictor to search"),
        (noise(), {"own_lags": -1}, "own_lags must be"),
        (noise(), {"own_lags": 10**9}, "leaves none"),
        (noise(), {"cumulative": True, "lag": 0}, "cannot be 0"),
        (noise(), {"transform": {"a": "log"}}, "'a' is -0.13.* 1990-01-01, so it has no log"),
        (noise().round(), {"transform": {"a": "dpct"}}, "'a' is -?0 at row"),
        (noise(), {"transform": {"a": "sqrt"}}, "must be one of none, diff"),
        (noise(), {"transform": "diff"}, "must map columns"),
        (noise(), {"file_transforms": True}, "row of codes"),
        (noise(), {"start": "2005"}, "run from 1990-01-01 to 1999-12-01"),
        (noise(), {"end": "1991"}, "there are 23 up to --end"),
        (noise(), {"end": "soon"}, "must be a date"),
        (noise(), {"end": "1998", "date": False}, "none is labelled '1998'.*from 1990-01-01"),
        (noise(), {"candidates": ["a", "b"]}, "must be a list"),
        (noise(), {"predictors": "a", "candidates": [["b"]]}, "no column named 'b'"),
        (pd.DataFrame(np.eye(5_000, 202)).assign(y=1), {}, "202 predictors is past the limit"),
        (noise(), {"resamples": 10**9}, "limit of 100,000"),
        (noise().set_axis(list("yaab"), axis=1), {}, "2 columns are named 'a'"),
        (pd.DataFrame(), {}, "no rows"),
    ],
)
def test_errors_name_the_cause(data, options, cause):
    with pytest.raises(ValueError, match=cause):
        diagnose(data, **options)
