"""Tables that ask one item at several values of a tag, such as its position or `split`."""

from collections.abc import Mapping

from adjudge.importers.recognition import TableFile
from adjudge.importers.scoring import Scoring
from adjudge.importers.table_layout import Layout, find_layout
from adjudge.tables import TableSource
from adjudge.tables.reader import folded


def layout_apart(
    source: TableSource | TableFile,
    columns: Mapping[str, str] | None,
    scoring: Scoring,
    tag: str | None,
) -> Layout:
    """The table's layout, where rows of one id that differ in `tag` are items of one cluster.

    Read as trials, such rows would lose the very tag that the user asked about.
    """
    layout = find_layout(source, columns, scoring)
    if tag is None or not (varying := _varying(layout, tag)):
        return layout
    layout = find_layout(source, {**(columns or {}), **varying}, scoring)
    layout.warnings.append(
        f"{layout.table.name}: an id that comes with several values of {tag!r} is read as one "
        "question, asked at each of them"
    )
    return layout


def _varying(layout: Layout, tag: str) -> dict[str, str]:
    """The columns that tell its items apart; none if each id has one value of `tag`."""
    column = next((c for name, c in layout.tags.items() if folded(name) == folded(tag)), None)
    if column is None or layout.item is None:
        return {}
    values: dict[tuple[str | None, ...], str] = {}
    for row in layout.table.rows:
        key = row.label("system"), row.label("suite"), row.label(layout.item)
        if (value := row.label(column)) and values.setdefault(key, value) != value:
            ids = layout.table.origins.get(layout.item, layout.item)
            return {"item": f"{ids}+{column}"} | ({} if layout.has("cluster") else {"cluster": ids})
    return {}
