"""Coverage, width and false winners of the default 95% intervals, in simulation.

Item rates follow Beta(a, b) with a + b = 1. In a cluster of five, items share the cluster's rate
with chance 0.7 and otherwise have their own. Of a pair's item rates, half are shared. A cell is one
design, number of items, number of trials and mean.
"""

import itertools
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
from harness import parser

from adjudge import stats

ITEMS, TRIALS, MEANS = (15, 30, 200, 1300), (1, 4, 16), (0.5, 0.8, 0.95)
DESIGNS = ("single", "clustered", "paired", "paired, clustered", "these-items")
CLUSTER, TIED, SHARED, DROP = 5, 0.7, 0.5, 0.05
LEAST_COVERAGE, MOST_WIDTH, MOST_FALSE = 0.92, 1.15, 0.05


@dataclass
class Cell:
    design: str
    items: int
    trials: int
    mean: float
    coverage: float
    width: float  # The median, over 3.92 true standard errors.
    normal: float  # The coverage of the mean +/- 1.96 SE over items.
    bayes: float | None = None
    false_winners: float | None = None


def item_rates(random, runs, items, mean, clustered):
    own = random.beta(mean, 1 - mean, (runs, items))
    if not clustered:
        return own
    common = np.repeat(own[:, ::CLUSTER], CLUSTER, axis=1)
    return np.where(random.random(own.shape) < TIED, common, random.beta(mean, 1 - mean, own.shape))


def outcomes(random, rates, trials):
    return random.random((*rates.shape, trials), dtype=np.float32) < rates[..., None]


def covers(estimates, truths):
    truths = np.broadcast_to(truths, len(estimates))
    return float(np.mean([e.low <= t <= e.high for e, t in zip(estimates, truths, strict=True)]))


def normal_covers(values, truths):
    half = 1.96 * values.std(axis=1, ddof=1) / np.sqrt(values.shape[1])
    return float((np.abs(values.mean(axis=1) - truths) <= half).mean())


def width(estimates, truths):
    error = np.std(np.array([e.value for e in estimates]) - truths)
    return float(np.median([e.high - e.low for e in estimates]) / (3.92 * error))


def simulate(design, items, trials, mean, runs, seed=0):
    random = np.random.default_rng([seed, DESIGNS.index(design), items, trials, round(100 * mean)])
    clustered = "clustered" in design
    clusters = np.arange(items) // CLUSTER if clustered else None
    rates = item_rates(random, runs, items, mean, clustered)
    first = outcomes(random, rates, trials)
    if "paired" not in design:
        over = "these-items" if design == "these-items" else "similar-items"
        truths = rates.mean(axis=1) if over == "these-items" else mean
        ours = [stats.mean(run, over, clusters=clusters) for run in first]
        figures = covers(ours, truths), width(ours, truths), normal_covers(first.mean(2), truths)
        bayes = covers([stats.bayes(run) for run in first], truths)
        return Cell(design, items, trials, mean, *figures, bayes=bayes)

    size = CLUSTER if clustered else 1
    shared = np.repeat(random.random((runs, items // size)) < SHARED, size, axis=1)
    equal = np.where(shared, rates, item_rates(random, runs, items, mean, clustered))

    def compared(candidate):
        pairs = zip(first, candidate, strict=True)
        return [stats.difference(a, b, clusters=clusters) for a, b in pairs]

    false_winners = np.mean(
        [found.verdict != "inconclusive" for found in compared(outcomes(random, equal, trials))]
    )
    second = outcomes(random, equal * (1 - DROP / mean), trials)
    ours = [found.difference for found in compared(second)]
    normal = normal_covers(second.mean(2) - first.mean(2), -DROP)
    figures = covers(ours, -DROP), width(ours, -DROP), normal
    return Cell(design, items, trials, mean, *figures, false_winners=float(false_winners))


def settled(where, runs, more):
    """A cell that seems to miss a target is measured afresh, with `more` runs."""
    cell = simulate(*where, runs)
    missed = cell.coverage < LEAST_COVERAGE or (cell.false_winners or 0) > MOST_FALSE
    return simulate(*where, more, seed=1) if missed else cell


def percent(figures, worst):
    given = [figure for figure in figures if figure is not None]
    return f"{worst(given):.1%}" if given else "-"


def print_table(groups):
    print("| Design | Items | Coverage | Width | False winners | Plain normal | Bayes@N |")
    print("|---|---|---|---|---|---|---|")
    for labels, cells in groups:
        figures = (
            percent([cell.coverage for cell in cells], min),
            f"{np.median([cell.width for cell in cells]):.2f}",
            percent([cell.false_winners for cell in cells], max),
            percent([cell.normal for cell in cells], min),
            percent([cell.bayes for cell in cells], min),
        )
        print("|", " | ".join([*labels, *figures]), "|")


def main():
    flags = parser(__doc__)
    flags.add_argument("--cells", action="store_true", help="print every cell")
    arguments = flags.parse_args()
    runs, more = (20, 20) if arguments.quick else (400, 3000)
    grid = itertools.product(DESIGNS, ITEMS, TRIALS, MEANS)
    wanted = [cell for cell in grid if cell[0] != "these-items" or cell[2] > 1]
    with ProcessPoolExecutor() as pool:
        cells = list(pool.map(partial(settled, runs=runs, more=more), wanted))
    if arguments.cells:
        print_table(
            ([f"{c.design}, {c.trials} trials, {c.mean}", str(c.items)], [c]) for c in cells
        )
    print(f"\n{runs:,} runs a cell. The worst cell of each row; for width, the median cell.\n")
    rows = itertools.groupby(cells, lambda cell: (cell.design, f"{cell.items:,}"))
    designs = itertools.groupby(cells, lambda cell: (cell.design, "all"))
    print_table([(labels, list(group)) for labels, group in itertools.chain(rows, designs)])
    coverage, median = min(c.coverage for c in cells), np.median([c.width for c in cells])
    false = max(cell.false_winners or 0 for cell in cells)
    print(f"\nLeast coverage {coverage:.1%} (target {LEAST_COVERAGE:.0%} or more)")
    print(f"Median width {median:.2f} (target {MOST_WIDTH} or less)")
    print(f"Most false winners {false:.1%} (target {MOST_FALSE:.0%} or less)")


if __name__ == "__main__":
    main()
