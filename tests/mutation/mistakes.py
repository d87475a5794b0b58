"""Mistakes that authors really make, each with the chapter whose nbval run must catch it."""

from dataclasses import dataclass

import nbformat


@dataclass(frozen=True)
class Mistake:
    name: str
    chapter: int
    right: str
    wrong: str
    file: str | None = None  # By default, the chapter's notebook.

    def notebook(self, book):
        (path,) = book.glob(f"lectures/{self.chapter:02}_*.ipynb")
        return path

    def plant(self, book):
        if self.file:
            (book / self.file).write_text(self._made_in((book / self.file).read_text()))
            return
        notebook = nbformat.read(self.notebook(book), as_version=4)
        cell = next((c for c in notebook.cells if self.right in c.source), notebook.cells[0])
        cell.source = self._made_in(cell.source)
        nbformat.write(notebook, self.notebook(book))

    def _made_in(self, text):
        if self.right not in text:
            raise LookupError(f"Cannot plant {self.name!r}: the book no longer has {self.right!r}")
        return text.replace(self.right, self.wrong, 1)


CONJUGATE, PLOTS = "bayeslib/conjugate.py", "bayeslib/plots.py"

MISTAKES = [
    # In notebooks
    Mistake("variance for sd", 1, "prior_sd=800,", "prior_sd=800**2,"),
    Mistake("the wrong tail", 1, "posterior.cdf(10000)", "posterior.sf(10000)"),
    Mistake(
        "a shaded area on the wrong side", 1, "shade=(-np.inf, 10000)", "shade=(10000, np.inf)"
    ),
    Mistake("swapped axes", 1, "ax.plot(sizes, means,", "ax.plot(means, sizes,"),
    Mistake("a wrong unit on an axis", 1, "posterior mean (steps a day)", "posterior mean (km)"),
    Mistake("a stale output", 1, "y_bar=9600, n=15", "y_bar=9650, n=15"),
    Mistake("transposed digits in prose", 1, "9,674<!--", "9,647<!--"),
    Mistake("a result typed with no check", 1, "0.54<!--= prob_below:.2f -->", "0.45"),
    Mistake("successes and failures swapped", 2, "alpha=a, beta=b", "alpha=b, beta=a"),
    Mistake("a probability for odds", 2, '/ chances["P(H0)"]', "/ 1"),
    Mistake(
        "a dropped half in a Gibbs step", 3, "residuals @ residuals / 2", "residuals @ residuals"
    ),
    Mistake("a dropped Jacobian", 3, "pdf(sigma**2) * 2 * sigma", "pdf(sigma**2)"),
    Mistake("a dropped predictor", 8, '"rides ~ temp_feel + weekend"', '"rides ~ temp_feel"'),
    Mistake("rate for scale", 4, "bl.exponential(1 / 1000)", "bl.exponential(1000)"),
    Mistake("a term dropped from a PyMC mean", 5, "beta_1 * x_1 + beta_2 * x_2", "beta_1 * x_1"),
    Mistake("a prior's rate a little off", 5, "alpha=7.5, beta=1)", "alpha=7.5, beta=1.02)"),
    Mistake("89% for 95% in ArviZ", 2, "ci_prob=0.95, ci_kind", "ci_prob=0.89, ci_kind"),
    Mistake("a wrong Celsius formula", 6, "- 32) / 1.8)", "- 32) / 1.9)"),
    Mistake(
        "a dropped correlation",
        7,
        "beta_1 + rho * sigma_1 / sigma_0 * (beta_0i - beta_0)",
        "beta_1 + 0 * beta_0i",
    ),
    Mistake("maximum likelihood for REML", 7, "mixed.fit(", "mixed.fit(reml=False, "),
    Mistake("a sampled tail on the wrong side", 8, "shade=side", "shade=(-np.inf, THRESHOLD)"),
    # In bayeslib
    Mistake(
        "a forgotten square root of n",
        1,
        "sigma / math.sqrt(n)) if n",
        "sigma / n) if n",
        CONJUGATE,
    ),
    Mistake("trials for failures", 2, "b + (n - y)", "b + n", CONJUGATE),
    Mistake(
        "89% as the default level",
        8,
        "def summary(self, level: float = 0.95)",
        "def summary(self, level: float = 0.89)",
        "bayeslib/regression/fit.py",
    ),
    Mistake("all of the 5% in each tail", 2, "level)) / 2", "level))", "bayeslib/arguments.py"),
    Mistake(
        "an inverted Bayes factor",
        2,
        "self.log_posterior_odds - prior",
        "prior - self.log_posterior_odds",
        "bayeslib/hypotheses.py",
    ),
    Mistake(
        "swapped legend entries",
        2,
        '"prior": "prior", "likelihood": "likelihood (scaled)"',
        '"prior": "likelihood (scaled)", "likelihood": "prior"',
        PLOTS,
    ),
    Mistake("a changed colour", 1, '"prior": "#E69F00"', '"prior": "#0072B2"', PLOTS),
    Mistake(
        "predictions without noise",
        4,
        'kind == "observation"',
        'kind == "other"',
        "bayeslib/regression/fit.py",
    ),
    Mistake(
        "the default priors a quarter as wide",
        4,
        "WIDTH = 2.5",
        "WIDTH = 0.625",
        "bayeslib/regression/model.py",
    ),
    # In the data
    Mistake("one day's rides mistyped", 5, ",categ2,654", ",categ2,645", "data/bikes.csv"),
    Mistake("one weight mistyped", 7, "1,2,32\n", "1,2,33\n", "data/pigs.csv"),
    Mistake("a study lost", 2, "0.387920387117219\n", "", "data/tinder_studies.csv"),
    Mistake(
        "a value that no page shows", 6, ",16.652113,", ",16.652114,", "data/bikes_held_out.csv"
    ),
]
