import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from arch.bootstrap import SPA
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

import displacement as dp
from displacement._forecasting.null_model import NullModel, _regress
from displacement._forecasting.question import pose
from displacement._forecasting.sample import draw_sample
from displacement._forecasting.search_test import SearchTest
from displacement._simulation.designs import NORMAL, Design
from displacement._simulation.montecarlo import generator
from displacement.studies import calibration, readings
from displacement.studies.calibration import NULLS, World
from helpers import Z, noise


def ar(shocks, *phi):
    return lfilter([1], [1, *np.negative(phi)], shocks)


def filtered(*phi):
    def twist(series):
        series[:, 0] = ar(series[:, 0], *phi)

    return twist


def lognormal(series):
    series[:, 0] = np.exp(series[:, 0])


def har(series):
    """Daily volatility, with its weekly and monthly means among the predictors."""
    series[:, 0] = ar(series[:, 0], *np.repeat([0.42, 0.07, 0.013], [1, 4, 17]))
    for column, days in ((1, 5), (2, 22)):
        series[:, column] = lfilter(np.ones(days) / days, [1], series[:, 0])


def crisis(series):
    """As in 2020: two huge rows in every series."""
    series[..., -30:-28] *= 10


def growing(series):
    """As the logarithms of output, prices and money are."""
    series[:] = np.cumsum(0.3 + series, axis=2)


def late(series):
    series[:, 1] = np.roll(series[:, 1], 1, axis=1)


FEEDBACK, LEVEL = NULLS["feedback"].twists, NULLS["own level"].twists
# Each has a world, the calendar's length, and the options of `diagnose`.
OTHER_NULLS = {
    "AR(4)": (World(twists=(filtered(0.4, 0.2, 0.2, 0.15),)), 144, {"own_lags": 4}),
    "random walk, two lags": (World(twists=(filtered(1),)), 142, {"own_lags": 2}),
    "every series grows": (World(Design(NORMAL), (growing,)), 200, {"own_lags": 1}),
    "random walk, six ahead": (World(twists=(filtered(1),)), 160, {"own_lags": 1, "lag": 6}),
    "sums of 3, own lag": (
        World(twists=(filtered(0.5),)),
        145,
        {"own_lags": 1, "lag": 3, "cumulative": True},
    ),
    "sums of 12, lognormal": (World(twists=(lognormal,)), 163, {"lag": 12, "cumulative": True}),
    "sums of 12, own level": (World(twists=LEVEL), 163, {"lag": 12, "cumulative": True}),
    "feedback, a row late": (World(twists=(*FEEDBACK, late)), 141, {}),
    "feedback, expanding": (World(twists=FEEDBACK), 200, {"expanding": True}),
    "crisis": (World(Design(NORMAL), (crisis, filtered(0.3))), 200, {"own_lags": 4}),
    "HAR": (World(twists=(har,)), 200, {"own_lags": 1, "always": [1, 2]}),
}


def assert_size(significant, withheld, low=0.03, high=0.075):
    assert np.mean(withheld) < 0.03
    assert low < np.mean(significant[~withheld]) < high


@pytest.mark.parametrize("name", NULLS)
def test_size_under_the_books_nulls(name):
    """More searches than the book runs, on another seed."""
    found = calibration.searches(NULLS[name], name, 80, 60, 5_000, 19, seed=1)
    bounds = [0.035, 0.065] * (name in calibration.STATIONARY)
    assert_size(found["significant"], found["withheld"], *bounds)


@pytest.mark.parametrize("name", OTHER_NULLS)
def test_size_under_other_nulls(name):
    world, rows, options = OTHER_NULLS[name]
    rng, found = generator(0, name), []
    question = pose(pd.DataFrame(world.draw(rng, 1, rows)[0].T), 0, window=80, **options)
    sample = draw_sample(question)
    for _ in range(30):
        sources = world.draw(rng, 100, rows)
        data = sample.layout.build(sources)
        test = SearchTest(sources, data, sample.layout, question.scheme, sample.models)
        found.append([test.decide(rng, 19)[1], test.withheld])
    assert_size(*np.hstack(found))


@pytest.mark.parametrize(("own_lags", "low", "high"), [(0, 0.08, 0.12), (1, 0.035, 0.065)])
def test_mild_autocorrelation_needs_an_own_lag(own_lags, low, high):
    world = World(twists=(filtered(0.2),), own_lags=own_lags)
    found = calibration.searches(world, "mild", 80, 60, 5_000, 19, seed=1)
    assert low < found["significant"][~found["withheld"]].mean() < high


