"""Reads scores given as items, or as items x trials, with gaps and of any length."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]
# One score an item, or a row of trials an item. None and NaN are gaps.
Scores = Iterable[float | Iterable[float | None] | None] | NDArray[Any]


class ItemError(ValueError):
    """Some items cannot be used. `positions` counts from 0."""

    def __init__(self, cause: str, at_fault: Flags) -> None:
        self.cause = cause
        self.positions: list[int] = np.flatnonzero(at_fault).tolist()
        rest = f" and {len(self.positions) - 5:,} more" if len(self.positions) > 5 else ""
        noun = "item" if len(self.positions) == 1 else "items"
        super().__init__(f"{cause}: {noun} {', '.join(map(str, self.positions[:5]))}{rest}")


@dataclass(frozen=True)
class Trials:
    """Every trial's value, item after item, with the position of its item. Gaps are left out."""

    values: Floats
    item: Integers
    items: int
    lengths: Integers | None = None  # Of each item's row as it was read, gaps included.

    def counts(self) -> Integers:
        return np.bincount(self.item, minlength=self.items)

    def totals(self, values: Floats | Flags | None = None) -> Floats:
        weights = self.values if values is None else values
        return np.bincount(self.item, weights, self.items).astype(np.float64)

    def refuse(self, cause: str, at_fault: Flags) -> None:
        """Raises for the items that hold any of the trials `at_fault`."""
        if at_fault.any():
            raise ItemError(cause, self.totals(at_fault) > 0)


@dataclass(frozen=True)
class ItemScores:
    """A metric's value in [0, 1] on each item; NaN where the item has none.

    `trials` is how many independent tries the value is worth, and `noise` is the variance that
    they leave in it: NaN where one try cannot measure that.
    """

    values: Floats
    trials: Floats
    noise: Floats

    def __len__(self) -> int:
        return len(self.values)

    def take(self, which: Flags) -> "ItemScores":
        if which.all():
            return self
        return ItemScores(self.values[which], self.trials[which], self.noise[which])

    def present(self) -> Flags:
        return ~np.isnan(self.values)

    def is_single_binary(self) -> bool:
        return bool((self.trials == 1).all() and ((self.values == 0) | (self.values == 1)).all())


def read_trials(scores: Scores) -> Trials:
    if isinstance(scores, str | bytes | Mapping) or not isinstance(scores, Iterable):
        raise ValueError("scores must be a list with one number, or one list of numbers, an item")
    try:
        values, lengths = _flatten(scores)
    except (TypeError, ValueError) as error:
        raise ValueError(f"scores must be numbers, as items or items x trials: {error}") from None
    item = np.repeat(np.arange(len(lengths)), lengths)
    given = ~np.isnan(values)
    if given.all():
        return Trials(values, item, len(lengths), lengths)
    return Trials(values[given], item[given], len(lengths), lengths)


def _flatten(scores: Scores) -> tuple[Floats, Integers]:
    if hasattr(scores, "__array__"):
        scores = np.asarray(scores)
        if scores.dtype.kind in "biuf":
            if scores.ndim not in (1, 2):
                raise ValueError(f"got {scores.ndim} dimensions")
            width = scores.shape[1] if scores.ndim == 2 else 1
            return scores.astype(np.float64).ravel(), np.full(len(scores), width)
    rows: list[Sequence[Any]] = [_row(entry) for entry in scores]
    values = np.array(list(chain.from_iterable(rows)), dtype=np.float64)
    if values.ndim != 1:
        raise ValueError("got lists within an item's trials")
    return values, np.fromiter(map(len, rows), np.int64, len(rows))


def _row(entry: Any) -> Sequence[Any]:
    if isinstance(entry, list | tuple):
        return entry
    if isinstance(entry, str | bytes | Mapping):
        raise TypeError(f"got {entry!r}")
    return list(entry) if hasattr(entry, "__iter__") else (entry,)


def item_means(trials: Trials) -> ItemScores:
    """Each item's mean score."""
    trials.refuse("scores must lie between 0 and 1", (trials.values < 0) | (trials.values > 1))
    counts = trials.counts().astype(np.float64)
    with np.errstate(divide="ignore", invalid="ignore"):
        means = trials.totals() / counts
        squares = trials.totals((trials.values - means[trials.item]) ** 2)
        return ItemScores(means, counts, squares / (counts * (counts - 1)))
