from pathlib import Path
from typing import Annotated

from typer import Option

from adjudge.cli.flags import Reading, Sources
from adjudge.core.summary import Summary

EXAMPLE = "adjudge export runs/gsm8k --to results.csv"


def export(
    results: Sources,
    *,
    to: Annotated[Path, Option(metavar="FILE", help="A .jsonl, .csv or .parquet file.")],
    text: Annotated[
        bool,
        Option("--text", help="Add each question, target, response, note, context and metadata."),
    ] = False,
    failures: Annotated[
        int | None,
        Option(metavar="N", help="Write a random sample of N failed items, for `run` to read."),
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Fixes that sample.")] = 0,
    reading: Reading,
) -> Summary:
    """Write results as a table, one row for each attempt."""
    from adjudge.commands.export import export

    return export(*results, to=to, text=text, failures=failures, seed=seed, **reading)
