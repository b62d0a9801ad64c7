"""The power that `size` promises, beside what simulation delivers.

A plan from assumed rates is tried under its own assumptions. A plan from a pilot is made afresh for
every few runs, from a new pilot, so the pilot's own error counts.
"""

from dataclasses import dataclass

import numpy as np
from harness import parser

import adjudge
from adjudge import stats

ASSUMED = ((0.5, 0.1, 1), (0.8, 0.05, 1), (0.5, 0.3, 1), (0.5, 0.1, 4), (0.7, 0.15, 16))
PILOT_ITEMS, RUNS_A_PILOT = 300, 20


@dataclass
class World:
    """The candidate's rate on an item is the baseline's, with `gain` of the room above it."""

    name: str
    gain: float
    trials: int = 1
    cluster: int = 1
    graded: bool = False

    def draw(self, random, items):
        clusters = np.arange(items) // self.cluster
        rates = random.beta(2, 2, (2, clusters[-1] + 1))[:, clusters, None]
        if self.cluster == 1:
            rates[1] = rates[0]
        rates[1] += 2 * self.gain * (1 - rates[1])
        shape = 2, items, self.trials
        if self.graded:
            return random.beta(10 * rates, 10 * (1 - rates), shape), clusters
        return (random.random(shape) < rates).astype(float), clusters


PILOTED = (
    World("binary", 0.1),
    World("4 trials", 0.08, trials=4),
    World("graded", 0.05, graded=True),
    World("clusters of 5", 0.1, cluster=5),
)


def assumed(random, rate, gain, trials, runs):
    plan = adjudge.size(rate=rate, difference=gain, trials=trials)

    def scores(mean):
        return random.random((plan.items, trials)) < random.beta(mean, 1 - mean, (plan.items, 1))

    found = [stats.difference(scores(rate), scores(rate + gain)).verdict for _ in range(runs)]
    return plan.items, plan.power, found.count("better") / runs


def piloted(random, world, runs):
    plans, found = [], []
    for _ in range(runs // RUNS_A_PILOT):
        pilot, clusters = world.draw(random, PILOT_ITEMS)
        rows = [
            {"system": "ab"[side], "item": item, "cluster": int(clusters[item]), "score": score}
            for side in range(2)
            for item, trials in enumerate(pilot[side].tolist())
            for score in trials
        ]
        plans.append(adjudge.size(rows, difference=world.gain))
        for _ in range(RUNS_A_PILOT):
            both, clusters = world.draw(random, plans[-1].items)
            found.append(stats.difference(*both, clusters=clusters).verdict)
    items, power = np.mean([(plan.items, plan.power) for plan in plans], axis=0)
    return round(items), power, found.count("better") / len(found)


def main():
    runs = 20 if parser(__doc__).parse_args().quick else 2000
    random = np.random.default_rng(0)

    def report(case, items, promised, delivered):
        print(f"{case}, {items:,} items: promised {promised:.1%}, delivered {delivered:.1%}")

    for rate, gain, trials in ASSUMED:
        report(f"{rate} + {gain}, {trials} trials", *assumed(random, rate, gain, trials, runs))
    for world in PILOTED:
        report(f"From a pilot, {world.name}", *piloted(random, world, runs))


if __name__ == "__main__":
    main()
