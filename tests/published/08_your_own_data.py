"""The example's weak priors must give UBC's least-squares results for the bikes."""

import numpy as np
from reference import converged, exact, near
from scipy import stats

exact([len(data), len(y)], "500 500")
converged(fit.to_arviz())

terms = ["Intercept", "temp_feel", "weekend"]
errors = np.array([351.790, 4.971, 123.644])
near(summary.loc[terms, "mean"], [-1873.751, 80.347, -707.621], 0.05 * errors)
near(summary.loc[terms, "sd"], errors, 0.04 * errors)
near(summary.loc["sigma", "mean"], 1242.26, 5)
near(share, stats.t.sf((75 - 80.347) / 4.971, df=497), 0.02)

weekend_day = predictions.loc["temp_feel = 75, weekend = True"]
near(weekend_day[["mean", "2.5%", "97.5%"]], [3444.68, 994.407, 5894.953], [10, 60, 60])