@pytest.mark.parametrize("resamples", [1, 19, 32, 99])
def test_stopping_early_decides_as_all_the_reruns_would(resamples):
    world = NULLS["feedback"]
    sample, scheme = world.study(40, 30)
    sources = world.draw(generator(0, "test"), 100, world.calendar(40, 30))
    sources[:40, 0, 1:] += sources[:40, 2, :-1]  # so that every outcome is met
    sources[:10, 0] = ar(sources[:10, 0], 0.8)
    test = SearchTest(sources, sample.layout.build(sources), sample.layout, scheme, sample.models)
    found = test.conclude([test.rerun(generator(0, "signs"), resamples)])
    gain, significant = test.decide(generator(0, "signs"), resamples)
    assert gain.tolist() == found.r2.max(axis=1).tolist()
    assert significant.tolist() == (found.pvalue.min(axis=1) <= 0.05).tolist()
    assert test.withheld.any()
    assert significant.any() == (resamples >= 19)


def test_size_through_diagnose():
    """Prices with blanks, whose own lags the user made: a wrong resampler rejects one in four."""
    rng, pvalues = generator(0, "through diagnose"), []
    for seed, series in enumerate(World(twists=(filtered(1),)).draw(rng, 300, 600)):
        data = pd.DataFrame(series.T).rename(columns={0: "y"})
        data["y"] = np.exp(data["y"] / 100).mask(rng.random(600) < 0.04)
        data["before"] = data["y"].shift()
        options = {"always": ["y", "before"], "transform": {"y": "log", "before": "log"}}
        result = dp.diagnose(data, "y", window=300, resamples=19, seed=seed, **options)
        pvalues.append(result.pvalue)
    pvalues = np.array(pvalues, dtype=float)
    assert_size(pvalues <= 0.05, np.isnan(pvalues), 0.01, 0.05 + Z * np.sqrt(0.05 * 0.95 / 300))


def test_diagnose_runs_the_test_that_the_book_calibrates():
    world = NULLS["random walk, gaps"]
    sources = world.draw(generator(0, "test"), 1, world.calendar(80, 60))
    sample, scheme = world.study(80, 60)
    test = SearchTest(sources, sample.layout.build(sources), sample.layout, scheme, sample.models)
    found = test.conclude([test.rerun(generator(0, "signs"), 99)])
    result = dp.diagnose(pd.DataFrame(sources[0].T), 0, window=80, own_lags=1, resamples=99)
    order = np.argsort(-found.r2[0])
    for column, values in found._asdict().items():
        assert result.table[column].to_numpy() == pytest.approx(values[0, order])


def test_each_pvalue_counts_the_winners_of_the_reruns():
    question = pose(noise(), "y", window=30)
    sample = draw_sample(question)
    test = SearchTest(sample.sources, sample.data, sample.layout, question.scheme, sample.models)
    mse = test.rerun(generator(0, "signs"), 50)
    found, r2 = test.conclude([mse[:, :20], mse[:, 20:]]), 1 - mse[0, :, 1:] / mse[0, :, :1]
    assert found.pvalue[0].tolist() == [(1 + sum(r2.max(1) >= own)) / 51 for own in found.r2[0]]
    assert found.r2_if_useless[0] == pytest.approx(r2.mean(axis=0))
    assert found.r2_if_useless_se[0] == pytest.approx(r2.std(axis=0, ddof=1) / np.sqrt(50))


def test_resamples_keep_the_null_models_equations():
    frame = noise().assign(y=lambda f: ar(f.y + f.a, 0.5, 0.2))
    frame.iloc[50, 0] = np.nan
    sample = draw_sample(pose(frame, "y", ["a"], window=30, own_lags=2, always="b"))
    null = NullModel.fit(sample.sources, sample.layout)
    moved = (
        null.resample(sample.data, null.draw_flips(generator(0, "signs"), 1))[0, 0] - sample.data[0]
    )
    y1, y2, _, a, y = moved
    places = sample.layout.places
    residuals, next_to = null.residuals[0, places], np.diff(places) == 1

    shocks = y - null.beta[0] @ moved[:3]
    flipped = np.abs(shocks) > 1e-9
    assert shocks[flipped] == pytest.approx(-2 * residuals[flipped])
    assert 35 < flipped.sum() < 80
    assert np.stack([y1, y2])[:, 1:][:, next_to] == pytest.approx(
        np.stack([y, y1])[:, :-1][:, next_to]
    )
    answer = null.feedback[0, 1] @ np.stack([a, shocks, y1, y2])
    assert a[1:][next_to] == pytest.approx(answer[:-1][next_to])

    # Across the gap the change decays by the same lags, with no new shock.
    (gap,) = np.flatnonzero(~next_to)
    assert y1[gap + 1] != 0
    assert not null.residuals[0, 50:53].any()


