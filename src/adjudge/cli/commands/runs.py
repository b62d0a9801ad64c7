from typing import Annotated

from typer import Argument

from adjudge.core.summary import Summary

EXAMPLE = "adjudge runs"


def runs(
    folder: Annotated[
        str | None,
        Argument(metavar="FOLDER", help="Where to look; by default runs/, or else here."),
    ] = None,
) -> Summary:
    """List runs with their time, commit and scores."""
    from adjudge.commands.runs import runs

    return runs(folder)
