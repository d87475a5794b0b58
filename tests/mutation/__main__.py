"""Measure whether the checks can fail: ``python tests/mutation [NOTEBOOK...]``.

It prints the tables of docs/checking.md, and fails if anything slips through.
"""

import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from mutation import stored
from mutation.mistakes import KINDS, mistakes_in
from mutation.runs import mechanical_trials, planted_trials
from nbcheck.refresh import notebooks

WORKERS = 2


def print_table(heading, rows, trials):
    """Print how many trials of each kind were caught. `rows` gives each kind's first columns."""
    tried = Counter(kind for kind, _, _ in trials)
    caught = Counter(kind for kind, _, is_caught in trials if is_caught)
    print(f"\n| {heading} | Tried | Caught |\n|{'---|' * len(heading.split('|'))}--:|--:|")
    for kind, description in rows.items():
        print(f"| {description} | {tried[kind]:,} | {caught[kind]:,} |")


def main(names):
    paths = [Path(name).resolve() for name in names] or notebooks()
    mistakes = [mistake for path in paths for mistake in mistakes_in(path)]
    with ProcessPoolExecutor(WORKERS) as pool:
        jobs = [pool.submit(mechanical_trials, path) for path in paths]
        jobs += [pool.submit(planted_trials, mistake) for mistake in mistakes]
        trials = [trial for job in jobs for trial in job.result()]
    print_table("Planted mistakes", KINDS, trials)
    print_table("Mechanical changes | By how much", stored.KINDS, trials)
    if missed := [f"Missed ({kind}): {what}" for kind, what, caught in trials if not caught]:
        sys.exit("\n".join(["", *missed]))


if __name__ == "__main__":
    main(sys.argv[1:])
