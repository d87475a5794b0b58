"""A progress bar that stays hidden while a fit is quick."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

QUIET_SECONDS = 3


@contextmanager
def progress_bar() -> Iterator[Callable[..., None]]:
    """Give the function that a `Request` reports its progress to."""
    disable = bool(os.environ.get("TQDM_DISABLE"))
    with tqdm(
        desc="Sampling", unit=" steps", delay=QUIET_SECONDS, leave=False, disable=disable
    ) as bar:

        def progress(planned: int = 0, done: int = 0) -> None:
            if planned:
                bar.total = bar.n + planned
            bar.update(done)

        yield progress
