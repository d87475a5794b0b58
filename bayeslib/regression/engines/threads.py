"""Spread NumPy's work over the processor's cores."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache

from threadpoolctl import ThreadpoolController

# Beyond a few threads, they mostly wait for Python's lock.
THREADS = min(os.cpu_count() or 1, 4)
FEWEST_TASKS = 8

_controller = cache(ThreadpoolController)


def single_threaded_blas() -> AbstractContextManager[object]:
    """Keep BLAS from starting threads. On small arrays they only fight ours, and each other."""
    return _controller().limit(limits=1, user_api="blas")


def in_threads[Task, Result](work: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
    """Return each task's result, in order."""
    if len(tasks) < FEWEST_TASKS:
        return list(map(work, tasks))
    size = -(-len(tasks) // THREADS)
    shares = [tasks[start : start + size] for start in range(0, len(tasks), size)]
    with ThreadPoolExecutor(THREADS) as pool:
        done = pool.map(lambda share: list(map(work, share)), shares)
        return [result for share in done for result in share]
