"""Property tests are seeded and quick, and never fail for a slow machine."""

from hypothesis import HealthCheck, settings

settings.register_profile(
    "book",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("book")
