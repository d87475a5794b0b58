"""The same regressions in PyMC, Bambi and rstanarm. Each returns its smallest bulk ESS."""

import logging
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import arviz as az
import numpy as np
import pandas as pd
import patsy
import pymc as pm

SAMPLING = {"chains": 4, "cores": 2, "random_seed": 1, "progressbar": False}
logging.getLogger("pymc").setLevel(logging.CRITICAL)


def smallest_ess(tree, names):
    return az.summary(tree, var_names=names, round_to="none")["ess_bulk"].min()


def pymc_intercepts(case, draws, centred=True):
    """Any family, on standardised columns, with any number of random intercepts."""
    data, pattern = case.data, r" \+ (?:\(1 \| (\w+)\)|offset\(np\.log\((\w+)\)\))"
    y, X = map(np.asarray, patsy.dmatrices(re.sub(pattern, "", case.formula), data))
    y, X, names = y.ravel(), X[:, 1:], ["middle"]
    middle, spread = (y.mean(), y.std()) if case.family in ("normal", "student_t") else (0, 1)
    with pm.Model():
        eta = level = pm.Normal("middle", middle, 2.5 * spread)
        if X.size:
            slopes = pm.Normal("slopes", 0, 2.5 * spread, shape=X.shape[1])
            eta, names = eta + (X - X.mean(axis=0)) / X.std(axis=0) @ slopes, [*names, "slopes"]
        for group, exposure in re.findall(pattern, case.formula):
            if exposure:
                eta += np.log(data[exposure].to_numpy())
                continue
            (codes, labels), sd = (
                pd.factorize(data[group]),
                pm.Exponential(f"sd_{group}", 1 / spread),
            )
            own = effect(group, level, sd, len(labels), centred)
            eta, level, names = eta + own[codes] - level, 0, [*names, f"sd_{group}"]
        names += add_response(case, eta, y, spread)
        tree = pm.sample(draws, tune=draws, nuts_sampler="pymc", **SAMPLING)
    return smallest_ess(tree, names)


def effect(name, mean, sd, count, centred):
    """Which form samples faster depends on the data."""
    if centred:
        return pm.Normal(name, mean, sd, shape=count)
    return mean + sd * pm.Normal(name, shape=count)


def add_response(case, eta, y, spread):
    """Add the response, and name the family's own parameters."""
    match case.family:
        case "normal":
            pm.Normal("y", eta, pm.Exponential("sigma", 1 / spread), observed=y)
            return ["sigma"]
        case "student_t":
            sigma = pm.Exponential("sigma", 1 / spread)
            pm.StudentT("y", pm.Gamma("nu", 2, 0.1), mu=eta, sigma=sigma, observed=y)
            return ["sigma", "nu"]
        case "negative_binomial":
            alpha = pm.InverseGamma("alpha", 0.4, 0.3)
            pm.NegativeBinomial("y", mu=pm.math.exp(eta), alpha=alpha, observed=y)
            return ["alpha"]
        case "poisson":
            pm.Poisson("y", pm.math.exp(eta), observed=y)
        case "bernoulli":
            pm.Bernoulli("y", logit_p=eta, observed=y)
        case "binomial":
            pm.Binomial("y", case.data[case.trials].to_numpy(), logit_p=eta, observed=y)
    return []


def pymc_lecture(case, draws):
    """The UBC lecture's model of the bikes."""
    y, X = case.data["rides"].to_numpy(float), case.data[["temp_feel", "weekend"]].to_numpy(float)
    with pm.Model():
        mu = pm.Gamma("intercept", 7.5, 1) + X @ pm.Normal("slopes", 0, 1000, shape=2)
        pm.Normal("y", mu, pm.InverseGamma("sigma", 0.001, 0.001, initval=y.std()), observed=y)
        tree = pm.sample(draws, tune=draws, nuts_sampler="pymc", **SAMPLING)
    return smallest_ess(tree, ["intercept", "slopes", "sigma"])


def pymc_slopes(case, draws, centred=True):
    """A Normal response with a correlated intercept and slope."""
    columns = re.fullmatch(r"(\w+) ~ (\w+) .*\| (\w+)\)", case.formula).groups()
    y, x, group = (case.data[name] for name in columns)
    y, x = y.to_numpy(float), (x - x.mean()).to_numpy(float)
    codes, labels = pd.factorize(group)
    scales = [y.std(), y.std() / x.std()]
    with pm.Model():
        beta = pm.Normal("beta", [y.mean(), 0], [2.5 * scale for scale in scales])
        sd = pm.Exponential("sd", [1 / scale for scale in scales])
        rho, sigma = pm.Uniform("rho", -1, 1), pm.Exponential("sigma", 1 / y.std())
        a = effect("a", beta[0], sd[0], len(labels), centred)
        expected = beta[1] + rho * sd[1] / sd[0] * (a - beta[0])
        b = effect("b", expected, sd[1] * pm.math.sqrt(1 - rho**2), len(labels), centred)
        pm.Normal("y", a[codes] + b[codes] * x, sigma, observed=y)
        tree = pm.sample(draws, tune=draws, nuts_sampler="pymc", **SAMPLING)
    return smallest_ess(tree, ["beta", "sd", "rho", "sigma"])


def bambi(case, draws):
    import bambi

    logging.getLogger("bambi").setLevel(logging.CRITICAL)
    names = {"normal": "gaussian", "student_t": "t", "negative_binomial": "negativebinomial"}
    formula = case.formula
    if case.trials:
        formula = re.sub(r"^(\w+)", rf"p(\1, {case.trials})", formula)
    model = bambi.Model(formula, case.data, family=names.get(case.family, case.family))
    tree = model.fit(draws, tune=draws, inference_method="pymc", **SAMPLING)
    return smallest_ess(tree, [n for n in tree.posterior if "|" not in n or n.endswith("_sigma")])


def has_rstanarm():
    if not shutil.which("Rscript"):
        return False
    return not subprocess.run(
        ["Rscript", "-e", "library(rstanarm)"], capture_output=True
    ).returncode


def rstanarm(case, cores):
    """Return the wall time and the CPU time, as R measures them, and the ESS."""
    formula = case.formula.replace("np.log", "log").replace("C(", "factor(")
    if case.trials:
        formula = re.sub(r"^(\w+)", rf"cbind(\1, {case.trials} - \1)", formula)
    names = {"normal": "gaussian", "bernoulli": "binomial", "negative_binomial": "neg_binomial_2"}
    arguments = [formula, names.get(case.family, case.family), str(cores)]
    with tempfile.TemporaryDirectory() as folder:
        case.data.to_csv(path := Path(folder, "data.csv"), index=False)
        command = ["Rscript", Path(__file__).with_name("rstanarm.R"), path, *arguments]
        run = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True)
    return tuple(map(float, run.stdout.splitlines()[-1].split()))