def test_the_null_model_finds_the_true_equations_in_spite_of_a_crisis():
    e, v = generator(0, "test").standard_normal((2, 2_000))
    e[1_500:1_503] *= 50
    frame = pd.DataFrame({"y": ar(e, 0.5, 0.2), "x": ar(v - 0.7 * e, 0.9)})
    sample = draw_sample(pose(frame, "y", window=30, own_lags=2))
    null = NullModel.fit(sample.sources, sample.layout)
    error = Z * 1.5 / np.sqrt(2_000)  # the weights cost some efficiency
    assert null.beta[0] == pytest.approx([0.5, 0.2], abs=error)
    assert null.feedback[0, 0] == pytest.approx([0.9, -0.7, 0, 0], abs=error)


@given(st.integers(0, 2**32), st.integers(1, 6))
def test_resistant_slopes_are_plain_refits_with_far_rows_scaled_down(seed, predictors):
    rng = np.random.default_rng(seed)
    values = rng.standard_t(2, (predictors + 1, 60)) * 10.0 ** rng.integers(
        -9, 9, (predictors + 1, 1)
    )
    values[0, 7] = np.nan
    complete = np.delete(values, 7, axis=1).T
    centred = complete - complete.mean(axis=0)
    units = centred.std(axis=0)
    x, y, scale = (centred / units)[:, :-1], centred[:, -1], np.ones(59)
    for _ in range(2):
        leverage = np.square(x @ np.linalg.pinv(x * scale[:, None])).sum(axis=1)
        scale = np.minimum(2 * predictors / 59 / leverage, 1)
    expected = np.linalg.lstsq(x * scale[:, None], y * scale)[0]

    (slopes,), *_ = _regress(values[:-1, None], values[-1:])
    np.testing.assert_allclose(slopes * units[:-1], expected, atol=1e-7 * units[-1])


def test_a_constant_has_no_slope_and_a_repeated_regressor_shares_one():
    x = noise().a.to_numpy()[None]
    (slopes,), *_ = _regress([np.ones_like(x), x, x], 3 * x)
    assert slopes == pytest.approx([0, 1.5, 1.5], abs=1e-4)


def test_a_quarterly_target_in_monthly_rows_steps_by_the_quarter():
    quarterly = noise(150).assign(y=lambda f: ar(f.y, 0.5), a=lambda f: ar(f.a - f.y, 0.9))
    monthly = quarterly.set_axis(range(0, 450, 3)).reindex(range(448))
    monthly[["a", "b", "c"]] = monthly[["a", "b", "c"]].ffill()
    sample = draw_sample(pose(monthly, "y", window=60, always="y", lag=3))
    null = NullModel.fit(sample.sources, sample.layout)
    assert null.regressors.tolist() == [[0, 3]]
    assert np.count_nonzero(null.residuals) == 149
    assert null.feedback[0, 0, 1] == pytest.approx(-1, abs=0.25)


def test_a_level_stays_the_running_total_of_its_resampled_changes():
    frame = noise().assign(a=lambda f: f.y.cumsum())
    sample = draw_sample(pose(frame, "y", ["a"], window=30))
    null = NullModel.fit(sample.sources, sample.layout)
    level, change = null.resample(sample.data, null.draw_flips(generator(0, "signs"), 1))[0, 0]
    assert np.diff(level) == pytest.approx(change[:-1], abs=1e-6)
    assert np.abs(change - sample.data[0, -1]).max() > 1


