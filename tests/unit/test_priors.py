"""Each prior is the distribution that its arguments name."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

import bayeslib as bl

MOMENTS = [
    (bl.normal(mean=3, sd=2), 3, 4),
    (bl.student_t(df=4, loc=3, scale=2), 3, 8),
    (bl.half_normal(scale=2), math.sqrt(8 / math.pi), 4 - 8 / math.pi),
    (bl.exponential(rate=4), 1 / 4, 1 / 16),
    (bl.gamma(shape=3, rate=2), 3 / 2, 3 / 4),
    (bl.inv_gamma(shape=4, scale=6), 2, 2),
]


@pytest.mark.parametrize(("prior", "mean", "variance"), MOMENTS, ids=repr)
def test_arguments_mean_what_they_say(prior, mean, variance):
    assert prior.distribution().stats() == pytest.approx((mean, variance))
    assert prior.is_positive == (prior.distribution().cdf(0) == 0)


@given(st.sampled_from([prior for prior, *_ in MOMENTS]), st.floats(1e-6, 1e6))
def test_widening_multiplies_the_spread_and_keeps_the_location(prior, factor):
    before, after = prior.distribution(), prior.widened(factor).distribution()
    assert after.std() == pytest.approx(factor * before.std())
    assert after.mean() == pytest.approx(before.mean() * (factor if prior.is_positive else 1))


def test_a_prior_is_a_value_that_prints_as_its_call():
    assert repr(bl.student_t(3, -1.5, 1000)) == "student_t(df=3, loc=-1.5, scale=1000)"
    assert len({bl.normal(0, 1), bl.normal(0.0, 1.0), bl.normal(0, 2)}) == 2


@pytest.mark.parametrize(
    ("make", "arguments", "name"),
    [
        (bl.normal, (math.nan, 1), "mean"),
        (bl.normal, (0, 0), "sd"),
        (bl.normal, ([0, 1], 1), "mean"),
        (bl.student_t, (0, 0, 1), "df"),
        (bl.student_t, (3, math.inf, 1), "loc"),
        (bl.student_t, (3, 0, -1), "scale"),
        (bl.half_normal, (-1,), "scale"),
        (bl.exponential, (0,), "rate"),
        (bl.gamma, (0, 1), "shape"),
        (bl.gamma, (1, "2"), "rate"),
        (bl.inv_gamma, (-1, 1), "shape"),
        (bl.inv_gamma, (1, 0), "scale"),
        (bl.lkj, (0,), "eta"),
    ],
)
def test_a_bad_argument_is_named(make, arguments, name):
    with pytest.raises((TypeError, ValueError), match=f"^{name} must"):
        make(*arguments)


def test_lkj_has_no_distribution_of_one_number():
    with pytest.raises(ValueError, match="not the distribution of a single number"):
        bl.lkj(2).distribution()
