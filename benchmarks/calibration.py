"""Coverage, width and false winners of the default 95% intervals, in simulation.

Item rates follow Beta(a, b) with a + b = 1. In a cluster of five, items share the cluster's rate
with chance 0.7 and otherwise have their own. Of a pair's item rates, half are shared. Graded scores
follow Beta(a, b) with a + b = 4. With uneven trials, the baseline has one an item and the candidate
from 1 to 16. A cell is one design, number of items, number of trials and mean; every cell gets the
same number of runs, from one seed.
"""

import itertools
from dataclasses import dataclass

import numpy as np
from average_calibration import average_cells, print_average_table
from class_calibration import class_cells, print_class_table
from harness import parser
from scipy.stats import binom

from adjudge import stats
from adjudge.stats.estimate import verdict_of
from adjudge.stats.paired import paired
from adjudge.stats.trials import item_means, read_trials

ITEMS, MEANS = (15, 30, 200, 1300), (0.5, 0.8, 0.95)
# Each design with its numbers of trials.
DESIGNS = {
    "single": (1, 4, 16),
    "clustered": (1, 4, 16),
    "paired": (1, 4, 16),
    "paired, clustered": (1, 4, 16),
    "these-items": (4, 16),
    "graded": (1,),
    "paired, graded": (1,),
    "paired, uneven": (16,),
}
CLUSTER, TIED, SHARED, DROP, GRADED = 5, 0.7, 0.5, 0.05, 4
LEAST_COVERAGE, MOST_WIDTH, MOST_FALSE = 0.92, 1.15, 0.05
MOST_CLASS_WIDTH, LEAST_AVERAGE_COVERAGE = 1.3, 0.93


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


def item_rates(random, shape, mean, design):
    weight = GRADED if "graded" in design else 1
    own, common = random.beta(weight * mean, weight * (1 - mean), (2, *shape))
    if "clustered" not in design:
        return own
    common = np.repeat(common[:, ::CLUSTER], CLUSTER, axis=1)
    return np.where(random.random(shape) < TIED, common, own)


def scores(random, rates, trials, design):
    """Runs x items x trials."""
    if "graded" in design:
        return rates[..., None]
    passed = random.random((*rates.shape, trials), dtype=np.float32) < rates[..., None]
    if "uneven" not in design:
        return passed
    made = np.arange(trials) < random.integers(1, trials + 1, (*rates.shape, 1))
    return np.where(made, passed, np.float32("nan"))


def covers(estimates, truths):
    truths = np.broadcast_to(truths, len(estimates))
    return float(np.mean([e.low <= t <= e.high for e, t in zip(estimates, truths, strict=True)]))


def figures(estimates, values, truths):
    """Our coverage and width, and the coverage of the plain normal interval."""
    error = np.std(np.array([e.value for e in estimates]) - truths)
    width = float(np.median([e.high - e.low for e in estimates]) / (3.92 * error))
    half = 1.96 * values.std(axis=1, ddof=1) / np.sqrt(values.shape[1])
    normal = float((np.abs(values.mean(axis=1) - truths) <= half).mean())
    return covers(estimates, truths), width, normal


def names_a_winner(pair):
    """The verdict of `stats.difference`, without the work that cannot change it."""
    found = pair.estimate("similar-items", 0.95)
    if found.low <= 0 <= found.high:
        return False
    return verdict_of(found, pair.test("similar-items")[0]) != "inconclusive"


