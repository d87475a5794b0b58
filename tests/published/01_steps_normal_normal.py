"""Wrobel's steps example, with the sd of 500 that reproduces her results."""

from reference import exact

exact([*printed_counts, n, y_bar, s], "9732 9270 10446 10699 10 9999.2 446.6863")
exact(z_interval, "9722 10276")
exact(t_interval, "9680 10319")

exact([mu_n, tau_n], "7691.815 124.035")
exact(posteriors.loc["informative", ["mean", "sd"]], "7691.815 124.035")
exact(posteriors.loc["weak", ["mean", "sd"]], "9773.666 155.113")
exact(posteriors.loc["diffuse", ["mean", "sd"]], "9983.601 157.991")

exact([lower, upper], "9673.945 10293.256")
exact(prob_below, "0.5413359")
