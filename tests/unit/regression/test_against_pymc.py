"""The NumPy sampler against NUTS, on the written-out model and on the reduced one.

Each model costs a compilation, so each covers several prior families at once.
"""

import logging

import arviz as az
import numpy as np
import pandas as pd
import pymc as pm
import pytest
from regression_cases import assert_agree, assert_matches, exactly, simulate_groups, weighted
from scipy import stats

import bayeslib as bl
from bayeslib.regression import api

SIZES = [1, 2, 3, 5, 6, 8, 8, 12, 15, 20]
TYPED_SLOPES = {"sd(x|g)": bl.gamma(2, 2), "cor(g)": bl.lkj(3), "Intercept": bl.normal(1, 1)}
CASES = {
    "plain, default priors": ("y ~ x * z", simulate_groups([15]), {}, None),
    "a slope alone, no intercept, known sigma": (
        "y ~ 0 + x + z + (0 + x | g)",
        simulate_groups(SIZES[:6]),
        {"sd(x|g)": bl.normal(0.5, 1)},
        2.0,
    ),
    "intercepts": (
        "y ~ x + z + (1 | g)",
        simulate_groups(SIZES, sds=(2, 0, 0)),
        {"sd(Intercept|g)": bl.exponential(1), "Intercept_centered": bl.normal(2, 1)},
        None,
    ),
    "the pigs, default priors": (
        "weight ~ week + (1 + week | id)",
        bl.load_pigs().query("id <= 12"),
        {},
        None,
    ),
    "three effects, typed priors": (
        "y ~ x + z + (1 + x + z | g)",
        simulate_groups(SIZES, sds=(1, 0.5, 0.3), sigma=2),
        {
            "Intercept": bl.normal(1, 2),
            "sigma": bl.half_normal(2),
            "sd(Intercept|g)": bl.gamma(3, 3),
            "sd(x|g)": bl.inv_gamma(6, 3),
            "sd(z|g)": bl.student_t(8, 0.2, 0.3),
            "cor(g)": bl.lkj(2),
        },
        None,
    ),
}


def columns(variable):
    return variable.values.reshape(variable.sizes["chain"] * variable.sizes["draw"], -1).T


@pytest.mark.parametrize("case", CASES)
def test_the_written_out_model_has_the_same_posterior(case):
    formula, data, priors, sigma = CASES[case]
    fit = bl.regress(formula, data, priors, sigma=sigma, draws=4000, seed=1)
    ours = fit.to_arviz(group_effects=True).posterior
    theirs = pm.sample(
        1500,
        tune=500,
        chains=4,
        cores=1,
        nuts_sampler="pymc",
        target_accept=0.9,
        random_seed=1,
        quiet=True,
        model=fit.to_pymc(),
    ).posterior
    assert fit.sampler == "numpy"
    for name in ours.data_vars:
        assert ours[name].dims == theirs[name].dims
        for k, pair in enumerate(zip(columns(ours[name]), columns(theirs[name]), strict=True)):
            assert_agree(*pair, f"{name}[{k}]")


def test_the_lectures_bikes_priors_give_the_exact_table_in_silence(capfd, caplog):
    priors = {
        "Intercept": bl.gamma(7.5, 1),
        "temp_feel": bl.normal(0, 1000),
        "weekend": bl.normal(0, 1000),
        "sigma": bl.inv_gamma(0.001, 0.001),
    }
    caplog.set_level(logging.INFO)
    with pytest.warns(UserWarning, match="on 'Intercept' is in sharp conflict") as caught:
        fit = bl.regress("rides ~ temp_feel + weekend", bl.load_bikes(), priors, draws=2000, seed=1)
    assert len(caught) == 1
    assert not [record for record in caplog.records if record.name.startswith("pymc")]
    assert capfd.readouterr().out == ""
    assert "Sampler: PyMC (NUTS), 4 chains of 2000 draws" in repr(fit)
    assert not fit.to_arviz().sample_stats["diverging"].any()

    # By quadrature over the intercept and σ, with the slopes integrated analytically.
    assert_matches(fit.draws("Intercept"), [7.393, 2.700, 3.086, 13.548])
    assert_matches(fit.draws("temp_feel"), [54.179, 0.9525, 52.311, 56.047])
    assert_matches(fit.draws("weekend"), [-795.36, 124.82, -1040.03, -550.55])
    assert_matches(fit.draws("sigma"), [1278.13, 40.59, 1201.63, 1360.72])
    day = pd.DataFrame({"temp_feel": [75], "weekend": [True]})
    assert_matches(fit.predict_draws(day), [3275.49, 1283.27, 759.31, 5791.76])
    assert fit.to_pymc().initial_point()["sigma_log__"] == pytest.approx(np.log(1278), abs=0.2)


