"""A small seeded run of simulation-based calibration, and proof that it can fail."""

import numpy as np
import pytest
from calibration import STUDIES, p_values

from bayeslib.regression.engines.scales import Scales

# About 100 quantities are tested, so a right sampler fails for one seed in 100.
THRESHOLD = 1e-4
REPEATS = {"plain": 150, "three effects": 15}


@pytest.mark.parametrize("name", STUDIES)
def test_ranks_are_uniform(name):
    found = p_values(STUDIES[name], REPEATS.get(name, 40))
    assert found.min() > THRESHOLD, found


@pytest.mark.parametrize(("name", "repeats"), [("plain", 300), ("intercepts", 30)])
def test_a_dropped_jacobian_is_caught(name, repeats, monkeypatch):
    monkeypatch.setattr(Scales, "log_jacobian", lambda self, points: np.zeros(len(points)))
    assert p_values(STUDIES[name], repeats).min() < THRESHOLD
