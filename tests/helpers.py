"""What the tests compare with. Simulations must fall within four standard errors."""

import os
import sys
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.lib.stride_tricks import sliding_window_view

ROOT = Path(__file__).resolve().parents[1]
BIN = Path(sys.executable).parent
PAGES = sorted(path.stem for path in (ROOT / "chapters").glob("*.md"))
CHAPTERS = [n for n in PAGES if "{code-cell}" in (ROOT / "chapters" / f"{n}.md").read_text("utf-8")]
Z = 4


def require(found, what):
    """Skip for want of a browser or its tools, or fail where CI has installed them."""
    if not found:
        (pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip)(f"needs {what}")
    return found


def close(value, truth, se=0.0):
    """Whether an estimate, or a frame of them, is within Z standard errors of the truth."""
    return bool(np.all(np.abs(value.estimate - truth) <= Z * np.hypot(value.se, se) + 1e-10))


def fresh_fits(y, x, window, horizon=1):
    """Forecasts, leverages and residual variances, from a new QR factorisation at every origin."""
    y, x = np.asarray(y, float), np.asarray(x, float).reshape(len(y), -1)
    xs, ys = (sliding_window_view(each[:-horizon], window, axis=0) for each in (x, y))
    centre, level = np.median(xs, axis=2), np.median(ys, axis=1)
    with_constant = partial(np.insert, obj=0, values=1, axis=-1)
    q, r = np.linalg.qr(with_constant(xs.mT - centre[:, None]))
    fresh = with_constant(x[window + horizon - 1 :] - centre)
    for k in range(fresh.shape[1]):  # solves R' u = x by substitution
        fresh[:, k] = (fresh[:, k] - np.vecdot(r[:, :k, k], fresh[:, :k])) / r[:, k, k]
    effects = np.vecdot(q.mT, (ys - level[:, None])[:, None])
    residuals = ys - level[:, None] - np.vecdot(q, effects[:, None])
    variance = np.vecdot(residuals, residuals) / max(window - fresh.shape[1], 1)
    return np.array([level + np.vecdot(fresh, effects), np.vecdot(fresh, fresh), variance])


@cache
def _months(rows):
    return pd.date_range("1990-01-01", periods=rows, freq="MS", name="date")


def noise(rows=120, seed=0):
    """A monthly frame of a target y and predictors a, b and c."""
    values = np.random.default_rng(seed).standard_normal((rows, 4))
    return pd.DataFrame(values, _months(rows).copy(), list("yabc"))
