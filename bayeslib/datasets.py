"""The book's data sets. ``data/README.md`` gives their origin and terms."""

from pathlib import Path

import numpy as np
import pandas as pd

# A wheel holds the files inside the package; a checkout holds them beside it.
_PACKAGE = Path(__file__).parent
DATA_DIR = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent / "data"


def load_batting() -> pd.DataFrame:
    """Load 18 baseball players' hits in their first 45 at-bats of 1970, and in the later ones.

    Examples
    --------
    >>> list(load_batting().columns)
    ['player', 'at_bats', 'hits', 'later_at_bats', 'later_hits']
    """
    return pd.read_csv(DATA_DIR / "batting.csv")


def load_bikes(held_out: bool = False) -> pd.DataFrame:
    """Load daily rides by registered members of Capital Bikeshare, 2011–2012.

    Parameters
    ----------
    held_out
        Load the other 231 days of those years in place of the lecture's 500.

    Examples
    --------
    >>> load_bikes().shape
    (500, 13)
    """
    name = "bikes_held_out.csv" if held_out else "bikes.csv"
    seasons = pd.CategoricalDtype(["winter", "spring", "summer", "fall"])
    return pd.read_csv(DATA_DIR / name, parse_dates=["date"], dtype={"season": seasons})


def load_pigs() -> pd.DataFrame:
    """Load the weights, in kg, of 48 pigs in 9 successive weeks.

    Examples
    --------
    >>> list(load_pigs().columns)
    ['id', 'week', 'weight']
    """
    return pd.read_csv(DATA_DIR / "pigs.csv")


def load_plants() -> pd.DataFrame:
    """Load the dried weights of 30 plants, grown under a control or one of two treatments.

    Examples
    --------
    >>> load_plants()["group"].value_counts().to_dict()
    {'ctrl': 10, 'trt1': 10, 'trt2': 10}
    """
    return pd.read_csv(DATA_DIR / "plants.csv")


def load_roaches() -> pd.DataFrame:
    """Load the roaches trapped in 262 city apartments in a trial of pest management.

    Examples
    --------
    >>> list(load_roaches().columns)
    ['roaches', 'before', 'treatment', 'senior', 'exposure']
    """
    return pd.read_csv(DATA_DIR / "roaches.csv")


def load_steps() -> pd.DataFrame:
    """Load the simulated daily step counts of 500 students, with four covariates.

    Examples
    --------
    >>> list(load_steps().columns)
    ['steps', 'subway_distance', 'age', 'dog_owner', 'statistician']
    """
    return pd.read_csv(DATA_DIR / "steps.csv")


def load_tinder_studies() -> pd.DataFrame:
    """Load the share of users who found a partner in each of 60 simulated studies.

    Examples
    --------
    >>> load_tinder_studies().shape
    (60, 1)
    """
    return pd.read_csv(DATA_DIR / "tinder_studies.csv")


def load_wells() -> pd.DataFrame:
    """Load whether each of 3,020 households in Bangladesh gave up a well that held arsenic.

    Examples
    --------
    >>> list(load_wells().columns)
    ['switch', 'arsenic', 'dist', 'assoc', 'educ']
    """
    return pd.read_csv(DATA_DIR / "wells.csv")


def simulate_steps(seed: int = 2018) -> pd.DataFrame:
    """Simulate 500 students from the true coefficients of Wrobel's lecture.

    The default seed gives the table that `load_steps` reads. The covariates are independent:
    miles to the subway Uniform(0, 2), age a whole number from 22 to 40, a dog with probability
    0.3, and a frequentist with probability 0.5. The noise is Normal with an sd of 500 steps.

    Examples
    --------
    >>> simulate_steps().equals(load_steps())
    True
    """
    n = 500
    # NumPy keeps this generator's stream the same in every release.
    rng = np.random.RandomState(seed)
    students = pd.DataFrame(
        {
            "subway_distance": rng.uniform(0, 2, n).round(2),
            "age": rng.randint(22, 41, n, dtype=np.int64),
            "dog_owner": (rng.uniform(size=n) < 0.3).astype(np.int64),
            "statistician": (rng.uniform(size=n) < 0.5).astype(np.int64),
        }
    )
    steps = 6000 + students @ [1800, -50, 1300, -500] + rng.normal(0, 500, n)
    students.insert(0, "steps", steps.round().astype(np.int64))
    return students
