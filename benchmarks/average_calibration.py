"""Coverage, width and false winners of the macro average, for `calibration.py --averages`.

A cell is one mix of groups, one pattern of true accuracies and one design. Item rates follow
Beta(a, b) with a + b = 1, and half of a pair's are shared. In "languages", each problem is in all
11 groups, and keeps its rate from one to the next with chance 0.8. In "clustered", items come in
fives that share a rate with chance 0.7.
"""

from dataclasses import dataclass
from functools import cache
from math import sqrt

import numpy as np
from scipy.special import betaincinv

from adjudge.stats.averages import averaged_pair, estimate_average
from adjudge.stats.estimate import verdict_of
from adjudge.stats.paired import paired
from adjudge.stats.strata import Strata
from adjudge.stats.trials import ItemScores
from adjudge.stats.units import units_of

MIXES = {
    "30 + 14,000": [30, 14_000],
    "30 + 30": [30, 30],
    "8 suites, 30 to 14,000": [30, 30, 164, 198, 500, 1319, 6511, 14_000],
    "57 subjects of 5 to 30": np.linspace(5, 30, 57).round().astype(int).tolist(),
    "57 subjects of 1 to 3": [1, 2, 3] * 19,
    "11 languages of 50": [50] * 11,
}
# The true accuracy of the smallest group and of the largest; the others lie evenly between.
ACCURACIES = ((0.5, 0.5), (0.9, 0.9), (0.98, 0.98), (0.97, 0.5), (0.05, 0.95), (0.6, 0.99))
# Each design with its trials, and the mixes that it is run on.
DESIGNS = {
    "one trial": (1, list(MIXES)),
    "4 trials": (4, ["30 + 30", "57 subjects of 5 to 30"]),
    "clustered": (1, ["30 + 30", "57 subjects of 5 to 30"]),
    "graded": (1, ["30 + 30"]),
    "these-items": (4, ["30 + 30", "57 subjects of 5 to 30"]),
}
CLUSTER, TIED, SAME_PROBLEM, SHARED, DROP, GRADED = 5, 0.7, 0.8, 0.5, 0.05, 4
STEPS = 2000


@dataclass
class Cell:
    mix: str
    design: str
    accuracies: tuple[float, float]
    coverage: float
    width: float  # The median, over 3.92 true standard errors.
    normal: float  # The coverage of the stratified mean +/- 1.96 SE.
    paired_coverage: float
    paired_width: float
    paired_normal: float
    false_winners: float  # The larger of two rates: level in every group, and level on average.


@cache
def quantiles(means, weight):
    """For each group, STEPS equally likely item rates."""
    mean = np.array(means)[:, None]
    return betaincinv(weight * mean, weight * (1 - mean), (np.arange(STEPS) + 0.5) / STEPS)