def test_other_families_on_coefficients_match_importance_sampling():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(30, 4)), columns=["a", "b", "c", "d"])
    X = np.column_stack([np.ones(30), data - data.mean()])
    data["y"] = rng.normal(X @ [1, -0.5, 0.2, 0.2, 0.6])
    priors = {
        "Intercept_centered": bl.normal(0.5, 0.4),
        "a": bl.student_t(3, 0, 0.2),
        "b": bl.half_normal(0.4),
        "c": bl.exponential(3),
        "d": bl.inv_gamma(4, 2),
    }
    fit = bl.regress("y ~ a + b + c + d", data, priors, sigma=1, draws=2000, seed=1)
    likelihood = np.linalg.lstsq(X, data["y"])[0], np.linalg.inv(X.T @ X)
    points = rng.multivariate_normal(*likelihood, 1_000_000).T
    laws = [stats.norm(0.5, 0.4), stats.t(3, 0, 0.2), stats.halfnorm(0, 0.4)]
    laws += [stats.expon(0, 1 / 3), stats.invgamma(4, 0, 2)]
    weights = np.prod([law.pdf(row) for law, row in zip(laws, points, strict=True)], axis=0)
    assert (fit.sampler, fit.problems) == ("pymc", [])
    for name, row in zip(priors, points, strict=True):
        assert_matches(fit.draws(name), weighted(row[weights > 0], weights[weights > 0]), name)


@pytest.mark.filterwarnings("ignore:The prior")
@pytest.mark.parametrize("scale", [1.1, 1.12])
def test_nuts_finds_the_mode_that_matters_when_a_prior_conflicts(scale):
    # Between these two scales nearly all of the probability moves from σ near 36 to σ near 5.
    # It lies far above zero, where a half-Normal prior is a Normal one.
    ours, theirs = (
        bl.regress("weight ~ week", bl.load_pigs(), {"Intercept_centered": prior}, seed=1)
        for prior in (bl.normal(0, scale), bl.half_normal(scale))
    )
    assert (theirs.sampler, theirs.problems) == ("pymc", [])
    assert_agree(ours.draws("sigma"), theirs.draws("sigma"))


def test_pymc_on_request_matches_the_closed_form_on_nearly_collinear_columns():
    data = simulate_groups([40]).assign(x=lambda d: d["x"] + 2000)
    fit = bl.regress("y ~ x * z", data, sigma=1.5, sampler="pymc", seed=1)
    X = np.column_stack([data["x"], data["z"], data["x"] * data["z"]])
    X, names = X - X.mean(axis=0), ["x", "z", "x:z"]
    prior_precision = np.diag([1 / fit.prior(name).var() for name in names])
    covariance = np.linalg.inv(X.T @ X / 1.5**2 + prior_precision)
    means = covariance @ X.T @ data["y"].to_numpy() / 1.5**2
    assert (fit.sampler, fit.problems) == ("pymc", [])
    for name, mean, variance in zip(names, means, covariance.diagonal(), strict=True):
        assert_matches(fit.draws(name), exactly(stats.norm(mean, variance**0.5)), name)


def test_pymc_takes_over_from_a_poor_run_and_gives_the_same_posterior(monkeypatch):
    arguments = "y ~ x + z + (1 + x | g)", simulate_groups(SIZES), TYPED_SLOPES
    ours = bl.regress(*arguments, draws=4000, seed=1)
    monkeypatch.setattr(api, "HAND_OVER", 1.01)
    assert bl.regress(*arguments, sampler="numpy", seed=1).sampler == "numpy"
    theirs = bl.regress(*arguments, seed=1)
    assert (ours.sampler, theirs.sampler, theirs.problems) == ("numpy", "pymc", [])
    for name in ours.summary().index:
        assert_agree(ours.draws(name), theirs.draws(name), name)
    row = arguments[1].head(1)
    assert_agree(ours.predict_draws(row, kind="mean"), theirs.predict_draws(row, kind="mean"))
    assert az.summary(theirs.to_arviz()).shape[0] == 7
