"""Runs after every notebook: one changed value in the data can be too small for a page to show."""

import hashlib

from bayeslib.datasets import DATA_DIR

DIGESTS = {
    "bikes.csv": "036c55cb5b1675e2",
    "bikes_held_out.csv": "5e65b739cf4f569b",
    "pigs.csv": "13d2c097f49a102a",
    "steps.csv": "8cf70694166c8bbb",
    "tinder_studies.csv": "ce70b16850246e09",
}

for name, published in DIGESTS.items():
    digest = hashlib.sha256((DATA_DIR / name).read_text().encode()).hexdigest()[:16]
    assert digest == published, f"data/{name} has changed: stored digest {published}, new {digest}"
