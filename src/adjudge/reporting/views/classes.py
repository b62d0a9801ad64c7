"""A classifier's precision and recall by class, and its confusion matrix."""

from collections.abc import Sequence

from adjudge.analysis.classification import ClassRow
from adjudge.analysis.scores import SystemScore
from adjudge.core.numbers import rate
from adjudge.core.text import one_line
from adjudge.reporting.blocks import Block, Grid, Heading, Line
from adjudge.reporting.views.wording import rate_and_interval

NO_CLASS = "(no class)"
# A wider matrix would not fit a terminal, so its largest cells are listed instead.
_WIDEST_MATRIX = 16
_MOST_CONFUSIONS = 15
_MOST_SYSTEMS = 3
_LONGEST_HEADER = 64


def class_blocks(systems: Sequence[SystemScore]) -> list[Block]:
    shown = [system for system in systems if system.classes]
    if len(shown) > _MOST_SYSTEMS:
        return [Line("To see a system class by class, score it alone or make a report.", "note")]
    blocks: list[Block] = []
    for system in shown:
        rows = system.classes
        blocks += [Heading(f"{system.name}, by class"), class_table(rows)]
        blocks += _matrix(rows) if len(rows) <= _WIDEST_MATRIX else confusions(rows)
    return blocks


def class_table(rows: Sequence[ClassRow]) -> Grid:
    cells = [
        [
            one_line(row.name, 200),
            f"{row.items:,}",
            rate_and_interval(row.precision) if row.precision else "never predicted",
            rate_and_interval(row.recall),
            rate(row.f1),
        ]
        for row in rows
    ]
    return Grid(["class", "items", "precision", "recall", "F1"], cells)


def confusion_matrix(rows: Sequence[ClassRow]) -> tuple[list[str], list[list[int]]]:
    """What was predicted, and for each class how often."""
    names = [row.name for row in rows]
    counts = [[row.predicted_as.get(name, 0) for name in names] for row in rows]
    if not any(row.no_class for row in rows):
        return names, counts
    return [*names, NO_CLASS], [[*own, row.no_class] for own, row in zip(counts, rows, strict=True)]


def confusions(rows: Sequence[ClassRow]) -> list[Block]:
    """The largest cells off the diagonal."""
    names, counts = confusion_matrix(rows)
    cells = [
        (number, names[true], names[chosen])
        for true, own in enumerate(counts)
        for chosen, number in enumerate(own)
        if number and chosen != true
    ]
    cells.sort(key=lambda cell: -cell[0])
    listed = [
        [one_line(a, 200), one_line(b, 200), f"{n:,}"] for n, a, b in cells[:_MOST_CONFUSIONS]
    ]
    table = Grid(["target", "predicted", "attempts"], listed, "llr")
    return [Line("The commonest confusions:"), table] if listed else []


def _matrix(rows: Sequence[ClassRow]) -> list[Block]:
    names, counts = confusion_matrix(rows)
    labels = [one_line(row.name, 24) for row in rows]
    if sum(len(name) + 2 for name in names) > _LONGEST_HEADER:
        labels = [f"{place:>2} {label}" for place, label in enumerate(labels, 1)]
        names = [*map(str, range(1, len(rows) + 1)), *["none"] * (len(names) - len(rows))]
    cells = [
        [label, *(f"{number:,}" if number else "." for number in own)]
        for label, own in zip(labels, counts, strict=True)
    ]
    title = Line("Confusion matrix, with a row for each target and a column for each prediction:")
    return [title, Grid(["", *names], cells)]
