"""The result of `regress`: its tables, draws and predictions."""

from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ...arguments import count, tails
from ...hypotheses import HypothesisTest
from ...tables import printable, round_table
from ..design import Rows, listing
from ..engines import Draws
from ..model import Model
from ..model.response import check_trials
from .checks import Replicates, replicate, run_checks
from .claims import parse_claim
from .diagnostics import diagnose, sampling_problems
from .effects import average_effects
from .evidence import weigh
from .export import to_datatree
from .predict import PRIOR, Predictor, describe, table
from .priors import marginal_prior, prior_draws
from .report import write_report

if TYPE_CHECKING:
    import pymc as pm
    from matplotlib.axes import Axes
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
    prior_problems : list of str
        Each typed prior that is in conflict with the data, and any coefficient that only its
        prior holds in.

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
    prior_problems: list[str]
    _model: Model
    _draws: Draws
    _default_seed: int  # of everything that is drawn later

    @cached_property
    def _predictor(self) -> Predictor:
        return Predictor(self._model, self._draws)

    @cached_property
    def _named(self) -> dict[str, np.ndarray]:
        return self._draws.reported(self._model)

    @cached_property
    def _diagnostics(self) -> pd.DataFrame:
        return diagnose(self._named, self.chains)

    @cached_property
    def _replicates(self) -> Replicates:
        return replicate(self._predictor, self._default_seed)

    @cached_property
    def _checks(self) -> pd.DataFrame:
        return run_checks(self._replicates)

    @property
    def problems(self) -> list[str]:
        """What is wrong with the sampling, if anything."""
        return sampling_problems(self._diagnostics, self._draws)

    @property
    def observed(self) -> pd.Series:
        """The response as it was fitted, with the index of the rows that were used."""
        design = self._model.design
        return pd.Series(design.y, index=design.index, name=design.response, copy=True)

    @property
    def predictors(self) -> list[str]:
        """The columns that `effects` and `plot_effect` can be asked about."""
        return list(self._model.design.predictors)

    @property
    def transform(self) -> str | None:
        """The function of the response that ``original=True`` undoes, such as ``"log"``, if any."""
        transform = self._model.design.transform
        return transform.name if transform else None

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        """Tabulate the population parameters, without rounding.

        The columns are the posterior mean and sd, the equal-tailed interval at `level`, the
        mean's Monte Carlo error, the bulk effective sample size and R-hat.
        """
        bounds = tails(level)
        values = describe(np.array(list(self._named.values())), bounds)
        return pd.concat([table(values, bounds, list(self._named)), self._diagnostics], axis=1)

    def prior_summary(self) -> pd.DataFrame:
        """Tabulate every prior that was used, in the data's units, and where it came from."""
        model = self._model
        shown = {key: repr(prior) for key, prior in model.priors.items()}
        for key, prior in model.scale_priors.items():
            shown[key] += "" if prior.is_positive else ", above 0"
        return pd.DataFrame({"prior": shown, "source": model.sources}, index=list(shown))

    def draws(self, name: str) -> np.ndarray:
        """Return the posterior draws of a row of the summary, or of ``Intercept_centered``."""
        named = self._draws.by_name(self._model)
        if name not in named:
            raise ValueError(f"No parameter is named {name!r}. The names are {list(named)}.")
        return named[name].copy()

    def prior(self, name: str) -> Any:
        """Return a parameter's prior: a frozen SciPy distribution if there is one, else draws."""
        self.draws(name)  # Refuses an unknown name.
        return marginal_prior(name, self._model, np.random.default_rng(self._default_seed))

    def group_effects(
        self, level: float = 0.95, *, group: str | None = None, deviations: bool = False
    ) -> pd.DataFrame:
        """Tabulate each group's own intercept and slopes, indexed by group and term.

        Parameters
        ----------
        level
            The probability of the equal-tailed interval.
        group
            Which grouping term, if there are several.
        deviations
            Give each group's difference from the population, in place of their sum.
        """
        groupings, bounds = self._model.design.groupings, tails(level)
        names = [grouping.name for grouping in groupings]
        if not names:
            raise ValueError("This model has no grouping term, such as (1 | id).")
        if group not in names and (group is not None or len(names) > 1):
            raise ValueError(f"Name the grouping term with group=, as one of {listing(names)}.")
        k = 0 if group is None else names.index(group)
        blocks = self._predictor.group_effects(k, deviations)
        values = np.vstack([describe(np.concatenate(block), bounds) for block in blocks])
        levels = [names[k], "term" if names[k] != "term" else "effect"]
        index = pd.MultiIndex.from_product([groupings[k].labels, groupings[k].names], names=levels)
        return table(values, bounds, index)

    def predict(
        self,
        new: pd.DataFrame,
        *,
        kind: str = "observation",
        population: bool = False,
        original: bool = False,
        level: float = 0.95,
        seed: int | None = None,
    ) -> pd.DataFrame:
        """Summarise the posterior prediction for each row of `new`.

        Parameters
        ----------
        new
            The predictors, with any offset and trials. A known group gets its own effects, and
            any other label stands for a new group from the same population.
        kind
            ``"observation"`` for a new observation, or ``"mean"`` for its expected value: a
            probability, an expected count, or the like.
        population
            Predict for the average group, whose deviations are zero. No group column is needed.
        original
            Undo a log or a square root of the response, draw by draw. The ``"mean"`` is then
            that of the original response, which is above the transformed mean undone.
        level
            The probability of the equal-tailed interval.
        seed
            For the noise. By default it follows from the fit's seed.

        Returns
        -------
        pandas.DataFrame
            The mean, sd and interval, with the index of `new`.
        """
        bounds, (rows, noisy, undo) = tails(level), self._encoded(new, kind, population, original)
        values = self._predictor.summarise(rows, noisy, self._seed(seed), bounds, undo)
        return table(values, bounds, getattr(new, "index", None))

    def predict_draws(
        self,
        new: pd.DataFrame,
        *,
        kind: str = "observation",
        population: bool = False,
        original: bool = False,
        prior: bool = False,
        seed: int | None = None,
    ) -> np.ndarray:
        """Simulate the rows of `new` jointly, as an array of draws × rows.

        The options are those of `predict`. With ``prior=True`` the parameters come from their
        priors, and every group is a new one.
        """
        predictor, seed = self._predictor, self._seed(seed)
        way_round = "fit.predict() summarises any number of rows; or pass fewer at a time."
        predictor.require_room(len(new) if hasattr(new, "columns") else 0, "rows", way_round)
        rows, noisy, undo = self._encoded(new, kind, population, original)
        if prior:
            rng = np.random.default_rng([seed, PRIOR])
            predictor = Predictor(self._model, prior_draws(self._model, len(predictor.beta), rng))
        return predictor.simulate(rows, noisy, seed, undo)

    def test(self, claim: str, *, prior_null: float = 0.5) -> HypothesisTest:
        """Test a claim against its opposite, by posterior probability and by Bayes factor.

        Parameters
        ----------
        claim
            About one row of the summary, or a linear combination of coefficients: ``"a > 0"``,
            ``"a - b > 2"``, ``"-1 < a < 1"``, ``"a != 0"``, ``"a = b"``, or ``"g != 0"`` for all
            of a term's coefficients. An equality needs typed priors on what it names.
        prior_null
            For ``=`` and ``!=``, the probability of the equality before the data.

        Examples
        --------
        >>> import bayeslib as bl
        >>> priors = {"weekend": bl.normal(0, 1000)}
        >>> fit = bl.regress("rides ~ temp_feel + weekend", bl.load_bikes(), priors, seed=1)
        >>> round(fit.test("weekend != 0").log_bayes_factor)
        14
        """
        rng = np.random.default_rng(self._default_seed)
        return weigh(parse_claim(claim, self._model), self._model, self._draws, prior_null, rng)

    def effects(
        self, predictor: str | None = None, by: str | None = None, *, level: float = 0.95
    ) -> pd.DataFrame:
        """Tabulate what each predictor does to the mean response, averaged over the fitted rows.

        That is a number's slope, or the difference from a category's first level. It is a change
        in probability for a yes or a no and for successes in trials, and is in the column's own
        units for a logged response. The columns are those of `summary`.

        Parameters
        ----------
        predictor
            One column, in place of all.
        by
            Average within each level of this column of the model, or each third of a number.
        level
            The probability of the equal-tailed interval.

        Examples
        --------
        >>> import bayeslib as bl
        >>> fit = bl.regress("switch ~ dist + arsenic", bl.load_wells(), family="bernoulli", seed=1)
        >>> fit.effects("arsenic")["mean"].round(1).to_dict()
        {'arsenic': 0.1}
        """
        return average_effects(self._predictor, self.chains, predictor, by, tails(level))

    def check(self) -> pd.DataFrame:
        """Look for faults, by comparing the data with replicates that the fitted model makes.

        Returns
        -------
        pandas.DataFrame
            A row for each fault that suits the family: its measure in the ``data``, the mean and
            ``sd`` of that in the ``replicates``, whether it is ``flagged``, and if so ``advice``.

        Examples
        --------
        >>> import bayeslib as bl
        >>> checks = bl.regress("rides ~ temp_feel", bl.load_bikes(), seed=1).check()
        >>> bool(checks.loc["serial correlation", "flagged"])
        True
        """
        return self._checks.copy()

    def plot_effect(
        self,
        predictor: str,
        by: str | None = None,
        *,
        level: float = 0.95,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """Draw the mean response against one predictor, with its interval, over the data.

        The other predictors are averaged over, and `by` splits the rows, both as in `effects`.
        """
        from .effect_plot import draw_effect

        return draw_effect(self._predictor, predictor, by, tails(level), ax)

    def plot_check(self) -> list["Axes"]:
        """Draw the response and the residuals against the model's replicates, in a new figure."""
        from .check_plot import draw_checks

        return draw_checks(self._replicates, self._checks)

    def report(self, level: float = 0.95) -> str:
        """Write a paragraph for a paper: the model, rows, priors, sampling, effects and checks."""
        return write_report(self, self._model, level)

    def to_arviz(
        self, predictive: bool = False, log_likelihood: bool = False, group_effects: bool = False
    ) -> "DataTree":
        """Return the fit as a DataTree, with beta, the family's own parameters, sd and cor.

        Parameters
        ----------
        predictive
            Add replicates of the data, for predictive checks.
        log_likelihood
            Add each row's log likelihood, given its group's effects, for LOO. That of a
            transformed response includes the Jacobian.
        group_effects
            Add each group's own intercept and slopes, as ``group_effect``.
        """
        wanted = predictive, log_likelihood, group_effects
        return to_datatree(self._predictor, self.chains, self._default_seed, *wanted)

    def to_pymc(self) -> "pm.Model":
        """Return the same model in PyMC, with the variable names of `to_arviz`."""
        from ..engines.pymc_model import written_out

        return written_out(self._model)

    def __repr__(self) -> str:
        return printable("\n".join([*self._heading(), "", round_table(self.summary()).to_string()]))

    def _repr_html_(self) -> str:
        lines = "<br>\n".join(escape(line) for line in self._heading())
        # The classes keep MathJax from reading a $ in a name as mathematics.
        shown = round_table(self.summary()).to_html()
        return f'<div class="tex2jax_ignore mathjax_ignore">\n<p>{lines}</p>\n{shown}\n</div>'

    def _heading(self) -> list[str]:
        design, family = self._model.design, self._model.family
        response = f"{family.name}, {family.link.name} link; coefficients are {family.link.scale}"
        if design.response_labels and not isinstance(design.response_labels[1], bool | np.bool_):
            response += f"; {listing(design.response_labels[1:])} counts as 1"
        data = f"{len(design.y)} rows"
        if groups := [f"{len(each.labels)} groups ({each.name})" for each in design.groupings]:
            data += f" in {' and '.join(groups)}"
        for name, value in self._model.known.items():
            data += f"; {name} is known to be {value:g}"
        sampler = {"numpy": "NumPy", "pymc": "PyMC (NUTS)"}[self.sampler]
        chains = f"{self.chains} chain{'s' * (self.chains > 1)}"
        return [
            f"Formula: {design.formula}",
            f"Family: {response}",
            f"Data: {data}",
            f"Sampler: {sampler}, {chains} of {len(self._draws.beta) // self.chains} draws",
            *(f"Problem: {problem}" for problem in self.problems),
        ]

    def _seed(self, seed: int | None) -> int:
        return self._default_seed if seed is None else count("seed", seed)

    def _encoded(
        self, new: pd.DataFrame, kind: str, population: bool, original: bool
    ) -> tuple[Rows, bool, bool]:
        """Return the rows, whether to add noise, and whether there is a transform to undo."""
        design = self._model.design
        if kind not in ("observation", "mean"):
            raise ValueError(f"kind must be 'observation' or 'mean', not {kind!r}")
        if original and not design.transform and not design.is_plain_response:
            raise ValueError(
                f"original=True undoes np.log, log2, log10, log1p or sqrt of a column, but not "
                f"{design.response}. Transform the draws of predict_draws() yourself."
            )
        rows = design.encode(new, with_groups=not population)
        if design.trials is not None:
            check_trials(design.trials, rows.trials, np.arange(len(rows.trials)))
        return rows, kind == "observation", original and design.transform is not None
