"""The checks of the bikes model: its link to the lecture's posterior, and the count models."""

import numpy as np
import statsmodels.api as sm
from reference import converged, exact, near
from scipy import stats

exact([len(tests["in range"]), len(tests["hot"]), len(held_out), y[sandy].item()], "42 181 231 20")

# A Normal in place of the Gamma prior must leave the lecture's exact posterior as it was.
sds = np.array([2.700, 0.9525, 124.82, 40.59])
near(lecture.summary()["mean"], [7.393, 54.179, -795.36, 1278.13], 0.1 * sds)
near(lecture.summary()["sd"], sds, 0.1 * sds)
near(widened[10_000].draws("temp_feel").mean(), 80.347, 0.1 * 4.971)

for each in [*fits.values(), *widened.values(), celsius, refit, fuller, forecaster]:
    converged(each.to_arviz())
# Only means and sds of these are shown, and they need fewer draws than tail quantiles do.
converged(poisson, least_ess=1000)
converged(negbin, least_ess=1000)

# The priors are weak, so each count model must land on its maximum-likelihood fit.
with_constant = sm.add_constant(X)
for trace, peer in [(poisson, sm.Poisson), (negbin, sm.NegativeBinomial)]:
    best = peer(y, with_constant).fit(method="newton", disp=False)
    slopes = trace.posterior["beta"].mean(["chain", "draw"])
    near(slopes, best.params[X.columns].to_numpy(), 0.25 * best.bse[X.columns].to_numpy())

# The printed models hide some constants, so their densities are held to ones written with SciPy.
for model in (poisson_model, negbin_model):
    log_density = model.compile_fn(
        model.logp(jacobian=False), inputs=model.value_vars, mode="FAST_COMPILE"
    )
    for b0, size, shape in [(8.0, 0.1, 15.0), (6.5, -0.4, 2.0)]:
        b = size * np.linspace(-1, 2, X.shape[1])
        mean = np.exp(b0 + X.to_numpy() @ b)
        point = {"beta_0": b0, "beta": b}
        expected = stats.norm.logpdf(b0, 8, 1) + stats.norm.logpdf(b, 0, 1).sum()
        if model is poisson_model:
            expected += stats.poisson.logpmf(y, mean).sum()
        else:
            point["alpha_log__"] = np.log(shape)
            expected += stats.expon.logpdf(shape, scale=10)
            expected += stats.nbinom.logpmf(y, shape, shape / (shape + mean)).sum()
        near(log_density(point), expected, 1e-4)