def simulate(design, items, trials, mean, runs):
    random = np.random.default_rng([list(DESIGNS).index(design), items, trials, round(100 * mean)])
    size = CLUSTER if "clustered" in design else 1
    clusters = np.arange(items) // size if size > 1 else None
    rates = item_rates(random, (runs, items), mean, design)
    first = scores(random, rates, 1 if "uneven" in design else trials, design)
    if "paired" not in design:
        over = "these-items" if design == "these-items" else "similar-items"
        truths = rates.mean(axis=1) if over == "these-items" else mean
        ours = [stats.mean(run, over, clusters=clusters) for run in first]
        bayes = None if design == "graded" else covers(list(map(stats.bayes, first)), truths)
        return Cell(design, items, trials, mean, *figures(ours, first.mean(2), truths), bayes=bayes)

    shared = np.repeat(random.random((runs, items // size)) < SHARED, size, axis=1)
    equal = np.where(shared, rates, item_rates(random, rates.shape, mean, design))

    def pairs(second):
        for a, b in zip(first, second, strict=True):
            yield paired(item_means(read_trials(a)), item_means(read_trials(b)), clusters)

    false = np.mean([names_a_winner(pair) for pair in pairs(scores(random, equal, trials, design))])
    second = scores(random, equal * (1 - DROP / mean), trials, design)
    ours = [pair.estimate("similar-items", 0.95) for pair in pairs(second)]
    found = figures(ours, np.nanmean(second, axis=2) - first.mean(2), -DROP)
    return Cell(design, items, trials, mean, *found, false_winners=float(false))


def percent(values, combine):
    given = [value for value in values if value is not None]
    return f"{combine(given):.1%}" if given else "-"


def print_table(groups):
    header = "Design", "Items", "Coverage", "Width", "False winners", "Plain normal", "Bayes@N"
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
    for labels, cells in groups:
        false = [cell.false_winners for cell in cells]
        row = (
            percent([cell.coverage for cell in cells], min),
            f"{np.median([cell.width for cell in cells]):.2f}",
            "-" if None in false else f"{np.mean(false):.1%} ({max(false):.1%})",
            percent([cell.normal for cell in cells], min),
            percent([cell.bayes for cell in cells], min),
        )
        print("|", " | ".join([*labels, *row]), "|")


def print_classes(runs):
    cells = class_cells(runs)
    error = np.sqrt(MOST_FALSE * (1 - MOST_FALSE) / runs)
    print(f"{runs:,} runs a cell, so a cell's 5% or 95% has a standard error of {error:.2%}.")
    print("Coverage and false winners are mean (worst cell), and width is median (worst cell).\n")
    print_class_table(cells)
    coverage, width = [cell.coverage for cell in cells], np.median([cell.width for cell in cells])
    below = [cell for cell in cells if cell.coverage < LEAST_COVERAGE]
    print(f"\nLeast coverage {min(coverage):.1%}; {len(below)} of {len(cells)} cells are below 92%")
    print(*below, sep="\n")
    print(f"Median width {width:.2f} (target {MOST_CLASS_WIDTH} or less)")


def print_averages(runs, every_cell):
    cells = average_cells(runs)
    error = np.sqrt(MOST_FALSE * (1 - MOST_FALSE) / runs)
    if every_cell:
        print(*cells, sep="\n")
    print(f"{runs:,} runs a cell, so a cell's 5% or 95% has a standard error of {error:.2%}.")
    print("Coverage and false winners are the worst cell's, and width is median (worst cell).\n")
    print_average_table(cells)
    least = min(min(cell.coverage, cell.paired_coverage) for cell in cells)
    target = f"target {LEAST_AVERAGE_COVERAGE:.0%} or more"
    print(f"\nLeast coverage in {len(cells)} cells, single or paired: {least:.1%} ({target})")


def main():
    flags = parser(__doc__)
    flags.add_argument("--cells", action="store_true", help="print every cell")
    flags.add_argument("--classes", action="store_true", help="class metrics, and unpaired means")
    flags.add_argument("--averages", action="store_true", help="macro averages, single and paired")
    arguments = flags.parse_args()
    if arguments.averages:
        print_averages(3 if arguments.quick else 2000, arguments.cells)
        return
    if arguments.classes:
        print_classes(10 if arguments.quick else 400)
        return
    runs = 20 if arguments.quick else 2000
    cells = [
        simulate(design, items, trials, mean, runs)
        for design, numbers in DESIGNS.items()
        for items, trials, mean in itertools.product(ITEMS, numbers, MEANS)
    ]
    if arguments.cells:
        print_table(
            ([f"{c.design}, {c.trials} trials, {c.mean}", str(c.items)], [c]) for c in cells
        )
    error = np.sqrt(MOST_FALSE * (1 - MOST_FALSE) / runs)
    print(f"\n{runs:,} runs a cell, so a cell's 5% or 95% has a standard error of {error:.2%}.")
    print("Coverage is the worst cell's, width the median cell's, false winners mean (worst).\n")
    rows = itertools.groupby(cells, lambda cell: (cell.design, f"{cell.items:,}"))
    designs = itertools.groupby(cells, lambda cell: (cell.design, "all"))
    print_table([(labels, list(group)) for labels, group in itertools.chain(rows, designs)])
    coverage, median = min(c.coverage for c in cells), np.median([c.width for c in cells])
    false = [cell.false_winners for cell in cells if cell.false_winners is not None]
    by_chance = binom.ppf(0.95 ** (1 / len(false)), runs, MOST_FALSE) / runs
    print(f"\nLeast coverage {coverage:.1%} (target {LEAST_COVERAGE:.0%} or more)")
    print(f"Median width {median:.2f} (target {MOST_WIDTH} or less)")
    print(f"False winners {np.mean(false):.1%} over all cells (target {MOST_FALSE:.0%} or less)")
    print(
        f"{sum(rate > MOST_FALSE for rate in false)} of {len(false)} cells are above it, the worst "
        f"at {max(false):.1%}; at a true {MOST_FALSE:.0%}, chance allows up to {by_chance:.1%}"
    )


if __name__ == "__main__":
    main()
