"""The models that are timed. All data but the book's, cbpp and penicillin are simulated."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

import bayeslib as bl

SHARED_DATA = Path(__file__).parents[1] / "unit" / "regression"


@dataclass(frozen=True)
class Case:
    formula: str
    data: pd.DataFrame
    family: str = "normal"
    trials: str | None = None
    priors: dict = field(default_factory=dict)

    def fit(self, seed=1):
        options = {"family": self.family, "trials": self.trials, "seed": seed}
        return bl.regress(self.formula, self.data, self.priors, **options)

    def ess(self, seed=1):
        return self.fit(seed).summary()["ess_bulk"].min()


def simulate(predictors, rows=None, groups=None, effects=2, family="normal", crossed=0):
    """Simulate `rows` rows, or groups of 1 to 19 rows; `crossed` adds a second term's groups."""
    rng = np.random.default_rng(0)
    if groups:
        g = np.repeat(np.arange(groups), rng.integers(1, 20, groups))
        rows = len(g)
    names = [f"x{k}" for k in range(predictors)]
    X = rng.normal(size=(rows, predictors))
    data, formula = pd.DataFrame(X, columns=names), f"y ~ {' + '.join(names)}"
    eta = X.sum(axis=1) / (1 if family == "normal" else predictors**0.5)
    noise = rng.normal(size=rows)
    if groups:
        b = rng.normal(size=(groups, effects))[g]
        data["g"], eta = g, eta + b[:, 0] + (b[:, 1:] * X[:, : effects - 1]).sum(1) / 2
        formula += f" + ({' + '.join(['1', *names[: effects - 1]])} | g)"
    if crossed:
        data["h"] = rng.integers(crossed, size=rows)
        eta, formula = eta + rng.normal(0, 0.5, crossed)[data["h"]], f"{formula} + (1 | h)"
    responses = {
        "normal": lambda: eta + noise,
        "student_t": lambda: eta + rng.standard_t(4, rows),
        "bernoulli": lambda: rng.binomial(1, expit(eta)),
        "poisson": lambda: rng.poisson(np.exp(eta)),
        "negative_binomial": lambda: rng.poisson(np.exp(eta) * rng.gamma(2, 0.5, rows)),
    }
    return Case(formula, data.assign(y=responses[family]()), family)


def tuned():
    rides, bikes = "rides ~ temp_feel + weekend", bl.load_bikes().astype({"weekend": int})
    catch = "roaches ~ before + treatment + senior + offset(np.log(exposure))"
    cbpp, penicillin = (pd.read_csv(SHARED_DATA / f"{name}.csv") for name in ("cbpp", "penicillin"))
    lecture = {"Intercept": bl.gamma(7.5, 1), "sigma": bl.inv_gamma(0.001, 0.001)}
    lecture |= dict.fromkeys(["temp_feel", "weekend"], bl.normal(0, 1000))
    return {
        "Bikes": Case(rides, bikes),
        "Bikes, Gamma intercept": Case(rides, bikes, priors=lecture),
        "Bikes, Student-t": Case(rides, bikes, "student_t"),
        "Pigs": Case("weight ~ week + (1 + week | id)", bl.load_pigs()),
        "1,000 groups": simulate(1, groups=1000),
        "Wells": Case("switch ~ dist + arsenic", bl.load_wells(), "bernoulli"),
        "Roaches": Case(catch, bl.load_roaches(), "negative_binomial"),
        "cbpp": Case("incidence ~ C(period) + (1 | herd)", cbpp, "binomial", "size"),
        "Penicillin": Case("diameter ~ 1 + (1 | plate) + (1 | sample)", penicillin),
        "30 coefficients": simulate(29, rows=3000, family="bernoulli"),
    }


def untuned():
    return {
        "Poisson, 40 rows": simulate(2, rows=40, family="poisson"),
        "Student-t, 11 coefficients": simulate(10, rows=300, family="student_t"),
        "Negative binomial, 5,000 rows": simulate(6, rows=5000, family="negative_binomial"),
        "Logistic, 200 groups": simulate(4, groups=200, effects=1, family="bernoulli"),
        "Negative binomial, 40 groups": simulate(
            3, groups=40, effects=1, family="negative_binomial"
        ),
        "Normal, 200 × 60 groups": simulate(2, groups=200, effects=1, crossed=60),
    }


def served_by_pymc():
    return {
        "Student-t, 30 groups": simulate(2, groups=30, effects=1, family="student_t"),
        "Poisson, 30 groups with slopes": simulate(2, groups=30, family="poisson"),
        "Logistic, 40 × 15 groups": simulate(
            2, groups=40, effects=1, family="bernoulli", crossed=15
        ),
    }
