"""The NumPy engines against NUTS, which shares no arithmetic with them.

Each model costs a compilation, so each covers several kinds of prior at once.
"""

import logging

import numpy as np
import pymc as pm
import pytest
from regression_cases import assert_agree, read_case, simulate_family, simulate_groups

import bayeslib as bl
from bayeslib.regression.engines import nuts, quadrature, target

pytestmark = pytest.mark.filterwarnings("ignore:The prior", "ignore:NUTS had divergences")

SIZES = [1, 2, 3, 5, 6, 8, 8, 12, 15, 20]
CROSSED = simulate_groups(SIZES, sds=(1, 0.5, 0)).assign(h=lambda d: d.index % 6)
CROSSED["y"] += CROSSED["h"] / 2
SEPARATED = simulate_family("bernoulli", [30]).assign(y=lambda d: d["x"] > 1)
NO_EVENTS = simulate_family("poisson", [12] * 3, sd=0).assign(y=lambda d: d["y"] * (d["g"] != 1))


def case(formula, data, priors=None, **options):
    return formula, data, priors or {}, options


CASES = {
    "normal, other priors on coefficients": case(
        "y ~ x * z + offset(z)",
        simulate_groups([15]),
        {"x": bl.half_normal(0.5), "x:z": bl.student_t(3, 0, 0.1), "Intercept": bl.gamma(4, 2)},
    ),
    "normal, uncorrelated effects, known sigma": case(
        "y ~ 0 + x + z + (1 + x || g)",
        simulate_groups(SIZES),
        {"sd(x|g)": bl.normal(0.5, 1), "x": bl.exponential(1)},
        sigma=2.0,
    ),
    "normal, slopes and a crossed intercept": case("y ~ x + z + (1 + x | g) + (1 | h)", CROSSED),
    "normal, three effects, typed priors": case(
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
    ),
    "student_t": case("y ~ x + z", simulate_family("student_t", [30]), family="student_t"),
    "bernoulli, separated": case("y ~ x + z", SEPARATED, family="bernoulli"),
    "bernoulli, a large sd and groups of one row": case(
        "y ~ x + (1 | g)", simulate_family("bernoulli", [1, 1, 4, 6] * 8, sd=5), family="bernoulli"
    ),
    "binomial, groups": case(
        "incidence ~ C(period) + (1 | herd)", read_case("cbpp"), family="binomial", trials="size"
    ),
    "poisson, a category with no events": case(
        "y ~ x + C(g)", NO_EVENTS, {"x": bl.half_normal(1)}, family="poisson"
    ),
    "poisson, one row in every group": case(
        "y ~ x + (1 | g)", simulate_family("poisson", [1] * 30, sd=1.5), family="poisson"
    ),
    "negative_binomial": case(
        "roaches ~ before + treatment + offset(np.log(exposure))",
        bl.load_roaches().iloc[::3],
        family="negative_binomial",
    ),
    "negative_binomial, groups": case(
        "y ~ x + (1 | g)",
        simulate_family("negative_binomial", SIZES),
        {"alpha": bl.gamma(2, 0.5)},
        family="negative_binomial",
    ),
}


def assert_same_posterior(ours, theirs, rows, is_rate):
    for name in ours.summary().index:
        assert_agree(ours.draws(name), theirs.draws(name), name)
    means = (fit.predict_draws(rows, kind="mean").T for fit in (ours, theirs))
    for pair in zip(*means, strict=True):
        # On the log scale, a mean that is nearly zero still has steady estimates.
        assert_agree(*map(np.log if is_rate else np.asarray, pair), "a row's mean")


@pytest.mark.parametrize("name", CASES)
def test_numpy_and_pymc_give_the_same_posterior(name):
    formula, data, priors, options = CASES[name]
    ours = bl.regress(formula, data, priors, **options, draws=4000, seed=1)
    theirs = bl.regress(formula, data, priors, **options, draws=1000, seed=1, sampler="pymc")
    assert (ours.sampler, ours.problems, theirs.sampler) == ("numpy", [], "pymc")
    assert_same_posterior(ours, theirs, data.iloc[[0, 1, -1]], "identity" not in repr(ours))


def test_the_model_that_a_reader_gets_has_the_variables_of_the_fit():
    fit = bl.regress(*CASES["normal, slopes and a crossed intercept"][:2], seed=1)
    ours, model = fit.to_arviz(group_effects=True).posterior, fit.to_pymc()
    assert set(ours) == {"beta", "sigma", "sd", "cor", "group_effect_1", "group_effect_2"}
    names = ["sd", "cor", "root_1", "beta", "deviation_2", "group_effect_2"]
    drawn = pm.draw([model[name] for name in names], random_seed=1, mode="FAST_COMPILE")
    sd, cor, root, beta, deviation, own = drawn
    assert root @ root.T == pytest.approx(
        np.outer(sd[:2], sd[:2]) * (np.eye(2) + cor * np.eye(2)[::-1])
    )
    assert own == pytest.approx(deviation + beta[0])
    for name in ours:
        assert ours[name].dims[2:] == model.named_vars_to_dims.get(name, ())


def test_pymc_serves_what_numpy_does_not_and_is_silent(capfd, caplog):
    data = simulate_family("student_t", [10] * 12, sd=2)
    caplog.set_level(logging.INFO)
    fit = bl.regress("y ~ x + (1 | g)", data, family="student_t", seed=1)
    assert not [record for record in caplog.records if record.name.startswith("pymc")]
    assert capfd.readouterr().out == ""
    assert "Sampler: PyMC (NUTS), 4 chains of 1000 draws" in repr(fit)
    assert fit.problems == []
    means = (data["y"] - fit.draws("x").mean() * data["x"]).groupby(data["g"]).median()
    table = fit.group_effects()
    assert np.all(abs(table["mean"].to_numpy() - means) < 2 * table["sd"].to_numpy())
    far = fit.test("x > -3")
    assert (far.bound, np.isfinite(far.log_bayes_factor)) == ("at least", True)
    with pytest.raises(ValueError, match="does not serve this model"):
        bl.regress("y ~ x + (1 | g)", data, family="student_t", sampler="numpy")


@pytest.mark.parametrize(
    ("module", "setting", "value", "doubt"),
    [(target, "POOR_RUN", 1.01, "draws are poor"), (quadrature, "RULES", [(1, 0)], "quadrature")],
)
def test_pymc_takes_over_from_doubtful_draws(module, setting, value, doubt, monkeypatch):
    formula, data, _, options = CASES["bernoulli, a large sd and groups of one row"]
    sound = bl.regress(formula, data, **options, seed=1)
    monkeypatch.setattr(nuts, "sample", lambda model, request: sound._draws)
    monkeypatch.setattr(module, setting, value)
    with pytest.warns(UserWarning, match=doubt):
        assert bl.regress(formula, data, **options, sampler="numpy", seed=1).sampler == "numpy"
    assert bl.regress(formula, data, **options, seed=1).sampler == "pymc"
