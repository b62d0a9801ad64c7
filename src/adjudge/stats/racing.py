"""Finds the best of many systems, and drops each one as soon as it is shown to be beaten.

Each ordered pair has the betting evidence of `anytime` that the first is ahead of the second, and
that it is less than the margin behind. Only evidence against the truly best system can make a wrong
winner, and there are K - 1 such pairs, so the wealth that is needed is K - 1 times that of a pair.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from adjudge.stats.anytime import BETS
from adjudge.stats.estimate import check_level


@dataclass(frozen=True)
class Drop:
    """A system left the race after `units`, shown to be worse than the system `by`."""

    units: int
    by: str


class Race:
    """Fed one unit at a time, in the order drawn, until `best` is set.

    If more than one system is `running` then, `best` is only shown to be within the margin.
    """

    def __init__(self, names: Sequence[str], margin: float = 0.0, level: float = 0.95) -> None:
        check_level(level)
        self.margin, self.level = margin, level
        self.running = list(names)
        self.dropped: dict[str, Drop] = {}
        self.best: str | None = None
        self.units = 0
        self._goal = math.log(2 * (len(names) - 1) / (1 - level))
        self._log_wealth = np.zeros((2, len(names), len(names), len(BETS)))

    def add(self, low: Sequence[float], high: Sequence[float], weight: float = 1.0) -> None:
        """Each running system's mean on the next unit, with failed attempts as 0 and as 1."""
        if self.best is not None:
            return
        self.units += 1
        leads = np.subtract.outer(low, high)
        np.fill_diagonal(leads, 0)
        gains = np.stack([leads, (leads + self.margin) / (1 - self.margin)])
        self._log_wealth += np.log1p(gains[..., None] * (BETS * weight))
        ahead, near = np.logaddexp.reduce(self._log_wealth, axis=-1) - math.log(len(BETS))
        names, stays = self.running, ahead.max(axis=0) < self._goal
        stays[ahead.max(axis=0).argmin()] = True
        for loser in np.flatnonzero(~stays):
            self.dropped[names[loser]] = Drop(self.units, names[ahead[:, loser].argmax()])
        self.running = [name for name in names if name not in self.dropped]
        self._log_wealth = self._log_wealth[:, stays][:, :, stays]
        np.fill_diagonal(near, np.inf)
        weakest = near[stays][:, stays].min(axis=1)
        if weakest.max() >= self._goal:
            self.best = self.running[weakest.argmax()]