@pytest.mark.parametrize("made_by", ["diagnose", "the user"])
def test_the_price_of_a_persistent_predictor_twelve_steps_ahead(made_by):
    """s²g would put it at a tenth of the loss that such a predictor really brings."""
    reported, suffered = [], []
    for seed, series in enumerate(World().draw(generator(0, "price"), 40, 1_000)):
        data = pd.DataFrame({"y": series[0], "x": series[1]})
        if made_by == "the user":
            data["y"] = data["y"].rolling(12).sum()
        options = {"lag": 12, "cumulative": made_by == "diagnose", "resamples": 19, "seed": seed}
        result = dp.diagnose(data, "y", window=240, **options)
        assert result.best[["displacement", "adjusted_mse"]].isna().all()
        reported.append(result.price)
        suffered.append(-result.gain)
    assert 0.045 < np.mean(reported) < 0.085
    assert abs(np.mean(reported) - np.mean(suffered)) < Z * np.std(suffered) / np.sqrt(40)


@pytest.mark.parametrize("rate", [0.02, 0.1, 0.5])
def test_independent_events_are_seldom_called_autocorrelated(rate):
    sample, scheme = World().study(80, 60)
    sources = World().draw(generator(0, "events"), 2_000, 141)
    sources[:, 0] = generator(0, "target").random((2_000, 141)) < rate
    test = SearchTest(sources, sample.layout.build(sources), sample.layout, scheme, sample.models)
    assert test.withheld.mean() < 0.01


def test_the_price_of_a_useless_predictor_of_rare_events():
    """It is that of any one coefficient, about 1 / window, however few the events."""
    prices = []
    for seed in range(40):
        data = noise(240, seed).assign(y=lambda f: f.y.rank() <= 6)
        prices.append(dp.diagnose(data, "y", "a", window=60, resamples=99).price)
    assert np.mean(prices) == pytest.approx(1 / 60, abs=Z * np.std(prices) / np.sqrt(40))
    assert max(prices) < 0.1


def test_no_pvalue_where_it_would_be_invalid():
    def diagnose(data, **options):
        return dp.diagnose(data, "y", window=30, resamples=19, **options)

    persistent = noise(300).assign(y=lambda f: ar(f.y, 0.6))
    result = diagnose(persistent)
    assert result.pvalue is None
    assert result.table["pvalue"].isna().all()
    assert "autocorrelated" in result.withheld
    assert diagnose(persistent, own_lags=1).pvalue is not None
    for days in (12, 22):
        overlapping = noise(600).assign(y=noise(600).y.rolling(days).sum())
        assert "--lag N --cumulative" in diagnose(overlapping, own_lags=1, lag=days).withheld
        assert diagnose(noise(600), lag=days, cumulative=True).pvalue is not None


def test_the_reading_is_a_t_statistic_on_the_best_rival():
    losses = generator(0, "test").chisquare(1, (1, 5, 60))
    best = 1 + losses[0, 1:].mean(axis=1).argmin()
    fit = sm.OLS(losses[0, 0] - losses[0, best], np.ones(60)).fit(cov_type="HC0")
    assert readings.best_rival_statistic(losses, 0) == pytest.approx(fit.tvalues)


@pytest.mark.parametrize("edge", [0.0, 0.3])
def test_the_reality_check_matches_arch(edge):
    losses = generator(0, "test").chisquare(1, (6, 60))
    losses[0] += edge
    spa = SPA(losses[0], losses[1:].T, block_size=1, reps=10_000, studentize=False, seed=0)
    spa.compute()
    differentials = (losses[0] - losses[1:])[None]
    picks = generator(0, "boot").integers(60, size=(1, 10_000, 60))
    ours = np.mean(readings.best_by_luck(differentials, picks) >= differentials.mean(axis=2).max())
    assert ours == pytest.approx(spa.pvalues["upper"], abs=Z * np.sqrt(2 * 0.25 / 10_000))


def test_the_reality_check_rejects_where_a_plain_bootstrap_does():
    differentials = generator(0, "test").standard_normal((200, 3, 20))
    shifts = np.array([0, 0.4])[:, None, None]
    picks = generator(0, "boot").integers(20, size=(200, 99, 20), dtype=np.int32)
    means = differentials.mean(axis=2)
    resampled = np.array([d[:, p].mean(axis=2) for d, p in zip(differentials, picks, strict=True)])
    luck = (resampled - means[..., None]).max(axis=1)
    pvalues = (1 + np.sum(luck >= (means + shifts).max(axis=2)[..., None], axis=2)) / 100
    rejected = readings.reality_check(differentials, shifts, generator(0, "boot"), 99)
    assert rejected.tolist() == (pvalues <= 0.05).tolist()
    assert 0 < rejected[0].sum() < rejected[1].sum() < 200
