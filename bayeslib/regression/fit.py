"""The result of `regress`: its tables, draws and predictions."""

from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats

from ..arguments import count, tails
from ..tables import round_table
from .design import NewRows
from .export import to_datatree
from .model import CENTERED, Model, centering
from .predict import PRIOR, Predictor, describe
from .prior_checks import marginal_prior, prior_draws

if TYPE_CHECKING:
    import pymc as pm
    from xarray import DataTree


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """A fitted regression, as `regress` returns it. It prints as a short report.

    Attributes
    ----------
    sampler : str
        ``"numpy"`` or ``"pymc"``: the one that made the draws.
    chains : int
        The number of chains.

    Examples
    --------
    >>> import bayeslib as bl
    >>> fit = bl.regress("weight ~ week + (1 + week | id)", bl.load_pigs(), seed=1)
    >>> round(float(fit.draws("week").mean()), 1)
    6.2
    >>> fit.predict(pd.DataFrame({"week": [10]}), population=True)["mean"].round(-1).tolist()
    [80.0]
    """

    sampler: str
    chains: int
    _predictor: Predictor
    _diverging: np.ndarray | None = None

    @property
    def _model(self) -> Model:
        return self._predictor.model

    @cached_property
    def _named(self) -> dict[str, np.ndarray]:
        return self._model.reported(self._predictor.draws)

    @cached_property
    def _diagnostics(self) -> pd.DataFrame:
        values = np.reshape(list(self._named.values()), (len(self._named), self.chains, -1))
        # ArviZ takes draws that span less than 1e-15 for a constant, whatever their units.
        sds = values.std(axis=(1, 2), keepdims=True)
        values = values / np.where(sds > 0, sds, 1)
        columns = {
            "mcse": array_stats.mcse(values) * sds.ravel(),
            "ess_bulk": array_stats.ess(values),
            # ArviZ wants two chains. Given a single one twice, it compares the two halves.
            "r_hat": array_stats.rhat(values if self.chains > 1 else values.repeat(2, axis=1)),
        }
        return pd.DataFrame(columns, index=list(self._named))

    @property
    def problems(self) -> list[str]:
        """What is wrong with the sampling, if anything."""
        table, found = self._diagnostics, []
        checks = {
            "R-hat is above 1.01": table["r_hat"] <= 1.01,
            "The effective sample size is below 400": table["ess_bulk"] >= 400,
        }
        for problem, passed in checks.items():
            if not passed.all():
                found.append(f"{problem} for {', '.join(table.index[~passed])}: try more draws.")
        if self._diverging is not None and self._diverging.any():
            found.append("NUTS had divergences: try more informative priors or a simpler model.")
        return found

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        """Tabulate the population parameters, without rounding.

        The columns are the posterior mean and sd, the equal-tailed interval at `level`, the
        mean's Monte Carlo error, the bulk effective sample size and R-hat.
        """
        values = describe(np.array(list(self._named.values())), tails(level))
        return pd.concat([_table(values, level, list(self._named)), self._diagnostics], axis=1)

    def prior_summary(self) -> pd.DataFrame:
        """Tabulate every prior that was used, in the data's units, and where it came from."""
        model = self._model
        shown = {key: repr(prior) for key, prior in model.priors.items()}
        for key, prior in model.scale_priors.items():
            shown[key] += "" if prior.is_positive else ", above 0"
        return pd.DataFrame({"prior": shown, "source": model.sources}, index=list(shown))

    def draws(self, name: str) -> np.ndarray:
        """Return the posterior draws of a row of the summary, or of ``Intercept_centered``."""
        self._check_name(name)
        if name in self._named:
            return self._named[name].copy()
        return self._predictor.draws.beta @ centering(self._model.design)[0]

    def prior(self, name: str) -> Any:
        """Return a parameter's prior: a frozen SciPy distribution if there is one, else draws."""
        self._check_name(name)
        return marginal_prior(name, self._model, np.random.default_rng(self._seed(None)))

    def group_effects(self, level: float = 0.95) -> pd.DataFrame:
        """Tabulate each group's own intercept and slopes: the population's plus its deviation.

        The rows are indexed by group and term.
        """
        groups, bounds = self._model.design.groups, tails(level)
        if groups is None:
            raise ValueError("This model has no grouping term, such as (1 | id).")
        blocks = [describe(np.concatenate(own), bounds) for own in self._predictor.own_effects()]
        names = [groups.name, "term" if groups.name != "term" else "effect"]
        index = pd.MultiIndex.from_product([groups.labels, groups.names], names=names)
        return _table(np.vstack(blocks), level, index)

    def predict(
        self,
        new: pd.DataFrame,
        *,
        kind: str = "observation",
        population: bool = False,
        level: float = 0.95,
        seed: int | None = None,
    ) -> pd.DataFrame:
        """Summarise the posterior prediction for each row of `new`.

        Parameters
        ----------
        new
            The predictors. A known group gets its own effects, and any other label stands for
            a new group from the same population.
        kind
            ``"observation"`` for a new observation, or ``"mean"`` for its expected value.
        population
            Predict for the average group, whose deviations are zero. No group column is needed.
        level
            The probability of the equal-tailed interval.
        seed
            For the noise. By default it follows from the fit's seed.

        Returns
        -------
        pandas.DataFrame
            The mean, sd and interval, with the index of `new`.
        """
        bounds = tails(level)
        rows, noisy = self._rows(new, kind, population)
        values = self._predictor.summarise(rows, noisy, self._seed(seed), bounds)
        return _table(values, level, new.index)

    def predict_draws(
        self,
        new: pd.DataFrame,
        *,
        kind: str = "observation",
        population: bool = False,
        prior: bool = False,
        seed: int | None = None,
    ) -> np.ndarray:
        """Simulate the rows of `new` jointly, as an array of draws × rows.

        The options are those of `predict`. With ``prior=True`` the parameters come from their
        priors, and every group is a new one.
        """
        rows, noisy = self._rows(new, kind, population)
        predictor, seed = self._predictor, self._seed(seed)
        if prior:
            rng = np.random.default_rng([seed, PRIOR])
            draws = prior_draws(self._model, len(predictor.draws.sigma), rng)
            predictor = Predictor(self._model, draws, None, seed)
        return predictor.simulate(rows, noisy, seed)

    def to_arviz(
        self, predictive: bool = False, log_likelihood: bool = False, group_effects: bool = False
    ) -> "DataTree":
        """Return the fit as a DataTree, with the variables beta, sigma, sd and cor.

        Parameters
        ----------
        predictive
            Add replicates of the data, for predictive checks.
        log_likelihood
            Add each row's log likelihood, given its group's effects, for LOO.
        group_effects
            Add each group's own intercept and slopes, as ``group_effect``.
        """
        return to_datatree(
            self._predictor, self.chains, self._diverging, predictive, log_likelihood, group_effects
        )

    def to_pymc(self) -> "pm.Model":
        """Return the same model in PyMC, with the variable names of `to_arviz`."""
        from .pymc_model import written_out

        return written_out(self._model, self._predictor.draws)

    def __repr__(self) -> str:
        return "\n".join([*self._heading(), "", round_table(self.summary()).to_string()])

    def _repr_html_(self) -> str:
        lines = "<br>\n".join(escape(line) for line in self._heading())
        # The classes keep MathJax from reading a $ in a name as mathematics.
        table = round_table(self.summary()).to_html()
        return f'<div class="tex2jax_ignore mathjax_ignore">\n<p>{lines}</p>\n{table}\n</div>'

    def _heading(self) -> list[str]:
        design, known = self._model.design, self._model.sigma
        data = f"Data: {len(design.y)} rows"
        if design.groups:
            data += f" in {len(design.groups.labels)} groups ({design.groups.name})"
        if known is not None:
            data += f"; sigma is known to be {known:g}"
        sampler = {"numpy": "NumPy", "pymc": "PyMC (NUTS)"}[self.sampler]
        chains = f"{self.chains} chain{'s' * (self.chains > 1)}"
        length = len(self._predictor.draws.sigma) // self.chains
        return [
            f"Formula: {design.formula}",
            data,
            f"Sampler: {sampler}, {chains} of {length} draws",
            *(f"Problem: {problem}" for problem in self.problems),
        ]

    def _check_name(self, name: str) -> None:
        names = [*self._named, *[CENTERED] * self._model.design.has_intercept]
        if name not in names:
            raise ValueError(f"No parameter is named {name!r}. The names are {names}.")

    def _seed(self, seed: int | None) -> int:
        return self._predictor.seed + 1 if seed is None else count("seed", seed)

    def _rows(self, new: pd.DataFrame, kind: str, population: bool) -> tuple[NewRows, bool]:
        if kind not in ("observation", "mean"):
            raise ValueError(f"kind must be 'observation' or 'mean', not {kind!r}")
        return self._model.design.encode(new, with_groups=not population), kind == "observation"


def _table(values: np.ndarray, level: float, index: Any) -> pd.DataFrame:
    columns = ["mean", "sd", *(f"{100 * tail:.10g}%" for tail in tails(level))]
    return pd.DataFrame(values, index=index, columns=columns)
