"""Efron and Morris's batters, with both hierarchical models done again by Gaussian quadrature."""

import numpy as np
from reference import converged, exact, lecture_inputs, near
from scipy import special, stats

if lecture_inputs(n=45, y=[18, 17, 16, 15, 14, 14, 13, 12, 11, 11, 10, 10, 10, 10, 10, 9, 8, 7]):
    exact(rmse, "0.0690 0.0397 0.0384")
    exact(forecasts.loc["Clemente", "partial pooling"], "0.294")


def nodes(low, high, count):
    places, weights = special.roots_legendre(count)
    return low + (high - low) * (places + 1) / 2, weights * (high - low) / 2


# The Beta-Binomial model, from Beta functions.
(means, mean_weights), (spreads, spread_weights) = nodes(0, 1, 160), nodes(0, 1, 80)
alphas, betas = (np.outer(each, spreads**-2.0).ravel() for each in (means, 1 - means))
alphas_after, betas_after = alphas + y[:, None], betas + n - y[:, None]
log_mass = (special.betaln(alphas_after, betas_after) - special.betaln(alphas, betas)).sum(axis=0)
mass = np.exp(log_mass - log_mass.max()) * np.outer(mean_weights, spread_weights).ravel()
mass /= mass.sum()

near(forecasts["partial pooling"], stats.beta.mean(alphas_after, betas_after) @ mass, 1e-5)
near(posterior @ ability_sd, stats.beta.std(alphas, betas) @ mass, 5e-5)
extended = special.betaln(
    alphas_after + later_y[:, None], betas_after + (later_n - later_y)[:, None]
)
ways = special.comb(later_n, later_y)
chances = ways * (np.exp(extended - special.betaln(alphas_after, betas_after)) @ mass)
near(scores["partial pooling"], np.log(chances), 1e-3)

# A further player's estimate is what he would get as one more row of the table.
near(with_record(y[best], n), partially_pooled(np.r_[y, y[best]])[-1], 1e-9)

# The new player.
for share, column in [(0.025, "2.5%"), (0.975, "97.5%")]:
    near(stats.beta.cdf(described.loc["his ability", column], alphas, betas) @ mass, share, 0.003)
counts = np.arange(n + 1)[:, None]
log_ratios = special.betaln(alphas + counts, betas + n - counts) - special.betaln(alphas, betas)
near(first_hits, special.comb(n, counts[:, 0]) * (np.exp(log_ratios) @ mass), 1e-5)

# Clemente against Alvis: his tail area, averaged over evenly spaced quantiles of Alvis's ability.
likely = mass > 1e-7
levels = stats.beta.ppf(
    np.arange(0.005, 1, 0.01)[:, None],
    *[each[worst, likely] for each in (alphas_after, betas_after)],
)
above = stats.beta.sf(levels, alphas_after[best, likely], betas_after[best, likely])
near(np.mean(clemente > alvis), above.mean(axis=0) @ mass[likely], 0.003)

# In the simulated leagues, the errors of the two simple methods have formulas.
variances = np.square(sds)
noise = (overall * (1 - overall) - variances) / n
near(simulated["no pooling"] / np.sqrt(noise), 1, 0.07)
near(simulated["complete pooling"] / np.sqrt(variances + (noise - variances) / len(y)), 1, 0.2)


def logit_model(fitted, table):
    """The posterior means of the intercept, the players' sd, and each ability."""
    (centres, centre_weights), (taus, tau_weights) = nodes(-1.7, -0.4, 60), nodes(0, 1, 50)
    z, z_weights = special.roots_hermitenorm(80)
    ability = special.expit(centres[:, None, None] + taus[:, None] * z)
    records = (table[name].to_numpy()[:, None, None, None] for name in ("hits", "at_bats"))
    terms = stats.binom.pmf(*records, ability) * z_weights
    joint = terms.sum(axis=-1).prod(axis=0) * np.outer(
        centre_weights * fitted.prior("Intercept_centered").pdf(centres),
        tau_weights * fitted.prior("sd(Intercept|player)").pdf(taus),
    )
    joint /= joint.sum()
    given_both = (terms * ability).sum(axis=-1) / terms.sum(axis=-1)
    parameters = [joint.sum(axis=1) @ centres, joint.sum(axis=0) @ taus]
    return parameters, (given_both * joint).sum(axis=(1, 2))


for fitted, table, estimated in [(fit, batting, abilities["mean"]), (whole, season, at_the_end)]:
    parameters, true_abilities = logit_model(fitted, table)
    near(fitted.summary()["mean"], parameters, 0.06 * fitted.summary()["sd"].to_numpy())
    near(estimated, true_abilities, 0.002)
    converged(fitted.to_arviz())
