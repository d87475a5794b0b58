"""Time a call, trace its memory, and print a table."""

import os
import time
import tracemalloc

import numpy as np


def cpu_seconds():
    """Count this process, and the finished processes that it started."""
    return time.process_time() + sum(os.times()[2:4])


def timed(call, repeats=1):
    """Return the medians of the wall time, the CPU time and the call's result."""
    runs = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), cpu_seconds()
        result = call()
        runs.append([time.perf_counter() - wall, cpu_seconds() - cpu, result])
    return np.median(runs, axis=0)


def peak_megabytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def figure(value):
    return f"{float(f'{value:.3g}'):,.12g}" if isinstance(value, float) else str(value)


def print_table(title, header, rows):
    print(f"\n## {title}\n\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(map(figure, row))} |", flush=True)


def costs(call, repeats):
    """Return wall time, CPU time and memory. Tracing slows a call, so it gets a run of its own."""
    peak = peak_megabytes(call)
    return *timed(lambda: call() is None, repeats)[:2], peak
