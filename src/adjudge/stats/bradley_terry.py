"""Strengths from pairwise votes: i beats j with the chance expit(strength_i - strength_j)."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import expit, stdtr, stdtrit

from adjudge.core.estimates import Estimate
from adjudge.stats.ranks import beaten, rank_ranges
from adjudge.stats.trials import Floats, Integers

_CELLS_A_BATCH = 1_000_000
_TOLERANCE = 1e-5


class Unrankable(ValueError):
    """No finite strengths exist for `systems`, which are `apart`, `unbeaten` or `winless`."""

    def __init__(self, cause: str, systems: Integers) -> None:
        super().__init__(f"the systems {systems.tolist()} are {cause}")
        self.cause, self.systems = cause, systems.tolist()


@dataclass(frozen=True)
class Strengths:
    """On the log scale, with a mean of 0. `units` is the effective number of independent ones."""

    values: Floats
    covariance: Floats
    units: float
    clustered: bool

    def estimates(self, level: float = 0.95) -> list[Estimate]:
        halves = stdtrit(self.units - 1, (1 + level) / 2) * np.sqrt(self.covariance.diagonal())
        method = f"Bradley-Terry, bootstrap over {'prompts' if self.clustered else 'votes'}"
        return [
            Estimate(value, value - half, value + half, level, method, "similar-items")
            for value, half in zip(self.values.tolist(), halves.tolist(), strict=True)
        ]

    def rank_ranges(self, level: float = 0.95) -> list[tuple[int, int]]:
        return rank_ranges(self.beaten(level))

    def beaten(self, level: float = 0.95) -> list[list[int]]:
        own = self.covariance.diagonal()
        errors = np.sqrt(own[:, None] + own - 2 * self.covariance + np.eye(len(own)))
        p = 2 * stdtr(self.units - 1, -np.abs(self.values[:, None] - self.values) / errors)
        pairs = combinations(np.argsort(-self.values).tolist(), 2)
        return beaten(len(own), {pair: float(p[pair]) for pair in pairs}, level)


def bradley_terry(
    first: Integers,
    second: Integers,
    shares: Floats,
    clusters: Integers | None = None,
    *,
    resamples: int = 1000,
    seed: int = 0,
) -> Strengths:
    """Maximum likelihood. A vote gives `shares` of a win to `second`, and the rest to `first`.

    Systems and clusters are numbered from 0. The covariance is from Rubin's (1981) bootstrap, which
    gives each cluster a random weight; no vote ever drops out, so every resample can be fitted.
    Votes are summed into cells first, so a resample's cost does not grow with their number.
    """
    systems = int(max(first.max(), second.max())) + 1
    low, high = np.minimum(first, second), np.maximum(first, second)
    won = np.where(first < second, 1 - shares, shares)  # By the lower-numbered system.
    codes, pair = np.unique(low * systems + high, return_inverse=True)
    league = _League(systems, *np.divmod(codes, systems))
    wins, games = np.bincount(pair, won).astype(float), np.bincount(pair).astype(float)
    league.check(wins, games)
    values = league.fit(wins[None], games[None], np.zeros(systems))[0]

    if clusters is None:
        levels, level = np.unique(won, return_inverse=True)
        cells, sizes = np.unique(pair * len(levels) + level, return_counts=True)
        unit, cell_pair, cell_won = (
            np.arange(len(cells)),
            cells // len(levels),
            levels[cells % len(levels)],
        )
        units = float(len(won))
    else:
        counts = np.bincount(clusters)
        unit, cell_pair, cell_won, sizes = clusters, pair, won, np.ones(len(counts), np.int64)
        units = float(counts.sum() ** 2 / (counts.astype(float) ** 2).sum())
    units = max(units, 2.0)
    shape = len(codes), len(sizes)
    wins_of = sparse.csr_matrix((cell_won, (cell_pair, unit)), shape)
    games_of = sparse.csr_matrix((np.ones(len(unit)), (cell_pair, unit)), shape)

    random, fits = np.random.default_rng(seed), []
    batch = max(1, _CELLS_A_BATCH // max(systems**2, len(sizes)))
    for done in range(0, resamples, batch):
        weights = random.standard_gamma(sizes[:, None], (len(sizes), min(batch, resamples - done)))
        drawn_wins, drawn_games = (np.asarray(of @ weights).T for of in (wins_of, games_of))
        fits.append(league.fit(drawn_wins, drawn_games, values))
    # This bootstrap's variance is short by (n - 1) / (n + 1). A few units can also agree by luck,
    # so the variance of two more, as coin tosses, is added.
    tosses = np.linalg.inv(league.curvature(values[None], games[None])[0])
    centring = np.eye(systems) - 1 / systems
    covariance = np.cov(np.vstack(fits).T) * (units + 1) / (units - 1)
    covariance += 2 / units * centring @ tosses @ centring
    return Strengths(values, covariance, units, clusters is not None)


class _League:
    """The pairs of systems that met. `wins` and `games` have a column for each pair."""

    def __init__(self, systems: int, low: Integers, high: Integers) -> None:
        self._systems, self._low, self._high = systems, low, high

        def picks(chosen: Integers) -> sparse.csr_matrix:
            places = chosen, np.arange(len(chosen))
            return sparse.csr_matrix((np.ones(len(chosen)), places), (systems, len(chosen)))

        self._signs = picks(low) - picks(high)

    def check(self, wins: Floats, games: Floats) -> None:
        took = np.zeros((self._systems, self._systems), bool)
        took[self._low, self._high], took[self._high, self._low] = wins > 0, wins < games
        parts, part = connected_components(took, connection="weak")
        if parts > 1:
            raise Unrankable("apart", np.flatnonzero(part != np.bincount(part).argmax()))
        parts, part = connected_components(took, connection="strong")
        if parts > 1:
            across = took & (part[:, None] != part)
            ends = [
                Unrankable(cause, np.flatnonzero(members))
                for cause, links in (("unbeaten", across), ("winless", across.T))
                for members in (part == one for one in range(parts))
                if not links[:, members].any()
            ]
            raise min(ends, key=lambda end: len(end.systems))

    def curvature(self, strengths: Floats, games: Floats) -> Floats:
        chances = self._chances(strengths)
        matrix = np.zeros((len(games), self._systems, self._systems))
        matrix[:, self._low, self._high] = -games * chances * (1 - chances)
        matrix += matrix.transpose(0, 2, 1)
        diagonal = np.arange(self._systems)
        matrix[:, diagonal, diagonal] = 1e-12 - matrix.sum(axis=2)
        # Adding a constant pins the mean, which the votes leave free.
        pinned: Floats = matrix + 1 / self._systems
        return pinned

    def fit(self, wins: Floats, games: Floats, start: Floats) -> Floats:
        """Newton's method on each row. Rows first share one curvature, which is mostly enough."""
        strengths = np.tile(start, (len(wins), 1))
        shared = np.linalg.inv(self.curvature(start[None], games.mean(axis=0)[None])[0])
        rows = np.arange(len(wins))
        for turn in range(200):
            slope = (self._signs @ (wins - games * self._chances(strengths[rows])).T).T
            if turn < 6:
                step = slope @ shared
            else:
                step = np.linalg.solve(self.curvature(strengths[rows], games), slope[..., None])[
                    ..., 0
                ]
            sizes = np.abs(step).max(axis=1)
            strengths[rows] += step / np.maximum(sizes, 1)[:, None]
            if not (moving := sizes > _TOLERANCE).all():
                rows, wins, games = rows[moving], wins[moving], games[moving]
            if not len(rows):
                break
        centred: Floats = strengths - strengths.mean(axis=1, keepdims=True)
        return centred

    def _chances(self, strengths: Floats) -> Floats:
        chances: Floats = expit(strengths[:, self._low] - strengths[:, self._high])
        return chances
