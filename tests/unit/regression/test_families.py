"""Each family against SciPy, statsmodels and published fits, and on awkward data."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st
from regression_cases import FAMILIES, assert_agree, family_options, read_case, simulate_family
from scipy import special, stats

import bayeslib as bl
from bayeslib.regression.model import families

pytestmark = pytest.mark.filterwarnings("error")

WELLS, ROACHES, CBPP = bl.load_wells(), bl.load_roaches(), read_case("cbpp")
CATCH = "roaches ~ before + treatment + senior + offset(np.log(exposure))"
HERDS = {"family": "binomial", "trials": "size", "seed": 1}


def in_scipy(family, eta, a=1.0, b=1.0):
    """Return the distribution, its trials and its own parameters."""
    return {
        "normal": (stats.norm(eta, a), 1, {"sigma": a}),
        "student_t": (stats.t(b, eta, a), 1, {"sigma": a, "nu": b}),
        "bernoulli": (stats.bernoulli(special.expit(eta)), 1, {}),
        "binomial": (stats.binom(7, special.expit(eta)), 7, {}),
        "poisson": (stats.poisson(np.exp(eta)), 1, {}),
        "negative_binomial": (stats.nbinom(a, a / (a + np.exp(eta))), 1, {"alpha": a}),
    }[family]


def test_the_oracle_covers_every_family():
    assert list(families.FAMILIES) == FAMILIES


@given(st.sampled_from(FAMILIES), st.floats(-6, 6), st.floats(0.05, 500), st.floats(0.5, 500))
def test_a_record_agrees_with_scipy(name, eta, a, b):
    family, (law, trials, own) = families.FAMILIES[name], in_scipy(name, eta, a, b)
    y, etas = law.ppf([0.05, 0.5, 0.99]), np.full(3, eta)
    own = {key: np.full(3, value) for key, value in own.items()}
    expected = law.logpmf(y) if family.is_discrete else law.logpdf(y)
    assert family.log_density(y, etas, trials, **own) == pytest.approx(expected, abs=1e-8)
    up, down = (family.log_kernel(y, etas + step, trials, **own) for step in (1e-5, -1e-5))
    slope = family.slope_and_weight(y, etas, trials, **own)[0]
    assert slope == pytest.approx((up - down) / 2e-5, rel=1e-4, abs=1e-4)
    if name != "student_t":
        mean = family.mean(etas, trials)
        assert mean == pytest.approx(law.mean(), abs=1e-9)
        assert family.variance(mean, trials, **own) == pytest.approx(law.var())


def test_a_huge_alpha_gives_the_poisson():
    y, family = np.arange(50.0), families.FAMILIES["negative_binomial"]
    found = family.log_density(y, np.full(50, 3.0), 1, alpha=np.full(50, 1e18))
    assert found == pytest.approx(stats.poisson.logpmf(y, np.exp(3)))


@pytest.mark.parametrize("family", FAMILIES)
def test_all_that_a_fit_offers_works_in_every_family(family):
    data, groups = simulate_family(family, [6] * 12), " + (1 | g)" * (family != "student_t")
    priors = {"x": bl.normal(-3, 0.1)}
    with pytest.warns(UserWarning, match="'x' is in sharp conflict"):
        bl.regress(f"y ~ x{groups}", data, priors, **family_options(family), seed=1)
    fit = bl.regress(f"y ~ x + offset(z / 9){groups}", data, **family_options(family), seed=1)
    link = {"normal": "identity", "student_t": "identity", "poisson": "log"}.get(family, "log")
    assert f"Family: {family}, {link}" in repr(fit)
    assert set(fit.prior_summary().index[1:]) == set(fit.summary().index[1:])
    assert np.isfinite(fit.predict_draws(data, prior=True)).all()
    assert pickle.loads(pickle.dumps(fit)).predict(data).equals(fit.predict(data))

    tree = fit.to_arviz(predictive=True, log_likelihood=True, group_effects=True)
    first = tree.posterior.isel(group=0, effect=0, missing_dims="ignore").to_dataset()
    intercept = first["group_effect"].values.ravel() if groups else fit.draws("Intercept")
    eta = intercept + fit.draws("x") * data.loc[0, "x"] + data.loc[0, "z"] / 9
    law = in_scipy(family, eta, *(fit.draws(n) for n in ("sigma", "nu", "alpha") if n in first))[0]
    expected = getattr(law, "logpmf", law.logpdf if link == "identity" else None)
    assert tree.log_likelihood["y"].values[..., 0].ravel() == pytest.approx(
        expected(data.loc[0, "y"])
    )
    row, fresh = fit.predict(data.head(1)).iloc[0], law.rvs((25, 4000), random_state=1)
    for replicates in (fresh, tree.posterior_predictive["y"].values[..., 0]):
        found = [replicates.mean(), replicates.std()]
        assert found == pytest.approx(row[["mean", "sd"]].tolist(), abs=0.1 * row["sd"])
    room = 0.25 * row["sd"] + (link != "identity")
    assert np.quantile(fresh, [0.025, 0.975]) == pytest.approx(row.iloc[2:].tolist(), abs=room)
    pd.testing.assert_frame_equal(fit.predict(data[7:2:-1]), fit.predict(data)[7:2:-1])


@pytest.mark.parametrize(
    ("formula", "data", "options", "estimates", "errors"),
    [
        # R's glm, rstanarm, lme4 and lme4.
        (
            "switch ~ dist + arsenic",
            WELLS,
            {"family": "bernoulli"},
            [0.0027, -0.008966, 0.46077],
            [0.0794, 0.001044, 0.04139],
        ),
        (
            CATCH,
            ROACHES,
            {"family": "negative_binomial"},
            [2.84, 0.0132, -0.77, -0.33, 0.272],
            [0.23, 0.0024, 0.24, 0.26, 0.027],
        ),
        (
            "incidence ~ C(period) + (1 | herd)",
            CBPP,
            {"family": "binomial", "trials": "size"},
            [-1.399, -0.991, -1.128, -1.580, 0.648],
            [0.234, 0.307, 0.327, 0.428, 0.21],
        ),
        (
            "diameter ~ 1 + (1 | plate) + (1 | sample)",
            read_case("penicillin"),
            {},
            [22.972, 0.550, 0.847, 1.932],
            # lme4 gives its sds no errors: these are the posterior's own.
            [0.809, None, None, None],
        ),
    ],
    ids=["wells", "roaches", "cbpp", "penicillin"],
)
def test_published_fits_hold_within_half_an_error(formula, data, options, estimates, errors):
    table = bl.regress(formula, data, **options, draws=4000, seed=1).summary()
    errors = pd.Series(errors, table.index, float).fillna(table["sd"])
    assert np.all(abs(table["mean"] - estimates) < errors / 2)
    assert table["sd"].tolist() == pytest.approx(errors.tolist(), rel=0.25)


def test_poisson_roaches_are_those_of_statsmodels():
    formula, exposure = "roaches ~ before + treatment + senior", ROACHES["exposure"]
    glm = smf.glm(formula, ROACHES, family=sm.families.Poisson(), exposure=exposure).fit()
    fit = bl.regress(CATCH, ROACHES, family="poisson", seed=1)
    assert np.all(abs(fit.summary()["mean"] - glm.params) < 0.1 * glm.bse)
    assert fit.summary().loc["treatment", ["mean", "sd"]].tolist() == pytest.approx(
        [-0.5167, 0.0247], abs=0.002
    )
    once, twice = (fit.predict(ROACHES.assign(exposure=k), kind="mean")["mean"] for k in (1, 2))
    assert twice.tolist() == pytest.approx((2 * once).tolist())
    with pytest.raises(ValueError, match="'exposure'"):
        fit.predict(ROACHES.drop(columns="exposure"))


@pytest.mark.parametrize(
    ("formula", "data", "options", "choice"),
    [
        ("switch ~ dist", WELLS, {}, "bernoulli"),
        ("I(switch > 0) ~ dist", WELLS, {}, "bernoulli"),
        ("switch ~ dist", WELLS.replace({"switch": {0: "stay", 1: "go"}}), {}, "bernoulli"),
        ("roaches ~ before", ROACHES, {}, "negative_binomial"),
        ("incidence ~ 1", CBPP, {"trials": "size"}, "binomial"),
    ],
)
def test_no_family_is_guessed_for_a_response_that_is_not_normal(formula, data, options, choice):
    with pytest.raises(ValueError, match=f'(?s)family="{choice}".*family="normal"'):
        bl.regress(formula, data, **options)


def test_of_two_labels_the_later_counts_as_one_and_the_fit_says_so():
    labelled = WELLS.replace({"switch": {0: "stay", 1: "go"}})
    fit = bl.regress("switch ~ dist", labelled, family="bernoulli", seed=1)
    assert "'stay' counts as 1" in repr(fit)
    assert fit.observed.tolist() == (1 - WELLS["switch"]).tolist()


@pytest.mark.parametrize(
    ("family", "column", "value", "message"),
    [
        ("poisson", "y", -1, "'y' is -1 in row 3"),
        ("negative_binomial", "y", 2.5, r"'y' is 2\.5 in row 3"),
        ("bernoulli", "y", 2, "'y' is 2 in row 3"),
        ("binomial", "y", 8, "row's trials, but 'y' is 8 in row 3"),
        ("binomial", "n", 7.5, r"'n' is 7\.5 in row 3"),
        ("poisson", "t", 0, "row 3.*t = 0"),
    ],
)
def test_a_response_outside_the_family_is_named(family, column, value, message):
    data = simulate_family(family, [9]).assign(t=1).astype(float)
    data.loc[3, column], data.loc[0, "x"] = value, np.nan
    with pytest.warns(UserWarning, match="blank"), pytest.raises(ValueError, match=message):
        bl.regress("y ~ x + offset(np.log(t))", data, **family_options(family))


@pytest.mark.parametrize(
    ("options", "y", "message"),
    [
        ({"family": "poisson"}, 0, "'y' is 0 in every row"),
        ({"family": "bernoulli"}, 1, "'y' is 1 in every row"),
        ({"family": "binomial", "trials": "n"}, 7, "'y' is its trials in every row"),
        ({"family": "gamma"}, 1, "family must be one of 'normal'"),
        ({"family": "binomial"}, 1, 'trials="n"'),
        ({"family": "poisson", "trials": "n"}, 1, "trials= goes with"),
        ({"family": "poisson", "sigma": 1}, 1, "has no σ"),
    ],
)
def test_what_cannot_be_fitted_is_refused(options, y, message):
    with pytest.raises(ValueError, match=message):
        bl.regress("y ~ x", simulate_family("normal", [9]).assign(y=y), **options)


@pytest.mark.parametrize("family", FAMILIES[2:])
@pytest.mark.parametrize("groups", ["", " + (1 | h)"])
def test_a_category_with_no_events_is_named_as_the_priors_doing(family, groups):
    data = simulate_family(family, [30] * 3, sd=0).assign(h=np.arange(90) % 9)
    data.loc[data["g"] == 2, "y"] = 0
    with pytest.warns(UserWarning, match=r"prior decides the size of 'C\(g\)\[T.2\]':"):
        fit = bl.regress(f"y ~ x + C(g){groups}", data, **family_options(family), seed=1)
    assert -15 < fit.draws("C(g)[T.2]").mean() < -3


@given(st.integers(0, 2**32), st.integers(8, 300), st.booleans())
def test_separation_is_found_exactly_when_it_is_there(seed, rows, separated):
    x = np.sort(np.random.default_rng(seed).normal(2000, 1, rows))
    y = np.arange(rows) >= rows // 2
    y[[rows // 2 - 2, rows // 2 + 1]] ^= not separated
    design = bl.regression.design.build_design("y ~ x", pd.DataFrame({"x": x, "y": y}))
    model = bl.regression.model.build_model(design, {}, "bernoulli")
    assert ("x" in model.scales.separated) == separated


def test_rows_without_trials_add_nothing():
    padded = pd.concat([CBPP, CBPP.head(4).assign(incidence=0, size=0)])
    one, other = (bl.regress("incidence ~ period + (1 | herd)", d, **HERDS) for d in (CBPP, padded))
    for name in one.summary().index:
        assert_agree(one.draws(name), other.draws(name), name)
    assert other.predict(padded).tail(4).eq(0).all(axis=None)
    with pytest.raises(ValueError, match="'size' is -2"):
        other.predict(padded.assign(size=-2))


@pytest.mark.parametrize("family", ["poisson", "negative_binomial"])
def test_counts_of_a_billion_by_calendar_year_give_a_sound_fit(family):
    years = np.arange(1990, 2030)
    counts = np.random.default_rng(0).poisson(1e9 * np.exp((years - 2000) / 50))
    data = pd.DataFrame({"y": counts, "year": years})
    fit = bl.regress("y ~ year", data, family=family, seed=1)
    assert fit.sampler == "numpy"
    assert fit.draws("year").mean() == pytest.approx(0.02, abs=2e-6)
    assert (
        0.8 < fit.draws("year").std() * np.sqrt(counts.sum() * np.cov(years, aweights=counts)) < 2
    )


@pytest.mark.parametrize(
    ("simple", "wider"), [("poisson", "negative_binomial"), ("normal", "student_t")]
)
def test_a_wider_family_falls_back_on_the_simpler_one(simple, wider):
    data = simulate_family(simple, [400], sd=0)
    one, other = (
        bl.regress("y ~ x + z", data, family=f, seed=1).summary() for f in (simple, wider)
    )
    assert np.all(abs(one["mean"] - other["mean"])[["x", "z"]] < 0.3 * one["sd"][["x", "z"]])
    assert other["sd"][:3].tolist() == pytest.approx(one["sd"][:3].tolist(), rel=0.12)


def test_many_coefficients_stay_with_numpy():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(1500, 40))).add_prefix("x")
    data["y"] = rng.binomial(1, special.expit(data.sum(axis=1) / 6))
    fit = bl.regress("y ~ .", data, family="bernoulli", seed=1)
    glm = sm.Logit(data["y"], sm.add_constant(data.drop(columns="y"))).fit(disp=0)
    assert fit.sampler == "numpy"
    assert np.all(abs(fit.summary()["mean"].to_numpy() - glm.params) < 0.25 * glm.bse)
    assert fit.summary()["sd"].tolist() == pytest.approx(glm.bse.tolist(), rel=0.1)


def test_a_model_past_pymcs_limits_is_refused_before_any_sampling():
    data = simulate_family("poisson", [3] * 6000)
    with pytest.raises(ValueError, match="limit is 200,000 rows and 10,000 group effects"):
        bl.regress("y ~ x + (x | g)", data, family="poisson")
