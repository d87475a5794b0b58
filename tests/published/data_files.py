"""Runs after every notebook: one changed value in the data can be too small for a page to show."""

import hashlib

from bayeslib.datasets import DATA_DIR

DIGESTS = {
    "batting.csv": "3042533832ad0de3",
    "bikes.csv": "036c55cb5b1675e2",
    "bikes_held_out.csv": "5e65b739cf4f569b",
    "pigs.csv": "13d2c097f49a102a",
    "plants.csv": "152cdae1d16a99bb",
    "roaches.csv": "b060b01104f084e2",
    "steps.csv": "8cf70694166c8bbb",
    "tinder_studies.csv": "ce70b16850246e09",
    "wells.csv": "590389f3ba44902e",
}

assert sorted(DIGESTS) == sorted(path.name for path in DATA_DIR.glob("*.csv"))
for name, published in DIGESTS.items():
    # Read as text, so that Windows line ends give the same digest.
    text = (DATA_DIR / name).read_text(encoding="utf-8")
    digest = hashlib.sha256(text.encode()).hexdigest()[:16]
    assert digest == published, f"data/{name} has changed: stored digest {published}, new {digest}"
