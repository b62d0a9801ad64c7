"""The flags of every command that takes results."""

from typing import Annotated

from typer import Argument, Option

from adjudge.cli.pairs import key_values
from adjudge.cli.wiring import Flags
from adjudge.core.errors import InputError
from adjudge.importers.options import ReadOptions

Sources = Annotated[
    list[str], Argument(metavar="RESULTS", help="Runs, tables or other tools' logs.")
]
Columns = Annotated[
    list[str] | None,
    Option("--column", metavar="FIELD=COLUMN", help="Which column of a table holds a field."),
]


def _reading(
    column: Columns = None,
    scorer: Annotated[
        str | None, Option(metavar="NAME", help="Which of a log's scorers or filters to use.")
    ] = None,
    scale: Annotated[
        str | None, Option(metavar="LOW:HIGH", help="The range of the scores, if not 0:1.")
    ] = None,
    pass_mark: Annotated[
        float | None, Option(metavar="X", help="The least score that counts as a pass.")
    ] = None,
    rows_per_item: Annotated[
        int | None, Option(metavar="N", help="Read every N rows of a table as one item's trials.")
    ] = None,
) -> ReadOptions:
    return ReadOptions(
        columns=key_values("--column", column),
        scorer=scorer,
        scale=_scale(scale) if scale else None,
        pass_mark=pass_mark,
        rows_per_item=rows_per_item,
    )


def _scale(text: str) -> tuple[float, float]:
    try:
        low, high = map(float, text.split(":"))
    except ValueError:
        raise InputError(f"--scale takes LOW:HIGH, such as 1:10, not {text!r}") from None
    return low, high


Reading = Annotated[ReadOptions, Flags(_reading)]
