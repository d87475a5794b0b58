"""ArviZ works on a fit, and the fit survives saving."""

import arviz as az
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats

import bayeslib as bl

PIGS = bl.load_pigs().query("id <= 10")


def tree_of(formula, data=PIGS):
    fit = bl.regress(formula, data, draws=500, seed=1)
    return fit.to_arviz(predictive=True, log_likelihood=True, group_effects=True)


@pytest.fixture(scope="module")
def tree():
    return tree_of("weight ~ week + (1 + week | id)")


def test_the_log_likelihood_and_replicates_follow_from_the_posterior(tree):
    own = tree.posterior["group_effect"].sel(group=PIGS["id"].to_numpy()).values
    mu = own[..., 0] + own[..., 1] * PIGS["week"].to_numpy()
    sigma = tree.posterior["sigma"].values[..., None]
    expected = stats.norm.logpdf(PIGS["weight"], mu, sigma)
    np.testing.assert_allclose(tree.log_likelihood["weight"], expected)
    noise = (tree.posterior_predictive["weight"].values - mu) / sigma
    assert (noise.mean(), noise.std()) == pytest.approx((0, 1), abs=0.01)
    assert tree.observed_data["weight"].values.tolist() == PIGS["weight"].tolist()


def test_extras_are_left_out_unless_asked_for():
    plain = bl.regress("weight ~ week + (1 | id)", PIGS, seed=1).to_arviz()
    assert set(plain.children) == {"posterior", "observed_data"}
    assert list(plain.posterior.data_vars) == ["beta", "sigma", "sd"]


@pytest.mark.filterwarnings("ignore:Estimated shape parameter")
def test_loo_and_compare_prefer_the_model_with_groups(tree):
    pooled = tree_of("weight ~ week")
    assert az.loo(pooled).p == pytest.approx(3, abs=1)
    assert az.compare({"pooled": pooled, "slopes": tree}).index.tolist() == ["slopes", "pooled"]


def test_trace_and_predictive_plots_draw(tree):
    plt.switch_backend("agg")
    trace = az.plot_trace(tree, var_names=["beta", "sigma", "sd", "cor"], backend="matplotlib")
    assert sum(len(axes.lines) for axes in trace.viz["figure"].item().axes) == 6 * 4
    check = az.plot_ppc_dist(tree, num_samples=5, backend="matplotlib")
    assert len(check.viz["figure"].item().axes[0].lines) == 5 + 1
    plt.close("all")


@pytest.mark.parametrize(
    ("response", "term", "group", "saved"),
    [
        ("weight", "week", "id", "weight"),
        ("kg/pig", "draw", "chain", "y"),
        ("draw", "days/7", "term", "y"),
        ("sigma", "chain", "pen/pig", "y"),
    ],
)
@pytest.mark.parametrize("label", [int, "pen/{}".format, lambda k: pd.Timestamp(2020, 1, k)])
def test_any_names_and_labels_survive_saving(response, term, group, saved, label, tmp_path):
    data = PIGS.assign(id=PIGS["id"].map(label)).set_axis([group, term, response], axis=1)
    tree = tree_of(f"`{response}` ~ `{term}` + (1 + `{term}` | `{group}`)", data)
    tree.to_netcdf(tmp_path / "fit.nc")
    with az.from_netcdf(tmp_path / "fit.nc") as loaded:
        xr.testing.assert_equal(loaded, tree)
        slope = loaded.posterior["beta"].sel(term=term).mean()
        assert float(slope) == pytest.approx(6, abs=0.5)
        assert list(loaded.observed_data.data_vars) == [saved]


@pytest.mark.filterwarnings("ignore:Estimated shape parameter")
@pytest.mark.parametrize(
    ("response", "elpd"),
    [
        ("rides", -4274),
        ("I(rides / 1000)", -4274),
        ("np.log(rides)", -4368),
        ("log10(rides)", -4368),
    ],
)
def test_loo_is_that_of_the_original_response(response, elpd):
    tree = tree_of(f"{response} ~ temp_feel + weekend", bl.load_bikes())
    assert az.loo(tree).elpd == pytest.approx(elpd, abs=4)
