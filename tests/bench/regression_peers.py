"""The same regressions in PyMC, Bambi and rstanarm. Each returns its smallest bulk ESS."""

import logging
import shutil
import subprocess
import tempfile
from pathlib import Path

import arviz as az
import pandas as pd
import pymc as pm

SAMPLING = {"chains": 4, "cores": 2, "random_seed": 1, "progressbar": False}
logging.getLogger("pymc").setLevel(logging.CRITICAL)


def smallest_ess(tree, names):
    return az.summary(tree, var_names=names, round_to="none")["ess_bulk"].min()


def pymc_plain(data, draws):
    y, X = data["rides"].to_numpy(float), data[["temp_feel", "weekend"]].to_numpy(float)
    with pm.Model():
        middle = pm.Normal("middle", y.mean(), 2.5 * y.std())
        beta = pm.Normal("beta", 0, 2.5 * y.std() / X.std(axis=0))
        sigma = pm.Exponential("sigma", 1 / y.std())
        pm.Normal("y", middle + (X - X.mean(axis=0)) @ beta, sigma, observed=y)
        tree = pm.sample(draws, tune=draws, nuts_sampler="pymc", **SAMPLING)
    return smallest_ess(tree, ["middle", "beta", "sigma"])


def pymc_slopes(y, x, group, draws, centred=True):
    """The slope is conditional on the intercept. Which form samples faster depends on the data."""
    y, x = y.to_numpy(float), (x - x.mean()).to_numpy(float)
    codes, labels = pd.factorize(group)
    scales = [y.std(), y.std() / x.std()]
    with pm.Model():
        beta = pm.Normal("beta", [y.mean(), 0], [2.5 * scale for scale in scales])
        sd = pm.Exponential("sd", [1 / scale for scale in scales])
        rho, sigma = pm.Uniform("rho", -1, 1), pm.Exponential("sigma", 1 / y.std())

        def effect(name, mean, spread):
            if centred:
                return pm.Normal(name, mean, spread, shape=len(labels))
            return mean + spread * pm.Normal(name, shape=len(labels))

        a = effect("a", beta[0], sd[0])
        expected = beta[1] + rho * sd[1] / sd[0] * (a - beta[0])
        b = effect("b", expected, sd[1] * pm.math.sqrt(1 - rho**2))
        pm.Normal("y", a[codes] + b[codes] * x, sigma, observed=y)
        tree = pm.sample(draws, tune=draws, nuts_sampler="pymc", **SAMPLING)
    return smallest_ess(tree, ["beta", "sd", "rho", "sigma"])


def bambi(formula, data, draws):
    import bambi

    logging.getLogger("bambi").setLevel(logging.CRITICAL)
    tree = bambi.Model(formula, data).fit(draws, tune=draws, inference_method="pymc", **SAMPLING)
    return smallest_ess(tree, [n for n in tree.posterior if "|" not in n or n.endswith("_sigma")])


def has_rstanarm():
    if not shutil.which("Rscript"):
        return False
    return not subprocess.run(
        ["Rscript", "-e", "library(rstanarm)"], capture_output=True
    ).returncode


def rstanarm(formula, data):
    """Return the wall time and the CPU time, as R measures them, and the ESS."""
    with tempfile.TemporaryDirectory() as folder:
        data.to_csv(path := Path(folder, "data.csv"), index=False)
        command = ["Rscript", Path(__file__).with_name("rstanarm.R"), formula, path]
        run = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True)
    return tuple(map(float, run.stdout.splitlines()[-1].split()))
