from typing import Annotated

from typer import Option

from adjudge.cli.flags import Reading, Sources
from adjudge.core.summary import Summary

EXAMPLE = "adjudge show runs/gsm8k --only regressed"


def show(
    results: Sources,
    *,
    only: Annotated[
        str | None,
        Option(
            metavar="KIND",
            help="regressed, improved, failed, passed, guessed, a status, a category, or suspect: "
            "items whose answer key is probably wrong.",
        ),
    ] = None,
    item: Annotated[str | None, Option(metavar="ID", help="One item, in full.")] = None,
    limit: Annotated[int, Option(metavar="N", help="How many items to list.")] = 10,
    full: Annotated[bool, Option("--full", help="Every trial, unshortened.")] = False,
    baseline: Annotated[str | None, Option(metavar="NAME", help="By default, the first.")] = None,
    candidate: Annotated[str | None, Option(metavar="NAME", help="Leave out the others.")] = None,
    reading: Reading,
) -> Summary:
    """Read the failures, and where systems disagree."""
    from adjudge.commands.show import show

    return show(
        *results,
        only=only,
        item=item,
        limit=limit,
        full=full,
        baseline=baseline,
        candidate=candidate,
        **reading,
    )
