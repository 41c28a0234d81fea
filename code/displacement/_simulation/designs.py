"""How the rows of a simulated regression are drawn, and what can be estimated from them."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np

from displacement._inputs import require_integer
from displacement._simulation.copula import from_scores, linear_correlation
from displacement._simulation.laws import Law, as_law
from displacement._simulation.montecarlo import DRAWS
from displacement._simulation.tails import MOST_UNSEEN, tails_of, unseen_coincidences

NORMAL = as_law("normal")
ESTIMATORS = ("raw", "integrated", "control", "counted")
MAX_PERSISTENCE = 0.999
FORGOTTEN = 1e-6  # the share of the first row's variance that may come from the start


@dataclass(frozen=True)
class Design:
    """Stationary predictors with mean zero and unit variance, and errors independent of them.

    Shocks z come from `law`. With `shared_scale` each row of shocks is a multivariate t, and with
    `copula` it has a Gaussian copula. Then, in this order:

    - with `garch` = (alpha, beta), u[t] = s[t] z[t], where
      s[t]^2 = 1 - alpha - beta + alpha u[t-1]^2 + beta s[t-1]^2;
    - the columns are mixed to have `correlation` between any two;
    - x[t] = rho x[t-1] + sqrt(1 - rho^2) u[t], where rho is `persistence`.
    """

    law: Law
    predictors: int = 4
    correlation: float = 0.0
    persistence: float = 0.0
    shared_scale: bool = False
    errors: Law = NORMAL
    garch: tuple[float, float] | None = None
    copula: float = 0.0

    def __post_init__(self) -> None:
        require_integer("predictors", self.predictors, 1)
        lowest = -1 / max(self.predictors - 1, 1)
        for name, value in {"correlation": self.correlation, "copula": self.copula}.items():
            if not (isinstance(value, Real) and lowest < value < 1):
                raise ValueError(
                    f"{name} must lie between {lowest:.3g} and 1 for {self.predictors} "
                    f"predictors, not {value!r}"
                )
        if not (isinstance(self.persistence, Real) and abs(self.persistence) <= MAX_PERSISTENCE):
            raise ValueError(
                f"persistence must lie within ±{MAX_PERSISTENCE}, not {self.persistence!r}"
            )
        if self.shared_scale and self.law.df is None:
            raise ValueError(f"shared_scale needs a t law, such as 't5', not {self.law.name}")
        if self.copula and (self.correlation or self.shared_scale):
            raise ValueError(
                "copula sets how the predictors move together, so it cannot be combined with "
                "correlation or shared_scale"
            )
        if self.garch is not None:
            object.__setattr__(self, "garch", _as_garch(self.garch))

    @property
    def name(self) -> str:
        """Names the design's random stream."""
        settings = (float(self.correlation), float(self.persistence), bool(self.shared_scale))
        garch = f" garch {self.garch}" if self.garch else ""
        copula = f" copula {float(self.copula)}" if self.copula else ""
        return f"{self.law.name} {self.predictors} {settings} {self.errors.name}{garch}{copula}"

    @property
    def independent(self) -> bool:
        links = (self.correlation, self.persistence, self.shared_scale, self.garch, self.copula)
        return not any(links)

    @property
    def kurtosis(self) -> float:
        """The first predictor's. Infinite where it has no fourth moment."""
        shocks, rho = self.law.kurtosis, self.persistence
        if not self.garch:
            return 3 + (shocks - 3) * (1 - rho**2) / (1 + rho**2)
        if rho:
            raise ValueError("there is no closed form for garch and persistence together")
        alpha, beta = self.garch
        room = 1 - (alpha + beta) ** 2
        left = room - (shocks - 1) * alpha**2
        return shocks * room / left if left > 0 else math.inf

    def square_autocovariances(self, lags: np.ndarray) -> np.ndarray:
        """Cov(x[0]^2, x[k]^2) of the first predictor, at lags k of one or more."""
        first = decay = self.persistence**2
        if self.garch:
            alpha, beta = self.garch
            decay = alpha + beta
            first = alpha * (1 - beta * decay) / (1 - decay**2 + alpha**2)
        scale = first * (self.kurtosis - 1) if first else 0.0
        return scale * decay ** (np.asarray(lags) - 1.0)

    @property
    def burn_in(self) -> int:
        """Rows to discard so that the start is forgotten."""
        stationary = self.law.gaussian and not self.garch  # a normal start needs none
        decays = (0 if stationary else self.persistence**2, sum(self.garch or ()))
        return sum(math.ceil(math.log(FORGOTTEN) / math.log(decay)) for decay in decays if decay)

    def draw(self, rng: np.random.Generator, draws: int, rows: int) -> np.ndarray:
        """Predictors, as (draws, predictors, rows)."""
        return self.draw_with_last_shock(rng, draws, rows)[0]

    def draw_with_last_shock(
        self, rng: np.random.Generator, draws: int, rows: int
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """Predictors, and F such that FF' is the covariance of the last u, given the rows before.

        F is None where it would be the identity.
        """
        from displacement._simulation.samplers import cluster  # numba is slow to import

        shape, factor = (draws, self.predictors, self.burn_in + rows), None
        if self.shared_scale and (df := self.law.df):
            scale = np.sqrt((df - 2) / rng.chisquare(df, (draws, 1, shape[2])))
            x = NORMAL.draw(rng, shape) * scale
        elif self.copula:
            x = from_scores(self.law, self._mixing(self.copula) @ NORMAL.draw(rng, shape))
            factor = self._mixing(linear_correlation(self.law, self.copula))
        else:
            x = np.ascontiguousarray(self.law.draw(rng, shape))
        if self.garch:
            scales = np.empty((draws, self.predictors, 1))
            cluster(x.reshape(-1, shape[2]), *self.garch, scales.reshape(-1))
            factor = scales * (np.eye(self.predictors) if factor is None else factor)
        if self.correlation:
            mixing = self._mixing(self.correlation)
            x, factor = mixing @ x, mixing if factor is None else mixing @ factor
        if self.persistence:
            x[..., 1:] *= math.sqrt(1 - self.persistence**2)
            x = autoregress(x, self.persistence)
        return x[..., self.burn_in :], factor

    def draw_with_target(self, rng: np.random.Generator, draws: int, rows: int) -> np.ndarray:
        """Predictors and then a target of pure error, as (draws, predictors + 1, rows)."""
        if self.independent and self.errors is self.law:  # one call, and nothing to copy
            return self.law.draw(rng, (draws, self.predictors + 1, rows))
        data = np.empty((draws, self.predictors + 1, rows))
        data[:, :-1] = self.draw(rng, draws, rows)
        data[:, -1] = self.errors.draw(rng, (draws, rows))
        return data

    def _mixing(self, correlation: float) -> np.ndarray:
        identity = np.eye(self.predictors)
        return np.linalg.cholesky(identity + correlation * (1 - identity))

    def require_window(self, window: int) -> None:
        """Refuse a window in which the expected leverage does not exist."""
        why = f" for the expected leverage of {self.predictors} predictor(s) to exist"
        require_integer("window", window, self.predictors + 3, why)
        if not self._has_moment(1, window):
            raise ValueError(
                f"{self.law.name} has so much mass near one point that a window of {window} is too "
                "often nearly constant, and the expected leverage may be infinite; use a longer one"
            )

    def require_finite(self, result: np.ndarray | float) -> None:
        if not np.isfinite(result).all():
            raise ValueError(
                f"a simulated window of {self.law.name} was constant or collinear to rounding, so "
                "the expected leverage is out of reach; use a longer window or weaker dependence"
            )

    def has_variance(self, estimator: str, window: int, draws: int = DRAWS) -> bool:
        """Whether an estimator has a variance that so many `draws` can measure.

        A search counts as a draw at each origin.
        """
        if estimator not in ESTIMATORS:
            raise ValueError(f"estimator must be one of {ESTIMATORS}, not {estimator!r}")
        tails = tails_of(self.law)
        if tails is None or not self._has_moment(2, window):
            return False
        stand_ins = [tails.flatness(window - self.predictors)]
        # The window's own sum of squares caps what its rows can hand on to the fresh one.
        if self.persistence or self.garch:
            stand_ins.append(tails.squares(cap=window))
        if self.garch:
            stand_ins.append(tails.volatility(*self.garch, cap=1 + self.garch[0] * window))
        for law in {"raw": [self.law], "counted": [self.law, self.errors]}.get(estimator, []):
            if math.isinf(law.kurtosis) or (drawn := tails_of(law)) is None:
                return False
            stand_ins.append(drawn.squares())
        return sum(points.unseen(draws) for points in stand_ins) < MOST_UNSEEN

    def unseen_by_control(self, window: int, draws: int) -> float:
        """What a run of the control variate misses of its mean, over its standard error."""
        return unseen_coincidences(self.law, int(window), int(draws))

    def _has_moment(self, order: int, window: int) -> bool:
        """A window is within d of singular with chance d^k, and its leverage is then 1/d^2.

        k is the spare rows or, if less, the exponent of the density's pole times the rows that must
        fall on it. Under a copula a row's columns fall on it together, and some rows are spared.
        """
        tails, spare = tails_of(self.law), window - self.predictors
        pole = tails.pole if tails else 1.0
        on_pole = spare + 1 if self.copula else window
        return min(spare, pole * on_pole) > 2 * order * 1.005  # the exponent is measured


def _as_garch(garch: tuple[float, float]) -> tuple[float, float] | None:
    pair = tuple(garch) if np.iterable(garch) else ()
    if not (len(pair) == 2 and all(isinstance(part, Real) and part >= 0 for part in pair)):
        raise ValueError(f"garch must be (alpha, beta), neither negative, not {garch!r}")
    alpha, beta = map(float, pair)
    if round(alpha + beta, 12) > MAX_PERSISTENCE:
        raise ValueError(
            f"garch's alpha + beta must be at most {MAX_PERSISTENCE}, not {alpha + beta:g}: "
            "from one, the predictor has no variance"
        )
    return (alpha, beta) if alpha else None  # with no alpha, the variance never moves


def autoregress(shocks: np.ndarray, rho: float) -> np.ndarray:
    """x[t] = rho x[t-1] + shocks[t] along the last axis."""
    from displacement._simulation import samplers

    x = np.array(shocks, dtype=float, order="C")
    samplers.autoregress(x.reshape(-1, x.shape[-1]), float(rho))
    return x