class Simulation:
    def __init__(self, mix, design, accuracies, seed):
        self.random = np.random.default_rng(seed)
        sizes, self.design, self.trials = MIXES[mix], design, DESIGNS[design][0]
        self.group = np.repeat(np.arange(len(sizes)), sizes)
        self.means = np.linspace(*accuracies, len(sizes))
        self.clusters, self.tied = None, 0.0
        if "languages" in mix:
            self.clusters, self.tied = np.tile(np.arange(sizes[0]), len(sizes)), SAME_PROBLEM
        elif design == "clustered":
            self.clusters, self.tied = np.arange(len(self.group)) // CLUSTER, TIED
        self.strata = Strata(self.group, units_of(self.clusters, self.group >= 0))
        self.over = "these-items" if design == "these-items" else "similar-items"

    def places(self):
        """Where each item lies among the easy and the hard, from 0 to 1."""
        own = self.random.random(len(self.group))
        if self.clusters is None:
            return own
        common = self.random.random(self.clusters.max() + 1)[self.clusters]
        return np.where(self.random.random(len(own)) < self.tied, common, own)

    def like(self, places):
        """Another system's places, of which about half are the same."""
        unit = np.arange(len(places)) if self.clusters is None else self.clusters
        return np.where(self.random.random(unit.max() + 1)[unit] < SHARED, places, self.places())

    def scores(self, places, means):
        """The scores, and the truth that their average is after."""
        if self.trials == 1 and self.design != "graded":
            values = (places < means[self.group]).astype(float)
            return ItemScores(values, np.ones(len(values)), values * np.nan), means.mean()
        table = quantiles(tuple(means), GRADED if self.design == "graded" else 1)
        rates = table[self.group, (places * STEPS).astype(int)]
        if self.design == "graded":
            return ItemScores(rates, np.ones(len(rates)), rates * np.nan), table.mean()
        values = self.random.binomial(self.trials, rates) / self.trials
        noise = values * (1 - values) / (self.trials - 1)
        truth = self.strata.mean(rates) if self.over == "these-items" else table.mean()
        return ItemScores(values, np.full(len(values), float(self.trials)), noise), truth

    def pair(self, first, second):
        return averaged_pair(paired(first, second, self.clusters), self.group)

    def names_a_winner(self, first, second):
        pair = self.pair(first, second)
        found = pair.estimate("similar-items", 0.95)
        if found.low <= 0 <= found.high:
            return False
        return verdict_of(found, pair.test("similar-items")[0]) != "inconclusive"

    def offset(self):
        """Means with the same average: ahead in the small groups, and behind in the large."""
        room = np.minimum(self.means, 1 - self.means)
        shift = np.linspace(1, -1, len(room)) * np.minimum(room, room[::-1])
        return self.means + 0.8 * shift

    def once(self):
        places = self.places()
        other = self.like(places)
        first, truth = self.scores(places, self.means)
        second, lower = self.scores(other, self.means * (1 - DROP))
        single = estimate_average(first, self.strata, self.over)
        lead = self.pair(first, second).estimate(self.over, 0.95)
        nulls = (self.scores(other, means)[0] for means in (self.means, self.offset()))
        return (
            *self.figures(single, truth, first.values),
            *self.figures(lead, lower - truth, second.values - first.values),
            *(self.names_a_winner(first, null) for null in nulls),
        )

    def figures(self, found, truth, values):
        error = found.value - truth
        is_normal = abs(error) <= 1.96 * sqrt(self.strata.variance(values))
        return found.low <= truth <= found.high, found.high - found.low, error, is_normal


def simulate(mix, design, accuracies, runs, seed):
    simulation = Simulation(mix, design, accuracies, seed)
    columns = np.array([simulation.once() for _ in range(runs)], dtype=float).T
    figures = [
        figure
        for covered, width, error, normal in (columns[:4], columns[4:8])
        for figure in (covered.mean(), np.median(width) / (3.92 * error.std()), normal.mean())
    ]
    return Cell(mix, design, accuracies, *figures, columns[8:].mean(axis=1).max())


def average_cells(runs):
    plan = [
        (mix, design, accuracies)
        for design, (_, mixes) in DESIGNS.items()
        for mix in mixes
        for accuracies in ACCURACIES
    ]
    return [simulate(*cell, runs, seed) for seed, cell in enumerate(plan)]


def print_average_table(cells):
    header = ["Groups", "Design", "Coverage", "Width", "Plain normal"]
    header += ["Paired coverage", "Paired width", "Paired plain normal", "False winners"]
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
    rows = {}
    for cell in cells:
        rows.setdefault((cell.mix, cell.design), []).append(cell)
    for labels, own in rows.items():
        row = []
        for side in ("", "paired_"):
            coverage, width, normal = (
                [getattr(cell, side + name) for cell in own]
                for name in ("coverage", "width", "normal")
            )
            row += [f"{min(coverage):.1%}", f"{np.median(width):.2f} ({max(width):.2f})"]
            row.append(f"{min(normal):.1%}")
        row.append(f"{max(cell.false_winners for cell in own):.1%}")
        print("|", " | ".join([*labels, *row]), "|")
