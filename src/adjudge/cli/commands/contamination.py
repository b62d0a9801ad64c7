from typing import Annotated

from typer import Argument, Option

from adjudge.cli.dispatch import key_values
from adjudge.cli.flags import Dask, Data, Reading
from adjudge.core.errors import InputError
from adjudge.core.summary import Summary

EXAMPLE = """\
adjudge contamination results.csv --split date --cutoff 2023-09-01
adjudge contamination runs/gsm8k --corpus training/"""


def contamination(
    results: Annotated[
        list[str] | None, Argument(metavar="RESULTS", help="Runs, tables or other tools' logs.")
    ] = None,
    split: Annotated[
        str | None, Option(metavar="TAG", help="The tag that says `public` or `fresh`.")
    ] = None,
    cutoff: Annotated[
        str | None, Option(metavar="DATE", help="If the tag holds dates: the first fresh day.")
    ] = None,
    only: Annotated[
        list[str] | None,
        Option(metavar="TAG=VALUE", help="Use only the items with this tag value."),
    ] = None,
    corpus: Annotated[
        list[str] | None,
        Option(metavar="PATH", help="Training text to look for the items in: a file or a folder."),
    ] = None,
    suite: Annotated[
        str | None,
        Option("--suite", metavar="SUITE", help="The items' text, if the results lack it."),
    ] = None,
    data: Data = None,
    dask: Dask = None,
    *,
    reading: Reading,
) -> Summary:
    """Look for evidence that a system has seen its test."""
    from adjudge.commands.contamination import contamination

    wanted = key_values("--only", only)
    if len(wanted) < len(only or ()):
        raise InputError("--only takes one value for each tag")
    return contamination(
        *results or (),
        split=split,
        cutoff=cutoff,
        only=wanted,
        corpus=corpus or (),
        suite=suite,
        data=data,
        dask=dask,
        **reading,
    )
