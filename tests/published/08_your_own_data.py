"""The example's weak priors must give least squares, and UBC's results for the bikes."""

import numpy as np
import statsmodels.formula.api as smf
from reference import converged, exact, lecture_inputs, near
from scipy import stats
from statsmodels.tsa.stattools import acf

same = lecture_inputs(FORMULA="rides ~ temp_feel + weekend", FAMILY="normal")
converged(fit.to_arviz())

if same:
    exact([len(data), len(fit.observed)], "500 500")
    summary = fit.summary().loc[["Intercept", "temp_feel", "weekend"]]
    errors = np.array([351.790, 4.971, 123.644])
    near(summary["mean"], [-1873.751, 80.347, -707.621], 0.05 * errors)
    near(summary["sd"], errors, 0.04 * errors)
    near(fit.draws("sigma").mean(), 1242.26, 5)
    near(effects["mean"], [80.347, -707.621], 0.05 * errors[1:])
    weekend_day = fit.predict(pd.DataFrame({"temp_feel": [75], "weekend": [True]})).iloc[0]
    near(weekend_day[["mean", "2.5%", "97.5%"]], [3444.68, 994.407, 5894.953], [10, 60, 60])

    squares = smf.ols(FORMULA, data).fit()
    term, threshold = CLAIM.split(" > ")
    score = (squares.params[term] - float(threshold)) / squares.bse[term]
    near(test.posterior_prob, stats.t.cdf(score, squares.df_resid), 0.01)
    expected = squares.get_prediction(new).summary_frame()[["mean", "obs_ci_lower", "obs_ci_upper"]]
    near(predictions[["mean", "2.5%", "97.5%"]], expected.to_numpy(), [10, 60, 60])
    near(checks.loc["serial correlation", "data"], acf(squares.resid, nlags=1)[1], 0.01)
    assert "serial correlation, so these results should be read with caution" in report
